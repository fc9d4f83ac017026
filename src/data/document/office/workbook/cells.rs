//! What a cell shows, from its saved value and its number format.

use foldhash::HashMap;

use crate::base::text::pattern;
use crate::data::document::office::damaged;
use crate::data::document::office::drawing::is_amount;
use crate::data::document::office::line::{Effect, Line, clean};
use crate::data::document::office::number_format::{DateSystem, NumberFormat};
use crate::data::document::office::package::{Package, Part};
use crate::data::document::office::xml::Element;
use crate::data::document::{ReadError, limits};

#[derive(Clone)]
pub struct Cell {
    pub text: String,
    /// It is an amount, an error or a formula without a result, and so no heading.
    pub is_value: bool,
    /// The columns that it covers to its right.
    pub reach: u32,
}

/// What all of a workbook's cells draw on.
pub struct Cells {
    strings: Vec<String>,
    /// Each style's format, by the format's id.
    styles: Vec<u32>,
    formats: HashMap<u32, NumberFormat>,
    general: NumberFormat,
    dates: DateSystem,
    /// The file asks to be calculated when it is opened. Programs that cannot calculate ask that,
    /// and save 0 as each formula's result.
    awaits_calculation: bool,
}

impl Cells {
    pub fn new(workbook: &Part, package: &mut Package) -> Result<Self, ReadError> {
        let flag = |path, name| workbook.root.at(path)?.flag(name);
        let mut cells = Self {
            strings: shared_strings(workbook, package)?,
            styles: Vec::new(),
            formats: HashMap::default(),
            general: NumberFormat::built_in(0),
            dates: DateSystem::new(flag("workbookPr", "date1904")),
            awaits_calculation: flag("calcPr", "fullCalcOnLoad") == Some(true),
        };
        if let Some(styles) = package.related(workbook, "styles")? {
            cells.read_styles(&styles.root)?;
        }
        Ok(cells)
    }

    fn read_styles(&mut self, root: &Element) -> Result<(), ReadError> {
        let id = |element: &Element| element.number("numFmtId").unwrap_or(0);
        let (formats, styles) = (root.under("numFmts"), root.under("cellXfs"));
        limits::check(
            formats.len().max(styles.len()),
            limits::OFFICE_STYLES,
            "cell styles",
        )?;
        for format in formats {
            let code = format.attribute("formatCode").unwrap_or_default();
            self.formats.insert(id(format), NumberFormat::parse(&code));
        }
        for id in styles.iter().map(id) {
            self.styles.push(id);
            self.formats
                .entry(id)
                .or_insert_with(|| NumberFormat::built_in(id));
        }
        Ok(())
    }

    /// `None` for a cell that shows nothing.
    pub fn read(&self, cell: &Element) -> Result<Option<Cell>, ReadError> {
        if cell.children.is_empty() {
            return Ok(None);
        }
        let style = self.styles.get(cell.number("s").unwrap_or(0));
        let format = style
            .and_then(|id| self.formats.get(id))
            .unwrap_or(&self.general);
        let kind = cell.attribute("t").unwrap_or("n".into());
        let value = cell.at("v").map_or("", |value| value.text.trim());
        let lacks_result = value.is_empty() || (value == "0" && self.awaits_calculation);
        let formula = cell.at("f").filter(|_| kind == "n" && lacks_result);
        let text = match (&*kind, formula) {
            (_, Some(formula)) => uncalculated(formula),
            ("inlineStr", _) => {
                show_text(&cell.at("is").map(rich_text).unwrap_or_default(), format)?
            }
            _ if value.is_empty() => return Ok(None),
            ("s", _) => show_text(self.shared_string(value)?, format)?,
            ("str", _) => show_text(&clean(&unescape(value)), format)?,
            ("b", _) => if matches!(value, "0" | "false") {
                "FALSE"
            } else {
                "TRUE"
            }
            .to_owned(),
            ("d", _) => clean(value.trim_end_matches("T00:00:00")),
            _ => match value.parse() {
                Ok(number) => format.show(number, self.dates),
                Err(_) => clean(value),
            },
        };
        Ok((!text.is_empty()).then(|| Cell {
            is_value: kind == "e" || formula.is_some() || is_amount(&text),
            text,
            reach: 0,
        }))
    }

    fn shared_string(&self, index: &str) -> Result<&str, ReadError> {
        let string = index
            .parse()
            .ok()
            .and_then(|index: usize| self.strings.get(index));
        string
            .map(String::as_str)
            .ok_or_else(|| damaged("a cell's text is missing"))
    }
}

/// A format can repeat a text hundreds of times.
fn show_text(text: &str, format: &NumberFormat) -> Result<String, ReadError> {
    limits::check(text.len(), limits::OFFICE_CELL_BYTES, "bytes in a cell")?;
    Ok(format.show_text(text))
}

/// Cells that share a formula leave it out, all but the first.
fn uncalculated(formula: &Element) -> String {
    match clean(&formula.text).as_str() {
        "" => "[not calculated]".to_owned(),
        formula => format!("[not calculated: ={formula}]"),
    }
}

fn shared_strings(workbook: &Part, package: &mut Package) -> Result<Vec<String>, ReadError> {
    let mut strings = Vec::new();
    if let Some(name) = workbook.links.of_kind("sharedStrings").next() {
        package.stream(name, &mut |element| {
            let is_string = element.name() == "si";
            if is_string {
                strings.push(rich_text(element));
                limits::check(strings.len(), limits::PARTS, "texts in its cells")?;
            }
            Ok(is_string)
        })?;
    }
    Ok(strings)
}

/// A text that is plain or in runs, without its phonetic guides.
pub fn rich_text(string: &Element) -> String {
    let mut line = Line::default();
    for run in std::iter::once(string).chain(string.all("r")) {
        let effect = if run
            .at("rPr/vertAlign")
            .is_some_and(|own| own.is("val", "superscript"))
        {
            Effect::Raised
        } else if run
            .at("rPr/strike")
            .is_some_and(|own| own.flag("val") != Some(false))
        {
            Effect::Struck
        } else {
            Effect::None
        };
        if let Some(text) = run.at("t") {
            line.push(&unescape(&text.text), effect);
        }
    }
    line.finish()
}

/// Excel writes a control character as `_x000D_`.
fn unescape(text: &str) -> std::borrow::Cow<'_, str> {
    pattern!(r"_x([0-9A-Fa-f]{4})_").replace_all(text, |found: &regex::Captures| {
        let code = u32::from_str_radix(&found[1], 16).ok();
        code.and_then(char::from_u32).unwrap_or(' ').to_string()
    })
}

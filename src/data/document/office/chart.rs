//! A chart as a table of the values that were saved with it.

use std::collections::{BTreeMap, BTreeSet};

use super::line::clean;
use super::number_format::{DateSystem, NumberFormat};
use super::shape_text;
use super::xml::Element;
use crate::data::document::ReadError;
use crate::data::document::block::Block;
use crate::data::document::limits::Budget;
use crate::data::document::table::Table;

/// Texts by their point's index.
type Points = BTreeMap<u32, String>;

struct Series {
    name: String,
    categories: Points,
    values: Points,
}

struct Reader<'a> {
    dates: DateSystem,
    budget: &'a mut Budget,
}

pub fn blocks(space: &Element, budget: &mut Budget) -> Result<Vec<Block>, ReadError> {
    let is_1904 = space
        .at("date1904")
        .map(|own| own.flag("val").unwrap_or(true));
    let mut reader = Reader {
        dates: DateSystem::new(is_1904),
        budget,
    };
    let mut all = Vec::new();
    for series in space.descendants("ser") {
        all.push(reader.series(series)?);
    }
    let data = space.under("chartData").iter();
    let data: BTreeMap<_, _> = data.map(|data| (data.number::<u32>("id"), data)).collect();
    for series in space.descendants("series") {
        if let Some(data) = data.get(&series.value("dataId")) {
            all.push(reader.extended_series(series, data)?);
        }
    }
    all.retain(|series| !series.values.is_empty());
    let mut blocks = vec![Block::prose(caption(space))];
    for group in all.chunk_by(|one, other| one.categories == other.categories) {
        blocks.push(Block::Table(table(group, budget)?));
    }
    Ok(blocks)
}

/// The titles of the chart and its axes, which hold its units.
fn caption(space: &Element) -> String {
    let titles = space.descendants("title").into_iter().map(name);
    let titles: Vec<String> = titles.filter(|title| !title.is_empty()).collect();
    if titles.is_empty() {
        return "Chart:".to_owned();
    }
    format!("Chart: {}", titles.join("; "))
}

/// The name of a series or a title, which is typed or else taken from cells.
fn name(owner: &Element) -> String {
    let Some(text) = owner.at("tx") else {
        return String::new();
    };
    if text.at("rich").is_some() {
        return shape_text::text(text);
    }
    let values = text.descendants("v");
    let values: Vec<&str> = values.iter().map(|value| value.text.as_str()).collect();
    clean(&values.join(" "))
}

impl Reader<'_> {
    fn series(&mut self, series: &Element) -> Result<Series, ReadError> {
        let labels = series
            .at("dLbls/numFmt")
            .filter(|format| format.flag("sourceLinked") != Some(true))
            // A pie's labels may show shares, which their format is then for.
            .filter(|_| series.value("dLbls/showPercent") != Some(1))
            .and_then(|format| format.attribute("formatCode"));
        Ok(Series {
            name: name(series),
            categories: self.points(series.at("cat").or(series.at("xVal")), None)?,
            values: self.points(series.at("val").or(series.at("yVal")), labels.as_deref())?,
        })
    }

    /// A series of one of the newer kinds, such as a waterfall, whose data stands apart.
    fn extended_series(&mut self, series: &Element, data: &Element) -> Result<Series, ReadError> {
        Ok(Series {
            name: name(series),
            categories: self.points(data.at("strDim"), None)?,
            values: self.points(data.all("numDim").last(), None)?,
        })
    }

    /// Categories of several levels are joined, the outermost first.
    fn points(&mut self, data: Option<&Element>, code: Option<&str>) -> Result<Points, ReadError> {
        let mut points = Points::new();
        let Some(data) = data else {
            return Ok(points);
        };
        let mut levels = data.descendants("lvl").into_iter();
        let innermost = levels.next().unwrap_or(data);
        let is_numeric =
            data.name() == "numDim" || data.at("numRef").or(data.at("numLit")).is_some();
        let saved = data.descendants("formatCode");
        let saved = saved.first().map(|code| code.text.as_str().into());
        let saved = saved.or(innermost.attribute("formatCode"));
        let format = NumberFormat::parse(code.or(saved.as_deref()).unwrap_or("General"));
        for (index, text) in texts(innermost) {
            let text = match text.parse() {
                // Labels are often blanked for small values, which the chart still draws.
                Ok(number) if is_numeric => Some(format.show(number, self.dates))
                    .filter(|shown| !shown.is_empty())
                    .unwrap_or(text),
                _ => text,
            };
            self.count(&text)?;
            points.insert(index, text);
        }
        for groups in levels.map(texts) {
            for (index, text) in &mut points {
                if let Some((_, group)) = groups.range(..=*index).next_back() {
                    *text = format!("{group} {text}");
                }
                self.count(text)?;
            }
        }
        Ok(points)
    }

    fn count(&mut self, text: &str) -> Result<(), ReadError> {
        self.budget.parts += 1;
        self.budget.repeated_bytes += text.len();
        self.budget.check()
    }
}

fn texts(level: &Element) -> Points {
    let points = level.descendants("pt").into_iter();
    points
        .filter_map(|point| {
            Some((
                point.number("idx")?,
                clean(&point.at("v").unwrap_or(point).text),
            ))
        })
        .collect()
}

/// A row for each category, and a column for each of the series, which share their categories.
fn table(group: &[Series], budget: &mut Budget) -> Result<Table, ReadError> {
    let indices: BTreeSet<&u32> = group
        .iter()
        .flat_map(|series| series.values.keys())
        .collect();
    budget.cells += indices.len() * group.len();
    budget.check()?;
    let mut header = vec![String::new()];
    header.extend(group.iter().map(|series| series.name.clone()));
    let mut rows = Vec::new();
    for index in indices {
        let values = group.iter().map(|series| &series.values);
        let columns = std::iter::once(&group[0].categories).chain(values);
        let cells = columns.map(|points| points.get(index).cloned().unwrap_or_default());
        rows.push(cells.collect());
    }
    Ok(Table { header, rows })
}

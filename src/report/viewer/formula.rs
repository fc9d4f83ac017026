//! The little LaTeX that models write in answers: fractions, powers, text and arithmetic signs.
//! Any other command stays as it was written.

use std::ops::Range;

use crate::base::text::pattern;

const SYMBOLS: [(&str, &str); 17] = [
    ("times", "×"),
    ("cdot", "·"),
    ("div", "÷"),
    ("approx", "≈"),
    ("pm", "±"),
    ("le", "≤"),
    ("leq", "≤"),
    ("ge", "≥"),
    ("geq", "≥"),
    ("Delta", "Δ"),
    ("quad", " "),
    ("qquad", " "),
    (",", " "),
    (";", " "),
    ("!", ""),
    ("left", ""),
    ("right", ""),
];

#[derive(Clone)]
pub enum Piece {
    /// Bytes of the source.
    Source(Range<usize>),
    Symbol(&'static str),
    /// An element's tag, and its class.
    Open(&'static str, Option<&'static str>),
    Close,
}

/// Each `$$…$$` and `\[…\]` that holds a command, with its delimiters.
pub fn find(source: &str) -> Vec<Range<usize>> {
    let delimited = pattern!(r"\$\$[^`|]*?\$\$|\\\[[^`|]*?\\\]");
    let is_formula = |text: &str| pattern!(r"\\[a-z]{2}").is_match(text) && !text.contains("\n\n");
    let found = delimited.find_iter(source);
    let formulas = found.filter(|it| is_formula(it.as_str()));
    formulas.map(|it| it.range()).collect()
}

/// `formula` is one that [`find`] gave. Every `Open` has its `Close`.
pub fn pieces(source: &str, formula: &Range<usize>) -> Vec<Piece> {
    let token = pattern!(
        r"(?xs)
          \} \s* \{          # as between the halves of a fraction
        | \\ [a-zA-Z]+ \{?   # a command, with the start of its argument
        | \\ .
        | [\^_]? \{
        | [^\\{}^_]+
        | .
        "
    );
    let start = formula.start + 2;
    let mut reader = Reader::default();
    reader.open([Piece::Open("span", Some("formula"))], Group::Element);
    for found in token.find_iter(&source[start..formula.end - 2]) {
        reader.read(found.as_str(), start + found.start()..start + found.end());
    }
    while let Some(group) = reader.groups.pop() {
        reader.pieces.extend(group.ending());
    }
    reader.pieces
}

/// What a pair of braces holds.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    Plain,
    Element,
    Numerator,
    Denominator,
    /// The argument of a command that is not known.
    AsWritten,
}

impl Group {
    fn ending(self) -> Vec<Piece> {
        match self {
            Self::Plain => Vec::new(),
            Self::Element => vec![Piece::Close],
            Self::Numerator | Self::Denominator => vec![Piece::Close, Piece::Close],
            Self::AsWritten => vec![Piece::Symbol("}")],
        }
    }
}

#[derive(Default)]
struct Reader {
    pieces: Vec<Piece>,
    /// The formula itself, and then each group that has not ended.
    groups: Vec<Group>,
}

impl Reader {
    fn read(&mut self, token: &str, range: Range<usize>) {
        let span = Piece::Open("span", None);
        let command = token.strip_prefix('\\').unwrap_or("");
        let symbol = SYMBOLS.iter().find(|(name, _)| *name == command);
        let group = self.groups.last().copied();
        match token {
            r"\frac{" | r"\dfrac{" => {
                let fraction = Piece::Open("span", Some("fraction"));
                self.open([fraction, span], Group::Numerator);
            }
            "{" | r"\text{" | r"\mathrm{" => self.open([], Group::Plain),
            r"\mathbf{" | r"\textbf{" | r"\boxed{" => self.open_element("strong"),
            "^{" => self.open_element("sup"),
            "_{" => self.open_element("sub"),
            r"\$" | r"\%" | r"\&" | r"\_" | r"\ " => {
                self.pieces.push(Piece::Source(range.start + 1..range.end));
            }
            "}" => self.close(),
            _ if token.starts_with('}') && group == Some(Group::Numerator) => {
                self.groups.pop();
                self.open([Piece::Close, Piece::Symbol("/"), span], Group::Denominator);
            }
            _ if token.starts_with('}') && group == Some(Group::AsWritten) => {
                self.pieces.push(Piece::Source(range));
            }
            _ if token.starts_with('}') => {
                self.close();
                self.open([], Group::Plain);
            }
            _ if command.len() > 1 && command.ends_with('{') => {
                self.open([Piece::Source(range)], Group::AsWritten);
            }
            _ => self.pieces.push(match symbol {
                Some((_, symbol)) => Piece::Symbol(symbol),
                None => Piece::Source(range),
            }),
        }
    }

    fn open_element(&mut self, tag: &'static str) {
        self.open([Piece::Open(tag, None)], Group::Element);
    }

    fn open(&mut self, pieces: impl IntoIterator<Item = Piece>, group: Group) {
        self.pieces.extend(pieces);
        self.groups.push(group);
    }

    /// A brace too many ends nothing.
    fn close(&mut self) {
        if self.groups.len() > 1 {
            let group = self.groups.pop();
            self.pieces
                .extend(group.into_iter().flat_map(Group::ending));
        }
    }
}

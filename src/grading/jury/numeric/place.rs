//! The text that says what a figure is: its clause and sentence, or its row and column, and the
//! headings above them.

use crate::base::figures::Figure;
use crate::grading::nearby;

/// How far before a figure, in bytes, its table's header and its headings are looked for.
const LOOK_BACK: usize = 4000;
/// How far on either side of a figure, in bytes, its sentence may reach.
const SENTENCE_REACH: usize = 400;

#[derive(Default)]
pub struct Place<'a> {
    /// The clause up to the figure.
    pub before: &'a str,
    /// The rest of the clause.
    pub after: &'a str,
    /// The sentence up to the figure, and from it. In a table these are its cell.
    pub lead: &'a str,
    pub tail: &'a str,
    /// The first cell of its row.
    pub row: &'a str,
    pub column: &'a str,
    /// The table's first header cell, which often gives the period and the units.
    pub corner: &'a str,
    /// The table's whole header row.
    pub header: &'a str,
    /// What introduces its table or list, and then each heading that it stands under, nearest first.
    pub headings: Vec<&'a str>,
}

impl<'a> Place<'a> {
    pub fn of(text: &'a str, figure: &Figure) -> Self {
        let earlier = nearby::before(text, figure, LOOK_BACK);
        let (above, line) = earlier.rsplit_once('\n').unwrap_or(("", earlier));
        let near = &line[line.floor_char_boundary(line.len().saturating_sub(SENTENCE_REACH))..];
        let later = nearby::after(text, figure, SENTENCE_REACH);

        let sentence_end = phrase!(r"[.!?]\**\s+[A-Z*]|[\n|]");
        let lead = match sentence_end.find_iter(near).last() {
            Some(end) => &near[end.start() + 1..],
            None => near,
        };
        let tail = sentence_end.split(later).next().unwrap_or("");
        let clause_end = phrase!(r"[,;]\s(?:[^0-9]|$)|\.\s| (?:and|versus|vs|compared|while|but) ");
        let clause_start = clause_end
            .find_iter(lead)
            .last()
            .map_or(0, |end| end.start());
        let mut place = Self {
            before: &lead[clause_start..],
            after: clause_end.split(tail).next().unwrap_or(""),
            lead,
            tail,
            headings: headings(above, line),
            ..Self::default()
        };
        if is_row(line) {
            place.read_table(above, line);
        }
        place
    }

    /// `line` is the figure's row, up to the figure.
    fn read_table(&mut self, above: &'a str, line: &'a str) {
        let position = line.matches('|').count();
        let cell = |row: &'a str, position| row.split('|').nth(position).unwrap_or("");
        self.header = above
            .rsplit('\n')
            .take_while(|it| is_row(it))
            .last()
            .unwrap_or("");
        self.row = cell(line, 1);
        self.corner = cell(self.header, 1);
        self.column = cell(self.header, position);
    }

    /// The parts that are about this figure alone.
    pub fn label(&self) -> [&'a str; 4] {
        [self.row, self.column, self.before, self.after]
    }

    /// Every part that bears on the figure.
    pub fn context(&self) -> impl Iterator<Item = &'a str> {
        let own = [self.row, self.column, self.corner, self.lead, self.tail];
        own.into_iter().chain(self.headings.iter().copied())
    }
}

fn is_row(line: &str) -> bool {
    line.trim_start().starts_with('|')
}

fn is_item(line: &str) -> bool {
    let bare = line
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", "• ", ". ", "|", "=", "$$", "\\["]
        .iter()
        .any(|mark| bare.starts_with(mark))
}

/// How far out a line stands in an outline: the lower, the more it covers.
fn depth(line: &str) -> usize {
    const BOLD_LINE: usize = 7;
    let bare = line.trim();
    let hashes = bare.len() - bare.trim_start_matches('#').len();
    if hashes > 0 {
        hashes
    } else if bare.starts_with("**") && bare.trim_end_matches(':').ends_with("**") {
        BOLD_LINE
    } else if is_item(line) {
        BOLD_LINE + 2 + line.len() - line.trim_start().len()
    } else {
        BOLD_LINE + 1
    }
}

fn headings<'a>(above: &'a str, line: &str) -> Vec<&'a str> {
    let mut headings = Vec::new();
    // The line is cut short at its figure, so it may look bold throughout.
    let mut inner = depth(line.trim_end_matches(['*', ':', ' ']));
    for earlier in above.rsplit('\n').filter(|it| !it.trim().is_empty()) {
        let outer = depth(earlier);
        if outer < inner {
            headings.push(earlier);
            inner = outer;
        }
    }
    headings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(text: &str) -> Place<'_> {
        Place::of(text, &crate::base::figures::find(text).pop().unwrap())
    }

    #[test]
    fn a_cell_has_its_row_column_and_headings() {
        let place = place("# A\n## B\n## C\nBy year:\n\n|$M|2023|2024|\n|-|-|-|\n|Rent|$6|$7|");
        assert_eq!(
            [place.row, place.column, place.corner],
            ["Rent", "2024", "$M"]
        );
        assert_eq!(place.headings, ["By year:", "## C", "# A"]);
    }

    #[test]
    fn prose_has_its_clause_and_sentence() {
        let place = place("Sales fell. Tax was $6 and rent $7 a day, as before. Pay rose.");
        assert_eq!([place.before, place.after], [" and rent ", " a day"]);
        assert_eq!(place.lead, " Tax was $6 and rent ");
    }
}

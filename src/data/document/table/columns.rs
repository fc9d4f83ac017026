//! Finds a table's real columns among its spacers.

use std::ops::Range;

use super::figures::{is_figure, is_year};
use super::{Cell, Geometry};

/// A cell with more bytes than this is text, and no heading to repeat over several columns.
const LONGEST_HEADING: usize = 60;

pub struct Columns {
    /// One position in each column: the fewest such that every cell covers one.
    points: Vec<usize>,
    /// How far the cells that lie in that column alone reach.
    pub extents: Vec<Range<usize>>,
    /// The leading columns, which hold no figures.
    pub labels: usize,
}

impl Columns {
    pub fn find(header: &[Vec<Cell>], body: &[Vec<Cell>], geometry: Geometry) -> Self {
        let mut columns = Self::through(body.iter().flatten().map(|cell| &cell.span).collect());
        if geometry == Geometry::Grid {
            // A heading over nothing still has a column, or the next one's values would seem to be
            // its own.
            let lone_headings = header
                .iter()
                .flatten()
                .filter(|cell| columns.under(cell).is_empty());
            let spans = lone_headings.map(|cell| &cell.span).collect();
            columns.add(Self::through(spans));
        }
        let figures = body.iter().flatten().filter(|cell| is_figure(&cell.text));
        let first_figure = figures.map(|cell| columns.covered(&cell.span).start).min();
        columns.labels = first_figure.unwrap_or(1).min(columns.len());
        columns
    }

    /// The fewest columns such that each of `spans` covers one.
    fn through(mut spans: Vec<&Range<usize>>) -> Self {
        spans.sort_unstable_by_key(|span| span.end);
        let mut points: Vec<usize> = Vec::new();
        for span in &spans {
            if points.last().is_none_or(|point| *point < span.start) {
                points.push(span.end - 1);
            }
        }
        let extents = points.iter().map(|point| *point..point + 1).collect();
        let mut columns = Self {
            points,
            extents,
            labels: 0,
        };
        for span in spans {
            let covered = columns.covered(span);
            if covered.len() == 1 {
                let extent = &mut columns.extents[covered.start];
                *extent = extent.start.min(span.start)..extent.end.max(span.end);
            }
        }
        columns
    }

    /// Takes in the columns of `other`, each at its place from left to right.
    fn add(&mut self, other: Self) {
        if other.points.is_empty() {
            return;
        }
        let ours = self.points.drain(..).zip(self.extents.drain(..));
        let theirs = other.points.into_iter().zip(other.extents);
        let mut all: Vec<_> = ours.chain(theirs).collect();
        all.sort_by_key(|(point, _)| *point);
        (self.points, self.extents) = all.into_iter().unzip();
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    fn covered(&self, span: &Range<usize>) -> Range<usize> {
        self.points.partition_point(|point| *point < span.start)
            ..self.points.partition_point(|point| *point < span.end)
    }

    /// The columns that a heading stands over; none if it stands over a gap.
    pub fn under(&self, cell: &Cell) -> Range<usize> {
        let covered = self.covered(&cell.span);
        if !covered.is_empty() {
            return covered;
        }
        let overlap = |column: &usize| {
            let extent = self.extents.get(*column)?;
            let start = extent.start.max(cell.span.start);
            let end = extent.end.min(cell.span.end);
            (start < end).then(|| end - start)
        };
        let neighbours = covered.start.saturating_sub(1)..=covered.start;
        let best = neighbours
            .filter(|column| overlap(column).is_some())
            .max_by_key(overlap);
        best.map_or(covered, |column| column..column + 1)
    }

    /// The columns that a span of ink touches, or else the nearest one.
    pub fn near(&self, span: &Range<usize>) -> Range<usize> {
        let distance = |column: &usize| {
            let extent = &self.extents[*column];
            let to_the_right = extent.start.saturating_sub(span.end - 1);
            let to_the_left = span.start.saturating_sub(extent.end - 1);
            to_the_right.max(to_the_left)
        };
        let covered = self.covered(span);
        let around = covered.start.saturating_sub(1)..(covered.end + 1).min(self.len());
        // Long labels reach far to the right, so touching one says little.
        let mut touched = around.clone().filter(|column| {
            distance(column) == 0 && (*column >= self.labels || covered.contains(column))
        });
        let first = touched
            .next()
            .or_else(|| around.min_by_key(distance))
            .unwrap_or(0);
        first..touched.next_back().unwrap_or(first) + 1
    }

    /// A body row, with one text for each column.
    pub fn place(&self, row: Vec<Cell>) -> Vec<String> {
        let mut texts = vec![String::new(); self.len()];
        let spans_values = |cell: &&Cell| self.covered(&cell.span).start >= self.labels;
        let heads_groups = row.iter().filter(spans_values).count() > 1
            && row
                .iter()
                .all(|cell| !is_figure(&cell.text) || is_year(&cell.text));
        for cell in row {
            let covered = self.covered(&cell.span);
            // Headings part-way down a table apply to each column that they span.
            if heads_groups && covered.start >= self.labels && cell.text.len() <= LONGEST_HEADING {
                texts[covered.start + 1..covered.end].fill(cell.text.clone());
            }
            match &mut texts[covered.start] {
                text if text.is_empty() => *text = cell.text,
                text => text.extend([" ", &cell.text]),
            }
        }
        texts
    }
}

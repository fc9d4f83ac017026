//! Reads a page's text in each direction that it runs in.

use std::collections::BTreeMap;

use hayro_interpret::kurbo::{Affine, Point, Vec2};

use crate::data::document::glyphs::{self, CELL_GAP, PlacedGlyph, Word};
use crate::data::document::printed_line::PrintedLine;
use crate::data::document::table::is_figure;

/// Text within this many degrees of an edge of the page runs along it, as on a crooked scan.
const MOST_SKEW: f64 = 5.0;
/// Added to turned positions, in points, to keep them positive.
const TURNED_OFFSET: f64 = 30_000.0;
/// More turned labels or huge words than this are the page's own text.
const MOST_LABELS: usize = 200;
/// How many times the size of the usual type a stamp across the page is.
const STAMP_SIZE: f64 = 2.5;

// Distances in ems.
/// The lines of one heading are no further apart.
const HEADING_LEADING: f64 = 1.4;
/// How far below a heading, and to its side, its first figure may stand.
const FIGURE_BELOW: f64 = 6.0;
const FIGURE_BESIDE: f64 = 1.5;

/// The lines of the page's main text, and then those of each part that lies across it.
pub fn parts(glyphs: Vec<PlacedGlyph>) -> Vec<Vec<PrintedLine>> {
    let mut groups = by_angle(glyphs);
    let largest = groups.iter().rev().max_by_key(|(_, group)| group.len());
    let main_angle = largest.map_or(0, |(angle, _)| *angle);
    let main = groups.remove(&main_angle).unwrap_or_default();
    let mut words = glyphs::words(upright(main, main_angle));
    let mut others = vec![glyphs::lines(take_stamps(&mut words))];
    for (angle, group) in groups {
        let group = upright(group, angle);
        let to_main = turn(main_angle) * turn(angle).inverse();
        match column_headings(&group, to_main, &words) {
            Some(headings) => words.extend(headings),
            None => others.push(glyphs::lines(glyphs::words(group))),
        }
    }
    others.insert(0, glyphs::lines(words));
    others
}

fn by_angle(glyphs: Vec<PlacedGlyph>) -> BTreeMap<i32, Vec<PlacedGlyph>> {
    let rightwards = Vec2::new(1.0, 0.0);
    if glyphs.iter().all(|glyph| glyph.direction == rightwards) {
        return BTreeMap::from([(0, glyphs)]);
    }
    let mut groups: BTreeMap<i32, Vec<PlacedGlyph>> = BTreeMap::new();
    for run in glyphs.chunk_by(|a, b| a.direction == b.direction) {
        let exact = run[0].direction.atan2().to_degrees();
        let edge = (exact / 90.0).round() * 90.0;
        let is_along_edge = (exact - edge).abs() <= MOST_SKEW;
        let angle = if is_along_edge { edge } else { exact.round() };
        let group = groups.entry((angle as i32).rem_euclid(360)).or_default();
        group.extend_from_slice(run);
    }
    groups
}

/// What makes text at `angle` run from left to right.
fn turn(angle: i32) -> Affine {
    if angle == 0 {
        return Affine::IDENTITY;
    }
    Affine::rotate(-f64::from(angle).to_radians())
        .then_translate(Vec2::new(TURNED_OFFSET, TURNED_OFFSET))
}

fn upright(mut glyphs: Vec<PlacedGlyph>, angle: i32) -> Vec<PlacedGlyph> {
    if angle != 0 {
        let turn = turn(angle);
        for glyph in &mut glyphs {
            glyph.origin = turn * glyph.origin;
            glyph.direction = Vec2::new(1.0, 0.0);
        }
    }
    glyphs
}

/// Takes out huge words that lie over the text, such as a level watermark.
fn take_stamps(words: &mut Vec<Word>) -> Vec<Word> {
    let usual_size = words.iter().map(|word| word.size).sum::<f64>() / words.len() as f64;
    let huge = words
        .iter()
        .filter(|word| word.size > STAMP_SIZE * usual_size);
    let mut sizes = Vec::new();
    for stamp in huge.take(MOST_LABELS) {
        let lies_under = |word: &Word| {
            word.size * STAMP_SIZE < stamp.size
                && (0.0..0.7 * stamp.size).contains(&(stamp.baseline - word.baseline))
        };
        // A large initial or a headline figure stands level with small text too, but beside it.
        let mut level = words.iter().filter(|word| lies_under(word));
        let crosses = |word: &Word| word.left < stamp.right - 0.2 * stamp.size;
        if stamp.text.chars().nth(1).is_some() && !is_figure(&stamp.text) && level.any(crosses) {
            sizes.push(stamp.size);
        }
    }
    words
        .extract_if(.., |word| sizes.contains(&word.size))
        .collect()
}

/// A group of turned glyphs as level words, if they head columns of figures among `words`.
fn column_headings(group: &[PlacedGlyph], to_main: Affine, words: &[Word]) -> Option<Vec<Word>> {
    let labels: Vec<_> = group.chunk_by(is_in_label_with).collect();
    if labels.len() > MOST_LABELS {
        return None;
    }
    let mut headings: Vec<Word> = labels
        .into_iter()
        .filter_map(|label| at_foot(label, to_main))
        .collect();
    headings.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    for row in headings.chunk_by_mut(|a, b| b.baseline - a.baseline < FIGURE_BELOW * a.size) {
        let baseline = row[row.len() - 1].baseline;
        for heading in row.iter_mut() {
            heading.baseline = baseline;
        }
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
        // Labels that follow one another in their own direction are the cells of a turned table.
        if row
            .windows(2)
            .any(|pair| pair[1].left - pair[0].right < CELL_GAP * pair[0].size)
        {
            return None;
        }
    }
    let over_figures = headings
        .iter()
        .filter(|heading| words.iter().any(|word| is_over_figure(heading, word)));
    (over_figures.count() * 2 > headings.len()).then_some(headings)
}

fn is_in_label_with(before: &PlacedGlyph, glyph: &PlacedGlyph) -> bool {
    let step = (glyph.origin - before.end()) / before.size;
    if step.y.abs() < 0.5 {
        step.x.abs() < CELL_GAP
    } else {
        (0.0..HEADING_LEADING).contains(&step.y) && step.x < 0.0
    }
}

/// A turned label as one narrow word at its lower end, which is the end that marks its column.
fn at_foot(label: &[PlacedGlyph], to_main: Affine) -> Option<Word> {
    let size = label[0].size;
    let ends = label.iter().flat_map(|glyph| [glyph.origin, glyph.end()]);
    let half_height = Vec2::new(0.0, 0.35 * size);
    let points: Vec<Point> = ends.map(|end| to_main * (end - half_height)).collect();
    let lowest = points.iter().max_by(|a, b| a.y.total_cmp(&b.y))?;
    let lines = glyphs::lines(glyphs::words(label.to_vec()));
    let texts: Vec<String> = lines.iter().map(PrintedLine::text).collect();
    (!texts.is_empty()).then(|| Word {
        left: lowest.x - 0.1 * size,
        right: lowest.x + 0.1 * size,
        baseline: lowest.y,
        size,
        text: texts.join(" "),
        space_before: None,
    })
}

fn is_over_figure(heading: &Word, word: &Word) -> bool {
    let reach = FIGURE_BESIDE * word.size;
    (0.0..FIGURE_BELOW * word.size).contains(&(word.baseline - heading.baseline))
        && (word.left - reach..word.right + reach).contains(&heading.left)
        && heading.size < 1.5 * word.size
        && is_figure(&word.text)
}

//! BM25 over the passages of one document.
//!
//! A document is searched only once or twice, so an inverted index would cost more than it saves.
//! The text is kept as a list of numbered words, and a query stems only those that could match it.

use std::ops::Range;

use foldhash::HashMap;

use super::spans::Spans;
use super::words::{fixed_start, stem};

/// BM25's usual `k1`, for how soon repeats stop counting, and `b`, for how much length counts.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// One part of every passage, such as its text or its headings.
#[derive(Default)]
pub struct Field {
    /// Each distinct word as it is written, one after another.
    letters: String,
    /// Where each distinct word is in `letters`.
    spellings: Vec<Range<usize>>,
    /// The words of all passages in order, as indices of `spellings`.
    words: Vec<u32>,
    /// Where each passage is in `words`.
    passages: Vec<Range<usize>>,
}

impl Field {
    /// Takes each passage as its pieces of text.
    pub fn new<'a>(passages: impl Iterator<Item = impl IntoIterator<Item = &'a str>>) -> Self {
        let mut field = Self::default();
        let mut short: HashMap<Packed, u32> = HashMap::default();
        let mut long: HashMap<&str, u32> = HashMap::default();
        for pieces in passages {
            let start = field.words.len();
            for piece in pieces {
                for span in Spans::new(piece) {
                    let packed = Packed::of(piece.as_bytes(), span.clone());
                    let mut add = || field.add_spelling(&piece[span.clone()]);
                    let word = match packed {
                        Some(packed) => match short.get(&packed) {
                            Some(word) => *word,
                            None => *short.entry(packed).or_insert(add()),
                        },
                        None => *long.entry(&piece[span.clone()]).or_insert_with(add),
                    };
                    field.words.push(word);
                }
            }
            field.passages.push(start..field.words.len());
        }
        field
    }

    fn add_spelling(&mut self, spelling: &str) -> u32 {
        let start = self.letters.len();
        self.letters.push_str(spelling);
        self.spellings.push(start..self.letters.len());
        // The limit on a document's size keeps this in range.
        (self.spellings.len() - 1) as u32
    }

    /// Finds the words that have any of `stems`.
    pub fn matches<'a>(&'a self, stems: impl Iterator<Item = &'a str>) -> Matches<'a> {
        let mut numbers = HashMap::default();
        for stem in stems {
            let next = numbers.len();
            numbers.entry(stem).or_insert(next);
        }
        let stem_of = self.stem_of_each_spelling(&numbers);
        let mut places = vec![Vec::new(); numbers.len()];
        for (passage, words) in self.passages.iter().enumerate() {
            for (word, spelling) in words.clone().zip(&self.words[words.clone()]) {
                if let Some(stem) = stem_of[*spelling as usize] {
                    places[stem].push(Place { passage, word });
                }
            }
        }
        Matches {
            field: self,
            numbers,
            stem_of,
            places,
        }
    }

    fn stem_of_each_spelling(&self, numbers: &HashMap<&str, usize>) -> Vec<Option<usize>> {
        let mut starts_by_initial = [const { Vec::new() }; 256];
        for start in numbers.keys().map(|stem| fixed_start(stem)) {
            if let Some(&initial) = start.first() {
                starts_by_initial[usize::from(initial)].push(start);
            }
        }
        let number_of = |spelling: &str| {
            let bytes = spelling.as_bytes();
            let starts = &starts_by_initial[usize::from(bytes[0].to_ascii_lowercase())];
            let starts_so = |start: &&[u8]| {
                let head = bytes.get(..start.len());
                head.is_some_and(|head| head.eq_ignore_ascii_case(start))
            };
            if !starts.iter().any(starts_so) && spelling.is_ascii() {
                return None;
            }
            numbers.get(stem(spelling).as_str()).copied()
        };
        let spellings = self.spellings.iter();
        spellings
            .map(|bytes| number_of(&self.letters[bytes.clone()]))
            .collect()
    }
}

/// A word of up to 16 bytes, padded with zeros. It is hashed and compared much faster than text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Packed(u64, u64);

impl Packed {
    #[inline(always)]
    fn of(text: &[u8], word: Range<usize>) -> Option<Self> {
        let spare_bytes = size_of::<Self>().checked_sub(word.len())?;
        let bytes = text[word.start..].first_chunk().copied();
        let bytes = bytes.unwrap_or_else(|| {
            let mut last = [0; size_of::<Self>()];
            last[..word.len()].copy_from_slice(&text[word]);
            last
        });
        let number = u128::from_le_bytes(bytes) & (u128::MAX >> (8 * spare_bytes));
        Some(Self(number as u64, (number >> 64) as u64))
    }
}

/// Where the stems of one query stand in a field.
pub struct Matches<'a> {
    field: &'a Field,
    /// The number by which each stem is known below.
    numbers: HashMap<&'a str, usize>,
    /// The stem of each of the field's spellings, if the query has it.
    stem_of: Vec<Option<usize>>,
    /// The places of each stem, in order.
    places: Vec<Vec<Place>>,
}

#[derive(Clone, Copy)]
struct Place {
    passage: usize,
    /// An index of the field's `words`.
    word: usize,
}

impl Matches<'_> {
    /// The passages that hold the stems of `phrase` side by side, in order, each with its score.
    pub fn scores(&self, phrase: &[String]) -> Vec<(usize, f32)> {
        let numbers = phrase
            .iter()
            .map(|stem| self.numbers.get(stem.as_str()).copied());
        let stems: Vec<usize> = numbers.collect::<Option<_>>().unwrap_or_default();
        let Some(&first) = stems.first() else {
            return Vec::new();
        };
        let rarity: f32 = stems.iter().map(|stem| self.rarity(*stem)).sum();
        let average = self.field.words.len() as f32 / self.field.passages.len() as f32;
        let mut scores = Vec::new();
        for places in self.by_passage(first) {
            let count = places
                .iter()
                .filter(|place| self.stand_at(&stems, place))
                .count() as f32;
            if count > 0.0 {
                let passage = places[0].passage;
                let length = self.field.passages[passage].len() as f32 / average;
                let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length);
                scores.push((
                    passage,
                    rarity * (SATURATION + 1.0) * count / (count + damping),
                ));
            }
        }
        scores
    }

    fn by_passage(&self, stem: usize) -> impl Iterator<Item = &[Place]> {
        self.places[stem].chunk_by(|first, second| first.passage == second.passage)
    }

    /// The inverse document frequency.
    fn rarity(&self, stem: usize) -> f32 {
        let with = self.by_passage(stem).count() as f32;
        let without = self.field.passages.len() as f32 - with;
        ((without + 0.5) / (with + 0.5)).ln_1p()
    }

    fn stand_at(&self, stems: &[usize], place: &Place) -> bool {
        let words = &self.field.words[place.word..self.field.passages[place.passage].end];
        let has_stem = |(stem, word): (&usize, &u32)| self.stem_of[*word as usize] == Some(*stem);
        stems.len() <= words.len() && stems.iter().zip(words).all(has_stem)
    }
}

#[cfg(test)]
mod tests {
    use super::super::words_of;
    use super::*;

    fn scores(passages: &[&str], phrase: &str) -> Vec<(usize, f32)> {
        let field = Field::new(passages.iter().map(|passage| [*passage]));
        let stems = words_of(phrase);
        field
            .matches(stems.iter().map(String::as_str))
            .scores(&stems)
    }

    #[test]
    fn a_phrase_matches_in_any_inflection_but_not_across_passages() {
        let passages = ["Société LEASES", "leased societe", "societe", "lease"];
        let found = scores(&passages, "societe lease");
        assert!(matches!(found[..], [(0, _)]), "{found:?}");
        assert_eq!(scores(&passages, "?"), []);
        assert_eq!(scores(&[], "lease"), []);
    }

    #[test]
    fn a_spelling_has_one_number_whatever_its_length_and_place() {
        let text = "a telecommunicatio telecommunication a telecommunicatio telecommunication a";
        assert_eq!(
            Field::new([[text]].into_iter()).words,
            [0, 1, 2, 0, 1, 2, 0]
        );
    }

    #[test]
    fn scores_are_those_of_bm25() {
        // ln(1 + 1.5 / 1.5) * 2.2 * 2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2))
        let found = scores(&["debt, more debt", "cash"], "debt");
        assert!((found[0].1 - 0.835_57).abs() < 1e-4, "{found:?}");
    }
}

//! The words that say what a figure is about.
//!
//! Passage search has a real stemmer, but running it for each figure would take longer than all
//! the rest of judging.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

/// A word's first letters, in lower case, which its inflections mostly share.
pub type Stem = [u8; 6];

const NOISE: &str = "
    a about across actual after all also amount an and annual answer approximately are around as at
    based basis be been before being between both by calculated came company consolidated
    corp could current data did disclosed does dollar during each end ended equal estimated figure
    filing final first fiscal for fourth from full fy generated get give given had has have how implied
    in inc into is it its level made many mention month much note of on only or our over per percent
    percentage period produced quarter reached recorded reported respectively result roughly same
    second show so stated states stood that the their then there therefore these they third this thus to
    total totaled usd value was we were what when which who will with year you
    thousand million billion trillion lakh crore
    jan january feb february mar march apr april may jun june jul july aug august sep september
    oct october nov november dec december";

/// A word, and the words that it stands for.
const SYNONYMS: [(&str, &str); 24] = [
    ("sales", "revenue"),
    ("earnings", "income"),
    ("profit", "income"),
    ("loss", "income"),
    ("cost", "expense"),
    ("spending", "expense"),
    ("expenditure", "expense"),
    ("purchases", "expense"),
    ("top", "highest"),
    ("bottom", "lowest"),
    ("capex", "capital expense"),
    ("opex", "operating expense"),
    ("r&d", "research development"),
    ("d&a", "depreciation amortization"),
    ("sg&a", "selling administrative"),
    ("sbc", "share compensation"),
    ("stock", "share"),
    ("eps", "income share"),
    ("fcf", "free cash flow"),
    ("ocf", "operating cash flow"),
    ("borrowings", "debt"),
    ("repurchase", "buyback"),
    ("multiple", "ratio"),
    ("grew", "growth"),
];

/// What a figure can be a measure of.
const METRICS: &str = "
    revenue income expense margin ebitda cash debt asset liabilities equity inventory dividend
    buyback tax interest depreciation goodwill backlog receivable payable";

/// Words that qualify a metric, and are nobody's name.
const QUALIFIERS: &str = "net gross adjusted adj gaap operating diluted basic average segment free";

#[derive(Clone, Copy)]
pub struct Word {
    pub stem: Stem,
    pub is_capitalised: bool,
    /// Nothing was left out between it and the word before.
    pub follows_word: bool,
}

impl Word {
    pub fn is_metric(&self) -> bool {
        static KNOWN: LazyLock<HashSet<Stem>> = LazyLock::new(|| stems(METRICS).collect());
        KNOWN.contains(&self.stem)
    }

    pub fn is_qualifier(&self) -> bool {
        static KNOWN: LazyLock<HashSet<Stem>> = LazyLock::new(|| stems(QUALIFIERS).collect());
        KNOWN.contains(&self.stem)
    }

    pub fn is_in(&self, words: &[Word]) -> bool {
        words.iter().any(|word| word.stem == self.stem)
    }
}

/// What replaces a word: nothing for noise.
static REPLACEMENTS: LazyLock<HashMap<Stem, Vec<Stem>>> = LazyLock::new(|| {
    let noise = stems(NOISE).map(|noise| (noise, Vec::new()));
    let synonyms = SYNONYMS.map(|(word, meaning)| (stem(word), stems(meaning).collect()));
    noise.chain(synonyms).collect()
});

/// The words of `text` in order, without figures and noise.
pub fn words(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut follows_word = false;
    for written in text.split(|c: char| !c.is_alphanumeric() && c != '&') {
        let is_capitalised = written.starts_with(char::is_uppercase);
        // A lone capital is a name, as in "Class B".
        if written.len() <= 1 && !is_capitalised {
            continue;
        }
        if written.contains(|c: char| c.is_ascii_digit()) {
            follows_word = false;
            continue;
        }
        let own = [stem(written)];
        let meant = REPLACEMENTS.get(&own[0]).map_or(&own[..], Vec::as_slice);
        words.extend(meant.iter().map(|&stem| Word {
            stem,
            is_capitalised,
            follows_word,
        }));
        follows_word = !meant.is_empty();
    }
    words
}

fn stems(list: &str) -> impl Iterator<Item = Stem> {
    list.split_whitespace().map(stem)
}

fn stem(word: &str) -> Stem {
    let singular = word.strip_suffix('s').filter(|rest| rest.len() > 2);
    let mut stem = Stem::default();
    for (letter, byte) in stem.iter_mut().zip(singular.unwrap_or(word).bytes()) {
        *letter = byte.to_ascii_lowercase();
    }
    stem
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_and_short_forms_give_the_same_words() {
        let stems = |text| words(text).iter().map(|it| it.stem).collect::<Vec<_>>();
        assert_eq!(
            stems("Apple's capex and R&D were $5M in FY2024"),
            stems("apple: capital expenditures, research and development")
        );
        assert_ne!(stems("Class B"), stems("Class C"));
    }
}

//! Splits text into the stemmed words that an index holds.

use std::cell::RefCell;

use foldhash::HashMap;
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, RawTokenizer, RemoveLongFilter, SimpleTokenizer,
    Stemmer, TextAnalyzer, Token, TokenFilter, TokenStream, Tokenizer,
};

use super::spans::{Spans, WORD_LIMIT};

thread_local! {
    static STEMMER: RefCell<TextAnalyzer> = RefCell::new(
        TextAnalyzer::builder(RawTokenizer::default())
            .filter(LowerCaser)
            .filter(AsciiFoldingFilter)
            .filter(Stemmer::new(Language::English))
            .build(),
    );
}

/// The stemmed words of `text`, as an index holds them.
pub fn words_of(text: &str) -> Vec<String> {
    spellings(text).map(stem).collect()
}

/// The words of `text` as they are written: its runs of letters and digits.
pub fn spellings(text: &str) -> impl Iterator<Item = &str> {
    Spans::new(text).map(|span| &text[span])
}

pub fn stem(spelling: &str) -> String {
    if spelling.bytes().all(|byte| byte.is_ascii_digit()) {
        return spelling.to_owned();
    }
    STEMMER.with_borrow_mut(|stemmer| {
        let mut stream = stemmer.token_stream(spelling);
        stream.advance();
        std::mem::take(&mut stream.token_mut().text)
    })
}

/// What every ASCII word with this stem starts with, in lower case. The stemmer cuts endings off
/// and rewrites at most two letters of what is left, as in "dying" to "die".
pub fn fixed_start(stem: &str) -> &[u8] {
    let least = if stem.ends_with("ie") { 1 } else { 2 };
    &stem.as_bytes()[..stem.len().saturating_sub(2).max(least).min(stem.len())]
}

/// Gives tantivy the same words as [`words_of`].
pub fn analyzer() -> TextAnalyzer {
    TextAnalyzer::from(Stemming {
        words: RemoveLongFilter::limit(WORD_LIMIT).transform(SimpleTokenizer::default()),
        stems: Stems::default(),
    })
}

/// Stems each distinct word once, since a filing repeats a few thousand words throughout.
#[derive(Clone, Default)]
struct Stems(HashMap<String, String>);

impl Stems {
    fn replace(&mut self, word: &mut String) {
        if let Some(stem) = self.0.get(word) {
            word.clone_from(stem);
            return;
        }
        let stem = stem(word);
        self.0.insert(std::mem::replace(word, stem.clone()), stem);
    }
}

#[derive(Clone)]
struct Stemming<T> {
    words: T,
    stems: Stems,
}

struct StemmedWords<'a, S> {
    words: S,
    stems: &'a mut Stems,
}

impl<T: Tokenizer> Tokenizer for Stemming<T> {
    type TokenStream<'a> = StemmedWords<'a, T::TokenStream<'a>>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Self::TokenStream<'a> {
        StemmedWords {
            words: self.words.token_stream(text),
            stems: &mut self.stems,
        }
    }
}

impl<S: TokenStream> TokenStream for StemmedWords<'_, S> {
    fn advance(&mut self) -> bool {
        let has_word = self.words.advance();
        if has_word {
            self.stems.replace(&mut self.words.token_mut().text);
        }
        has_word
    }

    fn token(&self) -> &Token {
        self.words.token()
    }

    fn token_mut(&mut self) -> &mut Token {
        self.words.token_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_index_hold_the_same_words() {
        let text = format!("Leases, Société—{} Leases’ 1,204 leased", "x".repeat(40));
        let expected = ["leas", "societ", "leas", "1", "204", "leas"];
        assert_eq!(words_of(&text), expected);
        let mut indexed = Vec::new();
        analyzer()
            .token_stream(&text)
            .process(&mut |token| indexed.push(token.text.clone()));
        assert_eq!(indexed, expected);
    }

    #[test]
    fn a_word_starts_as_its_stem_says() {
        let endings = "s ies ied y ying ing ed ly ably ability ibilities ency ational izer ivity";
        for root in ["", "d", "t", "sk", "us", "hop", "poss", "rel", "earl"] {
            for ending in endings.split(' ') {
                let word = format!("{root}{ending}");
                let stem = stem(&word);
                assert!(word.as_bytes().starts_with(fixed_start(&stem)), "{word}");
            }
        }
    }
}

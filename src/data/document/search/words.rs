//! Splits text into the stemmed words that an index holds.

use foldhash::HashMap;
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, RawTokenizer, RemoveLongFilter, SimpleTokenizer,
    Stemmer, TextAnalyzer, Token, TokenFilter, TokenStream, Tokenizer,
};

/// Runs of letters and digits with this many bytes are no words, and are not indexed.
const WORD_LIMIT: usize = 40;

pub fn analyzer() -> TextAnalyzer {
    let stemmer = TextAnalyzer::builder(RawTokenizer::default())
        .filter(LowerCaser)
        .filter(AsciiFoldingFilter)
        .filter(Stemmer::new(Language::English))
        .build();
    TextAnalyzer::from(Stemming {
        words: RemoveLongFilter::limit(WORD_LIMIT).transform(SimpleTokenizer::default()),
        stems: Stems {
            stemmer,
            known: HashMap::default(),
        },
    })
}

/// Stems each distinct word once, since a filing repeats a few thousand words throughout.
#[derive(Clone)]
struct Stems {
    stemmer: TextAnalyzer,
    known: HashMap<String, String>,
}

impl Stems {
    fn replace(&mut self, word: &mut String) {
        if let Some(stem) = self.known.get(word) {
            word.clone_from(stem);
            return;
        }
        let stem = self
            .stemmer
            .token_stream(word)
            .next()
            .map(|token| token.text.clone())
            .unwrap_or_default();
        self.known
            .insert(std::mem::replace(word, stem.clone()), stem);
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
    use super::super::words_of;

    #[test]
    fn a_word_has_the_same_stem_each_time() {
        let text = format!("Leases, Société {} Leases leased", "x".repeat(40));
        assert_eq!(words_of(&text), ["leas", "societ", "leas", "leas"]);
    }
}

//! The scanner against html5ever's tokenizer, which follows the HTML standard to the letter.

use std::cell::RefCell;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{
    BufferQueue, TagKind, Token as Theirs, TokenSink, TokenSinkResult, Tokenizer,
};
use proptest::prelude::*;

use super::scan::{Scanner, Token, holds_raw_text};

#[derive(Debug, PartialEq)]
enum OwnedToken {
    Text(String),
    Start {
        name: String,
        /// Of `style`, `class`, `colspan`, `rowspan` and `href`.
        values: [Option<String>; 5],
        hidden: bool,
        self_closing: bool,
    },
    End(String),
}

fn push_text(seen: &mut Vec<OwnedToken>, text: &str) {
    match seen.last_mut() {
        Some(OwnedToken::Text(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => seen.push(OwnedToken::Text(text.to_owned())),
    }
}

fn ours(html: &str) -> Vec<OwnedToken> {
    let mut seen = Vec::new();
    for token in Scanner::new(html) {
        match token {
            Token::Text(text) => push_text(&mut seen, &htmlize::unescape(text)),
            Token::Raw(text) => push_text(&mut seen, text),
            Token::End(name) => seen.push(OwnedToken::End(name.to_ascii_lowercase())),
            Token::Start(name, attributes) => {
                let values = [
                    attributes.style,
                    attributes.class,
                    attributes.colspan,
                    attributes.rowspan,
                    attributes.href,
                ];
                let values = values.map(|value| {
                    value.map(|value| htmlize::unescape_attribute(value).into_owned())
                });
                seen.push(OwnedToken::Start {
                    name: name.to_ascii_lowercase(),
                    values,
                    hidden: attributes.hidden,
                    self_closing: attributes.self_closing,
                });
            }
        }
    }
    seen
}

struct Sink(RefCell<Vec<OwnedToken>>);

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Theirs, _: u64) -> TokenSinkResult<()> {
        let mut seen = self.0.borrow_mut();
        match token {
            Theirs::CharacterTokens(text) => push_text(&mut seen, &text),
            Theirs::TagToken(tag) if tag.kind == TagKind::EndTag => {
                seen.push(OwnedToken::End(tag.name.to_string()))
            }
            Theirs::TagToken(tag) => {
                let value = |name: &str| {
                    tag.attrs
                        .iter()
                        .find(|attribute| &*attribute.name.local == name)
                        .map(|attribute| attribute.value.to_string())
                };
                let values = ["style", "class", "colspan", "rowspan", "href"].map(value);
                seen.push(OwnedToken::Start {
                    name: tag.name.to_string(),
                    values,
                    hidden: value("hidden").is_some(),
                    self_closing: tag.self_closing,
                });
                if holds_raw_text(&tag.name) && !tag.self_closing {
                    return TokenSinkResult::RawData(RawKind::Rawtext);
                }
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

fn theirs(html: &str) -> Vec<OwnedToken> {
    let input = BufferQueue::default();
    input.push_back(html.into());
    let tokenizer = Tokenizer::new(Sink(RefCell::default()), Default::default());
    let _ = tokenizer.feed(&input);
    tokenizer.end();
    tokenizer.sink.0.into_inner()
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(4_000))]

    #[test]
    fn generated_markup_is_split_alike(html in crate::base::testing::markup()) {
        prop_assert_eq!(ours(&html), theirs(&html));
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_real_filing_is_split_alike() {
    let files = crate::base::testing::shared_files("filings", "htm");
    assert!(files.len() > 20);
    for file in files {
        let html = crate::base::text::decode::read_text(&file).unwrap();
        let ours = ours(&html);
        let theirs = theirs(&html);
        assert_eq!(
            ours.iter().zip(&theirs).find(|(a, b)| a != b),
            None,
            "{}",
            file.display()
        );
        assert_eq!(ours.len(), theirs.len(), "{}", file.display());
    }
}

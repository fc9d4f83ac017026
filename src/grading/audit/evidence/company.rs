//! Which company each text is about, and where an answer names it.

use std::ops::Range;

use super::material::Text;
use crate::base::text::pattern;
use crate::grading::audit::language::wording::phrase;

/// How far into a document, in bytes, it names its company.
const COVER: usize = 6000;

#[derive(Default)]
struct Company {
    /// The words of its name, in lower case. Prices come with none.
    name: Vec<String>,
    tickers: Vec<String>,
}

/// The companies of an episode's texts, each known by its index.
#[derive(Default)]
pub struct Companies {
    all: Vec<Company>,
    of_texts: Vec<Option<usize>>,
}

impl Companies {
    pub fn of(texts: &[Text]) -> Self {
        let mut companies = Self::default();
        companies.of_texts.resize(texts.len(), None);
        // Documents come first, so that prices and search results join their companies.
        for is_result in [false, true] {
            for (index, text) in texts.iter().enumerate() {
                if text.is_result == is_result {
                    companies.of_texts[index] = companies.add(text);
                }
            }
        }
        companies
    }

    fn add(&mut self, text: &Text) -> Option<usize> {
        let name = if text.is_result {
            Vec::new()
        } else {
            name_in(&text.text)
        };
        let ticker = ticker_in(&text.url);
        let is_same = |known: &Company| match (known.name.first(), name.first()) {
            (Some(known), Some(own)) => known == own,
            _ => ticker.iter().any(|own| known.tickers.contains(own)),
        };
        let index = self.all.iter().position(is_same).or_else(|| {
            (!name.is_empty() || ticker.is_some()).then(|| {
                self.all.push(Company::default());
                self.all.len() - 1
            })
        })?;
        let company = &mut self.all[index];
        company.tickers.extend(ticker);
        if company.name.is_empty() {
            company.name = name;
        }
        Some(index)
    }

    pub fn of_text(&self, text: usize) -> Option<usize> {
        self.of_texts[text]
    }

    /// Whether `company` is among `named`; `None` where that cannot be told.
    pub fn is_among(&self, company: Option<usize>, named: &[usize]) -> Option<bool> {
        let company = company?;
        if named.contains(&company) {
            return Some(true);
        }
        // A ticker and a name may belong to one company, with nothing to show it.
        let has_name = |index: usize| !self.all[index].name.is_empty();
        let is_other = |other: &usize| has_name(*other) == has_name(company);
        (!named.is_empty() && named.iter().all(is_other)).then_some(false)
    }

    /// Where `text` names companies, and which.
    pub fn mentions(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        let mut mentions: Vec<(Range<usize>, usize)> = Vec::new();
        for word in pattern!(r"(?-u:\b)[A-Z][A-Za-z]*").find_iter(text) {
            let lower = word.as_str().to_lowercase();
            if let Some((span, company)) = mentions.last_mut()
                && span.end + 1 == word.start()
                && self.all[*company].name.contains(&lower)
            {
                span.end = word.end();
                continue;
            }
            let is_named = |company: &Company| {
                company.name.first() == Some(&lower)
                    || company.tickers.iter().any(|it| it == word.as_str())
            };
            mentions.extend(
                self.all
                    .iter()
                    .position(is_named)
                    .map(|it| (word.range(), it)),
            );
        }
        mentions
    }

    pub fn named_in(&self, text: &str) -> Vec<usize> {
        let mut named: Vec<usize> = self.mentions(text).iter().map(|it| it.1).collect();
        named.sort_unstable();
        named.dedup();
        named
    }

    /// `text` without companies' names, which say nothing of what is measured.
    pub fn without_names(&self, text: &str) -> String {
        let mut rest = text.to_owned();
        for (span, _) in self.mentions(text).into_iter().rev() {
            rest.replace_range(span, " ");
        }
        rest
    }
}

/// The registrant on a filing's cover, or else the first name of a company in the document.
fn name_in(document: &str) -> Vec<String> {
    let cover = &document[..document.floor_char_boundary(COVER)];
    let registrant = phrase!(r"\(? exact \s name \s of")
        .find(cover)
        .and_then(|found| {
            let mut lines = cover[..found.start()].lines().rev();
            lines.find(|line| line.contains(char::is_alphabetic))
        });
    let incorporated = pattern!(
        r"(?x) (?: [A-Z][A-Za-z.'’&-]* ,? \x20 ){1,4}
        (?i: inc | corp | corporation | company | companies | co | plc | ltd | limited | n\.v ) (?-u:\b)"
    );
    let name = registrant.or_else(|| Some(incorporated.find(cover)?.as_str()));
    let is_form = phrase!(
        r"^ (?: the | inc | corp | corporation | company | companies | com? | plc | ltd ) $"
    );
    name.unwrap_or("")
        .split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| word.len() > 1 && !is_form.is_match(word))
        .map(str::to_lowercase)
        .collect()
}

/// The ticker that begins a file's name, as in `hd-20250202.htm`, that ends an address of prices,
/// or that a tool was called with.
fn ticker_in(url: &str) -> Option<String> {
    let ticker = pattern!(
        r"(?x) / (?<file> [A-Za-z]{1,5} ) [-_] (?: [0-9] | def | sc ) [^/]* $
        | : (?<prices> [A-Z]{1,5} ) $
        | ^ mcp:// .* [?&] (?: ticker | symbol ) = (?<argument> [A-Za-z]{1,5} ) (?: & | $ )"
    );
    let found = ticker.captures(url)?;
    let ticker = ["file", "prices", "argument"]
        .iter()
        .find_map(|name| found.name(name))?;
    Some(ticker.as_str().to_uppercase())
}

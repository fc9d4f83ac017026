//! The documents of a corpus that an answer from elsewhere is audited against.

use std::collections::HashMap;

use chrono::NaiveDate;
use tantivy::query::{BooleanQuery, BoostQuery, Query};
use url::Url;

use super::manifest::About;
use super::search::failed;
use super::{Corpus, Entry, text};
use crate::base::error::{Fault, InputError};
use crate::base::meter::Meter;
use crate::data::document::{phrase, words_of};
use crate::data::sources::Period;

/// More documents would hold more figures by chance.
const MOST_FOR_A_COMPANY: usize = 4;
/// How much more a word counts in a document's labels, such as its year and form, than in its text.
const LABEL_BOOST: f32 = 3.0;

impl Corpus {
    /// The document at an address as an agent wrote it. One that has no address of its own is
    /// known by its file's name.
    pub fn fetched_at(&self, address: &str) -> Option<&Entry> {
        let mut url = Url::parse(&address.trim().replace("/ix?doc=/", "/")).ok()?;
        url.set_fragment(None);
        if let Some(entry) = self.find(&url) {
            return Some(entry);
        }
        let name = url.path_segments()?.next_back()?;
        let mut named = self.documents.iter().filter(|entry| {
            entry.about.url.is_none() && entry.about.file.rsplit('/').next() == Some(name)
        });
        named.next().filter(|_| named.next().is_none())
    }

    /// The best few documents of each company that `question` names. If it names none, they are the
    /// best few of no known company, or of the only one.
    pub async fn fitting(&self, question: &str, as_of: NaiveDate) -> Result<Vec<&Entry>, Fault> {
        let index = self.index(&Meter::start()).await?;
        let mut choices: Vec<Box<dyn Query>> = Vec::new();
        for word in words_of(question).chunks(1) {
            let in_labels = BoostQuery::new(phrase(index.labels, word), LABEL_BOOST);
            choices.push(phrase(index.body, word));
            choices.push(Box::new(in_labels));
        }
        let period = Period {
            start: None,
            end: as_of,
        };
        let ranked = index.ranked(&BooleanQuery::union(choices), period);
        let mut ranked = ranked.map_err(failed)?;
        let abouts = || self.documents.iter().map(|entry| &entry.about);
        if abouts().any(|about| is_named(about, question)) {
            ranked.retain(|document| is_named(&document.about, question));
        } else if abouts().any(|about| company(about) != company(&self.documents[0].about)) {
            ranked.retain(|document| company(&document.about).is_none());
        }
        let mut taken: HashMap<Option<&str>, usize> = HashMap::new();
        let mut entries = Vec::new();
        for document in ranked {
            let count = taken.entry(company(&document.about)).or_default();
            *count += 1;
            if *count <= MOST_FOR_A_COMPANY {
                let is_same = |entry: &&Entry| entry.url.as_str() == document.url;
                entries.extend(self.documents.iter().find(is_same));
            }
        }
        Ok(entries)
    }

    pub fn text_of(&self, entry: &Entry) -> Result<String, InputError> {
        let reading = text::read(entry, &entry.place.bytes()?, self.cache.as_ref());
        let unreadable = |cause| InputError(format!("{}: {cause}", entry.about.file));
        Ok(reading.map_err(unreadable)?.text)
    }
}

fn company(about: &About) -> Option<&str> {
    about.ticker.as_deref().or(about.company.as_deref())
}

/// Whether `question` has the company's ticker, or the first word of its name with a capital.
fn is_named(about: &About, question: &str) -> bool {
    let name = about.company.as_deref().unwrap_or("");
    let first_word = words(name).find(|word| !word.eq_ignore_ascii_case("the"));
    words(question).any(|word| {
        let is_name = first_word.is_some_and(|first| first.eq_ignore_ascii_case(word));
        (is_name && !word.starts_with(char::is_lowercase)) || about.ticker.as_deref() == Some(word)
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

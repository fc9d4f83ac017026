//! The items, measures and kinds of question in `questions/generated`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::unit::Unit;
use crate::base::text::fill;

pub static ITEMS: LazyLock<BTreeMap<String, Item>> =
    LazyLock::new(|| parse(include_str!("../../../questions/generated/items.toml")));

pub static MEASURES: LazyLock<BTreeMap<String, Measure>> =
    LazyLock::new(|| parse(include_str!("../../../questions/generated/measures.toml")));

pub static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        kind: Vec<Kind>,
    }
    parse::<File>(include_str!("../../../questions/generated/kinds.toml")).kind
});

fn parse<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("a valid catalogue")
}

/// A line of the financial statements. `items.toml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Item {
    pub name: String,
    pub us_gaap: Vec<String>,
    pub ifrs: Vec<String>,
    pub rivals: Vec<String>,
    pub definition: Option<String>,
    pub unit: Unit,
    pub balance: bool,
    pub signed: bool,
}

/// Something worked out from items. `measures.toml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Measure {
    pub name: String,
    pub unit: Unit,
    pub formula: String,
    pub when: Option<String>,
    pub positive: Vec<String>,
    pub reported: Option<String>,
    pub shortcut: bool,
    pub optional: bool,
    pub definition: Option<String>,
}

/// A kind of question. `kinds.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kind {
    pub name: String,
    pub category: String,
    pub difficulty: Difficulty,
    pub over: Over,
    pub result: String,
    #[serde(default = "no_subject")]
    pub subjects: Vec<String>,
    pub wordings: Vec<String>,
}

fn no_subject() -> Vec<String> {
    vec![String::new()]
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Difficulty {
    Easy,
    Medium,
    Hard,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Over {
    Year,
    Quarter,
    YearToDate,
    PeerYears,
}

/// `revenue.trailing.prior` as `revenue.trailing` and `prior`.
pub fn split(reference: &str) -> (&str, &str) {
    reference.rsplit_once('.').unwrap_or(("", reference))
}

/// What a reference is called, whatever its period: "growth in total revenue".
pub fn name_of(reference: &str) -> String {
    let (subject, last) = split(reference);
    if let Some(item) = ITEMS.get(last) {
        item.name.clone()
    } else if let Some(measure) = MEASURES.get(last) {
        fill(&measure.name, |_| Some(name_of(subject).into()))
    } else if subject.is_empty() {
        String::new()
    } else {
        name_of(subject)
    }
}

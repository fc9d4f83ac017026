//! Reading a reply as one of a row's choices.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Reading, Row, Scorer, Scoring};
use crate::base::text::{pattern, simplify};

/// More choices than this are topics, whose names are also ordinary words.
const FEW_CHOICES: usize = 3;
const MOST_WORDS_IN_CHOICE: usize = 6;
/// How many bytes before a choice are searched for a negation.
const NEGATION_REACH: usize = 40;

pub fn read(scorer: Scorer, scoring: Scoring, row: &Row, reply: &str) -> Reading {
    let predicted = match scoring {
        Scoring::Sound => stated(&row.choices, reply),
        Scoring::Reference => by_substring(scorer, &row.choices, reply),
    };
    Reading::Label {
        gold: row.answer.to_lowercase(),
        predicted: predicted.map(str::to_lowercase),
        group: row.label_type.clone(),
    }
}

/// The reference's way: the first choice that is anywhere in the reply, even inside a word.
fn by_substring<'a>(scorer: Scorer, choices: &'a [String], reply: &str) -> Option<&'a str> {
    if scorer == Scorer::Headlines {
        return Some(if reply.trim() == "Yes" { "yes" } else { "no" });
    }
    let is_decision = scorer == Scorer::Decision;
    let reply = reply.trim().to_lowercase();
    for choice in choices {
        let name = choice.to_lowercase();
        let synonyms: &[&str] = match name.as_str() {
            "rise" | "good" if is_decision => &["yes", "positive"],
            "fall" | "bad" if is_decision => &["no", "negative", "neutral"],
            _ => &[],
        };
        if reply.contains(&name) || synonyms.iter().any(|word| reply.contains(word)) {
            return Some(choice);
        }
    }
    let can_fall = choices
        .iter()
        .any(|choice| choice.eq_ignore_ascii_case("fall"));
    is_decision.then_some(if can_fall { "fall" } else { "good" })
}

/// The stated answer if there is one, and otherwise the only choice that the reply affirms.
fn stated<'a>(choices: &'a [String], reply: &str) -> Option<&'a str> {
    // Among many topics, a rationale names some in passing.
    let reply = if choices.len() > FEW_CHOICES {
        without_rationale(reply)
    } else {
        reply
    };
    let mentions = mentions(choices, reply);
    let affirmed = || mentions.iter().filter(|mention| !mention.is_negated);
    let unlisted = || affirmed().filter(|mention| !mention.is_listed_before(&mentions));
    let announced = unlisted().rfind(|mention| mention.is_announced());
    let opening = unlisted().find(|mention| mention.opens_reply());
    if let Some(mention) = announced.or(opening) {
        return Some(mention.choice);
    }
    if affirmed().next().is_some() {
        return only_choice(affirmed());
    }
    // To deny one of two choices is to affirm the other.
    if choices.len() != 2 {
        return None;
    }
    let denied = only_choice(mentions.iter())?;
    choices
        .iter()
        .map(String::as_str)
        .find(|choice| *choice != denied)
}

fn without_rationale(reply: &str) -> &str {
    pattern!(r"(?i)\b(rationale|explanation|reasoning):")
        .split(reply)
        .next()
        .filter(|head| !head.trim().is_empty())
        .unwrap_or(reply)
}

/// The choice that all of `mentions` name, if they agree.
fn only_choice<'a: 'm, 'm>(
    mut mentions: impl Iterator<Item = &'m Mention<'a, 'm>>,
) -> Option<&'a str> {
    let first = mentions.next()?.choice;
    mentions.all(|other| other.choice == first).then_some(first)
}

/// A choice where it stands in a reply as whole words.
struct Mention<'a, 'r> {
    choice: &'a str,
    reply: &'r str,
    span: Range<usize>,
    is_negated: bool,
}

impl Mention<'_, '_> {
    fn before(&self) -> &str {
        &self.reply[..self.span.start]
    }

    fn after(&self) -> &str {
        &self.reply[self.span.end..]
    }

    /// Nothing but punctuation follows it in its clause.
    fn ends_clause(&self) -> bool {
        pattern!(r#"^['"*’” ]*($|[\n.,;:!()–—-])"#).is_match(self.after())
    }

    fn opens_reply(&self) -> bool {
        self.ends_clause() && !self.before().contains(char::is_alphanumeric)
    }

    fn is_announced(&self) -> bool {
        let announcement = pattern!(
            r"(?ix)
              \b (answer|label|classification|category|prediction|verdict)
              (\ is | \ would\ be)? \W* $
            | \b classif\w+ \x20 (\w+\ ){0,4} as \W* $   # classify this sentence as
            "
        );
        announcement.is_match(self.before())
    }

    /// One of `others` follows it in a list, as in "positive or negative".
    fn is_listed_before(&self, others: &[Mention]) -> bool {
        let conjunction = pattern!(r"(?i)^[^\w.\n]*(or|and|nor|,|/)[^\w.\n]*$");
        others
            .iter()
            .filter_map(|next| self.reply.get(self.span.end..next.span.start))
            .any(|gap| conjunction.is_match(gap))
    }

    /// "No" is also a plain word of English, and so are "pay" and "board" in lower case.
    fn is_ordinary_word(&self, choice_count: usize, is_first_word: bool) -> bool {
        if self.ends_clause() {
            return false;
        }
        let answers_no = || {
            pattern!(r"(?i)answer( is)?\W*$").is_match(self.before())
                || (is_first_word
                    && pattern!(r"(?i)^ (it|the|this|there)\b").is_match(self.after()))
        };
        let is_passing_topic = choice_count > FEW_CHOICES
            && !is_first_word
            && !self.choice.contains(' ')
            && self.reply[self.span.clone()] != *self.choice;
        is_passing_topic || (self.choice.eq_ignore_ascii_case("no") && !answers_no())
    }

    /// After "I cannot say whether" or "I do not expect", a label is not affirmed, and its opposite
    /// need not be.
    fn is_doubted(&self) -> bool {
        let clause_break = pattern!(r"(?i)[.,;:!\n]|\b(but|so|and|because|therefore)\b");
        let doubt = pattern!(r"(?i)\b(cannot|unable|whether|unlikely|not)\b|n['’]t\b");
        let clause = clause_break.split(self.before()).last().unwrap_or("");
        !self.is_negated && doubt.is_match(clause)
    }
}

fn ends_in_negation(text: &str) -> bool {
    let negation = pattern!(
        r#"(?ix)
        ( \b (not|never|no|neither|nor|non|rather\ than) | n['’]t ) [\ -]
        ( (a|an|be|been|yet|very|really|to|considered) \x20 ){0,2}   # words that keep its force
        ['"]? $
        "#
    );
    let start = text.floor_char_boundary(text.len().saturating_sub(NEGATION_REACH));
    negation.is_match(&text[start..])
}

/// A word of a reply, in its plain spelling.
struct Word {
    text: String,
    span: Range<usize>,
}

fn plain_spelling(text: &str) -> String {
    text.to_lowercase()
        .replace('&', "and")
        .replace("rumor", "rumour")
}

/// The mentions that affirm or deny a choice, in order.
fn mentions<'a, 'r>(choices: &'a [String], reply: &'r str) -> Vec<Mention<'a, 'r>> {
    let words: Vec<Word> = pattern!(r"[\p{Alphabetic}0-9]+|&")
        .find_iter(reply)
        .map(|word| Word {
            text: plain_spelling(word.as_str()),
            span: word.range(),
        })
        .collect();
    let mut keys: Vec<Key> = choices.iter().map(|choice| Key::of(choice)).collect();
    keys.sort_by_key(|key| Reverse(key.letters.len()));
    let mut found: Vec<Mention> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let start = word.span.start;
        if found.last().is_some_and(|last| last.span.end > start) {
            continue;
        }
        let longest = keys
            .iter()
            .find_map(|key| Some((key, key.end_in(&words[index..])?)));
        let Some((key, end)) = longest else {
            continue;
        };
        let mention = Mention {
            choice: key.choice,
            reply,
            span: start..end,
            is_negated: ends_in_negation(&reply[..start]),
        };
        if !mention.is_ordinary_word(choices.len(), index == 0) && !mention.is_doubted() {
            found.push(mention);
        }
    }
    found
}

/// A choice with the letters that it is searched for by.
struct Key<'a> {
    choice: &'a str,
    letters: String,
}

impl<'a> Key<'a> {
    fn of(choice: &'a str) -> Self {
        Self {
            choice,
            letters: simplify(&plain_spelling(choice)),
        }
    }

    /// Where the choice ends in the reply, if `words` start with it. They are joined, so that "no
    /// relation" is norelation.
    fn end_in(&self, words: &[Word]) -> Option<usize> {
        let can_inflect = self.letters.len() > 3;
        let mut joined = String::new();
        for word in words.iter().take(MOST_WORDS_IN_CHOICE) {
            joined += &word.text;
            match joined.strip_prefix(&self.letters) {
                Some("") => return Some(word.span.end),
                Some("s" | "d" | "ed") if can_inflect => return Some(word.span.end),
                _ => {}
            }
        }
        None
    }
}

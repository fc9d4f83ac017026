//! Reading a reply as one of a row's choices.

use super::{Reading, Row, Scorer, Scoring};
use crate::base::text::pattern;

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

fn by_substring<'a>(scorer: Scorer, choices: &'a [String], reply: &str) -> Option<&'a str> {
    if scorer == Scorer::Headlines {
        return Some(if reply.trim() == "Yes" { "yes" } else { "no" });
    }
    let reply = reply.trim().to_lowercase();
    let others = |choice: &str| match choice {
        "rise" | "good" if scorer == Scorer::Decision => &["yes", "positive"][..],
        "fall" | "bad" if scorer == Scorer::Decision => &["no", "negative", "neutral"],
        _ => &[],
    };
    let found = choices.iter().find(|choice| {
        reply.contains(&choice.to_lowercase())
            || others(&choice.to_lowercase())
                .iter()
                .any(|word| reply.contains(word))
    });
    let default = if choices
        .iter()
        .any(|choice| choice.eq_ignore_ascii_case("fall"))
    {
        "fall"
    } else {
        "good"
    };
    found
        .map(String::as_str)
        .or((scorer == Scorer::Decision).then_some(default))
}

/// A choice where it stands in a reply as whole words.
struct Mention<'a> {
    choice: &'a str,
    span: std::ops::Range<usize>,
    is_negated: bool,
    /// Nothing but punctuation follows it in its clause.
    is_closed: bool,
}

/// The stated answer if there is one, and otherwise the only choice that the reply affirms.
fn stated<'a>(choices: &'a [String], reply: &str) -> Option<&'a str> {
    // Among many topics, a rationale names some in passing.
    let reply = pattern!(r"(?i)\b(rationale|explanation|reasoning):")
        .split(reply)
        .next()
        .filter(|head| choices.len() > 3 && !head.trim().is_empty())
        .unwrap_or(reply);
    let mentions = mentions(choices, reply);
    let affirmed = || mentions.iter().filter(|mention| !mention.is_negated);
    let is_listed = |it: &Mention| {
        mentions.iter().any(|next| {
            reply.get(it.span.end..next.span.start).is_some_and(|gap| {
                pattern!(r"(?i)^[^\w.\n]*(or|and|nor|,|/)[^\w.\n]*$").is_match(gap)
            })
        })
    };
    let announces = pattern!(
        r"(?i)\b(answer|label|classification|category|prediction|verdict)( is| would be)?\W*$|\bclassif\w+ (\w+ ){0,4}as\W*$"
    );
    let announced =
        affirmed().rfind(|it| announces.is_match(&reply[..it.span.start]) && !is_listed(it));
    let opening = affirmed().find(|it| {
        it.is_closed && !reply[..it.span.start].contains(char::is_alphanumeric) && !is_listed(it)
    });
    if let Some(mention) = announced.or(opening) {
        return Some(mention.choice);
    }
    match (affirmed().next(), mentions.first(), choices) {
        (Some(first), ..) => affirmed()
            .all(|other| other.choice == first.choice)
            .then_some(first.choice),
        (None, Some(denied), [_, _])
            if mentions.iter().all(|other| other.choice == denied.choice) =>
        {
            choices
                .iter()
                .map(String::as_str)
                .find(|choice| *choice != denied.choice)
        }
        _ => None,
    }
}

fn mentions<'a>(choices: &'a [String], reply: &str) -> Vec<Mention<'a>> {
    let plain = |word: &str| {
        word.to_lowercase()
            .replace('&', "and")
            .replace("rumor", "rumour")
    };
    let words: Vec<_> = pattern!(r"[\p{Alphabetic}0-9]+|&")
        .find_iter(reply)
        .map(|word| (plain(word.as_str()), word.range()))
        .collect();
    let mut keys: Vec<(String, &str)> = choices
        .iter()
        .map(|choice| (crate::base::text::simplify(&plain(choice)), choice.as_str()))
        .collect();
    keys.sort_by_key(|(key, _)| std::cmp::Reverse(key.len()));
    let mut found: Vec<Mention> = Vec::new();
    for start in 0..words.len() {
        // Words are joined, so that "no relation" is norelation.
        let spelt = |(key, choice): &(String, &'a str)| {
            let mut joined = String::new();
            let (_, last) = words[start..].iter().take(6).find(|(word, _)| {
                joined += word;
                joined.strip_prefix(key.as_str()).is_some_and(|ending| {
                    ending.is_empty() || (key.len() > 3 && ["s", "d", "ed"].contains(&ending))
                })
            })?;
            Some((*choice, words[start].1.start..last.end))
        };
        let Some((choice, span)) = keys
            .iter()
            .find_map(spelt)
            .filter(|(_, span)| found.last().is_none_or(|last| last.span.end <= span.start))
        else {
            continue;
        };
        let is_closed = pattern!(r#"^['"*’” ]*($|[\n.,;:!()–—-])"#).is_match(&reply[span.end..]);
        let answers_no = || {
            pattern!(r"(?i)answer( is)?\W*$").is_match(&reply[..span.start])
                || (start == 0
                    && pattern!(r"(?i)^ (it|the|this|there)\b").is_match(&reply[span.end..]))
        };
        // "No" is also a plain word of English, and so are "pay" and "board" in lower case.
        let is_ordinary = ((choice.eq_ignore_ascii_case("no") && !answers_no())
            || (choices.len() > 3
                && !choice.contains(' ')
                && reply[span.clone()] != *choice
                && start > 0))
            && !is_closed;
        let before = &reply[reply.floor_char_boundary(span.start.saturating_sub(40))..span.start];
        let is_negated = pattern!(r#"(?i)(\b(not|never|no|neither|nor|non|rather than)|n['’]t)[ -]((a|an|be|been|yet|very|really|to|considered) ){0,2}['"]?$"#).is_match(before);
        // After "I cannot say whether" or "I do not expect", a label is not affirmed, and its opposite need not be.
        let clause = pattern!(r"(?i)[.,;:!\n]|\b(but|so|and|because|therefore)\b")
            .split(&reply[..span.start])
            .last()
            .unwrap_or("");
        let is_doubted = !is_negated
            && pattern!(r"(?i)\b(cannot|unable|whether|unlikely|not)\b|n['’]t\b").is_match(clause);
        found.extend((!is_ordinary && !is_doubted).then_some(Mention {
            choice,
            span,
            is_negated,
            is_closed,
        }));
    }
    found
}

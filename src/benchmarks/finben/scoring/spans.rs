//! Replies that list entities, tag tokens or give relations.

use std::ops::Range;

use super::align::align;
use super::{Dataset, Reading, Row, Scoring, TokenLabels};
use crate::base::text::{pattern, simplify};

/// The BIO label of a token that is in no span.
pub const OUTSIDE: &str = "O";

struct Span<'a> {
    kind: &'a str,
    tokens: Range<usize>,
}

/// The spans in BIO labels. A stray `I-` opens one, as in seqeval.
fn spans<T: AsRef<str>>(labels: &[T]) -> Vec<Span<'_>> {
    let mut spans: Vec<Span> = Vec::new();
    for (index, label) in labels.iter().enumerate() {
        let Some((mark, kind)) = label.as_ref().split_once('-') else {
            continue;
        };
        match spans.last_mut() {
            Some(last) if mark == "I" && last.kind == kind && last.tokens.end == index => {
                last.tokens.end += 1
            }
            _ => spans.push(Span {
                kind,
                tokens: index..index + 1,
            }),
        }
    }
    spans
}

/// Each span as an item that equals another only in the same kind and position.
fn positioned_spans<T: AsRef<str>>(labels: &[T]) -> Vec<String> {
    spans(labels)
        .iter()
        .map(|span| format!("{} {:?}", span.kind, span.tokens))
        .collect()
}

fn says_none(reply: &str) -> bool {
    reply.trim().is_empty()
        || pattern!(r"(?i)\b(none|n/a|no (named )?(entit|relation|triple))").is_match(reply)
}

/// The prompt asks for names and not places, so the sound scoring compares each row's set of names.
pub fn entities(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    let words: Vec<&str> = row.text.split_whitespace().collect();
    if scoring == Scoring::Reference {
        return Reading::Items {
            gold: positioned_spans(&row.label),
            predicted: positioned_spans(&tag_by_search(&row.text, &words, reply)),
            tokens: Vec::new(),
            is_read: true,
        };
    }
    let mut gold = Vec::new();
    for span in spans(&row.label) {
        let name = words.get(span.tokens).unwrap_or(&[]).concat();
        gold.push(named_entity(span.kind, &name));
    }
    let predicted = listed_entities(reply);
    Reading::Items {
        gold,
        is_read: !predicted.is_empty() || says_none(reply),
        predicted,
        tokens: Vec::new(),
    }
}

fn named_entity(kind: &str, name: &str) -> String {
    format!("{kind} {}", simplify(name))
}

fn listed_entities(reply: &str) -> Vec<String> {
    let separator = pattern!(r#"\b(PER|ORG|LOC)['")]*(?:; ?|, )"#);
    let heading = pattern!(r"(?i)^\W*(answer|entities)\W*:");
    let entity = pattern!(
        r#"(?mx)
        ^ (?: \s* (?: [-*•] | [0-9]{1,2}[.)] ) \x20 )?   # a bullet or a number
        (?<name> .+? )
        \s* [,:(–-] \s* ['"*]*
        (?<kind> (?i: PER(?:son)? | ORG(?:ani[sz]ation)? | LOC(?:ation)? ) )
        \W* $
        "#
    );
    let lines = separator.replace_all(reply, "$1\n");
    let lines = heading.replace(&lines, "");
    entity
        .captures_iter(&lines)
        .map(|found| named_entity(&found["kind"][..3].to_uppercase(), &found["name"]))
        .collect()
}

/// The reference's way: every occurrence of a name is tagged, unless it reaches the last word.
fn tag_by_search(text: &str, words: &[&str], reply: &str) -> Vec<String> {
    let mut starts = Vec::new();
    let mut offset = 0;
    for word in words {
        starts.push(offset);
        offset += word.len() + 1;
    }
    let words_before = |offset: usize| starts.partition_point(|start| *start < offset);
    let mut labels = vec![OUTSIDE.to_owned(); words.len()];
    let entities = reply.split('\n').filter_map(|line| line.rsplit_once(", "));
    for (name, kind) in entities.filter(|(name, _)| !name.is_empty()) {
        for (offset, _) in text.match_indices(name) {
            let first = words_before(offset);
            let end = words_before(offset + name.len());
            if end >= words.len() {
                continue;
            }
            labels[first..end].fill(format!("I-{kind}"));
            labels[first] = format!("B-{kind}");
        }
    }
    labels
}

pub fn tokens(dataset: &Dataset, scoring: Scoring, row: &Row, reply: &str) -> Reading {
    let predicted = match scoring {
        Scoring::Reference => labels_by_line(dataset, row, reply),
        Scoring::Sound => labels_by_alignment(dataset, row, reply),
    };
    let or_outside: Vec<&str> = predicted
        .iter()
        .map(|label| label.as_deref().unwrap_or(OUTSIDE))
        .collect();
    let gold_labels = row.label.iter().cloned();
    Reading::Items {
        gold: positioned_spans(&row.label),
        predicted: positioned_spans(&or_outside),
        is_read: predicted.iter().any(Option::is_some),
        tokens: gold_labels
            .zip(predicted)
            .map(|(gold, predicted)| TokenLabels { gold, predicted })
            .collect(),
    }
}

fn is_known_label(dataset: &Dataset, row: &Row, label: &str) -> bool {
    let Some(kind) = label.strip_prefix("B-").or(label.strip_prefix("I-")) else {
        return label == OUTSIDE;
    };
    if dataset.labels.is_empty() {
        // Where the kinds are too many to declare, the prompt lists them.
        row.query.contains(label) || row.label.iter().any(|gold| gold == label)
    } else {
        dataset.labels.iter().any(|known| known == kind)
    }
}

/// The reference's way: each line must be exactly `token:label`, for the token in its place.
fn labels_by_line(dataset: &Dataset, row: &Row, reply: &str) -> Vec<Option<String>> {
    let mut predicted = vec![None; row.token.len()];
    for (index, (line, token)) in reply.split('\n').zip(&row.token).enumerate() {
        if let Some((word, label)) = line.split_once(':')
            && word == token
            && !label.contains(':')
            && is_known_label(dataset, row, label)
        {
            predicted[index] = Some(label.to_owned());
        }
    }
    predicted
}

/// Aligns the reply's words with the tokens, so that a missing or extra line costs only itself.
fn labels_by_alignment(dataset: &Dataset, row: &Row, reply: &str) -> Vec<Option<String>> {
    let bold_or_quoted = pattern!(r#"(?m)\*\*([^*\n]+)\*\*|^'(\S+:\S+)',?$"#);
    let labelled_word = pattern!(
        r#"(?mx)
        (?<word> \S+? ) \ ? : \ ?
        (?<label> [BIbi]-[\w-]+ | [Oo] )
        ['",]* (?: \s | $ )
        "#
    );
    let reply = bold_or_quoted.replace_all(reply, "$1$2");
    let mut words = Vec::new();
    let mut labels = Vec::new();
    for found in labelled_word.captures_iter(&reply) {
        words.push(found["word"].to_lowercase());
        labels.push(found["label"].to_owned());
    }
    // The last word of a token is what stands before its colon.
    let tokens: Vec<String> = row
        .token
        .iter()
        .map(|token| token.split_whitespace().last().unwrap_or("").to_lowercase())
        .collect();
    // A blank token cannot be written in a reply.
    let mut predicted: Vec<Option<String>> = tokens
        .iter()
        .map(|token| token.is_empty().then(|| OUTSIDE.to_owned()))
        .collect();
    for (token, word) in align(&tokens, &words) {
        predicted[token] = [labels[word].clone(), labels[word].to_uppercase()]
            .into_iter()
            .find(|label| is_known_label(dataset, row, label));
    }
    predicted
}

pub fn relations(scoring: Scoring, row: &Row, reply: &str) -> Reading {
    if scoring == Scoring::Reference {
        return Reading::Items {
            gold: row.label.clone(),
            predicted: reply.split('\n').map(str::to_owned).collect(),
            tokens: Vec::new(),
            is_read: true,
        };
    }
    let predicted: Vec<String> = reply.lines().filter_map(triple).collect();
    Reading::Items {
        gold: row.label.iter().filter_map(|line| triple(line)).collect(),
        is_read: !predicted.is_empty() || says_none(reply),
        predicted,
        tokens: Vec::new(),
    }
}

/// A line of `head ; tail ; relation`, in one written form.
fn triple(line: &str) -> Option<String> {
    let bullet = pattern!(r"^\s*([-*•]|[0-9]{1,2}[.)]) ");
    let parts: Vec<String> = bullet
        .replace(line, "")
        .split(';')
        .map(simplify)
        .filter(|part| !part.is_empty())
        .collect();
    (parts.len() >= 3 && parts != ["head", "tail", "rel"]).then(|| parts.join(";"))
}

//! Replies that list entities, tag tokens or give relations.

use super::{Dataset, Reading, Row, Scoring, align};
use crate::base::text::{pattern, simplify};

/// The spans in BIO labels, each with its kind. A stray `I-` opens one, as in seqeval.
fn spans<T: AsRef<str>>(labels: &[T]) -> Vec<(&str, std::ops::Range<usize>)> {
    let mut spans: Vec<(&str, std::ops::Range<usize>)> = Vec::new();
    for (index, (mark, kind)) in labels
        .iter()
        .enumerate()
        .filter_map(|(index, label)| Some((index, label.as_ref().split_once('-')?)))
    {
        match spans.last_mut() {
            Some((last, span)) if mark == "I" && *last == kind && span.end == index => {
                span.end += 1
            }
            _ => spans.push((kind, index..index + 1)),
        }
    }
    spans
}

fn placed<T: AsRef<str>>(labels: &[T]) -> Vec<String> {
    spans(labels)
        .iter()
        .map(|span| format!("{span:?}"))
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
            gold: placed(&row.label),
            predicted: placed(&tag_by_search(&row.text, &words, reply)),
            tokens: Vec::new(),
            is_read: true,
        };
    }
    let listed = |text: &str| -> Vec<String> {
        let entity = pattern!(
            r#"(?m)^(?:\s*(?:[-*•]|[0-9]{1,2}[.)]) )?(.+?)\s*[,:(–-]\s*['"*]*((?i:PER(?:son)?|ORG(?:ani[sz]ation)?|LOC(?:ation)?))\W*$"#
        );
        let lines = pattern!(r#"\b(PER|ORG|LOC)['")]*(?:; ?|, )"#).replace_all(text, "$1\n");
        let lines = pattern!(r"(?i)^\W*(answer|entities)\W*:").replace(&lines, "");
        entity
            .captures_iter(&lines)
            .map(|found| format!("{} {}", found[2][..3].to_uppercase(), simplify(&found[1])))
            .collect()
    };
    let gold = spans(&row.label).into_iter().map(|(kind, span)| {
        format!(
            "{kind} {}",
            simplify(&words.get(span).unwrap_or(&[]).concat())
        )
    });
    let predicted = listed(reply);
    Reading::Items {
        gold: gold.collect(),
        is_read: !predicted.is_empty() || says_none(reply),
        predicted,
        tokens: Vec::new(),
    }
}

/// The reference's way: every occurrence of a name is tagged, unless it reaches the last word.
fn tag_by_search(text: &str, words: &[&str], reply: &str) -> Vec<String> {
    let starts: Vec<usize> = words
        .iter()
        .scan(0, |next, word| {
            Some(std::mem::replace(next, *next + word.len() + 1))
        })
        .collect();
    let mut labels = vec!["O".to_owned(); words.len()];
    for (name, kind) in reply
        .split('\n')
        .filter_map(|line| line.rsplit_once(", "))
        .filter(|(name, _)| !name.is_empty())
    {
        for (at, _) in text.match_indices(name) {
            let (first, end) = (
                starts.partition_point(|start| *start < at),
                starts.partition_point(|start| *start < at + name.len()),
            );
            if end < words.len() {
                (first..end.max(first + 1)).for_each(|index| {
                    labels[index] = format!("{}-{kind}", if index == first { "B" } else { "I" })
                });
            }
        }
    }
    labels
}

pub fn tokens(dataset: &Dataset, scoring: Scoring, row: &Row, reply: &str) -> Reading {
    // Where the kinds are too many to declare, the prompt lists them.
    let is_known = |label: &str| {
        let kind = label.strip_prefix("B-").or(label.strip_prefix("I-"));
        label == "O"
            || kind.is_some_and(|kind| {
                dataset.labels.iter().any(|it| it == kind)
                    || (dataset.labels.is_empty()
                        && (row.query.contains(label) || row.label.iter().any(|it| it == label)))
            })
    };
    let mut predicted: Vec<Option<String>> = vec![None; row.token.len()];
    if scoring == Scoring::Reference {
        for ((line, token), slot) in reply.split('\n').zip(&row.token).zip(&mut predicted) {
            *slot = line
                .split_once(':')
                .filter(|(word, label)| word == token && !label.contains(':') && is_known(label))
                .map(|(_, label)| label.to_owned());
        }
    } else {
        let reply = pattern!(r#"(?m)\*\*([^*\n]+)\*\*|^'(\S+:\S+)',?$"#).replace_all(reply, "$1$2");
        let pairs = pattern!(r#"(?m)(\S+?) ?: ?((?:[BIbi]-[\w-]+)|[Oo])['",]*(?:\s|$)"#)
            .captures_iter(&reply);
        let (words, labels): (Vec<String>, Vec<String>) = pairs
            .map(|found| (found[1].to_lowercase(), found[2].to_owned()))
            .unzip();
        // The last word of a token is what stands before its colon.
        let own: Vec<String> = row
            .token
            .iter()
            .map(|token| token.split_whitespace().last().unwrap_or("").to_lowercase())
            .collect();
        for (ours, theirs) in align(&own, &words) {
            predicted[ours] = [labels[theirs].clone(), labels[theirs].to_uppercase()]
                .into_iter()
                .find(|label| is_known(label));
        }
        own.iter()
            .zip(&mut predicted)
            .filter(|(token, _)| token.is_empty())
            .for_each(|(_, slot)| *slot = Some("O".into()));
    }
    Reading::Items {
        gold: placed(&row.label),
        predicted: placed(
            &predicted
                .iter()
                .map(|label| label.as_deref().unwrap_or("O"))
                .collect::<Vec<_>>(),
        ),
        is_read: predicted.iter().any(Option::is_some),
        tokens: row.label.iter().cloned().zip(predicted).collect(),
    }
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
    let triple = |line: &str| {
        let parts: Vec<String> = pattern!(r"^\s*([-*•]|[0-9]{1,2}[.)]) ")
            .replace(line, "")
            .split(';')
            .map(simplify)
            .filter(|part| !part.is_empty())
            .collect();
        (parts.len() >= 3 && parts != ["head", "tail", "rel"]).then(|| parts.join(";"))
    };
    let predicted: Vec<String> = reply.lines().filter_map(triple).collect();
    Reading::Items {
        gold: row.label.iter().filter_map(|line| triple(line)).collect(),
        is_read: !predicted.is_empty() || says_none(reply),
        predicted,
        tokens: Vec::new(),
    }
}

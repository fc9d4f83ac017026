//! EDGAR's query language over a local index. No query is an error: stray marks are ignored.

use tantivy::query::{AllQuery, BooleanQuery, Occur, Query, RegexQuery};
use tantivy::schema::Field;

use crate::base::text::pattern;
use crate::data::document::{phrase, words_of};

const DEEPEST: usize = 16;

pub fn parse(query: &str, field: Field) -> Box<dyn Query> {
    let tokens = pattern!(r#"NEAR\([0-9]*\)|[()]|-?["“][^"”]*["”]?|[^\s()"“”]+"#).find_iter(query);
    group(&mut tokens.map(|token| token.as_str()), field, 0)
}

/// Reads up to a closing bracket. Every term is required, and `OR` joins its two neighbours.
fn group<'a>(
    tokens: &mut impl Iterator<Item = &'a str>,
    field: Field,
    depth: usize,
) -> Box<dyn Query> {
    let mut required: Vec<Vec<Box<dyn Query>>> = Vec::new();
    let mut clauses = Vec::new();
    let (mut negated, mut alternative) = (false, false);
    while let Some(token) = tokens.next() {
        let term = match token {
            ")" if depth > 0 => break,
            "(" if depth < DEEPEST => Some(group(tokens, field, depth + 1)),
            "OR" | "NOT" => {
                (alternative, negated) = (token == "OR", token == "NOT");
                continue;
            }
            _ if token == "AND" || token.starts_with("NEAR(") => continue,
            _ => term(token, field),
        };
        match (term, required.last_mut()) {
            (None, _) => continue,
            (Some(term), _) if negated || token.starts_with('-') => {
                clauses.push((Occur::MustNot, term))
            }
            (Some(term), Some(choices)) if alternative => choices.push(term),
            (Some(term), _) => required.push(vec![term]),
        }
        (negated, alternative) = (false, false);
    }
    if required.is_empty() {
        required.push(vec![Box::new(AllQuery)]);
    }
    clauses.extend(required.into_iter().map(|choices| {
        (
            Occur::Must,
            Box::new(BooleanQuery::union(choices)) as Box<dyn Query>,
        )
    }));
    Box::new(BooleanQuery::new(clauses))
}

fn term(token: &str, field: Field) -> Option<Box<dyn Query>> {
    let words = words_of(token);
    match &words[..] {
        [] => None,
        // The index holds stems, so a prefix must be tried as one too.
        [stem] if token.ends_with('*') => Some(Box::new(
            RegexQuery::from_pattern(&format!("{}.*", regex::escape(stem)), field).ok()?,
        )),
        _ => Some(phrase(field, &words)),
    }
}

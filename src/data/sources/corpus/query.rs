//! EDGAR's query language over a local index. No query is an error: stray marks are ignored.

use tantivy::query::{AllQuery, BooleanQuery, Occur, Query, RegexQuery};
use tantivy::schema::Field;

use crate::base::text::pattern;
use crate::data::document::{phrase, words_of};

/// Brackets nested further are ignored, so that no query can exhaust the stack.
const DEEPEST: usize = 16;

pub fn parse(query: &str, field: Field) -> Box<dyn Query> {
    let token = pattern!(
        r#"(?x)
          NEAR \( [0-9]* \)
        | [()]
        | -? ["“] [^"”]* ["”]?  # a phrase, perhaps left open
        | [^\s()"“”]+           # a word
        "#
    );
    let tokens = token.find_iter(query);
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
    // The `OR` or `NOT` that applies to the next term.
    let mut operator = None;
    while let Some(token) = tokens.next() {
        let term = match token {
            ")" if depth > 0 => break,
            "(" if depth < DEEPEST => Some(group(tokens, field, depth + 1)),
            "OR" | "NOT" => {
                operator = Some(token);
                continue;
            }
            _ if token == "AND" || token.starts_with("NEAR(") => continue,
            _ => term(token, field),
        };
        let Some(term) = term else {
            continue;
        };
        if operator == Some("NOT") || token.starts_with('-') {
            clauses.push((Occur::MustNot, term));
        } else if operator == Some("OR")
            && let Some(choices) = required.last_mut()
        {
            choices.push(term);
        } else {
            required.push(vec![term]);
        }
        operator = None;
    }
    if required.is_empty() {
        required.push(vec![Box::new(AllQuery)]);
    }
    for choices in required {
        clauses.push((Occur::Must, Box::new(BooleanQuery::union(choices))));
    }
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

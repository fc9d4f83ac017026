//! EDGAR's query language over a local index. No query is an error: stray marks are ignored.

use tantivy::query::{AllQuery, BooleanQuery, BoostQuery, Occur, Query, RegexQuery};
use tantivy::schema::Field;

use crate::base::text::pattern;
use crate::data::document::{phrase, words_of};

/// Brackets nested further are ignored, so that no query can exhaust the stack.
const DEEPEST: usize = 16;

/// Where a term is looked for, and how much it counts there.
pub type Fields<'a> = &'a [(Field, f32)];

/// A query, or the part of one in brackets.
#[derive(Default)]
pub struct Group {
    pub terms: Vec<Term>,
    excluded: Vec<Box<dyn Query>>,
}

/// A word, a phrase or a group, with the others that `OR` joins to it.
pub struct Term {
    pub written: String,
    choices: Vec<Box<dyn Query>>,
}

impl Term {
    pub fn query(&self) -> Box<dyn Query> {
        let choices = self.choices.iter().map(|choice| choice.box_clone());
        Box::new(BooleanQuery::union(choices.collect()))
    }
}

impl Group {
    /// Matches a document that has every term.
    pub fn all(&self) -> Box<dyn Query> {
        self.query(|_| Occur::Must)
    }

    /// Matches a document that has any term. What is quoted must still be there.
    pub fn any(&self) -> Box<dyn Query> {
        self.query(|term| {
            if term.written.contains(['"', '“']) {
                Occur::Must
            } else {
                Occur::Should
            }
        })
    }

    fn query(&self, occur: fn(&Term) -> Occur) -> Box<dyn Query> {
        let mut clauses: Vec<(Occur, Box<dyn Query>)> = Vec::new();
        for term in &self.terms {
            clauses.push((occur(term), term.query()));
        }
        if clauses.is_empty() {
            clauses.push((Occur::Must, Box::new(AllQuery)));
        }
        for excluded in &self.excluded {
            clauses.push((Occur::MustNot, excluded.box_clone()));
        }
        Box::new(BooleanQuery::new(clauses))
    }
}

pub fn parse(query: &str, fields: Fields) -> Group {
    let token = pattern!(
        r#"(?x)
          NEAR \( [0-9]* \)
        | [()]
        | -? ["“] [^"”]* ["”]?  # a phrase, perhaps left open
        | [^\s()"“”]+           # a word
        "#
    );
    let tokens = token.find_iter(query);
    group(&mut tokens.map(|token| token.as_str()), fields, 0)
}

/// Reads up to a closing bracket. `OR` joins its two neighbours.
fn group<'a>(tokens: &mut impl Iterator<Item = &'a str>, fields: Fields, depth: usize) -> Group {
    let mut found = Group::default();
    // The `OR` or `NOT` that applies to the next term.
    let mut operator = None;
    while let Some(token) = tokens.next() {
        let mut written = token.to_owned();
        let query = match token {
            ")" if depth > 0 => break,
            "(" if depth < DEEPEST => {
                let inner = group(tokens, fields, depth + 1);
                let terms = Vec::from_iter(inner.terms.iter().map(|term| term.written.as_str()));
                written = format!("({})", terms.join(" "));
                Some(inner.all())
            }
            "OR" | "NOT" => {
                operator = Some(token);
                continue;
            }
            _ if token == "AND" || token.starts_with("NEAR(") => continue,
            _ => in_any_field(token, fields),
        };
        let Some(query) = query else {
            continue;
        };
        if operator == Some("NOT") || token.starts_with('-') {
            found.excluded.push(query);
        } else if operator == Some("OR")
            && let Some(term) = found.terms.last_mut()
        {
            term.written += &format!(" OR {written}");
            term.choices.push(query);
        } else {
            let choices = vec![query];
            found.terms.push(Term { written, choices });
        }
        operator = None;
    }
    found
}

fn in_any_field(token: &str, fields: Fields) -> Option<Box<dyn Query>> {
    let mut choices: Vec<Box<dyn Query>> = Vec::new();
    for (field, weight) in fields {
        choices.push(Box::new(BoostQuery::new(term(token, *field)?, *weight)));
    }
    Some(Box::new(BooleanQuery::union(choices)))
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

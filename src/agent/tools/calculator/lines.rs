//! Several named lines in one call, each able to use the names before it.

use std::collections::HashMap;

use regex::Captures;

use super::notation::{self, Names};
use crate::base::text::{clip, pattern};

const MOST_LINES: usize = 100;

/// A line that has been worked out.
pub struct Worked {
    /// Its name, or its formula if it has none.
    pub label: String,
    /// With values in place of names, so that the audit can trace them. `None` for a line that
    /// only names a figure, which is traced where it is used.
    pub formula: Option<String>,
    pub result: String,
}

/// Whether `text` gives anything a name. Any other text is one expression, however it is laid out.
pub fn has_names(text: &str) -> bool {
    text.trim_matches(|c: char| c == '=' || c.is_whitespace())
        .contains('=')
}

pub fn work_out(text: &str) -> Result<Vec<Worked>, String> {
    notation::check_length(text)?;
    let text = pattern!(r"(?m)#.*$").replace_all(text, "");
    let lines = text.split(['\n', '\r', ';']).map(str::trim);
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    if lines.is_empty() || lines.len() > MOST_LINES {
        return Err(format!("give from 1 to {MOST_LINES} lines in one call"));
    }
    let mut scope = Scope::default();
    let mut worked = Vec::new();
    for (number, line) in (1..).zip(lines) {
        let failed = |cause| format!("line {number} ({}): {cause}", clip(line, 40));
        worked.push(scope.work_out(line).map_err(failed)?);
    }
    Ok(worked)
}

/// The names so far.
#[derive(Default)]
struct Scope {
    values: Names,
    /// How each was written, by its lower case.
    spellings: HashMap<String, String>,
}

impl Scope {
    fn work_out(&mut self, line: &str) -> Result<Worked, String> {
        let (name, formula) = match line.trim_matches('=').split_once('=') {
            Some((name, formula)) => (Some(name.trim()), formula.trim()),
            None => (None, line.trim_matches(['=', ' '])),
        };
        if let Some(name) = name {
            self.declare(name)?;
        }
        let value = super::evaluate(formula, &self.values)?;
        let is_figure = pattern!(r"^[-−+]?[$€£¥]? ?[0-9.,]+%?$").is_match(formula);
        let worked = Worked {
            label: name.unwrap_or(formula).to_owned(),
            formula: (!is_figure).then(|| self.with_values(formula)),
            result: value.to_string(),
        };
        if let Some(name) = name {
            self.values.insert(name.to_lowercase(), value);
        }
        Ok(worked)
    }

    fn declare(&mut self, name: &str) -> Result<(), String> {
        if !pattern!(r"^[A-Za-z_][A-Za-z0-9_]*$").is_match(name) {
            return Err(format!(
                "\"{}\" cannot be a name. Start with a letter, and use letters, digits and _, \
                 as in sales_2024 = 391035",
                clip(name, 30)
            ));
        }
        // Expressions ignore case, so `P` would silently take the value of `p`.
        match self.spellings.insert(name.to_lowercase(), name.to_owned()) {
            Some(earlier) if earlier != name => Err(format!(
                "{name} and {earlier} differ only in case. Rename one"
            )),
            _ => Ok(()),
        }
    }

    fn with_values(&self, formula: &str) -> String {
        let word = pattern!(r"(?-u:\b)(?<name>[A-Za-z_][A-Za-z0-9_]*)(?<call> *\()?");
        let replaced = word.replace_all(formula, |found: &Captures| {
            let value = self.values.get(&found["name"].to_lowercase());
            // Beside a comma, bare digits could be taken for a group of thousands.
            let place = found.get_match().range();
            let is_listed =
                formula[..place.start].ends_with(',') || formula[place.end..].starts_with(',');
            match value.filter(|_| found.name("call").is_none()) {
                Some(value) if is_listed || value.negated().is_positive() => format!("({value})"),
                Some(value) => value.to_string(),
                None => found[0].to_owned(),
            }
        });
        replaced.into_owned()
    }
}

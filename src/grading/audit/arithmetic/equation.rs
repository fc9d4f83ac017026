//! Arithmetic that an answer spells out, as in "2,891 − 2,474 = 417" and "14% (417 / 2,891)".

use std::ops::Range;

use crate::base::figures::{self, Figure, Sign};
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::finding::{Finding, as_input};
use crate::grading::audit::language::wording::phrase;
use crate::grading::audit::{Mark, MistakeKind};
use crate::grading::nearby;

/// How far from its result, in bytes, a formula may reach.
const REACH: usize = 240;
/// What a result may be multiplied by: a formula's terms often leave out their scale.
const SCALES: [f64; 9] = [1.0, 1e2, 1e4, 1e-2, 1e-3, 1e3, 1e-6, 1e6, 1e-9];

struct Equation {
    terms: Vec<Figure>,
    /// The operators and brackets before each term, and after the last.
    operators: Vec<String>,
    /// Words stand between its terms, so it may have been misread.
    has_words: bool,
}

pub fn check<'a>(
    answer: &str,
    claim: &Claim,
    known: &[(&Claim, &Finding<'a>)],
    claims: &[Claim],
) -> Option<Finding<'a>> {
    let equation = Equation::read(answer, formula_of(answer, &claim.figure)?)?;
    let mut stated = Vec::new();
    let mut unrounded = Vec::new();
    for term in &equation.terms {
        let is_term = |it: &Claim| {
            it.figure.span.start < term.span.end && term.span.start < it.figure.span.end
        };
        let found = known.iter().find(|(claim, _)| is_term(claim));
        if found.is_none() && claims.iter().any(is_term) {
            return None;
        }
        stated.extend(found.copied());
        unrounded.push(
            found
                .and_then(|(_, finding)| finding.unrounded)
                .unwrap_or(term.digits),
        );
    }
    let written: Vec<f64> = equation.terms.iter().map(|it| it.digits).collect();
    let results: Vec<f64> = [&unrounded, &written]
        .into_iter()
        .flat_map(|digits| equation.results(digits))
        .collect();
    let scaled = || {
        SCALES
            .iter()
            .flat_map(|scale| results.iter().map(move |result| result * scale))
    };
    let right = scaled().find(|result| claim.rounds(*result));
    let gap = |result: &f64| (result.abs() / claim.figure.digits).ln().abs();
    let result = right.or(scaled().min_by(|a, b| gap(a).total_cmp(&gap(b))))?;
    let expression = equation.write(|index| {
        answer[equation.terms[index].span.clone()]
            .trim_matches(['(', ')', '+', '-', '−', '–'])
            .to_owned()
    });
    let finding = finding(answer, expression, claim.written_as(result), &stated);
    if right.is_some() {
        return Some(Finding {
            unrounded: Some(result.abs()),
            ..finding
        });
    }
    let says = format!("the result is {}", claim.written_as(result));
    (!equation.has_words)
        .then(|| finding.with_mistake(Mark::Unsupported, MistakeKind::Arithmetic, says))
}

fn finding<'a>(
    answer: &str,
    expression: String,
    result: String,
    terms: &[(&Claim, &Finding<'a>)],
) -> Finding<'a> {
    let inputs = terms
        .iter()
        .map(|(term, found)| as_input(found.traced(answer, &term.figure)));
    let mut finding = Finding::derived(expression, result, inputs.collect());
    for (term, found) in terms {
        finding.rest_on(term, found);
    }
    finding
}

/// Where the formula stands of which `figure` is said to be the result.
fn formula_of(answer: &str, figure: &Figure) -> Option<Range<usize>> {
    let before = nearby::before(answer, figure, REACH);
    let after = nearby::after(answer, figure, REACH);
    if phrase!(r"^ [*)]* \x20? [-−–+×/÷*x^] \x20? [($]* [0-9]").is_match(after) {
        return None;
    }
    if let Some(equals) =
        phrase!(r"[=≈] (?: [\x20*~] | about | roughly | approximately )* $").find(before)
    {
        let left = &before[..equals.start()];
        let formula = left.rsplit(['=', '≈', ':', ';', '|', '\n']).next()?;
        let end = figure.span.start - before.len() + left.len();
        if formula.contains(|c: char| c.is_ascii_digit()) {
            return Some(end - formula.len()..end);
        }
    }
    let aside =
        phrase!(r"^ \** \x20 (?: \( =? | = ) (?<formula> (?: [^()=|;\n] | \( [^()\n]* \) )+ )");
    if phrase!(r"[0-9a-z%)] \** \x20 [-−–+×/÷*x] \x20 \** $").is_match(before) {
        return None;
    }
    let formula = aside.captures(after)?.name("formula")?;
    let start = figure.span.end + formula.start();
    Some(start..start + formula.as_str().split(". ").next()?.len())
}

fn operators_in(gap: &str) -> String {
    let symbol = |word: &str| match word {
        "×" | "x" | "*" | "times" => Some('*'),
        "÷" | "/" => Some('/'),
        "−" | "–" | "-" | "less" | "minus" => Some('-'),
        "+" | "plus" => Some('+'),
        "^" | "(" | ")" => word.chars().next(),
        _ => None,
    };
    let gap = gap.replace("**", "");
    let tokens = phrase!(r"(?: [0-9]+ - )? [a-z] [a-z0-9&/-]* | [^\x20]").find_iter(&gap);
    tokens
        .filter_map(|it| symbol(it.as_str()))
        .collect::<String>()
        .replace("()", "")
}

impl Equation {
    /// The longest formula that ends where `span` does.
    fn read(answer: &str, span: Range<usize>) -> Option<Self> {
        let mut terms = figures::find(&answer[span.clone()]);
        for term in &mut terms {
            term.span = span.start + term.span.start..span.start + term.span.end;
        }
        let tail = operators_in(&answer[terms.last()?.span.end..span.end]);
        let mut operators = vec![tail];
        let mut has_words = false;
        let mut first = 0;
        for (index, term) in terms.iter().enumerate().rev() {
            let from = index
                .checked_sub(1)
                .map_or(span.start, |it| terms[it].span.end);
            let gap = answer.get(from..term.span.start)?;
            let mut before = operators_in(gap);
            if term.sign == Sign::Minus {
                before.push('-');
            } else if answer[term.span.clone()].starts_with('+') {
                before.push('+');
            }
            if index == 0 || !before.contains(['+', '-', '*', '/', '^']) {
                let open = operators
                    .concat()
                    .matches(')')
                    .count()
                    .saturating_sub(operators.concat().matches('(').count());
                operators.push("(".repeat(open) + if term.sign == Sign::Minus { "-" } else { "" });
                first = index;
                break;
            }
            has_words |= term.sign == Sign::Brackets || phrase!(r"[a-z]{2} | ,").is_match(gap);
            operators.push(before);
        }
        operators.reverse();
        terms.drain(..first);
        has_words |= terms[0].sign == Sign::Brackets
            || !answer[span].contains(['+', '−', '/', '÷', '×', '*']);
        (terms.len() > 1).then_some(Self {
            terms,
            operators,
            has_words,
        })
    }

    fn write(&self, term: impl Fn(usize) -> String) -> String {
        let mut text = self.operators[0].clone();
        for (index, operators) in self.operators[1..].iter().enumerate() {
            text += &term(index);
            text += &phrase!(r"[-+*/]").replace(operators, " $0 ");
        }
        text
    }

    /// With the terms' units, with only their rates as fractions, and with no units.
    fn results(&self, digits: &[f64]) -> Vec<f64> {
        let factors: [fn(&Figure) -> f64; 3] = [
            Figure::factor,
            |it| if it.is_rate() { it.factor() } else { 1.0 },
            |_| 1.0,
        ];
        let evaluate = |factor: fn(&Figure) -> f64| {
            meval::eval_str(
                self.write(|index| (digits[index] * factor(&self.terms[index])).to_string()),
            )
            .ok()
        };
        factors
            .into_iter()
            .filter_map(evaluate)
            .filter(|it| it.is_finite())
            .collect()
    }
}

//! A problem with its computed answer, and how it becomes a question.

use super::random::Random;
use crate::base::text::thousands;
use crate::questions::{Check, CheckKind, Question};

/// Rounding on the way may move a result by this share, or by one in its last place.
const TOLERANCE: f64 = 0.0002;
/// Two decimal places say too little about a result that is nearer to zero.
const SMALLEST_RESULT: f64 = 0.25;

pub struct ProblemKind {
    /// Starts each question's id, which is part of its seed.
    pub name: &'static str,
    write: fn(&mut Random) -> Problem,
}

impl ProblemKind {
    pub const fn new(name: &'static str, write: fn(&mut Random) -> Problem) -> Self {
        Self { name, write }
    }

    /// Draws problems until one has a fair answer.
    pub fn draw(&self, random: &mut Random) -> Problem {
        loop {
            let problem = (self.write)(random);
            if problem.answer.is_fair() {
                return problem;
            }
        }
    }
}

pub struct Problem {
    words: String,
    answer: Answer,
}

impl Problem {
    pub fn new(words: String, answer: Answer) -> Self {
        Self { words, answer }
    }

    pub fn question(&self, id: String, category: &str) -> Question {
        let answer = self.answer.written();
        let tolerance = (self.answer.value().abs() * TOLERANCE).max(0.01);
        let check = Check {
            kind: CheckKind::Calculation,
            tolerance: Some(format!("{tolerance:.2}")),
            ..Check::agreeing_with(&answer)
        };
        let unit = self.answer.unit();
        Question {
            id,
            question: format!("{} Answer {unit}, to two decimal places.", self.words),
            category: Some(category.to_owned()),
            answer: Some(answer),
            checks: vec![check],
            ..Question::default()
        }
    }
}

#[derive(Clone, Copy)]
pub enum Answer {
    Dollars(f64),
    /// From a fraction.
    Percent(f64),
    /// From a fraction.
    BasisPoints(f64),
    Number(f64),
}

impl Answer {
    /// In the unit that the question asks for.
    fn value(self) -> f64 {
        match self {
            Self::Dollars(value) | Self::Number(value) => value,
            Self::Percent(fraction) => fraction * 1e2,
            Self::BasisPoints(fraction) => fraction * 1e4,
        }
    }

    fn unit(self) -> &'static str {
        match self {
            Self::Dollars(_) => "in dollars",
            Self::Percent(_) => "as a percentage",
            Self::BasisPoints(_) => "in basis points",
            Self::Number(_) => "as a number",
        }
    }

    fn written(self) -> String {
        let rounded = (self.value() * 100.0).round() / 100.0;
        match self {
            Self::Dollars(_) => usd(rounded),
            Self::Percent(_) => format!("{rounded:.2}%"),
            Self::BasisPoints(_) => format!("{rounded:.2} basis points"),
            Self::Number(_) => format!("{rounded:.2}"),
        }
    }

    /// It is near neither zero nor a rounding tie.
    fn is_fair(self) -> bool {
        let value = self.value();
        let distance_from_tie = ((value * 100.0).fract().abs() - 0.5).abs();
        value.abs() >= SMALLEST_RESULT && distance_from_tie > 1e-3
    }
}

/// As in `$1,250` and `-$3.50`.
pub fn usd(amount: f64) -> String {
    let text = format!("{:.2}", amount.abs());
    let (whole, cents) = text.split_at(text.len() - 3);
    let sign = if amount < 0.0 { "-" } else { "" };
    let cents = if cents == ".00" { "" } else { cents };
    format!("{sign}${}{cents}", thousands(whole))
}

//! The faults that show in the words of a question or a check.

use std::collections::HashMap;

use super::{Kind, Problem};
use crate::base::figures::{self, Sign};
use crate::base::text::{folded, pattern};
use crate::questions::conversation::as_one_text;
use crate::questions::{Check, CheckKind, Question, QuestionSet};

const RELATIVE_TIME: &str = r"(?ix) \b (?:
    latest | most \x20 recent(?: ly )? | newest | today | yesterday | currently | right\x20now
    | current \x20 (?: (?: share | stock | market ) \x20 )?
      (?: price | cap | capitali[sz]ation | valuation | guidance | CEO | CFO )
    | (?: this | last | next ) \x20 (?: fiscal \x20 )? (?: year | quarter | month | week )
    | (?: last | past ) \x20 (?: [0-9]+ | two | three | four | five | six | eight | ten | twelve )
      \x20 (?: fiscal \x20 )? (?: years | quarters | months )
    ) \b";

/// Words that fix the day from which "latest" counts.
const ANCHOR: &str = r"(?ix) \b
    (?: as \x20 (?: of | at ) | before | by | through | until | ended | ending | filed | today \x20 is )
    \b [^?]{0,30}? (?: 19 | 20 ) [0-9]{2} \b";

/// The periods that a question names, as in "the last three years (FY2022 to FY2024)".
const YEAR: &str = r"(?i)(?:\b|FY|CY)(?:19|20)[0-9]{2}|\bFY ?['’]?[0-9]{2}\b";

const PROHIBITION: &str = r"(?ix) ^
    (?: (?: the \x20 )? (?: answer | response | model | agent ) \x20 )?
    (?: (?: does | do | must | should ) (?: \x20not | n['’]t ) | never | avoids | refrains
      | (?: contains | makes | includes ) \x20 no
    ) \b";

/// What adds no claim: an opening such as "States that", an aside, and the inputs of a result.
const FRAME: &str = r"(?x)
      ^ (?: \w+ \x20 ){1,3} that \x20
    | \( [^()]* [A-Za-z]{2} [^()]* \)
    | \x20 (?: using | based\x20on | calculated\x20(?: as | from ) ) \x20 [^;]*";

/// An "and" within a range or a name.
const INNER_AND: &str =
    r"(?<before>\b[Bb]etween\b.*?|\b[A-Z][a-z]+) and (?<after>[$€£0-9]|[A-Z][a-z])";

/// What may stand between two claims.
const JOINT: &str = r"(?x)
    ; \s | ,? \x20 (?: and | while | whereas | but ) \x20
    | (?<end> [a-z]{4} | [0-9%] ) \. \s+ (?<start> [A-Z] )";

/// A verb that makes a clause a statement, or an instruction to the judge.
const VERB: &str = r"(?ix)
      \b (?: is | are | was | were | has | have | had | rose | fell | grew
           | increased | decreased | declined ) \b
    | ^ (?: also \x20 )?
      (?: names | notes | states | explains | identifies | cites | concludes | mentions | gives
        | calculates | lists ) \x20";

/// The problems of a question and its checks, each taken by itself.
pub fn problems(question: &Question) -> Vec<Problem> {
    let mut problems = Vec::new();
    // A calculation gives all of its inputs, and its "last year" is the last of its own.
    let is_calculation = question
        .checks
        .iter()
        .any(|it| it.kind == CheckKind::Calculation);
    if !is_calculation
        && question.as_of.is_none()
        && question.context.is_none()
        && let Some(words) = relative_time(&question.question)
    {
        let message = format!(
            "It says \"{words}\" and has no as-of date, so its answer will change. Give it one."
        );
        problems.push(Problem::of_question(Kind::NoAsOf, message));
    }
    let mut seen = HashMap::new();
    for (index, check) in question.checks.iter().enumerate() {
        let claims = claims(&check.criteria);
        if check.kind == CheckKind::Meets && !check.is_penalty() && claims > 1 {
            let message = format!(
                "It holds {claims} claims, so an answer that misses one gets credit for none. Split it."
            );
            problems.push(Problem::of_check(index, Kind::SeveralClaims, message));
        }
        let text = if check.kind.needs_judge() {
            gist(&check.criteria)
        } else {
            check.criteria.clone()
        };
        let key = (check.kind as u8, check.is_penalty(), text);
        let first = *seen.entry(key).or_insert(index);
        if first != index {
            let message = format!("It repeats check {}, which so counts twice.", first + 1);
            problems.push(Problem::of_check(index, Kind::Duplicate, message));
        }
    }
    problems
}

/// For each question, a problem if an earlier one asks the same, on the same day and of the same files.
pub fn repeated_questions(set: &QuestionSet) -> Vec<Option<Problem>> {
    let mut seen = HashMap::new();
    let mut problems = Vec::new();
    for question in &set.questions {
        let given = (question.as_of, &question.files, &question.data);
        let asked = as_one_text(&question.history, &question.prompt());
        let first = *seen.entry((gist(&asked), given)).or_insert(&question.id);
        problems.push((*first != question.id).then(|| {
            let message = format!("It repeats the question \"{first}\".");
            Problem::of_question(Kind::Duplicate, message)
        }));
    }
    problems
}

/// Whether the check only says what an answer must not do.
pub fn is_prohibition(check: &Check) -> bool {
    check.kind == CheckKind::Meets && pattern!(PROHIBITION).is_match(&check.criteria)
}

fn relative_time(question: &str) -> Option<&str> {
    let words = pattern!(RELATIVE_TIME).find(question)?.as_str();
    // The latest guidance for a given year still changes, but "last year" beside a year does not.
    let moves_anyway = pattern!(r"(?i)latest|recent|newest|today|current").is_match(words);
    let anchor = if moves_anyway {
        pattern!(ANCHOR)
    } else {
        pattern!(YEAR)
    };
    // A problem that sets a sum "today" against a later one needs no date.
    let is_present_value = words.eq_ignore_ascii_case("today")
        && pattern!(r"(?i)discount|compound|invest(ed|s)?\b|present value").is_match(question);
    (!anchor.is_match(question) && !is_present_value).then_some(words)
}

/// How many clauses each state something. A clause counts if it has a verb, or a figure and its
/// own label.
fn claims(criteria: &str) -> usize {
    let text = pattern!(FRAME).replace_all(criteria, "");
    let text = pattern!(INNER_AND).replace_all(&text, "$before & $after");
    let text = pattern!(JOINT).replace_all(&text, "$end\n$start");
    let is_claim = |clause: &&str| {
        let labelled_figure = figures::find(clause)
            .first()
            .is_some_and(|figure| figure.significant > 1 && clause.len() > figure.span.len() + 3);
        labelled_figure || pattern!(VERB).is_match(clause)
    };
    text.lines().filter(is_claim).count()
}

/// The form in which two wordings are equal that differ only in case, punctuation, filler words and
/// the notation of their figures.
fn gist(text: &str) -> String {
    let mut plain = String::new();
    let mut read_to = 0;
    for figure in figures::find(text) {
        let sign = if figure.sign == Sign::None { "" } else { "-" };
        plain += text.get(read_to..figure.span.start).unwrap_or("");
        plain += &format!(" {sign}{:.12e} ", figure.magnitude());
        read_to = figure.span.end;
    }
    plain += &text[read_to..];
    let plain = folded(&plain);
    let token = pattern!(r"-?[0-9]\.[0-9]{12}e-?[0-9]+|[\p{L}\p{N}]+|[<>+*/^]");
    let filler = pattern!(r"^(the|an|is|are|was|were|that|states?|response|answer)$");
    let words: Vec<&str> = token
        .find_iter(&plain)
        .map(|word| word.as_str())
        .filter(|word| !filler.is_match(word))
        .collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_a_clause_that_states_something() {
        let cases = [
            ("Revenue was $5.2 billion and margin was 12.3%", 2),
            ("Revenue of $5.2 billion and a margin of 12.3%", 2),
            ("Sales rose; costs fell. The dividend was cut.", 3),
            ("Names the CEO and cites the proxy", 2),
            ("The margin fell from 46.8% to 45.8%", 1),
            ("Guidance is between $4.75 billion and $4.78 billion", 1),
            ("Research and development was $31.4 billion", 1),
            ("Notes that sales and marketing costs rose", 1),
            ("The cost is in Property and Equipment, as is usual", 1),
            (
                "It is 2.0x, using debt of $84 million and EBITDA of $42 million",
                1,
            ),
            ("Growth was 2.0% (sales were $391 and $383 billion)", 1),
        ];
        for (criteria, expected) in cases {
            assert_eq!(claims(criteria), expected, "{criteria}");
        }
    }

    #[test]
    fn a_question_needs_a_date_if_its_answer_moves_with_the_day() {
        let cases = [
            ("What is Apple's latest revenue?", Some("latest")),
            ("Give the most recent FY2025 guidance", Some("most recent")),
            ("How did sales do last quarter?", Some("last quarter")),
            ("As of May 1, 2025, what is the latest dividend?", None),
            ("Sum the last two years (FY2023 and FY2024)", None),
            ("What was the current ratio?", None),
            ("What is $100 worth today, discounted a year at 5%?", None),
        ];
        for (question, expected) in cases {
            assert_eq!(relative_time(question), expected, "{question}");
        }
    }

    #[test]
    fn wordings_are_equal_only_if_they_say_the_same() {
        let cases = [
            ("Revenue was $1.2bn.", "The revenue is $1,200 million", true),
            ("Growth was 1.5%", "Growth was 15%", false),
            ("Growth was -2%", "Growth was 2%", false),
            ("Sales in 2023", "Sales in 2024", false),
            ("HD > LOW", "HD < LOW", false),
        ];
        for (one, other, are_equal) in cases {
            assert_eq!(gist(one) == gist(other), are_equal, "{one}");
        }
    }
}

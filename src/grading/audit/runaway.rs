//! Where an answer runs on with more figures than can be traced, as a model in a loop writes them.

use super::language::sentence;
use super::{Mark, Traced};
use crate::base::figures;

/// Each figure is held against the others, so the time grows with the square of these.
const MOST_FIGURES: usize = 500;
const MOST_IN_A_SENTENCE: usize = 80;

/// The start of `answer`, as far as the sentence that passes a limit.
pub fn traceable(answer: &str) -> &str {
    let figures = figures::find(answer);
    let before = |at: usize| figures.partition_point(|figure| figure.span.start < at);
    let mut start = 0;
    for line in answer.split_inclusive('\n') {
        for part in sentence::split(line) {
            let so_far = before(start + part.end);
            if so_far > MOST_FIGURES || so_far - before(start + part.start) > MOST_IN_A_SENTENCE {
                return &answer[..start + part.start];
            }
        }
        start += line.len();
    }
    answer
}

/// The figures of `answer` after its first `traced` bytes.
pub fn unchecked(answer: &str, traced: usize) -> Vec<Traced> {
    let rest = &answer[traced..];
    let mut listed = Vec::new();
    let mut start = answer[..traced].chars().count();
    let mut counted = 0;
    for figure in figures::find(rest) {
        start += rest[counted..figure.span.start].chars().count();
        counted = figure.span.start;
        let text = rest[figure.span].to_owned();
        listed.push(Traced {
            start,
            end: start + text.chars().count(),
            text,
            significant_digits: figure.significant,
            status: Mark::Unchecked,
            source: None,
            mistake: None,
        });
    }
    listed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tracing_stops_at_the_sentence_that_runs_on() {
        let opening = "Sales were €5 million.\n";
        let answer = format!(
            "{opening}{}",
            "It is 12.5%, so ".repeat(MOST_IN_A_SENTENCE + 1)
        );
        assert_eq!(traceable(&answer), opening);
        let rest = unchecked(&answer, opening.len());
        assert_eq!(rest.len(), MOST_IN_A_SENTENCE + 1);
        let second: String = answer
            .chars()
            .take(rest[1].end)
            .skip(rest[1].start)
            .collect();
        assert_eq!(second, "12.5%");

        let answer = opening.repeat(MOST_FIGURES + 1);
        assert_eq!(traceable(&answer), opening.repeat(MOST_FIGURES));
    }
}

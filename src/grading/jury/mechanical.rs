//! The kinds of check that code decides: `matches`, `used_tool` and `cites`.

use super::Case;
use super::steps::Steps;
use crate::base::text::{bare_address, clip, pattern, squeeze};
use crate::questions::CheckKind;
use crate::questions::rubric::{ANY_SOURCE, answer_pattern};
use crate::store::{Verdict, Vote};

/// How much of a match a reason quotes.
const LONGEST_QUOTE: usize = 100;

/// `None` for a check that needs a judge.
pub fn verdict(case: Case) -> Option<Verdict> {
    let criteria = case.check.criteria.trim();
    Some(match (case.check.kind, case.steps) {
        (CheckKind::Matches, _) => matches(criteria, case.answer),
        (CheckKind::UsedTool, Some(steps)) => used_tool(criteria, steps),
        (CheckKind::Cites, Some(steps)) => cites(criteria, case.answer, steps),
        (CheckKind::UsedTool | CheckKind::Cites, None) => {
            Verdict::new(Vote::Abstain, "The agent's steps were not recorded.")
        }
        _ => return None,
    })
}

fn matches(criteria: &str, answer: &str) -> Verdict {
    match answer_pattern(criteria).map(|pattern| pattern.find(answer)) {
        Ok(Some(found)) => {
            let found = squeeze(&clip(found.as_str(), LONGEST_QUOTE));
            Verdict::new(Vote::Pass, format!("The pattern matches \"{found}\"."))
        }
        Ok(None) => Verdict::new(Vote::Fail, "The pattern matches nothing in the answer."),
        // The rubric of an imported log has not been through a set's checks.
        Err(cause) => Verdict::new(Vote::Abstain, cause),
    }
}

fn used_tool(name: &str, steps: &Steps) -> Verdict {
    if steps.tools.contains(name) {
        Verdict::new(Vote::Pass, format!("The agent used {name}."))
    } else {
        Verdict::new(Vote::Fail, format!("No call to {name} succeeded."))
    }
}

fn cites(part: &str, answer: &str, steps: &Steps) -> Verdict {
    let is_wanted = |url: &&String| part == ANY_SOURCE || has_part(url, part);
    let wanted: Vec<&String> = steps.fetched.iter().filter(is_wanted).collect();
    let Some(first) = wanted.first() else {
        return Verdict::new(Vote::Fail, "The agent fetched no such source.");
    };
    let answer = comparable(answer);
    match wanted.iter().find(|url| is_cited(url, &answer)) {
        Some(url) => Verdict::new(
            Vote::Pass,
            format!("The answer cites {url}, which the agent fetched."),
        ),
        None => Verdict::new(
            Vote::Fail,
            format!(
                "The agent fetched {first}, but the answer cites no such address that it fetched."
            ),
        ),
    }
}

/// In lower case, and without the prefix of EDGAR's viewer.
fn comparable(text: &str) -> String {
    text.to_lowercase().replace("ix?doc=/", "")
}

/// An address without its scheme. That of a question's file is then the file's name.
fn bare(url: &str) -> String {
    let bare = bare_address(&comparable(url));
    bare.trim_start_matches('/')
        .trim_start_matches("www.")
        .to_owned()
}

/// Whether `part` stands in `url` as whole words, so that `sec.gov` is not in `parsec.gov`.
fn has_part(url: &str, part: &str) -> bool {
    let url = bare(url);
    let part = bare(part);
    let is_word = char::is_alphanumeric;
    url.match_indices(&part).any(|(start, _)| {
        let joins_left = part.starts_with(is_word) && url[..start].ends_with(is_word);
        let joins_right = part.ends_with(is_word) && url[start + part.len()..].starts_with(is_word);
        !joins_left && !joins_right
    })
}

/// Whether `answer` gives the whole of `url`, and not as a piece of another address.
fn is_cited(url: &str, answer: &str) -> bool {
    let begins = pattern!(r"(^|[^\w./@=-]|:///?)(www\.)?$");
    let ends = pattern!(
        r"(?x) ^ /? (
            \#                                  # a place in the page
            | [.,;:!?*_]* ( $ | [^\w./%=&?+~-] ) # or the end of the word
        )"
    );
    let url = bare(url);
    !url.is_empty()
        && answer.match_indices(&url).any(|(start, _)| {
            begins.is_match(&answer[..start]) && ends.is_match(&answer[start + url.len()..])
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(part: &str, answer: &str) -> bool {
        let fetched = [
            "https://www.sec.gov/Archives/320193/a-10k.htm",
            "https://en.example.org/wiki/Acme_(firm)",
            "https://parsec.gov/",
            "file:///memo.txt",
        ];
        let steps = Steps {
            fetched: fetched.map(str::to_owned).into(),
            ..Steps::default()
        };
        cites(part, answer, &steps).vote == Vote::Pass
    }

    #[test]
    fn a_fetched_address_is_cited_however_it_is_set_off() {
        for answer in [
            "See https://www.sec.gov/Archives/320193/a-10k.htm.",
            "[10-K](https://sec.gov/Archives/320193/a-10k.htm#item8)",
            "**www.sec.gov/Archives/320193/a-10k.htm**, page 3",
            r#"{"url": "https://www.sec.gov/ix?doc=/Archives/320193/a-10k.htm"}"#,
            "“sec.gov/Archives/320193/a-10k.htm”",
        ] {
            for part in ["*", "SEC.gov", "https://www.sec.gov/Archives/", "320193"] {
                assert!(passes(part, answer), "{part}: {answer}");
            }
        }
        assert!(passes("*", "(https://en.example.org/wiki/Acme_(firm))"));
        assert!(passes("memo.txt", "As memo.txt says"));
    }

    #[test]
    fn another_address_is_no_citation() {
        for (part, answer) in [
            ("*", "From the 10-K on sec.gov"),
            ("*", "https://www.sec.gov/Archives/320193/a-10k.html"),
            ("*", "https://www.sec.gov/Archives/320193/a-10k.htm?v=2"),
            (
                "*",
                "https://copy.example/sec.gov/Archives/320193/a-10k.htm",
            ),
            ("*", "https://parsec.gov/never-opened"),
            ("sec.gov", "https://parsec.gov/"),
            ("32019", "https://www.sec.gov/Archives/320193/a-10k.htm"),
        ] {
            assert!(!passes(part, answer), "{part}: {answer}");
        }
    }
}

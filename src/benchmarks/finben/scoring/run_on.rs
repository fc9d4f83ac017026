//! Replies that answer, and then run on into a made-up next example.

use crate::base::text::{pattern, simplify};

/// So many characters of a prompt, at the start of a line, are the prompt beginning again.
const OPENING_CHARS: usize = 40;
/// A line of so few words is a bare answer, and no step towards one.
const BARE_ANSWER_WORDS: usize = 4;
/// A reply with more headings than this is past saving, and is not searched further.
const MOST_HEADINGS: usize = 64;

/// Something that can begin an example.
struct Heading {
    start: usize,
    kind: Kind,
    /// What follows it is not from the prompt.
    is_new: bool,
}

#[derive(PartialEq)]
enum Kind {
    /// The prompt's opening words.
    Instruction,
    /// A label that a worked answer may use too.
    Context,
    Question,
}

/// The part of `reply` that answers `query`. `is_answer` says whether a text can be read as one.
pub fn own_part<'a>(query: &str, reply: &'a str, is_answer: impl Fn(&str) -> bool) -> &'a str {
    let reply = before_end_of_turn(reply);
    let headings = headings(query, reply);
    for (index, heading) in headings.iter().enumerate() {
        let (head, tail) = reply.split_at(heading.start);
        // A reply that restates its question has not answered until it says so.
        let is_restating = index > 0 && !announces_answer(&head[headings[0].start..]);
        // One that puts questions to itself on the way concludes after them.
        let conclusion = pattern!(r"(?i)\bfinal answer\b");
        let concludes_later = conclusion.is_match(tail) && !announces_answer(head);
        if is_restating || concludes_later || !has_content(head) {
            continue;
        }
        let answer = answer_label().find(tail);
        let end = answer.map_or(reply.len(), |label| heading.start + label.start());
        let count = headings[index..].partition_point(|it| it.start < end);
        let example = &headings[index..index + count];
        if is_made_up(example, head, query, answer.is_some()) && is_answer(head) {
            return head.trim_end();
        }
    }
    reply
}

/// `example` holds the headings from the end of `head` up to the next answer.
fn is_made_up(example: &[Heading], head: &str, query: &str, is_answered: bool) -> bool {
    let has_new = |kind: Kind| example.iter().any(|it| it.is_new && it.kind == kind);
    if has_new(Kind::Question) {
        return true;
    }
    if has_new(Kind::Context) {
        // Where the prompt has a question too, an example would have one before its answer.
        let lacks_question = is_answered && query.contains("\nQuestion:");
        return !lacks_question && ends_with_answer(head);
    }
    let is_cut_short = !is_answered && example.iter().all(|it| it.kind == Kind::Instruction);
    is_cut_short && ends_with_answer(head)
}

/// A server that does not stop at a chat template's marks passes them on.
fn before_end_of_turn(reply: &str) -> &str {
    let mark = pattern!(r"<\|(im_end|endoftext|eot_id|end_of_text|user)\|>|</s>|<end_of_turn>");
    mark.split(reply)
        .find(|part| has_content(part))
        .unwrap_or(reply)
}

fn headings(query: &str, reply: &str) -> Vec<Heading> {
    let mut headings = labels(query, reply);
    let opening: String = query.trim_start().chars().take(OPENING_CHARS).collect();
    if opening.chars().count() == OPENING_CHARS {
        for (start, _) in reply.match_indices(&opening).take(MOST_HEADINGS) {
            let is_labelled = headings.iter().any(|heading| heading.start == start);
            if !is_labelled && (start == 0 || reply[..start].ends_with('\n')) {
                headings.push(Heading {
                    start,
                    kind: Kind::Instruction,
                    is_new: false,
                });
            }
        }
    }
    headings.sort_by_key(|heading| heading.start);
    headings
}

fn labels(query: &str, reply: &str) -> Vec<Heading> {
    let label = pattern!(
        r"(?xm)
        (?: ^ [\ \t\#*>]* (?i: (?: next | new ) \ )?
            (?<name> (?i: question | text | context | conversations? | headline | sentence
                        | example | input | instruction | human | user | q ) )
            (?: \ ? [0-9]+ )? \** :
          | [\ \t] (?<inline> Question | Text ) :
        ) \**"
    );
    // Neither a tagged token, as in `Text:O`, nor a quarter, as in `Q1:`, is a heading.
    let tag = pattern!(r"^(O|[BI]-\S+)$");
    let quarter = pattern!(r"^\W*Q ?[1-4]");
    let mut asked = None;
    let mut headings = Vec::new();
    for found in label.captures_iter(reply).take(MOST_HEADINGS) {
        let Some(whole) = found.get(0) else { continue };
        let rest = reply[whole.end()..].trim_start();
        let answer = answer_label().find(rest);
        let before_answer = &rest[..answer.map_or(rest.len(), |label| label.start())];
        let line = before_answer.lines().next().unwrap_or("").trim();
        let name = found.name("name").map(|name| name.as_str().to_lowercase());
        let is_in_prompt = name.as_ref().is_some_and(|name| has_label(query, name));
        let is_quarter = quarter.is_match(whole.as_str()) && !line.ends_with('?');
        if tag.is_match(line) || is_quarter || !(is_in_prompt || answer.is_some()) {
            continue;
        }
        let asked = asked.get_or_insert_with(|| simplify(query));
        headings.push(Heading {
            start: whole.start(),
            kind: match name.as_deref() {
                Some("context" | "example" | "input" | "instruction") => Kind::Context,
                _ => Kind::Question,
            },
            is_new: !asked.contains(&simplify(line)),
        });
    }
    headings
}

fn has_label(query: &str, name: &str) -> bool {
    let mut labels = query.lines().filter_map(|line| line.split_once(':'));
    labels.any(|(label, _)| label.eq_ignore_ascii_case(name))
}

fn answer_label() -> &'static regex::Regex {
    pattern!(r"(?m)(?i:\banswer ?[0-9]*)\**:|^[ #*]*(A[0-9]*|Assistant|Response|Output)\**:")
}

fn announces_answer(text: &str) -> bool {
    answer_label().is_match(text) || pattern!(r"(?i)\banswer is\b").is_match(text)
}

fn has_content(text: &str) -> bool {
    text.contains(char::is_alphanumeric) && !text.trim_end().ends_with(':')
}

fn ends_with_answer(head: &str) -> bool {
    let last_line = head.lines().rfind(|line| has_content(line)).unwrap_or("");
    announces_answer(head) || last_line.split_whitespace().count() <= BARE_ANSWER_WORDS
}

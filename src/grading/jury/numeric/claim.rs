//! Whether a check claims one figure, and nothing more.

use super::reading::Asked;
use super::words::{Word, words};
use crate::base::figures::{self, Figure, Unit};

/// A check with more words of substance than this says more than what its figure is.
const LONGEST_LABEL: usize = 12;
/// A bare whole number up to this counts things, and is in most long answers by chance.
const LARGEST_COUNT: f64 = 20.0;

const CONDITION: &str = r"(?ix)
    ^ \W* (?: yes | no ) \b
    | \b (?: not | never                                                       # a negation
           | at \x20 (?: least | most )                                        # or a bound
           | (?: more | less | greater | fewer | higher | lower ) \x20than
           | above | below | exceeds? | under | within | up\x20to
           | or \x20 (?: more | less ) ) \b
    | [<>≤≥]";

const SECOND_CLAIM: &str = r"(?ix)
      \b (?: because | due\x20to | driven\x20by | owing\x20to | as\x20a\x20result | primarily  # a cause
           | reflects | reflecting | citing | indicating | suggesting | implying | meaning    # a comment
           | making | representing | showing | demonstrating | highlighting | creating
           | largest | smallest | highest | lowest                                            # a ranking
           | which | whereas | while | but | although | despite | unless | rather\x20than     # a clause
           | and \x20 (?: names | notes | states | explains | identifies | cites | concludes )
         ) \b
    | ; | , \x20 (?: with | so ) \x20 | \x20 if \x20
    | (?-i: [a-z]{3} \. \x20 [A-Z][a-z]* \x20 [a-z] )                                         # a sentence
    | (?: \b (?: is | are | was | were | has | have | had ) \b | [$%] ) .*                    # a verb
      \b and \x20 (?: [a-z'’]+ \x20 ){0,3}?
      (?: is | are | was | were | has | have | had | will | rose | fell | grew
        | [a-z]{3,}ed \x20 (?: a | an | the | its | to | by | in ) ) \b";

/// A check that begins so counts the items that an answer must give.
const ASKS_FOR_ITEMS: &str = r"(?ix) \b (?:
    lists? | names? | identif(?: y | ies ) | enumerates? | describes? | cites? | outlines?
    | discuss(?: es )? | explains? | gives? | provides? | mentions?
    ) \x20 (?: (?: the | all | its ) \x20 )* $";

/// The check's figures. Where it has several, those that repeat the question's do not count.
pub fn own_figures(criteria: &str, question: &Asked) -> Vec<Figure> {
    let mut found = figures::find(criteria);
    found.retain(|figure| !is_name(criteria, figure));
    if found.len() > 1 {
        let given = &question.figures;
        found.retain(|figure| !given.iter().any(|it| it.magnitude() == figure.magnitude()));
    }
    found
}

/// The check's own figure, unless it has none or several.
pub fn only_figure(criteria: &str, question: &Asked) -> Option<Figure> {
    let [figure] = <[Figure; 1]>::try_from(own_figures(criteria, question)).ok()?;
    // The other end of "3–5 years" is no figure, and still makes this one half of a range.
    let starts_range =
        phrase!(r"^ ?(?:[-–]|to) ?[0-9]+[ -][a-z]").is_match(&criteria[figure.span.end..]);
    let counts_items = counted_word(criteria, &figure).is_some()
        && phrase!(ASKS_FOR_ITEMS).is_match(&criteria[..figure.span.start]);
    (!starts_range && !counts_items).then_some(figure)
}

/// Whether the check has a yes or no, a bound or a negation.
pub fn has_conditions(criteria: &str, figure: &Figure) -> bool {
    phrase!(r"(?i)\b(over|nearly|almost) $").is_match(&criteria[..figure.span.start])
        || criteria[figure.span.end..].starts_with('+')
        || phrase!(CONDITION).is_match(criteria)
}

/// Whether an answer could give the check's figure and still miss part of it.
pub fn has_several_claims(criteria: &str) -> bool {
    phrase!(SECOND_CLAIM).is_match(criteria) || words(criteria).len() > LONGEST_LABEL
}

/// The "votes" of "10 votes".
pub fn counted_word(text: &str, figure: &Figure) -> Option<Word> {
    let is_count = figure.unit == Unit::Plain
        && figure.scale.is_none()
        && figure.decimals == 0
        && figure.digits <= LARGEST_COUNT;
    is_count.then(|| next_word(text, figure))?
}

/// The word straight after a figure, unless it is noise.
pub fn next_word(text: &str, figure: &Figure) -> Option<Word> {
    let next = phrase!(r"^[ *-]+[A-Za-z]+").find(&text[figure.span.end..])?;
    words(next.as_str()).first().copied()
}

/// Whether a bare whole number belongs to a name, as in "Microsoft 365" and "737 MAX".
fn is_name(text: &str, figure: &Figure) -> bool {
    text[figure.span.clone()]
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        && (phrase!(r"\s[A-Z][A-Za-z]+ $").is_match(&text[..figure.span.start])
            || phrase!(r"^[ -][A-Z]").is_match(&text[figure.span.end..]))
}

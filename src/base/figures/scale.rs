//! The ways in which a text says that its amounts are in thousands, millions or billions.

use crate::base::text::pattern;

const SCALES: [(&[&str], f64); 6] = [
    (&["thousand", "k"], 1e3),
    (&["lakh", "lac", "lacs"], 1e5),
    (&["million", "mn", "mm", "mil", "mln", "m"], 1e6),
    (&["crore", "cr"], 1e7),
    (&["billion", "bn", "bil", "bln", "b"], 1e9),
    (&["trillion", "tn", "t"], 1e12),
];

/// The multiplier that a word stands for.
pub fn scale_of(word: &str) -> Option<f64> {
    // Only whole words have plurals: "ms" and "MBs" are no millions.
    let singular = word.strip_suffix(['s', 'S']).filter(|it| it.len() > 3);
    let word = singular.unwrap_or(word);
    let is_named = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    let (_, scale) = SCALES.iter().find(|(names, _)| is_named(names))?;
    Some(*scale)
}

/// Whether `text` holds "thousands", "millions" or "billions", as a line that gives a table's units does.
pub fn mentions_scale(text: &str) -> bool {
    let is_scale = |word: &str| {
        ["thousands", "millions", "billions"]
            .iter()
            .any(|scale| word.eq_ignore_ascii_case(scale))
    };
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(is_scale)
}

/// The scale that a caption or a question sets, as in "(in USD millions)" or "Revenue ($m)".
pub fn stated_scale(text: &str) -> Option<f64> {
    let statement = pattern!(
        r"(?ix)
        (?: (?-u:\b) in \s+ (?: (?: US\s?\$ | USD | EUR | [$€£₹] | RMB | INR | Rs\.? | dollars ) \s* )?  # in US$
          | \( (?: USD | US\$ | [$€£₹] )? \s*                                  # (USD
        ) (?<word> thousand | million | billion | lakh | crore ) s? (?-u:\b)
        | (?: [$€£] | (?-u:\b)USD ) \x20? (?: in\x20 )?
          (?<after_currency> mm? | bn? | k | thousands | millions | billions ) \x20? [)|,:\n]"
    );
    let found = statement.captures(text)?;
    scale_of(
        found
            .name("word")
            .or(found.name("after_currency"))?
            .as_str(),
    )
}

/// Every scale that a table's label or caption names, in order. The "million" of "$5 million" belongs to its figure.
pub fn scales_in_label(label: &str) -> Vec<f64> {
    let mention = pattern!(
        r"(?ix)
        (?: ^ | [^0-9]\x20 | [^0-9\x20] ) (?-u:\b) (?<word> thousand | million | billion ) s? (?-u:\b)
        | [($] \x20? (?<short> mm? | bn? | k ) (?-u:\b)
        | (?-u:\b) 000 '? s | ['’$] 000"
    );
    let scale = |found: regex::Captures| match found.name("word").or(found.name("short")) {
        Some(word) => scale_of(word.as_str()),
        None => Some(1e3),
    };
    mention.captures_iter(label).filter_map(scale).collect()
}

/// The scale that some filers declare once for a whole document, as in "All amounts are in millions".
pub fn document_scale(document: &str) -> Option<f64> {
    let declared =
        in_scale_phrases(document).find(|phrase| phrase.is_of_all_amounts && phrase.scale < 1e9)?;
    Some(declared.scale)
}

/// The scale of the last "in millions" of `text`, which a table without units of its own may share.
pub fn last_scale(text: &str) -> Option<f64> {
    Some(in_scale_phrases(text).last()?.scale)
}

struct InScale {
    scale: f64,
    is_of_all_amounts: bool,
}

fn in_scale_phrases(text: &str) -> impl Iterator<Item = InScale> {
    let phrase = pattern!(
        r"(?ix)
        (?-u:\b) (?<all_amounts> (?: dollars | amounts ) \x20 (?: are\x20 )? )?
        in \x20 (?<word> thousands | millions | billions ) (?-u:\b)"
    );
    phrase.captures_iter(text).filter_map(|found| {
        Some(InScale {
            scale: scale_of(&found["word"])?,
            is_of_all_amounts: found.name("all_amounts").is_some(),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_giving_a_scale_is_read() {
        assert!(mentions_scale("(Dollars in MILLIONS)") && !mentions_scale("$5 million"));
        assert_eq!(stated_scale("What was capex (in USD millions)?"), Some(1e6));
        assert_eq!(stated_scale("| Revenue ($bn) |"), Some(1e9));
        assert_eq!(stated_scale("It was $5 million."), None);
        assert_eq!(
            scales_in_label("$ in millions, shares in 000s, over $5 billion"),
            [1e6, 1e3]
        );
        let document = "Shares in millions. Amounts are in thousands. Debt, in billions:";
        assert_eq!(document_scale(document), Some(1e3));
        assert_eq!(last_scale(document), Some(1e9));
    }
}

//! What stands before and after a figure's digits: signs, brackets, currencies, scales and units.

use std::ops::Range;

use super::Unit;
use crate::base::text::pattern;

pub struct Prefix {
    pub start: usize,
    /// The word "negative" or "minus".
    pub has_minus_word: bool,
    /// A dash that nothing but such a word comes before.
    pub has_outer_minus: bool,
    /// A dash after a bracket, a currency or another dash.
    pub has_inner_minus: bool,
    /// Where a bracket that comes before any currency ends.
    pub outer_bracket_end: Option<usize>,
    pub opens_bracket: bool,
    pub is_money: bool,
}

impl Prefix {
    /// The prefix that ends where `window` does.
    pub fn read(text: &str, window: Range<usize>) -> Option<Self> {
        let prefix = pattern!(
            r"(?ix)
            (?<minus_word> \b (?: negative | minus ) \x20 )?
            (?<outer_minus> [-−–] )?
            (?<outer_bracket> \( )?
            (?<middle_minus> [-−–] )?
            (?<currency> (?: US | C | A )? \$ \x20? | [€£¥] \x20? | \b (?: USD | EUR | GBP ) \x20? )?
            (?<inner_bracket> \( )?
            (?<inner_minus> [-−–] )?
            $"
        );
        let found = prefix.captures(&text[window.clone()])?;
        let has = |name| found.name(name).is_some();
        let outer_bracket = found.name("outer_bracket");
        Some(Self {
            start: window.end - found[0].len(),
            has_minus_word: has("minus_word"),
            has_outer_minus: has("outer_minus"),
            has_inner_minus: has("middle_minus") || has("inner_minus"),
            outer_bracket_end: outer_bracket.map(|bracket| window.start + bracket.end()),
            opens_bracket: outer_bracket.is_some() || has("inner_bracket"),
            is_money: has("currency"),
        })
    }
}

pub struct Suffix<'a> {
    pub end: usize,
    /// The `e6` of `1.2e6`.
    pub exponent: Option<&'a str>,
    /// "million" or "bn".
    pub scale_word: Option<&'a str>,
    /// The `M` of `$2.5M`.
    pub scale_letter: Option<&'a str>,
    /// Any unit but money.
    pub unit: Option<Unit>,
    pub closes_bracket: bool,
    pub is_money: bool,
    pub is_cents: bool,
}

impl<'a> Suffix<'a> {
    /// The suffix that begins at `start`.
    pub fn read(text: &'a str, start: usize) -> Option<Self> {
        let suffix = pattern!(
            r"(?x) ^
            (?<exponent> [eE] [-+]? [0-9]{1,2} \b )?
            (?<inner_bracket> \) )?
            (?: (?i: [\s-]{0,2}
                     (?<scale_word> (?: thousand | million | billion | trillion ) s?
                                  | bn | mn | mm | mln | bln | mil | bil | tn ) \b )
              | (?<scale_letter> [kKmMbBtT] | \x20 [KMBT] ) \b
            )?
            (?i: \x20{0,2}
                 (?: (?<points> percentage [\x20-] points? \b | % \x20? (?: points? | pts? ) \b
                              | pp \b | p\.p\. | ppts? \b | pts \b )
                   | (?<percent> % | per \x20? cent \b | pct \b )
                   | (?<basis_points> bps? \b | basis [\x20-] points? \b )
                   | (?<times> times \b )
                   | (?<cents> cents \b )
                   | (?<currency> dollars \b | USD \b | euros? \b )
                 )
               | (?<times_sign> [xX] \b | × )
            )?
            (?<outer_bracket> \) )?"
        );
        let found = suffix.captures(&text[start..])?;
        let part = |name| found.name(name).map(|part| part.as_str());
        let has = |name| found.name(name).is_some();
        let unit = if has("points") {
            Some(Unit::Points)
        } else if has("percent") {
            Some(Unit::Percent)
        } else if has("basis_points") {
            Some(Unit::BasisPoints)
        } else if has("times") || has("times_sign") {
            Some(Unit::Multiple)
        } else {
            None
        };
        Some(Self {
            end: start + found[0].len(),
            exponent: part("exponent"),
            scale_word: part("scale_word"),
            scale_letter: part("scale_letter"),
            unit,
            closes_bracket: has("inner_bracket") || has("outer_bracket"),
            is_money: has("currency") || has("cents"),
            is_cents: has("cents"),
        })
    }
}

//! The slips of the hand that turn one figure into another.

use crate::base::figures::Figure;

/// What looks like a typo is taken for one only if chance would produce it no more often than this.
pub const LARGEST_CHANCE: f64 = 0.02;
/// The powers of ten by which a misplaced point or a wrong word for the scale moves a figure.
const SHIFTS: [i32; 10] = [-9, -6, -3, -2, -1, 1, 2, 3, 6, 9];

/// In order of how seldom two unrelated figures differ in that way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Typo {
    Swap,
    Scale,
    WrongDigit,
    /// A digit too many or too few.
    Length,
}

impl Typo {
    /// The slip by which someone who meant `meant` wrote `written`, if one would do it. `reading` is
    /// `meant` in the scale and unit of `written`.
    pub fn between(written: &Figure, meant: &Figure, reading: f64) -> Option<Self> {
        let rescaling = reading / meant.digits;
        let is_rounding =
            written.is_rounding_of(reading) || meant.is_rounding_of(written.digits / rescaling);
        let ours = digits(written.digits, written.decimals);
        if is_rounding || ours.len() < 2 || !rescaling.is_normal() {
            return None;
        }
        let is_shifted = |shift: &i32| written.is_rounding_of(reading * 10_f64.powi(*shift));
        if written.significant >= 2 && SHIFTS.iter().any(is_shifted) {
            return Some(Self::Scale);
        }
        let is_as_precise = last_place(meant) * rescaling <= last_place(written) * 1.001;
        if !is_as_precise {
            // A digit too many among the decimals is the one other slip that adds precision.
            let is_near = (0.5..2.0).contains(&(reading / written.digits));
            let theirs = digits(meant.digits, meant.decimals);
            return (is_near && has_one_more(&ours, &theirs)).then_some(Self::Length);
        }
        let theirs = digits(reading, written.decimals);
        if ours.len() == theirs.len() {
            Self::in_place(&ours, &theirs)
        } else {
            (has_one_more(&ours, &theirs) || has_one_more(&theirs, &ours)).then_some(Self::Length)
        }
    }

    fn in_place(ours: &[u8], theirs: &[u8]) -> Option<Self> {
        let differing: Vec<usize> = (0..ours.len())
            .filter(|at| ours[*at] != theirs[*at])
            .collect();
        match differing[..] {
            [_] => Some(Self::WrongDigit),
            [a, b] if b == a + 1 && ours[a] == theirs[b] && ours[b] == theirs[a] => {
                Some(Self::Swap)
            }
            _ => None,
        }
    }

    /// Whether neither rounding nor a round bound would explain the difference.
    pub fn is_unmistakable(self, written: &Figure, reading: f64) -> bool {
        let needed = if self == Self::Swap { 3 } else { 4 };
        written.significant >= needed
            && (reading - written.digits).abs() > 1.5 * last_place(written)
    }

    /// About how often an unrelated figure, from half to twice `reading`, differs from `written` in
    /// this way.
    pub fn chance(self, written: &Figure, reading: f64) -> f64 {
        let length = digits(written.digits, written.decimals).len() as f64;
        let ways = match self {
            Self::Scale => 1.0,
            Self::Swap => length - 1.0,
            Self::WrongDigit | Self::Length => 9.0 * length,
        };
        // The zeros of a round figure are no evidence, since round figures are common.
        let distinct = 10_f64.powi(written.significant as i32);
        ways / (1.5 * reading / last_place(written)).min(1.5 * distinct)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Swap => "two digits are swapped",
            Self::Scale => "the scale differs",
            Self::WrongDigit => "one digit differs",
            Self::Length => "a digit is added or missing",
        }
    }
}

fn last_place(figure: &Figure) -> f64 {
    10_f64.powi(-figure.decimals)
}

/// `value` rounded to `decimals`, without its point or leading zeros.
fn digits(value: f64, decimals: i32) -> Vec<u8> {
    let whole = (value * 10_f64.powi(decimals)).round() as u64;
    whole.to_string().into_bytes()
}

fn has_one_more(longer: &[u8], shorter: &[u8]) -> bool {
    let alike = longer.iter().zip(shorter).take_while(|(a, b)| a == b);
    let at = alike.count();
    longer.len() == shorter.len() + 1 && longer[at + 1..] == shorter[at..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::figures::find;

    #[test]
    fn a_typo_is_one_slip_and_never_a_rounding() {
        use Typo::*;
        let cases = [
            ("$57.15", "$51.75", Some(Swap)),
            ("$683.0 billion", "$637,959 million", Some(Swap)),
            ("39.82%", "39.32%", Some(WrongDigit)),
            ("$9,736", "$93,736", Some(Length)),
            ("39.332%", "39.32%", Some(Length)),
            ("$103.9 million", "$103.9 billion", Some(Scale)),
            ("3.932%", "39.32%", Some(Scale)),
            ("39.3%", "39.32%", None),
            ("39.32%", "39.3%", None),
            ("$57.15", "$52.75", None),
            ("5%", "6%", None),
            ("$12", "$0", None),
        ];
        for (written, meant, expected) in cases {
            let (ours, theirs) = (&find(written)[0], &find(meant)[0]);
            let reading = theirs.magnitude() / ours.factor();
            assert_eq!(Typo::between(ours, theirs, reading), expected, "{written}");
        }
    }
}

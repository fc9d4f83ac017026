//! From votes to Partial Credit and All-Pass.

use crate::questions::Check;
use crate::store::Vote;

/// Whether a check passed: more than half of the seats must say so, either way. `votes` has one
/// for each seat.
pub fn decide(votes: &[Option<Vote>]) -> Option<bool> {
    let has_majority = |passes: &bool| {
        let agreeing = votes
            .iter()
            .flatten()
            .filter(|vote| vote.passes() == Some(*passes));
        2 * agreeing.count() > votes.len()
    };
    [true, false].into_iter().find(has_majority)
}

/// Whether `score` is at least `least`, or misses it only by having been rounded.
pub fn reaches(score: f64, least: f64) -> bool {
    score >= least - 1e-12
}

/// The lowest and the highest that a score can still become.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    /// The score, once nothing that is ungraded can change it.
    pub fn value(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    pub partial_credit: Bounds,
    pub all_pass: Bounds,
}

impl Score {
    /// `rulings` has one for each check, `None` where it is ungraded.
    pub fn of(checks: &[Check], rulings: &[Option<bool>]) -> Self {
        let all_pass =
            |ungraded: bool| f64::from(rulings.iter().all(|ruling| ruling.unwrap_or(ungraded)));
        Self {
            partial_credit: Bounds {
                low: partial_credit(checks, rulings, false),
                high: partial_credit(checks, rulings, true),
            },
            all_pass: Bounds {
                low: all_pass(false),
                high: all_pass(true),
            },
        }
    }

    pub fn is_decided(&self) -> bool {
        self.partial_credit.value().is_some() && self.all_pass.value().is_some()
    }
}

/// The credit if every ungraded check were ruled as `ungraded` says.
fn partial_credit(checks: &[Check], rulings: &[Option<bool>], ungraded: bool) -> f64 {
    let mut earned = 0.0;
    for (check, ruling) in checks.iter().zip(rulings) {
        let passed = ruling.unwrap_or(ungraded);
        if check.dealbreaker && !passed {
            return 0.0;
        }
        earned += points(check, passed);
    }
    (earned / most_points(checks)).max(0.0)
}

/// What a check adds to an answer's points. A penalty adds nothing until it is failed.
pub fn points(check: &Check, passed: bool) -> f64 {
    if passed {
        check.severity.max(0.0)
    } else {
        check.severity.min(0.0)
    }
}

/// The points of an answer that passes every check.
pub fn most_points(checks: &[Check]) -> f64 {
    checks.iter().map(|check| points(check, true)).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    fn rubric() -> impl Strategy<Value = (Vec<Check>, Vec<Option<bool>>)> {
        let line = (1..9_u8, any::<bool>(), any::<Option<bool>>());
        let check = |(severity, dealbreaker, ruling): (u8, bool, _)| {
            (
                Check {
                    severity: f64::from(severity) / 2.0,
                    dealbreaker,
                    ..Check::new("c")
                },
                ruling,
            )
        };
        proptest::collection::vec(line.prop_map(check), 1..7)
            .prop_map(|lines| lines.into_iter().unzip())
    }

    fn votes() -> impl Strategy<Value = Vec<Option<Vote>>> {
        let choices = vec![
            None,
            Some(Vote::Pass),
            Some(Vote::Fail),
            Some(Vote::Abstain),
            Some(Vote::Error),
        ];
        proptest::collection::vec(proptest::sample::select(choices), 1..6)
    }

    /// The score, by trying every way of grading the checks that are ungraded.
    fn by_enumeration(checks: &[Check], rulings: &[Option<bool>]) -> Score {
        let total: f64 = checks.iter().map(|check| check.severity).sum();
        let mut credits = Vec::new();
        let mut passes = Vec::new();
        for bits in 0..1_u32 << checks.len() {
            let has_failed = |index: &usize| !rulings[*index].unwrap_or(bits >> index & 1 == 1);
            let failed: Vec<&Check> = (0..checks.len())
                .filter(has_failed)
                .map(|index| &checks[index])
                .collect();
            let lost: f64 = failed.iter().map(|check| check.severity).sum();
            let is_broken = failed.iter().any(|check| check.dealbreaker);
            credits.push(if is_broken {
                0.0
            } else {
                (total - lost) / total
            });
            passes.push(f64::from(failed.is_empty()));
        }
        let bounds = |values: &[f64]| Bounds {
            low: values.iter().copied().fold(1.0, f64::min),
            high: values.iter().copied().fold(0.0, f64::max),
        };
        Score {
            partial_credit: bounds(&credits),
            all_pass: bounds(&passes),
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn a_score_is_given_exactly_when_every_way_of_grading_the_rest_agrees(
            (checks, rulings) in rubric()
        ) {
            prop_assert_eq!(Score::of(&checks, &rulings), by_enumeration(&checks, &rulings));
        }

        #[test]
        fn the_order_of_votes_never_matters(mut votes in votes()) {
            let ruling = decide(&votes);
            votes.rotate_left(1);
            prop_assert_eq!(decide(&votes), ruling);
            votes.reverse();
            prop_assert_eq!(decide(&votes), ruling);
        }
    }

    #[test]
    fn a_failed_penalty_takes_away_credit_down_to_zero() {
        let checks = [3.0, 1.0, -2.0].map(|severity| Check::new("c").with_severity(severity));
        let credit = |rulings: [Option<bool>; 3]| {
            let Bounds { low, high } = Score::of(&checks, &rulings).partial_credit;
            [low, high]
        };
        let (pass, fail) = (Some(true), Some(false));
        assert_eq!(credit([pass, pass, pass]), [1.0, 1.0]);
        assert_eq!(credit([pass, pass, fail]), [0.5, 0.5]);
        assert_eq!(credit([fail, pass, fail]), [0.0, 0.0]);
        assert_eq!(credit([pass, fail, None]), [0.25, 0.75]);
        assert_eq!(credit([fail, fail, None]), [0.0, 0.0]);
    }

    #[test]
    fn a_majority_is_of_the_seats_not_of_the_votes_cast() {
        let (pass, fail) = (Some(Vote::Pass), Some(Vote::Fail));
        assert_eq!(decide(&[pass, fail, pass]), Some(true));
        assert_eq!(decide(&[fail, None, fail]), Some(false));
        assert_eq!(decide(&[pass, None, fail]), None);
        assert_eq!(
            decide(&[pass, Some(Vote::Error), Some(Vote::Abstain)]),
            None
        );
        assert_eq!(decide(&[pass, fail]), None);
    }
}

//! From votes to Partial Credit and All-Pass.

use crate::questions::Check;
use crate::store::Vote;

/// Whether a check passed: more than half of the seats must say so, either way. `votes` has one for each seat.
pub fn decide(votes: &[Option<Vote>]) -> Option<bool> {
    let has_majority = |passes: &bool| {
        2 * votes
            .iter()
            .flatten()
            .filter(|vote| vote.passes() == Some(*passes))
            .count()
            > votes.len()
    };
    [true, false].into_iter().find(has_majority)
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
        let supposing = |ungraded: bool| {
            let passed = || {
                checks
                    .iter()
                    .zip(rulings)
                    .map(|(check, ruling)| (check, ruling.unwrap_or(ungraded)))
            };
            let earned = passed()
                .filter(|(_, passed)| *passed)
                .fold(0.0, |sum, (check, _)| sum + check.severity);
            let is_broken = passed().any(|(check, passed)| check.dealbreaker && !passed);
            let credit = if is_broken {
                0.0
            } else {
                earned / checks.iter().map(|check| check.severity).sum::<f64>()
            };
            (credit, f64::from(passed().all(|(_, passed)| passed)))
        };
        let (low, high) = (supposing(false), supposing(true));
        Self {
            partial_credit: Bounds {
                low: low.0,
                high: high.0,
            },
            all_pass: Bounds {
                low: low.1,
                high: high.1,
            },
        }
    }

    pub fn is_decided(&self) -> bool {
        self.partial_credit.value().is_some() && self.all_pass.value().is_some()
    }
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

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn a_score_is_given_exactly_when_every_way_of_grading_the_rest_agrees((checks, rulings) in rubric()) {
            let outcomes = (0..1_u32 << checks.len()).map(|bits| {
                let passed: Vec<bool> = rulings.iter().enumerate().map(|(index, ruling)| ruling.unwrap_or(bits >> index & 1 == 1)).collect();
                let weight = |only_passed: bool| checks.iter().zip(&passed).filter(|(_, it)| **it || !only_passed).map(|(it, _)| it.severity).sum::<f64>();
                let gate = checks.iter().zip(&passed).all(|(check, passed)| *passed || !check.dealbreaker);
                (if gate { weight(true) / weight(false) } else { 0.0 }, f64::from(!passed.contains(&false)))
            });
            let (credits, passes): (Vec<f64>, Vec<f64>) = outcomes.unzip();
            let span = |values: &[f64]| Bounds { low: values.iter().copied().fold(1.0, f64::min), high: values.iter().copied().fold(0.0, f64::max) };
            prop_assert_eq!(Score::of(&checks, &rulings), Score { partial_credit: span(&credits), all_pass: span(&passes) });
        }

        #[test]
        fn the_order_of_votes_never_matters(mut votes in proptest::collection::vec(proptest::sample::select(vec![None, Some(Vote::Pass), Some(Vote::Fail), Some(Vote::Abstain), Some(Vote::Error)]), 1..6)) {
            let ruling = decide(&votes);
            votes.rotate_left(1);
            prop_assert_eq!(decide(&votes), ruling);
            votes.reverse();
            prop_assert_eq!(decide(&votes), ruling);
        }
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

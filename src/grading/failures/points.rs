//! Shares the points that an episode lost among its failed checks.

use crate::grading::Judged;

/// The position of each failed check, with its part of `lost`. A check costs its own weight, and
/// failed dealbreakers also share whatever else was lost, since they took it.
pub fn by_check(checks: &[Judged], lost: f64) -> Vec<(usize, f64)> {
    let total: f64 = checks.iter().map(|it| it.check.severity.max(0.0)).sum();
    let failed = || (0..).zip(checks).filter(|(_, it)| it.passed == Some(false));
    let weight = |judged: &Judged| judged.check.severity.abs() / total;
    let own: f64 = failed().map(|(_, judged)| weight(judged)).sum();
    let dealbreakers = failed().filter(|(_, it)| it.check.dealbreaker).count();
    let points = |judged: &Judged| {
        if own >= lost || dealbreakers == 0 {
            weight(judged) / own * lost
        } else if judged.check.dealbreaker {
            weight(judged) + (lost - own) / dealbreakers as f64
        } else {
            weight(judged)
        }
    };
    let shares = failed().map(|(at, judged)| (at, points(judged)));
    shares.filter(|(_, points)| *points > 0.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::questions::Check;

    fn judged(severity: f64, dealbreaker: bool, passed: bool) -> Judged {
        Judged {
            labels: Vec::new(),
            check: Check {
                severity,
                dealbreaker,
                ..Check::new("c")
            },
            votes: Vec::new(),
            overrule: None,
            passed: Some(passed),
        }
    }

    #[test]
    fn a_dealbreaker_bears_the_credit_that_passed_checks_would_have_earned() {
        let rubric = |passes| {
            [
                judged(2.0, true, passes),
                judged(1.0, false, false),
                judged(5.0, false, true),
            ]
        };
        assert_eq!(by_check(&rubric(true), 0.125), [(1, 0.125)]);
        assert_eq!(by_check(&rubric(false), 1.0), [(0, 0.875), (1, 0.125)]);
    }
}

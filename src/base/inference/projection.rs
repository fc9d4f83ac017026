//! From what some questions took, in dollars or time, to what others will take in all.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::distribution::StudentsT;

use super::quantile;
use crate::base::stats::mean;

/// Each end is this quantile. Costs have a long tail, so a range holds less often than that says.
const END: f64 = 0.99;
/// A few values can be alike by chance, so they are pooled with `ASSUMED_VALUES` more whose
/// standard deviation is this share of the mean.
const ASSUMED_VARIATION: f64 = 0.5;
const ASSUMED_VALUES: f64 = 2.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Range {
    pub low: f64,
    pub expected: f64,
    pub high: f64,
}

impl Range {
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self {
            low: change(self.low),
            expected: change(self.expected),
            high: change(self.high),
        }
    }
}

/// The ends add up in full, since a question that is dear for one model is dear for the next.
impl std::iter::Sum for Range {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |total, part| Self {
            low: total.low + part.low,
            expected: total.expected + part.expected,
            high: total.high + part.high,
        })
    }
}

/// The total of so many `wanted` values for each question, from a `sample` of each question's
/// values, or `None` without any. A question that is not in the sample takes the mean of those that
/// are.
///
/// It is a prediction interval on a logarithmic scale. The values of one question count as one
/// draw, because more trials of it say nothing about other questions.
pub fn project<K: Ord>(sample: &BTreeMap<K, Vec<f64>>, wanted: &BTreeMap<K, f64>) -> Option<Range> {
    if wanted.is_empty() {
        return Some(Range::default());
    }
    let questions = sample.len() as f64;
    let unseen = wanted.iter().filter(|(key, _)| !sample.contains_key(key));
    let unseen_share = unseen.map(|(_, count)| count).sum::<f64>() / questions;
    let mut expected = 0.0;
    let mut squared_weights: f64 = wanted.values().map(|count| count * count).sum();
    for (key, values) in sample {
        let weight = wanted.get(key).unwrap_or(&0.0) + unseen_share;
        expected += weight * mean(values)?;
        squared_weights += weight * weight;
    }
    let freedom = questions - 1.0 + ASSUMED_VALUES;
    let error = variation(sample)? * squared_weights.sqrt() / wanted.values().sum::<f64>();
    let students_t = StudentsT::new(0.0, 1.0, freedom).ok()?;
    let factor = (error * quantile(&students_t, END, 3.0, [0.0, 100.0])).exp();
    Some(if expected > 0.0 {
        Range {
            low: expected / factor,
            expected,
            high: expected * factor,
        }
    } else {
        Range::default()
    })
}

/// The standard deviation of one value, as a share of the mean.
fn variation<K>(sample: &BTreeMap<K, Vec<f64>>) -> Option<f64> {
    let values: Vec<f64> = sample.values().flatten().copied().collect();
    let centre = mean(&values)?;
    let squares: f64 = values.iter().map(|it| (it / centre - 1.0).powi(2)).sum();
    let seen = squares / (values.len() as f64 - 1.0).max(1.0);
    let freedom = sample.len() as f64 - 1.0;
    let assumed = ASSUMED_VARIATION.powi(2);
    let pooled = (seen * freedom + assumed * ASSUMED_VALUES) / (freedom + ASSUMED_VALUES);
    Some(seen.max(pooled).sqrt())
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, LogNormal};

    use super::*;

    fn one_each(values: &[f64]) -> BTreeMap<usize, Vec<f64>> {
        values
            .iter()
            .map(|value| vec![*value])
            .enumerate()
            .collect()
    }

    fn once(questions: std::ops::Range<usize>) -> BTreeMap<usize, f64> {
        questions.map(|question| (question, 1.0)).collect()
    }

    #[test]
    fn a_known_question_takes_its_own_mean_and_another_the_mean_of_all() {
        let sample = BTreeMap::from([(0, vec![1.0, 3.0]), (1, vec![10.0])]);
        let expected = |wanted| project(&sample, &wanted).unwrap().expected;
        assert_eq!(expected(BTreeMap::from([(0, 3.0)])), 6.0);
        assert_eq!(expected(BTreeMap::from([(0, 1.0), (7, 2.0)])), 14.0);
    }

    #[test]
    fn nothing_costs_nothing_and_no_sample_gives_no_range() {
        let nothing = Some(Range::default());
        assert_eq!(project(&one_each(&[]), &once(0..0)), nothing);
        assert_eq!(project(&one_each(&[0.0, 0.0]), &once(0..5)), nothing);
        assert_eq!(project(&one_each(&[]), &once(0..5)), None);
    }

    #[test]
    fn equal_values_leave_a_range_that_narrows_with_their_number() {
        let high = |seen| {
            let range = project(&one_each(&vec![1.0; seen]), &once(1000..1100));
            range.unwrap().high
        };
        assert!(high(1) > high(5) && high(5) > high(100) && high(100) > 100.0);
        assert!(high(100) < 105.0);
    }

    #[test]
    fn the_range_holds_nine_in_ten_totals_of_long_tailed_costs() {
        let mut random = fastrand::Rng::with_seed(1);
        for sigma in [0.5, 1.0] {
            let costs = LogNormal::new(0.0, sigma).unwrap();
            for (seen, wanted) in [(2, 50), (5, 5), (5, 100), (20, 100)] {
                let mut held = 0;
                for _ in 0..1000 {
                    let draws = (0..seen + wanted).map(|_| costs.inverse_cdf(random.f64()));
                    let values: Vec<f64> = draws.collect();
                    let sample = one_each(&values[..seen]);
                    let range = project(&sample, &once(seen..seen + wanted)).unwrap();
                    let total: f64 = values[seen..].iter().sum();
                    held += usize::from((range.low..=range.high).contains(&total));
                }
                assert!(held >= 900, "{held} for {sigma}, {seen} and {wanted}");
            }
        }
    }
}

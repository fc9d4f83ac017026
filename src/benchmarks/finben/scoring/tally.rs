//! Counts of gold and predicted labels, and the classification metrics that follow from them.

use std::collections::BTreeMap;

use crate::base::stats::{mean, share};

#[derive(Default)]
pub struct Tally<'a> {
    labels: BTreeMap<&'a str, Counts>,
    count: usize,
}

/// How often one label is gold, predicted, and both.
#[derive(Default)]
struct Counts {
    gold: usize,
    predicted: usize,
    right: usize,
}

impl Counts {
    fn f1_times(&self, weight: f64) -> f64 {
        weight * 2.0 * self.right as f64 / (self.gold + self.predicted) as f64
    }
}

impl<'a> Tally<'a> {
    pub fn add(&mut self, gold: &'a str, predicted: Option<&'a str>) {
        self.count += 1;
        let counts = self.labels.entry(gold).or_default();
        counts.gold += 1;
        counts.right += usize::from(predicted == Some(gold));
        if let Some(predicted) = predicted {
            self.labels.entry(predicted).or_default().predicted += 1;
        }
    }

    /// Only the labels that are ever gold count as classes.
    fn classes(&self) -> impl Iterator<Item = &Counts> {
        self.labels.values().filter(|counts| counts.gold > 0)
    }

    fn sum(&self, term: impl Fn(&Counts) -> usize) -> usize {
        self.classes().map(term).sum()
    }

    fn right(&self) -> usize {
        self.sum(|class| class.right)
    }

    pub fn accuracy(&self) -> Option<f64> {
        share(self.right(), self.count)
    }

    pub fn weighted_f1(&self) -> Option<f64> {
        if self.count == 0 {
            return None;
        }
        let weighted = self
            .classes()
            .map(|class| class.f1_times(class.gold as f64));
        Some(weighted.sum::<f64>() / self.count as f64)
    }

    pub fn macro_f1(&self) -> Option<f64> {
        let scores: Vec<f64> = self.classes().map(|class| class.f1_times(1.0)).collect();
        mean(&scores)
    }

    pub fn micro_f1(&self) -> Option<f64> {
        let predicted = self.sum(|class| class.predicted);
        share(2 * self.right(), self.count + predicted)
    }

    /// Matthews' correlation coefficient. Every other prediction, and none, are one extra class.
    pub fn mcc(&self) -> Option<f64> {
        if self.count == 0 {
            return None;
        }
        let count = self.count as f64;
        let others = count - self.sum(|class| class.predicted) as f64;
        let predicted_squares = self.sum(|class| class.predicted.pow(2)) as f64;
        let gold_squares = self.sum(|class| class.gold.pow(2)) as f64;
        let products = self.sum(|class| class.gold * class.predicted) as f64;
        let covariance = self.right() as f64 * count - products;
        let spread =
            (count * count - predicted_squares - others * others) * (count * count - gold_squares);
        Some(if spread > 0.0 {
            covariance / spread.sqrt()
        } else {
            0.0
        })
    }
}

//! Statistics. Where the data cannot give a figure, the result is `None`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::blob::fingerprint;

/// The normal quantile for a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

pub fn group<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> BTreeMap<K, Vec<T>> {
    let mut groups = BTreeMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

/// The mean of each group of values that share a key.
pub fn means<K: Ord + Copy>(values: impl IntoIterator<Item = (K, f64)>) -> Vec<f64> {
    let mut groups = BTreeMap::<K, Vec<f64>>::new();
    for (key, value) in values {
        groups.entry(key).or_default().push(value);
    }
    groups.values().filter_map(|values| mean(values)).collect()
}

pub fn mean(values: &[f64]) -> Option<f64> {
    // `sum` starts from -0.0, which a report would show.
    let total = values.iter().fold(0.0, |total, value| total + value);
    (!values.is_empty()).then(|| total / values.len() as f64)
}

pub fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The sample standard deviation.
pub fn deviation(values: &[f64]) -> Option<f64> {
    let centre = mean(values).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    let deviation = (squares / (values.len() - 1) as f64).sqrt();
    // Equal values can differ in their last bit, which is no spread.
    Some(if deviation < centre.abs() * 1e-13 {
        0.0
    } else {
        deviation
    })
}

pub fn standard_error(values: &[f64]) -> Option<f64> {
    Some(deviation(values)? / (values.len() as f64).sqrt())
}

/// Holm's step-down correction, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|a, b| p_values[*a].total_cmp(&p_values[*b]));
    let mut adjusted = vec![0.0; order.len()];
    let mut highest = 0.0_f64;
    for (rank, index) in order.iter().enumerate() {
        highest = highest
            .max(p_values[*index] * (order.len() - rank) as f64)
            .min(1.0);
        adjusted[*index] = highest;
    }
    adjusted
}

/// Wilson's 95% interval for a share.
pub fn wilson(part: usize, whole: usize) -> Option<[f64; 2]> {
    let share = share(part, whole)?;
    let count = whole as f64;
    let centre = share + Z * Z / (2.0 * count);
    let shrink = 1.0 + Z * Z / count;
    let margin = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    Some([
        ((centre - margin) / shrink).max(0.0),
        ((centre + margin) / shrink).min(1.0),
    ])
}

/// Cohen's kappa for a two-by-two table of counts, with its large-sample 95% interval (Fleiss, Cohen and Everitt).
pub fn cohen_kappa(table: [[usize; 2]; 2]) -> Option<(f64, [f64; 2])> {
    let count = table.iter().flatten().sum::<usize>() as f64;
    let cell = |row: usize, column: usize| table[row][column] as f64 / count;
    let row = |at| cell(at, 0) + cell(at, 1);
    let column = |at| cell(0, at) + cell(1, at);
    let chance = row(0) * column(0) + row(1) * column(1);
    let kappa = Some((cell(0, 0) + cell(1, 1) - chance) / (1.0 - chance))
        .filter(|kappa| kappa.is_finite())?;
    let agreeing: f64 = (0..2)
        .map(|at| cell(at, at) * (1.0 - (row(at) + column(at)) * (1.0 - kappa)).powi(2))
        .sum();
    let differing: f64 = (0..2)
        .map(|at| cell(at, 1 - at) * (column(at) + row(1 - at)).powi(2) * (1.0 - kappa).powi(2))
        .sum();
    let variance = (agreeing + differing - (kappa - chance * (1.0 - kappa)).powi(2))
        / ((1.0 - chance).powi(2) * count);
    let margin = Z * variance.max(0.0).sqrt();
    Some((
        kappa,
        [(kappa - margin).max(-1.0), (kappa + margin).min(1.0)],
    ))
}

/// Fleiss' kappa, from how many of `raters` said yes to each item.
pub fn fleiss_kappa(yeses: &[usize], raters: usize) -> Option<f64> {
    let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
    let agreeing = |yes: &usize| (pairs(*yes) + pairs(raters - yes)) / pairs(raters);
    let agreement = mean(&yeses.iter().map(agreeing).collect::<Vec<_>>())?;
    let yes = share(yeses.iter().sum(), yeses.len() * raters)?;
    let chance = yes * yes + (1.0 - yes) * (1.0 - yes);
    Some((agreement - chance) / (1.0 - chance)).filter(|kappa| kappa.is_finite())
}

/// Interpolated, as NumPy's is.
pub fn percentile(sorted: &[f64], share: f64) -> Option<f64> {
    let rank = share * sorted.len().checked_sub(1)? as f64;
    let below = sorted[rank.floor() as usize];
    let above = sorted[rank.ceil() as usize];
    Some(below + (above - below) * rank.fract())
}

/// The centre and the tail of some durations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    pub mean: Option<f64>,
    pub p50: Option<f64>,
    pub p95: Option<f64>,
}

impl Spread {
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        Self {
            mean: mean(&values),
            p50: percentile(&values, 0.5),
            p95: percentile(&values, 0.95),
        }
    }
}

/// `size` of `items`, in a random order that depends on `seed` alone, in every release.
pub fn sample<T>(items: Vec<T>, size: usize, seed: u64) -> Vec<T> {
    let mut drawn: Vec<(usize, T)> = items.into_iter().enumerate().collect();
    drawn.sort_by_cached_key(|(index, _)| fingerprint(&(seed, index)));
    drawn.into_iter().take(size).map(|(_, item)| item).collect()
}

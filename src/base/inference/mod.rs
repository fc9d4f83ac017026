//! Intervals and tests for scores, which lie between 0 and 1, and for their differences.

pub mod ppi;
pub mod projection;
#[cfg(test)]
mod simulation;

use statrs::distribution::{
    Beta, Binomial, Continuous, ContinuousCDF, Discrete, Normal, StudentsT,
};

use super::stats::{mean, standard_error};

/// A p below this is significant, and an interval misses this often.
pub const SIGNIFICANCE_LEVEL: f64 = 0.05;
/// With fewer questions than this, a t-test on bounded scores is not to be trusted.
pub const FEW_QUESTIONS: usize = 10;
/// Nor is it where fewer differences than this depart from the commonest one.
const FEW_DEPARTURES: usize = 6;
/// Student's interval misses too often where the mean's own skewness is above this.
const MOST_SKEW: f64 = 0.25;
/// Scores closer than this differ only by floating-point error.
pub const NEGLIGIBLE: f64 = 1e-12;

/// The 95% interval of the mean of two or more scores.
pub fn score_interval(scores: &[f64]) -> Option<[f64; 2]> {
    (scores.len() > 1).then(|| bounded_interval(scores, SIGNIFICANCE_LEVEL))
}

/// Gaffke's interval: each end allows for one more score, at that end of the scale. So it holds
/// where the sample has missed a rare score. On scores of 0 and 1 it is Clopper and Pearson's.
fn bounded_interval(scores: &[f64], level: f64) -> [f64; 2] {
    [
        reweighted_quantile(scores, 0.0, level / 2.0),
        reweighted_quantile(scores, 1.0, 1.0 - level / 2.0),
    ]
}

/// A quantile of the mean of `scores` and `extra` under uniformly random weights, by the beta
/// distribution that has the same mean and variance.
fn reweighted_quantile(scores: &[f64], extra: f64, share: f64) -> f64 {
    /// Past this the beta distribution is as good as normal, and its series converges poorly.
    const LARGEST_SHAPE: f64 = 2000.0;

    let count = scores.len() as f64 + 1.0;
    let centre = (scores.iter().sum::<f64>() + extra) / count;
    if !(NEGLIGIBLE..=1.0 - NEGLIGIBLE).contains(&centre) {
        return extra;
    }
    let mut squares = (extra - centre).powi(2);
    for score in scores {
        squares += (score - centre).powi(2);
    }
    let variance = squares / count / (count + 1.0);
    let size = centre * (1.0 - centre) / variance - 1.0;
    let if_normal = centre + Normal::standard().inverse_cdf(share) * variance.sqrt();
    match Beta::new(centre * size, (1.0 - centre) * size) {
        Ok(beta) if beta.shape_a().min(beta.shape_b()) < LARGEST_SHAPE => {
            quantile(&beta, share, if_normal, [0.0, 1.0])
        }
        _ => if_normal.clamp(0.0, 1.0),
    }
}

/// By Newton's method from `guess`, kept between `low` and `high`. statrs's own inverse is far
/// slower, and sets no limit on its steps.
fn quantile<D>(distribution: &D, share: f64, guess: f64, [mut low, mut high]: [f64; 2]) -> f64
where
    D: Continuous<f64, f64> + ContinuousCDF<f64, f64>,
{
    const MOST_STEPS: usize = 100;

    let mut at = guess;
    for _ in 0..MOST_STEPS {
        if at <= low || at >= high {
            at = low.midpoint(high);
        }
        let excess = distribution.cdf(at) - share;
        if excess.abs() < NEGLIGIBLE {
            break;
        } else if excess > 0.0 {
            high = at;
        } else {
            low = at;
        }
        at -= excess / distribution.ln_pdf(at).exp();
    }
    at.clamp(low, high)
}

/// The two-sided test that two models score alike, from their differences on the same questions.
pub struct PairedTest {
    differences: Vec<f64>,
    mean: f64,
    error: f64,
    students_t: StudentsT,
    /// The sample is too small or too uniform for the t-test, so p is from a permutation test.
    pub is_exact: bool,
    pub p_value: f64,
}

impl PairedTest {
    /// `None` with fewer than two differences.
    pub fn of(mut differences: Vec<f64>) -> Option<Self> {
        let error = standard_error(&differences)?;
        let mean = mean(&differences)?;
        let students_t = StudentsT::new(0.0, 1.0, differences.len() as f64 - 1.0).ok()?;
        differences.sort_by(f64::total_cmp);
        let groups = equal_groups(&differences);
        let departures = differences.len() - groups[0].len();
        let is_exact = differences.len() < FEW_QUESTIONS || departures < FEW_DEPARTURES;
        let p_value = if mean.abs() < NEGLIGIBLE {
            1.0
        } else if is_exact {
            permutation_p(groups[0], &groups[1..].concat())?
        } else {
            2.0 * students_t.sf((mean / error).abs())
        };
        Some(Self {
            differences,
            mean,
            error,
            students_t,
            is_exact,
            p_value: p_value.clamp(f64::MIN_POSITIVE, 1.0),
        })
    }

    /// The interval of the mean difference. It leaves out zero exactly when p is below `level`.
    pub fn interval(&self, level: f64) -> [f64; 2] {
        let mut ends = if self.suits_students_interval() {
            let margin = self.students_margin(level);
            [self.mean - margin, self.mean + margin]
        } else {
            let scaled: Vec<f64> = self.differences.iter().map(|it| (it + 1.0) / 2.0).collect();
            bounded_interval(&scaled, level).map(|end| 2.0 * end - 1.0)
        };
        let leaves_out_zero = ends[0] > 0.0 || ends[1] < 0.0;
        if leaves_out_zero != (self.p_value < level) {
            // The end that faces zero goes where a normal estimate with this p would have it.
            let z = |p: f64| Normal::standard().inverse_cdf(p / 2.0).abs();
            ends[self.end_facing_zero()] = self.mean * (1.0 - z(level) / z(self.p_value));
        }
        ends.map(|end| end.clamp(-1.0, 1.0))
    }

    /// About how large the mean difference must be for p to fall below `level`.
    pub fn threshold(&self, level: f64) -> f64 {
        let end = self.interval(level)[self.end_facing_zero()];
        (self.mean - end).abs().min(1.0)
    }

    /// About how many questions in all would bring p below `level` four times in five, if the
    /// true difference is the one seen. For one under a point, how many would show that it is.
    pub fn questions_needed(&self, level: f64) -> usize {
        const POWER: f64 = 0.8;
        const ONE_POINT: f64 = 0.01;

        let z = |share: f64| Normal::standard().inverse_cdf(share);
        let critical = z(1.0 - level / 2.0);
        let deviation = self.error * (self.differences.len() as f64).sqrt();
        let effect = self.mean.abs().max(ONE_POINT);
        // The second term is Guenther's allowance for Student's t.
        let mut needed =
            ((critical + z(POWER)) * deviation / effect).powi(2) + critical.powi(2) / 2.0;
        if self.mean.abs() < ONE_POINT {
            // With fewer, a set could miss the one question in a hundred on which they differ.
            needed = needed.max(-(level / 2.0).ln() / ONE_POINT);
        }
        needed.ceil() as usize
    }

    fn end_facing_zero(&self) -> usize {
        usize::from(self.mean < 0.0)
    }

    fn students_margin(&self, level: f64) -> f64 {
        let share = 1.0 - level / 2.0;
        let if_normal = Normal::standard().inverse_cdf(share);
        self.error * quantile(&self.students_t, share, if_normal, [0.0, 100.0])
    }

    /// Not where the sample is lopsided, or so tight that one unusual question would move the mean
    /// past the margin.
    fn suits_students_interval(&self) -> bool {
        if self.is_exact {
            return false;
        }
        let mut squares = 0.0;
        let mut cubes = 0.0;
        for difference in &self.differences {
            squares += (difference - self.mean).powi(2);
            cubes += (difference - self.mean).powi(3);
        }
        let skew_of_mean = cubes / f64::powf(squares, 1.5);
        let one_question = 1.0 / self.differences.len() as f64;
        skew_of_mean.abs() <= MOST_SKEW && self.students_margin(SIGNIFICANCE_LEVEL) >= one_question
    }
}

/// Sorted values in groups of equal ones, the largest group first.
fn equal_groups(sorted: &[f64]) -> Vec<&[f64]> {
    let mut groups: Vec<&[f64]> = sorted.chunk_by(|a, b| b - a < NEGLIGIBLE).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

/// The share of all ways to sign the differences whose sum is as far from zero as theirs. `equal`
/// ones are counted by the binomial, so only the few `others` are tried in every way.
fn permutation_p(equal: &[f64], others: &[f64]) -> Option<f64> {
    let mut sums = vec![0.0];
    for other in others {
        sums = sums
            .iter()
            .flat_map(|sum| [sum + other, sum - other])
            .collect();
    }
    let count = equal.len() as u64;
    let observed = (equal[0] * count as f64 + sums[0]).abs();
    let binomial = Binomial::new(0.5, count).ok()?;
    let mut as_far = 0.0;
    let mut all = 0.0;
    for flipped in 0..=count {
        let from_equal = equal[0] * (count as f64 - 2.0 * flipped as f64);
        let is_as_far = |sum: &&f64| (from_equal + **sum).abs() >= observed - 100.0 * NEGLIGIBLE;
        let chance = binomial.pmf(flipped);
        as_far += chance * sums.iter().filter(is_as_far).count() as f64;
        all += chance * sums.len() as f64;
    }
    Some(as_far / all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near(found: f64, expected: f64) {
        assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
    }

    fn repeated(groups: &[(f64, usize)]) -> Vec<f64> {
        let values = groups.iter().map(|(value, count)| vec![*value; *count]);
        values.flatten().collect()
    }

    #[test]
    fn the_questions_needed_are_those_of_the_power_tables() {
        let needed = |groups: &[(f64, usize)]| {
            let test = PairedTest::of(repeated(groups)).unwrap();
            test.questions_needed(0.05)
        };
        // Cohen's d of 0.5 and 0.2, for which a paired t-test needs 34 and 199.
        assert_eq!(needed(&[(-0.1, 1), (0.1, 1), (0.3, 1)]), 34);
        assert_eq!(needed(&[(-0.6, 1), (-0.1, 1), (0.4, 1)]), 199);
        assert_eq!(needed(&[(0.0, 20)]), 369);
    }

    #[test]
    fn all_or_nothing_scores_get_clopper_and_pearsons_interval() {
        for (right, wrong, low, high) in [
            (0, 14, 0.0, 0.231_636),
            (12, 0, 0.735_352, 1.0),
            (5, 7, 0.151_652, 0.723_330),
        ] {
            let ends = score_interval(&repeated(&[(1.0, right), (0.0, wrong)])).unwrap();
            assert_near(ends[0], low);
            assert_near(ends[1], high);
        }
        assert_eq!(score_interval(&[0.5]), None);
    }

    #[test]
    fn small_and_uniform_samples_get_the_exact_p() {
        for (differences, p) in [
            (vec![-0.25, -0.25], 0.5),
            (vec![0.1, 0.2, 0.4, -0.3], 10.0 / 16.0),
            (repeated(&[(0.3 - 0.1, 6), (0.2, 6)]), 2.0 / 4096.0),
            (repeated(&[(1.0, 5), (0.0, 195)]), 2.0 / 32.0),
            (repeated(&[(1.0, 9), (-1.0, 3)]), 598.0 / 4096.0),
            (repeated(&[(0.0, 30)]), 1.0),
        ] {
            let test = PairedTest::of(differences).unwrap();
            assert!(test.is_exact);
            assert_near(test.p_value, p);
        }
    }

    #[test]
    fn an_interval_has_width_and_holds_its_mean_at_any_size() {
        for count in [2, 3, 50, 1_500, 40_000] {
            for common in [0.0, 1e-7, 0.01, 0.5, 0.999_999, 1.0] {
                for rare in [0.0, 1e-7, common, 1.0] {
                    let values = repeated(&[(common, count - 1), (rare, 1)]);
                    let centre = mean(&values).unwrap();
                    let of_scores = score_interval(&values).unwrap();
                    let of_differences = PairedTest::of(values).unwrap().interval(0.05);
                    for [low, high] in [of_scores, of_differences] {
                        assert!(
                            low <= centre && centre <= high && high - low > 1.0 / count as f64,
                            "{count} of {common} with {rare}: {low} to {high}"
                        );
                    }
                }
            }
        }
    }
}

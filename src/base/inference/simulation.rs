//! How often the intervals hold and the gate is wrong, on scores whose true mean is known.

use fastrand::Rng;

use super::{PairedTest, SIGNIFICANCE_LEVEL, score_interval};

const SAMPLES: usize = 1_000;
const QUESTIONS: [usize; 5] = [2, 6, 12, 27, 200];
/// The true scores of a candidate and its baseline.
const TRUTHS: [[f64; 2]; 6] = [
    [0.02, 0.02],
    [0.1, 0.9],
    [0.5, 0.5],
    [0.7, 0.5],
    [0.9, 0.9],
    [0.98, 0.02],
];

/// Draws one question's score, whose mean is the second argument.
type Shape = fn(&mut Rng, f64) -> f64;

fn all_or_nothing(random: &mut Rng, truth: f64) -> f64 {
    f64::from(random.f64() < truth)
}

fn share_passed(random: &mut Rng, chance: f64, tries: u32) -> f64 {
    let mut passed = 0.0;
    for _ in 0..tries {
        passed += all_or_nothing(random, chance);
    }
    passed / f64::from(tries)
}

fn mean_of_three_trials(random: &mut Rng, truth: f64) -> f64 {
    share_passed(random, truth, 3)
}

/// Eight checks, and a dealbreaker that makes a spike at 0.
fn partial_credit(random: &mut Rng, truth: f64) -> f64 {
    let chance = (1.0 + truth) / 2.0;
    all_or_nothing(random, truth / chance) * share_passed(random, chance, 8)
}

/// With a long tail away from the nearer end of the scale.
fn skewed(random: &mut Rng, truth: f64) -> f64 {
    if truth > 0.5 {
        return 1.0 - skewed(random, 1.0 - truth);
    }
    random.f64().powf(1.0 / truth - 1.0)
}

/// But for a rare 0, which most small samples miss.
fn nearly_constant(random: &mut Rng, truth: f64) -> f64 {
    let zeros = f64::min(0.03, (1.0 - truth) / 2.0);
    let usual = truth / (1.0 - zeros);
    let noise = (random.f64() - 0.5) * usual.min(1.0 - usual).min(0.1);
    all_or_nothing(random, 1.0 - zeros) * (usual + noise)
}

/// Shares of the samples.
#[derive(Debug)]
struct Rates {
    score_covered: f64,
    difference_covered: f64,
    false_alarms: f64,
}

fn simulate(shape: Shape, questions: usize, [candidate, baseline]: [f64; 2]) -> Rates {
    let mut random = Rng::with_seed(1);
    let holds = |[low, high]: [f64; 2], truth: f64| low <= truth && truth <= high;
    let mut scores_covered = 0;
    let mut differences_covered = 0;
    let mut false_alarms = 0;
    for _ in 0..SAMPLES {
        let mut scores = Vec::new();
        let mut differences = Vec::new();
        for _ in 0..questions {
            let score = shape(&mut random, candidate);
            scores.push(score);
            differences.push(score - shape(&mut random, baseline));
        }
        let test = PairedTest::of(differences).unwrap();
        let interval = test.interval(SIGNIFICANCE_LEVEL);
        let is_significant = test.p_value < SIGNIFICANCE_LEVEL;
        assert_eq!(is_significant, !holds(interval, 0.0));
        scores_covered += u32::from(holds(score_interval(&scores).unwrap(), candidate));
        differences_covered += u32::from(holds(interval, candidate - baseline));
        false_alarms += u32::from(is_significant && test.mean < 0.0 && candidate >= baseline);
    }
    let share = |count: u32| f64::from(count) / SAMPLES as f64;
    Rates {
        score_covered: share(scores_covered),
        difference_covered: share(differences_covered),
        false_alarms: share(false_alarms),
    }
}

/// `--nocapture` shows the rates.
fn assert_holds(shape: Shape) {
    for questions in QUESTIONS {
        for truths in TRUTHS {
            let rates = simulate(shape, questions, truths);
            println!("{questions} questions, {truths:?}: {rates:?}");
            assert!(rates.score_covered >= 0.93);
            assert!(rates.difference_covered >= 0.93);
            assert!(rates.false_alarms <= 0.05);
        }
    }
}

#[test]
fn on_all_or_nothing_scores() {
    assert_holds(all_or_nothing);
}

#[test]
fn on_means_of_three_trials() {
    assert_holds(mean_of_three_trials);
}

#[test]
fn on_partial_credit() {
    assert_holds(partial_credit);
}

#[test]
fn on_skewed_scores() {
    assert_holds(skewed);
}

#[test]
fn on_nearly_constant_scores() {
    assert_holds(nearly_constant);
}

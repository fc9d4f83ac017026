//! The correction against `ppi-python`, and how often its interval holds under a biased jury.

use fastrand::Rng;
use serde::Deserialize;

use super::{Correction, Episode, Score};
use crate::base::inference::score_interval;
use crate::base::stats::means;

/// One trial of each question. People scored the first few.
fn one_trial(people: &[f64], jury: &[f64]) -> Vec<Episode> {
    let episode = |(question, &jury): (usize, &f64)| Episode {
        question,
        score: match people.get(question) {
            Some(&people) => Score::Labelled { people, jury },
            None => Score::Unlabelled { jury },
        },
    };
    jury.iter().enumerate().map(episode).collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn with_one_trial_it_equals_ppi_python() {
    #[derive(Deserialize)]
    struct Recorded {
        people: Vec<f64>,
        jury: Vec<f64>,
        mean: f64,
        ci95: [f64; 2],
    }

    let recorded = include_str!("../../../../tests/python/ppi_python.jsonl");
    assert_eq!(recorded.lines().count(), 60);
    for line in recorded.lines() {
        let case: Recorded = serde_json::from_str(line).unwrap();
        let ours = Correction::of(&one_trial(&case.people, &case.jury)).unwrap();
        let [low, high] = ours.interval().unwrap();
        assert_near(ours.mean, case.mean);
        assert_near(low, case.ci95[0]);
        assert_near(high, case.ci95[1]);
    }
}

#[test]
fn a_jury_that_adds_nothing_leaves_the_labels_mean() {
    let people = [1.0, 0.0, 0.5, 1.0];
    for jury in [&[1.0; 9][..], &[1.0, 0.0, 0.0, 1.0]] {
        let correction = Correction::of(&one_trial(&people, jury)).unwrap();
        assert_near(correction.mean, 0.625);
    }
}

#[test]
fn too_few_or_equal_labels_claim_no_certainty() {
    let of = |people: &[f64]| Correction::of(&one_trial(people, &[1.0; 30]));
    assert!(of(&[]).is_none());
    assert_eq!(of(&[1.0]).unwrap().interval(), None);
    let perfect = || of(&[1.0; 12]).unwrap();
    let [low, high] = perfect().interval().unwrap();
    assert!((0.73..0.74).contains(&low) && high == 1.0);
    let difference = perfect().minus(&perfect());
    assert_eq!(difference.interval(), Some([low - 1.0, 1.0 - low]));
}

#[test]
fn unanswered_episodes_count_as_zero_and_every_question_weighs_the_same() {
    let mut episodes = one_trial(&[1.0, 0.5], &[1.0, 1.0]);
    episodes.extend(
        [Episode {
            question: 2,
            score: Score::Unanswered,
        }; 3],
    );
    assert_near(Correction::of(&episodes).unwrap().mean, 0.5);
}

const SAMPLES: u32 = 1_000;
/// The share of episodes that reach a limit.
const UNANSWERED: f64 = 0.05;

#[derive(Debug, Clone, Copy)]
struct Design {
    questions: usize,
    trials: usize,
    checks: u32,
    labelled: usize,
}

/// A model's chance of passing a check is `skill` times a number from 0 to 1 that belongs to the
/// question. The jury fails 5% of right checks, and passes wrong ones on a share `leniency` of the
/// questions, so that both scores and mistakes are alike across trials.
#[derive(Clone, Copy)]
struct Model {
    skill: f64,
    leniency: f64,
}

impl Model {
    fn truth(self) -> f64 {
        (1.0 - UNANSWERED) * self.skill * 2.0 / 3.0
    }

    /// `order` holds each episode's question and its ease, in the order of the draw.
    fn play(self, order: &[(usize, f64)], design: Design, random: &mut Rng) -> Vec<Episode> {
        let is_lenient =
            Vec::from_iter((0..design.questions).map(|_| random.f64() < self.leniency));
        let mut labelled = 0;
        let mut episodes = Vec::new();
        for &(question, ease) in order {
            let mut people = 0.0;
            let mut jury = 0.0;
            for _ in 0..design.checks {
                let is_right = random.f64() < self.skill * ease;
                let passes = is_lenient[question] || (is_right && random.f64() > 0.05);
                people += f64::from(is_right) / f64::from(design.checks);
                jury += f64::from(passes) / f64::from(design.checks);
            }
            let score = if random.f64() < UNANSWERED {
                Score::Unanswered
            } else if labelled < design.labelled {
                labelled += 1;
                Score::Labelled { people, jury }
            } else {
                Score::Unlabelled { jury }
            };
            episodes.push(Episode { question, score });
        }
        episodes
    }
}

fn uncorrected(episodes: &[Episode]) -> Option<[f64; 2]> {
    score_interval(&means(episodes.iter().map(|episode| match episode.score {
        Score::Labelled { jury, .. } | Score::Unlabelled { jury } => (episode.question, jury),
        Score::Unanswered => (episode.question, 0.0),
    })))
}

/// The shares of samples in which each interval held the truth.
#[derive(Debug, Default)]
struct Coverage {
    corrected: f64,
    difference: f64,
    uncorrected: f64,
}

fn simulate(design: Design) -> Coverage {
    let [flattered, rival] =
        [(0.8, 0.4), (0.9, 0.1)].map(|(skill, leniency)| Model { skill, leniency });
    let mut random = Rng::with_seed(1);
    let mut coverage = Coverage::default();
    let held = |interval: Option<[f64; 2]>, truth: f64| {
        let [low, high] = interval.unwrap();
        f64::from(low <= truth && truth <= high) / f64::from(SAMPLES)
    };
    for _ in 0..SAMPLES {
        let mut order = Vec::new();
        for question in 0..design.questions {
            order.extend(vec![(question, random.f64().sqrt()); design.trials]);
        }
        random.shuffle(&mut order);
        let episodes = flattered.play(&order, design, &mut random);
        let ours = Correction::of(&episodes).unwrap();
        let theirs = Correction::of(&rival.play(&order, design, &mut random)).unwrap();
        coverage.uncorrected += held(uncorrected(&episodes), flattered.truth());
        coverage.corrected += held(ours.interval(), flattered.truth());
        let lead = flattered.truth() - rival.truth();
        coverage.difference += held(ours.minus(&theirs).interval(), lead);
    }
    coverage
}

/// `--nocapture` shows the rates.
#[test]
fn under_a_biased_jury_only_the_corrected_interval_holds() {
    for (questions, trials, checks, labelled) in [
        (200, 1, 4, 50),
        (50, 3, 4, 30),
        (50, 3, 1, 50),
        (27, 3, 4, 30),
        (30, 8, 4, 100),
    ] {
        let design = Design {
            questions,
            trials,
            checks,
            labelled,
        };
        let coverage = simulate(design);
        println!("{design:?}: {coverage:.3?}");
        assert!(coverage.corrected >= 0.93 && coverage.difference >= 0.93);
        assert!(coverage.uncorrected < 0.6);
    }
}

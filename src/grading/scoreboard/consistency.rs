//! How All-Pass changes when a question is tried several times: pass@k and pass^k.

use crate::base::stats::{group, mean};
use crate::grading::Scored;

/// Each list is for k from 1 to the number of trials.
pub struct Consistency {
    pub pass_at_k: Vec<Option<f64>>,
    pub pass_all_k: Vec<Option<f64>>,
}

/// One question's trials whose All-Pass is decided.
#[derive(Clone, Copy)]
struct Trials {
    scored: usize,
    passed: usize,
}

impl Consistency {
    pub fn of(episodes: &[&Scored], trials: u32) -> Self {
        let decided = episodes.iter().filter_map(|episode| {
            let has_passed = episode.score?.all_pass.value()? == 1.0;
            Some((episode.id.question, has_passed))
        });
        let mut questions = Vec::new();
        for results in group(decided, |(question, _)| *question).into_values() {
            questions.push(Trials {
                scored: results.len(),
                passed: results.iter().filter(|(_, has_passed)| *has_passed).count(),
            });
        }
        let for_each_k = |chance: fn(Trials, usize) -> f64| {
            (1..=trials as usize)
                .map(|k| over_questions(&questions, k, chance))
                .collect()
        };
        Self {
            pass_at_k: for_each_k(Trials::any_passes),
            pass_all_k: for_each_k(Trials::all_pass),
        }
    }
}

/// The mean over the questions that have `k` scored trials. `None` if those are fewer than half,
/// since it would then measure the choice of questions.
fn over_questions(questions: &[Trials], k: usize, chance: fn(Trials, usize) -> f64) -> Option<f64> {
    let chances: Vec<f64> = questions
        .iter()
        .filter(|trials| trials.scored >= k)
        .map(|trials| chance(*trials, k))
        .collect();
    mean(&chances).filter(|_| 2 * chances.len() >= questions.len())
}

impl Trials {
    fn any_passes(self, k: usize) -> f64 {
        1.0 - all_among(self.scored - self.passed, self.scored, k)
    }

    fn all_pass(self, k: usize) -> f64 {
        all_among(self.passed, self.scored, k)
    }
}

/// The chance that `k` draws from `whole` all fall in `part`: C(part, k) / C(whole, k). It is
/// worked out as a product, since the binomials themselves overflow.
fn all_among(part: usize, whole: usize, k: usize) -> f64 {
    (0..k)
        .map(|drawn| part.saturating_sub(drawn) as f64 / (whole - drawn) as f64)
        .product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimates_equal_a_count_over_every_choice_of_trials() {
        for scored in 1..=8 {
            for passed in 0..=scored {
                for k in 1..=scored {
                    let choices =
                        || (0_u32..1 << scored).filter(|set| set.count_ones() as usize == k);
                    let passes = (1_u32 << passed) - 1;
                    let share = |count: usize| count as f64 / choices().count() as f64;
                    let any = share(choices().filter(|set| set & passes != 0).count());
                    let all = share(choices().filter(|set| set & !passes == 0).count());
                    let trials = Trials { scored, passed };
                    assert!((trials.any_passes(k) - any).abs() < 1e-12);
                    assert!((trials.all_pass(k) - all).abs() < 1e-12);
                }
            }
        }
    }
}

//! FinMem's layered memory: what is kept fades, and what led to profit is promoted.

use crate::base::blob::fingerprint;

pub struct Layer {
    pub title: &'static str,
    /// What a new memory's importance may be, and the chance of each.
    importances: [f64; 3],
    chances: [f64; 3],
    /// The days over which recency falls to 1/e.
    recency_days: f64,
    /// The share of its importance that a memory keeps each day.
    decay: f64,
}

const LONG_TERM: Layer = Layer {
    title: "Long-term memories",
    importances: [40.0, 60.0, 80.0],
    chances: [0.05, 0.15, 0.8],
    recency_days: 365.0,
    decay: 0.988,
};
pub const LAYERS: [Layer; 4] = [
    Layer {
        title: "Short-term memories",
        importances: [50.0, 70.0, 90.0],
        chances: [0.5, 0.45, 0.05],
        recency_days: 3.0,
        decay: 0.92,
    },
    Layer {
        title: "Mid-term memories",
        importances: [40.0, 60.0, 80.0],
        chances: [0.05, 0.8, 0.15],
        recency_days: 90.0,
        decay: 0.967,
    },
    LONG_TERM,
    Layer {
        title: "Your earlier reflections",
        ..LONG_TERM
    },
];
pub const REFLECTION: usize = 3;
/// The importance at which a memory belongs in the mid-term layer, and in the long-term one.
const THRESHOLDS: [f64; 2] = [60.0, 80.0];
/// A memory that falls below either is forgotten.
const LEAST_RECENCY: f64 = 0.05;
const LEAST_IMPORTANCE: f64 = 5.0;
const IMPORTANCE_PER_CREDIT: f64 = 5.0;

impl Layer {
    /// `uniform` is a random number from 0 up to 1.
    fn first_importance(&self, mut uniform: f64) -> f64 {
        for (importance, chance) in self.importances.into_iter().zip(self.chances) {
            uniform -= chance;
            if uniform < 0.0 {
                return importance;
            }
        }
        self.importances[2]
    }
}

#[derive(Debug)]
pub struct Memory {
    pub id: usize,
    pub text: String,
    layer: usize,
    /// To the agent's description of itself, which is the only query. Unknown until the next
    /// ranking.
    pub similarity: Option<f64>,
    importance: f64,
    /// In trading days.
    age: f64,
    /// The sum of the feedback that it has had.
    credit: f64,
}

pub struct Memories {
    pub all: Vec<Memory>,
    stored: usize,
    seed: String,
}

impl Memory {
    fn recency(&self) -> f64 {
        (-self.age / LAYERS[self.layer].recency_days).exp()
    }

    fn retrieval_score(&self) -> f64 {
        self.similarity.unwrap_or(0.0) + self.recency() + self.importance.min(100.0) / 100.0
    }

    /// Moves it to the layer that its importance earns. A promotion makes it recent again.
    fn change_layer(&mut self) {
        let earned = THRESHOLDS
            .iter()
            .filter(|threshold| self.importance >= **threshold)
            .count();
        if earned > self.layer {
            self.age = 0.0;
        }
        self.layer = earned;
    }
}

impl Memories {
    pub fn new(seed: String) -> Self {
        Self {
            all: Vec::new(),
            stored: 0,
            seed,
        }
    }

    pub fn store(&mut self, layer: usize, text: String) {
        self.stored += 1;
        let hash = fingerprint(&(&self.seed, self.stored));
        let bits = u32::from_str_radix(&hash[..8], 16).unwrap_or(0);
        let importance = LAYERS[layer].first_importance(f64::from(bits) / 2_f64.powi(32));
        self.all.push(Memory {
            id: self.stored,
            text,
            layer,
            similarity: None,
            importance,
            age: 0.0,
            credit: 0.0,
        });
    }

    /// A layer's best. Every memory is a candidate: the reference's shortlist takes the least
    /// important, by mistake.
    pub fn recall(&self, layer: usize, most: usize) -> Vec<&Memory> {
        let mut found: Vec<&Memory> = self
            .all
            .iter()
            .filter(|memory| memory.layer == layer)
            .collect();
        found.sort_by(|one, other| other.retrieval_score().total_cmp(&one.retrieval_score()));
        found.truncate(most);
        found
    }

    pub fn feed_back(&mut self, cited: &[usize], sign: f64) {
        for memory in &mut self.all {
            if cited.contains(&memory.id) {
                memory.credit += sign;
                memory.importance += IMPORTANCE_PER_CREDIT * memory.credit;
            }
        }
    }

    /// Decay, then purging, then moves between layers.
    pub fn end_day(&mut self) {
        for memory in &mut self.all {
            memory.age += 1.0;
            memory.importance *= LAYERS[memory.layer].decay;
        }
        self.all.retain(|memory| {
            memory.recency() >= LEAST_RECENCY && memory.importance >= LEAST_IMPORTANCE
        });
        for memory in &mut self.all {
            if memory.layer != REFLECTION {
                memory.change_layer();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(layer: usize, importance: f64) -> Memories {
        let mut memories = Memories::new(String::new());
        memories.store(layer, "text".into());
        memories.all[0].importance = importance;
        memories
    }

    #[test]
    fn first_importances_follow_their_chances() {
        let mut memories = Memories::new("seed".into());
        for _ in 0..4000 {
            memories.store(0, String::new());
        }
        // In percent, to the nearest five.
        let shares = [50.0, 70.0, 90.0].map(|importance| {
            let drawn = memories.all.iter().filter(|it| it.importance == importance);
            (drawn.count() as f64 / 200.0).round() * 5.0
        });
        assert_eq!(shares, [50.0, 45.0, 5.0]);
    }

    #[test]
    fn memories_fade_move_and_are_purged() {
        let layers = |mut memories: Memories, days: usize| {
            let mut layers = Vec::new();
            for _ in 0..days {
                memories.end_day();
                layers.push(memories.all.first().map(|memory| memory.layer));
            }
            layers
        };
        // Recency in the short-term layer is e^-3 after nine days, which is under 0.05.
        assert_eq!(layers(holding(0, 50.0), 9)[7..], [Some(0), None]);
        // 70 becomes 64.4, 62.3, 60.2 and 58.2.
        assert_eq!(layers(holding(0, 70.0), 4), [1, 1, 1, 0].map(Some));
        assert_eq!(layers(holding(0, 90.0), 1), [Some(2)]);
        assert_eq!(layers(holding(REFLECTION, 40.0), 1), [Some(REFLECTION)]);
    }

    #[test]
    fn feedback_compounds() {
        let mut memories = holding(0, 50.0);
        memories.feed_back(&[1], 1.0);
        memories.feed_back(&[1], 1.0);
        assert_eq!(memories.all[0].importance, 65.0);
    }
}

//! FinMem's layered memory: what is kept fades, and what led to profit is promoted.

/// Its title, the chances of each first importance, the days over which recency falls to 1/e, and the daily decay.
type Layer = (&'static str, [(f64, f64); 3], f64, f64);

const LASTING: [(f64, f64); 3] = [(40.0, 0.05), (60.0, 0.15), (80.0, 0.8)];
pub const LAYERS: [Layer; 4] = [
    (
        "Short-term memories",
        [(50.0, 0.5), (70.0, 0.45), (90.0, 0.05)],
        3.0,
        0.92,
    ),
    (
        "Mid-term memories",
        [(40.0, 0.05), (60.0, 0.8), (80.0, 0.15)],
        90.0,
        0.967,
    ),
    ("Long-term memories", LASTING, 365.0, 0.988),
    ("Your earlier reflections", LASTING, 365.0, 0.988),
];
pub const REFLECTION: usize = 3;
/// The importance at which a memory belongs in the mid-term layer, and in the long-term one.
const THRESHOLDS: [f64; 2] = [60.0, 80.0];

#[derive(Debug)]
pub struct Memory {
    pub id: usize,
    pub text: String,
    layer: usize,
    /// To the agent's description of itself, which is the only query. Unknown until the next ranking.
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
        (-self.age / LAYERS[self.layer].2).exp()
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
        let mut roll = f64::from(
            u32::from_str_radix(
                &crate::base::blob::fingerprint(&(&self.seed, self.stored))[..8],
                16,
            )
            .unwrap_or(0),
        ) / 2_f64.powi(32);
        let drawn = LAYERS[layer].1.into_iter().find(|(_, chance)| {
            roll -= chance;
            roll < 0.0
        });
        let importance = drawn.unwrap_or(LAYERS[layer].1[2]).0;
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

    /// A layer's best. Every memory is a candidate: the reference's shortlist takes the least important, by mistake.
    pub fn recall(&self, layer: usize, most: usize) -> Vec<&Memory> {
        let rank = |memory: &Memory| {
            memory.similarity.unwrap_or(0.0)
                + memory.recency()
                + memory.importance.min(100.0) / 100.0
        };
        let mut found: Vec<&Memory> = self
            .all
            .iter()
            .filter(|memory| memory.layer == layer)
            .collect();
        found.sort_by(|one, other| rank(other).total_cmp(&rank(one)));
        found.truncate(most);
        found
    }

    pub fn feed_back(&mut self, cited: &[usize], sign: f64) {
        for memory in self
            .all
            .iter_mut()
            .filter(|memory| cited.contains(&memory.id))
        {
            memory.credit += sign;
            memory.importance += 5.0 * memory.credit;
        }
    }

    /// Decay, then purging, then two passes of moves between layers.
    pub fn end_day(&mut self) {
        for memory in &mut self.all {
            (memory.age, memory.importance) =
                (memory.age + 1.0, memory.importance * LAYERS[memory.layer].3);
        }
        self.all
            .retain(|memory| memory.recency() >= 0.05 && memory.importance >= 5.0);
        for memory in self
            .all
            .iter_mut()
            .filter(|memory| memory.layer != REFLECTION)
        {
            let due = THRESHOLDS
                .iter()
                .filter(|threshold| memory.importance >= **threshold)
                .count();
            (memory.age, memory.layer) = (if due > memory.layer { 0.0 } else { memory.age }, due);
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
        (0..4000).for_each(|_| memories.store(0, String::new()));
        let shares = [50.0, 70.0, 90.0].map(|importance| {
            (memories
                .all
                .iter()
                .filter(|it| it.importance == importance)
                .count() as f64
                / 200.0)
                .round()
                * 5.0
        });
        assert_eq!(shares, [50.0, 45.0, 5.0]);
    }

    #[test]
    fn memories_fade_move_and_are_purged() {
        let layers = |mut memories: Memories, days: usize| {
            (0..days)
                .map(|_| (memories.end_day(), memories.all.first().map(|it| it.layer)).1)
                .collect::<Vec<_>>()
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
        (0..2).for_each(|_| memories.feed_back(&[1], 1.0));
        assert_eq!(memories.all[0].importance, 65.0);
    }
}

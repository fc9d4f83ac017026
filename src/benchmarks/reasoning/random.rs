//! Random numbers from BLAKE3, so that a seed gives the same problems in every release and on every
//! machine.

pub struct Random(blake3::OutputReader);

impl Random {
    pub fn new(seed: &str) -> Self {
        Self(blake3::Hasher::new().update(seed.as_bytes()).finalize_xof())
    }

    /// One of `low`, `low + step`, … `high`.
    pub fn draw(&mut self, low: f64, high: f64, step: f64) -> f64 {
        let mut bytes = [0; 8];
        self.0.fill(&mut bytes);
        let choices = ((high - low) / step).round() as u64 + 1;
        let steps = u64::from_le_bytes(bytes) % choices;
        // Adding zero turns a negative zero into a plain one.
        ((low + steps as f64 * step) * 1e6).round() / 1e6 + 0.0
    }

    pub fn draw_several<const N: usize>(&mut self, low: f64, high: f64, step: f64) -> [f64; N] {
        std::array::from_fn(|_| self.draw(low, high, step))
    }
}

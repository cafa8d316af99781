//! What a run is worth, given only the mean and the sd at its own point. All are logarithms.

use crate::inputs::normal::log_improvement;

/// The gain that a run is expected to bring, for an output in its latent units.
#[derive(Clone, Copy, Debug)]
pub enum Gain {
    /// The sd.
    Spread,
    /// How far the output lies on the other side of this value from its mean.
    Crossing(f64),
}

impl Gain {
    /// Its log, up to a constant, given the mean and the function's sd.
    pub fn score(self, mean: f64, sd: f64) -> f64 {
        let sd = sd.max(1e-50);
        let lead = if let Self::Crossing(level) = self { -(mean - level).abs() } else { 0.0 };
        log_improvement((lead / sd).max(-1e100)).0 + sd.ln()
    }
}

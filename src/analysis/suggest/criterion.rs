//! What a run is worth, given only the mean and the sd at its own point. All are logarithms.

use crate::inputs::distribution::laplace_fraction;
use statrs::function::erf::erfc;
use std::f64::consts::{SQRT_2, TAU};

/// log h(z) and h'(z) / h(z), where h(z) = phi(z) + z Phi(z) is the mean of max(z + Z, 0).
pub fn log_improvement(z: f64) -> (f64, f64) {
    let log_density = -0.5 * (z * z + TAU.ln());
    if z > -3.0 {
        let probability = 0.5 * erfc(-z / SQRT_2);
        let mean = log_density.exp() + z * probability;
        return (mean.ln(), probability / mean);
    }
    // With t = -z, h / phi = 1 / (t c + 1) with no cancellation, and Phi / h = c.
    let c = laplace_fraction(z);
    (log_density - (1.0 - z * c).ln(), c)
}

/// The indices of some values, from the greatest down.
pub fn ranking(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_of_the_improvement_matches_quadrature_far_into_the_tail() {
        for z in [2.0, 0.0, -2.9, -3.1, -6.0, -40.0, -1e4_f64] {
            // h(z) / phi(z) is the integral over t > 0 of t exp(z t - t^2 / 2).
            let step = 1e-4 / z.abs().max(1.0);
            let term = |i: i32| f64::from(i) * step;
            let sum: f64 = (0..400_000).map(term).map(|t| t * (z * t - t * t / 2.0).exp()).sum();
            let expected = (sum * step).ln() - 0.5 * (z * z + TAU.ln());
            assert!((log_improvement(z).0 - expected).abs() < 1e-6, "z = {z}");
        }
    }
}

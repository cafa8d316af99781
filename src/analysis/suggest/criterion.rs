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
    /// How far `sign` times the output rises above `best`, if its sd is `trust` times that given.
    Improvement { sign: f64, best: f64, trust: f64 },
    /// How far the output lies on the other side of this value from its mean.
    Crossing(f64),
}

/// A gain, and what limits it.
#[derive(Clone, Copy, Debug)]
pub struct Criterion {
    /// The gain.
    pub gain: Gain,
    /// The sd of the noise on a run.
    pub noise: f64,
}

impl Criterion {
    /// The log of the gain, up to a constant, and its derivatives in the mean and in the function's
    /// sd.
    pub fn score(&self, mean: f64, sd: f64) -> (f64, [f64; 2]) {
        let sd = sd.max(1e-50);
        let (lead, slope) = match self.gain {
            Gain::Spread => (0.0, 0.0),
            Gain::Improvement { sign, best, trust } => ((sign * mean - best) / trust, sign / trust),
            Gain::Crossing(level) => (-(mean - level).abs(), (level - mean).signum()),
        };
        let z = (lead / sd).clamp(-1e100, 1e100);
        let (log_gain, rate) = log_improvement(z);
        // A noisy run resolves only 1 - noise / total of the gain (Huang et al. 2006).
        let total = sd.hypot(self.noise);
        let resolved = sd * sd / (total * (total + self.noise));
        let by_sd = (1.0 - z * rate + self.noise * (total + self.noise) / (total * total)) / sd;
        (log_gain + (sd * resolved).ln(), [slope * rate / sd, by_sd])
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

    #[test]
    fn derivatives_match_central_differences() {
        let gains = [
            Gain::Spread,
            Gain::Improvement { sign: -1.0, best: 0.2, trust: 0.5 },
            Gain::Crossing(0.1),
        ];
        for (gain, noise) in gains.into_iter().flat_map(|gain| [(gain, 0.0), (gain, 0.3)]) {
            for (mean, sd) in [(-0.5, 0.4), (0.7, 0.5), (3.0, 0.1)] {
                let score = |mean, sd| Criterion { gain, noise }.score(mean, sd);
                let changes = [(1e-6, 0.0), (0.0, 1e-6)]
                    .map(|(a, b)| (score(mean + a, sd + b).0 - score(mean - a, sd - b).0) / 2e-6);
                for (change, slope) in changes.into_iter().zip(score(mean, sd).1) {
                    assert!((change - slope).abs() < 1e-5 * (1.0 + slope.abs()), "{gain:?}");
                }
            }
        }
    }
}

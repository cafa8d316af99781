//! The standard normal distribution, with density phi and distribution function Phi.

use statrs::function::erf::{erfc, erfc_inv};
use std::f64::consts::{SQRT_2, TAU};

/// Below this z, [`laplace_fraction`] converges quickly, and takes the place of Phi.
const TAIL: f64 = -3.0;

/// log phi(z).
pub fn normal_log_density(z: f64) -> f64 {
    -0.5 * (z * z + TAU.ln())
}

/// Phi(z).
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z / SQRT_2)
}

/// The inverse of Phi.
pub fn normal_quantile(p: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * p)
}

/// The c in Laplace's continued fraction Phi / phi = 1 / (t + 1 / c), where t = -z and
/// c = t + 2 / (t + 3 / ...).
fn laplace_fraction(z: f64) -> f64 {
    let depth = 8 + (400.0 / (z * z)) as u32;
    (2..=depth).rev().fold(-z, |c, k| f64::from(k) / c - z)
}

/// log Phi(z) and its derivative phi / Phi, however far into the tail.
pub fn normal_log_cdf(z: f64) -> (f64, f64) {
    if z > TAIL {
        let probability = normal_cdf(z);
        return (probability.ln(), normal_log_density(z).exp() / probability);
    }
    let rate = laplace_fraction(z).recip() - z;
    (normal_log_density(z) - rate.ln(), rate)
}

/// log h(z) and h'(z) / h(z), where h(z) = phi(z) + z Phi(z) is the mean of max(z + Z, 0).
pub fn log_improvement(z: f64) -> (f64, f64) {
    if z > TAIL {
        let probability = normal_cdf(z);
        let mean = normal_log_density(z).exp() + z * probability;
        return (mean.ln(), probability / mean);
    }
    // With t = -z, h / phi = 1 / (t c + 1) with no cancellation, and Phi / h = c.
    let c = laplace_fraction(z);
    (normal_log_density(z) - (1.0 - z * c).ln(), c)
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

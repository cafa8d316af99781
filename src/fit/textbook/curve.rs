//! Finds an input whose curvature a model has missed.
//!
//! At a long length scale an input acts only through its slope. If its effect is a bowl or a wave
//! with no overall slope, the likelihood is flat or worse until the length is many times shorter,
//! so no descent finds it, and few restarts do. The model's residuals show it at once.

use crate::fit::plan::Plan;
use crate::gp::kernel::Factor;
use crate::numeric::simd::{add_scaled, dot};

/// The highest power that is looked for. Four take in a wave of up to two periods.
const DEGREE: usize = 4;
/// A power that keeps less of its squared length than this, beside the lower ones, is rounding:
/// the input has too few values to show it.
const ROUNDING: f64 = 1e-20;

/// Curvature that a model has left in its residuals.
#[derive(Clone, Copy)]
pub struct Curve {
    /// The factor along which it lies.
    pub factor: usize,
    /// Its chi-squared statistic, which is about the least that fitting it gains in -2 log L.
    pub score: f64,
}

/// The squared length of the part of `weights` along the powers of `x` beyond the first.
fn curved_part(x: &[f64], weights: &[f64]) -> f64 {
    let mut basis = vec![vec![(x.len() as f64).sqrt().recip(); x.len()]];
    while basis.len() <= DEGREE {
        let mut next = Vec::from_iter(basis[basis.len() - 1].iter().zip(x).map(|(p, x)| p * x));
        for lower in &basis {
            let share = dot(lower, &next);
            add_scaled(&mut next, -share, lower);
        }
        let square = dot(&next, &next);
        if square < ROUNDING {
            break;
        }
        basis.push(next.into_iter().map(|p| p / square.sqrt()).collect());
    }
    basis.iter().skip(2).map(|power| dot(power, weights).powi(2)).sum()
}

/// The factor along which the weights R^-1 (y - F beta) of the leading sites curve most, if they
/// curve by more than chance. The weights are the leave-one-out errors over their variances.
pub fn missed_curve(plan: &Plan, weights: &[f64]) -> Option<Curve> {
    let (sites, size) = (&plan.observed.layout.sites, weights.len());
    let variance = dot(weights, weights) / size as f64;
    let score = |factor: &Factor| {
        let scaled = |site| (sites[(site, factor.input)] - factor.centre) / factor.unit;
        curved_part(&Vec::from_iter((0..size).map(scaled)), weights) / variance
    };
    // Of noise, each score is chi-squared on three degrees, whose 5% point is 8 and whose tail
    // falls by about e for each 2 more. So the greatest passes this in about one fit in twenty.
    let chance = 8.0 + 2.0 * (plan.factors.len() as f64).ln();
    let numeric = plan.factors.iter().enumerate().filter(|(_, factor)| !factor.categorical);
    let scores = numeric.map(|(k, factor)| (k, score(factor))).filter(|&(_, score)| score > chance);
    scores.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(factor, score)| Curve { factor, score })
}

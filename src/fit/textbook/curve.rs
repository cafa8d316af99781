//! Finds an input whose curvature a model has missed.
//!
//! At a long length scale an input acts only through its slope. If its effect is a bowl or a wave
//! with no overall slope, the likelihood is flat or worse until the length is many times shorter,
//! so no descent finds it, and few restarts do. The model's residuals show it at once.

use crate::error::Result;
use crate::fit::plan::Plan;
use crate::gp::kernel::Factor;
use crate::numeric::linalg::polynomial_parts;
use crate::numeric::simd::dot;

/// The highest power that is looked for. Four take in a wave of up to two periods.
const DEGREE: i32 = 4;
/// Curvature that a model has left in its residuals.
#[derive(Clone, Copy)]
pub struct Curve {
    /// The factor along which it lies.
    pub factor: usize,
    /// Its chi-squared statistic, which is about the least that fitting it gains in -2 log L.
    pub score: f64,
}

/// The factor along which the weights R^-1 (y - F beta) of the leading sites curve most, if they
/// curve by more than chance. The weights are the leave-one-out errors over their variances.
pub fn missed_curve(plan: &Plan, weights: &[f64]) -> Result<Option<Curve>> {
    let (sites, size) = (&plan.observed.layout.sites, weights.len());
    let variance = dot(weights, weights) / size as f64;
    let score = |(k, factor): (usize, &Factor)| {
        let x = Vec::from_iter((0..size).map(|site| factor.in_ranges(sites[(site, factor.input)])));
        let parts = polynomial_parts(&x, DEGREE, &mut weights.to_vec())?;
        Ok(Curve {
            factor: k,
            score: parts.iter().skip(2).map(|part| part * part).sum::<f64>() / variance,
        })
    };
    // Of noise, each score is chi-squared on three degrees, whose 5% point is 8 and whose tail
    // falls by about e for each 2 more. So the greatest passes this in about one fit in twenty.
    let chance = 8.0 + 2.0 * (plan.factors.len() as f64).ln();
    let numeric = plan.factors.iter().enumerate().filter(|(_, factor)| !factor.categorical);
    let curves = numeric.map(score).collect::<Result<Vec<_>>>()?.into_iter();
    Ok(curves.filter(|curve| curve.score > chance).max_by(|a, b| a.score.total_cmp(&b.score)))
}

//! History matching: the share of the prior that the measurements do not rule out.

use super::likelihood::Likelihood;
use super::proposal::Proposal;
use crate::error::Result;
use crate::inputs::Sequence;
use crate::inputs::normal::{normal_cdf, normal_quantile};
use crate::numeric::exec::Exec;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// The points from the prior, and from around the posterior, which find a small share.
const POINTS: [usize; 2] = [512, 512];
/// The factors by which the posterior is widened for those.
const WIDER: [f64; 3] = [2.0, 4.0, 8.0];

/// The squared implausibility of so many values that is as rare as one value past 3 sds.
pub fn cutoff(count: usize) -> f64 {
    let law = ChiSquared::new(count as f64).expect("there is a measurement");
    law.inverse_cdf(1.0 - 2.0 * normal_cdf(-3.0))
}

/// The share of the prior whose implausibility is within the [`cutoff`], by importance sampling.
/// The errors have the sizes of the given scores.
pub fn not_ruled_out(
    exec: &Exec,
    likelihood: &Likelihood,
    (posterior, error_scores): (&Proposal, &[f64]),
    seed: u64,
) -> Result<f64> {
    let (size, sequence) = (likelihood.law.len(), Sequence::new(seed));
    let (near, mut random) =
        (posterior.marginal(size, &WIDER)?, Xoshiro256PlusPlus::seed_from_u64(seed));
    let point = |i: usize| match i < POINTS[0] {
        true => (0..size).map(|k| normal_quantile(sequence.unit(i, k))).collect(),
        false => near.draw(&mut random),
    };
    let points = (0..POINTS[0] + POINTS[1]).map(point);
    let particles = Vec::from_iter(points.map(|z: Vec<f64>| [&z, error_scores].concat()));
    let (limit, mut sums) = (cutoff(likelihood.data.all_cells().count()), [0.0; 2]);
    for (z, misfit) in particles.iter().zip(likelihood.misfits(exec, &particles)?) {
        let weight = 1.0 / (POINTS[0] as f64 + POINTS[1] as f64 * near.log_ratio(&z[..size]).exp());
        sums[usize::from(misfit.chi_square <= limit)] += weight;
    }
    Ok(sums[1] / (sums[0] + sums[1]))
}

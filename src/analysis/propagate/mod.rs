//! The distribution of an output under the law of the inputs, out to its far tails.
//!
//! Subset simulation finds the tails that are wanted (`search`). Importance sampling then lays
//! weighted points over them and over the bulk (`sample`), and every estimate is that of the
//! prediction at those points. Posterior paths at a few of them (`paths`) say how far the
//! simulator's own value may be (`estimates`). All is in latent units until it is reported.

mod estimates;
mod paths;
mod proposal;
mod sample;
mod search;

use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::inputs::Law;
use crate::inputs::sequence::power_of_two;
use crate::numeric::exec::Exec;
use crate::surrogate::Surrogate;
use estimates::Estimator;
pub use estimates::{Curve, Estimate, Histogram, Tail};
use ndarray::Array2;
use sample::{REPLICATES, Sample, Space};
use search::Target;

/// The most quantiles in one call.
const MAX_QUANTILES: usize = 1000;
/// The default points in one replicate of one proposal: as many within these limits as [`WORK`]
/// allows.
const DEFAULT_POINTS: (usize, usize) = (128, 1024);
/// The operations that the default sample of one proposal aims at.
const WORK: f64 = 1e11;
/// The error of sampling, as a share of a tail's probability, above which more points are drawn...
const WANTED_ERROR: f64 = 0.02;
/// ...up to so many times the default.
const MOST_GROWTH: usize = 8;
/// A point with less than this share of the greatest doubt at any point is in no doubt.
const NEGLIGIBLE: f64 = 1e-6;

/// What a user can say about a propagation, beside the law and the threshold.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The probabilities whose quantiles are wanted, if not the usual three.
    pub probabilities: Option<Array2<f64>>,
    /// Rows drawn from the joint law, in place of distributions.
    pub input_sample: Option<Array2<f64>>,
    /// The emulator's doubt, as a share of a tail's probability, at which it needs no more runs.
    pub tolerance: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { probabilities: None, input_sample: None, tolerance: 0.05 }
    }
}

impl Settings {
    /// The probabilities whose quantiles are wanted.
    pub fn wanted(&self) -> Result<Vec<f64>> {
        let Some(given) = &self.probabilities else { return Ok(vec![0.05, 0.5, 0.95]) };
        ensure!(!given.is_empty(), Option, "probabilities is empty");
        ensure!(
            given.len() <= MAX_QUANTILES,
            TooLarge,
            "the limit is {MAX_QUANTILES} probabilities"
        );
        ensure!(
            given.iter().all(|p| p.min(1.0 - p) >= search::RAREST),
            Option,
            "probabilities must be at least {:e} from 0 and from 1",
            search::RAREST
        );
        Ok(given.iter().copied().collect())
    }
}

/// What is asked of each output.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The law of the inputs.
    pub law: &'a Law,
    /// The probabilities whose quantiles are wanted.
    pub probabilities: &'a [f64],
    /// The value whose tails are wanted.
    pub threshold: Option<f64>,
    /// Whether the output is that of a run, with its noise.
    pub include_noise: bool,
    /// The probability inside an interval.
    pub level: f64,
    /// As in [`Settings`].
    pub tolerance: f64,
    /// The points for the bulk and for each tail, if they are not left to the problem.
    pub samples: Option<usize>,
    /// Seeds all that is drawn.
    pub seed: u64,
}

/// The distribution of one output.
#[derive(Clone, Debug)]
pub struct Propagated {
    /// Its mean.
    pub mean: Estimate,
    /// Its standard deviation.
    pub sd: Estimate,
    /// One for each probability.
    pub quantiles: Vec<Estimate>,
    /// The two sides of the threshold, if there is one.
    pub tail: Option<Tail>,
    /// Its bulk.
    pub histogram: Histogram,
    /// Its distribution function, out to the threshold and the quantiles.
    pub curve: Curve,
}

fn default_points(surrogate: &dyn Surrogate) -> usize {
    power_of_two(WORK / (REPLICATES as f64 * surrogate.work(true)), DEFAULT_POINTS)
}

/// The sample for a request, and its tail.
fn survey<'a>(
    exec: &'a Exec<'a>,
    emulator: &'a Emulator,
    request: &Request,
) -> Result<(Estimator<'a>, Option<Tail>)> {
    let (surrogate, response) = (&*emulator.surrogate, emulator.response);
    let noisy = request.include_noise && surrogate.typical_noise() > 0.0;
    let space = Space { exec, surrogate, law: request.law, noisy };
    let latent = |t| if response.admits(t) { response.latent(t) } else { f64::NEG_INFINITY };
    let threshold = request.threshold.map(|t| latent(t).clamp(-1e30, 1e30));
    let proposals =
        space.proposals(&Target::all(threshold, request.probabilities), request.seed)?;
    let estimate = |points: usize| -> Result<_> {
        let sample = space.sample(&proposals, points, request.seed)?;
        let estimator = Estimator::new(exec, emulator, sample, request);
        let tail = threshold.map(|t| estimator.tail(t, request.tolerance)).transpose()?;
        Ok((estimator, tail))
    };
    if let Some(samples) = request.samples {
        return estimate(samples.div_ceil(REPLICATES).next_power_of_two().max(proposal::SLOTS));
    }
    let (estimator, tail) = estimate(default_points(surrogate))?;
    // There is no gain in sampling much more closely than the emulator knows.
    let excess = tail.map_or(0.0, |tail| tail.sampling / WANTED_ERROR.max(tail.doubt / 3.0));
    if excess > 1.0 && request.law.rows().is_none() {
        let growth = power_of_two((excess * excess).ceil(), (2, MOST_GROWTH));
        return estimate(growth * default_points(surrogate));
    }
    Ok((estimator, tail))
}

/// The probabilities on each side of the request's threshold, if it has one.
pub fn tail(exec: &Exec, emulator: &Emulator, request: &Request) -> Result<Option<Tail>> {
    Ok(survey(exec, emulator, request)?.1)
}

/// The distribution of an emulator's output.
pub fn propagate(exec: &Exec, emulator: &Emulator, request: &Request) -> Result<Propagated> {
    let (estimator, tail) = survey(exec, emulator, request)?;
    let quantiles = request.probabilities.iter().map(|&p| estimator.quantile(p));
    let quantiles = quantiles.collect::<Result<Vec<_>>>()?;
    let paths = estimator.overall_paths()?;
    let [mean, sd] = estimator.moments(&paths);
    let marks = quantiles.iter().map(|quantile| quantile.value).chain(request.threshold);
    let (histogram, curve) = (estimator.histogram(&paths), estimator.curve(&paths, marks));
    Ok(Propagated { mean, sd, quantiles, tail, histogram, curve })
}

/// Up to `count` points that may lie on either side of a latent `threshold`, and for each the
/// probability that it would put on the wrong side, for each unit of its variance.
pub fn doubtful_points(
    exec: &Exec,
    (surrogate, law): (&dyn Surrogate, &Law),
    threshold: f64,
    (count, seed): (usize, u64),
) -> Result<(Array2<f64>, Vec<f64>)> {
    let space = Space { exec, surrogate, law, noisy: false };
    let proposals = space.proposals(&[Target::Value(threshold)], seed)?;
    let sample = space.sample(&proposals, default_points(surrogate) / 2, seed)?;
    let Sample { values, weights, .. } = &sample;
    let square = |i: usize| (values[i] - threshold).powi(2);
    // A band of doubt that is too thin to hold enough points to choose among is widened.
    let mut squares = Vec::from_iter((0..values.len()).map(square));
    let enough = (count / 8).min(values.len() - 1);
    let least = *squares.select_nth_unstable_by(enough, f64::total_cmp).1 / 4.0;
    let least = least.max(surrogate.resolution());
    let variance = |i: usize| sample.sds[i].powi(2).max(least);
    let density = |i: usize| weights[i] * (-0.5 * square(i) / variance(i)).exp();
    let mut interest = Vec::from_iter((0..values.len()).map(density));
    // These points are also where runs may go, so those that are in no doubt are left out.
    let slight = NEGLIGIBLE * interest.iter().copied().fold(0.0, f64::max);
    interest.iter_mut().filter(|own| **own < slight).for_each(|own| *own = 0.0);
    let kept = paths::thin(&interest, count);
    let total: f64 = kept.iter().map(|&(i, stands_for)| stands_for * density(i)).sum();
    let weight = |&(i, stands_for): &(usize, f64)| stands_for * density(i) / total / variance(i);
    Ok((sample.points_of(&kept), kept.iter().map(weight).collect()))
}

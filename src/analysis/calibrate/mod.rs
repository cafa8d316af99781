//! Bayesian calibration: the inputs that explain some measurements.
//!
//! A measurement is the simulator, plus perhaps a discrepancy, plus an error (Kennedy and O'Hagan's
//! model). The emulator stays as it was fitted. `docs/calibration.md` gives the method.

mod channels;
mod components;
mod doubts;
mod errors;
mod history;
mod likelihood;
mod measurements;
mod predict;
mod proposal;
mod sampler;
mod simulator;

use crate::data::zeros;
use crate::error::{Result, ensure};
use crate::inputs::{Distribution, Law};
use crate::numeric::exec::Exec;
use crate::numeric::statistics::{central_interval, root_mean_square};
pub use channels::Channel;
use errors::Errors;
use likelihood::Likelihood;
pub use measurements::Measurements;
use ndarray::{Array2, ArrayView1};
pub use predict::Band;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use sampler::Sampler;
pub use simulator::Simulator;

/// The most inputs that are inferred.
pub const MAX_INFERRED: usize = 100;
/// The most outputs that may have a model each.
pub const MAX_SEPARATE: usize = 256;
/// The draws, unless more or fewer are asked for.
pub const DEFAULT_DRAWS: usize = 2000;
/// The most draws that predictions rest on, and that the fit to the measurements does.
const PREDICTING: [usize; 2] = [1000, 200];
/// The Bayes factor from which a discrepancy is needed.
const NEEDED: f64 = 2.0;
/// A first estimate of that factor under this settles that none is.
const HOPELESS: f64 = 0.3;
/// The draws that the first estimate takes.
const SCREENED: usize = 384;

/// Whether the real system may differ from the simulator at its best inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Discrepancy {
    /// Only if the misfit needs that.
    #[default]
    Auto,
    /// No.
    None,
    /// Yes.
    Estimate,
}

/// What a user can say about a calibration. `docs/options.md` describes each field.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The sd of the measurements' errors, if it is known.
    pub measurement_sd: Option<Array2<f64>>,
    /// Whether there is a discrepancy.
    pub discrepancy: Discrepancy,
    /// The settings at which to predict the real system.
    pub points: Option<Array2<f64>>,
}

/// What is asked.
pub struct Request<'a> {
    /// The prior of the inferred inputs.
    pub law: &'a Law,
    /// The time or place of each output, if they are a curve.
    pub grid: Option<&'a [f64]>,
    /// As in [`Settings`].
    pub discrepancy: Discrepancy,
    /// The settings at which to predict, with the model's columns.
    pub points: Option<&'a Array2<f64>>,
    /// The probability inside an interval.
    pub level: f64,
    /// The number of draws.
    pub draws: usize,
    /// Seeds all that is drawn.
    pub seed: u64,
}

/// The posterior of one input.
#[derive(Clone, Copy, Debug)]
pub struct Inferred {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// The ends of its central interval.
    pub interval: [f64; 2],
    /// The same for its prior.
    pub prior: [f64; 2],
    /// The width of the first over that of the second.
    pub narrowing: f64,
}

/// The result of a calibration.
#[derive(Clone, Debug)]
pub struct Calibrated {
    /// A row for each draw, and a column for each inferred input.
    pub draws: Array2<f64>,
    /// For each inferred input.
    pub inferred: Vec<Inferred>,
    /// About how many independent draws those are worth.
    pub effective_draws: f64,
    /// For each channel, the sd of a typical measurement: as given, or its posterior median.
    pub measurement_sd: Vec<f64>,
    /// For each channel, the posterior median of the discrepancy's sd, if there is one.
    pub discrepancy_sd: Option<Vec<f64>>,
    /// Whether anything in the prior explains the measurements.
    pub is_explained: bool,
    /// The share of the prior that history matching leaves.
    pub not_ruled_out: f64,
    /// The real system at the sites, in the measured channels.
    pub fit: Band,
    /// The real system at the points, in all the outputs.
    pub prediction: Option<Band>,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
}

fn median(mut values: Vec<f64>) -> f64 {
    central_interval(&mut values, 0.0)[1]
}

fn summarise(draws: ArrayView1<f64>, prior: [f64; 2], level: f64) -> Inferred {
    let (count, first) = (draws.len() as f64, draws[0]);
    let mean = first + draws.iter().map(|x| (x - first) / count).sum::<f64>();
    let sd = root_mean_square(draws.iter().map(|x| x - mean));
    let interval = central_interval(&mut draws.to_vec(), level);
    let ratio = (interval[1] - interval[0]) / (prior[1] - prior[0]);
    let narrowing = if ratio.is_finite() { ratio } else { 1.0 };
    Inferred { mean, sd, interval, prior, narrowing }
}

/// A quick estimate of the Bayes factor of a discrepancy: the mean ratio of the likelihoods with
/// and without one, over the posterior without it and the prior of its sizes.
fn screen(exec: &Exec, biased: &Likelihood, plain: &mut Sampler, seed: u64) -> Result<f64> {
    let (states, mut random) = (plain.resample(SCREENED), Xoshiro256PlusPlus::seed_from_u64(!seed));
    let mut extend =
        |z: &[f64]| [z, &proposal::normals(biased.size() - z.len(), &mut random)].concat();
    let logs = biased.logs(exec, &Vec::from_iter(states.iter().map(|state| extend(&state.z))))?;
    let ratios = logs.iter().zip(&states).map(|(with, state)| (with - state.log_likelihood).exp());
    Ok(ratios.sum::<f64>() / SCREENED as f64)
}

/// The likelihood with a discrepancy or without, as is asked or needed, and its posterior.
fn choose<'a>(
    exec: &Exec,
    (simulator, data): (&'a Simulator<'a>, &'a Measurements),
    request: &Request<'a>,
) -> Result<(Likelihood<'a>, Sampler)> {
    let form = |has_discrepancy: bool| {
        let mut errors = Errors::new(simulator, data, request.grid);
        errors.has_discrepancy = has_discrepancy;
        Likelihood::new((simulator, data, request.law), errors)
    };
    let temper = |own: Likelihood<'a>| {
        let sampler =
            Sampler::temper(&|all| own.logs(exec, all), own.size(), (request.draws, request.seed))?;
        Ok((own, sampler))
    };
    // Lone values of unrelated outputs cannot tell a discrepancy from an unknown error.
    let is_lone = data.y.nrows() == 1 && request.grid.is_none() && !data.has_sds();
    if request.discrepancy != Discrepancy::Auto || is_lone {
        return temper(form(request.discrepancy == Discrepancy::Estimate)?);
    }
    let (biased, mut plain) = (form(true)?, temper(form(false)?)?);
    if screen(exec, &biased, &mut plain.1, request.seed)? < HOPELESS {
        return Ok(plain);
    }
    let biased = temper(biased)?;
    Ok(if biased.1.log_evidence - plain.1.log_evidence > NEEDED.ln() { biased } else { plain })
}

/// For each channel, the sd of a typical measurement and that of any discrepancy, at some scores.
fn error_sds(likelihood: &Likelihood, scores: &[f64]) -> (Vec<f64>, Option<Vec<f64>>) {
    let (Likelihood { data, errors, .. }, sizes) = (likelihood, likelihood.errors.sizes(scores));
    let scale = |channel: usize| &errors.scales[data.channels[channel].output];
    let mut sums = vec![[0.0; 2]; data.channels.len()];
    for cell in data.all_cells() {
        let estimated = || sizes.noise_variance(scale(cell.channel), cell.mean);
        let variance = cell.sd.map_or_else(estimated, |sd| sd * sd * cell.count);
        sums[cell.channel] = [sums[cell.channel][0] + 1.0, sums[cell.channel][1] + variance];
    }
    let bias = |channel: usize| sizes.bias[scale(channel).group] * scale(channel).unit;
    (
        sums.iter().map(|[count, sum]| (sum / count).sqrt()).collect(),
        errors.has_discrepancy.then(|| (0..sums.len()).map(bias).collect()),
    )
}

/// The posterior of the inputs that the measurements did not set.
pub fn calibrate<'a>(
    exec: &Exec,
    (simulator, data): (&'a Simulator<'a>, &'a Measurements),
    request: &Request<'a>,
) -> Result<Calibrated> {
    let (size, level) = (request.law.len(), request.level);
    ensure!(
        size <= MAX_INFERRED,
        TooLarge,
        "{size} inputs are to be inferred, and the limit is {MAX_INFERRED}"
    );
    zeros(request.draws, 8 * (size + 16))?;
    // Progress counts particles, of which a typical problem takes about so many.
    exec.plan((4000 * (size + 4) + 8 * request.draws) as f64);
    let (likelihood, mut sampler) = choose(exec, (simulator, data), request)?;
    let drawn = sampler.draw(&|all| likelihood.logs(exec, all), request.draws)?;
    let has_converged = drawn.has_converged();
    let particles = Vec::from_iter(drawn.states.into_iter().map(|state| state.z));
    let leading = |count: usize| &particles[..count.min(particles.len())];
    let at_sites = (data.sites.view(), &data.channels[..]);
    let fit = predict::predict(exec, (&likelihood, leading(PREDICTING[1])), at_sites, level)?;
    let prediction = request.points.map(|points| {
        let outputs = (0..simulator.outputs.len()).map(|j| Channel::of_output(j, request.grid));
        let wanted = (points.view(), &Vec::from_iter(outputs)[..]);
        predict::predict(exec, (&likelihood, leading(PREDICTING[0])), wanted, level)
    });
    let typical =
        (size..likelihood.size()).map(|k| median(particles.iter().map(|z| z[k]).collect()));
    let typical = Vec::from_iter(typical);
    let (measurement_sd, discrepancy_sd) = error_sds(&likelihood, &typical);
    let share =
        history::not_ruled_out(exec, &likelihood, (&drawn.proposal, &typical), request.seed)?;
    let limit = history::cutoff(data.all_cells().count());
    let misfits = likelihood.misfits(exec, leading(PREDICTING[1] / 2))?;
    let is_explained = (share > 0.0 || misfits.iter().any(|misfit| misfit.chi_square <= limit))
        && !doubts::is_far_off(&likelihood, fit.simulator.view(), &measurement_sd);
    let draws = likelihood.inputs(&particles)?;
    let summary = |(column, law): (_, &Distribution)| {
        summarise(column, [-level, level].map(|side| law.quantile(0.5 + side / 2.0)), level)
    };
    let mut found = Calibrated {
        inferred: draws.columns().into_iter().zip(request.law.iter()).map(summary).collect(),
        effective_draws: drawn.effective,
        not_ruled_out: if is_explained { share } else { 0.0 },
        prediction: prediction.transpose()?,
        warnings: Vec::new(),
        draws,
        measurement_sd,
        discrepancy_sd,
        is_explained,
        fit,
    };
    let inputs = &simulator.outputs[0].runs.inputs;
    found.warnings = doubts::warnings(inputs, data, &found, has_converged);
    let asked = request.points.filter(|_| !data.set.is_empty());
    found.warnings.extend(
        asked.into_iter().flat_map(|all| doubts::beyond(inputs, &data.set, ("points", all.view()))),
    );
    Ok(found)
}

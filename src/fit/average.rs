//! Weighs models by their leave-one-out errors, and calibrates their variances by the same.

use super::plan::Plan;
use super::space::Candidate;
use crate::data::Input;
use crate::error::{Result, counted};
use crate::gp::{Exact, Hyper, Problem, Whitened};
use crate::numeric::exec::Exec;
use crate::numeric::simd::dot;
use crate::surrogate::calibration::{expected_square, variance_shown};
use crate::surrogate::{Estimates, Family, Member};
use crate::warning::{Warning, warning};
use ndarray::{Array2, ArrayView1};
use statrs::statistics::Statistics;

/// A model that has been conditioned and left out of one site at a time.
pub struct Scored {
    /// The calibrated model.
    member: Member,
    /// Its leave-one-out error at each site, in latent units.
    errors: Vec<f64>,
    /// The sum of their squares, less the part that is noise.
    squared_misfit: f64,
    /// The error that is expected of it at new points.
    pub expected_error: f64,
    /// How many times larger that is than its leave-one-out error, for its hyperparameters' sake.
    penalty: f64,
    /// The objective of its search, if that may have missed fine detail.
    pub to_beat: Option<f64>,
}

impl Scored {
    /// The family and the hyperparameters, and nothing that is large.
    pub fn into_hyper(self) -> (Family, Hyper) {
        (self.member.estimates.family, self.member.posterior.hyper)
    }

    /// The posterior of the widened process. Noise that was measured has not widened with it, so
    /// the nugget is now smaller, and the process is conditioned again.
    fn into_member(self, exec: &Exec, plan: &Plan) -> Result<Member> {
        let (Member { estimates, posterior }, observed) = (&self.member, &plan.observed);
        if !observed.assumed.noise.is_measured() {
            return Ok(self.member);
        }
        let hyper =
            Hyper { nugget: estimates.noise / estimates.variance(), ..posterior.hyper.clone() };
        let (posterior, at) = Exact::condition(exec, &observed.problem(&posterior.trend), hyper)?;
        let minus_two_log_likelihood = observed.natural_likelihood(&at);
        Ok(Member { posterior, estimates: Estimates { minus_two_log_likelihood, ..*estimates } })
    }

    /// Conditions a candidate on the first `size` sites.
    pub fn new(exec: &Exec, plan: &Plan, candidate: &Candidate, size: usize) -> Result<Self> {
        let mut member = candidate.condition(exec, plan, size)?;
        let problem = candidate.problem(plan, size);
        let left_out = member.posterior.keep_left_out(exec, &problem)?;
        let hyper = &member.posterior.hyper;
        let seen = variance_shown(hyper, problem.pooled, left_out, (0.0, 0.0));

        // On a grid, a run shares each coordinate with others, so leaving it out tests little. The
        // model's own sd says how much harder the points between the runs are; twice is chance.
        let sds = left_out
            .iter()
            .zip(problem.pooled)
            .map(|((_, variance), site)| (variance + hyper.diagonal(site)).sqrt());
        let hardness = sd_between(exec, plan, &problem, &member.posterior)?
            / (2.0 * sds.sum::<f64>() / size as f64);
        let seen = if hardness > 1.0 { seen.max(member.estimates.fitted_variance) } else { seen };

        // The hyperparameters have seen the run that is left out, so its error is too small, the
        // more so the more of them there are for each site. docs/default-fit.md has the basis.
        let parameters_per_site = candidate.effective_parameters / size as f64;
        let leverage = 1.0 - (-parameters_per_site).exp();
        let optimism = (0.25 + 6.0 * leverage).exp();
        // With few runs the variance is itself so uncertain that the errors have heavy tails.
        let runs: f64 = problem.pooled.iter().map(|site| 1.0 + site.repeats).sum();
        let inflation = optimism * (1.0 + (20.0 / runs).powi(3).min(7.0));
        let estimates = &mut member.estimates;
        let variance = if plan.observed.assumed.noise.is_measured() {
            // Replicates or the user have measured the noise, which may be all of the errors.
            estimates.fitted_variance.max(seen) * inflation
        } else {
            // One factor scales the process and the noise. The noise's own share needs less.
            let pairs = left_out.iter().zip(problem.pooled);
            let (own, whole) = pairs.fold((0.0, 1e-300), |(own, whole), (&(_, variance), site)| {
                (own + hyper.nugget * site.noise, whole + variance + hyper.nugget * site.noise)
            });
            let variance = seen * (inflation + (optimism.sqrt() - inflation) * own / whole);
            estimates.noise = variance * hyper.nugget;
            variance
        };
        estimates.widening = variance / estimates.fitted_variance.max(f64::MIN_POSITIVE);
        let errors: Vec<f64> = left_out.iter().map(|&(error, _)| error).collect();
        let misfits = left_out.iter().zip(problem.pooled).map(|(&(error, variance), site)| {
            error
                * error
                * (1.0
                    - hyper.nugget * site.noise
                        / expected_square(hyper, site, variance).max(1e-300))
        });
        let squared_misfit = misfits.sum();
        // Between the mean absolute error, which is steady, and the RMSE, which is what counts.
        let absolute = errors.iter().map(|error| error.abs()).sum::<f64>() / size as f64;
        let typical = (absolute * (dot(&errors, &errors) / size as f64).sqrt()).sqrt();
        let penalty = parameters_per_site.exp();
        let expected_error = (typical * penalty * hardness.max(1.0)).max(1e-300);
        let value = candidate.value - 2.0 * candidate.trend.log_units();
        let to_beat = candidate.leaves_detail(size).then_some(value);
        Ok(Self { member, errors, squared_misfit, expected_error, penalty, to_beat })
    }
}

/// The mean standard deviation of a new run, over sigma, at some points between pairs of sites.
fn sd_between(exec: &Exec, plan: &Plan, problem: &Problem, posterior: &Exact) -> Result<f64> {
    const POINTS: usize = 16;
    /// Far from any simple fraction, so that the points miss a grid.
    const GOLDEN: f64 = 0.381_966;
    let (sites, inputs) = (problem.sites(), &plan.observed.layout.inputs);
    // An input with two values is a switch, which has nothing between them.
    let is_switch = |(input, values): (&Input, ArrayView1<f64>)| {
        input.is_categorical() || values.iter().all(|&x| x == input.low || x == input.high)
    };
    let switches: Vec<bool> = inputs.iter().zip(sites.columns()).map(is_switch).collect();
    let points = Array2::from_shape_fn((POINTS, inputs.len()), |(i, k)| {
        let [from, to] = [2 * i, 2 * i + 1].map(|site| sites[(site % sites.nrows(), k)]);
        if switches[k] { from } else { from + GOLDEN * (to - from) }
    });
    let mut block = Whitened::new(posterior, posterior.factored(exec, problem)?, POINTS)?;
    let mut variances = [0.0; POINTS];
    block.set(exec, points.view(), &mut [0.0; POINTS])?;
    block.variances(&mut variances);
    let noise = problem
        .pooled
        .iter()
        .map(|site| posterior.hyper.diagonal(site))
        .fold(f64::INFINITY, f64::min);
    Ok(variances.iter().map(|variance| (variance + noise).sqrt()).sum::<f64>() / POINTS as f64)
}

/// Whether averaging two models would gain nothing for twice the time in every prediction.
fn are_alike(best: &Scored, second: &Scored) -> bool {
    /// With fewer sites, two models can agree on the runs that are left out and differ elsewhere.
    const LEAST_SITES: usize = 50;
    /// The squared gap, as a share of the squared error. An average gains a quarter of it.
    const GAP: f64 = 0.1;
    let gap: f64 = best.errors.iter().zip(&second.errors).map(|(a, b)| (a - b).powi(2)).sum();
    best.errors.len() >= LEAST_SITES && gap < GAP * best.squared_misfit
}

/// The hyperparameters of those of the best two on a subset that are worth more sites. Two
/// families that agree there may yet part.
pub fn contenders(mut models: Vec<Scored>) -> Vec<(Family, Hyper)> {
    /// More runs do not make up for so many times the error.
    const HOPELESS: f64 = 2.5;
    let is_rough = |model: &Scored| model.member.estimates.family == Family::Rough;
    if let [best, second] = &models[..]
        && (second.expected_error > HOPELESS * best.expected_error
            || (is_rough(best) == is_rough(second) && are_alike(best, second)))
    {
        models.truncate(1);
    }
    models.into_iter().map(Scored::into_hyper).collect()
}

/// The members of the average of the best two, and a warning if it predicts poorly.
pub fn average(
    exec: &Exec,
    plan: &Plan,
    mut models: Vec<Scored>,
) -> Result<(Vec<Member>, Option<Warning>)> {
    /// A lighter member than this is not worth its time in every prediction.
    const LEAST_WEIGHT: f64 = 0.2;
    if let [best, second] = &mut models[..] {
        // The fewer the sites, the less their errors say about which model is better.
        let sharpness = (plan.size() as f64 / 7.5).min(8.0);
        let odds = (best.expected_error / second.expected_error).powf(sharpness);
        // With a handful of sites, a small error is as likely luck, and the second model stays.
        let weight = (odds / (1.0 + odds)).max(0.5 - plan.size() as f64 / 40.0);
        if weight >= LEAST_WEIGHT && !are_alike(best, second) {
            (best.member.estimates.weight, second.member.estimates.weight) = (1.0 - weight, weight);
        } else {
            models.truncate(1);
        }
    }
    let error = |i: usize| {
        models.iter().map(|model| model.member.estimates.weight * model.errors[i]).sum::<f64>()
    };
    let squared = (0..plan.size()).map(|i| error(i).powi(2)).sum::<f64>() / plan.size() as f64;
    let warning = unresolved(plan, squared * models[0].penalty.powi(2));
    Ok((
        models.into_iter().map(|model| model.into_member(exec, plan)).collect::<Result<_>>()?,
        warning,
    ))
}

/// A warning if there are too few runs to tell, or if the expected squared error, in latent units,
/// is more than a quarter of the variance.
pub fn unresolved(plan: &Plan, squared_error: f64) -> Option<Warning> {
    let missed =
        squared_error / plan.observed.pooled.iter().map(|site| site.mean).population_variance();
    let (name, sites, inputs) = (&plan.name, plan.size(), plan.factors.len());
    let reason = if missed > 0.25 && missed.is_finite() {
        format!(
            "the model misses about {:.0}% of its variance. It needs more runs, or is mostly noise",
            100.0 * missed.min(1.0)
        )
    } else if sites <= inputs + 3 {
        format!(
            "{sites} runs can fit many functions of {}, so trust neither the predictions nor their \
             intervals far",
            counted(inputs, "input")
        )
    } else {
        return None;
    };
    Some(warning!(Unresolved, "the runs do not resolve '{name}': {reason}"))
}

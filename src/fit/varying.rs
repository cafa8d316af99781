//! The shape of noise that varies with the inputs.
//!
//! The scatter among repeats, and the error of leaving out each site, are sums of squares whose
//! means are the noise variance. Its log is a second Gaussian process, fitted to those sums as a
//! gamma regression is: by Fisher's scoring, in which each step is kriging with known noise.

use super::plan::Plan;
use super::search::{Rung, SIGNIFICANT, Search};
use super::settings::FitSettings;
use crate::error::Result;
use crate::gp::noise::Noise;
use crate::gp::trend::{Trend, terms_in};
use crate::gp::{Assumptions, NoiseShape, Observed};
use crate::numeric::matrix::Matrix;
use crate::numeric::optimize::Patience;
use crate::surrogate::{Family, Surrogate};
use std::sync::Arc;

/// The leading sites that the shape rests on. Each costs time in every predicted sd.
const MOST_SITES: usize = 1000;
/// The fewest degrees of freedom in which a change in the noise is looked for unasked.
const LEAST_FREEDOM: f64 = 20.0;

/// What one site shows of the noise variance there.
#[derive(Clone, Copy)]
struct Evidence {
    /// One of its runs.
    run: usize,
    /// The estimate, over the typical variance.
    square: f64,
    /// The degrees of freedom that it is worth.
    freedom: f64,
}

impl Evidence {
    /// -2 log L, but for a constant, given the log of the variance.
    fn deviance(&self, log: f64) -> f64 {
        self.freedom * (self.square * (-log).exp() + log)
    }
}

/// The evidence at each leading site.
fn evidence(search: Search, surrogate: &dyn Surrogate) -> Result<Vec<Evidence>> {
    let (observed, left_out) =
        (surrogate.observed(), surrogate.leave_out(search.exec, false, true)?);
    let (typical, mut first) = (surrogate.typical_noise(), vec![0; observed.size()]);
    observed.layout.site_of_run.iter().enumerate().for_each(|(run, &site)| first[site] = run);
    let unit = typical / observed.typical_noise;
    let at = |(site, run): (&crate::gp::noise::Pooled, usize)| {
        let (mean, variance) = left_out[run];
        // An error tells of the noise only as far as the noise is its cause.
        let whole = variance + unit * site.noise;
        let worth = (unit * site.noise / whole).powi(2).max(1e-4);
        let squares = site.scatter + worth * unit * (site.mean - mean).powi(2) / whole;
        let freedom = site.repeats + worth;
        Evidence { run, square: observed.noise_of_run(run) * squares / freedom / typical, freedom }
    };
    Ok(observed.pooled.iter().zip(first).take(MOST_SITES).map(at).collect())
}

/// The shape of the noise about a surrogate. Unless it `is_wanted` in any case, there is none if
/// a constant variance predicts each site's evidence from the others' about as well.
pub fn shape(
    search: Search,
    surrogate: &dyn Surrogate,
    is_wanted: bool,
) -> Result<Option<Arc<NoiseShape>>> {
    /// Noise under a thousandth of the range is rounding or roughness, unless repeats show it.
    const FAINT: f64 = 4e-6;
    const STEPS: usize = 4;
    let (Search { exec, plan, .. }, observed) = (search, surrogate.observed());
    let least = if is_wanted || observed.assumed.noise.is_measured() { 0.0 } else { FAINT };
    if surrogate.typical_noise() <= least || observed.size() < 3 || plan.factors.is_empty() {
        return Ok(None);
    }
    let mut sites = evidence(search, surrogate)?;
    let freedom: f64 = sites.iter().map(|site| site.freedom).sum();
    if !is_wanted && freedom < LEAST_FREEDOM {
        return Ok(None);
    }
    let mean = sites.iter().map(|site| site.freedom * site.square).sum::<f64>() / freedom;
    sites.sort_unstable_by_key(|site| site.run);
    let layout =
        Arc::new(observed.layout.subset(&Vec::from_iter(sites.iter().map(|site| site.run)))?);
    let (size, settings) = (layout.sites.nrows(), &FitSettings::default());
    let trend = Trend::unknown(exec, terms_in(0, &[]), &layout)?;

    // The first step takes logs, less their bias, which are nearer to normal than the squares.
    let start = |site: &Evidence| {
        let whole = site.freedom.max(1.0);
        let bias = (whole / 2.0).ln() - statrs::function::gamma::digamma(whole / 2.0);
        ((site.square + 1e-4 * mean).max(1e-12).ln() + bias, 2.0 * (1.0 + bias) / site.freedom)
    };
    let (mut working, mut candidate) = (Vec::from_iter(sites.iter().map(start)), None);
    for step in 1.. {
        let (values, variances) = working.into_iter().unzip();
        let assumed = Assumptions {
            noise: Noise::Known(variances),
            shape: None,
            variance: None,
            restricted: true,
            log_slope: 0.0,
        };
        let observed = Observed::new(layout.clone(), values, assumed);
        let plan = &Plan { observed, trend: trend.clone(), ..plan.clone() };
        let search = Search { exec, plan, settings };
        let from = candidate
            .take()
            .map_or_else(|| search.begin(Family::Matern, search.default_ladder(size)[0]), Ok)?;
        let patience = if step <= 2 { Patience::ROUGH } else { Patience::NONE };
        let found = candidate.insert(search.descend(from, Rung::Sites(size), patience)?);
        let posterior = found.condition(exec, plan, size)?.posterior;
        if step == 1 && !is_wanted {
            let left_out = posterior.leave_one_out(exec, &found.problem(plan, size))?;
            let logs = layout
                .site_of_run
                .iter()
                .map(|&site| plan.observed.pooled[site].mean - left_out[site].0);
            let logs = Vec::from_iter(logs);
            // The level of the logs is not on trial, so it is set at its best.
            let ratios = sites
                .iter()
                .zip(&logs)
                .map(|(site, log)| site.freedom * site.square * (-log).exp());
            let shift = (ratios.sum::<f64>() / freedom).ln();
            let gains = sites
                .iter()
                .zip(logs)
                .map(|(site, log)| site.deviance(mean.ln()) - site.deviance(log + shift));
            // Noise with long tails scatters its squares more than normal noise does.
            if !(2.0 * (SIGNIFICANT + found.effective_parameters)..).contains(&gains.sum::<f64>()) {
                return Ok(None);
            }
        }
        if step == STEPS {
            let weights = Matrix::from_view(posterior.weights.view())?;
            let level = posterior.trend.coefficients[0];
            return Ok(Some(Arc::new(NoiseShape::new(
                layout.sites.clone(),
                posterior.hyper.kernel,
                weights,
                level,
            )?)));
        }
        let score = |(site, &place): (&Evidence, &usize)| {
            let log = posterior.mean(layout.sites.row(place));
            // One wild square must not carry the step far past its mark.
            (log + (site.square * (-log).exp()).min(20.0) - 1.0, 2.0 / site.freedom)
        };
        working = sites.iter().zip(&layout.site_of_run).map(score).collect();
    }
    unreachable!("the last step returns")
}

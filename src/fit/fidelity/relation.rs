//! From draws of a link to an emulator: the scale of the output, and a few links that stand for all.

use super::prior::Prior;
use super::sampler::Sampler;
use crate::emulator::{Emulator, Omitted};
use crate::error::Result;
use crate::fit::observe::Task;
use crate::fit::warnings::rms_errors;
use crate::fit::{FitSettings, NoiseChoice, Transform};
use crate::gp::Observed;
use crate::numeric::exec::Exec;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::statistics::range;
use crate::response::Response;
use crate::surrogate::{Coarse, Link, Linked, Sites, Surrogate};
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The most sites that the sampler sees.
const SAMPLED: usize = 128;
/// The points at which a few links must agree with all the draws.
const PROBES: usize = 96;
/// The most links that are kept, as each takes its time in every prediction.
const MOST_LINKS: usize = 10;
/// The factor on the variance, since no link in the prior is quite the truth.
const WIDENING: f64 = 1.5;

/// The settings of a level above the coarsest. What was said of the trend and the hyperparameters
/// describes the coarsest.
pub fn settings(given: &FitSettings) -> FitSettings {
    let is_noisy = given.nugget.is_some_and(|nugget| nugget > 0.0);
    FitSettings {
        transform: if given.is_textbook() && given.transform == Transform::Auto {
            Transform::None
        } else {
            given.transform
        },
        outliers: if given.is_textbook() { crate::fit::Outliers::Keep } else { given.outliers },
        noise: if is_noisy { NoiseChoice::Estimate } else { given.noise },
        nugget: given.nugget.filter(|_| !is_noisy),
        noise_variance: given.noise_variance.clone(),
        seed: given.seed,
        gradients: given.gradients.clone(),
        failed_runs: given.failed_runs,
        ..FitSettings::default()
    }
}

/// The draws on one scale of the output.
struct Draws {
    response: Response,
    observed: Observed,
    /// The runs that the sampler saw.
    sampled: Observed,
    coarse: Coarse,
    links: Vec<Link>,
    /// The log of the marginal likelihood of those runs, in their own units.
    evidence: f64,
}

impl Draws {
    fn new(
        exec: &Exec,
        (task, rows): (&Task, &[usize]),
        (below, alone): (&Emulator, Option<&Emulator>),
        log: bool,
    ) -> Result<Self> {
        let rate = if below.response.log && !log { below.response.scale } else { 0.0 };
        let coarse = Coarse { surrogate: below.surrogate.clone(), output: below.output, rate };
        // A few runs span less than the output does, by about as much as z shows.
        let means = below.surrogate.means(exec, task.runs.x.select(Axis(0), rows).view())?;
        let z = means.into_iter().map(|mean| coarse.regressor(mean).0);
        let [low, high] = range(z);
        let mut response = task.response(rows, log)?.0;
        response.scale *= (2.0 / (high - low)).clamp(1.0, 4.0);
        let alike = alone.filter(|alone| alone.response.log == log);
        let shape = alike.and_then(|alone| alone.surrogate.observed().assumed.shape.clone());
        let observed = task.observe(rows, response)?.with_shape(shape);
        let leading = |&run: &usize| observed.layout.site_of_run[run] < SAMPLED;
        let sampled = observed.subset(&Vec::from_iter((0..rows.len()).filter(leading)))?;

        let Response { centre, scale, .. } = below.response;
        let unit = if rate > 0.0 { centre.exp() * rate.sinh() } else { scale };
        let unit_slope = (below.response.log || !log).then_some(unit / response.scale);
        let prior = Prior::new(&observed, &coarse, unit_slope);
        let sites = Sites::new(exec, (&coarse, &prior.factors), sampled.layout.sites.view())?;
        let sampler = Sampler { exec, prior: &prior, runs: (&sites, &sampled.pooled) };
        let (links, latent) = sampler.run(task.settings.seed)?;
        let counted: f64 = sampled.pooled.iter().map(|site| 1.0 + site.repeats).sum();
        let evidence = latent - counted * response.log_slope(&sampled.values);
        Ok(Self { response, observed, sampled, coarse, links, evidence })
    }

    /// Points whose coordinates are each those of some coarse or fine site.
    fn probes(&self) -> Array2<f64> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let (own, below) =
            (&self.observed.layout.sites, &self.coarse.surrogate.observed().layout.sites);
        Array2::from_shape_fn((PROBES, own.ncols()), |(_, k)| {
            let site = random.random_range(0..own.nrows() + below.nrows());
            if site < own.nrows() { own[(site, k)] } else { below[(site - own.nrows(), k)] }
        })
    }

    /// A few links whose average has nearly the mean and the variance of that of all the draws.
    fn few(&self, exec: &Exec) -> Result<Vec<Link>> {
        let average =
            |links| Linked::new(exec, self.sampled.clone(), self.coarse.clone(), (links, 1.0));
        let (mut links, first) = (self.links.clone(), average(self.links.clone())?);
        for (link, square) in links.iter_mut().zip(first.mean_square_slopes()) {
            // Runs where z is in doubt may show that the level below is surer than it should be.
            link.carried = square.max(if first.is_nested() { 0.0 } else { link.carried });
        }
        let each = average(links.clone())?.each(exec, self.probes().view())?;
        let steps = (4096 / self.observed.size()).clamp(1, MOST_LINKS);
        let mut few = Vec::from_iter(herd(&each, steps).into_iter().zip(links).filter_map(
            |(times, link)| {
                (times > 0).then(|| Link { weight: times as f64 / steps as f64, ..link })
            },
        ));
        few.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(few)
    }
}

/// How often each draw is taken by herding: each step takes the one that brings the average of those
/// taken nearest to the middle third of all, and its variance to their whole spread about that, given
/// each one's mean and variance at some points. Their plain mean would follow a few wild draws.
fn herd(each: &[Vec<(f64, f64)>], steps: usize) -> Vec<usize> {
    /// What a relative error in the variance counts for, beside one of an sd in the mean.
    const VARIANCE: f64 = 0.15;
    let (count, mut gaps) = (each.len() as f64, vec![Vec::new(); each.len()]);
    for i in 0..each[0].len() {
        let mut means = Vec::from_iter(each.iter().map(|one| one[i].0));
        means.sort_unstable_by(f64::total_cmp);
        let trim = means.len() / 3;
        let mean =
            means[trim..means.len() - trim].iter().sum::<f64>() / (means.len() - 2 * trim) as f64;
        let square = |one: &Vec<(f64, f64)>| one[i].1 + (one[i].0 - mean).powi(2);
        let variance = (each.iter().map(square).sum::<f64>() / count).max(1e-100);
        for (gaps, one) in gaps.iter_mut().zip(each) {
            gaps.extend([
                (one[i].0 - mean) / variance.sqrt(),
                VARIANCE * (square(one) / variance - 1.0),
            ]);
        }
    }
    let (mut times, mut sum) = (vec![0; each.len()], vec![0.0; gaps[0].len()]);
    for _ in 0..steps {
        let cost = |m: usize| 2.0 * dot(&sum, &gaps[m]) + dot(&gaps[m], &gaps[m]);
        let best =
            (0..each.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).expect("there are draws");
        times[best] += 1;
        add_scaled(&mut sum, 1.0, &gaps[best]);
    }
    times
}

/// What is known of a level's link to the one below.
pub struct Relation {
    /// The posterior probability that the level below says anything of this one.
    pub related: f64,
    /// The RMS error to expect at new points, in latent units.
    pub error: f64,
}

impl Relation {
    /// Fits all but the omitted runs, given the emulator of the level below and any of this level's
    /// runs alone.
    pub fn fit(
        exec: &Exec,
        task: &Task,
        (below, alone): (&Emulator, Option<&Emulator>),
        omitted: Omitted,
    ) -> Result<(Emulator, Self)> {
        /// What a logarithm must add to the log of the marginal likelihood, if the level below has
        /// none and if it has one.
        const MARGINS: [f64; 2] = [5.0, 1.0];
        let Task { runs, output, settings, .. } = *task;
        let rows = omitted.kept(runs.x.nrows());
        let on = |log| Draws::new(exec, (task, &rows), (below, alone), log);
        let mut draws = on(settings.transform == Transform::Log)?;
        // A coarse run at zero or below says that the output may get there too.
        let mut coarse = below.surrogate.observed().values.iter();
        let may_log = settings.transform == Transform::Auto
            && (below.response.log || alone.is_some_and(|alone| alone.response.log))
            && coarse.all(|&value| below.response.output(value) > 0.0)
            && settings.noise_variance.is_none()
            && runs.values(output, &rows).iter().all(|&y| y > 1e-290);
        if let Some(logs) = may_log.then(|| on(true)).transpose()?
            && logs.evidence > draws.evidence + MARGINS[usize::from(below.response.log)]
        {
            draws = logs;
        }
        let related = draws.links.iter().filter(|link| link.carried > 0.0).count() as f64;
        let (related, few) = (related / draws.links.len() as f64, draws.few(exec)?);
        let Draws { response, observed, coarse, .. } = draws;
        let linked = Linked::new(exec, observed, coarse, (few, WIDENING))?;

        // Leaving out a few runs may miss the error of the level below, which knows its own.
        let (left_out, values) = (linked.leave_out(exec, false, true)?, &linked.observed().values);
        let [latent, natural] = rms_errors(&left_out, values, response);
        let slope_below = below.surrogate.observed().assumed.log_slope.exp();
        let latent_below = below.expected_error.map_or(0.0, |error| error / slope_below);
        let noise_below = below.surrogate.typical_noise();
        let carried =
            (linked.mean_square_slope() * (latent_below.powi(2) - noise_below).max(0.0)).sqrt();
        let error = latent.max(carried);
        let natural = natural.max(carried * response.log_slope(values).exp());
        let searched = runs.sites.nrows();
        let mut emulator =
            Emulator::new((runs, output), (response, Box::new(linked)), omitted, searched);
        emulator.expected_error = Some(natural).filter(|error| error.is_finite());
        Ok((emulator, Self { related, error }))
    }
}

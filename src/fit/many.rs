//! The fit to many runs: an exact search of a few hundred, carried on under Vecchia's likelihood.

use super::average::unresolved;
use super::family::Family;
use super::plan::{Nugget, Plan};
use super::search::{Candidate, Surface, evaluation_work};
use super::settings::{FitSettings, Method, Solver};
use super::{auto, is_automatic, textbook};
use crate::error::Result;
use crate::gp::kernel::{Form, Kernel, Profile};
use crate::gp::likelihood::Likelihood;
use crate::gp::trend::Trend;
use crate::gp::vecchia::{Extent, Sample, VecchiaLikelihood};
use crate::gp::{Problem, check_finite};
use crate::numeric::exec::Exec;
use crate::numeric::optimize::{Minimum, Patience};
use crate::surrogate::{Locality, Member, Observed};

/// The most distinct runs that `solver=auto` fits exactly.
pub const CHANGEOVER: usize = 2_000;

/// Whether so many distinct runs are fitted here.
pub fn is_wanted(settings: &FitSettings, sites: usize) -> bool {
    match settings.solver {
        Solver::Auto => sites > CHANGEOVER,
        Solver::Exact => false,
        Solver::Vecchia => true,
    }
}

/// The size of the sample that the estimates rest on. It is bounded, however many the runs.
fn extent(sites: usize, trend: &Trend, settings: &FitSettings) -> Extent {
    // Near the changeover, larger blocks keep the estimates close to the exact solver's.
    let neighbours = (640 * CHANGEOVER / sites).clamp(256, 640);
    Extent {
        neighbours: settings.neighbours.unwrap_or(neighbours),
        sites: (2 * sites / 5).clamp(CHANGEOVER, 6_000).max(10 * trend.estimated.len()),
        finest: false,
    }
}

/// The sample of the likelihood that a model with this kernel and trend reports.
pub fn reported_sample(
    exec: &Exec,
    observed: &Observed,
    (kernel, trend): (&Kernel, &Trend),
    settings: &FitSettings,
) -> Result<Sample> {
    Sample::new(
        exec,
        &observed.runs,
        &observed.problem(trend),
        kernel,
        extent(observed.pooled.len(), trend, settings),
    )
}

/// The sites that each cell predicts from. Just past the changeover that is nearly all of them, so
/// the error does not jump. Conditioning all the cells takes about n m^2 operations.
fn default_neighbours(sites: usize) -> usize {
    ((5e10 / sites as f64).sqrt() as usize).clamp(1_000, CHANGEOVER)
}

struct Search<'a> {
    exec: &'a Exec<'a>,
    plan: &'a Plan,
    settings: &'a FitSettings,
    extent: Extent,
}

impl Search<'_> {
    /// The textbook model of the first `size` sites, with its nugget searched for if it may be.
    fn plain(&self, settings: &FitSettings, size: usize) -> Result<Candidate> {
        let mut best = textbook::choose(self.exec, self.plan, settings, size)?;
        if self.plan.nugget == Nugget::Optional && !best.space.has_nugget() {
            best.space = best.space.with_nugget(Nugget::Optional, self.plan);
            best.x.push(f64::NEG_INFINITY);
        }
        Ok(best)
    }

    /// The models worth trying, from an exact search of the first few sites. So few can hide
    /// noise, warps and roughness, so each of those is let in again.
    fn field(&self) -> Result<Vec<Candidate>> {
        /// Gives a block about the floor that rounding calls for in a cell.
        const FLOOR_MULTIPLE: f64 = 5.0;
        let Self { exec, plan, settings, .. } = *self;
        let size = (12 * plan.factors.len()).clamp(240, CHANGEOVER);
        let size = size.max(4 * plan.trend.estimated.len()).min(plan.size());
        let mut field = Vec::new();
        if is_automatic(plan, settings) {
            let mut families = vec![Family::SMOOTH, Family::ROUGH];
            for scored in auto::choose(exec, plan, settings, size)? {
                let hyper = scored.into_hyper();
                if let Some(index) = families.iter().position(|family| family.has(&hyper.kernel)) {
                    let mut warped = families.remove(index).start(plan, settings)?;
                    warped.move_to(&hyper);
                    field.push(warped);
                }
            }
            // Where a few runs are far harder than the rest, the likelihood bends a rich kernel
            // to the easy ones. A plain radial kernel then predicts better.
            let kernel = settings.kernel.or(Some(Profile::Matern72));
            field.push(self.plain(
                &FitSettings { kernel, kernel_form: Form::Radial, ..settings.clone() },
                size,
            )?);
        } else {
            let mut best = self.plain(settings, size)?;
            let chosen = best.space.template.kernel.parts[0].profile;
            let rougher = Profile::TEXTBOOK.into_iter().skip_while(|&profile| profile != chosen);
            for profile in rougher.take(if settings.kernel.is_none() { 3 } else { 1 }) {
                best.space.template.kernel.parts[0].profile = profile;
                field.push(best.clone());
            }
        }
        for candidate in &mut field {
            candidate.space.floor_multiple = candidate.space.floor_multiple.min(FLOOR_MULTIPLE);
            if plan.nugget == Nugget::Optional {
                candidate.raise_nugget(auto::FRESH_NUGGET);
            }
        }
        Ok(field)
    }

    /// A sample in a candidate's coordinates.
    fn sample(&self, candidate: &Candidate, extent: Extent) -> Result<Sample> {
        let observed = &self.plan.observed;
        let kernel = candidate.space.hyper(&candidate.x, 1).kernel;
        Sample::new(self.exec, &observed.runs, &observed.problem(&candidate.trend), &kernel, extent)
    }

    fn likelihood<'a>(&'a self, trend: &'a Trend, sample: &'a Sample) -> VecchiaLikelihood<'a> {
        // Restricted likelihoods of different trends cannot be compared, and gain nothing here.
        let restricted = self.settings.method == Method::Reml;
        VecchiaLikelihood::new(
            self.exec,
            Problem { restricted, ..self.plan.observed.problem(trend) },
            sample,
        )
    }

    fn descend(
        &self,
        mut candidate: Candidate,
        sample: &Sample,
        patience: Patience,
    ) -> Result<Candidate> {
        let (trend, space) = (sample.estimable(&candidate.trend)?, &candidate.space);
        let likelihood = Box::new(self.likelihood(&trend, sample));
        let work = sample.work(&space.template.kernel);
        let found = Surface::with_likelihood(self.exec, space, likelihood, sample.order(), work)
            .descend(&candidate.x, patience)?;
        candidate.value = f64::INFINITY;
        if let Some(Minimum { x, value, .. }) = found {
            (candidate.x, candidate.value) = (x, value);
        }
        Ok(candidate)
    }

    /// Values each candidate by the mean squared error of predicting the sites of a sample from
    /// those before them.
    fn judge(&self, field: &mut [Candidate], sample: &Sample) -> Result<()> {
        for candidate in &mut *field {
            let trend = sample.estimable(&candidate.trend)?;
            let mut likelihood = self.likelihood(&trend, sample);
            let found = likelihood.value(&candidate.space.hyper(&candidate.x, sample.order()))?;
            let error = found.map(|_| likelihood.squared_error());
            candidate.value = error.filter(|error| error.is_finite()).unwrap_or(f64::INFINITY);
        }
        field.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(())
    }

    /// Over thousands of sites, a gain of 25 is under 1% of the error. Near the changeover the
    /// search goes further, as the exact one does.
    fn patience(&self, steps: usize) -> Patience {
        Patience { gain: (self.plan.size() as f64 / 1000.0).powi(2).clamp(0.5, 25.0), steps }
    }

    /// Takes a few steps from each candidate on a small sample, and returns them from the best.
    fn race(&self, field: Vec<Candidate>) -> Result<Vec<Candidate>> {
        if field.len() == 1 {
            return Ok(field);
        }
        let small =
            self.sample(&field[0], Extent { sites: 2 * self.extent.sites / 5, ..self.extent })?;
        let patience = self.patience(5);
        let mut field: Vec<Candidate> =
            field.into_iter().map(|c| self.descend(c, &small, patience)).collect::<Result<_>>()?;
        field.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(field)
    }

    /// Ends a search in its own coordinates, and drops an optional nugget unless the runs call
    /// for it.
    fn finish(&self, candidate: Candidate, patience: Patience) -> Result<Candidate> {
        let sample = self.sample(&candidate, self.extent)?;
        let noisy = self.descend(candidate, &sample, patience)?;
        if self.plan.nugget != Nugget::Optional {
            return Ok(noisy);
        }
        let bare = self.descend(noisy.without_nugget(), &sample, Patience::NONE)?;
        Ok(if bare.is_as_good_as(&noisy) { bare } else { noisy })
    }

    /// The textbook model with the best likelihood, or the default one with the least error.
    fn best(&self) -> Result<Candidate> {
        /// The errors that matter may lie in a small corner, so they are sought widely.
        const JUDGED: usize = 12_000;
        /// A candidate with so many times the best squared error will not catch up.
        const HOPELESS: f64 = 6.0;
        let mut field = self.race(self.field()?)?;
        if !is_automatic(self.plan, self.settings) {
            return self.finish(field.swap_remove(0), Patience { gain: 0.1, steps: 40 });
        }
        let wide = self.sample(
            &field[0],
            Extent { sites: JUDGED.max(self.extent.sites), finest: true, ..self.extent },
        )?;
        self.judge(&mut field, &wide)?;
        let (cutoff, mut forms) = (HOPELESS * field[0].value, Vec::new());
        field.retain(|candidate| {
            let form = candidate.space.template.kernel.parts[0].form;
            let is_first = !forms.contains(&form);
            forms.push(form);
            is_first && candidate.value <= cutoff
        });
        let finish = |candidate| self.finish(candidate, self.patience(8));
        let mut field: Vec<Candidate> = field.into_iter().map(finish).collect::<Result<_>>()?;
        if field.len() > 1 {
            self.judge(&mut field, &wide)?;
        }
        Ok(field.swap_remove(0))
    }
}

/// Fits the one member of an output, with a warning if the default one predicts poorly.
pub(super) fn fit(
    exec: &Exec,
    plan: &Plan,
    settings: &FitSettings,
) -> Result<(Member, Option<String>)> {
    let (observed, extent) = (&plan.observed, extent(plan.size(), &plan.trend, settings));
    // About twenty-five evaluations of the whole sample, whose blocks are up to this order.
    let order = plan.size().min(8 * extent.neighbours / 5 + 1);
    let blocks = (8 * extent.sites.min(plan.size())).div_ceil(3 * order);
    exec.plan(
        25.0 * blocks as f64 * evaluation_work(order, 60.0 + 16.0 * plan.factors.len() as f64),
    );
    let Candidate { space, x, trend, .. } = Search { exec, plan, settings, extent }.best()?;
    let mut hyper = space.hyper(&x, order);
    let sample = reported_sample(exec, observed, (&hyper.kernel, &trend), settings)?;
    let estimable = sample.estimable(&trend)?;
    let mut likelihood = VecchiaLikelihood::new(exec, observed.problem(&estimable), &sample);
    let profiled = loop {
        if let Some(profiled) = likelihood.value(&hyper)? {
            break profiled;
        }
        hyper.raise_floor(sample.order())?;
    };
    check_finite([&profiled.variance])?;
    let warning = unresolved(plan, likelihood.squared_error()).filter(|_| !settings.is_textbook());
    let trend = Trend { estimated: trend.estimated, ..likelihood.fitted_trend() };
    let neighbours = settings.prediction_neighbours.unwrap_or(default_neighbours(plan.size()));
    let locality = Locality { neighbours, calibrated: !settings.is_textbook() };
    let (prior, cells) = Member::local_parts(exec, observed, (hyper, trend), locality)?;
    Ok((Member { cells: Some(cells), ..Member::new(observed, (prior, profiled)) }, warning))
}

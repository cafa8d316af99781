//! The scales and the kernels of a model of values and gradients, and the size of its variance.

use super::Gradients;
use super::checks::wrong_inputs;
use super::search::{Candidate, Dropped, Scaled};
use crate::emulator::Emulator;
use crate::error::Result;
use crate::fit::observe::Task;
use crate::fit::{FitSettings, Transform, scales};
use crate::gp::kernel::{Form, Profile};
use crate::numeric::exec::Exec;
use crate::numeric::optimize::Patience;
use crate::surrogate::calibration::expected_square;
use crate::surrogate::{Derivatives, Enhanced, Estimates, Family, Surrogate};

/// The observations on which scales and kernels are compared.
const COMPARED: usize = 400;
/// The most that each later search sees, and its most steps.
const RUNGS: [(usize, usize); 2] = [(900, 6), (2000, 4)];
/// What a logarithm must take from -2 log L.
const LOG_MARGIN: f64 = 6.0;

/// The kernels that the settings allow.
fn kernels(settings: &FitSettings) -> Vec<(Profile, Form)> {
    let form = settings.kernel_form.or(settings.is_textbook().then_some(Form::Product));
    let all = [
        (Profile::Gaussian, Form::Product),
        (Profile::Matern52, Form::Radial),
        (Profile::Matern72, Form::Product),
    ];
    let mut allowed = Vec::new();
    for (profile, own) in all {
        let kernel = (settings.kernel.unwrap_or(profile), form.unwrap_or(own));
        if !allowed.contains(&kernel) {
            allowed.push(kernel);
        }
    }
    allowed
}

/// The fit of one output's values and gradients in some rows.
pub struct Choice<'a> {
    pub exec: &'a Exec<'a>,
    pub task: &'a Task<'a>,
    pub given: &'a Gradients,
    /// The model of the values alone.
    pub alone: &'a Emulator,
    pub rows: Vec<usize>,
}

impl Choice<'_> {
    /// Whether the output's log is taken, and the inputs whose logs are, for each scale to be tried.
    fn scales(&self) -> Vec<(bool, Vec<usize>)> {
        let Task { runs, settings, .. } = *self.task;
        let is_told = settings.transform == Transform::Log;
        if settings.is_textbook() {
            return vec![(is_told, Vec::new())];
        }
        let may_log = scales::may_take_log(self.task, &self.rows);
        let is_positive = |&k: &usize| {
            let input = &runs.inputs[k];
            !input.is_categorical() && input.low > 1e-290 && !input.is_constant()
        };
        // An input that only happens to be positive, as on (0, 1), spans decades that mean nothing.
        let factors = &self.alone.surrogate.heaviest().hyper.kernel.parts[0].factors;
        let was_log =
            |k: usize| factors.iter().any(|one| one.input == k && one.scale.knee().is_some());
        let is_apt = |&k: &usize| was_log(k) || runs.inputs[k].high < 10.0 * runs.inputs[k].low;
        let logs = Vec::from_iter((0..runs.inputs.len()).filter(is_positive).filter(is_apt));
        let mut all = vec![(is_told, Vec::new())];
        all.extend((!logs.is_empty()).then(|| (is_told, logs.clone())));
        all.extend(Vec::from_iter(all.iter().filter(|_| may_log).map(|one| (true, one.1.clone()))));
        all
    }

    /// The scale that suits the first kernel best, and each kernel's fit on it, the best first.
    pub fn compare(&self, dropped: &Dropped) -> Result<(Scaled, Vec<Candidate>)> {
        let (exec, kernels) = (self.exec, kernels(self.task.settings));
        let fit = |scaled: &Scaled, (profile, form), doubt: f64| {
            let mut start = scaled.start(profile, form);
            start.noises.iter_mut().for_each(|noise| *noise *= doubt);
            let patience = Patience { gain: 0.5, steps: 30 };
            scaled.search(exec, &scaled.leading(COMPARED)?, start, patience)
        };
        let tried = exec.map(1e9, self.scales(), |(log, logs)| {
            let told = (self.task, self.given, self.alone);
            let scaled = Scaled::new(exec, told, (&self.rows, dropped), (log, &logs))?;
            let found = fit(&scaled, kernels[0], 1.0)?;
            Ok((
                found.score + LOG_MARGIN * (f64::from(log) + f64::from(!logs.is_empty())),
                scaled,
                found,
            ))
        })?;
        let (_, scaled, first) =
            tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a scale");
        let mut all = exec.map(1e9, &kernels[1..], |&kernel| fit(&scaled, kernel, 1.0))?;
        // Where the values alone show little, a search that doubts the derivatives may never come to
        // trust them.
        let trusting = fit(&scaled, kernels[0], 1e-3)?;
        all.push(if trusting.score < first.score { trusting } else { first });
        all.sort_by(|a, b| a.score.total_cmp(&b.score));
        Ok((scaled, all))
    }

    /// [`Self::compare`] without the derivatives in any input that contradict the values.
    pub fn screen(&self, dropped: &mut Dropped) -> Result<(Scaled, Vec<Candidate>)> {
        let (scaled, all) = self.compare(dropped)?;
        let wrong = wrong_inputs(self.exec, &scaled, &scaled.leading(COMPARED)?, &all[0])?;
        let Some((wrong, are_most)) = wrong else { return Ok((scaled, all)) };
        dropped.inputs.extend(wrong);
        dropped.is_all = are_most;
        self.compare(dropped)
    }

    /// The weight of each candidate that is worth its time. A run's derivatives are far from being so
    /// many independent tests of a kernel, so the evidence is taken to be that of the runs.
    fn weigh(&self, mut all: Vec<Candidate>, per_site: f64) -> Vec<(f64, Candidate)> {
        /// The least odds against the best.
        const LEAST: f64 = 0.15;
        all.sort_by(|a, b| a.score.total_cmp(&b.score));
        let least = all[0].score;
        let each = all.into_iter().map(|one| (((least - one.score) / (2.0 * per_site)).exp(), one));
        let count = if self.task.settings.is_textbook() { 1 } else { usize::MAX };
        let kept = Vec::from_iter(each.take_while(|one| one.0 >= LEAST).take(count));
        let sum: f64 = kept.iter().map(|one| one.0).sum();
        kept.into_iter().map(|(odds, one)| (odds / sum, one)).collect()
    }

    /// The calibrated average of those that were compared, after a search of all the observations.
    pub fn finish(
        &self,
        (scaled, mut all): (&Scaled, Vec<Candidate>),
        dropped: &Dropped,
    ) -> Result<Enhanced> {
        let (exec, observed) = (self.exec, &scaled.plan.observed);
        let mut seen = scaled.leading(COMPARED)?;
        let per_site = seen.size() as f64 / seen.blocks().len() as f64;
        for (most, steps) in RUNGS {
            let more = scaled.leading(most)?;
            if more.size() > seen.size() {
                let climb = |(_, one): (f64, Candidate)| {
                    scaled.search(exec, &more, one.process, Patience { gain: 2.0, steps })
                };
                all = self.weigh(all, per_site).into_iter().map(climb).collect::<Result<_>>()?;
                seen = more;
            }
        }
        let member = |(weight, Candidate { mut process, profiled, score }): (f64, Candidate)| {
            // A nugget that the floor all but hides is none.
            if scaled.plan.nugget_is_optional() && process.hyper.nugget < 10.0 * process.hyper.floor
            {
                process.hyper.floor =
                    process.hyper.floor.max(std::mem::take(&mut process.hyper.nugget));
            }
            let family = match process.part() {
                _ if self.task.settings.is_textbook() => Family::Textbook,
                part if part.form == Form::Radial => Family::Radial,
                part if part.profile == Profile::Gaussian => Family::Gaussian,
                _ => Family::Matern,
            };
            let estimates = Estimates::new(family, observed, &process.hyper, &profiled);
            (process, Estimates { weight, minus_two_log_likelihood: score, ..estimates })
        };
        let members = self.weigh(all, per_site).into_iter().map(member).collect();
        let mut ignored = Vec::from_iter(dropped.inputs.iter().map(|one| one.0));
        ignored.sort_unstable();
        let derivatives = Derivatives { at_sites: scaled.gradients.clone(), ignored };
        let mut enhanced = Enhanced::new(exec, observed.clone(), derivatives, members)?;
        if !self.task.settings.is_textbook() {
            let widenings = widenings(exec, &enhanced)?;
            enhanced.widen(&widenings);
        }
        Ok(enhanced)
    }
}

/// The factor on each process's variance that the errors of the values call for, when each run is
/// left out with its gradient. The hyperparameters have seen those runs, and a few large errors
/// set the mean square, so a model of few runs is widened further.
fn widenings(exec: &Exec, enhanced: &Enhanced) -> Result<Vec<f64>> {
    /// The likelihood's own variance counts as so many more errors.
    const IMAGINED: f64 = 4.0;
    let (observed, mut all) = (enhanced.observed(), Vec::new());
    let count = observed.size() as f64;
    for (m, process) in enhanced.processes().into_iter().enumerate() {
        let ((errors, variances), hyper) = (enhanced.left_out(exec, m)?, process.hyper);
        let sites = enhanced.observations.blocks().zip(variances).zip(&observed.pooled);
        let squares = sites.map(|((block, &variance), site)| {
            errors[block.start].powi(2) / expected_square(hyper, site, variance)
        });
        let shown = (squares.sum::<f64>() / process.estimates.fitted_variance.max(1e-100)
            + IMAGINED)
            / (count + IMAGINED);
        all.push(shown * (1.2 + 20.0 / count));
    }
    Ok(all)
}

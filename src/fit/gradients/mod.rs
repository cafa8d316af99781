//! The fit of an output whose runs come with gradients.

mod checks;
mod choice;
mod given;
mod search;

use super::observe::Task;
use super::{Degree, FitSettings, outliers, warnings};
use crate::emulator::{Emulator, Omitted};
use crate::error::{Result, counted, ensure};
use crate::gp::derivatives::{MAX_OBSERVATIONS, SMOOTH};
use crate::numeric::exec::Exec;
use crate::surrogate::{Enhanced, Guarded, Surrogate};
use crate::warning::{Concern, Warning, warning};
use choice::Choice;
pub use given::Gradients;
use search::{Dropped, Scaled};

/// Beyond so many distinct runs, the few gradients that there is room for would add little.
const MOST_SITES: usize = MAX_OBSERVATIONS / 2;
/// The most inputs that a fit with gradients takes, as it has three hyperparameters for each.
const MOST_INPUTS: usize = 200;

/// Refuses settings that have no meaning with gradients.
pub fn check_settings(settings: &FitSettings, inputs: usize) -> Result<()> {
    let has_trend = settings.trend.is_some_and(|degree| degree != Degree::Constant)
        || settings.trend_powers.is_some()
        || settings.trend_coefficients.is_some();
    ensure!(!has_trend, Option, "a model with gradients has a constant trend, which it estimates");
    ensure!(
        settings.kernel.is_none_or(|profile| SMOOTH.contains(&profile)),
        Option,
        "that kernel is too rough to have gradients: use gaussian, matern72 or matern52"
    );
    ensure!(
        settings.components.is_none_or(|count| count == 0),
        Option,
        "components cannot be given with gradients, under which each output has its own model"
    );
    ensure!(
        inputs <= MOST_INPUTS,
        TooLarge,
        "{inputs} inputs are more than the {MOST_INPUTS} that a fit with gradients takes"
    );
    Ok(())
}

/// A model of values and gradients, and what it leaves out.
struct Fitted {
    enhanced: Enhanced,
    scaled: Scaled,
    dropped: Dropped,
    omitted: Omitted,
}

impl Fitted {
    /// Fits all but some outliers, and without the gradients that the rest contradict.
    fn new(
        exec: &Exec,
        (task, given, alone): (&Task, &Gradients, &Emulator),
        outliers: Vec<usize>,
    ) -> Result<Self> {
        let omitted =
            Omitted { outliers, redundant: Vec::new(), failed: alone.omitted.failed.clone() };
        let choice = Choice { exec, task, given, alone, rows: omitted.kept(task.runs.x.nrows()) };
        let fit = |mut dropped: Dropped| -> Result<Self> {
            let (scaled, all) = choice.screen(&mut dropped)?;
            let enhanced = choice.finish((&scaled, all), &dropped)?;
            Ok(Self { enhanced, scaled, dropped, omitted: omitted.clone() })
        };
        let (mut whole, mut idle) = (fit(Dropped::default())?, Vec::new());
        let all = (&choice.rows[..], &Dropped::default());
        let suspects =
            checks::idle_inputs(&Scaled::new(exec, (task, given, alone), all, (false, &[]))?);
        if !suspects.is_empty() {
            let without = fit(Dropped { inputs: suspects.clone(), ..Dropped::default() })?;
            let is_noise =
                |&(k, _): &(usize, f64)| checks::is_noise(&whole.enhanced, &whole.scaled, k);
            if suspects.iter().all(is_noise)
                || 2.0 * without.errors(exec)?[1] < whole.errors(exec)?[1]
            {
                (whole, idle) = (without, suspects);
            }
        }
        let fit = |sites| fit(Dropped { inputs: idle.clone(), sites, is_all: false });
        let sites = checks::suspect_sites(exec, &whole.enhanced)?;
        if sites.is_empty() {
            return Ok(whole);
        }
        let without = fit(sites.clone())?;
        let (layout, response) =
            (&without.enhanced.observed().layout, without.scaled.plan.response);
        let mut all = given.latent((task.runs, task.output), (&choice.rows, layout), response)?;
        without.dropped.inputs.iter().for_each(|&(k, _)| all.column_mut(k).fill(f64::NAN));
        match checks::contradicted(exec, &without.enhanced, &all, &sites)? {
            far if far.is_empty() => Ok(whole),
            far if far == sites => Ok(without),
            far => fit(far),
        }
    }

    /// The RMS error of the values when each run is left out: in latent units, and in the output's.
    fn errors(&self, exec: &Exec) -> Result<[f64; 2]> {
        let (left_out, observed) =
            (self.enhanced.leave_out(exec, false, true)?, self.enhanced.observed());
        Ok(warnings::rms_errors(&left_out, &observed.values, self.scaled.plan.response))
    }

    /// Whether the values alone predict the given gradients better than the other gradients do.
    fn is_outdone(&self, exec: &Exec) -> Result<bool> {
        let factors = self.scaled.plan.factors.iter();
        let gaps = Vec::from_iter(
            factors.flat_map(|one| self.scaled.derivatives(one)).map(|(a, b)| (a - b).powi(2)),
        );
        let own = checks::errors_at_sites(exec, &self.enhanced)?;
        let mean = own.iter().map(|one| one.2).sum::<f64>() / own.len() as f64;
        Ok(own.is_empty() || gaps.iter().sum::<f64>() / (gaps.len() as f64) < mean)
    }

    /// What the user should know of the gradients that were left out.
    fn warnings(&self, task: &Task) -> Vec<Warning> {
        let (name, mut all) = (task.name(), Vec::new());
        let input = |&(k, factor): &(usize, f64)| {
            let (fault, size) =
                (if factor < 0.0 { "the wrong sign, and " } else { "" }, factor.abs());
            let size: f64 = format!("{size:.1e}").parse().expect("it is a number");
            format!("'{}' ({fault}about {size} times the size)", task.runs.inputs[k].name)
        };
        if !self.dropped.inputs.is_empty() {
            all.push(warning!(
                Misfit,
                "the values of '{name}' contradict its gradients in {}, so the model leaves {} \
                 out: check their signs and units",
                warnings::listed(self.dropped.inputs.iter().map(input)),
                if self.dropped.is_all { "all its gradients" } else { "those" }
            ));
        }
        let runs = self
            .omitted
            .kept(task.runs.x.nrows())
            .into_iter()
            .zip(&self.enhanced.observed().layout.site_of_run);
        let rows = runs.filter(|(_, site)| self.dropped.sites.contains(site));
        let rows = Vec::from_iter(rows.map(|(row, _)| format!("row {}", row + task.index_base)));
        if !rows.is_empty() {
            all.push(warning!(
                Misfit,
                "the other runs of '{name}' contradict the gradients in {}, so the model leaves those \
                 out, and keeps the values",
                warnings::listed(rows.into_iter())
            ));
        }
        if self.scaled.thinned > 0 {
            all.push(warning!(
                Setup,
                "a model takes {MAX_OBSERVATIONS} values and derivatives, so that of '{name}' has all \
                 the values but lacks the gradients of {}",
                counted(self.scaled.thinned, "run")
            ));
        }
        all
    }

    /// The emulator, and the RMS error to expect of it in latent units.
    fn into_emulator(self, exec: &Exec, task: &Task) -> Result<(Emulator, f64)> {
        let response = self.scaled.plan.response;
        // Its three hyperparameters for each input have seen the runs that are left out.
        let optimism = 1.0
            + 3.0 * self.scaled.plan.factors.len() as f64
                / self.enhanced.observations.size() as f64;
        let [latent, natural] = self.errors(exec)?.map(|own| optimism * own);
        let (output, searched) = ((task.runs, task.output), task.runs.sites.nrows());
        let guarded = Box::new(Guarded::around(exec, Box::new(self.enhanced), None)?);
        let emulator = Emulator::new(output, (response, guarded), self.omitted, searched);
        Ok((
            Emulator { expected_error: Some(natural).filter(|own| own.is_finite()), ..emulator },
            latent,
        ))
    }
}

/// The emulator of an output's values and gradients, given that of its values and the warnings about
/// that. It stays as it is if the gradients do not help.
pub fn enhance(
    exec: &Exec,
    (task, given): (&Task, &Gradients),
    (alone, mut of_alone): (Emulator, Vec<Warning>),
) -> Result<(Emulator, Vec<Warning>)> {
    let (name, observed) = (task.name(), alone.surrogate.observed());
    let rows = alone.omitted.kept(task.runs.x.nrows());
    let known =
        given.latent((task.runs, task.output), (&rows, &observed.layout), alone.response)?;
    if alone.is_constant() || known.iter().all(|value| value.is_nan()) {
        return Ok((alone, of_alone));
    } else if task.runs.sites.nrows() > MOST_SITES {
        of_alone.push(warning!(Setup, "gradients are used with up to {MOST_SITES} distinct runs, so the model of '{name}' rests on its values alone"));
        return Ok((alone, of_alone));
    }
    let fit = |outliers| -> Result<_> {
        let fitted = Fitted::new(exec, (task, given, &alone), outliers)?;
        let found = (
            fitted.warnings(task),
            fitted.is_outdone(exec)?,
            fitted.enhanced.observations.size() == fitted.enhanced.observed().size(),
        );
        let (emulator, error) = fitted.into_emulator(exec, task)?;
        Ok((emulator, (error, found)))
    };
    let (emulator, (error, (mut all, is_outdone, is_bare))) =
        outliers::confirm(exec, alone.omitted.outliers.clone(), fit)?;
    // The values alone may flatter themselves, but not fourfold. Gradients in the wrong columns predict
    // one another well, and are found out only so.
    let allowed = if is_outdone { 1.2 } else { 4.0 };
    let is_worse =
        alone.expected_error.zip(emulator.expected_error).is_some_and(|(a, b)| allowed * a < b);
    if is_bare || is_worse {
        all.retain(|one| one.concern == Concern::Misfit);
        if all.is_empty() || !is_bare {
            all.push(warning!(Misfit, "the gradients of '{name}' do not help to predict its values, so the model leaves them all out: check their signs, their units and the order of their columns"));
        }
        return Ok((alone, all.into_iter().chain(of_alone).collect()));
    }
    all.extend(warnings::about_assisted(
        exec,
        &emulator,
        (error, "their gradients"),
        task.index_base,
    )?);
    Ok((emulator, all))
}

//! From runs and settings to an emulator of each output.

mod auto;
mod average;
mod curves;
mod detail;
mod family;
pub mod fidelity;
mod gradients;
mod lean;
mod many;
mod observe;
mod outliers;
mod output;
mod plan;
mod prior;
mod rotation;
mod scales;
mod scored;
mod screen;
mod search;
mod settings;
mod space;
mod surface;
mod textbook;
mod thin;
mod trend;
mod update;
mod varying;
mod warnings;

use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::check_exact_size;
use crate::gp::vecchia::CHANGEOVER;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::surrogate::Guarded;
use crate::warning::Warning;
pub use curves::{extend_curves, fit_curves, may_share_basis};
pub use gradients::Gradients;
use observe::Task;
pub use observe::noise_variances;
use output::{Fit, Fitted};
pub use scales::is_even_in_logs;
pub use settings::{
    Degree, FitSettings, Method, NoiseChoice, Outliers, Solver, Transform, rows_of,
};
use std::sync::Arc;
pub use update::{extend, extend_settings, is_misfit};
pub use warnings::{listed, unseen};

/// The emulator that a fit leads to, and what the user should be warned of.
fn emulate(fit: Fit) -> Result<(Emulator, Vec<Warning>)> {
    let Some(given) = &fit.task.settings.gradients else { return emulate_values(fit) };
    gradients::check_settings(fit.task.settings, fit.task.runs.inputs.len())?;
    gradients::enhance(fit.exec, (&fit.task, given), emulate_values(Fit { earlier: None, ..fit })?)
}

/// [`emulate`] from the values alone.
fn emulate_values(fit: Fit) -> Result<(Emulator, Vec<Warning>)> {
    let Fit { exec, task: Task { runs, output, index_base, .. }, .. } = fit;
    let Fitted { response, mut surrogate, omitted, searched, errors, narrowing } = fit.run()?;
    if errors.is_some() {
        surrogate = Box::new(Guarded::around(exec, surrogate, narrowing)?);
    }
    let observed = surrogate.observed();
    let unseen = surrogate.unseen().map_or(0.0, |unseen| unseen.mean_variance(&observed.layout));
    let unseen = unseen.sqrt() * observed.assumed.log_slope.exp();
    let mut emulator = Emulator::new((runs, output), (response, surrogate), omitted, searched);
    emulator.expected_error =
        errors.map(|[_, natural]| natural.hypot(unseen)).filter(|error| error.is_finite());
    let warnings =
        warnings::about_output(exec, &emulator, errors.map(|[latent, _]| latent), index_base)?;
    Ok((emulator, warnings))
}

/// Fits one output by itself, with no warnings.
pub fn fit_one(
    exec: &Exec,
    (runs, output): (&Arc<Runs>, usize),
    settings: &FitSettings,
) -> Result<Emulator> {
    let trend = &trend::shared_trend(exec, runs, settings)?.0;
    let task = Task { runs, output, settings, trend, index_base: 0 };
    Ok(emulate(Fit { exec, task, earlier: None })?.0)
}

/// What it takes to fit an output of a model again.
#[derive(Clone, Copy)]
pub struct Refit<'a> {
    /// The settings of the model's fit.
    pub settings: &'a FitSettings,
    /// The emulators of the level of fidelity below it, if there is one.
    pub coarser: Option<&'a [Emulator]>,
}

impl Refit<'_> {
    /// Fits one output on a scale, with no warnings.
    pub fn fit(
        self,
        exec: &Exec,
        (runs, output): (&Arc<Runs>, usize),
        transform: Transform,
    ) -> Result<Emulator> {
        let settings = &FitSettings { transform, ..self.settings.clone() };
        match self.coarser {
            Some(all) => {
                Ok(fidelity::link_one(exec, (runs, output), (settings, 0), &all[output])?.0)
            }
            None => fit_one(exec, (runs, output), settings),
        }
    }
}

/// Refuses runs that are too many for their solver.
fn check_size(runs: &Runs, settings: &FitSettings) -> Result<()> {
    let sites = runs.sites.nrows();
    if !many::is_wanted(settings, sites) {
        check_exact_size(sites)?;
        // The search starts on subsets, and would take long to find that its last step has no room.
        if sites > CHANGEOVER {
            try_zeros::<f64>(sites, 2 * sites)?;
        }
    }
    Ok(())
}

/// Fits every output, starting from the `earlier` emulators of fewer runs if there are any.
/// Returns the emulators, and what the user should be warned of.
pub fn fit(
    exec: &Exec,
    runs: &Arc<Runs>,
    settings: &FitSettings,
    index_base: usize,
    earlier: Option<&[Emulator]>,
) -> Result<(Vec<Emulator>, Vec<Warning>)> {
    let (sites, outputs) = (runs.sites.nrows(), runs.outputs.len());
    let is_many = many::is_wanted(settings, sites);
    check_size(runs, settings)?;
    let (trend, aliased) = trend::shared_trend(exec, runs, settings)?;
    // Fits to many runs take turns, so that memory holds the blocks of just one.
    let work =
        if is_many { 0.0 } else { (outputs * sites * sites) as f64 * 20.0 * (sites + 300) as f64 };
    let fitted = exec.map(work, 0..outputs, |output| {
        let task = Task { runs, output, settings, trend: &trend, index_base };
        emulate(Fit { exec, task, earlier: earlier.map(|all| &all[output]) })
    })?;
    let (emulators, more): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
    let shared = aliased.into_iter().chain(warnings::about_inputs(runs, settings, &emulators[0]));
    let warnings = shared.chain(more.into_iter().flatten()).collect();
    Ok((emulators, warnings))
}

//! The fit of a level of fidelity, given the model of the level below.

mod curves;
mod prior;
mod relation;
mod sampler;

use super::observe::Task;
use super::output::Fit;
use super::{FitSettings, emulate, fit_one, outliers, trend, warnings};
use crate::curves::rows_without;
use crate::data::Runs;
use crate::emulator::{Emulator, Omitted};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::surrogate::{Kind, MAX_LINKED_SITES};
use crate::warning::{Warning, warning};
pub use curves::{link_curves, remeasure};
use ndarray::Axis;
use relation::Relation;
use std::sync::Arc;

/// The fewest distinct runs of a level.
pub const LEAST_SITES: usize = 3;

/// Whether an emulator draws on a coarser level.
pub fn is_linked(emulator: &Emulator) -> bool {
    matches!(emulator.surrogate.kind(), Kind::Linked(_))
}

/// The RMS error of fresh fits to four fifths of some rows, at the other fifth.
fn refitted_error(exec: &Exec, task: &Task, rows: &[usize]) -> Result<f64> {
    const FOLDS: usize = 5;
    let (Task { runs, output, settings, .. }, mut sum) = (*task, 0.0_f64);
    for fold in 0..FOLDS {
        let (out, kept): (Vec<usize>, Vec<_>) =
            rows.iter().partition(|&&row| runs.site_of_run[row] % FOLDS == fold);
        let [x, y] = [&runs.x, &runs.y].map(|all| all.select(Axis(0), &kept));
        let part = Arc::new(Runs::new(x.view(), y.view(), &runs.columns())?);
        let fitted = fit_one(exec, (&part, output), &settings.of_rows(runs.y.dim(), &kept)?)?;
        let means = fitted.means(exec, runs.x.select(Axis(0), &out).view())?;
        sum = means.iter().zip(runs.values(output, &out)).fold(sum, |sum, (a, b)| sum.hypot(a - b));
    }
    Ok(sum / (rows.len() as f64).sqrt())
}

/// Whether a level is better off alone than with a link of some expected error, which is in no doubt
/// if it is `related` in nearly every draw.
fn is_better_alone(
    exec: &Exec,
    (task, alone): (&Task, &Emulator),
    linked: f64,
    related: f64,
) -> Result<bool> {
    /// With fewer sites a link is as good as a fit alone, even if it ignores the level below. With
    /// more than the second, a fit's own account of its error can be trusted.
    const SITES: (usize, usize) = (10, 200);
    let (sites, claimed) =
        (alone.surrogate.observed().size(), alone.expected_error.unwrap_or(f64::MAX));
    Ok(match sites {
        _ if sites < SITES.0 => false,
        _ if related < 0.97 => claimed < 2.0 * linked,
        _ if claimed > 0.5 * linked || sites > SITES.1 => claimed <= 0.5 * linked,
        _ => refitted_error(exec, task, &alone.omitted.kept(task.runs.x.nrows()))? < linked,
    })
}

/// The emulator of one output: linked to that of the level below, or else of its own runs alone if
/// those do better. Also what the user should be warned of.
pub fn link_one(
    exec: &Exec,
    (runs, output): (&Arc<Runs>, usize),
    (settings, index_base): (&FitSettings, usize),
    coarse: &Emulator,
) -> Result<(Emulator, Vec<Warning>)> {
    let rows = rows_without(&runs.failed([output]), runs.x.nrows());
    let (sites, plain) = (runs.subset(&rows)?.sites.nrows(), relation::settings(settings));
    let fit_alone = |settings| {
        let trend = &trend::shared_trend(exec, runs, settings)?.0;
        emulate(Fit {
            exec,
            task: Task { runs, output, settings, trend, index_base },
            earlier: None,
        })
    };
    let mut alone = (sites >= LEAST_SITES).then(|| fit_alone(&plain)).transpose()?;
    let is_plain = runs.is_constant(output) || coarse.is_constant() || sites > MAX_LINKED_SITES;
    if let Some(alone) = alone.take_if(|_| is_plain) {
        return Ok(alone);
    }
    let trend = &trend::shared_trend(exec, runs, &plain)?.0;
    let task = Task { runs, output, settings: &plain, trend, index_base };
    let own = alone.as_ref().map(|alone| &alone.0);
    let suspects = own.map_or(Vec::new(), |alone| alone.omitted.outliers.clone());
    let (emulator, Relation { related, error }) = outliers::confirm(exec, suspects, |outliers| {
        let omitted = Omitted { outliers, redundant: Vec::new(), failed: runs.failed([output]) };
        Relation::fit(exec, &task, (coarse, own), omitted)
    })?;
    if let Some((alone, linked)) = alone.zip(emulator.expected_error)
        && is_better_alone(exec, (&task, &alone.0), linked, related)?
    {
        return Ok(alone);
    }
    let warnings =
        warnings::about_assisted(exec, &emulator, (error, "the coarser ones"), index_base)?;
    Ok((emulator, warnings))
}

/// [`link_one`] of every output.
pub fn link_each(
    exec: &Exec,
    runs: &Arc<Runs>,
    (settings, index_base): (&FitSettings, usize),
    coarse: &[Emulator],
) -> Result<(Vec<Emulator>, Vec<Warning>)> {
    let link =
        |coarse: &Emulator| link_one(exec, (runs, coarse.output), (settings, index_base), coarse);
    let (emulators, more): (Vec<_>, Vec<_>) =
        exec.map(1e9 * (coarse.len() - 1) as f64, coarse, link)?.into_iter().unzip();
    let apart = emulators.iter().filter(|one| !is_linked(one) && !one.is_constant());
    let apart = Vec::from_iter(apart.map(|one| format!("'{}'", one.name())));
    let unused = (!apart.is_empty()).then(|| unused(runs, &warnings::listed(apart.into_iter())));
    Ok((emulators, unused.into_iter().chain(more.into_iter().flatten()).collect()))
}

/// The warning that some outputs do not draw on the level below.
fn unused(runs: &Runs, outputs: &str) -> Warning {
    let reason = match runs.sites.nrows() {
        ..=MAX_LINKED_SITES => "those do not help to predict it".into(),
        sites => format!("its {sites} distinct runs are over the limit of {MAX_LINKED_SITES}"),
    };
    warning!(Setup, "the model of {outputs} at this fidelity ignores the coarser runs: {reason}")
}

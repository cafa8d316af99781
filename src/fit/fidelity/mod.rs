//! The fit of a level of fidelity, given the model of the level below.

mod curves;
mod prior;
mod relation;
mod sampler;

use super::observe::Task;
use super::output::Fit;
use super::{FitSettings, emulate, trend, warnings};
use crate::curves::rows_without;
use crate::data::Runs;
use crate::emulator::{Emulator, Omitted};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::surrogate::{Kind, MAX_LINKED_SITES};
use crate::warning::{Warning, warning};
pub use curves::{link_curves, remeasure};
use ndarray::Axis;
use prior::knob;
use relation::Relation;
use std::sync::Arc;

/// The fewest distinct runs of a level.
pub const LEAST_SITES: usize = 3;

/// Whether an emulator draws on a coarser level.
pub fn is_linked(emulator: &Emulator) -> bool {
    matches!(emulator.surrogate.kind(), Kind::Linked(_))
}

/// The relation to a coarser level, without those of the suspects of a fit to its own runs that it
/// contradicts too. A few runs often make a true value look wild, which the level below explains.
fn relate(exec: &Exec, task: &Task, coarse: &Emulator, alone: Option<&Emulator>) -> Result<Relation> {
    /// The sds by which a suspect must be missed.
    const CONTRADICTED: f64 = 6.0;
    let fit = |outliers| Relation::fit(exec, task, (coarse, alone), Omitted { outliers, redundant: vec![], failed: task.runs.failed([task.output]) });
    let suspects = alone.map_or(Vec::new(), |alone| alone.omitted.outliers.clone());
    let without = fit(suspects.clone())?;
    let (points, emulator) = (task.runs.x.select(Axis(0), &suspects), &without.emulator);
    let (means, sds) = emulator.means_and_sds(exec, points.view(), true)?;
    let is_far = |&i: &usize| {
        let y = task.runs.y[(suspects[i], task.output)];
        emulator.response.standardize((means[i], sds[i]), y).abs() > CONTRADICTED
    };
    let far = Vec::from_iter((0..suspects.len()).filter(is_far).map(|i| suspects[i]));
    if far == suspects { Ok(without) } else { fit(far) }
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
        emulate(Fit { exec, task: Task { runs, output, settings, trend, index_base }, earlier: None })
    };
    let mut alone = (sites >= LEAST_SITES).then(|| fit_alone(&plain)).transpose()?;
    let is_plain = runs.is_constant(output) || coarse.is_constant() || sites > MAX_LINKED_SITES;
    if let Some(alone) = alone.take_if(|_| is_plain) {
        return Ok(alone);
    }
    let trend = &trend::shared_trend(exec, runs, &plain)?.0;
    let task = Task { runs, output, settings: &plain, trend, index_base };
    let Relation { emulator, related, error } =
        relate(exec, &task, coarse, alone.as_ref().map(|alone| &alone.0))?;
    let is_better = |(alone, _): &(Emulator, _)| {
        let ratio = alone.expected_error.zip(emulator.expected_error).map(|(a, b)| a / b);
        if knob("LOG", 0.0) > 0.0 { eprintln!("related {related:.2} ratio {ratio:.2?} log {} {}", coarse.response.log, emulator.response.log); }
        ratio.is_some_and(|ratio| ratio < if related < knob("REL", 0.97) { knob("R0", 2.0) } else { knob("R1", 0.3) }) && sites >= knob("MINALONE", 10.0) as usize
    };
    if let Some(alone) = alone.filter(is_better) {
        return Ok(alone);
    }
    let warnings = warnings::about_link(exec, &emulator, error, index_base)?;
    Ok((emulator, warnings))
}

/// [`link_one`] of every output.
pub fn link_each(
    exec: &Exec,
    runs: &Arc<Runs>,
    (settings, index_base): (&FitSettings, usize),
    coarse: &[Emulator],
) -> Result<(Vec<Emulator>, Vec<Warning>)> {
    let link = |coarse: &Emulator| link_one(exec, (runs, coarse.output), (settings, index_base), coarse);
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

//! The fit of a level of fidelity, given the model of the level below.

mod curves;
mod prior;
mod relation;
mod sampler;

use super::observe::Task;
use super::output::Fit;
use super::{FitSettings, emulate, outliers, trend, warnings};
use crate::curves::rows_without;
use crate::data::Runs;
use crate::emulator::{Emulator, Omitted};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::surrogate::{Kind, MAX_LINKED_SITES};
use crate::warning::{Warning, warning};
pub use curves::{link_curves, remeasure};
use relation::Relation;
use std::sync::Arc;

/// The fewest distinct runs of a level.
pub const LEAST_SITES: usize = 3;

/// Whether an emulator draws on a coarser level.
pub fn is_linked(emulator: &Emulator) -> bool {
    matches!(emulator.surrogate.kind(), Kind::Linked(_))
}

/// Whether a level is better off alone, given its expected error then as a multiple of that with the
/// link. A fit to few runs may flatter itself without limit, and a link is as good as it by then.
fn is_better_alone(ratio: f64, related: f64, (sites, inputs): (usize, usize)) -> bool {
    if related < 0.97 { sites >= 10 && ratio < 2.0 } else { sites >= 10 + 4 * inputs && ratio < 0.5 }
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
    let own = alone.as_ref().map(|alone| &alone.0);
    let suspects = own.map_or(Vec::new(), |alone| alone.omitted.outliers.clone());
    let (emulator, Relation { related, error }) = outliers::confirm(exec, suspects, |outliers| {
        let omitted = Omitted { outliers, redundant: Vec::new(), failed: runs.failed([output]) };
        Relation::fit(exec, &task, (coarse, own), omitted)
    })?;
    let is_better = |(alone, _): &(Emulator, _)| {
        let errors = alone.expected_error.zip(emulator.expected_error);
        errors.is_some_and(|(a, b)| is_better_alone(a / b, related, (sites, runs.inputs.len())))
    };
    if let Some(alone) = alone.filter(is_better) {
        return Ok(alone);
    }
    let warnings = warnings::about_assisted(exec, &emulator, (error, "the coarser ones"), index_base)?;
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
pub fn knob(name: &str, default: f64) -> f64 {
    static ALL: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| std::env::vars().filter(|v| v.0.starts_with("K_")).map(|(a, b)| (a[2..].to_string(), b.parse().unwrap())).collect());
    ALL.iter().find(|v| v.0 == name).map_or(default, |v| v.1)
}


//! From runs and settings to an emulator of each output.

mod auto;
mod average;
mod detail;
mod family;
pub mod many;
mod plan;
mod prior;
mod search;
mod settings;
mod textbook;

use crate::data::Runs;
use crate::error::Result;
use crate::gp::{Variance, check_exact_size};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::surrogate::{Emulator, Member};
pub use average::says_unresolved;
use plan::{Plan, shared_trend};
pub use plan::{for_output, rows_of};
pub use settings::{Degree, FitSettings, Method, NoiseChoice, Solver};
use std::sync::Arc;

/// The bytes of factorisations that a new model keeps. The others are made again when needed.
const KEPT_FACTORS: usize = 1 << 30;

/// Whether the model is chosen among the default families. An output that does not vary leaves
/// nothing to choose.
fn is_automatic(plan: &Plan, settings: &FitSettings) -> bool {
    let flat = plan.is_flat() && plan.observed.variance == Variance::Profiled;
    !(flat || settings.is_textbook())
}

/// The members of one output's exact model, and a warning if it predicts poorly.
fn choose_members(
    exec: &Exec,
    plan: &Plan,
    settings: &FitSettings,
    earlier: Option<&Emulator>,
) -> Result<(Vec<Member>, Option<String>)> {
    let size = plan.size();
    if !is_automatic(plan, settings) {
        let candidate = match earlier {
            Some(earlier) if settings.is_textbook() => {
                textbook::refit(exec, plan, settings, earlier)?
            }
            _ => textbook::choose(exec, plan, settings, size)?,
        };
        return Ok((vec![textbook::condition(exec, plan, candidate)?], None));
    }
    let mut models =
        earlier.map_or(Ok(Vec::new()), |earlier| auto::refit(exec, plan, settings, earlier))?;
    if models.is_empty() {
        models = auto::choose(exec, plan, settings, size)?;
    }
    Ok(average::average(plan, models))
}

/// One output's exact emulator, and any warning about it.
fn fit_exact(
    exec: &Exec,
    plan: Plan,
    settings: &FitSettings,
    earlier: Option<&Emulator>,
) -> Result<(Emulator, Option<String>)> {
    let sites = plan.size();
    // A fifth more runs may call for another kind of model.
    let earlier = earlier.filter(|old| 5 * sites < 6 * old.searched && plan.can_adopt(old));
    let searched = earlier.map_or(sites, |earlier| earlier.searched);
    let (mut members, warning) = choose_members(exec, &plan, settings, earlier)?;
    let missed = members[0].miss(&plan.observed).map(|miss| {
        format!(
            "the model cannot pass through the runs of '{}', and misses them by about {miss:.1e}: \
             let the noise be estimated, or choose a rougher kernel",
            plan.observed.name()
        )
    });
    if plan.observed.output * members.len() * sites * sites * size_of::<f64>() > KEPT_FACTORS {
        members.iter_mut().for_each(|member| member.posterior.release());
    }
    Ok((Emulator { observed: plan.observed, members, searched }, missed.or(warning)))
}

/// Warnings about the inputs and the settings that a fit makes no use of.
fn unused(plan: &Plan, settings: &FitSettings) -> Vec<String> {
    let mut warnings = Vec::new();
    for (k, input) in plan.observed.runs.inputs.iter().enumerate() {
        if input.is_constant() && plan.factors.iter().all(|factor| factor.input != k) {
            let name = &input.name;
            warnings
                .push(format!("input '{name}' is the same in every run, so the model ignores it"));
        }
    }
    if settings.solver == Solver::Exact
        && settings.neighbours.or(settings.prediction_neighbours).is_some()
    {
        warnings.push("solver=exact uses all the runs, so neighbours have no effect".into());
    }
    warnings
}

/// Fits every output, starting from the `earlier` emulators of fewer runs if there are any.
/// Returns the emulators, and what the user should be warned of.
pub fn fit(
    exec: &Exec,
    runs: &Arc<Runs>,
    settings: &FitSettings,
    index_base: usize,
    earlier: Option<&[Emulator]>,
) -> Result<(Vec<Emulator>, Vec<String>)> {
    let (sites, outputs) = (runs.sites.nrows(), runs.outputs.len());
    let is_many = many::is_wanted(settings, sites);
    if !is_many {
        check_exact_size(sites)?;
        // The search starts on subsets, and would take long to find that its last step has no room.
        if sites > many::CHANGEOVER {
            try_zeros::<f64>(sites, 2 * sites)?;
        }
    }
    let (trend, aliased) = shared_trend(runs, settings)?;
    let plans =
        (0..outputs).map(|output| Plan::new(runs, output, settings, trend.clone(), index_base));
    let plans: Vec<Plan> = plans.collect::<Result<_>>()?;

    let mut warnings: Vec<String> = aliased.into_iter().chain(runs.slips()).collect();
    warnings.extend(unused(&plans[0], settings));
    // Fits to many runs take turns, so that memory holds the blocks of just one.
    let work =
        if is_many { 0.0 } else { (outputs * sites * sites) as f64 * 20.0 * (sites + 300) as f64 };
    let fitted = exec.map(work, plans, |plan| {
        if !is_many {
            let earlier = earlier.map(|all| &all[plan.observed.output]);
            return fit_exact(exec, plan, settings, earlier);
        }
        let (member, warning) = many::fit(exec, &plan, settings)?;
        Ok((Emulator { observed: plan.observed, members: vec![member], searched: sites }, warning))
    })?;
    let (emulators, more): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
    warnings.extend(more.into_iter().flatten());
    Ok((emulators, warnings))
}

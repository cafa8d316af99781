//! From runs and settings to an emulator of each output.

mod auto;
mod average;
mod detail;
mod family;
mod many;
mod observe;
mod plan;
mod prior;
mod search;
mod settings;
mod space;
mod surface;
mod textbook;
mod trend;
mod update;

use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::vecchia::CHANGEOVER;
use crate::gp::{Variance, check_exact_size};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::surrogate::{Member, Mixture, Surrogate};
use crate::warning::{Warning, warning};
pub use observe::noise_variances;
use plan::Plan;
use search::Search;
pub use settings::{Degree, FitSettings, Method, NoiseChoice, Solver};
use std::sync::Arc;
pub use update::{extend, extend_settings, is_misfit};

/// Whether the model is chosen among the default families. An output that does not vary leaves
/// nothing to choose.
fn is_automatic(Search { plan, settings, .. }: &Search) -> bool {
    let flat = plan.is_flat() && plan.observed.variance() == Variance::Profiled;
    !(flat || settings.is_textbook())
}

/// The members of one output's exact model, and a warning if it predicts poorly.
fn choose_members(
    search: Search,
    earlier: Option<&Emulator>,
) -> Result<(Vec<Member>, Option<Warning>)> {
    let size = search.plan.size();
    if !is_automatic(&search) {
        let candidate = match earlier {
            Some(earlier) if search.settings.is_textbook() => textbook::refit(search, earlier)?,
            _ => textbook::choose(search, size)?,
        };
        return Ok((vec![textbook::condition(search, candidate)?], None));
    }
    let mut models = earlier.map_or(Ok(Vec::new()), |earlier| auto::refit(search, earlier))?;
    if models.is_empty() {
        models = auto::choose(search, size)?;
    }
    average::average(search.exec, search.plan, models)
}

/// One output's exact model, and any warning about it.
fn fit_exact(search: Search, earlier: Option<&Emulator>) -> Result<(Mixture, Option<Warning>)> {
    let (plan, (members, warning)) = (search.plan, choose_members(search, earlier)?);
    let missed = members[0].miss(&plan.observed).map(|miss| {
        warning!(
            Misfit,
            "the model cannot pass through the runs of '{}', and misses them by about {:.1e}: let \
             the noise be estimated, or choose a rougher kernel",
            plan.name,
            plan.response.sd(miss)
        )
    });
    Ok((Mixture { observed: plan.observed.clone(), members }, missed.or(warning)))
}

/// Warnings about the inputs and the settings that a fit makes no use of.
fn unused(plan: &Plan, settings: &FitSettings) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (k, input) in plan.observed.layout.inputs.iter().enumerate() {
        if input.is_constant() && plan.factors.iter().all(|factor| factor.input != k) {
            let name = &input.name;
            warnings.push(warning!(
                Setup,
                "input '{name}' is the same in every run, so the model ignores it"
            ));
        }
    }
    if settings.solver == Solver::Exact
        && settings.neighbours.or(settings.prediction_neighbours).is_some()
    {
        warnings
            .push(warning!(Setup, "solver=exact uses all the runs, so neighbours have no effect"));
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
) -> Result<(Vec<Emulator>, Vec<Warning>)> {
    let (sites, outputs) = (runs.sites.nrows(), runs.outputs.len());
    let is_many = many::is_wanted(settings, sites);
    if !is_many {
        check_exact_size(sites)?;
        // The search starts on subsets, and would take long to find that its last step has no room.
        if sites > CHANGEOVER {
            try_zeros::<f64>(sites, 2 * sites)?;
        }
    }
    let (trend, aliased) = trend::shared_trend(exec, runs, settings)?;
    let plan = |output| Plan::new((runs, output), settings, trend.clone(), index_base);
    let plans: Vec<Plan> = (0..outputs).map(plan).collect::<Result<_>>()?;

    let mut warnings: Vec<Warning> = aliased.into_iter().chain(runs.slips()).collect();
    warnings.extend(unused(&plans[0], settings));
    // Fits to many runs take turns, so that memory holds the blocks of just one.
    let work =
        if is_many { 0.0 } else { (outputs * sites * sites) as f64 * 20.0 * (sites + 300) as f64 };
    let fitted = exec.map(work, plans.into_iter().enumerate(), |(output, plan)| {
        // A fifth more runs may call for another kind of model.
        let earlier = earlier.map(|all| &all[output]);
        let earlier =
            earlier.filter(|old| !is_many && 5 * sites < 6 * old.searched && plan.can_adopt(old));
        let search = Search { exec, plan: &plan, settings };
        let (surrogate, warning): (Box<dyn Surrogate>, _) = if is_many {
            many::fit(search, outputs).map(|(cells, warning)| (Box::new(cells) as _, warning))?
        } else {
            fit_exact(search, earlier)
                .map(|(mixture, warning)| (Box::new(mixture) as _, warning))?
        };
        let searched = earlier.map_or(sites, |earlier| earlier.searched);
        Ok((Emulator::new((runs, output), plan.response, surrogate, searched), warning))
    })?;
    let (emulators, more): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
    warnings.extend(more.into_iter().flatten());
    Ok((emulators, warnings))
}

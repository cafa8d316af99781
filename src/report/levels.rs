//! What the reports add about levels of fidelity.

use super::words::rough;
use super::{INPUTS, OUTPUTS, Report};
use crate::error::{Result, counted};
use crate::fit::fidelity::is_linked;
use crate::model::Model;
use crate::surrogate::Kind;
use ndarray::{Axis, concatenate};

/// The number of runs at each level, and whether each of [`Model::fitted`] draws on the level below.
pub fn describe(report: &mut Report, model: &Model) {
    let levels = model.each_level();
    report.column("fidelity_runs", None, levels.iter().map(|one| one.runs.x.nrows() as f64));
    if levels.len() > 1 {
        report.column("linked", None, model.fitted().iter().map(|one| f64::from(is_linked(one))));
    }
}

/// The runs of the coarser levels, from the coarsest.
pub fn add_runs(report: &mut Report, model: &Model) -> Result<()> {
    let Some(coarser) = &model.levels.coarser else { return Ok(()) };
    let levels = coarser.each_level();
    let x = Vec::from_iter(levels.iter().map(|one| one.runs.x.view()));
    let y = Vec::from_iter(levels.iter().map(|one| one.runs.y.view()));
    for (name, parts, labels) in [("coarse_x", x, INPUTS), ("coarse_y", y, OUTPUTS)] {
        let all = concatenate(Axis(0), &parts).expect("the columns agree");
        report.array(name, crate::data::copy(all.view())?, [None, labels]);
    }
    let each = levels.iter().enumerate().flat_map(|(k, one)| vec![k as f64; one.runs.x.nrows()]);
    report.column("coarse_fidelity", None, each);
    Ok(())
}

/// A line about the levels below, if there are any.
pub fn summary(model: &Model) -> Option<String> {
    let levels = model.levels.coarser.as_ref()?.each_level();
    let each = levels
        .iter()
        .enumerate()
        .map(|(level, one)| format!("{} at fidelity {level}", counted(one.runs.x.nrows(), "run")));
    let below = each.collect::<Vec<_>>().join(" and ");
    Some(format!("Those are at fidelity {}, over {below}.", levels.len()))
}

/// What a linked output is made of.
pub fn make_up(model: &Model, output: usize) -> Option<String> {
    let Kind::Linked(linked) = model.emulators[output].surrogate.kind() else { return None };
    let below = &model.levels.coarser.as_ref()?.emulators[output];
    let error = below
        .expected_error
        .map_or(String::new(), |error| format!(", whose own errors are about {}", rough(error)));
    let links = counted(linked.links().count(), "link");
    Some(format!("an average of {links} to the level below{error}"))
}

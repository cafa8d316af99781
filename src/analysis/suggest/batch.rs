//! From a model and a goal to the next runs: checks the request, and fills the batch.

use super::chooser::{Choices, Chooser};
use super::criterion::Gain;
use super::optimum::{self, Outlook, Search};
use super::rounds::{Meter, settled_sites};
use super::{Goal, Settings, space};
use crate::analysis::failure::Failures;
use crate::analysis::propagate::Tail;
use crate::data::{Columns, Runs};
use crate::emulator::Emulator;
use crate::error::{Result, did_you_mean, ensure, error};
use crate::fit::Refit;
use crate::inputs::{Law, Sequence, Stated};
use crate::numeric::exec::Exec;
use ndarray::Array2;

/// The most runs in a batch.
const MAX_BATCH: usize = 10_000;
/// The most outputs whose accuracy is pursued at once.
pub const MAX_TARGETS: usize = 100;
/// The draws from a dependent law among which an optimum is sought.
const DRAWS: usize = 1 << 14;

/// What a suggestion takes from a model.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    /// The emulators of its outputs, or of its components.
    pub emulators: &'a [Emulator],
    /// Its runs, with those that failed.
    pub runs: &'a Runs,
    /// How to fit an output again.
    pub fit: Refit<'a>,
    /// Its models of where runs fail.
    pub failures: &'a Failures,
}

/// The runs to make next.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// A row for each run, with the model's columns and level codes.
    pub points: Array2<f64>,
    /// The row of the candidates that each run is, if there were any.
    pub rows: Option<Vec<usize>>,
    /// The law of the inputs that was assumed.
    pub law: Law,
    /// Under [`Goal::Probability`], what the model says of it before these runs.
    pub tail: Option<Tail>,
    /// In a search for an optimum, where it stands and what it expects.
    pub outlook: Option<Outlook>,
    /// The rising rows that failed in an output that the goal is about, or had a penalty there.
    pub failed: Vec<usize>,
    /// What was assumed that the user may not expect.
    pub warnings: Vec<String>,
}

/// The emulators of the outputs that have some names, or else of all.
pub fn named_outputs<'a>(
    emulators: &'a [Emulator],
    names: Option<&[String]>,
) -> Result<Vec<&'a Emulator>> {
    let known = || emulators.iter().map(|emulator| emulator.name());
    let find = |name: &String| {
        emulators.iter().find(|emulator| emulator.name() == name).ok_or_else(|| {
            error!(Option, "the model has no output named '{name}'{}", did_you_mean(name, known()))
        })
    };
    ensure!(names.is_none_or(|names| !names.is_empty()), Option, "output names no output");
    names.map_or(Ok(emulators.iter().collect()), |names| names.iter().map(find).collect())
}

/// The emulators of the outputs whose variance is to be lowered.
fn targets<'a>(
    emulators: &'a [Emulator],
    names: Option<&[String]>,
    goal: Goal,
) -> Result<Vec<&'a Emulator>> {
    let targets = named_outputs(emulators, names)?;
    let (count, example) = (targets.len(), emulators[0].name());
    ensure!(
        count == 1 || (goal == Goal::Accuracy && (1..=MAX_TARGETS).contains(&count)),
        Option,
        "this goal cannot be about {count} outputs: name one with the option output, such as \
         '{example}', or up to {MAX_TARGETS} for goal=accuracy"
    );
    Ok(targets)
}

/// The goal that the settings state or imply, if they have just what it takes.
fn checked_goal(settings: &Settings) -> Result<Goal> {
    let goal = settings.implied_goal();
    let is_contour = matches!(goal, Goal::Threshold | Goal::Probability);
    ensure!(
        !is_contour || settings.threshold.is_some(),
        Option,
        "goal={} needs the option threshold",
        <&str>::from(goal)
    );
    for (name, is_given, is_taken, goals) in [
        ("threshold", settings.threshold.is_some(), is_contour, "threshold or probability"),
        ("directions", settings.directions.is_some(), goal == Goal::Pareto, "pareto"),
        (
            "output_bounds",
            settings.output_bounds.is_some(),
            goal.is_optimum(),
            "minimum, maximum or pareto",
        ),
    ] {
        ensure!(is_taken || !is_given, Option, "the option {name} is only for goal={goals}");
    }
    Ok(goal)
}

fn gain(threshold: Option<f64>, emulator: &Emulator) -> Result<Gain> {
    let Some(level) = threshold else { return Ok(Gain::Spread) };
    ensure!(
        emulator.response.admits(level),
        Option,
        "'{}' was fitted with transform=log, so it never reaches a threshold of {level}",
        emulator.name()
    );
    Ok(Gain::Crossing(emulator.response.latent(level).clamp(-1e30, 1e30)))
}

/// The best `count` runs to make next, over the region of the `stated` law.
pub fn suggest(
    meter: &Meter,
    exec: &Exec,
    (Basis { emulators, runs, fit, failures }, count): (Basis, usize),
    (settings, columns): (&Settings, &Columns),
    stated: &Stated,
    seed: u64,
) -> Result<Suggestion> {
    ensure!(count <= MAX_BATCH, TooLarge, "{count} runs are more than the limit of {MAX_BATCH}");
    let goal = checked_goal(settings)?;
    let none = Array2::zeros((0, runs.inputs.len()));
    let table = |name, given: &Array2<f64>| {
        if given.is_empty() { Ok(none.clone()) } else { runs.conform_option(name, given, columns) }
    };
    let candidates =
        settings.candidates.as_ref().map(|all| table("candidates", all)).transpose()?;
    ensure!(candidates.as_ref().is_none_or(|all| !all.is_empty()), Input, "candidates is empty");
    let pending = table("pending", settings.pending.as_ref().unwrap_or(&none))?;
    let (law, seeks_probability) = (Law::joint(&runs.inputs, stated)?, goal == Goal::Probability);
    // Candidates stretch the default region, but must not change a probability.
    let (is_stated, has_candidates) =
        (seeks_probability || !law.is_independent(), candidates.is_some());
    let within = (candidates.as_ref(), !is_stated && !has_candidates);
    let (region, warnings) = space::region(exec, runs, (settings, stated), within)?;
    let law = if is_stated { law } else { region.law().clone() };
    let seed = seed ^ ((runs.x.nrows() + pending.nrows()) as u64) << 32;
    let start = |targets: &[&Emulator], failed: &[usize]| {
        let failed = runs.x.select(ndarray::Axis(0), failed);
        Choices::new(&region, [settled_sites(targets, false).view(), pending.view()], failed)
    };

    let (choices, failed, outlook) = if goal.is_optimum() {
        let aims = optimum::aims(emulators, goal, settings)?;
        let (targets, penalised) = optimum::targets(exec, (emulators, fit), &aims)?;
        let mut failed =
            [runs.failed(aims.iter().map(|aim| aim.output)), penalised.clone()].concat();
        failed.sort_unstable();
        failed.dedup();
        let candidates = match candidates {
            None if is_stated => Some(region.draw(exec, &law, Sequence::new(seed), DRAWS)?),
            candidates => candidates,
        };
        let (place, classifier) =
            ((&region, candidates.as_ref()), failures.of(exec, runs, &failed)?);
        let search = Search::new(exec, &targets, place, (&failed, classifier))?;
        let mut choices = start(&Vec::from_iter(targets.iter().map(|one| one.emulator())), &failed);
        let outlook = search.fill((count, pending.view()), (seed, meter), &mut choices)?;
        (choices, failed, Some(Outlook { penalised, ..outlook }))
    } else {
        let targets = targets(emulators, settings.outputs.as_deref(), goal)?;
        let failed = match settings.outputs {
            Some(_) => runs.failed(targets.iter().map(|target| target.output)),
            None => runs.failed(0..runs.outputs.len()),
        };
        let (gain, classifier) =
            (gain(settings.threshold, targets[0])?, failures.of(exec, runs, &failed)?);
        let (region, law) = (&region, &law);
        let chooser =
            Chooser { exec, region, candidates, gain, law, seeks_probability, classifier };
        let mut choices = start(&targets, &failed);
        chooser.fill(&targets, (count, pending.clone()), (seed, meter), &mut choices)?;
        (choices, failed, None)
    };
    let rows = has_candidates.then_some(choices.rows);
    Ok(Suggestion { points: choices.points, rows, law, tail: None, outlook, failed, warnings })
}

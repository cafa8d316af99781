//! From a model and a goal to the next runs: checks the request, and fills the batch.

use super::criterion::{Gain, ranking};
use super::integrated::ROUND;
use super::pointwise::trusted_share;
use super::update::believe;
use super::{Goal, Settings};
use crate::data::{Columns, Runs};
use crate::error::{Error, Result, ensure, error, suggest as nearest};
use crate::inputs::Distribution;
use crate::inputs::Sequence;
use crate::inputs::{Region, Taken};
use crate::numeric::exec::Exec;
use crate::surrogate::{Emulator, Noise};
use ndarray::{Array2, ArrayView1, Axis, s};

/// The most runs in a batch.
const MAX_BATCH: usize = 10_000;
/// The most outputs whose accuracy is pursued at once.
const MAX_TARGETS: usize = 100;

/// The runs to make next.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// A row for each run, with the model's columns and level codes.
    pub points: Array2<f64>,
    /// The row of the candidates that each run is, if there were any.
    pub rows: Option<Vec<usize>>,
}

/// What is sought, and where.
pub(super) struct Search<'a> {
    pub exec: &'a Exec<'a>,
    pub region: Region,
    pub candidates: Option<Array2<f64>>,
    pub gain: Gain,
}

/// The runs that have been chosen, and the points that they rule out.
pub(super) struct Choices {
    points: Array2<f64>,
    rows: Vec<usize>,
    taken: Taken,
}

impl Choices {
    /// Whether no run has been chosen yet.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether a run may be made at a point.
    pub fn allows(&self, point: ArrayView1<f64>) -> bool {
        !self.taken.has(point)
    }

    /// The row with the greatest score among those at which a run may be made.
    pub fn best(&self, points: &Array2<f64>, scores: &[f64]) -> Option<usize> {
        ranking(scores).into_iter().find(|&row| self.allows(points.row(row)))
    }

    /// Chooses a point, which is in the given row of the candidates if there are any.
    pub fn add(&mut self, point: ArrayView1<f64>, row: usize) {
        self.points.push_row(point).expect("the point has the model's columns");
        self.rows.push(row);
        self.taken.add(point);
    }
}

/// The points of an option, with the model's columns. A vector holds one point after another.
fn conform(name: &str, given: &Array2<f64>, runs: &Runs, columns: &Columns) -> Result<Array2<f64>> {
    let width = columns.input_names.as_ref().map_or(runs.inputs.len(), Vec::len).max(1);
    let is_vector = given.nrows() == 1 || given.ncols() == 1;
    let shape = if is_vector && given.len().is_multiple_of(width) {
        (given.len() / width, width)
    } else {
        given.dim()
    };
    let table = given.to_shape(shape).expect("the sizes agree");
    let named = |fault: Error| Error { message: format!("in {name}: {}", fault.message), ..fault };
    Ok(runs.conform(table.view(), columns).map_err(named)?.into_owned())
}

/// The emulators of the outputs that the goal is about.
fn targets<'a>(
    emulators: &'a [Emulator],
    names: Option<&[String]>,
    goal: Goal,
) -> Result<Vec<&'a Emulator>> {
    let known = || emulators.iter().map(|emulator| emulator.observed.name());
    let find = |name: &String| {
        emulators.iter().find(|emulator| emulator.observed.name() == name).ok_or_else(|| {
            error!(Option, "the model has no output named '{name}'{}", nearest(name, known()))
        })
    };
    let targets: Vec<&Emulator> = match names {
        Some(names) => names.iter().map(find).collect::<Result<_>>()?,
        None => emulators.iter().collect(),
    };
    let (count, example) = (targets.len(), emulators[0].observed.name());
    ensure!(
        count == 1 || (goal == Goal::Accuracy && (1..=MAX_TARGETS).contains(&count)),
        Option,
        "this goal cannot be about {count} outputs: name one with the option output, such as \
         '{example}', or up to {MAX_TARGETS} for goal=accuracy"
    );
    Ok(targets)
}

fn gain(
    exec: &Exec,
    (goal, threshold): (Goal, Option<f64>),
    emulator: &Emulator,
    calibrated: bool,
) -> Result<Gain> {
    match (goal, threshold) {
        (Goal::Threshold, Some(level)) => {
            Ok(Gain::Crossing(emulator.observed.scaled(level).clamp(-1e30, 1e30)))
        }
        (Goal::Threshold, None) => Err(error!(Option, "goal=threshold needs the option threshold")),
        (_, Some(_)) => Err(error!(Option, "the option threshold is only for goal=threshold")),
        (Goal::Accuracy, None) => Ok(Gain::Spread),
        (Goal::Minimum | Goal::Maximum, None) => {
            let widened = calibrated && emulator.is_exact();
            let trust = if widened { trusted_share(exec, emulator)? } else { 1.0 };
            let sign = if goal == Goal::Minimum { -1.0 } else { 1.0 };
            Ok(Gain::Improvement { sign, best: 0.0, trust })
        }
    }
}

/// The sites at which another run could tell nothing new. Noise that was only inferred may be a
/// deterministic simulator's roughness, so unless `lenient` it does not count.
fn settled_sites(emulators: &[&Emulator], lenient: bool) -> Array2<f64> {
    let is_noisy = |emulator: &Emulator, site: usize| {
        let observed = &emulator.observed;
        (lenient || observed.noise != Noise::Copies)
            && observed.pooled[site].noise > 0.0
            && emulator.noise_sd() > 0.0
    };
    let sites = &emulators[0].runs().sites;
    let settled = (0..sites.nrows()).filter(|&site| !emulators.iter().any(|e| is_noisy(e, site)));
    sites.select(Axis(0), &settled.collect::<Vec<_>>())
}

/// The best `count` runs to make next, over the region of the `given` distributions. The
/// emulators are `calibrated` unless they are textbook models.
pub fn suggest(
    exec: &Exec,
    (emulators, calibrated): (&[Emulator], bool),
    count: usize,
    (settings, columns): (&Settings, &Columns),
    given: &[(usize, Distribution)],
    seed: u64,
) -> Result<Suggestion> {
    ensure!(count <= MAX_BATCH, TooLarge, "{count} runs are more than the limit of {MAX_BATCH}");
    let runs = emulators[0].runs();
    let implied = if settings.threshold.is_some() { Goal::Threshold } else { Goal::Accuracy };
    let goal = settings.goal.unwrap_or(implied);
    let targets = targets(emulators, settings.outputs.as_deref(), goal)?;
    let none = Array2::zeros((0, runs.inputs.len()));
    let table = |name, given: &Array2<f64>| {
        if given.is_empty() { Ok(none.clone()) } else { conform(name, given, runs, columns) }
    };
    let candidates =
        settings.candidates.as_ref().map(|all| table("candidates", all)).transpose()?;
    ensure!(candidates.as_ref().is_none_or(|all| !all.is_empty()), Input, "candidates is empty");
    let pending = table("pending", settings.pending.as_ref().unwrap_or(&none))?;
    let region = Region::new(runs, given, candidates.as_ref())?;
    let taken = Taken::new(&region, [settled_sites(&targets, false).view(), pending.view()]);
    let search = Search {
        exec,
        region,
        candidates,
        gain: gain(exec, (goal, settings.threshold), targets[0], calibrated)?,
    };

    let mut choices = Choices { points: none, rows: Vec::new(), taken };
    let seed = seed ^ ((runs.x.nrows() + pending.nrows()) as u64) << 32;
    search.fill(&targets, (count, pending), seed, &mut choices)?;
    Ok(Suggestion { points: choices.points, rows: search.candidates.map(|_| choices.rows) })
}

impl Search<'_> {
    /// Chooses in rounds, each under emulators that believe in all the runs before it.
    fn fill(
        &self,
        targets: &[&Emulator],
        (count, pending): (usize, Array2<f64>),
        seed: u64,
        choices: &mut Choices,
    ) -> Result<()> {
        let (mut believers, mut ceilings) = (Vec::new(), Vec::new());
        let (exact, mut unheard, mut stalled) = (targets[0].is_exact(), pending, false);
        for sequence in Sequence::replicates(seed) {
            let done = choices.rows.len();
            if done == count {
                break;
            }
            if exact && !unheard.is_empty() {
                let tell = |m| believe(self.exec, believers.get(m).unwrap_or(targets[m]), &unheard);
                believers = (0..targets.len()).map(tell).collect::<Result<_>>()?;
            }
            let now =
                if believers.is_empty() { targets.to_vec() } else { believers.iter().collect() };
            match self.gain {
                _ if !exact => {
                    self.choose_apart(now[0], (count - done, &unheard), sequence, choices)
                }
                Gain::Improvement { .. } => {
                    self.choose_one(now[0], sequence, &mut ceilings, choices)
                }
                _ => self.choose_many(&now, ROUND.min(count - done), sequence, choices),
            }?;
            unheard = choices.points.slice(s![done.., ..]).to_owned();
            if unheard.is_empty() {
                ensure!(
                    !stalled && targets.iter().any(|emulator| emulator.noise_sd() > 0.0),
                    Input,
                    "{count} runs are asked for, but only {done} of the possible points have not \
                     been run and are not pending, and the model has no noise to make a repeat \
                     useful"
                );
                choices.taken = Taken::new(&self.region, [settled_sites(targets, true).view()]);
            }
            stalled = unheard.is_empty();
        }
        Ok(())
    }
}

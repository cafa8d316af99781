//! From a model and a goal to the next runs: checks the request, and fills the batch.

use super::chooser::{Choices, Chooser};
use super::criterion::Gain;
use super::integrated::ROUND;
use super::pointwise::Memory;
use super::{Goal, Settings};
use crate::analysis::propagate::Tail;
use crate::data::{Columns, Runs};
use crate::emulator::Emulator;
use crate::error::{Error, Result, ensure, error, suggest as nearest};
use crate::inputs::Sequence;
use crate::inputs::{Law, Region, Stated, Taken};
use crate::numeric::exec::Exec;
use crate::surrogate::Surrogate;
use ndarray::{Array1, Array2, ArrayView1, Axis, s};

/// The most runs in a batch.
const MAX_BATCH: usize = 10_000;
/// The most outputs whose accuracy is pursued at once.
pub const MAX_TARGETS: usize = 100;
/// The draws from a dependent law among which an optimum is sought.
const DRAWS: usize = 1 << 14;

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
}

/// The points of an option, with the model's columns. A vector holds one point after another.
pub fn conform(
    name: &str,
    given: &Array2<f64>,
    runs: &Runs,
    columns: &Columns,
) -> Result<Array2<f64>> {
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

/// The emulators of the outputs that have some names, or else of all.
pub fn named_outputs<'a>(
    emulators: &'a [Emulator],
    names: Option<&[String]>,
) -> Result<Vec<&'a Emulator>> {
    let known = || emulators.iter().map(|emulator| emulator.name());
    let find = |name: &String| {
        emulators.iter().find(|emulator| emulator.name() == name).ok_or_else(|| {
            error!(Option, "the model has no output named '{name}'{}", nearest(name, known()))
        })
    };
    ensure!(names.is_none_or(|names| !names.is_empty()), Option, "output names no output");
    names.map_or(Ok(emulators.iter().collect()), |names| names.iter().map(find).collect())
}

/// The emulators of the outputs that the goal is about.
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

/// The share of its sd under which a surrogate's optimum is sought.
///
/// Calibration widens the sd until it covers the worst of the region, and even the likelihood's own
/// overstates the error among close runs. A search that believed either would go on exploring.
fn trust(surrogate: &dyn Surrogate) -> f64 {
    let widening = surrogate.widening();
    if widening == 1.0 { 1.0 } else { 0.5 / widening.sqrt().max(1.0) }
}

fn gain((goal, threshold): (Goal, Option<f64>), emulator: &Emulator) -> Result<Gain> {
    match (goal, threshold) {
        (Goal::Threshold | Goal::Probability, Some(level)) => {
            ensure!(
                emulator.response.admits(level),
                Option,
                "'{}' was fitted with transform=log, so it never reaches a threshold of {level}",
                emulator.name()
            );
            Ok(Gain::Crossing(emulator.response.latent(level).clamp(-1e30, 1e30)))
        }
        (Goal::Threshold, None) => Err(error!(Option, "goal=threshold needs the option threshold")),
        (Goal::Probability, None) => {
            Err(error!(Option, "goal=probability needs the option threshold"))
        }
        (_, Some(_)) => {
            Err(error!(Option, "the option threshold is only for goal=threshold or probability"))
        }
        (Goal::Accuracy, None) => Ok(Gain::Spread),
        (Goal::Minimum | Goal::Maximum, None) => {
            let sign = if goal == Goal::Minimum { -1.0 } else { 1.0 };
            Ok(Gain::Improvement { sign, best: 0.0, trust: trust(&*emulator.surrogate) })
        }
    }
}

/// The sites at which another run could tell nothing new. Noise that was only inferred may be a
/// deterministic simulator's roughness, so unless `lenient` it does not count.
fn settled_sites(targets: &[&Emulator], lenient: bool) -> Array2<f64> {
    let runs = &targets[0].runs;
    let mut is_open = vec![false; runs.sites.nrows()];
    for Emulator { surrogate, omitted, .. } in targets {
        let (observed, mut is_exact) = (surrogate.observed(), vec![false; is_open.len()]);
        let has_noise = (lenient || !observed.assumed.noise.repeats_are_copies())
            && surrogate.typical_noise() > 0.0;
        for (row, &site) in
            omitted.kept(runs.x.nrows()).into_iter().zip(&observed.layout.site_of_run)
        {
            is_exact[runs.site_of_run[row]] = !has_noise || observed.pooled[site].noise == 0.0;
        }
        omitted
            .redundant
            .iter()
            .chain(&omitted.outliers)
            .for_each(|&row| is_exact[runs.site_of_run[row]] |= !has_noise);
        omitted.failed.iter().for_each(|&row| is_exact[runs.site_of_run[row]] = true);
        is_open.iter_mut().zip(is_exact).for_each(|(is_open, is_exact)| *is_open |= !is_exact);
    }
    runs.sites.select(Axis(0), &Vec::from_iter((0..is_open.len()).filter(|&site| !is_open[site])))
}

/// The best `count` runs to make next, over the region of the `stated` law.
pub fn suggest(
    exec: &Exec,
    emulators: &[Emulator],
    count: usize,
    (settings, columns): (&Settings, &Columns),
    stated: &Stated,
    seed: u64,
) -> Result<Suggestion> {
    ensure!(count <= MAX_BATCH, TooLarge, "{count} runs are more than the limit of {MAX_BATCH}");
    let runs = &*emulators[0].runs;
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
    let region = Region::new(runs, stated.distributions, candidates.as_ref())?;
    let (law, seeks_probability) = (Law::joint(&runs.inputs, stated)?, goal == Goal::Probability);
    // Candidates stretch the default region, but must not change a probability.
    let law = if law.is_independent() && !seeks_probability { region.law().clone() } else { law };
    let (gain, has_candidates) =
        (gain((goal, settings.threshold), targets[0])?, candidates.is_some());
    let candidates = match (candidates, gain) {
        (None, Gain::Improvement { .. }) if !law.is_independent() => {
            Some(law.draw(Sequence::new(seed), DRAWS)?)
        }
        (candidates, _) => candidates,
    };
    let taken = Taken::new(&region, [settled_sites(&targets, false).view(), pending.view()]);
    let chooser = Chooser { exec, region, candidates, gain, law, seeks_probability };

    let mut choices = Choices { points: none, rows: Vec::new(), taken };
    chooser.check_set_aside(targets[0], count, &mut choices);
    let pending = ndarray::concatenate![Axis(0), pending, choices.points];
    let seed = seed ^ ((runs.x.nrows() + pending.nrows()) as u64) << 32;
    chooser.fill(&targets, (count, pending), seed, &mut choices)?;
    Ok(Suggestion {
        points: choices.points,
        rows: has_candidates.then_some(choices.rows),
        law: chooser.law,
        tail: None,
    })
}

impl Chooser<'_> {
    /// Starts a search beside any run that would be its best, had the fit not set it aside. If the
    /// new run bears it out, both count. A value that several runs share is a sentinel.
    fn check_set_aside(&self, emulator: &Emulator, count: usize, choices: &mut Choices) {
        /// The step, as a share of the way to the best of the other runs.
        const STEP: f64 = 1e-3;
        let (Gain::Improvement { sign, .. }, None) = (self.gain, &self.candidates) else { return };
        let (runs, y) = (&emulator.runs, emulator.runs.y.column(emulator.output));
        let kept = emulator.omitted.kept(y.len()).into_iter();
        let best = kept
            .max_by(|&a, &b| (sign * y[a]).total_cmp(&(sign * y[b])))
            .expect("some runs are kept");
        for &row in &emulator.omitted.outliers {
            let step = |k: usize| {
                if runs.inputs[k].is_categorical() {
                    0.0
                } else {
                    STEP * (runs.x[(best, k)] - runs.x[(row, k)])
                }
            };
            let point = Array1::from_shape_fn(runs.inputs.len(), |k| runs.x[(row, k)] + step(k));
            let is_beside = |x: ArrayView1<f64>| {
                (0..x.len())
                    .all(|k| (x[k] - runs.x[(row, k)]).abs() <= 10.0 * STEP * runs.inputs[k].unit())
            };
            let is_like =
                |other: usize| other != row && (y[other] == y[row] || is_beside(runs.x.row(other)));
            let is_open = choices.rows.len() < count
                && self.region.contains(point.view())
                && choices.allows(point.view());
            if sign * y[row] > sign * y[best] && is_open && !(0..y.len()).any(is_like) {
                choices.add(point.view(), row);
            }
        }
    }

    /// Chooses in rounds, each under surrogates that are told of all the runs before it.
    fn fill(
        &self,
        emulators: &[&Emulator],
        (count, pending): (usize, Array2<f64>),
        seed: u64,
        choices: &mut Choices,
    ) -> Result<()> {
        let (mut told, mut memory) = (Vec::<Box<dyn Surrogate>>::new(), Memory::default());
        let (mut unheard, mut stalled) = (pending, false);
        let targets: Vec<&dyn Surrogate> = emulators.iter().map(|one| &*one.surrogate).collect();
        for sequence in Sequence::replicates(seed) {
            let done = choices.rows.len();
            if done == count {
                break;
            }
            if !unheard.is_empty() {
                let latest = |m: usize| told.get(m).map_or(targets[m], |told| &**told);
                let tell = |m| latest(m).with_pending(self.exec, unheard.view());
                told = (0..targets.len()).map(tell).collect::<Result<_>>()?;
            }
            let now = if told.is_empty() {
                targets.clone()
            } else {
                told.iter().map(|told| &**told).collect()
            };
            match self.gain {
                Gain::Improvement { .. } => self.choose_one(now[0], sequence, &mut memory, choices),
                _ => self.choose_many(&now, ROUND.min(count - done), sequence, choices),
            }?;
            unheard = choices.points.slice(s![done.., ..]).to_owned();
            if unheard.is_empty() {
                ensure!(
                    !stalled && targets.iter().any(|target| target.typical_noise() > 0.0),
                    Input,
                    "{count} runs are asked for, but only {done} of the possible points have not \
                     been run and are not pending, and the model has no noise to make a repeat \
                     useful"
                );
                choices.taken = Taken::new(&self.region, [settled_sites(emulators, true).view()]);
            }
            stalled = unheard.is_empty();
        }
        Ok(())
    }
}

//! What is wanted of each output: to be low or high, and to lie within bounds.

use crate::analysis::suggest::{Goal, Settings, named_outputs};
use crate::emulator::Emulator;
use crate::error::{Result, ensure, error};
use crate::fit::rows_of;

/// The most objectives. The boxes of a front grow as a power of their number.
const MAX_OBJECTIVES: usize = 4;
/// The most outputs with bounds.
const MAX_BOUNDED: usize = 1_000;

/// What is wanted of one output, in its own units.
#[derive(Clone, Copy, Debug)]
pub struct Aim {
    /// The column of y.
    pub output: usize,
    /// -1 if it is to be low, 1 if high, and 0 if it only has bounds.
    pub sign: f64,
    /// The least and the greatest value that is feasible.
    pub bounds: [f64; 2],
}

impl Aim {
    /// Whether it is to be low or high.
    pub fn is_objective(&self) -> bool {
        self.sign != 0.0
    }

    /// Its sign, or with none, that of the side on which a single bound is met.
    pub fn good_side(&self) -> f64 {
        let [low, high] = self.bounds.map(|bound| f64::from(bound.is_finite()));
        if self.is_objective() { self.sign } else { low - high }
    }

    fn is_bounded(&self) -> bool {
        self.bounds.iter().any(|bound| bound.is_finite())
    }

    /// Whether a value is feasible. That of a failed run is not.
    pub fn allows(&self, y: f64) -> bool {
        (self.bounds[0]..=self.bounds[1]).contains(&y)
    }
}

fn bounded(emulators: &[Emulator], settings: &Settings) -> Result<Vec<Aim>> {
    let (count, free) = (emulators.len(), [f64::NEG_INFINITY, f64::INFINITY]);
    let rows = match settings.output_bounds.as_ref().filter(|given| !given.is_empty()) {
        Some(given) => rows_of("output_bounds", given, 2)?,
        None => vec![free.into(); count],
    };
    ensure!(
        rows.len() == count,
        Option,
        "output_bounds needs a row of low and high for each of the {count} outputs, not {}",
        rows.len()
    );
    let aim = |(output, row): (usize, Vec<f64>)| {
        let (low, high, name) = (row[0], row[1], emulators[output].name());
        ensure!(
            low < high,
            Option,
            "output_bounds needs low < high, and infinity where there is no bound, but '{name}' \
             has {low} and {high}"
        );
        Ok(Aim { output, sign: 0.0, bounds: [low, high] })
    };
    rows.into_iter().enumerate().map(aim).collect()
}

/// The aims of a goal that seeks an optimum, the objectives first.
pub fn aims(emulators: &[Emulator], goal: Goal, settings: &Settings) -> Result<Vec<Aim>> {
    let (mut aims, count) = (bounded(emulators, settings)?, emulators.len());
    if goal == Goal::Pareto {
        let directions = settings.directions.as_ref().filter(|given| given.len() == count);
        let directions = directions.filter(|all| all.iter().all(|v| [-1.0, 0.0, 1.0].contains(v)));
        let directions = directions.ok_or_else(|| {
            error!(
                Option,
                "goal=pareto needs the option directions, with -1 (low), 1 (high) or 0 (neither) \
                 for each of the {count} outputs"
            )
        })?;
        ensure!(settings.outputs.is_none(), Option, "goal=pareto takes directions, not output");
        aims.iter_mut().zip(directions).for_each(|(aim, &sign)| aim.sign = sign);
        let objectives = aims.iter().filter(|aim| aim.is_objective()).count();
        ensure!(
            (2..=MAX_OBJECTIVES).contains(&objectives),
            Option,
            "goal=pareto takes 2 to {MAX_OBJECTIVES} objectives, but directions has {objectives}"
        );
    } else {
        let mut named = named_outputs(emulators, settings.outputs.as_deref())?;
        if settings.outputs.is_none() && count > 1 {
            named.retain(|emulator| !aims[emulator.output].is_bounded());
        }
        ensure!(
            named.len() == 1,
            Option,
            "this goal is about one output: name it with the option output, such as '{}', or use \
             goal=pareto for several",
            emulators[0].name()
        );
        aims[named[0].output].sign = if goal == Goal::Minimum { -1.0 } else { 1.0 };
    }
    aims.retain(|aim| aim.is_objective() || aim.is_bounded());
    aims.sort_by_key(|aim| !aim.is_objective());
    let bounded = aims.iter().filter(|aim| aim.is_bounded()).count();
    ensure!(
        bounded <= MAX_BOUNDED,
        TooLarge,
        "output_bounds bounds {bounded} outputs, which is past the limit of {MAX_BOUNDED}"
    );
    Ok(aims)
}

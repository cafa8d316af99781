//! What a user should be told of a fit.

use super::settings::{FitSettings, Solver};
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::{Result, counted};
use crate::numeric::exec::Exec;
use crate::numeric::statistics::root_mean_square;
use crate::response::Response;
use crate::surrogate::Kind;
use crate::warning::{Warning, warning};
use ndarray::Axis;
use statrs::statistics::Statistics;

/// The first few of some items, for a sentence.
pub fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const MOST: usize = 8;
    let more = items.len().saturating_sub(MOST);
    let list = items.take(MOST).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{list} and {more} more") } else { list }
}

/// Warnings about the inputs and the settings, which hold for all outputs. `first` is one of those.
pub fn about_inputs(runs: &Runs, settings: &FitSettings, first: &Emulator) -> Vec<Warning> {
    let (mut warnings, factors) =
        (runs.slips(), &first.surrogate.heaviest().hyper.kernel.parts[0].factors);
    for (k, input) in runs.inputs.iter().enumerate() {
        if input.is_constant() && factors.iter().all(|factor| factor.input != k) {
            warnings.push(warning!(
                Setup,
                "input '{}' is the same in every run, so the model ignores it",
                input.name
            ));
        }
    }
    if settings.solver == Solver::Exact
        && settings.neighbours.or(settings.prediction_neighbours).is_some()
    {
        warnings
            .push(warning!(Setup, "solver=exact uses all the runs, so neighbours have no effect"));
    }
    warnings.extend(unseen(first));
    warnings
}

/// Warnings of what the design cannot show.
pub fn unseen(emulator: &Emulator) -> Vec<Warning> {
    let (Some(unseen), mut warnings) = (emulator.surrogate.unseen(), Vec::new()) else {
        return Vec::new();
    };
    let name = |k: usize| format!("'{}'", emulator.runs.inputs[k].name);
    let (two_level, apart) = (unseen.two_level_inputs(), unseen.pairs_never_moved());
    if !two_level.is_empty() {
        warnings.push(warning!(
            Unseen,
            "two levels show no curvature, so the intervals between those of {} are wide: add runs \
             between them, or make an input categorical if it has no values there",
            listed(two_level.into_iter().map(name))
        ));
    }
    if !apart.is_empty() {
        warnings.push(warning!(
            Unseen,
            "no run moves two inputs together ({}), so their interactions are unknown and the \
             intervals are wide: add runs that change several inputs at once",
            listed(apart.into_iter().map(|(j, k)| format!("{} with {}", name(j), name(k))))
        ));
    }
    warnings
}

/// A warning if there are too few runs to tell, or if the expected error, in latent units, is more
/// than half the output's sd.
fn unresolved(emulator: &Emulator, error: f64) -> Option<Warning> {
    let (observed, kernel) =
        (emulator.surrogate.observed(), &emulator.surrogate.heaviest().hyper.kernel);
    let missed = error * error / observed.pooled.iter().map(|site| site.mean).population_variance();
    let (sites, inputs) = (observed.size(), kernel.parts[0].factors.len());
    let reason = if missed > 0.25 && missed.is_finite() {
        format!(
            "the model misses about {:.0}% of its variance. It needs more runs, or is mostly noise",
            100.0 * missed.min(1.0)
        )
    } else if sites <= inputs + 3 {
        format!(
            "{sites} runs can fit many functions of {}, so trust neither the predictions nor their \
             intervals far",
            counted(inputs, "input")
        )
    } else {
        return None;
    };
    Some(warning!(Unresolved, "the runs do not resolve '{}': {reason}", emulator.name()))
}

fn missed(emulator: &Emulator) -> Option<Warning> {
    let Kind::Mixture(mixture) = emulator.surrogate.kind() else { return None };
    let miss =
        mixture.members[0].miss(&mixture.observed)? * mixture.observed.assumed.log_slope.exp();
    Some(warning!(
        Misfit,
        "the model cannot pass through the runs of '{}', and misses them by about {miss:.1e}: let \
         the noise be estimated, or choose a rougher kernel",
        emulator.name()
    ))
}

fn set_aside(exec: &Exec, emulator: &Emulator, index_base: usize) -> Result<Option<Warning>> {
    let (rows, runs) = (&emulator.omitted.outliers, &emulator.runs);
    let means = emulator.means(exec, runs.x.select(Axis(0), rows).view())?;
    let row = |(&row, mean): (&usize, f64)| {
        format!("row {} ({:?}, for {mean:.3e})", row + index_base, runs.y[(row, emulator.output)])
    };
    Ok((!rows.is_empty()).then(|| {
        warning!(
            Outlier,
            "the other runs of '{}' contradict {}, so the model leaves {} out: correct the table, or \
             fit with outliers=keep",
            emulator.name(),
            listed(rows.iter().zip(means).map(row)),
            if rows.len() == 1 { "it" } else { "them" }
        )
    }))
}

/// Warnings about one output, given its expected error in latent units if that is known.
pub fn about_output(
    exec: &Exec,
    emulator: &Emulator,
    error: Option<f64>,
    index_base: usize,
) -> Result<Vec<Warning>> {
    let doubt = missed(emulator).or_else(|| unresolved(emulator, error?));
    Ok(set_aside(exec, emulator, index_base)?.into_iter().chain(doubt).collect())
}

/// The RMS error of some latent predictions of latent values, in those units and in the output's.
pub fn rms_errors(predicted: &[(f64, f64)], values: &[f64], response: Response) -> [f64; 2] {
    let rms = |of: &dyn Fn(f64) -> f64| {
        let gaps = predicted.iter().zip(values).map(|(own, &value)| of(own.0) - of(value));
        root_mean_square(gaps)
    };
    [rms(&|latent| latent), rms(&|latent| response.output(latent))]
}

/// Warnings about an output that has some help beside its values, given its expected latent error.
pub fn about_assisted(
    exec: &Exec,
    emulator: &Emulator,
    (error, help): (f64, &str),
    index_base: usize,
) -> Result<Vec<Warning>> {
    let variance = emulator.surrogate.observed().values.iter().variance();
    let doubt = (error * error > 0.25 * variance).then(|| {
        warning!(
            Unresolved,
            "the runs do not resolve '{}', even with {help}: the model misses about {:.0}% \
             of its variance",
            emulator.name(),
            100.0 * (error * error / variance).min(1.0)
        )
    });
    Ok(set_aside(exec, emulator, index_base)?.into_iter().chain(doubt).collect())
}

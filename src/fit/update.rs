//! Conditioning a fitted emulator on more runs, at its own hyperparameters.

use super::Gradients;
use super::observe::{claimed_noise, noise_variances};
use super::settings::FitSettings;
use crate::data::{Layout, Runs, zeros};
use crate::emulator::Emulator;
use crate::error::{Result, ensure, error};
use crate::gp::noise::Noise;
use crate::gp::{Assumptions, Observed};
use crate::numeric::exec::Exec;
use crate::surrogate::Kind;
use ndarray::{Axis, aview1, s};
use std::sync::Arc;

/// The settings of a fit to `old` and `added` more runs, with what is `told` of those.
pub fn extend_settings(
    settings: &FitSettings,
    (old, added): (&Runs, usize),
    told: &FitSettings,
) -> Result<FitSettings> {
    let gradients = Gradients::stacked(
        (settings.gradients.as_ref(), old.x.nrows()),
        (told.gradients.as_ref(), added),
    )?;
    let settings = &FitSettings {
        gradients,
        failed_runs: told.failed_runs.or(settings.failed_runs),
        ..settings.clone()
    };
    let given = told.noise_variance.as_ref().filter(|_| added > 0);
    let Some(known) = &settings.noise_variance else {
        ensure!(
            given.is_none(),
            Option,
            "noise_variance is given for the new runs, but the model was fitted without it: fit \
             all the runs with it"
        );
        return Ok(settings.clone());
    };
    let (count, outputs) = old.y.dim();
    let mut all = zeros(count + added, outputs)?;
    for (output, mut column) in all.columns_mut().into_iter().enumerate() {
        let before = noise_variances(known, count, output, outputs)?;
        let after = match given {
            Some(given) => noise_variances(given, added, output, outputs)?,
            None => {
                ensure!(
                    added == 0 || before.iter().all(|&variance| variance == before[0]),
                    Option,
                    "the model's runs each have their own noise variance, so the new ones need \
                     noise_variance too"
                );
                vec![before[0]; added]
            }
        };
        column.slice_mut(s![..count]).assign(&aview1(&before));
        column.slice_mut(s![count..]).assign(&aview1(&after));
    }
    Ok(FitSettings { noise_variance: Some(all), ..settings.clone() })
}

/// Refuses runs of which the old hyperparameters know nothing.
fn check_kept(emulator: &Emulator, runs: &Runs) -> Result<()> {
    let process = emulator.surrogate.heaviest();
    let (name, y) = (emulator.name(), runs.y.column(emulator.output));
    let factors = &process.hyper.kernel.parts[0].factors;
    for (k, (before, after)) in emulator.runs.inputs.iter().zip(&runs.inputs).enumerate() {
        ensure!(
            !before.is_constant() || after.is_constant() || factors.iter().any(|f| f.input == k),
            Input,
            "input '{}' was the same in every old run, so it has no length scale to keep: use \
             refit=1",
            before.name
        );
    }
    ensure!(
        process.estimates.variance() > 0.0
            || !emulator.is_constant()
            || runs.is_constant(emulator.output),
        Input,
        "'{name}' was the same in every old run, so it has no variance to keep: use refit=1"
    );
    ensure!(
        y.iter()
            .skip(emulator.runs.x.nrows())
            .all(|&value| value.is_nan() || emulator.response.latent(value).abs() < 1e100),
        Input,
        "the new values of '{name}' are out of all proportion to the old ones: use refit=1"
    );
    Ok(())
}

/// What is known of the noise on all the runs, given their latent values.
fn noise_of(
    emulator: &Emulator,
    (runs, rows): (&Runs, &[usize]),
    (layout, values): (&Layout, &[f64]),
    settings: &FitSettings,
    index_base: usize,
) -> Result<Noise> {
    let (output, processes) = (emulator.output, emulator.surrogate.processes());
    let claimed = claimed_noise((runs, output), rows, settings, &emulator.response)?;
    let has_nugget = processes.iter().all(|process| process.hyper.nugget > 0.0);
    ensure!(
        has_nugget || !claimed.is_given(),
        Option,
        "the old runs have no noise but the new ones do: use refit=1"
    );
    let allowed = if has_nugget { claimed } else { Noise::None };
    allowed.given(&layout.site_of_run, values).map_err(|pair| {
        let [first, second] = pair.map(|run| rows[run]);
        error!(
            Input,
            "row {} of the new runs repeats a point with another value of '{}' ({} and {}), but \
             the model has no noise there: correct the row, or refit with the noise estimated",
            second.saturating_sub(emulator.runs.x.nrows()) + index_base,
            emulator.name(),
            runs.y[(first, output)],
            runs.y[(second, output)]
        )
    })
}

/// The emulator of `runs`, which start with its own runs and sites. It keeps its kernels, noise,
/// weights and calibration; only the trends' coefficients are estimated again.
pub fn extend(
    exec: &Exec,
    emulator: &Emulator,
    (runs, settings): (&Arc<Runs>, &FitSettings),
    index_base: usize,
) -> Result<Emulator> {
    check_kept(emulator, runs)?;
    let Emulator { output, response, searched, ref surrogate, ref omitted, .. } = *emulator;
    let mut omitted = omitted.clone();
    omitted.failed = runs.failed([output]);
    let (old, rows) = (surrogate.observed(), omitted.kept(runs.x.nrows()));
    let values = response.latents(runs.values(output, &rows).view());
    let layout = if omitted.is_empty() {
        runs.layout.clone()
    } else {
        let added = runs.x.select(Axis(0), &rows[old.values.len()..]);
        Arc::new(runs.select(&rows, old.layout.sites_with(added.view())?)?)
    };
    let noise = noise_of(emulator, (runs, &rows), (&layout, &values), settings, index_base)?;
    let assumed = Assumptions {
        noise,
        shape: old.assumed.shape.clone(),
        log_slope: response.log_slope(&values),
        ..old.assumed
    };
    let observed = Observed::new(layout, values, assumed);
    let surrogate = match (surrogate.kind(), &settings.gradients) {
        (Kind::Enhanced(enhanced), Some(given)) => {
            let at_sites = given.latent((runs, output), (&rows, &observed.layout), response)?;
            Box::new(enhanced.with_runs(exec, observed, at_sites)?)
        }
        _ => surrogate.condition_on(exec, observed)?,
    };
    let extended = Emulator::new((runs, output), (response, surrogate), omitted, searched);
    Ok(Emulator { expected_error: emulator.expected_error, ..extended })
}

/// Whether the runs that [`extend`] added lie more than about 30 standard deviations from what the
/// old emulator expected of them, which shows in the quadratic form r' R^-1 r / sigma^2.
pub fn is_misfit(old: &Emulator, new: &Emulator) -> bool {
    let added = new.runs.x.nrows() - old.runs.x.nrows();
    let misfits = old.surrogate.misfit().zip(new.surrogate.misfit());
    misfits.is_some_and(|(before, after)| after - before > 900.0 * added as f64)
}

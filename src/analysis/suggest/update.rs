//! Conditioning a fitted emulator on more runs, at its own hyperparameters.

use crate::data::{Runs, zeros};
use crate::error::{Result, ensure, error};
use crate::fit::{FitSettings, for_output};
use crate::gp::noise::find_disagreement;
use crate::gp::{Exact, check_exact_size};
use crate::numeric::exec::Exec;
use crate::surrogate::{Emulator, Member, Noise, Observed};
use ndarray::{Array2, aview1, s};
use std::sync::Arc;

/// The settings of a fit to `old` and `added` more runs, whose noise variance may be `given`.
pub fn extend_settings(
    settings: &FitSettings,
    (old, added): (&Runs, usize),
    given: Option<&Array2<f64>>,
) -> Result<FitSettings> {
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
        let before = for_output("noise_variance", known, count, output, outputs)?;
        let after = match given {
            Some(given) => for_output("noise_variance", given, added, output, outputs)?,
            None => {
                ensure!(
                    before.iter().all(|&variance| variance == before[0]),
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
    let (observed, member) = (&emulator.observed, &emulator.members[0]);
    let (name, y) = (observed.name(), runs.y.column(observed.output));
    let factors = &member.posterior.hyper.kernel.parts[0].factors;
    for (k, (before, after)) in emulator.runs().inputs.iter().zip(&runs.inputs).enumerate() {
        ensure!(
            !before.is_constant() || after.is_constant() || factors.iter().any(|f| f.input == k),
            Input,
            "input '{}' was the same in every old run, so it has no length scale to keep: use \
             refit=1",
            before.name
        );
    }
    ensure!(
        member.variance > 0.0 || !observed.is_constant() || y.iter().all(|&v| v == y[0]),
        Input,
        "'{name}' was the same in every old run, so it has no variance to keep: use refit=1"
    );
    ensure!(
        y.iter().all(|&value| observed.scaled(value).abs() < 1e100),
        Input,
        "the new values of '{name}' are out of all proportion to the old ones: use refit=1"
    );
    Ok(())
}

/// What is known of the noise on all the runs, given any known variances.
fn noise_of(
    emulator: &Emulator,
    runs: &Runs,
    known: Option<Vec<f64>>,
    index_base: usize,
) -> Result<Noise> {
    let Observed { output, scale, ref noise, .. } = emulator.observed;
    let noisy = emulator.members.iter().all(|member| member.posterior.hyper.nugget > 0.0);
    let y: Vec<f64> = runs.y.column(output).iter().map(|&y| emulator.observed.scaled(y)).collect();
    let is_exact = |run: usize| known.as_ref().map_or(!noisy, |variances| variances[run] == 0.0);
    if let Some([first, second]) = find_disagreement(&runs.site_of_run, &y, is_exact) {
        return Err(error!(
            Input,
            "row {} of the new runs repeats a point with another value of '{}' ({} and {}), but \
             the model has no noise there: correct the row, or refit with the noise estimated",
            second.saturating_sub(emulator.runs().x.nrows()) + index_base,
            emulator.observed.name(),
            runs.y[(first, output)],
            runs.y[(second, output)]
        ));
    }
    Ok(match (noise, known) {
        (Noise::Known(_), Some(variances)) => {
            ensure!(
                variances.iter().all(|variance| variance / scale / scale < 1e100),
                Option,
                "noise_variance is out of all proportion to the output, whose scale is {scale:e}"
            );
            Noise::Known(variances)
        }
        (_, Some(variances)) => {
            ensure!(
                variances.iter().all(|&variance| variance == 0.0),
                Option,
                "the old runs have no noise but the new ones do: use refit=1"
            );
            Noise::Copies
        }
        _ if find_disagreement(&runs.site_of_run, &y, |_| true).is_some() => Noise::Replicates,
        _ => noise.clone(),
    })
}

/// A member conditioned on `observed`, whose sites start with those of its emulator.
fn extend_member(
    exec: &Exec,
    (emulator, member): (&Emulator, &Member),
    observed: &Observed,
    is_textbook: bool,
) -> Result<Member> {
    let (earlier, hyper) = (emulator.problem(member), member.posterior.hyper.clone());
    let problem = member.reported_problem(observed, is_textbook);
    check_exact_size(problem.size())?;
    // A noisy repeat lowers its site's entry of R, on which the whole factor below it depends.
    let mut sites = earlier.pooled.iter().zip(problem.pooled);
    let (posterior, profiled) = if sites.all(|(a, b)| hyper.diagonal(a) == hyper.diagonal(b)) {
        member.posterior.extend(exec, &earlier, &problem, hyper)?
    } else {
        Exact::condition(exec, &problem, hyper)?
    };
    let minus_two_log_likelihood = observed.natural_likelihood(&profiled);
    Ok(Member { posterior, minus_two_log_likelihood, cells: None, ..*member })
}

/// The emulator of column `output` of `runs`, with all else kept.
fn conditioned(
    exec: &Exec,
    emulator: &Emulator,
    (runs, output): (Arc<Runs>, usize),
    noise: Noise,
    is_textbook: bool,
) -> Result<Emulator> {
    let Observed { centre, scale, variance, restricted, .. } = emulator.observed;
    let observed = Observed::new(runs, output, (centre, scale), noise, variance, restricted);
    if !emulator.is_exact() {
        return emulator.with_cells_on(exec, observed);
    }
    let extend = |member| extend_member(exec, (emulator, member), &observed, is_textbook);
    let work = 100.0 * (emulator.members.len() * observed.pooled.len().pow(2)) as f64;
    let members = exec.map(work, &emulator.members, extend)?;
    Ok(Emulator { observed, members, searched: emulator.searched })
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
    let output = emulator.observed.output;
    let known = settings.noise_variance.as_ref().map(|all| all.column(output).to_vec());
    let noise = noise_of(emulator, runs, known, index_base)?;
    conditioned(exec, emulator, (runs.clone(), output), noise, settings.is_textbook())
}

/// The emulator as it would be if runs at `points` gave just what it predicts. Its means stay as
/// they are, and its variances are those that it will have whatever the runs give.
pub fn believe(exec: &Exec, emulator: &Emulator, points: &Array2<f64>) -> Result<Emulator> {
    let (old, observed) = (emulator.runs(), &emulator.observed);
    let mut y = zeros(points.nrows(), old.outputs.len())?;
    y.column_mut(observed.output).assign(&aview1(&emulator.means(exec, points.view())?));
    let runs = old.extended((points.view(), y.view()), &Default::default(), true)?;
    let mut noise = observed.noise.clone();
    if let Noise::Known(variances) = &mut noise {
        variances.resize(runs.x.nrows(), observed.typical_noise * observed.scale * observed.scale);
    }
    conditioned(exec, emulator, (Arc::new(runs), observed.output), noise, false)
}

/// Whether the runs that [`extend`] added lie more than about 30 standard deviations from what the
/// old emulator expected of them, which shows in the quadratic form r' R^-1 r / sigma^2.
pub fn is_misfit(old: &Emulator, new: &Emulator) -> bool {
    let misfit = |emulator: &Emulator| {
        let member = &emulator.members[0];
        let residuals = emulator.observed.pooled.iter().zip(emulator.runs().sites.rows());
        let residuals = residuals.map(|(site, x)| site.mean - member.posterior.trend.at(x));
        residuals.zip(member.posterior.weights.column(0)).map(|(r, w)| r * w).sum::<f64>()
            / member.variance
    };
    let added = new.runs().x.nrows() - old.runs().x.nrows();
    new.is_exact() && misfit(new) - misfit(old) > 900.0 * added as f64
}

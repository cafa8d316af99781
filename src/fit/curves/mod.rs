//! The fit of many outputs in a basis: whether there is one, on which scale, and from which runs.

mod grow;
mod probe;

use super::observe::Task;
use super::{FitSettings, Method, NoiseChoice, Outliers, Transform, outliers, trend, warnings};
use crate::curves::{Basis, Curves, Errors, rows_without, score_table};
use crate::data::{Runs, is_rounding};
use crate::error::{Result, counted, ensure, error};
use crate::gp::kernel::Profile;
use crate::numeric::exec::Exec;
use crate::warning::{Warning, warning};
use grow::{Grown, grow};
use std::sync::Arc;

/// Under so many outputs, the components and the tests of them cost as much as a fit of each.
const LEAST_OUTPUTS: usize = 16;
/// Under so many distinct runs, leaving one out says too little of a basis.
const LEAST_SITES: usize = 8;
/// The most components that are tried unasked.
const MOST_TRIED: usize = 64;
/// The most outputs that go back to a model each unasked, which beyond this would take hours.
const MOST_APART: usize = 2000;
/// What the log of the error must fall by for logs to be taken, which cost the exact indices.
const LOG_MARGIN: f64 = 0.1;

/// Whether a fit of so many outputs tries a basis. What is said of each output's own trend, noise or
/// hyperparameters keeps them apart, unless components are asked for.
pub fn may_share_basis(settings: &FitSettings, outputs: usize) -> bool {
    let is_free = !settings.is_textbook()
        && !settings.has_trend()
        && settings.noise != NoiseChoice::None
        && settings.noise_variance.is_none()
        && settings.nugget.is_none();
    settings.components.map_or(is_free && outputs >= LEAST_OUTPUTS, |count| count > 0)
}

/// Refuses settings that have a meaning for outputs, and none for components.
fn check_settings(runs: &Runs, settings: &FitSettings) -> Result<()> {
    let for_each = |given: &Option<ndarray::Array2<f64>>, most: usize| given.as_ref().is_some_and(|all| all.len() > most);
    for (name, is_given) in [
        ("noise_variance", settings.noise_variance.is_some()),
        ("variance", settings.variance.is_some()),
        ("trend_coefficients", settings.trend_coefficients.is_some()),
        ("length_scales for each output", for_each(&settings.length_scales, runs.inputs.len())),
    ] {
        ensure!(
            !is_given,
            Option,
            "{name} cannot be given with components, which mix the outputs: use components=0"
        );
    }
    Ok(())
}

/// The rising rows with a sentinel that lies further out than any output's other runs range.
fn sentinels(exec: &Exec, runs: &Arc<Runs>, settings: &FitSettings) -> Result<Vec<usize>> {
    let trend = &trend::shared_trend(exec, runs, settings)?.0;
    let (mut suspects, mut widest) = (Vec::new(), 0.0_f64);
    for (output, y) in runs.y.columns().into_iter().enumerate() {
        let far = outliers::sentinels(&Task { runs, output, settings, trend, index_base: 0 });
        let others = y.iter().enumerate().filter(|(row, _)| !far.contains(row));
        let (low, high) = others.fold((f64::MAX, f64::MIN), |(low, high), (_, &y)| (low.min(y), high.max(y)));
        widest = widest.max(high - low);
        suspects.extend(far.into_iter().map(|row| (row, (y[row] - high).max(low - y[row]))));
    }
    let mut rows = Vec::from_iter(suspects.into_iter().filter(|one| one.1 > widest).map(|one| one.0));
    rows.sort_unstable();
    rows.dedup();
    Ok(rows)
}

/// The basis of the outputs or of their logs, whichever a quick fit of each predicts better.
fn choose_basis(
    exec: &Exec,
    (runs, outliers): (&Arc<Runs>, &[usize]),
    settings: &FitSettings,
    index_base: usize,
) -> Result<Option<Basis>> {
    let (rows, outputs) = (rows_without(outliers, runs.x.nrows()), runs.outputs.len());
    let most = settings.components.unwrap_or(MOST_TRIED.min(2 * rows.len() / 3).min(outputs / 2).max(1));
    let basis = |log| Basis::new(exec, (runs, &rows), log, most);
    if settings.transform == Transform::Log {
        let mut cells = rows.iter().flat_map(|&row| (0..outputs).map(move |j| (row, j)));
        if let Some((row, j)) = cells.find(|&cell| runs.y[cell] <= 0.0 && !runs.is_constant(cell.1)) {
            let (name, y, number) = (&runs.outputs[j], runs.y[(row, j)], row + index_base);
            return Err(error!(Input, "transform=log needs positive outputs, but '{name}' is {y} in row {number}"));
        }
        return basis(true);
    }
    let plain = basis(false)?;
    let may_log = settings.transform == Transform::Auto && !settings.is_textbook() && !settings.has_trend();
    let logs = if may_log { basis(true)? } else { None };
    let (plain, logs) = match (plain, logs) {
        (Some(plain), Some(logs)) => (plain, logs),
        (plain, _) => return Ok(plain),
    };
    let quick = FitSettings { method: Method::Reml, kernel: Some(Profile::Matern52), starts: Some(1), components: None, ..settings.clone() };
    let error = |basis: &Basis| -> Result<f64> {
        Ok(match grow(exec, (runs, outliers), basis, &quick)? {
            Grown::Curves(curves) => curves.errors.expected.iter().copied().fold(0.0, f64::hypot),
            Grown::Contradicted(_) => f64::INFINITY,
        })
    };
    let t=std::time::Instant::now();
    let (a, b) = (error(&logs)?, error(&plain)?);
    if std::env::var("DBG").is_ok() { eprintln!("log {a} plain {b} {:?}", t.elapsed()); }
    Ok(Some(if a * LOG_MARGIN.exp() < b { logs } else { plain }))
}

/// The model in a basis, and what the user should be warned of; or none, if each output is to have
/// a model of its own.
pub fn fit_curves(
    exec: &Exec,
    runs: &Arc<Runs>,
    settings: &FitSettings,
    index_base: usize,
) -> Result<Option<(Curves, Vec<Warning>)>> {
    let ((count, outputs), is_asked) = (runs.y.dim(), settings.components.is_some());
    if !may_share_basis(settings, outputs) || (!is_asked && runs.sites.nrows() < LEAST_SITES) {
        return Ok(None);
    }
    check_settings(runs, settings)?;
    super::check_size(runs, settings)?;
    let may_part = !is_asked && outputs <= MOST_APART;
    let is_sought = settings.outliers == Outliers::Auto && !settings.is_textbook();
    let mut suspects = if is_sought { sentinels(exec, runs, settings)? } else { Vec::new() };
    let (mut outliers, mut own) = (Vec::new(), settings.clone());
    let curves = loop {
        if outliers.len() + suspects.len() <= outliers::most(count) {
            outliers.append(&mut suspects);
            outliers.sort_unstable();
        } else if may_part {
            return Ok(None);
        } else {
            own.outliers = Outliers::Keep;
        }
        let Some(basis) = choose_basis(exec, (runs, &outliers), &own, index_base)? else { return Ok(None) };
        match grow(exec, (runs, &outliers), &basis, &own)? {
            Grown::Curves(curves) => break *curves,
            Grown::Contradicted(rows) => suspects = rows,
        }
    };
    let mut warnings = Vec::from_iter(trend::shared_trend(exec, runs, settings)?.1);
    warnings.extend(warnings::about_inputs(runs, settings, &curves.components[0]));
    let ill_served = if is_asked { None } else { probe::ill_served(exec, &curves, settings)? };
    match ill_served {
        Some(_) if may_part => return Ok(None),
        Some(output) => warnings.push(warning!(
            Setup,
            "some outputs, such as '{}', would be predicted better by themselves than in the \
             basis: components=0 fits each of the {outputs} apart, which takes far longer",
            runs.outputs[output]
        )),
        None => {}
    }
    warnings.extend(about(&curves, settings, index_base));
    Ok(Some((curves, warnings)))
}

/// Warnings about the curves as a whole.
fn about(curves: &Curves, settings: &FitSettings, index_base: usize) -> Vec<Warning> {
    let (mut warnings, size) = (Vec::new(), curves.components.len());
    if let Some(asked) = settings.components.filter(|&asked| asked > size) {
        let found = counted(size, "component");
        warnings.push(warning!(Setup, "components={asked} was asked for, but the runs span only {found}"));
    }
    if !curves.outliers.is_empty() {
        let rows = warnings::listed(curves.outliers.iter().map(|row| format!("row {}", row + index_base)));
        warnings.push(warning!(
            Outlier,
            "the other runs contradict {rows}, so the model leaves out all the outputs there: \
             correct the table, or fit with outliers=keep"
        ));
    }
    let missed = curves.overall_error().powi(2);
    if missed > 0.25 {
        warnings.push(warning!(
            Unresolved,
            "the runs do not resolve the outputs: the model misses about {:.0}% of their variance. \
             It needs more runs, or they are mostly noise",
            100.0 * missed.min(1.0)
        ));
    }
    warnings
}

/// The model of `runs`, which start with its own runs and sites, in its own basis and at its own
/// hyperparameters; or none, if the new runs have a shape that the basis lacks.
pub fn extend_curves(
    exec: &Exec,
    old: &Curves,
    (runs, settings): (&Arc<Runs>, &FitSettings),
    index_base: usize,
) -> Result<Option<Curves>> {
    /// A run needs a new basis if this one misses it by so many times the usual error.
    const NOVEL: f64 = 3.0;
    let (basis, before) = (&old.basis, old.runs.x.nrows());
    let added = Vec::from_iter(before..runs.x.nrows());
    let is_flat = |j: usize| basis.band(j..j + 1).iter().all(|&loading| loading == 0.0);
    let is_reached = |((_, j), &y): ((usize, usize), &f64)| {
        let response = basis.responses[j];
        response.admits(y) && response.latent(y).abs() < 1e50 && (is_rounding(y, response.centre) || !is_flat(j))
    };
    // A run at the site of one that was set aside would upset the order of the components' sites.
    let is_repeat = |&row: &usize| old.outliers.iter().any(|&one| runs.site_of_run[one] == runs.site_of_run[row]);
    if !runs.y.slice(ndarray::s![before.., ..]).indexed_iter().all(is_reached) || added.iter().any(is_repeat) {
        return Ok(None);
    }
    let (scores, squares) = basis.project(exec, (runs, &added))?;
    let missed = old.components.iter().filter_map(|one| one.expected_error).map(|error| error * error);
    let usual = missed.sum::<f64>() + old.errors.remainders.iter().sum::<f64>();
    let mut each = scores.rows().into_iter().zip(squares);
    if each.any(|(a, square)| square - a.dot(&a) > NOVEL.powi(2) * usual + 1e-12 * square) {
        return Ok(None);
    }
    let all = ndarray::concatenate![ndarray::Axis(0), old.scores(), scores];
    let rows = rows_without(&old.outliers, runs.x.nrows());
    let table = score_table(runs, &rows, crate::data::copy(all.view())?)?;
    let work = 100.0 * (basis.size() * rows.len().pow(2)) as f64;
    let extend = |component| super::extend(exec, component, (&table, settings), index_base);
    let mut curves = Curves {
        runs: runs.clone(),
        outliers: old.outliers.clone(),
        basis: basis.leading(basis.size())?,
        components: exec.map(work, old.components.iter(), extend)?.into(),
        errors: Errors::default(),
    };
    curves.errors = curves.measure(exec)?;
    Ok(Some(curves))
}

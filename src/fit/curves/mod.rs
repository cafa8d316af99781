//! The fit of many outputs in a basis: whether there is one, on which scale, and from which runs.

mod components;
mod pilot;
mod probe;

use super::observe::Task;
use super::{FitSettings, NoiseChoice, Outliers, Transform, outliers, trend, warnings};
use crate::curves::{Curves, rows_without, score_table};
use crate::data::{Runs, is_rounding};
use crate::error::{Result, counted, ensure, error};
use crate::numeric::exec::Exec;
use crate::numeric::statistics::range;
use crate::warning::{Warning, warning};
use components::Sample;
use pilot::Pilot;
use probe::Verdict;
use std::sync::Arc;

/// Under so many outputs, the components and the tests of them cost as much as a fit of each.
const LEAST_OUTPUTS: usize = 16;
/// Under so many distinct runs, leaving one out says too little of a basis.
pub const LEAST_SITES: usize = 8;
/// The most components that are tried unasked.
const MOST_TRIED: usize = 64;
/// The most outputs that go back to a model each unasked, which beyond this would take hours.
const MOST_APART: usize = 2000;
/// A basis grows by half while it leaves out more than this share of the squared error.
const NOTABLE: f64 = 0.1;
/// A larger basis is kept if it lowers the log of the error by so much.
const GAIN: f64 = 0.02;

/// Whether a fit of so many outputs tries a basis. What is said of each output's own trend, noise or
/// hyperparameters keeps them apart, unless components are asked for.
pub fn may_share_basis(settings: &FitSettings, outputs: usize) -> bool {
    let is_free = !settings.is_textbook()
        && !settings.has_trend()
        && settings.noise != NoiseChoice::None
        && settings.noise_variance.is_none()
        && settings.nugget.is_none();
    settings.gradients.is_none()
        && settings.components.map_or(is_free && outputs >= LEAST_OUTPUTS, |count| count > 0)
}

/// Refuses settings that have a meaning for outputs, and none for components.
fn check_settings(runs: &Runs, settings: &FitSettings) -> Result<()> {
    let for_each = |given: &Option<ndarray::Array2<f64>>, most: usize| {
        given.as_ref().is_some_and(|all| all.len() > most)
    };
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
pub fn sentinels(exec: &Exec, runs: &Arc<Runs>, settings: &FitSettings) -> Result<Vec<usize>> {
    let trend = &trend::shared_trend(exec, runs, settings)?.0;
    let (mut suspects, mut widest) = (Vec::new(), 0.0_f64);
    for (output, y) in runs.y.columns().into_iter().enumerate() {
        let far = outliers::sentinels(&Task { runs, output, settings, trend, index_base: 0 });
        let others = y.iter().enumerate().filter(|(row, _)| !far.contains(row));
        let [low, high] = range(others.map(|(_, &y)| y));
        widest = widest.max(high - low);
        suspects.extend(far.into_iter().map(|row| (row, (y[row] - high).max(low - y[row]))));
    }
    let mut rows =
        Vec::from_iter(suspects.into_iter().filter(|one| one.1 > widest).map(|one| one.0));
    rows.sort_unstable();
    rows.dedup();
    Ok(rows)
}

/// The basis on the scale that suits a sample, if it has one.
fn choose_basis(sample: Sample, index_base: usize) -> Result<Option<Pilot>> {
    let (Sample { runs, settings, .. }, rows) = (sample, sample.rows());
    let outputs = runs.outputs.len();
    let logs: &[bool] = match settings.transform {
        Transform::Log => {
            let mut cells = rows.iter().flat_map(|&row| (0..outputs).map(move |j| (row, j)));
            let flat = Vec::from_iter((0..outputs).map(|j| runs.is_constant(j)));
            if let Some((row, j)) = cells.find(|&cell| runs.y[cell] <= 0.0 && !flat[cell.1]) {
                let (name, y, number) = (&runs.outputs[j], runs.y[(row, j)], row + index_base);
                return Err(error!(
                    Input,
                    "transform=log needs positive outputs, but '{name}' is {y} in row {number}"
                ));
            }
            &[true]
        }
        Transform::Auto if !settings.is_textbook() && !settings.has_trend() => &[false, true],
        _ => &[false],
    };
    let most = MOST_TRIED.min(2 * rows.len() / 3).min(outputs / 2).max(1);
    pilot::choose(sample, logs, settings.components.unwrap_or(most))
}

/// The model of the size that is asked for, or else of the pilot's or more.
fn sized(sample: Sample, Pilot { basis, size, .. }: Pilot) -> Result<Curves> {
    if sample.settings.components.is_some() {
        return sample.model(&basis, basis.size());
    }
    // The final fits predict scores that the quick ones could not.
    let mut best = sample.model(&basis, (size + size.div_ceil(3)).min(basis.size()))?;
    while best.basis.size() < basis.size() && best.share_left_out() > NOTABLE {
        let larger = sample.model(&basis, (3 * best.basis.size()).div_ceil(2).min(basis.size()))?;
        if pilot::loss(&larger) > pilot::loss(&best) - GAIN {
            break;
        }
        best = larger;
    }
    Ok(best)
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
    let (mut outliers, mut is_open) = (runs.failed(0..outputs), is_sought);
    let (failures, whole) = (outliers.len(), count - outliers.len());
    if failures > 0 && whole < if is_asked { 3 } else { LEAST_SITES } {
        ensure!(
            !is_asked,
            Input,
            "only {whole} runs have every output, which is too few for a basis"
        );
        return Ok(None);
    }
    suspects.retain(|row| !outliers.contains(row));
    let (curves, ill_served) = loop {
        if outliers.len() + suspects.len() <= failures + outliers::most(whole) {
            outliers.append(&mut suspects);
            outliers.sort_unstable();
        } else if may_part {
            return Ok(None);
        } else {
            (suspects, is_open) = (Vec::new(), false);
        }
        let sample = Sample { exec, runs, without: &outliers, settings };
        let Some(pilot) = choose_basis(sample, index_base)? else { return Ok(None) };
        if is_open {
            suspects = sample.contradicted(&pilot.basis)?;
        }
        if !suspects.is_empty() {
            continue;
        }
        let curves = sized(sample, pilot)?;
        match if is_asked {
            Verdict::Served
        } else {
            probe::judge(exec, &curves, settings, is_open)?
        } {
            Verdict::Served => break (curves, None),
            Verdict::IllServed(output) => break (curves, Some(output)),
            Verdict::Contradicted(rows) => suspects = rows,
        }
    };
    let mut warnings = Vec::from_iter(trend::shared_trend(exec, runs, settings)?.1);
    warnings.extend(warnings::about_inputs(runs, settings, &curves.components[0]));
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
pub fn about(curves: &Curves, settings: &FitSettings, index_base: usize) -> Vec<Warning> {
    let (mut warnings, size) = (Vec::new(), curves.components.len());
    if let Some(asked) = settings.components.filter(|&asked| asked > size) {
        let found = counted(size, "component");
        warnings.push(warning!(
            Setup,
            "components={asked} was asked for, but the runs span only {found}"
        ));
    }
    let outliers = curves.omitted().outliers;
    if !outliers.is_empty() {
        let rows = warnings::listed(outliers.iter().map(|row| format!("row {}", row + index_base)));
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
        response.admits(y)
            && response.latent(y).abs() < 1e50
            && (is_rounding(y, response.centre) || !is_flat(j))
    };
    // A run at the site of one that was set aside would upset the order of the components' sites.
    let is_repeat = |&row: &usize| {
        old.outliers.iter().any(|&one| runs.site_of_run[one] == runs.site_of_run[row])
    };
    if !runs.y.slice(ndarray::s![before.., ..]).indexed_iter().all(is_reached)
        || added.iter().any(is_repeat)
    {
        return Ok(None);
    }
    let (scores, squares) = basis.project(exec, (runs, &added))?;
    let usual = old.mean_square_error();
    let mut each = scores.rows().into_iter().zip(squares);
    if each.any(|(a, square)| square - a.dot(&a) > NOVEL.powi(2) * usual + 1e-12 * square) {
        return Ok(None);
    }
    let all = ndarray::concatenate![ndarray::Axis(0), old.scores(), scores];
    let rows = rows_without(&old.outliers, runs.x.nrows());
    let table = score_table(runs, &rows, crate::data::copy(all.view())?)?;
    let work = 100.0 * (basis.size() * rows.len().pow(2)) as f64;
    let extend = |component| super::extend(exec, component, (&table, settings), index_base);
    let components = exec.map(work, old.components.iter(), extend)?;
    let sample = Sample { exec, runs, without: &old.outliers, settings };
    let curves = sample.assemble(basis.leading(basis.size())?, components)?;
    Ok(Some(curves))
}

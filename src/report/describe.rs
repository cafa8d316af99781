//! The reports about a model itself.

use super::summary::{has_noise, noise_kind, summary};
use super::{INPUTS, OUTPUTS, Report};
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::kernel::{Part, Profile};
use crate::gp::trend::{Term, term_name};
use crate::model::{Model, Options};
use crate::surrogate::{Kind, Process};
use ndarray::Array2;
use std::collections::{BTreeMap, BTreeSet};

fn heaviest(emulator: &Emulator) -> Process<'_> {
    emulator.surrogate.heaviest()
}

fn parts(emulator: &Emulator) -> &[Part] {
    &heaviest(emulator).hyper.kernel.parts
}

fn leading_part(emulator: &Emulator) -> &Part {
    &parts(emulator)[0]
}

/// A value for each input: from its factor, or `ignored` if the kernel has none for it.
fn by_input(emulator: &Emulator, ignored: f64, value: impl Fn(&Part, usize) -> f64) -> Vec<f64> {
    let mut values = vec![ignored; emulator.runs.inputs.len()];
    let part = leading_part(emulator);
    part.factors.iter().enumerate().for_each(|(k, factor)| values[factor.input] = value(part, k));
    values
}

/// The middle of an input's range, or the code of its commonest level.
fn typical_value(runs: &Runs, k: usize) -> f64 {
    let (input, mut counts) = (&runs.inputs[k], vec![0_usize; runs.inputs[k].levels.len()]);
    if input.is_categorical() {
        runs.x.column(k).for_each(|&code| counts[code as usize] += 1);
    }
    (0..counts.len())
        .rev()
        .max_by_key(|&code| counts[code])
        .map_or(input.centre(), |code| code as f64)
}

/// The part of a description that takes no work on the outputs: the inputs, and the outputs' places.
pub fn outline(model: &Model, warnings: Vec<String>) -> Report {
    let (runs, inputs) = (&model.runs, &model.runs.inputs);
    let mut report = Report::about(runs, warnings);
    report.column("run_count", None, [runs.x.nrows() as f64]);
    report.column("site_count", None, [runs.sites.nrows() as f64]);
    report.column("input_low", INPUTS, inputs.iter().map(|input| input.low));
    report.column("input_high", INPUTS, inputs.iter().map(|input| input.high));
    report.column("input_typical", INPUTS, (0..inputs.len()).map(|k| typical_value(runs, k)));
    report.column("level_counts", INPUTS, inputs.iter().map(|input| input.levels.len() as f64));
    report.strings("levels", inputs.iter().flat_map(|input| &input.levels));
    report.column("index_base", None, [model.index_base as f64]);
    report.output_grid(model.output_grid(model.index_base));
    report
}

fn describe_trend(report: &mut Report, model: &Model) {
    let (inputs, emulators) = (&model.runs.inputs, model.fitted());
    // Outputs may have different trends, and a coefficient of 0 for the terms that they lack.
    let mut seen = BTreeSet::new();
    let terms =
        emulators.iter().flat_map(|e| &heaviest(e).trend.terms).filter(|&term| seen.insert(term));
    let terms = Vec::from_iter(terms);
    let mut powers = Array2::zeros((terms.len(), inputs.len()));
    for (row, term) in terms.iter().enumerate() {
        term.iter().for_each(|&(k, power)| powers[(row, k)] = power.into());
    }
    let coefficients = |emulator: &Emulator| {
        let (trend, response) = (heaviest(emulator).trend, &emulator.response);
        let own = BTreeMap::from_iter(trend.terms.iter().zip(trend.natural_coefficients()));
        let offset = |term: &Term| if term.is_empty() { response.centre } else { 0.0 };
        let natural =
            |&term| own.get(term).map_or(0.0, |beta| offset(term) + response.scale * beta);
        terms.iter().map(natural).collect::<Vec<_>>()
    };
    report.strings("trend_terms", terms.iter().map(|term| term_name(term, inputs)));
    report.array("trend_powers", powers, [Some("trend_terms"), INPUTS]);
    report.by_output("trend_coefficients", Some("trend_terms"), emulators.iter().map(coefficients));
}

/// The noise variance as a share of the process variance.
fn nugget(emulator: &Emulator) -> f64 {
    let (estimates, observed) = (heaviest(emulator).estimates, emulator.surrogate.observed());
    let noise = estimates.noise * observed.typical_noise;
    if estimates.variance() > 0.0 { noise / estimates.variance() } else { 0.0 }
}

/// An output that failed in most runs may have the exact solver where the others have Vecchia's.
fn describe_solver(report: &mut Report, model: &Model) {
    let sizes = |emulator: &Emulator| match emulator.surrogate.kind() {
        Kind::Cells(cells) => [cells.neighbours as f64, cells.count() as f64],
        _ => [f64::NAN; 2],
    };
    let sizes = Vec::from_iter(model.fitted().iter().map(sizes));
    let has_cells = sizes.iter().any(|own| !own[0].is_nan());
    report.strings("solver", [if has_cells { "vecchia" } else { "exact" }]);
    if has_cells {
        report.scalars("prediction_neighbours", sizes.iter().map(|own| own[0]));
        report.scalars("cell_count", sizes.iter().map(|own| own[1]));
    }
}

/// Adds the rows that each output's fit set aside, filled out with NaN.
pub(super) fn add_outlier_rows(
    report: &mut Report,
    model: &Model,
    number: impl Fn(usize) -> usize,
) {
    let lists = Vec::from_iter(model.emulators.iter().map(|emulator| &emulator.omitted.outliers));
    let most = lists.iter().map(|rows| rows.len()).max().unwrap_or(0);
    let row = |(i, j): (usize, usize)| lists[j].get(i).map_or(f64::NAN, |&run| number(run) as f64);
    report.array("outlier_rows", Array2::from_shape_fn((most, lists.len()), row), [None, OUTPUTS]);
}

/// What was fitted. Where members are averaged, the hyperparameters are the heaviest one's.
/// Where the outputs share a basis, they are those of its components.
pub fn describe(model: &Model) -> Report {
    let mut report = outline(model, model.all_warnings());
    let (each, outputs) = (|| model.fitted().iter(), || model.emulators.iter());
    report.strings("summary", summary(model));
    super::levels::describe(&mut report, model);
    super::gradients::describe(&mut report, model);
    report.strings("method", [<&str>::from(model.settings.method)]);
    report.strings("transform", outputs().map(|e| if e.response.log { "log" } else { "none" }));
    report.scalars("expected_error", outputs().map(|e| e.expected_error.unwrap_or(f64::NAN)));
    let number = |run: usize| model.row_of(run) + model.index_base;
    add_outlier_rows(&mut report, model, number);
    let failed = model.runs.failed(0..model.emulators.len());
    report.column("failed_rows", None, failed.into_iter().map(|run| number(run) as f64));
    let size = model.curves.as_ref().map_or(0, |curves| curves.components.len());
    report.column("components", None, [size as f64]);

    let first = report.entries.len();
    describe_solver(&mut report, model);
    report.strings("kernel_form", each().map(|e| <&str>::from(leading_part(e).form)));
    let profiles = |emulator| {
        let mut names: Vec<&str> = parts(emulator).iter().map(|part| part.profile.into()).collect();
        names.dedup();
        names.join("+")
    };
    report.strings("kernel", each().map(profiles));
    report.strings("noise", each().map(|e| noise_kind(e)));

    report.by_output(
        "length_scales",
        INPUTS,
        each().map(|e| by_input(e, f64::INFINITY, Part::natural_length)),
    );
    let is_gaussian =
        |emulator| parts(emulator).iter().all(|part| part.profile == Profile::Gaussian);
    if each().any(is_gaussian) {
        let theta = |e| {
            by_input(e, 0.0, |part, k| {
                if is_gaussian(e) { 0.5 / part.natural_length(k).powi(2) } else { f64::NAN }
            })
        };
        report.by_output("theta", INPUTS, each().map(theta));
    }
    if !model.settings.is_textbook() {
        report.by_output(
            "warps",
            INPUTS,
            each().map(|e| by_input(e, 0.0, |part, k| part.factors[k].warp)),
        );
        let is_log = |part: &Part, k: usize| f64::from(part.factors[k].scale.knee().is_some());
        report.by_output("log_inputs", INPUTS, each().map(|e| by_input(e, 0.0, is_log)));
        report.by_output(
            "member_weights",
            None,
            each().map(|e| {
                e.surrogate.processes().iter().map(|p| p.estimates.weight).collect::<Vec<_>>()
            }),
        );
    }
    describe_trend(&mut report, model);
    report.scalars(
        "variance",
        each().map(|e| heaviest(e).estimates.variance() * e.response.scale * e.response.scale),
    );
    report.scalars("nugget", each().map(|e| model.settings.nugget.unwrap_or_else(|| nugget(e))));
    report.scalars(
        "jitter",
        each().map(|e| heaviest(e).hyper.jitter(&e.surrogate.observed().pooled)),
    );
    report.scalars(
        "minus_two_log_likelihood",
        each().map(|e| heaviest(e).estimates.minus_two_log_likelihood),
    );
    report.scalars("parameter_count", each().map(|e| parameter_count(model, e) as f64));
    match &model.curves {
        Some(curves) => {
            super::curves::label_components(&mut report, curves, first);
            super::curves::describe(&mut report, curves);
        }
        None => report.scalars("noise_sd", each().map(Emulator::noise_sd)),
    }
    report
}

/// The number of the heaviest member's parameters that came from the runs.
fn parameter_count(model: &Model, emulator: &Emulator) -> usize {
    let (settings, process) = (&model.settings, heaviest(emulator));
    let (parts, inputs) = (&process.hyper.kernel.parts, &leading_part(emulator).factors);
    let shares =
        parts.iter().flat_map(|part| &part.factors).filter(|factor| factor.share != 1.0).count();
    let warps = inputs.iter().filter(|factor| factor.warp != 0.0).count();
    let lengths = if settings.length_scales.is_none() { inputs.len() } else { 0 };
    let scalars = usize::from(settings.variance.is_none())
        + usize::from(
            has_noise(emulator) && !emulator.surrogate.observed().assumed.noise.is_given(),
        );
    process.trend.estimated.len() + lengths + shares + warps + 2 * (parts.len() - 1) + scalars
}

/// The runs that a model was fitted to.
pub fn runs(model: &Model) -> Result<Report> {
    let mut report = Report::about(&model.runs, Vec::new());
    report.array("x", crate::data::copy(model.runs.x.view())?, [None, INPUTS]);
    report.array("y", crate::data::copy(model.runs.y.view())?, [None, OUTPUTS]);
    super::levels::add_runs(&mut report, model)?;
    Ok(report)
}

/// -2 log L and its gradient in the log length scales, worked out afresh.
pub fn likelihood(model: &Model, options: &Options) -> Result<Report> {
    let (values, gradients): (Vec<f64>, Vec<Vec<f64>>) =
        model.likelihood(options)?.into_iter().unzip();
    let mut report = Report::about(&model.runs, Vec::new());
    report.scalars("minus_two_log_likelihood", values);
    report.by_output("likelihood_gradient", INPUTS, gradients);
    if let Some(curves) = &model.curves {
        super::curves::label_components(&mut report, curves, 0);
    }
    Ok(report)
}

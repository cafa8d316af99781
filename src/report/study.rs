//! The reports of designs and suggestions.

use super::law::{add_law, assuming};
use super::propagation::add_tails;
use super::words::{align, rough, round};
use super::{FEW_OUTPUTS, INPUTS, Report, Value};
use crate::analysis::suggest::{Aim, Outlook, Record};
use crate::data::{Input, Runs};
use crate::error::{Result, brief, counted};
use crate::inputs::Design;
use crate::model::{Model, Options};
use ndarray::Array2;

/// Adds the points, and the levels that their codes stand for.
fn add_points<'a>(
    report: &mut Report,
    points: Array2<f64>,
    levels: impl Iterator<Item = &'a Vec<String>> + Clone,
) {
    report.array("points", points, [None, INPUTS]);
    report.column("level_counts", INPUTS, levels.clone().map(|levels| levels.len() as f64));
    report.strings("levels", levels.flatten());
}

/// The first runs.
pub fn design(Design { names, levels, points, law }: Design) -> Report {
    let mut report = Report::default();
    report.strings("input_names", &names);
    report.strings("warnings", [""; 0]);
    add_points(&mut report, points, levels.iter());
    add_law(&mut report, &law, names.iter().zip(&levels));
    report
}

/// Warnings of runs that lead an objective, and yet are not among the best.
fn about_search(model: &Model, outlook: &Outlook, base: usize) -> Vec<String> {
    let Outlook { aims, record, .. } = outlook;
    let doubt = |aim: &Aim| {
        let (emulator, y) = (&model.emulators[aim.output], model.runs.y.column(aim.output));
        let leads = |&&row: &&usize| {
            record.best_rows.iter().all(|&best| aim.sign * y[row] > aim.sign * y[best])
        };
        let row = model.row_of(*emulator.omitted.outliers.iter().find(leads)?) + base;
        Some(format!(
            "row {row} has the best '{}', but the other runs contradict it, so it is not in \
             best_rows until a run beside it agrees",
            emulator.name()
        ))
    };
    aims.iter()
        .filter(|aim| aim.is_objective() && !record.best_rows.is_empty())
        .filter_map(doubt)
        .collect()
}

/// Where a search stands, in a sentence or two.
fn advice(model: &Model, outlook: &Outlook, base: usize) -> String {
    let (Record { best_rows, values, is_outside, .. }, gain) =
        (&outlook.record, rough(outlook.gain));
    let name = model.emulators[outlook.aims[0].output].name();
    let mut standing = match best_rows[..] {
        [] => return "No run so far is feasible, so the search looks for one that is.".into(),
        [row] if values.ncols() == 1 => format!(
            "The best run is row {}, with {name} = {}. The next is expected to gain {gain}.",
            model.row_of(row) + base,
            round(values[(row, 0)])
        ),
        _ => format!(
            "The front has {}. The next is expected to add {gain} to its hypervolume.",
            counted(best_rows.len(), "run")
        ),
    };
    if *is_outside {
        standing.insert_str(0, "No run lies in the region, so those outside it stand in. ");
    }
    let explores = outlook.exploring.first() == Some(&true);
    standing + if explores { " Little is left to gain there, so the search explores." } else { "" }
}

/// Adds where a search stands, and what it expects of its next runs.
fn add_outlook(report: &mut Report, model: &Model, outlook: Outlook, base: usize) {
    report.strings("advice", [advice(model, &outlook, base)]);
    let Outlook { aims, record, gain, exploring, feasibility, penalised } = outlook;
    let numbers = |rows: &[usize]| Vec::from_iter(rows.iter().map(|row| (row + base) as f64));
    let objectives = &aims[..record.values.ncols()];
    report.column("best_rows", None, numbers(&record.best_rows));
    report.column("expected_gain", None, [gain]);
    report.column("exploring", None, exploring.into_iter().map(f64::from));
    report.column("feasibility", None, feasibility);
    report.column("penalty_rows", None, numbers(&penalised));
    if objectives.len() > 1 {
        report.column("front_size", None, [record.best_rows.len() as f64]);
    }
    report.strings("objectives", objectives.iter().map(|aim| &model.runs.outputs[aim.output]));
    report.column(
        "objective_directions",
        Some("objectives"),
        objectives.iter().map(|aim| aim.sign),
    );
    report.array("objective_values", record.values, [None, Some("objectives")]);
    report.column("feasible_runs", None, record.feasible.into_iter().map(f64::from));
    report.column("index_base", None, [base as f64]);
}

/// The runs of a suggestion's report with what the model expects of them, and then any advice.
fn table(report: &Report, runs: &Runs, with_fidelities: bool) -> String {
    let [points, fidelities, means, sds] = ["points", "fidelities", "mean", "sd"]
        .map(|name| report.get_array(name).expect("every suggestion has it"));
    let outputs = if runs.outputs.len() > FEW_OUTPUTS { &[][..] } else { &runs.outputs };
    // At least five digits, and more where an input's range is narrow.
    let number = |value: f64, spread: f64| brief(value, spread.min(value.abs()) / 20.0);
    let row = |i: usize| {
        let cell = |(input, &x): (&Input, &f64)| match input.is_categorical() {
            true => input.levels[x as usize].clone(),
            false => number(x, input.unit()),
        };
        let fidelity = with_fidelities.then(|| fidelities[(i, 0)].to_string());
        let expected = (0..outputs.len())
            .map(|j| format!("{} +- {}", number(means[(i, j)], f64::MAX), rough(sds[(i, j)])));
        runs.inputs.iter().zip(points.row(i)).map(cell).chain(fidelity).chain(expected).collect()
    };
    let names = runs.inputs.iter().map(|input| input.name.clone());
    let heading = names.chain(with_fidelities.then(|| "fidelity".into())).chain(outputs.to_vec());
    let rows = Vec::from_iter([heading.collect()].into_iter().chain((0..points.nrows()).map(row)));
    let text = if points.is_empty() { String::new() } else { align(&rows)[1..].into() };
    let advice = report.get_strings("advice").unwrap_or_default();
    advice.iter().fold(text, |text, line| text + line + "\n")
}

/// The next `count` runs, and what the model expects of them.
pub fn suggestion(model: &Model, count: usize, options: &Options) -> Result<Report> {
    let ((suggestion, levels), exec) = (model.suggest_levels(count, options)?, options.exec());
    let each = model.means_and_sds(&exec, suggestion.points.view(), options.include_noise)?;
    let (means, sds): (Vec<_>, Vec<_>) = each.into_iter().unzip();
    let (base, points) = (options.columns.index_base, suggestion.points.view());
    let chances = model.failure_chances(&exec, (&suggestion.failed, points), false)?;
    let mut warnings = suggestion.warnings;
    warnings
        .extend(suggestion.outlook.iter().flat_map(|outlook| about_search(model, outlook, base)));
    let mut report = assuming(&model.runs, &suggestion.law, warnings);
    add_points(&mut report, suggestion.points, model.runs.inputs.iter().map(|input| &input.levels));
    report.column("fidelities", None, levels.into_iter().map(|level| level as f64));
    report.by_output("mean", None, means);
    report.by_output("sd", None, sds);
    if let Some(rows) = suggestion.rows {
        report.column("candidate_rows", None, rows.into_iter().map(|row| (row + base) as f64));
    }
    if model.settings.allows_failures() || !suggestion.failed.is_empty() {
        report.column("failure_chance", None, chances);
    }
    if let Some(outlook) = suggestion.outlook {
        add_outlook(&mut report, model, outlook, base);
    }
    if let Some(tail) = suggestion.tail {
        // They are of the goal's output alone, so the names of the outputs do not label them.
        let mut own = Report::default();
        add_tails(&mut own, &[tail], options);
        for (_, value) in &mut own.entries {
            if let Value::Array(_, labels) = value {
                *labels = [None; 2];
            }
        }
        report.entries.extend(own.entries);
    }
    report.strings("table", [table(&report, &model.runs, options.costs.is_some())]);
    Ok(report)
}

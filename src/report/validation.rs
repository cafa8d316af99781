//! The report of leave-one-out, of cross-validation, and of runs that were held out.

use super::describe::add_outlier_rows;
use super::words::{listed, percent, round};
use super::{FEW_OUTPUTS, Report};
use crate::analysis::folds::{Folds, Together};
use crate::analysis::validation::Validation;
use crate::error::Result;
use crate::model::{CrossValidation, Model, Options};
use crate::numeric::statistics::norm;
use ndarray::ArrayView2;

/// How many of the worst runs are listed.
const WORST: usize = 5;

/// What a report says beside its scores.
#[derive(Default)]
struct Remarks {
    /// Lines to go under the table.
    note: String,
    warnings: Vec<String>,
    /// Whether the runs are others than the model's own.
    is_held_out: bool,
}

/// The report of `gp_leave_one_out`.
pub fn leave_one_out(model: &Model, options: &Options) -> Result<Report> {
    let results = model.leave_one_out(options)?;
    Ok(validation(model, "Leave-one-out", &results, Remarks::default(), options))
}

/// The report of `gp_cross_validate`.
pub fn cross_validate(model: &Model, options: &Options) -> Result<Report> {
    let CrossValidation { folds, outputs, warnings } = model.cross_validate(options)?;
    let (title, note) = (format!("{}-fold cross-validation", folds.count), kept(model, &folds));
    let remarks = Remarks { note: format!("{note}\n"), warnings, is_held_out: false };
    let mut report = validation(model, &title, &outputs, remarks, options);
    let base = options.columns.index_base;
    report.column("fold", None, folds.of_run.iter().map(|fold| (fold + base) as f64));
    report.strings("kept_together", [note]);
    Ok(report)
}

/// What the folds keep together, in words.
fn kept(model: &Model, Folds { together, groups, .. }: &Folds) -> String {
    let name = |&k: &usize| format!("'{}'", model.runs.inputs[k].name);
    match together {
        Together::Points => format!("Each of the {groups} distinct points is in one fold."),
        Together::GridPoints => format!(
            "Each of the {groups} points of the grid is in one fold. No input has a level to spare,\n\
             so the error between the levels is not tested."
        ),
        Together::Sweeps(steps) => format!(
            "Each of the {groups} sweeps is in one fold: {}.",
            listed("the runs that differ only in", steps.iter().map(name).collect(), 2).join("\n")
        ),
        Together::Levels(k) => {
            format!("Each of the {groups} values of {} is in one fold, with all its runs.", name(k))
        }
    }
}

/// The report of `gp_validate`.
pub fn validate(
    model: &Model,
    x: ArrayView2<f64>,
    y: ArrayView2<f64>,
    options: &Options,
) -> Result<Report> {
    let results = model.validate(x, y, options)?;
    Ok(validation(
        model,
        "Held-out runs",
        &results,
        Remarks { is_held_out: true, ..Remarks::default() },
        options,
    ))
}

/// The `lines` of all the outputs if they are few, or else those of the worst by Q2.
fn table(title: &str, names: &[String], lines: &[String], scores: &[[f64; 3]]) -> String {
    let (mut order, mut heading) = (Vec::from_iter(0..lines.len()), title.to_owned());
    if lines.len() > FEW_OUTPUTS {
        // An output that never varies has no Q2, and is not among the worst.
        let q2 = |output: usize| Some(scores[output][1]).filter(|q2| q2.is_finite()).unwrap_or(1.0);
        order.sort_by(|&a, &b| q2(a).total_cmp(&q2(b)));
        let (count, median) = (lines.len(), q2(order[lines.len() / 2]));
        let coverage = 100.0 * scores.iter().map(|scores| scores[2]).sum::<f64>() / count as f64;
        heading += &format!(
            ", {count} outputs: median Q2 {median:.4}, {coverage:.1}% inside their intervals.\n\
             The worst output is {}. The {FEW_OUTPUTS} with the lowest Q2",
            names[order[0]]
        );
    }
    let shown = order.iter().take(FEW_OUTPUTS).map(|&output| format!("  {}\n", lines[output]));
    format!("{heading}:\n{}", shown.collect::<String>())
}

/// Each output's predictions and their scores. Runs are counted from `index_base`.
fn validation(
    model: &Model,
    title: &str,
    results: &[Validation],
    remarks: Remarks,
    options: &Options,
) -> Report {
    let (mut report, each) = (Report::about(&model.runs, remarks.warnings), || results.iter());
    let worst: Vec<Vec<usize>> = each()
        .map(|v| v.worst(WORST).iter().map(|run| run + options.columns.index_base).collect())
        .collect();
    let set_aside = |output: usize| {
        if remarks.is_held_out { &[][..] } else { &model.emulators[output].omitted.outliers }
    };
    let score = |(output, all): (usize, &Validation)| {
        let kept = all.without(set_aside(output));
        [kept.rmse(), kept.q2(), kept.coverage(options.interval_width())]
    };
    let scores: Vec<[f64; 3]> = each().enumerate().map(score).collect();
    let mut note = remarks.note;
    if (0..results.len()).any(|output| !set_aside(output).is_empty()) {
        note += "The scores leave out the runs that the fit set aside.\n";
    }
    if each().any(|all| all.observed.iter().any(|y| y.is_nan())) {
        note += "The scores leave out the runs that failed.\n";
    }
    if !remarks.is_held_out {
        add_outlier_rows(&mut report, model, |run| run + options.columns.index_base);
    }
    let base = options.columns.index_base;
    let row = |run: usize| base + if remarks.is_held_out { run } else { model.row_of(run) };
    if !(remarks.is_held_out || model.levels.rows.is_empty()) {
        report.column("rows", None, (0..model.runs.x.nrows()).map(|run| row(run) as f64));
    }
    let line = |output: usize| {
        let ([rmse, q2, coverage], name) = (scores[output], &model.runs.outputs[output]);
        let rows = Vec::from_iter(worst[output].iter().map(|&run| row(run - base).to_string()));
        let (coverage, level) = (100.0 * coverage, percent(options.level));
        format!(
            "{name}: RMSE {}, Q2 {q2:.4}, {coverage:.1}% inside the {level} intervals; worst \
             rows {}.",
            round(rmse),
            rows.join(", ")
        )
    };
    let lines: Vec<String> = (0..results.len()).map(line).collect();
    let grid = model.output_grid(options.columns.index_base);
    if grid.is_some() {
        // Each output's variance is its squared error over 1 - Q2.
        let counted = || scores.iter().filter(|scores| scores[1] < 1.0 && scores[1].is_finite());
        let missed = norm(counted().map(|scores| scores[0]));
        let spread = norm(counted().map(|scores| scores[0] / (1.0 - scores[1]).sqrt()));
        let q2 = 1.0 - (missed / spread.max(f64::MIN_POSITIVE)).powi(2);
        note = format!("Over all the outputs together, Q2 is {q2:.4}.\n{note}");
        report.column("overall_q2", None, [q2]);
        report
            .scalars("log_outputs", model.emulators.iter().map(|one| f64::from(one.response.log)));
    }
    report.output_grid(grid);
    report.strings("title", [title]);
    report.strings("table", [table(title, &model.runs.outputs, &lines, &scores) + &note]);
    report.strings("summary", lines);
    report.column("index_base", None, [options.columns.index_base as f64]);
    report.by_output("observed", None, each().map(|v| &v.observed));
    report.by_output("mean", None, each().map(|v| &v.mean));
    report.by_output("sd", None, each().map(|v| &v.sd));
    report.by_output("standardized_error", None, each().map(|v| &v.standardized));
    for (index, name) in ["rmse", "q2", "coverage"].into_iter().enumerate() {
        report.scalars(name, scores.iter().map(|scores| scores[index]));
    }
    let most = worst.iter().map(Vec::len).max().unwrap_or(0);
    report.by_output(
        "worst_runs",
        None,
        worst.iter().map(|runs| {
            (0..most).map(|i| runs.get(i).map_or(f64::NAN, |&run| run as f64)).collect::<Vec<_>>()
        }),
    );
    report
}

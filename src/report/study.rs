//! The reports of designs and suggestions.

use super::propagation::add_tails;
use super::sensitivity::{add_law, assuming};
use super::{INPUTS, Report, Value};
use crate::error::Result;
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

/// The next `count` runs, and what the model expects of them.
pub fn suggestion(model: &Model, count: usize, options: &Options) -> Result<Report> {
    let ((suggestion, levels), exec) = (model.suggest_levels(count, options)?, options.exec());
    let each = model.means_and_sds(&exec, suggestion.points.view(), options.include_noise)?;
    let (means, sds): (Vec<_>, Vec<_>) = each.into_iter().unzip();
    let mut report = assuming(&model.runs, &suggestion.law, Vec::new());
    add_points(&mut report, suggestion.points, model.runs.inputs.iter().map(|input| &input.levels));
    report.column("fidelities", None, levels.into_iter().map(|level| level as f64));
    report.by_output("mean", None, means);
    report.by_output("sd", None, sds);
    if let Some(rows) = suggestion.rows {
        let base = options.columns.index_base;
        report.column("candidate_rows", None, rows.into_iter().map(|row| (row + base) as f64));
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
    Ok(report)
}

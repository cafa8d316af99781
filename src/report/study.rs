//! The reports of designs and suggestions.

use super::{INPUTS, Report};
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
pub fn design(Design { names, levels, points }: Design) -> Report {
    let mut report = Report::default();
    report.strings("input_names", names);
    report.strings("warnings", [""; 0]);
    add_points(&mut report, points, levels.iter());
    report
}

/// The next `count` runs, and what the model expects of them.
pub fn suggestion(model: &Model, count: usize, options: &Options) -> Result<Report> {
    let (suggestion, exec) = (model.suggest(count, options)?, options.exec());
    let each = model.means_and_sds(&exec, suggestion.points.view(), true)?;
    let (means, sds): (Vec<_>, Vec<_>) = each.into_iter().unzip();
    let mut report = Report::about(&model.runs, Vec::new());
    add_points(&mut report, suggestion.points, model.runs.inputs.iter().map(|input| &input.levels));
    report.by_output("mean", None, means);
    report.by_output("sd", None, sds);
    if let Some(rows) = suggestion.rows {
        let base = options.columns.index_base;
        report.column("candidate_rows", None, rows.into_iter().map(|row| (row + base) as f64));
    }
    Ok(report)
}

//! The report of leave-one-out, and of runs that were held out.

use super::{Report, round};
use crate::analysis::validation::Validation;
use crate::model::{Model, Options};

/// How many of the worst runs are listed.
const WORST: usize = 5;

/// Each output's predictions and their scores. Runs are counted from `index_base`.
pub fn validation(model: &Model, results: &[Validation], options: &Options) -> Report {
    let (mut report, each) = (Report::about(&model.runs, Vec::new()), || results.iter());
    let worst: Vec<Vec<usize>> = each()
        .map(|v| v.worst(WORST).iter().map(|run| run + options.columns.index_base).collect())
        .collect();
    let scores: Vec<[f64; 3]> =
        each().map(|v| [v.rmse(), v.q2(), v.coverage(options.interval_width())]).collect();
    let line = |output: usize| {
        let ([rmse, q2, coverage], name) = (scores[output], &model.runs.outputs[output]);
        let rows: Vec<String> = worst[output].iter().map(usize::to_string).collect();
        let (coverage, level) = (100.0 * coverage, (1e4 * options.level).round() / 100.0);
        format!(
            "{name}: RMSE {}, Q2 {q2:.4}, {coverage:.1}% inside the {level}% intervals; worst \
             rows {}.",
            round(rmse),
            rows.join(", ")
        )
    };
    report.strings("summary", (0..results.len()).map(line));
    report.by_output("observed", None, each().map(|v| v.observed.clone()));
    report.by_output("mean", None, each().map(|v| v.mean.clone()));
    report.by_output("sd", None, each().map(|v| v.sd.clone()));
    report.by_output("standardized_error", None, each().map(Validation::standardized));
    for (index, name) in ["rmse", "q2", "coverage"].into_iter().enumerate() {
        report.scalars(name, scores.iter().map(|scores| scores[index]));
    }
    report.by_output(
        "worst_runs",
        None,
        worst.iter().map(|runs| runs.iter().map(|&run| run as f64).collect()),
    );
    report
}

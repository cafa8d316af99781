//! The report of a propagation, and the tail that a suggestion reports too.

use super::law::{add_table, assuming};
use super::words::{align, interval_name, percent, round};
use super::{FEW_OUTPUTS, Report, Value};
use crate::analysis::propagate::{Estimate, Propagated, Tail};
use crate::error::{Result, brief};
use crate::model::{Model, Options, Propagation};

/// The name of an array, and the names of the two ends of its intervals.
macro_rules! with_ends {
    ($name:literal) => {
        [$name, concat!($name, "_lower"), concat!($name, "_upper")]
    };
}

/// Adds estimates and their ends, with a column for each output.
fn add<T>(
    report: &mut Report,
    names: [&'static str; 3],
    outputs: &[T],
    list: impl Fn(&T) -> Vec<Estimate>,
) {
    for (part, name) in names.into_iter().enumerate() {
        let column =
            |one| list(one).iter().map(|e| [e.value, e.lower, e.upper][part]).collect::<Vec<_>>();
        report.by_output(name, None, outputs.iter().map(column));
    }
}

/// Whether to make more runs, in a sentence.
fn advice(tail: &Tail, tolerance: f64) -> String {
    let (doubt, tolerance) = (100.0 * tail.doubt, percent(tolerance));
    if tail.settled {
        format!(
            "Settled: the emulator leaves {doubt:.1}% of doubt in the probability, within the tolerance of {tolerance}."
        )
    } else if tail.below.value.min(tail.above.value) == 0.0 {
        "Not settled: the prediction never crosses the threshold. Stop if the interval is low enough, or add runs with goal=probability.".into()
    } else {
        format!(
            "Not settled: the emulator leaves {doubt:.1}% of doubt in the probability, over the tolerance of {tolerance}. Add runs with goal=probability."
        )
    }
}

/// Adds the two sides of a threshold for each output, and whether to stop.
pub(super) fn add_tails(report: &mut Report, tails: &[Tail], options: &Options) {
    report.column("threshold", None, options.suggest.threshold);
    add(report, with_ends!("below"), tails, |tail| vec![tail.below]);
    add(report, with_ends!("above"), tails, |tail| vec![tail.above]);
    report.scalars("doubt", tails.iter().map(|tail| tail.doubt));
    report.scalars("settled", tails.iter().map(|tail| f64::from(tail.settled)));
    report.strings("advice", tails.iter().map(|tail| advice(tail, options.propagate.tolerance)));
}

/// Each statistic of an output with its name. Only the rarer side of the threshold is given.
fn statistics(
    own: &Propagated,
    probabilities: &[f64],
    threshold: Option<f64>,
) -> Vec<(String, Estimate)> {
    let mut rows = vec![("mean".to_string(), own.mean), ("sd".to_string(), own.sd)];
    let names = probabilities.iter().map(|&p| format!("{} quantile", percent(p)));
    rows.extend(names.zip(own.quantiles.iter().copied()));
    rows.extend(own.tail.zip(threshold).map(|(Tail { below, above, .. }, t)| {
        let t = brief(t, own.sd.value / 100.0);
        if above.value < below.value {
            (format!("P(above {t})"), above)
        } else {
            (format!("P(at or below {t})"), below)
        }
    }));
    rows
}

fn table(found: &Propagation, options: &Options) -> String {
    let mut text = String::new();
    let mut shown = Vec::from_iter(&found.outputs);
    if shown.len() > FEW_OUTPUTS {
        shown.sort_by(|a, b| b.1.sd.value.total_cmp(&a.1.sd.value));
        text += &format!("The {FEW_OUTPUTS} of {} outputs that vary most\n\n", shown.len());
    }
    for (name, own) in shown.into_iter().take(FEW_OUTPUTS) {
        let interval = interval_name(options.sensitivity.level);
        let mut rows = vec![vec![String::new(), "estimate".into(), interval]];
        for (label, Estimate { value, lower, upper }) in
            statistics(own, &found.probabilities, options.suggest.threshold)
        {
            rows.push(vec![label, round(value), format!("{} to {}", round(lower), round(upper))]);
        }
        text += &format!("Distribution of {name}\n{}\n", align(&rows));
        text.extend(own.tail.map(|tail| advice(&tail, options.propagate.tolerance) + "\n"));
    }
    text += "Intervals hold the emulator's uncertainty and the error of sampling.\n";
    if found.is_noisy {
        text += "The noise of a run is included: include_noise=0 leaves it out.\n";
    }
    text
}

/// The report of `gp_propagate`.
pub fn propagate(model: &Model, options: &Options) -> Result<Report> {
    let found = model.propagate(options)?;
    let mut report = assuming(&model.runs, &found.law, found.warnings.clone());
    let (names, outputs): (Vec<String>, Vec<&Propagated>) =
        found.outputs.iter().map(|(name, own)| (name.clone(), own)).unzip();
    let entry = report.entries.iter_mut().find(|entry| entry.0 == "output_names");
    entry.expect("every report has them").1 = Value::Strings(names);
    add(&mut report, with_ends!("output_mean"), &outputs, |own| vec![own.mean]);
    add(&mut report, with_ends!("output_sd"), &outputs, |own| vec![own.sd]);
    report.column("probabilities", None, found.probabilities.iter().copied());
    add(&mut report, with_ends!("quantiles"), &outputs, |own| own.quantiles.clone());
    if options.suggest.threshold.is_some() {
        add_tails(&mut report, &Vec::from_iter(outputs.iter().filter_map(|own| own.tail)), options);
    }
    report.by_output(
        "histogram_edges",
        None,
        outputs.iter().map(|own| own.histogram.edges.clone()),
    );
    add(&mut report, with_ends!("histogram"), &outputs, |own| own.histogram.shares.clone());
    report.by_output(
        "curve",
        None,
        outputs.iter().map(|own| own.curve.iter().map(|at| at.0).collect::<Vec<_>>()),
    );
    for (side, names) in
        [with_ends!("curve_below"), with_ends!("curve_above")].into_iter().enumerate()
    {
        add(&mut report, names, &outputs, |own| own.curve.iter().map(|at| at.1[side]).collect());
    }
    report.column("level", None, [options.sensitivity.level]);
    add_table(&mut report, table(&found, options));
    Ok(report)
}

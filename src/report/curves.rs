//! What is said of outputs that share a basis.

use super::summary::{advice, rough_percent};
use super::words::rough;
use super::{FEW_OUTPUTS, OUTPUTS, Report, Value};
use crate::curves::{Curves, component_names};
use crate::error::counted;
use crate::numeric::statistics::{norm, ranking};

/// The noise sd of a typical run of each output.
fn noise_sds(curves: &Curves) -> Vec<f64> {
    let of_scores = curves.score_noises();
    let each = curves.basis.responses.iter().enumerate();
    each.map(|(j, one)| one.slope(one.output(0.0)) * curves.noise(j, &of_scores).sqrt()).collect()
}

/// Says that the columns of the entries from `first` on are the components, and not the outputs.
pub fn label_components(report: &mut Report, curves: &Curves, first: usize) {
    for (_, value) in &mut report.entries[first..] {
        if let Value::Array(_, [_, labels]) = value
            && *labels == OUTPUTS
        {
            *labels = Some("component_names");
        }
    }
    report.strings("component_names", component_names(curves.components.len()));
}

/// Adds what a description has of the curves as a whole, and the noise of each output.
pub fn describe(report: &mut Report, curves: &Curves) {
    report.scalars("noise_sd", noise_sds(curves));
    report.column("overall_error", None, [curves.overall_error()]);
}

/// Lines about the basis, the error over all the outputs, and the worst of them.
pub fn summary(curves: &Curves, lines: &mut Vec<String>) {
    let (names, errors, sds) = (&curves.runs.outputs, &curves.errors.expected, curves.sds());
    let (size, overall) = (counted(curves.components.len(), "component"), curves.overall_error());
    let scale = if curves.is_log() { ", on a log scale" } else { "" };
    lines.push(format!("{} in a basis of {size}{scale}.", counted(names.len(), "output")));
    lines.push(format!(
        "Expect errors of {} of their sd overall. The largest:",
        rough_percent(overall)
    ));
    let mut order = ranking(errors);
    order.retain(|&j| sds[j] > 0.0);
    let line = |&j: &usize| {
        format!(
            "  {}: about {}, {} of its sd.",
            names[j],
            rough(errors[j]),
            rough_percent(errors[j] / sds[j])
        )
    };
    lines.extend(order.iter().take(FEW_OUTPUTS).map(line));
    let is_noise = 2.0 * norm(noise_sds(curves)) > norm(errors.iter().copied());
    lines.push(advice(is_noise, overall).into());
}

//! What each plot shows, as panels of plain layers that any host can draw. `docs/plots.md` has the
//! layout of the report that carries them.

mod calibration;
mod curves;
mod effects;
mod figure;
mod grid;
mod indices;
mod propagation;
mod search;
mod slice;
mod source;
mod validation;

use crate::error::{Result, did_you_mean, ensure, error};
use crate::model::Options;
use crate::report::Report;
use figure::Figure;
pub use slice::slice;
use source::Source;

/// A plot's name, the entry that it needs, the call that reports that entry, and its figure.
type Plot = (&'static str, &'static str, &'static str, fn(&Source) -> Result<Figure>);

/// The default for a report is the first plot whose entry it has. For one with an `output_grid`
/// it is the last, unless an output is named.
const PLOTS: &[Plot] = &[
    ("validation", "standardized_error", "leave-one-out or validate", validation::figure),
    ("indices", "total", "sensitivity", indices::inputs),
    ("groups", "group_total", "sensitivity with groups", indices::groups),
    ("interactions", "second_order", "sensitivity with second_order", indices::interactions),
    ("effects", "effect", "effects", effects::figure),
    ("distribution", "histogram", "propagate", propagation::distribution),
    ("tail", "curve", "propagate", propagation::tail),
    ("pairs", "draws", "calibrate", calibration::pairs),
    ("fit", "fitted", "calibrate", calibration::fit),
    ("front", "front_size", "suggest with goal=pareto", search::front),
    ("progress", "objective_values", "suggest for an optimum", search::progress),
    ("curves", "observed", "leave-one-out or validate", curves::runs),
    ("index_curves", "overall_total", "sensitivity of several outputs", curves::indices),
];

/// The figure of a report. It reads nothing but the entries, so a host may have stored them.
pub fn plot(report: &Report, options: &Options) -> Result<Report> {
    options.check()?;
    let &(name, entry, call, draw) = match options.plot.name.as_deref() {
        None => {
            let mut plots = PLOTS.iter().filter(|plot| report.get_array(plot.1).is_some());
            let is_whole = report.get_array("output_grid").is_some_and(|grid| grid.len() > 1)
                && options.plot.output.is_none();
            let default = if is_whole { plots.next_back() } else { plots.next() };
            default.ok_or_else(|| error!(Input, "this report has no plot"))?
        }
        Some(name) => PLOTS.iter().find(|plot| plot.0 == name).ok_or_else(|| {
            let names: Vec<&str> = PLOTS.iter().map(|plot| plot.0).collect();
            let (all, hint) = (names.join(", "), did_you_mean(name, names));
            error!(Option, "plot must be one of {all}, not '{name}'{hint}")
        })?,
    };
    ensure!(
        report.get_array(entry).is_some(),
        Input,
        "the plot '{name}' needs the result of {call}"
    );
    draw(&Source::new(report, options)?)?.into_report(options)
}

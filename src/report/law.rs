//! The law of the inputs that an analysis has assumed, as entries and in words.

use super::Report;
use super::words::listed;
use crate::data::Runs;
use crate::inputs::Law;

/// A report that starts with the `distributions` that an analysis has assumed.
pub(super) fn assuming(runs: &Runs, laws: &Law, warnings: Vec<String>) -> Report {
    let mut report = Report::about(runs, warnings);
    add_law(&mut report, laws, runs.inputs.iter().map(|input| (&input.name, &input.levels)));
    report
}

/// Adds the `distributions` of inputs with these names and levels, and any `dependence`.
pub(super) fn add_law<'a>(
    report: &mut Report,
    laws: &Law,
    inputs: impl Iterator<Item = (&'a String, &'a Vec<String>)>,
) {
    let (names, levels): (Vec<&str>, Vec<_>) =
        inputs.map(|(name, levels)| (name.as_str(), levels)).unzip();
    report.strings(
        "distributions",
        laws.iter().zip(levels).map(|(law, levels)| law.in_words(levels)),
    );
    if let Some(words) = laws.dependence_in_words(&names) {
        report.strings("dependence", [words]);
    }
}

/// The `distributions` of a report in at most `most` lines; none if it has no such entry.
pub fn assumptions(report: &Report, most: usize) -> Vec<String> {
    let [names, laws] =
        ["input_names", "distributions"].map(|name| report.get_strings(name).unwrap_or_default());
    let mut items = match laws {
        [first, _, ..] if laws.iter().all(|law| law == first) => {
            vec![format!("each input ~ {first}")]
        }
        _ => names.iter().zip(laws).map(|(name, law)| format!("{name} ~ {law}")).collect(),
    };
    items.extend_from_slice(report.get_strings("dependence").unwrap_or_default());
    listed("Assumes", items, most)
}

/// Adds the `table`, which ends with the distributions.
pub(super) fn add_table(report: &mut Report, text: String) {
    let assumed = assumptions(report, usize::MAX).join("\n  ");
    report.strings("table", [format!("{text}{assumed}.\n")]);
}

//! The report of a sensitivity analysis.

use super::law::{add_table, assuming};
use super::words::{align, percent, round};
use super::{FEW_OUTPUTS, INPUTS, Report};
use crate::analysis::sensitivity::{
    Analysis, Indices, Interval, Intervals, OutputAnalysis, Overall, Route, Settings, pairs,
};
use crate::data::Runs;
use crate::error::Result;
use crate::inputs::Law;
use crate::model::{Model, Options};

const GROUPS: Option<&str> = Some("group_names");
/// The characters in the bar of an index of 1.
const BAR: f64 = 20.0;
/// The pairs that the table lists at most.
const LISTED_PAIRS: usize = 10;
/// The least index of a pair that is written out.
pub const LEAST_PAIR: f64 = 5e-4;
/// The least error of integration that shows in a printed index.
const LEAST_ERROR: f64 = 5e-5;

/// The report of `gp_sensitivity`.
pub fn sensitivity(model: &Model, options: &Options) -> Result<Report> {
    let Analysis { outputs, overall, output_grid, warnings } = model.sensitivity(options)?;
    let (runs, settings) = (&*model.runs, &model.with_own_law(options)?.into_owned().sensitivity);
    let laws = Law::joint(&runs.inputs, &settings.stated())?;
    let mut report = assuming(runs, &laws, warnings);
    let lists =
        |list: fn(&Indices) -> &Vec<f64>| outputs.iter().map(move |o| list(&o.indices).clone());
    report.by_output("main", INPUTS, lists(|indices| &indices.main));
    report.by_output("total", INPUTS, lists(|indices| &indices.total));
    if settings.shapley || laws.copula().is_some() {
        report.by_output("shapley", INPUTS, lists(|indices| &indices.shapley));
    }
    if settings.second_order {
        report.strings("pair_names", pairs(runs.inputs.len()).map(|pair| pair_name(runs, pair)));
        report.by_output(
            "second_order",
            Some("pair_names"),
            lists(|indices| &indices.second_order),
        );
    }
    let inputs = runs.inputs.len();
    let mut bounded =
        vec![(["main_lower", "main_upper", "total_lower", "total_upper"], INPUTS, 0..inputs)];
    if !settings.groups.is_empty() {
        report.strings("group_names", settings.groups.iter().map(|(name, _)| name));
        report.by_output("group_main", GROUPS, lists(|indices| &indices.group_main));
        report.by_output("group_total", GROUPS, lists(|indices| &indices.group_total));
        let names =
            ["group_main_lower", "group_main_upper", "group_total_lower", "group_total_upper"];
        bounded.push((names, GROUPS, inputs..inputs + settings.groups.len()));
    }
    if settings.intervals {
        let intervals = || outputs.iter().filter_map(|output| output.intervals.as_ref());
        for (names, labels, rows) in bounded {
            for (place, name) in names.into_iter().enumerate() {
                let end = |one: &Intervals, row: usize| {
                    let (main, total) = (one.main[row], one.total[row]);
                    [main.lower, main.upper, total.lower, total.upper][place]
                };
                report.by_output(
                    name,
                    labels,
                    intervals()
                        .map(|one| rows.clone().map(|row| end(one, row)).collect::<Vec<_>>()),
                );
            }
        }
        report.scalars("unresolved", intervals().map(|one| one.unresolved));
    }
    report.scalars("output_mean", outputs.iter().map(|output| output.indices.mean));
    report.scalars("output_variance", outputs.iter().map(|output| output.indices.variance));
    report.scalars("error", outputs.iter().map(|output| output.indices.error));
    report.strings("route", outputs.iter().map(|output| <&str>::from(output.route)));
    let tables =
        runs.outputs.iter().zip(&outputs).map(|(name, output)| table(runs, settings, name, output));
    let mut text = match outputs.len() {
        ..=FEW_OUTPUTS => tables.collect::<Vec<_>>().join("\n"),
        _ => overview(runs, settings, &outputs, output_grid.is_some().then_some(&overall)),
    };
    if laws.copula().is_some() {
        text += "The inputs are dependent: main includes what an input tells of the others, and\n\
                 total is only what they cannot tell of it. The Shapley effects sum to 1.\n";
    }
    if outputs.len() > 1 {
        add_overall(&mut report, overall);
    }
    report.output_grid(output_grid);
    add_table(&mut report, text);
    Ok(report)
}

fn add_overall(report: &mut Report, Overall { main, total, intervals }: Overall) {
    let inputs = main.len();
    report.column("overall_main", INPUTS, main);
    report.column("overall_total", INPUTS, total);
    if let Some(Intervals { main, total, .. }) = intervals {
        for ([lower, upper], all) in [
            (["overall_main_lower", "overall_main_upper"], main),
            (["overall_total_lower", "overall_total_upper"], total),
        ] {
            report.column(lower, INPUTS, all[..inputs].iter().map(|one| one.lower));
            report.column(upper, INPUTS, all[..inputs].iter().map(|one| one.upper));
        }
    }
}

fn pair_name(runs: &Runs, (j, k): (usize, usize)) -> String {
    format!("{}:{}", runs.inputs[j].name, runs.inputs[k].name)
}

/// The places of `values`, largest first. Values that print alike keep their order.
pub fn ranked(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by_key(|&i| std::cmp::Reverse((1e4 * values[i]).round() as u32));
    order
}

/// Inputs or groups, ranked by total index. `first` is the place of the first one's intervals.
fn ranked_table(
    (heading, names): (&str, Vec<&String>),
    [main, total, shapley]: [&[f64]; 3],
    intervals: Option<&Intervals>,
    first: usize,
) -> String {
    let cell = |share: f64, interval: Option<Interval>| match interval {
        Some(Interval { lower, upper }) => format!("{share:.4} [{lower:.4}, {upper:.4}]"),
        None => format!("{share:.4}"),
    };
    let mut rows = vec![[heading, "main", "total", "Shapley", ""].map(String::from).to_vec()];
    for i in ranked(total) {
        let [solid, whole] = [main[i], total[i]].map(|share| (BAR * share).round() as usize);
        rows.push(vec![
            names[i].clone(),
            cell(main[i], intervals.map(|all| all.main[first + i])),
            cell(total[i], intervals.map(|all| all.total[first + i])),
            shapley.get(i).map(|&share| cell(share, None)).unwrap_or_default(),
            "#".repeat(solid) + &"+".repeat(whole.saturating_sub(solid)),
        ]);
    }
    if shapley.is_empty() {
        rows.iter_mut().for_each(|row| drop(row.remove(3)));
    }
    align(&rows)
}

fn table(runs: &Runs, settings: &Settings, name: &str, output: &OutputAnalysis) -> String {
    let (indices, intervals) = (&output.indices, output.intervals.as_ref());
    let (mean, sd) = (round(indices.mean), round(indices.variance.sqrt()));
    let mut text = format!("Sensitivity of {name}: mean {mean}, sd {sd}\n");
    if indices.variance == 0.0 {
        return text + "There is no variance to share.\n";
    }
    let names = runs.inputs.iter().map(|input| &input.name).collect();
    text += &ranked_table(
        ("input", names),
        [&indices.main, &indices.total, &indices.shapley],
        intervals,
        0,
    );
    if !settings.groups.is_empty() {
        let names = settings.groups.iter().map(|(name, _)| name).collect();
        let shares = [&indices.group_main[..], &indices.group_total, &[]];
        text += &ranked_table(("group", names), shares, intervals, runs.inputs.len());
    }
    let (all_pairs, shares): (Vec<_>, _) =
        (pairs(runs.inputs.len()).collect(), &indices.second_order);
    let largest =
        ranked(shares).into_iter().take(LISTED_PAIRS).filter(|&i| shares[i] >= LEAST_PAIR);
    let mut rows = vec![vec!["pair".into(), "second order".into()]];
    rows.extend(largest.map(|i| vec![pair_name(runs, all_pairs[i]), format!("{:.4}", shares[i])]));
    if rows.len() > 1 {
        text += &align(&rows);
    }
    text += "\nBars: # main effect, + interactions.\n";
    if indices.error >= LEAST_ERROR {
        text +=
            &format!("Integration leaves an error of up to {:.4} in an index.\n", indices.error);
    } else if output.route == Route::Sampling {
        text += "Integration leaves an error of under 0.0001 in an index.\n";
    }
    if let Some(intervals) = intervals {
        let level = percent(settings.level);
        let unresolved = 100.0 * intervals.unresolved;
        text += &format!(
            "Brackets: {level} intervals. The runs leave {unresolved:.2}% of the variance \
             unresolved.\n"
        );
    }
    text
}

/// The greatest of a value for each output, and that output's name. NaN is passed over.
pub(super) fn greatest(runs: &Runs, values: impl Iterator<Item = f64>) -> (f64, &str) {
    let each = values.zip(runs.outputs.iter().map(String::as_str));
    each.fold((f64::NEG_INFINITY, ""), |best, next| if next.0 > best.0 { next } else { best })
}

/// Many outputs in one table: the mean of each index, and where each input matters most. The
/// outputs of a curve are in one unit, so they have their `overall` indices instead.
fn overview(
    runs: &Runs,
    settings: &Settings,
    outputs: &[OutputAnalysis],
    overall: Option<&Overall>,
) -> String {
    let varying = || outputs.iter().map(|o| &o.indices).filter(|indices| indices.variance > 0.0);
    let count = varying().count() as f64;
    let block = |heading: &str, names: Vec<&String>, lists: fn(&Indices) -> [&Vec<f64>; 2]| {
        let mean =
            |list: usize, k: usize| varying().map(|one| lists(one)[list][k] / count).sum::<f64>();
        let totals: Vec<f64> = (0..names.len()).map(|k| mean(1, k)).collect();
        let mut rows =
            vec![[heading, "mean main", "mean total", "largest total"].map(String::from).to_vec()];
        rows.extend(ranked(&totals).into_iter().map(|k| {
            let (most, name) = greatest(runs, outputs.iter().map(|o| lists(&o.indices)[1][k]));
            let [main, total] = [mean(0, k), totals[k]].map(|share| format!("{share:.4}"));
            vec![names[k].clone(), main, total, format!("{most:.4} in {name}")]
        }));
        align(&rows)
    };
    let mut text = format!("Sensitivity of {} outputs\n", outputs.len());
    let names = runs.inputs.iter().map(|input| &input.name).collect();
    text += &match overall {
        Some(Overall { main, total, intervals }) => {
            ranked_table(("overall", names), [main, total, &[]], intervals.as_ref(), 0)
        }
        None => block("input", names, |one| [&one.main, &one.total]),
    };
    if !settings.groups.is_empty() {
        let names = settings.groups.iter().map(|(name, _)| name).collect();
        text += &block("group", names, |one| [&one.group_main, &one.group_total]);
    }
    let (variance, name) = greatest(runs, outputs.iter().map(|o| o.indices.variance));
    text +=
        &format!("\nThe output that varies most is {name}, with sd {}.\n", round(variance.sqrt()));
    let (error, name) = greatest(runs, outputs.iter().map(|o| o.indices.error));
    if error >= LEAST_ERROR {
        text += &format!(
            "The worst integrated is {name}, with an error of up to {error:.4} in an index.\n"
        );
    }
    if settings.intervals {
        let intervals = outputs.iter().flat_map(|output| &output.intervals);
        let (share, name) = greatest(runs, intervals.map(|one| 100.0 * one.unresolved));
        text += &format!(
            "The worst resolved is {name}: the runs leave {share:.2}% of its variance unresolved.\n"
        );
    }
    text
}

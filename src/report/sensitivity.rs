//! The reports of a sensitivity analysis and of effect curves.

use super::{FEW_OUTPUTS, INPUTS, Report, listed, round};
use crate::analysis::sensitivity::{
    Analysis, Curve, Effects, Indices, Interval, Intervals, OutputAnalysis, OutputEffects, Overall,
    Route, Settings, pairs,
};
use crate::data::Runs;
use crate::inputs::Law;

const GROUPS: Option<&str> = Some("group_names");
/// The characters in the bar of an index of 1.
const BAR: f64 = 20.0;
/// The pairs that the table lists at most.
const LISTED_PAIRS: usize = 10;
/// The least index of a pair that is written out.
pub const LEAST_PAIR: f64 = 5e-4;
/// The least error of integration that shows in a printed index.
const LEAST_ERROR: f64 = 5e-5;

fn route_name(route: Route) -> &'static str {
    if route == Route::Sampling { "sampling" } else { "exact" }
}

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

/// The report of `gp_sensitivity`.
pub fn sensitivity(runs: &Runs, settings: &Settings, analysis: Analysis) -> Report {
    let Analysis { outputs, overall, output_grid, warnings } = analysis;
    let laws = Law::joint(&runs.inputs, &settings.stated()).expect("the analysis checked them");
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
                    intervals().map(|one| rows.clone().map(|row| end(one, row)).collect()),
                );
            }
        }
        report.scalars("unresolved", intervals().map(|one| one.unresolved));
    }
    report.scalars("output_mean", outputs.iter().map(|output| output.indices.mean));
    report.scalars("output_variance", outputs.iter().map(|output| output.indices.variance));
    report.scalars("error", outputs.iter().map(|output| output.indices.error));
    report.strings("route", outputs.iter().map(|output| route_name(output.route)));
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
    report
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

/// Lines of cells in columns, after an empty line.
pub(super) fn align(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    format!("\n{}", rows.iter().map(line).collect::<String>())
}

/// Inputs or groups, ranked by total index. `first` is the place of the first one's intervals.
fn ranking(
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
    text +=
        &ranking(("input", names), [&indices.main, &indices.total, &indices.shapley], intervals, 0);
    if !settings.groups.is_empty() {
        let names = settings.groups.iter().map(|(name, _)| name).collect();
        let shares = [&indices.group_main[..], &indices.group_total, &[]];
        text += &ranking(("group", names), shares, intervals, runs.inputs.len());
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
    if output.route == Route::Sampling || indices.error >= LEAST_ERROR {
        text +=
            &format!("Integration leaves an error of up to {:.4} in an index.\n", indices.error);
    }
    if let Some(intervals) = intervals {
        let level = (1e8 * settings.level).round() / 1e6;
        let unresolved = 100.0 * intervals.unresolved;
        text += &format!(
            "Brackets: {level}% intervals. The runs leave {unresolved:.2}% of the variance \
             unresolved.\n"
        );
    }
    text
}

/// The greatest of a value for each output, and that output's name. NaN is passed over.
fn greatest(runs: &Runs, values: impl Iterator<Item = f64>) -> (f64, &str) {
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
            ranking(("overall", names), [main, total, &[]], intervals.as_ref(), 0)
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

/// How far each input moves the mean: of each output if they are few, or else of the one that it
/// moves most.
fn effects_table(runs: &Runs, outputs: &[OutputEffects]) -> String {
    let mut rows =
        vec![["input", "output", "lowest mean", "highest mean"].map(String::from).to_vec()];
    let few = outputs.len() <= FEW_OUTPUTS;
    for (k, input) in runs.inputs.iter().enumerate() {
        let ends = |one: &OutputEffects| {
            [f64::min, f64::max]
                .map(|pick| one.curves[k].effect.iter().copied().fold(f64::NAN, pick))
        };
        let (_, most) = greatest(runs, outputs.iter().map(ends).map(|[low, high]| high - low));
        for (name, one) in runs.outputs.iter().zip(outputs).filter(|one| few || one.0 == most) {
            rows.push([[input.name.clone(), name.clone()], ends(one).map(round)].concat());
        }
    }
    let which = if few {
        String::new()
    } else {
        format!(", for the one of {} outputs that it moves most", outputs.len())
    };
    format!("Range of the mean along each input{which}\n{}\n", align(&rows))
}

/// The report of `gp_effects`, with a row for each grid point of each input. Inputs are numbered
/// from `index_base`.
pub fn effects(runs: &Runs, effects: Effects, index_base: usize) -> Report {
    let Effects { laws, grids, pair, outputs, warnings } = effects;
    let mut report = assuming(runs, &laws, warnings);
    add_table(&mut report, effects_table(runs, &outputs));
    report.column("index_base", None, [index_base as f64]);
    let rows = || grids.iter().enumerate().flat_map(|(k, grid)| grid.iter().map(move |&x| (k, x)));
    report.column("input", None, rows().map(|(k, _)| (k + index_base) as f64));
    report.column("x", None, rows().map(|(_, x)| x));
    report.strings(
        "level",
        rows().map(|(k, x)| runs.inputs[k].levels.get(x as usize).map_or("", String::as_str)),
    );
    for (name, side) in [("effect", 0.0), ("effect_lower", -1.0), ("effect_upper", 1.0)] {
        let along = |Curve { effect, reach }: &Curve| -> Vec<f64> {
            effect
                .iter()
                .zip(reach)
                .map(|(mean, reach)| if side == 0.0 { *mean } else { mean + side * reach })
                .collect()
        };
        report.by_output(
            name,
            None,
            outputs.iter().map(|output| output.curves.iter().flat_map(along).collect()),
        );
    }
    report.scalars("output_mean", outputs.iter().map(|output| output.mean));
    if let Some(pair) = pair {
        report.column("pair", None, pair.map(|k| (k + index_base) as f64));
        report.column("surface_x", None, grids[pair[0]].iter().copied());
        report.column("surface_y", None, grids[pair[1]].iter().copied());
        report.by_output("surface", None, outputs.into_iter().map(|output| output.surface));
    }
    report
}

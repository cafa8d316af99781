//! The reports of a sensitivity analysis and of effect curves.

use super::{INPUTS, Report, round};
use crate::analysis::sensitivity::{
    Analysis, Curve, Effects, Indices, Interval, Intervals, OutputAnalysis, Route, Settings, pairs,
};
use crate::data::Runs;

const GROUPS: Option<&str> = Some("group_names");
/// The characters in the bar of an index of 1.
const BAR: f64 = 20.0;
/// The pairs that the table lists at most, and the least index that it lists.
const LISTED_PAIRS: (usize, f64) = (10, 5e-4);

fn route_name(route: Route) -> &'static str {
    if route == Route::Sampling { "sampling" } else { "exact" }
}

/// The report of `gp_sensitivity`.
pub fn sensitivity(runs: &Runs, settings: &Settings, analysis: Analysis) -> Report {
    let Analysis { outputs, warnings } = analysis;
    let mut report = Report::about(runs, warnings);
    let lists =
        |list: fn(&Indices) -> &Vec<f64>| outputs.iter().map(move |o| list(&o.indices).clone());
    report.by_output("main", INPUTS, lists(|indices| &indices.main));
    report.by_output("total", INPUTS, lists(|indices| &indices.total));
    if settings.shapley {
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
    report.strings("table", [tables.collect::<Vec<_>>().join("\n")]);
    report
}

fn pair_name(runs: &Runs, (j, k): (usize, usize)) -> String {
    format!("{}:{}", runs.inputs[j].name, runs.inputs[k].name)
}

/// The places of `values`, largest first. Values that print alike keep their order.
fn ranked(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by_key(|&i| std::cmp::Reverse((1e4 * values[i]).round() as u32));
    order
}

/// Lines of cells in columns, after an empty line.
fn align(rows: &[Vec<String>]) -> String {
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
            "#".repeat(solid) + &"+".repeat(whole - solid),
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
    let listed =
        ranked(shares).into_iter().take(LISTED_PAIRS.0).filter(|&i| shares[i] >= LISTED_PAIRS.1);
    let mut rows = vec![vec!["pair".into(), "second order".into()]];
    rows.extend(listed.map(|i| vec![pair_name(runs, all_pairs[i]), format!("{:.4}", shares[i])]));
    if rows.len() > 1 {
        text += &align(&rows);
    }
    text += "\nBars: # main effect, + interactions.\n";
    if output.route == Route::Sampling || indices.error >= 5e-5 {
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

/// The report of `gp_effects`, with a row for each grid point of each input. Inputs are numbered
/// from `index_base`.
pub fn effects(runs: &Runs, effects: Effects, index_base: usize) -> Report {
    let Effects { grids, pair, outputs, warnings } = effects;
    let mut report = Report::about(runs, warnings);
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

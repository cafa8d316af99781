//! The report of effect curves.

use super::law::{add_table, assuming};
use super::sensitivity::greatest;
use super::words::{align, round};
use super::{FEW_OUTPUTS, Report};
use crate::analysis::sensitivity::{Curve, Effects, OutputEffects};
use crate::data::Runs;
use crate::error::Result;
use crate::model::{Model, Options};
use crate::numeric::statistics::range;

/// How far each input moves the mean: of each output if they are few, or else of the one that it
/// moves most.
fn effects_table(runs: &Runs, outputs: &[OutputEffects]) -> String {
    let mut rows =
        vec![["input", "output", "lowest mean", "highest mean"].map(String::from).to_vec()];
    let few = outputs.len() <= FEW_OUTPUTS;
    for (k, input) in runs.inputs.iter().enumerate() {
        let ends = |one: &OutputEffects| range(one.curves[k].effect.iter().copied());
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

/// The report of `gp_effects`, with a row for each grid point of each input.
pub fn effects(model: &Model, options: &Options) -> Result<Report> {
    let Effects { laws, grids, pair, outputs, warnings } = model.effects(options)?;
    let (runs, index_base) = (&model.runs, options.columns.index_base);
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
            outputs.iter().map(|output| output.curves.iter().flat_map(along).collect::<Vec<_>>()),
        );
    }
    report.scalars("output_mean", outputs.iter().map(|output| output.mean));
    if let Some(pair) = pair {
        report.column("pair", None, pair.map(|k| (k + index_base) as f64));
        report.column("surface_x", None, grids[pair[0]].iter().copied());
        report.column("surface_y", None, grids[pair[1]].iter().copied());
        report.by_output("surface", None, outputs.into_iter().map(|output| output.surface));
    }
    Ok(report)
}

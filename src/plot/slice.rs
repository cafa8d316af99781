//! A model's prediction along one input or over two, with the others held.

use super::figure::{Axis, Figure, RED};
use super::grid::{Grid, curve, surface};
use super::source::{NOTE_LINES, Source, locate};
use crate::data::Input;
use crate::error::{Result, brief, ensure, error};
use crate::model::{Model, Options, Predictions};
use crate::numeric::matrix::try_zeros;
use crate::numeric::quadrature::even_edges;
use crate::report::words::{interval_name, listed};
use crate::report::{Report, outline};
use crate::surrogate::{Block, Gradients};
use ndarray::Array2;

/// The most that a point takes, as a prediction, a mark and a row of the report, with room to grow.
const DOUBLES_PER_POINT: usize = 40;
/// The points along a curve, and along each side of a surface.
const STEPS: [usize; 2] = [201, 61];
/// The most results that are held at once, since chances of failure come for all the outputs.
const BATCH: usize = 1 << 20;

/// The codes of the levels that were seen, or even steps between the limits; and their grid.
fn steps(input: &Input, limits: &[f64], count: usize) -> Result<(Vec<f64>, Grid)> {
    let name = &input.name;
    if input.is_categorical() {
        let seen = (0..input.levels.len()).filter(|&code| input.seen[code]);
        let (codes, names) = seen.map(|code| (code as f64, input.levels[code].clone())).unzip();
        return Ok((codes, Grid::named(name, names)));
    }
    let end = |i: usize, own| limits.get(i).copied().filter(|end| !end.is_nan()).unwrap_or(own);
    let (from, to) = (end(0, input.low), end(1, input.high));
    ensure!((to - from).is_finite(), Option, "the limits of input '{name}' must be finite");
    let mut values: Vec<f64> = even_edges(from.min(to), from.max(to), count - 1).collect();
    values.dedup();
    Ok((values.clone(), Grid::numeric(name, values)))
}

/// The value at which each input is held: as the option `at` says, or else its typical one.
fn held_point(inputs: &[Input], source: &Source) -> Result<Vec<f64>> {
    let mut point = source.shared("input_typical")?;
    let (at, count) = (source.options.plot.at.as_ref().unwrap_or(&point).clone(), inputs.len());
    ensure!(at.len() == count, Option, "at must have a value, or NaN, for each of {count} inputs");
    for (k, (input, value)) in inputs.iter().zip(at).enumerate().filter(|one| !one.1.1.is_nan()) {
        let is_level = value >= 0.0 && value.fract() == 0.0;
        let seen = is_level && input.seen.get(value as usize) == Some(&true);
        let (name, usable) =
            (&input.name, if input.is_categorical() { seen } else { value.is_finite() });
        ensure!(usable, Option, "input '{name}' cannot be held at {value}");
        point[k] = value;
    }
    Ok(point)
}

/// The mean of the output at `count` points, and if there is a `band` its two ends. Under
/// `noise_only` all three are the sd of the noise.
fn predict(
    model: &Model,
    source: &Source,
    (count, value): (usize, impl Fn(usize, usize) -> f64),
    band: bool,
) -> Result<[Vec<f64>; 3]> {
    let (options, emulator) = (source.options, &model.emulators[source.output]);
    let (inputs, exec) = (model.runs.inputs.len(), options.exec());
    let outputs = if options.failure_chance { model.emulators.len() } else { 1 };
    let (batch, mut all) = (BATCH / outputs.max(inputs), [const { Vec::new() }; 3]);
    for first in (0..count).step_by(batch) {
        let rows = batch.min(count - first);
        let x = Array2::from_shape_fn((rows, inputs), |(i, k)| value(first + i, k));
        let (mut mean, mut sd) = (vec![0.0; rows * outputs], vec![0.0; rows]);
        let block = Block {
            points: x.view(),
            mean: Some(&mut mean),
            sd: (band || options.noise_only).then_some(&mut sd),
            gradients: Gradients::default(),
        };
        if options.failure_chance {
            model.predict(
                x.view(),
                options,
                Predictions { mean: block.mean, ..Default::default() },
            )?;
            all.iter_mut().for_each(|all| all.extend(&mean[source.output * rows..][..rows]));
        } else if options.noise_only {
            emulator.predict_noise(&exec, block)?;
            all.iter_mut().for_each(|all| all.extend(&sd));
        } else {
            emulator.predict(&exec, options.include_noise, block)?;
            let (each, width) = (mean.iter().zip(&sd), options.interval_width());
            for (all, sds) in all[1..].iter_mut().zip([-width, width]) {
                all.extend(
                    each.clone().map(|(&mean, &sd)| emulator.response.quantile((mean, sd), sds)),
                );
            }
            all[0].extend(mean);
        }
    }
    Ok(all)
}

/// Lines that say where the inputs are held, but for those that a slice is `along`.
fn held_at(inputs: &[Input], point: &[f64], along: &[usize]) -> Vec<String> {
    let held = (0..inputs.len()).filter(|k| !along.contains(k)).map(|k| {
        let Input { name, levels, low, high, .. } = &inputs[k];
        let level = levels.get(point[k] as usize).cloned();
        format!("{name} = {}", level.unwrap_or_else(|| brief(point[k], high - low)))
    });
    listed("Held at", held.collect(), NOTE_LINES)
}

/// The figure of the prediction along the inputs that the options name, or along the outputs.
pub fn slice(model: &Model, options: &Options) -> Result<Report> {
    options.check()?;
    let (about, runs, settings) = (outline(model, Vec::new()), &model.runs, &options.plot);
    let source = Source::new(&about, options)?;
    match settings.name.as_deref() {
        None | Some("slice") => {}
        Some("curve") => {
            let point = held_point(&runs.inputs, &source)?;
            let panels = vec![super::curves::predicted(model, &source, &point)?];
            return Figure { panels, notes: held_at(&runs.inputs, &point, &[]) }
                .into_report(options);
        }
        Some(name) => {
            return Err(error!(Option, "the plot of a model must be slice or curve, not '{name}'"));
        }
    }
    let names = source.strings("input_names")?;
    let along = settings.along.as_deref().unwrap_or(&names[..1]).iter();
    let along = along.map(|name| locate(name, names, "input")).collect::<Result<Vec<_>>>()?;
    if along.is_empty() || along.len() > 2 || along.get(1) == along.first() {
        return Err(error!(Input, "a slice is along one input, or two different ones"));
    }
    ensure!(
        [0, 2, 2 * along.len()].contains(&settings.limits.len()),
        Option,
        "limits must be a low and a high for each input of the slice"
    );
    let (mut values, mut grids) = (Vec::new(), Vec::new());
    for (j, &k) in along.iter().enumerate() {
        let limits = settings.limits.get(2 * j..).unwrap_or_default();
        let (own, grid) =
            steps(&runs.inputs[k], limits, settings.grid.unwrap_or(STEPS[along.len() - 1]))?;
        values.push(own);
        grids.push(grid);
    }
    let point = held_point(&runs.inputs, &source)?;
    let value = |i: usize, k: usize| match along.iter().position(|&own| own == k) {
        Some(0) => values[0][i % values[0].len()],
        Some(_) => values[1][i / values[0].len()],
        None => point[k],
    };
    let count = values.iter().map(Vec::len).product();
    // A figure's lists grow as they are filled, and a failure to grow would abort the host.
    try_zeros::<f64>(count, DOUBLES_PER_POINT)?;
    let [mean, lower, upper] =
        predict(model, &source, (count, value), along.len() == 1 && !options.failure_chance)?;

    let name = if options.noise_only {
        format!("sd of the noise on {}", source.name())
    } else if options.failure_chance {
        format!("chance that {} fails", source.name())
    } else {
        source.name().into()
    };
    let mut panel = match <[Grid; 2]>::try_from(grids) {
        Ok(grids) => surface(format!("Predicted {name}"), grids, &mean),
        Err(mut grid) => {
            let labels = ["mean".into(), interval_name(options.level)];
            let labels = if options.noise_only || options.failure_chance {
                Default::default()
            } else {
                labels
            };
            curve(grid.remove(0), Axis::new(&name), [&mean, &lower, &upper], labels)
        }
    };
    // The runs lie in the slice only if it holds no input.
    if along.len() == names.len() && !options.noise_only {
        let position = |row: usize, j: usize| {
            let y = runs.y[(row, source.output)];
            let y = if options.failure_chance { f64::from(y.is_nan()) } else { y };
            let Some(values) = values.get(j) else { return Some(y) };
            let x = runs.x[(row, along[j])];
            let place = (values.partition_point(|&value| value < x) + 1) as f64;
            let inside = (values[0]..=values[values.len() - 1]).contains(&x);
            inside.then_some(if panel.axes[j].names.is_empty() { x } else { place })
        };
        let mark = |row| position(row, 0).zip(position(row, 1)).map_or([f64::NAN; 2], Into::into);
        let marks: Vec<[f64; 2]> = (0..runs.x.nrows()).map(mark).collect();
        let (mut aside, failed) = (vec![false; marks.len()], runs.failed([source.output]));
        let outliers = &model.emulators[source.output].omitted.outliers;
        outliers.iter().chain(&failed).for_each(|&row| aside[row] = true);
        let points = panel.add_runs(RED, &marks, &aside);
        // A legend would have to lie over a surface, where its point would pass for a run.
        points.label = if along.len() == 1 { "runs" } else { "" }.into();
    }
    let notes = [source.notes(), held_at(&runs.inputs, &point, &along)].concat();
    Figure { panels: vec![panel], notes }.into_report(options)
}

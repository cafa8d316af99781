//! What a column of measurements is of: an output, or a time between those of the outputs.

use crate::data::{Columns, check_name_count};
use crate::error::{Result, counted, did_you_mean, ensure, error};
use smallvec::{SmallVec, smallvec};
use std::collections::HashMap;

/// A weighted sum of a few outputs.
#[derive(Clone, Debug)]
pub struct Channel {
    /// The output that it is, or is nearest to.
    pub output: usize,
    /// Its time or place, if the outputs have any.
    pub time: Option<f64>,
    /// The outputs and their weights.
    pub taps: SmallVec<[(usize, f64); 4]>,
}

impl Channel {
    /// One output itself.
    pub fn of_output(output: usize, grid: Option<&[f64]>) -> Self {
        Self { output, time: grid.map(|grid| grid[output]), taps: smallvec![(output, 1.0)] }
    }

    /// The cubic through the four outputs around a time, given the outputs in the order of their
    /// times. It is a straight line where the grid is so uneven that a cubic would swing.
    fn at_time(time: f64, grid: &[f64], order: &[usize]) -> Self {
        let last = order.len() - 1;
        let after = order.partition_point(|&j| grid[j] < time).clamp(1.min(last), last);
        let around = &order[after.saturating_sub(1)..=after];
        let gap = |j: usize| (grid[j] - time).abs();
        let output = if gap(around[0]) <= gap(order[after]) { around[0] } else { order[after] };
        if gap(output) <= 1e-9 * (grid[order[after]] - grid[around[0]]) || last == 0 {
            return Self::of_output(output, Some(grid));
        }
        let lagrange = |nodes: &[usize]| -> SmallVec<[(usize, f64); 4]> {
            let factor = |j: usize, l: usize| (time - grid[l]) / (grid[j] - grid[l]);
            let weight = |j| nodes.iter().filter(|&&l| l != j).map(|&l| factor(j, l)).product();
            nodes.iter().map(|&j| (j, weight(j))).collect()
        };
        let first = after.saturating_sub(2).min(order.len().saturating_sub(4));
        let cubic = lagrange(&order[first..order.len().min(first + 4)]);
        let swings = cubic.iter().map(|tap| tap.1.abs()).sum::<f64>() > 2.0;
        Self { output, time: Some(time), taps: if swings { lagrange(around) } else { cubic } }
    }
}

fn at_times(grid: &[f64], times: &[f64]) -> Result<Vec<Channel>> {
    let mut order = Vec::from_iter(0..grid.len());
    order.sort_by(|&a, &b| grid[a].total_cmp(&grid[b]));
    if let Some(pair) = order.windows(2).find(|pair| grid[pair[0]] == grid[pair[1]]) {
        return Err(error!(
            Option,
            "the model's output_grid has {} twice, so a time does not say which output was \
             measured: name the columns of y instead",
            grid[pair[0]]
        ));
    }
    let (low, high) = (grid[order[0]], grid[order[order.len() - 1]]);
    let channel = |&time: &f64| {
        ensure!(
            (time - time.clamp(low, high)).abs() <= 1e-9 * (high - low),
            Input,
            "a measurement is at {time}, outside the model's output_grid of {low} to {high}"
        );
        Ok(Channel::at_time(time.clamp(low, high), grid, &order))
    };
    times.iter().map(channel).collect()
}

/// The channel of each of the `width` columns of y: by its time, by its name, or by its place.
/// `grid` has the times of the outputs, and `times` those of the columns.
pub fn measured(
    outputs: &[String],
    width: usize,
    columns: &Columns,
    [grid, times]: [Option<&[f64]>; 2],
) -> Result<Vec<Channel>> {
    if let Some(times) = times {
        let count = times.len();
        ensure!(
            count == width,
            Option,
            "output_grid has {count} values, but y has {width} columns"
        );
        let lacking = || error!(Option, "measurements at given times need a fit with output_grid");
        return at_times(grid.ok_or_else(lacking)?, times);
    }
    let places: HashMap<&String, usize> = outputs.iter().zip(0..).collect();
    // As in other calls, a model without names of its own takes any names in order.
    let is_unnamed = ["y", "y1"].contains(&outputs[0].as_str());
    let is_used = |names: &&[String]| !is_unnamed || names.iter().any(|n| places.contains_key(n));
    let Some(names) = columns.output_names.as_deref().filter(is_used) else {
        ensure!(
            width == outputs.len(),
            Input,
            "y has {} but the model has {}: name the columns, give their output_grid, or put NaN \
             for what was not measured",
            counted(width, "column"),
            counted(outputs.len(), "output")
        );
        return Ok((0..width).map(|j| Channel::of_output(j, grid)).collect());
    };
    check_name_count(names, width, 'y')?;
    let find = |name: &String| {
        let hint = || did_you_mean(name, outputs.iter().map(String::as_str));
        let missing = || error!(Input, "the model has no output named '{name}'{}", hint());
        Ok(Channel::of_output(*places.get(name).ok_or_else(missing)?, grid))
    };
    names.iter().map(find).collect()
}

//! Reasons to doubt a calibration.

use super::errors::run_values;
use super::likelihood::Likelihood;
use super::measurements::Measurements;
use super::{Calibrated, Inferred};
use crate::data::Input;
use crate::error::brief;
use crate::numeric::statistics::range;
use ndarray::{ArrayView1, ArrayView2};

/// A posterior presses on an edge if the fifth of it that is next to the edge is its densest, to
/// within this factor for the noise of sampling.
const PRESSING: f64 = 1.1;
/// A setting is beyond the runs if it is out by this share of their range.
const BEYOND: f64 = 0.1;

/// Whether the simulator misses the measurements by so much that neither a discrepancy nor an
/// estimated error should be believed: by more than it varies over all its runs, or with most of
/// them out of the range of the runs. `fit` has its values at the sites.
pub fn is_far_off(likelihood: &Likelihood, fit: ArrayView2<f64>, noise: &[f64]) -> bool {
    let (data, mut sums) = (likelihood.data, [0.0; 4]);
    for (site, cell) in
        data.cells.iter().enumerate().flat_map(|(s, all)| all.iter().map(move |c| (s, c)))
    {
        let (output, value) = (data.channels[cell.channel].output, fit[(site, cell.channel)]);
        let unit = likelihood.errors.scales[output].unit;
        // An estimate that no repeats support may be nothing but the misfit.
        let repeated =
            (cell.count > 1.0).then(|| cell.scatter / (cell.count * (cell.count - 1.0)).sqrt());
        let known = cell.sd.or(repeated).unwrap_or(0.0);
        let [low, high] = range(run_values(&likelihood.simulator.outputs[output]).chain([value]));
        let sd = cell.sd.unwrap_or(noise[cell.channel] / cell.count.sqrt());
        let is_out = (cell.mean - cell.mean.clamp(low, high)).abs() > 3.0 * sd;
        let terms = [1.0, f64::from(is_out), (cell.mean - value) / unit, 3.0 * known / unit];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * term);
    }
    let [count, out, misses, allowed] = sums;
    2.0 * out > count || misses > 4.0 * count + allowed
}

fn pressing(input: &Input, own: &Inferred, draws: ArrayView1<f64>) -> Option<String> {
    let mut sorted = draws.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let [a, b, c, d] = [1, 2, 3, 4].map(|fifth| sorted[fifth * sorted.len() / 5]);
    let sides = [("low", input.low, a - input.low), ("high", input.high, input.high - d)];
    let (side, edge, gap) = if sides[0].2 < sides[1].2 { sides[0] } else { sides[1] };
    let is_near = own.narrowing < 0.9 && gap < PRESSING * (b - a).min(c - b).min(d - c);
    let is_beyond = c < input.low || b > input.high;
    ((is_near || is_beyond) && input.levels.is_empty() && own.sd > 0.0).then(|| {
        format!(
            "the posterior of '{}' presses on the {side} edge of the runs, {}: its value may lie \
             beyond them, so add runs there and widen its distribution",
            input.name,
            brief(edge, input.unit())
        )
    })
}

/// A warning for each input that is set far outside its range in the runs, in a named table.
pub fn beyond(
    inputs: &[Input],
    set: &[usize],
    (name, table): (&str, ArrayView2<f64>),
) -> Vec<String> {
    let warn = |&k: &usize| {
        let Input { low, high, .. } = inputs[k];
        let is_out = |x: &&f64| (**x - x.clamp(low, high)).abs() > BEYOND * (high - low);
        let [x, low, high] =
            [*table.column(k).iter().find(is_out)?, low, high].map(|x| brief(x, high - low));
        let input = &inputs[k].name;
        Some(format!(
            "{name} sets '{input}' to {x}, beyond the runs' {low} to {high}, where the emulator extrapolates"
        ))
    };
    set.iter().filter_map(warn).collect()
}

/// What the repeats say against errors that are given.
fn understated(data: &Measurements) -> Option<String> {
    let (mut squares, mut freedom) = (0.0, 0);
    for cell in data.all_cells().filter(|cell| cell.count > 1.0) {
        squares += (cell.scatter / cell.sd?).powi(2) / cell.count;
        freedom += cell.count as usize - 1;
    }
    let ratio = (squares / freedom as f64).sqrt();
    (ratio > 2.0 && squares > super::history::cutoff(freedom)).then(|| {
        format!(
            "repeated measurements scatter {} times as much as measurement_sd says",
            brief(ratio, ratio)
        )
    })
}

/// The warnings about a calibration.
pub fn warnings(
    inputs: &[Input],
    data: &Measurements,
    found: &Calibrated,
    has_converged: bool,
) -> Vec<String> {
    let mut all = Vec::new();
    if !found.is_explained {
        all.push(
            "nothing in the prior explains the measurements, so the posterior shows only the least \
             bad inputs: check the units, the order of the columns, measurement_sd and the \
             inputs' distributions"
                .to_string(),
        );
    }
    if !has_converged {
        all.push(
            "the sampler has not converged, so the intervals may be too narrow or miss a mode: \
             compare another seed, or fix an input that the measurements cannot tell from another"
                .to_string(),
        );
    }
    let each = data.inferred.iter().zip(&found.inferred).zip(found.draws.columns());
    all.extend(each.filter_map(|((&k, own), draws)| pressing(&inputs[k], own, draws)));
    let count: f64 = data.all_cells().map(|cell| cell.count).sum();
    let free = found.inferred.iter().filter(|own| own.sd > 0.0).count();
    if !data.has_sds() && count <= free as f64 && data.all_cells().all(|cell| cell.count == 1.0) {
        all.push(
            "there are too few measurements to estimate their error, so the intervals rest on its \
             prior, about 5% of each output's sd over the runs: give measurement_sd"
                .to_string(),
        );
    }
    all.extend(understated(data));
    all.extend(beyond(inputs, &data.set, ("x", data.sites.view())));
    all
}

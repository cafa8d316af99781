//! Runs that the others contradict: a sentinel such as -9999, or a slip in copying.
//!
//! Suspects come cheaply, from the values alone or from a fit that they have spoilt. They are set
//! aside only if a fit without them bears that out.

use super::observe::Task;
use super::output::Fitted;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::Observed;
use crate::gp::kernel::Correlations;
use crate::gp::vecchia::CHANGEOVER;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::surrogate::{Cells, Cutting, Estimates, Family, Locality, Process, Surrogate};
use ndarray::{ArrayView1, Axis};

/// A value that lies so many ranges of the other runs away from them is no output of the same kind.
const ABSURD: f64 = 30.0;
/// A run is contradicted if it is missed by so many times the worst miss among the others...
const GAP: f64 = 6.0;
/// ...or by this many, if it only goes further the way that its surroundings lean, or if one of its
/// [`NEAREST`] sites has about the same value.
const LEANING_GAP: f64 = 100.0;
const NEAREST: usize = 4;
/// The most sites among which slips are sought. Sentinels are found among any number.
const MOST_SITES: usize = 100_000;

/// The most of `count` runs that may be set aside. More are a part of the simulator's behaviour.
pub fn most(count: usize) -> usize {
    if count < 8 { 0 } else { (count / 10).max(1) }
}

/// The rows that lie [`ABSURD`]ly far from all the rest.
pub fn sentinels(task: &Task) -> Vec<usize> {
    let y = task.runs.y.column(task.output);
    let mut sorted = Vec::from_iter(y.iter().copied().filter(|y| !y.is_nan()));
    let count = sorted.len();
    let median = *sorted.select_nth_unstable_by(count / 2, f64::total_cmp).1;
    sorted.iter_mut().for_each(|value| *value = (*value - median).abs());
    let (_, _, far) = sorted.select_nth_unstable_by(count - 1 - most(count), f64::total_cmp);
    far.sort_unstable_by(f64::total_cmp);
    let gaps = sorted[count - 1 - most(count)..].windows(2);
    let edge = gaps
        .filter(|pair| pair[0] > 0.0)
        .find(|pair| pair[1] > ABSURD * pair[0])
        .map(|pair| pair[1]);
    edge.map_or(Vec::new(), |edge| {
        (0..y.len()).filter(|&row| (y[row] - median).abs() >= edge).collect()
    })
}

/// The error and the variance of predicting each run from a couple of hundred sites around it.
fn local_errors(exec: &Exec, process: Process, observed: Observed) -> Result<Vec<(f64, f64)>> {
    // A textbook process is not calibrated cell by cell, which would hide what is sought.
    let estimates = Estimates { family: Family::Textbook, ..process.estimates };
    let locality =
        Locality { neighbours: 192, block_neighbours: None, sharers: usize::MAX, by_groups: false };
    let cutting = Cutting { blend: 0.0, ..Cutting::new(observed.size()) };
    let cells = Cells::new(exec, observed, Process { estimates, ..process }, locality, cutting)?;
    let left_out = cells.leave_out(exec, true, true)?.into_iter().zip(&cells.observed().values);
    Ok(left_out.map(|((mean, variance), value)| (value - mean, variance.max(1e-300))).collect())
}

/// The rows whose removal, one after another, leaves a fit with far smaller errors, if any do.
///
/// The greatest error may be that of a slip's neighbour, unless errors are `standardised`. But a
/// spoilt fit may have widened its sd about the slip, which hides it if they are.
pub fn suspects(
    exec: &Exec,
    fitted: &Fitted,
    count: usize,
    standardised: bool,
) -> Result<Vec<usize>> {
    /// An error that is under a twentieth of the range does too little harm to be looked into.
    const HARMFUL: f64 = 0.1;
    /// The most slips that can hide one another and still be found.
    const ROUNDS: usize = 8;
    let (process, mut observed) =
        (fitted.surrogate.heaviest(), fitted.surrogate.observed().clone());
    let (mut rows, mut suspects, mut least) =
        (fitted.omitted.kept(count), Vec::new(), f64::INFINITY);
    // No error exceeds the root of the sum of their squares. Many runs are tested only in a sample.
    let is_harmless =
        fitted.errors.is_some_and(|[latent, _]| latent * (rows.len() as f64).sqrt() < HARMFUL)
            && observed.size() <= CHANGEOVER;
    let is_sought = !is_harmless && observed.size() <= MOST_SITES;
    let room = most(count - fitted.omitted.failed.len())
        .saturating_sub(fitted.omitted.outliers.len())
        .min(ROUNDS);
    for round in (0..=room).filter(|_| room > 0 && is_sought) {
        let errors = local_errors(exec, process, observed.clone())?;
        if round > 0 && errors.iter().all(|(error, _)| 2.0 * error.abs() < least) {
            return Ok(suspects);
        }
        let square = |&(error, variance): &(f64, f64)| {
            error * error / if standardised { variance } else { 1.0 }
        };
        let squares = Vec::from_iter(errors.iter().map(square));
        let worst = (0..rows.len())
            .max_by(|&a, &b| squares[a].total_cmp(&squares[b]))
            .expect("there are runs");
        // The greatest of n squared normal errors is about 2 log n.
        let (n, size) = (rows.len() as f64, errors[worst].0.abs());
        if !(size > HARMFUL
            && squares[worst] * n > (2.0 * n.ln()).min(n / 3.0) * squares.iter().sum::<f64>())
        {
            break;
        }
        let (sites, values) = (&observed.layout.site_of_run, &observed.values);
        let is_copy = |&run: &usize| sites[run] == sites[worst] && values[run] == values[worst];
        let (copies, others): (Vec<usize>, Vec<usize>) = (0..rows.len()).partition(is_copy);
        suspects.extend(copies.iter().map(|&run| rows[run]));
        (rows, least) = (others.iter().map(|&run| rows[run]).collect(), least.min(size));
        observed = observed.subset(&others)?;
        if observed.size() < process.trend.estimated.len() + 3 {
            break;
        }
    }
    Ok(Vec::new())
}

/// Whether two outliers are nearer to each other than to any other run, and agree better with each
/// other than with a fit's latent `means` there. Equal values are sentinels or copies, and do not.
fn bear_one_another_out(task: &Task, fitted: &Fitted, means: &[f64]) -> bool {
    /// The outliers that are looked at, since each takes a pass over the runs.
    const MOST: usize = 64;
    let (runs, rows) = (task.runs, &fitted.omitted.outliers);
    let (y, sites) = (runs.y.column(task.output), &fitted.surrogate.observed().layout.sites);
    let apart = |row: usize, x: ArrayView1<f64>| -> f64 {
        runs.inputs
            .iter()
            .zip(runs.x.row(row))
            .zip(x)
            .map(|((input, a), b)| ((a - b) / input.unit()).powi(2))
            .sum()
    };
    rows.iter().zip(means).take(MOST).any(|(&row, &mean)| {
        let (miss, nearest) = (
            (y[row] - fitted.response.output(mean)).abs(),
            sites.rows().into_iter().map(|x| apart(row, x)).fold(f64::INFINITY, f64::min),
        );
        let agrees = |&other: &usize| y[other] != y[row] && GAP * (y[other] - y[row]).abs() < miss;
        rows.iter()
            .filter(|other| agrees(other))
            .any(|&other| apart(row, runs.x.row(other)) < nearest)
    })
}

/// Whether a fit contradicts every one of the outliers that it was made without.
pub fn are_contradicted(exec: &Exec, task: &Task, fitted: &Fitted) -> Result<bool> {
    let (Fitted { response, surrogate, omitted, .. }, runs) = (fitted, task.runs);
    let observed = surrogate.observed();
    let some = Vec::from_iter(
        (0..observed.values.len()).filter(|&run| observed.layout.site_of_run[run] < MOST_SITES),
    );
    let errors = local_errors(exec, surrogate.heaviest(), observed.subset(&some)?)?;
    let (mut latent_miss, mut natural_miss) = (0.0_f64, 0.0_f64);
    for (&(error, _), &run) in errors.iter().zip(&some) {
        let value = observed.values[run];
        latent_miss = latent_miss.max(error.abs());
        natural_miss =
            natural_miss.max((response.output(value) - response.output(value - error)).abs());
    }
    let mut others = Vec::from_iter(observed.values.iter().map(|&value| response.output(value)));
    others.sort_unstable_by(f64::total_cmp);
    let (low, high) = (others[0], others[others.len() - 1]);
    let points = runs.x.select(Axis(0), &omitted.outliers);
    let (means, sds) = surrogate.means_and_sds(exec, points.view(), true)?;
    if bear_one_another_out(task, fitted, &means) {
        return Ok(false);
    }
    let (kernel, sites) = (&surrogate.heaviest().hyper.kernel, observed.layout.sites.view());
    let (correlations, mut column) =
        (Correlations::new(kernel, sites)?, Matrix::zeros(sites.nrows(), 1)?);
    // Whether one of the sites that are most like a row has about its value, as beside a step.
    let mut is_seconded = |row: usize, latent: f64, miss: f64| {
        correlations.at_point(runs.x.row(row), column.vectors_mut(0));
        let mut order = Vec::from_iter(0..sites.nrows());
        let last = NEAREST.min(order.len()) - 1;
        order.select_nth_unstable_by(last, |&a, &b| column[(b, 0)].total_cmp(&column[(a, 0)]));
        order[..=last].iter().any(|&site| 3.0 * (observed.pooled[site].mean - latent).abs() < miss)
    };
    let is_contradicted = |(&row, (mean, sd)): (&usize, (f64, f64))| {
        let (y, expected) = (runs.y[(row, task.output)], response.output(mean));
        let miss = (response.latent(y) - mean).abs();
        let gap = if response.admits(y) {
            miss / latent_miss.max(sd)
        } else {
            (y - expected).abs() / natural_miss
        };
        if gap < LEANING_GAP && response.admits(y) && is_seconded(row, response.latent(y), miss) {
            return false;
        }
        // The share of the runs that the prediction passes, in the direction of a new extreme.
        let below = others.partition_point(|&other| other < expected) as f64 / others.len() as f64;
        let lean = if y > high {
            below
        } else if y < low {
            1.0 - below
        } else {
            0.0
        };
        // Runs that level off towards zero do not lean to a value a whole range below it.
        let absurd = if response.admits(y) { ABSURD } else { 1.0 };
        if (y - expected).abs() > absurd * (high - low) || lean < 0.5 {
            gap > GAP
        } else {
            lean < 0.9 && gap > LEANING_GAP
        }
    };
    // Where all the others are equal, the suspects are all that is known of the simulator.
    Ok(low < high && omitted.outliers.iter().zip(means.into_iter().zip(sds)).all(is_contradicted))
}

/// The fit without those of some suspects that it contradicts too. A few values often make a true
/// one look wild, which gradients or a coarser level explain. `fit` is given the rows to leave out.
pub fn confirm<T>(
    exec: &Exec,
    suspects: Vec<usize>,
    fit: impl Fn(Vec<usize>) -> Result<(Emulator, T)>,
) -> Result<(Emulator, T)> {
    let without = fit(suspects.clone())?;
    let Emulator { runs, output, response, .. } = &without.0;
    let (means, sds) =
        without.0.means_and_sds(exec, runs.x.select(Axis(0), &suspects).view(), true)?;
    let is_far = |&i: &usize| {
        response.standardize((means[i], sds[i]), runs.y[(suspects[i], *output)]).abs() > GAP
    };
    let far = Vec::from_iter((0..suspects.len()).filter(is_far).map(|i| suspects[i]));
    if far == suspects { Ok(without) } else { fit(far) }
}

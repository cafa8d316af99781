//! Whether a basis serves the outputs as well as models of their own would, judged on a few.

use crate::curves::Curves;
use crate::error::Result;
use crate::fit::{FitSettings, fit_one};
use crate::numeric::exec::Exec;
use statrs::statistics::Statistics;
use std::collections::BTreeSet;

/// A basis gives way if it has so many times the error of their own fits, both on a typical output
/// and where its error is greatest. The second alone is picked for being unlucky.
const CLEARLY: f64 = 2.0;
/// It also does if any one output has so many times the error of its own fit...
const LOST: f64 = 10.0;
/// ...and that is over this share of its sd.
const TOLERATED: f64 = 0.05;
/// An error of this share of an output's sd is all that the rounding in a basis allows.
const ROUNDING: f64 = 1e-5;
/// The fourth standardised moment above which an output's variance lies in a few runs, as it does
/// in the tail of a moving pulse.
const SPIKY: f64 = 6.0;

/// What the outputs that were fitted by themselves say of a basis.
pub enum Verdict {
    /// They are no better off.
    Served,
    /// They are clearly better off, and this one most.
    IllServed(usize),
    /// They set these rows aside.
    Contradicted(Vec<usize>),
}

/// The outputs that test a basis: that with the greatest error, that with the median error for its
/// sd, and that with the greatest for its sd, unless it is [`SPIKY`].
fn probes(curves: &Curves, rows: &[usize]) -> (Vec<usize>, Option<usize>) {
    let (errors, sds) = (&curves.errors.expected, curves.sds());
    let mut order = Vec::from_iter((0..sds.len()).filter(|&j| sds[j] > 0.0));
    order.sort_by(|&a, &b| (errors[b] / sds[b]).total_cmp(&(errors[a] / sds[a])));
    let is_spread = |&j: &usize| {
        let y = curves.runs.values(j, rows) / sds[j];
        (&y - y.sum() / y.len() as f64).powi(4).sum() < SPIKY * y.len() as f64
    };
    let greatest = order.iter().copied().max_by(|&a, &b| errors[a].total_cmp(&errors[b]));
    let typical = greatest.into_iter().chain(order.get(order.len() / 2).copied());
    (typical.collect(), order.iter().copied().find(is_spread))
}

/// Fits a few outputs by themselves. If `is_open`, the runs that those set aside are reported.
pub fn judge(
    exec: &Exec,
    curves: &Curves,
    settings: &FitSettings,
    is_open: bool,
) -> Result<Verdict> {
    let (runs, rows) = (&curves.runs, curves.rows());
    let work = 1e4 * (runs.sites.nrows() as f64).powi(2);
    let (typical, poorest) = probes(curves, &rows);
    let squares =
        exec.map(work, BTreeSet::from_iter(typical.iter().copied().chain(poorest)), |j| {
            let alone = fit_one(exec, (runs, j), settings)?;
            let (own, response) = (alone.left_out(exec, true, true)?.0, curves.basis.responses[j]);
            let shared = curves.leave_out(exec, j..j + 1, (true, true), |_, all| all)?.remove(0);
            let mut kept = Vec::from_iter(rows.iter().copied().zip(shared));
            kept.retain(|(row, _)| !alone.omitted.outliers.contains(row));
            let unit = response.slope(response.output(0.0));
            let variance =
                kept.iter().map(|&(row, _)| runs.y[(row, j)] / unit).population_variance();
            let square = |mean: &dyn Fn(usize, f64) -> f64| {
                let errors = kept
                    .iter()
                    .map(|&(row, (latent, _))| (runs.y[(row, j)] - mean(row, latent)) / unit);
                errors.map(|error| error * error).mean() / variance.max(f64::MIN_POSITIVE)
            };
            Ok((
                j,
                square(&|_, latent| response.output(latent)),
                square(&|row, _| own[row]) + ROUNDING.powi(2),
                alone.omitted.outliers.clone(),
            ))
        })?;
    let aside = BTreeSet::from_iter(
        squares.iter().flat_map(|one| &one.3).filter(|row| rows.binary_search(row).is_ok()),
    );
    if is_open && !aside.is_empty() {
        return Ok(Verdict::Contradicted(aside.into_iter().copied().collect()));
    }
    let mut usual = squares.iter().filter(|one| typical.contains(&one.0));
    let is_poor = usual.all(|one| one.1 > CLEARLY.powi(2) * one.2);
    let is_lost = squares.iter().any(|one| one.1 > TOLERATED.powi(2).max(LOST.powi(2) * one.2));
    let worst = squares.iter().max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2)));
    Ok(worst
        .filter(|_| is_poor || is_lost)
        .map_or(Verdict::Served, |one| Verdict::IllServed(one.0)))
}

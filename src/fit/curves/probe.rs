//! Whether a basis serves the outputs as well as models of their own would, judged on a few.

use crate::curves::Curves;
use crate::error::Result;
use crate::fit::{FitSettings, fit_one};
use crate::numeric::exec::Exec;
use statrs::statistics::Statistics;

/// A basis gives way if its error on the probes is so many times that of their own fits. Less than
/// that is within the luck of three outputs that were picked for its being poor on them.
const CLEARLY: f64 = 2.0;
/// An error of this share of an output's sd is all that the rounding in a basis allows.
const ROUNDING: f64 = 1e-5;

/// The outputs that test a basis: the one that it predicts worst, a typical one, and the one that
/// comes nearest to having a component to itself.
fn probes(curves: &Curves) -> Vec<usize> {
    let (basis, errors) = (&curves.basis, &curves.errors);
    let share = |j: usize| {
        let response = basis.responses[j];
        errors.expected[j] / response.slope(response.output(0.0))
    };
    let leverage = |j: usize| basis.band(j..j + 1).iter().map(|a| a * a).sum::<f64>();
    let mut order = Vec::from_iter((0..basis.responses.len()).filter(|&j| leverage(j) > 0.0));
    order.sort_by(|&a, &b| share(a).total_cmp(&share(b)));
    let apart = order.iter().copied().max_by(|&a, &b| leverage(a).total_cmp(&leverage(b)));
    let mut probes = vec![order[order.len() - 1], order[order.len() / 2]];
    probes.extend(apart);
    probes.sort_unstable();
    probes.dedup();
    probes
}

/// The output that loses most by the basis, if the probes are clearly better off by themselves.
pub fn ill_served(exec: &Exec, curves: &Curves, settings: &FitSettings) -> Result<Option<usize>> {
    let (runs, rows) = (&curves.runs, curves.rows());
    let work = 1e4 * (runs.sites.nrows() as f64).powi(2);
    let squares = exec.map(work, probes(curves), |j| {
        let alone = fit_one(exec, (runs, j), settings)?;
        let (own, response) = (alone.left_out(exec, true, true)?.0, curves.basis.responses[j]);
        let shared = curves.leave_out(exec, j..j + 1, (true, true), |_, all| all)?.remove(0);
        let mut kept = Vec::from_iter(rows.iter().copied().zip(shared));
        kept.retain(|(row, _)| !alone.omitted.outliers.contains(row));
        let unit = response.slope(response.output(0.0));
        let variance = kept.iter().map(|&(row, _)| runs.y[(row, j)] / unit).population_variance();
        let square = |mean: &dyn Fn(usize, f64) -> f64| {
            let errors = kept.iter().map(|&(row, (latent, _))| (runs.y[(row, j)] - mean(row, latent)) / unit);
            errors.map(|error| error * error).mean() / variance.max(f64::MIN_POSITIVE)
        };
        Ok((j, square(&|_, latent| response.output(latent)), square(&|row, _| own[row]) + ROUNDING.powi(2)))
    })?;
    if std::env::var("DBG").is_ok() { eprintln!("k {} log {} probes {:?}", curves.components.len(), curves.is_log(), squares.iter().map(|s| (s.0, s.1.sqrt() as f32, s.2.sqrt() as f32, curves.basis.band(s.0..s.0+1).iter().map(|a| a*a).sum::<f64>() as f32)).collect::<Vec<_>>()); return Ok(None); }
    let (shared, own) = squares.iter().fold((0.0, 0.0), |sums, one| (sums.0 + one.1, sums.1 + one.2));
    let worst = squares.iter().max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2)));
    Ok(worst.filter(|_| shared > CLEARLY.powi(2) * own).map(|one| one.0))
}

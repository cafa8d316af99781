//! A level of fidelity whose outputs share the basis of the level below.
//!
//! Each score is linked to the coarse score of the same shape. What those shapes leave of the runs
//! gets a few shapes of its own.

use super::{is_linked, link_one, unused};
use crate::curves::{Basis, Curves, Errors, MAX_COMPONENTS, rows_without, score_table};
use crate::data::{Runs, is_rounding, zeros};
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::fit::curves::{about, sentinels};
use crate::fit::{FitSettings, Outliers, Transform, fit_curves};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{add_product, extend_basis, symmetric_eigen};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use crate::response::Response;
use crate::warning::Warning;
use ndarray::{ArrayView1, Axis, s};
use std::sync::Arc;

/// The most shapes that a level adds.
const MOST_ADDED: usize = 8;
/// The most runs that those are found from.
const SAMPLE: usize = 512;

fn centred(values: impl Iterator<Item = f64>) -> (Vec<f64>, f64) {
    let values = Vec::from_iter(values);
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (values.iter().map(|value| value - mean).collect(), mean)
}

/// The response of each output, or none if the runs lack the logs that the level below took. Its
/// scale is the coarse one, times the slope between the levels at that output over the common slope.
/// A slope is shrunk to the common one by as much as chance explains their spread.
fn responses(
    below: &Curves,
    (runs, rows): (&Runs, &[usize]),
    scores: &Matrix,
) -> Option<Vec<Response>> {
    let (mut responses, mut sums) = (Vec::new(), Vec::new());
    for (j, &coarse) in below.basis.responses.iter().enumerate() {
        let y = runs.values(j, rows);
        let (own, centre) = centred(y.iter().map(|&y| Response::modelled(coarse.log, y)));
        let is_flat = y.iter().all(|&value| is_rounding(value, y[0]));
        let z =
            (0..rows.len()).map(|i| below.basis.loadings.view().row(j).dot(&scores.view().row(i)));
        let (z, own) = (centred(z).0, Vec::from_iter(own.iter().map(|y| y / coarse.scale)));
        if !(is_flat || dot(&own, &own) < 1e100) {
            return None;
        }
        let flat = Response { log: false, centre: y[0], scale: coarse.scale };
        responses.push(if is_flat { flat } else { Response { centre, ..coarse } });
        sums.push(if is_flat { [0.0; 3] } else { [dot(&z, &z), dot(&z, &own), dot(&own, &own)] });
    }
    let total = |k: usize| sums.iter().map(|one| one[k]).sum::<f64>();
    let (common, freedom) = (total(1) / total(0), rows.len() as f64 - 2.0);
    // Each output's slope over the common one, less 1, and the variance of that estimate.
    let gap = |&[zz, zy, yy]: &[f64; 3]| {
        (zy / zz / common - 1.0, (yy - zy * zy / zz).max(0.0) / (freedom * zz * common * common))
    };
    let spread = sums
        .iter()
        .filter(|one| one[0] > 0.0)
        .map(|one| one[0] * (gap(one).0.powi(2) - gap(one).1));
    let spread = spread.sum::<f64>() / total(0);
    for (response, (gap, variance)) in responses.iter_mut().zip(sums.iter().map(gap)) {
        let ratio = 1.0 + gap * spread / (spread + variance);
        if spread > 0.0 && ratio.is_finite() {
            response.scale *= ratio.clamp(0.05, 20.0);
        }
    }
    Some(responses)
}

/// A basis with the leading principal components of what it leaves of some rows. One is added if it
/// holds more than the `known` variance that the level below also leaves out, and a fair share.
fn enlarged(
    exec: &Exec,
    basis: Basis,
    (runs, rows): (&Runs, &[usize]),
    known: f64,
) -> Result<Basis> {
    /// The least share of what is left that a shape must hold.
    const NOTABLE: f64 = 0.01;
    let mut rows = rows.to_vec();
    rows.sort_by_key(|&row| runs.site_of_run[row]);
    rows.truncate(SAMPLE);
    let (size, outputs, count) = (basis.size(), basis.responses.len(), rows.len());
    let (scores, squares) = basis.project(exec, (runs, &rows))?;
    let mut left = basis.latents((runs, &rows), 0..outputs)?;
    add_product(left.view_mut(), -1.0, basis.loadings.view(), scores.t());
    let mut gram = Matrix::zeros(count, count)?;
    add_product(gram.view_mut(), 1.0, left.view().t(), left.view());
    let (values, vectors) = symmetric_eigen(gram.view())?;
    let least =
        (NOTABLE * values.sum()).max(known * count as f64).max(1e-13 * squares.iter().sum::<f64>());
    // Half the runs are left to show what the shapes miss.
    let most = MOST_ADDED.min((count - 1) / 2).min(MAX_COMPONENTS - size);
    let added = values.iter().filter(|&&value| value > least).count().min(most);
    let mut loadings = Matrix::zeros(outputs, size + added)?;
    loadings.view_mut().slice_move(s![.., ..size]).assign(&basis.loadings.view());
    for k in 0..added {
        let mut shape = vec![0.0; outputs];
        (0..count)
            .for_each(|i| add_scaled(&mut shape, vectors[(i, count - 1 - k)], left.column(i)));
        extend_basis(&mut loadings, size + k, shape);
    }
    Ok(Basis { loadings, ..basis })
}

/// The coarse component whose predicted scores go most with some scores.
fn likest(predicted: &Matrix, scores: ArrayView1<f64>) -> usize {
    let own = centred(scores.iter().copied()).0;
    let fit = |k: usize| {
        let z = centred(predicted.column(k).iter().copied()).0;
        dot(&z, &own).powi(2) / dot(&z, &z).max(f64::MIN_POSITIVE)
    };
    (0..predicted.cols()).max_by(|&a, &b| fit(a).total_cmp(&fit(b))).expect("there is a component")
}

/// Measures the errors of curves whose leading shapes are those of the level below.
pub fn remeasure(exec: &Exec, mut curves: Curves, below: &Curves) -> Result<Curves> {
    curves.inherited = below.basis.size();
    curves.errors = curves.measure(exec)?;
    // A few runs may show the errors of the scores cancelling by chance.
    let widenings = curves.errors.widenings.iter_mut().zip(&below.errors.widenings);
    widenings.for_each(|(own, below)| *own = own.max(below.min(1.0)));
    Ok(curves)
}

/// The model of a level's runs, given the curves of the level below, and what the user should be
/// warned of; or none, if the basis cannot hold the runs.
pub fn link_curves(
    exec: &Exec,
    runs: &Arc<Runs>,
    (settings, index_base): (&FitSettings, usize),
    below: &Curves,
) -> Result<(Option<Curves>, Vec<Warning>)> {
    let is_sought = settings.outliers == Outliers::Auto && !settings.is_textbook();
    let mut outliers = runs.failed(0..runs.outputs.len());
    outliers.extend(if is_sought {
        sentinels(exec, runs, &FitSettings::default())?
    } else {
        Vec::new()
    });
    outliers.sort_unstable();
    outliers.dedup();
    let rows = rows_without(&outliers, runs.x.nrows());
    ensure!(rows.len() > 1, Input, "too few runs have every output");
    let predicted = below.score_means(exec, runs.x.select(Axis(0), &rows).view())?;
    let Some(responses) = responses(below, (runs, &rows), &predicted) else {
        return Ok((None, vec![unused(runs, "the outputs")]));
    };
    let basis = Basis { responses, loadings: Matrix::from_view(below.basis.loadings.view())? };
    let basis = enlarged(exec, basis, (runs, &rows), below.errors.remainders.iter().sum())?;
    let mut scores = zeros(rows.len(), basis.size())?;
    scores.assign(&basis.project(exec, (runs, &rows))?.0);
    let table = score_table(runs, &rows, scores)?;
    let of_scores = FitSettings {
        transform: Transform::None,
        outliers: Outliers::Keep,
        gradients: None,
        ..settings.clone()
    };
    let components: Vec<Emulator> = exec.map(1e9 * basis.size() as f64, 0..basis.size(), |k| {
        let own = below.components.get(k);
        let coarse =
            own.unwrap_or_else(|| &below.components[likest(&predicted, table.y.column(k))]);
        Ok(link_one(exec, (&table, k), (&of_scores, index_base), coarse)?.0)
    })?;
    let variance = |one: &&Emulator| table.y.column(one.output).var(0.0);
    let (linked, apart): (Vec<_>, Vec<_>) = components.iter().partition(|one| is_linked(one));
    let is_doubtful = apart.iter().map(variance).sum::<f64>()
        > 0.1 * linked.iter().map(variance).sum::<f64>()
        || basis.size() > below.basis.size();
    let (errors, components) = (Errors::none(0, 1)?, components.into());
    let curves = Curves {
        runs: runs.clone(),
        outliers,
        basis,
        components,
        errors,
        inherited: 0,
        sds: Default::default(),
    };
    let curves = remeasure(exec, curves, below)?;
    if is_doubtful
        && runs.sites.nrows() >= crate::fit::curves::LEAST_SITES
        && let Some((alone, mut warnings)) = fit_curves(exec, runs, settings, index_base)?
        && alone.overall_error() < curves.overall_error()
    {
        warnings.push(unused(runs, "the outputs"));
        return Ok((Some(alone), warnings));
    }
    let warnings = about(&curves, &FitSettings::default(), index_base);
    Ok((Some(curves), warnings))
}

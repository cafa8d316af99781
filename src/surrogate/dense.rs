//! Averages of processes that are conditioned on any linear observations, through a dense factor.
//!
//! With K = L L' the covariance of the observations and r(x) theirs with the function at x, a member's
//! variance is k(x, x) - |L^-1 r(x)|^2. What k and r are is left to an implementation of [`Dense`].

use super::covariances::Covariances;
use super::{Block, Sums, Surrogate};
use crate::data::zeros;
use crate::error::Result;
use crate::gp::kernel::Kernel;
use crate::gp::trend::Trend;
use crate::gp::{Exact, Hyper};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{Cholesky, STRIP, add_product};
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{Array2, ArrayView2, aview1, s};
use std::ops::Range;

/// The points of one task.
const BLOCK: usize = 8 * STRIP;

/// One member's observations, solved for.
#[derive(Debug)]
pub struct Solved {
    /// Its share of the average.
    pub weight: f64,
    /// The factor on all its covariances.
    pub scale: f64,
    /// L.
    pub cholesky: Cholesky,
    /// K^-1 times the observations less their prior mean, as a column.
    pub weights: Matrix,
}

impl Solved {
    pub fn new((weight, scale): (f64, f64), cholesky: Cholesky, residuals: &[f64]) -> Result<Self> {
        let mut weights = Matrix::from_fn(residuals.len(), 1, |i, _| residuals[i])?;
        cholesky.solve(weights.column_mut(0));
        Ok(Self { weight, scale, cholesky, weights })
    }
}

/// What is wanted at some points, beside the mean.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub variance: bool,
    pub gradients: bool,
}

/// The members' weighted prior covariance among some points: a kernel, plus `terms * terms'`.
pub struct Prior {
    /// The points as the kernel sees them.
    pub points: Array2<f64>,
    pub kernel: Kernel,
    pub terms: Matrix,
}

/// The members of an average. `m` is a member, and `at` some placed points and a row of them.
pub trait Dense: Surrogate + Sized {
    /// Points, with whatever all the members need to know of them.
    type Placed: Sync;

    fn solved(&self) -> Vec<&Solved>;

    fn place(&self, exec: &Exec, points: ArrayView2<f64>, wanted: Wanted) -> Result<Self::Placed>;

    /// The posterior mean. Its gradient is added to `gradient`, unless that is empty.
    fn mean(&self, m: usize, at: (&Self::Placed, usize), gradient: &mut [f64]) -> f64;

    /// Writes r(x) in a column, and returns k(x, x).
    fn covariances(&self, m: usize, at: (&Self::Placed, usize), out: &mut Matrix) -> f64;

    /// Adds the gradient of k(x, x) + c' r(x), given c as a column.
    fn add_slopes(&self, m: usize, at: (&Self::Placed, usize), c: &Matrix, gradient: &mut [f64]);

    fn prior(&self, placed: &Self::Placed) -> Result<Prior>;
}

/// The mean and the variance of the average, given those of each member.
fn mix(solved: &[&Solved], moments: impl Fn(usize) -> (f64, f64)) -> (f64, f64) {
    super::average::mix(solved.iter().enumerate().map(|(m, one)| (one.weight, moments(m))))
}

/// A row of r(x) for each of some placed points, and k(x, x) at each.
fn cross<D: Dense>(
    (dense, m): (&D, usize),
    placed: &D::Placed,
    rows: Range<usize>,
) -> Result<(Matrix, Vec<f64>)> {
    let size = dense.solved()[m].cholesky.order();
    let (mut all, mut one) = (Matrix::zeros(rows.len(), padded(size))?, Matrix::zeros(size, 1)?);
    let fill = |(row, i): (usize, usize)| {
        let prior = dense.covariances(m, (placed, i), &mut one);
        one.column(0).iter().enumerate().for_each(|(j, &value)| all[(row, j)] = value);
        prior
    };
    let priors = rows.enumerate().map(fill).collect();
    Ok((all, priors))
}

/// The squared length of each row.
fn squares(rows: &Matrix) -> Vec<f64> {
    let mut sums = vec![0.0; rows.rows()];
    for j in 0..rows.cols() {
        sums.iter_mut().zip(rows.column(j)).for_each(|(sum, value)| *sum += value * value);
    }
    sums
}

/// A row of L^-1 r(x) for each of some placed points, and a member's mean and variance at each.
pub fn project<D: Dense>(
    exec: &Exec,
    (dense, m): (&D, usize),
    placed: &D::Placed,
    rows: Range<usize>,
) -> Result<(Matrix, Vec<(f64, f64)>)> {
    let (solved, (mut whitened, priors)) =
        (dense.solved()[m], cross((dense, m), placed, rows.clone())?);
    solved.cholesky.whiten_rows(exec, whitened.padded_view_mut())?;
    let moments = rows.zip(priors).zip(squares(&whitened)).map(|((i, prior), explained)| {
        (dense.mean(m, (placed, i), &mut []), solved.scale * (prior - explained).max(0.0))
    });
    let moments = moments.collect();
    Ok((whitened, moments))
}

/// Writes the results of a block whose first point is row `first` of those placed.
fn write<D: Dense>(
    exec: &Exec,
    dense: &D,
    (placed, first): (&D::Placed, usize),
    noise: f64,
    mut out: Block,
) -> Result<()> {
    let (solved, (count, inputs), observed) = (dense.solved(), out.points.dim(), dense.observed());
    let mut own = vec![0.0; if out.gradients.mean.is_some() { inputs } else { 0 }];
    for i in 0..count {
        let (mut mean, mut gradient) = (0.0, vec![0.0; own.len()]);
        for (m, one) in solved.iter().enumerate() {
            own.fill(0.0);
            mean += one.weight * dense.mean(m, (placed, first + i), &mut own);
            add_scaled(&mut gradient, one.weight, &own);
        }
        out.mean.iter_mut().for_each(|means| means[i] = mean);
        out.gradients.mean.iter_mut().for_each(|all| all.row_mut(i).assign(&aview1(&gradient)));
    }
    if !out.is_uncertain() {
        return Ok(());
    }
    let each = (0..solved.len()).map(|m| project(exec, (dense, m), placed, first..first + count));
    let mut each = each.collect::<Result<Vec<_>>>()?;
    let mixed = Vec::from_iter((0..count).map(|i| {
        let (mean, variance) = mix(&solved, |m| each[m].1[i]);
        (mean, (variance + noise * observed.noise_at(out.points.row(i))).sqrt())
    }));
    out.sd.into_iter().flatten().zip(&mixed).for_each(|(out, own)| *out = own.1);
    let Some(mut of_sd) = out.gradients.sd else { return Ok(()) };
    let (mut slopes, mut own) = (zeros(count, inputs)?, vec![0.0; inputs]);
    for (m, (one, (rows, moments))) in solved.iter().zip(&mut each).enumerate() {
        one.cholesky.back_substitute_rows(rows.view_mut());
        for (i, mut slope) in slopes.rows_mut().into_iter().enumerate() {
            let c = Matrix::from_fn(one.cholesky.order(), 1, |j, _| -2.0 * rows[(i, j)])?;
            own.fill(0.0);
            dense.add_slopes(m, (placed, first + i), &c, &mut own);
            slope.scaled_add(one.weight * one.scale, &aview1(&own));
            // The members' deviations from the mean sum to zero, so its own gradient drops out.
            own.fill(0.0);
            dense.mean(m, (placed, first + i), &mut own);
            slope.scaled_add(2.0 * one.weight * (moments[i].0 - mixed[i].0), &aview1(&own));
        }
    }
    for (i, mut slope) in slopes.rows_mut().into_iter().enumerate() {
        slope.scaled_add(noise, &aview1(&observed.noise_gradient(out.points.row(i))));
        slope *= if mixed[i].1 > 0.0 { 0.5 / mixed[i].1 } else { 0.0 };
    }
    of_sd.assign(&slopes);
    Ok(())
}

/// The points that are placed at a time, which bounds the memory of what is known of them.
fn chunk(dense: &impl Dense, wanted: Wanted) -> usize {
    let inputs = if wanted.gradients { dense.observed().layout.inputs.len() } else { 1 };
    ((1 << 23) / (inputs * dense.observed().size())).clamp(1, 16 * BLOCK)
}

/// [`Surrogate::moments`].
pub fn moments(dense: &impl Dense, exec: &Exec, include_noise: bool, all: Block) -> Result<()> {
    let gradients = all.gradients.mean.is_some() || all.gradients.sd.is_some();
    let wanted = Wanted { variance: all.is_uncertain(), gradients };
    let noise = if include_noise { (dense as &dyn Surrogate).unit_noise() } else { 0.0 };
    let each = dense.work(wanted.variance);
    exec.plan(each * all.points.nrows() as f64);
    for part in all.pieces(chunk(dense, wanted)) {
        let (placed, work) =
            (dense.place(exec, part.points, wanted)?, each * part.points.nrows() as f64);
        exec.map(work, (0..).step_by(BLOCK).zip(part.pieces(BLOCK)), |(first, block)| {
            write(exec, dense, (&placed, first), noise, block)
        })?;
        exec.advance(work)?;
    }
    Ok(())
}

/// The joint distribution at `count` placed points. Its covariance lacks any part of the prior that
/// [`Dense::prior`] does.
pub fn joint<D: Dense>(
    dense: &D,
    exec: &Exec,
    (placed, count): (&D::Placed, usize),
) -> Result<Covariances<'static>> {
    let (solved, Prior { points, kernel, terms }) = (dense.solved(), dense.prior(placed)?);
    let work = dense.work(true) * count as f64;
    let each = exec.map(work, 0..solved.len(), |m| project(exec, (dense, m), placed, 0..count))?;
    let (means, variances): (Vec<f64>, _) =
        (0..count).map(|i| mix(&solved, |m| each[m].1[i])).unzip();
    let spread = Matrix::from_fn(count, solved.len(), |i, m| {
        solved[m].weight.sqrt() * (each[m].1[i].0 - means[i])
    })?;
    let explained = solved.iter().zip(each).map(|(one, own)| (-one.weight * one.scale, own.0));
    let corrections = explained.chain([(1.0, terms), (1.0, spread)]).collect();
    Ok(Covariances::from_parts(points.into(), (means, variances), kernel, corrections))
}

/// The variance of each sum, less any part of the prior that [`Dense::prior`] lacks.
pub fn sum_variances<D: Dense>(
    dense: &D,
    exec: &Exec,
    (points, weights): Sums,
) -> Result<Vec<f64>> {
    let (solved, count, wanted) = (dense.solved(), weights.cols(), Wanted::default());
    let room = |one: &&Solved| Matrix::zeros(count, padded(one.cholesky.order()));
    let mut sums = solved.iter().map(room).collect::<Result<Vec<_>>>()?;
    let (mut means, mut priors) = (Matrix::zeros(count, solved.len())?, Vec::new());
    let mut terms = None;
    for rows in blocks(points.nrows(), chunk(dense, wanted)) {
        exec.poll()?;
        let placed = dense.place(exec, points.slice(s![rows.clone(), ..]), wanted)?;
        let own = weights.view().slice_move(s![rows.clone(), ..]).reversed_axes();
        for (m, sum) in sums.iter_mut().enumerate() {
            let at_points = cross((dense, m), &placed, 0..rows.len())?.0;
            add_product(sum.view_mut(), 1.0, own, at_points.view());
            let mean = Matrix::from_fn(rows.len(), 1, |i, _| dense.mean(m, (&placed, i), &mut []))?;
            add_product(means.view_mut().slice_move(s![.., m..=m]), 1.0, own, mean.view());
        }
        let prior = dense.prior(&placed)?;
        let mut sum = terms.map_or_else(|| Matrix::zeros(count, prior.terms.cols()), Ok)?;
        add_product(sum.view_mut(), 1.0, own, prior.terms.view());
        terms = Some(sum);
        priors.push(prior);
    }
    let (Some(terms), Some(first)) = (terms, priors.first()) else { return Ok(vec![0.0; count]) };
    let seen = Vec::from_iter(priors.iter().map(|one| one.points.view()));
    let seen = ndarray::concatenate(ndarray::Axis(0), &seen).expect("the columns agree");
    // The kernel's own part is that of a process which has seen next to nothing.
    let hyper = Hyper { kernel: first.kernel.clone(), nugget: 0.0, floor: 0.0 };
    let (site, trend) = (seen.slice(s![..1, ..]), Trend::known(vec![], vec![], seen.ncols()));
    let blind = Exact::restore(site, hyper, trend, Matrix::zeros(1, 1)?)?;
    let mut variances = blind.weighted_sums(exec, seen.view(), weights)?.variances;
    add_scaled(&mut variances, 1.0, &squares(&terms));
    for (one, sum) in solved.iter().zip(&mut sums) {
        one.cholesky.whiten_rows(exec, sum.padded_view_mut())?;
        add_scaled(&mut variances, -one.weight * one.scale, &squares(sum));
    }
    let spread = Vec::from_iter((0..count).map(|c| mix(&solved, |m| (means[(c, m)], 0.0)).1));
    add_scaled(&mut variances, 1.0, &spread);
    Ok(variances)
}

/// The squared length of a member's whitened observations, given them less their prior mean.
pub fn misfit(solved: &Solved, residuals: &[f64]) -> f64 {
    dot(solved.weights.column(0), residuals) / solved.scale
}

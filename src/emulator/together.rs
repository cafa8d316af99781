//! Paths of several emulators whose errors go together.
//!
//! Each is drawn by itself. At each point their standardised deviations are then mixed by the root
//! of a correlation matrix, which leaves each one's distribution there as it was.

use super::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{add_product, symmetric_eigen};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::dot;
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use rand::Rng;

/// The symmetric root of the correlations between some columns of errors, shrunk towards none by
/// as much as chance explains them (Schäfer and Strimmer's estimate).
pub fn correlation_root(errors: &Matrix) -> Result<Matrix> {
    let (count, size) = (errors.rows() as f64, errors.cols());
    let lengths = Vec::from_iter((0..size).map(|k| dot(errors.column(k), errors.column(k)).sqrt()));
    let found = Matrix::from_fn(size, size, |j, k| {
        let own = dot(errors.column(j), errors.column(k)) / lengths[j] / lengths[k];
        if own.is_finite() { own.clamp(-1.0, 1.0) } else { 0.0 }
    })?;
    let (mut chance, mut seen) = (0.0, f64::MIN_POSITIVE);
    for (_, r) in found.view().indexed_iter().filter(|((j, k), _)| j < k) {
        (chance, seen) = (chance + (1.0 - r * r).powi(2) / count, seen + r * r);
    }
    let kept = (1.0 - chance / seen).max(0.0);
    let shrunk =
        Matrix::from_fn(size, size, |j, k| if j == k { 1.0 } else { kept * found[(j, k)] })?;
    let (values, vectors) = symmetric_eigen(shrunk.view())?;
    let half = Matrix::from_fn(size, size, |j, k| vectors[(j, k)] * values[k].max(0.0).powf(0.25))?;
    let mut root = Matrix::zeros(size, size)?;
    add_product(root.view_mut(), 1.0, half.view(), half.view().t());
    Ok(root)
}

/// The [`correlation_root`] of the standardised errors of some emulators of one table, at the runs
/// that none has set aside, when each is left out.
pub fn error_root(exec: &Exec, emulators: &[Emulator]) -> Result<Matrix> {
    let runs = &emulators[0].runs;
    let work = emulators.len() as f64 * (runs.sites.nrows() as f64).powi(3) / 3.0;
    let found = exec.map(work, emulators, |one| one.left_out(exec, true, true))?;
    let is_kept = |row: &usize| {
        emulators
            .iter()
            .all(|one| !one.omitted.outliers.contains(row) && !one.omitted.failed.contains(row))
    };
    let rows = Vec::from_iter((0..runs.x.nrows()).filter(is_kept));
    correlation_root(&Matrix::from_fn(rows.len(), emulators.len(), |i, k| {
        let (row, one) = (rows[i], &emulators[k]);
        one.response.standardize((found[k].0[row], found[k].1[row]), runs.y[(row, one.output)])
    })?)
}

/// Paths of several emulators, in latent units, with a column for each emulator.
pub struct Together {
    /// A row for each point.
    pub means: Matrix,
    /// The same.
    pub sds: Matrix,
    /// Each path less the mean, over the sd. The point varies fastest, and then the path.
    pub deviates: Matrix,
}

impl Together {
    /// Draws `count` paths of each emulator, whose correlations at each point have the given root.
    pub fn draw(
        exec: &Exec,
        (emulators, root): (&[Emulator], &Matrix),
        points: ArrayView2<f64>,
        (count, include_noise): (usize, bool),
        random: &mut impl Rng,
    ) -> Result<Self> {
        let (rows, size) = (points.nrows(), emulators.len());
        let (mut means, mut sds) = (Matrix::zeros(rows, size)?, Matrix::zeros(rows, size)?);
        let mut apart = Matrix::zeros(rows * count, size)?;
        for (k, emulator) in emulators.iter().enumerate() {
            let paths = ArrayViewMut2::from_shape((rows, count).f(), apart.column_mut(k));
            let paths = paths.expect("the sizes agree");
            let moments =
                emulator.draw(exec, points, include_noise, random, paths, |_, deviate| deviate)?;
            moments.into_iter().enumerate().for_each(|(i, own)| (means[(i, k)], sds[(i, k)]) = own);
        }
        let mut deviates = Matrix::zeros(rows * count, size)?;
        add_product(deviates.view_mut(), 1.0, apart.view(), root.view());
        Ok(Self { means, sds, deviates })
    }

    /// The latent values of one emulator's paths.
    pub fn latents(&self, k: usize) -> impl Iterator<Item = f64> {
        let moments = self.means.column(k).iter().zip(self.sds.column(k)).cycle();
        self.deviates.column(k).iter().zip(moments).map(|(deviate, (mean, sd))| mean + sd * deviate)
    }
}

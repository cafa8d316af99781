//! The covariance of an exact emulator's function among points, in its scaled units.
//!
//! It is the members' prior covariances, less what the runs explain, plus the spread of their
//! means.

use super::Emulator;
use crate::error::Result;
use crate::gp::kernel::{Correlations, Kernel, Part};
use crate::gp::{Whitened, fill_correlations};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{add_product, add_square};
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::add_scaled;
use ndarray::{ArrayView2, Axis, s};
use std::iter::once;

/// Points, with all that their covariance with any others takes.
pub struct Cloud<'a> {
    /// A row for each point.
    pub points: ArrayView2<'a, f64>,
    /// The mean of the function at each point.
    pub means: Vec<f64>,
    /// Its variance at each point.
    pub variances: Vec<f64>,
    /// The prior covariance of the average.
    pub kernel: Kernel,
    prior: Correlations,
    /// For each member, its weight times its variance, and the points against its runs.
    members: Vec<(f64, Whitened<'a>)>,
    /// For each member, its mean less the average, times the root of its weight.
    spread: Matrix,
}

impl<'a> Cloud<'a> {
    /// Whitens the points against the runs, in O(n^2) for each.
    pub fn new(exec: &Exec, emulator: &'a Emulator, points: ArrayView2<'a, f64>) -> Result<Self> {
        let (count, all) = (points.nrows(), &emulator.members);
        let mut own_means = Matrix::zeros(count, all.len())?;
        let mut own_variances = Matrix::zeros(count, all.len())?;
        let (mut members, mut parts) = (Vec::new(), Vec::new());
        for (m, member) in all.iter().enumerate() {
            let (posterior, scale) = (&member.posterior, member.weight * member.variance);
            let mut whitened = Whitened::new(posterior, emulator.factored(exec, member)?, count)?;
            whitened.set(exec, points, own_means.column_mut(m))?;
            whitened.variances(own_variances.column_mut(m));
            members.push((scale, whitened));
            let scaled = |part: &Part| Part { weight: scale * part.weight, ..part.clone() };
            parts.extend(posterior.hyper.kernel.parts.iter().map(scaled));
        }
        let mix = |i| emulator.average().mix(|m| (own_means[(i, m)], own_variances[(i, m)]));
        let (means, variances): (Vec<f64>, _) = (0..count).map(mix).unzip();
        let spread = Matrix::from_fn(count, all.len(), |i, m| {
            all[m].weight.sqrt() * (own_means[(i, m)] - means[i])
        })?;
        let kernel = Kernel { parts };
        let prior = Correlations::new(&kernel, points)?;
        Ok(Self { points, means, variances, kernel, prior, members, spread })
    }

    /// What is added to the prior: each matrix times its transpose, times its number.
    fn corrections(&self) -> impl Iterator<Item = (f64, &Matrix)> {
        let members = self.members.iter().flat_map(|(scale, whitened)| {
            whitened.corrections().map(|(sign, matrix)| (sign * scale, matrix))
        });
        members.chain(once((1.0, &self.spread)).filter(|_| self.members.len() > 1))
    }

    /// The lower triangle of the covariance among the points, in a padded square matrix.
    pub fn own_covariance(&self, exec: &Exec) -> Result<Matrix> {
        let count = self.points.nrows();
        let mut covariance = Matrix::zeros(padded(count), padded(count))?;
        fill_correlations(exec, &self.kernel, &self.prior, (0, count), &mut covariance)?;
        for (scale, matrix) in self.corrections() {
            add_square(exec, &mut covariance, scale, matrix)?;
        }
        Ok(covariance)
    }

    /// The covariance, with a row for each of these points and a column for each of the others.
    pub fn covariance(&self, exec: &Exec, others: &Cloud) -> Result<Matrix> {
        const BLOCK: usize = 128;
        let (rows, cols) = (self.points.nrows(), others.points.nrows());
        let mut covariance = Matrix::zeros(rows, cols)?;
        let depth: usize = self.corrections().map(|(_, matrix)| 2 * matrix.cols()).sum();
        let work = (rows * cols) as f64 * (depth as f64 + self.kernel.work());
        let mut view = covariance.view_mut();
        let bands = blocks(cols, BLOCK).zip(view.axis_chunks_iter_mut(Axis(1), BLOCK));
        let scratch = || Matrix::zeros(rows, 1);
        exec.map_with(work, bands, scratch, |prior, (band, mut out)| {
            for (j, out) in band.clone().zip(out.columns_mut()) {
                self.prior.at_point(others.points.row(j), prior.vectors_mut(0));
                out.into_slice().expect("it is contiguous").copy_from_slice(prior.column(0));
            }
            for ((scale, own), (_, other)) in self.corrections().zip(others.corrections()) {
                let other = other.view().slice_move(s![band.clone(), ..]);
                add_product(out.view_mut(), scale, own.view(), other.t());
            }
            Ok(())
        })?;
        Ok(covariance)
    }

    /// The covariance of each point with the `j`th.
    pub fn column(&self, j: usize) -> Result<Vec<f64>> {
        let mut column = Matrix::zeros(self.points.nrows(), 1)?;
        self.prior.at_site(j, 0, column.vectors_mut(0));
        for (scale, matrix) in self.corrections() {
            for values in (0..matrix.cols()).map(|c| matrix.column(c)) {
                add_scaled(column.column_mut(0), scale * values[j], values);
            }
        }
        Ok(column.column(0).to_vec())
    }
}

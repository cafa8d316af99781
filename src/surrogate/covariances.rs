//! The covariance of a mixture's function among points.
//!
//! It is the members' prior covariances, less what the runs explain, plus the spread of their
//! means.

use super::{Joint, Mixture};
use crate::error::Result;
use crate::gp::kernel::{Batch, Correlations, Kernel};
use crate::gp::{Whitened, fill_correlations};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{add_product, add_square};
use crate::numeric::matrix::{Matrix, padded};
use ndarray::{ArrayView2, Axis, CowArray, Ix2, s};
use std::ops::Range;

/// Points, with all that their covariance takes.
pub struct Covariances<'a> {
    points: CowArray<'a, f64, Ix2>,
    means: Vec<f64>,
    variances: Vec<f64>,
    /// The prior covariance of the average.
    kernel: Kernel,
    /// What is added to the prior: each matrix times its transpose, times its number.
    corrections: Vec<(f64, Matrix)>,
}

impl<'a> Covariances<'a> {
    /// Whitens the points against the runs, in O(n^2) for each.
    pub fn new(exec: &Exec, mixture: &'a Mixture, points: ArrayView2<'a, f64>) -> Result<Self> {
        let (count, all) = (points.nrows(), &mixture.members);
        let mut own_means = Matrix::zeros(count, all.len())?;
        let mut own_variances = Matrix::zeros(count, all.len())?;
        let (mut corrections, mut parts) = (Vec::new(), Vec::new());
        let batch = &mut Batch::new(points);
        for (m, member) in all.iter().enumerate() {
            let (posterior, scale) =
                (&member.posterior, member.estimates.weight * member.estimates.variance());
            let mut whitened = Whitened::new(posterior, mixture.factored(exec, member)?, count)?;
            whitened.set(exec, batch, own_means.column_mut(m))?;
            whitened.variances(own_variances.column_mut(m));
            corrections.extend(whitened.into_corrections().map(|(sign, own)| (sign * scale, own)));
            parts.extend(posterior.hyper.kernel.scaled_parts(scale));
        }
        let mix = |i| mixture.average().mix(|m| (own_means[(i, m)], own_variances[(i, m)]));
        let (means, variances): (Vec<f64>, _) = (0..count).map(mix).unzip();
        let spread = Matrix::from_fn(count, all.len(), |i, m| {
            all[m].estimates.weight.sqrt() * (own_means[(i, m)] - means[i])
        })?;
        corrections.extend((all.len() > 1).then_some((1.0, spread)));
        Ok(Self::from_parts(points.into(), (means, variances), Kernel { parts }, corrections))
    }

    /// The distribution whose covariance is a kernel plus some corrections.
    pub(super) fn from_parts(
        points: CowArray<'a, f64, Ix2>,
        (means, variances): (Vec<f64>, Vec<f64>),
        kernel: Kernel,
        corrections: Vec<(f64, Matrix)>,
    ) -> Self {
        Self { points, means, variances, kernel, corrections }
    }

    fn corrections(&self) -> impl Iterator<Item = (f64, &Matrix)> {
        self.corrections.iter().map(|(scale, matrix)| (*scale, matrix))
    }
}

impl Joint for Covariances<'_> {
    fn means(&self) -> &[f64] {
        &self.means
    }

    fn variances(&self) -> &[f64] {
        &self.variances
    }

    fn prior_variance(&self) -> f64 {
        self.kernel.at_zero()
    }

    fn covariance(&self, exec: &Exec) -> Result<Matrix> {
        let (count, prior) =
            (self.points.nrows(), Correlations::new(&self.kernel, self.points.view())?);
        let mut covariance = Matrix::zeros(padded(count), padded(count))?;
        fill_correlations(exec, &self.kernel, &prior, (0, count), &mut covariance)?;
        for (scale, matrix) in self.corrections() {
            add_square(exec, &mut covariance, scale, matrix)?;
        }
        Ok(covariance)
    }

    fn between(&self, exec: &Exec, rows: Range<usize>, columns: Range<usize>) -> Result<Matrix> {
        const BLOCK: usize = 128;
        let prior = Correlations::new(&self.kernel, self.points.slice(s![rows.clone(), ..]))?;
        let mut covariance = Matrix::zeros(rows.len(), columns.len())?;
        let depth: usize = self.corrections().map(|(_, matrix)| 2 * matrix.cols()).sum();
        let work = (rows.len() * columns.len()) as f64 * (depth as f64 + self.kernel.work());
        let mut view = covariance.view_mut();
        let bands = blocks(columns.len(), BLOCK).zip(view.axis_chunks_iter_mut(Axis(1), BLOCK));
        let scratch = || Matrix::zeros(rows.len(), 1);
        exec.map_with(work, bands, scratch, |values, (band, mut out)| {
            let band = columns.start + band.start..columns.start + band.end;
            for (j, out) in band.clone().zip(out.columns_mut()) {
                prior.at_point(self.points.row(j), values.vectors_mut(0));
                out.into_slice().expect("it is contiguous").copy_from_slice(values.column(0));
            }
            for (scale, matrix) in self.corrections() {
                let [own, other] =
                    [&rows, &band].map(|part| matrix.view().slice_move(s![part.clone(), ..]));
                add_product(out.view_mut(), scale, own, other.t());
            }
            Ok(())
        })?;
        Ok(covariance)
    }
}

//! A Gaussian prior over the coordinates of a search, as a penalty on -2 log L.

use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::Cholesky;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use std::ops::Range;

/// The same prior for some consecutive coordinates.
#[derive(Clone, Debug)]
pub struct Belief {
    /// The coordinates.
    pub coordinates: Range<usize>,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation about a common level.
    pub sd: f64,
    /// Whether that level has the same standard deviation, or is `mean` itself. With it, inputs
    /// that the runs say little about follow the others.
    pub pooled: bool,
}

/// Independent beliefs. With none, the search is of the likelihood alone.
#[derive(Clone, Debug, Default)]
pub struct Prior {
    /// The beliefs.
    pub beliefs: Vec<Belief>,
    /// The penalty for each unit of log nugget, which lets a needless nugget sink.
    pub nugget_slope: f64,
}

impl Belief {
    /// The precision is (I - c 1 1') / sd^2, with this c.
    fn pooling(&self) -> f64 {
        if self.pooled { 1.0 / (self.coordinates.len() + 1) as f64 } else { 0.0 }
    }

    /// The deviations from the mean, and the precision times them.
    fn deviations(&self, x: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let deviations: Vec<f64> =
            x[self.coordinates.clone()].iter().map(|x| x - self.mean).collect();
        let level = self.pooling() * deviations.iter().sum::<f64>();
        let pulls =
            deviations.iter().map(|deviation| (deviation - level) / self.sd.powi(2)).collect();
        (deviations, pulls)
    }
}

impl Prior {
    /// -2 log density, up to a constant, without the nugget's part.
    pub fn penalty(&self, x: &[f64]) -> f64 {
        self.beliefs
            .iter()
            .map(|belief| belief.deviations(x))
            .map(|(deviations, pulls)| dot(&deviations, &pulls))
            .sum()
    }

    /// Adds the gradient of the penalty.
    pub fn add_gradient(&self, x: &[f64], gradient: &mut [f64]) {
        for belief in &self.beliefs {
            add_scaled(&mut gradient[belief.coordinates.clone()], 2.0, &belief.deviations(x).1);
        }
    }

    /// Adds the curvature of the penalty.
    pub fn add_curvature(&self, curvature: &mut Matrix) {
        for belief in &self.beliefs {
            let (scale, pooling) = (2.0 / belief.sd.powi(2), belief.pooling());
            for j in belief.coordinates.clone() {
                curvature.column_mut(j)[belief.coordinates.clone()]
                    .iter_mut()
                    .for_each(|entry| *entry -= scale * pooling);
                curvature[(j, j)] += scale;
            }
        }
    }

    /// How many coordinates the runs determine, rather than the prior: trace(H^-1 information),
    /// given the whole curvature H.
    pub fn effective_parameters(&self, curvature: &Matrix) -> Result<f64> {
        /// Stands in for the prior of a coordinate that has none.
        const VAGUE: f64 = 0.01;
        let count = curvature.cols();
        let (mut own, mut factor) = (Matrix::zeros(count, count)?, Cholesky::new(count)?);
        self.add_curvature(&mut own);
        for j in 0..count {
            factor.matrix_mut().column_mut(j)[..count].copy_from_slice(curvature.column(j));
            factor.matrix_mut()[(j, j)] += VAGUE;
            own[(j, j)] += VAGUE;
        }
        let exec = Exec::new(Some(1), None);
        let mut inverse = Matrix::zeros(factor.matrix().rows(), factor.matrix().cols())?;
        if !factor.factorize(&exec)? {
            return Ok(count as f64);
        }
        factor.inverse_transpose(&exec, &mut inverse)?;
        factor.invert(&exec, &inverse)?;
        let column = |j: usize| {
            let (inverse, own) = (&factor.matrix().column(j)[j..count], &own.column(j)[j..]);
            2.0 * dot(inverse, own) - inverse[0] * own[0]
        };
        Ok((count as f64 - (0..count).map(column).sum::<f64>()).clamp(0.0, count as f64))
    }
}

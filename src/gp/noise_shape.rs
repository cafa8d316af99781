//! How the variance of the noise changes with the inputs.

use super::kernel::{Correlations, Kernel};
use crate::error::Result;
use crate::numeric::matrix::Matrix;
use ndarray::{Array2, ArrayView1};

/// A relative variance whose log is `level` plus a weighted sum of kernels at some points.
#[derive(Debug)]
pub struct NoiseShape {
    /// A row for each of those points.
    pub points: Array2<f64>,
    /// The kernel.
    pub kernel: Kernel,
    /// The weight of each point, as a column.
    pub weights: Matrix,
    /// The log far from them all.
    pub level: f64,
    correlations: Correlations,
}

/// Keeps the variance positive and finite, whatever the weights.
const LOG_LIMIT: f64 = 40.0;

impl NoiseShape {
    /// The shape with these parts.
    pub fn new(points: Array2<f64>, kernel: Kernel, weights: Matrix, level: f64) -> Result<Self> {
        let correlations = Correlations::new(&kernel, points.view())?;
        Ok(Self { points, kernel, weights, level, correlations })
    }

    /// The relative variance at a point.
    pub fn at(&self, x: ArrayView1<f64>) -> f64 {
        let log = self.level + self.correlations.sum(x, self.weights.vectors(0));
        log.clamp(-LOG_LIMIT, LOG_LIMIT).exp()
    }

    /// The gradient of [`Self::at`].
    pub fn gradient(&self, x: ArrayView1<f64>) -> Vec<f64> {
        let (mut gradient, variance) = (vec![0.0; x.len()], self.at(x));
        self.correlations.sum_and_gradient(x, self.weights.vectors(0), &mut gradient);
        gradient.into_iter().map(|slope| variance * slope).collect()
    }
}

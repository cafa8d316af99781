//! Axes for a ridge or a wave that follows no input.
//!
//! They are the eigenvectors of the sum over the sites of g g', where g is the gradient of an
//! earlier model in ranges (the active subspace: Constantine 2015).

use super::search::Search;
use super::space::Candidate;
use crate::error::Result;
use crate::numeric::linalg::{add_product, symmetric_eigen};
use crate::numeric::matrix::Matrix;
use crate::surrogate::Family;
use ndarray::Array2;
use std::sync::Arc;

impl Search<'_> {
    /// The start of a search along the axes of a model, given its gradient at some leading sites.
    pub fn rotated_start(&self, family: Family, gradients: &Array2<f64>) -> Result<Candidate> {
        let (sites, factors) = (&self.plan.observed.layout.sites, &self.plan.factors);
        let mut slopes = Matrix::zeros(gradients.nrows(), factors.len())?;
        for (k, factor) in factors.iter().enumerate() {
            let each = slopes
                .column_mut(k)
                .iter_mut()
                .zip(factor.slopes_of(gradients.view(), sites.view()));
            each.for_each(|(to, from)| *to = from);
        }
        let (d, mut start) = (factors.len(), self.start(family, false)?);
        let mut products = Matrix::zeros(d, d)?;
        add_product(products.view_mut(), 1.0, slopes.view().t(), slopes.view());
        let (values, vectors) = symmetric_eigen(products.view())?;
        let rotation = Array2::from_shape_fn((d, d), |(axis, k)| vectors[(k, axis)]);
        start.space.template.kernel.parts[0].rotation = Some(Arc::new(rotation));
        // A length scale goes as one over the typical slope along its axis. The slopes are known to
        // about a thousandth of the greatest.
        for (x, value) in start.x.iter_mut().zip(&values) {
            *x = -0.5 - 0.5 * (value / values[d - 1]).max(1e-6).ln();
        }
        Ok(start)
    }
}

//! The posterior of linear functionals of the process, such as its averages over some inputs.

use super::whitened::Whitened;
use super::{Exact, Factored};
use crate::error::Result;
use crate::gp::kernel::Correlations;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{ArrayView2, s};
use std::sync::Arc;

/// Linear functionals before any run is seen, a column for each.
pub struct Functionals {
    /// Each applied to the kernel at every site.
    pub correlations: Matrix,
    /// Each applied to every term of the trend.
    pub terms: Matrix,
    /// The variance of each, over sigma^2.
    pub variances: Vec<f64>,
}

impl Functionals {
    /// `count` functionals of a posterior's process, all zero.
    pub fn zeros(posterior: &Exact, count: usize) -> Result<Self> {
        Ok(Self {
            correlations: Matrix::zeros(posterior.weights.rows(), count)?,
            terms: Matrix::zeros(posterior.trend.terms.len(), count)?,
            variances: vec![0.0; count],
        })
    }

    fn add(&mut self, other: &Self) {
        for c in 0..self.variances.len() {
            add_scaled(self.correlations.column_mut(c), 1.0, other.correlations.column(c));
            add_scaled(self.terms.column_mut(c), 1.0, other.terms.column(c));
        }
        add_scaled(&mut self.variances, 1.0, &other.variances);
    }
}

impl Exact {
    /// sum_i weights[i, c] f(points[i]) for each column c, in memory that is linear in the points.
    pub fn weighted_sums(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        weights: &Matrix,
    ) -> Result<Functionals> {
        const BLOCK: usize = 128;
        let (count, n, kernel) = (points.nrows(), self.weights.rows(), &self.hyper.kernel);
        let (among, sums) = (Correlations::new(kernel, points)?, weights.cols());
        let work = (count * (count / 2 + n)) as f64 * (kernel.work() + 2.0 * sums as f64);
        let scratch = || Ok((Matrix::zeros(n, BLOCK)?, Matrix::zeros(count, BLOCK)?));
        let parts =
            exec.map_with(work, blocks(count, BLOCK), scratch, |(at_sites, prior), rows| {
                let first = rows.start / LANES;
                for (column, j) in rows.clone().enumerate() {
                    self.correlations.at_point(points.row(j), at_sites.vectors_mut(column));
                    among.at_site(j, first, &mut prior.vectors_mut(column)[first..]);
                }
                let terms = Matrix::from_fn(self.trend.terms.len(), rows.len(), |term, i| {
                    self.trend.term(term, points.row(rows.start + i))
                })?;
                let (mut part, weights) = (Functionals::zeros(self, sums)?, weights.view());
                let own = weights.slice(s![rows.clone(), ..]);
                let at_sites = at_sites.view().slice_move(s![.., ..rows.len()]);
                add_product(part.correlations.view_mut(), 1.0, at_sites, own);
                add_product(part.terms.view_mut(), 1.0, terms.view(), own);
                // This block with itself, and twice with those below it.
                let mut spread = Matrix::zeros(rows.len(), sums)?;
                for (times, others) in [(1.0, rows.clone()), (2.0, rows.end..count)] {
                    let between = prior.view().slice_move(s![others.clone(), ..rows.len()]);
                    add_product(
                        spread.view_mut(),
                        times,
                        between.t(),
                        weights.slice(s![others, ..]),
                    );
                }
                for (c, variance) in part.variances.iter_mut().enumerate() {
                    *variance =
                        own.column(c).iter().zip(spread.column(c)).map(|(w, s)| w * s).sum();
                }
                Ok(part)
            })?;
        let mut whole = Functionals::zeros(self, sums)?;
        parts.iter().for_each(|part| whole.add(part));
        Ok(whole)
    }

    /// The posterior mean of each functional, and its variance over sigma^2.
    pub fn functional_moments(
        &self,
        exec: &Exec,
        factored: Arc<Factored>,
        functionals: &Functionals,
    ) -> Result<Vec<(f64, f64)>> {
        let mut variances = functionals.variances.clone();
        let mut whitened = Whitened::new(self, factored, variances.len())?;
        whitened.set_functionals(exec, functionals)?;
        whitened.reduce(&mut variances);
        let mean = |c| {
            dot(functionals.terms.column(c), &self.trend.coefficients)
                + dot(functionals.correlations.column(c), self.weights.column(0))
        };
        Ok((0..).map(mean).zip(variances).collect())
    }
}

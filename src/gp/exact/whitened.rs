//! The uncertainty of an exact posterior at a block of points.
//!
//! With v = L^-1 r(x) and t = T^-T f(x) - Q' v, the covariance of the function between two points
//! is sigma^2 (k(x, x') - v'v' + t't'). Everything here leaves out the factor sigma^2.

use super::functional::Functionals;
use super::{Exact, Factored};
use crate::error::Result;
use crate::gp::kernel::Batch;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::{LANES, Matrix, padded};
use crate::numeric::simd::*;
use ndarray::{ArrayView1, ArrayView2, ArrayViewMut2, s};
use smallvec::SmallVec;
use std::sync::Arc;

/// v and t for a block of points, a row for each. One value serves block after block.
pub struct Whitened<'a> {
    posterior: &'a Exact,
    factored: Arc<Factored>,
    v: Matrix,
    t: Matrix,
    count: usize,
    /// Whether the caller shares out blocks among threads, so that each is best solved whole.
    is_task: bool,
}

impl Exact {
    /// The mean and the variance at one point, if the factor is here and the stack has room.
    pub fn quick_moments(&self, x: ArrayView1<f64>) -> Option<(f64, f64)> {
        match self.weights.rows() {
            ..=256 => self.moments_on_stack::<32>(x),
            257..=2048 => self.moments_on_stack::<256>(x),
            _ => None,
        }
    }

    /// [`Self::quick_moments`] for up to `N` vectors of sites.
    fn moments_on_stack<const N: usize>(&self, x: ArrayView1<f64>) -> Option<(f64, f64)> {
        let Factored { cholesky, gls } = &**self.factored.get()?;
        let (mut v, weights) = ([[0.0; LANES]; N], self.weights.vectors(0));
        let mean = self.trend.at(x) + self.correlations.sum_and_values(x, weights, &mut v);
        let v = &mut v.as_flattened_mut()[..cholesky.order()];
        cholesky.whiten(v);
        let terms = self.trend.estimated.iter().map(|&term| self.trend.term(term, x));
        let mut t = SmallVec::<[f64; 128]>::from_iter(terms);
        gls.solve_transposed(&mut t);
        t.iter_mut().enumerate().for_each(|(j, t)| *t -= dot(gls.columns.column(j), v));
        Some((mean, (self.hyper.kernel.at_zero() - dot(v, v) + dot(&t, &t)).max(0.0)))
    }
}

impl<'a> Whitened<'a> {
    /// Room for up to `capacity` points.
    pub fn new(posterior: &'a Exact, factored: Arc<Factored>, capacity: usize) -> Result<Self> {
        let n = factored.cholesky.order();
        let v = Matrix::zeros(capacity, padded(n))?;
        let t = Matrix::zeros(capacity, factored.gls.terms())?;
        Ok(Self { posterior, factored, v, t, count: 0, is_task: false })
    }

    /// [`Self::new`], for one of several tasks that run side by side.
    pub fn for_task(
        posterior: &'a Exact,
        factored: Arc<Factored>,
        capacity: usize,
    ) -> Result<Self> {
        Ok(Self { is_task: true, ..Self::new(posterior, factored, capacity)? })
    }

    /// Moves to a new block of points, and writes the posterior mean at each.
    pub fn set(&mut self, exec: &Exec, batch: &mut Batch, means: &mut [f64]) -> Result<()> {
        // r(x) and f(x) go where v and t will be.
        self.count = batch.points.nrows();
        self.t.view_mut().fill(0.0);
        self.posterior.means(batch, (means, Some(&mut self.v)))?;
        let trend = &self.posterior.trend;
        for (j, &term) in trend.estimated.iter().enumerate() {
            trend.term_at_each(term, batch.points, &mut self.t.column_mut(j)[..self.count]);
        }
        self.whiten(exec)
    }

    /// [`Self::set`] for functionals, since v and t are linear in r and f.
    pub(super) fn set_functionals(&mut self, exec: &Exec, functionals: &Functionals) -> Result<()> {
        let Functionals { correlations, terms, .. } = functionals;
        self.count = correlations.cols();
        let mut v = self.v.view_mut().slice_move(s![..self.count, ..correlations.rows()]);
        v.assign(&correlations.view().t());
        for (j, &term) in self.posterior.trend.estimated.iter().enumerate() {
            (0..self.count).for_each(|i| self.t[(i, j)] = terms[(term, i)]);
        }
        self.whiten(exec)
    }

    fn whiten(&mut self, exec: &Exec) -> Result<()> {
        let Factored { cholesky, gls } = &*self.factored.clone();
        let (count, n, terms) = (self.count, cholesky.order(), gls.terms());
        if count == 1 {
            let mut row = self.v.view().row(0).to_vec();
            cholesky.whiten(&mut row);
            self.v.view_mut().row_mut(0).assign(&ndarray::aview1(&row));
        } else {
            let rows = self.v.padded_view_mut().slice_move(s![..padded(count), ..]);
            if self.is_task {
                cholesky.whiten_block(rows)
            } else {
                cholesky.whiten_rows(exec, rows)?
            }
        }
        gls.solve_rows_transposed(&mut self.t);
        let (v, basis) = (self.v.view(), gls.columns.view());
        add_product(
            self.t.view_mut().slice_move(s![..count, ..]),
            -1.0,
            v.slice(s![..count, ..n]),
            basis.slice(s![.., ..terms]),
        );
        Ok(())
    }

    /// v and t, each with the sign of its square in the covariance.
    pub fn corrections(&self) -> [(f64, &Matrix); 2] {
        [(-1.0, &self.v), (1.0, &self.t)]
    }

    /// [`Self::corrections`], which outlive the factor.
    pub fn into_corrections(self) -> [(f64, Matrix); 2] {
        [(-1.0, self.v), (1.0, self.t)]
    }

    /// Turns the prior variance of each row into its posterior variance.
    pub(super) fn reduce(&self, variances: &mut [f64]) {
        let mut sums = vec![[0.0; LANES]; self.count.div_ceil(LANES)];
        vectorized!(simd => for (sign, matrix) in self.corrections() {
            for column in matrix.columns() {
                for (sum, values) in sums.iter_mut().zip(column) {
                    let values = load(simd, values);
                    *sum = (values * sign).mul_add(values, load(simd, sum)).to_array();
                }
            }
        });
        for (variance, change) in variances.iter_mut().zip(sums.as_flattened()) {
            *variance = (*variance + change).max(0.0);
        }
    }

    /// Writes the variance at each point.
    pub fn variances(&self, out: &mut [f64]) {
        out.fill(self.posterior.hyper.kernel.at_zero());
        self.reduce(out);
    }

    /// Adds `scale` times the gradient of the variance at each point to that point's row of `out`,
    /// whose rows are contiguous. This uses up the block.
    pub fn add_variance_gradients(
        &mut self,
        points: ArrayView2<f64>,
        scale: f64,
        mut out: ArrayViewMut2<f64>,
    ) {
        // The gradient is -2 lambda' dr + 2 mu' df, with lambda = L^-T (v + Q t) and mu = T^-1 t.
        let Factored { cholesky, gls } = &*self.factored.clone();
        let Exact { trend, correlations, .. } = self.posterior;
        let (count, n, terms) = (self.count, cholesky.order(), gls.terms());
        let (t, basis) = (self.t.view(), gls.columns.view());
        add_product(
            self.v.view_mut().slice_move(s![..count, ..n]),
            1.0,
            t.slice(s![..count, ..]),
            basis.slice(s![.., ..terms]).t(),
        );
        cholesky.back_substitute_rows(self.v.view_mut().slice_move(s![..count, ..]));
        for mut row in self.t.view_mut().rows_mut().into_iter().take(count) {
            let mut own = row.to_vec();
            gls.solve(&mut own);
            row.assign(&ndarray::aview1(&own));
        }
        let mut lambda = vec![[0.0; LANES]; n.div_ceil(LANES)];
        for (i, (x, gradient)) in points.rows().into_iter().zip(out.rows_mut()).enumerate() {
            let gradient = gradient.into_slice().expect("the rows are contiguous");
            for (site, value) in lambda.as_flattened_mut()[..n].iter_mut().enumerate() {
                *value = -2.0 * scale * self.v[(i, site)];
            }
            correlations.sum_and_gradient(x, &lambda, gradient);
            for (j, &term) in trend.estimated.iter().enumerate() {
                trend.add_term_gradient(term, x, 2.0 * scale * self.t[(i, j)], gradient);
            }
        }
    }
}

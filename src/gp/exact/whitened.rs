//! The uncertainty of an exact posterior at a block of points.
//!
//! With v = L^-1 r(x) and t = T^-T f(x) - Q' v, the covariance of the function between two points
//! is sigma^2 (k(x, x') - v'v' + t't'). Everything here leaves out the factor sigma^2.

use super::functional::Functionals;
use super::{Exact, Factored};
use crate::error::Result;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::{LANES, Matrix, padded};
use crate::numeric::simd::*;
use ndarray::{ArrayView2, ArrayViewMut2, s};
use std::sync::Arc;

/// v and t for a block of points, a row for each. One value serves block after block.
pub struct Whitened<'a> {
    posterior: &'a Exact,
    factored: Arc<Factored>,
    v: Matrix,
    t: Matrix,
    /// Kernel values of [`LANES`] points, on their way to being rows of `v`.
    staging: Matrix,
    count: usize,
    /// Whether the caller shares out blocks among threads, so that each is best solved whole.
    is_task: bool,
}

impl<'a> Whitened<'a> {
    /// Room for up to `capacity` points.
    pub fn new(posterior: &'a Exact, factored: Arc<Factored>, capacity: usize) -> Result<Self> {
        let n = factored.cholesky.order();
        let v = Matrix::zeros(capacity, padded(n))?;
        let t = Matrix::zeros(capacity, factored.gls.terms())?;
        Ok(Self {
            posterior,
            factored,
            v,
            t,
            staging: Matrix::zeros(n, LANES)?,
            count: 0,
            is_task: false,
        })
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
    pub fn set(&mut self, exec: &Exec, points: ArrayView2<f64>, means: &mut [f64]) -> Result<()> {
        self.correlate(points, means);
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

    /// Writes r(x) and f(x) where v and t will be.
    fn correlate(&mut self, points: ArrayView2<f64>, means: &mut [f64]) {
        let Exact { trend, correlations, weights, .. } = self.posterior;
        self.count = points.nrows();
        for group in blocks(self.count, LANES) {
            for (lane, i) in group.clone().enumerate() {
                let x = points.row(i);
                let values = self.staging.vectors_mut(lane);
                means[i] = trend.at(x) + correlations.sum_and_values(x, weights.vectors(0), values);
                for (j, &term) in trend.estimated.iter().enumerate() {
                    self.t[(i, j)] = trend.term(term, x);
                }
            }
            let staged: [&[f64]; LANES] = std::array::from_fn(|lane| self.staging.column(lane));
            for (site, column) in self.v.columns_mut().take(staged[0].len()).enumerate() {
                column[group.start / LANES] = std::array::from_fn(|lane| staged[lane][site]);
            }
        }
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
        self.update_trend_rows(|row| gls.solve_transposed(row));
        let (v, basis) = (self.v.view(), gls.columns.view());
        add_product(
            self.t.view_mut().slice_move(s![..count, ..]),
            -1.0,
            v.slice(s![..count, ..n]),
            basis.slice(s![.., ..terms]),
        );
        Ok(())
    }

    fn update_trend_rows(&mut self, update: impl Fn(&mut [f64])) {
        let mut row = vec![0.0; self.t.cols()];
        for i in 0..self.count {
            row.iter_mut().enumerate().for_each(|(j, value)| *value = self.t[(i, j)]);
            update(&mut row);
            row.iter().enumerate().for_each(|(j, &value)| self.t[(i, j)] = value);
        }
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
        self.update_trend_rows(|row| gls.solve(row));
        for (i, (x, gradient)) in points.rows().into_iter().zip(out.rows_mut()).enumerate() {
            let gradient = gradient.into_slice().expect("the rows are contiguous");
            for (site, value) in self.staging.column_mut(0).iter_mut().enumerate() {
                *value = -2.0 * scale * self.v[(i, site)];
            }
            self.staging.vectors_mut(0).as_flattened_mut()[n..].fill(0.0);
            correlations.sum_and_gradient(x, self.staging.vectors(0), gradient);
            for (j, &term) in trend.estimated.iter().enumerate() {
                trend.add_term_gradient(term, x, 2.0 * scale * self.t[(i, j)], gradient);
            }
        }
    }
}

//! Generalised least squares on whitened data, and the likelihood that it leaves.

use super::{Hyper, Problem, Variance};
use crate::error::Result;
use crate::gp::trend::Trend;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{Cholesky, extend_basis, orthogonalize};
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::{add_scaled, dot, vectorized};
use std::f64::consts::TAU;

/// With R = L L', the factorisation L^-1 F = Q T and the residual of L^-1 y from it.
#[derive(Debug)]
pub struct Gls {
    /// The orthonormal columns of Q, then the residual.
    pub columns: Matrix,
    /// Column j of the upper triangular T down to its diagonal, then Q' L^-1 y.
    triangle: Vec<Vec<f64>>,
}

/// The likelihood with the trend, and perhaps the variance, at their best.
#[derive(Clone, Copy, Debug)]
pub struct Profiled {
    /// -2 log L, in the output's scaled units.
    pub value: f64,
    /// sigma^2.
    pub variance: f64,
    /// The runs that count, less the estimated trend terms under REML.
    pub freedom: f64,
    /// The number of runs beyond the first at each site.
    pub repeats: f64,
    /// Their scatter over the nugget.
    pub scatter: f64,
    /// The whole quadratic form: `scatter` plus the squared whitened residual.
    pub quadratic: f64,
}

impl Gls {
    /// Whitens the result of [`Problem::regression`] and solves.
    pub fn whiten(exec: &Exec, factor: &Cholesky, regression: &Matrix) -> Result<Self> {
        let (n, count) = (regression.rows(), regression.cols());
        let mut rows = Matrix::zeros(count, padded(n))?;
        for j in 0..count {
            regression.column(j).iter().enumerate().for_each(|(i, &value)| rows[(j, i)] = value);
        }
        factor.whiten_rows(exec, rows.padded_view_mut())?;
        Self::new(exec, Matrix::from_fn(n, count, |i, j| rows[(j, i)])?)
    }

    /// Solves, given the whitened columns of F and then of y.
    pub fn new(exec: &Exec, mut columns: Matrix) -> Result<Self> {
        let terms = columns.cols() - 1;
        let mut triangle = Vec::new();
        for j in 0..terms {
            exec.poll()?;
            let column = columns.column(j).to_vec();
            triangle.push(extend_basis(&mut columns, j, column));
        }
        let mut residual = columns.column(terms).to_vec();
        triangle.push(orthogonalize(&columns, terms, &mut residual));
        columns.column_mut(terms).copy_from_slice(&residual);
        Ok(Self { columns, triangle })
    }

    /// The number of estimated trend terms.
    pub fn terms(&self) -> usize {
        self.triangle.len() - 1
    }

    /// L^-1 (y - F beta).
    pub fn residual(&self) -> &[f64] {
        self.columns.column(self.terms())
    }

    /// The estimated trend coefficients.
    pub fn coefficients(&self) -> Vec<f64> {
        let mut beta = self.triangle[self.terms()].clone();
        self.solve(&mut beta);
        beta
    }

    /// The trend of the problem that was solved, with its estimated coefficients in place.
    pub fn fitted(&self, trend: &Trend) -> Trend {
        let mut fitted = trend.clone();
        let changes = trend.estimated.iter().zip(self.coefficients());
        changes.for_each(|(&term, change)| fitted.coefficients[term] += change);
        fitted
    }

    /// R^-1 (y - F beta), as a column.
    pub fn weights(&self, cholesky: &Cholesky) -> Result<Matrix> {
        let mut weights = Matrix::zeros(cholesky.order(), 1)?;
        weights.column_mut(0).copy_from_slice(self.residual());
        cholesky.back_substitute(weights.column_mut(0));
        Ok(weights)
    }

    /// W = L^-T Q, so that R^-1 - W W' is the precision of the residuals from the trend.
    pub fn trend_directions(&self, cholesky: &Cholesky) -> Result<Matrix> {
        let mut directions =
            Matrix::from_fn(cholesky.order(), self.terms(), |i, j| self.columns[(i, j)])?;
        (0..self.terms()).for_each(|j| cholesky.back_substitute(directions.column_mut(j)));
        Ok(directions)
    }

    /// `b = T^-1 b`.
    pub fn solve(&self, b: &mut [f64]) {
        for j in (0..b.len()).rev() {
            b[j] /= self.triangle[j][j];
            for i in 0..j {
                b[i] -= b[j] * self.triangle[j][i];
            }
        }
    }

    /// `b = T^-T b`.
    pub fn solve_transposed(&self, b: &mut [f64]) {
        for j in 0..b.len() {
            let known: f64 = b[..j].iter().zip(&self.triangle[j]).map(|(b, t)| b * t).sum();
            b[j] = (b[j] - known) / self.triangle[j][j];
        }
    }

    /// [`Self::solve_transposed`] for each row of a matrix, to the bit.
    pub fn solve_rows_transposed(&self, rows: &mut Matrix) {
        for (j, own) in self.triangle[..rows.cols()].iter().enumerate() {
            let mut known = vec![-0.0; rows.rows()];
            (0..j).for_each(|i| add_scaled(&mut known, own[i], rows.column(i)));
            let each = rows.column_mut(j).iter_mut().zip(known);
            vectorized!(_simd => each.for_each(|(b, known)| *b = (*b - known) / own[j]));
        }
    }

    /// The likelihood of all the runs, given log det R.
    pub fn profile(&self, problem: &Problem, hyper: &Hyper, mut log_determinant: f64) -> Profiled {
        let (mut repeats, mut scatter) = (0.0, 0.0);
        for site in problem.pooled {
            repeats += site.repeats;
            scatter += site.scatter;
            log_determinant += site.log_determinant;
        }
        if repeats > 0.0 {
            scatter /= hyper.nugget;
            log_determinant += repeats * hyper.nugget.ln();
        }
        let mut freedom = problem.size() as f64 + repeats;
        if problem.restricted {
            freedom -= self.terms() as f64;
            let diagonal = (0..self.terms()).map(|j| self.triangle[j][j].ln());
            log_determinant += 2.0 * (diagonal.sum::<f64>() + problem.trend.log_units());
        }
        let quadratic = dot(self.residual(), self.residual()) + scatter;
        let variance = match problem.variance {
            Variance::Profiled => quadratic / freedom.max(1.0),
            Variance::Known(variance) => variance,
            Variance::InverseNugget => 1.0 / hyper.nugget,
        };
        let misfit = if quadratic > 0.0 { quadratic / variance } else { 0.0 };
        let value = freedom * (TAU * variance).ln() + log_determinant + misfit;
        Profiled { value, variance, freedom, repeats, scatter, quadratic }
    }
}

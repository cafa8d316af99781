//! Vecchia's likelihood: the product over blocks of the density of each, given its neighbours.
//!
//! With the neighbours first in a block's factor L, the block's own rows of L^-1 whiten it given
//! them. Those rows of all the blocks are stacked, and least squares goes on as it does for the
//! exact likelihood.
//!
//! Let U' be those rows of L^-1, and for a whitened column z let u = U z_own and
//! w = L^-T (z_neighbours, 0). When R changes by dR, the log determinant changes by
//! trace(U U' dR), and the squared length of z_own by -u' dR (u + 2 w). The block's information
//! is that of its conditional covariance, from U' dR u, and twice that of its conditional mean,
//! from U' dR w. The two are uncorrelated, so the one column U' dR (u + sqrt(2) w) gives both.

use super::{Neighbourhood, Sample};
use crate::error::Result;
use crate::gp::kernel::Correlations;
use crate::gp::likelihood::{Direction, Likelihood, Slopes, directional_slopes};
use crate::gp::trend::Trend;
use crate::gp::{Gls, Hyper, Problem, Profiled, factorize};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{Cholesky, add_product, add_square};
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{ArrayView2, s};
use std::f64::consts::SQRT_2;

/// A block at the last hyperparameters that were valued.
struct Factored {
    correlations: Correlations,
    cholesky: Cholesky,
    /// L^-1 times the columns of [`Problem::regression`].
    whitened: Matrix,
}

/// What [`Likelihood::value`] leaves for [`Likelihood::slopes`].
struct Evaluation {
    hyper: Hyper,
    blocks: Vec<Factored>,
    gls: Gls,
    profiled: Profiled,
}

/// The likelihood of the runs in a [`Sample`].
pub struct VecchiaLikelihood<'a> {
    exec: &'a Exec<'a>,
    /// The problem at the blocks' own sites.
    problem: Problem<'a>,
    sample: &'a Sample,
    last: Option<Evaluation>,
}

/// One matrix on top of another.
fn stack<'a>(
    parts: impl Iterator<Item = ArrayView2<'a, f64>>,
    rows: usize,
    cols: usize,
) -> Result<Matrix> {
    let (mut whole, mut top) = (Matrix::zeros(rows, cols)?, 0);
    for part in parts {
        whole.view_mut().slice_mut(s![top..top + part.nrows(), ..]).assign(&part);
        top += part.nrows();
    }
    Ok(whole)
}

impl<'a> VecchiaLikelihood<'a> {
    /// The likelihood of a sample of the sites of a problem.
    pub fn new(exec: &'a Exec<'a>, whole: Problem<'a>, sample: &'a Sample) -> Self {
        Self { exec, problem: sample.own.problem(whole), sample, last: None }
    }

    /// The trend with its coefficients as the last value estimates them.
    pub fn fitted_trend(&self) -> Trend {
        self.last.as_ref().expect("a value comes first").gls.fitted(self.problem.trend)
    }

    /// At the last value, the mean squared error of predicting each site from its block's
    /// neighbours and earlier sites.
    pub fn squared_error(&self) -> f64 {
        let at = self.last.as_ref().expect("a value comes first");
        let errors = self.pivots(&at.blocks).zip(at.gls.residual());
        let squares = errors.map(|(pivot, whitened)| (pivot * whitened).powi(2));
        squares.sum::<f64>() / self.problem.size() as f64
    }

    /// The diagonal of L at each block's own sites: their conditional sds over sigma.
    fn pivots(&self, blocks: &[Factored]) -> impl Iterator<Item = f64> {
        let each = self.sample.blocks.iter().zip(blocks);
        each.flat_map(|(block, factored)| {
            block.own.clone().map(|i| factored.cholesky.matrix()[(i, i)])
        })
    }

    fn factorize(&self, block: &Neighbourhood, hyper: &Hyper) -> Result<Option<Factored>> {
        let problem = block.problem(self.problem);
        let correlations = Correlations::new(&hyper.kernel, problem.sites())?;
        let (mut cholesky, mut whitened) = (Cholesky::new(problem.size())?, problem.regression()?);
        if !factorize(self.exec, &problem, hyper, &correlations, (&mut cholesky, 0))? {
            return Ok(None);
        }
        (0..whitened.cols()).for_each(|j| cholesky.whiten(whitened.column_mut(j)));
        Ok(Some(Factored { correlations, cholesky, whitened }))
    }

    /// A block's part of what [`Slopes::assemble`] takes: the traces, and its whitened rows.
    fn block_slopes(
        &self,
        block: &Neighbourhood,
        factored: &Factored,
        at: &Evaluation,
        directions: &[Direction],
    ) -> Result<(Vec<f64>, Matrix)> {
        let Factored { correlations, cholesky, whitened } = factored;
        let (n, own, terms) = (cholesky.order(), block.own.clone(), at.gls.terms());
        let mut rows = Matrix::zeros(own.len(), padded(n))?;
        own.clone().enumerate().for_each(|(row, i)| rows[(row, i)] = 1.0);
        cholesky.back_substitute_rows(rows.view_mut());
        let rows = rows.view().slice_move(s![.., ..n]);
        let mut inverse = Matrix::zeros(padded(n), padded(n))?;
        add_square(self.exec, &mut inverse, 1.0, &Matrix::from_view(rows.t())?)?;

        // The columns z: the trend's, made orthonormal over all the blocks, then the residual.
        let (mut columns, beta) = (Matrix::zeros(n, terms + 1)?, at.gls.coefficients());
        for i in 0..n {
            let mut row = whitened.view().row(i).to_vec();
            row[terms] -= dot(&row[..terms], &beta);
            at.gls.solve_transposed(&mut row[..terms]);
            row.into_iter().enumerate().for_each(|(j, value)| columns[(i, j)] = value);
        }
        // What `assemble` does not find in the whitened rows joins the trace, as -(g h' + h g').
        let first = if self.problem.restricted { 0 } else { terms };
        let count = terms + 1 - first;
        let (mut g, mut h) = (Matrix::zeros(n, count)?, Matrix::zeros(n, count)?);
        let mut weights = Matrix::zeros(n, 1)?;
        for (slot, j) in (first..=terms).enumerate() {
            let (u, w) = (g.column_mut(slot), h.column_mut(slot));
            u[own.clone()].copy_from_slice(&columns.column(j)[own.clone()]);
            w[..own.start].copy_from_slice(&columns.column(j)[..own.start]);
            cholesky.back_substitute(u);
            cholesky.back_substitute(w);
            if j < terms {
                add_scaled(w, 0.5, u);
            } else {
                weights.column_mut(0).copy_from_slice(u);
                add_scaled(weights.column_mut(0), SQRT_2, w);
                w.iter_mut().for_each(|w| *w *= (1.0 - SQRT_2 / 2.0) / at.profiled.variance);
            }
        }
        for (a, b) in [(&g, &h), (&h, &g)] {
            add_product(inverse.view_mut().slice_move(s![..n, ..n]), -1.0, a.view(), b.view().t());
        }
        let (traces, products) = directional_slopes(
            self.exec,
            (correlations, &at.hyper),
            &block.pooled,
            directions,
            &inverse,
            &weights,
        )?;
        let mut own_rows = Matrix::zeros(own.len(), directions.len())?;
        add_product(own_rows.view_mut(), 1.0, rows, products.view());
        Ok((traces, own_rows))
    }
}

impl Likelihood for VecchiaLikelihood<'_> {
    fn value(&mut self, hyper: &Hyper) -> Result<Option<Profiled>> {
        self.last = None;
        let (problem, work) = (&self.problem, self.sample.work(&hyper.kernel) / 3.0);
        let blocks =
            self.exec.map(work, &self.sample.blocks, |block| self.factorize(block, hyper))?;
        let Some(blocks) = blocks.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        let each = self.sample.blocks.iter().map(|block| block.own.clone()).zip(&blocks);
        let own_rows = each.map(|(own, block)| block.whitened.view().slice_move(s![own, ..]));
        let stacked = stack(own_rows, problem.size(), problem.trend.estimated.len() + 1)?;
        let gls = Gls::new(self.exec, stacked)?;
        let profiled =
            gls.profile(problem, hyper, 2.0 * self.pivots(&blocks).map(f64::ln).sum::<f64>());
        self.last = Some(Evaluation { hyper: hyper.clone(), blocks, gls, profiled });
        Ok(Some(profiled))
    }

    fn slopes(&mut self, directions: &[Direction]) -> Result<Slopes> {
        let at = self.last.take().expect("a value comes first");
        let work = self.sample.work(&at.hyper.kernel);
        let blocks = self.sample.blocks.iter().zip(&at.blocks);
        let parts = self.exec.map(work, blocks, |(block, factored)| {
            self.block_slopes(block, factored, &at, directions)
        })?;
        let mut traces = vec![0.0; directions.len()];
        parts.iter().for_each(|(own, _)| add_scaled(&mut traces, 1.0, own));
        let mut whitened = stack(
            parts.iter().map(|(_, rows)| rows.view()),
            self.problem.size(),
            directions.len(),
        )?;
        Slopes::assemble(&self.problem, (&at.gls, &at.profiled), directions, traces, &mut whitened)
    }
}

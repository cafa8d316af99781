//! The exact likelihood, and its derivatives.

use super::factorize;
use crate::error::Result;
use crate::gp::kernel::Correlations;
use crate::gp::likelihood::{Direction, Likelihood, Slopes, directional_slopes};
use crate::gp::{Gls, Hyper, Problem, Profiled};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{Cholesky, add_product, add_square};
use crate::numeric::matrix::{Matrix, padded};
use ndarray::s;

/// What [`Likelihood::value`] leaves for [`Likelihood::slopes`].
struct Evaluation {
    hyper: Hyper,
    correlations: Correlations,
    gls: Gls,
    profiled: Profiled,
}

/// The exact likelihood, in two n by n matrices whatever the number of inputs.
pub struct ExactLikelihood<'a> {
    exec: &'a Exec<'a>,
    problem: Problem<'a>,
    regression: Matrix,
    cholesky: Cholesky,
    inverse_transpose: Matrix,
    /// See [`Correlations::rounded`].
    rounder: f64,
    last: Option<Evaluation>,
}

impl<'a> ExactLikelihood<'a> {
    /// Allocates all that is large.
    pub fn new(exec: &'a Exec<'a>, problem: Problem<'a>) -> Result<Self> {
        let (n, regression) = (problem.size(), problem.regression()?);
        let cholesky = Cholesky::new(n)?;
        let inverse_transpose = Matrix::zeros(padded(n), padded(n))?;
        Ok(Self {
            exec,
            problem,
            regression,
            cholesky,
            inverse_transpose,
            rounder: 0.0,
            last: None,
        })
    }

    /// The likelihood of the scaled runs rounded to multiples of 2^-30. Near a singular R a search
    /// magnifies the last bits of the data, which change with the units; on this grid they do not.
    pub fn coarse(exec: &'a Exec<'a>, problem: Problem<'a>) -> Result<Self> {
        const ROUNDER: f64 = 1.5 * (1 << (52 - 30)) as f64;
        let mut this = Self { rounder: ROUNDER, ..Self::new(exec, problem)? };
        this.regression.view_mut().mapv_inplace(|value| (value + ROUNDER) - ROUNDER);
        Ok(this)
    }

    /// L^-1 times the columns, once L itself has made way for P.
    fn whiten(&self, columns: &Matrix) -> Result<Matrix> {
        const BLOCK: usize = 128;
        let (n, inverse) = (columns.rows(), self.inverse_transpose.view());
        let mut whitened = Matrix::zeros(n, columns.cols())?;
        let mut view = whitened.view_mut();
        let bands = blocks(n, BLOCK).zip(view.axis_chunks_iter_mut(ndarray::Axis(0), BLOCK));
        self.exec.map((n * n * columns.cols().max(16)) as f64, bands, |(rows, band)| {
            let left = inverse.slice(s![..rows.end, rows.clone()]);
            add_product(band, 1.0, left.t(), columns.view().slice(s![..rows.end, ..]));
            Ok(())
        })?;
        Ok(whitened)
    }
}

impl Likelihood for ExactLikelihood<'_> {
    fn value(&mut self, hyper: &Hyper) -> Result<Option<Profiled>> {
        let (exec, problem) = (self.exec, &self.problem);
        self.last = None;
        let correlations = Correlations::rounded(&hyper.kernel, problem.sites(), self.rounder)?;
        if !factorize(exec, problem, hyper, &correlations, (&mut self.cholesky, 0))? {
            return Ok(None);
        }
        let gls = Gls::whiten(exec, &self.cholesky, &self.regression)?;
        let profiled = gls.profile(problem, hyper, self.cholesky.log_determinant());
        self.last = Some(Evaluation { hyper: hyper.clone(), correlations, gls, profiled });
        Ok(Some(profiled))
    }

    fn slopes(&mut self, directions: &[Direction]) -> Result<Slopes> {
        let Evaluation { hyper, correlations, gls, profiled } =
            self.last.take().expect("a value comes first");
        let (exec, problem) = (self.exec, self.problem);
        let weights = gls.weights(&self.cholesky)?;
        let trend = problem.restricted.then(|| gls.trend_directions(&self.cholesky)).transpose()?;
        self.cholesky.inverse_transpose(exec, &mut self.inverse_transpose)?;
        self.cholesky.invert(exec, &self.inverse_transpose)?;
        if let Some(trend) = trend {
            add_square(exec, self.cholesky.matrix_mut(), -1.0, &trend)?;
        }
        let (traces, products) = directional_slopes(
            exec,
            (&correlations, &hyper),
            problem.pooled,
            directions,
            self.cholesky.matrix(),
            &weights,
        )?;
        Slopes::assemble(
            &problem,
            (&gls, &profiled),
            directions,
            traces,
            &mut self.whiten(&products)?,
        )
    }
}

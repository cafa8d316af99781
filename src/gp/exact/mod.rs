//! Exact conditioning, through the Cholesky factor of R.

mod functional;
mod groups;
mod likelihood;
mod whitened;

use super::{Gls, Hyper, Problem, Profiled, check_finite};
use crate::error::{Result, ensure};
use crate::gp::kernel::{Batch, Correlations, Kernel, triangle_bands};
use crate::gp::noise::rounding_floor;
use crate::gp::trend::Trend;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::Cholesky;
use crate::numeric::matrix::{LANES, Matrix, describe_bytes, has_room};
use crate::numeric::simd::{add_scaled, dot};
pub use functional::Functionals;
pub use groups::Test;
pub use likelihood::ExactLikelihood;
use ndarray::{ArrayView1, ArrayView2, s};
use once_cell::sync::OnceCell;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use std::sync::Arc;
pub use whitened::Whitened;

/// The most distinct sites that the exact solver takes.
pub const MAX_EXACT_SITES: usize = 30_000;

/// The bytes that are left to the host, however many factors would fit in them.
pub const SPARED: usize = 1 << 28;

/// Refuses a problem that is too large for the exact solver.
pub fn check_exact_size(sites: usize) -> Result<()> {
    ensure!(
        sites <= MAX_EXACT_SITES,
        TooLarge,
        "the exact solver would need {} of memory for {sites} distinct runs, and its limit is \
         {MAX_EXACT_SITES}: use solver=vecchia",
        describe_bytes(16.0 * (sites as f64).powi(2))
    );
    Ok(())
}

/// Writes the lower triangle of the kernel matrix of `n` sites, in the rows from `from` on.
pub fn fill_correlations(
    exec: &Exec,
    kernel: &Kernel,
    correlations: &Correlations,
    (from, n): (usize, usize),
    matrix: &mut Matrix,
) -> Result<()> {
    let mut columns = matrix.columns_mut().enumerate();
    let bands: Vec<Vec<_>> =
        triangle_bands(n).map(|band| columns.by_ref().take(band.len()).collect()).collect();
    let at_zero = kernel.at_zero();
    exec.map((n * (n - from)) as f64 * kernel.work() / 2.0, bands, |band| {
        for (j, column) in band {
            let first = j.max(from) / LANES;
            correlations.at_site(j, first, &mut column[first..]);
            if j >= from {
                column[j / LANES][j % LANES] = at_zero;
            }
        }
        Ok(())
    })?;
    Ok(())
}

/// The factor L of R, and least squares through it.
#[derive(Debug)]
pub struct Factored {
    /// L.
    pub cholesky: Cholesky,
    /// The whitened trend and residual.
    pub gls: Gls,
}

/// Fills R from row `from` on and factorises it. False if it is not positive definite.
pub fn factorize(
    exec: &Exec,
    problem: &Problem,
    hyper: &Hyper,
    correlations: &Correlations,
    (cholesky, from): (&mut Cholesky, usize),
) -> Result<bool> {
    let matrix = cholesky.matrix_mut();
    fill_correlations(exec, &hyper.kernel, correlations, (from, problem.size()), matrix)?;
    for (j, site) in problem.pooled.iter().enumerate().skip(from) {
        matrix[(j, j)] += hyper.diagonal(site);
    }
    cholesky.factorize_from(exec, from)
}

/// A fixed random vector b, for which b' R^-1 b estimates trace(R^-1).
fn probe(size: usize) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    (0..size).map(|_| random.random_range(-1.7..1.7)).collect()
}

/// An estimate of trace(R^-1).
fn inverse_size(cholesky: &Cholesky) -> f64 {
    let mut probe = probe(cholesky.order());
    cholesky.whiten(&mut probe);
    dot(&probe, &probe)
}

/// The factorisation of a problem from that of its leading sites, and its [`inverse_size`]. `None`
/// if R is not positive definite.
fn grow(
    exec: &Exec,
    earlier: &Cholesky,
    (problem, hyper): (&Problem, &Hyper),
    correlations: &Correlations,
) -> Result<Option<(Factored, f64)>> {
    /// Up to so many vectors, one pass over the factor is faster than matrix products.
    const FEW: usize = 16;
    let (old, size, regression) = (earlier.order(), problem.size(), problem.regression()?);
    let (added, last) = (size - old, size - old + regression.cols());
    if last > FEW {
        let (mut cholesky, kept) = earlier.extended(size)?;
        if !factorize(exec, problem, hyper, correlations, (&mut cholesky, kept))? {
            return Ok(None);
        }
        let (gls, trace) = (Gls::whiten(exec, &cholesky, &regression)?, inverse_size(&cholesky));
        return Ok(Some((Factored { cholesky, gls }, trace)));
    }
    let mut columns = Matrix::zeros(size, last + 1)?;
    for (j, site) in problem.pooled.iter().enumerate().skip(old) {
        correlations.at_site(j, 0, columns.vectors_mut(j - old));
        columns[(j, j - old)] = hyper.kernel.at_zero() + hyper.diagonal(site);
    }
    (added..last).for_each(|j| columns.column_mut(j).copy_from_slice(regression.column(j - added)));
    columns.column_mut(last).copy_from_slice(&probe(size));
    let Some(cholesky) = earlier.bordered(&mut columns)? else { return Ok(None) };
    let gls = Gls::new(exec, Matrix::from_view(columns.view().slice(s![.., added..last]))?)?;
    Ok(Some((Factored { cholesky, gls }, dot(columns.column(last), columns.column(last)))))
}

/// Factorises R, raising the floor under its diagonal until that succeeds.
fn factorize_firmly(
    exec: &Exec,
    problem: &Problem,
    hyper: &mut Hyper,
    correlations: &Correlations,
) -> Result<Cholesky> {
    let mut cholesky = Cholesky::new(problem.size())?;
    while !factorize(exec, problem, hyper, correlations, (&mut cholesky, 0))? {
        hyper.raise_floor(problem.size())?;
    }
    Ok(cholesky)
}

/// A process conditioned on the runs.
#[derive(Debug)]
pub struct Exact {
    /// The hyperparameters.
    pub hyper: Hyper,
    /// The trend, with all its coefficients.
    pub trend: Trend,
    /// R^-1 (y - F beta), as a column.
    pub weights: Matrix,
    /// The kernel against the sites.
    pub correlations: Correlations,
    factored: OnceCell<Arc<Factored>>,
    /// Whether a factorisation is kept once it is made.
    keeps: bool,
    left_out: OnceCell<Vec<(f64, f64)>>,
}

impl Exact {
    /// Conditions on the runs. The floor is dropped if R is well conditioned without it, and
    /// raised if R cannot be factorised with it.
    pub fn condition(exec: &Exec, problem: &Problem, mut hyper: Hyper) -> Result<(Self, Profiled)> {
        /// The most that the floor may change R^-1, as a share, and still count as having no
        /// effect.
        const NEGLIGIBLE: f64 = 1e-4;
        let correlations = Correlations::new(&hyper.kernel, problem.sites())?;
        let mut cholesky = factorize_firmly(exec, problem, &mut hyper, &correlations)?;
        if hyper.jitter(problem.pooled) > 0.0 && hyper.floor * inverse_size(&cholesky) < NEGLIGIBLE
        {
            drop(cholesky);
            hyper.floor = 0.0;
            cholesky = factorize_firmly(exec, problem, &mut hyper, &correlations)?;
        }
        let gls = Gls::whiten(exec, &cholesky, &problem.regression()?)?;
        Self::solve(problem, hyper, correlations, Factored { cholesky, gls })
    }

    /// Conditions on more sites at the same kernel, in O(n^2) for each. `problem` starts with the
    /// sites of `earlier`, which must add the same to the diagonal of R under `hyper`.
    pub fn extend(
        &self,
        exec: &Exec,
        earlier: &Problem,
        problem: &Problem,
        hyper: Hyper,
    ) -> Result<(Self, Profiled)> {
        let correlations = Correlations::new(&hyper.kernel, problem.sites())?;
        let cholesky = &self.factored(exec, earlier)?.cholesky;
        let floor = rounding_floor(problem.size());
        let is_sound = |trace: f64| hyper.floor > 0.0 || hyper.nugget > 0.0 || floor * trace < 1.0;
        match grow(exec, cholesky, (problem, &hyper), &correlations)?
            .filter(|(_, trace)| is_sound(*trace))
        {
            Some((factored, _)) => Self::solve(problem, hyper, correlations, factored),
            None => {
                Self::condition(exec, problem, Hyper { floor: floor.max(hyper.floor), ..hyper })
            }
        }
    }

    fn solve(
        problem: &Problem,
        hyper: Hyper,
        correlations: Correlations,
        Factored { cholesky, gls }: Factored,
    ) -> Result<(Self, Profiled)> {
        let profiled = gls.profile(problem, &hyper, cholesky.log_determinant());
        let trend = gls.fitted(problem.trend);
        let weights = gls.weights(&cholesky)?;
        check_finite(weights.column(0).iter().chain(&trend.coefficients))?;
        let factored = OnceCell::with_value(Arc::new(Factored { cholesky, gls }));
        Ok((
            Self {
                hyper,
                trend,
                weights,
                correlations,
                factored,
                keeps: true,
                left_out: OnceCell::new(),
            },
            profiled,
        ))
    }

    /// A posterior that was saved. It predicts means at once, and factorises when asked for more.
    pub fn restore(
        sites: ArrayView2<f64>,
        hyper: Hyper,
        trend: Trend,
        weights: Matrix,
    ) -> Result<Self> {
        let correlations = Correlations::new(&hyper.kernel, sites)?;
        Ok(Self {
            hyper,
            trend,
            weights,
            correlations,
            factored: OnceCell::new(),
            keeps: true,
            left_out: OnceCell::new(),
        })
    }

    /// Frees the factor of R. From now on it is made for each call that needs it.
    pub fn release(&mut self) {
        (self.factored, self.keeps) = (OnceCell::new(), false);
    }

    /// The factorisation, made on first use. It is not kept where memory is short.
    pub fn factored(&self, exec: &Exec, problem: &Problem) -> Result<Arc<Factored>> {
        let make = || {
            let cholesky =
                factorize_firmly(exec, problem, &mut self.hyper.clone(), &self.correlations)?;
            let gls = Gls::whiten(exec, &cholesky, &problem.regression()?)?;
            Ok(Arc::new(Factored { cholesky, gls }))
        };
        if self.factored.get().is_some() || (self.keeps && has_room(SPARED)) {
            self.factored.get_or_try_init(make).cloned()
        } else {
            make()
        }
    }

    /// The posterior mean: f(x)' beta + r(x)' w.
    pub fn mean(&self, x: ArrayView1<f64>) -> f64 {
        self.trend.at(x) + self.correlations.sum(x, self.weights.vectors(0))
    }

    /// Writes [`Self::mean`] at each point, and r(x) to a row for each if there is a matrix for them.
    pub fn means(
        &self,
        batch: &mut Batch,
        (means, rows): (&mut [f64], Option<&mut Matrix>),
    ) -> Result<()> {
        self.correlations.sums(batch, &self.weights, (means, rows))?;
        add_scaled(means, 1.0, &self.trend.at_each(batch.points));
        Ok(())
    }

    /// [`Self::mean`]. Adds its gradient to `gradient`.
    pub fn mean_and_gradient(&self, x: ArrayView1<f64>, gradient: &mut [f64]) -> f64 {
        for (term, &beta) in self.trend.coefficients.iter().enumerate() {
            self.trend.add_term_gradient(term, x, beta, gradient);
        }
        self.trend.at(x) + self.correlations.sum_and_gradient(x, self.weights.vectors(0), gradient)
    }

    /// For each site: its mean less the prediction from the other sites, with the trend refitted,
    /// and the variance of that prediction's error in the function, over sigma^2 (Dubrule 1983).
    /// The default fit has already worked them out.
    pub fn leave_one_out(&self, exec: &Exec, problem: &Problem) -> Result<Vec<(f64, f64)>> {
        self.left_out.get().cloned().map_or_else(|| self.leave_out_from(exec, problem, 0), Ok)
    }

    /// [`Self::leave_one_out`], which is kept for later calls.
    pub fn keep_left_out(&self, exec: &Exec, problem: &Problem) -> Result<&[(f64, f64)]> {
        Ok(self.left_out.get_or_try_init(|| self.leave_out_from(exec, problem, 0))?)
    }

    /// [`Self::leave_one_out`] of the sites from `first` on. The later they are, the less it costs.
    pub fn leave_out_from(
        &self,
        exec: &Exec,
        problem: &Problem,
        first: usize,
    ) -> Result<Vec<(f64, f64)>> {
        let Factored { cholesky, gls } = &*self.factored(exec, problem)?;
        let trend = gls.trend_directions(cholesky)?;
        let at_site = |(i, whole): (usize, f64)| {
            let of_trend: f64 = (0..trend.cols()).map(|j| trend[(i, j)].powi(2)).sum();
            let precision = (whole - of_trend).max(f64::EPSILON * whole);
            let variance = 1.0 / precision - self.hyper.diagonal(&problem.pooled[i]);
            (self.weights[(i, 0)] / precision, variance.max(0.0))
        };
        Ok((first..).zip(cholesky.inverse_diagonal(exec, first)?).map(at_site).collect())
    }
}

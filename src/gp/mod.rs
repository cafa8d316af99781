//! Conditioning the process on the runs at fixed hyperparameters: universal kriging.
//!
//! The site means are y = F beta + e with Cov(e) = sigma^2 R and R = K + nugget * diag(noise).

pub mod derivatives;
pub mod exact;
mod gls;
pub mod kernel;
pub mod likelihood;
pub mod noise;
mod noise_shape;
mod observed;
pub mod trend;
pub mod vecchia;

use crate::error::{Result, ensure};
use crate::gp::kernel::Kernel;
use crate::gp::noise::{Pooled, rounding_floor};
use crate::gp::trend::Trend;
use crate::numeric::matrix::Matrix;
pub use exact::{Exact, Factored, MAX_EXACT_SITES, check_exact_size, factorize, fill_correlations};
pub use exact::{Functionals, Whitened};
pub use gls::{Gls, Profiled};
use ndarray::{Array2, ArrayView2, s};
pub use noise_shape::NoiseShape;
pub use observed::{Assumptions, Observed};

/// The hyperparameters that R depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Hyper {
    /// The correlation function.
    pub kernel: Kernel,
    /// The variance of the noise over sigma^2, for a run of relative noise variance 1.
    pub nugget: f64,
    /// The least that is added to a diagonal entry of R, so that it can be factorised.
    pub floor: f64,
}

impl Hyper {
    /// What a site adds to the diagonal of R.
    pub fn diagonal(&self, site: &Pooled) -> f64 {
        (self.nugget * site.noise).max(self.floor)
    }

    /// The most that the floor adds beyond the noise.
    pub fn jitter(&self, pooled: &[Pooled]) -> f64 {
        pooled.iter().map(|site| self.floor - self.nugget * site.noise).fold(0.0, f64::max)
    }

    /// Raises the floor, after a matrix of this order could not be factorised.
    pub fn raise_floor(&mut self, order: usize) -> Result<()> {
        self.floor = (10.0 * self.floor).max(rounding_floor(order));
        ensure!(self.floor < 1e-4, Numerical, "the correlation matrix cannot be factorised");
        Ok(())
    }
}

/// Refuses estimates that have overflowed.
pub fn check_finite<'a>(estimates: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    ensure!(
        estimates.into_iter().all(|value| value.is_finite()),
        Numerical,
        "the fit overflowed: check the trend and the hyperparameters that are held fixed"
    );
    Ok(())
}

/// Where sigma^2 comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variance {
    /// Its best value given the other hyperparameters.
    Profiled,
    /// The user.
    Known(f64),
    /// The noise variances are known outright, so sigma^2 is 1 / nugget.
    InverseNugget,
}

/// One output's data and all that is assumed of it, in the latent units.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// A row for each site, and perhaps more rows that are no part of the problem.
    pub table: &'a Array2<f64>,
    /// The runs at each site.
    pub pooled: &'a [Pooled],
    /// The trend. The coefficients that are estimated may hold any value.
    pub trend: &'a Trend,
    /// Where sigma^2 comes from.
    pub variance: Variance,
    /// Whether the likelihood is the restricted one (REML).
    pub restricted: bool,
}

impl<'a> Problem<'a> {
    /// A row for each site.
    pub fn sites(&self) -> ArrayView2<'a, f64> {
        self.table.slice(s![..self.size(), ..])
    }

    /// The number of sites.
    pub fn size(&self) -> usize {
        self.pooled.len()
    }

    /// The same problem on the first `count` sites.
    pub fn leading(self, count: usize) -> Self {
        Self { pooled: &self.pooled[..count], ..self }
    }

    /// The columns of F that are estimated, then y less the trend as it stands.
    pub fn regression(&self) -> Result<Matrix> {
        let estimated = &self.trend.estimated;
        Matrix::from_fn(self.size(), estimated.len() + 1, |i, j| match estimated.get(j) {
            Some(&term) => self.trend.term(term, self.table.row(i)),
            None => self.pooled[i].mean - self.trend.at(self.table.row(i)),
        })
    }
}

//! One relation between a level of fidelity and the level below, and its covariance at the sites.

use crate::data::zeros;
use crate::error::Result;
use crate::gp::fill_correlations;
use crate::gp::kernel::{Correlations, Factor, Kernel};
use crate::gp::noise::{Pooled, rounding_floor};
use crate::gp::trend::{Term, Trend, terms_in};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::Cholesky;
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::{add_scaled, dot};
use crate::surrogate::Surrogate;
use ndarray::{Array2, ArrayView2, s};
use std::f64::consts::TAU;
use std::sync::Arc;

/// The prior variance of the shift between the levels, whose latent values span about -1 to 1.
pub const SHIFT_VARIANCE: f64 = 4.0;

/// The level below, as the regressor z(x).
#[derive(Clone, Debug)]
pub struct Coarse {
    /// Its model.
    pub surrogate: Arc<dyn Surrogate>,
    /// The column of y, or the component, that it is of.
    pub output: usize,
    /// 0 if z is its latent value g. Otherwise z undoes a logarithm: it is exp(rate g), scaled so
    /// that -1 and 1 stay where they are.
    pub rate: f64,
}

impl Coarse {
    /// z and dz/dg.
    pub fn regressor(&self, latent: f64) -> (f64, f64) {
        if self.rate == 0.0 {
            return (latent, 1.0);
        }
        let (rise, span) = ((self.rate * (latent - 1.0)).min(50.0), -(-2.0 * self.rate).exp_m1());
        (1.0 + 2.0 * rise.exp_m1() / span, 2.0 * self.rate * rise.exp() / span)
    }

    /// Points with z as one more column, and dz/dg at each, given the latent means there.
    pub(super) fn augment(
        &self,
        points: ArrayView2<f64>,
        means: &[f64],
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let mut all = zeros(points.nrows(), points.ncols() + 1)?;
        all.slice_mut(s![.., ..points.ncols()]).assign(&points);
        let (values, slopes): (Vec<_>, _) = means.iter().map(|&mean| self.regressor(mean)).unzip();
        all.column_mut(points.ncols()).assign(&ndarray::aview1(&values));
        Ok((all, slopes))
    }
}

/// The sites of a level, with what the level below says of them.
#[derive(Debug)]
pub struct Sites {
    /// A row for each, with z as its last column.
    pub points: Array2<f64>,
    /// 1, z, and then the monomials in x of a link's polynomial.
    pub basis: Trend,
    /// A row for each site, with those monomials.
    pub monomials: Matrix,
    /// dz/dg at each.
    pub slopes: Vec<f64>,
    /// The variance of z at each.
    pub variances: Vec<f64>,
    /// Those where z is in doubt, since the level below has no exact run there.
    pub doubtful: Vec<usize>,
    /// The lower triangle of the covariance of z among those.
    covariance: Matrix,
    /// The variance of z that is only rounding.
    rounding: f64,
}

/// 1, z, and the monomials of the numeric inputs that have a factor, each scaled to a range of 2.
fn basis(factors: &[Factor], inputs: usize) -> Trend {
    /// The most inputs that a polynomial of degree 1, and of degree 2, may have.
    const MOST: [usize; 2] = [64, 8];
    let numeric = Vec::from_iter(factors.iter().filter(|factor| !factor.categorical));
    let degree = MOST.iter().filter(|&&most| numeric.len() <= most).count();
    let mut terms = terms_in(degree as u32, &Vec::from_iter(numeric.iter().map(|one| one.input)));
    terms.insert(1, vec![(inputs, 1)]);
    let mut basis = Trend::known(terms.clone(), vec![0.0; terms.len()], inputs + 1);
    for &&Factor { input, scale, centre, unit, .. } in &numeric {
        let [low, high] = [-0.5, 0.5].map(|end| scale.value(centre + end * unit));
        (basis.origin[input], basis.unit[input]) = (low.midpoint(high), (high - low) / 2.0);
    }
    basis
}

impl Sites {
    /// Asks the level below about some points, whose inputs that vary have the given factors.
    pub fn new(
        exec: &Exec,
        (coarse, factors): (&Coarse, &[Factor]),
        sites: ArrayView2<f64>,
    ) -> Result<Self> {
        let (count, below) = (sites.nrows(), &coarse.surrogate);
        let (means, sds) = below.means_and_sds(exec, sites, false)?;
        let ((points, slopes), least) = (coarse.augment(sites, &means)?, 4.0 * below.resolution());
        let doubtful = Vec::from_iter((0..count).filter(|&i| sds[i] * sds[i] > least));
        let mut covariance = Matrix::zeros(0, 0)?;
        if !doubtful.is_empty() {
            let own = sites.select(ndarray::Axis(0), &doubtful);
            let latent = below.joint(exec, own.view())?.covariance(exec)?;
            covariance = Matrix::from_fn(own.nrows(), own.nrows(), |a, b| {
                slopes[doubtful[a]] * slopes[doubtful[b]] * latent[(a, b)]
            })?;
        }
        let variances = sds.iter().zip(&slopes).map(|(sd, slope)| (sd * slope).powi(2)).collect();
        let rounding = least * dot(&slopes, &slopes) / count as f64;
        let basis = basis(factors, sites.ncols());
        let monomial = |i, j| basis.term(j + 2, points.row(i));
        let monomials = Matrix::from_fn(count, basis.terms.len() - 2, monomial)?;
        Ok(Self { points, basis, monomials, slopes, variances, doubtful, covariance, rounding })
    }

    /// z at each.
    pub fn regressors(&self) -> Vec<f64> {
        self.points.column(self.points.ncols() - 1).to_vec()
    }

    /// The lower triangle of a kernel among them.
    pub fn correlations(&self, exec: &Exec, kernel: &Kernel) -> Result<Matrix> {
        let (count, among) = (self.points.nrows(), Correlations::new(kernel, self.points.view())?);
        let mut matrix = Matrix::zeros(padded(count), padded(count))?;
        fill_correlations(exec, kernel, &among, (0, count), &mut matrix)?;
        Ok(matrix)
    }
}

/// f(x) = shift + slope z(x) + p(x) + d(x, z(x)) + the error of the level below, in latent units.
#[derive(Clone, Debug)]
pub struct Link {
    /// Its share of an average.
    pub weight: f64,
    /// The covariance of d. Its first part has every input that varies, and not z.
    pub kernel: Kernel,
    /// The prior mean of the slope.
    pub slope: f64,
    /// Its prior variance.
    pub slope_variance: f64,
    /// The prior variance of each linear and each quadratic coefficient of the polynomial p.
    pub polynomial: [f64; 2],
    /// The factor on the covariance of z: the mean square of df/dz.
    pub carried: f64,
    /// The noise variance of a run whose relative noise variance is 1.
    pub noise: f64,
}

impl Link {
    /// The prior variance of the coefficient of each of the leading [`Sites::monomials`] that has any.
    pub fn monomial_variances(&self, sites: &Sites) -> Vec<f64> {
        let is_linear = |term: &Term| matches!(term[..], [(_, 1)]);
        let each = sites.basis.terms[2..]
            .iter()
            .map(|term| self.polynomial[usize::from(!is_linear(term))]);
        each.take_while(|&variance| variance > 0.0).collect()
    }

    /// The least that is added to the diagonal of the covariance, so that it can be factorised.
    pub fn floor(&self, sites: &Sites) -> f64 {
        let size = SHIFT_VARIANCE
            + self.slope_variance
            + self.kernel.at_zero()
            + self.monomial_variances(sites).iter().sum::<f64>();
        rounding_floor(sites.points.nrows()) * size + self.carried * sites.rounding
    }

    /// The factor of the covariance of the sites' means, given their [`Sites::correlations`]; none
    /// if that is not positive definite.
    pub fn factorize(
        &self,
        exec: &Exec,
        (sites, pooled): (&Sites, &[Pooled]),
        mut matrix: Matrix,
        floor: f64,
    ) -> Result<Option<Cholesky>> {
        let z = sites.regressors();
        for (j, site) in pooled.iter().enumerate() {
            let (column, own) = (&mut matrix.column_mut(j)[j..], self.slope_variance * z[j]);
            column.iter_mut().zip(&z[j..]).for_each(|(sum, z)| *sum += SHIFT_VARIANCE + own * z);
            column[0] += (self.noise * site.noise).max(floor);
        }
        for (term, variance) in self.monomial_variances(sites).into_iter().enumerate() {
            let own = sites.monomials.column(term);
            (0..z.len()).for_each(|j| {
                add_scaled(&mut matrix.column_mut(j)[j..z.len()], variance * own[j], &own[j..])
            });
        }
        for (b, &j) in sites.doubtful.iter().enumerate() {
            let (column, own) = (matrix.column_mut(j), &sites.covariance.column(b)[b..]);
            let each = sites.doubtful[b..].iter().zip(own);
            each.for_each(|(&i, value)| column[i] += self.carried * value);
        }
        let mut cholesky = Cholesky::holding(matrix, z.len());
        Ok(cholesky.factorize(exec)?.then_some(cholesky))
    }

    /// The sites' means, less the prior's.
    pub fn residuals(&self, (sites, pooled): (&Sites, &[Pooled])) -> Vec<f64> {
        pooled.iter().zip(sites.regressors()).map(|(site, z)| site.mean - self.slope * z).collect()
    }

    /// -2 log L of the runs in latent units.
    pub fn deviance(&self, runs: (&Sites, &[Pooled]), cholesky: &Cholesky) -> f64 {
        let mut whitened = self.residuals(runs);
        cholesky.whiten(&mut whitened);
        let repeated = runs.1.iter().filter(|site| site.repeats > 0.0);
        let scatter = repeated.map(|site| {
            site.repeats * (TAU * self.noise).ln()
                + site.log_determinant
                + site.scatter / self.noise
        });
        let constant = whitened.len() as f64 * TAU.ln();
        constant + cholesky.log_determinant() + dot(&whitened, &whitened) + scatter.sum::<f64>()
    }
}

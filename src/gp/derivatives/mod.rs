//! Conditioning on values and derivatives together: gradient-enhanced kriging, in its direct form.
//!
//! The observations are listed site by site: its value, then those derivatives that are known, in
//! the coordinates that the kernel sees. An unknown mean is one more unit of prior variance.

mod likelihood;
mod pair;

use crate::data::zeros;
use crate::error::Result;
use crate::gp::kernel::{Factor, Part};
use crate::gp::noise::Pooled;
use crate::gp::{Hyper, Observed};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{Cholesky, add_product};
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::dot;
pub use likelihood::{Coordinate, Evaluated};
use ndarray::{Array2, ArrayView1, ArrayView2, s};
use pair::Pair;
pub use pair::in_square;
pub use pair::{SMOOTH, Values};
use std::ops::Range;

/// The most values and derivatives that are conditioned on.
pub const MAX_OBSERVATIONS: usize = 4_000;

/// The prior variance of the mean, over sigma^2.
pub const MEAN_VARIANCE: f64 = 1.0;

/// The hyperparameters of a process whose derivatives are observed.
#[derive(Clone, Debug)]
pub struct Enhancement {
    /// Its kernel of one part, which has no warps, and the noise on the values.
    pub hyper: Hyper,
    /// For each factor, the noise variance of a derivative in ranges, over sigma^2.
    pub noises: Vec<f64>,
}

impl Enhancement {
    /// The kernel's one part.
    pub fn part(&self) -> &Part {
        &self.hyper.kernel.parts[0]
    }
}

/// A point in the coordinates of some factors.
pub fn coordinates(factors: &[Factor], x: ArrayView1<f64>) -> Values {
    factors.iter().map(|factor| factor.in_ranges(x[factor.input])).collect()
}

/// The values and derivatives at some sites.
#[derive(Clone, Debug)]
pub struct Observations {
    /// A row of coordinates for each site.
    sites: Array2<f64>,
    /// Where each site's observations start, and where the last one's end.
    starts: Vec<usize>,
    /// Each observation. A derivative has no noise here.
    pub pooled: Vec<Pooled>,
    /// The factor that each is a derivative in; none for a value.
    pub along: Vec<Option<usize>>,
}

impl Observations {
    /// The first `count` sites of some runs, with a row for each of its latent gradient in the
    /// inputs' own units, and NaN where that is unknown.
    pub fn new(
        observed: &Observed,
        gradients: ArrayView2<f64>,
        factors: &[Factor],
        count: usize,
    ) -> Result<Self> {
        let mut sites = zeros(count, factors.len())?;
        let (mut starts, mut pooled, mut along) = (vec![0], Vec::new(), Vec::new());
        for (site, mut row) in sites.rows_mut().into_iter().enumerate() {
            let x = observed.layout.sites.row(site);
            row.assign(&ndarray::aview1(&coordinates(factors, x)));
            pooled.push(observed.pooled[site]);
            along.push(None);
            for (m, factor) in factors.iter().enumerate().filter(|one| !one.1.categorical) {
                let mean = gradients[(site, factor.input)] / factor.slope(x[factor.input]);
                if mean.is_finite() {
                    pooled.push(Pooled { mean, ..Pooled::default() });
                    along.push(Some(m));
                }
            }
            starts.push(pooled.len());
        }
        Ok(Self { sites, starts, pooled, along })
    }

    /// The number of values and derivatives.
    pub fn size(&self) -> usize {
        self.pooled.len()
    }

    /// The observations of each site, of which the first is its value.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The observations themselves.
    pub fn means(&self) -> Vec<f64> {
        self.pooled.iter().map(|one| one.mean).collect()
    }

    fn site(&self, site: usize) -> &[f64] {
        self.sites.row(site).to_slice().expect("the sites are stored by rows")
    }

    /// Each derivative of a site, with its factor.
    fn derivatives(&self, site: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.starts[site] + 1..self.starts[site + 1];
        rows.clone().zip(self.along[rows].iter().flatten().copied())
    }

    /// What an observation adds to the diagonal of R.
    pub fn diagonal(&self, process: &Enhancement, row: usize) -> f64 {
        let hyper = &process.hyper;
        self.along[row]
            .map_or(hyper.diagonal(&self.pooled[row]), |m| hyper.floor + process.noises[m])
    }

    /// The factor of R, unless that is not positive definite.
    pub fn factorize(&self, exec: &Exec, process: &Enhancement) -> Result<Option<Cholesky>> {
        let (part, count) = (process.part(), self.sites.nrows());
        let (mut cholesky, mut pair) = (Cholesky::new(self.size())?, Pair::new(part));
        let matrix = cholesky.matrix_mut();
        for j in 0..count {
            exec.poll()?;
            for i in j..count {
                pair.set(part, self.site(i), self.site(j));
                let (Pair { k, a, b, v, q, .. }, top) = (&pair, self.starts[i]);
                let column = matrix.column_mut(self.starts[j]);
                column[top] = k + MEAN_VARIANCE;
                self.derivatives(i).for_each(|(row, m)| column[row] = a * v[m]);
                for (place, l) in self.derivatives(j) {
                    let (column, across) = (matrix.column_mut(place), -b * v[l]);
                    column[top] = -a * v[l];
                    for (row, m) in self.derivatives(i) {
                        column[row] = across * v[m] - if m == l { a * q[m] } else { 0.0 };
                    }
                }
            }
        }
        (0..self.size()).for_each(|row| matrix[(row, row)] += self.diagonal(process, row));
        Ok(cholesky.factorize(exec)?.then_some(cholesky))
    }

    /// Writes the correlation of each observation with the function at some coordinates.
    pub fn correlations(&self, part: &Part, at: &[f64], out: &mut [f64]) {
        let mut pair = Pair::new(part);
        for site in 0..self.sites.nrows() {
            pair.set(part, at, self.site(site));
            out[self.starts[site]] = pair.k + MEAN_VARIANCE;
            self.derivatives(site).for_each(|(row, m)| out[row] = -pair.a * pair.v[m]);
        }
    }

    /// The sum of those correlations times some coefficients. Its gradient in the coordinates is
    /// added to `gradient`, unless that is empty.
    pub fn sum(&self, part: &Part, at: &[f64], coefficients: &[f64], gradient: &mut [f64]) -> f64 {
        let (mut pair, mut total) = (Pair::new(part), 0.0);
        for site in 0..self.sites.nrows() {
            pair.set(part, at, self.site(site));
            let (Pair { k, a, b, v, q, .. }, own) = (&pair, coefficients[self.starts[site]]);
            let along: f64 = self.derivatives(site).map(|(row, m)| v[m] * coefficients[row]).sum();
            total += (k + MEAN_VARIANCE) * own - a * along;
            if !gradient.is_empty() {
                gradient.iter_mut().zip(v).for_each(|(sum, v)| *sum += v * (a * own - b * along));
                self.derivatives(site)
                    .for_each(|(row, m)| gradient[m] -= a * q[m] * coefficients[row]);
            }
        }
        total
    }

    /// The error of each observation when its whole site is left out, and for each site the variance
    /// of that error in the function's value, over sigma^2. `weights` is R^-1 times the observations.
    pub fn leave_out(
        &self,
        exec: &Exec,
        (process, cholesky): (&Enhancement, &Cholesky),
        weights: &[f64],
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let mut root = Matrix::zeros(padded(self.size()), padded(self.size()))?;
        cholesky.inverse_transpose(exec, &mut root)?;
        let (mut errors, mut variances) = (weights.to_vec(), Vec::new());
        for block in self.blocks() {
            let (rows, size) =
                (root.view().slice_move(s![block.clone(), block.start..]), block.len());
            let mut precision = Cholesky::new(size)?;
            let matrix = precision.matrix_mut();
            add_product(matrix.view_mut().slice_move(s![..size, ..size]), 1.0, rows, rows.t());
            (0..size).for_each(|j| matrix[(j, j)] *= 1.0 + 1e-13);
            crate::error::ensure!(
                precision.factorize(exec)?,
                Numerical,
                "a run cannot be left out"
            );
            precision.solve(&mut errors[block.clone()]);
            let mut first = Vec::from_iter((0..size).map(|j| f64::from(j == 0)));
            precision.whiten(&mut first);
            variances.push((dot(&first, &first) - self.diagonal(process, block.start)).max(0.0));
        }
        Ok((errors, variances))
    }
}

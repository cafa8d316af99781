//! Where runs fail: a Gaussian-process classifier, solved by expectation propagation.
//!
//! A run fails where a latent function plus noise is above 0. With no noise the edge is sharp, as
//! that of a solver's stability; with much, failures are chance, as a lost node's. The length
//! scales and the noise maximise the evidence under a weak prior (Rasmussen and Williams 2006,
//! algorithms 3.5, 3.6 and 5.2).

use crate::data::Layout;
use crate::error::{Result, ensure};
use crate::fit::is_even_in_logs;
use crate::gp::derivatives::in_square;
use crate::gp::kernel::{Factor, Profile};
use crate::inputs::normal::{normal_cdf, normal_log_cdf, normal_log_density};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{Cholesky, add_product};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{Array2, ArrayView1};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// The most runs that it is conditioned on, and the most that its hyperparameters are sought on.
const MOST_RUNS: usize = 600;
const MOST_SEARCHED: usize = 200;
/// The prior mean and sd of the log of the noise variance, and its range. The kernel's is 1.
const NOISE_PRIOR: (f64, f64) = (-7.0, 4.0);
const NOISE_RANGE: (f64, f64) = (-16.0, 5.0);

/// The chance that a run fails, at any point.
#[derive(Debug)]
pub struct Classifier {
    /// The inputs that vary, with their length scales.
    factors: Vec<Factor>,
    noise: f64,
    /// A row for each run, with its coordinate in each factor.
    places: Array2<f64>,
    /// 1 for a run that failed, and -1 for the others.
    labels: Vec<f64>,
    /// The precision of each run's Gaussian site, and that times its mean.
    sites: Vec<(f64, f64)>,
    /// The factor of I + S K S, where S holds the roots of those precisions.
    cholesky: Cholesky,
    /// The weights of the kernel in the latent mean.
    weights: Vec<f64>,
    /// The odds of failure among all the runs, over those among the runs that it has.
    odds: f64,
}

/// Matern 5/2 plus a constant, and its derivative in the squared distance.
fn kernel(square: f64) -> (f64, f64) {
    let [value, slope, ..] = in_square(Profile::Matern52, square);
    (1.0 + value, slope)
}

fn place(factor: &Factor, x: f64) -> f64 {
    if factor.categorical { x } else { factor.in_ranges(x) }
}

fn gap(factor: &Factor, a: f64, b: f64) -> f64 {
    (if factor.categorical { f64::from(a != b) } else { a - b }) / factor.length
}

impl Classifier {
    /// Fits it to runs of which the rising rows `failed` did so. Some must have, and some not.
    pub fn fit(exec: &Exec, layout: &Layout, failed: &[usize]) -> Result<Self> {
        let varying = layout.inputs.iter().enumerate().filter(|(_, input)| !input.is_constant());
        let factor = |(k, input)| match is_even_in_logs(layout, k) {
            true => Factor::logarithmic(k, input),
            false => Factor::new(k, input),
        };
        let mut factors = Vec::from_iter(varying.map(factor));
        // Distances grow as the root of the number of inputs.
        let length = 0.5 * (factors.len() as f64).sqrt();
        factors.iter_mut().for_each(|factor| factor.length = length);
        let mut own = Self::start((layout, failed), MOST_SEARCHED, factors, NOISE_PRIOR.0.exp())?;
        own.search(exec, length.ln())?;
        if own.labels.len() < layout.x.nrows() {
            own = Self::start((layout, failed), MOST_RUNS, own.factors, own.noise)?;
        }
        own.propagate(exec, 6)?;
        Ok(own)
    }

    /// No sites yet, on up to `most` runs: a fair sample of each kind, and no fewer of the rare one.
    fn start(
        (layout, failed): (&Layout, &[usize]),
        most: usize,
        factors: Vec<Factor>,
        noise: f64,
    ) -> Result<Self> {
        let mut rows = Vec::from_iter(0..layout.x.nrows());
        rows.sort_by_key(|&row| layout.site_of_run[row]);
        let (mut bad, mut good): (Vec<usize>, Vec<usize>) =
            rows.into_iter().partition(|row| failed.binary_search(row).is_ok());
        let odds = bad.len() as f64 / good.len() as f64;
        bad.truncate(most - good.len().min(most / 2));
        good.truncate(most - bad.len());
        let rows = [&bad[..], &good].concat();
        let at = |(i, k): (usize, usize)| place(&factors[k], layout.x[(rows[i], factors[k].input)]);
        Ok(Self {
            places: Array2::from_shape_fn((rows.len(), factors.len()), at),
            labels: (0..rows.len()).map(|i| if i < bad.len() { 1.0 } else { -1.0 }).collect(),
            sites: vec![(0.0, 0.0); rows.len()],
            cholesky: Cholesky::new(rows.len())?,
            weights: Vec::new(),
            odds: odds * good.len() as f64 / bad.len() as f64,
            factors,
            noise,
        })
    }

    fn gaps(&self, run: usize, place: ArrayView1<f64>) -> impl Iterator<Item = f64> {
        (self.factors.iter().enumerate()).map(move |(k, f)| gap(f, place[k], self.places[(run, k)]))
    }

    fn kernel(&self, run: usize, place: ArrayView1<f64>) -> (f64, f64) {
        kernel(self.gaps(run, place).map(|gap| gap * gap).sum())
    }

    /// Multiplies by L^-1 S.
    fn whiten(&self, values: &mut [f64]) {
        values.iter_mut().zip(&self.sites).for_each(|(value, site)| *value *= site.0.sqrt());
        self.cholesky.whiten(values);
    }

    /// The transpose of [`Self::whiten`]. The two together solve with K + S^-2.
    fn unwhiten(&self, values: &mut [f64]) {
        self.cholesky.back_substitute(values);
        values.iter_mut().zip(&self.sites).for_each(|(value, site)| *value *= site.0.sqrt());
    }

    /// Finds the factor and the weights that the present sites give.
    fn condition(&mut self, exec: &Exec, prior: &Matrix) -> Result<()> {
        let count = self.labels.len();
        self.cholesky = Cholesky::new(count)?;
        for (i, j) in (0..count).flat_map(|j| (j..count).map(move |i| (i, j))) {
            self.cholesky.matrix_mut()[(i, j)] =
                f64::from(i == j) + (self.sites[i].0 * self.sites[j].0).sqrt() * prior[(i, j)];
        }
        ensure!(self.cholesky.factorize(exec)?, Internal, "the model of failures is singular");
        // The weights are (K + S^-2)^-1 times the sites' means.
        let scaled = |site: &(f64, f64)| if site.0 > 0.0 { site.1 / site.0 } else { 0.0 };
        let mut weights = Vec::from_iter(self.sites.iter().map(scaled));
        self.whiten(&mut weights);
        self.unwhiten(&mut weights);
        self.weights = weights;
        Ok(())
    }

    /// Matches each site in turn to the moments of its cavity, cut off at 0.
    fn propagate(&mut self, exec: &Exec, sweeps: usize) -> Result<()> {
        let count = self.labels.len();
        let prior = Matrix::from_fn(count, count, |i, j| {
            self.kernel(i, self.places.row(j)).0 + if i == j { self.noise } else { 0.0 }
        })?;
        self.condition(exec, &prior)?;
        for _ in 0..sweeps {
            let (mut half, mut covariance) =
                (Matrix::from_view(prior.view())?, Matrix::from_view(prior.view())?);
            (0..count).for_each(|j| self.whiten(half.column_mut(j)));
            add_product(covariance.view_mut(), -1.0, half.view().t(), half.view());
            let mut means = Vec::from_iter((0..count).map(|j| dot(prior.column(j), &self.weights)));
            for i in 0..count {
                exec.poll()?;
                let (own, (precision, shift)) = (covariance[(i, i)], self.sites[i]);
                let variance = (own.recip() - precision).recip();
                if !(own > 0.0 && variance > 0.0 && variance.is_finite()) {
                    continue;
                }
                let (mean, sd) = (variance * (means[i] / own - shift), variance.sqrt());
                let z = self.labels[i] * mean / sd;
                let rate = normal_log_cdf(z).1;
                let left = variance * (1.0 - rate * (rate + z)).clamp(1e-4, 1.0);
                let matched = mean + self.labels[i] * sd * rate;
                self.sites[i] = (left.recip() - variance.recip(), matched / left - mean / variance);
                let column = covariance.column(i).to_vec();
                let step = (matched - means[i]) / own;
                add_scaled(&mut means, step, &column);
                for (j, entry) in column.iter().enumerate() {
                    add_scaled(covariance.column_mut(j), entry * (left / own - 1.0) / own, &column);
                }
            }
            self.condition(exec, &prior)?;
        }
        Ok(())
    }

    /// The gradient of the log evidence in the log length scales, and then in the log noise.
    fn evidence_gradient(&self) -> Vec<f64> {
        let (count, last) = (self.labels.len(), self.factors.len());
        let mut gradient = vec![0.0; last + 1];
        for j in 0..count {
            let mut inverse = vec![0.0; count];
            inverse[j] = 1.0;
            self.whiten(&mut inverse);
            self.unwhiten(&mut inverse);
            let weight = |i: usize| self.weights[i] * self.weights[j] - inverse[i];
            gradient[last] += 0.5 * self.noise * weight(j);
            for i in 0..j {
                let rate = -2.0 * weight(i) * self.kernel(i, self.places.row(j)).1;
                for (sum, gap) in gradient.iter_mut().zip(self.gaps(i, self.places.row(j))) {
                    *sum += rate * gap * gap;
                }
            }
        }
        gradient
    }

    /// Climbs by the signs of the gradient (Rprop), which needs no value of the evidence and so lets
    /// the sites settle on the way. Each log length is normal about `centre`, with an sd of 1.
    fn search(&mut self, exec: &Exec, centre: f64) -> Result<()> {
        /// Enough for a hyperparameter to cross its prior, and then to halve its step a little.
        const STEPS: usize = 14;
        let mut steps = vec![(0.4, 0.0); self.factors.len()];
        steps.push((1.5, 0.0));
        self.propagate(exec, 2)?;
        for _ in 0..STEPS {
            for (k, slope) in self.evidence_gradient().into_iter().enumerate() {
                let (value, (mean, sd), (low, high)) = match self.factors.get_mut(k) {
                    Some(factor) => (&mut factor.length, (centre, 1.0), (-7.0, 7.0)),
                    None => (&mut self.noise, NOISE_PRIOR, NOISE_RANGE),
                };
                let sign = (slope - (value.ln() - mean) / (sd * sd)).signum();
                let (size, before) = steps[k];
                steps[k] = (if sign * before < 0.0 { 0.5 * size } else { size }, sign);
                *value = (value.ln() + sign * steps[k].0).clamp(low, high).exp();
            }
            self.propagate(exec, 1)?;
        }
        Ok(())
    }

    /// The normal score of the chance of failure among the runs that it has, and any gradient of it.
    pub fn score(&self, x: ArrayView1<f64>, gradient: Option<&mut [f64]>) -> f64 {
        let at = ndarray::Array1::from_iter(self.factors.iter().map(|f| place(f, x[f.input])));
        let (mut cross, rates): (Vec<f64>, Vec<f64>) =
            (0..self.labels.len()).map(|run| self.kernel(run, at.view())).unzip();
        let mean = dot(&cross, &self.weights);
        self.whiten(&mut cross);
        let sd = ((kernel(0.0).0 - dot(&cross, &cross)).max(0.0) + self.noise).sqrt();
        if let Some(gradient) = gradient {
            gradient.fill(0.0);
            self.unwhiten(&mut cross);
            for (run, rate) in rates.into_iter().enumerate() {
                let pull = 2.0 * rate * (self.weights[run] + mean * cross[run] / (sd * sd)) / sd;
                for (f, gap) in self.factors.iter().zip(self.gaps(run, at.view())) {
                    if !f.categorical {
                        let chain = f.scale.slope(x[f.input]) / (f.unit * f.length);
                        gradient[f.input] += pull * gap * chain;
                    }
                }
            }
        }
        mean / sd
    }

    /// The chance that a run at a point fails, and any gradient of it.
    pub fn chance(&self, x: ArrayView1<f64>, mut gradient: Option<&mut [f64]>) -> f64 {
        let z = self.score(x, gradient.as_deref_mut());
        let (own, density) = (normal_cdf(z), normal_log_density(z).exp());
        let whole = self.odds * own + normal_cdf(-z);
        gradient.into_iter().flatten().for_each(|g| *g *= density * self.odds / (whole * whole));
        self.odds * own / whole
    }

    /// The operations at one point.
    pub fn work(&self) -> f64 {
        (self.labels.len() * (self.labels.len() + 60 + 6 * self.factors.len())) as f64
    }
}

/// The classifiers of one table, which are fitted when they are first needed.
#[derive(Debug, Default)]
pub struct Failures(Mutex<BTreeMap<Vec<usize>, Arc<Classifier>>>);

impl Failures {
    /// The classifier for which the rising rows `failed` did so, unless none or all did.
    pub fn of(
        &self,
        exec: &Exec,
        layout: &Layout,
        failed: &[usize],
    ) -> Result<Option<Arc<Classifier>>> {
        /// The most that are kept, at a few megabytes each.
        const KEPT: usize = 16;
        let all = || self.0.lock().expect("no panic under this lock");
        let known = all().get(failed).cloned();
        if known.is_some() || failed.is_empty() || failed.len() == layout.x.nrows() {
            return Ok(known);
        }
        let fitted = Arc::new(Classifier::fit(exec, layout, failed)?);
        if all().len() < KEPT {
            all().insert(failed.into(), fitted.clone());
        }
        Ok(Some(fitted))
    }
}

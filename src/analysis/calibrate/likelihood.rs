//! The likelihood of the measurements, with the emulator's error and the discrepancy integrated out.
//!
//! At site s the residuals are r_s = F_s w_s + e_s, where e_s is independent from value to value.
//! The columns of F_s are the shapes of the emulator's errors and of the discrepancy. Their
//! coefficients w_s are standard normal, and each is correlated from site to site. Once it is
//! divided by the sd of e_s, a site with more values than shapes is reduced to the triangle of the
//! QR decomposition of F_s, so the cost of a long curve is linear in its length.

use super::channels::Channel;
use super::errors::{Errors, LEAST_SD, Sizes, distance};
use super::measurements::Measurements;
use super::simulator::{Forecast, Linearised, Simulator, View};
use crate::data::{Input, zeros};
use crate::error::{Result, ensure};
use crate::inputs::Law;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{Cholesky, STRIP, add_product};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{Array2, ArrayView2, s};

/// The greatest order of the covariance of the reduced measurements.
pub const MAX_ORDER: usize = 2000;
/// The points that are predicted in one task, if they are of more than one particle: enough for
/// the kernels to take a vector of points at a time, while the fewest chains still make four tasks.
const BATCH: usize = 5 * STRIP;

/// Some channels, ready to be predicted.
pub struct Reading {
    view: View,
    /// The shapes of the discrepancy.
    shapes: Matrix,
}

/// Settings at which the coefficients are wanted: the sites, and then any others.
pub struct Places {
    points: Array2<f64>,
    /// From each to each site.
    distances: Matrix,
}

/// The posterior's parts, as functions of the scores of the inferred inputs and then of the errors.
pub struct Likelihood<'a> {
    pub simulator: &'a Simulator<'a>,
    pub data: &'a Measurements,
    /// The prior of the inferred inputs.
    pub law: &'a Law,
    pub errors: Errors,
    /// What is measured at each site.
    readings: Vec<Reading>,
    sites: Places,
}

/// One particle, at some [`Places`].
pub struct Particle<'a> {
    sizes: Sizes,
    forecast: &'a Forecast,
    /// Its first point in the forecast.
    first: usize,
    /// The correlations of the coefficients of each score, of a remainder, and of the discrepancy.
    correlations: (&'a [Matrix], Option<Matrix>, Option<Matrix>),
}

/// How well a particle explains the measurements.
#[derive(Clone, Copy, Default)]
pub struct Misfit {
    /// The squared Mahalanobis length of the residuals of the cells' means.
    pub chi_square: f64,
    /// The rest of -2 log L, but for a constant.
    penalty: f64,
}

impl Misfit {
    const IMPOSSIBLE: Self = Self { chi_square: f64::INFINITY, penalty: 0.0 };

    pub fn log_likelihood(self) -> f64 {
        let sum = self.chi_square + self.penalty;
        if sum.is_finite() { -0.5 * sum } else { f64::NEG_INFINITY }
    }
}

/// The reduced measurements of all the sites, solved.
pub struct Solved {
    pub misfit: Misfit,
    /// The shapes, and a last column of the residuals.
    pub columns: Matrix,
    pub site_of_row: Vec<usize>,
    /// The factor L of the residuals' covariance, and L^-1 times the residuals.
    pub factor: Cholesky,
    pub whitened: Vec<f64>,
}

/// The factor of F'F, plus `ridge` on the diagonal of all but its last column.
fn gram_factor(exec: &Exec, columns: &Matrix, ridge: f64) -> Result<Option<Cholesky>> {
    let order = columns.cols();
    let mut factor = Cholesky::new(order)?;
    let gram = factor.matrix_mut();
    let corner = gram.view_mut().slice_move(s![..order, ..order]);
    add_product(corner, 1.0, columns.view().t(), columns.view());
    for k in 0..order {
        // The columns may be dependent, so the diagonal must outweigh the product's rounding.
        gram[(k, k)] += 1e-13 * gram[(k, k)] + 1e-13 + if k + 1 < order { ridge } else { 0.0 };
    }
    Ok(factor.factorize(exec)?.then_some(factor))
}

impl Particle<'_> {
    /// The correlations between places and sites of the coefficient of a shape, where
    /// the first `emulated` are the emulator's. There are none if there is only one place.
    pub fn correlations(&self, shape: usize, emulated: usize) -> Option<&Matrix> {
        let (scores, remainder, discrepancy) = &self.correlations;
        if shape < emulated {
            scores.get(shape).or(remainder.as_ref())
        } else {
            discrepancy.as_ref()
        }
    }
}

impl<'a> Likelihood<'a> {
    pub fn new(
        (simulator, data, law): (&'a Simulator<'a>, &'a Measurements, &'a Law),
        errors: Errors,
    ) -> Result<Self> {
        let width = simulator.width() + errors.width();
        let order: usize = data.cells.iter().map(|cells| cells.len().min(width)).sum();
        ensure!(
            order <= MAX_ORDER,
            TooLarge,
            "{} distinct settings leave {order} correlated values, and the limit is {MAX_ORDER}: \
             round the settings so that near ones become repeats",
            data.cells.len()
        );
        let sites = Places::new(&simulator.outputs[0].runs.inputs, data, data.sites.clone())?;
        let mut this = Self { simulator, data, law, errors, readings: Vec::new(), sites };
        for cells in &data.cells {
            let channels = Vec::from_iter(cells.iter().map(|cell| &data.channels[cell.channel]));
            this.readings.push(this.reading(&channels)?);
        }
        Ok(this)
    }

    /// The number of scores.
    pub fn size(&self) -> usize {
        self.law.len() + self.errors.size()
    }

    /// The number of shapes.
    pub fn width(&self) -> usize {
        self.simulator.width() + self.errors.width()
    }

    pub fn reading(&self, channels: &[&Channel]) -> Result<Reading> {
        Ok(Reading { view: self.simulator.view(channels)?, shapes: self.errors.shapes(channels)? })
    }

    /// The inferred inputs of some particles, a row each.
    pub fn inputs(&self, particles: &[Vec<f64>]) -> Result<Array2<f64>> {
        let mut scores = zeros(particles.len(), self.law.len())?;
        scores.indexed_iter_mut().for_each(|((i, k), score)| *score = particles[i][k]);
        self.law.points(scores.view())
    }

    /// The operations for one particle at so many places.
    fn work(&self, places: usize) -> f64 {
        let scores: f64 = self.simulator.scores().iter().map(|one| one.surrogate.work(true)).sum();
        places as f64 * (scores + 2e4)
            + (self.data.all_cells().count() * self.width().pow(2)) as f64
    }

    /// Applies a task to each particle, in batches that threads share.
    pub fn map<T: Send>(
        &self,
        exec: &Exec,
        (particles, places): (&[Vec<f64>], &Places),
        task: impl Fn(&Exec, &Particle) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (size, sites) = (places.points.nrows(), self.data.sites.nrows());
        let batches = particles.chunks((BATCH / size).max(1));
        let found = exec.map(self.work(size) * particles.len() as f64, batches, |batch| {
            let (inputs, mut points) =
                (self.inputs(batch)?, zeros(batch.len() * size, places.points.ncols())?);
            for (i, mut point) in points.outer_iter_mut().enumerate() {
                point.assign(&places.points.row(i % size));
                self.data
                    .inferred
                    .iter()
                    .zip(inputs.row(i / size))
                    .for_each(|(&k, &x)| point[k] = x);
            }
            let (forecast, alone) =
                (self.simulator.forecast(points.view(), (size, sites))?, Exec::new(Some(1), None));
            let each = |(i, z): (usize, &Vec<f64>)| {
                exec.poll()?;
                let (sizes, own) =
                    (self.errors.sizes(&z[self.law.len()..]), &forecast.correlations[i]);
                // What a basis leaves out is taken to be as smooth as its scores are on average.
                let mean = |p, s| own.iter().map(|one| one[(p, s)]).sum::<f64>() / own.len() as f64;
                let kernel = |p, s| sizes.correlation(places.distances[(p, s)]);
                let remainder = (size > 1 && self.simulator.width() > own.len())
                    .then(|| Matrix::from_fn(size, sites, mean));
                let discrepancy = (size > 1 && self.errors.has_discrepancy)
                    .then(|| Matrix::from_fn(size, sites, kernel));
                let correlations = (&own[..], remainder.transpose()?, discrepancy.transpose()?);
                task(
                    &alone,
                    &Particle { sizes, forecast: &forecast, first: i * size, correlations },
                )
            };
            let results = batch.iter().enumerate().map(each).collect::<Result<Vec<T>>>()?;
            exec.advance(batch.len() as f64)?;
            Ok(results)
        })?;
        Ok(found.into_iter().flatten().collect())
    }

    /// The real system at one place before any measurement, with a last column of zeros.
    pub fn linearise(
        &self,
        particle: &Particle,
        reading: &Reading,
        place: usize,
    ) -> Result<Linearised> {
        let (sizes, at) = (&particle.sizes, (particle.forecast, particle.first + place));
        let mut own =
            self.simulator.linearise(&reading.view, at, sizes.factors, self.errors.width() + 1)?;
        for k in 0..self.errors.width() {
            let column = own.columns.column_mut(self.simulator.width() + k);
            add_scaled(column, self.errors.shape_sd(sizes, k), reading.shapes.column(k));
        }
        let fine = self.errors.fine_variance(sizes);
        own.variances.iter_mut().for_each(|variance| *variance += fine);
        Ok(own)
    }

    /// The shapes and the residuals of a site, over the sd of the independent errors; and the part
    /// of -2 log L that comes of those sds and of the repeats.
    fn whiten(&self, particle: &Particle, site: usize) -> Result<(Matrix, f64)> {
        let Linearised { values, variances: mut weights, mut columns } =
            self.linearise(particle, &self.readings[site], site)?;
        let (last, mut penalty, mut product) = (columns.cols() - 1, 0.0, 1.0_f64);
        for (i, cell) in self.data.cells[site].iter().enumerate() {
            let scale = &self.errors.scales[self.data.channels[cell.channel].output];
            let noise = match cell.sd {
                Some(sd) => sd.max(LEAST_SD * scale.unit).powi(2),
                None => {
                    let each = particle.sizes.noise_variance(scale, values[i]);
                    if cell.count > 1.0 {
                        let relative = each / (scale.unit * scale.unit);
                        penalty += (cell.count - 1.0) * relative.ln() + cell.scatter.powi(2) / each;
                    }
                    each / cell.count
                }
            };
            weights[i] = (weights[i] + noise).sqrt().recip();
            // One logarithm serves many weights.
            product *= weights[i] * scale.unit;
            if !(1e-100..1e100).contains(&product) {
                (penalty, product) = (penalty - 2.0 * product.ln(), 1.0);
            }
            columns[(i, last)] = cell.mean - values[i];
        }
        for k in 0..=last {
            columns.column_mut(k).iter_mut().zip(&weights).for_each(|(entry, w)| *entry *= w);
        }
        Ok((columns, penalty - 2.0 * product.ln()))
    }

    /// Reduces the measurements and factorises their covariance, unless that is past doubles.
    pub fn solve(&self, exec: &Exec, particle: &Particle) -> Result<Option<Solved>> {
        let (width, mut misfit) = (self.width(), Misfit::default());
        let heights = self.data.cells.iter().map(|cells| cells.len().min(width));
        let (mut columns, mut site_of_row) = (Matrix::zeros(heights.sum(), width + 1)?, Vec::new());
        for site in 0..self.readings.len() {
            let ((own, penalty), first) = (self.whiten(particle, site)?, site_of_row.len());
            misfit.penalty += penalty;
            site_of_row.resize(first + own.rows().min(width), site);
            if own.rows() <= width {
                (0..=width).for_each(|k| {
                    columns.column_mut(k)[first..][..own.rows()].copy_from_slice(own.column(k))
                });
                continue;
            }
            let Some(factor) = gram_factor(exec, &own, 0.0)? else { return Ok(None) };
            for i in 0..width {
                (i..=width).for_each(|k| columns[(first + i, k)] = factor.matrix()[(k, i)]);
            }
            misfit.chi_square += factor.matrix()[(width, width)].powi(2);
        }
        // Rounding may leave the emulator's correlations indefinite, so they are shrunk if need be.
        for shrunk in [1.0, 0.99, 0.0] {
            let mut factor = self.covariance(particle, (&columns, &site_of_row), shrunk)?;
            if factor.factorize(exec)? {
                let mut whitened = columns.column(width).to_vec();
                factor.whiten(&mut whitened);
                misfit.chi_square += dot(&whitened, &whitened);
                misfit.penalty += factor.log_determinant();
                return Ok(Some(Solved { misfit, columns, site_of_row, factor, whitened }));
            }
        }
        Ok(None)
    }

    /// I + F C F', where the correlations C between distinct sites are multiplied by `shrunk`.
    fn covariance(
        &self,
        particle: &Particle,
        (columns, site_of_row): (&Matrix, &[usize]),
        shrunk: f64,
    ) -> Result<Cholesky> {
        let (order, width) = (site_of_row.len(), self.width());
        let (mut factor, mut scaled) = (Cholesky::new(order)?, Matrix::zeros(order, width)?);
        let (covariance, mut first) = (factor.matrix_mut(), 0);
        for rows in site_of_row.chunk_by(|a, b| a == b) {
            let end = first + rows.len();
            for k in 0..width {
                let (to, from) = (scaled.column_mut(k), columns.column(k));
                to[first..end].copy_from_slice(&from[first..end]);
                if let Some(all) = particle.correlations(k, self.simulator.width()) {
                    let own = all.column(rows[0]);
                    (end..order).for_each(|i| to[i] = shrunk * own[site_of_row[i]] * from[i]);
                }
            }
            if rows.len() == 1 {
                let out = &mut covariance.column_mut(first)[first..order];
                (0..width)
                    .for_each(|k| add_scaled(out, columns[(first, k)], &scaled.column(k)[first..]));
            } else {
                add_product(
                    covariance.view_mut().slice_move(s![first..order, first..end]),
                    1.0,
                    scaled.view().slice(s![first.., ..]),
                    columns.view().slice(s![first..end, ..width]).t(),
                );
            }
            first = end;
        }
        (0..order).for_each(|i| covariance[(i, i)] += 1.0);
        Ok(factor)
    }

    fn misfit(&self, exec: &Exec, particle: &Particle) -> Result<Misfit> {
        let width = self.width();
        if self.readings.len() > 1 || self.data.cells[0].len() <= width {
            return Ok(self.solve(exec, particle)?.map_or(Misfit::IMPOSSIBLE, |own| own.misfit));
        }
        // For one long curve, Woodbury's identity gives both terms from the factor of I + F'F.
        let (columns, penalty) = self.whiten(particle, 0)?;
        Ok(gram_factor(exec, &columns, 1.0)?.map_or(Misfit::IMPOSSIBLE, |factor| {
            let chi_square = factor.matrix()[(width, width)].powi(2);
            Misfit { chi_square, penalty: penalty + factor.log_determinant() - chi_square.ln() }
        }))
    }

    /// The misfit of each particle.
    pub fn misfits(&self, exec: &Exec, particles: &[Vec<f64>]) -> Result<Vec<Misfit>> {
        self.map(exec, (particles, &self.sites), |exec, particle| self.misfit(exec, particle))
    }

    /// The log likelihood of each particle.
    pub fn logs(&self, exec: &Exec, particles: &[Vec<f64>]) -> Result<Vec<f64>> {
        Ok(self.misfits(exec, particles)?.into_iter().map(Misfit::log_likelihood).collect())
    }

    /// The sites and then those of some points that are not sites, and the place of each point.
    pub fn places(&self, points: ArrayView2<f64>) -> Result<(Places, Vec<usize>)> {
        let (mut all, mut places) = (self.data.sites.clone(), Vec::new());
        for point in points.rows() {
            places.push(all.outer_iter().position(|row| row == point).unwrap_or(all.nrows()));
            if places[places.len() - 1] == all.nrows() {
                all.push_row(point).expect("it has the model's columns");
            }
        }
        Ok((Places::new(&self.simulator.outputs[0].runs.inputs, self.data, all)?, places))
    }
}

impl Places {
    fn new(inputs: &[Input], data: &Measurements, points: Array2<f64>) -> Result<Self> {
        let apart = |p, s| distance(inputs, &data.set, points.row(p), data.sites.row(s));
        Ok(Self { distances: Matrix::from_fn(points.nrows(), data.sites.nrows(), apart)?, points })
    }
}

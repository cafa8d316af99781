//! All the outputs of a curve at new points, from one prediction of each component.

use super::{Curves, MAX_COMPONENTS, bands};
use crate::data::zeros;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::{Matrix, try_zeros};
use crate::numeric::simd::add_scaled;
use crate::surrogate::{Block, Gradients};
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use std::ops::Range;

impl Curves {
    /// A column for each of some outputs: the sum of the components' columns, each times the
    /// `weight` of its loading.
    pub fn combine(
        &self,
        band: Range<usize>,
        columns: &Matrix,
        weight: impl Fn(f64) -> f64,
    ) -> Result<Matrix> {
        let loading = |k, j| weight(self.basis.loadings[(band.start + j, k)]);
        let weights = Matrix::from_fn(columns.cols(), band.len(), loading)?;
        let mut sums = Matrix::zeros(columns.rows(), band.len())?;
        add_product(sums.view_mut(), 1.0, columns.view(), weights.view());
        Ok(sums)
    }

    /// The mean of each score, with a row for each point.
    pub fn score_means(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Matrix> {
        let mut means = Matrix::zeros(points.nrows(), self.components.len())?;
        for (k, component) in self.components.iter().enumerate() {
            let block = Block { mean: Some(means.column_mut(k)), ..Block::at(points.view()) };
            component.predict(exec, false, block)?;
        }
        Ok(means)
    }

    /// The values of one output, given a row of scores for each.
    pub fn output_at(&self, output: usize, scores: &Matrix) -> Vec<f64> {
        let (mut values, response) = (vec![0.0; scores.rows()], self.basis.responses[output]);
        for k in 0..scores.cols() {
            add_scaled(&mut values, self.basis.loadings[(output, k)], scores.column(k));
        }
        response.to_outputs(&mut values);
        values
    }

    /// Writes the means, as points by outputs, if that takes no allocation or lock.
    pub fn write_quick_means(&self, points: ArrayView2<f64>, means: &mut [f64]) -> Option<()> {
        const BAND: usize = 256;
        let (count, mut scores) = (points.nrows(), [0.0; MAX_COMPONENTS]);
        for (i, x) in points.rows().into_iter().enumerate() {
            for (score, component) in scores.iter_mut().zip(self.components.iter()) {
                *score = component.quick_mean(x)?;
            }
            for (first, responses) in (0..).step_by(BAND).zip(self.basis.responses.chunks(BAND)) {
                let latents = &mut [0.0; BAND][..responses.len()];
                for (k, &score) in scores[..self.components.len()].iter().enumerate() {
                    add_scaled(
                        latents,
                        score,
                        &self.basis.loadings.column(k)[first..][..responses.len()],
                    );
                }
                for (j, (response, &latent)) in responses.iter().zip(&*latents).enumerate() {
                    means[i + count * (first + j)] = response.output(latent);
                }
            }
        }
        Some(())
    }

    /// Writes whichever results have a place. They are the mean, the sd and their gradients, in
    /// which the point varies fastest and the output slowest. `sd_of` is what the sd is of.
    pub fn predict(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        sd_of: Spread,
        mut out: [Option<&mut [f64]>; 4],
    ) -> Result<()> {
        let ((count, inputs), size) = (points.dim(), self.components.len());
        let given = out.each_ref().map(Option::is_some);
        let wanted =
            [true, given[1] || given[3], given[2] || (given[3] && self.is_log()), given[3]];
        let lengths = [count, count, count * inputs, count * inputs];
        // Means, variances, and the gradients of the means and of half the variances.
        let mut parts = Vec::new();
        for (wanted, length) in wanted.into_iter().zip(lengths) {
            parts.push(wanted.then(|| Matrix::zeros(length, size)).transpose()?);
        }
        for (k, component) in self.components.iter().enumerate() {
            let mut own = parts.iter_mut().map(|part| part.as_mut().map(|part| part.column_mut(k)));
            let mut own = [(); 4].map(|()| own.next().flatten());
            sd_of.predict(exec, component, block(points.view(), &mut own))?;
            let [_, sds, _, slopes] = own;
            let sds = sds.unwrap_or_default();
            slopes
                .into_iter()
                .flatten()
                .zip(sds.iter().cycle())
                .for_each(|(slope, sd)| *slope *= sd);
            sds.iter_mut().for_each(|sd| *sd *= *sd);
        }
        let mut tasks = Vec::new();
        for band in bands(self.basis.responses.len(), count) {
            let mut places = out
                .iter_mut()
                .zip(lengths)
                .map(|(rest, length)| rest.as_mut()?.split_off_mut(..length * band.len()));
            let places = [(); 4].map(|()| places.next().flatten());
            tasks.push((band, places));
        }
        let work = (2 * size * count) as f64 * self.basis.responses.len() as f64;
        exec.map(work, tasks, |(band, mut places)| {
            let mut sums = Vec::new();
            for (index, part) in parts.iter().enumerate() {
                let weight =
                    |loading: f64| if index % 2 == 0 { loading } else { loading * loading };
                sums.push(
                    part.as_ref()
                        .map(|part| self.combine(band.clone(), part, weight))
                        .transpose()?,
                );
            }
            for (place, j) in band.enumerate() {
                let mut own =
                    sums.iter_mut().map(|sum| sum.as_mut().map(|sum| sum.column_mut(place)));
                let mut own = [(); 4].map(|()| own.next().flatten());
                let [_, variances, _, slopes] = &mut own;
                let left = match sd_of {
                    Spread::Noise => self.errors.noise_share * self.errors.remainders[j],
                    _ => self.remainder(j, sd_of == Spread::Run),
                };
                to_sds(
                    (variances.as_deref_mut(), slopes.as_deref_mut()),
                    left,
                    self.errors.widenings[j],
                );
                self.basis.responses[j].apply(block(points.view(), &mut own));
                for (to, from) in places.iter_mut().zip(own) {
                    if let Some((to, from)) = to.as_mut().zip(from) {
                        to[place * from.len()..][..from.len()].copy_from_slice(from);
                    }
                }
            }
            Ok(())
        })?;
        Ok(())
    }

    /// The mean and the sd of every output, each with a row for each output.
    pub fn means_and_sds(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<[ndarray::Array2<f64>; 2]> {
        let room = || zeros(self.basis.responses.len(), points.nrows());
        let (mut means, mut sds) = (room()?, room()?);
        if points.nrows() > 0 {
            let out = [means.as_slice_mut(), sds.as_slice_mut(), None, None];
            self.predict(exec, points, Spread::new(include_noise, false), out)?;
        }
        Ok([means, sds])
    }
}

/// What an sd is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// The underlying function.
    Function,
    /// A new run.
    Run,
    /// The noise alone.
    Noise,
}

impl Spread {
    /// That which the options of these names ask for.
    pub fn new(include_noise: bool, noise_only: bool) -> Self {
        match (include_noise, noise_only) {
            (_, true) => Self::Noise,
            (true, _) => Self::Run,
            _ => Self::Function,
        }
    }

    fn predict(self, exec: &Exec, emulator: &Emulator, block: Block) -> Result<()> {
        match self {
            Self::Noise => emulator.predict_noise(exec, block),
            _ => emulator.predict(exec, self == Self::Run, block),
        }
    }
}

/// Points with places for the mean, the sd and their gradients, in which the point varies fastest.
pub(super) fn block<'a>(
    points: ArrayView2<'a, f64>,
    places: &'a mut [Option<&mut [f64]>; 4],
) -> Block<'a> {
    let [mean, sd, of_mean, of_sd] = places.each_mut().map(|place| place.as_deref_mut());
    let shaped = |all| ArrayViewMut2::from_shape(points.dim().f(), all).expect("the sizes agree");
    Block {
        points,
        mean,
        sd,
        gradients: Gradients { mean: of_mean.map(shaped), sd: of_sd.map(shaped) },
    }
}

/// Turns variances, and the gradients of their halves, into sds and their gradients, once a
/// remainder is added and the sd is widened.
pub(super) fn to_sds(
    (variances, slopes): (Option<&mut [f64]>, Option<&mut [f64]>),
    remainder: f64,
    widening: f64,
) {
    let sds = variances.unwrap_or_default();
    sds.iter_mut().for_each(|variance| *variance = (*variance + remainder).sqrt());
    for (slope, &sd) in slopes.into_iter().flatten().zip(sds.iter().cycle()) {
        *slope = if sd > 0.0 { widening * *slope / sd } else { 0.0 };
    }
    sds.iter_mut().for_each(|sd| *sd *= widening);
}

/// Room for the results of a block: its means, sds and their gradients, each if it is wanted.
pub(super) fn room(points: ArrayView2<f64>, wanted: [bool; 4]) -> Result<[Vec<f64>; 4]> {
    let one = |index: usize, cols| try_zeros(points.nrows() * usize::from(wanted[index]), cols);
    Ok([one(0, 1)?, one(1, 1)?, one(2, points.ncols())?, one(3, points.ncols())?])
}

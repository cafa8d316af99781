//! Sample paths that are whole curves.

use super::{Curves, bands};
use crate::data::{copy, sites};
use crate::emulator::Together;
use crate::error::Result;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::dot;
use ndarray::ArrayView2;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use std::ops::Range;

/// The most runs whose remainders are mixed into that of a path.
const MIXED: usize = 512;
/// The normal deviates that are held at a time, in 16 MB.
const HELD: usize = 1 << 21;

/// Paths of the scores, with a column for each.
pub struct ScorePaths {
    /// A row for each point.
    pub means: Matrix,
    /// The same.
    sds: Matrix,
    /// Each path less the mean. The point varies fastest, and then the path.
    pub deviations: Matrix,
}

impl Curves {
    /// Draws `count` paths of the scores.
    pub fn score_paths(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        wanted: (usize, bool),
        random: &mut impl Rng,
    ) -> Result<ScorePaths> {
        let Together { mut means, mut sds, deviates: mut deviations } =
            Together::draw(exec, (&self.components, &self.errors.root), points, wanted, random)?;
        for (k, component) in self.components.iter().enumerate() {
            means
                .column_mut(k)
                .iter_mut()
                .for_each(|mean| *mean = component.response.output(*mean));
            sds.column_mut(k).iter_mut().for_each(|sd| *sd *= component.response.scale);
            let each = deviations.column_mut(k).iter_mut().zip(sds.column(k).iter().cycle());
            each.for_each(|(deviation, sd)| *deviation *= sd);
        }
        Ok(ScorePaths { means, sds, deviations })
    }

    /// For each point and each of some outputs, the factor that gives the sum of the scores'
    /// deviations the sd that a prediction reports, which takes them as independent and widens.
    pub fn path_factors(&self, paths: &ScorePaths, band: Range<usize>) -> Result<Matrix> {
        let (sds, root) = (&paths.sds, &self.errors.root);
        let squares = Matrix::from_fn(sds.rows(), sds.cols(), |i, k| sds[(i, k)].powi(2))?;
        let mut factors = self.combine(band.clone(), &squares, |loading| loading * loading)?;
        for i in 0..sds.rows() {
            let scaled =
                Matrix::from_fn(root.rows(), root.cols(), |l, k| root[(l, k)] * sds[(i, k)])?;
            let mut mixed = Matrix::zeros(root.rows(), band.len())?;
            add_product(mixed.view_mut(), 1.0, scaled.view(), self.basis.band(band.clone()).t());
            for (place, j) in band.clone().enumerate() {
                let drawn = dot(mixed.column(place), mixed.column(place)).max(1e-300);
                factors[(i, place)] =
                    self.errors.widenings[j] * (factors[(i, place)] / drawn).sqrt();
            }
        }
        Ok(factors)
    }

    /// Draws `count` paths, as points by paths by outputs. The remainder of each is a random
    /// mixture of those of the runs, and so has their covariance along the curve.
    pub fn simulate(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        (count, include_noise): (usize, bool),
        random: &mut impl Rng,
        out: &mut [f64],
    ) -> Result<()> {
        let (rows, outputs, size) =
            (points.nrows(), self.basis.responses.len(), points.nrows() * count);
        if size == 0 {
            return Ok(());
        }
        let scores = self.score_paths(exec, points, (count, include_noise), random)?;
        let site_of_point = sites::group(copy(points)?.view());
        let (runs, inflations) = (self.rows(), self.inflations()?);
        let mixed = Vec::from_iter((0..runs.len()).step_by(runs.len().div_ceil(MIXED)));
        // Points that coincide share a remainder, but for its noise.
        let noise = if include_noise { self.errors.noise_share } else { 0.0 };
        let [shared_sd, own_sd] = [1.0 - self.errors.noise_share, noise].map(f64::sqrt);
        for paths in blocks(count, (HELD / (rows * mixed.len())).max(1)) {
            let mut normal = || random.sample::<f64, _>(StandardNormal);
            let shared = Matrix::from_fn(rows * paths.len(), mixed.len(), |_, _| normal())?;
            let draws = Matrix::from_fn(shared.rows(), mixed.len(), |i, run| {
                let own = if noise > 0.0 { own_sd * normal() } else { 0.0 };
                own + shared_sd * shared[(i - i % rows + site_of_point[i % rows], run)]
            })?;
            let first = paths.start * rows;
            let deviations = Matrix::from_fn(draws.rows(), self.basis.size(), |i, k| {
                scores.deviations[(first + i, k)]
            })?;
            let (mut rest, all) = (&mut *out, bands(outputs, runs.len().max(draws.rows() / 16)));
            let tasks = all.map(|band| {
                (rest.split_off_mut(..size * band.len()).expect("the size has been checked"), band)
            });
            let work = (2 * draws.rows() * mixed.len()) as f64 * outputs as f64;
            exec.map(work, tasks, |(out, band)| {
                let left = self.remainders((&runs, &inflations), band.clone())?;
                let mut left =
                    Matrix::from_fn(mixed.len(), band.len(), |i, j| left[(j, mixed[i])])?;
                for (place, j) in band.clone().enumerate() {
                    let squares = dot(left.column(place), left.column(place)).max(1e-300);
                    let scale =
                        self.errors.widenings[j] * (self.errors.remainders[j] / squares).sqrt();
                    left.column_mut(place).iter_mut().for_each(|r| *r *= scale);
                }
                let centres = self.combine(band.clone(), &scores.means, |loading| loading)?;
                let factors = self.path_factors(&scores, band.clone())?;
                let mut errors = self.combine(band.clone(), &deviations, |loading| loading)?;
                for place in 0..band.len() {
                    let moments = centres.column(place).iter().zip(factors.column(place)).cycle();
                    let each = errors.column_mut(place).iter_mut().zip(moments);
                    each.for_each(|(value, (centre, factor))| *value = centre + factor * *value);
                }
                add_product(errors.view_mut(), 1.0, draws.view(), left.view());
                for ((place, j), out) in band.enumerate().zip(out.chunks_mut(size)) {
                    let each = out[first..].iter_mut().zip(errors.column(place));
                    each.for_each(|(out, &latent)| *out = self.basis.responses[j].output(latent));
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

//! Sample paths that are whole curves.

use super::{Curves, bands, inflations};
use crate::data::{copy, sites};
use crate::error::Result;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// The most runs whose remainders are mixed into that of a path.
const MIXED: usize = 512;
/// The normal deviates that are held at a time, in 16 MB.
const HELD: usize = 1 << 21;

impl Curves {
    /// Draws of each score less its mean, in a column for each, in which the point varies fastest.
    pub fn score_deviations(
        &self,
        exec: &Exec,
        (points, means): (ArrayView2<f64>, &Matrix),
        (count, include_noise): (usize, bool),
        random: &mut impl Rng,
    ) -> Result<Matrix> {
        let mut all = Matrix::zeros(points.nrows() * count, self.components.len())?;
        for (k, component) in self.components.iter().enumerate() {
            let paths = ArrayViewMut2::from_shape((points.nrows(), count).f(), all.column_mut(k));
            component.simulate(exec, points, include_noise, random, paths.expect("the sizes agree"))?;
            let each = all.column_mut(k).iter_mut().zip(means.column(k).iter().cycle());
            each.for_each(|(value, mean)| *value -= mean);
        }
        Ok(all)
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
        let (rows, outputs, size) = (points.nrows(), self.basis.responses.len(), points.nrows() * count);
        if size == 0 {
            return Ok(());
        }
        let means = self.score_means(exec, points)?;
        let deviations = self.score_deviations(exec, (points, &means), (count, include_noise), random)?;
        let site_of_point = sites::group(copy(points)?.view());
        let (runs, inflations) = (self.rows(), inflations(self.scores()));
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
            let of_scores = Matrix::from_fn(draws.rows(), means.cols(), |i, k| deviations[(first + i, k)])?;
            let (mut rest, all) = (&mut *out, bands(outputs, runs.len().max(draws.rows())));
            let tasks = all.map(|band| {
                (rest.split_off_mut(..size * band.len()).expect("the size has been checked"), band)
            });
            let work = (2 * draws.rows() * mixed.len()) as f64 * outputs as f64;
            exec.map(work, tasks, |(out, band)| {
                let left = self.remainders((&runs, &inflations), band.clone())?;
                let mut left = Matrix::from_fn(mixed.len(), band.len(), |i, j| left[(j, mixed[i])])?;
                for (place, j) in band.clone().enumerate() {
                    let squares: f64 = left.column(place).iter().map(|r| r * r).sum();
                    let scale = (self.errors.remainders[j] / squares.max(1e-300)).sqrt();
                    left.column_mut(place).iter_mut().for_each(|r| *r *= scale);
                }
                let centres = self.combine(band.clone(), &means, |loading| loading)?;
                let mut errors = self.combine(band.clone(), &of_scores, |loading| loading)?;
                add_product(errors.view_mut(), 1.0, draws.view(), left.view());
                for ((place, j), out) in band.enumerate().zip(out.chunks_mut(size)) {
                    let (response, widening) = (self.basis.responses[j], self.errors.widenings[j]);
                    let each = errors.column(place).iter().zip(centres.column(place).iter().cycle());
                    for (out, (error, centre)) in out[first..].iter_mut().zip(each) {
                        *out = response.output(centre + widening * error);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

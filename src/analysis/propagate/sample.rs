//! Weighted points that stand for the law of the inputs, in the order of their predictions.

use super::proposal::Proposal;
use crate::data::zeros;
use crate::error::{Result, ensure};
use crate::inputs::{Law, Sequence};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::numeric::statistics::norm;
use crate::surrogate::{Block, Surrogate};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::StandardNormal;

/// Independent parts of a sample, whose spread gives its error.
pub const REPLICATES: usize = 16;

/// A surrogate as a function of independent normal scores: those of the inputs, then the noise's.
pub struct Space<'a> {
    pub exec: &'a Exec<'a>,
    pub surrogate: &'a dyn Surrogate,
    pub law: &'a Law,
    pub noisy: bool,
}

/// All but `points` are in the order of rising values.
pub struct Sample {
    points: Array2<f64>,
    /// The row of `points`. Each replicate is a run of rows.
    rows: Vec<usize>,
    /// The latent prediction, with any noise.
    pub values: Vec<f64>,
    /// The emulator's latent sd.
    pub sds: Vec<f64>,
    /// They sum to 1.
    pub weights: Vec<f64>,
    /// The weight before each place, and that from it on. Each keeps its digits in its own tail.
    sums: [Vec<f64>; 2],
}

impl Space<'_> {
    /// The number of scores.
    pub fn width(&self) -> usize {
        self.law.len() + usize::from(self.noisy)
    }

    /// The latent outputs at points, with the noise of the last of their scores, and if `uncertain`
    /// the emulator's sds.
    pub fn outputs(
        &self,
        points: &Array2<f64>,
        scores: ArrayView2<f64>,
        uncertain: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let count = points.nrows();
        let (mut values, mut sds) =
            (try_zeros(count, 1)?, try_zeros(count, usize::from(uncertain))?);
        let sd = uncertain.then_some(&mut sds[..]);
        let block = Block { mean: Some(&mut values), sd, ..Block::at(points.view()) };
        self.surrogate.moments(self.exec, false, block)?;
        for (i, x) in points.outer_iter().enumerate().filter(|_| self.noisy) {
            let noise = self.surrogate.noise_at(x) * self.surrogate.noise_widening(self.exec, x)?;
            values[i] += noise.sqrt() * scores[(i, self.law.len().min(scores.ncols() - 1))];
        }
        ensure!(
            values.iter().chain(&sds).all(|value| value.abs() < 1e100),
            Numerical,
            "the prediction overflows under these distributions, which reach far beyond the runs"
        );
        Ok((values, sds))
    }

    /// One replicate: `each` quasi-random scores from every proposal, weighted by the normal density
    /// over that of all the proposals together (Veach and Guibas 1995).
    fn replicate(
        &self,
        proposals: &[Proposal],
        each: usize,
        seed: u64,
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let mut scores = zeros(each * proposals.len(), self.width())?;
        let blocks = scores.axis_chunks_iter_mut(Axis(0), each).zip(Sequence::replicates(seed));
        for (proposal, (block, sequence)) in proposals.iter().zip(blocks) {
            self.exec.poll()?;
            proposal.draw(sequence, block);
        }
        let weigh = |u: &[f64]| proposals.iter().map(|one| one.ratio(u)).sum::<f64>().recip();
        let mut weights = Vec::from_iter(scores.outer_iter().map(|u| weigh(&u.to_vec())));
        let total = REPLICATES as f64 * weights.iter().sum::<f64>();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Ok((scores, weights))
    }

    /// `each` points from every proposal in every replicate, or the law's own rows if it has any.
    pub fn sample(&self, proposals: &[Proposal], each: usize, seed: u64) -> Result<Sample> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let size = each * proposals.len();
        let count = self.law.rows().map_or(REPLICATES * size, Array2::nrows);
        // The many lists of a sample would abort the host if they found no room.
        try_zeros::<f64>(count, 3 * self.width() + 16)?;
        let (mut noises, mut weights) = (zeros(count, 1)?, Vec::new());
        let mut points = zeros(count, self.law.len())?;
        if let Some(rows) = self.law.rows() {
            points.assign(rows);
            noises.mapv_inplace(|_| random.sample(StandardNormal));
            weights.resize(count, 1.0 / count as f64);
        } else {
            let seeds: [u64; REPLICATES] = std::array::from_fn(|_| random.random());
            let places = points
                .axis_chunks_iter_mut(Axis(0), size)
                .zip(noises.axis_chunks_iter_mut(Axis(0), size));
            let draw = |(seed, (mut points, mut noises)): (
                u64,
                (ArrayViewMut2<f64>, ArrayViewMut2<f64>),
            )| {
                let (scores, weights) = self.replicate(proposals, each, seed)?;
                points.assign(&self.law.points(scores.view())?);
                noises.assign(&scores.slice(s![.., -1..]));
                Ok(weights)
            };
            let work = 1e3 * (count * self.width()) as f64;
            weights = self.exec.map(work, seeds.into_iter().zip(places), draw)?.concat();
        }
        let (values, sds) = self.outputs(&points, noises.view(), true)?;
        let mut rows = Vec::from_iter(0..count);
        rows.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
        let [values, sds, weights] =
            [values, sds, weights].map(|all| Vec::from_iter(rows.iter().map(|&i| all[i])));
        let mut sums = [vec![0.0; count + 1], vec![0.0; count + 1]];
        for (up, down) in (0..count).zip((0..count).rev()) {
            sums[0][up + 1] = sums[0][up] + weights[up];
            sums[1][down] = sums[1][down + 1] + weights[down];
        }
        Ok(Sample { points, rows, values, sds, weights, sums })
    }
}

impl Sample {
    /// The points at some places.
    pub fn points_of(&self, kept: &[(usize, f64)]) -> Array2<f64> {
        let shape = (kept.len(), self.points.ncols());
        Array2::from_shape_fn(shape, |(j, k)| self.points[(self.rows[kept[j].0], k)])
    }

    /// The number of values at or below `t`.
    pub fn place(&self, t: f64) -> usize {
        self.values.partition_point(|&value| value <= t)
    }

    /// The weight before a place, or if `upper` from it on.
    pub fn weight(&self, place: usize, upper: bool) -> f64 {
        self.sums[usize::from(upper)][place]
    }

    /// The value with so much weight below it, or if `upper` above it.
    pub fn quantile(&self, share: f64, upper: bool) -> f64 {
        let is_before = |&sum: &f64| if upper { sum > share } else { sum < share };
        let place = self.sums[usize::from(upper)].partition_point(is_before);
        self.values[place.clamp(1, self.values.len()) - 1]
    }

    /// The standard error of the weighted sum of a term over some places.
    pub fn error(&self, places: std::ops::Range<usize>, term: impl Fn(usize) -> f64) -> f64 {
        let (count, mut sums) = (self.values.len(), [0.0; REPLICATES]);
        places.for_each(|i| sums[self.rows[i] * REPLICATES / count] += self.weights[i] * term(i));
        let (parts, mean) = (REPLICATES as f64, sums.iter().sum::<f64>() / REPLICATES as f64);
        norm(sums.map(|sum| sum - mean)) * (parts / (parts - 1.0)).sqrt()
    }
}

//! A few shapes that span the outputs of all the runs: their principal components.

use crate::data::{Runs, is_rounding, zeros};
use crate::error::Result;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::{add_product, extend_basis, symmetric_eigen};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::dot;
use crate::response::Response;
use ndarray::{Array2, ArrayView2, s};
use std::ops::Range;

/// The most runs that the shapes are found from, which bounds the one step that cannot be cancelled.
const SAMPLE: usize = 1024;
/// An eigenvalue under this share of the greatest is lost in the rounding of the Gram matrix.
const RESOLVED: f64 = 1e-13;

/// Ranges of outputs, of a size at which a value for each of so many runs or points stays in cache.
pub fn bands(outputs: usize, depth: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    blocks(outputs, ((1 << 17) / depth.max(1)).clamp(8, 2048))
}

/// The latent value of output j is the sum over the components of `loadings[j, k]` times a score.
#[derive(Debug)]
pub struct Basis {
    /// For each output, the map from its latent value, which has mean 0 over the runs.
    pub responses: Vec<Response>,
    /// A row for each output, and an orthonormal column for each component.
    pub loadings: Matrix,
}

/// The response that standardises some values or their logs, unless their spread is past doubles.
/// Its scale is 0 if they are all alike.
fn standardise(values: impl Iterator<Item = f64> + Clone, log: bool) -> Option<Response> {
    let ends = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = values.clone().fold((f64::INFINITY, f64::NEG_INFINITY), ends);
    if is_rounding(low, high) {
        return Some(Response { log: false, centre: low, scale: 0.0 });
    }
    let [low, high] = [low, high].map(|end| Response::modelled(log, end));
    let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for share in values.map(|value| (Response::modelled(log, value) - low) / (high - low)) {
        (count, sum, squares) = (count + 1.0, sum + share, squares + share * share);
    }
    let scale = (high - low) * (squares / count - (sum / count).powi(2)).sqrt();
    let centre = low + (high - low) * (sum / count);
    ((1e-290..1e290).contains(&scale) && centre.is_finite()).then_some(Response {
        log,
        centre,
        scale,
    })
}

/// How the outputs are made comparable.
#[derive(Clone, Copy)]
pub struct Scaling {
    /// Whether their logs are taken.
    pub log: bool,
    /// Whether they share one unit, as the values of one quantity do. If not, each has its own sd.
    pub common: bool,
}

impl Basis {
    /// The response of each output and its latent sd over some rows, if they all have that scale.
    pub fn responses(
        (runs, rows): (&Runs, &[usize]),
        scaling: Scaling,
    ) -> Option<(Vec<Response>, Vec<f64>)> {
        let own = |j| standardise(rows.iter().map(move |&row| runs.y[(row, j)]), scaling.log);
        let all: Vec<Response> = (0..runs.outputs.len()).map(own).collect::<Option<_>>()?;
        let largest = all.iter().map(|one| one.scale).fold(0.0, f64::max);
        let scaled = |one: Response| {
            let scale = if one.scale == 0.0 {
                1.0
            } else if scaling.common {
                largest
            } else {
                one.scale
            };
            (Response { scale, ..one }, one.scale / scale)
        };
        Some(all.into_iter().map(scaled).unzip())
    }

    /// Up to `most` principal components of some rows, and the latent sd of each output. There are
    /// none if an output has no such scale, or if no output varies.
    pub fn new(
        exec: &Exec,
        (runs, rows): (&Runs, &[usize]),
        scaling: Scaling,
        most: usize,
    ) -> Result<Option<(Self, Vec<f64>)>> {
        let outputs = runs.outputs.len();
        let Some((responses, sds)) = Self::responses((runs, rows), scaling) else {
            return Ok(None);
        };
        let mut basis = Self { responses, loadings: Matrix::zeros(outputs, 1)? };
        // The leading sites are a fair sample, whatever the order of the runs.
        let mut sample = rows.to_vec();
        sample.sort_by_key(|&row| runs.site_of_run[row]);
        sample.truncate(SAMPLE);
        let count = sample.len();
        let mut gram = Matrix::zeros(count, count)?;
        for band in bands(outputs, count) {
            exec.poll()?;
            let latents = basis.latents((runs, &sample), band)?;
            add_product(gram.view_mut(), 1.0, latents.view().t(), latents.view());
        }
        let (values, vectors) = symmetric_eigen(gram.view())?;
        let rank = values.iter().filter(|&&value| value > RESOLVED * values[count - 1]).count();
        if rank == 0 {
            return Ok(None);
        }
        let mixing = Matrix::from_fn(count, rank.min(most), |i, k| vectors[(i, count - 1 - k)])?;
        let mut loadings = Matrix::zeros(outputs, mixing.cols())?;
        for band in bands(outputs, count) {
            exec.poll()?;
            let latents = basis.latents((runs, &sample), band.clone())?;
            let out = loadings.view_mut().slice_move(s![band, ..]);
            add_product(out, 1.0, latents.view(), mixing.view());
        }
        for k in 0..loadings.cols() {
            // Small components come out of the Gram matrix only roughly orthogonal.
            let shape = loadings.column(k).to_vec();
            extend_basis(&mut loadings, k, shape);
            let shape = loadings.column_mut(k);
            let peak = shape.iter().fold(0.0_f64, |a, &b| if b.abs() > a.abs() { b } else { a });
            shape.iter_mut().for_each(|value| *value *= peak.signum());
        }
        basis.loadings = loadings;
        Ok(Some((basis, sds)))
    }

    /// The number of components.
    pub fn size(&self) -> usize {
        self.loadings.cols()
    }

    /// The same outputs, with only the leading components.
    pub fn leading(&self, count: usize) -> Result<Self> {
        let loadings = Matrix::from_view(self.loadings.view().slice(s![.., ..count]))?;
        Ok(Self { responses: self.responses.clone(), loadings })
    }

    /// The loadings of some outputs.
    pub fn band(&self, outputs: Range<usize>) -> ArrayView2<'_, f64> {
        self.loadings.view().slice_move(s![outputs, ..])
    }

    /// The latent values of some outputs, with a column for each of some rows.
    pub fn latents(&self, (runs, rows): (&Runs, &[usize]), band: Range<usize>) -> Result<Matrix> {
        let (first, responses) = (band.start, &self.responses[band]);
        Matrix::from_fn(responses.len(), rows.len(), |j, i| {
            responses[j].latent(runs.y[(rows[i], first + j)])
        })
    }

    /// A row of scores for each of some rows, and the squared length of its latent values.
    pub fn project(
        &self,
        exec: &Exec,
        table: (&Runs, &[usize]),
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let count = table.1.len();
        let (mut scores, mut squares) = (Matrix::zeros(count, self.size())?, vec![0.0; count]);
        for band in bands(self.responses.len(), count) {
            exec.poll()?;
            let latents = self.latents(table, band.clone())?;
            add_product(scores.view_mut(), 1.0, latents.view().t(), self.band(band));
            (0..count).for_each(|i| squares[i] += dot(latents.column(i), latents.column(i)));
        }
        let mut by_rows = zeros(count, self.size())?;
        by_rows.assign(&scores.view());
        Ok((by_rows, squares))
    }
}

/// For each run, 1 / (1 - h), where h is its leverage in the regression of the outputs on the
/// scores. What the basis leaves of a run would be so many times greater had it not seen that run.
pub fn inflations(scores: ArrayView2<f64>) -> Result<Vec<f64>> {
    /// A run that has a component to itself shows nothing of what is left out.
    const LEAST: f64 = 0.02;
    let (count, size) = scores.dim();
    let (mut axes, mut free) = (Matrix::zeros(count, size)?, vec![1.0 - 1.0 / count as f64; count]);
    for k in 0..size {
        extend_basis(&mut axes, k, scores.column(k).to_vec());
        free.iter_mut().zip(axes.column(k)).for_each(|(free, own)| *free -= own * own);
    }
    Ok(free.into_iter().map(|free| free.max(LEAST).recip()).collect())
}

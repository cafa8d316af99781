//! Many outputs as one curve: a basis, an emulator of each score, and what the basis leaves out.
//!
//! The latent value of output j is sum_k loadings[j, k] a_k(x) + r_j. Each score a_k has an
//! emulator. The remainder r has the covariance across outputs that the runs' own remainders
//! have, and is independent from one point to the next. `docs/curves.md` gives the method.

mod basis;
mod combination;
mod left_out;
mod paths;
mod predict;
mod varimax;

use crate::data::Runs;
use crate::emulator::{Emulator, Omitted};
use crate::error::Result;
use crate::numeric::matrix::Matrix;
use crate::numeric::statistics::norm;
use crate::response::Response;
pub use basis::{Basis, Scaling, bands, inflations};
use combination::Combination;
pub use paths::ScorePaths;
pub use predict::Spread;
use std::sync::{Arc, OnceLock};

/// The most components of a basis.
pub const MAX_COMPONENTS: usize = 256;

/// What the runs show of each output's errors, when each run is left out.
#[derive(Debug)]
pub struct Errors {
    /// The latent variance that the basis leaves out.
    pub remainders: Vec<f64>,
    /// The factor on the sd that allows for the errors of the components going together.
    pub widenings: Vec<f64>,
    /// The RMS error to expect at new points, in the output's units.
    pub expected: Vec<f64>,
    /// The share of the remainders that is noise.
    pub noise_share: f64,
    /// The symmetric root of the correlations between the errors of the scores.
    pub root: Matrix,
}

fn identity(order: usize) -> Result<Matrix> {
    Matrix::from_fn(order, order, |j, k| f64::from(j == k))
}

impl Errors {
    /// Those of outputs that have nothing but the errors of their independent components.
    pub fn none(outputs: usize, components: usize) -> Result<Self> {
        let [remainders, widenings, expected] = [0.0, 1.0, 0.0].map(|value| vec![value; outputs]);
        Ok(Self { remainders, widenings, expected, noise_share: 0.0, root: identity(components)? })
    }
}

/// The model of all the outputs at once.
#[derive(Debug)]
pub struct Curves {
    /// The table of runs.
    pub runs: Arc<Runs>,
    /// The rising rows that were set aside, as whole curves.
    pub outliers: Vec<usize>,
    /// The shapes.
    pub basis: Basis,
    /// An emulator of each score. Their table has the other rows, and the scores as its outputs.
    pub components: Arc<[Emulator]>,
    /// What is known of the errors.
    pub errors: Errors,
    /// The leading shapes that are those of a coarser level, and were not fitted to these runs.
    pub inherited: usize,
    /// Its [`Self::sds`], once they have been asked for.
    pub sds: OnceLock<Vec<f64>>,
}

/// The names of so many components.
pub fn component_names(count: usize) -> Vec<String> {
    (1..=count).map(|k| format!("component{k}")).collect()
}

/// The table that components are fitted to: some rising rows of the runs, with their scores.
pub fn score_table(runs: &Runs, rows: &[usize], y: ndarray::Array2<f64>) -> Result<Arc<Runs>> {
    let is_whole = rows.len() == runs.x.nrows();
    let layout = if is_whole { runs.layout.clone() } else { Arc::new(runs.subset(rows)?) };
    Ok(Arc::new(Runs { layout, outputs: component_names(y.ncols()), y }))
}

/// The rows of `count` that are not among some rising outliers.
pub fn rows_without(outliers: &[usize], count: usize) -> Vec<usize> {
    Omitted { outliers: outliers.into(), ..Omitted::default() }.kept(count)
}

impl Curves {
    /// The rows that the model rests on.
    pub fn rows(&self) -> Vec<usize> {
        rows_without(&self.outliers, self.runs.x.nrows())
    }

    /// The other rows. A run that failed in any output is of no use to a basis.
    pub fn omitted(&self) -> Omitted {
        let has_failed = |&row: &usize| self.runs.y.row(row).iter().any(|y| y.is_nan());
        let (failed, outliers) = self.outliers.iter().copied().partition(has_failed);
        Omitted { outliers, redundant: Vec::new(), failed }
    }

    /// A row of scores for each of [`Self::rows`].
    pub fn scores(&self) -> ndarray::ArrayView2<'_, f64> {
        self.components[0].runs.y.slice(ndarray::s![.., ..self.components.len()])
    }

    /// The [`inflations`] of the [`Self::rows`], by the shapes that were fitted to them.
    fn inflations(&self) -> Result<Vec<f64>> {
        inflations(self.scores().slice(ndarray::s![.., self.inherited..]))
    }

    /// The same basis and errors, with other emulators of the same scores.
    pub fn with_components(&self, components: Vec<Emulator>) -> Result<Self> {
        let Errors { remainders, widenings, expected, noise_share, root } = &self.errors;
        let [remainders, widenings, expected] = [remainders, widenings, expected].map(Vec::clone);
        let root = Matrix::from_view(root.view())?;
        Ok(Self {
            runs: self.runs.clone(),
            outliers: self.outliers.clone(),
            basis: self.basis.leading(self.basis.size())?,
            components: components.into(),
            errors: Errors { remainders, widenings, expected, noise_share: *noise_share, root },
            inherited: self.inherited,
            sds: OnceLock::new(),
        })
    }

    /// Whether the logs of the outputs are modelled.
    pub fn is_log(&self) -> bool {
        self.basis.responses.iter().any(|response| response.log)
    }

    /// The sd of each output over the [`Self::rows`].
    pub fn sds(&self) -> &[f64] {
        self.sds.get_or_init(|| self.measure_sds())
    }

    fn measure_sds(&self) -> Vec<f64> {
        let (rows, responses) = (self.rows(), &self.basis.responses);
        let mut sums = vec![[0.0; 2]; responses.len()];
        let frames = Vec::from_iter(
            responses.iter().map(|one| (one.output(0.0), one.slope(one.output(0.0)))),
        );
        for &row in &rows {
            for (([sum, squares], (centre, unit)), y) in
                sums.iter_mut().zip(&frames).zip(self.runs.y.row(row))
            {
                let gap = (y - centre) / unit;
                (*sum, *squares) = (*sum + gap, *squares + gap * gap);
            }
        }
        let means = sums.into_iter().map(|both| both.map(|sum| sum / rows.len() as f64));
        means
            .zip(frames)
            .map(|([mean, square], (_, unit))| unit * (square - mean * mean).max(0.0).sqrt())
            .collect()
    }

    /// The RMS error to expect over all the outputs, as a share of the root of their mean variance.
    pub fn overall_error(&self) -> f64 {
        norm(self.errors.expected.iter().copied()) / norm(self.sds().iter().copied())
    }

    /// The share of the squared latent error that comes of what the basis leaves out, but for noise.
    pub fn share_left_out(&self) -> f64 {
        let left: f64 = self.errors.remainders.iter().sum();
        (1.0 - self.errors.noise_share) * left / self.mean_square_error()
    }

    /// The squared latent error to expect of a whole curve: that of the scores, and the remainder.
    pub fn mean_square_error(&self) -> f64 {
        let missed =
            self.components.iter().filter_map(|one| one.expected_error).map(|error| error * error);
        self.errors.remainders.iter().sum::<f64>() + missed.sum::<f64>()
    }

    /// The latent variance of an output's remainder, with or without the part that is noise.
    pub fn remainder(&self, output: usize, include_noise: bool) -> f64 {
        let share = if include_noise { 1.0 } else { 1.0 - self.errors.noise_share };
        share * self.errors.remainders[output]
    }

    /// The latent variance of an output's noise, given that of each score.
    pub fn noise(&self, output: usize, of_scores: &[f64]) -> f64 {
        let parts = of_scores.iter().enumerate();
        let sum: f64 = parts.map(|(k, own)| own * self.basis.loadings[(output, k)].powi(2)).sum();
        self.errors.widenings[output].powi(2)
            * (sum + self.errors.noise_share * self.errors.remainders[output])
    }

    /// The variance of the noise on each score of a typical run.
    pub fn score_noises(&self) -> Vec<f64> {
        self.components.iter().map(|one| one.noise_sd().powi(2)).collect()
    }

    /// Each output as an emulator of its own, which any analysis can take. They hold no data, and
    /// each call on one predicts all the components.
    pub fn emulators(self: &Arc<Self>) -> Vec<Emulator> {
        let omitted = self.omitted();
        let emulator = |(output, &response): (usize, &Response)| Emulator {
            runs: self.runs.clone(),
            output,
            response,
            surrogate: Arc::new(Combination::new(self.clone(), output)),
            omitted: omitted.clone(),
            searched: self.components[0].searched,
            expected_error: Some(self.errors.expected[output]),
        };
        self.basis.responses.iter().enumerate().map(emulator).collect()
    }

    /// The components as emulators with one latent unit, so that the sum of their latent variances
    /// is that of the outputs.
    pub fn components_in_one_unit(&self) -> Result<Vec<Emulator>> {
        let count = self.components.len();
        let scores = Self {
            runs: self.components[0].runs.clone(),
            outliers: Vec::new(),
            basis: Basis {
                responses: vec![Response { log: false, centre: 0.0, scale: 1.0 }; count],
                loadings: identity(count)?,
            },
            components: self.components.clone(),
            errors: Errors::none(count, count)?,
            inherited: 0,
            sds: OnceLock::new(),
        };
        Ok(Arc::new(scores).emulators())
    }
}

//! A model as calibration sees it: a few uncertain scores, and a map from them to the outputs.
//!
//! The scores are those of a basis, or else the outputs' own latent values. About its mean, the
//! error of the outputs is a sum of columns, each times a standard normal coefficient: one for each
//! score, and a few for what a basis leaves out. This is the only file that knows of [`Curves`].

use super::channels::Channel;
use crate::curves::{Curves, bands, inflations};
use crate::emulator::{Emulator, error_root};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{add_product, symmetric_eigen};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::add_scaled;
use crate::response::Response;
use crate::surrogate::Block;
use ndarray::{ArrayView2, s};

/// The most shapes that stand for what a basis leaves out, and the share of it that is enough.
const LEFT_OUT: (usize, f64) = (12, 0.98);
/// The most runs that those shapes are found from.
const SAMPLE: usize = 256;

/// What a basis leaves out of the latent outputs.
struct Remainder {
    /// Its principal components, with a row for each output.
    shapes: Matrix,
    /// The variance of each output that those miss.
    rest: Vec<f64>,
    /// The mean and the sd over the runs of the log of its size, relative to its RMS size.
    log_size: (f64, f64),
}

impl Remainder {
    fn new(exec: &Exec, curves: &Curves, include_noise: bool) -> Result<Self> {
        let (rows, inflations) = (curves.rows(), inflations(curves.scores())?);
        let (outputs, step) = (curves.runs.outputs.len(), rows.len().div_ceil(SAMPLE));
        let count = rows.len().div_ceil(step);
        let sampled = |band| {
            exec.poll()?;
            let all = curves.remainders((&rows, &inflations), band)?;
            Matrix::from_view(all.view().slice(s![.., ..;step]))
        };
        let mut gram = Matrix::zeros(count, count)?;
        for band in bands(outputs, rows.len()) {
            let left = sampled(band)?;
            add_product(gram.view_mut(), 1.0 / count as f64, left.view().t(), left.view());
        }
        let (values, vectors) = symmetric_eigen(gram.view())?;
        let (total, mut held) = (values.sum().max(f64::MIN_POSITIVE), 0.0);
        let needed = values.iter().rev().take(LEFT_OUT.0).take_while(|&&value| {
            held += value;
            held - value < LEFT_OUT.1 * total
        });
        let share = if include_noise { 1.0 } else { 1.0 - curves.errors.noise_share };
        let scale = (share / count as f64).sqrt();
        let mixing =
            Matrix::from_fn(count, needed.count(), |i, k| scale * vectors[(i, count - 1 - k)])?;
        let (mut shapes, mut rest) = (Matrix::zeros(outputs, mixing.cols())?, Vec::new());
        for band in bands(outputs, rows.len()) {
            let (left, mut own) =
                (sampled(band.clone())?, shapes.view_mut().slice_move(s![band, ..]));
            add_product(own.view_mut(), 1.0, left.view(), mixing.view());
            for (all, kept) in left.view().rows().into_iter().zip(own.rows()) {
                rest.push((scale * scale * all.dot(&all) - kept.dot(&kept)).max(0.0));
            }
        }
        let log_size = |i: usize| 0.5 * (gram[(i, i)] * count as f64 / total).max(1e-6).ln();
        let mean = (0..count).map(log_size).sum::<f64>() / count as f64;
        let variance = (0..count).map(|i| (log_size(i) - mean).powi(2)).sum::<f64>() / count as f64;
        Ok(Self { shapes, rest, log_size: (mean, variance.sqrt()) })
    }
}

/// The emulators of the scores, and what turns scores into outputs.
pub struct Simulator<'a> {
    /// An emulator of each output.
    pub outputs: &'a [Emulator],
    basis: Option<(&'a Curves, Remainder)>,
    /// The symmetric root of the correlations between the scores' errors at one point.
    root: Matrix,
    include_noise: bool,
}

/// The scores at groups of points, with a row for each point and a column for each score.
pub struct Forecast {
    means: Matrix,
    sds: Matrix,
    /// For each group and each score, the correlations of its error between the group's points and
    /// its leading ones. Groups of one point have none.
    pub correlations: Vec<Vec<Matrix>>,
}

/// The rows of a [`Simulator`] that some channels need.
pub struct View {
    responses: Vec<Response>,
    loadings: Matrix,
    left_out: Option<(Matrix, Vec<f64>)>,
    /// The channels as sums of those rows, unless they are just the rows.
    sums: Option<Vec<Channel>>,
}

/// The values of some channels, and their errors.
pub struct Linearised {
    /// The predictions.
    pub values: Vec<f64>,
    /// The variance of the errors that each channel has to itself.
    pub variances: Vec<f64>,
    /// The shared errors, and then columns of zeros for the caller's use.
    pub columns: Matrix,
}

impl<'a> Simulator<'a> {
    /// That of a model's outputs, which may share a basis.
    pub fn new(
        exec: &Exec,
        (outputs, curves): (&'a [Emulator], Option<&'a Curves>),
        include_noise: bool,
    ) -> Result<Self> {
        let root = match curves {
            Some(curves) => Matrix::from_view(curves.errors.root.view())?,
            None if outputs.len() == 1 => Matrix::from_fn(1, 1, |_, _| 1.0)?,
            None => error_root(exec, outputs)?,
        };
        let basis = curves.map(|own| Ok((own, Remainder::new(exec, own, include_noise)?)));
        Ok(Self { outputs, basis: basis.transpose()?, root, include_noise })
    }

    /// The emulators of the scores.
    pub fn scores(&self) -> &[Emulator] {
        self.basis.as_ref().map_or(self.outputs, |basis| &basis.0.components)
    }

    /// The number of shared errors.
    pub fn width(&self) -> usize {
        self.scores().len() + self.basis.as_ref().map_or(0, |basis| basis.1.shapes.cols())
    }

    /// The mean and the sd of the log of the factor on what a basis leaves out, if there is one.
    pub fn remainder_prior(&self) -> Option<(f64, f64)> {
        self.basis.as_ref().map(|basis| basis.1.log_size)
    }

    /// The scores at points that come in groups of `size`, with correlations to the first `leading`
    /// of each group.
    pub fn forecast(
        &self,
        points: ArrayView2<f64>,
        (size, leading): (usize, usize),
    ) -> Result<Forecast> {
        // The caller shares out the work, and reports the progress.
        let (exec, count, scores) = (Exec::new(Some(1), None), points.nrows(), self.scores());
        let mut means = Matrix::zeros(count, scores.len())?;
        let mut sds = Matrix::zeros(count, scores.len())?;
        let mut correlations = Vec::from_iter((0..count / size).map(|_| Vec::new()));
        for (k, Emulator { surrogate, response, .. }) in scores.iter().enumerate() {
            let (means, sds) = (means.column_mut(k), sds.column_mut(k));
            if size == 1 {
                let block = Block { mean: Some(means), sd: Some(sds), ..Block::at(points.view()) };
                surrogate.moments(&exec, self.include_noise, block)?;
            } else {
                let joint = surrogate.joint(&exec, points.view())?;
                let rounding = 16.0 * f64::EPSILON * leading as f64 * joint.prior_variance();
                means.copy_from_slice(joint.means());
                for (i, x) in points.rows().into_iter().enumerate() {
                    let noise = if self.include_noise { surrogate.noise_at(x) } else { 0.0 };
                    let widening =
                        if noise > 0.0 { surrogate.noise_widening(&exec, x)? } else { 0.0 };
                    sds[i] =
                        (joint.variances()[i] + noise * widening + rounding).sqrt().max(1e-150);
                }
                for (first, all) in (0..).step_by(size).zip(&mut correlations) {
                    let mut own =
                        joint.between(&exec, first..first + size, first..first + leading)?;
                    for j in 0..leading {
                        let each = own.column_mut(j).iter_mut().zip(&sds[first..]);
                        each.for_each(|(entry, sd)| *entry /= sd * sds[first + j]);
                        own[(j, j)] = 1.0;
                    }
                    all.push(own);
                }
            }
            if self.basis.is_some() {
                means.iter_mut().for_each(|mean| *mean = response.output(*mean));
                sds.iter_mut().for_each(|sd| *sd *= response.scale);
            }
        }
        Ok(Forecast { means, sds, correlations })
    }

    /// What [`Self::linearise`] needs for some channels.
    pub fn view(&self, channels: &[&Channel]) -> Result<View> {
        let mut rows = Vec::from_iter(channels.iter().flat_map(|one| &one.taps).map(|tap| tap.0));
        let sums = (rows.len() > channels.len()).then(|| {
            rows.sort_unstable();
            rows.dedup();
            let placed = |&(j, weight): &(usize, f64)| (rows.partition_point(|&l| l < j), weight);
            let own =
                |&one: &&Channel| Channel { taps: one.taps.iter().map(placed).collect(), ..*one };
            channels.iter().map(own).collect()
        });
        let select =
            |all: &Matrix| Matrix::from_fn(rows.len(), all.cols(), |i, k| all[(rows[i], k)]);
        let (loadings, left_out) = match &self.basis {
            Some((curves, Remainder { shapes, rest, .. })) => (
                select(&curves.basis.loadings)?,
                Some((select(shapes)?, rows.iter().map(|&j| rest[j]).collect())),
            ),
            None => {
                let own = |i: usize, k| f64::from(rows[i] == k);
                (Matrix::from_fn(rows.len(), self.outputs.len(), own)?, None)
            }
        };
        let responses = rows.iter().map(|&j| self.outputs[j].response).collect();
        Ok(View { responses, loadings, left_out, sums })
    }

    /// The channels of a view at one point of a forecast, with `spare` more columns. The errors of
    /// the scores and of the remainder are multiplied by the two `factors`.
    pub fn linearise(
        &self,
        view: &View,
        (forecast, point): (&Forecast, usize),
        factors: [f64; 2],
        spare: usize,
    ) -> Result<Linearised> {
        let (rows, count) = (view.responses.len(), self.root.rows());
        let (mut values, mut columns) =
            (vec![0.0; rows], Matrix::zeros(rows, self.width() + spare)?);
        (0..count).for_each(|k| {
            add_scaled(&mut values, forecast.means[(point, k)], view.loadings.column(k))
        });
        let spread = |k, l| factors[0] * forecast.sds[(point, k)] * self.root[(k, l)];
        if count == 1 {
            add_scaled(columns.column_mut(0), spread(0, 0), view.loadings.column(0));
        } else {
            let (spread, out) = (Matrix::from_fn(count, count, spread)?, columns.view_mut());
            add_product(out.slice_move(s![.., ..count]), 1.0, view.loadings.view(), spread.view());
        }
        let mut variances = vec![0.0; rows];
        if let Some((shapes, rest)) = &view.left_out {
            for k in 0..shapes.cols() {
                add_scaled(columns.column_mut(count + k), factors[1], shapes.column(k));
            }
            add_scaled(&mut variances, factors[1] * factors[1], rest);
        }
        values.iter_mut().zip(&view.responses).for_each(|(value, own)| *value = own.output(*value));
        let slopes =
            Vec::from_iter(values.iter().zip(&view.responses).map(|(y, own)| own.slope(*y)));
        for k in 0..self.width() {
            columns
                .column_mut(k)
                .iter_mut()
                .zip(&slopes)
                .for_each(|(entry, slope)| *entry *= slope);
        }
        variances.iter_mut().zip(&slopes).for_each(|(variance, slope)| *variance *= slope * slope);
        let Some(sums) = &view.sums else { return Ok(Linearised { values, variances, columns }) };
        let sum =
            |i: usize, all: &[f64]| sums[i].taps.iter().map(|&(j, w)| w * all[j]).sum::<f64>();
        let entry = |i, k| if k < self.width() { sum(i, columns.column(k)) } else { 0.0 };
        Ok(Linearised {
            values: (0..sums.len()).map(|i| sum(i, &values)).collect(),
            variances: (0..sums.len()).map(|i| sum(i, &variances).abs()).collect(),
            columns: Matrix::from_fn(sums.len(), columns.cols(), entry)?,
        })
    }
}

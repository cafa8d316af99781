//! What lies between the emulator and a measurement, and the priors of its sizes.
//!
//! The measurement error is independent from one value to the next. The discrepancy is a Gaussian
//! process with Matérn 5/2 correlations between settings, and along a curve. Each unknown size is a
//! function of a standard normal score, which the sampler draws with those of the inputs.

use super::channels::Channel;
use super::measurements::{Cell, Measurements};
use super::simulator::Simulator;
use crate::data::Input;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::gp::derivatives::in_square;
use crate::gp::kernel::Profile;
use crate::numeric::matrix::Matrix;
use crate::numeric::statistics::{range, root_mean_square};
use ndarray::ArrayView1;
use std::f64::consts::PI;

/// A log-normal prior: its median, and the sd of its log.
type Prior = (f64, f64);

/// The factor on the emulator's sd, which is itself an estimate.
const EMULATOR: Prior = (1.0, 0.5);
/// The sd of a measurement, in [`Scale::unit`]s: from 0.3% to 100% with probability 0.95.
const NOISE: Prior = (0.05, 1.5);
/// The odds of the variance that is proportional to the value's square against the constant one.
const PROPORTIONAL: Prior = (1.0, 5.0);
/// The sd of the discrepancy, in the same units.
const BIAS: Prior = (0.2, 1.2);
/// Its length scale over the settings, as a share of the diagonal of their box.
const REACH: Prior = (0.5, 0.7);
/// Its length scale along a curve, as a share of the curve.
const LENGTH: Prior = (0.25, 0.8);
/// The cosines that stand for the discrepancy along a curve. The rest of its spectrum is white.
const COSINES: usize = 16;
/// The room at each end of a curve, as a share of the cosines' domain, where they all are flat.
const MARGIN: f64 = 0.125;
/// The measurements of an output that earn it sizes of its own.
const ENOUGH: f64 = 4.0;
/// The least sd of a measurement, in units, which keeps the likelihood within double precision.
pub const LEAST_SD: f64 = 1e-6;

/// What the errors of an output are measured against.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The sd of the output over the runs; for a curve, the RMS of those of its measured outputs.
    pub unit: f64,
    /// The RMS of its measurements.
    level: f64,
    /// The outputs of a group have the same errors, in their units.
    pub group: usize,
}

/// The form of the errors.
#[derive(Clone)]
pub struct Errors {
    /// For each output.
    pub scales: Vec<Scale>,
    groups: usize,
    remainder: Option<Prior>,
    /// Whether the measurement error is estimated, and whether its proportional part is too.
    estimated: [bool; 2],
    /// The first and the last time, if the outputs are a curve.
    span: Option<[f64; 2]>,
    /// Whether there are settings for the discrepancy to vary with.
    has_settings: bool,
    /// Whether there is a discrepancy.
    pub has_discrepancy: bool,
}

/// One draw of the unknown sizes.
pub struct Sizes {
    /// The factors on the sd of the scores, and of what a basis leaves out.
    pub factors: [f64; 2],
    /// For each group, the sd of a typical measurement, in units.
    pub noise: Vec<f64>,
    /// The shares of that variance which are constant, and proportional to the value's square.
    shares: [f64; 2],
    /// For each group, the sd of the discrepancy, in units.
    pub bias: Vec<f64>,
    reach: f64,
    /// The sd of each cosine for a discrepancy of variance 1, and the variance that is left.
    spectrum: (Vec<f64>, f64),
}

/// An output's values in the runs that the model believes.
pub fn run_values(one: &Emulator) -> impl Iterator<Item = f64> + Clone {
    let rows =
        (0..one.runs.y.nrows()).filter(|row| one.omitted.outliers.binary_search(row).is_err());
    rows.map(|row| one.runs.y[(row, one.output)]).filter(|y| y.is_finite())
}

fn spread(one: &Emulator) -> f64 {
    let count = run_values(one).count() as f64;
    let mean: f64 = run_values(one).map(|y| y / count).sum();
    if one.is_constant() { 0.0 } else { root_mean_square(run_values(one).map(|y| y - mean)) }
}

impl Scale {
    /// Outputs that span decades have a spread that says nothing of their small values. One that
    /// was not measured has a `level` of NaN.
    fn new(spread: f64, level: f64, is_log: bool, group: usize) -> Self {
        let capped = if is_log && level > 0.0 { spread.min(level) } else { spread };
        let unit = [capped, level, 1.0].into_iter().find(|&unit| unit > 0.0).unwrap_or(1.0);
        Self { unit, level: level.max(LEAST_SD * unit), group }
    }
}

/// The Matérn 5/2 spectrum at the frequencies of the cosines.
fn spectrum(length: f64) -> (Vec<f64>, f64) {
    let step = PI * (1.0 - 2.0 * MARGIN) * length;
    let power = |k: usize| (1.0 + (step * k as f64).powi(2) / 5.0).powi(-3) * (1 + k.min(1)) as f64;
    let rest: f64 = (COSINES..4 * COSINES).map(power).sum();
    let total = rest + (0..COSINES).map(power).sum::<f64>();
    ((0..COSINES).map(|k| (power(k) / total).sqrt()).collect(), rest / total)
}

impl Errors {
    /// The errors of some measurements, without a discrepancy. A curve's outputs have a `grid`.
    pub fn new(simulator: &Simulator, data: &Measurements, grid: Option<&[f64]>) -> Self {
        let outputs = simulator.outputs;
        let span = grid.map(|grid| range(grid.iter().copied())).filter(|[low, high]| low < high);
        let mut cells = vec![Vec::new(); outputs.len()];
        data.all_cells().for_each(|cell| cells[data.channels[cell.channel].output].push(cell));
        let measured = || outputs.iter().zip(&cells).filter(|one| !one.1.is_empty());
        let (scales, units) = if span.is_some() {
            let spread = root_mean_square(measured().map(|one| spread(one.0)));
            let level = root_mean_square(data.all_cells().map(|cell| cell.mean));
            let is_log = outputs.iter().any(|one| one.response.log);
            (vec![Scale::new(spread, level, is_log, 0); outputs.len()], 1)
        } else {
            let counts = Vec::from_iter(cells.iter().map(|own| own.iter().map(|c| c.count).sum()));
            // Group 0 is of the outputs with few measurements, if any has few.
            let mut next =
                usize::from(counts.iter().any(|&count: &f64| count > 0.0 && count < ENOUGH));
            let scale = |((one, cells), count): ((&Emulator, &Vec<&Cell>), f64)| {
                let group = if count < ENOUGH { 0 } else { next };
                next += usize::from(count >= ENOUGH);
                let level = root_mean_square(cells.iter().map(|cell| cell.mean));
                Scale::new(spread(one), level, one.response.log, group)
            };
            (outputs.iter().zip(&cells).zip(counts).map(scale).collect(), measured().count())
        };
        let shows_shape = data.all_cells().count() as f64 >= 2.0 * ENOUGH * units as f64;
        Self {
            groups: scales.iter().map(|scale| scale.group + 1).max().unwrap_or(1),
            scales,
            remainder: simulator.remainder_prior().map(|(mean, sd)| (mean.exp(), sd)),
            estimated: [!data.has_sds(), !data.has_sds() && shows_shape],
            span,
            has_settings: !data.set.is_empty(),
            has_discrepancy: false,
        }
    }

    /// The sizes at their scores, which `next` gives in turn. Those of a discrepancy come last.
    fn read(&self, mut next: impl FnMut() -> f64) -> Sizes {
        let mut draw = |(median, sd): Prior| median * (sd * next()).exp();
        let factors = [draw(EMULATOR), self.remainder.map_or(0.0, &mut draw)];
        let groups = |is_drawn: bool| 0..if is_drawn { self.groups } else { 0 };
        let noise = groups(self.estimated[0]).map(|_| draw(NOISE)).collect();
        let odds = if self.estimated[1] { draw(PROPORTIONAL) } else { 0.0 };
        let bias = groups(self.has_discrepancy).map(|_| draw(BIAS)).collect();
        let reach = if self.has_discrepancy && self.has_settings { draw(REACH) } else { 1.0 };
        let is_along = self.has_discrepancy && self.span.is_some();
        let spectrum = if is_along { spectrum(draw(LENGTH)) } else { (Vec::new(), 0.0) };
        let shares = [1.0 / (1.0 + odds), odds / (1.0 + odds)];
        Sizes { factors, noise, shares, bias, reach, spectrum }
    }

    /// The number of scores.
    pub fn size(&self) -> usize {
        let mut count = 0;
        self.read(|| {
            count += 1;
            0.0
        });
        count
    }

    /// The sizes at [`Self::size`] scores.
    pub fn sizes(&self, scores: &[f64]) -> Sizes {
        let mut scores = scores.iter();
        self.read(|| *scores.next().expect("there is a score for each size"))
    }

    /// The number of shapes in the discrepancy at one setting.
    pub fn width(&self) -> usize {
        let shapes = if self.span.is_some() { COSINES } else { self.scales.len() };
        shapes * usize::from(self.has_discrepancy)
    }

    /// Those shapes, in the outputs' units, with a row for each of some channels.
    pub fn shapes(&self, channels: &[&Channel]) -> Result<Matrix> {
        Matrix::from_fn(channels.len(), self.width(), |i, k| {
            let Channel { output, time, .. } = *channels[i];
            let shape = match time.zip(self.span) {
                Some((time, [low, high])) => {
                    let place = MARGIN + (1.0 - 2.0 * MARGIN) * (time - low) / (high - low);
                    (PI * k as f64 * place).cos() * ((1 + k.min(1)) as f64).sqrt()
                }
                None => f64::from(output == k),
            };
            shape * self.scales[output].unit
        })
    }

    /// The sd of the coefficient of one shape.
    pub fn shape_sd(&self, sizes: &Sizes, shape: usize) -> f64 {
        match self.span {
            Some(_) => sizes.bias[0] * sizes.spectrum.0[shape],
            None => sizes.bias[self.scales[shape].group],
        }
    }

    /// The variance of the part of a curve's discrepancy that is too fine for the shapes.
    pub fn fine_variance(&self, sizes: &Sizes) -> f64 {
        sizes
            .bias
            .first()
            .map_or(0.0, |bias| (bias * self.scales[0].unit).powi(2) * sizes.spectrum.1)
    }
}

impl Sizes {
    /// The estimated variance of one measurement of a value.
    pub fn noise_variance(&self, scale: &Scale, value: f64) -> f64 {
        let shape = self.shares[0] + self.shares[1] * (value / scale.level).powi(2);
        (self.noise[scale.group].powi(2) * shape + LEAST_SD * LEAST_SD) * scale.unit * scale.unit
    }

    /// The correlation of the discrepancy between settings that are a [`distance`] apart.
    pub fn correlation(&self, distance: f64) -> f64 {
        in_square(Profile::Matern52, (distance / self.reach).powi(2))[0]
    }
}

/// The distance between two points in the inputs that are `set`, over the diagonal of the runs' box.
pub fn distance(inputs: &[Input], set: &[usize], a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let gap = |&k: &usize| match inputs[k].is_categorical() {
        true => f64::from(a[k] != b[k]),
        false => (a[k] - b[k]) / inputs[k].unit(),
    };
    if set.is_empty() { 0.0 } else { root_mean_square(set.iter().map(gap)) }
}

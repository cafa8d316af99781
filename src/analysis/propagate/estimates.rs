//! Each statistic of the output, with an interval.
//!
//! The estimate is the prediction's statistic. On each side, the interval reaches the root sum of
//! squares of two distances: to that quantile of the paths' statistics, and Student's bound on the
//! error of sampling.

use super::Request;
use super::paths::{PATHS, Paths};
use super::sample::{REPLICATES, Sample};
use super::search::RAREST;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::normal::normal_cdf;
use crate::numeric::exec::Exec;
use crate::numeric::quadrature::even_edges;
use crate::numeric::statistics::{central_interval, student_bound};
use std::ops::Range;

/// The points at which paths are drawn for one level of the output. All levels get twice as many.
const POINTS: usize = 512;
/// The bins of a histogram.
const BINS: usize = 30;
/// The probability that a histogram leaves out at each end.
const LEFT_OUT: f64 = 1e-3;
/// The pieces of a curve.
const PIECES: usize = 60;

/// A value and its interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// That of the prediction.
    pub value: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

impl Estimate {
    /// The estimate of a rising function of the quantity.
    fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { value: rising(self.value), lower: rising(self.lower), upper: rising(self.upper) }
    }

    /// The interval, with an independent error of up to so much below and above.
    fn widened(self, [below, above]: [f64; 2]) -> Self {
        let Self { value, lower, upper } = self;
        Self {
            value,
            lower: value - below.hypot(value - lower),
            upper: value + above.hypot(upper - value),
        }
    }

    /// The probabilities below and above a value, given that on its `upper` side or its lower.
    fn sides(self, upper: bool) -> [Self; 2] {
        let other =
            Self { value: 1.0 - self.value, lower: 1.0 - self.upper, upper: 1.0 - self.lower };
        if upper { [other, self] } else { [self, other] }
    }
}

/// The two sides of a threshold.
#[derive(Clone, Copy, Debug)]
pub struct Tail {
    /// The probability at or below it.
    pub below: Estimate,
    /// The probability above it.
    pub above: Estimate,
    /// How far the emulator's error may move the smaller of the two, as a share of it.
    pub doubt: f64,
    /// The same for the error of sampling.
    pub sampling: f64,
    /// Whether the doubt is within the tolerance, so that no more runs are needed.
    pub settled: bool,
}

/// Bins of the output.
#[derive(Clone, Debug)]
pub struct Histogram {
    /// Their ends. Each bin holds its upper end.
    pub edges: Vec<f64>,
    /// The probability of each.
    pub shares: Vec<Estimate>,
}

/// Rising values of the output, each with the probabilities at or below it and above it.
pub type Curve = Vec<(f64, [Estimate; 2])>;

/// A sample, and what its intervals need.
pub struct Estimator<'a> {
    exec: &'a Exec<'a>,
    emulator: &'a Emulator,
    sample: Sample,
    level: f64,
    /// The standard errors of sampling on each side of an interval.
    critical: f64,
    seed: u64,
}

/// Scales some values so that they sum to 1, unless they are all but 0.
fn normalize(values: &mut [f64]) {
    let total = values.iter().sum::<f64>().max(1e-200);
    values.iter_mut().for_each(|value| *value /= total);
}

impl<'a> Estimator<'a> {
    pub fn new(
        exec: &'a Exec<'a>,
        emulator: &'a Emulator,
        sample: Sample,
        request: &Request,
    ) -> Self {
        let critical = student_bound(REPLICATES as f64 - 1.0, request.level);
        Self { exec, emulator, sample, level: request.level, critical, seed: request.seed }
    }

    fn count(&self) -> usize {
        self.sample.values.len()
    }

    fn output(&self, latent: f64) -> f64 {
        self.emulator.response.output(latent)
    }

    /// The central interval of the paths' statistics, stretched to hold the prediction's.
    fn among(&self, value: f64, mut statistics: [f64; PATHS]) -> Estimate {
        let [lower, upper] = central_interval(&mut statistics, self.level);
        Estimate { value, lower: lower.min(value), upper: upper.max(value) }
    }

    /// How many sds the point at a place is from `t`.
    fn distance(&self, place: usize, t: f64) -> f64 {
        (self.sample.values[place] - t).abs() / self.sample.sds[place].max(1e-100)
    }

    /// Paths at points that may lie across `t` if their sds are `widening` times as large, as many
    /// on one side as on the other.
    fn paths_near(&self, t: f64, widening: f64) -> Result<Paths> {
        let near = |i: usize| (-0.5 * (self.distance(i, t) / widening).min(20.0).powi(2)).exp();
        let mut interest =
            Vec::from_iter((0..self.count()).map(|i| self.sample.weights[i] * near(i)));
        let (below, above) = interest.split_at_mut(self.sample.place(t));
        [below, above].into_iter().for_each(normalize);
        Paths::new(self.exec, (self.emulator, &self.sample), (&interest, POINTS), self.seed)
    }

    /// Paths at points of which half follow the emulator's error, and half give each power of ten
    /// of either tail a like share.
    pub fn overall_paths(&self) -> Result<Paths> {
        let Sample { weights, sds, values, .. } = &self.sample;
        let slope = |i: usize| self.emulator.response.slope(self.output(values[i]));
        let rarity = |i: usize| self.sample.weight(i + 1, false).min(self.sample.weight(i, true));
        let mut errors = Vec::from_iter((0..self.count()).map(|i| weights[i] * sds[i] * slope(i)));
        let mut tails =
            Vec::from_iter((0..self.count()).map(|i| weights[i] / rarity(i).max(RAREST)));
        [&mut errors[..], &mut tails].into_iter().for_each(normalize);
        let interest = Vec::from_iter(errors.iter().zip(tails).map(|(a, b)| a + b));
        Paths::new(self.exec, (self.emulator, &self.sample), (&interest, 2 * POINTS), self.seed)
    }

    /// How far below and above the weight of some places their probability may be. As in Wilson's
    /// interval, it allows for points like the one at `edge` that chance has left out.
    fn sampling(&self, places: Range<usize>, edge: usize) -> [f64; 2] {
        let error = self.critical * self.sample.error(places, |_| 1.0);
        let grain = 0.5 * self.critical.powi(2) * self.sample.weights[edge.min(self.count() - 1)];
        [error, (error.hypot(grain) + grain).max(RAREST)]
    }

    /// Whether the rarer side of `t` is the upper, its probability with the emulator's interval,
    /// and the error of sampling.
    fn rarer_side(&self, paths: &Paths, t: f64) -> (bool, Estimate, [f64; 2]) {
        let place = self.sample.place(t);
        let upper = self.sample.weight(place, true) < 0.5;
        let (sign, places) = if upper { (1.0, place..self.count()) } else { (-1.0, 0..place) };
        let value = self.sample.weight(place, upper);
        let estimate = self.among(value, paths.rises(&[t; PATHS]).map(|rise| value + sign * rise));
        (upper, estimate, self.sampling(places, place))
    }

    /// The two sides of a latent threshold.
    pub fn tail(&self, t: f64, tolerance: f64) -> Result<Tail> {
        let (upper, own, sampling) = self.rarer_side(&self.paths_near(t, 1.0)?, t);
        let [below, above] = own.widened(sampling).map(|p| p.clamp(0.0, 1.0)).sides(upper);
        // A failure that few paths have, in a likely place, shows in their mean and in no quantile.
        let rise = |i: usize| {
            let crossing = self.sample.weights[i] * normal_cdf(-self.distance(i, t));
            if self.sample.values[i] > t { -crossing } else { crossing }
        };
        let shift = if self.emulator.is_constant() {
            0.0
        } else {
            (0..self.count()).map(rise).sum::<f64>()
        };
        let size = own.value.max(RAREST);
        let doubt = (own.upper - own.value).max(own.value - own.lower).max(shift.abs()) / size;
        let settled = doubt <= tolerance && own.value > 0.0;
        Ok(Tail { below, above, doubt, sampling: sampling[0] / size, settled })
    }

    /// The output with probability `p` at or below it.
    pub fn quantile(&self, p: f64) -> Result<Estimate> {
        /// Enough to place a path's quantile within a small part of the interval.
        const HALVINGS: usize = 16;
        let (upper, share) = (p > 0.5, p.min(1.0 - p));
        let (sign, value) = (if upper { 1.0 } else { -1.0 }, self.sample.quantile(share, upper));
        // A path's quantile is itself an sd or so from the prediction's.
        let paths = self.paths_near(value, 2_f64.sqrt())?;
        let (mut ts, mut step) = ([value; PATHS], paths.reach());
        for _ in 0..HALVINGS {
            step /= 2.0;
            let rises = paths.rises(&ts);
            for (t, rise) in ts.iter_mut().zip(rises) {
                let beyond = self.sample.weight(self.sample.place(*t), upper) + sign * rise;
                *t += step * sign * (beyond - share).signum();
            }
        }
        // The error of the probability there, read back along the distribution (Woodruff 1952).
        let place = self.sample.place(value);
        let error = self.sampling(if upper { place..self.count() } else { 0..place }, place)[1];
        let ends = [sign, -sign].map(|side| self.sample.quantile(share + side * error, upper));
        let estimate = self.among(value, ts).widened(ends.map(|end| (end - value).abs()));
        Ok(estimate.map(|latent| self.output(latent)))
    }

    /// The mean and the standard deviation.
    pub fn moments(&self, paths: &Paths) -> [Estimate; 2] {
        let Sample { values, weights, .. } = &self.sample;
        // Outputs are measured from their median in the response's unit, so no square overflows.
        let origin = self.output(self.sample.quantile(0.5, false));
        let unit = self.emulator.response.slope(origin).max(f64::MIN_POSITIVE);
        let gap = |latent: f64| ((self.output(latent) - origin) / unit).clamp(-1e150, 1e150);
        let gaps = Vec::from_iter(values.iter().map(|&value| gap(value)));
        let mean: f64 = gaps.iter().zip(weights).map(|(gap, weight)| gap * weight).sum();
        let square = |i: usize| (gaps[i] - mean).powi(2);
        let variance: f64 = (0..self.count()).map(|i| weights[i] * square(i)).sum();
        let shifts = paths.changes(&[0.0; PATHS], |value, _| gap(value));
        let squares = paths.changes(&[mean; PATHS], |value, mean| (gap(value) - mean).powi(2));
        let variances = std::array::from_fn(|path| variance + squares[path] - shifts[path].powi(2));
        let error = |term: &dyn Fn(usize) -> f64| {
            [self.critical * self.sample.error(0..self.count(), term); 2]
        };
        let means =
            self.among(mean, shifts.map(|shift| mean + shift)).widened(error(&|i| gaps[i] - mean));
        let variances = self.among(variance, variances).widened(error(&|i| square(i) - variance));
        [
            means.map(|gap| origin + unit * gap),
            variances.map(|square| unit * square.max(0.0).sqrt()),
        ]
    }

    /// The outputs between which the bulk lies, a little apart even if it is one value.
    fn bulk(&self) -> [f64; 2] {
        let [low, high] =
            [false, true].map(|upper| self.output(self.sample.quantile(LEFT_OUT, upper)));
        let room = 1e-9 * low.abs().max(high.abs()).max(1e-290);
        [if self.emulator.response.log { low * (1.0 - 1e-9) } else { low - room }, high + room]
    }

    /// Equal bins over the bulk.
    pub fn histogram(&self, paths: &Paths) -> Histogram {
        let [low, high] = self.bulk();
        let edges = Vec::from_iter(even_edges(low, high, BINS));
        let latents = edges.iter().map(|&edge| self.emulator.response.latent(edge));
        let cuts =
            Vec::from_iter(latents.map(|t| (self.sample.place(t), paths.rises(&[t; PATHS]))));
        let share = |pair: &[(usize, [f64; PATHS])]| {
            let ((from, into), (to, out)) = (&pair[0], &pair[1]);
            let value = self.sample.weight(*to, false) - self.sample.weight(*from, false);
            let own = self.among(value, std::array::from_fn(|path| value + into[path] - out[path]));
            own.widened(self.sampling(*from..*to, *from)).map(|p| p.clamp(0.0, 1.0))
        };
        Histogram { shares: cuts.windows(2).map(share).collect(), edges }
    }

    /// The distribution function over the bulk, and out to some `marks` as far as the sample goes.
    pub fn curve(&self, paths: &Paths, marks: impl Iterator<Item = f64>) -> Curve {
        let [least, most] =
            [false, true].map(|upper| self.output(self.sample.quantile(RAREST, upper)));
        let stretch =
            |[low, high]: [f64; 2], mark: f64| [low.min(mark.max(least)), high.max(mark.min(most))];
        let [low, high] = marks.fold(self.bulk(), stretch);
        let at = |output: f64| {
            let (upper, own, sampling) =
                self.rarer_side(paths, self.emulator.response.latent(output));
            (output, own.widened(sampling).map(|p| p.clamp(0.0, 1.0)).sides(upper))
        };
        even_edges(low, high, PIECES).map(at).collect()
    }
}

//! Intervals for main and total indices, from the emulator's own uncertainty.
//!
//! The simulator is m + e: the prediction, and a Gaussian residual with the posterior covariance.
//! An index is S = Q / V for quadratic forms Q and V. To first order in e it moves by 2 E[psi e] /
//! V, where psi is the part of m that Q measures, less S (m - mean); that is a linear functional,
//! whose variance the posterior gives. To second order, Q and V gain the residual's own Q(e) and
//! V(e), which shift the index and widen its interval.

use super::Settings;
use super::indices::Indices;
use crate::data::zeros;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::Distribution;
use crate::inputs::sequence::{Sequence, difference, hybrids, power_of_two};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::add_scaled;
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

/// The sd of a part of the residual's variance over its mean: that of chi-squared with 8 degrees
/// of freedom.
const RESIDUAL_SPREAD: f64 = 0.5;
/// The operations that the residual's expected variances aim at.
const WORK: f64 = 5e9;
/// The most points whose covariance is worked out at once, which then takes 32 MB.
const TOGETHER: usize = 2048;

/// The ends of an interval.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

/// Intervals for each input, and then for each group.
#[derive(Clone, Debug)]
pub struct Intervals {
    /// Of the main indices.
    pub main: Vec<Interval>,
    /// Of the total indices.
    pub total: Vec<Interval>,
    /// The expected share of the simulator's variance that the prediction misses.
    pub unresolved: f64,
}

/// The posterior variances of integrals, given two independent estimates of each: one from the
/// points of each half. `weight(half, point, integral)` multiplies the mean over that half.
/// Each of the `samples` is two such halves, and all are of one size.
///
/// Each estimate's variance includes its own error of integration, but their covariance does not.
pub fn integral_variances(
    emulator: &Emulator,
    samples: &[[Array2<f64>; 2]],
    integrals: usize,
    weight: impl Fn(usize, usize, usize) -> f64,
    exec: &Exec,
) -> Result<Vec<f64>> {
    let count = samples[0][0].nrows();
    let join =
        |[a, b]: &[Array2<f64>; 2]| concatenate![Axis(0), *a, *b].as_standard_layout().into_owned();
    let points: Vec<Array2<f64>> = samples.iter().map(join).collect();
    // Half the sum of the two estimates, and half their difference.
    let weights = Matrix::from_fn(2 * count, 2 * integrals, |i, column| {
        let sign = if i >= count && column % 2 == 1 { -0.5 } else { 0.5 };
        sign * weight(i / count, i % count, column / 2) / count as f64
    })?;
    let sets: Vec<_> = points.iter().map(|points| (points.view(), &weights)).collect();
    let variances = emulator.sum_variances(exec, &sets)?.concat();
    // The covariance is itself an estimate, which must not take the variance to nothing.
    Ok(variances.chunks(2).map(|pair| (pair[0] - pair[1]).max(0.1 * pair[0]).max(0.0)).collect())
}

/// What the simulator may differ from the prediction by, as the indices feel it.
struct Residual<'a> {
    emulator: &'a Emulator,
    laws: &'a [Distribution],
    sets: Vec<Vec<usize>>,
    sequence: Sequence,
    exec: &'a Exec<'a>,
}

impl Residual<'_> {
    /// The variance of 2 E[psi e] / sd(m) for the main and the total index of each set in turn.
    /// Changes between two points stand in for the conditional expectations in psi.
    fn first_order(&self, shares: &[f64], sd: f64) -> Result<Vec<f64>> {
        let count = power_of_two(16.0 * self.emulator.runs.sites.nrows() as f64, (512, 2048));
        let halves = self.sequence.draw_two(self.laws, 0..count)?;
        let means = |points: ArrayView2<f64>| self.emulator.means(self.exec, points);
        let own = [means(halves[0].view())?, means(halves[1].view())?];
        let mut influences = [Vec::new(), Vec::new()];
        for (set, shares) in self.sets.iter().zip(shares.chunks(2)) {
            let points = hybrids(&halves, std::slice::from_ref(set), 0..count)?;
            let mixed = means(points.slice(s![2 * count.., ..]))?;
            let mixed = [&mixed[..count], &mixed[count..]];
            for (half, other) in [(0, 1), (1, 0)] {
                let whole = difference(&own[half], &own[other]);
                let main = difference(mixed[other], &own[other]);
                let total = difference(&own[half], mixed[half]);
                for (mut influence, share) in [main, total].into_iter().zip(shares) {
                    add_scaled(&mut influence, -share, &whole);
                    let mean = influence.iter().sum::<f64>() / count as f64;
                    influence.iter_mut().for_each(|value| *value = 2.0 * (*value - mean) / sd);
                    influences[half].push(influence);
                }
            }
        }
        let weight = |half: usize, point: usize, index: usize| influences[half][index][point];
        integral_variances(self.emulator, &[halves], shares.len(), weight, self.exec)
    }

    /// E Q(e) for the main and the total index of each set in turn, and then E V(e). The
    /// estimates are those of the sampling route, with covariances in place of products.
    fn second_order(&self) -> Result<Vec<f64>> {
        let (size, runs) = (2 + 2 * self.sets.len(), self.emulator.runs.sites.nrows());
        let each = size as f64 * (self.emulator.mean_work() + ((runs + size) * runs) as f64);
        let count = power_of_two(WORK / each, (64, 256));
        let halves = self.sequence.draw_two(self.laws, 0..count)?;
        let at_point = |c: ArrayView2<f64>| {
            let between = |(p, q), (r, s)| c[(p, r)] - c[(p, s)] - c[(q, r)] + c[(q, s)];
            let mut parts = Vec::new();
            for row in (2..size).step_by(2) {
                let (near_a, near_b) = ((row, 0), (1, row + 1));
                parts.push(0.5 * between(near_a, near_b));
                parts.push(0.25 * (between(near_a, near_a) + between(near_b, near_b)));
            }
            parts.push(0.5 * between((0, 1), (0, 1)));
            parts
        };
        // Points that are few beside the runs cost little more together than apart, and a model of
        // many runs then visits its cells once for all of them.
        let together = ((runs / 4).min(TOGETHER) / size).max(1);
        let at_points = |rows: Range<usize>| {
            let (step, points) = (rows.len(), hybrids(&halves, &self.sets, rows)?);
            let mut c = zeros(points.nrows(), points.nrows())?;
            self.emulator.covariance(self.exec, points.view(), false, c.view_mut())?;
            Ok(Vec::from_iter((0..step).map(|i| at_point(c.slice(s![i..;step, i..;step])))))
        };
        let mut averages = vec![0.0; size - 1];
        for parts in
            self.exec.map(each * count as f64, blocks(count, together), at_points)?.concat()
        {
            add_scaled(&mut averages, 1.0 / count as f64, &parts);
        }
        Ok(averages)
    }
}

/// The intervals around `indices`, which have a variance to share.
pub fn intervals(
    emulator: &Emulator,
    laws: &[Distribution],
    indices: &Indices,
    settings: &Settings,
    exec: &Exec,
) -> Result<Intervals> {
    let (sets, sequence) = (settings.sets(laws.len()), Sequence::new(settings.seed));
    let doubt = Residual { emulator, laws, sets, sequence, exec };
    let mains = indices.main.iter().chain(&indices.group_main);
    let totals = indices.total.iter().chain(&indices.group_total);
    let shares: Vec<f64> = mains.zip(totals).flat_map(|(&main, &total)| [main, total]).collect();
    let mut residual = doubt.second_order()?;
    let linear = doubt.first_order(&shares, indices.variance.sqrt())?;
    let missed = residual.pop().expect("V(e) comes last").max(0.0);
    let whole = indices.variance + missed;
    let (resolved, unresolved) = (indices.variance / whole, missed / whole);

    // The kernel says which inputs the residual belongs to, but has not seen it. This is the sd
    // of one input's part if every way of sharing it out is equally likely (a flat Dirichlet).
    let varied =
        laws.iter().map(Distribution::bounds).filter(|(low, high)| low < high).count() as f64;
    let misplaced = unresolved / varied * ((varied - 1.0) / (varied + 1.0)).sqrt();
    let critical = settings.critical_value();

    let interval = |index: usize| {
        let (share, own) = (shares[index], (residual[index] / whole).clamp(0.0, unresolved));
        if doubt.sets[index / 2].iter().all(|&k| laws[k].bounds().0 == laws[k].bounds().1) {
            return Interval { lower: 0.0, upper: 0.0 };
        }
        let centre = (share * resolved + own).min(1.0);
        let quadratic = RESIDUAL_SPREAD * ((1.0 - centre) * own).hypot(centre * (unresolved - own));
        let sd = (linear[index] / whole * resolved).sqrt().hypot(quadratic);
        // A share is nearly normal on the scale asin(sqrt(S)), even near 0 and 1.
        let angle = centre.sqrt().asin();
        let step = critical * sd / (2.0 * angle).sin().max(sd.sqrt()).max(f64::MIN_POSITIVE);
        let integration = indices.spreads.get(index).map_or(indices.error, |sd| critical * sd);
        let reach = |angle: f64| {
            let end = angle.clamp(0.0, FRAC_PI_2).sin().powi(2);
            (end - centre).hypot(critical * misplaced).hypot(integration)
        };
        Interval {
            lower: (centre - reach(angle - step)).clamp(0.0, share),
            upper: (centre + reach(angle + step)).clamp(share, 1.0),
        }
    };
    let every_other = |first: usize| (first..shares.len()).step_by(2).map(interval).collect();
    Ok(Intervals { main: every_other(0), total: every_other(1), unresolved })
}

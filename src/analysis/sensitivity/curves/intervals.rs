//! Intervals for the indices of a curve, from paths of its components.
//!
//! The indices of each path and of the mean are estimated at the same few points. Most of the error
//! of so small a sample cancels in their difference, whose spread is then that of the true index.

use super::super::sampling::Sampler;
use super::super::{Analysis, Interval, Intervals, Settings};
use crate::curves::{Curves, bands};
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::Distribution;
use crate::inputs::sequence::{Sequence, hybrids, power_of_two};
use crate::numeric::exec::Exec;
use crate::numeric::simd::add_scaled;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use statrs::statistics::Statistics;

/// The paths, which fix an sd to a tenth of itself.
const PATHS: usize = 48;
/// The points that the paths pass through, unless the inputs are so many that they need more.
const POINTS: f64 = 1500.0;

/// Sums over the sample, for one output or for all.
struct Draws {
    /// For the mean and then each path: the variance, the main parts and the total parts.
    parts: Vec<f64>,
    /// The mean square by which a path differs from the mean.
    missed: f64,
    /// The variance that the basis leaves out.
    left: f64,
}

impl Draws {
    /// The intervals about the main and total indices of the leading sets, which have an `error`.
    fn intervals(&self, [main, total]: [&[f64]; 2], error: f64, critical: f64) -> Intervals {
        let width = self.parts.len() / (PATHS + 1);
        let (of_mean, of_paths) = self.parts.split_at(width);
        let whole = of_mean[0] + self.missed + self.left;
        let interval = |(&share, place): (&f64, usize)| {
            let shift = |path: &[f64]| path[place] / path[0] - of_mean[place] / of_mean[0];
            let shifts = || of_paths.chunks(width).map(shift);
            // What the basis leaves out may belong to any input.
            let reach = (critical * shifts().std_dev()).hypot(error) + self.left / whole;
            let centre = share + shifts().mean();
            match share {
                _ if share.is_nan() => Interval { lower: share, upper: share },
                _ if of_paths.chunks(width).all(|path| path[place] == 0.0) => {
                    Interval { lower: share, upper: share }
                }
                _ if (centre + reach).is_nan() => Interval { lower: 0.0, upper: 1.0 },
                _ => Interval {
                    lower: (centre - reach).clamp(0.0, share),
                    upper: (centre + reach).clamp(share, 1.0),
                },
            }
        };
        Intervals {
            main: main.iter().zip(1..).map(interval).collect(),
            total: total.iter().zip(1 + width / 2..).map(interval).collect(),
            unresolved: (self.missed + self.left) / whole,
        }
    }
}

/// Gives intervals to every output, and to the overall indices.
pub fn add(
    analysis: &mut Analysis,
    (curves, emulators): (&Curves, &[Emulator]),
    (laws, settings): (&[Distribution], &Settings),
    exec: &Exec,
) -> Result<()> {
    let (sets, critical) = (settings.sets(laws.len()), settings.critical_value());
    let count = power_of_two(POINTS / (2 + 2 * sets.len()) as f64, (8, 256));
    let points = hybrids(&Sequence::new(settings.seed).draw_two(laws, 0..count)?, &sets, 0..count)?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let paths = curves.score_paths(exec, points.view(), (PATHS, false), &mut random)?;
    let plain = Settings { shapley: false, second_order: false, ..settings.clone() };
    let sampler = Sampler::plain(&emulators[0], laws, &plain, exec);
    let none =
        || Draws { parts: vec![0.0; (PATHS + 1) * (1 + 2 * sets.len())], missed: 0.0, left: 0.0 };
    let (outputs, size) = (&analysis.outputs, paths.deviations.rows());
    let work = (2 * size * curves.basis.size()) as f64 * outputs.len() as f64;
    let found = exec.map(work, bands(outputs.len(), size), |band| {
        let (factors, mut all) = (curves.path_factors(&paths, band.clone())?, none());
        let centres = curves.combine(band.clone(), &paths.means, |loading| loading)?;
        let deviations = curves.combine(band.clone(), &paths.deviations, |loading| loading)?;
        let output = |(place, j): (usize, usize)| {
            let (response, indices) = (curves.basis.responses[j], &outputs[j].indices);
            let (centres, factors) = (centres.column(place), factors.column(place));
            let means = Vec::from_iter(centres.iter().map(|&mean| response.output(mean)));
            let slope = means.iter().map(|&mean| response.slope(mean)).quadratic_mean();
            let left = (slope * curves.errors.widenings[j]).powi(2) * curves.remainder(j, false);
            let mut own = Draws { parts: sampler.parts(&means), missed: 0.0, left };
            for path in deviations.column(place).chunks(means.len()) {
                let value = |i: usize| response.output(centres[i] + factors[i] * path[i]);
                let values = Vec::from_iter((0..means.len()).map(value));
                own.missed += values.iter().zip(&means).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
                    / size as f64;
                own.parts.extend(sampler.parts(&values));
            }
            add_scaled(&mut all.parts, 1.0, &own.parts);
            (all.missed, all.left) = (all.missed + own.missed, all.left + left);
            let main = [&indices.main[..], &indices.group_main].concat();
            let total = [&indices.total[..], &indices.group_total].concat();
            own.intervals([&main, &total], indices.error, critical)
        };
        Ok((Vec::from_iter(band.enumerate().map(output)), all))
    })?;
    let (mut all, mut outputs, [mut error, mut whole]) =
        (none(), analysis.outputs.iter_mut(), [0.0; 2]);
    for (intervals, own) in found {
        for (intervals, output) in intervals.into_iter().zip(&mut outputs) {
            output.intervals = Some(intervals);
            error += output.indices.variance * output.indices.error;
            whole += output.indices.variance;
        }
        add_scaled(&mut all.parts, 1.0, &own.parts);
        (all.missed, all.left) = (all.missed + own.missed, all.left + own.left);
    }
    let overall = &mut analysis.overall;
    overall.intervals =
        Some(all.intervals([&overall.main, &overall.total], error / whole, critical));
    Ok(())
}

//! Indices and Shapley effects of inputs that a Gaussian copula ties together.
//!
//! A and B are independent draws of the normal scores. Moving a set u of A's scores to B's values,
//! and the others as their regression on u says, gives a draw from the law given B's u. With a_u
//! that change in f, and b_u the change on the way back from B, E[a_u b_u] / 2 is Var E[f | u]. The
//! part that is left, E Var[f | u], is half the mean square of f at the moved point less f at B.

use super::indices::{Indices, check_variance};
use super::sampling::{BATCH, REPLICATES, STUDENT, WORK, shapley_order};
use super::{Route, Settings};
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::inputs::normal::normal_quantile;
use crate::inputs::sequence::{difference, power_of_two};
use crate::inputs::{Copula, Law, Sequence, Steps};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::simd::{add_scaled, dot};
use ndarray::Array2;
use std::ops::Range;

/// The most inputs whose every subset is visited. More are taken in random orders.
const ENUMERATED: usize = 6;
/// The default points in one replicate: as many within these limits as [`WORK`] allows.
const DEFAULT_POINTS: (usize, usize) = (64, 4096);

struct Sampler<'a> {
    emulator: &'a Emulator,
    law: &'a Law,
    copula: &'a Copula,
    /// For each input and group, the steps of its members and those of all the others.
    sets: Vec<[Steps; 2]>,
    /// The steps of every subset, by its bits, if the inputs are few.
    subsets: Vec<Steps>,
    exec: &'a Exec<'a>,
}

impl Sampler<'_> {
    /// The points that each base point leads to.
    fn variants(&self) -> usize {
        2 + 2 * (2 * self.sets.len() + self.subsets.len())
            + if self.subsets.is_empty() { self.law.len() } else { 0 }
    }

    /// Appends A, B, the two moves of each set and subset, and any walk. Returns the walk's order.
    fn add_points(&self, sequence: Sequence, point: usize, out: &mut Vec<f64>) -> Vec<usize> {
        let inputs = self.law.len();
        let [a, b] = [0, inputs].map(|first| {
            let scores = (0..inputs).map(|k| normal_quantile(sequence.unit(point, first + k)));
            self.copula.correlate(&Vec::from_iter(scores))
        });
        let mut add = |scores: &[f64]| out.extend(self.law.at_scores(scores));
        [&a, &b].into_iter().for_each(|scores| add(scores));
        for steps in self.sets.iter().flatten().chain(&self.subsets) {
            for (from, to) in [(&a, &b), (&b, &a)] {
                let mut moved = from.clone();
                steps.walk(&mut moved, to, |_| ());
                add(&moved);
            }
        }
        let order = if self.subsets.is_empty() {
            shapley_order(sequence, point, inputs)
        } else {
            Vec::new()
        };
        self.copula.steps(order.iter().copied()).walk(&mut a.clone(), &b, add);
        order
    }

    /// The sums over some points of: f, its variance, each set's main and total part, and each
    /// input's Shapley part.
    fn sums(&self, sequence: Sequence, points: Range<usize>) -> Result<Vec<f64>> {
        let (inputs, sets, mut all) = (self.law.len(), self.sets.len(), Vec::new());
        let orders = Vec::from_iter(points.map(|point| self.add_points(sequence, point, &mut all)));
        let all =
            Array2::from_shape_vec((all.len() / inputs, inputs), all).expect("rows are whole");
        let values = self.emulator.means(self.exec, all.view())?;
        let mut sums = vec![0.0; 2 + 2 * sets + inputs];
        for (f, order) in values.chunks(self.variants()).zip(orders) {
            let (a, b, (moves, rest)) = (f[0], f[1], f[2..].split_at(4 * sets));
            let explained = |moved: &[f64]| 0.5 * (moved[0] - a) * (b - moved[1]);
            sums[0] += 0.5 * (a + b);
            sums[1] += 0.5 * (a - b).powi(2);
            for (u, moved) in moves.chunks(4).enumerate() {
                sums[2 + u] += explained(moved);
                sums[2 + sets + u] += 0.25 * ((moved[2] - b).powi(2) + (moved[3] - a).powi(2));
            }
            let (shapley, mut before) = (&mut sums[2 + 2 * sets..], a);
            // Each step of a walk lowers half the square of the distance to f at B (Goda 2021).
            for (&k, &after) in order.iter().zip(rest) {
                shapley[k] += (b - 0.5 * (before + after)) * (after - before);
                before = after;
            }
            for subset in 0..self.subsets.len() {
                let size = subset.count_ones() as usize;
                let ways: f64 =
                    (0..size).map(|i| (inputs - 1 - i) as f64 / (i + 1) as f64).product();
                for k in (0..inputs).filter(|k| subset >> k & 1 == 0) {
                    let gain =
                        explained(&rest[2 * (subset | 1 << k)..]) - explained(&rest[2 * subset..]);
                    shapley[k] += gain / (inputs as f64 * ways);
                }
            }
        }
        Ok(sums)
    }
}

/// The main, total and Shapley shares. Their error is the widest 95% half-width among them.
pub fn dependent_indices(
    emulator: &Emulator,
    (law, copula): (&Law, &Copula),
    settings: &Settings,
    exec: &Exec,
) -> Result<Indices> {
    for (is_asked, name, reason) in [
        (
            settings.route == Route::Exact,
            "route=exact",
            "the integrals do not factor over the inputs",
        ),
        (settings.second_order, "second_order", "a pair has no share apart from its members'"),
        (settings.intervals, "intervals", "their method needs independent inputs"),
    ] {
        ensure!(!is_asked, Unsupported, "{name} cannot be had with correlation: {reason}");
    }
    let inputs = law.len();
    let steps = |has: &dyn Fn(usize) -> bool| copula.steps((0..inputs).filter(|&k| has(k)));
    let both = |set: &Vec<usize>| {
        exec.poll().map(|()| [true, false].map(|own| steps(&|k| set.contains(&k) == own)))
    };
    let sets = settings.sets(inputs).iter().map(both).collect::<Result<Vec<_>>>()?;
    let subsets = 0..if inputs <= ENUMERATED { 1_usize << inputs } else { 0 };
    let subsets = subsets.map(|subset| steps(&|k| subset >> k & 1 == 1)).collect();
    let sampler = Sampler { emulator, law, copula, sets, subsets, exec };
    let each = (emulator.mean_work() + copula.work()) * sampler.variants() as f64;
    let points = settings
        .stated_points(REPLICATES)
        .unwrap_or(power_of_two(WORK / (each * REPLICATES as f64), DEFAULT_POINTS));
    let (sets, count) = (sampler.sets.len(), (points * REPLICATES) as f64);
    exec.plan(each * count);
    let replicate = |sequence| {
        let mut sums = vec![0.0; 2 + 2 * sets + inputs];
        for block in blocks(points, BATCH.div_ceil(sampler.variants() * inputs)) {
            add_scaled(&mut sums, 1.0 / count, &sampler.sums(sequence, block.clone())?);
            exec.advance(each * block.len() as f64)?;
        }
        Ok(sums)
    };
    let replicates =
        exec.map(each * count, Sequence::replicates(settings.seed).take(REPLICATES), replicate)?;
    let mut all = vec![0.0; replicates[0].len()];
    replicates.iter().for_each(|sums| add_scaled(&mut all, 1.0, sums));
    let (mean, variance) = (all[0], all[1]);
    check_variance(variance)?;
    let variance = if variance > (4.0 * f64::EPSILON * mean).powi(2) { variance } else { 0.0 };
    let scale = if variance > 0.0 { variance.recip() } else { f64::NAN };
    let shares = |places: Range<usize>| {
        Vec::from_iter(all[2..][places].iter().map(|part| (part * scale).clamp(0.0, 1.0)))
    };
    let error = |place: usize| {
        let own = Vec::from_iter(replicates.iter().map(|sums| sums[place] * scale));
        let due =
            Vec::from_iter(replicates.iter().map(|sums| sums[1] * scale * all[place] * scale));
        let gaps = difference(&own, &due);
        STUDENT * (dot(&gaps, &gaps) * REPLICATES as f64 / (REPLICATES - 1) as f64).sqrt()
    };
    let shapley = shares(2 * sets..2 * sets + inputs);
    let whole: f64 = shapley.iter().sum();
    Ok(Indices {
        mean,
        variance,
        main: shares(0..inputs),
        total: shares(sets..sets + inputs),
        shapley: shapley.iter().map(|share| share / whole).collect(),
        group_main: shares(inputs..sets),
        group_total: shares(sets + inputs..2 * sets),
        error: (2..all.len()).map(error).fold(0.0, f64::max),
        ..Indices::default()
    })
}

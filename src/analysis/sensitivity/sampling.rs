//! Indices of any prediction, from its means at scrambled Sobol points.
//!
//! A and B are independent points. For a set u, a_u is the change in f when the inputs of u go from
//! A's values to B's with the rest at A's, and b_u is that change with the rest at B's. Then
//! E[a_u b_u] / 2 is the main effect of u, E[a_u^2 + b_u^2] / 4 its total effect, and -E[a_j b_k]
//! the interaction of j and k. For a Shapley effect the rest move to B's values in a random order.
//! Every estimate is a product of changes, so a weak input gets a small error.

use super::Settings;
use super::control::Control;
use super::indices::{Indices, pairs};
use crate::curves::Curves;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::Distribution;
use crate::inputs::sequence::{Sequence, difference, hybrids, power_of_two};
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{Array2, Axis, aview1};
use std::ops::Range;

/// Independent scramblings, whose spread gives the error.
pub const REPLICATES: usize = 16;
/// The 97.5% point of Student's t with one degree of freedom fewer than the replicates.
pub const STUDENT: f64 = 2.131;

/// The default points in one replicate double within these limits, as far as [`WORK`] allows...
const DEFAULT_POINTS: (usize, usize) = (64, 2048);
/// ...until the error is under this.
const ENOUGH: f64 = 1e-4;
/// The operations that the default sample aims at.
pub const WORK: f64 = 4e10;
/// The coordinates that are held at one time. Models of many runs are faster on large batches.
pub const BATCH: usize = 1 << 21;

/// The random order in which the inputs of a point move from A to B. It takes the dimensions of
/// the sequence that follow those of A and B.
pub fn shapley_order(sequence: Sequence, point: usize, inputs: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..inputs);
    order.sort_by_cached_key(|&k| sequence.unit(point, 2 * inputs + k).to_bits());
    order
}

/// The points at which an emulator is wanted, and the estimates that its values there give.
pub struct Sampler<'a> {
    emulator: &'a Emulator,
    laws: &'a [Distribution],
    settings: &'a Settings,
    sets: Vec<Vec<usize>>,
    /// A value of f, from which the others are measured.
    origin: f64,
    control: Option<Control>,
    exec: &'a Exec<'a>,
}

/// Sums over points: of f and f^2 at A and B, and of each estimate.
#[derive(Clone)]
struct Sums {
    moments: Vec<f64>,
    main: Vec<f64>,
    total: Vec<f64>,
    shapley: Vec<f64>,
    second_order: Vec<f64>,
}

impl Sums {
    fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.moments, factor, &other.moments);
        add_scaled(&mut self.main, factor, &other.main);
        add_scaled(&mut self.total, factor, &other.total);
        add_scaled(&mut self.shapley, factor, &other.shapley);
        add_scaled(&mut self.second_order, factor, &other.second_order);
    }
}

impl<'a> Sampler<'a> {
    /// One with no control, which measures values from 0.
    pub fn plain(
        emulator: &'a Emulator,
        laws: &'a [Distribution],
        settings: &'a Settings,
        exec: &'a Exec,
    ) -> Self {
        Self {
            emulator,
            laws,
            settings,
            sets: settings.sets(laws.len()),
            origin: 0.0,
            control: None,
            exec,
        }
    }

    fn zeros(&self) -> Sums {
        let (inputs, sets) = (self.laws.len(), self.sets.len());
        let zeros = |wanted: bool, count: usize| vec![0.0; if wanted { count } else { 0 }];
        Sums {
            moments: vec![0.0; 2],
            main: vec![0.0; sets],
            total: vec![0.0; sets],
            shapley: zeros(self.settings.shapley, inputs),
            second_order: zeros(self.settings.second_order, pairs(inputs).count()),
        }
    }

    /// The points that each base point leads to.
    fn variants(&self) -> usize {
        2 + 2 * self.sets.len() + if self.settings.shapley { self.laws.len() } else { 0 }
    }

    /// All the points that some base points lead to, and any [`shapley_order`] of each.
    fn batch(
        &self,
        sequence: Sequence,
        points: Range<usize>,
    ) -> Result<(Array2<f64>, Vec<Vec<usize>>)> {
        let (count, inputs) = (points.len(), self.laws.len());
        let halves = sequence.draw_two(self.laws, points.clone())?;
        let walks = points.filter(|_| self.settings.shapley);
        let orders = Vec::from_iter(walks.map(|point| shapley_order(sequence, point, inputs)));
        let mut batch = hybrids(&halves, &self.sets, 0..count)?;
        let mut walker = halves[0].clone();
        for step in (0..inputs).filter(|_| self.settings.shapley) {
            for (i, order) in orders.iter().enumerate() {
                walker[(i, order[step])] = halves[1][(i, order[step])];
            }
            batch.append(Axis(0), walker.view()).expect("the columns agree");
        }
        Ok((batch, orders))
    }

    /// The variance, each set's main part and each set's total part, from the values at the
    /// [`hybrids`] of some points.
    pub fn parts(&self, values: &[f64]) -> Vec<f64> {
        let (mut sums, count) = (self.zeros(), (values.len() / (2 + 2 * self.sets.len())) as f64);
        self.add_values(
            &Vec::from_iter(values.iter().map(|value| value - values[0])),
            &[],
            &mut sums,
        );
        let spread = sums.moments[1] - sums.moments[0].powi(2) / count;
        [spread].into_iter().chain(sums.main).chain(sums.total).map(|sum| sum / count).collect()
    }

    /// Adds some points to the sums of the prediction, and to those of its control.
    fn add_block(
        &self,
        sequence: Sequence,
        points: Range<usize>,
        sums: &mut [Sums; 2],
    ) -> Result<()> {
        let (batch, orders) = self.batch(sequence, points)?;
        let models = [self.emulator].into_iter().chain(self.control.iter().map(|own| &own.model));
        for (model, sums) in models.zip(sums) {
            let mut values = model.means(self.exec, batch.view())?;
            values.iter_mut().for_each(|value| *value -= self.origin);
            self.add_values(&values, &orders, sums);
        }
        Ok(())
    }

    /// Adds the values at the hybrids of some points, and then at the steps of any walks.
    fn add_values(&self, values: &[f64], orders: &[Vec<usize>], sums: &mut Sums) {
        let inputs = self.laws.len();
        let (values, walks) = values.split_at(values.len() - inputs * orders.len());
        let count = values.len() / (2 + 2 * self.sets.len());
        let (both, at) = (&values[..2 * count], values.chunks(count).collect::<Vec<_>>());
        sums.moments[0] += 0.5 * both.iter().sum::<f64>();
        sums.moments[1] += 0.5 * dot(both, both);
        let change = |mixed: &[&[f64]]| (difference(mixed[0], at[0]), difference(at[1], mixed[1]));
        let changes: Vec<_> = at[2..].chunks(2).map(change).collect();
        for (u, (near_a, near_b)) in changes.iter().enumerate() {
            sums.main[u] += 0.5 * dot(near_a, near_b);
            sums.total[u] += 0.25 * (dot(near_a, near_a) + dot(near_b, near_b));
        }
        for (sum, (j, k)) in sums.second_order.iter_mut().zip(pairs(inputs)) {
            *sum -= 0.5 * (dot(&changes[j].0, &changes[k].1) + dot(&changes[j].1, &changes[k].0));
        }
        for (i, order) in orders.iter().enumerate() {
            let mut before = at[0][i];
            for (&k, &after) in order.iter().zip(walks[i..].iter().step_by(count)) {
                sums.shapley[k] += 0.25 * (after - before) * (changes[k].0[i] + changes[k].1[i]);
                before = after;
            }
        }
    }

    /// The indices from the sums of each replicate, less what those of the control are out by.
    fn controlled(&self, replicates: &[[Sums; 2]], points: usize) -> Option<Indices> {
        let exact = &self.control.as_ref()?.indices;
        let parts =
            |lists: &[&[f64]]| lists.concat().iter().map(|share| share * exact.variance).collect();
        let mean = exact.mean - self.origin;
        let expected = Sums {
            moments: vec![mean, exact.variance + mean * mean],
            main: parts(&[&exact.main, &exact.group_main]),
            total: parts(&[&exact.total, &exact.group_total]),
            shapley: parts(&[&exact.shapley]),
            second_order: parts(&[&exact.second_order]),
        };
        let correct = |[own, control]: &[Sums; 2]| {
            let mut sums = own.clone();
            sums.add(-1.0, control);
            sums.add(points as f64, &expected);
            sums
        };
        let indices =
            self.estimate(&Vec::from_iter(replicates.iter().map(correct)), points).ok()?;
        (indices.variance > 0.0)
            .then_some(Indices { error: indices.error + exact.error, ..indices })
    }

    /// The indices from the sums of each replicate, with their error by the jackknife.
    fn estimate(&self, replicates: &[Sums], points: usize) -> Result<Indices> {
        let without = |left_out: usize| {
            let mut sums = self.zeros();
            let kept: Vec<_> = (0..REPLICATES).filter(|&r| r != left_out).collect();
            kept.iter().for_each(|&r| sums.add(1.0, &replicates[r]));
            self.indices(&sums, points * kept.len())
        };
        let mut indices = without(REPLICATES)?;
        let mut squares = vec![0.0; indices.shares().count()];
        for left_out in 0..REPLICATES {
            let others = without(left_out)?;
            for (square, (own, all)) in
                squares.iter_mut().zip(others.shares().zip(indices.shares()))
            {
                *square += (own - all).powi(2);
            }
        }
        let sds = Vec::from_iter(
            squares.iter().map(|sum| (sum * (1.0 - 1.0 / REPLICATES as f64)).sqrt()),
        );
        let (inputs, groups) = (self.laws.len(), self.settings.groups.len());
        let lists = [(&sds[..], inputs), (&sds[sds.len() - 2 * groups..], groups)];
        let pairs = lists
            .into_iter()
            .flat_map(|(sds, count)| (0..count).map(move |k| [sds[k], sds[count + k]]));
        indices.spreads = pairs.flatten().collect();
        indices.error = STUDENT * sds.iter().copied().fold(0.0, f64::max);
        Ok(indices)
    }

    fn indices(&self, sums: &Sums, points: usize) -> Result<Indices> {
        let average = |sums: &[f64]| sums.iter().map(|sum| sum / points as f64).collect::<Vec<_>>();
        let (inputs, moments) = (self.laws.len(), average(&sums.moments));
        let indices = Indices {
            mean: self.origin + moments[0],
            variance: moments[1] - moments[0] * moments[0],
            main: average(&sums.main[..inputs]),
            total: average(&sums.total[..inputs]),
            shapley: average(&sums.shapley),
            second_order: average(&sums.second_order),
            group_main: average(&sums.main[inputs..]),
            group_total: average(&sums.total[inputs..]),
            ..Indices::default()
        };
        indices.into_shares((4.0 * f64::EPSILON * self.origin).powi(2))
    }
}

/// The indices that `settings` asks for. Their error is the widest 95% half-width among them.
pub fn sampled_indices(
    emulator: &Emulator,
    laws: &[Distribution],
    settings: &Settings,
    exec: &Exec,
) -> Result<Indices> {
    let work_of = |means: usize| emulator.mean_work() * (REPLICATES * means) as f64;
    let (mut points, most) = match settings.stated_points(REPLICATES) {
        Some(points) => (points, points),
        None => {
            (DEFAULT_POINTS.0, power_of_two(WORK / work_of(2 + 2 * laws.len()), DEFAULT_POINTS))
        }
    };
    let medians: Vec<f64> = laws.iter().map(|law| law.quantile(0.5)).collect();
    let origin = emulator.means(exec, aview1(&medians).insert_axis(Axis(0)))?[0];
    let control = Control::new(emulator, laws, settings, exec)?;
    let sampler = Sampler { origin, control, ..Sampler::plain(emulator, laws, settings, exec) };
    exec.plan(work_of(most * sampler.variants()));
    let (mut replicates, mut done) = (vec![[sampler.zeros(), sampler.zeros()]; REPLICATES], 0);
    loop {
        for (sums, sequence) in replicates.iter_mut().zip(Sequence::replicates(settings.seed)) {
            for block in blocks(points - done, BATCH.div_ceil(sampler.variants() * laws.len())) {
                let work = emulator.mean_work() * (block.len() * sampler.variants()) as f64;
                sampler.add_block(sequence, done + block.start..done + block.end, sums)?;
                exec.advance(work)?;
            }
        }
        let plain = sampler
            .estimate(&Vec::from_iter(replicates.iter().map(|[own, _]| own.clone())), points)?;
        // A control that is unlike the prediction only adds to the error.
        let controlled =
            sampler.controlled(&replicates, points).filter(|own| own.error < plain.error);
        let best = controlled.unwrap_or(plain);
        if points >= most || best.error < ENOUGH {
            return Ok(best);
        }
        (done, points) = (points, 2 * points);
    }
}

/// [`sampled_indices`] of each of the `emulators` of a curve, from one sample of its scores.
pub fn sampled_curve_indices(
    (curves, emulators): (&Curves, &[Emulator]),
    laws: &[Distribution],
    settings: &Settings,
    exec: &Exec,
) -> Result<Vec<Indices>> {
    let first = Sampler::plain(&emulators[0], laws, settings, exec);
    let of_outputs = (emulators.len() * (2 * curves.basis.size() + 20)) as f64;
    let each = of_outputs + curves.components.iter().map(Emulator::mean_work).sum::<f64>();
    let affordable = WORK / (each * (REPLICATES * first.variants()) as f64);
    let points =
        settings.stated_points(REPLICATES).unwrap_or(power_of_two(affordable, DEFAULT_POINTS));
    let mut batches = Vec::new();
    for (replicate, sequence) in (0..REPLICATES).zip(Sequence::replicates(settings.seed)) {
        for block in blocks(points, BATCH.div_ceil(first.variants() * laws.len())) {
            let (batch, orders) = first.batch(sequence, block)?;
            batches.push((replicate, curves.score_means(exec, batch.view())?, orders));
        }
    }
    let medians = Array2::from_shape_fn((1, laws.len()), |(_, k)| laws[k].quantile(0.5));
    let centre = curves.score_means(exec, medians.view())?;
    let work = of_outputs * (REPLICATES * points * first.variants()) as f64;
    exec.plan(work);
    exec.map(work, emulators, |emulator| {
        let origin = curves.output_at(emulator.output, &centre)[0];
        let sampler = Sampler { origin, ..Sampler::plain(emulator, laws, settings, exec) };
        let mut replicates = vec![sampler.zeros(); REPLICATES];
        for (replicate, scores, orders) in &batches {
            let mut values = curves.output_at(emulator.output, scores);
            values.iter_mut().for_each(|value| *value -= origin);
            sampler.add_values(&values, orders, &mut replicates[*replicate]);
        }
        exec.advance(work / emulators.len() as f64)?;
        sampler.estimate(&replicates, points)
    })
}

//! Draws from the inputs' distributions given that linear constraints hold, by a Markov chain.
//!
//! Each equality is solved for one of its inputs, which then follows the others. A move redraws one
//! free input from its own distribution, over the interval that the constraints leave it, and is
//! accepted by the densities of those that follow (Metropolis within Gibbs).

use super::{Constraint, Region};
use crate::error::{Result, ensure};
use crate::numeric::exec::Exec;
use ndarray::{Array1, Array2, aview1};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

/// The draws of one chain. Fresh starts reach parts of a discrete region that no move joins.
const CHAIN: usize = 64;
/// The sweeps before a chain's first draw, and between its draws.
const SWEEPS: (usize, usize) = (48, 3);
/// A constraint that leaves under this share of its reach is crossed by a move of its own, and
/// followed by the others as if it were an equality.
const NARROW: f64 = 0.1;

/// A line along which a point may move.
struct Move {
    /// The input that is redrawn, which changes at a rate of 1; none across a narrow constraint.
    free: Option<usize>,
    /// The rate of each input that changes.
    inputs: Vec<(usize, f64)>,
    /// The rate of each constraint's sum that changes.
    sums: Vec<(usize, f64)>,
}

impl Region {
    /// The change in a constraint's sum along a line, or 0 if that is only rounding.
    fn rate(constraint: &Constraint, line: &[f64]) -> f64 {
        let size: f64 = constraint.terms.iter().map(|&(k, a)| (a * line[k]).abs()).sum();
        Some(constraint.at(aview1(line))).filter(|rate| rate.abs() > 1e-10 * size).unwrap_or(0.0)
    }

    /// Gaussian elimination of the narrow constraints, from the narrowest.
    fn moves(&self) -> Vec<Move> {
        let (all, count) = (self.constraints(), self.inputs());
        let is_tied = |k: usize| all.iter().flat_map(|one| &one.terms).any(|term| term.0 == k);
        let axis = |k: usize| (Some(k), Vec::from_iter((0..count).map(|j| f64::from(j == k))));
        let mut lines =
            Vec::from_iter((0..count).filter(|&k| self.width(k) > 0.0 && is_tied(k)).map(axis));
        let share = |one: &Constraint| (one.high - one.low) / one.reach(self);
        let mut narrow = Vec::from_iter(all.iter().filter(|one| share(one) < NARROW));
        narrow.sort_by(|a, b| share(a).total_cmp(&share(b)));
        for one in narrow {
            // The input that follows is the continuous one with most room, or else the finest.
            let merit = |(place, (free, line)): (usize, &(Option<usize>, Vec<f64>))| {
                let (k, rate) = ((*free)?, Self::rate(one, line).abs());
                let is_usable = rate > 0.0 && (one.low == one.high || !self.is_discrete(k));
                let merit = if self.is_discrete(k) { -rate } else { rate * self.width(k) };
                is_usable.then_some((place, merit))
            };
            let pivot = lines.iter().enumerate().filter_map(merit);
            let Some((place, _)) = pivot.max_by(|a, b| a.1.total_cmp(&b.1)) else { continue };
            let (_, pivot) = lines.remove(place);
            for (_, line) in &mut lines {
                let factor = Self::rate(one, line) / Self::rate(one, &pivot);
                line.iter_mut().zip(&pivot).for_each(|(own, pivot)| *own -= factor * pivot);
            }
            lines.extend((one.low < one.high).then_some((None, pivot)));
        }
        let finish = |(free, line): (Option<usize>, Vec<f64>)| {
            let sizes = line.iter().enumerate().map(|(k, rate)| rate.abs() / self.width(k));
            let least = 1e-10 * sizes.fold(0.0, f64::max);
            let inputs = line.iter().copied().enumerate();
            let sums = all.iter().map(|one| Self::rate(one, &line)).enumerate();
            Move {
                free,
                inputs: inputs.filter(|&(k, rate)| rate.abs() > least * self.width(k)).collect(),
                sums: sums.filter(|&(c, rate)| rate != 0.0 && all[c].low < all[c].high).collect(),
            }
        };
        lines.into_iter().map(finish).collect()
    }

    /// The probability of input `k` from `x - half` to `x + half`, where `half` is next to nothing.
    fn density(&self, k: usize, x: f64) -> f64 {
        let (law, half) = (&self.law()[k], 1e-8 * self.width(k));
        law.cdf(x + half) - law.cdf(x - half)
    }

    fn step(&self, line: &Move, x: &mut Array1<f64>, [place, luck]: [f64; 2]) {
        let of_inputs = line.inputs.iter().map(|&(k, rate)| (self.ends(k), x[k], rate));
        let of_sums = line.sums.iter().map(|&(c, rate)| {
            let one = &self.constraints()[c];
            ((one.low, one.high), one.at(x.view()), rate)
        });
        let (mut back, mut forth) = (f64::NEG_INFINITY, f64::INFINITY);
        for ((low, high), now, rate) in of_inputs.chain(of_sums) {
            let (a, b) = ((low - now) / rate, (high - now) / rate);
            (back, forth) = (back.max(a.min(b).min(0.0)), forth.min(a.max(b).max(0.0)));
        }
        let length = line.free.map_or(back + place * (forth - back), |k| {
            let (law, half) =
                (&self.law()[k], 1e-9 * self.width(k) * f64::from(self.is_discrete(k)));
            let (from, to) = (law.cdf(x[k] + back - half), law.cdf(x[k] + forth + half));
            (law.quantile(from + (1.0 - place) * (to - from)) - x[k])
                .clamp(back - half, forth + half)
        });
        let followers = line.inputs.iter().filter(|one| Some(one.0) != line.free);
        let ratio = |&(k, rate): &(usize, f64)| {
            self.density(k, x[k] + length * rate) / self.density(k, x[k]).max(1e-100)
        };
        if luck < followers.map(ratio).product() {
            for &(k, rate) in &line.inputs {
                x[k] = self.around(k, x[k] + length * rate)[0];
            }
        }
    }

    /// Replaces each of some draws from the distributions by one that meets the constraints.
    pub fn confine(&self, exec: &Exec, points: &mut Array2<f64>, seed: u64) -> Result<()> {
        /// The draws from which a first point is sought.
        const ATTEMPTS: usize = 256;
        if self.constraints().is_empty() || points.is_empty() {
            return Ok(());
        }
        let (moves, mut random) = (self.moves(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut state = None;
        for _ in 0..ATTEMPTS {
            exec.poll()?;
            let mut x = Array1::from_shape_fn(self.inputs(), |k| self.value(k, random.random()));
            if self.settle(x.view_mut()) {
                state = Some(x);
                break;
            }
        }
        ensure!(
            state.is_some(),
            Option,
            "no point was found within the inputs' ranges that meets input_constraints"
        );
        let mut state = state.expect("it was found");
        let tied = self.constraints().iter().flat_map(|one| &one.terms).map(|term| term.0);
        let tied = std::collections::BTreeSet::from_iter(tied);
        for (i, mut x) in points.outer_iter_mut().enumerate() {
            // A draw that already meets them is as good as any that a chain could give.
            if self.constraints().iter().all(|one| (one.low..=one.high).contains(&one.at(x.view())))
            {
                continue;
            }
            let mut start = x.to_owned();
            let is_fresh = i % CHAIN == 0 && self.settle(start.view_mut());
            if is_fresh {
                state.assign(&start);
            }
            for _ in 0..if is_fresh { SWEEPS.0 } else { SWEEPS.1 } {
                exec.poll()?;
                moves.iter().for_each(|line| self.step(line, &mut state, random.random()));
            }
            self.settle(state.view_mut());
            tied.iter().for_each(|&k| x[k] = state[k]);
        }
        Ok(())
    }
}

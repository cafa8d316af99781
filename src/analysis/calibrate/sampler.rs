//! Tempered sequential Monte Carlo, from a standard normal prior.
//!
//! The likelihood enters by powers that rise from 0 to 1. At each, chains start from a weighted
//! choice of all the states that the last chains visited (Dau and Chopin's waste-free scheme), and
//! move by a mixture that is fitted to those. All the chains step together, so the likelihood is
//! evaluated in batches, and everything random happens on the calling thread.
//!
//! A mixture is too dense at the very states that it was fitted to, so chains would leave the
//! tails too readily. The population is therefore kept in two halves, each moved by the other's.

use super::proposal::{Proposal, normals};
use crate::error::{Result, ensure};
use crate::numeric::statistics::resample;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

/// The share of the effective sample that one rise of the power keeps.
const KEPT: f64 = 0.4;
/// The fewest chains at one power: enough that a mode with a tenth of them earns a component.
const FEWEST_CHAINS: usize = 480;
/// The most chains at one power, and the most whose states are kept.
const MOST_CHAINS: usize = 4096;
/// The most powers. The last is 1, whatever that costs.
const MAX_STAGES: usize = 200;
/// The fewest and the most steps at one power, and the correlation with the start that ends them.
const STAGE: (usize, usize, f64) = (2, 10, 0.25);
/// The final chains stop once their starts add under this share to the variance of a mean...
const INHERITED: f64 = 0.4;
/// ...or once they have made so many proposals, and at least two fits of the mixture.
const BUDGET: usize = 200_000;
/// The steps of the final chains between fits of the proposal.
const REFIT: usize = 6;
/// The share of local steps that should be accepted.
const ACCEPTED: f64 = 0.3;

/// The log likelihood of each of some points.
pub type LogLikelihood<'a> = &'a dyn Fn(&[Vec<f64>]) -> Result<Vec<f64>>;

/// A point, with its log likelihood.
#[derive(Clone)]
pub struct State {
    pub z: Vec<f64>,
    pub log_likelihood: f64,
    /// The half of the population that it descends from: 0 or 1.
    side: usize,
}

/// Weighted states that stand for the tempered posterior.
pub struct Sampler {
    /// Distinct states, with weights that sum to 1.
    pool: Vec<(State, f64)>,
    /// The fewest chains at one power.
    fewest: usize,
    power: f64,
    /// The log of the marginal likelihood at that power.
    pub log_evidence: f64,
    /// The length of a local step, and the share of steps that are independent draws instead.
    stride: f64,
    independent: f64,
    /// The variance of a mean over the pool, relative to that of one draw. Reweighting adds to it,
    /// and moves keep a share of it that is the square of their correlation with their starts.
    variance: f64,
    random: Xoshiro256PlusPlus,
}

/// Draws from the posterior, in random order.
pub struct Draws {
    pub states: Vec<State>,
    /// A mixture that fits them.
    pub proposal: Proposal,
    /// The greatest correlation of any coordinate with its value before the final chains ran.
    pub memory: f64,
    /// About how many independent draws they are worth, in that coordinate.
    pub effective: f64,
}

impl Draws {
    /// Whether the chains forgot their starts, and the draws are worth enough to place a 5% quantile.
    pub fn has_converged(&self) -> bool {
        self.memory < 0.35 && self.effective >= (self.states.len() as f64 / 2.0).min(200.0)
    }
}

/// The correlation between the chains' starts and their present states, in each coordinate.
fn memories(starts: &[State], chains: &[State]) -> Vec<f64> {
    let (count, size) = (chains.len() as f64, chains[0].z.len());
    let memory = |k: usize| {
        let value = |state: &State| state.z.get(k).copied().unwrap_or(state.log_likelihood);
        let [from, to] = [starts, chains].map(|all| all.iter().map(value).sum::<f64>() / count);
        let mut sums = [0.0; 3];
        for (a, b) in starts.iter().zip(chains).map(|(a, b)| (value(a) - from, value(b) - to)) {
            sums = [sums[0] + a * b, sums[1] + a * a, sums[2] + b * b];
        }
        // A coordinate in which the chains have collapsed has not mixed; a flat likelihood has.
        let found = sums[0] / sums[1].sqrt() / sums[2].sqrt();
        if found.is_finite() { found } else { f64::from(k < size) }
    };
    (0..=size).map(memory).collect()
}

/// The greater number of components of two mixtures.
fn components(proposals: &[Proposal; 2]) -> usize {
    proposals[0].components().max(proposals[1].components())
}

impl Sampler {
    /// The chains at each power, given the components of the proposal. Each of those needs points
    /// in proportion to the dimension, and enough to be halved if it holds two modes.
    fn chains(&self, components: usize) -> usize {
        (20 * (self.pool[0].0.z.len() + 4) * components).clamp(self.fewest, MOST_CHAINS)
    }

    /// Takes the prior in `size` dimensions to the posterior, closely enough for so many `draws`.
    pub fn temper(
        likelihood: LogLikelihood,
        size: usize,
        (draws, seed): (usize, u64),
    ) -> Result<Self> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let fewest = (24 * size).max(draws / 8).clamp(FEWEST_CHAINS, MOST_CHAINS);
        let count = 4 * fewest;
        let points = Vec::from_iter((0..count).map(|_| normals(size, &mut random)));
        let states = likelihood(&points)?.into_iter().zip(points);
        let states = states.enumerate().map(|(i, (log_likelihood, z))| State {
            z,
            log_likelihood,
            side: i % 2,
        });
        let possible = states.filter(|state| state.log_likelihood.is_finite());
        let pool = Vec::from_iter(possible.map(|state| (state, 1.0 / count as f64)));
        ensure!(
            !pool.is_empty(),
            Numerical,
            "the measurements have no likelihood anywhere in the prior: check their units"
        );
        let (power, log_evidence, stride, independent, variance) = (0.0, 0.0, 0.7, 1.0, 0.0);
        let mut this =
            Self { pool, fewest, power, log_evidence, stride, independent, variance, random };
        for stage in 1..=MAX_STAGES {
            this.reweigh(if stage < MAX_STAGES { this.next_power() } else { 1.0 });
            if this.power == 1.0 {
                break;
            }
            this.rejuvenate(likelihood)?;
        }
        Ok(this)
    }

    /// The factor on each weight, over the greatest, if the power rose by so much; and the log of
    /// the greatest.
    fn factors(&self, rise: f64) -> (impl Iterator<Item = f64>, f64) {
        let best = self.pool.iter().map(|one| one.0.log_likelihood).fold(f64::MIN, f64::max);
        (self.pool.iter().map(move |one| (rise * (one.0.log_likelihood - best)).exp()), rise * best)
    }

    /// The greatest power that keeps [`KEPT`] of the conditional effective sample.
    fn next_power(&self) -> f64 {
        let keeps = |rise: f64| {
            let each = self.factors(rise).0.zip(&self.pool);
            let sums = each.fold([0.0; 3], |[all, first, second], (factor, (_, w))| {
                [all + w, first + w * factor, second + w * factor * factor]
            });
            sums[1] * sums[1] >= KEPT * sums[0] * sums[2]
        };
        if keeps(1.0 - self.power) {
            return 1.0;
        }
        let (mut low, mut high) = (-200.0_f64, (1.0 - self.power).ln());
        for _ in 0..14 {
            let middle = (low + high) / 2.0;
            *(if keeps(middle.exp()) { &mut low } else { &mut high }) = middle;
        }
        self.power + low.exp()
    }

    fn reweigh(&mut self, power: f64) {
        let (factors, log_greatest) = self.factors(power - self.power);
        let weights = Vec::from_iter(factors.zip(&self.pool).map(|(factor, one)| factor * one.1));
        let total: f64 = weights.iter().sum();
        self.pool.iter_mut().zip(weights).for_each(|(one, weight)| one.1 = weight / total);
        self.variance += self.pool.iter().map(|one| one.1 * one.1).sum::<f64>();
        let slight = 1e-3 / self.pool.len() as f64;
        self.pool.retain(|one| one.1 > slight);
        (self.power, self.log_evidence) = (power, self.log_evidence + log_greatest + total.ln());
    }

    /// The weighted states of one side, or of both if it has died out.
    fn side(&self, side: usize) -> impl Iterator<Item = &(State, f64)> + Clone {
        let is_gone = !self.pool.iter().any(|one| one.0.side == side);
        self.pool.iter().filter(move |one| is_gone || one.0.side == side)
    }

    /// For each side, the mixture that fits the other.
    fn proposals(&self) -> Result<[Proposal; 2]> {
        let fit = |side: usize| {
            Proposal::fit(&Vec::from_iter(self.side(side).map(|(state, w)| (&state.z[..], *w))))
        };
        Ok([fit(1)?, fit(0)?])
    }

    /// So many states, half from each side by systematic resampling, in random order.
    pub fn resample(&mut self, count: usize) -> Vec<State> {
        let mut states = Vec::with_capacity(count);
        for (side, size) in [count / 2, count - count / 2].into_iter().enumerate() {
            let uniform = self.random.random();
            let (own, weights): (Vec<_>, Vec<f64>) =
                self.side(side).map(|one| (&one.0, one.1)).unzip();
            let drawn = resample(&weights, size, uniform).into_iter();
            states.extend(drawn.map(|place| State { side, ..own[place].clone() }));
        }
        states.shuffle(&mut self.random);
        states
    }

    /// One Metropolis-Hastings step of every chain, whose [`Proposal::log_ratio`]s are kept in
    /// `ratios`. Returns which of them moved.
    fn step(
        &mut self,
        likelihood: LogLikelihood,
        proposals: &[Proposal; 2],
        (chains, ratios): (&mut [State], &mut [f64]),
    ) -> Result<Vec<bool>> {
        let propose = |state: &State| match self.random.random_bool(self.independent) {
            true => (true, proposals[state.side].draw(&mut self.random)),
            false => (false, proposals[state.side].step(&state.z, self.stride, &mut self.random)),
        };
        let (kinds, points): (Vec<bool>, Vec<Vec<f64>>) = chains.iter().map(propose).unzip();
        let proposed = likelihood(&points)?.into_iter().zip(points);
        let (mut counts, mut moved) = ([[0.0; 2]; 2], Vec::new());
        for (((state, ratio), (log_likelihood, z)), is_independent) in
            chains.iter_mut().zip(ratios).zip(proposed).zip(kinds)
        {
            let new_ratio = proposals[state.side].log_ratio(&z);
            let gain = self.power * (log_likelihood - state.log_likelihood) + (*ratio - new_ratio);
            let is_accepted = self.random.random::<f64>().ln() < gain;
            if is_accepted {
                (*state, *ratio) = (State { z, log_likelihood, side: state.side }, new_ratio);
            }
            counts[usize::from(is_independent)][usize::from(is_accepted)] += 1.0;
            moved.push(is_accepted);
        }
        let [local, independent] = counts.map(|[no, yes]| (yes + ACCEPTED) / (no + yes + 1.0));
        self.stride = (self.stride * (2.0 * (local - ACCEPTED)).exp()).min(1.0);
        self.independent = (independent / ACCEPTED).powi(2).clamp(0.1, 1.0);
        Ok(moved)
    }

    /// Steps the chains until `is_done` says so, given the steps so far. The states that they
    /// visit become the pool, each weighted by the length of its stay.
    fn run(
        &mut self,
        likelihood: LogLikelihood,
        (proposals, chains): (&[Proposal; 2], &mut [State]),
        mut is_done: impl FnMut(usize, &[State]) -> bool,
    ) -> Result<()> {
        let mut pool = Vec::<(State, f64)>::new();
        let mut places = vec![0; chains.len().min(MOST_CHAINS)];
        let mut ratios =
            Vec::from_iter(chains.iter().map(|state| proposals[state.side].log_ratio(&state.z)));
        for steps in 1.. {
            // Chains that independent draws have not moved by now are in tails that those miss.
            if steps > STAGE.0 {
                self.independent = self.independent.min(0.5);
            }
            let moved = self.step(likelihood, proposals, (chains, &mut ratios))?;
            for ((place, state), moved) in places.iter_mut().zip(&*chains).zip(moved) {
                if moved || steps == 1 {
                    *place = pool.len();
                    pool.push((state.clone(), 0.0));
                }
                pool[*place].1 += 1.0;
            }
            if is_done(steps, chains) {
                let visits = (steps * places.len()) as f64;
                pool.iter_mut().for_each(|one| one.1 /= visits);
                break;
            }
        }
        self.pool = pool;
        Ok(())
    }

    fn rejuvenate(&mut self, likelihood: LogLikelihood) -> Result<()> {
        let proposals = self.proposals()?;
        let starts = self.resample(self.chains(components(&proposals)));
        let mut worst = 1.0;
        self.run(likelihood, (&proposals, &mut starts.clone()), |steps, chains| {
            let all = memories(&starts, chains);
            worst = all.iter().copied().fold(0.0, f64::max);
            let typical = all.iter().sum::<f64>() / all.len() as f64;
            steps >= STAGE.1 || (steps >= STAGE.0 && typical < STAGE.2)
        })?;
        self.variance = worst * worst * self.variance + worst / starts.len() as f64;
        Ok(())
    }

    /// Draws so many states, each the end of a chain that has forgotten its start if it could.
    pub fn draw(&mut self, likelihood: LogLikelihood, count: usize) -> Result<Draws> {
        let mut proposals = self.proposals()?;
        let least = self.chains(components(&proposals)).max(2 * self.fewest);
        let starts = self.resample(count.max(least));
        let (mut states, mut memory, mut taken) = (starts.clone(), 1.0, 0);
        // A correlation within the noise of its estimate is as good as none.
        let enough = (INHERITED / count as f64 / self.variance).max(6.0 / starts.len() as f64);
        let most = (BUDGET / starts.len()).max(2 * REFIT);
        let is_over = |taken: usize, memory: f64| {
            taken >= most || (taken >= STAGE.0 && memory < enough.sqrt().min(STAGE.2))
        };
        while !is_over(taken, memory) {
            self.run(likelihood, (&proposals, &mut states), |steps, chains| {
                taken += 1;
                memory = memories(&starts, chains).into_iter().fold(0.0, f64::max);
                steps >= REFIT || is_over(taken, memory)
            })?;
            proposals = self.proposals()?;
        }
        states.truncate(count);
        let effective = (memory * memory * self.variance + 1.0 / count as f64).recip();
        let [proposal, _] = proposals;
        Ok(Draws { states, proposal, memory, effective })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(size: usize, log_likelihood: fn(&[f64]) -> f64) -> (f64, Draws) {
        let batch = |all: &[Vec<f64>]| Ok(all.iter().map(|z| log_likelihood(z)).collect());
        let mut sampler = Sampler::temper(&batch, size, (2000, 1)).unwrap();
        (sampler.log_evidence, sampler.draw(&batch, 2000).unwrap())
    }

    fn mean(draws: &Draws, value: impl Fn(&[f64]) -> f64) -> f64 {
        draws.states.iter().map(|one| value(&one.z)).sum::<f64>() / draws.states.len() as f64
    }

    #[test]
    fn a_normal_likelihood_gives_its_evidence_and_variance() {
        let (evidence, draws) = sample(8, |z| z.iter().map(|z| -50.0 * (z - 1.0).powi(2)).sum());
        let exact = 8.0 * (-0.5 * 101.0_f64.ln() - 0.5 / 1.01);
        assert!((evidence - exact).abs() < 1.0, "{evidence} for {exact}");
        let variance = mean(&draws, |z| z.iter().map(|z| (z - 1.0 / 1.01).powi(2)).sum()) / 8.0;
        assert!((101.0 * variance - 1.0).abs() < 0.06, "{variance}");
    }

    #[test]
    fn modes_of_unlike_widths_get_their_masses() {
        let (_, draws) = sample(4, |z| {
            let mode = |at: f64, sd: f64| -0.5 * ((z[0] - at) / sd).powi(2) - sd.ln();
            mode(-1.0, 0.002).max(mode(1.0, 0.02) + 3.0_f64.ln())
        });
        assert!((mean(&draws, |z| f64::from(z[0] > 0.0)) - 0.75).abs() < 0.05);
    }

    #[test]
    fn eight_narrow_modes_all_survive() {
        let (_, draws) = sample(4, |z| z[..3].iter().map(|z| -5e5 * (z.abs() - 0.6).powi(2)).sum());
        for corner in 0..8 {
            let is_there = |z: &[f64]| (0..3).all(|k| (z[k] > 0.0) == (corner >> k & 1 == 1));
            assert!((8.0 * mean(&draws, |z| f64::from(is_there(z))) - 1.0).abs() < 0.3);
        }
    }

    #[test]
    fn a_bent_ridge_keeps_its_tails() {
        // The first three coordinates stay standard normal, and all but fix the others.
        let (_, draws) = sample(6, |z| {
            let ridge = |k: usize| 0.5 * z[k] + 0.25 * z[(k + 1) % 3].sin() * z[(k + 2) % 3];
            (0..3).map(|k| 0.5 * z[k + 3].powi(2) - 50.0 * (z[k + 3] - ridge(k)).powi(2)).sum()
        });
        let variance = mean(&draws, |z| z[..3].iter().map(|z| z * z / 3.0).sum());
        assert!((variance - 1.0).abs() < 0.13, "{variance}");
    }

    #[test]
    fn chains_that_cannot_move_say_so() {
        let (_, draws) = sample(2, |z| -1e9 * (1e9 * z[0] * z[1]).sin().powi(2));
        assert!(!draws.has_converged(), "{} {}", draws.memory, draws.effective);
    }

    #[test]
    fn a_thin_ring_is_covered_evenly() {
        let (_, draws) = sample(2, |z| -0.5 * ((z[0].hypot(z[1]) - 1.0) / 0.003).powi(2));
        assert!(draws.effective > 1000.0, "{}", draws.effective);
        assert!(mean(&draws, |z| z[0]).abs() < 0.08 && mean(&draws, |z| z[1]).abs() < 0.08);
        assert!((mean(&draws, |z| z[0] * z[0]) - 0.5).abs() < 0.04);
    }
}

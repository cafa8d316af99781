//! Latin hypercubes, optimised so that they fill every projection of the inputs.
//!
//! The criterion is the energy sum_{i<j} prod_k 1 / (|u_ik - u_jk| + 1 / m_k)^2, where u is a
//! quantile and m_k counts the values of input k (MaxPro: Joseph, Gul and Ba 2015, 2020).

use super::herding::herd;
use super::normal::normal_quantile;
use super::{Constraint, Copula, Distribution, Law, Region, Stated};
use crate::data::{Columns, Input, MAX_INPUTS, zeros};
use crate::error::{Result, ensure};
use crate::inputs::Sequence;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::*;
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

/// The most values, runs times inputs, in a design.
const MAX_VALUES: usize = 50_000_000;
/// The most runs whose energy is lowered by swaps. Larger designs keep their quasi-random start.
const MAX_SWAPPED_RUNS: usize = 2_000;
/// The swaps that are tried for each value...
const SWAPS_PER_VALUE: usize = 100;
/// ...and the most pairs of runs that all those swaps look at.
const PAIR_BUDGET: usize = 60_000_000;

/// The points at which to run a simulator first.
#[derive(Clone, Debug)]
pub struct Design {
    /// The name of each input.
    pub names: Vec<String>,
    /// The levels of each input; none if it is numeric.
    pub levels: Vec<Vec<String>>,
    /// A row for each run.
    pub points: Array2<f64>,
    /// The law that they follow.
    pub law: Law,
}

/// One input of a design.
struct Column {
    /// The value in each run.
    values: Vec<f64>,
    /// Where each value lies from 0 to 1, or for levels, any number that tells them apart by 1.
    /// Zeros fill out the last vector.
    places: Vec<f64>,
    /// One over the number of distinct values.
    spacing: f64,
}

impl Column {
    /// Gives the run with the r-th least key a quantile from the r-th of as many equal cells.
    fn new(law: &Distribution, categorical: bool, keys: &[f64]) -> Self {
        let count = keys.len();
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_unstable_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        let sorted: Vec<f64> =
            (0..count).map(|cell| law.quantile((cell as f64 + 0.5) / count as f64)).collect();
        let (mut values, mut places) = (vec![0.0; count], vec![0.0; padded(count)]);
        let (mut first, mut distinct) = (0, 0.0);
        for ties in sorted.chunk_by(|a, b| a == b) {
            let middle = (first as f64 + ties.len() as f64 / 2.0) / count as f64;
            for &run in &order[first..first + ties.len()] {
                (values[run], places[run]) = (ties[0], if categorical { distinct } else { middle });
            }
            (first, distinct) = (first + ties.len(), distinct + 1.0);
        }
        Self { values, places, spacing: 1.0 / distinct }
    }

    /// This input's factor in one over the root of a pair's energy.
    #[inline(always)]
    fn gap(&self, a: f64, b: f64) -> f64 {
        (a - b).abs().min(1.0) + self.spacing
    }

    /// [`Self::gap`] for a vector of runs.
    #[inline(always)]
    fn gaps<S: Simd>(&self, a: f64, b: Vector<S>) -> Vector<S> {
        (b - a).abs().min(1.0) + self.spacing
    }
}

/// The energy of each pair of runs over the greatest, with zeros on the diagonal.
fn energies(exec: &Exec, columns: &[Column], count: usize) -> Result<Matrix> {
    let mut energy = Matrix::zeros(count, count)?;
    let mut greatest = f64::NEG_INFINITY;
    for j in 0..count {
        exec.poll()?;
        for i in 0..j {
            // Sixteen gaps cannot underflow.
            let log_product = |some: &[Column]| {
                some.iter().map(|c| c.gap(c.places[i], c.places[j])).product::<f64>().ln()
            };
            energy[(i, j)] = -2.0 * columns.chunks(16).map(log_product).sum::<f64>();
            greatest = greatest.max(energy[(i, j)]);
        }
    }
    for j in 0..count {
        for i in 0..j {
            energy[(i, j)] = (energy[(i, j)] - greatest).exp();
            energy[(j, i)] = energy[(i, j)];
        }
    }
    Ok(energy)
}

/// Swaps two runs' values of one input whenever that lowers the energy.
fn improve(exec: &Exec, columns: &mut [Column], count: usize, seed: u64) -> Result<()> {
    let mut energy = energies(exec, columns, count)?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let swaps = (SWAPS_PER_VALUE * count * columns.len()).min(PAIR_BUDGET / count);
    for swap in 0..swaps {
        if swap.is_multiple_of(1024) {
            exec.poll()?;
        }
        let column = &mut columns[random.random_range(0..columns.len())];
        let [a, b] = [(); 2].map(|()| random.random_range(0..count));
        let (from, to) = (column.places[a], column.places[b]);
        // The swap multiplies a's energy with each other run by a ratio, and divides b's by it.
        // Their energy with each other stays as it is.
        let between = std::mem::take(&mut energy[(a, b)]);
        energy[(b, a)] = 0.0;
        let pairs = energy.vectors(a).iter().zip(energy.vectors(b));
        let change = vectorized!(simd => {
            let mut sum = splat(simd, 0.0);
            for (others, (with_a, with_b)) in column.places.as_chunks().0.iter().zip(pairs) {
                let before = column.gaps(from, load(simd, others));
                let after = column.gaps(to, load(simd, others));
                let (before, after) = (before * before, after * after);
                let weighted = load(simd, with_a) * before - load(simd, with_b) * after;
                sum += (before - after) * weighted / (before * after);
            }
            sum.to_array().iter().sum::<f64>()
        });
        if change < 0.0 {
            column.places.swap(a, b);
            column.values.swap(a, b);
            for (other, &place) in column.places[..count].iter().enumerate() {
                let ratio = (column.gap(from, place) / column.gap(to, place)).powi(2);
                energy[(other, a)] *= ratio;
                energy[(other, b)] /= ratio;
                (energy[(a, other)], energy[(b, other)]) = (energy[(other, a)], energy[(other, b)]);
            }
        }
        (energy[(a, b)], energy[(b, a)]) = (between, between);
    }
    Ok(())
}

/// Keys whose ranks have a copula's correlations (Iman and Conover 1982): the normal scores of the
/// columns' ranks, rid of their chance correlations if the runs are enough, and then correlated.
fn correlated_keys(exec: &Exec, columns: &[Column], copula: &Copula) -> Result<Matrix> {
    let count = columns[0].values.len();
    let mut keys = Matrix::zeros(count, columns.len())?;
    for (k, column) in columns.iter().enumerate() {
        exec.poll()?;
        // Ties go in an order of the column's own, so that they tie no two columns together.
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(k as u64));
        order.sort_by(|&a, &b| column.values[a].total_cmp(&column.values[b]));
        let mut own = vec![0.0; count];
        for (rank, run) in order.into_iter().enumerate() {
            own[run] = normal_quantile((rank as f64 + 0.5) / count as f64);
        }
        for earlier in (0..k).filter(|_| count > 2 * columns.len()).map(|j| keys.column(j)) {
            let shared = dot(&own, earlier);
            add_scaled(&mut own, -shared, earlier);
        }
        add_scaled(keys.column_mut(k), dot(&own, &own).sqrt().max(1e-100).recip(), &own);
    }
    for run in 0..count {
        exec.poll()?;
        let scores = copula.correlate(&keys.view().row(run).to_vec());
        scores.into_iter().enumerate().for_each(|(k, score)| keys[(run, k)] = score);
    }
    Ok(keys)
}

/// A Latin hypercube of `count` runs: each input takes the middle of each of `count` cells of
/// equal probability once. Under `constraints` it is points that fill what those leave.
pub fn design(
    exec: &Exec,
    (count, inputs): (usize, usize),
    table: &Columns,
    (stated, constraints): (&Stated, Option<&Array2<f64>>),
    seed: u64,
) -> Result<Design> {
    /// The length of one quasi-random sequence.
    const ROUND: usize = 1 << 16;
    ensure!(count > 0 && inputs > 0, Input, "a design needs at least one run and one input");
    ensure!(
        inputs <= MAX_INPUTS && count <= MAX_VALUES / inputs.max(10),
        TooLarge,
        "a design of {count} runs and {inputs} inputs is past the limits of {} runs, {MAX_INPUTS} \
         inputs and {MAX_VALUES} values",
        MAX_VALUES / 10
    );
    let (names, levels) = (table.names_of_inputs(inputs)?, table.levels_by_column(inputs)?);
    let unseen = |(name, levels): (&String, &&[String])| Input::unseen(name, levels);
    let columns = Vec::from_iter(names.iter().zip(&levels).map(unseen));
    let (laws, constraints) =
        (Law::joint(&columns, stated)?, Constraint::given(constraints, &columns)?);
    let levels = Vec::from_iter(levels.into_iter().map(Vec::from));
    if !constraints.is_empty() {
        let mut region = Region::new(&columns, stated.distributions, None)?;
        constraints.into_iter().for_each(|one| region.add(one));
        return Ok(Design {
            names,
            levels,
            points: herd(exec, (&region, &laws), count, seed)?,
            law: laws,
        });
    }
    let sequences: Vec<_> = Sequence::replicates(seed).take(count.div_ceil(ROUND)).collect();
    let mut columns = exec.map(300.0 * (count * inputs) as f64, 0..inputs, |k| {
        let key = |run: usize| sequences[run / ROUND].unit(run % ROUND, k);
        Ok(Column::new(&laws[k], !levels[k].is_empty(), &Vec::from_iter((0..count).map(key))))
    })?;
    if inputs > 1 && count <= MAX_SWAPPED_RUNS {
        improve(exec, &mut columns, count, seed)?;
    }
    if let Some(copula) = laws.copula() {
        let keys = correlated_keys(exec, &columns, copula)?;
        let column = |k: usize| Column::new(&laws[k], !levels[k].is_empty(), keys.column(k));
        columns = (0..inputs).map(column).collect();
    }
    let mut points = zeros(count, inputs)?;
    points.indexed_iter_mut().for_each(|((run, k), value)| *value = columns[k].values[run]);
    Ok(Design { names, levels, points, law: laws })
}

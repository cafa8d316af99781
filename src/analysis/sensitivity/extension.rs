//! The multilinear extension M(t) = sum_ab c_a c_b prod_k (s_ka s_kb + t_k D_k,ab), and its
//! gradient, in double-double arithmetic.
//!
//! M(t) sums, over all sets of inputs, the variance that belongs to exactly that set times the
//! product of its t_k. Rounding in an entry is multiplied by |c|^2, which can be 1e20 times the
//! variance, so each D_k = A_k A_k' is formed, used and dropped eight by eight at twice the digits.

use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::{Lanes, Simd, SimdFloat, Vector, dot, load, splat, vectorized};
use std::ops::{Add, Sub};

/// A number held as the unevaluated sum of a leading part and a far smaller one.
#[derive(Clone, Copy, Default)]
pub struct Wide<T>(T, T);

type Wides<S> = Wide<Vector<S>>;

impl<T: Copy + Add<Output = T> + Sub<Output = T>> Wide<T> {
    /// The sum, by Knuth's two-sum.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        let part = sum - self.0;
        Self(sum, ((self.0 - (sum - part)) + (other.0 - part)) + (self.1 + other.1))
    }
}

impl Wide<f64> {
    /// The nearest double.
    pub fn rounded(self) -> f64 {
        self.0 + self.1
    }

    /// The difference, rounded only at the end.
    pub fn minus(self, other: Self) -> f64 {
        self.plus(Self(-other.0, -other.1)).rounded()
    }
}

impl<S: Simd> Wides<S> {
    #[inline(always)]
    fn product(a: Vector<S>, b: Vector<S>) -> Self {
        let leading = a * b;
        Self(leading, a.mul_sub_precise(b, leading))
    }

    #[inline(always)]
    fn scaled(self, factor: Vector<S>) -> Self {
        let product = Self::product(self.0, factor);
        Self(product.0, self.1.mul_add(factor, product.1))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let product = self.scaled(other.0);
        Self(product.0, self.0.mul_add(other.1, product.1))
    }

    /// Adds a b to a sum that a bias keeps within a factor of two of its start. The difference of
    /// two such sums is exact, so one more fused operation recovers the rounding error.
    #[inline(always)]
    fn accumulate(&mut self, a: Vector<S>, b: Vector<S>) {
        let sum = a.mul_add_precise(b, self.0);
        *self = Self(sum, self.1 + a.mul_add_precise(b, self.0 - sum));
    }
}

/// What M needs of one input's factors.
pub struct Factors<'a> {
    /// s: the mean of each term's factor.
    pub means: &'a [f64],
    /// A', with a column per term.
    pub root: Matrix,
}

/// A point at which M is wanted.
pub struct Query {
    /// One coordinate per input.
    pub t: Vec<f64>,
    /// Whether the gradient is wanted too.
    pub gradient: bool,
}

impl Query {
    fn results(&self) -> usize {
        1 + if self.gradient { self.t.len() } else { 0 }
    }
}

struct Sum<'a> {
    exec: &'a Exec<'a>,
    coefficients: &'a [f64],
    inputs: &'a [&'a Factors<'a>],
    /// Twice the length of each term's row of A_k, so that a product of two is a safe bias.
    bounds: Vec<Vec<f64>>,
    queries: &'a [Query],
}

/// The values of one block of terms, with zeros past the last term.
fn block_of(values: &[f64], block: usize) -> Lanes {
    std::array::from_fn(|lane| values.get(block * LANES + lane).copied().unwrap_or(0.0))
}

impl Sum<'_> {
    /// The part of every result that comes from one block of rows of the lower triangle.
    /// `packed` is scratch space for that block's rows of every A_k.
    #[inline(always)]
    fn row_block<S: Simd>(
        &self,
        simd: S,
        block: usize,
        packed: &mut Matrix,
    ) -> Result<Vec<Wide<f64>>> {
        let (terms, count) = (self.coefficients.len(), self.inputs.len());
        let packed = packed.vectors_mut(0);
        for lane in 0..LANES {
            // A lane past the last term repeats it, with a coefficient of zero.
            let term = (block * LANES + lane).min(terms - 1);
            let row = self.inputs.iter().flat_map(|input| input.root.column(term));
            packed.iter_mut().zip(row).for_each(|(lanes, value)| lanes[lane] = *value);
        }
        let means: Vec<Lanes> = self.inputs.iter().map(|k| block_of(k.means, block)).collect();
        let bounds: Vec<Lanes> = self.bounds.iter().map(|k| block_of(k, block)).collect();
        let coefficients = load(simd, &block_of(self.coefficients, block));

        let zero = Wide(splat(simd, 0.0), splat(simd, 0.0));
        let mut sums = vec![zero; self.queries.iter().map(Query::results).sum()];
        let mut covariances = vec![zero; LANES * count];
        let mut outer = vec![zero; count];
        let mut chain = vec![(zero, zero); count];
        for other in 0..=block {
            self.exec.poll()?;
            let columns = other * LANES..terms.min((other + 1) * LANES);
            let mut rest = &*packed;
            for (k, input) in self.inputs.iter().enumerate() {
                let rows;
                (rows, rest) = rest.split_at(input.root.rows());
                for first in columns.clone().step_by(2) {
                    let second = (first + 1).min(terms - 1);
                    let bound = load(simd, &bounds[k]);
                    let biases = [bound * self.bounds[k][first], bound * self.bounds[k][second]];
                    let (mut left, mut right) = (Wide(biases[0], zero.1), Wide(biases[1], zero.1));
                    let pairs = input.root.column(first).iter().zip(input.root.column(second));
                    for (row, (&x, &y)) in rows.iter().zip(pairs) {
                        left.accumulate(load(simd, row), splat(simd, x));
                        right.accumulate(load(simd, row), splat(simd, y));
                    }
                    covariances[first % LANES * count + k] = Wide(left.0 - biases[0], left.1);
                    covariances[second % LANES * count + k] = Wide(right.0 - biases[1], right.1);
                }
            }
            let copies = if other == block { 1.0 } else { 2.0 };
            for column in columns {
                for (k, outer) in outer.iter_mut().enumerate() {
                    let mean = splat(simd, self.inputs[k].means[column]);
                    *outer = Wide::product(load(simd, &means[k]), mean);
                }
                let weight = splat(simd, copies * self.coefficients[column]);
                let weight = Wide::product(coefficients, weight);
                let covariances = &covariances[column % LANES * count..][..count];
                self.add_entries(weight, &outer, covariances, &mut chain, &mut sums);
            }
        }
        let across = |sum: &Wides<S>| {
            (0..LANES).map(|lane| Wide(sum.0[lane], sum.1[lane])).fold(Wide::default(), Wide::plus)
        };
        Ok(sums.iter().map(across).collect())
    }

    /// Adds one vector of entries to every result. `chain` is scratch space for each input's
    /// factor and the product of those before it.
    #[inline(always)]
    fn add_entries<S: Simd>(
        &self,
        weight: Wides<S>,
        outer: &[Wides<S>],
        covariances: &[Wides<S>],
        chain: &mut [(Wides<S>, Wides<S>)],
        mut sums: &mut [Wides<S>],
    ) {
        let simd = weight.0.simd;
        for query in self.queries {
            let results;
            (results, sums) = sums.split_at_mut(query.results());
            let mut before = weight;
            for (((link, &t), outer), covariance) in
                chain.iter_mut().zip(&query.t).zip(outer).zip(covariances)
            {
                let factor = match t {
                    0.0 => *outer,
                    1.0 => outer.plus(*covariance),
                    _ => outer.plus(covariance.scaled(splat(simd, t))),
                };
                *link = (factor, before);
                before = before.times(factor);
            }
            results[0] = results[0].plus(before);
            let mut after = Wide(splat(simd, 1.0), splat(simd, 0.0));
            for ((result, (factor, before)), covariance) in
                results[1..].iter_mut().zip(&*chain).zip(covariances).rev()
            {
                *result = result.plus(before.times(*covariance).times(after));
                after = after.times(*factor);
            }
        }
    }
}

/// For each query, M and then, if asked for, its derivative in each t_k.
pub fn evaluate(
    coefficients: &[f64],
    inputs: &[&Factors],
    queries: &[Query],
    exec: &Exec,
) -> Result<Vec<Vec<Wide<f64>>>> {
    let terms = coefficients.len();
    let bounds = |input: &&Factors| {
        (0..terms).map(|a| input.root.column(a)).map(|row| 2.0 * dot(row, row).sqrt()).collect()
    };
    let sum =
        Sum { exec, coefficients, inputs, bounds: inputs.iter().map(bounds).collect(), queries };
    let nodes: usize = inputs.iter().map(|input| input.root.rows()).sum();
    let tile = (LANES * LANES * (4 * nodes + 30 * inputs.len() * queries.len())) as f64;
    let blocks = terms.div_ceil(LANES);
    let work = tile * (blocks * (blocks + 1) / 2) as f64;
    exec.plan(work);
    let scratch = || Matrix::zeros(LANES * nodes, 1);
    let parts = exec.map_with(work, (0..blocks).rev(), scratch, |packed, block| {
        let part = vectorized!(simd => sum.row_block(simd, block, packed))?;
        exec.advance(tile * (block + 1) as f64)?;
        Ok(part)
    })?;
    let mut totals =
        (0..).map(|i| parts.iter().map(|part| part[i]).fold(Wide::default(), Wide::plus));
    Ok(queries.iter().map(|query| totals.by_ref().take(query.results()).collect()).collect())
}

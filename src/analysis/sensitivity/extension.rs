//! The multilinear extension M(t) = sum_ab c_a c_b prod_k (s_ka s_kb + t_k D_k,ab), and its
//! gradient.
//!
//! M(t) sums, over all sets of inputs, the variance that belongs to exactly that set times the
//! product of its t_k. Rounding in an entry is multiplied by |c|^2, which can be 1e20 times the
//! variance. So the empty set, whose entries are by far the largest, is left out of each product,
//! and where that is not enough the arithmetic has twice the digits. Each D_k = A_k A_k' is formed,
//! used and dropped eight by eight.

use crate::error::Result;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::{Lanes, Simd, Vector, dot, load, splat, vectorized};
use crate::numeric::wide::{Numbers, Wide};
use std::ops::Range;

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
    /// A column for each block of [`LANES`] terms. It has a vector of their coefficients, and then for
    /// each input those of s, of twice the length of A's row, and of each column of A.
    packed: Matrix,
    /// The columns of each A.
    ranks: Vec<usize>,
    queries: &'a [Query],
}

/// [`Sum::packed`]. A place past the last term is all zeros.
fn pack(coefficients: &[f64], inputs: &[&Factors]) -> Result<Matrix> {
    let size = 1 + inputs.iter().map(|input| 2 + input.root.rows()).sum::<usize>();
    let mut packed = Matrix::zeros(LANES * size, coefficients.len().div_ceil(LANES))?;
    for (term, &coefficient) in coefficients.iter().enumerate() {
        let mut places =
            packed.vectors_mut(term / LANES).iter_mut().map(|all| &mut all[term % LANES]);
        let mut put =
            |values: &[f64]| values.iter().zip(&mut places).for_each(|(from, to)| *to = *from);
        put(&[coefficient]);
        for Factors { means, root } in inputs {
            let row = root.column(term);
            put(&[means[term], 2.0 * dot(row, row).sqrt()]);
            put(row);
        }
    }
    Ok(packed)
}

impl Sum<'_> {
    /// The part of every result that comes from some blocks of rows of the lower triangle, which stay
    /// in the cache while the columns pass by. `W` columns at a time share the registers.
    #[inline(always)]
    fn band<S: Simd, T: Numbers<S>, const W: usize>(
        &self,
        simd: S,
        band: Range<usize>,
    ) -> Result<Vec<Wide<f64>>> {
        let zero = T::new(splat(simd, 0.0));
        let mut totals = vec![Wide::default(); self.queries.iter().map(Query::results).sum()];
        let [mut entries, mut chain] = [(); 2].map(|()| vec![[[zero; W]; 2]; self.ranks.len()]);
        let mut sums = vec![zero; totals.len()];
        for other in 0..band.end {
            self.exec.poll()?;
            for block in band.start.max(other)..band.end {
                let (rows, columns) = (self.packed.vectors(block), self.packed.vectors(other));
                for first in (0..LANES).step_by(W) {
                    self.write_entries(simd, (&rows[1..], &columns[1..], first), &mut entries);
                    let (copies, mut weights) = (if other == block { 1.0 } else { 2.0 }, [zero; W]);
                    for (weight, own) in weights.iter_mut().zip(&columns[0][first..]) {
                        *weight = T::product(load(simd, &rows[0]), splat(simd, copies * own));
                    }
                    self.add_entries(simd, weights, &entries, &mut chain, &mut sums);
                }
            }
            // A long sum would grow, and its rounding with it.
            if other % 16 == 15 || other + 1 == band.end {
                for (total, sum) in totals.iter_mut().zip(&mut sums) {
                    *total = total.sum(std::mem::replace(sum, zero).total());
                }
            }
        }
        Ok(totals)
    }

    /// Writes each input's s s' and D between a block of rows and `W` columns of another.
    #[inline(always)]
    fn write_entries<S: Simd, T: Numbers<S>, const W: usize>(
        &self,
        simd: S,
        (mut rows, mut columns, first): (&[Lanes], &[Lanes], usize),
        entries: &mut [[[T; W]; 2]],
    ) {
        assert!(first <= LANES - W);
        for (&rank, [outer, covariance]) in self.ranks.iter().zip(entries) {
            let (own, other);
            ((own, rows), (other, columns)) = (rows.split_at(2 + rank), columns.split_at(2 + rank));
            let (mut sums, mut biases) = (*covariance, [splat(simd, 0.0); W]);
            for c in 0..W {
                outer[c] = T::product(load(simd, &own[0]), splat(simd, other[0][first + c]));
                biases[c] = load(simd, &own[1]) * other[1][first + c];
                sums[c] = T::start(biases[c]);
            }
            for (own, other) in own[2..].iter().zip(&other[2..]) {
                for c in 0..W {
                    sums[c] = sums[c].accumulate(load(simd, own), splat(simd, other[first + c]));
                }
            }
            for c in 0..W {
                covariance[c] = sums[c].finish(biases[c]);
            }
        }
    }

    /// Adds `W` vectors of entries to every result, given each input's s s' and D there. `chain` is
    /// scratch space for each input's factor, and for its D times the factors before it.
    #[inline(always)]
    fn add_entries<S: Simd, T: Numbers<S>, const W: usize>(
        &self,
        simd: S,
        weights: [T; W],
        entries: &[[[T; W]; 2]],
        chain: &mut [[[T; W]; 2]],
        mut sums: &mut [T],
    ) {
        for query in self.queries {
            let results;
            (results, sums) = sums.split_at_mut(query.results());
            // The product of the factors so far, and that less the product of their s s'.
            let (mut before, mut excess) = (weights, [T::new(splat(simd, 0.0)); W]);
            for (([factor, slope], &t), [outer, covariance]) in
                chain.iter_mut().zip(&query.t).zip(entries)
            {
                for c in 0..W {
                    let (mut own, mut gained) = (covariance[c], before[c].times(covariance[c]));
                    slope[c] = gained;
                    if t != 1.0 {
                        (own, gained) = (own.scaled(splat(simd, t)), gained.scaled(splat(simd, t)));
                    }
                    factor[c] = outer[c].plus(own);
                    before[c] = before[c].times(factor[c]);
                    excess[c] = excess[c].times(outer[c]).plus(gained);
                }
            }
            for excess in excess {
                results[0] = results[0].plus(excess);
            }
            let mut after = [T::new(splat(simd, 1.0)); W];
            for (result, [factor, slope]) in results[1..].iter_mut().zip(&*chain).rev() {
                let mut sum = *result;
                for c in 0..W {
                    sum = sum.plus(slope[c].times(after[c]));
                    after[c] = after[c].times(factor[c]);
                }
                *result = sum;
            }
        }
    }
}

/// For each query, M less M(0) and then, if asked for, its derivative in each t_k. The arithmetic has
/// twice the digits if it `is_wide`.
pub fn evaluate(
    (coefficients, inputs): (&[f64], &[&Factors]),
    queries: &[Query],
    is_wide: bool,
    exec: &Exec,
) -> Result<Vec<Vec<f64>>> {
    let ranks = Vec::from_iter(inputs.iter().map(|input| input.root.rows()));
    let entry = ranks.iter().sum::<usize>() + 8 * inputs.len() * queries.len();
    let tile = (LANES * LANES * entry) as f64 * if is_wide { 8.0 } else { 3.0 };
    let sum = Sum { exec, packed: pack(coefficients, inputs)?, ranks, queries };
    let count = sum.packed.cols();
    let work = |rows: usize| tile * (rows * (rows + 1) / 2) as f64;
    exec.plan(work(count));
    let bands = Vec::from_iter(blocks(count, (count / 16).clamp(1, 8)));
    let parts = exec.map(work(count), bands.into_iter().rev(), |band| {
        let done = work(band.end) - work(band.start);
        let part = match is_wide {
            true => vectorized!(simd => sum.band::<_, Wide<Vector<_>>, 4>(simd, band)),
            false => vectorized!(simd => sum.band::<_, Vector<_>, 8>(simd, band)),
        }?;
        exec.advance(done)?;
        Ok(part)
    })?;
    let total = |i: usize| parts.iter().map(|part| part[i]).fold(Wide::default(), Wide::sum);
    let mut totals = (0..).map(|i| total(i).rounded());
    Ok(queries.iter().map(|query| totals.by_ref().take(query.results()).collect()).collect())
}

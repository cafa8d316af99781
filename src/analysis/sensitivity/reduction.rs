//! Fewer columns for each square-root factor A_k, which shortens every sum over pairs of terms.
//!
//! Along one input, a prediction is a mixture of a few curves, however many nodes they need.
//! Projecting onto those curves lowers each part of the variance by no more than the square of
//! what is dropped. The curves come from random sketches: with z_k a vector of random signs,
//! v = c prod_{k != j} (s_k + A_k z_k) gives a curve A_j' v whose expected square is the total
//! effect of j, and which no narrow feature can escape, as it could escape a random point.

use super::factors::{Moments, all_but_one_by_column};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{add_product, extend_basis};
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The random curves of each input. They bound the size of its basis.
const SKETCHES: usize = 24;
/// The sketches that must be left over, to test a basis that they had no part in.
const SPARE: usize = 8;
/// The share of a sketch's variance that a basis may miss.
const TOLERANCE: f64 = 1e-10;
/// With fewer terms the search costs more than it saves.
const LEAST_TERMS: usize = 128;

/// The curves of every sketch for each input, scaled so that a sketch's squares sum to at most 1.
fn sketch(coefficients: &[f64], inputs: &[Moments], exec: &Exec, work: f64) -> Result<Vec<Matrix>> {
    let held = exec.map(work, inputs.iter().enumerate(), |(k, input)| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(k as u64);
        let sign = |_, _| if random.random() { 1.0 } else { -1.0 };
        let signs = Matrix::from_fn(input.spread.cols(), SKETCHES, sign)?;
        let mut held = Matrix::from_fn(coefficients.len(), SKETCHES, |a, _| input.means[a])?;
        add_product(held.view_mut(), 1.0, input.spread.view(), signs.view());
        Ok(held)
    })?;
    let lines = all_but_one_by_column(coefficients, held);
    let mut curves = exec.map(work, inputs.iter().zip(&lines), |(input, lines)| {
        let mut curves = Matrix::zeros(input.spread.cols(), SKETCHES)?;
        add_product(curves.view_mut(), 1.0, input.spread.view().t(), lines.view());
        Ok(curves)
    })?;
    let size = |p| curves.iter().map(|one| dot(one.column(p), one.column(p))).sum::<f64>().sqrt();
    let sizes: [f64; SKETCHES] = std::array::from_fn(size);
    let mut sorted = sizes;
    sorted.sort_by(f64::total_cmp);
    for (p, size) in sizes.into_iter().enumerate() {
        // Products of many factors have heavy tails, so no one sketch may set the scale.
        let size = size.max(sorted[SKETCHES / 2]).max(f64::MIN_POSITIVE);
        curves.iter_mut().flat_map(|one| one.column_mut(p)).for_each(|value| *value /= size);
    }
    Ok(curves)
}

/// An orthonormal basis that holds the curves, by Gram-Schmidt with pivoting, if a short one does.
fn basis(mut curves: Matrix) -> Result<Option<Matrix>> {
    let most = (SKETCHES - SPARE).min(curves.rows() - 1);
    let mut basis = Matrix::zeros(curves.rows(), most)?;
    for rank in 0..=most {
        let squares = (0..SKETCHES).map(|p| (dot(curves.column(p), curves.column(p)), p));
        let (largest, pivot) =
            squares.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are sketches");
        // The first curve is kept however small, so that a weak input keeps its small index.
        if largest <= TOLERANCE && rank > 0 {
            return Matrix::from_view(basis.view().slice(ndarray::s![.., ..rank])).map(Some);
        }
        if rank == most || !largest.is_normal() {
            break;
        }
        extend_basis(&mut basis, rank, curves.column(pivot).to_vec());
        for p in 0..SKETCHES {
            let along = dot(curves.column(p), basis.column(rank));
            add_scaled(curves.column_mut(p), -along, basis.column(rank));
        }
    }
    Ok(None)
}

/// A_k' for each input, with a column per term, and as few rows as keep the variances of f.
pub fn roots(coefficients: &[f64], inputs: &[Moments], exec: &Exec) -> Result<Vec<Matrix>> {
    let transposed = |input: &Moments| Matrix::from_view(input.spread.view().t());
    if coefficients.len() < LEAST_TERMS {
        return inputs.iter().map(transposed).collect();
    }
    let nodes: usize = inputs.iter().map(|input| input.spread.cols()).sum();
    let work = (2 * SKETCHES * nodes * coefficients.len()) as f64;
    let curves = sketch(coefficients, inputs, exec, work)?;
    exec.map(work, inputs.iter().zip(curves), |(input, curves)| {
        let Some(basis) = basis(curves)? else { return transposed(input) };
        let mut root = Matrix::zeros(basis.cols(), coefficients.len())?;
        add_product(root.view_mut(), 1.0, basis.view().t(), input.spread.view().t());
        Ok(root)
    })
}

//! Orthonormal bases, grown a column at a time.

use crate::error::Result;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};

/// Removes from `column` its parts along the first `count` orthonormal columns of `basis`, and
/// returns their sizes. Gram-Schmidt is done twice, which is enough for full accuracy.
pub fn orthogonalize(basis: &Matrix, count: usize, column: &mut [f64]) -> Vec<f64> {
    let mut parts = vec![0.0; count];
    for _ in 0..2 {
        for (j, part) in parts.iter_mut().enumerate() {
            let along = dot(basis.column(j), column);
            add_scaled(column, -along, basis.column(j));
            *part += along;
        }
    }
    parts
}

/// Makes column `count` of a basis from what the earlier ones leave of `column`. Returns the parts
/// along those, and then the length of what they leave. If that is 0, so is the new column.
pub fn extend_basis(basis: &mut Matrix, count: usize, mut column: Vec<f64>) -> Vec<f64> {
    let mut parts = orthogonalize(basis, count, &mut column);
    let length = dot(&column, &column).sqrt();
    let each = basis.column_mut(count).iter_mut().zip(column);
    each.for_each(|(to, from)| *to = from / length.max(f64::MIN_POSITIVE));
    parts.push(length);
    parts
}

/// The parts of `y` along the orthonormal polynomials in `x` up to a degree, or as far as `x` has
/// values enough to show. It leaves the rest in `y`. `x` spans about 1.
pub fn polynomial_parts(x: &[f64], degree: i32, y: &mut [f64]) -> Result<Vec<f64>> {
    let (mut basis, mut count) = (Matrix::zeros(x.len(), degree as usize + 1)?, 0);
    for power in 0..=degree {
        let parts = extend_basis(&mut basis, count, x.iter().map(|x| x.powi(power)).collect());
        count += usize::from(parts[count] > 1e-8);
    }
    Ok(orthogonalize(&basis, count, y))
}

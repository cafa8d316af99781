//! The monotone warp of an input: the Moebius map of [-1/2, 1/2] onto itself,
//! w(u) = (u + b / 2) / (1 + 2 b u) with b = tanh(warp / 4).
//!
//! Past the range it goes on for a while, so that a steep edge keeps rising, and then follows its
//! tangent, which keeps it clear of its pole.

use crate::numeric::simd::*;

/// The b of a warp.
pub fn bend(warp: f64) -> f64 {
    if warp == 0.0 { 0.0 } else { (warp / 4.0).tanh() }
}

/// The values of u between which the warp is the Moebius map: until its denominator has changed
/// by a further quarter.
pub fn curved_range(bend: f64) -> [f64; 2] {
    const MARGIN: f64 = 1.25;
    let size = bend.abs().max(1e-200);
    let steep = ((1.0 - size) / MARGIN - 1.0) / (2.0 * size);
    let gentle = ((1.0 + size) * MARGIN - 1.0) / (2.0 * size);
    if bend < 0.0 { [-gentle, -steep] } else { [steep, gentle] }
}

/// w(u) and dw/du.
#[inline(always)]
pub fn apply<S: Simd>(
    u: Vector<S>,
    bend: Vector<S>,
    [low, high]: [Vector<S>; 2],
) -> (Vector<S>, Vector<S>) {
    let inside = u.max(low).min(high);
    let reciprocal = splat(u.simd, 1.0) / (bend + bend).mul_add(inside, 1.0);
    let stretch = bend.mul_add(-bend, 1.0) * reciprocal * reciprocal;
    (stretch.mul_add(u - inside, bend.mul_add(0.5, inside) * reciprocal), stretch)
}

/// dw/d(warp) at a point in the range, in terms of w itself.
pub fn tangent(w: f64) -> f64 {
    (0.25 - w * w) / 2.0
}

//! Vectors of numbers in two precisions: doubles, and sums of two doubles.

use super::matrix::LANES;
use super::simd::{Simd, SimdFloat, Vector, splat};
use std::ops::{Add, Sub};

/// A number held as the unevaluated sum of a leading part and a far smaller one.
#[derive(Clone, Copy, Default)]
pub struct Wide<T>(T, T);

impl<T: Copy + Add<Output = T> + Sub<Output = T>> Wide<T> {
    /// The sum, by Knuth's two-sum.
    #[inline(always)]
    pub fn sum(self, other: Self) -> Self {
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
}

/// [`LANES`] numbers of some precision.
pub trait Numbers<S: Simd>: Copy {
    /// Doubles, exactly.
    fn new(values: Vector<S>) -> Self;
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The product.
    fn times(self, other: Self) -> Self;
    /// The product with doubles.
    fn scaled(self, factor: Vector<S>) -> Self;
    /// The product of two doubles.
    fn product(a: Vector<S>, b: Vector<S>) -> Self;
    /// Where a sum of products starts, given a bias that is over twice its size at every step.
    fn start(bias: Vector<S>) -> Self;
    /// Such a sum, plus a b.
    fn accumulate(self, a: Vector<S>, b: Vector<S>) -> Self;
    /// Such a sum, at its end.
    fn finish(self, bias: Vector<S>) -> Self;
    /// The number in one lane.
    fn lane(self, lane: usize) -> Wide<f64>;

    /// The sum of the lanes.
    #[inline(always)]
    fn total(self) -> Wide<f64> {
        (0..LANES).map(|lane| self.lane(lane)).fold(Wide::default(), Wide::sum)
    }
}

impl<S: Simd> Numbers<S> for Vector<S> {
    #[inline(always)]
    fn new(values: Self) -> Self {
        values
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn scaled(self, factor: Self) -> Self {
        self * factor
    }

    #[inline(always)]
    fn product(a: Self, b: Self) -> Self {
        a * b
    }

    #[inline(always)]
    fn start(bias: Self) -> Self {
        splat(bias.simd, 0.0)
    }

    #[inline(always)]
    fn accumulate(self, a: Self, b: Self) -> Self {
        a.mul_add(b, self)
    }

    #[inline(always)]
    fn finish(self, _: Self) -> Self {
        self
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> Wide<f64> {
        Wide(self[lane], 0.0)
    }
}

impl<S: Simd> Numbers<S> for Wide<Vector<S>> {
    #[inline(always)]
    fn new(values: Vector<S>) -> Self {
        Self(values, splat(values.simd, 0.0))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.sum(other)
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let product = self.scaled(other.0);
        Self(product.0, self.0.mul_add(other.1, product.1))
    }

    #[inline(always)]
    fn scaled(self, factor: Vector<S>) -> Self {
        let product = Self::product(self.0, factor);
        Self(product.0, self.1.mul_add(factor, product.1))
    }

    #[inline(always)]
    fn product(a: Vector<S>, b: Vector<S>) -> Self {
        let leading = a * b;
        Self(leading, a.mul_sub_precise(b, leading))
    }

    #[inline(always)]
    fn start(bias: Vector<S>) -> Self {
        Self::new(bias)
    }

    /// The bias keeps the sum within a factor of two of its start. The difference of two such sums
    /// is exact, so one more fused operation recovers the rounding error.
    #[inline(always)]
    fn accumulate(self, a: Vector<S>, b: Vector<S>) -> Self {
        let sum = a.mul_add_precise(b, self.0);
        Self(sum, self.1 + a.mul_add_precise(b, self.0 - sum))
    }

    #[inline(always)]
    fn finish(self, bias: Vector<S>) -> Self {
        Self(self.0 - bias, self.1)
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> Wide<f64> {
        Wide(self.0[lane], self.1[lane])
    }
}

//! Coordinates in which sites that the kernel correlates strongly are close.

use crate::data::Input;
use crate::gp::kernel::{Factor, Kernel, warp};
use crate::numeric::simd::*;

/// The order of the derivative that scales the coordinates of a smooth kernel. A thousand sites
/// settle about a quartic in several inputs, so it is not slopes that a cell's error comes from.
/// Going by those, a weak input with a steep edge would hardly be cut, however many the runs.
pub const ORDER: u32 = 4;

/// One input as a coordinate.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// What measures the input.
    factor: Factor,
    bend: f64,
    rate: f64,
    /// The most that two points can be apart: finite for a categorical input.
    pub reach: f64,
}

impl Axis {
    /// An axis for each input. Its rate is how fast the process's derivative of some `order` grows
    /// along it, but for a constant: rate^(2 order) sums weight * share / length^(2 order) over the
    /// parts. The higher the order, the more a short length counts against a small share. A Matern
    /// part has few derivatives, so a kernel that has one goes by the first.
    pub fn all(kernel: &Kernel, inputs: &[Input], order: u32) -> Vec<Self> {
        let order =
            if kernel.parts.iter().any(|part| part.profile.is_matern()) { 1 } else { order };
        let mut factors: Vec<Factor> =
            inputs.iter().enumerate().map(|(k, input)| Factor::new(k, input)).collect();
        let mut curvatures = vec![0.0; inputs.len()];
        // Lengths are taken over the shortest, so that their powers do not overflow.
        let lengths = kernel.parts.iter().flat_map(|part| &part.factors).map(|one| one.length);
        let (shortest, power) = (lengths.fold(f64::INFINITY, f64::min), 2 * order as i32 - 2);
        for part in kernel.parts.iter().rev() {
            for (k, factor) in part.factors.iter().enumerate() {
                let length = part.length_along(k);
                let curvature = part.weight * factor.share / length.powi(2);
                curvatures[factor.input] += curvature * (shortest / length).powi(power);
                factors[factor.input] = factor.clone();
            }
        }
        let greatest = curvatures.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let axis = |(factor, curvature): (Factor, f64)| {
            // An inert input still tells apart the sites that differ in nothing else.
            let rate = (curvature / greatest).sqrt().powf(f64::from(order).recip()).max(1e-9);
            // A cut between two codes is a whole reach from both.
            let (bend, rate, reach) = match factor.categorical {
                true => (0.0, 2.0 * rate, rate),
                false => (warp::bend(factor.warp), rate, f64::INFINITY),
            };
            Self { factor, bend, rate, reach }
        };
        factors.into_iter().zip(curvatures).map(axis).collect()
    }

    /// The coordinate of a value of the input.
    pub fn place(&self, x: f64) -> f64 {
        self.place_with_slope(x).0
    }

    /// Whether its values are levels, with nothing between them.
    pub fn is_categorical(&self) -> bool {
        self.factor.categorical
    }

    /// [`Self::place`] and its derivative.
    pub fn place_with_slope(&self, x: f64) -> (f64, f64) {
        let u = self.factor.in_ranges(x).clamp(-1e100, 1e100);
        let [low, high] = warp::curved_range(self.bend);
        vectorized!(simd => {
            let curved = [splat(simd, low), splat(simd, high)];
            let (place, stretch) = warp::apply(splat(simd, u), splat(simd, self.bend), curved);
            (self.rate * place[0], self.rate * stretch[0] * self.factor.slope(x))
        })
    }

    /// The squared distance between two intervals of the coordinate.
    #[inline(always)]
    pub fn apart(&self, (low, high): (f64, f64), (from, to): (f64, f64)) -> f64 {
        (from - high).max(low - to).max(0.0).min(self.reach).powi(2)
    }
}

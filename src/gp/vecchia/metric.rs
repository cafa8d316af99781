//! Coordinates in which sites that the kernel correlates strongly are close.

use crate::data::Input;
use crate::gp::kernel::{Factor, Kernel, Scale, warp};
use crate::numeric::simd::*;

/// One input as a coordinate.
#[derive(Clone, Debug)]
pub struct Axis {
    scale: Scale,
    centre: f64,
    unit: f64,
    bend: f64,
    rate: f64,
    /// The most that two points can be apart: finite for a categorical input.
    pub reach: f64,
}

impl Axis {
    /// An axis for each input. Its squared rate is the curvature of the kernel along it at zero
    /// distance, but for a constant: the sum over the parts of weight * share / length^2.
    pub fn all(kernel: &Kernel, inputs: &[Input]) -> Vec<Self> {
        let mut factors: Vec<Factor> =
            inputs.iter().enumerate().map(|(k, input)| Factor::new(k, input)).collect();
        let mut curvatures = vec![0.0; inputs.len()];
        for part in kernel.parts.iter().rev() {
            for factor in &part.factors {
                curvatures[factor.input] += part.weight * factor.share / factor.length.powi(2);
                factors[factor.input] = factor.clone();
            }
        }
        let greatest = curvatures.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let axis = |(factor, curvature): (Factor, f64)| {
            // An inert input still tells apart the sites that differ in nothing else.
            let rate = (curvature / greatest).sqrt().max(1e-9);
            let Factor { scale, centre, unit, .. } = factor;
            if factor.categorical {
                // A cut between two codes is then a whole reach from both.
                Self { scale, centre, unit, bend: 0.0, rate: 2.0 * rate, reach: rate }
            } else {
                Self {
                    scale,
                    centre,
                    unit,
                    bend: warp::bend(factor.warp),
                    rate,
                    reach: f64::INFINITY,
                }
            }
        };
        factors.into_iter().zip(curvatures).map(axis).collect()
    }

    /// The coordinate of a value of the input.
    pub fn place(&self, x: f64) -> f64 {
        let u = ((self.scale.coordinate(x) - self.centre) / self.unit).clamp(-1e100, 1e100);
        let [low, high] = warp::curved_range(self.bend);
        vectorized!(simd => {
            let curved = [splat(simd, low), splat(simd, high)];
            self.rate * warp::apply(splat(simd, u), splat(simd, self.bend), curved).0[0]
        })
    }

    /// The squared distance between two intervals of the coordinate.
    #[inline]
    pub fn apart(&self, (low, high): (f64, f64), (from, to): (f64, f64)) -> f64 {
        (from - high).max(low - to).max(0.0).min(self.reach).powi(2)
    }
}

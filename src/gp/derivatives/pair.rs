//! A kernel between two points, with the derivatives that relate values and gradients there.
//!
//! In the gap between the points, in ranges, the kernel k has the gradient a v and the Hessian
//! b v v' + a diag(q), whether it is a product or radial. So a pair costs O(d), not O(d^2).

use crate::gp::kernel::{Factor, Form, Part, Profile};
use smallvec::{SmallVec, smallvec};

/// A value for each factor of a kernel.
pub type Values = SmallVec<[f64; 32]>;

/// The profiles whose paths have two derivatives.
pub const SMOOTH: [Profile; 3] = [Profile::Gaussian, Profile::Matern72, Profile::Matern52];

/// A smooth profile as a function of the squared distance, and its first three derivatives.
pub fn in_square(profile: Profile, square: f64) -> [f64; 4] {
    let matern = |rate: f64| {
        let h = (rate * square).sqrt().min(700.0);
        (h, (-h).exp(), rate / 2.0)
    };
    match profile {
        Profile::Matern52 => {
            // The third derivative is unbounded at zero, where it only multiplies zero.
            let (h, decay, c) = matern(5.0);
            let third = if h > 1e-50 { -c * c * c / h } else { 0.0 };
            [3.0 + h * (3.0 + h), -c * (1.0 + h), c * c, third].map(|term| term * decay / 3.0)
        }
        Profile::Matern72 => {
            let (h, decay, c) = matern(7.0);
            let (value, first) = (15.0 + h * (15.0 + h * (6.0 + h)), 3.0 + h * (3.0 + h));
            [value, -c * first, c * c * (1.0 + h), -c * c * c].map(|term| term * decay / 15.0)
        }
        _ => {
            let value = (-0.5 * square).exp();
            [value, -0.5 * value, 0.25 * value, -0.125 * value]
        }
    }
}

/// The profile at a signed distance t, and its first three derivatives in t.
fn in_distance(profile: Profile, t: f64) -> [f64; 4] {
    let [g0, g1, g2, g3] = in_square(profile, t * t);
    [g0, 2.0 * t * g1, 2.0 * g1 + 4.0 * t * t * g2, 4.0 * t * (3.0 * g2 + 2.0 * t * t * g3)]
}

/// One factor of a product, and its first two derivatives in the gap.
fn of_product(factor: &Factor, [p0, p1, p2, _]: [f64; 4]) -> [f64; 3] {
    let (share, rate) = (factor.share, factor.length.recip());
    [(1.0 - share + share * p0).max(1e-100), share * p1 * rate, share * p2 * rate * rate]
}

/// The derivative of a [`Pair`] in a hyperparameter of one factor. Only its own v and q change.
#[derive(Clone, Copy)]
pub struct Tangent {
    pub k: f64,
    pub a: f64,
    pub b: f64,
    pub v: f64,
    pub q: f64,
}

/// The kernel at one gap.
pub struct Pair {
    pub k: f64,
    pub a: f64,
    pub b: f64,
    pub v: Values,
    pub q: Values,
    /// The gap in length scales.
    t: Values,
}

impl Pair {
    /// Room for a kernel's factors.
    pub fn new(part: &Part) -> Self {
        let zeros: Values = smallvec![0.0; part.factors.len()];
        Self { k: 0.0, a: 0.0, b: 0.0, v: zeros.clone(), q: zeros.clone(), t: zeros }
    }

    /// Moves to the gap from `other` to `own`, which are in ranges.
    pub fn set(&mut self, part: &Part, own: &[f64], other: &[f64]) {
        for ((t, factor), (own, other)) in
            self.t.iter_mut().zip(&part.factors).zip(own.iter().zip(other))
        {
            let gap = if factor.categorical { f64::from(own != other) } else { own - other };
            *t = (gap / factor.length).clamp(-1e3, 1e3);
        }
        let each = part.factors.iter().zip(&self.t).zip(self.v.iter_mut().zip(&mut self.q));
        if part.form == Form::Radial {
            each.for_each(|((factor, t), (v, q))| {
                (*v, *q) = (t / factor.length, factor.length.powi(-2))
            });
            let [g0, g1, g2, _] = in_square(part.profile, self.t.iter().map(|t| t * t).sum());
            (self.k, self.a, self.b) = (g0, 2.0 * g1, 4.0 * g2);
            return;
        }
        let mut product = 1.0;
        for ((factor, &t), (v, q)) in each {
            let [f0, f1, f2] = of_product(factor, in_distance(part.profile, t));
            let reciprocal = f0.recip();
            *v = f1 * reciprocal;
            (*q, product) = (f2 * reciprocal - *v * *v, product * f0);
        }
        (self.k, self.a, self.b) = (product, product, product);
    }

    /// For each factor, the derivatives in the log of its length and in the logit of its share.
    pub fn tangents<'a>(&'a self, part: &'a Part) -> impl Iterator<Item = [Tangent; 2]> + 'a {
        let radial = in_square(part.profile, self.t.iter().map(|t| t * t).sum());
        part.factors.iter().enumerate().map(move |(m, factor)| {
            let (t, v, q) = (self.t[m], self.v[m], self.q[m]);
            if part.form == Form::Radial {
                let [k, a, b] =
                    [radial[1], 2.0 * radial[2], 4.0 * radial[3]].map(|g| -2.0 * t * t * g);
                let none = Tangent { k: 0.0, a: 0.0, b: 0.0, v: 0.0, q: 0.0 };
                return [Tangent { k, a, b, v: -2.0 * v, q: -2.0 * q }, none];
            }
            let (profile, share, rate) =
                (in_distance(part.profile, t), factor.share, factor.length.recip());
            let ([p0, p1, p2, p3], [f0, f1, f2]) = (profile, of_product(factor, profile));
            let in_length = [t * p1, (p1 + t * p2) * rate, (2.0 * p2 + t * p3) * rate * rate];
            let in_share = [share * (p0 - 1.0), f1, f2].map(|own| (1.0 - share) * own);
            [in_length.map(|own| -share * own), in_share].map(|changes| {
                let [d0, d1, d2] = changes.map(|change| change / f0);
                let (k, dv) = (self.k * d0, d1 - v * d0);
                Tangent { k, a: k, b: k, v: dv, q: d2 - f2 / f0 * d0 - 2.0 * v * dv }
            })
        })
    }
}

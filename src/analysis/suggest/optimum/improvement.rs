//! The expected improvement of the hypervolume, in logs. With one objective it is the expected
//! improvement.
//!
//! The objectives are independent, so each box of what the front leaves free adds a product of
//! expected lengths (Yang, Emmerich, Deutz and Baeck 2019). Lengths are in the outputs' units: each
//! stretch between two edges has its own slope, and the last carries on at the slope of the best run.

use super::front::Boxes;
use super::targets::Target;
use crate::inputs::normal::log_improvement;

/// The log of a quantity, and the derivatives of that log in a mean and an sd.
#[derive(Clone, Copy)]
struct Log(f64, [f64; 2]);

impl Log {
    const ZERO: Self = Self(f64::NEG_INFINITY, [0.0; 2]);

    /// This quantity plus `sign` times one that is no greater.
    fn joined(self, sign: f64, other: Self) -> Self {
        let share = sign * (other.0 - self.0).exp();
        if share.is_nan() || share < -1.0 + 1e-12 {
            return Self::ZERO;
        }
        let slope = |i: usize| (self.1[i] + share * other.1[i]) / (1.0 + share);
        Self(self.0 + share.ln_1p(), [slope(0), slope(1)])
    }

    fn plus(self, other: Self) -> Self {
        if self.0 >= other.0 { self.joined(1.0, other) } else { other.joined(1.0, self) }
    }
}

/// What a run must beat. Values are latent ones times the sign of their aim.
pub struct Improvement {
    boxes: Boxes,
    /// For each objective, the log slope from each edge to the next.
    log_slopes: Vec<Vec<f64>>,
}

impl Improvement {
    pub fn new(objectives: &[Target], front: &[&[f64]], reference: &[f64]) -> Self {
        let boxes = Boxes::new(front, reference);
        let slopes = |(target, edges): (&Target, &Vec<f64>)| {
            let at = |i: usize| target.aim.sign * edges[i.min(edges.len() - 1)];
            (0..edges.len()).map(|i| target.log_slope(at(i), at(i + 1))).collect()
        };
        Self { log_slopes: objectives.iter().zip(&boxes.edges).map(slopes).collect(), boxes }
    }

    /// The expected length by which objective `j` passes each edge, and 0 for infinity.
    fn excesses(&self, j: usize, (mean, sd): (f64, f64)) -> Vec<Log> {
        let edges = &self.boxes.edges[j];
        // No box starts at the reference of a single objective that has a best run.
        let first = if self.boxes.edges.len() == 1 { edges.len() - 1 } else { 0 };
        let (mut all, mut above) = (vec![Log::ZERO; edges.len() + 1], Log::ZERO);
        for i in (first..edges.len()).rev() {
            let z = ((mean - edges[i]) / sd).clamp(-1e100, 1e100);
            let (log, rate) = log_improvement(z);
            let latent = Log(log + sd.ln(), [rate / sd, (1.0 - z * rate) / sd]);
            let Log(stretch, slopes) = latent.joined(-1.0, above);
            (all[i], above) =
                (all[i + 1].plus(Log(stretch + self.log_slopes[j][i], slopes)), latent);
        }
        all
    }

    /// Its log, given each objective's mean and sd, and its derivatives in those.
    pub fn log(&self, moments: &[(f64, f64)]) -> (f64, Vec<[f64; 2]>) {
        let excesses =
            Vec::from_iter(moments.iter().enumerate().map(|(j, &m)| self.excesses(j, m)));
        let side =
            |(all, [low, high]): (&Vec<Log>, &[usize; 2])| all[*low].joined(-1.0, all[*high]);
        let sides = self.boxes.boxes.iter().flat_map(|ends| excesses.iter().zip(ends).map(side));
        let sides = Vec::from_iter(sides);
        let volume = |sides: &[Log]| sides.iter().map(|side| side.0).sum::<f64>();
        let greatest = sides.chunks(moments.len()).map(volume).fold(f64::MIN, f64::max);
        let (mut sum, mut slopes) = (0.0, vec![[0.0; 2]; moments.len()]);
        for sides in sides.chunks(moments.len()) {
            let weight = (volume(sides) - greatest).exp();
            sum += weight;
            for (slopes, side) in slopes.iter_mut().zip(sides).filter(|_| weight > 0.0) {
                *slopes = [0, 1].map(|i| slopes[i] + weight * side.1[i]);
            }
        }
        slopes.iter_mut().flatten().for_each(|slope| *slope /= sum);
        (greatest + sum.ln(), slopes)
    }

    /// The operations at one point.
    pub fn work(&self) -> f64 {
        let edges =
            self.boxes.edges.len() * (5 * self.boxes.edges[0].len() + self.boxes.boxes.len());
        500.0 * edges as f64
    }
}

//! Newton's method in a box, with a trust region that is itself a box.
//!
//! A weak input has a small gradient and a smaller curvature. A spherical region would damp its
//! step whenever a strong input's was cut; a box lets it move as far as any other.

use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::Cholesky;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};

/// The trust region's largest radius, in strides.
const LARGEST_RADIUS: f64 = 2.0;
/// A step that gains less than this is near enough to the minimum for its secant to be trusted.
const NEAR: f64 = 10.0;
/// Curvature that is added in every direction, so that a flat one does not swing from side to side.
const RIDGE: f64 = 0.05;
/// A step that promises less than this, and that only the ridge holds back, would begin a long
/// creep along a direction that the objective does not determine.
const CREEP: f64 = 0.01;

/// A function to minimise.
pub trait Objective {
    /// The value, or `None` where there is none.
    fn value(&mut self, x: &[f64]) -> Result<Option<f64>>;

    /// The gradient and a curvature that is not indefinite, at the last point that was valued.
    fn model(&mut self, x: &[f64]) -> Result<(Vec<f64>, Matrix)>;
}

/// The range of one coordinate.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// The least value.
    pub low: f64,
    /// The greatest value.
    pub high: f64,
    /// The longest step when the trust region has radius 1.
    pub stride: f64,
}

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// A step must promise at least this gain.
    pub gain: f64,
    /// The most steps.
    pub steps: usize,
}

impl Patience {
    /// Of a search that only has to find the right basin.
    pub const ROUGH: Self = Self { gain: 0.5, steps: 40 };
    /// Of a search that only values its start.
    pub const NONE: Self = Self { gain: 0.0, steps: 0 };
}

/// The best point of a search.
#[derive(Debug)]
pub struct Minimum {
    /// Where it is.
    pub x: Vec<f64>,
    /// The value there.
    pub value: f64,
    /// The objective's last curvature, if it was asked for any.
    pub curvature: Option<Matrix>,
}

fn times(matrix: &Matrix, x: &[f64]) -> Vec<f64> {
    (0..x.len()).map(|j| dot(matrix.column(j), x)).collect()
}

/// g's + s'Hs / 2.
fn quadratic(gradient: &[f64], curvature: &Matrix, step: &[f64]) -> f64 {
    dot(gradient, step) + dot(&times(curvature, step), step) / 2.0
}

/// Minimises [`quadratic`] within limits around zero. A sweep of the coordinates finds those that
/// rest on a limit, and a Newton step moves the rest.
fn best_step(gradient: &[f64], curvature: &Matrix, limits: &[(f64, f64)]) -> Result<Vec<f64>> {
    let count = gradient.len();
    let (mut step, mut slope) = (vec![0.0; count], gradient.to_vec());
    for _ in 0..12 {
        for (k, &(low, high)) in limits.iter().enumerate() {
            let moved = (step[k] - slope[k] / curvature[(k, k)].max(1e-300)).clamp(low, high);
            add_scaled(&mut slope, moved - step[k], curvature.column(k));
            step[k] = moved;
        }
        let rests = |k: usize| {
            (step[k] <= limits[k].0 && slope[k] >= 0.0)
                || (step[k] >= limits[k].1 && slope[k] <= 0.0)
        };
        let free: Vec<usize> =
            (0..count).filter(|&k| !rests(k) && curvature[(k, k)] > 0.0).collect();
        let mut factor = Cholesky::new(free.len())?;
        for (b, &j) in free.iter().enumerate() {
            for (a, &i) in free.iter().enumerate().skip(b) {
                factor.matrix_mut()[(a, b)] =
                    curvature[(i, j)] * if a == b { 1.0 + 1e-8 } else { 1.0 };
            }
        }
        if !factor.factorize(&Exec::new(Some(1), None))? {
            continue;
        }
        let mut newton: Vec<f64> = free.iter().map(|&k| -slope[k]).collect();
        factor.whiten(&mut newton);
        let promise = dot(&newton, &newton);
        factor.back_substitute(&mut newton);
        let before = quadratic(gradient, curvature, &step);
        if promise <= -1e-4 * before {
            break;
        }
        for halvings in 0..8 {
            let mut trial = step.clone();
            for (&k, newton) in free.iter().zip(&newton) {
                trial[k] =
                    (step[k] + newton / f64::from(1 << halvings)).clamp(limits[k].0, limits[k].1);
            }
            if quadratic(gradient, curvature, &trial) < before {
                step = trial;
                break;
            }
        }
        slope = times(curvature, &step);
        add_scaled(&mut slope, 1.0, gradient);
    }
    Ok(step)
}

/// What a step shows of the curvature, once the gradient after it is known.
pub struct Secant {
    /// The step.
    pub step: Vec<f64>,
    /// The gradient before it.
    pub gradient: Vec<f64>,
}

impl Secant {
    /// Corrects a curvature along the step, by a BFGS update with Powell's damping, which keeps it
    /// positive.
    pub fn correct(self, gradient: &[f64], curvature: &mut Matrix) {
        let change: Vec<f64> =
            gradient.iter().zip(self.gradient).map(|(now, before)| now - before).collect();
        let expected = times(curvature, &self.step);
        let (modelled, seen) = (dot(&expected, &self.step), dot(&change, &self.step));
        if modelled <= 0.0 || !seen.is_finite() {
            return;
        }
        let least = 0.2 * modelled;
        let trust = if seen < least { (modelled - least) / (modelled - seen) } else { 1.0 };
        let change: Vec<f64> = change
            .iter()
            .zip(&expected)
            .map(|(seen, expected)| expected + trust * (seen - expected))
            .collect();
        for j in 0..change.len() {
            add_scaled(curvature.column_mut(j), change[j] / seen.max(least), &change);
            add_scaled(curvature.column_mut(j), -expected[j] / modelled, &expected);
        }
    }
}

/// Searches from `start`. `None` if the objective has no value there.
pub fn minimize(
    objective: &mut impl Objective,
    start: &[f64],
    bounds: &[Bound],
    patience: Patience,
) -> Result<Option<Minimum>> {
    let x: Vec<f64> =
        start.iter().zip(bounds).map(|(x, bound)| x.clamp(bound.low, bound.high)).collect();
    let Some(value) = objective.value(&x)? else { return Ok(None) };
    let (mut best, mut radius) = (Minimum { x, value, curvature: None }, 1.0_f64);
    let mut secant: Option<Secant> = None;
    for _ in 0..if bounds.is_empty() { 0 } else { patience.steps } {
        let (gradient, information) = objective.model(&best.x)?;
        if !gradient.iter().chain(information.view()).all(|value| value.is_finite()) {
            break;
        }
        let mut curvature = Matrix::from_view(information.view())?;
        best.curvature = Some(information);
        // The average information overstates the curvature along a ridge.
        if let Some(secant) = secant.take() {
            secant.correct(&gradient, &mut curvature);
        }
        (0..bounds.len()).for_each(|k| curvature[(k, k)] += RIDGE / bounds[k].stride.powi(2));
        loop {
            let limit = |(x, bound): (&f64, &Bound)| {
                (
                    (bound.low - x).max(-radius * bound.stride),
                    (bound.high - x).min(radius * bound.stride),
                )
            };
            let limits: Vec<(f64, f64)> = best.x.iter().zip(bounds).map(limit).collect();
            let step = best_step(&gradient, &curvature, &limits)?;
            let promised = -quadratic(&gradient, &curvature, &step);
            let strides = step.iter().zip(bounds).map(|(step, bound)| step.abs() / bound.stride);
            let held_back = RIDGE * strides.clone().map(|length| length * length).sum::<f64>();
            let creeps = promised < CREEP.min(held_back);
            if promised < patience.gain || creeps || radius < 1e-6 {
                return Ok(Some(best));
            }
            let x: Vec<f64> = (0..step.len())
                .map(|k| (best.x[k] + step[k]).clamp(bounds[k].low, bounds[k].high))
                .collect();
            let value = objective.value(&x)?.unwrap_or(f64::INFINITY);
            let gained = best.value - value;
            let length = strides.fold(0.0, f64::max);
            if gained < 0.25 * promised {
                radius = length * if gained > 0.0 { 0.5 } else { 0.3 };
            } else if gained > 0.6 * promised {
                radius = radius.max(2.0 * length).min(LARGEST_RADIUS);
            }
            if gained > 0.0 {
                (best.x, best.value, secant) =
                    (x, value, (gained < NEAR).then_some(Secant { step, gradient }));
                break;
            }
        }
    }
    Ok(Some(best))
}

//! Turns a basis within its own span until each shape is as local as it can be (Kaiser's varimax).
//!
//! A principal component mixes outputs that are easy to predict with ones that are hard. A local
//! shape has a score that is like one output, and as easy to predict.

use super::Basis;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;

/// The most outputs that the turn is found from.
const SAMPLE: usize = 2048;
/// The most passes over the pairs of shapes.
const SWEEPS: usize = 30;
/// A turn of fewer radians changes nothing that matters.
const SETTLED: f64 = 1e-3;

/// The angle through which two shapes turn to give their squares the most variance.
fn angle(first: &[f64], second: &[f64]) -> f64 {
    let [mut a, mut b, mut c, mut d] = [0.0; 4];
    for (x, y) in first.iter().zip(second) {
        let (u, v) = (x * x - y * y, 2.0 * x * y);
        [a, b, c, d] = [a + u, b + v, c + u * u - v * v, d + 2.0 * u * v];
    }
    let count = first.len() as f64;
    (d - 2.0 * a * b / count).atan2(c - (a * a - b * b) / count) / 4.0
}

fn turn(columns: &mut [Vec<f64>], (p, q): (usize, usize), angle: f64) {
    let ([first, second], (sin, cos)) =
        (columns.get_disjoint_mut([p, q]).expect("they differ"), angle.sin_cos());
    for (x, y) in first.iter_mut().zip(second) {
        (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
    }
}

impl Basis {
    /// Local shapes that span the leading `count` of these, in the order of their peaks.
    pub fn localised(&self, exec: &Exec, count: usize) -> Result<Self> {
        let outputs = self.responses.len();
        let sample = |k| {
            Vec::from_iter(
                self.loadings.column(k).iter().step_by(outputs.div_ceil(SAMPLE)).copied(),
            )
        };
        let mut shapes = Vec::from_iter((0..count).map(sample));
        let mut axes = Vec::from_iter(
            (0..count).map(|k| Vec::from_iter((0..count).map(|l| f64::from(k == l)))),
        );
        for _ in 0..SWEEPS {
            exec.poll()?;
            let mut greatest = 0.0_f64;
            for pair in (0..count).flat_map(|p| (p + 1..count).map(move |q| (p, q))) {
                let angle = angle(&shapes[pair.0], &shapes[pair.1]);
                [&mut shapes, &mut axes].into_iter().for_each(|all| turn(all, pair, angle));
                greatest = greatest.max(angle.abs());
            }
            if greatest < SETTLED {
                break;
            }
        }
        let peak = |shape: &Vec<f64>| {
            let places = 0..shape.len();
            places
                .max_by(|&a, &b| shape[a].abs().total_cmp(&shape[b].abs()))
                .expect("there are outputs")
        };
        let mut order = Vec::from_iter(shapes.iter().map(peak).zip(0..count));
        order.sort_unstable();
        let rotation = Matrix::from_fn(count, count, |l, place| {
            let (peak, k) = order[place];
            axes[k][l] * shapes[k][peak].signum()
        })?;
        let mut loadings = Matrix::zeros(outputs, count)?;
        let leading = self.loadings.view().slice_move(ndarray::s![.., ..count]);
        add_product(loadings.view_mut(), 1.0, leading, rotation.view());
        Ok(Self { responses: self.responses.clone(), loadings })
    }
}

//! The components of a mixture, found by halving weighted points for as long as that pays.

use crate::error::{Result, error};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::{Cholesky, add_product};
use crate::numeric::matrix::{LANES, Matrix, padded};
use crate::numeric::simd::*;
use crate::numeric::statistics::range;

/// The most times that the particles are halved, which gives up to 64 components.
const DEPTH: usize = 6;

/// The shares by which the variances are raised, each tried in turn. The points may lie in a plane.
const RIDGES: [f64; 2] = [1e-12, 1e-6];
/// The variance in a coordinate that all the points share.
const LEAST_VARIANCE: f64 = 1e-24;

/// A point and its weight.
pub type Weighted<'a> = (&'a [f64], f64);

/// Kish's effective number of some weights.
fn effective(weights: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = weights.fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
    if squares > 0.0 { sum * sum / squares } else { 0.0 }
}

/// The weight, the mean and the covariance of some points.
pub struct Component {
    pub weight: f64,
    /// The effective number of the points.
    count: f64,
    pub mean: Vec<f64>,
    covariance: Matrix,
    /// The Cholesky factor L of the covariance.
    pub root: Matrix,
    /// L^-1. A product with it takes whole vectors, and a substitution one entry at a time.
    inverse_root: Matrix,
    /// log det L.
    pub log_volume: f64,
}

impl Component {
    fn new((weight, count): (f64, f64), mean: Vec<f64>, covariance: Matrix) -> Result<Self> {
        let (size, exec) = (mean.len(), Exec::new(Some(1), None));
        for ridge in RIDGES {
            let mut factor = Cholesky::new(size)?;
            for k in 0..size {
                let column = factor.matrix_mut().column_mut(k);
                column[..size].copy_from_slice(covariance.column(k));
                column[k] += ridge * column[k] + LEAST_VARIANCE;
            }
            if factor.factorize(&exec)? {
                let mut upper = Matrix::zeros(padded(size), padded(size))?;
                factor.inverse_transpose(&exec, &mut upper)?;
                let inverse_root = Matrix::from_fn(size, size, |i, j| upper[(j, i)])?;
                let (log_volume, root) =
                    (factor.log_determinant() / 2.0, Matrix::from_view(factor.lower())?);
                return Ok(Self {
                    weight,
                    count,
                    mean,
                    covariance,
                    root,
                    inverse_root,
                    log_volume,
                });
            }
        }
        Err(error!(Numerical, "the sampler's particles have no covariance"))
    }

    fn fit(points: &[Weighted]) -> Result<Self> {
        let (size, weight) = (points[0].0.len(), points.iter().map(|one| one.1).sum::<f64>());
        let mut mean = vec![0.0; size];
        points.iter().for_each(|(z, w)| add_scaled(&mut mean, w / weight, z));
        let scales = Vec::from_iter(points.iter().map(|one| (one.1 / weight).sqrt()));
        let gaps =
            Matrix::from_fn(size, points.len(), |k, i| scales[i] * (points[i].0[k] - mean[k]))?;
        let mut covariance = Matrix::zeros(size, size)?;
        add_product(covariance.view_mut(), 1.0, gaps.view(), gaps.view().t());
        Self::new((weight, effective(points.iter().map(|one| one.1))), mean, covariance)
    }

    /// That of some points, if they are enough for a covariance. [`Self::merit`] weighs how few.
    pub fn of_enough(points: &[Weighted]) -> Result<Option<Self>> {
        let is_enough =
            |first: &Weighted| effective(points.iter().map(|one| one.1)) >= fewest(first.0.len());
        points.first().is_some_and(is_enough).then(|| Self::fit(points)).transpose()
    }

    /// That of its first `size` coordinates, widened by a factor.
    pub fn marginal(&self, size: usize, factor: f64) -> Result<Self> {
        let covariance =
            Matrix::from_fn(size, size, |i, j| factor * factor * self.covariance[(i, j)])?;
        Self::new((self.weight, self.count), self.mean[..size].to_vec(), covariance)
    }

    /// The expected log density of new points, summed over its weight: Akaike's criterion with
    /// the correction for small samples.
    fn merit(&self) -> f64 {
        let size = self.mean.len() as f64;
        let optimism = size * (size + 3.0) / 2.0 / (self.count - size - 2.0).max(1.0);
        self.weight * (self.weight.ln() - self.log_volume - optimism)
    }

    /// The squared Mahalanobis distance of a point.
    pub fn distance(&self, z: &[f64]) -> f64 {
        vectorized!(simd => {
            let mut squares = splat(simd, 0.0);
            for v in 0..z.len().div_ceil(LANES) {
                let mut white = splat(simd, 0.0);
                let gaps = z.iter().zip(&self.mean).take((v + 1) * LANES);
                for (column, (z, mean)) in self.inverse_root.columns().zip(gaps) {
                    white = load(simd, &column[v]).mul_add(z - mean, white);
                }
                squares = white.mul_add(white, squares);
            }
            squares.reduce_sum()
        })
    }

    /// The direction of its greatest variance, by power iteration.
    fn principal_axis(&self) -> Vec<f64> {
        /// Enough to settle an axis that stands out. Among axes that do not, any will serve.
        const ROUNDS: usize = 12;
        let mut axis = self.covariance.view().diag().to_vec();
        for _ in 0..ROUNDS {
            let length = dot(&axis, &axis).sqrt();
            axis =
                (0..axis.len()).map(|k| dot(self.covariance.column(k), &axis) / length).collect();
        }
        axis
    }
}

/// The fewest effective points that a component of so many coordinates rests on.
fn fewest(size: usize) -> f64 {
    (size + 4) as f64
}

/// The cut of the points along some coordinate that explains most of its variance (Otsu's
/// threshold, among evenly spaced ones), and the share that it explains.
fn best_cut(points: &[Weighted], coordinate: impl Fn(&[f64]) -> f64) -> (f64, f64) {
    /// The pieces of the range between which it may lie.
    const BINS: usize = 32;
    let [low, high] = range(points.iter().map(|one| coordinate(one.0)));
    let (mut bins, mut whole) = ([[0.0; 2]; BINS], [0.0; 3]);
    for &(z, w) in points {
        let x = (coordinate(z) - low) / (high - low);
        let bin = &mut bins[((x * BINS as f64) as usize).min(BINS - 1)];
        *bin = [bin[0] + w, bin[1] + w * x];
        whole = [whole[0] + w, whole[1] + w * x, whole[2] + w * x * x];
    }
    let (mean, mut best, mut under) = (whole[1] / whole[0], (low, 0.0), [0.0; 2]);
    for (place, bin) in bins[..BINS - 1].iter().enumerate() {
        under = [under[0] + bin[0], under[1] + bin[1]];
        let between =
            (under[1] - mean * under[0]).powi(2) * whole[0] / (under[0] * (whole[0] - under[0]));
        let share = between / (whole[2] - mean * whole[1]);
        if share > best.1 && share.is_finite() {
            best = (low + (high - low) * (place + 1) as f64 / BINS as f64, share);
        }
    }
    best
}

fn merit<'a>(components: impl IntoIterator<Item = &'a Component>) -> f64 {
    components.into_iter().map(Component::merit).sum()
}

/// The points on one side of a cut, with their component.
type Half<'a> = (Vec<Weighted<'a>>, Component);

/// The two sides of a cut, if both have enough points.
fn halve<'a>(
    points: &[Weighted<'a>],
    is_under: impl Fn(&[f64]) -> bool,
) -> Result<Option<[Half<'a>; 2]>> {
    let (under, over): (Vec<Weighted>, Vec<Weighted>) =
        points.iter().partition(|one| is_under(one.0));
    let both = Component::of_enough(&under)?.zip(Component::of_enough(&over)?);
    Ok(both.map(|(first, second)| [(under, first), (over, second)]))
}

/// The best components among those that halving the points again and again gives. A cut across
/// the principal axis follows a bent ridge, and one across the most bimodal coordinate parts modes.
fn split(points: &[Weighted], whole: Component, depth: usize) -> Result<Vec<Component>> {
    if depth == 0 || whole.count < 2.0 * fewest(whole.mean.len()) {
        return Ok(vec![whole]);
    }
    let cuts = (0..whole.mean.len()).map(|k| (k, best_cut(points, |z| z[k])));
    let (k, (across, _)) = cuts.max_by(|a, b| a.1.1.total_cmp(&b.1.1)).expect("there is one");
    let axis = whole.principal_axis();
    let (along, _) = best_cut(points, |z| dot(z, &axis));
    let tried = [halve(points, |z| z[k] < across)?, halve(points, |z| dot(z, &axis) < along)?];
    let worth = |halves: &[Half; 2]| merit(halves.iter().map(|half| &half.1));
    let best = tried.into_iter().flatten().max_by(|a, b| worth(a).total_cmp(&worth(b)));
    let mut parts = Vec::new();
    for (half, own) in best.into_iter().flatten() {
        parts.extend(split(&half, own, depth - 1)?);
    }
    Ok(if !parts.is_empty() && merit(&parts) > whole.merit() { parts } else { vec![whole] })
}

/// The components that suit some points, of which there is at least one.
pub fn find(points: &[Weighted]) -> Result<Vec<Component>> {
    split(points, Component::fit(points)?, DEPTH)
}

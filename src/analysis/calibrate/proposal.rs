//! A mixture of Student distributions that is fitted to particles, and moves that preserve it.
//!
//! Since each move is reversible with respect to the mixture q, a sampler of p accepts it with the
//! ratio of p / q at its two ends.

use crate::numeric::statistics::range;
use rand::{Rng, RngExt};
use rand_distr::{ChiSquared, StandardNormal};
use statrs::function::gamma::ln_gamma;

/// The most times that the particles are halved, which gives up to 64 components.
const DEPTH: usize = 6;
/// Rounds of expectation-maximisation, which soften the cuts between components.
const SOFTENINGS: usize = 2;

/// A point and its weight.
pub type Weighted<'a> = (&'a [f64], f64);

/// The vectors here are so short that choosing an instruction set would cost more than the sum.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(y: &mut [f64], scale: f64, x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += scale * x);
}

/// Kish's effective number of some weights.
fn effective(weights: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = weights.fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
    if squares > 0.0 { sum * sum / squares } else { 0.0 }
}

/// Some independent standard normal deviates.
pub fn normals(count: usize, random: &mut impl Rng) -> Vec<f64> {
    (0..count).map(|_| random.sample(StandardNormal)).collect()
}

#[derive(Clone)]
struct Component {
    weight: f64,
    log_weight: f64,
    /// The effective number of the points that it rests on.
    count: f64,
    mean: Vec<f64>,
    /// The rows of the Cholesky factor of its scale matrix, each up to the diagonal.
    root: Vec<Vec<f64>>,
    /// The log of that factor's determinant.
    log_volume: f64,
}

impl Component {
    fn new((weight, count): (f64, f64), mean: Vec<f64>, root: Vec<Vec<f64>>) -> Self {
        let log_volume = root.iter().map(|row| row[row.len() - 1].ln()).sum();
        Self { weight, log_weight: weight.ln(), count, mean, root, log_volume }
    }

    fn fit(points: &[Weighted]) -> Self {
        let (size, weight) = (points[0].0.len(), points.iter().map(|one| one.1).sum::<f64>());
        let (mut mean, mut gap) = (vec![0.0; size], vec![0.0; size]);
        points.iter().for_each(|(z, w)| add_scaled(&mut mean, w / weight, z));
        let mut root = Vec::from_iter((1..=size).map(|length| vec![0.0; length]));
        for (z, w) in points {
            gap.iter_mut().zip(z.iter().zip(&mean)).for_each(|(gap, (z, mean))| *gap = z - mean);
            for (k, row) in root.iter_mut().enumerate() {
                add_scaled(row, w / weight * gap[k], &gap[..=k]);
            }
        }
        for k in 0..size {
            let (earlier, row) = root.split_at_mut(k);
            let (variance, row) = (row[0][k].max(1e-24), &mut row[0]);
            for (j, other) in earlier.iter().enumerate() {
                row[j] = (row[j] - dot(&row[..j], &other[..j])) / other[j];
            }
            row[k] = (variance - dot(&row[..k], &row[..k])).max(1e-12 * variance).sqrt();
        }
        Self::new((weight, effective(points.iter().map(|one| one.1))), mean, root)
    }

    /// Whether it has the points for a covariance. [`Self::merit`] weighs how few they are.
    fn is_sound(&self) -> bool {
        self.count >= (self.mean.len() + 4) as f64
    }

    /// The expected log density of new points, summed over its weight: Akaike's criterion with
    /// the correction for small samples.
    fn merit(&self) -> f64 {
        let size = self.mean.len() as f64;
        let optimism = size * (size + 3.0) / 2.0 / (self.count - size - 2.0).max(1.0);
        self.weight * (self.log_weight - self.log_volume - optimism)
    }

    /// The squared Mahalanobis distance of a point.
    fn distance(&self, z: &[f64]) -> f64 {
        let mut white = smallvec::SmallVec::<[f64; 32]>::new();
        for (k, row) in self.root.iter().enumerate() {
            white.push((z[k] - self.mean[k] - dot(&row[..k], &white)) / row[k]);
        }
        dot(&white, &white)
    }

    /// The direction of its greatest variance, by power iteration.
    fn principal_axis(&self) -> Vec<f64> {
        let mut axis = Vec::from_iter(self.root.iter().map(|row| dot(row, row)));
        for _ in 0..12 {
            let (mut inner, length) = (vec![0.0; axis.len()], dot(&axis, &axis).sqrt());
            for (row, along) in self.root.iter().zip(&axis) {
                add_scaled(&mut inner[..row.len()], along / length, row);
            }
            axis = self.root.iter().map(|row| dot(row, &inner[..row.len()])).collect();
        }
        axis
    }
}

/// The cut of the points along some coordinate that explains most of its variance (Otsu's
/// threshold, among evenly spaced ones), and the share that it explains.
fn best_cut(points: &[Weighted], coordinate: impl Fn(&[f64]) -> f64) -> (f64, f64) {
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

/// The best components among those that halving the points again and again gives. A cut across
/// the principal axis follows a bent ridge, and one across the most bimodal coordinate parts modes.
fn split(points: &[Weighted], whole: Component, depth: usize) -> Vec<Component> {
    if depth == 0 || whole.count < 2.0 * (whole.mean.len() + 4) as f64 {
        return vec![whole];
    }
    let cuts = (0..whole.mean.len()).map(|k| (k, best_cut(points, |z| z[k])));
    let (k, (across, _)) = cuts.max_by(|a, b| a.1.1.total_cmp(&b.1.1)).expect("there is one");
    let axis = whole.principal_axis();
    let (along, _) = best_cut(points, |z| dot(z, &axis));
    let halve = |is_under: &dyn Fn(&[f64]) -> bool| {
        let halves: (Vec<Weighted>, Vec<Weighted>) = points.iter().partition(|one| is_under(one.0));
        let fitted = |half: Vec<_>| {
            let own = (!half.is_empty()).then(|| Component::fit(&half));
            own.filter(Component::is_sound).map(|own| (half, own))
        };
        Some([fitted(halves.0)?, fitted(halves.1)?])
    };
    let tried = [halve(&|z| z[k] < across), halve(&|z| dot(z, &axis) < along)];
    let worth = |halves: &[(_, Component); 2]| merit(halves.iter().map(|half| &half.1));
    let best = tried.into_iter().flatten().max_by(|a, b| worth(a).total_cmp(&worth(b)));
    let parts = best.into_iter().flatten().flat_map(|(half, own)| split(&half, own, depth - 1));
    let parts = Vec::from_iter(parts);
    if !parts.is_empty() && merit(&parts) > whole.merit() { parts } else { vec![whole] }
}

/// The mixture.
pub struct Proposal {
    components: Vec<Component>,
    /// The degrees of freedom. They grow with the dimension, so that the spread of the distance
    /// from the centre stays a fixed factor wider than a normal distribution's.
    freedom: f64,
    /// The log of the ratio of the Student density's normalising constant to the normal one's.
    constant: f64,
}

impl Proposal {
    fn new(mut components: Vec<Component>, freedom: f64) -> Self {
        let total: f64 = components.iter().map(|one| one.weight).sum();
        for one in &mut components {
            one.weight /= total;
            one.log_weight = one.weight.ln();
        }
        let (half, size) = (freedom / 2.0, components[0].mean.len() as f64 / 2.0);
        let constant = ln_gamma(half + size) - ln_gamma(half) - size * half.ln();
        Self { components, freedom, constant }
    }

    /// Fits points whose weights sum to 1.
    pub fn fit(points: &[Weighted]) -> Self {
        let components = split(points, Component::fit(points), DEPTH);
        let mut this = Self::new(components, 4.0 + 0.5 * points[0].0.len() as f64);
        for _ in 0..if this.components.len() > 1 { SOFTENINGS } else { 0 } {
            let mut members = vec![Vec::new(); this.components.len()];
            for &(z, w) in points {
                let owned = members.iter_mut().zip(this.shares(z).1).filter(|own| own.1 > 0.01);
                owned.for_each(|(members, share)| members.push((z, w * share)));
            }
            for (old, members) in this.components.iter_mut().zip(members) {
                let new = (!members.is_empty()).then(|| Component::fit(&members));
                *old = new.filter(Component::is_sound).unwrap_or_else(|| old.clone());
            }
        }
        Self::new(this.components, this.freedom)
    }

    /// The number of its components.
    pub fn components(&self) -> usize {
        self.components.len()
    }

    /// The law of the first `size` coordinates, widened by each of some factors in equal parts.
    pub fn marginal(&self, size: usize, factors: &[f64]) -> Self {
        let widened = |one: &Component, factor: f64| {
            let rows = one.root[..size].iter().map(|row| row.iter().map(|l| l * factor).collect());
            Component::new((one.weight, one.count), one.mean[..size].to_vec(), rows.collect())
        };
        let all = self.components.iter().flat_map(|one| factors.iter().map(|&by| widened(one, by)));
        Self::new(all.collect(), self.freedom)
    }

    /// The log density at a point but for a constant, and each component's share of the density.
    fn shares(&self, z: &[f64]) -> (f64, Vec<f64>) {
        let power = (self.freedom + z.len() as f64) / 2.0;
        let log = |one: &Component| {
            one.log_weight - one.log_volume - power * (1.0 + one.distance(z) / self.freedom).ln()
        };
        let mut shares = Vec::from_iter(self.components.iter().map(log));
        let most = shares.iter().copied().fold(f64::MIN, f64::max);
        // Most components are far away, and their exponentials would be slow to underflow.
        let relative = |log: f64| if log > most - 40.0 { (log - most).exp() } else { 0.0 };
        shares.iter_mut().for_each(|share| *share = relative(*share));
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        (most + total.ln(), shares)
    }

    /// The log of its density over that of the standard normal distribution.
    pub fn log_ratio(&self, z: &[f64]) -> f64 {
        self.shares(z).0 + self.constant + 0.5 * dot(z, z)
    }

    fn pick(&self, shares: impl Iterator<Item = f64>, random: &mut impl Rng) -> &Component {
        let mut left: f64 = random.random();
        let mut passed = self.components.iter().zip(shares).skip_while(|(_, share)| {
            left -= share;
            left > 0.0
        });
        passed.next().map_or(&self.components[0], |found| found.0)
    }

    /// `centre` plus a Student deviate of a component with so many degrees of freedom, whose
    /// scale matrix is the component's times `spread` over those.
    fn scatter(
        one: &Component,
        centre: impl Iterator<Item = f64>,
        (freedom, spread): (f64, f64),
        random: &mut impl Rng,
    ) -> Vec<f64> {
        let chi = random.sample(ChiSquared::new(freedom).expect("it is positive"));
        let (scale, white) = ((spread / chi).sqrt(), normals(one.mean.len(), random));
        centre.zip(&one.root).map(|(at, row)| at + scale * dot(row, &white[..row.len()])).collect()
    }

    /// An independent draw.
    pub fn draw(&self, random: &mut impl Rng) -> Vec<f64> {
        let one = self.pick(self.components.iter().map(|one| one.weight), random);
        Self::scatter(one, one.mean.iter().copied(), (self.freedom, self.freedom), random)
    }

    /// A Crank-Nicolson step within a component that the point may belong to. A `stride` of 1
    /// forgets all but the component.
    pub fn step(&self, z: &[f64], stride: f64, random: &mut impl Rng) -> Vec<f64> {
        let (one, kept) = (self.pick(self.shares(z).1.into_iter(), random), 1.0 - stride * stride);
        let centre = z.iter().zip(&one.mean).map(|(z, mean)| mean + kept.sqrt() * (z - mean));
        let spread = stride * stride * (self.freedom + one.distance(z));
        Self::scatter(one, centre, (self.freedom + z.len() as f64, spread), random)
    }
}

//! Sums of normal densities over the scores, from which the bulk or a tail is sampled.

use crate::inputs::Sequence;
use crate::inputs::normal::normal_quantile;
use crate::numeric::simd::{add_scaled, dot};
use ndarray::{ArrayView2, ArrayViewMut2};

/// The equal slots that the parts of a mixture share out.
pub const SLOTS: usize = 16;
/// The numbers of clusters that are tried.
const CLUSTERS: [usize; 5] = [1, 2, 4, 7, SLOTS - 1];

/// A normal distribution with one sd in every direction.
struct Part {
    centre: Vec<f64>,
    sd: f64,
    slots: usize,
    /// The log of its share of the mixture over its volume.
    log_height: f64,
}

impl Part {
    fn new(centre: Vec<f64>, sd: f64, slots: usize) -> Self {
        let log_height = (slots as f64 / SLOTS as f64).ln() - centre.len() as f64 * sd.ln();
        Self { centre, sd, slots, log_height }
    }

    /// The unit normal of the mirror that swaps the first axis with the line to the centre, which
    /// is the one that crosses the tail's boundary. A Sobol sequence is at its best along an axis.
    fn mirror(&self) -> Vec<f64> {
        let mut normal = self.centre.clone();
        normal[0] += dot(&self.centre, &self.centre).sqrt().copysign(normal[0]);
        let length = dot(&normal, &normal).sqrt().max(1e-100);
        normal.iter().map(|value| value / length).collect()
    }
}

/// A mixture.
pub struct Proposal(Vec<Part>);

impl Proposal {
    /// The law of the scores itself.
    pub fn bulk(width: usize) -> Self {
        Self(vec![Part::new(vec![0.0; width], 1.0, SLOTS)])
    }

    /// Parts of unit variance on clusters of particles, and a wide one at the origin, which reaches
    /// as far in every direction in case the search has missed one.
    fn of_clusters(particles: &[Vec<f64>], count: usize) -> Self {
        let (centres, width) = (cluster(particles, count), particles[0].len());
        let reach = centres.iter().map(|c| dot(c, c)).sum::<f64>() / count as f64;
        let wide = Part::new(vec![0.0; width], (1.0 + reach / width as f64).sqrt(), 1);
        let part = |(c, centre)| Part::new(centre, 1.0, (SLOTS - 1 + c) / count);
        Self(centres.into_iter().enumerate().map(part).chain([wide]).collect())
    }

    /// The mixture for a tail that holds some particles. The variance of importance sampling rises
    /// with the mean weight of such particles, so half of them judge the clusters of the rest.
    pub fn around(particles: ArrayView2<f64>) -> Self {
        let all = Vec::from_iter(particles.outer_iter().map(|row| row.to_vec()));
        let [fitted, judges] =
            [0, 1].map(|half| Vec::from_iter(all.iter().skip(half).step_by(2).cloned()));
        let cost = |count: usize| {
            let mixture = Self::of_clusters(&fitted, count);
            (judges.iter().map(|u| mixture.ratio(u).recip()).sum::<f64>(), count)
        };
        let best = CLUSTERS.map(cost).into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        Self::of_clusters(&all, best.map_or(1, |best| best.1))
    }

    /// Its density over that of the scores' own law.
    pub fn ratio(&self, u: &[f64]) -> f64 {
        let own = dot(u, u);
        let log = |part: &Part| {
            part.log_height + 0.5 * (own - squared_distance(u, &part.centre) / part.sd.powi(2))
        };
        self.0.iter().map(|part| log(part).exp()).sum()
    }

    /// Fills rows, a multiple of [`SLOTS`] in number, with quasi-random draws.
    pub fn draw(&self, sequence: Sequence, mut out: ArrayViewMut2<f64>) {
        let (each, mut u) = (out.nrows() / SLOTS, vec![0.0; out.ncols()]);
        let mut rows = out.outer_iter_mut().enumerate();
        for part in &self.0 {
            let mirror = part.mirror();
            for (i, mut row) in rows.by_ref().take(part.slots * each) {
                u.iter_mut()
                    .enumerate()
                    .for_each(|(k, z)| *z = normal_quantile(sequence.unit(i, k)));
                let along = dot(&u, &mirror);
                add_scaled(&mut u, -2.0 * along, &mirror);
                for ((score, z), centre) in row.iter_mut().zip(&u).zip(&part.centre) {
                    *score = centre + part.sd * z;
                }
            }
        }
    }
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Lloyd's k-means, from the particles that are farthest apart, so that a small mode gets a centre.
fn cluster(rows: &[Vec<f64>], count: usize) -> Vec<Vec<f64>> {
    /// Few will do: rough centres add only variance, since the weights allow for them.
    const ROUNDS: usize = 6;
    let (mut centres, mut gaps) = (Vec::new(), vec![f64::INFINITY; rows.len()]);
    for _ in 0..count {
        let far = (0..rows.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0);
        gaps.iter_mut()
            .zip(rows)
            .for_each(|(least, row)| *least = least.min(squared_distance(row, &rows[far])));
        centres.push(rows[far].clone());
    }
    for _ in 0..ROUNDS {
        let mut sums = vec![(vec![0.0; rows[0].len()], 0.0); count];
        for row in rows {
            let gaps = centres.iter().map(|centre| squared_distance(row, centre)).enumerate();
            let (sum, members) =
                &mut sums[gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |c| c.0)];
            sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
            *members += 1.0;
        }
        for (centre, (sum, members)) in centres.iter_mut().zip(sums).filter(|one| one.1.1 > 0.0) {
            *centre = sum.iter().map(|sum| sum / members).collect();
        }
    }
    centres
}

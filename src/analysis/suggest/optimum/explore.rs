//! Runs that look where the model may be wrong, however sure it is.
//!
//! To beat the best by a margin at a point, the simulator must depart from the model by the point's
//! shortfall plus that margin, over the distance to the nearest run. The point that takes the least
//! slope to do so is chosen. The margins cycle, as the targets of Gutmann's method (2001) do.

use super::Search;
use super::standing::Standing;
use crate::analysis::suggest::chooser::Choices;
use crate::error::Result;
use crate::numeric::exec::blocks;
use ndarray::{Array2, ArrayView1, ArrayView2};

/// The margins, in spreads. The last all but ignores the model.
const MARGINS: [f64; 3] = [0.1, 0.5, 10.0];

/// Points to choose from, each at a cost in proportion to their number.
pub struct Explorer<'a> {
    search: &'a Search<'a>,
    pool: Array2<f64>,
    /// Their coordinates in the cube.
    places: Array2<f64>,
    /// The distance from each to the nearest run, or 0 if it is not allowed.
    distances: Vec<f64>,
    /// How many spreads the means fall short of being feasible and on the front.
    shortfalls: Vec<f64>,
    /// The fourth power of the chance of success.
    weights: Vec<f64>,
}

impl<'a> Explorer<'a> {
    /// Explores among a pool, away from the runs and from some `others`.
    pub fn new(
        search: &'a Search<'a>,
        standing: &Standing,
        pool: Array2<f64>,
        others: ArrayView2<f64>,
    ) -> Result<Self> {
        /// The most sites that distances are measured from. They are a fair sample of all.
        const MOST_SITES: usize = 20_000;
        let Search { exec, region, targets, .. } = search;
        let means = search.means(pool.view())?;
        let front = standing.front();
        let shortfall = |means: &Vec<f64>| {
            let behind = |best: &&[f64]| {
                let gap = |(j, best): (usize, &f64)| {
                    (best - targets[j].aim.sign * means[j]) / targets[j].spread
                };
                best.iter().enumerate().map(gap).fold(f64::INFINITY, f64::min)
            };
            let beyond = |&(j, side, bound): &(usize, f64, f64)| {
                side * (means[j] - bound) / targets[j].spread
            };
            front.iter().map(behind).chain(search.limits.iter().map(beyond)).fold(0.0, f64::max)
        };
        let sites = &search.runs.sites;
        let sites = sites.slice(ndarray::s![..sites.nrows().min(MOST_SITES), ..]);
        let known = [region.coordinates(sites), region.coordinates(others.view())];
        let places = region.coordinates(pool.view());
        let nearest = |i: usize| {
            let all = known.iter().flat_map(|table| table.outer_iter());
            all.map(|other| region.distance(places.row(i), other)).fold(f64::INFINITY, f64::min)
        };
        let work = (3 * places.len() * (sites.nrows() + others.nrows())) as f64;
        let distances =
            exec.map(work, blocks(pool.nrows(), 64), |rows| Ok(Vec::from_iter(rows.map(nearest))))?;
        let weights = search.log_successes(pool.view())?.into_iter().map(|log| (4.0 * log).exp());
        Ok(Self {
            search,
            distances: distances.concat(),
            shortfalls: means.iter().map(shortfall).collect(),
            weights: weights.collect(),
            pool,
            places,
        })
    }

    /// The best allowed point at a turn of the cycle, with its row. Later choices keep away from it.
    pub fn choose(
        &mut self,
        turn: usize,
        choices: &Choices,
    ) -> Option<(ArrayView1<'_, f64>, usize)> {
        let margin = MARGINS[turn % MARGINS.len()];
        let best = loop {
            let score =
                |i: usize| self.weights[i] * self.distances[i] / (self.shortfalls[i] + margin);
            let open = (0..self.distances.len()).filter(|&i| self.distances[i] > 0.0);
            let (best, _) = open.map(|i| (i, score(i))).max_by(|a, b| a.1.total_cmp(&b.1))?;
            if choices.allows(self.search.region, self.pool.row(best)) {
                break best;
            }
            self.distances[best] = 0.0;
        };
        for (distance, place) in self.distances.iter_mut().zip(self.places.outer_iter()) {
            *distance = distance.min(self.search.region.distance(place, self.places.row(best)));
        }
        Some((self.pool.row(best), best))
    }
}

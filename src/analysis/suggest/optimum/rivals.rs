//! Other basins than that of the best run. Their runs may be worse only for being fewer, which an
//! improvement on the best does not allow for.

use super::Search;
use super::improvement::Improvement;
use super::peak::Peak;
use super::standing::Standing;
use super::worth::Worth;
use crate::analysis::suggest::chooser::Choices;
use crate::error::Result;
use crate::inputs::Sequence;
use crate::surrogate::Surrogate;
use ndarray::{Array1, Array2, Axis, s};

/// The best runs among which the leaders of basins are sought, and the most leaders that are tried.
const LEADING: usize = 256;
const TRIED: usize = 4;
/// Runs that are closer than this in the cube are in one basin.
const APART: f64 = 0.08;
/// A basin is worth a run while the gain on its own leader is this share of that leader's lag.
const WORTHWHILE: f64 = 0.02;

impl Search<'_> {
    /// Whether the means put a hill, or ground that is not feasible, between a point with a value
    /// and a better one (the hill-valley test of Ursem 1999).
    fn is_parted(&self, (point, value): (&Array1<f64>, f64), better: &Array1<f64>) -> Result<bool> {
        /// The pieces that the line between the two is cut into.
        const STEPS: usize = 6;
        let mut path = Array2::zeros((STEPS - 1, point.len()));
        for ((i, k), x) in path.indexed_iter_mut() {
            let share = (i + 1) as f64 / STEPS as f64;
            *x = point[k] + share * (better[k] - point[k]);
            if self.runs.inputs[k].is_categorical() {
                if point[k] != better[k] {
                    return Ok(true);
                }
                *x = point[k];
            }
        }
        let is_worse = |means: &Vec<f64>| self.signed(means)[0] < value || !self.is_feasible(means);
        let is_blocked = self.log_successes(path.view())?.iter().any(|log| log.exp() < 0.5);
        Ok(is_blocked || self.means(path.view())?.iter().any(is_worse))
    }

    /// The next run of a local search in another basin, if one is still making headway.
    pub fn rival(
        &self,
        standing: &Standing,
        (surrogates, sequence): (&[&dyn Surrogate], Sequence),
        choices: &Choices,
    ) -> Result<Option<Peak>> {
        let (region, (points, values)) = (self.region, standing.ranked(LEADING));
        let places = region.coordinates(points.view());
        let (mut tried, mut best) = (0, None::<Peak>);
        for i in 1..values.len() {
            let distances = (0..i).map(|j| (j, region.distance(places.row(i), places.row(j))));
            let (nearest, distance) =
                distances.min_by(|a, b| a.1.total_cmp(&b.1)).expect("one is better");
            let [own, better] = [i, nearest].map(|row| points.row(row).to_owned());
            if distance < APART || !self.is_parted((&own, values[i]), &better)? {
                continue;
            }
            let improvement = Improvement::new(self.objectives(), &[], &values[i..=i]);
            let worth = Worth {
                search: self,
                surrogates: surrogates.into(),
                improvement,
                boldness: 1.0,
                caution: 1.0,
            };
            let mut start = Array1::from_shape_fn(own.len(), |k| {
                let step = if region.is_discrete(k) { 0.0 } else { sequence.unit(i, k) - 0.5 };
                region.value(k, places[(i, k)] + 0.1 * APART * step)
            });
            region.settle(start.view_mut());
            let point = worth.polish(start, choices)?;
            let to = region.distances(point.view(), points.slice(s![..=i, ..]));
            let (target, lag) = (&self.targets[0], values[0] - values[i]);
            let own = target.aim.sign * values[i];
            let unit = (lag + 1e-3 * target.spread).ln() + target.log_slope(own, own);
            let score = worth.scores(point.view().insert_axis(Axis(0)))?[0] - unit;
            let is_own = (0..i).all(|j| to[j] > to[i])
                && choices.allows(region, point.view())
                && self.is_safe(point.view())?;
            if is_own && score > best.as_ref().map_or(WORTHWHILE.ln(), |best| best.score) {
                best = Some(Peak { point, row: 0, score });
            }
            tried += 1;
            if tried == TRIED {
                break;
            }
        }
        Ok(best)
    }
}

//! Where a search stands: the runs, made or pending, that a new one must beat.

use super::Search;
use super::front::undominated;
use super::improvement::Improvement;
use super::targets::Target;
use crate::error::Result;
use crate::gp::noise::Noise;
use crate::numeric::statistics::{range, ranking};
use ndarray::{Array1, Array2, ArrayView2, Axis};

/// The best runs whose means are worked out. The others cannot lead.
const COMPARED: usize = 2000;
/// The most points of a front that improvement is measured from.
const MOST_ON_FRONT: usize = 200;

/// The runs so far, as the user is told of them.
#[derive(Clone, Debug)]
pub struct Record {
    /// The best feasible run, or those on the Pareto front, by their first objective.
    pub best_rows: Vec<usize>,
    /// Whether each run gave every output that matters, within its bounds and the region's.
    pub feasible: Vec<bool>,
    /// A row for each run, with what it is judged by in each objective.
    pub values: Array2<f64>,
    /// Whether no run lies within the bounds of the region, so that they all stand for it.
    pub is_outside: bool,
}

/// The feasible points that have been run or chosen, and their objectives: latent means, each times
/// the sign of its aim.
pub struct Standing {
    points: Vec<Array1<f64>>,
    values: Vec<Vec<f64>>,
}

impl Target<'_> {
    /// Whether its runs are known to be noisy. Noise that was only inferred may be a deterministic
    /// simulator's roughness.
    fn is_noisy(&self) -> bool {
        let surrogate = &self.emulator().surrogate;
        !matches!(surrogate.observed().assumed.noise, Noise::None | Noise::Possible)
            && surrogate.typical_noise() > 0.0
    }
}

impl Search<'_> {
    /// The runs so far. Those of an output that is known to be noisy are judged by the model's mean.
    pub fn record(&self) -> Result<Record> {
        let (runs, size) = (self.runs, self.objectives().len());
        let mut feasible = Vec::from_iter(runs.x.outer_iter().map(|x| self.region.contains(x)));
        let is_outside = !feasible.contains(&true);
        if is_outside {
            feasible = runs.x.outer_iter().map(|x| self.region.allows(x)).collect();
        }
        self.failed.iter().for_each(|&row| feasible[row] = false);
        let mut values = crate::data::zeros(feasible.len(), size)?;
        for (j, target) in self.targets.iter().enumerate() {
            let mut y = runs.y.column(target.aim.output).to_vec();
            if target.is_noisy() {
                let means = target.emulator().surrogate.means(self.exec, runs.sites.view())?;
                let each = y.iter_mut().zip(&runs.site_of_run).filter(|(y, _)| !y.is_nan());
                each.for_each(|(y, &site)| *y = target.output(means[site]));
            }
            feasible.iter_mut().zip(&y).for_each(|(own, &y)| *own &= target.aim.allows(y));
            target.original.omitted.outliers.iter().for_each(|&row| feasible[row] = false);
            if j < size {
                values.column_mut(j).assign(&Array1::from(y));
            }
        }
        let rows = Vec::from_iter((0..feasible.len()).filter(|&row| feasible[row]));
        let signed = |&row: &usize| {
            self.objectives().iter().zip(values.row(row)).map(|(t, y)| t.aim.sign * y).collect()
        };
        let front = undominated(&Vec::from_iter(rows.iter().map(signed)));
        Ok(Record {
            best_rows: front.into_iter().map(|place| rows[place]).collect(),
            feasible,
            values,
            is_outside,
        })
    }
}

impl Standing {
    /// That of the runs alone.
    pub fn new(search: &Search, record: &Record) -> Result<Self> {
        let sign = search.targets[0].aim.sign;
        let mut rows =
            Vec::from_iter((0..record.feasible.len()).filter(|&row| record.feasible[row]));
        if rows.len() > COMPARED {
            let order =
                ranking(&Vec::from_iter(rows.iter().map(|&row| sign * record.values[(row, 0)])));
            rows = order[..COMPARED].iter().map(|&place| rows[place]).collect();
            rows.extend(record.best_rows.iter().step_by(record.best_rows.len().div_ceil(COMPARED)));
        }
        let points = search.runs.x.select(Axis(0), &rows);
        let values =
            search.means(points.view())?.iter().map(|means| search.signed(means)).collect();
        Ok(Self { points: points.outer_iter().map(|point| point.to_owned()).collect(), values })
    }

    /// Takes in runs that are to be made, as if they gave what the model expects.
    pub fn expect(&mut self, search: &Search, points: ArrayView2<f64>) -> Result<()> {
        let successes = search.log_successes(points)?;
        for ((point, means), success) in
            points.outer_iter().zip(search.means(points)?).zip(successes)
        {
            if success.exp() > 0.5 && search.region.contains(point) && search.is_feasible(&means) {
                self.points.push(point.to_owned());
                self.values.push(search.signed(&means));
            }
        }
        Ok(())
    }

    /// The places of the front, thinned evenly if it is long.
    fn leaders(&self) -> Vec<usize> {
        let all = undominated(&self.values);
        let count = all.len().min(MOST_ON_FRONT);
        (0..count).map(|i| all[i * (all.len() - 1) / (count - 1).max(1)]).collect()
    }

    /// The objectives of the front.
    pub fn front(&self) -> Vec<&[f64]> {
        self.leaders().into_iter().map(|place| &self.values[place][..]).collect()
    }

    fn table(&self, places: &[usize]) -> Array2<f64> {
        let size = (places.len(), self.points.first().map_or(0, Array1::len));
        Array2::from_shape_fn(size, |(i, k)| self.points[places[i]][k])
    }

    /// Up to `count` points from the best in the first objective, with their values.
    pub fn ranked(&self, count: usize) -> (Array2<f64>, Vec<f64>) {
        let values = Vec::from_iter(self.values.iter().map(|all| all[0]));
        let places = Vec::from_iter(ranking(&values).into_iter().take(count));
        (self.table(&places), places.iter().map(|&place| values[place]).collect())
    }

    /// The points near which the worth may peak sharply: the front, or the best few.
    pub fn centres(&self, search: &Search) -> Array2<f64> {
        /// The best runs that count, with one objective.
        const FEW: usize = 4;
        if search.objectives().len() == 1 {
            self.ranked(FEW).0
        } else {
            self.table(&self.leaders())
        }
    }

    /// What a new run must beat by a `margin` in spreads, and the log of the gain that counts as a whole one.
    ///
    /// Volume is measured from each objective's bound on its bad side. With none, it is measured
    /// from a tenth beyond the worst of the front, or with no front, from the worst run.
    pub fn improvement(&self, search: &Search, margin: f64) -> (Improvement, f64) {
        let (objectives, front) = (search.objectives(), self.front());
        let (mut reference, mut whole) = (Vec::new(), -(front.len().max(1) as f64).ln());
        for (j, target) in objectives.iter().enumerate() {
            let (sign, runs) = (target.aim.sign, &target.emulator().surrogate.observed().values);
            let mut values = Vec::from_iter(front.iter().map(|point| point[j]));
            if values.is_empty() {
                values.extend(runs.iter().map(|value| sign * value));
            }
            let [low, high] = range(values);
            let bound = sign * target.bounds[usize::from(sign < 0.0)];
            let own = low - 0.1 * (high - low).max(target.spread);
            reference.push(if bound.abs() < 1e6 { bound } else { own.max(bound) });
            let size = if front.len() > 1 { high - own } else { target.spread };
            whole += size.ln() + target.log_slope(sign * high, sign * high);
        }
        // A gain that rounding could explain is none, so a search that has converged moves on.
        let raise = |point: &&[f64]| {
            Vec::from_iter(
                (0..point.len())
                    .map(|j| point[j] + search.floors[j] + margin * objectives[j].spread),
            )
        };
        let raised = Vec::from_iter(front.iter().map(raise));
        let is_inside =
            |point: &&Vec<f64>| point.iter().zip(&reference).all(|(own, least)| own > least);
        let inside = Vec::from_iter(raised.iter().filter(is_inside).map(|point| &point[..]));
        (Improvement::new(objectives, &inside, &reference), whole)
    }
}

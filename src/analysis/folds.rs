//! Shares runs among the folds of a cross-validation, keeping together those that would give each
//! other away: repeats, the steps of one simulation, and the runs at one level of a grid.
//!
//! Only the ranks of each input's values and the ratios of their gaps are used, so the folds depend
//! neither on the order of the runs nor on their units.

use crate::data::{Input, Layout, is_rounding, sites, zeros};
use crate::error::{Result, ensure};
use crate::numeric::exec::Exec;
use ndarray::{Array2, ArrayView1, Axis};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::SQRT_2;

/// Up to so many points a fit is quick, so there are ten folds, whose fits lack few runs.
/// Beyond, five folds of four fifths of the runs cost about three fits.
const FEW_POINTS: usize = 300;
/// The most inputs that can only be stepped together: the coordinates of a mesh.
const MOST_AT_ONCE: usize = 3;
/// The points that are searched for mates: enough that a sweep of a quarter of all is not missed.
const PROBES: usize = 64;
/// An input of a grid with so many regular values is sampled finely, as time or position is.
const FINE: usize = 8;
/// A level can be left out if three remain, which are the fewest that show curvature.
const SPARE_LEVEL: usize = 4;

/// The runs that are never parted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Together {
    /// Those at one point.
    Points,
    /// The same, on a grid that has no level to spare.
    GridPoints,
    /// Those that differ only in these inputs: the steps of one simulation.
    Sweeps(Vec<usize>),
    /// Those with one value of this input.
    Levels(usize),
}

/// The folds of a cross-validation.
#[derive(Clone, Debug)]
pub struct Folds {
    /// How many there are. None is empty.
    pub count: usize,
    /// The fold of each run, from 0.
    pub of_run: Vec<usize>,
    /// What was kept together.
    pub together: Together,
    /// The number of such groups.
    pub groups: usize,
}

/// The distinct values of an input in rising order, and the place of each run's among them. Levels
/// are in the order of their names, since their codes may follow the order of the runs.
fn rank(input: &Input, values: ArrayView1<f64>) -> (Vec<f64>, Vec<f64>) {
    let mut order = Vec::from_iter(0..values.len());
    let name = |run: usize| input.levels.get(values[run] as usize);
    order.sort_unstable_by(|&a, &b| name(a).cmp(&name(b)).then(values[a].total_cmp(&values[b])));
    let (mut distinct, mut ranks) = (Vec::new(), vec![0.0; values.len()]);
    for equal in order.chunk_by(|&a, &b| is_rounding(values[a], values[b])) {
        equal.iter().for_each(|&run| ranks[run] = distinct.len() as f64);
        distinct.push(values[equal[0]]);
    }
    (distinct, ranks)
}

/// Whether values look stepped through rather than drawn: their gaps are even, or only grow, or
/// only shrink. The slack allows for rounded values, and no ratio of round gaps lies on its edge.
fn is_regular(values: &[f64]) -> bool {
    let ratios = || values.windows(3).map(|three| (three[2] - three[1]) / (three[1] - three[0]));
    ratios().all(|ratio| ratio < SQRT_2) || ratios().all(|ratio| ratio > 1.0 / SQRT_2)
}

/// Rows in groups. The groups are numbered in an order that is shuffled, but fixed.
struct Groups {
    of_row: Vec<usize>,
    rows: Vec<Vec<usize>>,
}

impl Groups {
    /// The rows that agree in the `held` inputs.
    fn new(ranks: &Array2<f64>, held: &[usize]) -> Result<Self> {
        let mut part = zeros(ranks.nrows(), held.len())?;
        part.indexed_iter_mut().for_each(|((row, k), rank)| *rank = ranks[(row, held[k])]);
        let of_row = sites::group(part.view());
        let mut rows = vec![Vec::new(); of_row.iter().max().map_or(0, |last| last + 1)];
        of_row.iter().enumerate().for_each(|(row, &group)| rows[group].push(row));
        Ok(Self { of_row, rows })
    }

    fn count(&self) -> usize {
        self.rows.len()
    }

    /// Whether they are a feature of the design. Chance merges under a quarter of the rows, and a
    /// lone group is one arm of a study of one input at a time.
    fn is_pattern(&self) -> bool {
        4 * self.count() <= 3 * self.of_row.len()
            && self.rows.iter().filter(|rows| rows.len() > 1).count() > 1
    }

    /// A row from each group.
    fn one_of_each(&self, ranks: &Array2<f64>) -> Array2<f64> {
        ranks.select(Axis(0), &Vec::from_iter(self.rows.iter().map(|rows| rows[0])))
    }
}

fn without(inputs: &[usize], removed: &[usize]) -> Vec<usize> {
    inputs.iter().copied().filter(|k| !removed.contains(k)).collect()
}

/// The search for what must be kept together.
struct Structure<'a> {
    inputs: &'a [Input],
    /// The distinct values of each input.
    values: Vec<Vec<f64>>,
    /// The inputs that vary, less those that have been found to be swept.
    held: Vec<usize>,
    /// The ranks of the points that are distinct in those.
    points: Array2<f64>,
}

impl Structure<'_> {
    /// The small sets of inputs that are all that parts a good share of the points from a mate.
    /// Trying every set would cost the cube of the number of inputs.
    fn likely_steps(&self) -> Vec<Vec<usize>> {
        let probes = self.points.nrows().min(PROBES);
        let mut seen: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
        for probe in self.points.rows().into_iter().take(probes) {
            let differing = |other: ArrayView1<f64>| {
                let inputs = self.held.iter().copied().filter(|&k| probe[k] != other[k]);
                inputs.take(MOST_AT_ONCE + 1).collect::<Vec<_>>()
            };
            let sets = self.points.rows().into_iter().map(differing);
            let sizes = 1..self.held.len().min(MOST_AT_ONCE + 1);
            for set in BTreeSet::from_iter(sets.filter(|set| sizes.contains(&set.len()))) {
                *seen.entry(set).or_default() += 1;
            }
        }
        seen.into_iter().filter(|(_, count)| 8 * count >= probes).map(|(set, _)| set).collect()
    }

    /// Each set of inputs along which the points stand in groups, with the number of groups.
    fn patterns(&self, exec: &Exec) -> Result<Vec<(Vec<usize>, usize)>> {
        let mut patterns = Vec::new();
        for steps in self.likely_steps() {
            exec.poll()?;
            let groups = Groups::new(&self.points, &without(&self.held, &steps))?;
            // A fractional design has pairs of points that differ in a few inputs. A mesh has more.
            if groups.is_pattern()
                && (steps.len() == 1 || 4 * groups.count() <= groups.of_row.len())
            {
                patterns.push((steps, groups.count()));
            }
        }
        Ok(patterns)
    }

    /// The swept inputs among the patterns. The other inputs of a sweep are scattered: they do not
    /// all stand in lines too, and they fill at most half of the grid of their values.
    fn sweep(&self, patterns: &[(Vec<usize>, usize)]) -> Option<Vec<usize>> {
        let lines = patterns.iter().filter(|(steps, _)| steps.len() == 1).count();
        let is_scattered = |(steps, groups): &&(Vec<usize>, usize)| {
            let counts =
                without(&self.held, steps).into_iter().map(|k| self.values[k].len() as f64);
            lines < self.held.len() && 2.0 * *groups as f64 <= counts.product()
        };
        let sweeps = patterns.iter().filter(is_scattered);
        sweeps.min_by_key(|(steps, groups)| (steps.len(), *groups)).map(|(steps, _)| steps.clone())
    }

    /// What to leave out of a grid. A single point tests little there, as others share each of its
    /// coordinates, and so does a value of a fine input, as its neighbours are close.
    fn divide_grid(&self) -> Result<Together> {
        let count = |k: usize| self.values[k].len();
        let mut numeric = self.held.clone();
        numeric.retain(|&k| !self.inputs[k].is_categorical());
        numeric.sort_by_key(|&k| count(k));
        // Steps that a solver chose differ from one simulation to the next.
        let is_fine = |&k: &usize| {
            count(k) >= FINE && (is_regular(&self.values[k]) || 2 * count(k) > self.points.nrows())
        };
        let (mut fine, mut coarse): (Vec<usize>, Vec<usize>) =
            numeric.into_iter().partition(is_fine);
        // Two values of one input leave nothing to fit when one is out.
        if coarse.iter().map(|&k| count(k)).product::<usize>() <= 2 && !fine.is_empty() {
            coarse.push(fine.remove(0));
        }
        for &k in coarse.iter().rev().filter(|&&k| count(k) >= SPARE_LEVEL) {
            // A grid's levels have like shares of the points, and a composite design's do not.
            let mut sizes =
                Vec::from_iter(Groups::new(&self.points, &[k])?.rows.iter().map(Vec::len));
            sizes.sort_unstable();
            if 2 * sizes[sizes.len() / 4] >= sizes[sizes.len() - 1] {
                return Ok(Together::Levels(k));
            }
        }
        fine.sort_unstable();
        Ok(if fine.is_empty() { Together::GridPoints } else { Together::Sweeps(fine) })
    }

    fn find(mut self, exec: &Exec) -> Result<Together> {
        let varying = self.held.clone();
        let mut patterns = self.patterns(exec)?;
        while let Some(steps) = self.sweep(&patterns) {
            self.held = without(&self.held, &steps);
            self.points = Groups::new(&self.points, &self.held)?.one_of_each(&self.points);
            patterns = self.patterns(exec)?;
        }
        if self.held != varying {
            Ok(Together::Sweeps(without(&varying, &self.held)))
        } else if patterns.iter().any(|(steps, _)| steps.len() == 1) {
            self.divide_grid()
        } else {
            Ok(Together::Points)
        }
    }
}

impl Folds {
    /// Shares the runs among the `wanted` number of folds, or as many as there are groups of them.
    pub fn new(exec: &Exec, layout: &Layout, wanted: Option<usize>) -> Result<Self> {
        let (inputs, mut ranks) = (&layout.inputs, zeros(layout.x.nrows(), layout.x.ncols())?);
        let mut values = Vec::new();
        for (k, input) in inputs.iter().enumerate() {
            let (distinct, column) = rank(input, layout.x.column(k));
            ranks.column_mut(k).assign(&ArrayView1::from(&column));
            values.push(distinct);
        }
        let varying = Vec::from_iter((0..inputs.len()).filter(|&k| values[k].len() > 1));
        ensure!(
            !varying.is_empty(),
            Input,
            "too few runs to cross-validate: they are all at one point"
        );
        let points = Groups::new(&ranks, &varying)?.one_of_each(&ranks);
        let by_size = if points.nrows() <= FEW_POINTS { 10 } else { 5 };
        let together = Structure { inputs, values, held: varying.clone(), points }.find(exec)?;

        // Groups are dealt out in turn, so those that are sorted side by side go to different
        // folds: neighbouring levels of a grid, and the runs that have one level of a category.
        let (held, mut spread) = match &together {
            Together::Points | Together::GridPoints => (varying, Vec::new()),
            Together::Sweeps(steps) => (without(&varying, steps), Vec::new()),
            Together::Levels(k) => (vec![*k], vec![*k]),
        };
        spread.extend(held.iter().filter(|&&k| inputs[k].is_categorical()));
        let mut groups = Groups::new(&ranks, &held)?.rows;
        groups.sort_by_cached_key(|runs| {
            let levels = spread.iter().map(|&k| ranks[(runs[0], k)] as usize);
            (Vec::from_iter(levels), Reverse(runs.len()))
        });
        let count = wanted.unwrap_or(by_size).min(groups.len());
        let mut of_run = vec![0; ranks.nrows()];
        for (turn, runs) in groups.iter().enumerate() {
            runs.iter().for_each(|&run| of_run[run] = turn % count);
        }
        Ok(Self { count, of_run, together, groups: groups.len() })
    }

    /// The runs of a fold, and all the others.
    pub fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        (0..self.of_run.len()).partition(|&run| self.of_run[run] == fold)
    }
}

//! Behaviour that a design cannot show, as random terms that are zero at every run.
//!
//! No likelihood can settle their sizes, so those are fixed. Each term is a standard normal
//! coefficient times a product of functions of one input.

use super::Process;
use crate::data::Layout;
use crate::gp::kernel::Scale;
use ndarray::ArrayView1;

/// The bend beyond the runs: the sd one range outside them, over the typical change across them.
const BEND: f64 = 0.05;
/// The most inputs whose interactions get terms. Those with the steepest slopes are taken.
const MOST_PAIRED: usize = 64;

/// A function of one input.
#[derive(Clone, Copy, Debug)]
enum Shape {
    /// The square of the distance outside the runs, in their ranges on a scale, plus `cubic` times
    /// its cube.
    Beyond { low: f64, high: f64, scale: Scale, cubic: f64 },
    /// The parabola through 0 at two values and 1 midway.
    Between(f64, f64),
    /// The distance from a value, in units.
    From { base: f64, unit: f64 },
}

fn limited(u: f64) -> f64 {
    u.clamp(-1e6, 1e6)
}

/// [`Shape::Beyond`] outside the runs. Inlined, its logs would be taken ahead of the match, from
/// fields that the other shapes leave undefined.
#[inline(never)]
fn beyond((low, high): (f64, f64), scale: Scale, cubic: f64, x: f64) -> (f64, f64) {
    let [from, to, at, edge] = [low, high, x, x.clamp(low, high)].map(|x| scale.coordinate(x));
    let excess = limited((at - edge) / (to - from));
    let more = cubic * excess.abs();
    (excess * excess * (1.0 + more), excess * (2.0 + 3.0 * more) * scale.slope(x) / (to - from))
}

impl Shape {
    /// The value and the slope. Past a million ranges it grows no more, and so stays finite.
    #[inline]
    fn at(self, x: f64) -> (f64, f64) {
        match self {
            Self::Beyond { low, high, .. } if (low..=high).contains(&x) => (0.0, 0.0),
            Self::Beyond { low, high, scale, cubic } => beyond((low, high), scale, cubic, x),
            Self::Between(low, high) => {
                let u = limited((x - low) / (high - low));
                (4.0 * u * (1.0 - u), 4.0 * (1.0 - 2.0 * u) / (high - low))
            }
            Self::From { base, unit } => (limited((x - base) / unit), 1.0 / unit),
        }
    }
}

/// A size times one or two shapes, each of an input.
#[derive(Clone, Debug)]
struct Term {
    size: f64,
    first: (usize, Shape),
    second: Option<(usize, Shape)>,
}

impl Term {
    /// Its value, given that of each shape.
    #[inline]
    fn value(&self, of: impl Fn((usize, Shape)) -> f64) -> f64 {
        self.size * of(self.first) * self.second.map_or(1.0, of)
    }
}

/// The terms of one design, in latent units, in which the runs span about 2.
#[derive(Clone, Debug)]
pub struct Unseen {
    /// For each input, the RMS change of the mean across its range.
    pub slopes: Vec<f64>,
    terms: Vec<Term>,
}

/// The value that more than half of the sites have, if one does (Boyer and Moore's vote).
fn majority(values: ArrayView1<f64>) -> Option<f64> {
    let vote = |(leader, lead): (f64, usize), &x: &f64| {
        if lead == 0 || x == leader { (x, lead + 1) } else { (leader, lead - 1) }
    };
    let leader = values.iter().fold((0.0, 0), vote).0;
    (2 * values.iter().filter(|&&x| x == leader).count() > values.len()).then_some(leader)
}

impl Unseen {
    /// The terms that vanish on a layout, given the processes that were fitted to it.
    pub fn new(layout: &Layout, processes: &[Process], slopes: Vec<f64>) -> Self {
        // A cubic trend strays faster beyond the runs.
        let mut monomials = processes.iter().flat_map(|process| &process.trend.terms);
        let cubic = f64::from(monomials.any(|term| term.iter().any(|&(_, power)| power > 2)));
        let kernel = &processes[0].hyper.kernel;
        let (mut terms, mut held) = (Vec::new(), Vec::new());
        for (k, (input, values)) in layout.inputs.iter().zip(layout.sites.columns()).enumerate() {
            if input.is_categorical() || input.is_constant() {
                continue;
            }
            let (low, high) = (input.low, input.high);
            let factor = kernel.parts[0].factors.iter().find(|factor| factor.input == k);
            let scale = factor.map_or(Scale::default(), |factor| factor.scale);
            terms.push(Term {
                size: BEND * slopes[k],
                first: (k, Shape::Beyond { low, high, scale, cubic }),
                second: None,
            });
            if values.iter().all(|&x| x == low || x == high) {
                terms.push(Term { size: 1.0, first: (k, Shape::Between(low, high)), second: None });
            }
            held.extend(majority(values).map(|base| (k, base)));
        }
        held.sort_by(|a, b| slopes[b.0].total_cmp(&slopes[a.0]));
        held.truncate(MOST_PAIRED);
        held.sort_by_key(|&(k, _)| k);
        let mut pairs = Vec::new();
        for (place, &first) in held.iter().enumerate() {
            let is_apart = |second: &&(usize, f64)| {
                layout
                    .sites
                    .rows()
                    .into_iter()
                    .all(|x| x[first.0] == first.1 || x[second.0] == second.1)
            };
            pairs.extend(held[place + 1..].iter().filter(is_apart).map(|&second| [first, second]));
        }
        // Together the interactions have an sd of half the range of the runs.
        let size = 12.0 / (pairs.len() as f64).sqrt();
        let shape =
            |(k, base): (usize, f64)| (k, Shape::From { base, unit: layout.inputs[k].unit() });
        terms.extend(pairs.into_iter().map(|[first, second]| Term {
            size,
            first: shape(first),
            second: Some(shape(second)),
        }));
        Self { slopes, terms }
    }

    /// The numeric inputs that have just two values.
    pub fn two_level_inputs(&self) -> Vec<usize> {
        let between = self.terms.iter().filter(|term| matches!(term.first.1, Shape::Between(..)));
        between.map(|term| term.first.0).collect()
    }

    /// The pairs of inputs that no run moves together from their usual values.
    pub fn pairs_never_moved(&self) -> Vec<(usize, usize)> {
        self.terms.iter().filter_map(|term| Some((term.first.0, term.second?.0))).collect()
    }

    /// The number of terms.
    pub fn count(&self) -> usize {
        self.terms.len()
    }

    /// Each term without its coefficient, averaged over a distribution, given the mean under that of any
    /// function of one input.
    #[inline]
    pub fn averages(
        &self,
        mean: impl Fn(usize, &dyn Fn(f64) -> f64) -> f64,
    ) -> impl Iterator<Item = f64> {
        self.terms.iter().map(move |term| term.value(|(k, shape)| mean(k, &|x| shape.at(x).0)))
    }

    /// The mean variance of the terms over the box that the runs span.
    pub fn mean_variance(&self, layout: &Layout) -> f64 {
        const CELLS: usize = 16;
        let square = |(k, shape): (usize, Shape)| {
            let input = &layout.inputs[k];
            let middle = |cell: usize| {
                input.low + (cell as f64 + 0.5) / CELLS as f64 * (input.high - input.low)
            };
            (0..CELLS).map(|cell| shape.at(middle(cell)).0.powi(2)).sum::<f64>() / CELLS as f64
        };
        self.terms
            .iter()
            .map(|term| term.size.powi(2) * square(term.first) * term.second.map_or(1.0, square))
            .sum()
    }

    /// Each term without its coefficient at a point.
    #[inline]
    pub fn at(&self, x: ArrayView1<f64>) -> impl Iterator<Item = f64> {
        self.terms.iter().map(move |term| term.value(|(k, shape)| shape.at(x[k]).0))
    }

    /// Adds half the gradient of the variance at a point.
    pub fn add_half_gradient(&self, x: ArrayView1<f64>, mut add: impl FnMut(usize, f64)) {
        for Term { size, first: (j, shape), second } in &self.terms {
            let (a, slope) = shape.at(x[*j]);
            let (k, (b, other)) = second.map_or((*j, (1.0, 0.0)), |(k, shape)| (k, shape.at(x[k])));
            add(*j, size * size * a * b * slope * b);
            add(k, size * size * a * b * a * other);
        }
    }
}

//! Linear constraints on the inputs, and moving a point to where they hold.

use super::Region;
use crate::data::{Input, as_rows};
use crate::error::{Result, brief, ensure};
use crate::numeric::statistics::norm;
use ndarray::{Array2, ArrayView1, ArrayViewMut1};

/// The most constraints, and the most coefficients in them that are not 0.
const MAX_CONSTRAINTS: usize = 1_000;
const MAX_TERMS: usize = 20_000;
/// A point that the user gives may miss a constraint by this share of its reach.
const SLACK: f64 = 1e-6;

/// low <= the sum of some inputs times their coefficients <= high.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// Each input with its coefficient.
    pub terms: Vec<(usize, f64)>,
    /// The least sum.
    pub low: f64,
    /// The greatest sum.
    pub high: f64,
    /// By how much the runs that showed it miss it, through being written to a few digits.
    pub blur: f64,
}

impl Constraint {
    /// Those of the option `input_constraints`. A vector holds one row after another.
    pub fn given(given: Option<&Array2<f64>>, inputs: &[Input]) -> Result<Vec<Self>> {
        let Some(given) = given.filter(|given| !given.is_empty()) else { return Ok(Vec::new()) };
        let (count, table) = (inputs.len(), as_rows(given, inputs.len() + 2));
        let (rows, columns) = table.dim();
        ensure!(
            columns == count + 2,
            Option,
            "input_constraints is {rows} by {columns}, but needs rows of {} values: a coefficient \
             for each input, then low and high",
            count + 2
        );

        let mut all = Vec::new();
        for (row, number) in table.outer_iter().zip(1..) {
            let place = format!("row {number} of input_constraints (counting from 1)");
            let (low, high) = (row[count], row[count + 1]);
            let terms = Vec::from_iter((0..count).map(|k| (k, row[k])).filter(|one| one.1 != 0.0));
            ensure!(
                low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY,
                Option,
                "{place} needs low <= high, but has {low} and {high}"
            );
            ensure!(!terms.is_empty(), Option, "{place} has no coefficient but 0");
            for &(k, coefficient) in &terms {
                let name = &inputs[k].name;
                ensure!(
                    (1e-100..1e100).contains(&coefficient.abs()),
                    Option,
                    "{place} has a coefficient of {coefficient:e} for '{name}'"
                );
                ensure!(
                    !inputs[k].is_categorical(),
                    Option,
                    "{place} has a coefficient for '{name}', which has levels and no size"
                );
            }
            all.push(Self { terms, low, high, blur: 0.0 });
        }
        ensure!(
            all.len() <= MAX_CONSTRAINTS
                && all.iter().map(|one| one.terms.len()).sum::<usize>() <= MAX_TERMS,
            TooLarge,
            "input_constraints is past the limits of {MAX_CONSTRAINTS} rows and {MAX_TERMS} \
             coefficients that are not 0"
        );
        Ok(all)
    }

    /// The sum at a point.
    pub fn at(&self, x: ArrayView1<f64>) -> f64 {
        self.terms.iter().map(|&(k, coefficient)| coefficient * x[k]).sum()
    }

    /// How far the sum ranges over a region's bounds.
    pub fn reach(&self, region: &Region) -> f64 {
        self.terms.iter().map(|&(k, coefficient)| coefficient.abs() * region.width(k)).sum()
    }

    /// The error in working out the sum at a point.
    fn rounding(&self, x: ArrayView1<f64>) -> f64 {
        8.0 * f64::EPSILON * self.terms.iter().map(|&(k, a)| (a * x[k]).abs()).sum::<f64>()
    }

    /// Whether a point meets it as nearly as one that was written down can be expected to.
    pub fn holds(&self, region: &Region, x: ArrayView1<f64>) -> bool {
        let slack = self.blur + self.rounding(x) + SLACK * self.reach(region);
        (self.low - slack..=self.high + slack).contains(&self.at(x))
    }

    /// An equality in words, as in `a + 2 b = 1`.
    pub fn in_words(&self, inputs: &[Input]) -> String {
        let mut words = String::new();
        for &(k, coefficient) in &self.terms {
            let (size, name) = (brief(coefficient.abs(), coefficient.abs()), &inputs[k].name);
            let size = if size.parse() == Ok(1.0) { String::new() } else { size + " " };
            words += &format!(" {} {size}{name}", if coefficient < 0.0 { '-' } else { '+' });
        }
        let spread = self.terms.iter().map(|&(k, a)| a.abs() * inputs[k].unit()).sum();
        format!("{} = {}", words.trim_start_matches([' ', '+']), brief(self.low, spread))
    }
}

impl Region {
    /// Projects a point onto each constraint in turn, within the bounds and in units of the widths,
    /// until all hold. Tells whether they do. Inputs that are `held` stay as they are.
    fn project(&self, x: &mut ArrayViewMut1<f64>, held: &[bool]) -> bool {
        /// The most passes. Constraints that meet at a small angle take many.
        const PASSES: usize = 2000;
        /// The share of its reach by which a point is put inside an inequality, so that it holds
        /// however the user works it out.
        const INSIDE: f64 = 1e-12;
        for _ in 0..PASSES {
            let mut has_moved = false;
            for one in self.constraints() {
                let (sum, rounding) = (one.at(x.view()), one.rounding(x.view()));
                let slack = if one.high - one.low > 4.0 * rounding { 0.0 } else { rounding };
                if (one.low - slack..=one.high + slack).contains(&sum) {
                    continue;
                }
                let margin = (INSIDE * one.reach(self) + rounding).min((one.high - one.low) / 2.0);
                let change = if sum < one.low { one.low + margin } else { one.high - margin } - sum;
                let is_free = |&&(k, a): &&(usize, f64)| {
                    let (low, high) = self.ends(k);
                    !held[k] && if a * change > 0.0 { x[k] < high } else { x[k] > low }
                };
                let free = Vec::from_iter(one.terms.iter().filter(is_free));
                let length = norm(free.iter().map(|&&(k, a)| a * self.width(k)));
                for &(k, a) in free {
                    let ((low, high), width, before) = (self.ends(k), self.width(k), x[k]);
                    x[k] =
                        (before + change / length * (a * width / length) * width).clamp(low, high);
                    has_moved |= x[k] != before;
                }
            }
            if !has_moved {
                break;
            }
        }
        self.constraints().iter().all(|one| {
            let slack = one.rounding(x.view()) + 100.0 * INSIDE * one.reach(self);
            (one.low - slack..=one.high + slack).contains(&one.at(x.view()))
        })
    }

    /// Moves a point within the bounds to one nearby where the constraints hold, and discrete inputs
    /// have values of their own. Tells whether it found one.
    pub fn settle(&self, mut x: ArrayViewMut1<f64>) -> bool {
        let mut held = Vec::from_iter((0..self.inputs()).map(|k| self.is_discrete(k)));
        let mut rounded = x.to_owned();
        rounded.indexed_iter_mut().for_each(|(k, value)| *value = self.around(k, *value)[0]);
        if self.project(&mut rounded.view_mut(), &held) {
            x.assign(&rounded);
            return true;
        }
        // Discrete inputs are then rounded one by one, while the others make up for it.
        held.fill(false);
        let mut is_met = self.project(&mut x, &held);
        for k in (0..self.inputs()).filter(|&k| self.is_discrete(k)) {
            held[k] = true;
            let before = x.to_owned();
            is_met = is_met
                && self.around(k, before[k]).into_iter().any(|value| {
                    x.assign(&before);
                    x[k] = value;
                    self.project(&mut x, &held)
                });
        }
        is_met
    }
}

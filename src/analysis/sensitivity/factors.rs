//! Each input's quadrature rule, and the means and covariances of its factors under that rule.
//!
//! All terms share an input's nodes, so the only quadrature error is that of the prediction, which
//! is far smoother than any one term. A rule is therefore judged on lines through the prediction.

use crate::error::Result;
use crate::gp::kernel::Scale;
use crate::inputs::Distribution;
use crate::inputs::sequence::Sequence;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::quadrature::{Rule, even_edges};
use crate::numeric::simd::{add_scaled, dot};
use crate::surrogate::Expansion;

/// Two rules agree when they differ by this share of the variance.
pub const TOLERANCE: f64 = 1e-8;
/// A step, in resolutions, that changes the rounding of a factor but not the integrals.
const SHIFT: f64 = 1e-10;
/// Random points that the probe lines pass through. One more line is the main effect.
const ANCHORS: usize = 7;
/// Refinement stops where terms^2 times the nodes of all inputs would pass this...
const WORK_LIMIT: f64 = 5e9;
/// ...but an input may always have the first number of nodes, and never needs the second.
const NODE_LIMITS: (f64, f64) = (192.0, 4096.0);
/// Resolutions beyond the runs at which every kernel has died away.
const REACH: f64 = 20.0;

/// The factors of one input under its distribution.
pub struct Moments {
    /// s: the mean of each term's factor.
    pub means: Vec<f64>,
    /// A, with a row per term and a column per node: A A' is the covariance D of the factors.
    pub spread: Matrix,
    /// The estimated quadrature error, as a share of the variance.
    pub error: f64,
}

/// Ever finer rules for one input.
#[derive(Clone)]
struct Ladder<'a> {
    law: &'a Distribution,
    /// The scale on which panels are even, and the fewest of them that follow its curve.
    scale: Scale,
    least_panels: usize,
    support: (f64, f64),
    kinks: &'a [f64],
    joints: &'a [f64],
    /// Where the kernels live, if that is a small part of the support.
    window: Option<(f64, f64)>,
    rung: usize,
    /// The first rung that was split at the kinks.
    split_from: Option<usize>,
}

/// 4, 6, 8, 12, 16, 24 ...
fn rung_size(rung: usize) -> usize {
    (4 + 2 * (rung % 2)) << (rung / 2)
}

impl<'a> Ladder<'a> {
    fn new(f: &'a Expansion, input: usize, law: &'a Distribution) -> Self {
        let (support, centres) = (law.support(), f.centres(input));
        let inside = centres.partition_point(|&x| x <= support.0)
            ..centres.partition_point(|&x| x < support.1);
        let kinks = centres.get(inside).filter(|_| f.has_kinks(input)).unwrap_or_default();
        let (scale, reach) = (f.scale(input), REACH * f.resolution(input));
        let moved = |x: f64, by: f64| scale.value(scale.coordinate(x) + by);
        let width = |(low, high): (f64, f64)| scale.coordinate(high) - scale.coordinate(low);
        let window = (centres.first().zip(centres.last()))
            .map(|(low, high)| {
                (moved(*low, -reach).max(support.0), moved(*high, reach).min(support.1))
            })
            .filter(|&(low, high)| low < high && width((low, high)) < 0.5 * width(support));
        // A polynomial follows a logarithm well over a factor of e^2.
        let e_folds = scale.knee().map_or(0.0, |knee| width((support.0.max(knee), support.1)));
        let least_panels = ((e_folds / 2.0).ceil() as usize).clamp(1, 32);
        Self {
            law,
            scale,
            least_panels,
            support,
            kinks,
            joints: f.joints(input),
            window,
            rung: 0,
            split_from: None,
        }
    }

    /// The next rule: one Gauss rule, then even panels, and panels that end at the kinks as soon
    /// as those cost no more.
    fn climb(&mut self) -> Result<Rule> {
        let size = rung_size(self.rung);
        if !self.kinks.is_empty() && size > 2 * self.kinks.len() {
            self.split_from.get_or_insert(self.rung);
        }
        let (order, panels, kinks) = match self.split_from {
            Some(first) => {
                let order = (rung_size(self.rung - first) / 2).min(16);
                (order, size.div_ceil(2 * order), self.kinks)
            }
            None if size <= 32 => (size, 1, &[][..]),
            None => (16, size / 16, &[][..]),
        };
        self.rung += 1;
        let (panels, scale) = (panels * self.least_panels, self.scale);
        let edges = |(low, high): (f64, f64)| {
            even_edges(scale.coordinate(low), scale.coordinate(high), panels)
                .skip(1)
                .take(panels - 1)
                .map(move |t| scale.value(t))
                .chain([low, high])
        };
        let spans = [Some(self.support), self.window].into_iter().flatten();
        let mut cuts: Vec<f64> = spans.flat_map(edges).collect();
        cuts.extend(kinks.iter().chain(self.joints));
        cuts.retain(|&cut| self.support.0 < cut && cut < self.support.1);
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        // A sliver of a panel needs fewer nodes.
        let (low, high) = self.window.unwrap_or(self.support);
        let width = |from: f64, to: f64| scale.coordinate(to) - scale.coordinate(from);
        let share = |from, to| (width(from, to) * panels as f64 / width(low, high)).sqrt().min(1.0);
        let split = self.split_from.is_some();
        self.law.rule(&cuts, |from, to| {
            if split { order } else { 2 + ((order - 2) as f64 * share(from, to)).round() as usize }
        })
    }

    /// Whether the rule is the distribution itself.
    fn is_exact(&self, rule: &Rule) -> bool {
        self.law.values().is_some_and(|values| values.nodes.len() == rule.nodes.len())
    }

    /// The first rule in which no run's kernel can hide between two nodes that matter.
    fn start(&mut self, f: &Expansion, input: usize) -> Result<Rule> {
        if let Some(values) = self.law.values().filter(|_| f.is_categorical(input)) {
            return Ok(values.clone());
        }
        loop {
            let rule = self.climb()?;
            let hides = |&centre: &f64| {
                let above = rule.nodes.partition_point(|&node| node < centre);
                let near = [above.saturating_sub(1), above.min(rule.nodes.len() - 1)];
                let reach = 2.0 * f.resolution(input) / self.scale.slope(centre);
                near.iter().all(|&i| (rule.nodes[i] - centre).abs() > reach)
                    && self.law.cdf(centre + reach) - self.law.cdf(centre - reach) > TOLERANCE
            };
            let finest = rung_size(self.rung) as f64 > NODE_LIMITS.1 / 2.0;
            if finest || self.is_exact(&rule) || !f.centres(input).iter().any(hides) {
                return Ok(rule);
            }
        }
    }
}

/// A rule with the factors at its nodes, less their means.
struct Centred {
    rule: Rule,
    means: Vec<f64>,
    deviations: Matrix,
}

impl Centred {
    fn new(f: &Expansion, input: usize, rule: Rule) -> Result<Self> {
        let mut deviations = f.factors(input, &rule.nodes)?;
        // Measuring from one node first leaves a constant factor with no deviation at all.
        let heaviest =
            (0..rule.nodes.len()).max_by(|&p, &q| rule.weights[p].total_cmp(&rule.weights[q]));
        let mut means = deviations.column(heaviest.expect("a rule has nodes")).to_vec();
        let mut shift = vec![0.0; means.len()];
        for (q, &weight) in rule.weights.iter().enumerate() {
            add_scaled(deviations.column_mut(q), -1.0, &means);
            add_scaled(&mut shift, weight, deviations.column(q));
        }
        for q in 0..rule.nodes.len() {
            add_scaled(deviations.column_mut(q), -1.0, &shift);
        }
        add_scaled(&mut means, 1.0, &shift);
        Ok(Self { rule, means, deviations })
    }

    /// The mean and the variance of f along each line, whose coefficients are a column of `lines`.
    fn along(&self, lines: &Matrix) -> Result<Vec<(f64, f64)>> {
        let mut values = Matrix::zeros(self.rule.nodes.len(), lines.cols())?;
        add_product(values.view_mut(), 1.0, self.deviations.view().t(), lines.view());
        let moments = |line| {
            let squares =
                values.column(line).iter().zip(&self.rule.weights).map(|(v, w)| w * v * v);
            (dot(lines.column(line), &self.means), squares.sum())
        };
        Ok((0..lines.cols()).map(moments).collect())
    }

    fn into_moments(mut self, error: f64) -> Moments {
        for (q, scale) in self.rule.weights.iter().map(|weight| weight.sqrt()).enumerate() {
            self.deviations.column_mut(q).iter_mut().for_each(|value| *value *= scale);
        }
        Moments { means: self.means, spread: self.deviations, error }
    }
}

/// Multiplies `values` by `factors`, entry by entry.
pub fn multiply(values: &mut [f64], factors: &[f64]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

/// For each j, `start` times every one of `factors` but the j-th, entry by entry.
pub fn all_but_one(start: &[f64], factors: &[&[f64]]) -> Vec<Vec<f64>> {
    let mut running = start.to_vec();
    let mut products = Vec::with_capacity(factors.len());
    for factor in factors {
        products.push(running.clone());
        multiply(&mut running, factor);
    }
    running.fill(1.0);
    for (product, factor) in products.iter_mut().zip(factors).rev() {
        multiply(product, &running);
        multiply(&mut running, factor);
    }
    products
}

/// [`all_but_one`] for each column of the matrices, in their place.
pub fn all_but_one_by_column(start: &[f64], mut factors: Vec<Matrix>) -> Vec<Matrix> {
    for column in 0..factors[0].cols() {
        let columns: Vec<&[f64]> = factors.iter().map(|factor| factor.column(column)).collect();
        for (k, product) in all_but_one(start, &columns).into_iter().enumerate() {
            factors[k].column_mut(column).copy_from_slice(&product);
        }
    }
    factors
}

/// The moments of every input's factors, each under the first rule that agrees with the one before
/// it.
pub fn moments(f: &Expansion, laws: &[Distribution], exec: &Exec) -> Result<Vec<Moments>> {
    let (terms, inputs) = (f.coefficients().len() as f64, laws.len() as f64);
    // The main effect's line has the means of the factors, which replace the last point.
    let anchors = Sequence::new(0).draw(laws, 0..ANCHORS + 1, 0)?;
    let started = exec.map(1e3 * terms * inputs, laws.iter().enumerate(), |(input, law)| {
        let mut ladder = Ladder::new(f, input, law);
        let pilot = Centred::new(f, input, ladder.start(f, input)?)?;
        let mut held = f.factors(input, &anchors.column(input).to_vec())?;
        held.column_mut(ANCHORS).copy_from_slice(&pilot.means);
        Ok((ladder, pilot, held))
    })?;
    let (ladders, pilots, held): (Vec<_>, Vec<_>, Vec<_>) = started.into_iter().collect();
    let lines = all_but_one_by_column(f.coefficients(), held);
    let probed = pilots.iter().zip(&lines).map(|(pilot, lines)| pilot.along(lines));
    let probed = probed.collect::<Result<Vec<_>>>()?;
    // The sum of the total effects, which lies between V and d V.
    let variance = probed.iter().flatten().map(|line| line.1).sum::<f64>() / (ANCHORS + 1) as f64;
    let variance = variance.max(f64::MIN_POSITIVE);
    let limit =
        (WORK_LIMIT / (terms * terms * inputs)).clamp(NODE_LIMITS.0, NODE_LIMITS.1) as usize;

    let kinked = (0..laws.len()).any(|input| f.has_kinks(input));
    let work = terms * inputs * if kinked { 4e4 } else { 4e3 };
    let items = ladders.into_iter().zip(pilots).zip(probed).enumerate();
    exec.map(work, items, |(input, ((mut ladder, pilot), mut before))| {
        let lines = &lines[input];
        let gap = |before: &[(f64, f64)], after: &[(f64, f64)]| {
            let one = |(a, b): (&(f64, f64), &(f64, f64))| {
                (a.0 - b.0).abs() / variance.sqrt() + (a.1 - b.1).abs() / variance
            };
            before.iter().zip(after).map(one).sum::<f64>() / after.len() as f64
        };
        if ladder.is_exact(&pilot.rule) {
            return Ok(pilot.into_moments(0.0));
        }
        // No rule can beat the rounding in f, which a tiny shift of the nodes lays bare.
        let mut shifted = pilot.rule.clone();
        let span = shifted.nodes[shifted.nodes.len() - 1] - shifted.nodes[0];
        shifted.nodes.iter_mut().for_each(|node| {
            *node += SHIFT * span.min(f.resolution(input) / ladder.scale.slope(*node))
        });
        let rounding = gap(&before, &Centred::new(f, input, shifted)?.along(lines)?);
        loop {
            exec.poll()?;
            let fine = Centred::new(f, input, ladder.climb()?)?;
            let after = fine.along(lines)?;
            let error = if ladder.is_exact(&fine.rule) { 0.0 } else { gap(&before, &after) };
            let at_limit = fine.rule.nodes.len() >= limit || rung_size(ladder.rung) > 2 * limit;
            if error <= TOLERANCE.max(2.0 * rounding) || at_limit {
                return Ok(fine.into_moments(error));
            }
            before = after;
        }
    })
}

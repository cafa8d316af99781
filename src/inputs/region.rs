//! Where runs may be made: the inputs' distributions and constraints.

use super::{Constraint, Law, Sequence};
use crate::data::{Input, zeros};
use crate::error::{Result, ensure};
use crate::inputs::Distribution;
use crate::numeric::exec::Exec;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

/// The probability in an unbounded tail that no run is sent into.
const TAIL: f64 = 1e-4;

/// The unit cube, mapped onto the inputs by their quantiles, and cut by any constraints.
#[derive(Clone)]
pub struct Region {
    inputs: Vec<Input>,
    constraints: Vec<Constraint>,
    /// The least and the greatest value of each input.
    ends: Vec<(f64, f64)>,
    laws: Law,
    /// The probabilities at the two faces of the cube, for each input.
    spans: Vec<(f64, f64)>,
}

impl Region {
    /// Inputs with no distribution `given` range over the runs and any candidates.
    pub fn new(
        inputs: &[Input],
        given: &[(usize, Distribution)],
        candidates: Option<&Array2<f64>>,
    ) -> Result<Self> {
        let mut all = Vec::new();
        let columns = candidates.iter().flat_map(|candidates| candidates.columns());
        for (k, (input, values)) in inputs.iter().zip(columns).enumerate() {
            let low = values.fold(input.low, |low, &value| low.min(value));
            let high = values.fold(input.high, |high, &value| high.max(value));
            if !input.is_categorical() && low < high {
                all.push((k, Distribution::new("uniform", &[low, high])?));
            }
        }
        all.extend_from_slice(given);
        let laws = Law::new(inputs, &all)?;
        let span = |law: &Distribution| {
            let (low, high) = law.bounds();
            let tail = if low.is_finite() && high.is_finite() { 0.0 } else { TAIL };
            (tail, 1.0 - tail)
        };
        let spans = Vec::from_iter(laws.iter().map(span));
        let ends =
            laws.iter().zip(&spans).map(|(law, span)| (law.quantile(span.0), law.quantile(span.1)));
        Ok(Self {
            inputs: inputs.into(),
            constraints: Vec::new(),
            ends: ends.collect(),
            spans,
            laws,
        })
    }

    /// The same region, in which numeric inputs of more than two values take all those between.
    pub fn relaxed(&self) -> Result<Self> {
        let relax = |(k, law): (usize, &Distribution)| {
            let is_ordered = !self.inputs[k].is_categorical()
                && law.values().is_some_and(|all| all.nodes.len() > 2);
            let (low, high) = self.ends[k];
            Ok((
                k,
                if is_ordered { Distribution::new("uniform", &[low, high])? } else { law.clone() },
            ))
        };
        let laws = self.laws.iter().enumerate().map(relax).collect::<Result<Vec<_>>>()?;
        Ok(Self { constraints: self.constraints.clone(), ..Self::new(&self.inputs, &laws, None)? })
    }

    /// Adds a constraint.
    pub fn add(&mut self, constraint: Constraint) {
        self.constraints.push(constraint);
    }

    /// Its constraints.
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    /// The least and the greatest value of input `k`.
    pub fn ends(&self, k: usize) -> (f64, f64) {
        self.ends[k]
    }

    /// The distance between those.
    pub fn width(&self, k: usize) -> f64 {
        self.ends[k].1 - self.ends[k].0
    }

    /// The values of input `k` on either side of `x`, the nearer first.
    pub fn around(&self, k: usize, x: f64) -> [f64; 2] {
        let Some(all) = self.laws[k].values().map(|values| &values.nodes) else {
            return [x.clamp(self.ends[k].0, self.ends[k].1); 2];
        };
        let next = all.partition_point(|&value| value < x);
        let (below, above) = (all[next.saturating_sub(1)], all[next.min(all.len() - 1)]);
        if x - below < above - x { [below, above] } else { [above, below] }
    }

    /// The values of a discrete input that are 1, 2, 4, ... places from `x`, or up to 64 other levels.
    pub fn neighbours(&self, k: usize, x: f64) -> Vec<f64> {
        let all = self.laws[k].values().map_or(&[][..], |values| &values.nodes);
        let own = all.partition_point(|&value| value < x);
        if self.inputs[k].is_categorical() {
            return (1..all.len().min(65)).map(|step| all[(own + step) % all.len()]).collect();
        }
        let places = (0..20).flat_map(|power| [own.wrapping_sub(1 << power), own + (1 << power)]);
        places.filter_map(|place| all.get(place).copied()).collect()
    }

    /// The inputs' own distributions.
    pub fn law(&self) -> &Law {
        &self.laws
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.laws.len()
    }

    /// Whether input `k` takes only certain values.
    pub fn is_discrete(&self, k: usize) -> bool {
        self.laws[k].values().is_some()
    }

    /// The value of input `k` at a coordinate of the cube.
    pub fn value(&self, k: usize, u: f64) -> f64 {
        let (from, to) = self.spans[k];
        self.laws[k].quantile(from + (to - from) * u.clamp(0.0, 1.0))
    }

    /// The derivative of [`Self::value`]; 0 for a discrete input.
    pub fn slope(&self, k: usize, u: f64) -> f64 {
        let (below, above) = ((u - 1e-5).max(0.0), (u + 1e-5).min(1.0));
        let rise = self.value(k, above) - self.value(k, below);
        if self.is_discrete(k) { 0.0 } else { rise / (above - below) }
    }

    /// The coordinate of the cube whose value is nearest to `x`.
    pub fn coordinate(&self, k: usize, x: f64) -> f64 {
        let (law, (from, to)) = (&self.laws[k], self.spans[k]);
        (((law.cdf(x.next_down()) + law.cdf(x)) / 2.0 - from) / (to - from)).clamp(0.0, 1.0)
    }

    /// The points at some rows of coordinates.
    pub fn points(&self, cube: ArrayView2<f64>) -> Array2<f64> {
        Array2::from_shape_fn(cube.dim(), |(i, k)| self.value(k, cube[(i, k)]))
    }

    /// The rows of coordinates of some points.
    pub fn coordinates(&self, points: ArrayView2<f64>) -> Array2<f64> {
        Array2::from_shape_fn(points.dim(), |(i, k)| self.coordinate(k, points[(i, k)]))
    }

    /// The distance in the cube from a point to each of some others.
    pub fn distances(&self, point: ArrayView1<f64>, others: ArrayView2<f64>) -> Vec<f64> {
        let [place, others] =
            [point.insert_axis(Axis(0)).view(), others.view()].map(|x| self.coordinates(x));
        others.outer_iter().map(|other| self.distance(place.row(0), other)).collect()
    }

    /// The distance between two rows of coordinates. Any two levels are half the cube's width apart.
    pub fn distance(&self, a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
        let square = |(input, (a, b)): (&Input, (&f64, &f64))| {
            if input.is_categorical() && a != b { 0.25 } else { (a - b) * (a - b) }
        };
        self.inputs.iter().zip(a.iter().zip(b)).map(square).sum::<f64>().sqrt()
    }

    /// Quasi-random points that meet the constraints. With none, about the share `on_faces` of them
    /// lies at either end of each continuous input.
    pub fn scatter(
        &self,
        exec: &Exec,
        sequence: Sequence,
        count: usize,
        on_faces: f64,
    ) -> Result<Array2<f64>> {
        let mut points = zeros(count, self.inputs())?;
        for ((i, k), x) in points.indexed_iter_mut() {
            let margin = if self.is_discrete(k) { 0.0 } else { on_faces };
            *x = self.value(k, (sequence.unit(i, k) - margin) / (1.0 - 2.0 * margin));
        }
        self.confine(exec, &mut points, sequence.unit(0, 0).to_bits())?;
        Ok(points)
    }

    /// Draws from a law that meet the constraints. If it is independent it must be the region's own.
    pub fn draw(
        &self,
        exec: &Exec,
        law: &Law,
        sequence: Sequence,
        count: usize,
    ) -> Result<Array2<f64>> {
        if law.is_independent() {
            return self.scatter(exec, sequence, count, 0.0);
        } else if self.constraints.is_empty() {
            return law.draw(sequence, count);
        }
        let all = law.draw(sequence, super::sequence::MAX_POINTS)?;
        let rows = Vec::from_iter((0..all.nrows()).filter(|&row| self.allows(all.row(row))));
        ensure!(
            100 * rows.len() >= all.nrows(),
            Option,
            "under 1% of the draws from the dependent inputs meet input_constraints: drop the \
             correlation, or give an input_sample that meets them"
        );
        let rows = Vec::from_iter(rows.into_iter().cycle().take(count));
        Ok(all.select(Axis(0), &rows))
    }

    /// Moves each point to where the constraints hold, if it can.
    pub fn settle_all(&self, exec: &Exec, points: &mut Array2<f64>) -> Result<()> {
        for point in points.outer_iter_mut().filter(|_| !self.constraints.is_empty()) {
            exec.poll()?;
            self.settle(point);
        }
        Ok(())
    }

    /// Whether a point meets the constraints.
    pub fn allows(&self, point: ArrayView1<f64>) -> bool {
        self.constraints.iter().all(|one| one.holds(self, point))
    }

    /// Whether a point lies within the bounds of every input, and meets the constraints.
    pub fn contains(&self, point: ArrayView1<f64>) -> bool {
        let is_inside = |(k, &x): (usize, &f64)| {
            let (low, high) = self.laws[k].bounds();
            if self.is_discrete(k) { self.around(k, x)[0] == x } else { (low..=high).contains(&x) }
        };
        point.indexed_iter().all(is_inside) && self.allows(point)
    }
}

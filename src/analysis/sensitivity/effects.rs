//! Effect curves E[f | x_j] with bands, and the surface E[f | x_j, x_k] of a pair.

use super::Settings;
use super::analysis::exact_form;
use super::bands::{exact_sds, sampled_sds};
use super::conditional::conditional_effects;
use super::factors::{moments, multiply};
use super::inputs::prepare;
use crate::data::Input;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::inputs::sequence::{Sequence, hold, power_of_two};
use crate::inputs::{Distribution, Law};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::quadrature::even_edges;
use crate::surrogate::Expansion;
use ndarray::{Array2, s};

/// The points along a curve, unless `grid` says: an odd number, so that one is in the middle.
const DEFAULT_GRID: usize = 33;
/// The mass that a grid leaves out at an unbounded end.
const TAIL: f64 = 0.005;
/// The operations that each sampled part aims at.
const WORK: f64 = 5e10;

/// The mean of one output at each value of one input, over the distributions of the others.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The mean at each point of the input's grid.
    pub effect: Vec<f64>,
    /// Half the width of the band at each point.
    pub reach: Vec<f64>,
}

/// The effects on one output.
#[derive(Clone, Debug)]
pub struct OutputEffects {
    /// The mean over all inputs.
    pub mean: f64,
    /// One for each input.
    pub curves: Vec<Curve>,
    /// The mean over the grids of the pair, the first varying fastest; empty with no pair.
    pub surface: Vec<f64>,
}

/// The effects of a model's inputs.
#[derive(Clone, Debug)]
pub struct Effects {
    /// The distributions that were averaged over.
    pub laws: Law,
    /// The values of each input at which effects are given.
    pub grids: Vec<Vec<f64>>,
    /// The inputs of the surface, if there is one.
    pub pair: Option<[usize; 2]>,
    /// One for each output.
    pub outputs: Vec<OutputEffects>,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
}

/// The values of a discrete distribution if they are levels or few, or else even steps.
fn grid(input: &Input, law: &Distribution, size: usize) -> Vec<f64> {
    if let Some(values) = law.values().filter(|v| input.is_categorical() || v.nodes.len() <= size) {
        return values.nodes.clone();
    }
    let (low, high) = law.bounds();
    let end = |bound: f64, p| if bound.is_finite() { bound } else { law.quantile(p) };
    even_edges(end(low, TAIL), end(high, 1.0 - TAIL), size - 1).collect()
}

/// Gives the mean of f with up to two inputs held at each point of their grids, the first varying
/// fastest.
type Marginal<'a> = Box<dyn Fn(&[usize]) -> Result<Vec<f64>> + 'a>;

/// One output's means over all inputs but one or two.
struct Averages<'a> {
    emulator: &'a Emulator,
    laws: &'a [Distribution],
    grids: &'a [Vec<f64>],
    settings: &'a Settings,
    exec: &'a Exec<'a>,
}

impl Averages<'_> {
    fn exact<'a>(&'a self, f: &'a Expansion) -> Result<Marginal<'a>> {
        let means: Vec<_> =
            moments(f, self.laws, self.exec)?.into_iter().map(|k| k.means).collect();
        Ok(Box::new(move |held| {
            let mut line = f.coefficients().to_vec();
            let averaged = (0..means.len()).filter(|k| !held.contains(k));
            averaged.for_each(|k| multiply(&mut line, &means[k]));
            let factors = |place: usize| match held.get(place) {
                Some(&k) => f.factors(k, &self.grids[k]),
                None => Matrix::from_fn(line.len(), 1, |_, _| 1.0),
            };
            let (first, mut second) = (factors(0)?, factors(1)?);
            (0..second.cols()).for_each(|q| multiply(second.column_mut(q), &line));
            let mut sums = Matrix::zeros(first.cols(), second.cols())?;
            add_product(sums.view_mut(), 1.0, first.view().t(), second.view());
            Ok(sums.view().t().iter().map(|sum| f.offset() + sum).collect())
        }))
    }

    /// Averages over a few common points. What those points add to the overall mean is measured
    /// on a larger sample and taken off, which leaves only interactions to cause error.
    fn sampled(&self) -> Result<Marginal<'_>> {
        let sequence = Sequence::new(self.settings.seed);
        let affordable = |means: usize| WORK / (self.emulator.mean_work() * means as f64);
        let average = |points: &Array2<f64>| -> Result<f64> {
            let values = self.emulator.means(self.exec, points.view())?;
            Ok(values.iter().sum::<f64>() / values.len() as f64)
        };
        let chosen = self.settings.stated_points(1);
        let size = power_of_two(affordable(8), (4096, 1 << 14)).max(chosen.unwrap_or(0));
        let many = sequence.draw(self.laws, 0..size, 0)?;
        let mean = average(&many)?;
        Ok(Box::new(move |held| {
            let cells: usize = held.iter().map(|&k| self.grids[k].len()).product();
            let averages = if held.len() == 1 { cells * self.laws.len() } else { cells };
            let count = chosen.unwrap_or(power_of_two(affordable(averages), (32, 1024)));
            let common = many.slice(s![..count, ..]).to_owned();
            let mut repeated = many.clone();
            for ((i, k), value) in
                repeated.indexed_iter_mut().filter(|((_, k), _)| !held.contains(k))
            {
                *value = common[(i / (many.nrows() / count), k)];
            }
            let shift = mean - average(&repeated)?;
            let work = self.emulator.mean_work() * (cells * count) as f64;
            self.exec.map(work, 0..cells, |mut cell| {
                let place = |&k: &usize| {
                    let value = self.grids[k][cell % self.grids[k].len()];
                    cell /= self.grids[k].len();
                    (k, value)
                };
                Ok(shift + average(&hold(&common, held.iter().map(place)))?)
            })
        }))
    }

    /// The posterior sd at each point of each input's grid.
    fn sds(&self, form: Option<&Expansion>) -> Result<Vec<Vec<f64>>> {
        let Self { emulator, laws, grids, settings, exec } = *self;
        if let Some(form) = form {
            return exact_sds((emulator, form), laws, grids, exec);
        }
        let sequence = Sequence::new(settings.seed);
        sampled_sds(emulator, (laws, grids), sequence, exec)
    }

    fn solve(&self, pair: Option<[usize; 2]>) -> Result<OutputEffects> {
        let form = exact_form(self.emulator, self.settings.route)?;
        let marginal = form.as_ref().map_or_else(|| self.sampled(), |form| self.exact(form))?;
        let critical = self.settings.critical_value();
        let curve = |(k, sds): (usize, Vec<f64>)| {
            let reach = sds.into_iter().map(|sd| critical * sd).collect();
            Ok(Curve { effect: marginal(&[k])?, reach })
        };
        let sds = self.sds(form.as_ref())?;
        Ok(OutputEffects {
            mean: marginal(&[])?[0],
            curves: sds.into_iter().enumerate().map(curve).collect::<Result<_>>()?,
            surface: pair.map_or(Ok(Vec::new()), |pair| marginal(&pair))?,
        })
    }
}

/// The effects of every input on each emulator. All belong to one table of runs.
pub fn effects(
    emulators: &[Emulator],
    settings: &Settings,
    pair: Option<[usize; 2]>,
    exec: &Exec,
) -> Result<Effects> {
    let (runs, size) = (&*emulators[0].runs, settings.grid.unwrap_or(DEFAULT_GRID));
    let (laws, warnings) = prepare(runs, settings)?;
    let grids: Vec<_> =
        runs.inputs.iter().zip(laws.iter()).map(|(input, law)| grid(input, law, size)).collect();
    let solve = |emulator| match laws.copula() {
        Some(copula) => {
            conditional_effects(emulator, (&laws, copula), (&grids, pair), settings, exec)
        }
        None => Averages { emulator, laws: &laws, grids: &grids, settings, exec }.solve(pair),
    };
    let outputs = emulators.iter().map(solve).collect::<Result<_>>()?;
    Ok(Effects { laws, grids, pair, outputs, warnings })
}

//! Fits the components of a basis in turn, for as long as they lower the error.

use crate::curves::{Basis, Curves, Errors, inflations, rows_without, score_table};
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::fit::observe::Task;
use crate::fit::output::Fit;
use crate::fit::{FitSettings, Outliers, Transform, emulate, many, trend};
use crate::numeric::exec::{Exec, blocks};
use ndarray::s;
use std::sync::Arc;

/// The components that are fitted side by side.
const BATCH: usize = 2;
/// More components are not worth their time once they could lower the squared error by no more than
/// this share, which is 5% of the error...
const NEGLIGIBLE: f64 = 0.1;
/// ...or once this many in a row have each lowered it by less than a tenth of that.
const IDLE: usize = 3;

/// What comes of fitting a basis.
pub enum Grown {
    /// The model.
    Curves(Box<Curves>),
    /// The fit of the leading score contradicts these rows, which have bent the basis.
    Contradicted(Vec<usize>),
}

/// The variance of the outputs in one measure, and what the components do to it.
struct Budget {
    /// What a unit of each score's variance counts for.
    weights: Vec<f64>,
    /// The variance that the components so far leave of the runs.
    left: f64,
    /// The squared error of those components.
    missed: f64,
}

impl Budget {
    /// That in which the latent variance of each output counts for the square of its `unit`.
    fn new(basis: &Basis, units: &[f64], variances: &[f64]) -> Self {
        let largest = units.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let weigh = |own: &[f64]| own.iter().zip(units).map(|(a, unit)| (a * (unit / largest)).powi(2)).sum();
        let weights = (0..basis.size()).map(|k| weigh(basis.loadings.column(k))).collect();
        Self { weights, left: weigh(variances), missed: 0.0 }
    }

    /// Takes in component `k`. Returns the share of the squared error that it removes, and the
    /// share that the basis still leaves out, which is `inflation` times more at new points.
    fn add(&mut self, k: usize, (variance, error): (f64, f64), inflation: f64) -> [f64; 2] {
        self.left = (self.left - self.weights[k] * variance).max(0.0);
        self.missed += self.weights[k] * error;
        let whole = (self.missed + inflation * self.left).max(f64::MIN_POSITIVE);
        [self.weights[k] * (variance - error) / whole, inflation * self.left / whole]
    }
}

/// The model of all but some rising `outliers` in a basis: of all its components if `settings` give
/// their number, and otherwise of as many as pay.
pub fn grow(
    exec: &Exec,
    (runs, outliers): (&Arc<Runs>, &[usize]),
    basis: &Basis,
    settings: &FitSettings,
) -> Result<Grown> {
    let rows = rows_without(outliers, runs.x.nrows());
    let (scores, _) = basis.project(exec, (runs, &rows))?;
    let (table, count) = (score_table(runs, &rows, scores)?, rows.len() as f64);
    let first = FitSettings { transform: Transform::None, output_grid: None, ..settings.clone() };
    // A later score is often great in one run alone, which has a feature that the others lack.
    let later = FitSettings { outliers: Outliers::Keep, ..first.clone() };
    let trend = &trend::shared_trend(exec, &table, &first)?.0;
    let fit = |output: usize| {
        let settings = if output == 0 { &first } else { &later };
        let task = Task { runs: &table, output, settings, trend, index_base: 0 };
        let emulator = emulate(Fit { exec, task, earlier: None })?.0;
        let (means, y) = (emulator.left_out(exec, true, true)?.0, table.y.column(output));
        let squares: f64 = y.iter().zip(means).map(|(y, mean)| (y - mean).powi(2)).sum();
        Ok((emulator, (y.dot(&y) / count, squares / count)))
    };

    // Each output counts alike in one measure, and by its own variance in the other.
    let varies = |j: usize| f64::from(basis.band(j..j + 1).iter().any(|&loading| loading != 0.0));
    let variances = Vec::from_iter((0..runs.outputs.len()).map(varies));
    let slopes = basis.responses.iter().zip(&variances);
    let units = Vec::from_iter(slopes.map(|(one, varies)| varies * one.slope(one.output(0.0))));
    let mut budgets = [&variances, &units].map(|units| Budget::new(basis, units, &variances));
    let (mut components, mut useful) = (Vec::<Emulator>::new(), 1);
    let sites = table.sites.nrows();
    let work = if many::is_wanted(settings, sites) { 0.0 } else { 1e4 * (sites * sites) as f64 };
    'grow: for batch in blocks(basis.size(), BATCH) {
        for (emulator, squares) in exec.map(work, batch, fit)? {
            if !emulator.omitted.outliers.is_empty() {
                return Ok(Grown::Contradicted(emulator.omitted.outliers.iter().map(|&i| rows[i]).collect()));
            }
            let k = components.len();
            components.push(emulator);
            let inflations = inflations(table.y.slice(s![.., ..=k]));
            let inflation = inflations.iter().map(|one| one * one).sum::<f64>() / count;
            let shares = budgets.each_mut().map(|budget| budget.add(k, squares, inflation));
            let is_asked = settings.components.is_some();
            if is_asked || shares.iter().any(|[gain, _]| *gain > NEGLIGIBLE / 10.0) {
                useful = k + 1;
            }
            if !is_asked && (shares.iter().all(|[_, left]| *left < NEGLIGIBLE) || k + 1 >= useful + IDLE) {
                break 'grow;
            }
        }
    }
    components.truncate(useful);
    let table = score_table(runs, &rows, crate::data::copy(table.y.slice(s![.., ..useful]))?)?;
    components.iter_mut().for_each(|component| component.runs = table.clone());
    let mut curves = Curves {
        runs: runs.clone(),
        outliers: outliers.into(),
        basis: basis.leading(useful)?,
        components: components.into(),
        errors: Errors::default(),
    };
    curves.errors = curves.measure(exec)?;
    Ok(Grown::Curves(Box::new(curves)))
}

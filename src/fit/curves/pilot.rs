//! Quick fits of the principal components, which choose the scale of a basis and its size.

use super::components::Sample;
use crate::curves::{Basis, Curves, Scaling, inflations};
use crate::error::Result;
use crate::fit::{FitSettings, Method, Outliers};
use crate::gp::kernel::Profile;
use crate::numeric::exec::blocks;
use crate::numeric::statistics::norm;
use ndarray::s;

/// The most sites that a pilot sees.
const SITES: usize = 400;
/// The components that are fitted side by side.
const BATCH: usize = 2;
/// Components are added until all the rest hold under this share of the squared error. It is small,
/// as the final fits have less error than a pilot's...
const NEGLIGIBLE: f64 = 0.02;
/// ...or until so many in a row have each removed under a quarter of that, or cannot be predicted.
const IDLE: usize = 3;
/// The share of a score's variance that a fit may seem to explain by chance.
const CHANCE: f64 = 0.2;
/// What the log of the error must fall by for logs, which cost the exact indices, and for a unit
/// for each output, which spends components on whatever varies least.
const MARGIN: f64 = 0.1;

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
    /// That in which each output's latent value counts for its `unit`, given its latent sd.
    fn new(basis: &Basis, units: &[f64], sds: &[f64]) -> Self {
        let largest =
            units.iter().zip(sds).map(|(unit, sd)| unit * sd).fold(f64::MIN_POSITIVE, f64::max);
        let weigh =
            |own: &[f64]| own.iter().zip(units).map(|(a, unit)| (a * unit / largest).powi(2)).sum();
        let weights = (0..basis.size()).map(|k| weigh(basis.loadings.column(k))).collect();
        Self { weights, left: weigh(sds), missed: 0.0 }
    }

    /// Takes in component `k`. Returns the share of the squared error that it removes, and the
    /// share that the basis still leaves out, which is `inflation` times more at new points.
    fn add(&mut self, k: usize, (variance, error): (f64, f64), inflation: f64) -> [f64; 2] {
        self.left = (self.left - self.weights[k] * variance).max(0.0);
        self.missed += self.weights[k] * error;
        let whole = (self.missed + inflation * self.left).max(f64::MIN_POSITIVE);
        [
            self.weights[k] * ((1.0 - CHANCE) * variance - error) / whole,
            inflation * self.left / whole,
        ]
    }
}

/// A basis, and what quick fits make of it.
pub struct Pilot {
    pub basis: Basis,
    /// The leading components that pay.
    pub size: usize,
    loss: f64,
}

/// The mean of the logs of two errors: one in which each output counts for its variance, and one in
/// which all count alike, so that those in small units are not given up.
pub fn loss(curves: &Curves) -> f64 {
    let (errors, sds) = (&curves.errors.expected, curves.sds());
    let shares = errors.iter().zip(sds).filter(|one| *one.1 > 0.0).map(|(error, sd)| error / sd);
    0.5 * (curves.overall_error().ln() + norm(shares).ln())
}

/// Fits the components in turn, for as long as they lower the error in either measure.
fn fly(sample: Sample, scaling: Scaling, most: usize) -> Result<Option<Pilot>> {
    let (Sample { exec, runs, .. }, rows) = (sample, sample.rows());
    let Some((basis, sds)) = Basis::new(exec, (runs, &rows), scaling, most)? else {
        return Ok(None);
    };
    let table = sample.table(&basis)?;
    let natural = Vec::from_iter(basis.responses.iter().map(|one| one.slope(one.output(0.0))));
    let alike = Vec::from_iter(sds.iter().map(|&sd| if sd > 1e-100 { sd.recip() } else { 0.0 }));
    let mut budgets = [natural, alike].map(|units| Budget::new(&basis, &units, &sds));
    let (mut components, mut size, count) = (Vec::new(), 1, rows.len() as f64);
    'fits: for batch in blocks(basis.size(), BATCH) {
        for emulator in sample.fit(&table, batch, Outliers::Keep)? {
            let (k, means) = (components.len(), emulator.left_out(exec, true, true)?.0);
            let y = table.y.column(k);
            let error =
                y.iter().zip(means).map(|(y, mean)| (y - mean).powi(2)).sum::<f64>() / count;
            let inflation =
                inflations(table.y.slice(s![.., ..=k]))?.iter().map(|one| one * one).sum::<f64>()
                    / count;
            let shares = budgets
                .each_mut()
                .map(|budget| budget.add(k, (y.dot(&y) / count, error), inflation));
            components.push(emulator);
            if shares.iter().any(|[gain, _]| *gain > NEGLIGIBLE / 4.0) {
                size = k + 1;
            }
            if shares.iter().all(|[_, left]| *left < NEGLIGIBLE) {
                size = k + 1;
                break 'fits;
            } else if k + 1 >= size + IDLE {
                break 'fits;
            }
        }
    }
    components.truncate(size);
    let loss = loss(&sample.assemble(basis.leading(size)?, components)?);
    Ok(Some(Pilot {
        basis,
        size,
        loss: loss + MARGIN * (f64::from(scaling.log) + f64::from(!scaling.common)),
    }))
}

/// The best basis of up to `most` components, of the outputs or their logs as `logs` allow, each in
/// its own sd or all in one. There is none if the outputs have no such scale.
pub fn choose(sample: Sample, logs: &[bool], most: usize) -> Result<Option<Pilot>> {
    let Sample { exec, runs, settings, .. } = sample;
    let quick = FitSettings {
        method: Method::Reml,
        kernel: settings.kernel.or(Some(Profile::Matern52)),
        starts: Some(1),
        ..settings.clone()
    };
    let is_unseen =
        |row: &usize| runs.site_of_run[*row] >= SITES || sample.without.binary_search(row).is_ok();
    let unseen = Vec::from_iter((0..runs.x.nrows()).filter(is_unseen));
    let mut best: Option<(Scaling, Pilot)> = None;
    for scaling in logs.iter().flat_map(|&log| [false, true].map(|common| Scaling { log, common }))
    {
        // A run that the pilot does not see may have no log.
        if scaling.log && Basis::responses((runs, &sample.rows()), scaling).is_none() {
            continue;
        }
        let found = fly(Sample { without: &unseen, settings: &quick, ..sample }, scaling, most)?;
        if let Some(found) =
            found.filter(|found| best.as_ref().is_none_or(|best| found.loss < best.1.loss))
        {
            best = Some((scaling, found));
        }
    }
    match best {
        Some((scaling, pilot)) if unseen.len() > sample.without.len() => {
            let whole = Basis::new(exec, (runs, &sample.rows()), scaling, most)?;
            Ok(whole.map(|(basis, _)| Pilot { size: pilot.size.min(basis.size()), basis, ..pilot }))
        }
        other => Ok(other.map(|best| best.1)),
    }
}

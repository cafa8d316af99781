//! Calibrating a model to measurements.

use super::{Model, Options};
use crate::analysis::calibrate::{
    self, Calibrated, DEFAULT_DRAWS, MAX_SEPARATE, Measurements, Request, Simulator,
};
use crate::error::{Result, ensure};
use crate::inputs::{Law, Stated};
use ndarray::{Array2, ArrayView2};

/// A calibration, with what it rests on.
pub struct Calibration {
    /// The measurements, and which inputs they set.
    pub data: Measurements,
    /// The prior of the inferred inputs.
    pub prior: Law,
    /// The posterior.
    pub found: Calibrated,
}

impl Model {
    /// The marginal law of some inputs, under the law of all that the options state.
    fn prior(&self, inferred: &[usize], options: &Options) -> Result<Law> {
        let (stated, all) = (options.sensitivity.stated(), &self.runs.inputs);
        let whole = Law::joint(all, &stated)?;
        let inputs = Vec::from_iter(inferred.iter().map(|&k| all[k].clone()));
        let distributions = Vec::from_iter(inferred.iter().map(|&k| whole[k].clone()).enumerate());
        let correlation = stated.correlation.map(|given| {
            let given = given.to_shape((all.len(), all.len())).expect("it has been checked");
            Array2::from_shape_fn((inputs.len(), inputs.len()), |(j, k)| {
                given[(inferred[j], inferred[k])]
            })
        });
        let own = Stated {
            distributions: &distributions,
            correlation: correlation.as_ref(),
            ..Stated::default()
        };
        Law::joint(&inputs, &own)
    }

    /// The posterior of the inputs that explain some experiments, a row of `x` and of `y` for each.
    /// `x` holds the inputs that were set, which the options name, and may have no columns. NaN in
    /// `y` was not measured.
    pub fn calibrate(
        &self,
        x: ArrayView2<f64>,
        y: ArrayView2<f64>,
        options: &Options,
    ) -> Result<Calibration> {
        options.check()?;
        let options = &*self.with_own_law(options)?;
        let (columns, settings) = (&options.columns, &options.calibrate);
        let grid = self.output_grid(columns.index_base);
        let times = options.fit.output_grid.as_ref().map(|all| Vec::from_iter(all.iter().copied()));
        let stated = self.settings.output_grid.is_some() || times.is_none();
        let grids = [grid.as_deref().filter(|_| stated), times.as_deref()];
        let data = Measurements::new(
            (&self.runs, columns),
            (x, y),
            grids,
            settings.measurement_sd.as_ref(),
        )?;
        let points = match &settings.points {
            Some(given) if !(given.is_empty() && data.set.is_empty()) => {
                Some(data.points(&self.runs, given, columns)?)
            }
            _ => data.set.is_empty().then(|| data.sites.clone()),
        };
        ensure!(
            self.fitted().len() <= MAX_SEPARATE,
            TooLarge,
            "calibration takes at most {MAX_SEPARATE} outputs that have a model each: fit with components"
        );
        let (exec, prior) = (options.exec(), self.prior(&data.inferred, options)?);
        let parts = (&self.emulators[..], self.curves.as_deref());
        let simulator = Simulator::new(&exec, parts, options.include_noise)?;
        let request = Request {
            law: &prior,
            grid: grid.as_deref(),
            discrepancy: settings.discrepancy,
            points: points.as_ref(),
            level: options.sensitivity.level,
            draws: options.sensitivity.samples.unwrap_or(DEFAULT_DRAWS),
            seed: options.seed,
        };
        let mut found = calibrate::calibrate(&exec, (&simulator, &data), &request)?;
        found.warnings.extend(self.doubts());
        Ok(Calibration { data, prior, found })
    }
}

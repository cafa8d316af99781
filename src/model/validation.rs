//! Predictions of runs that were left out or held out, at the fitted hyperparameters.

use super::{Model, Options, check_memory};
use crate::analysis::validation::Validation;
use crate::curves::Curves;
use crate::data::check_shapes;
use crate::emulator::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use ndarray::{ArrayView2, Axis};

impl Model {
    /// For each output, the prediction of each run from the runs at the other sites.
    pub fn leave_one_out(&self, options: &Options) -> Result<Vec<Validation>> {
        options.check()?;
        if let Some(curves) = &self.curves {
            return self.leave_curves_out(curves, options);
        }
        let exec = options.exec();
        let work = self.emulators.len() as f64 * (self.runs.sites.nrows() as f64).powi(3) / 3.0;
        exec.map(work, &self.emulators, |emulator| {
            emulator.leave_one_out(&exec, options.include_noise, options.by_site)
        })
    }

    /// For each output, the prediction of runs that were held out.
    pub fn validate(
        &self,
        x: ArrayView2<f64>,
        y: ArrayView2<f64>,
        options: &Options,
    ) -> Result<Vec<Validation>> {
        options.check()?;
        let y = self.runs.conform_outputs(check_shapes(x, y)?, &options.columns)?;
        if !self.settings.allows_failures() {
            options.columns.check_gaps(y.view(), &self.runs.outputs)?;
        }
        let (x, exec) = (self.runs.conform(x, &options.columns)?, options.exec());
        self.validate_runs(&exec, (x.view(), y.view()), options.include_noise)
    }

    /// For each output, the predictions of runs with this model's columns.
    pub(super) fn validate_runs(
        &self,
        exec: &Exec,
        (x, y): (ArrayView2<f64>, ArrayView2<f64>),
        include_noise: bool,
    ) -> Result<Vec<Validation>> {
        let each = self.emulators.iter().zip(self.means_and_sds(exec, x, include_noise)?);
        let validation = |(one, (mean, sd)): (&Emulator, _)| {
            Validation::new(one.response, y.column(one.output).to_vec(), mean, sd)
        };
        Ok(each.map(validation).collect())
    }

    /// [`Self::leave_one_out`] of all the outputs at once.
    fn leave_curves_out(&self, curves: &Curves, options: &Options) -> Result<Vec<Validation>> {
        let (exec, rows, count) = (options.exec(), curves.rows(), self.runs.x.nrows());
        check_memory(self.runs.x.dim(), self.emulators.len())?;
        let aside = self.runs.x.select(Axis(0), &curves.outliers);
        let [means, sds] = curves.means_and_sds(&exec, aside.view(), options.include_noise)?;
        let finish = |j: usize, left_out: Vec<(f64, f64)>| {
            let (response, mut mean, mut sd) =
                (curves.basis.responses[j], vec![0.0; count], vec![0.0; count]);
            for (&row, (latent, variance)) in rows.iter().zip(left_out) {
                mean[row] = response.output(latent);
                sd[row] = response.slope(mean[row]) * variance.sqrt();
            }
            for (i, &row) in curves.outliers.iter().enumerate() {
                (mean[row], sd[row]) = (means[(j, i)], sds[(j, i)]);
            }
            Validation::new(response, self.runs.y.column(j).to_vec(), mean, sd)
        };
        curves.leave_out(
            &exec,
            0..self.emulators.len(),
            (options.include_noise, options.by_site),
            finish,
        )
    }
}

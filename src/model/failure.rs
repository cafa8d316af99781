//! The chance that a run fails, in the place of an output.

use super::{Model, Options, Predictions};
use crate::error::{Result, ensure};
use crate::numeric::exec::{Exec, blocks};
use ndarray::ArrayView2;

impl Model {
    /// The chance at each point that a run fails in the rows' way, and after it its gradient if
    /// `with_gradient`.
    pub(crate) fn failure_chances(
        &self,
        exec: &Exec,
        (failed, points): (&[usize], ArrayView2<f64>),
        with_gradient: bool,
    ) -> Result<Vec<f64>> {
        let width = 1 + if with_gradient { points.ncols() } else { 0 };
        let mut all = crate::numeric::matrix::try_zeros(points.nrows(), width)?;
        let Some(classifier) = self.failures.of(exec, &self.runs, failed)? else {
            all.iter_mut().step_by(width).for_each(|own| *own = f64::from(!failed.is_empty()));
            return Ok(all);
        };
        let work = classifier.work() * points.nrows() as f64;
        exec.plan(work);
        exec.map(
            work,
            blocks(points.nrows(), 64).zip(all.chunks_mut(64 * width)),
            |(rows, out)| {
                for (row, out) in rows.clone().zip(out.chunks_mut(width)) {
                    out[0] =
                        classifier.chance(points.row(row), with_gradient.then_some(&mut out[1..]));
                }
                exec.advance(classifier.work() * rows.len() as f64)
            },
        )?;
        Ok(all)
    }

    /// [`Self::predict`] of a variable that is 1 if a run fails in an output and 0 if not.
    pub(super) fn predict_failure(
        &self,
        points: ArrayView2<f64>,
        options: &Options,
        mut out: Predictions,
    ) -> Result<()> {
        ensure!(!options.noise_only, Option, "give failure_chance or noise_only, not both");
        let (exec, (rows, inputs)) = (options.exec(), points.dim());
        let with_gradient = out.mean_gradient.is_some() || out.sd_gradient.is_some();
        let (mut last, mut chances) = (None, Vec::new());
        for output in 0..self.emulators.len() {
            let failed = self.runs.failed([output]);
            if last.as_ref() != Some(&failed) {
                chances = self.failure_chances(&exec, (&failed, points), with_gradient)?;
                last = Some(failed);
            }
            for (i, own) in chances.chunks(chances.len() / rows).enumerate() {
                let (chance, sd) = (own[0], (own[0] * (1.0 - own[0])).sqrt());
                out.mean.iter_mut().for_each(|all| all[output * rows + i] = chance);
                out.sd.iter_mut().for_each(|all| all[output * rows + i] = sd);
                let chain = if sd > 0.0 { (0.5 - chance) / sd } else { 0.0 };
                for (k, slope) in own[1..].iter().enumerate() {
                    let place = (output * inputs + k) * rows + i;
                    out.mean_gradient.iter_mut().for_each(|all| all[place] = *slope);
                    out.sd_gradient.iter_mut().for_each(|all| all[place] = chain * slope);
                }
            }
        }
        Ok(())
    }
}

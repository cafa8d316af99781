//! The fitted model of one output: a surrogate and a response, which speak the user's units.

mod joint;
mod together;

use crate::data::{Runs, zeros};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::response::Response;
use crate::surrogate::{Block, Expansion, Surrogate};
pub use joint::MAX_JOINT_POINTS;
use ndarray::{ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
pub use together::{Together, correlation_root, error_root};

/// The fitted model of one output. Points have the model's columns.
#[derive(Clone, Debug)]
pub struct Emulator {
    /// The table of runs, which all outputs share.
    pub runs: Arc<Runs>,
    /// The column of y.
    pub output: usize,
    /// From latent values to the output.
    pub response: Response,
    /// The model in latent units, which a finer level of fidelity may share.
    pub surrogate: Arc<dyn Surrogate>,
    /// The runs that the surrogate was not given.
    pub omitted: Omitted,
    /// The number of sites when the model was last chosen from scratch.
    pub searched: usize,
    /// The RMS error that the fit expects at new points, if it has tested itself.
    pub expected_error: Option<f64>,
}

/// The rows of the runs that a surrogate was not given, each list in rising order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Omitted {
    /// Those that the other runs contradict.
    pub outliers: Vec<usize>,
    /// Those so close to others that they add nothing, where there are too many to solve exactly.
    pub redundant: Vec<usize>,
    /// Those that failed. A file has them in its runs.
    #[serde(skip)]
    pub failed: Vec<usize>,
}

impl Omitted {
    /// Whether the surrogate has every run.
    pub fn is_empty(&self) -> bool {
        self.lists().iter().all(|rows| rows.is_empty())
    }

    fn lists(&self) -> [&[usize]; 3] {
        [&self.outliers, &self.redundant, &self.failed]
    }

    /// The other rows of `count`, which are the surrogate's runs in its order.
    pub fn kept(&self, count: usize) -> Vec<usize> {
        let lacks = |list: &[usize], row: &usize| list.binary_search(row).is_err();
        (0..count).filter(|row| self.lists().iter().all(|list| lacks(list, row))).collect()
    }
}

impl Emulator {
    /// The emulator of column `output` of the runs.
    pub fn new(
        (runs, output): (&Arc<Runs>, usize),
        (response, mut surrogate): (Response, Box<dyn Surrogate>),
        omitted: Omitted,
        searched: usize,
    ) -> Self {
        surrogate.share_memory(output + 1);
        Self {
            runs: runs.clone(),
            output,
            response,
            surrogate: surrogate.into(),
            omitted,
            searched,
            expected_error: None,
        }
    }

    /// The name of the output.
    pub fn name(&self) -> &str {
        &self.runs.outputs[self.output]
    }

    /// Whether every run has the same output.
    pub fn is_constant(&self) -> bool {
        self.runs.is_constant(self.output)
    }

    /// Whether its kind of model still stands for some runs: it does until they are a fifth more.
    pub fn is_recent(&self, runs: &Runs) -> bool {
        5 * runs.sites.nrows() < 6 * self.searched
    }

    /// The standard deviation of the noise on a typical new run.
    pub fn noise_sd(&self) -> f64 {
        let values = &self.surrogate.observed().values;
        let typical = if self.response.log {
            self.response.log_slope(values).exp()
        } else {
            self.response.scale
        };
        typical * self.surrogate.typical_noise().sqrt()
    }

    /// The mean at one point, if that takes no allocation or lock.
    pub fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        self.surrogate.quick_mean(x).map(|mean| self.response.output(mean))
    }

    /// The mean and the sd at one point, if they take no allocation or lock.
    pub fn quick_mean_and_sd(&self, x: ArrayView1<f64>, include_noise: bool) -> Option<[f64; 2]> {
        let (latent, variance) = self.surrogate.quick_moments(x, include_noise)?;
        let mean = self.response.output(latent);
        Some([mean, self.response.slope(mean) * variance.sqrt()])
    }

    /// The mean at one point. A model of many runs may have to condition on the runs near it, and
    /// gives NaN if there is no memory for that.
    pub fn mean(&self, x: ArrayView1<f64>) -> f64 {
        self.quick_mean(x).unwrap_or_else(|| {
            let means = self.means(&Exec::new(Some(1), None), x.insert_axis(Axis(0)));
            means.map_or(f64::NAN, |means| means[0])
        })
    }

    /// The operations in one mean.
    pub fn mean_work(&self) -> f64 {
        self.surrogate.work(false)
    }

    /// Writes whichever results of a block have a place.
    pub fn predict(&self, exec: &Exec, include_noise: bool, block: Block) -> Result<()> {
        self.respond(block, |block| self.surrogate.moments(exec, include_noise, block))
    }

    /// [`Self::predict`], with the sd of the noise alone.
    pub fn predict_noise(&self, exec: &Exec, block: Block) -> Result<()> {
        self.respond(block, |block| self.surrogate.noise_moments(exec, block))
    }

    /// Writes the results of a block, from the latent ones that `moments` writes.
    fn respond(&self, mut block: Block, moments: impl FnOnce(Block) -> Result<()>) -> Result<()> {
        if block.points.nrows() == 0 {
            return Ok(());
        }
        // The response may need results that the caller does not.
        let (count, inputs) = block.points.dim();
        let needs_all = self.response.log && block.gradients.sd.is_some();
        let spare = |is_needed: bool| try_zeros(if is_needed { count } else { 0 }, 1);
        let mut means = spare(self.response.log && block.mean.is_none())?;
        let mut sds = spare(needs_all && block.sd.is_none())?;
        let mut slopes =
            zeros(if needs_all && block.gradients.mean.is_none() { count } else { 0 }, inputs)?;
        let mut block = block.reborrow();
        block.mean = block.mean.or((!means.is_empty()).then_some(&mut means));
        block.sd = block.sd.or((!sds.is_empty()).then_some(&mut sds));
        block.gradients.mean =
            block.gradients.mean.or((!slopes.is_empty()).then(|| slopes.view_mut()));
        moments(block.reborrow())?;
        self.response.apply(block);
        Ok(())
    }

    /// The mean at each point.
    pub fn means(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let mut means = self.surrogate.means(exec, points)?;
        self.response.to_outputs(&mut means);
        Ok(means)
    }

    /// The mean and the standard deviation at each point.
    pub fn means_and_sds(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        Block::means_and_sds(points, |block| self.predict(exec, include_noise, block))
    }

    /// The mean and the sd of each run at the fitted hyperparameters: from the runs at the other
    /// sites, or unless `by_site`, from its own site's other runs as well.
    pub fn left_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (count, response) = (self.runs.x.nrows(), self.response);
        let (mut mean, mut sd) = (vec![0.0; count], vec![0.0; count]);
        let left_out = self.surrogate.leave_out(exec, include_noise, by_site)?;
        for (row, (latent, variance)) in self.omitted.kept(count).into_iter().zip(left_out) {
            mean[row] = response.output(latent);
            sd[row] = response.slope(mean[row]) * variance.sqrt();
        }
        // The surrogate has not seen the others.
        for rows in self.omitted.lists() {
            let (means, sds) =
                self.means_and_sds(exec, self.runs.x.select(Axis(0), rows).view(), include_noise)?;
            rows.iter()
                .zip(means.into_iter().zip(sds))
                .for_each(|(&row, own)| (mean[row], sd[row]) = own);
        }
        Ok((mean, sd))
    }

    /// The mean as a sum of products, if it is one.
    pub fn expansion(&self) -> Result<Option<Expansion<'_>>> {
        let Response { log, centre, scale } = self.response;
        if log { Ok(None) } else { self.surrogate.expansion(centre, scale) }
    }
}

//! The fitted model of one output: a surrogate and a response, which speak the user's units.

mod joint;

use crate::data::Runs;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::try_zeros;
use crate::response::Response;
use crate::surrogate::{Block, Expansion, Surrogate};
pub use joint::MAX_JOINT_POINTS;
use ndarray::{ArrayView1, ArrayView2, Axis};
use std::sync::Arc;

/// The fitted model of one output. Points have the model's columns.
#[derive(Debug)]
pub struct Emulator {
    /// The table of runs, which all outputs share.
    pub runs: Arc<Runs>,
    /// The column of y.
    pub output: usize,
    /// From latent values to the output.
    pub response: Response,
    /// The model in latent units.
    pub surrogate: Box<dyn Surrogate>,
    /// The number of sites when the model was last chosen from scratch.
    pub searched: usize,
}

impl Emulator {
    /// The emulator of column `output` of the runs.
    pub fn new(
        (runs, output): (&Arc<Runs>, usize),
        response: Response,
        mut surrogate: Box<dyn Surrogate>,
        searched: usize,
    ) -> Self {
        surrogate.share_memory(output + 1);
        Self { runs: runs.clone(), output, response, surrogate, searched }
    }

    /// The name of the output.
    pub fn name(&self) -> &str {
        &self.runs.outputs[self.output]
    }

    /// Whether every run has the same output.
    pub fn is_constant(&self) -> bool {
        self.runs.is_constant(self.output)
    }

    /// The standard deviation of the noise on a typical new run.
    pub fn noise_sd(&self) -> f64 {
        self.response.sd(self.surrogate.typical_noise().sqrt())
    }

    /// The mean at one point, if that takes no allocation or lock.
    pub fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        self.surrogate.quick_mean(x).map(|mean| self.response.output(mean))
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
    pub fn predict(&self, exec: &Exec, include_noise: bool, mut block: Block) -> Result<()> {
        self.surrogate.moments(exec, include_noise, block.reborrow())?;
        self.response.apply(block);
        Ok(())
    }

    /// The mean at each point.
    pub fn means(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Vec<f64>> {
        let mut means = self.surrogate.means(exec, points)?;
        means.iter_mut().for_each(|mean| *mean = self.response.output(*mean));
        Ok(means)
    }

    /// The mean and the standard deviation at each point.
    pub fn means_and_sds(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (mut means, mut sds) = (try_zeros(points.nrows(), 1)?, try_zeros(points.nrows(), 1)?);
        let block =
            Block { mean: Some(&mut means), sd: Some(&mut sds), ..Block::at(points.view()) };
        self.predict(exec, include_noise, block)?;
        Ok((means, sds))
    }

    /// The mean as a sum of products, if it is one.
    pub fn expansion(&self) -> Result<Option<Expansion<'_>>> {
        self.surrogate.expansion(self.response.centre, self.response.scale)
    }
}

//! From a surrogate's latent values to the user's output, and back.

use crate::data::is_rounding;
use crate::surrogate::Block;
use ndarray::ArrayView1;

/// The output as centre + scale * latent value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Response {
    /// The output at a latent value of 0.
    pub centre: f64,
    /// Its rise for each latent unit.
    pub scale: f64,
}

impl Response {
    /// The latent value of an output. Rounding about the centre is no variation.
    pub fn latent(&self, output: f64) -> f64 {
        if is_rounding(output, self.centre) { 0.0 } else { (output - self.centre) / self.scale }
    }

    /// The latent value of each run.
    pub fn latents(&self, outputs: ArrayView1<f64>) -> Vec<f64> {
        outputs.iter().map(|&output| self.latent(output)).collect()
    }

    /// The output at a latent value, which maps quantiles to quantiles and draws to draws.
    pub fn output(&self, latent: f64) -> f64 {
        self.centre + self.scale * latent
    }

    /// The sd of the output, given the latent sd.
    pub fn sd(&self, latent: f64) -> f64 {
        self.scale * latent
    }

    /// A variance or covariance of the output, given the latent one.
    pub fn variance(&self, latent: f64) -> f64 {
        self.scale * (self.scale * latent)
    }

    /// The latent variance, given one of the output.
    pub fn latent_variance(&self, output: f64) -> f64 {
        output / self.scale / self.scale
    }

    /// Turns the latent results of a block into those of the output.
    pub fn apply(&self, Block { mean, sd, gradients, .. }: Block) {
        mean.into_iter().flatten().for_each(|mean| *mean = self.output(*mean));
        sd.into_iter().flatten().for_each(|sd| *sd = self.sd(*sd));
        for mut gradient in [gradients.mean, gradients.sd].into_iter().flatten() {
            gradient *= self.scale;
        }
    }
}

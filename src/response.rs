//! From a surrogate's latent values to the user's output, and back.

use crate::data::is_rounding;
use crate::numeric::simd::*;
use crate::surrogate::Block;
use ndarray::{ArrayView1, Zip};

/// The output, or its logarithm, as centre + scale * latent value.
///
/// The map rises, so it takes quantiles to quantiles and draws to draws. The latent mean becomes
/// the output's median, and sds and covariances are carried over by the slope there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Response {
    /// Whether it is the logarithm of the output that is modelled.
    pub log: bool,
    /// What is modelled, at a latent value of 0.
    pub centre: f64,
    /// Its rise for each latent unit.
    pub scale: f64,
}

/// The exponential, kept finite and positive. NaN stays as it is.
#[inline(always)]
fn undo_log<S: Simd>(log: Vector<S>) -> Vector<S> {
    log.simd_eq(log).select(exp(log.max(-EXP_LIMIT).min(EXP_LIMIT)), log)
}

impl Response {
    /// What is modelled of an output: itself, or its logarithm.
    pub fn modelled(log: bool, output: f64) -> f64 {
        if log { output.ln() } else { output }
    }

    /// Whether an output has a latent value.
    pub fn admits(&self, output: f64) -> bool {
        !self.log || output > 0.0
    }

    /// The latent value of an output. Rounding about the centre is no variation.
    pub fn latent(&self, output: f64) -> f64 {
        let modelled = Self::modelled(self.log, output);
        let is_centre = modelled.is_finite() && is_rounding(modelled, self.centre);
        if is_centre { 0.0 } else { (modelled - self.centre) / self.scale }
    }

    /// The latent value of each run.
    pub fn latents(&self, outputs: ArrayView1<f64>) -> Vec<f64> {
        outputs.iter().map(|&output| self.latent(output)).collect()
    }

    /// The output at a latent value. It is finite, and under a logarithm positive.
    #[inline]
    pub fn output(&self, latent: f64) -> f64 {
        let modelled = self.centre + self.scale * latent;
        if self.log { vectorized!(simd => undo_log(splat(simd, modelled))[0]) } else { modelled }
    }

    /// Turns each latent value into its [`Self::output`], to the bit.
    pub fn to_outputs(&self, values: &mut [f64]) {
        let (vectors, rest) = values.as_chunks_mut();
        vectorized!(simd => for vector in vectors {
        let modelled = load(simd, vector) * self.scale + self.centre;
        *vector = if self.log { undo_log(modelled) } else { modelled }.to_array();
        });
        rest.iter_mut().for_each(|value| *value = self.output(*value));
    }

    /// d output / d latent value, at an output.
    pub fn slope(&self, output: f64) -> f64 {
        if self.log { self.scale * output } else { self.scale }
    }

    /// The mean over some runs of the log of the slope.
    pub fn log_slope(&self, latents: &[f64]) -> f64 {
        let mean = || latents.iter().sum::<f64>() / latents.len() as f64;
        self.scale.ln() + if self.log { self.centre + self.scale * mean() } else { 0.0 }
    }

    /// The output that lies so many sds from a mean, as [`Self::apply`] gives those.
    pub fn quantile(&self, (mean, sd): (f64, f64), sds: f64) -> f64 {
        if self.log { mean * (sds * sd / mean).clamp(-700.0, 700.0).exp() } else { mean + sds * sd }
    }

    /// How many sds an output lies from a mean: the inverse of [`Self::quantile`]. An output that a
    /// logarithm cannot reach is judged as if there were none.
    pub fn standardize(&self, (mean, sd): (f64, f64), output: f64) -> f64 {
        let error =
            if self.log && output > 0.0 { mean * (output / mean).ln() } else { output - mean };
        if error == 0.0 { 0.0 } else { error / sd }
    }

    /// Turns the latent results of a block into those of the output. Under a logarithm each result
    /// needs the mean, and the sd's gradient needs them all.
    pub fn apply(&self, Block { mut mean, sd, mut gradients, .. }: Block) {
        mean.iter_mut().for_each(|all| self.to_outputs(all));
        let slope = |i: usize| {
            self.slope(if self.log { mean.as_ref().expect("it is needed")[i] } else { 0.0 })
        };
        if let Some(of_sd) = gradients.sd.as_mut().filter(|_| self.log) {
            let (sd, of_mean) = sd.as_ref().zip(gradients.mean.as_ref()).expect("they are needed");
            Zip::indexed(of_sd.view_mut()).and(of_mean).for_each(|(i, _), of_sd, of_mean| {
                *of_sd += self.scale * sd[i] * of_mean;
            });
        }
        sd.into_iter().flatten().enumerate().for_each(|(i, sd)| *sd *= slope(i));
        for gradient in [gradients.mean, gradients.sd].into_iter().flatten() {
            Zip::indexed(gradient).for_each(|(i, _), value| *value *= slope(i));
        }
    }
}

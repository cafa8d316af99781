//! What a model does differently when its outputs share a basis, or their errors go together.

use super::Model;
use crate::curves::MAX_COMPONENTS;
use crate::emulator::{Emulator, error_root};
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use ndarray::ArrayView2;

/// The most sites at which paths are given the correlations between separate outputs.
const MOST_TESTED: usize = 2000;

impl Model {
    /// The emulators that have hyperparameters: those of the components, or else of the outputs.
    pub fn fitted(&self) -> &[Emulator] {
        self.curves.as_ref().map_or(&self.emulators, |curves| &curves.components)
    }

    /// The root of the correlations between the errors of outputs that have a model each, unless
    /// those are textbook models, which are independent, or are too large to be tested on each call.
    pub(super) fn error_root(&self, exec: &Exec) -> Result<Option<Matrix>> {
        let is_small = (2..=MAX_COMPONENTS).contains(&self.emulators.len())
            && self.runs.sites.nrows() <= MOST_TESTED;
        (is_small && !self.settings.is_textbook())
            .then(|| error_root(exec, &self.emulators))
            .transpose()
    }

    /// The time or place of each output, if they were given, or else the outputs' numbers if they
    /// share a basis.
    pub fn output_grid(&self, index_base: usize) -> Option<Vec<f64>> {
        let numbers = |_| (0..self.emulators.len()).map(|j| (j + index_base) as f64).collect();
        let given = self.settings.output_grid.as_ref().map(|grid| grid.iter().copied().collect());
        given.or_else(|| self.curves.as_ref().map(numbers))
    }

    /// For each output, the mean and the sd at points with this model's columns.
    pub fn means_and_sds(
        &self,
        exec: &Exec,
        points: ArrayView2<f64>,
        include_noise: bool,
    ) -> Result<Vec<(Vec<f64>, Vec<f64>)>> {
        let Some(curves) = &self.curves else {
            return self
                .emulators
                .iter()
                .map(|one| one.means_and_sds(exec, points, include_noise))
                .collect();
        };
        let [means, sds] = curves.means_and_sds(exec, points, include_noise)?;
        Ok(means
            .outer_iter()
            .zip(sds.outer_iter())
            .map(|(mean, sd)| (mean.to_vec(), sd.to_vec()))
            .collect())
    }
}

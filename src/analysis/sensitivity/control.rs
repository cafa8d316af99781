//! A control variate for sampled indices: a function like the prediction, whose indices are exact.
//!
//! It is the textbook model of the prediction at a few hundred points of the distributions. What
//! sampling gets wrong in its indices is taken off those of the prediction.

use super::Settings;
use super::exact::exact_indices;
use super::indices::Indices;
use crate::data::{Columns, Runs};
use crate::emulator::Emulator;
use crate::error::{Error, ErrorKind, Result};
use crate::fit::{FitSettings, Method, fit_one};
use crate::gp::kernel::Profile;
use crate::inputs::{Distribution, Sequence};
use crate::numeric::exec::Exec;
use ndarray::{Axis, aview1};
use std::sync::Arc;

/// The points that it is fitted to, which show too little of more than so many inputs.
const POINTS: usize = 256;
const MOST_INPUTS: usize = 32;

/// A model of the prediction, with its indices.
pub struct Control {
    pub model: Emulator,
    pub indices: Indices,
}

impl Control {
    /// The control of an emulator's prediction, if one can be fitted.
    pub fn new(
        emulator: &Emulator,
        laws: &[Distribution],
        settings: &Settings,
        exec: &Exec,
    ) -> Result<Option<Self>> {
        let fit = || {
            let points = Sequence::new(!settings.seed).draw(laws, 0..POINTS, 0)?;
            let means = emulator.means(exec, points.view())?;
            let columns = Columns { output_names: None, ..emulator.runs.columns() };
            let runs =
                Arc::new(Runs::new(points.view(), aview1(&means).insert_axis(Axis(1)), &columns)?);
            let textbook = FitSettings {
                method: Method::Ml,
                kernel: Some(Profile::Gaussian),
                starts: Some(1),
                ..FitSettings::default()
            };
            let model = fit_one(exec, (&runs, 0), &textbook)?;
            let Some(form) = model.expansion()? else { return Ok(None) };
            let indices = exact_indices(&form, laws, settings, exec)?;
            Ok((indices.variance > 0.0).then_some(Self { model, indices }))
        };
        match (laws.len() <= MOST_INPUTS).then(fit).unwrap_or(Ok(None)) {
            // The points are too few or too alike, or the values too large.
            Err(Error { kind: ErrorKind::Input | ErrorKind::Numerical, .. }) => Ok(None),
            other => other,
        }
    }
}

//! The law of the inputs that was given to the fit, which later calls take as their default.

use super::{Model, Options};
use crate::data::Input;
use crate::error::Result;
use crate::fit::FitSettings;
use crate::inputs::{Law, Spelled, Stated};
use std::borrow::Cow;

/// Refuses a law that does not suit the inputs.
pub fn check(inputs: &[Input], settings: &FitSettings) -> Result<()> {
    let distributions = &Spelled::read_all(&settings.distributions)?;
    let correlation = settings.correlation.as_ref();
    if distributions.is_empty() && correlation.is_none() {
        return Ok(());
    }
    Law::joint(inputs, &Stated { distributions, correlation, rows: None }).map(drop)
}

impl Model {
    /// The options, with the model's own distributions and correlation wherever they give none.
    pub fn with_own_law<'a>(&self, options: &'a Options) -> Result<Cow<'a, Options>> {
        let FitSettings { distributions, correlation, .. } = &self.settings;
        if options.propagate.input_sample.is_some()
            || (distributions.is_empty() && correlation.is_none())
        {
            return Ok(Cow::Borrowed(options));
        }
        let mut options = options.clone();
        let given = &mut options.sensitivity;
        let mut own = Spelled::read_all(distributions)?;
        own.retain(|(input, _)| given.distributions.iter().all(|other| other.0 != *input));
        given.distributions.extend(own);
        given.correlation = given.correlation.take().or_else(|| correlation.clone());
        Ok(Cow::Owned(options))
    }
}

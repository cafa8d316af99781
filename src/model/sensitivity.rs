//! Sensitivity analysis of a model.

use super::{Model, Options};
use crate::analysis::sensitivity::{
    Analysis, Effects, analyse, analyse_curves, curve_effects, effects,
};
use crate::curves::Curves;
use crate::error::{Result, did_you_mean, error};

impl Model {
    /// How each output's variance is shared among the inputs.
    pub fn sensitivity(&self, options: &Options) -> Result<Analysis> {
        options.check()?;
        let options = &*self.with_own_law(options)?;
        let (settings, exec) = (&options.sensitivity, options.exec());
        let mut analysis = match self.curves_to_analyse(options) {
            Some(curves) => analyse_curves((curves, &self.emulators), settings, &exec)?,
            None => analyse(&self.emulators, settings, &exec)?,
        };
        analysis.output_grid = self.output_grid(options.columns.index_base);
        analysis.warnings.extend(self.doubts());
        Ok(analysis)
    }

    /// The mean of each output along each input, and over the pair that the options name.
    pub fn effects(&self, options: &Options) -> Result<Effects> {
        options.check()?;
        let options = &*self.with_own_law(options)?;
        let pair = options.pair.as_deref().map(|names| self.find_pair(names)).transpose()?;
        match self.curves_to_analyse(options) {
            Some(curves) => curve_effects(curves, &options.sensitivity, pair, &options.exec()),
            None => effects(&self.emulators, &options.sensitivity, pair, &options.exec()),
        }
    }

    /// The curves, if all their outputs can be analysed at once, which takes independent inputs.
    fn curves_to_analyse(&self, options: &Options) -> Option<&Curves> {
        self.curves.as_deref().filter(|_| options.sensitivity.correlation.is_none())
    }

    fn find_pair(&self, names: &[String]) -> Result<[usize; 2]> {
        let known = || self.runs.inputs.iter().map(|input| input.name.as_str());
        let find = |name: &String| {
            known().position(|known| known == name).ok_or_else(|| {
                error!(
                    Option,
                    "pair names '{name}', which is not an input{}",
                    did_you_mean(name, known())
                )
            })
        };
        match names {
            [first, second] if first != second => Ok([find(first)?, find(second)?]),
            _ => Err(error!(Option, "pair must be the names of two different inputs")),
        }
    }
}

//! The distributions of a model's outputs.

use super::{Model, Options};
use crate::analysis::propagate::{self, Propagated, Request, Tail};
use crate::analysis::sensitivity::doubts_about;
use crate::analysis::suggest::named_outputs;
use crate::emulator::Emulator;
use crate::error::{Result, brief};
use crate::inputs::{Law, Stated};

/// The distributions of some outputs.
#[derive(Clone, Debug)]
pub struct Propagation {
    /// The law of the inputs that was assumed.
    pub law: Law,
    /// The probabilities of the quantiles.
    pub probabilities: Vec<f64>,
    /// The name and the distribution of each output that was asked for.
    pub outputs: Vec<(String, Propagated)>,
    /// Whether any of them includes noise.
    pub is_noisy: bool,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
}

fn request<'a>(law: &'a Law, probabilities: &'a [f64], options: &Options) -> Request<'a> {
    Request {
        law,
        probabilities,
        threshold: options.suggest.threshold,
        include_noise: options.include_noise,
        level: options.sensitivity.level,
        tolerance: options.propagate.tolerance,
        samples: options.sensitivity.samples,
        seed: options.seed,
    }
}

impl Model {
    /// What the options say of the inputs' law.
    pub(super) fn stated<'a>(&self, options: &'a Options) -> Result<Stated<'a>> {
        let rows = options.propagate.input_sample.as_ref();
        let rows =
            rows.map(|rows| self.runs.conform_option("input_sample", rows, &options.columns));
        Ok(Stated { rows: rows.transpose()?, ..options.sensitivity.stated() })
    }

    /// The sides of the options' threshold for one emulator, as [`Self::propagate`] finds them.
    pub(super) fn tail_of(
        emulator: &Emulator,
        law: &Law,
        options: &Options,
    ) -> Result<Option<Tail>> {
        propagate::tail(&options.exec(), emulator, &request(law, &[], options))
    }

    /// The distribution of each output, when the inputs follow the law in the options.
    pub fn propagate(&self, options: &Options) -> Result<Propagation> {
        options.check()?;
        let options = &*self.with_own_law(options)?;
        let (exec, stated) = (options.exec(), self.stated(options)?);
        let (law, probabilities) =
            (Law::joint(&self.runs.inputs, &stated)?, options.propagate.wanted()?);
        let request = request(&law, &probabilities, options);
        // Runs that were chosen along a threshold are dependent, and say nothing against a stated law.
        let mut warnings = doubts_about(&self.runs, &law, stated.distributions.is_empty())?;
        warnings.extend(self.doubts());
        let rarest = probabilities.iter().map(|p| p.min(1.0 - p)).fold(1.0, f64::min);
        if let Some(rows) =
            law.rows().map(|rows| rows.nrows()).filter(|&rows| rarest * (rows as f64) < 1.0)
        {
            warnings.push(format!(
                "the {rows} rows of input_sample cannot show a tail of {}: that quantile and its \
                 interval stop at the most extreme row",
                brief(rarest, 1.0)
            ));
        }
        let (mut outputs, mut is_noisy) = (Vec::new(), false);
        for emulator in named_outputs(&self.emulators, options.suggest.outputs.as_deref())? {
            let mut own = propagate::propagate(&exec, emulator, &request)?;
            let is_trap = |value: f64| self.log_hides(emulator, value);
            let mut marks = own.quantiles.iter().map(|one| one.value).chain(request.threshold);
            if marks.any(is_trap) {
                let plain =
                    propagate::propagate(&exec, &self.without_log(&exec, emulator)?, &request)?;
                let kept =
                    own.quantiles.iter().map(|one| one.value).filter(|&value| !is_trap(value));
                let next = kept.fold(f64::INFINITY, f64::min);
                for (own, mut plain) in own
                    .quantiles
                    .iter_mut()
                    .zip(plain.quantiles)
                    .filter(|pair| is_trap(pair.0.value))
                {
                    (plain.value, plain.lower) = (plain.value.min(next), plain.lower.min(next));
                    *own = plain;
                }
                if request.threshold.is_some_and(is_trap) {
                    (own.tail, own.curve) = (plain.tail, plain.curve);
                }
                warnings.push(format!(
                    "the tail of '{}' that lies under every run comes from a fit without the log \
                     scale, which would deny that it can reach 0: if it cannot, fit with transform=log",
                    emulator.name()
                ));
            }
            is_noisy |= options.include_noise && emulator.surrogate.typical_noise() > 0.0;
            outputs.push((emulator.name().to_string(), own));
        }
        Ok(Propagation { law, probabilities, outputs, is_noisy, warnings })
    }
}

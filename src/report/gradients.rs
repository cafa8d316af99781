//! What the reports add about gradients.

use super::{INPUTS, Report};
use crate::emulator::Emulator;
use crate::error::counted;
use crate::model::Model;
use crate::surrogate::Kind;

/// The number of derivatives that an emulator rests on.
fn count(emulator: &Emulator) -> usize {
    let Kind::Enhanced(enhanced) = emulator.surrogate.kind() else { return 0 };
    enhanced.observations.along.iter().flatten().count()
}

/// The sd of the noise on the derivatives in each input, at the middle of the runs; NaN where the
/// emulator has none.
fn noise_sds(emulator: &Emulator) -> Vec<f64> {
    let (inputs, response) = (&emulator.runs.inputs, emulator.response);
    let mut sds = vec![f64::NAN; inputs.len()];
    let Kind::Enhanced(enhanced) = emulator.surrogate.kind() else { return sds };
    let (process, estimates) = enhanced.members().swap_remove(0);
    let middle = ndarray::Array1::from_iter(inputs.iter().map(|input| input.centre()));
    for (m, factor) in process.part().factors.iter().enumerate() {
        if enhanced.observations.along.contains(&Some(m)) {
            let slope = response.slope(response.output(0.0)) * factor.slope(middle[factor.input]);
            sds[factor.input] = slope * (estimates.fitted_variance * process.noises[m]).sqrt();
        }
    }
    sds
}

/// Adds what each output's model makes of the gradients, if any were given.
pub fn describe(report: &mut Report, model: &Model) {
    if model.settings.gradients.is_some() && model.curves.is_none() {
        report.scalars("gradient_count", model.emulators.iter().map(|one| count(one) as f64));
        report.by_output("gradient_noise_sd", INPUTS, model.emulators.iter().map(noise_sds));
    }
}

/// A line about the derivatives that an emulator rests on, if there are any.
pub fn summary(emulator: &Emulator) -> Option<String> {
    let count = count(emulator);
    (count > 0).then(|| format!("  It rests on {} as well.", counted(count, "derivative")))
}

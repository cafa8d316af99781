//! The indices of every output of a model, by the route that suits it.

use super::dependent::dependent_indices;
use super::exact::exact_indices;
use super::indices::Indices;
use super::inputs::prepare;
use super::intervals::{Interval, Intervals, intervals};
use super::sampling::sampled_indices;
use super::{Overall, Route, Settings};
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::inputs::Law;
use crate::numeric::exec::Exec;
use crate::surrogate::Expansion;

/// The error of integration that earns a warning.
const NOTABLE_ERROR: f64 = 0.02;

/// The sizes of output for which squares of the coefficients, and their rounding errors, fit.
const SCALES: std::ops::Range<f64> = 1e-120..1e120;

/// The analysis of one output.
#[derive(Clone, Debug)]
pub struct OutputAnalysis {
    /// The indices of the prediction.
    pub indices: Indices,
    /// The route that was taken: never [`Route::Auto`].
    pub route: Route,
    /// Where the simulator's own indices may lie, if that was asked.
    pub intervals: Option<Intervals>,
}

/// The analysis of a model.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// One for each output.
    pub outputs: Vec<OutputAnalysis>,
    /// The indices of all the outputs together.
    pub overall: Overall,
    /// The time or place of each output, if they are those of a curve.
    pub output_grid: Option<Vec<f64>>,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
}

/// Refuses an output whose variance doubles cannot hold.
pub(super) fn check_scale(emulator: &Emulator) -> Result<()> {
    let (name, scale) = (emulator.name(), emulator.response.scale);
    ensure!(
        SCALES.contains(&scale) || emulator.is_constant(),
        Input,
        "output '{name}' varies by about {scale:.0e}, so its variance is near the limits of \
         double precision: rescale it"
    );
    Ok(())
}

/// The prediction as a sum of products, unless the route is to be sampling.
pub(super) fn exact_form(emulator: &Emulator, route: Route) -> Result<Option<Expansion<'_>>> {
    let form = if route == Route::Sampling { None } else { emulator.expansion()? };
    ensure!(
        form.is_some() || route != Route::Exact,
        Unsupported,
        "the exact route needs a product kernel, no log of the output and the exact solver: use \
         route 'auto' or 'sampling', or fit with kernel_form=product and transform=none"
    );
    Ok(form)
}

fn analyse_output(
    emulator: &Emulator,
    laws: &Law,
    settings: &Settings,
    exec: &Exec,
) -> Result<OutputAnalysis> {
    check_scale(emulator)?;
    if let Some(copula) = laws.copula() {
        let indices = dependent_indices(emulator, (laws, copula), settings, exec)?;
        return Ok(OutputAnalysis { indices, route: Route::Sampling, intervals: None });
    }
    let (indices, route) = match exact_form(emulator, settings.route)? {
        Some(form) => (exact_indices(&form, laws, settings, exec)?, Route::Exact),
        None => (sampled_indices(emulator, laws, settings, exec)?, Route::Sampling),
    };
    let intervals = match (settings.intervals, indices.variance > 0.0) {
        (false, _) => None,
        (true, true) => Some(intervals(emulator, laws, &indices, settings, exec)?),
        (true, false) => {
            let unknown = Interval { lower: f64::NAN, upper: f64::NAN };
            let unknown = vec![unknown; laws.len() + settings.groups.len()];
            Some(Intervals { main: unknown.clone(), total: unknown, unresolved: f64::NAN })
        }
    };
    Ok(OutputAnalysis { indices, route, intervals })
}

/// The indices of each emulator. All belong to one table of runs, in the order of its outputs.
pub fn analyse(emulators: &[Emulator], settings: &Settings, exec: &Exec) -> Result<Analysis> {
    let runs = &*emulators[0].runs;
    let (laws, warnings) = prepare(runs, settings)?;
    let outputs = emulators.iter().map(|emulator| analyse_output(emulator, &laws, settings, exec));
    conclude(runs, outputs.collect::<Result<_>>()?, warnings)
}

/// The analysis of some outputs, with what is to be said of their indices.
pub(super) fn conclude(
    runs: &Runs,
    outputs: Vec<OutputAnalysis>,
    mut warnings: Vec<String>,
) -> Result<Analysis> {
    /// The outputs that get a warning each.
    const NAMED: usize = 5;
    let before = warnings.len();
    ensure!(
        outputs.iter().any(|output| output.indices.variance > 0.0),
        Input,
        "there is no variance to share: the prediction is constant under these distributions{}",
        warnings.iter().map(|warning| format!("; {warning}")).collect::<String>()
    );
    for (name, OutputAnalysis { indices, route, .. }) in runs.outputs.iter().zip(&outputs) {
        if indices.variance == 0.0 {
            warnings
                .push(format!("output '{name}' has no variance to share, so its indices are NaN"));
        } else if indices.error > NOTABLE_ERROR {
            let cause = match route {
                Route::Sampling => "raise 'samples'",
                _ => "the prediction changes too quickly to be integrated more closely",
            };
            warnings.push(format!(
                "the indices of output '{name}' may be off by {:.2}: {cause}",
                indices.error
            ));
        }
    }
    if let Some(others) = warnings.len().checked_sub(before + NAMED).filter(|&others| others > 1) {
        warnings.truncate(before + NAMED);
        warnings.push(format!(
            "{others} more outputs have no variance to share, or indices that may be off"
        ));
    }
    Ok(Analysis { overall: Overall::new(&outputs), output_grid: None, outputs, warnings })
}

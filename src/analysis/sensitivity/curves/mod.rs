//! The indices and effects of outputs that share a basis, for about the cost of its components.

mod effects;
mod exact;
mod intervals;

use super::analysis::{check_scale, conclude};
use super::inputs::prepare;
use super::sampling::sampled_curve_indices;
use super::{Analysis, OutputAnalysis, Route, Settings};
use crate::curves::Curves;
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::numeric::exec::Exec;
pub use effects::curve_effects;

/// [`super::analyse`] of the `emulators` of some curves, under independent inputs.
pub fn analyse_curves(
    (curves, emulators): (&Curves, &[Emulator]),
    settings: &Settings,
    exec: &Exec,
) -> Result<Analysis> {
    let Settings { route, intervals, .. } = *settings;
    let (laws, warnings) = prepare(&curves.runs, settings)?;
    emulators.iter().try_for_each(check_scale)?;
    let exact = if route == Route::Sampling {
        None
    } else {
        exact::indices(curves, &laws, settings, exec)?
    };
    ensure!(
        exact.is_some() || route != Route::Exact,
        Unsupported,
        "the exact route needs components with product kernels, no log and the exact solver: use \
         route 'auto' or 'sampling', or fit with kernel_form=product and transform=none"
    );
    let route = if exact.is_some() { Route::Exact } else { Route::Sampling };
    let indices = exact
        .map_or_else(|| sampled_curve_indices((curves, emulators), &laws, settings, exec), Ok)?;
    let each =
        indices.into_iter().map(|indices| OutputAnalysis { indices, route, intervals: None });
    let mut analysis = conclude(&curves.runs, each.collect(), warnings)?;
    if intervals {
        intervals::add(&mut analysis, (curves, emulators), (&laws, settings), exec)?;
    }
    Ok(analysis)
}

//! Sensitivity analysis.

use super::guard::gp_status;
use super::model::{gp_model, report_on};
use super::options::gp_options;
use super::report::gp_report;
use crate::options::Call;
use crate::report::{effects, sensitivity};

/// Shares each output's variance among the inputs. Reports the Sobol indices "main" and
/// "total", "output_mean", "output_variance" and a ranked "table"; options add pairs, Shapley
/// effects, groups and intervals.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_sensitivity(
    model: *const gp_model,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe { report_on(model, (options, Call::Sensitivity), out, sensitivity) }
}

/// Averages each output over all inputs but one. Reports "input", "x", "effect", "effect_lower" and
/// "effect_upper", with a row for each point of each curve; the option "pair" adds a "surface".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_effects(
    model: *const gp_model,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe { report_on(model, (options, Call::Effects), out, effects) }
}

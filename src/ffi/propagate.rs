//! The distribution of the outputs.

use super::guard::gp_status;
use super::model::{gp_model, report_on};
use super::options::gp_options;
use super::report::gp_report;
use crate::options::Call;
use crate::report::propagate;

/// The distribution of each output under that of the inputs. Reports "output_mean", "output_sd",
/// "quantiles", "histogram" and, given a "threshold", the probabilities "below" and "above" it. Each
/// has "_lower" and "_upper" ends, which hold the emulator's uncertainty and the error of sampling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_propagate(
    model: *const gp_model,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe { report_on(model, (options, Call::Propagate), out, propagate) }
}

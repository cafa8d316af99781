//! Calibration to measurements.

use super::guard::gp_status;
use super::model::{gp_model, report_on};
use super::options::gp_options;
use super::pointers::gp_matrix;
use super::report::gp_report;
use crate::options::Call;
use crate::report::calibrate;

/// Infers the inputs that explain some experiments, a row of x and of y for each. x holds the inputs
/// that the experimenter set, named by "input_names", and may have no columns. NaN in y was not
/// measured. Reports the "draws", "posterior_mean" with "posterior_lower" and "posterior_upper",
/// "not_ruled_out" and, at "points", the real system's "prediction" with its "_lower" and "_upper".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_calibrate(
    model: *const gp_model,
    x: gp_matrix,
    y: gp_matrix,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe {
        report_on(model, (options, Call::Calibrate), out, |model, options| {
            calibrate(model, x.view("x")?, y.view("y")?, options)
        })
    }
}

//! Making, describing, checking and storing models.

use super::guard::{gp_status, guard};
use super::options::{for_call, gp_options};
use super::pointers::{self, borrow, free, give, gp_matrix, slice, text, write};
use super::report::gp_report;
use crate::error::{Result, did_you_mean, error};
use crate::model::{Model, Options};
use crate::options::Call;
use crate::report::{self, Report};
use libc::{c_char, size_t};

/// A fitted emulator. It never changes, so any number of threads may share one.
pub struct gp_model(pub(super) Model);

/// The body of an export that makes a report from a model and options.
pub(super) unsafe fn report_on(
    model: *const gp_model,
    (options, call): (*const gp_options, Call),
    out: *mut *mut gp_report,
    make: impl FnOnce(&Model, &Options) -> Result<Report>,
) -> gp_status {
    guard(|| unsafe {
        give(out, || {
            let (model, options) = (&borrow("model", model)?.0, for_call(options, call)?);
            make(model.at_fidelity(options)?, options).map(gp_report::from)
        })
    })
}

/// Fits a model. x has a row for each run and a column for each input, and y a column for each
/// output. Both are copied. On any failure of a call that has an `out`, `*out` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_fit(
    x: gp_matrix,
    y: gp_matrix,
    options: *const gp_options,
    out: *mut *mut gp_model,
) -> gp_status {
    guard(|| unsafe {
        give(out, || {
            Model::fit(x.view("x")?, y.view("y")?, for_call(options, Call::Fit)?).map(gp_model)
        })
    })
}

/// Frees a model. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_free(model: *mut gp_model) {
    unsafe { free(model) }
}

/// The number of inputs, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_input_count(model: *const gp_model) -> size_t {
    unsafe { model.as_ref() }.map_or(0, |model| model.0.runs.inputs.len())
}

/// The number of outputs, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_output_count(model: *const gp_model) -> size_t {
    unsafe { model.as_ref() }.map_or(0, |model| model.0.emulators.len())
}

/// Gives the code that stands for a named level in points. Inputs are counted from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_level_code(
    model: *const gp_model,
    input: size_t,
    level: *const c_char,
    code: *mut f64,
) -> gp_status {
    guard(|| unsafe {
        let (inputs, level) = (&borrow("model", model)?.0.runs.inputs, text("level", level)?);
        let count = inputs.len();
        let input = inputs.get(input).ok_or_else(|| {
            error!(Input, "there is no input {input}: the model has {count}, counted from 0")
        })?;
        let found = input.levels.iter().position(|known| known == level).ok_or_else(|| {
            let hint = did_you_mean(level, input.levels.iter().map(String::as_str));
            error!(Input, "input '{}' has no level '{level}'{hint}", input.name)
        })?;
        write("code", code, found as f64)
    })
}

/// Reports what was fitted: a "summary" in words, the fit's "warnings", and the hyperparameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_describe(
    model: *const gp_model,
    out: *mut *mut gp_report,
) -> gp_status {
    guard(|| unsafe { give(out, || Ok(report::describe(&borrow("model", model)?.0).into())) })
}

/// Reports the runs that the model was fitted to, as "x" and "y".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_runs(model: *const gp_model, out: *mut *mut gp_report) -> gp_status {
    guard(|| unsafe { give(out, || report::runs(&borrow("model", model)?.0).map(gp_report::from)) })
}

/// Works out "minus_two_log_likelihood" afresh, with its "likelihood_gradient" in the log length
/// scales.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_likelihood(
    model: *const gp_model,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe { report_on(model, (options, Call::Likelihood), out, report::likelihood) }
}

/// Predicts each run from the runs at the other points, in closed form. Reports "observed", "mean",
/// "sd" and "standardized_error" for each run; "rmse", "q2", "coverage" and "worst_runs"; and a
/// "table" of the scores.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_leave_one_out(
    model: *const gp_model,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe { report_on(model, (options, Call::LeaveOneOut), out, report::leave_one_out) }
}

/// Predicts each fold of the runs from a fresh fit to the others, keeping repeats and sweeps
/// together. Reports as gp_leave_one_out does, with the "fold" of each run and "kept_together".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_cross_validate(
    model: *const gp_model,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe { report_on(model, (options, Call::CrossValidate), out, report::cross_validate) }
}

/// Predicts runs that were held out, and reports as gp_leave_one_out does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_validate(
    model: *const gp_model,
    x: gp_matrix,
    y: gp_matrix,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe {
        report_on(model, (options, Call::Validate), out, |model, options| {
            report::validate(model, x.view("x")?, y.view("y")?, options)
        })
    }
}

/// Saves a model. A failure leaves any old file whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_save(model: *const gp_model, path: *const c_char) -> gp_status {
    guard(|| unsafe { borrow("model", model)?.0.save(pointers::path(path)?) })
}

/// Loads a model that any language saved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_load(path: *const c_char, out: *mut *mut gp_model) -> gp_status {
    guard(|| unsafe { give(out, || Model::load(pointers::path(path)?).map(gp_model)) })
}

/// Gives the contents of the model's file. Free them with gp_bytes_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_to_bytes(
    model: *const gp_model,
    bytes: *mut *mut u8,
    size: *mut size_t,
) -> gp_status {
    guard(|| unsafe {
        write("bytes", bytes, std::ptr::null_mut())?;
        write("size", size, 0)?;
        let contents = borrow("model", model)?.0.to_bytes()?.into_boxed_slice();
        write("size", size, contents.len())?;
        write("bytes", bytes, Box::into_raw(contents).cast())
    })
}

/// Frees what gp_to_bytes gave. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_bytes_free(bytes: *mut u8, size: size_t) {
    unsafe { free(std::ptr::slice_from_raw_parts_mut(bytes, size)) }
}

/// Makes a model from the contents of its file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_from_bytes(
    bytes: *const u8,
    size: size_t,
    out: *mut *mut gp_model,
) -> gp_status {
    guard(|| unsafe { give(out, || Model::from_bytes(slice("bytes", bytes, size)?).map(gp_model)) })
}

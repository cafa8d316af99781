//! Options.

use super::guard::{gp_status, guard};
use super::pointers::{borrow_mut, free, give, gp_matrix, slice, text, texts};
use super::report::gp_report;
use crate::error::Result;
use crate::model::Options;
use crate::options::{Call, NamedOptions, Value};
use libc::{c_char, c_int, c_void, size_t};
use ndarray::{Axis, aview1};
use std::sync::{Arc, LazyLock};

/// Options by name, listed in docs/options.md. Wherever a call takes options, NULL means the
/// defaults.
pub struct gp_options(NamedOptions);

/// Takes the share of the work that is done, from 0 to 1, and returns non-zero to cancel. It runs
/// only on the calling thread, at most every 20 ms, and must not unwind or longjmp.
pub type gp_progress = Option<unsafe extern "C" fn(fraction: f64, data: *mut c_void) -> c_int>;

/// The options of a call, which must take all that have been set.
#[inline]
pub(super) unsafe fn for_call<'a>(options: *const gp_options, call: Call) -> Result<&'a Options> {
    static DEFAULTS: LazyLock<Options> = LazyLock::new(Options::default);
    unsafe { options.as_ref() }.map_or(Ok(&DEFAULTS), |options| options.0.for_call(call))
}

unsafe fn change(
    options: *mut gp_options,
    body: impl FnOnce(&mut NamedOptions) -> Result<()>,
) -> gp_status {
    guard(|| body(&mut unsafe { borrow_mut("options", options) }?.0))
}

unsafe fn set(
    options: *mut gp_options,
    name: *const c_char,
    value: impl FnOnce() -> Result<Value>,
) -> gp_status {
    unsafe { change(options, |options| options.set(text("name", name)?, value()?)) }
}

/// New options, all at their defaults. Free them with gp_options_free.
#[unsafe(no_mangle)]
pub extern "C" fn gp_options_new() -> *mut gp_options {
    Box::into_raw(Box::new(gp_options(NamedOptions::default())))
}

/// A copy of options that can be changed apart from them. Free it with gp_options_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_copy(options: *const gp_options) -> *mut gp_options {
    let copy = unsafe { options.as_ref() }.map(|options| options.0.clone());
    Box::into_raw(Box::new(gp_options(copy.unwrap_or_default())))
}

/// Frees options. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_free(options: *mut gp_options) {
    unsafe { free(options) }
}

/// Sets an option to an integer, which also passes for a real or for a vector of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_int(
    options: *mut gp_options,
    name: *const c_char,
    value: i64,
) -> gp_status {
    unsafe { set(options, name, || Ok(Value::Integer(value))) }
}

/// Sets an option to a real. A whole one also passes for an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_real(
    options: *mut gp_options,
    name: *const c_char,
    value: f64,
) -> gp_status {
    unsafe { gp_options_set_reals(options, name, &raw const value, 1) }
}

/// Sets an option to a copy of a vector. Rows of trend_powers and length_scale_bounds come one
/// after another, as do the outputs in an option that has values for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_reals(
    options: *mut gp_options,
    name: *const c_char,
    values: *const f64,
    count: size_t,
) -> gp_status {
    let column = || {
        crate::data::copy(aview1(unsafe { slice("values", values, count) }?).insert_axis(Axis(1)))
    };
    unsafe { set(options, name, || column().map(Value::Numbers)) }
}

/// Sets an option to a copy of a matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_matrix(
    options: *mut gp_options,
    name: *const c_char,
    values: gp_matrix,
) -> gp_status {
    unsafe { set(options, name, || crate::data::copy(values.view("values")?).map(Value::Numbers)) }
}

/// Sets an option to a string, which also passes for a list of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_string(
    options: *mut gp_options,
    name: *const c_char,
    value: *const c_char,
) -> gp_status {
    unsafe { gp_options_set_strings(options, name, &raw const value, 1) }
}

/// Sets an option to a copy of a list of strings in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_strings(
    options: *mut gp_options,
    name: *const c_char,
    values: *const *const c_char,
    count: size_t,
) -> gp_status {
    unsafe { set(options, name, || texts("value", values, count).map(Value::Strings)) }
}

/// Sets the distribution of an input, counted from 0. docs/sensitivity.md lists the kinds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_distribution(
    options: *mut gp_options,
    input: size_t,
    kind: *const c_char,
    parameters: *const f64,
    count: size_t,
) -> gp_status {
    unsafe {
        change(options, |options| {
            options.set_distribution(
                input,
                text("kind", kind)?,
                slice("parameters", parameters, count)?,
            )
        })
    }
}

/// Says that a column of x, counted from 0, holds the codes 0, 1, ... of these levels. Without it,
/// a categorical input of a fitted model takes the model's own codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_levels(
    options: *mut gp_options,
    column: size_t,
    levels: *const *const c_char,
    count: size_t,
) -> gp_status {
    unsafe {
        change(options, |options| options.set_levels(column, texts("a level", levels, count)?))
    }
}

/// Adds a named group of inputs, counted from 0, for gp_sensitivity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_add_group(
    options: *mut gp_options,
    name: *const c_char,
    inputs: *const size_t,
    count: size_t,
) -> gp_status {
    unsafe {
        change(options, |options| {
            options.add_group(text("name", name)?.into(), slice("inputs", inputs, count)?.into())
        })
    }
}

/// Sets the progress callback, or clears it with NULL. `data` is passed to it as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_set_progress(
    options: *mut gp_options,
    callback: gp_progress,
    data: *mut c_void,
) -> gp_status {
    // The address crosses threads only as a number: the callback runs on the thread of the call.
    let address = data.expose_provenance();
    let progress = callback.map(|callback| {
        Arc::new(move |fraction| unsafe {
            callback(fraction, std::ptr::with_exposed_provenance_mut(address)) != 0
        }) as _
    });
    unsafe { change(options, |options| options.set_progress(progress)) }
}

/// Lists every option, in the strings "name", "calls", "type", "default" and "help".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_options_list(out: *mut *mut gp_report) -> gp_status {
    guard(|| unsafe { give(out, || Ok(crate::report::options().into())) })
}

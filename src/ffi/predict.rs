//! What a model says at new points. Results go in the caller's arrays.

use super::guard::{gp_status, guard};
use super::model::gp_model;
use super::options::{for_call, gp_options};
use super::pointers::{borrow, gp_matrix, optional_results, results};
use crate::error::Result;
use crate::model::{Model, Options, Predictions};
use crate::options::Call;
use libc::size_t;
use ndarray::ArrayView2;
use std::ptr::null_mut;

/// The body of an export that takes a model, points and options. `body` also gets the number of
/// outputs.
#[inline]
unsafe fn at_points(
    (model, x): (*const gp_model, gp_matrix),
    (options, call): (*const gp_options, Call),
    body: impl FnOnce(&Model, ArrayView2<f64>, &Options, usize) -> Result<()>,
) -> gp_status {
    guard(|| unsafe {
        let (model, x, options) =
            (&borrow("model", model)?.0, x.view("x")?, for_call(options, call)?);
        body(model.at_fidelity(options)?, x, options, model.emulators.len())
    })
}

/// Predicts at the rows of x. `mean` and `sd` hold rows x outputs values, one output after
/// another; either may be NULL. The means of a few points take no allocation, lock or thread.
/// Nor does the sd at one point, up to 2,000 runs with no basis, once the model has given any sd.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_predict(
    model: *const gp_model,
    x: gp_matrix,
    options: *const gp_options,
    mean: *mut f64,
    sd: *mut f64,
) -> gp_status {
    unsafe { gp_predict_gradient(model, x, options, mean, sd, null_mut(), null_mut()) }
}

/// gp_predict, with gradients. That of point i in input k for output o is at
/// `i + rows * (k + inputs * o)`, and is 0 for a categorical input. Any result may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_predict_gradient(
    model: *const gp_model,
    x: gp_matrix,
    options: *const gp_options,
    mean: *mut f64,
    sd: *mut f64,
    mean_gradient: *mut f64,
    sd_gradient: *mut f64,
) -> gp_status {
    unsafe {
        at_points((model, x), (options, Call::Predict), |model, x, options, outputs| {
            let values = [x.nrows(), outputs];
            let gradients = [x.nrows(), model.runs.inputs.len(), outputs];
            let out = Predictions {
                mean: optional_results("mean", mean, &values)?,
                sd: optional_results("sd", sd, &values)?,
                mean_gradient: optional_results("mean_gradient", mean_gradient, &gradients)?,
                sd_gradient: optional_results("sd_gradient", sd_gradient, &gradients)?,
            };
            model.predict_in_range(x, options, out)
        })
    }
}

/// gp_predict, with the ends of the central interval at the option "level". None may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_predict_interval(
    model: *const gp_model,
    x: gp_matrix,
    options: *const gp_options,
    mean: *mut f64,
    sd: *mut f64,
    lower: *mut f64,
    upper: *mut f64,
) -> gp_status {
    unsafe {
        at_points((model, x), (options, Call::Predict), |model, x, options, outputs| {
            let room = |name, pointer| results(name, pointer, &[x.nrows(), outputs]);
            model.predict_interval(
                x,
                options,
                [
                    room("mean", mean)?,
                    room("sd", sd)?,
                    room("lower", lower)?,
                    room("upper", upper)?,
                ],
            )
        })
    }
}

/// Writes the covariance among the rows of x: rows x rows values for each output in turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_covariance(
    model: *const gp_model,
    x: gp_matrix,
    options: *const gp_options,
    covariance: *mut f64,
) -> gp_status {
    unsafe {
        at_points((model, x), (options, Call::Predict), |model, x, options, outputs| {
            model.covariance(
                x,
                options,
                results("covariance", covariance, &[x.nrows(), x.nrows(), outputs])?,
            )
        })
    }
}

/// Draws `count` sample paths through the rows of x. Point i of path p for output o is at
/// `i + rows * (p + count * o)`. The same "seed" gives the same paths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_simulate(
    model: *const gp_model,
    x: gp_matrix,
    count: size_t,
    options: *const gp_options,
    paths: *mut f64,
) -> gp_status {
    unsafe {
        at_points((model, x), (options, Call::Simulate), |model, x, options, outputs| {
            model.simulate(
                x,
                count,
                options,
                results("paths", paths, &[x.nrows(), count, outputs])?,
            )
        })
    }
}

/// Writes 1 for each row of x that lies outside the range of the runs in some input, and 0 for the
/// rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_outside(
    model: *const gp_model,
    x: gp_matrix,
    options: *const gp_options,
    outside: *mut i32,
) -> gp_status {
    unsafe {
        at_points((model, x), (options, Call::Predict), |model, x, options, _| {
            let out = results("outside", outside, &[x.nrows()])?;
            out.iter_mut()
                .zip(model.outside(x, options)?)
                .for_each(|(out, outside)| *out = outside.into());
            Ok(())
        })
    }
}

//! Figures.

use super::guard::{gp_status, guard};
use super::model::{gp_model, report_on};
use super::options::{for_call, gp_options};
use super::pointers::{borrow, give, slice};
use super::report::{copy_entries, gp_entry, gp_report};
use crate::options::Call;
use crate::plot;
use libc::size_t;

/// Works out the figure of a report, as a report of panels and layers that docs/plots.md lays out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_plot(
    report: *const gp_report,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    guard(|| unsafe {
        give(out, || {
            let report = copy_entries(&borrow("report", report)?.entries())?;
            plot::plot(&report, for_call(options, Call::Plot)?).map(gp_report::from)
        })
    })
}

/// As gp_plot, from copies of a report's entries that the caller has kept. Their labels are not
/// read, and an array may have any shape that keeps its values in order, column after column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_plot_entries(
    entries: *const gp_entry,
    count: size_t,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    guard(|| unsafe {
        give(out, || {
            let report = copy_entries(slice("entries", entries, count)?)?;
            plot::plot(&report, for_call(options, Call::Plot)?).map(gp_report::from)
        })
    })
}

/// Works out the figure of the prediction "along" one input or two, with the others held.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_plot_slice(
    model: *const gp_model,
    options: *const gp_options,
    out: *mut *mut gp_report,
) -> gp_status {
    unsafe { report_on(model, (options, Call::PlotSlice), out, plot::slice) }
}

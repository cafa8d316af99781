//! Reports.

use super::guard::{c_string, gp_status, guard};
use super::pointers::{borrow, free, gp_matrix, text, texts, write};
use crate::error::{Result, did_you_mean, error};
use crate::report::{Report, Value};
use libc::{c_char, size_t};
use ndarray::Array2;
use std::ffi::CString;
use std::ptr::null;

enum Contents {
    Array(Array2<f64>, [Option<CString>; 2]),
    Strings { pointers: Vec<*const c_char>, _owned: Vec<CString> },
}

/// Named arrays and lists of strings. What is read from a report lives as long as the report.
/// A report about a model has the strings "input_names", "output_names" and "warnings".
pub struct gp_report(Vec<(CString, Contents)>);

/// One entry of a report: either an array or a list of strings.
#[repr(C)]
pub struct gp_entry {
    /// Its name.
    pub name: *const c_char,
    /// Non-zero for an array, and zero for strings.
    pub is_array: i32,
    /// The array.
    pub array: gp_matrix,
    /// The name of the entry whose strings label the array's rows, or NULL.
    pub row_labels: *const c_char,
    /// The name of the entry whose strings label the array's columns, or NULL.
    pub col_labels: *const c_char,
    /// The strings, in UTF-8.
    pub strings: *const *const c_char,
    /// The number of strings.
    pub string_count: size_t,
}

impl From<Report> for gp_report {
    fn from(report: Report) -> Self {
        let contents = |value| match value {
            Value::Array(values, labels) => {
                Contents::Array(values, labels.map(|label| label.map(c_string)))
            }
            Value::Strings(strings) => {
                let owned: Vec<CString> = strings.iter().map(|string| c_string(string)).collect();
                Contents::Strings {
                    pointers: owned.iter().map(|string| string.as_ptr()).collect(),
                    _owned: owned,
                }
            }
        };
        Self(
            report
                .entries
                .into_iter()
                .map(|(name, value)| (c_string(&name), contents(value)))
                .collect(),
        )
    }
}

impl gp_report {
    pub(super) fn entries(&self) -> Vec<gp_entry> {
        self.0.iter().map(gp_entry::new).collect()
    }
}

/// A report with the names and contents of some entries.
pub(super) unsafe fn copy_entries(entries: &[gp_entry]) -> Result<Report> {
    let copy = |entry: &gp_entry| unsafe {
        let name = text("the name of an entry", entry.name)?;
        let value = match entry.is_array {
            0 => Value::Strings(texts(name, entry.strings, entry.string_count)?),
            // Hosts hold an array column after column, which is also how a plot reads it.
            _ => Value::Array(
                crate::data::copy(entry.array.view(name)?.t())?.reversed_axes(),
                [None; 2],
            ),
        };
        Ok((name.to_owned(), value))
    };
    Ok(Report { entries: entries.iter().map(copy).collect::<Result<_>>()? })
}

impl gp_entry {
    fn new((name, contents): &(CString, Contents)) -> Self {
        let name = name.as_ptr();
        let array = gp_matrix { data: null(), rows: 0, cols: 0, row_stride: 0, col_stride: 0 };
        let empty = Self {
            name,
            is_array: 0,
            array,
            row_labels: null(),
            col_labels: null(),
            strings: null(),
            string_count: 0,
        };
        match contents {
            Contents::Strings { pointers, .. } => {
                Self { strings: pointers.as_ptr(), string_count: pointers.len(), ..empty }
            }
            Contents::Array(values, labels) => {
                let [row_labels, col_labels] = labels
                    .each_ref()
                    .map(|label| label.as_ref().map_or(null(), |label| label.as_ptr()));
                Self { is_array: 1, array: gp_matrix::of(values), row_labels, col_labels, ..empty }
            }
        }
    }
}

unsafe fn find(report: *const gp_report, name: *const c_char, array: bool) -> Result<gp_entry> {
    let (report, name) = unsafe { (borrow("report", report)?, text("name", name)?) };
    let entries =
        report.0.iter().filter(|(_, contents)| matches!(contents, Contents::Array(..)) == array);
    entries
        .clone()
        .find(|(own, _)| own.as_bytes() == name.as_bytes())
        .map(gp_entry::new)
        .ok_or_else(|| {
            let kind = if array { "array" } else { "strings" };
            let names = entries.flat_map(|(name, _)| name.to_str());
            error!(Input, "the report has no {kind} '{name}'{}", did_you_mean(name, names))
        })
}

/// Reads an array by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_report_array(
    report: *const gp_report,
    name: *const c_char,
    out: *mut gp_matrix,
) -> gp_status {
    guard(|| unsafe { write("out", out, find(report, name, true)?.array) })
}

/// Reads a list of strings by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_report_strings(
    report: *const gp_report,
    name: *const c_char,
    out: *mut *const *const c_char,
    count: *mut size_t,
) -> gp_status {
    guard(|| unsafe {
        let entry = find(report, name, false)?;
        write("out", out, entry.strings)?;
        write("count", count, entry.string_count)
    })
}

/// The number of entries, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_report_count(report: *const gp_report) -> size_t {
    unsafe { report.as_ref() }.map_or(0, |report| report.0.len())
}

/// Reads an entry by its place, counted from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_report_entry(
    report: *const gp_report,
    index: size_t,
    out: *mut gp_entry,
) -> gp_status {
    guard(|| unsafe {
        let entry = borrow("report", report)?
            .0
            .get(index)
            .ok_or_else(|| error!(Input, "the report has no entry {index}"))?;
        write("out", out, gp_entry::new(entry))
    })
}

/// Frees a report. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gp_report_free(report: *mut gp_report) {
    unsafe { free(report) }
}

//! Statuses, the last error of each thread, and the guard that keeps panics from the host.

use crate::error::{ErrorKind, Result, error};
use crate::numeric::exec::WORKER_NAME;
use libc::c_char;
use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Once};

/// 0 is success. After any other value, gp_last_error() says what went wrong.
pub type gp_status = i32;

/// Success.
pub const GP_STATUS_OK: gp_status = 0;
/// The runs, points or arguments cannot be used.
pub const GP_STATUS_INPUT: gp_status = 1;
/// An option is unknown, has a bad value or conflicts with another.
pub const GP_STATUS_OPTION: gp_status = 2;
/// The arithmetic broke down.
pub const GP_STATUS_NUMERICAL: gp_status = 3;
/// The job is past a limit of size, or memory ran out.
pub const GP_STATUS_TOO_LARGE: gp_status = 4;
/// The progress callback asked to stop.
pub const GP_STATUS_CANCELLED: gp_status = 5;
/// A file could not be read or written.
pub const GP_STATUS_IO: gp_status = 6;
/// The bytes are not a model that this version can read.
pub const GP_STATUS_FORMAT: gp_status = 7;
/// This kind of model cannot serve the call.
pub const GP_STATUS_UNSUPPORTED: gp_status = 8;
/// A fault in gpemu itself.
pub const GP_STATUS_INTERNAL: gp_status = 9;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Text for C, with any NUL in it made visible.
pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{2400}")).expect("no NUL is left")
}

/// Stops panics inside gpemu from printing. Those of a Rust host still do.
fn silence_panics() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !GUARDED.get() && std::thread::current().name() != Some(WORKER_NAME) {
            earlier(info);
        }
    }));
}

/// Runs the body of an export, and turns an error or a panic into a status and a message.
pub(super) fn guard(body: impl FnOnce() -> Result<()>) -> gp_status {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(silence_panics);
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    GUARDED.set(outer);
    let failure = match outcome {
        Ok(Ok(())) => return GP_STATUS_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            error!(
                Internal,
                "a fault in gpemu, which is worth reporting: {}",
                text.unwrap_or("unknown")
            )
        }
    };
    // A thread that is exiting may have no slot left for the message.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&failure.message)));
    match failure.kind {
        ErrorKind::Input => GP_STATUS_INPUT,
        ErrorKind::Option => GP_STATUS_OPTION,
        ErrorKind::Numerical => GP_STATUS_NUMERICAL,
        ErrorKind::TooLarge => GP_STATUS_TOO_LARGE,
        ErrorKind::Cancelled => GP_STATUS_CANCELLED,
        ErrorKind::Io => GP_STATUS_IO,
        ErrorKind::Format => GP_STATUS_FORMAT,
        ErrorKind::Unsupported => GP_STATUS_UNSUPPORTED,
        ErrorKind::Internal => GP_STATUS_INTERNAL,
    }
}

/// The message of this thread's last failure, in UTF-8. It lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn gp_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// One word for a status: "ok", "input", "option", "too_large" and so on.
#[unsafe(no_mangle)]
pub extern "C" fn gp_status_name(status: gp_status) -> *const c_char {
    let names = [
        c"ok",
        c"input",
        c"option",
        c"numerical",
        c"too_large",
        c"cancelled",
        c"io",
        c"format",
        c"unsupported",
    ];
    names.get(status as usize).unwrap_or(&c"internal").as_ptr()
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn gp_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The linear algebra that the library was built over: "mkl" or "faer".
#[unsafe(no_mangle)]
pub extern "C" fn gp_provider() -> *const c_char {
    static NAME: LazyLock<CString> = LazyLock::new(|| c_string(crate::numeric::linalg::PROVIDER));
    NAME.as_ptr()
}

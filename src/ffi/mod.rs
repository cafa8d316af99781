//! The C interface: pointers and the panic guard, and no mathematics.
//!
//! The doc comments here become `include/gpemu.h`. Every function trusts a pointer that is not
//! NULL to be valid for the sizes that come with it, which is the one safety condition of them all.
#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

pub mod calibrate;
pub mod guard;
/// cbindgen:ignore
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
pub mod model;
pub mod options;
pub mod plot;
mod pointers;
pub mod predict;
pub mod propagate;
pub mod report;
pub mod sensitivity;
pub mod study;

pub use pointers::gp_matrix;

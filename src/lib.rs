//! Gaussian-process (kriging) emulators of expensive simulators.
//!
//! [`Model`] is the Rust interface, and [`ffi`] the C one. The other modules are public for tests
//! and benchmarks, and may change. `docs/architecture.md` shows how they are layered.
//!
//! ```
//! use gpemu::{Model, Options, ndarray::Array2};
//!
//! let x = Array2::from_shape_fn((12, 1), |(run, _)| run as f64 / 11.0);
//! let y = x.mapv(|x| (4.0 * x).sin());
//! let model = Model::fit(x.view(), y.view(), &Options::default())?;
//! let mean = model.emulators[0].mean(gpemu::ndarray::aview1(&[0.5]));
//! assert!((mean - 2.0_f64.sin()).abs() < 1e-3);
//! # Ok::<(), gpemu::Error>(())
//! ```

pub mod analysis;
pub mod curves;
pub mod data;
pub mod emulator;
pub mod error;
pub mod ffi;
pub mod fit;
pub mod gp;
pub mod inputs;
pub mod model;
pub mod numeric;
pub mod options;
pub mod persist;
pub mod plot;
pub mod report;
pub mod response;
pub mod surrogate;
pub mod warning;

pub use error::{Error, ErrorKind, Result};
pub use gp::kernel;
pub use model::{Model, Options, Predictions};
pub use ndarray;

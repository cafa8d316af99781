//! The solver for many runs: Vecchia's approximation, scaled and in blocks.
//!
//! Points that are close in the kernel's own coordinates form a block, and a block is conditioned
//! on the sites nearest to it rather than on all of them (Katzfuss, Guinness and Lawrence 2022).
//! Each block is then a small exact problem. `docs/many-runs.md` describes the method.

mod bands;
mod likelihood;
mod metric;
mod neighbourhood;
mod sample;
mod tree;

pub use bands::{Bands, Near};
pub use likelihood::VecchiaLikelihood;
pub use metric::{Axis, ORDER};
pub use neighbourhood::Neighbourhood;
pub use sample::{CHANGEOVER, Extent, Sample};
pub use tree::Tree;

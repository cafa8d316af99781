//! Arithmetic that knows nothing of kriging.

pub mod exec;
pub mod linalg;
pub mod matrix;
pub mod optimize;
pub mod quadrature;
pub mod simd;
pub mod statistics;
pub mod wide;

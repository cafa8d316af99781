//! Where the inputs lie: their distributions, and points that are drawn from those.

pub mod distribution;
mod hypercube;
mod law;
mod region;
pub mod sequence;

pub use distribution::Distribution;
pub use hypercube::{Design, design};
pub use law::{Law, check_input};
pub use region::{Region, Taken};
pub use sequence::Sequence;

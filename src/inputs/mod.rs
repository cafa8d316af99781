//! Where the inputs lie: their distributions, and points that are drawn from those.

mod constraints;
mod copula;
mod distribution;
mod habits;
mod herding;
mod hypercube;
mod law;
pub mod normal;
mod region;
pub mod sequence;
mod skewed;
mod spelled;
mod walk;

pub use constraints::Constraint;
pub use copula::{Copula, Steps};
pub use distribution::Distribution;
pub use habits::{relations, whole_inputs};
pub use hypercube::{Design, design};
pub use law::{Law, Stated, check_input};
pub use region::Region;
pub use sequence::Sequence;
pub use spelled::Spelled;

//! What is asked of a fitted model. An analysis sees a surrogate and a response, never a solver.

pub mod calibrate;
pub mod failure;
pub mod folds;
pub mod levels;
pub mod propagate;
pub mod sensitivity;
pub mod suggest;
pub mod validation;

//! A distribution as its user gave it, which is how a model keeps it.

use super::Distribution;
use crate::error::Result;
use serde::{Deserialize, Serialize};

/// The kind and parameters of one input's distribution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spelled {
    /// The input, counted from 0.
    pub input: usize,
    kind: String,
    /// The largest double stands for infinity, which JSON lacks.
    parameters: Vec<f64>,
}

impl Spelled {
    /// It takes what [`Distribution::new`] does.
    pub fn new(input: usize, kind: &str, parameters: &[f64]) -> Self {
        let parameters = parameters.iter().map(|value| value.clamp(f64::MIN, f64::MAX)).collect();
        Self { input, kind: kind.into(), parameters }
    }

    /// Each input with its distribution.
    pub fn read_all(all: &[Self]) -> Result<Vec<(usize, Distribution)>> {
        let widen = |&value: &f64| if value.abs() == f64::MAX { 2.0 * value } else { value };
        let read = |one: &Self| {
            let parameters = Vec::from_iter(one.parameters.iter().map(widen));
            Ok((one.input, Distribution::new(&one.kind, &parameters)?))
        };
        all.iter().map(read).collect()
    }
}

//! Indices over all the outputs together: the share of their summed variance.

use super::OutputAnalysis;
use super::intervals::{Interval, Intervals};

/// The indices of the outputs, each weighted by its variance.
#[derive(Clone, Debug)]
pub struct Overall {
    /// The main index of each input.
    pub main: Vec<f64>,
    /// The total index of each input.
    pub total: Vec<f64>,
    /// Where the simulator's own may lie, if that was asked.
    pub intervals: Option<Intervals>,
}

impl Overall {
    /// Those of some outputs, of which at least one varies. The ends of the intervals are weighted
    /// in the same way, as if the outputs all erred together.
    pub fn new(outputs: &[OutputAnalysis]) -> Self {
        let varying = || outputs.iter().filter(|one| one.indices.variance > 0.0);
        let whole: f64 = varying().map(|one| one.indices.variance).sum();
        let weighted = |value: &dyn Fn(&OutputAnalysis) -> f64| {
            varying().map(|one| one.indices.variance / whole * value(one)).sum::<f64>().min(1.0)
        };
        let inputs = 0..outputs[0].indices.main.len();
        let of_intervals = |value: &dyn Fn(&Intervals) -> f64| {
            weighted(&|one| one.intervals.as_ref().map_or(f64::NAN, value))
        };
        let ends = |list: fn(&Intervals) -> &[Interval]| {
            let one = |k: usize| Interval {
                lower: of_intervals(&|all| list(all)[k].lower),
                upper: of_intervals(&|all| list(all)[k].upper),
            };
            inputs.clone().map(one).collect()
        };
        Self {
            main: inputs.clone().map(|k| weighted(&|one| one.indices.main[k])).collect(),
            total: inputs.clone().map(|k| weighted(&|one| one.indices.total[k])).collect(),
            intervals: outputs[0].intervals.is_some().then(|| Intervals {
                main: ends(|all| &all.main),
                total: ends(|all| &all.total),
                unresolved: of_intervals(&|all| all.unresolved),
            }),
        }
    }
}

//! Runs that lie so close to others that they would mislead the search.
//!
//! The cluster that an optimiser leaves, or the steps of a long sweep, outnumber the other runs
//! and are far easier to predict than any new point. Space is cut into equal cells, and the search
//! sees the first site in each.

use super::scales::is_even_in_logs;
use crate::data::Layout;
use crate::error::Result;
use crate::gp::kernel::Factor;
use crate::gp::noise::Noise;
use crate::gp::{Exact, Observed};
use crate::numeric::exec::Exec;
use crate::surrogate::{Estimates, Member, Mixture, Process};
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

/// The first site in each cell, where each input's range is cut into 2^`level`.
pub fn first_in_each_cell(layout: &Layout, level: u32) -> Vec<bool> {
    /// Keeps the faces of the cells off the round values that designs use.
    const OFFSET: f64 = 0.381_966;
    let factor = |(k, input)| {
        if is_even_in_logs(layout, k) {
            Factor::logarithmic(k, input)
        } else {
            Factor::new(k, input)
        }
    };
    let factors = Vec::from_iter(layout.inputs.iter().enumerate().map(factor));
    let (cells, mut taken) = (f64::from(1 << level), HashSet::new());
    let is_first = |x: ndarray::ArrayView1<f64>| {
        let mut cell = DefaultHasher::new();
        factors.iter().for_each(|f| {
            cell.write_i64((cells * f.in_ranges(x[f.input]) + OFFSET).floor() as i64)
        });
        taken.insert(cell.finish())
    };
    layout.sites.rows().into_iter().map(is_first).collect()
}

/// The sites that are kept at the coarsest of some levels, if a third or more are crowded there.
///
/// Sites that are spread at random share cells too, unless the cells are several times as many.
pub fn spread_sites(
    layout: &Layout,
    levels: impl Iterator<Item = u32>,
) -> Option<(u32, Vec<bool>)> {
    /// With fewer sites, every one is needed.
    const LEAST: usize = 8;
    let (sites, varied) = (
        layout.sites.nrows(),
        layout
            .inputs
            .iter()
            .filter(|input| !input.is_constant() && !input.is_categorical())
            .count(),
    );
    for level in levels {
        let kept = first_in_each_cell(layout, level);
        let count = kept.iter().filter(|&&kept| kept).count();
        if 3 * count > 2 * sites {
            return None;
        } else if count >= LEAST && (4.0 * count as f64).log2() <= f64::from(level) * varied as f64
        {
            return Some((level, kept));
        }
    }
    None
}

/// A process that was fitted to the spread sites, conditioned on the crowded ones too.
///
/// If they vary more finely than the kernel can, following them would bend the whole model. The
/// diagonal then rises until the runs are no rougher than the process expects.
fn member(exec: &Exec, process: Process, observed: &Observed) -> Result<Member> {
    /// Rounding in the kernel is no excuse for more than this on the diagonal.
    const HIGHEST_FLOOR: f64 = 1e-6;
    let Process { hyper, estimates, .. } = process;
    let (problem, mut hyper) = (process.reported_problem(observed), hyper.clone());
    let may_be_noise =
        matches!(observed.assumed.noise, Noise::Possible | Noise::Declared | Noise::Replicated);
    loop {
        let (posterior, at) = Exact::condition(exec, &problem, hyper)?;
        let raised = 10.0 * posterior.hyper.floor.max(posterior.hyper.nugget).max(1e-14);
        if at.quadratic <= 2.0 * at.freedom * estimates.variance().max(estimates.fitted_variance)
            || raised > if may_be_noise { 1.0 } else { HIGHEST_FLOOR }
        {
            let noise = estimates.variance() * posterior.hyper.nugget;
            return Ok(Member::keeping(
                Estimates { noise, ..estimates },
                observed,
                (posterior, at),
            ));
        }
        hyper = posterior.hyper;
        *(if may_be_noise { &mut hyper.nugget } else { &mut hyper.floor }) = raised;
    }
}

/// The processes of the spread sites, conditioned on more.
pub fn with_crowded(exec: &Exec, processes: Vec<Process>, observed: Observed) -> Result<Mixture> {
    let members = processes.into_iter().map(|process| member(exec, process, &observed));
    Ok(Mixture { members: members.collect::<Result<_>>()?, observed })
}

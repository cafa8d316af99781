//! What the rounds of any batch share: telling the models of earlier choices, and progress.

use crate::emulator::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::surrogate::Surrogate;
use ndarray::{Array2, ArrayView2, Axis};
use std::cell::Cell;

/// The progress of a batch. Each prediction inside it plans only its own work, so those get an
/// [`Exec`] of their own, which passes on nothing but a cancellation.
pub struct Meter<'a> {
    exec: &'a Exec<'a>,
    done: Cell<f64>,
}

impl<'a> Meter<'a> {
    /// The units of progress in a batch, which [`Exec`] counts in whole numbers.
    const WHOLE: f64 = 1e9;

    /// Nothing is done yet.
    pub fn new(exec: &'a Exec<'a>) -> Self {
        exec.plan(Self::WHOLE);
        Self { exec, done: Cell::new(0.0) }
    }

    /// Reports that a share of the batch is done.
    pub(super) fn reach(&self, share: f64) -> Result<()> {
        self.exec.advance(Self::WHOLE * (share - self.done.replace(share)))
    }
}

/// The sites at which another run could tell nothing new. Noise that was only inferred may be a
/// deterministic simulator's roughness, so unless `lenient` it does not count.
pub(super) fn settled_sites(targets: &[&Emulator], lenient: bool) -> Array2<f64> {
    let runs = &targets[0].runs;
    let mut is_open = vec![false; runs.sites.nrows()];
    for Emulator { surrogate, omitted, .. } in targets {
        let (observed, mut is_exact) = (surrogate.observed(), vec![false; is_open.len()]);
        let has_noise = (lenient || !observed.assumed.noise.repeats_are_copies())
            && surrogate.typical_noise() > 0.0;
        for (row, &site) in
            omitted.kept(runs.x.nrows()).into_iter().zip(&observed.layout.site_of_run)
        {
            is_exact[runs.site_of_run[row]] = !has_noise || observed.pooled[site].noise == 0.0;
        }
        omitted
            .redundant
            .iter()
            .chain(&omitted.outliers)
            .for_each(|&row| is_exact[runs.site_of_run[row]] |= !has_noise);
        omitted.failed.iter().for_each(|&row| is_exact[runs.site_of_run[row]] = true);
        is_open.iter_mut().zip(is_exact).for_each(|(is_open, is_exact)| *is_open |= !is_exact);
    }
    runs.sites.select(Axis(0), &Vec::from_iter((0..is_open.len()).filter(|&site| !is_open[site])))
}

/// Some `models` as they will be after runs at more points. `told` keeps them between rounds.
pub(super) fn tell<'a>(
    exec: &Exec,
    (models, told): (&[&'a dyn Surrogate], &'a mut Vec<Box<dyn Surrogate>>),
    points: ArrayView2<f64>,
) -> Result<Vec<&'a dyn Surrogate>> {
    if points.nrows() > 0 {
        let tell =
            |m: usize| told.get(m).map_or(models[m], |own| &**own).with_pending(exec, points);
        *told = (0..models.len()).map(tell).collect::<Result<_>>()?;
    }
    Ok(if told.is_empty() { models.into() } else { told.iter().map(|own| &**own).collect() })
}

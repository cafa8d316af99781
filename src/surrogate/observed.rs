//! One output's runs, scaled and pooled by site.

use crate::data::{Runs, is_rounding};
use crate::gp::noise::{Pooled, pool};
use crate::gp::trend::Trend;
use crate::gp::{Problem, Profiled, Variance};
use std::sync::Arc;

/// What is known of the noise on each run.
#[derive(Clone, Debug, PartialEq)]
pub enum Noise {
    /// It is the same for all runs, and runs at one site are copies of a single run.
    Copies,
    /// It is the same for all runs, and runs at one site are independent.
    Replicates,
    /// Its variance for each run, in the output's units.
    Known(Vec<f64>),
}

/// One output as (y - centre) / scale, with what is assumed of it.
#[derive(Clone, Debug)]
pub struct Observed {
    /// The table of runs, which all outputs share.
    pub runs: Arc<Runs>,
    /// The column of y.
    pub output: usize,
    /// What is subtracted from y.
    pub centre: f64,
    /// What it is then divided by.
    pub scale: f64,
    /// The noise on each run.
    pub noise: Noise,
    /// Where sigma^2 comes from.
    pub variance: Variance,
    /// Whether the likelihood is the restricted one.
    pub restricted: bool,
    /// The runs at each site.
    pub pooled: Vec<Pooled>,
    /// The relative noise variance that a new run is taken to have: the mean over the runs.
    pub typical_noise: f64,
}

impl Observed {
    /// Scales and pools column `output` of the runs.
    pub fn new(
        runs: Arc<Runs>,
        output: usize,
        (centre, scale): (f64, f64),
        noise: Noise,
        variance: Variance,
        restricted: bool,
    ) -> Self {
        let pooled = Vec::new();
        let mut this = Self {
            runs,
            output,
            centre,
            scale,
            noise,
            variance,
            restricted,
            pooled,
            typical_noise: 1.0,
        };
        let y: Vec<f64> = this.runs.y.column(output).iter().map(|&y| this.scaled(y)).collect();
        let counted = this.noise != Noise::Copies;
        this.pooled = pool(&this.runs.site_of_run, &y, |run| this.relative_noise(run), counted);
        if let Noise::Known(variances) = &this.noise {
            let mut sorted = variances.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            this.typical_noise = sorted.iter().sum::<f64>() / sorted.len() as f64 / scale / scale;
        }
        this
    }

    /// The name of the output.
    pub fn name(&self) -> &str {
        &self.runs.outputs[self.output]
    }

    /// Whether every run has the same output.
    pub fn is_constant(&self) -> bool {
        let y = self.runs.y.column(self.output);
        y.iter().all(|&value| is_rounding(value, y[0]))
    }

    /// The noise variance of a run over sigma^2 times the nugget.
    pub fn relative_noise(&self, run: usize) -> f64 {
        match &self.noise {
            Noise::Known(variances) => variances[run] / self.scale / self.scale,
            _ => 1.0,
        }
    }

    /// Kriging of these runs with the given trend.
    pub fn problem<'a>(&'a self, trend: &'a Trend) -> Problem<'a> {
        let Self { variance, restricted, .. } = *self;
        Problem { table: &self.runs.sites, pooled: &self.pooled, trend, variance, restricted }
    }

    /// A value of the output in its scaled units.
    pub fn scaled(&self, value: f64) -> f64 {
        (value - self.centre) / self.scale
    }

    /// A scaled value in the output's units.
    pub fn natural(&self, value: f64) -> f64 {
        self.centre + self.scale * value
    }

    /// -2 log L of the runs in their own units.
    pub fn natural_likelihood(&self, profiled: &Profiled) -> f64 {
        profiled.value + 2.0 * profiled.freedom * self.scale.ln()
    }
}

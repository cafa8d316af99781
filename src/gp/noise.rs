//! Noise on the runs, and the exact pooling of runs that share a site.
//!
//! Run r has noise variance sigma^2 tau v_r. Given the precision-weighted mean of a site, its runs
//! say nothing more about the function, and they add only their scatter to the likelihood.

use serde::{Deserialize, Serialize};

/// What is known of the noise on the runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Noise {
    /// There is none.
    None,
    /// There may be some: a nugget is searched for, and dropped unless the runs call for it.
    Possible,
    /// The user says that there is some, but no repeated runs show it.
    Declared,
    /// Runs at one site disagree, and so measure it.
    Replicated,
    /// Its variance is this share of sigma^2.
    Share(f64),
    /// Its variance for each run, in latent units.
    Known(Vec<f64>),
}

impl Noise {
    /// What was claimed before the runs were seen, in the light of their latent values. The error
    /// is two runs that share a site and disagree, though they were to have no noise.
    pub fn given(self, site_of_run: &[usize], values: &[f64]) -> Result<Self, [usize; 2]> {
        let is_exact = |run| self == Self::None || self.relative(run) == 0.0;
        if let Some(pair) = find_disagreement(site_of_run, values, is_exact) {
            return Err(pair);
        }
        let is_shown = || find_disagreement(site_of_run, values, |_| true).is_some();
        Ok(match self {
            Self::Possible | Self::Declared if is_shown() => Self::Replicated,
            claimed => claimed,
        })
    }

    /// Whether the runs at one site are copies of a single run, rather than independent.
    pub fn repeats_are_copies(&self) -> bool {
        matches!(self, Self::None | Self::Possible | Self::Declared)
    }

    /// Whether its variance is settled apart from that of the process.
    pub fn is_measured(&self) -> bool {
        matches!(self, Self::Replicated | Self::Known(_))
    }

    /// Whether the user gave its size.
    pub fn is_given(&self) -> bool {
        matches!(self, Self::Share(_) | Self::Known(_))
    }

    /// v_r: the noise variance of a run over sigma^2 times the nugget.
    pub fn relative(&self, run: usize) -> f64 {
        if let Self::Known(variances) = self { variances[run] } else { 1.0 }
    }

    /// The mean of [`Self::relative`] over the runs, whatever their order.
    pub fn typical(&self) -> f64 {
        let Self::Known(variances) = self else { return 1.0 };
        let mut sorted = variances.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.iter().sum::<f64>() / sorted.len() as f64
    }
}

/// All that the likelihood needs of the runs at one site.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pooled {
    /// The precision-weighted mean of the runs.
    pub mean: f64,
    /// The relative noise variance of that mean: 1 / sum(1 / v_r).
    pub noise: f64,
    /// The number of runs beyond the first.
    pub repeats: f64,
    /// sum((y_r - mean)^2 / v_r).
    pub scatter: f64,
    /// sum(log v_r) - log(noise): the log determinant of the contrasts among the runs.
    pub log_determinant: f64,
}

impl Pooled {
    /// The same runs, with so many times the noise variance.
    pub fn with_noise_times(self, factor: f64) -> Self {
        Self {
            noise: self.noise * factor,
            scatter: self.scatter / factor,
            log_determinant: self.log_determinant + self.repeats * factor.ln(),
            ..self
        }
    }

    /// The mean and noise of the other runs, if there are any and the one taken out is noisy.
    pub fn without(&self, y: f64, variance: f64) -> Option<(f64, f64)> {
        let gain = self.noise / (variance - self.noise);
        (self.repeats > 0.0 && variance > self.noise)
            .then_some((self.mean + gain * (self.mean - y), gain * variance))
    }
}

/// Differences within a site that are under this share of the output's scale are rounding.
const ROUNDING: f64 = 1e-12;

/// Two runs at one site whose scaled outputs differ, among the runs that `is_exact` picks.
fn find_disagreement(
    site_of_run: &[usize],
    y: &[f64],
    is_exact: impl Fn(usize) -> bool,
) -> Option<[usize; 2]> {
    let mut first = vec![None; site_of_run.len()];
    (0..y.len()).filter(|&run| is_exact(run)).find_map(|run| {
        let earlier = *first[site_of_run[run]].get_or_insert(run);
        ((y[run] - y[earlier]).abs() > ROUNDING).then_some([earlier, run])
    })
}

/// Pools the runs of each site. Those with no noise must agree.
pub fn pool(site_of_run: &[usize], y: &[f64], noise: &Noise) -> Vec<Pooled> {
    let count_repeats = !noise.repeats_are_copies();
    // Sorting fixes the order of the sums, so that the order of the runs changes no bit.
    let mut runs: Vec<_> =
        (0..y.len()).map(|run| (site_of_run[run], noise.relative(run), y[run])).collect();
    runs.sort_unstable_by(|a, b| a.partial_cmp(b).expect("the runs are finite"));
    let pool_site = |runs: &[(usize, f64, f64)]| {
        let (_, noise, mean) = runs[0];
        let mut site = Pooled { mean, noise, ..Pooled::default() };
        for &(_, variance, y) in runs[1..].iter().filter(|run| count_repeats && run.1 > 0.0) {
            // The Kalman update of the mean by one more run.
            let (spread, surprise) = (site.noise + variance, y - site.mean);
            site.mean += surprise * site.noise / spread;
            site.noise *= variance / spread;
            site.repeats += 1.0;
            site.scatter += surprise * surprise / spread;
            site.log_determinant += spread.ln();
        }
        site
    };
    runs.chunk_by(|a, b| a.0 == b.0).map(pool_site).collect()
}

/// The least that is added to the diagonal of a correlation matrix of this order when it is close
/// to singular: a few times the rounding error of its factorisation.
pub fn rounding_floor(order: usize) -> f64 {
    4.0 * f64::EPSILON * order.max(16) as f64
}

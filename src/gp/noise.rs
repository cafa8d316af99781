//! Noise on the runs, and the exact pooling of runs that share a site.
//!
//! Run r has noise variance sigma^2 tau v_r. Given the precision-weighted mean of a site, its runs
//! say nothing more about the function, and they add only their scatter to the likelihood.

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
pub fn find_disagreement(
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

/// Pools the runs of each site, given each run's relative noise variance. Runs with none must
/// agree. Unless `count_repeats`, all the runs at a site are copies of one.
pub fn pool(
    site_of_run: &[usize],
    y: &[f64],
    variance: impl Fn(usize) -> f64,
    count_repeats: bool,
) -> Vec<Pooled> {
    // Sorting fixes the order of the sums, so that the order of the runs changes no bit.
    let mut runs: Vec<_> =
        (0..y.len()).map(|run| (site_of_run[run], variance(run), y[run])).collect();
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

//! Predictions of runs that the model has not seen, and how good they are.

use crate::emulator::Emulator;
use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::numeric::statistics::root_mean_square;
use crate::response::Response;

/// Predictions beside the runs that they predict, in the output's units.
#[derive(Clone, Debug)]
pub struct Validation {
    /// The output of each run.
    pub observed: Vec<f64>,
    /// Its predicted mean.
    pub mean: Vec<f64>,
    /// Its predicted standard deviation.
    pub sd: Vec<f64>,
    /// Its error as a standard normal deviate, which also says what intervals it is inside.
    pub standardized: Vec<f64>,
}

impl Validation {
    /// Predictions whose errors are normal on the scale of a response.
    pub fn new(response: Response, observed: Vec<f64>, mean: Vec<f64>, sd: Vec<f64>) -> Self {
        let standardize = |(i, &y): (usize, &f64)| response.standardize((mean[i], sd[i]), y);
        Self {
            standardized: observed.iter().enumerate().map(standardize).collect(),
            observed,
            mean,
            sd,
        }
    }

    /// These predictions of the function, as ones of runs with noise of known variances.
    pub fn with_noise(self, response: Response, variances: impl Iterator<Item = f64>) -> Self {
        let sd = self.sd.iter().zip(variances).map(|(sd, noise)| sd.hypot(noise.sqrt())).collect();
        Self::new(response, self.observed, self.mean, sd)
    }

    /// All but some rising rows, and the runs that failed.
    pub fn without(&self, rows: &[usize]) -> Self {
        let is_kept =
            |row: &usize| rows.binary_search(row).is_err() && !self.observed[*row].is_nan();
        let kept = Vec::from_iter((0..self.observed.len()).filter(is_kept));
        let rest = |all: &Vec<f64>| kept.iter().map(|&row| all[row]).collect();
        let [observed, mean, sd, standardized] =
            [&self.observed, &self.mean, &self.sd, &self.standardized].map(rest);
        Self { observed, mean, sd, standardized }
    }

    /// All the runs in order, given the part that each is in. A part has its own runs in order.
    pub fn merge<'a>(part_of_run: &[usize], part: impl Fn(usize) -> &'a Self) -> Self {
        let gather = |field: fn(&Self) -> &[f64]| {
            let mut taken = vec![0; part_of_run.len()];
            let next = |&index: &usize| {
                taken[index] += 1;
                field(part(index))[taken[index] - 1]
            };
            part_of_run.iter().map(next).collect()
        };
        Self {
            observed: gather(|part| &part.observed),
            mean: gather(|part| &part.mean),
            sd: gather(|part| &part.sd),
            standardized: gather(|part| &part.standardized),
        }
    }

    /// Each run less its prediction.
    pub fn errors(&self) -> impl Iterator<Item = f64> + Clone {
        self.observed.iter().zip(&self.mean).map(|(observed, mean)| observed - mean)
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        root_mean_square(self.errors())
    }

    /// Q^2: one less the mean squared error over the variance of the runs.
    pub fn q2(&self) -> f64 {
        let mean = self.observed.iter().sum::<f64>() / self.observed.len() as f64;
        1.0 - (self.rmse() / root_mean_square(self.observed.iter().map(|y| y - mean))).powi(2)
    }

    /// The share of the runs within `width` standard deviations of their prediction.
    pub fn coverage(&self, width: f64) -> f64 {
        self.standardized.iter().filter(|z| z.abs() <= width).count() as f64
            / self.observed.len() as f64
    }

    /// Up to `count` runs, from the one that is the most standard deviations from its prediction.
    pub fn worst(&self, count: usize) -> Vec<usize> {
        let standardized = &self.standardized;
        let mut runs: Vec<usize> =
            (0..standardized.len()).filter(|&run| !self.observed[run].is_nan()).collect();
        let order = |&a: &usize, &b: &usize| {
            standardized[b].abs().total_cmp(&standardized[a].abs()).then(a.cmp(&b))
        };
        if count < runs.len() {
            runs.select_nth_unstable_by(count, order);
            runs.truncate(count);
        }
        runs.sort_unstable_by(order);
        runs
    }
}

impl Emulator {
    /// Predicts each run at the fitted hyperparameters: from the runs at the other sites, or unless
    /// `by_site`, from its own site's other runs as well.
    pub fn leave_one_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Validation> {
        let (mean, sd) = self.left_out(exec, include_noise, by_site)?;
        Ok(Validation::new(self.response, self.runs.y.column(self.output).to_vec(), mean, sd))
    }
}

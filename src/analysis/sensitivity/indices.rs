//! The indices of one output, whichever route computed them.

use crate::error::{Result, ensure};

/// Shares of the variance of one output. A list that was not asked for is empty.
#[derive(Clone, Debug, Default)]
pub struct Indices {
    /// The mean of the prediction.
    pub mean: f64,
    /// The variance of the prediction. If it is 0, every share is NaN.
    pub variance: f64,
    /// Var E[f | x_j] / V for each input.
    pub main: Vec<f64>,
    /// E Var[f | all but x_j] / V for each input.
    pub total: Vec<f64>,
    /// The Shapley effect of each input.
    pub shapley: Vec<f64>,
    /// The pure interaction of each pair, in the order (0, 1), (0, 2) ... (1, 2) ...
    pub second_order: Vec<f64>,
    /// The main index of each group, which includes the interactions within it.
    pub group_main: Vec<f64>,
    /// The total index of each group.
    pub group_total: Vec<f64>,
    /// An estimate of the largest error that integration leaves in an index.
    pub error: f64,
    /// The sd that sampling leaves in the main and the total index of each input, then of each
    /// group. It is empty on the exact route.
    pub spreads: Vec<f64>,
    /// The most that an estimate was moved, to put the indices in the order of the true ones.
    pub adjustment: f64,
}

/// The pairs of `count` inputs, in the order of [`Indices::second_order`].
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(move |j| (j + 1..count).map(move |k| (j, k)))
}

/// Refuses a variance that has overflowed.
pub(super) fn check_variance(variance: f64) -> Result<()> {
    ensure!(
        variance.is_finite(),
        Numerical,
        "the variance of the prediction overflows under these distributions"
    );
    Ok(())
}

impl Indices {
    /// Turns parts of the variance into shares that obey what the true ones do: 0 <= main <=
    /// Shapley <= total <= 1, and sum(main) <= sum(Shapley) = 1 <= sum(total). No value moves by
    /// more than the error of integration. A variance at or below `rounding` is no variance.
    pub(super) fn into_shares(mut self, rounding: f64) -> Result<Self> {
        check_variance(self.variance)?;
        let estimates = Vec::from_iter(self.shares().map(|part| part / self.variance));
        let sum = |values: &[f64]| values.iter().sum::<f64>();
        let order = |main: &mut [f64], total: &mut [f64], scale: f64| {
            for (main, total) in main.iter_mut().zip(total) {
                *total = (*total * scale).clamp(0.0, 1.0);
                *main = (*main * scale).clamp(0.0, 1.0).min(*total);
            }
        };
        self.main
            .iter_mut()
            .zip(&self.total)
            .for_each(|(main, total)| *main = main.min(*total).max(0.0));
        self.variance = self.variance.max(sum(&self.main)).min(sum(&self.total));
        if self.variance <= rounding {
            self.variance = 0.0;
        }
        let scale = if self.variance > 0.0 { 1.0 / self.variance } else { f64::NAN };
        order(&mut self.main, &mut self.total, scale);
        order(&mut self.group_main, &mut self.group_total, scale);
        self.second_order.iter_mut().for_each(|pair| *pair = (*pair * scale).clamp(0.0, 1.0));

        let within = |j: usize, value: f64| value.max(self.main[j]).min(self.total[j]);
        let shapley: Vec<f64> =
            (0..).zip(&self.shapley).map(|(j, part)| within(j, part * scale)).collect();
        let gap = 1.0 - sum(&shapley);
        let limits = if gap > 0.0 { &self.total } else { &self.main };
        let step = (gap / (sum(limits) - sum(&shapley))).abs().min(1.0);
        let moved = |(j, share): (usize, &f64)| within(j, share + step * (limits[j] - share));
        self.shapley = shapley.iter().enumerate().map(moved).collect();
        let moves = self.shares().zip(estimates).map(|(share, estimate)| (share - estimate).abs());
        self.adjustment = moves.fold(0.0, f64::max);
        Ok(self)
    }

    /// Every share, list after list.
    pub(super) fn shares(&self) -> impl Iterator<Item = f64> {
        let Self { main, total, shapley, second_order, group_main, group_total, .. } = self;
        [main, total, shapley, second_order, group_main, group_total].into_iter().flatten().copied()
    }
}

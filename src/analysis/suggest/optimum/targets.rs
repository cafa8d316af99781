//! The model of each output that a search goes by: the user's, or one fitted again for the purpose.
//!
//! A fit is judged over the whole region, and a search only where the objective is good. So
//! penalties count as failures, and a long tail is drawn in if the good runs are then predicted
//! better.

use super::aims::Aim;
use crate::data::Runs;
use crate::emulator::Emulator;
use crate::error::{ErrorKind, Result, ensure};
use crate::fit::{Refit, Transform};
use crate::numeric::exec::Exec;
use ndarray::{Array2, ArrayView1};
use std::sync::Arc;

/// The most sites at which another scale is tried.
const MOST_WARPED: usize = 1000;

/// A rising map of an output: side log(side (y - origin)), or with a side of 0, y itself.
#[derive(Clone, Copy, Default)]
struct Warp {
    origin: f64,
    side: f64,
}

impl Warp {
    /// That which takes the median to the middle of the range.
    fn centring([low, median, high]: [f64; 3]) -> Self {
        let (under, over) = (median - low, high - median);
        let near = under.min(over);
        let offset = near * (near / (over - under).abs());
        if under < over {
            Self { origin: low - offset, side: 1.0 }
        } else {
            Self { origin: high + offset, side: -1.0 }
        }
    }

    fn apply(self, y: f64) -> f64 {
        if self.side == 0.0 { y } else { self.side * (self.side * (y - self.origin)).ln() }
    }

    fn undo(self, warped: f64) -> f64 {
        if self.side == 0.0 { warped } else { self.origin + self.side * (self.side * warped).exp() }
    }
}

/// An output as the search sees it.
pub struct Target<'a> {
    pub aim: Aim,
    /// The user's model of it.
    pub original: &'a Emulator,
    refitted: Option<Emulator>,
    warp: Warp,
    /// The aim's bounds in latent units.
    pub bounds: [f64; 2],
    /// The latent distance from the median of the runs to the best, or else half their range.
    pub spread: f64,
}

impl Target<'_> {
    pub fn emulator(&self) -> &Emulator {
        self.refitted.as_ref().unwrap_or(self.original)
    }

    /// The latent value of an output, which is infinite if it is out of reach.
    pub fn latent(&self, y: f64) -> f64 {
        let (warped, response) = (self.warp.apply(y), self.emulator().response);
        match y {
            _ if y.is_infinite() => y,
            _ if warped.is_nan() => -self.warp.side * f64::INFINITY,
            _ if !response.admits(warped) => f64::NEG_INFINITY,
            _ => response.latent(warped).clamp(-1e30, 1e30),
        }
    }

    /// The output at a latent value.
    pub fn output(&self, latent: f64) -> f64 {
        self.warp.undo(self.emulator().response.output(latent))
    }

    /// The log of the mean slope of the output between two latent values.
    pub fn log_slope(&self, from: f64, to: f64) -> f64 {
        let response = self.emulator().response;
        let rate = if response.log { 1.0 } else { self.warp.side };
        let [from, to] =
            [from, to].map(|latent| rate * (response.centre + response.scale * latent));
        let gap = (to - from).abs().max(1e-300);
        response.scale.ln() + from.max(to) + (-(-gap).exp_m1() / gap).ln()
    }
}

/// One row at each of some sites that are well apart, so that the runs which crowd about an optimum
/// count once.
fn spread_rows(runs: &Runs) -> Vec<usize> {
    /// The most rows, which are ample for a median.
    const MOST: usize = 200;
    /// The share of its range by which some input must differ.
    const APART: f64 = 0.1;
    let mut order = Vec::from_iter(0..runs.x.nrows());
    order.retain(|&row| runs.site_of_run[row] < 20 * MOST);
    order.sort_by_key(|&row| runs.site_of_run[row]);
    // One input has room for few sites so far apart.
    let apart = if runs.inputs.len() == 1 { APART / 4.0 } else { APART };
    let mut kept: Vec<usize> = Vec::new();
    for row in order {
        let is_far = |&other: &usize| {
            let gaps = runs.x.row(row).into_iter().zip(runs.x.row(other)).map(|(a, b)| a - b);
            gaps.zip(&runs.inputs).any(|(gap, input)| gap.abs() > apart * input.unit())
        };
        if kept.len() < MOST && kept.iter().all(is_far) {
            kept.push(row);
        }
    }
    kept
}

/// Values in rising order, without NaN.
fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values.into_iter().filter(|value| !value.is_nan()));
    values.sort_by(f64::total_cmp);
    values
}

/// The rows that lie beyond a gap on the bad side of the others, as the values do that a simulator
/// returns when it gives up. So do those that the fit set aside on that side.
fn penalties(emulator: &Emulator, aim: &Aim, spread: &[usize]) -> Vec<usize> {
    /// The gap, in ranges of the runs before it: if all beyond it are equal, and otherwise.
    const GAPS: (f64, f64) = (1.0, 10.0);
    let (runs, y) = (&emulator.runs, emulator.runs.y.column(aim.output));
    let mut rows = Vec::new();
    for (side, bound) in [-1.0, 1.0].into_iter().zip(aim.bounds) {
        if aim.sign == side || !(aim.is_objective() || bound.is_finite()) {
            continue;
        }
        let (all, fair) =
            (sorted(y.iter().map(|y| side * y)), sorted(spread.iter().map(|&row| side * y[row])));
        let Some(&enough) = fair.get(runs.inputs.len().clamp(4, 10).max(fair.len() / 3)) else {
            continue;
        };
        let is_gap = |&i: &usize| {
            let is_level = i + 2 < all.len() && all[i + 1] == all[all.len() - 1];
            let (range, gap) = (all[i] - all[0], all[i + 1] - all[i]);
            all[i] >= enough && range > 0.0 && gap > range * if is_level { GAPS.0 } else { GAPS.1 }
        };
        let edge = (0..all.len() - 1).find(is_gap).map_or(f64::INFINITY, |i| all[i]);
        let is_aside = |row| {
            emulator.omitted.outliers.contains(&row)
                && side * (y[row] - emulator.mean(runs.x.row(row))) > 0.0
        };
        let is_bad = |row: usize| aim.is_objective() || side * y[row] > side * bound;
        rows.extend(
            (0..y.len()).filter(|&row| (side * y[row] > edge || is_aside(row)) && is_bad(row)),
        );
    }
    rows
}

/// What the targets of one search share.
struct Shared<'a> {
    exec: &'a Exec<'a>,
    fit: Refit<'a>,
    spread: Vec<usize>,
    /// The rising rows with a penalty in any output.
    penalised: Vec<usize>,
}

impl Shared<'_> {
    /// The values of an output, with NaN for penalties and for runs that were set aside.
    fn values(&self, original: &Emulator) -> ndarray::Array1<f64> {
        let mut y = original.runs.y.column(original.output).to_owned();
        self.penalised.iter().chain(&original.omitted.outliers).for_each(|&row| y[row] = f64::NAN);
        y
    }

    /// A model of other values for an output, unless they are too few.
    fn refit(
        &self,
        original: &Emulator,
        values: ArrayView1<f64>,
        transform: Transform,
    ) -> Result<Option<Emulator>> {
        if values.iter().all(|y| y.is_nan()) {
            return Ok(None);
        }
        let mut y: Array2<f64> = crate::data::copy(original.runs.y.view())?;
        y.column_mut(original.output).assign(&values);
        let runs = Arc::new(Runs { y, ..Runs::clone(&original.runs) });
        match self.fit.fit(self.exec, (&runs, original.output), transform) {
            Err(refusal) if refusal.kind == ErrorKind::Input => Ok(None),
            other => other.map(Some),
        }
    }

    /// The mean log error of the better half of the runs when each is left out, in the output's units.
    fn log_error(&self, target: &Target, y: ArrayView1<f64>, median: f64) -> Result<f64> {
        let left_out = target.emulator().left_out(self.exec, false, true)?.0;
        let good =
            y.iter().zip(left_out).filter(|(y, _)| target.aim.good_side() * (*y - median) >= 0.0);
        let logs = Vec::from_iter(
            good.map(|(y, mean)| (y - target.warp.undo(mean)).abs().max(1e-300).ln()),
        );
        Ok(logs.iter().sum::<f64>() / logs.len() as f64)
    }

    /// A target on the scale that evens out its tails, if that predicts the good runs better.
    fn warped<'a>(&self, plain: &Target<'a>, y: ArrayView1<f64>) -> Result<Option<Target<'a>>> {
        /// Tails whose lengths are within this ratio are even enough.
        const EVEN: f64 = 3.0;
        /// What the log error must fall by.
        const MARGIN: f64 = 0.2;
        /// An error under this share of the spread leaves nothing to mend.
        const SMALL: f64 = 1e-3;
        let (&Target { aim, original, .. }, settings) = (plain, self.fit.settings);
        // Sizes that the user gave are in the output's units, as are gradients and coarser runs.
        let is_free = settings.transform == Transform::Auto
            && settings.gradients.is_none()
            && self.fit.coarser.is_none()
            && !settings.has_trend()
            && settings.noise_variance.is_none()
            && settings.variance.is_none()
            && settings.length_scales.is_none();
        let (all, fair) =
            (sorted(y.iter().copied()), sorted(self.spread.iter().map(|&row| y[row])));
        if !is_free || fair.len() < 5 || original.runs.sites.nrows() > MOST_WARPED {
            return Ok(None);
        }
        let [low, median, high] = [all[0], fair[fair.len() / 2], all[all.len() - 1]];
        let ratio = (plain.latent(high) - plain.latent(median))
            / (plain.latent(median) - plain.latent(low));
        let bounds = aim.bounds.into_iter().filter(|bound| bound.is_finite());
        // The scale must reach a bound that no run has met.
        let warp = Warp::centring([low.min(aim.bounds[1]), median, high.max(aim.bounds[0])]);
        let is_reached = bounds.chain([low, high]).all(|y| warp.apply(y).is_finite());
        if (1.0 / EVEN..EVEN).contains(&ratio) || !is_reached {
            return Ok(None);
        }
        let error = self.log_error(plain, y, median)?;
        if error < (SMALL * (median - low).min(high - median)).ln() {
            return Ok(None);
        }
        let refitted = self.refit(original, y.mapv(|y| warp.apply(y)).view(), Transform::None)?;
        let Some(warped) = refitted.map(|own| Target { refitted: Some(own), warp, ..*plain })
        else {
            return Ok(None);
        };
        Ok((self.log_error(&warped, y, median)? < error - MARGIN).then_some(warped))
    }

    fn target<'a>(&self, original: &'a Emulator, aim: Aim) -> Result<Target<'a>> {
        let (y, name) = (self.values(original), original.name());
        let (warp, bounds) = (Warp::default(), aim.bounds);
        let mut target = Target { aim, original, refitted: None, warp, bounds, spread: 1.0 };
        // A log says that the output never reaches 0, and all but denies a bound under every run.
        let transform = self.fit.settings.transform;
        let is_under = |bound: &f64| bound.is_finite() && !y.iter().any(|y| y <= bound);
        let is_hidden = transform == Transform::Auto && aim.bounds.iter().any(is_under);
        let is_kept = |&row: &usize| !original.omitted.outliers.contains(&row);
        if self.penalised.iter().any(is_kept) || (is_hidden && original.response.log) {
            let transform = if is_hidden { Transform::None } else { transform };
            target.refitted = self.refit(original, y.view(), transform)?;
        }
        ensure!(
            target.emulator().response.admits(aim.bounds[1]),
            Option,
            "'{name}' was fitted with transform=log, so it never reaches a bound of {}",
            aim.bounds[1]
        );
        target = self.warped(&target, y.view())?.unwrap_or(target);
        target.bounds = aim.bounds.map(|bound| target.latent(bound));
        let latent = |y: f64| if y.is_nan() { y } else { target.latent(y) };
        let fair = sorted(self.spread.iter().map(|&row| latent(y[row])));
        let all = sorted(y.iter().map(|&y| latent(y)));
        if let (Some(median), [low, .., high]) = (fair.get(fair.len() / 2), &all[..]) {
            let own = if aim.sign < 0.0 { median - low } else { high - median };
            let choices = [own * aim.sign.abs(), (high - low) / 2.0];
            target.spread = choices.into_iter().find(|&spread| spread > 0.0).unwrap_or(1.0);
        }
        Ok(target)
    }
}

/// A target for each aim, and the rising rows that had a penalty in any.
pub fn targets<'a>(
    exec: &Exec,
    (emulators, fit): (&'a [Emulator], Refit),
    aims: &[Aim],
) -> Result<(Vec<Target<'a>>, Vec<usize>)> {
    let spread = spread_rows(&emulators[0].runs);
    let penalised = aims.iter().flat_map(|aim| penalties(&emulators[aim.output], aim, &spread));
    let penalised = std::collections::BTreeSet::from_iter(penalised).into_iter().collect();
    let shared = Shared { exec, fit, spread, penalised };
    let targets = aims.iter().map(|&aim| shared.target(&emulators[aim.output], aim));
    Ok((targets.collect::<Result<_>>()?, shared.penalised))
}

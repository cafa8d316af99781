//! Weighs models by their errors at runs that were left out, and widens their variances to match.
//!
//! `docs/default-fit.md` gives the basis of the constants.

use super::plan::Plan;
use super::scored::Scored;
use crate::data::shared::{lines, partitions};
use crate::error::Result;
use crate::gp::{Exact, Hyper, Observed};
use crate::numeric::exec::Exec;
use crate::numeric::statistics::{root_mean_square, student_bound};
use crate::surrogate::{Estimates, Member, Narrowing};

/// The weights of some models, from the best, of which the last may be dropped.
///
/// A weight goes as a power of the expected error, which is higher the more sites have shown it.
fn weights(models: &[Scored], evidence: f64) -> Vec<f64> {
    /// A lighter member is not worth its time in every prediction...
    const LEAST: f64 = 0.1;
    /// ...but where hyperparameters are so many for each site, the best may just be lucky.
    const DOUBTFUL: f64 = 0.05;
    let ratios = Vec::from_iter(
        models.iter().map(|one| (models[0].score(evidence) - one.score(evidence)).exp()),
    );
    let odds = ratios.iter().map(|ratio| ratio.powf((evidence / 7.5).min(4.0)));
    let sum: f64 = odds.clone().sum();
    let mut weights =
        Vec::from_iter(odds.map(|odds| odds / sum).take_while(|&weight| weight >= LEAST));
    weights.resize(weights.len().max(1), 1.0);
    // The runner-up then keeps the weight of its inverse variance. That barely moves the mean, and
    // widens the intervals where the two disagree.
    let kept = ratios.get(1).map_or(0.0, |ratio| (ratio * ratio).min(2.0 * LEAST));
    if models[0].leverage(evidence) > DOUBTFUL && kept > LEAST / 10.0 {
        weights.resize(weights.len().max(2), 0.0);
        weights[1] = weights[1].max(kept);
    }
    let sum: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / sum).collect()
}

impl Scored {
    /// How many times the squared errors at new points exceed those of the runs that were left out,
    /// which the hyperparameters have seen. So has the choice among the models, and the more
    /// hyperparameters there are for each site, the more of a model's lead may be luck.
    fn optimism(&self, evidence: f64) -> f64 {
        let leverage = self.leverage(evidence);
        (1.0 + leverage).powi(7) * (2.0 * leverage * self.lead).exp()
    }

    /// The sigma^2 that the errors call for.
    fn variance(&self, observed: &Observed, evidence: f64) -> f64 {
        // A few large errors set the variance, so it has about one degree of freedom in five runs.
        let repeats: f64 = observed.pooled.iter().map(|site| site.repeats).sum();
        let doubt = (student_bound(((evidence + repeats) / 5.0).max(2.0), 0.95) / 1.96).powi(2);
        let (shown, factor) =
            (self.variance_shown(&observed.pooled), self.optimism(evidence) * doubt);
        if observed.assumed.noise.is_measured() {
            // The noise may be all of the errors.
            return shown.max(self.member.estimates.fitted_variance) * factor;
        }
        // One factor scales the process and the noise. The noise's share of it needs only the root.
        let (noise, whole) =
            self.left_out().fold((0.0, 1e-300), |(sum, whole), (site, (_, variance))| {
                let noise = self.member.posterior.hyper.nugget * observed.pooled[site].noise;
                (sum + noise, whole + variance + noise)
            });
        shown * (factor + (factor.sqrt() - factor) * noise / whole)
    }

    /// The member with this weight and sigma^2.
    fn calibrated(
        self,
        exec: &Exec,
        observed: &Observed,
        (weight, variance): (f64, f64),
    ) -> Result<Member> {
        let Member { estimates, posterior } = self.member;
        let fitted_variance = estimates.fitted_variance.max(1e-100);
        let estimates = Estimates {
            weight,
            widening: variance / fitted_variance,
            fitted_variance,
            ..estimates
        };
        if !observed.assumed.noise.is_measured() {
            let noise = estimates.variance() * posterior.hyper.nugget;
            return Ok(Member { estimates: Estimates { noise, ..estimates }, posterior });
        }
        // Noise that is measured does not widen. The nugget is then smaller.
        let hyper = Hyper { nugget: estimates.noise / estimates.variance(), ..posterior.hyper };
        let conditioned = Exact::condition(exec, &observed.problem(&posterior.trend), hyper)?;
        Ok(Member::keeping(estimates, observed, conditioned))
    }
}

/// How much less the sd is at a point that only combines values which the runs share, given each
/// model's weight and sigma^2. The models are tested again, with each line of sites left out.
fn narrowing(
    exec: &Exec,
    plan: &Plan,
    models: &mut [Scored],
    sizes: &[(f64, f64)],
) -> Result<Option<Narrowing>> {
    let (observed, layout) = (&plan.observed, &plan.observed.layout);
    let has_groups = || !partitions(layout.sites.view(), &layout.inputs).is_empty();
    if observed.assumed.noise.is_measured() || !has_groups() {
        return Ok(None);
    }
    let (lines, mut ratio) = (lines(layout.sites.view(), &layout.inputs), 0.0);
    for (model, (weight, variance)) in models.iter_mut().zip(sizes) {
        model.retest(exec, observed, &lines)?;
        ratio += weight * model.variance(observed, model.evidence) / variance;
    }
    Ok((ratio < 1.0).then(|| Narrowing { sites: plan.size(), factor: ratio.sqrt() }))
}

/// The root mean square error that is expected of an average at new points: in latent units, and
/// in the output's.
fn expected_errors(plan: &Plan, models: &[Scored], weights: &[f64], evidence: f64) -> [f64; 2] {
    let (mut errors, response) =
        (Vec::from_iter(models[0].left_out().map(|(site, _)| (site, 0.0))), plan.response);
    for (model, weight) in models.iter().zip(weights) {
        errors
            .iter_mut()
            .zip(model.left_out())
            .for_each(|((_, sum), (_, (error, _)))| *sum += weight * error);
    }
    let natural = |&(site, error): &(usize, f64)| {
        let latent = plan.observed.pooled[site].mean;
        response.output(latent) - response.output(latent - error)
    };
    let sizes = [
        root_mean_square(errors.iter().map(|one| one.1)),
        root_mean_square(errors.iter().map(natural)),
    ];
    let leverage: f64 =
        models.iter().zip(weights).map(|(one, weight)| weight * one.leverage(evidence)).sum();
    sizes.map(|size| size * (1.0 + leverage).powi(2))
}

/// A calibrated average of some models.
pub struct Average {
    pub members: Vec<Member>,
    /// Its [`expected_errors`].
    pub errors: [f64; 2],
    pub narrowing: Option<Narrowing>,
}

/// Weighs and calibrates some models.
pub fn average(exec: &Exec, plan: &Plan, mut models: Vec<Scored>) -> Result<Average> {
    let evidence = models.iter().map(|model| model.evidence).fold(f64::INFINITY, f64::min);
    models.sort_by(|a, b| a.score(evidence).total_cmp(&b.score(evidence)));
    let (weights, observed) = (weights(&models, evidence), &plan.observed);
    let errors = expected_errors(plan, &models, &weights, evidence);
    let variances = models.iter().map(|model| model.variance(observed, evidence));
    let sizes = Vec::from_iter(weights.into_iter().zip(variances));
    let narrowing = narrowing(exec, plan, &mut models, &sizes)?;
    let members =
        models.into_iter().zip(sizes).map(|(one, size)| one.calibrated(exec, observed, size));
    Ok(Average { members: members.collect::<Result<_>>()?, errors, narrowing })
}

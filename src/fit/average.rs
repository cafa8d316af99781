//! Weighs models by their errors at runs that were left out, and widens their variances to match.
//!
//! `docs/default-fit.md` gives the basis of the constants.

use super::plan::Plan;
use super::scored::Scored;
use crate::error::Result;
use crate::gp::{Exact, Hyper};
use crate::numeric::exec::Exec;
use crate::surrogate::{Estimates, Member};
use statrs::distribution::{ContinuousCDF, StudentsT};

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

    /// The posterior of the process whose variance the errors call for.
    fn calibrated(self, exec: &Exec, plan: &Plan, evidence: f64, weight: f64) -> Result<Member> {
        let (observed, optimism) = (&plan.observed, self.optimism(evidence));
        // A few large errors set the variance, so it has about one degree of freedom in five runs.
        let repeats: f64 = observed.pooled.iter().map(|site| site.repeats).sum();
        let errors = StudentsT::new(0.0, 1.0, ((evidence + repeats) / 5.0).max(2.0));
        let doubt = (errors.expect("the parameters are valid").inverse_cdf(0.975) / 1.96).powi(2);
        let (shown, Member { estimates, posterior }) =
            (self.variance_shown(&observed.pooled), &self.member);
        let widened = |variance: f64| Estimates {
            weight,
            widening: variance / estimates.fitted_variance.max(1e-100),
            fitted_variance: estimates.fitted_variance.max(1e-100),
            ..*estimates
        };
        if observed.assumed.noise.is_measured() {
            // The noise may be all of the errors, and does not widen. The nugget is then smaller.
            let estimates = widened(shown.max(estimates.fitted_variance) * optimism * doubt);
            let hyper =
                Hyper { nugget: estimates.noise / estimates.variance(), ..posterior.hyper.clone() };
            let (posterior, at) =
                Exact::condition(exec, &observed.problem(&posterior.trend), hyper)?;
            let minus_two_log_likelihood = observed.natural_likelihood(&at);
            return Ok(Member {
                posterior,
                estimates: Estimates { minus_two_log_likelihood, ..estimates },
            });
        }
        // One factor scales the process and the noise. The noise's share of it needs only the root.
        let (noise, whole) =
            self.left_out().fold((0.0, 1e-300), |(sum, whole), (site, (_, variance))| {
                let noise = posterior.hyper.nugget * observed.pooled[site].noise;
                (sum + noise, whole + variance + noise)
            });
        let factor = optimism * doubt;
        let estimates = widened(shown * (factor + (factor.sqrt() - factor) * noise / whole));
        let noise = estimates.variance() * posterior.hyper.nugget;
        Ok(Member { estimates: Estimates { noise, ..estimates }, ..self.member })
    }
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
        errors.iter().map(|one| one.1).fold(0.0, f64::hypot),
        errors.iter().map(natural).fold(0.0, f64::hypot),
    ];
    let leverage: f64 =
        models.iter().zip(weights).map(|(one, weight)| weight * one.leverage(evidence)).sum();
    sizes.map(|size| size / (errors.len() as f64).sqrt() * (1.0 + leverage).powi(2))
}

/// The calibrated members of the average of some models, and its [`expected_errors`].
pub fn average(
    exec: &Exec,
    plan: &Plan,
    mut models: Vec<Scored>,
) -> Result<(Vec<Member>, [f64; 2])> {
    let evidence = models.iter().map(|model| model.evidence).fold(f64::INFINITY, f64::min);
    models.sort_by(|a, b| a.score(evidence).total_cmp(&b.score(evidence)));
    let weights = weights(&models, evidence);
    let errors = expected_errors(plan, &models, &weights, evidence);
    let members = models
        .into_iter()
        .zip(weights)
        .map(|(model, weight)| model.calibrated(exec, plan, evidence, weight));
    Ok((members.collect::<Result<_>>()?, errors))
}

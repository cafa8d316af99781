//! Takes out of the chosen models what costs time in every prediction and adds nothing to it.
//!
//! An input along which the means change, or a part or a factor whose prior variance is, far less
//! than the errors is dropped, if the models then test no worse.

use super::auto::Auto;
use super::plan::Plan;
use super::scored::{LEAST_SITES, Scored};
use super::search::{Contest, Search};
use crate::error::Result;
use crate::gp::Hyper;
use crate::gp::kernel::Factor;
use statrs::statistics::Statistics;

/// The share of the variance of the errors under which a term is tried without.
const NEGLIGIBLE: f64 = 0.01;
/// What the log of the error may rise by, which is less than chance moves it.
const TOLERATED: f64 = 0.02;

impl Scored {
    /// The prior variance, over sigma^2, under which a term adds nothing.
    fn negligible(&self) -> f64 {
        let logs = self.left_out().map(|(_, (_, variance))| variance.max(1e-300).ln());
        NEGLIGIBLE * (logs.sum::<f64>() / self.left_out().count() as f64).exp()
    }

    /// For each factor, the variance that its slopes at some sites give the mean across its range.
    fn effects(&self, plan: &Plan) -> Result<Vec<f64>> {
        let sites = &plan.observed.layout.sites;
        let gradients = self.gradients(sites, plan.size().min(64))?;
        let effect = |factor: &Factor| {
            factor
                .slopes_of(gradients.view(), sites.view())
                .map(|slope| slope * slope / 12.0)
                .mean()
        };
        Ok(plan.factors.iter().map(effect).collect())
    }
}

/// The plan and the models without the inputs that the best of them ignores, if there are any.
fn without_inputs(search: Search, models: &[Scored]) -> Result<Option<(Plan, Vec<Scored>)>> {
    let least = NEGLIGIBLE * models[0].typical_error(|_, error| error).powi(2);
    let each = search.plan.factors.iter().zip(models[0].effects(search.plan)?);
    // A slope says nothing of an input with few values, since no site lies between them.
    let has_slopes =
        |factor: &Factor| search.plan.spacing.values[factor.input] >= 16 && !factor.categorical;
    let acts = Vec::from_iter(each.map(|(factor, effect)| effect >= least || !has_slopes(factor)));
    if !acts.contains(&false) || !acts.contains(&true) || search.settings.has_trend() {
        return Ok(None);
    }
    let mut plan = search.plan.clone();
    plan.keep_factors(|k| acts[k]);
    let mut narrow = super::auto::narrow(Search { plan: &plan, ..search }, models)?;
    // The runs chose what to drop, so the models have learnt no less from them than before.
    narrow
        .iter_mut()
        .for_each(|model| model.parameters = model.parameters.max(models[0].parameters));
    narrow.iter_mut().for_each(|model| model.lead = models[0].lead);
    let is_good = |best: &Scored| Auto::score(best) <= Auto::score(&models[0]) + TOLERATED;
    Ok(narrow.first().is_some_and(is_good).then_some((plan, narrow)))
}

/// A model without its second part, if that is negligible.
fn without_part(search: Search, model: Scored) -> Result<Scored> {
    let mut hyper = model.member.posterior.hyper.clone();
    if hyper.kernel.parts.get(1).is_none_or(|part| part.weight >= model.negligible()) {
        return Ok(model);
    }
    hyper.kernel.parts.truncate(1);
    unless_worse(search, model, hyper)
}

/// A model with the slightest of its shares and of its rotated axes made idle.
fn without_factors(search: Search, model: Scored) -> Result<Scored> {
    /// A search ends at about this variance for a factor that it has no use for.
    const UNUSED: f64 = 1e-6;
    let (old, least) = (&model.member.posterior.hyper, model.negligible().max(UNUSED));
    let mut hyper = old.clone();
    for part in &mut hyper.kernel.parts {
        for factor in
            part.factors.iter_mut().filter(|one| one.share / one.length.max(1.0).powi(2) < least)
        {
            if part.rotation.is_some() {
                factor.length = Factor::ENDLESS;
            } else if factor.share < 1.0 {
                factor.share = 0.0;
            }
        }
    }
    if hyper == *old { Ok(model) } else { unless_worse(search, model, hyper) }
}

/// A model at other hyperparameters, if it tests no worse there.
fn unless_worse(search: Search, model: Scored, hyper: Hyper) -> Result<Scored> {
    let lean = model.with_hyper(search, hyper)?;
    Ok(if Auto::score(&lean) <= Auto::score(&model) + TOLERATED { lean } else { model })
}

/// The models of all of a plan's sites, from the best, with no idle inputs, parts or factors. A few sites
/// cannot show that anything is idle.
pub fn trim(search: Search, models: Vec<Scored>) -> Result<Vec<Scored>> {
    if models[0].evidence < LEAST_SITES {
        return Ok(models);
    }
    let (plan, models) = without_inputs(search, &models)?.unwrap_or((search.plan.clone(), models));
    let search = Search { plan: &plan, ..search };
    models.into_iter().map(|model| without_factors(search, without_part(search, model)?)).collect()
}

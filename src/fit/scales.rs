//! Whether the output, and which inputs, are modelled on a log scale.
//!
//! One family is fitted on each choice of scales. Logarithms must beat the plain scales both in
//! the error at runs that are left out, in the output's units, and in the likelihood. Either alone
//! is easily misled: the one by a single run, the other by the smallest outputs.

use super::observe::Task;
use super::plan::Plan;
use super::search::Search;
use super::settings::Transform;
use super::space::Candidate;
use crate::data::Layout;
use crate::error::Result;
use crate::gp::kernel::Factor;
use crate::numeric::statistics::range;
use ndarray::s;

/// What the log of the error must fall by, for the log of the output and for logs of inputs. The
/// first costs the exact indices, and says that the output never reaches zero.
const MARGINS: (f64, f64) = (0.2, 0.1);
/// Whether the output in some rows may be modelled on a log scale without being told to. A size of
/// the noise that is given is that of the output itself.
pub fn may_take_log(&Task { runs, output, settings, .. }: &Task, rows: &[usize]) -> bool {
    let [low, high] = range(runs.values(output, rows));
    settings.transform == Transform::Auto
        && settings.noise_variance.is_none()
        && settings.nugget.is_none()
        && has_log(low, high)
}

/// Whether values with these ends have a logarithm that is not all but a straight line.
fn has_log(low: f64, high: f64) -> bool {
    low > 1e-290 && high > 1.1 * low
}

/// Whether an input can have a log scale.
fn is_positive(layout: &Layout, k: usize) -> bool {
    let input = &layout.inputs[k];
    !input.is_categorical() && has_log(input.low, input.high)
}

/// Whether the runs lie more evenly along the log of an input than along the input itself.
pub fn is_even_in_logs(layout: &Layout, k: usize) -> bool {
    let (input, values) =
        (&layout.inputs[k], layout.sites.slice(s![..layout.sites.nrows().min(1024), k]));
    let lean = |factor: Factor| values.iter().map(|&x| factor.in_ranges(x)).sum::<f64>().abs();
    is_positive(layout, k)
        && input.high > 2.0 * input.low
        && lean(Factor::logarithmic(k, input)) < lean(Factor::new(k, input))
}

/// The best of some plans, each with the logs of no inputs, of those that the runs are even in, or
/// of all that are positive. The first plan is the plain one. Also gives the winner's pilot search.
pub fn choose(search: Search, plans: Vec<Plan>, size: usize) -> Result<(Plan, Option<Candidate>)> {
    let layout = plans[0].observed.layout.clone();
    let inputs = |rule: fn(&Layout, usize) -> bool| {
        Vec::from_iter(
            plans[0].factors.iter().map(|factor| factor.input).filter(|&k| rule(&layout, k)),
        )
    };
    let mut sets = vec![Vec::new()];
    // Bounds on length scales are in the inputs' own units.
    if search.settings.length_scale_bounds.is_none() {
        sets.extend([inputs(is_even_in_logs), inputs(is_positive)]);
        sets.dedup();
    }
    let mut trials = Vec::new();
    for (plan, set) in plans.iter().flat_map(|plan| sets.iter().map(move |set| (plan, set))) {
        let mut trial = plan.clone();
        trial.take_logs(|k| set.contains(&k));
        let margin = MARGINS.0 * f64::from(plan.response.log != plans[0].response.log)
            + MARGINS.1 * f64::from(!set.is_empty());
        trials.push((trial, margin));
    }
    if trials.len() == 1 {
        return Ok((trials.remove(0).0, None));
    }
    let unit = plans[0].response.slope(plans[0].response.output(0.0));
    search.exec.plan(search.work(size, 12.0 * trials.len() as f64));
    let results = search.each(size, trials.iter().collect(), |(plan, _)| {
        let search = Search { plan, ..search };
        let pilot = search.begin(search.pilot_family(), size)?;
        let (scored, Plan { response, observed, .. }) = (search.finish(pilot.clone(), size)?, plan);
        let natural = |site: usize, error: f64| {
            let latent = observed.pooled[site].mean;
            (response.output(latent) - response.output(latent - error)) / unit
        };
        // Both are logs of an error in the output's units.
        let error = scored.typical_error(natural).ln() + scored.leverage(scored.evidence);
        let runs: f64 = observed.pooled[..size].iter().map(|site| 1.0 + site.repeats).sum();
        let latents = Vec::from_iter(observed.pooled[..size].iter().map(|site| site.mean));
        let slope = response.log_slope(&latents) - unit.ln();
        let likelihood =
            (scored.value / 2.0 + (runs - pilot.trend.estimated.len() as f64) * slope) / runs;
        Ok((pilot, error, likelihood))
    })?;
    let loss =
        |k: usize| f64::max(results[k].1 - results[0].1, results[k].2 - results[0].2) + trials[k].1;
    let best = (1..trials.len())
        .filter(|&k| loss(k) < 0.0)
        .min_by(|&a, &b| loss(a).total_cmp(&loss(b)))
        .unwrap_or(0);
    Ok((trials.swap_remove(best).0, results.into_iter().nth(best).map(|result| result.0)))
}

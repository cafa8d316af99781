//! Finding the few inputs that act among many.
//!
//! A plain kernel is fitted to them all. Then the half with the longest length scales is dropped,
//! again and again, for as long as the likelihood does not miss them.

use super::plan::Plan;
use super::search::{Rung, SIGNIFICANT, Search};
use super::space::Candidate;
use crate::error::Result;
use crate::numeric::linalg::polynomial_parts;
use crate::numeric::optimize::Patience;
use crate::numeric::simd::dot;
use crate::surrogate::Family;

/// With fewer inputs, the usual search finds the inert ones by itself.
const MANY: usize = 24;
/// The degree of the polynomial by which an input's own effect is measured.
const DEGREE: i32 = 4;

/// The F statistic of a polynomial in factor `k` alone, on the first `size` sites.
fn own_effect(plan: &Plan, k: usize, size: usize) -> Result<f64> {
    let (factor, sites) = (&plan.factors[k], &plan.observed.layout.sites);
    let x = Vec::from_iter((0..size).map(|i| factor.in_ranges(sites[(i, factor.input)])));
    let mut rest = Vec::from_iter(plan.observed.pooled[..size].iter().map(|site| site.mean));
    let parts = polynomial_parts(&x, DEGREE, &mut rest)?;
    Ok(dot(&parts[1..], &parts[1..])
        / f64::from(DEGREE)
        / (dot(&rest, &rest) / size as f64).max(1e-300))
}

/// The plan without the inputs that the first `size` sites show to be inert.
pub fn active_inputs(search: Search, size: usize) -> Result<Plan> {
    let (mut plan, d) = (search.plan.clone(), search.plan.factors.len());
    if d < MANY || search.settings.length_scale_bounds.is_some() {
        return Ok(plan);
    }
    search.exec.plan(search.work(size, 60.0));
    let descend = |search: Search, start| search.descend(start, Rung::Sites(size), Patience::ROUGH);
    // From equal length scales the model is nearly a plane, and cannot see a wave. So a second
    // search starts from the inputs that show an effect alone, beyond chance.
    let (even, mut marked) = (search.start(Family::Gaussian, false)?, Vec::new());
    let mut uneven = even.clone();
    for k in 0..d {
        let acts = own_effect(&plan, k, size)? > (d as f64).ln();
        uneven.x[k] = if acts { -0.5 } else { even.x[k] + 1.5 };
        marked.push(acts);
    }
    let starts = if marked.contains(&true) { vec![even, uneven] } else { vec![even] };
    let found = search.each(size, starts, |start| descend(search, start))?;
    let mut best =
        found.into_iter().min_by(|a, b| a.value.total_cmp(&b.value)).expect("there is a start");
    let merit = |one: &Candidate| one.value + SIGNIFICANT * one.effective_parameters;
    let mut dropped = d / 2;
    while dropped > 0 {
        let count = plan.factors.len();
        let mut order = Vec::from_iter(0..count);
        order.sort_by(|&a, &b| best.x[a].total_cmp(&best.x[b]));
        order.truncate(count - dropped);
        order.sort_unstable();
        let mut fewer = plan.clone();
        fewer.keep_factors(|k| order.contains(&k));
        let narrow = Search { plan: &fewer, ..search };
        let mut start = narrow.start(Family::Gaussian, false)?;
        let kept = order.iter().map(|&k| best.x[k]).chain(best.x[count..].iter().copied());
        start.x = kept.collect();
        let found = descend(narrow, start)?;
        if merit(&found) <= merit(&best) {
            (plan, best) = (fewer, found);
            dropped = dropped.min(plan.factors.len() / 2);
        } else if count < MANY {
            break;
        } else {
            dropped /= 4;
        }
    }
    // Unless most inputs are inert, shrinking the weak ones does better than dropping them.
    Ok(if 2 * plan.factors.len() <= d { plan } else { search.plan.clone() })
}

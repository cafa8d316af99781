//! The trend that the settings ask for.

use super::settings::{Degree, FitSettings, rows_of};
use crate::data::Runs;
use crate::error::{Result, ensure, error};
use crate::gp::trend::{MAX_POWER, MAX_TERMS, Term, Trend, term_name, terms_up_to};
use crate::numeric::exec::Exec;
use crate::warning::{Warning, warning};
use std::collections::BTreeSet;

fn trend_terms(runs: &Runs, settings: &FitSettings) -> Result<Vec<Term>> {
    let terms = match (&settings.trend_powers, settings.trend.unwrap_or_default()) {
        (None, Degree::None) => Vec::new(),
        (None, Degree::Constant) => terms_up_to(0, &runs.inputs),
        (None, Degree::Linear) => terms_up_to(1, &runs.inputs),
        (None, Degree::Quadratic) => terms_up_to(2, &runs.inputs),
        (Some(powers), _) => {
            ensure!(settings.trend.is_none(), Option, "give trend or trend_powers, not both");
            let whole = powers
                .iter()
                .all(|power| power.fract() == 0.0 && (0.0..=MAX_POWER.into()).contains(power));
            ensure!(whole, Option, "trend_powers must be whole numbers from 0 to {MAX_POWER}");
            let sparse = |row: Vec<f64>| {
                row.iter()
                    .enumerate()
                    .filter(|(_, p)| **p > 0.0)
                    .map(|(k, &p)| (k, p as u32))
                    .collect()
            };
            rows_of("trend_powers", powers, runs.inputs.len())?.into_iter().map(sparse).collect()
        }
    };
    ensure!(
        terms.len() <= MAX_TERMS,
        TooLarge,
        "the trend has {} terms, and the limit is {MAX_TERMS}",
        terms.len()
    );
    ensure!(
        terms.iter().collect::<BTreeSet<_>>().len() == terms.len(),
        Option,
        "trend_powers lists a term twice"
    );
    if let Some(input) =
        terms.iter().flatten().map(|&(k, _)| &runs.inputs[k]).find(|input| input.is_categorical())
    {
        return Err(error!(
            Option,
            "the trend has a power of '{}', which is categorical", input.name
        ));
    }
    Ok(terms)
}

/// The trend that all outputs start from, and a warning if some of its terms are held at zero.
pub fn shared_trend(
    exec: &Exec,
    runs: &Runs,
    settings: &FitSettings,
) -> Result<(Trend, Option<Warning>)> {
    let terms = trend_terms(runs, settings)?;
    if settings.trend_coefficients.is_some() {
        let zeros = vec![0.0; terms.len()];
        return Ok((Trend::known(terms, zeros, runs.inputs.len()), None));
    }
    let trend = Trend::unknown(exec, terms, runs)?;
    let aliased: Vec<String> = (0..trend.terms.len())
        .filter(|term| trend.estimated.binary_search(term).is_err())
        .map(|term| term_name(&trend.terms[term], &runs.inputs))
        .collect();
    let warning = warning!(
        Setup,
        "the runs cannot tell these trend terms from the others, so they are left out: {}",
        aliased.join(", ")
    );
    Ok((trend, (!aliased.is_empty()).then_some(warning)))
}

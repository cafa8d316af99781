//! Turns the settings into a checked statement of what is known and what is to be estimated.

use super::settings::{Degree, FitSettings, Method, NoiseChoice};
use crate::data::{Runs, is_rounding};
use crate::error::{Result, ensure, error};
use crate::gp::kernel::Factor;
use crate::gp::noise::find_disagreement;
use crate::gp::trend::{MAX_POWER, MAX_TERMS, Term, Trend, terms_up_to};
use crate::gp::{Hyper, Variance};
use crate::surrogate::{Emulator, Member, Noise, Observed};
use ndarray::Array2;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The range of a length scale, in ranges of its input. An inert input needs the top of it.
const LENGTH_RANGE: (f64, f64) = (1e-4, 1e5);

/// What is to be done about the nugget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nugget {
    /// It has this value.
    Known(f64),
    /// It is searched for.
    Estimated,
    /// It is searched for, and dropped unless the runs call for it.
    Optional,
}

/// The fit of one output, before any search.
pub struct Plan {
    /// The scaled and pooled runs.
    pub observed: Observed,
    /// The trend.
    pub trend: Trend,
    /// The inputs that the kernel uses, with their length scales if those are known.
    pub factors: Vec<Factor>,
    /// The range of each factor's log length scale, unless they are known.
    pub length_bounds: Option<Vec<(f64, f64)>>,
    /// The nugget.
    pub nugget: Nugget,
}

/// One output's `count` values of an option: the same for all, or a column for each output. A
/// single value also stands for all `count`.
pub fn for_output(
    name: &str,
    given: &Array2<f64>,
    count: usize,
    output: usize,
    outputs: usize,
) -> Result<Vec<f64>> {
    let (is_vector, values) = (given.nrows() == 1 || given.ncols() == 1, given.iter().copied());
    if given.len() == 1 || (is_vector && given.len() == outputs && outputs != count) {
        Ok(vec![values.clone().nth(output.min(given.len() - 1)).expect("it is there"); count])
    } else if is_vector && given.len() == count {
        Ok(values.collect())
    } else if is_vector && given.len() == count * outputs {
        Ok(values.skip(output * count).take(count).collect())
    } else if given.dim() == (count, outputs) {
        Ok(given.column(output).to_vec())
    } else {
        let more = if outputs > 1 {
            format!(", or {count} for each of the {outputs} outputs")
        } else {
            String::new()
        };
        Err(error!(Option, "{name} has {} values but needs {count}{more}", given.len()))
    }
}

/// An option as rows of `width` values: a matrix, or one row after another.
pub fn rows_of(name: &str, given: &Array2<f64>, width: usize) -> Result<Vec<Vec<f64>>> {
    let is_vector = given.nrows() == 1 || given.ncols() == 1;
    let fits = given.ncols() == width || (is_vector && given.len().is_multiple_of(width));
    ensure!(
        fits,
        Option,
        "{name} is {} by {}, but needs rows of {width} values",
        given.nrows(),
        given.ncols()
    );
    Ok(given.iter().copied().collect::<Vec<_>>().chunks(width).map(Vec::from).collect())
}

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
pub fn shared_trend(runs: &Runs, settings: &FitSettings) -> Result<(Trend, Option<String>)> {
    let terms = trend_terms(runs, settings)?;
    if settings.trend_coefficients.is_some() {
        let zeros = vec![0.0; terms.len()];
        return Ok((Trend::known(terms, zeros, runs.inputs.len()), None));
    }
    let trend = Trend::unknown(terms, runs)?;
    let aliased: Vec<String> = (0..trend.terms.len())
        .filter(|term| trend.estimated.binary_search(term).is_err())
        .map(|term| crate::gp::trend::term_name(&trend.terms[term], &runs.inputs))
        .collect();
    let warning = format!(
        "the runs cannot tell these trend terms from the others, so they are left out: {}",
        aliased.join(", ")
    );
    Ok((trend, (!aliased.is_empty()).then_some(warning)))
}

/// Sets any known coefficients, and returns the centre and scale of what they leave of y.
fn scale_output(
    runs: &Runs,
    output: usize,
    settings: &FitSettings,
    trend: &mut Trend,
) -> Result<(f64, f64)> {
    if let Some(given) = &settings.trend_coefficients {
        let count = trend.terms.len();
        ensure!(
            given.len() >= count,
            Option,
            "trend_coefficients has {} values but needs {count}",
            given.len()
        );
        trend.coefficients =
            for_output("trend_coefficients", given, count, output, runs.outputs.len())?;
    }
    let rest = runs.y.column(output).into_iter().zip(runs.x.rows()).map(|(y, x)| y - trend.at(x));
    let (low, high) = rest.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), y| {
        if y.is_nan() { (f64::NEG_INFINITY, high) } else { (low.min(y), high.max(y)) }
    });
    let has_intercept = trend.estimated.iter().any(|&term| trend.terms[term].is_empty());
    let centre = if has_intercept { low + (high - low) / 2.0 } else { 0.0 };
    let reach = (high - centre).max(centre - low);
    // An output that varies only by rounding is scaled so that the variation vanishes.
    let is_flat = has_intercept && low != high && is_rounding(low, high);
    let scale = if reach == 0.0 {
        1.0
    } else if is_flat {
        centre.abs()
    } else {
        reach
    };
    let name = &runs.outputs[output];
    ensure!(
        (1e-290..1e290).contains(&scale),
        Input,
        "the spread of output '{name}' is past double precision: rescale it"
    );
    trend.coefficients.iter_mut().for_each(|beta| *beta /= scale);
    Ok((centre, scale))
}

/// A variance in the output's scaled units.
fn scaled_variance(name: &str, variance: f64, scale: f64) -> Result<f64> {
    let scaled = variance / scale / scale;
    let sane = variance == 0.0 || (1e-100..1e100).contains(&scaled);
    ensure!(
        sane,
        Option,
        "{name} of {variance:e} is out of all proportion to the output, whose scale is {scale:.1e}"
    );
    Ok(scaled)
}

fn noise_model(
    runs: &Runs,
    output: usize,
    settings: &FitSettings,
    ((centre, scale), index_base): ((f64, f64), usize),
) -> Result<(Noise, Nugget, Variance)> {
    let (outputs, said) = (runs.outputs.len(), settings.noise);
    let variance = match &settings.variance {
        Some(given) => Variance::Known(scaled_variance(
            "variance",
            for_output("variance", given, 1, output, outputs)?[0],
            scale,
        )?),
        None => Variance::Profiled,
    };
    let known = settings
        .noise_variance
        .as_ref()
        .map(|given| for_output("noise_variance", given, runs.x.nrows(), output, outputs));
    let known = known.transpose()?;
    ensure!(
        known.is_none() || settings.nugget.is_none(),
        Option,
        "give nugget or noise_variance, not both"
    );
    let stated: Option<bool> =
        known.as_ref().map(|v| v.iter().any(|&v| v > 0.0)).or(settings.nugget.map(|v| v > 0.0));
    ensure!(
        !matches!(
            (stated, said),
            (Some(_), NoiseChoice::Estimate) | (Some(true), NoiseChoice::None)
        ),
        Option,
        "noise={} conflicts with the known noise that nugget or noise_variance gives",
        <&str>::from(said)
    );

    let y: Vec<f64> = runs.y.column(output).iter().map(|y| (y - centre) / scale).collect();
    let noiseless = stated == Some(false) || said == NoiseChoice::None;
    let is_exact =
        |run: usize| noiseless || known.as_ref().is_some_and(|variances| variances[run] == 0.0);
    if let Some(pair) = find_disagreement(&runs.site_of_run, &y, is_exact) {
        let [a, b] = pair.map(|run| run + index_base);
        let [ya, yb] = pair.map(|run| runs.y[(run, output)]);
        return Err(error!(
            Input,
            "rows {a} and {b} have the same inputs but different values of '{}' ({ya} and {yb}), \
             so they cannot be interpolated: let the noise be estimated, or correct the rows",
            runs.outputs[output]
        ));
    }
    Ok(match (known, settings.nugget) {
        _ if noiseless => (Noise::Copies, Nugget::Known(0.0), variance),
        (Some(variances), _) => {
            variances
                .iter()
                .try_for_each(|&v| scaled_variance("noise_variance", v, scale).map(drop))?;
            match variance {
                Variance::Known(known) => {
                    (Noise::Known(variances), Nugget::Known(1.0 / known), variance)
                }
                _ => (Noise::Known(variances), Nugget::Estimated, Variance::InverseNugget),
            }
        }
        (_, Some(nugget)) => (Noise::Replicates, Nugget::Known(nugget), variance),
        _ if find_disagreement(&runs.site_of_run, &y, |_| true).is_some() => {
            (Noise::Replicates, Nugget::Estimated, variance)
        }
        _ if said == NoiseChoice::Estimate => (Noise::Copies, Nugget::Estimated, variance),
        _ => (Noise::Copies, Nugget::Optional, variance),
    })
}

/// The factors, and the bounds on their log lengths if those are to be estimated.
type Lengths = (Vec<Factor>, Option<Vec<(f64, f64)>>);

fn lengths(runs: &Runs, output: usize, settings: &FitSettings) -> Result<Lengths> {
    let d = runs.inputs.len();
    let mut factors: Vec<Factor> =
        runs.inputs.iter().enumerate().map(|(k, input)| Factor::new(k, input)).collect();
    if let Some(given) = &settings.length_scales {
        ensure!(
            settings.length_scale_bounds.is_none(),
            Option,
            "give length_scales or length_scale_bounds, not both"
        );
        for (factor, length) in factors.iter_mut().zip(for_output(
            "length_scales",
            given,
            d,
            output,
            runs.outputs.len(),
        )?) {
            factor.length =
                if length == f64::MAX { f64::INFINITY } else { (length / factor.unit).max(1e-30) };
        }
        factors.retain(|factor| factor.length < 1e100);
        return Ok((factors, None));
    }
    factors.retain(|factor| !runs.inputs[factor.input].is_constant());
    let mut bounds = vec![(LENGTH_RANGE.0.ln(), LENGTH_RANGE.1.ln()); factors.len()];
    if let Some(given) = &settings.length_scale_bounds {
        let rows = rows_of("length_scale_bounds", given, 2)?;
        ensure!(
            rows.len() == 1 || rows.len() == d,
            Option,
            "length_scale_bounds needs one pair, or one for each of the {d} inputs"
        );
        ensure!(
            rows.iter().all(|row| row[0] <= row[1] && row[1] > 0.0),
            Option,
            "length_scale_bounds needs 0 <= low <= high, and high above 0"
        );
        for (bound, factor) in bounds.iter_mut().zip(&factors) {
            let row = &rows[factor.input.min(rows.len() - 1)];
            let [low, high] =
                [row[0], row[1]].map(|length| (length / factor.unit).clamp(1e-30, 1e30).ln());
            *bound = (bound.0.clamp(low, high), bound.1.clamp(low, high));
        }
    }
    Ok((factors, Some(bounds)))
}

impl Plan {
    /// Checks the settings against the runs. `trend` is from [`shared_trend`].
    pub fn new(
        runs: &Arc<Runs>,
        output: usize,
        settings: &FitSettings,
        mut trend: Trend,
        index_base: usize,
    ) -> Result<Self> {
        let scaling = scale_output(runs, output, settings, &mut trend)?;
        let (noise, mut nugget, variance) =
            noise_model(runs, output, settings, (scaling, index_base))?;
        let (factors, length_bounds) = lengths(runs, output, settings)?;
        let (sites, terms) = (runs.sites.nrows(), trend.estimated.len());
        let needed = match (&length_bounds, nugget, variance) {
            (Some(_), ..) => (terms + 1).max(3),
            (_, Nugget::Known(_), Variance::Known(_))
            | (_, Nugget::Optional, Variance::Known(_)) => 1,
            _ => terms + 1,
        };
        ensure!(
            sites >= needed,
            Input,
            "too few runs: the number of distinct ones is {sites}, and estimating this model \
             takes at least {needed}"
        );
        if nugget == Nugget::Optional && sites < terms + 3 {
            nugget = Nugget::Known(0.0);
        }
        let restricted = settings.method == Method::Reml || !settings.is_textbook();
        let observed = Observed::new(runs.clone(), output, scaling, noise, variance, restricted);
        Ok(Self { observed, trend, factors, length_bounds, nugget })
    }

    /// Whether the known part of the trend and its intercept leave nothing to explain.
    pub fn is_flat(&self) -> bool {
        let sites = self.observed.runs.sites.rows().into_iter().zip(&self.observed.pooled);
        sites.into_iter().all(|(x, site)| site.mean == self.trend.at(x) && site.scatter == 0.0)
    }

    /// Whether an earlier fit of fewer runs has this one's inputs, and so can start its search.
    pub fn can_adopt(&self, earlier: &Emulator) -> bool {
        let factors = &earlier.members[0].posterior.hyper.kernel.parts[0].factors;
        factors.iter().map(|factor| factor.input).eq(self.factors.iter().map(|factor| factor.input))
    }

    /// An earlier member's hyperparameters, in the ranges and the scale of the present runs.
    pub fn adopt(&self, earlier: &Emulator, member: &Member) -> Hyper {
        let mut hyper = member.posterior.hyper.clone();
        for part in &mut hyper.kernel.parts {
            for (old, new) in part.factors.iter_mut().zip(&self.factors) {
                (old.length, old.centre, old.unit) =
                    (old.length * old.unit / new.unit, new.centre, new.unit);
            }
        }
        if self.observed.variance == Variance::InverseNugget {
            hyper.nugget *= (self.observed.scale / earlier.observed.scale).powi(2);
        }
        hyper
    }

    /// The number of sites.
    pub fn size(&self) -> usize {
        self.observed.pooled.len()
    }
}

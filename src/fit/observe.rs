//! One output's runs in latent units, with what the settings claim of them.

use super::settings::{FitSettings, Method, NoiseChoice, for_output};
use crate::data::{Runs, is_rounding};
use crate::error::{Result, ensure, error};
use crate::gp::noise::Noise;
use crate::gp::trend::Trend;
use crate::gp::{Assumptions, Observed};
use crate::response::Response;
use ndarray::Array2;

/// Sets any known coefficients, and returns the response that scales what they leave of y.
fn scale_output(
    runs: &Runs,
    output: usize,
    settings: &FitSettings,
    trend: &mut Trend,
) -> Result<Response> {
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
    Ok(Response { centre, scale })
}

/// The variance that an option gives, in latent units.
fn latent_variance(name: &str, variance: f64, response: &Response) -> Result<f64> {
    let (scaled, scale) = (response.latent_variance(variance), response.scale);
    let sane = variance == 0.0 || (1e-100..1e100).contains(&scaled);
    ensure!(
        sane,
        Option,
        "{name} of {variance:e} is out of all proportion to the output, whose scale is {scale:.1e}"
    );
    Ok(scaled)
}

/// One output's known noise variance for each of `count` runs. A row with a value for each output
/// is that, however many the runs.
pub fn noise_variances(
    given: &Array2<f64>,
    count: usize,
    output: usize,
    outputs: usize,
) -> Result<Vec<f64>> {
    if given.dim() == (1, outputs) {
        return Ok(vec![given[(0, output)]; count]);
    }
    for_output("noise_variance", given, count, output, outputs)
}

/// The noise that the settings claim, before the values are seen.
pub fn claimed_noise(
    (runs, output): (&Runs, usize),
    settings: &FitSettings,
    response: &Response,
) -> Result<Noise> {
    let ((count, outputs), said) = (runs.y.dim(), settings.noise);
    let stated = match (&settings.noise_variance, settings.nugget) {
        (Some(_), Some(_)) => {
            return Err(error!(Option, "give nugget or noise_variance, not both"));
        }
        (Some(given), None) => {
            let latent = |variance| latent_variance("noise_variance", variance, response);
            let given = noise_variances(given, count, output, outputs)?;
            let known: Vec<f64> = given.into_iter().map(latent).collect::<Result<_>>()?;
            if known.iter().any(|&variance| variance > 0.0) {
                Noise::Known(known)
            } else {
                Noise::None
            }
        }
        (None, Some(0.0)) => Noise::None,
        (None, Some(nugget)) => Noise::Share(nugget),
        (None, None) => {
            return Ok(match said {
                NoiseChoice::Auto => Noise::Possible,
                NoiseChoice::None => Noise::None,
                NoiseChoice::Estimate => Noise::Declared,
            });
        }
    };
    ensure!(
        said == NoiseChoice::Auto || (said == NoiseChoice::None && stated == Noise::None),
        Option,
        "noise={} conflicts with the known noise that nugget or noise_variance gives",
        <&str>::from(said)
    );
    Ok(stated)
}

/// Chooses the response of an output, and sets any known coefficients of its trend.
pub fn observe(
    (runs, output): (&Runs, usize),
    settings: &FitSettings,
    trend: &mut Trend,
    index_base: usize,
) -> Result<(Response, Observed)> {
    let response = scale_output(runs, output, settings, trend)?;
    let known = |given| {
        let variance = for_output("variance", given, 1, output, runs.outputs.len())?[0];
        latent_variance("variance", variance, &response)
    };
    let variance = settings.variance.as_ref().map(known).transpose()?;
    let values = response.latents(runs.y.column(output));
    let claimed = claimed_noise((runs, output), settings, &response)?;
    let noise = claimed.given(&runs.site_of_run, &values).map_err(|pair| {
        let [a, b] = pair.map(|run| run + index_base);
        let [ya, yb] = pair.map(|run| runs.y[(run, output)]);
        error!(
            Input,
            "rows {a} and {b} have the same inputs but different values of '{}' ({ya} and {yb}), \
             so they cannot be interpolated: let the noise be estimated, or correct the rows",
            runs.outputs[output]
        )
    })?;
    let restricted = settings.method == Method::Reml || !settings.is_textbook();
    let assumed = Assumptions { noise, variance, restricted, log_slope: response.scale.ln() };
    Ok((response, Observed::new(runs.layout.clone(), values, assumed)))
}

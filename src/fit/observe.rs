//! One output's runs in latent units, with what the settings claim of them.

use super::settings::{FitSettings, Method, NoiseChoice, for_output};
use crate::data::{Runs, is_rounding};
use crate::error::{Result, ensure, error};
use crate::gp::noise::Noise;
use crate::gp::trend::Trend;
use crate::gp::{Assumptions, Observed};
use crate::response::Response;
use ndarray::Array2;
use std::sync::Arc;

/// One output of a table of runs, and what is asked of its fit.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub runs: &'a Arc<Runs>,
    pub output: usize,
    pub settings: &'a FitSettings,
    /// The trend that all outputs start from.
    pub trend: &'a Trend,
    /// The number of the first row in messages.
    pub index_base: usize,
}

/// Sets any known coefficients, and returns the response that scales what they leave of the output
/// in some rows, or of its logarithm.
fn scale_output(
    &Task { runs, output, settings, .. }: &Task,
    rows: &[usize],
    log: bool,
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
    let rest = rows
        .iter()
        .map(|&row| Response::modelled(log, runs.y[(row, output)]) - trend.at(runs.x.row(row)));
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
    Ok(Response { log, centre, scale })
}

/// The variance that an option gives, in latent units.
fn latent_variance(name: &str, variance: f64, scale: f64) -> Result<f64> {
    let scaled = variance / scale / scale;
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

/// The noise that the settings claim for some rows, before the values are seen.
pub fn claimed_noise(
    (runs, output): (&Runs, usize),
    rows: &[usize],
    settings: &FitSettings,
    response: &Response,
) -> Result<Noise> {
    let ((count, outputs), said) = (runs.y.dim(), settings.noise);
    let stated = match (&settings.noise_variance, settings.nugget) {
        (Some(_), Some(_)) => {
            return Err(error!(Option, "give nugget or noise_variance, not both"));
        }
        (Some(given), None) => {
            let given = noise_variances(given, count, output, outputs)?;
            let latent = |&row: &usize| {
                latent_variance("noise_variance", given[row], response.slope(runs.y[(row, output)]))
            };
            let known: Vec<f64> = rows.iter().map(latent).collect::<Result<_>>()?;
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
                NoiseChoice::Estimate | NoiseChoice::Varying => Noise::Declared,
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

impl Task<'_> {
    /// The name of the output.
    pub fn name(&self) -> &str {
        &self.runs.outputs[self.output]
    }

    /// The response of the output in some rows or of its logarithm, and the trend with any known
    /// coefficients in its latent units.
    pub fn response(&self, rows: &[usize], log: bool) -> Result<(Response, Trend)> {
        let (y, mut trend) = (self.runs.y.column(self.output), self.trend.clone());
        if let Some(&row) = rows.iter().find(|&&row| log && y[row] <= 0.0) {
            let (name, number) = (self.name(), row + self.index_base);
            return Err(error!(
                Input,
                "transform=log needs positive outputs, but '{name}' is {} in row {number}", y[row]
            ));
        }
        Ok((scale_output(self, rows, log, &mut trend)?, trend))
    }

    /// The runs in some rising rows, in the latent units of a response.
    pub fn observe(&self, rows: &[usize], response: Response) -> Result<Observed> {
        let Self { runs, output, settings, index_base, .. } = *self;
        let y = runs.values(output, rows);
        let layout = if rows.len() < runs.x.nrows() {
            Arc::new(runs.subset(rows)?)
        } else {
            runs.layout.clone()
        };
        let known = |given| {
            let variance = for_output("variance", given, 1, output, runs.outputs.len())?[0];
            latent_variance("variance", variance, response.scale)
        };
        let variance = settings.variance.as_ref().map(known).transpose()?;
        let values = response.latents(y.view());
        let claimed = claimed_noise((runs, output), rows, settings, &response)?;
        let noise = claimed.given(&layout.site_of_run, &values).map_err(|pair| {
            let ([a, b], [ya, yb]) =
                (pair.map(|run| rows[run] + index_base), pair.map(|run| y[run]));
            error!(
                Input,
                "rows {a} and {b} have the same inputs but different values of '{}' ({ya} and \
                 {yb}), so they cannot be interpolated: let the noise be estimated, or correct the \
                 rows",
                self.name()
            )
        })?;
        let restricted = settings.method == Method::Reml || !settings.is_textbook();
        let assumed = Assumptions {
            noise,
            shape: None,
            variance,
            restricted,
            log_slope: response.log_slope(&values),
        };
        Ok(Observed::new(layout, values, assumed))
    }
}

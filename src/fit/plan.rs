//! Turns the settings into a checked statement of what is known and what is to be estimated.

use super::observe::Task;
use super::settings::{FitSettings, for_output, rows_of};
use crate::data::shared::Spacing;
use crate::data::{Input, Runs};
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::gp::kernel::Factor;
use crate::gp::noise::Noise;
use crate::gp::trend::Trend;
use crate::gp::{Hyper, Observed, Variance};
use crate::numeric::exec::Exec;
use crate::response::Response;
use crate::surrogate::Process;

/// The range of a length scale, in ranges of its input. An inert input needs the top of it.
const LENGTH_RANGE: (f64, f64) = (1e-4, 1e5);

/// The fit of one output, before any search.
#[derive(Clone)]
pub struct Plan {
    /// From latent values to the output.
    pub response: Response,
    /// The runs in latent units.
    pub observed: Observed,
    /// The trend.
    pub trend: Trend,
    /// The inputs that the kernel uses, with their length scales if those are known.
    pub factors: Vec<Factor>,
    /// The range of each factor's log length scale, unless they are known.
    pub length_bounds: Option<Vec<(f64, f64)>>,
    /// How the sites are spaced along the inputs.
    pub spacing: Spacing,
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
            // A bound of 0 or infinity leaves that end to the default.
            let low = if row[0] > 0.0 { low } else { bound.0.min(high + LENGTH_RANGE.0.ln()) };
            *bound = (low, if row[1] < f64::MAX { high } else { bound.1.max(low) });
        }
    }
    Ok((factors, Some(bounds)))
}

impl Plan {
    /// Checks the settings against the output in some rising rows, or its logarithm.
    pub fn new(exec: &Exec, task: &Task, rows: &[usize], log: bool) -> Result<Self> {
        let Task { runs, output, settings, .. } = *task;
        let (response, mut trend) = task.response(rows, log)?;
        let mut observed = task.observe(rows, response)?;
        if rows.len() < runs.x.nrows() {
            trend.drop_aliased(exec, observed.layout.sites.view())?;
        }
        let (factors, length_bounds) = lengths(runs, output, settings)?;
        let (sites, terms) = (observed.size(), trend.estimated.len());
        if observed.assumed.noise == Noise::Possible && sites < terms + 3 {
            observed.assumed.noise = Noise::None;
        }
        let is_all_known = observed.known_nugget().and(observed.assumed.variance).is_some();
        let needed = match length_bounds {
            Some(_) => (terms + 1).max(3),
            None if is_all_known => 1,
            None => terms + 1,
        };
        ensure!(
            sites >= needed,
            Input,
            "too few runs: the number of distinct ones is {sites}{}, and estimating this model \
             takes at least {needed}",
            if !runs.failed([output]).is_empty() {
                " (without those that failed)"
            } else if sites == 1 && runs.x.nrows() > 1 {
                " (every input is constant)"
            } else {
                ""
            }
        );
        let spacing = Spacing::new(observed.layout.sites.view(), &runs.inputs);
        Ok(Self { response, observed, trend, factors, length_bounds, spacing })
    }

    /// Whether a nugget is searched for, and dropped unless the runs call for it.
    pub fn nugget_is_optional(&self) -> bool {
        self.observed.assumed.noise == Noise::Possible
    }

    /// Whether the search for the nugget is really that for 1 / sigma^2, the noise being known.
    pub fn nugget_is_precision(&self) -> bool {
        self.observed.variance() == Variance::InverseNugget
    }

    /// Whether the known part of the trend and its intercept leave nothing to explain.
    pub fn is_flat(&self) -> bool {
        let sites = self.observed.layout.sites.rows().into_iter().zip(&self.observed.pooled);
        sites.into_iter().all(|(x, site)| site.mean == self.trend.at(x) && site.scatter == 0.0)
    }

    /// Keeps the factors that `is_kept` picks by their place.
    pub fn keep_factors(&mut self, is_kept: impl Fn(usize) -> bool) {
        let places = Vec::from_iter((0..self.factors.len()).filter(|&k| is_kept(k)));
        self.factors = places.iter().map(|&k| self.factors[k].clone()).collect();
        self.length_bounds =
            self.length_bounds.as_ref().map(|all| places.iter().map(|&k| all[k]).collect());
    }

    /// Puts the inputs that `is_log` picks on their log scales.
    pub fn take_logs(&mut self, is_log: impl Fn(usize) -> bool) {
        for factor in self.factors.iter_mut().filter(|factor| is_log(factor.input)) {
            *factor = Factor::logarithmic(factor.input, &self.observed.layout.inputs[factor.input]);
        }
    }

    /// Takes on the inputs and the scales of an earlier kernel, and tells whether they suit these
    /// runs. They do not if an input has begun to vary, or has left the reach of a logarithm.
    pub fn take_inputs(&mut self, factors: &[Factor], were: &[Input]) -> bool {
        let old = |input: usize| factors.iter().find(|factor| factor.input == input);
        let is_log = |input: usize| old(input).is_some_and(|factor| factor.scale.knee().is_some());
        let inputs = &self.observed.layout.inputs;
        let suits = |k: usize| {
            if is_log(k) { inputs[k].low > 0.0 } else { old(k).is_some() || !were[k].is_constant() }
        };
        if !self.factors.iter().all(|factor| suits(factor.input)) {
            return false;
        }
        let used = Vec::from_iter(self.factors.iter().map(|factor| old(factor.input).is_some()));
        self.keep_factors(|k| used[k]);
        self.take_logs(is_log);
        self.factors.len() == factors.len()
    }

    /// An earlier process's hyperparameters, in the ranges and the scale of the present runs.
    pub fn adopt(&self, earlier: &Emulator, process: &Process) -> Hyper {
        /// The length scale that an input comes back with, if the process had dropped it.
        const IDLE: f64 = 1e3;
        let mut hyper = process.hyper.clone();
        for part in &mut hyper.kernel.parts {
            let adopt = |new: &Factor| match part.factors.iter().find(|old| old.input == new.input)
            {
                Some(&Factor { length, unit, share, warp, .. }) => {
                    Factor { length: length * unit / new.unit, share, warp, ..*new }
                }
                None => Factor { length: IDLE, ..*new },
            };
            part.factors = self.factors.iter().map(adopt).collect();
        }
        if self.nugget_is_precision() {
            hyper.nugget *= (self.response.scale / earlier.response.scale).powi(2);
        }
        hyper
    }

    /// The number of sites.
    pub fn size(&self) -> usize {
        self.observed.pooled.len()
    }
}

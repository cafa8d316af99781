//! The search of the likelihood of values and derivatives.

use super::Gradients;
use crate::emulator::Emulator;
use crate::error::{Result, error};
use crate::fit::observe::Task;
use crate::fit::plan::Plan;
use crate::gp::derivatives::{Coordinate, Enhancement, Evaluated, MAX_OBSERVATIONS, Observations};
use crate::gp::kernel::{Factor, Form, Kernel, Profile};
use crate::gp::noise::rounding_floor;
use crate::gp::{Hyper, Profiled};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::optimize::{Bound, Objective, Patience, minimize};
use crate::surrogate::Block;
use ndarray::{Array2, s};

/// What has been left out of the gradients.
#[derive(Clone, Default)]
pub struct Dropped {
    /// The inputs whose derivatives are wrong, each with the factor by which they are.
    pub inputs: Vec<(usize, f64)>,
    /// The sites whose gradient is.
    pub sites: Vec<usize>,
    /// Whether so many are wrong that none is trusted.
    pub is_all: bool,
}

/// One output's values and gradients on some scales.
#[derive(Clone)]
pub struct Scaled {
    pub plan: Plan,
    /// A row for each site, with its latent gradient.
    pub gradients: Array2<f64>,
    /// The same as the values alone predict it.
    pub predicted: Array2<f64>,
    /// The sites whose gradients were thinned out.
    pub thinned: usize,
    is_textbook: bool,
}

/// A process, and how well it fits.
#[derive(Clone)]
pub struct Candidate {
    pub process: Enhancement,
    pub profiled: Profiled,
    /// -2 log of the likelihood of the observations in their own units, times the prior.
    pub score: f64,
}

/// The mean and the sd of the weak normal prior that keeps a coordinate from drifting.
fn prior(coordinate: Coordinate) -> Option<(f64, f64)> {
    match coordinate {
        Coordinate::Length(_) => Some((0.5, 3.0)),
        Coordinate::Share(_) => Some((1.0, 2.5)),
        _ => None,
    }
}

struct Posterior<'a> {
    exec: &'a Exec<'a>,
    scaled: &'a Scaled,
    observations: &'a Observations,
    coordinates: Vec<Coordinate>,
    process: Enhancement,
    last: Option<Evaluated>,
    /// The likelihood at the least value so far.
    best: Option<(f64, Profiled)>,
}

impl Posterior<'_> {
    /// For each coordinate, its distance from the prior's mean in sds, and that sd's reciprocal.
    fn deviations(&self, x: &[f64]) -> Vec<(f64, f64)> {
        let each = self
            .coordinates
            .iter()
            .zip(x)
            .map(|(&own, x)| (prior(own).filter(|_| !self.scaled.is_textbook), x));
        each.map(|(prior, x)| prior.map_or((0.0, 0.0), |(mean, sd)| ((x - mean) / sd, 1.0 / sd)))
            .collect()
    }

    fn work(&self) -> f64 {
        (self.observations.size() as f64).powi(3)
    }
}

impl Objective for Posterior<'_> {
    fn value(&mut self, x: &[f64]) -> Result<Option<f64>> {
        self.coordinates.iter().zip(x).for_each(|(&own, &value)| self.process.set(own, value));
        self.last = None;
        self.last = self.observations.evaluate(
            self.exec,
            &self.process,
            self.scaled.plan.observed.variance(),
        )?;
        self.exec.advance(self.work())?;
        let Some(at) =
            self.last.as_ref().map(|last| last.profiled).filter(|at| at.value.is_finite())
        else {
            return Ok(None);
        };
        let value = at.value + self.deviations(x).iter().map(|own| own.0 * own.0).sum::<f64>();
        self.best = self.best.filter(|best| best.0 <= value).or(Some((value, at)));
        Ok(Some(value))
    }

    fn model(&mut self, x: &[f64]) -> Result<(Vec<f64>, Matrix)> {
        let (last, variance) =
            (self.last.take().expect("it was valued"), self.scaled.plan.observed.variance());
        let mut slopes = self.observations.slopes(
            self.exec,
            (&self.process, variance),
            last,
            &self.coordinates,
        )?;
        for (c, (deviation, rate)) in self.deviations(x).into_iter().enumerate() {
            slopes.gradient[c] += 2.0 * deviation * rate;
            slopes.information[(c, c)] += 2.0 * rate * rate;
        }
        Ok((slopes.gradient, slopes.information))
    }
}

impl Scaled {
    /// Some rows with or without a log of the output, and with logs of the inputs that are listed.
    pub fn new(
        exec: &Exec,
        (task, given, alone): (&Task, &Gradients, &Emulator),
        (rows, dropped): (&[usize], &Dropped),
        (log, logs): (bool, &[usize]),
    ) -> Result<Self> {
        let mut plan = Plan::new(exec, task, rows, log)?;
        plan.take_logs(|k| logs.contains(&k));
        let (layout, response) = (plan.observed.layout.clone(), plan.response);
        let mut gradients = given.latent((task.runs, task.output), (rows, &layout), response)?;
        dropped.inputs.iter().for_each(|&(k, _)| gradients.column_mut(k).fill(f64::NAN));
        dropped.sites.iter().for_each(|&site| gradients.row_mut(site).fill(f64::NAN));
        if dropped.is_all {
            gradients.fill(f64::NAN);
        }
        // The leading sites are a fair sample.
        let (mut size, mut thinned) = (plan.size(), 0);
        for mut row in gradients.rows_mut() {
            let known = row.iter().filter(|value| !value.is_nan()).count();
            size += known;
            if size > MAX_OBSERVATIONS && known > 0 {
                thinned += 1;
                row.fill(f64::NAN);
            }
        }
        let mut predicted =
            Block::gradients(layout.sites.view(), |block| alone.predict(exec, false, block))?;
        for (mut row, site) in predicted.rows_mut().into_iter().zip(&plan.observed.pooled) {
            row /= response.slope(response.output(site.mean));
        }
        Ok(Self { plan, gradients, predicted, thinned, is_textbook: task.settings.is_textbook() })
    }

    /// The observations of as many leading sites as have up to so many, and a few sites at least.
    pub fn leading(&self, most: usize) -> Result<Observations> {
        /// Fewer values cannot check the derivatives.
        const LEAST_SITES: usize = 12;
        let sizes = self.gradients.rows().into_iter().scan(0, |size, row| {
            *size += 1 + row.iter().filter(|value| !value.is_nan()).count();
            Some(*size)
        });
        let count = sizes
            .enumerate()
            .take_while(|&(site, size)| size <= most || site < LEAST_SITES)
            .count();
        Observations::new(&self.plan.observed, self.gradients.view(), &self.plan.factors, count)
    }

    /// The given and the predicted derivative in a factor's coordinate, at each site that has one.
    pub fn derivatives(&self, factor: &Factor) -> Vec<(f64, f64)> {
        let (sites, k) = (self.plan.observed.layout.sites.rows().into_iter(), factor.input);
        let each = sites.zip(self.gradients.slice(s![.., k])).zip(self.predicted.column(k));
        let each =
            each.map(|((x, given), own)| (given / factor.slope(x[k]), own / factor.slope(x[k])));
        each.filter(|own| own.0.is_finite()).collect()
    }

    /// For each factor, the RMS of the given and of the predicted derivatives in its coordinate.
    pub fn sizes(&self) -> Vec<[f64; 2]> {
        let size = |all: Vec<(f64, f64)>| {
            let sums = all
                .iter()
                .fold([0.0_f64; 2], |[a, b], &(given, own)| [a.hypot(given), b.hypot(own)]);
            sums.map(|sum| sum / (all.len().max(1) as f64).sqrt())
        };
        self.plan.factors.iter().map(|factor| size(self.derivatives(factor))).collect()
    }

    /// Where a search starts: trusting the values, and the derivatives only as they earn it.
    pub fn start(&self, profile: Profile, form: Form) -> Enhancement {
        let (plan, mut factors) = (&self.plan, self.plan.factors.clone());
        let noise = |factor: &Factor| {
            let all = self.derivatives(factor);
            let gaps = all.iter().map(|(given, own)| (given - own).powi(2) + 0.01 * given * given);
            (0.3 * gaps.sum::<f64>() / all.len().max(1) as f64).clamp(1e-10, 1e90)
        };
        let noises = factors.iter().map(noise).collect();
        let length = 0.35 * (factors.len() as f64).sqrt();
        for factor in &mut factors {
            factor.length = if plan.length_bounds.is_some() { length } else { factor.length };
            factor.share = if form == Form::Product && !self.is_textbook { 0.9 } else { 1.0 };
        }
        let unknown = if plan.nugget_is_precision() {
            1.0
        } else if plan.nugget_is_optional() {
            1e-5
        } else {
            1e-2
        };
        let nugget = plan.observed.known_nugget().unwrap_or(unknown);
        Enhancement {
            hyper: Hyper { kernel: Kernel::single(profile, form, factors), nugget, floor: 0.0 },
            noises,
        }
    }

    /// What is searched for, with its range.
    fn coordinates(
        &self,
        process: &Enhancement,
        observations: &Observations,
    ) -> Vec<(Coordinate, Bound)> {
        let (mut all, floor) = (Vec::new(), process.hyper.floor);
        let bound = |low, high, stride| Bound { low, high, stride };
        for (m, factor) in process.part().factors.iter().enumerate() {
            let length = self.plan.length_bounds.as_ref().map(|all| bound(all[m].0, all[m].1, 0.7));
            all.extend(length.map(|own| (Coordinate::Length(m), own)));
            let is_shared = factor.share < 1.0 && process.noises.len() > 1;
            all.extend(is_shared.then_some((Coordinate::Share(m), bound(-12.0, 8.0, 1.5))));
            let is_seen = observations.along.contains(&Some(m));
            all.extend(
                is_seen.then_some((Coordinate::Noise(m), bound((0.1 * floor).ln(), 220.0, 2.5))),
            );
        }
        let (low, high) =
            if self.plan.nugget_is_precision() { (1e-12, 1e12) } else { (floor, 1e3) };
        let nugget = (Coordinate::Nugget, bound(f64::ln(low), f64::ln(high), 2.5));
        all.extend(self.plan.observed.known_nugget().is_none().then_some(nugget));
        all
    }

    /// The log of the Jacobian from some observations in their own units to those that are modelled.
    fn log_jacobian(&self, observations: &Observations) -> f64 {
        let (response, sites) = (self.plan.response, &self.plan.observed.layout.sites);
        let of_site = |(block, x): (std::ops::Range<usize>, ndarray::ArrayView1<f64>)| {
            let value = &observations.pooled[block.start];
            let stretches = observations.along[block.clone()]
                .iter()
                .flatten()
                .map(|&m| &self.plan.factors[m])
                .map(|factor| factor.slope(x[factor.input]).ln());
            let count = block.len() as f64 + value.repeats;
            -count * response.slope(response.output(value.mean)).ln() - stretches.sum::<f64>()
        };
        observations.blocks().zip(sites.rows()).map(of_site).sum()
    }

    /// Climbs from a process to a better one for some observations.
    pub fn search(
        &self,
        exec: &Exec,
        observations: &Observations,
        mut process: Enhancement,
        patience: Patience,
    ) -> Result<Candidate> {
        process.hyper.floor = process.hyper.floor.max(2.0 * rounding_floor(observations.size()));
        exec.plan((1 + patience.steps.min(12)) as f64 * (observations.size() as f64).powi(3));
        loop {
            let (coordinates, bounds): (Vec<_>, Vec<_>) =
                self.coordinates(&process, observations).into_iter().unzip();
            let start = Vec::from_iter(coordinates.iter().map(|&own| process.get(own)));
            let mut posterior = Posterior {
                exec,
                scaled: self,
                observations,
                coordinates,
                process,
                last: None,
                best: None,
            };
            let found = minimize(&mut posterior, &start, &bounds, patience)?;
            process = posterior.process;
            if let Some((found, (value, profiled))) = found.zip(posterior.best) {
                posterior
                    .coordinates
                    .iter()
                    .zip(found.x)
                    .for_each(|(&own, value)| process.set(own, value));
                return Ok(Candidate {
                    process,
                    profiled,
                    score: value - 2.0 * self.log_jacobian(observations),
                });
            }
            let overflowed =
                |_| error!(Numerical, "the values and the gradients cannot be fitted together");
            process.hyper.raise_floor(observations.size()).map_err(overflowed)?;
        }
    }
}

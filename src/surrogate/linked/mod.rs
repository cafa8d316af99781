//! A level of fidelity, as an average of links to the surrogate of the level below.
//!
//! Each link is co-kriging in its recursive form (Kennedy and O'Hagan; Le Gratiet): the posterior of
//! the level below is part of the prior of this one. Its mean is a regressor and one more input, and
//! its covariance is added to the kernel's, so the runs need not be nested.

mod link;
mod pending;
mod placed;

use super::average::left_out_runs;
use super::dense::{self, Dense, Solved, Wanted};
use super::{Block, Estimates, Family, Joint, Kind, Process, Sums, Surrogate};
use crate::error::{Result, ensure, error};
use crate::gp::kernel::{Kernel, Part, Profile};
use crate::gp::likelihood::Direction;
use crate::gp::trend::Trend;
use crate::gp::{Exact, Hyper, Observed, check_finite};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use link::SHIFT_VARIANCE;
pub use link::{Coarse, Link, Sites};
use ndarray::{ArrayView1, ArrayView2, aview1};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// The most distinct runs of a level that is linked to the one below.
pub const MAX_LINKED_SITES: usize = 5_000;

/// A link, conditioned on the runs.
#[derive(Debug)]
struct Conditioned {
    link: Link,
    solved: Solved,
    floor: f64,
    /// Its [`Link::monomial_variances`].
    variances: Vec<f64>,
    /// The mean as a function of x and z, but for what the runs show of the error in z.
    mean: Exact,
    /// The part of it that is a process in x alone.
    shown: (Hyper, Trend, Estimates),
}

/// The surrogate of a level of fidelity above the coarsest.
#[derive(Debug)]
pub struct Linked {
    observed: Observed,
    /// The level below.
    pub coarse: Coarse,
    /// The factor on every variance.
    pub widening: f64,
    sites: Sites,
    regressors: Vec<f64>,
    members: Vec<Conditioned>,
}

impl Conditioned {
    fn new(
        exec: &Exec,
        (observed, sites): (&Observed, &Sites),
        link: Link,
        widening: f64,
    ) -> Result<Self> {
        /// The floor is raised tenfold at most so many times.
        const ATTEMPTS: i32 = 12;
        let (runs, inputs) = ((sites, &observed.pooled[..]), observed.layout.inputs.len());
        let attempt = |floor: f64| -> Result<_> {
            let matrix = sites.correlations(exec, &link.kernel)?;
            Ok(link.factorize(exec, runs, matrix, floor)?.map(|cholesky| (cholesky, floor)))
        };
        let mut floors = (0..ATTEMPTS).map(|power| link.floor(sites) * 10_f64.powi(power));
        let found = floors.find_map(|floor| attempt(floor).transpose());
        let (cholesky, floor) = found.unwrap_or_else(|| {
            Err(error!(Numerical, "the link between levels cannot be solved"))
        })?;
        let deviance = link.deviance(runs, &cholesky);
        let solved = Solved::new((link.weight, widening), cholesky, &link.residuals(runs))?;
        let weights = solved.weights.column(0);
        check_finite(weights)?;
        let shift = SHIFT_VARIANCE * weights.iter().sum::<f64>();
        let slope = link.slope + link.slope_variance * dot(weights, &sites.regressors());
        let variances = link.monomial_variances(sites);
        let each = variances
            .iter()
            .enumerate()
            .map(|(j, own)| own * dot(weights, sites.monomials.column(j)));
        let mut trend = Trend {
            coefficients: [shift, slope].into_iter().chain(each).collect(),
            ..sites.basis.clone()
        };
        trend.terms.truncate(trend.coefficients.len());
        let hyper = Hyper { kernel: link.kernel.clone(), nugget: link.noise, floor };
        let copied = Matrix::from_view(solved.weights.view())?;
        let mean = Exact::restore(sites.points.view(), hyper, trend, copied)?;

        let own = &link.kernel.parts[0];
        let (variance, count) = (own.weight.max(1e-100), observed.values.len() as f64);
        let kernel = Kernel { parts: vec![Part { weight: 1.0, ..own.clone() }] };
        let estimates = Estimates {
            family: if own.profile == Profile::Gaussian {
                Family::Gaussian
            } else {
                Family::Matern
            },
            weight: link.weight,
            fitted_variance: variance,
            widening,
            noise: link.noise,
            minus_two_log_likelihood: deviance + 2.0 * count * observed.assumed.log_slope,
        };
        let hyper = Hyper { kernel, nugget: link.noise / variance, floor: floor / variance };
        let trend = Trend { estimated: vec![0], ..Trend::known(vec![vec![]], vec![shift], inputs) };
        Ok(Self { link, solved, floor, variances, mean, shown: (hyper, trend, estimates) })
    }
}

impl Linked {
    /// Conditions each link on the runs.
    pub fn new(
        exec: &Exec,
        observed: Observed,
        coarse: Coarse,
        (links, widening): (Vec<Link>, f64),
    ) -> Result<Self> {
        let count = observed.size();
        ensure!(
            count <= MAX_LINKED_SITES,
            TooLarge,
            "{count} distinct runs are more than the {MAX_LINKED_SITES} that can be linked to a \
             coarser level: use refit=1"
        );
        ensure!(!links.is_empty(), Format, "a level has no link");
        let sites = Sites::new(
            exec,
            (&coarse, &links[0].kernel.parts[0].factors),
            observed.layout.sites.view(),
        )?;
        let work = (links.len() * count * count * (count + 300)) as f64;
        let members = exec
            .map(work, links, |link| Conditioned::new(exec, (&observed, &sites), link, widening))?;
        Ok(Self { regressors: sites.regressors(), observed, coarse, widening, sites, members })
    }

    /// The links, heaviest first.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.members.iter().map(|member| &member.link)
    }

    /// The same links and runs, over another model of the level below in the same latent units.
    pub fn over(&self, exec: &Exec, surrogate: Arc<dyn Surrogate>) -> Result<Self> {
        let links = (self.links().cloned().collect(), self.widening);
        Self::new(exec, self.observed.clone(), Coarse { surrogate, ..self.coarse }, links)
    }

    /// The derivative of a link's mean in z at each site.
    fn slopes_in_z(&self, m: usize) -> Vec<f64> {
        let slope = |x: ArrayView1<f64>| {
            let mut partials = vec![0.0; x.len()];
            self.members[m].mean.mean_and_gradient(x, &mut partials);
            partials[x.len() - 1]
        };
        self.sites.points.rows().into_iter().map(slope).collect()
    }

    /// For each link, the posterior mean square of df/dz over the sites.
    pub fn mean_square_slopes(&self) -> Vec<f64> {
        let each = |(m, Conditioned { link, solved, .. }): (usize, &Conditioned)| {
            let (slopes, mut seen) = (self.slopes_in_z(m), self.regressors.clone());
            solved.cholesky.whiten(&mut seen);
            let doubt = link.slope_variance * (1.0 - link.slope_variance * dot(&seen, &seen));
            dot(&slopes, &slopes) / slopes.len() as f64 + doubt.max(0.0)
        };
        self.members.iter().enumerate().map(each).collect()
    }

    /// The factor on the covariance of z in that of the average.
    pub fn carried(&self) -> f64 {
        self.widening * self.links().map(|link| link.weight * link.carried).sum::<f64>()
    }

    /// The mean square over the sites of the derivative of the mean in the latent value below.
    pub fn mean_square_slope(&self) -> f64 {
        let mut sums = vec![0.0; self.observed.size()];
        self.links()
            .enumerate()
            .for_each(|(m, link)| add_scaled(&mut sums, link.weight, &self.slopes_in_z(m)));
        let squares = sums.iter().zip(&self.sites.slopes).map(|(own, slope)| (own * slope).powi(2));
        squares.sum::<f64>() / sums.len() as f64
    }

    /// Whether the level below has an exact run at each site.
    pub fn is_nested(&self) -> bool {
        self.sites.doubtful.is_empty()
    }

    /// For each link, its mean and variance at some points.
    pub fn each(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<Vec<Vec<(f64, f64)>>> {
        let placed = self.place(exec, points, Wanted { variance: true, gradients: false })?;
        exec.map(self.work(true) * points.nrows() as f64, 0..self.members.len(), |m| {
            Ok(dense::project(exec, (self, m), &placed, 0..points.nrows())?.1)
        })
    }

    /// At each site, how z and its variance would change if the coarser runs there were left out.
    fn without_coarser_runs(&self, exec: &Exec) -> Result<Vec<(f64, f64)>> {
        let (below, count) = (&self.coarse.surrogate, self.observed.size());
        let layout = &below.observed().layout;
        let places =
            layout.sites_with(self.observed.layout.sites.view())?.split_off(layout.x.nrows());
        let mut run_at = vec![None; layout.sites.nrows() + count];
        layout.site_of_run.iter().enumerate().for_each(|(run, &site)| run_at[site] = Some(run));
        let is_nested = places.iter().any(|&site| run_at[site].is_some());
        let left_out = if is_nested { below.leave_out(exec, false, true)? } else { Vec::new() };
        let change = |(i, &site): (usize, &usize)| {
            run_at[site].map_or((0.0, 0.0), |run| {
                let (z, slope) = self.coarse.regressor(left_out[run].0);
                let variance = slope * slope * left_out[run].1;
                (z - self.regressors[i], (variance - self.sites.variances[i]).max(0.0))
            })
        };
        Ok(places.iter().enumerate().map(change).collect())
    }
}

/// A joint distribution plus the level below's, whose value at each point is scaled.
struct Carrying<'a> {
    own: Box<dyn Joint>,
    below: Box<dyn Joint + 'a>,
    scales: Vec<f64>,
}

impl Carrying<'_> {
    fn add(&self, mut sum: Matrix, below: Matrix, [rows, columns]: [Range<usize>; 2]) -> Matrix {
        let below = super::scale_both_sides(below, &self.scales[rows], &self.scales[columns]);
        (0..sum.cols()).for_each(|j| add_scaled(sum.column_mut(j), 1.0, below.column(j)));
        sum
    }
}

impl Joint for Carrying<'_> {
    fn means(&self) -> &[f64] {
        self.own.means()
    }

    fn variances(&self) -> &[f64] {
        self.own.variances()
    }

    fn prior_variance(&self) -> f64 {
        let most = self.scales.iter().copied().fold(0.0, f64::max);
        SHIFT_VARIANCE + self.own.prior_variance() + most * most * self.below.prior_variance()
    }

    fn covariance(&self, exec: &Exec) -> Result<Matrix> {
        let all = [0..self.scales.len(), 0..self.scales.len()];
        Ok(self.add(self.own.covariance(exec)?, self.below.covariance(exec)?, all))
    }

    fn between(&self, exec: &Exec, rows: Range<usize>, columns: Range<usize>) -> Result<Matrix> {
        let of = |joint: &dyn Joint| joint.between(exec, rows.clone(), columns.clone());
        Ok(self.add(of(&*self.own)?, of(&*self.below)?, [rows, columns]))
    }
}

impl Surrogate for Linked {
    fn observed(&self) -> &Observed {
        &self.observed
    }

    fn processes(&self) -> Vec<Process<'_>> {
        let shown = self.members.iter().map(|member| &member.shown);
        shown
            .map(|(hyper, trend, estimates)| Process { hyper, trend, estimates: *estimates })
            .collect()
    }

    fn kind(&self) -> Kind<'_> {
        Kind::Linked(self)
    }

    fn quick_mean(&self, x: ArrayView1<f64>) -> Option<f64> {
        let below =
            self.sites.doubtful.is_empty().then(|| self.coarse.surrogate.quick_mean(x))??;
        let point: SmallVec<[f64; 128]> =
            x.iter().copied().chain([self.coarse.regressor(below).0]).collect();
        Some(self.members.iter().map(|one| one.link.weight * one.mean.mean(aview1(&point))).sum())
    }

    fn moments(&self, exec: &Exec, include_noise: bool, block: Block) -> Result<()> {
        dense::moments(self, exec, include_noise, block)
    }

    fn work(&self, uncertain: bool) -> f64 {
        let each =
            |link: &Link| super::average::point_work(&link.kernel, self.observed.size(), uncertain);
        self.links().map(each).sum::<f64>()
            + self.coarse.surrogate.work(uncertain || !self.sites.doubtful.is_empty())
    }

    /// The coarser runs at a site go with its own, since a new point has neither.
    fn leave_out(
        &self,
        exec: &Exec,
        include_noise: bool,
        by_site: bool,
    ) -> Result<Vec<(f64, f64)>> {
        let (observed, unchanged) = (&self.observed, vec![(0.0, 0.0); self.observed.size()]);
        let changes = if by_site { self.without_coarser_runs(exec)? } else { unchanged };
        let of_member = |(m, one): (usize, &Conditioned)| -> Result<Vec<(f64, f64)>> {
            let (precisions, slopes) =
                (one.solved.cholesky.inverse_diagonal(exec, 0)?, self.slopes_in_z(m));
            let at_site = |(i, (moved, more)): (usize, &(f64, f64))| {
                let added = (one.link.noise * observed.pooled[i].noise).max(one.floor);
                let variance = (1.0 / precisions[i] - added).max(0.0) + one.link.carried * more;
                (one.solved.weights[(i, 0)] / precisions[i] - slopes[i] * moved, variance)
            };
            Ok(changes.iter().enumerate().map(at_site).collect())
        };
        let each = self.members.iter().enumerate().map(of_member).collect::<Result<Vec<_>>>()?;
        Ok(left_out_runs(self, (include_noise, by_site), |m, site| {
            (self.members[m].link.noise, self.widening, each[m][site])
        }))
    }

    fn condition_on(&self, exec: &Exec, observed: Observed) -> Result<Box<dyn Surrogate>> {
        let links = (self.links().cloned().collect(), self.widening);
        Ok(Box::new(Self::new(exec, observed, self.coarse.clone(), links)?))
    }

    fn likelihood(&self, _: &Exec, _: &[Direction]) -> Result<Option<(f64, Vec<f64>)>> {
        Ok(None)
    }

    /// That of the link which the runs contradict least.
    fn misfit(&self) -> Option<f64> {
        let runs = (&self.sites, &self.observed.pooled[..]);
        let each =
            self.members.iter().map(|one| dense::misfit(&one.solved, &one.link.residuals(runs)));
        each.reduce(f64::min)
    }

    fn joint<'a>(
        &'a self,
        exec: &Exec,
        points: ArrayView2<'a, f64>,
    ) -> Result<Box<dyn Joint + 'a>> {
        let placed = self.place(exec, points, Wanted { variance: true, gradients: false })?;
        let root = self.carried().sqrt();
        Ok(Box::new(Carrying {
            own: Box::new(dense::joint(self, exec, (&placed, points.nrows()))?),
            below: self.coarse.surrogate.joint(exec, points)?,
            scales: placed.slopes.iter().map(|slope| root * slope).collect(),
        }))
    }

    fn sum_variances_of_each(&self, exec: &Exec, sets: &[Sums]) -> Result<Vec<Vec<f64>>> {
        let below = &self.coarse.surrogate;
        let slopes = |points: ArrayView2<f64>| {
            let means = below.means(exec, points)?.into_iter();
            Ok(means.map(|mean| self.coarse.regressor(mean).1).collect())
        };
        let mut all =
            super::each_set(self, exec, sets, |set| dense::sum_variances(self, exec, set))?;
        for (own, carried) in all.iter_mut().zip(below.scaled_sum_variances(exec, sets, slopes)?) {
            add_scaled(own, self.carried(), &carried);
            own.iter_mut().for_each(|variance| *variance = variance.max(0.0));
        }
        Ok(all)
    }
}

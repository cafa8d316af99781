//! A mixture's mean as a sum of products: a term for each site in each part of each
//! member's kernel, and one for each monomial of its trend.

use super::Mixture;
use crate::error::Result;
use crate::gp::Functionals;
use crate::gp::kernel::{Correlations, Factor, Form, Kernel, Part, Scale};
use crate::gp::trend::{Term, Trend};
use crate::numeric::exec::Exec;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::quadrature::Rule;
use crate::numeric::simd::add_scaled;
use ndarray::aview1;

/// What the kernels make of one input.
struct Axis {
    /// For each part, its factor between a value and the sites, if it has one.
    factors: Vec<Option<Correlations>>,
    /// Those factors as kernels.
    kernels: Vec<Option<Kernel>>,
    centres: Vec<f64>,
    joints: Vec<f64>,
    scale: Scale,
    resolution: f64,
    has_kinks: bool,
}

/// A prediction as f(x) = offset + sum_a c_a prod_k g_ak(x_k), with x in natural units.
pub struct Expansion<'a> {
    mixture: &'a Mixture,
    scale: f64,
    offset: f64,
    coefficients: Vec<f64>,
    monomials: Vec<(&'a Trend, &'a Term)>,
    axes: Vec<Axis>,
}

fn distinct(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

impl Axis {
    fn new(mixture: &Mixture, parts: &[&Part], input: usize) -> Result<Self> {
        let sites = mixture.observed.layout.sites.view();
        let alone = |part: &&Part| {
            let factor = part.factors.iter().find(|factor| factor.input == input)?;
            Some(Kernel::single(part.profile, Form::Product, vec![factor.clone()]))
        };
        let kernels: Vec<Option<Kernel>> = parts.iter().map(alone).collect();
        let place = |kernel: &Option<Kernel>| {
            kernel.as_ref().map(|kernel| Correlations::new(kernel, sites)).transpose()
        };
        let own = || kernels.iter().flatten().map(|kernel| &kernel.parts[0]);
        let factors = || own().map(|part| &part.factors[0]);
        // The members of a fit share their scales.
        let scale = factors().next().map_or(Scale::default(), |factor| factor.scale);
        Ok(Self {
            factors: kernels.iter().map(place).collect::<Result<_>>()?,
            centres: distinct(sites.column(input).iter().copied()),
            joints: distinct(
                factors()
                    .filter(|factor| factor.warp != 0.0)
                    .flat_map(Factor::curved_range)
                    .chain(scale.knee()),
            ),
            scale,
            resolution: factors().map(Factor::shortest_length).fold(f64::INFINITY, f64::min),
            has_kinks: own().any(|part| part.profile.is_matern()),
            kernels,
        })
    }
}

impl<'a> Expansion<'a> {
    /// That of `offset` plus `scale` times the mean, if the mean is a sum of products.
    pub(super) fn new(mixture: &'a Mixture, mut offset: f64, scale: f64) -> Result<Option<Self>> {
        let (mut parts, mut coefficients, mut monomials) = (Vec::new(), Vec::new(), Vec::new());
        let mut betas = Vec::new();
        for member in &mixture.members {
            let (posterior, scale) = (&member.posterior, member.estimates.weight * scale);
            for part in &posterior.hyper.kernel.parts {
                if !part.is_separable() {
                    return Ok(None);
                }
                parts.push(part);
                coefficients
                    .extend(posterior.weights.column(0).iter().map(|w| scale * part.weight * w));
            }
            for (term, beta) in posterior.trend.terms.iter().zip(&posterior.trend.coefficients) {
                if term.is_empty() {
                    offset += scale * beta;
                } else {
                    monomials.push((&posterior.trend, term));
                    betas.push(scale * beta);
                }
            }
        }
        coefficients.extend(betas);
        let axes = (0..mixture.observed.layout.inputs.len()).map(|k| Axis::new(mixture, &parts, k));
        let axes = axes.collect::<Result<_>>()?;
        Ok(Some(Self { mixture, scale, offset, coefficients, monomials, axes }))
    }

    /// The sum with the mean of another mixture on the same sites. It has no [`Self::variances`].
    pub fn plus(mut self, other: Self) -> Self {
        let [mine, theirs] =
            [&self, &other].map(|one| one.coefficients.len() - one.monomials.len());
        self.coefficients.splice(mine..mine, other.coefficients[..theirs].iter().copied());
        self.coefficients.extend(&other.coefficients[theirs..]);
        self.monomials.extend(other.monomials);
        self.offset += other.offset;
        for (axis, more) in self.axes.iter_mut().zip(other.axes) {
            // If either has a log scale the sum does, on which a plain length is shortest at the top.
            let scale = if more.scale.knee().is_some() { more.scale } else { axis.scale };
            let top = axis.centres[axis.centres.len() - 1];
            let length = |one: &Axis| one.resolution * scale.slope(top) / one.scale.slope(top);
            (axis.resolution, axis.scale) = (length(axis).min(length(&more)), scale);
            axis.joints = distinct(axis.joints.iter().chain(&more.joints).copied());
            axis.has_kinks |= more.has_kinks;
            axis.factors.extend(more.factors);
            axis.kernels.extend(more.kernels);
        }
        self
    }

    /// For each part, its factor between two values of an input, averaged over both by a rule.
    pub fn mean_correlations(&self, input: usize, rule: &Rule) -> Result<Vec<f64>> {
        let (count, nodes) = (rule.nodes.len(), aview1(&rule.nodes).insert_axis(ndarray::Axis(1)));
        let points = nodes.broadcast((count, self.inputs())).expect("it is one column");
        let weights = Matrix::from_fn(count, 1, |q, _| rule.weights[q])?;
        let mean = |kernel: &Option<Kernel>| {
            let Some(kernel) = kernel else { return Ok(1.0) };
            let among = Correlations::new(kernel, points)?;
            let sums = points.rows().into_iter().map(|x| among.sum(x, weights.vectors(0)));
            Ok(sums.zip(&rule.weights).map(|(sum, weight)| weight * sum).sum())
        };
        self.axes[input].kernels.iter().map(mean).collect()
    }

    /// The posterior variances of averages of the function. A column of `values` has one average of
    /// each term without its coefficient, and `priors` that of each part over both its arguments.
    pub fn variances(&self, exec: &Exec, values: &Matrix, priors: &[f64]) -> Result<Vec<f64>> {
        let (sites, count) = (self.mixture.observed.layout.sites.nrows(), values.cols());
        let (mut places, mut monomials) = (0.., priors.len() * sites..);
        let variances = self.mixture.functional_variances(exec, |member| {
            let mut averages = Functionals::zeros(member, count)?;
            for (part, place) in member.hyper.kernel.parts.iter().zip(&mut places) {
                for c in 0..count {
                    let own = &values.column(c)[place * sites..][..sites];
                    add_scaled(averages.correlations.column_mut(c), part.weight, own);
                    averages.variances[c] += part.weight * priors[place];
                }
            }
            for (index, term) in member.trend.terms.iter().enumerate() {
                let row = if term.is_empty() { None } else { monomials.next() };
                for c in 0..count {
                    averages.terms[(index, c)] = row.map_or(1.0, |row| values[(row, c)]);
                }
            }
            Ok(averages)
        })?;
        Ok(variances.into_iter().map(|variance| self.scale * (self.scale * variance)).collect())
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.axes.len()
    }

    /// The constant that is added to the sum.
    pub fn offset(&self) -> f64 {
        self.offset
    }

    /// The coefficient c_a of each term.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// The factors g_ak of one input: a row per term and a column per node.
    pub fn factors(&self, input: usize, nodes: &[f64]) -> Result<Matrix> {
        let (axis, sites) = (&self.axes[input], self.mixture.observed.layout.sites.nrows());
        let mut factors = Matrix::zeros(self.coefficients.len(), nodes.len())?;
        let mut point = vec![0.0; self.inputs()];
        let mut values = vec![[0.0; LANES]; sites.div_ceil(LANES)];
        for (q, &node) in nodes.iter().enumerate() {
            point[input] = node;
            let (kernels, trends) = factors.column_mut(q).split_at_mut(axis.factors.len() * sites);
            for (out, factor) in kernels.chunks_mut(sites).zip(&axis.factors) {
                match factor {
                    Some(factor) => factor.at_point(aview1(&point), &mut values),
                    None => values.fill([1.0; LANES]),
                }
                out.copy_from_slice(&values.as_flattened()[..sites]);
            }
            for (out, (trend, term)) in trends.iter_mut().zip(&self.monomials) {
                let own = term.iter().find(|&&(k, _)| k == input);
                *out = own.map_or(1.0, |&(k, power)| trend.power(k, node, power));
            }
        }
        Ok(factors)
    }

    /// The scale on which the kernels see an input.
    pub fn scale(&self, input: usize) -> Scale {
        self.axes[input].scale
    }

    /// The shortest length on that scale over which a factor changes; infinite if all are polynomials.
    pub fn resolution(&self, input: usize) -> f64 {
        self.axes[input].resolution
    }

    /// The distinct coordinates of the runs, in rising order.
    pub fn centres(&self, input: usize) -> &[f64] {
        &self.axes[input].centres
    }

    /// Whether some derivative of a factor jumps at its centre, as with Matérn kernels.
    pub fn has_kinks(&self, input: usize) -> bool {
        self.axes[input].has_kinks
    }

    /// The few other values at which a derivative jumps, in rising order.
    pub fn joints(&self, input: usize) -> &[f64] {
        &self.axes[input].joints
    }

    /// Whether the factors exist only at the level codes 0, 1, ...
    pub fn is_categorical(&self, input: usize) -> bool {
        self.mixture.observed.layout.inputs[input].is_categorical()
    }
}

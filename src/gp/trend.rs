//! The polynomial mean of the process.

use crate::data::{Input, Layout};
use crate::error::{Result, ensure};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::extend_basis;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot, vectorized};
use ndarray::{ArrayView1, ArrayView2};
use std::collections::{BTreeMap, BTreeSet};

/// The highest power of an input in a trend.
pub const MAX_POWER: u32 = 20;
/// The most terms in a trend.
pub const MAX_TERMS: usize = 5_000;

/// A monomial: its inputs in rising order, each with a power of at least 1.
pub type Term = Vec<(usize, u32)>;

/// Every monomial of some rising inputs up to the degree: 1, then x_i, then x_i x_j for i <= j,
/// and so on.
pub fn terms_in(degree: u32, inputs: &[usize]) -> Vec<Term> {
    let (mut terms, mut lower) = (vec![Term::new()], 0..1);
    for _ in 0..degree {
        for place in lower.clone() {
            let least = terms[place].last().map_or(0, |&(k, _)| k);
            for &k in inputs.iter().filter(|&&k| k >= least) {
                let mut term = terms[place].clone();
                match term.last_mut() {
                    Some((last, power)) if *last == k => *power += 1,
                    _ => term.push((k, 1)),
                }
                terms.push(term);
            }
        }
        lower = lower.end..terms.len();
    }
    terms
}

/// [`terms_in`] all the numeric inputs.
pub fn terms_up_to(degree: u32, inputs: &[Input]) -> Vec<Term> {
    terms_in(degree, &Vec::from_iter((0..inputs.len()).filter(|&k| !inputs[k].is_categorical())))
}

/// The term with the power of its `index`th input set to `power`.
fn with_power(term: &Term, index: usize, power: u32) -> Term {
    let mut changed = term.clone();
    changed[index].1 = power;
    changed.retain(|&(_, power)| power > 0);
    changed
}

/// The inputs whose origin cannot move without changing the span of the terms, because some lower
/// power of theirs is missing.
pub fn unshiftable(terms: &[Term]) -> impl Iterator<Item = usize> {
    let listed: BTreeSet<&Term> = terms.iter().collect();
    let factors = terms.iter().flat_map(|term| (0..term.len()).map(move |index| (term, index)));
    factors
        .filter(move |&(term, index)| !listed.contains(&with_power(term, index, term[index].1 - 1)))
        .map(|(term, index)| term[index].0)
}

/// A sum of monomials in (x - origin) / unit, which keeps least squares well conditioned.
#[derive(Clone, Debug)]
pub struct Trend {
    /// The monomials.
    pub terms: Vec<Term>,
    /// The coefficient of each term.
    pub coefficients: Vec<f64>,
    /// The terms whose coefficients come from the runs. The others are known.
    pub estimated: Vec<usize>,
    /// For each input, what is subtracted from it.
    pub origin: Vec<f64>,
    /// For each input, what it is then divided by.
    pub unit: Vec<f64>,
}

impl Trend {
    /// A trend with known coefficients of the inputs in their own units.
    pub fn known(terms: Vec<Term>, coefficients: Vec<f64>, inputs: usize) -> Self {
        let (origin, unit) = (vec![0.0; inputs], vec![1.0; inputs]);
        Self { terms, coefficients, estimated: Vec::new(), origin, unit }
    }

    /// A trend to be estimated. A term that the runs cannot tell from earlier ones is held at 0.
    pub fn unknown(exec: &Exec, terms: Vec<Term>, runs: &Layout) -> Result<Self> {
        let (count, sites) = (terms.len(), runs.sites.nrows());
        ensure!(
            count <= sites,
            Input,
            "the trend has {count} terms but there are only {sites} distinct runs: choose a \
             simpler trend"
        );
        let mut origin: Vec<f64> = runs.inputs.iter().map(Input::centre).collect();
        let mut unit: Vec<f64> = runs.inputs.iter().map(Input::unit).collect();
        for k in unshiftable(&terms) {
            origin[k] = 0.0;
            unit[k] = unit[k].max(runs.inputs[k].centre().abs());
        }
        let estimated = (0..count).collect();
        let mut trend = Self { terms, coefficients: vec![0.0; count], estimated, origin, unit };
        trend.drop_aliased(exec, runs.sites.view())?;
        Ok(trend)
    }

    /// Stops estimating the terms that are combinations of earlier ones at these sites.
    pub fn drop_aliased(&mut self, exec: &Exec, sites: ArrayView2<f64>) -> Result<()> {
        let mut basis = Matrix::from_fn(sites.nrows(), self.estimated.len(), |i, j| {
            self.term(self.estimated[j], sites.row(i))
        })?;
        let mut kept = Vec::new();
        for (j, &term) in self.estimated.iter().enumerate() {
            exec.poll()?;
            let column = basis.column(j).to_vec();
            let before = dot(&column, &column).sqrt();
            if extend_basis(&mut basis, kept.len(), column)[kept.len()] > 1e-10 * before {
                kept.push(term);
            }
        }
        self.estimated = kept;
        Ok(())
    }

    /// Input `k` of a term, raised to a power.
    #[inline]
    pub fn power(&self, k: usize, x: f64, power: u32) -> f64 {
        let u = (x - self.origin[k]) / self.unit[k];
        match power {
            1 => u,
            2 => u * u,
            _ => u.powi(power as i32),
        }
    }

    /// The value of one term, without its coefficient.
    #[inline]
    pub fn term(&self, index: usize, x: ArrayView1<f64>) -> f64 {
        self.terms[index].iter().map(|&(k, power)| self.power(k, x[k], power)).product()
    }

    /// The trend at a point.
    #[inline]
    pub fn at(&self, x: ArrayView1<f64>) -> f64 {
        self.coefficients.iter().enumerate().map(|(index, beta)| beta * self.term(index, x)).sum()
    }

    /// Writes [`Self::term`] at each point, to the bit.
    pub fn term_at_each(&self, index: usize, points: ArrayView2<f64>, out: &mut [f64]) {
        out.fill(1.0);
        for &(k, power) in &self.terms[index] {
            let values = points.column(k).to_vec();
            vectorized!(_simd => match power {
            1 => out.iter_mut().zip(values).for_each(|(out, x)| *out *= self.power(k, x, 1)),
            _ => out.iter_mut().zip(values).for_each(|(out, x)| *out *= self.power(k, x, power)),
            });
        }
    }

    /// [`Self::at`] each point, to the bit.
    pub fn at_each(&self, points: ArrayView2<f64>) -> Vec<f64> {
        let [mut sums, mut term] = [(); 2].map(|()| vec![-0.0; points.nrows()]);
        for (index, &beta) in self.coefficients.iter().enumerate() {
            self.term_at_each(index, points, &mut term);
            add_scaled(&mut sums, beta, &term);
        }
        sums
    }

    /// Adds `scale` times the gradient of one term.
    pub fn add_term_gradient(
        &self,
        index: usize,
        x: ArrayView1<f64>,
        scale: f64,
        gradient: &mut [f64],
    ) {
        let term = &self.terms[index];
        for &(k, power) in term {
            let lowered = term.iter().map(|&(j, p)| self.power(j, x[j], p - u32::from(j == k)));
            gradient[k] += scale * f64::from(power) / self.unit[k] * lowered.product::<f64>();
        }
    }

    /// The coefficients of the same polynomial in the inputs' own units, by the binomial theorem.
    pub fn natural_coefficients(&self) -> Vec<f64> {
        let mut polynomial: BTreeMap<Term, f64> = BTreeMap::new();
        for (term, &beta) in self.terms.iter().zip(&self.coefficients) {
            let mut parts = vec![(term.clone(), beta)];
            // Last input first, so that dropping one leaves the earlier positions as they are.
            for (index, &(k, power)) in term.iter().enumerate().rev() {
                let lowest = if self.origin[k] == 0.0 { power } else { 0 };
                let expand = |(term, beta): (Term, f64)| {
                    (lowest..=power).map(move |kept| {
                        let ways = statrs::function::factorial::binomial(power.into(), kept.into());
                        let share = ways * self.power(k, 0.0, power - kept)
                            / self.unit[k].powi(kept as i32);
                        (with_power(&term, index, kept), beta * share)
                    })
                };
                parts = parts.into_iter().flat_map(expand).collect();
            }
            parts.into_iter().for_each(|(term, beta)| *polynomial.entry(term).or_default() += beta);
        }
        self.terms.iter().map(|term| polynomial[term]).collect()
    }

    /// log det of the change from the estimated terms to those in the inputs' own units.
    pub fn log_units(&self) -> f64 {
        let factors = self.estimated.iter().flat_map(|&index| &self.terms[index]);
        factors.map(|&(k, power)| f64::from(power) * self.unit[k].ln()).sum()
    }
}

/// A term as people write it: `1`, `speed`, `speed^2*load`.
pub fn term_name(term: &Term, inputs: &[Input]) -> String {
    let factor = |&(k, power): &(usize, u32)| match power {
        1 => inputs[k].name.clone(),
        _ => format!("{}^{power}", inputs[k].name),
    };
    if term.is_empty() { "1".into() } else { term.iter().map(factor).collect::<Vec<_>>().join("*") }
}

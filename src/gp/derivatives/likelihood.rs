//! The likelihood of values and derivatives, with its gradient and average information.

use super::pair::{Pair, Tangent};
use super::{Enhancement, Observations};
use crate::error::Result;
use crate::gp::kernel::Parameter;
use crate::gp::likelihood::{Direction, Slopes};
use crate::gp::trend::Trend;
use crate::gp::{Gls, Problem, Profiled, Variance};
use crate::numeric::exec::Exec;
use crate::numeric::linalg::Cholesky;
use crate::numeric::matrix::{Matrix, padded};
use crate::numeric::simd::dot;

/// A hyperparameter, on the scale on which it is searched. The index is that of a factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinate {
    /// The log of a length scale.
    Length(usize),
    /// The logit of a share.
    Share(usize),
    /// The log of the noise variance of the derivatives in one input.
    Noise(usize),
    /// The log of that of the values.
    Nugget,
}

impl Enhancement {
    /// Sets a hyperparameter.
    pub fn set(&mut self, coordinate: Coordinate, value: f64) {
        match coordinate {
            Coordinate::Length(m) => self.hyper.kernel.set(Parameter::Length(0, m), value),
            Coordinate::Share(m) => self.hyper.kernel.set(Parameter::Share(0, m), value),
            Coordinate::Noise(m) => self.noises[m] = value.exp(),
            Coordinate::Nugget => self.hyper.nugget = value.exp(),
        }
    }

    /// A hyperparameter.
    pub fn get(&self, coordinate: Coordinate) -> f64 {
        match coordinate {
            Coordinate::Length(m) => self.hyper.kernel.get(Parameter::Length(0, m)),
            Coordinate::Share(m) => self.hyper.kernel.get(Parameter::Share(0, m)),
            Coordinate::Noise(m) => self.noises[m].ln(),
            Coordinate::Nugget => self.hyper.nugget.ln(),
        }
    }
}

/// The likelihood at some hyperparameters.
pub struct Evaluated {
    /// The factor of R.
    pub cholesky: Cholesky,
    gls: Gls,
    /// -2 log L, and sigma^2.
    pub profiled: Profiled,
}

impl Observations {
    /// Shows `body` these observations as a problem with no trend.
    fn as_problem<T>(&self, variance: Variance, body: impl FnOnce(&Problem) -> T) -> T {
        let trend = &Trend::known(Vec::new(), Vec::new(), 0);
        body(&Problem {
            table: &self.sites,
            pooled: &self.pooled,
            trend,
            variance,
            restricted: false,
        })
    }

    /// The likelihood, unless R cannot be factorised.
    pub fn evaluate(
        &self,
        exec: &Exec,
        process: &Enhancement,
        variance: Variance,
    ) -> Result<Option<Evaluated>> {
        let Some(cholesky) = self.factorize(exec, process)? else { return Ok(None) };
        let mut whitened = Matrix::from_fn(self.size(), 1, |row, _| self.pooled[row].mean)?;
        cholesky.whiten(whitened.column_mut(0));
        let (gls, determinant) = (Gls::new(exec, whitened)?, cholesky.log_determinant());
        let profiled =
            self.as_problem(variance, |own| gls.profile(own, &process.hyper, determinant));
        Ok(Some(Evaluated { cholesky, gls, profiled }))
    }

    /// The rows of one site in trace(P dR) and in dR w, for the length and the share of each factor.
    /// `inverse` has the lower triangle of P. A row of the second is the value, then each factor.
    fn site_slopes(
        &self,
        process: &Enhancement,
        i: usize,
        inverse: &Matrix,
        weights: &[f64],
    ) -> Vec<(f64, Vec<f64>)> {
        let (part, top) = (process.part(), self.starts[i]);
        let (size, mut pair) = (part.factors.len(), Pair::new(part));
        let mut sums = vec![(0.0, vec![0.0; 1 + size]); 2 * size];
        let precision = |row: usize, column: usize| inverse[(row.max(column), row.min(column))];
        let [mut w, mut odd, mut turned, mut diagonal] = [(); 4].map(|()| vec![0.0; size]);
        for j in 0..self.sites.nrows() {
            pair.set(part, self.site(i), self.site(j));
            let (Pair { a, b, v, q, .. }, left) = (&pair, self.starts[j]);
            [&mut w, &mut odd, &mut turned, &mut diagonal]
                .into_iter()
                .for_each(|own| own.fill(0.0));
            self.derivatives(i).for_each(|(row, m)| odd[m] = precision(row, left));
            for (column, l) in self.derivatives(j) {
                (w[l], odd[l]) = (weights[column], odd[l] - precision(top, column));
                for (row, m) in self.derivatives(i) {
                    let entry = precision(row, column);
                    turned[m] += entry * v[l];
                    turned[l] += entry * v[m];
                    diagonal[m] += if m == l { entry } else { 0.0 };
                }
            }
            let (in_a, in_b) = (dot(&odd, v) - dot(&diagonal, q), -0.5 * dot(&turned, v));
            let (own, along) = (weights[left], dot(v, &w));
            for (slot, (d, (trace, product))) in
                pair.tangents(part).flatten().zip(&mut sums).enumerate()
            {
                let (m, Tangent { v: dv, q: dq, .. }) = (slot / 2, d);
                *trace += precision(top, left) * d.k + in_a * d.a + in_b * d.b;
                *trace += (a * odd[m] - b * turned[m]) * dv - a * diagonal[m] * dq;
                product[0] += d.k * own - d.a * along - a * dv * w[m];
                let common = d.a * own - d.b * along - b * dv * w[m];
                for (sum, (v, (q, w))) in
                    product[1..].iter_mut().zip(v.iter().zip(q.iter().zip(&w)))
                {
                    *sum += v * common - d.a * q * w;
                }
                product[1 + m] += (a * own - b * along) * dv - a * dq * w[m];
            }
        }
        sums
    }

    /// The derivatives of -2 log L in some coordinates.
    pub fn slopes(
        &self,
        exec: &Exec,
        (process, variance): (&Enhancement, Variance),
        Evaluated { cholesky, gls, profiled }: Evaluated,
        coordinates: &[Coordinate],
    ) -> Result<Slopes> {
        let (size, factors, sites) = (self.size(), process.noises.len(), self.sites.nrows());
        let weights = gls.weights(&cholesky)?;
        let (weights, mut root) = (weights.column(0), Matrix::zeros(padded(size), padded(size))?);
        cholesky.inverse_transpose(exec, &mut root)?;
        let mut inverse = Cholesky::new(size)?;
        inverse.invert(exec, &root)?;
        let (inverse, work) =
            (inverse.matrix(), (sites * sites * factors * (factors + 20)) as f64 * 100.0);
        let by_site =
            exec.map(work, 0..sites, |i| Ok(self.site_slopes(process, i, inverse, weights)))?;

        let mut traces = vec![0.0; coordinates.len()];
        let mut products = Matrix::zeros(coordinates.len(), padded(size))?;
        for (c, &coordinate) in coordinates.iter().enumerate() {
            if let Coordinate::Length(m) | Coordinate::Share(m) = coordinate {
                let slot = 2 * m + usize::from(coordinate == Coordinate::Share(m));
                for (i, (trace, product)) in by_site.iter().map(|all| &all[slot]).enumerate() {
                    (traces[c], products[(c, self.starts[i])]) = (traces[c] + trace, product[0]);
                    self.derivatives(i).for_each(|(row, m)| products[(c, row)] = product[1 + m]);
                }
                continue;
            }
            for (row, (along, pooled)) in self.along.iter().zip(&self.pooled).enumerate() {
                let slope = match (coordinate, along) {
                    (Coordinate::Noise(m), &Some(own)) if m == own => process.noises[m],
                    (Coordinate::Nugget, None) => {
                        crate::gp::likelihood::nugget_slope(&process.hyper, pooled)
                    }
                    _ => continue,
                };
                traces[c] += slope * inverse[(row, row)];
                products[(c, row)] = slope * weights[row];
            }
        }
        cholesky.whiten_rows(exec, products.padded_view_mut())?;
        let mut whitened = Matrix::from_fn(size, coordinates.len(), |row, c| products[(c, row)])?;
        let direction = |&one| {
            if one == Coordinate::Nugget {
                Direction::Nugget
            } else {
                Direction::Kernel(Vec::new())
            }
        };
        let directions = Vec::from_iter(coordinates.iter().map(direction));
        self.as_problem(variance, |own| {
            Slopes::assemble(own, (&gls, &profiled), &directions, traces, &mut whitened)
        })
    }
}

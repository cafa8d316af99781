//! A whole kernel between one point and many sites.

use super::correlator::{Correlator, Point, Quantity};
use super::pairs::Rule;
use super::{Form, Kernel};
use crate::error::Result;
use crate::numeric::matrix::LANES;
use crate::numeric::simd::{Lanes, add_scaled, dot};
use ndarray::{ArrayView1, ArrayView2};

/// Vectors of sites that are worked on at a time, in a buffer on the stack.
const CHUNK: usize = 32;

/// A kernel together with a set of sites, ready to be evaluated against any point.
///
/// Results come in whole vectors. The lanes past the last site are finite and mean nothing.
#[derive(Debug)]
pub struct Correlations {
    pub(super) parts: Vec<Correlator>,
}

impl Correlations {
    /// Places the sites, which have a row each and all the columns of x.
    pub fn new(kernel: &Kernel, sites: ArrayView2<f64>) -> Result<Self> {
        Self::rounded(kernel, sites, 0.0)
    }

    /// [`Self::new`], with each coordinate, in ranges, rounded by adding and subtracting `rounder`.
    pub fn rounded(kernel: &Kernel, sites: ArrayView2<f64>, rounder: f64) -> Result<Self> {
        let parts = kernel.parts.iter().map(|part| Correlator::new(part, sites, rounder));
        Ok(Self { parts: parts.collect::<Result<_>>()? })
    }

    /// Whether some sites are hundreds of length scales apart in a shared Matern factor.
    pub fn is_steep(&self) -> bool {
        self.parts.iter().flat_map(|part| &part.rules).any(|rule| matches!(rule, Rule::Steep(..)))
    }

    /// Writes the kernel between a point and each site.
    pub fn at_point(&self, x: ArrayView1<f64>, out: &mut [Lanes]) {
        for (index, part) in self.parts.iter().enumerate() {
            let mut point = Point::new();
            part.place(x, &mut point);
            Self::gather(part, &point, 0, index > 0, out);
        }
    }

    /// Writes the kernel between site `j` and the sites from vector `first` on.
    pub fn at_site(&self, j: usize, first: usize, out: &mut [Lanes]) {
        for (index, part) in self.parts.iter().enumerate() {
            Self::gather(part, part.site(j), first, index > 0, out);
        }
    }

    fn gather(part: &Correlator, point: &[Lanes], first: usize, add: bool, out: &mut [Lanes]) {
        if !add {
            return part.evaluate(point, first, Quantity::Value, out);
        }
        let mut buffer = [[0.0; LANES]; CHUNK];
        for (index, out) in out.chunks_mut(CHUNK).enumerate() {
            let values = &mut buffer[..out.len()];
            part.evaluate(point, first + index * CHUNK, Quantity::Value, values);
            add_scaled(out.as_flattened_mut(), 1.0, values.as_flattened());
        }
    }

    /// The sum over the sites of `coefficients` times the kernel at a point. The coefficients are
    /// zero past the last site. Up to 96 inputs it allocates nothing.
    pub fn sum(&self, x: ArrayView1<f64>, coefficients: &[Lanes]) -> f64 {
        self.sum_and(x, coefficients, |_, _, _, _| {})
    }

    /// [`Self::sum`], to the bit, and [`Self::at_point`] in one pass.
    pub fn sum_and_values(
        &self,
        x: ArrayView1<f64>,
        coefficients: &[Lanes],
        out: &mut [Lanes],
    ) -> f64 {
        self.sum_and(x, coefficients, |part, _, first, values| {
            let out = &mut out[first..][..values.len()];
            if std::ptr::eq(part, &self.parts[0]) {
                out.copy_from_slice(values);
            } else {
                add_scaled(out.as_flattened_mut(), 1.0, values.as_flattened());
            }
        })
    }

    /// [`Self::sum`], to the bit. Adds its gradient in x to `gradient`.
    pub fn sum_and_gradient(
        &self,
        x: ArrayView1<f64>,
        coefficients: &[Lanes],
        gradient: &mut [f64],
    ) -> f64 {
        self.sum_and(x, coefficients, |part, point, first, values| {
            if part.part.form == Form::Radial {
                part.evaluate(point, first, Quantity::SlopeBase, values);
            }
            part.add_gradient(point, first, values, &coefficients[first..], gradient);
        })
    }

    /// Shows `also` each part with the placed point, and each chunk's first vector and values.
    fn sum_and(
        &self,
        x: ArrayView1<f64>,
        coefficients: &[Lanes],
        mut also: impl FnMut(&Correlator, &[Lanes], usize, &mut [Lanes]),
    ) -> f64 {
        let mut total = 0.0;
        let mut buffer = [[0.0; LANES]; CHUNK];
        for part in &self.parts {
            let mut point = Point::new();
            part.place(x, &mut point);
            for (index, coefficients) in coefficients.chunks(CHUNK).enumerate() {
                let (first, values) = (index * CHUNK, &mut buffer[..coefficients.len()]);
                part.evaluate(&point, first, Quantity::Value, values);
                total += dot(values.as_flattened(), coefficients.as_flattened());
                also(part, &point, first, values);
            }
        }
        total
    }
}

//! A whole kernel between one point and many sites.

use super::correlator::{Correlator, Quantity};
use super::pairs::Rule;
use super::placing::{Placed, Point};
use super::{Form, Kernel};
use crate::error::Result;
use crate::numeric::exec::blocks;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;
use ndarray::{ArrayView1, ArrayView2, s};
use std::ops::Add;

/// Vectors of sites or of points that are worked on at a time, in a buffer on the stack.
const CHUNK: usize = 32;

/// Such a buffer, in which no vector straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Chunk([Lanes; CHUNK]);

impl Chunk {
    const ZEROS: Self = Self([[0.0; LANES]; CHUNK]);
}

/// A sum over a chunk of sites is kept in [`LANES`] parts, each of every so many sites. This adds
/// them up.
#[inline(always)]
fn total<T: Add<Output = T>>(part: impl Fn(usize) -> T) -> T {
    ((part(0) + part(4)) + (part(2) + part(6))) + ((part(1) + part(5)) + (part(3) + part(7)))
}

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
            let mut point = Point::default();
            part.placer.place(x, &mut point);
            Self::gather(part, point.placed(), 0, index > 0, out);
        }
    }

    /// Writes the kernel between site `j` and the sites from vector `first` on.
    pub fn at_site(&self, j: usize, first: usize, out: &mut [Lanes]) {
        for (index, part) in self.parts.iter().enumerate() {
            Self::gather(part, part.sites.point(j), first, index > 0, out);
        }
    }

    fn gather(part: &Correlator, point: Placed, first: usize, add: bool, out: &mut [Lanes]) {
        if !add {
            return part.evaluate(point, (&part.sites, first), Quantity::Value, out);
        }
        let mut buffer = Chunk::ZEROS;
        for (index, out) in out.chunks_mut(CHUNK).enumerate() {
            let values = &mut buffer.0[..out.len()];
            part.evaluate(point, (&part.sites, first + index * CHUNK), Quantity::Value, values);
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
            self.put(part, values, &mut out[first..][..values.len()]);
        })
    }

    /// Writes the values of the first part, and adds those of another.
    #[inline(always)]
    fn put(&self, part: &Correlator, values: &[Lanes], out: &mut [Lanes]) {
        if std::ptr::eq(part, &self.parts[0]) {
            out.copy_from_slice(values);
        } else {
            add_scaled(out.as_flattened_mut(), 1.0, values.as_flattened());
        }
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
                part.evaluate(point.placed(), (&part.sites, first), Quantity::SlopeBase, values);
            }
            part.add_gradient(point, first, values, &coefficients[first..], gradient);
        })
    }

    /// Shows `also` each part with the placed point, and each chunk's first vector and values.
    fn sum_and(
        &self,
        x: ArrayView1<f64>,
        coefficients: &[Lanes],
        mut also: impl FnMut(&Correlator, &Point, usize, &mut [Lanes]),
    ) -> f64 {
        let (mut sum, mut buffer, mut point) = (0.0, Chunk::ZEROS, Point::default());
        for part in &self.parts {
            part.placer.place(x, &mut point);
            for (index, coefficients) in coefficients.chunks(CHUNK).enumerate() {
                let (first, values) = (index * CHUNK, &mut buffer.0[..coefficients.len()]);
                part.evaluate(point.placed(), (&part.sites, first), Quantity::Value, values);
                let sums = vectorized!(simd => {
                    let mut sums = splat(simd, 0.0);
                    for (value, coefficient) in values.iter().zip(coefficients) {
                        sums = load(simd, value).mul_add(load(simd, coefficient), sums);
                    }
                    sums.to_array()
                });
                sum += total(|lane| sums[lane]);
                also(part, &point, first, values);
            }
        }
        sum
    }

    /// Writes [`Self::sum`] at each point, to the bit, and the kernel to a row of `rows` for each,
    /// with zeros to the end of the last vector.
    ///
    /// Many points take the lanes and the sites take turns, which spares each point a fixed cost.
    pub fn sums(
        &self,
        points: ArrayView2<f64>,
        coefficients: &Matrix,
        (out, mut rows): (&mut [f64], Option<&mut Matrix>),
    ) -> Result<()> {
        let (count, sites) = (points.nrows(), coefficients.rows());
        for group in blocks(count, CHUNK * LANES) {
            let (points, out) = (points.slice(s![group.clone(), ..]), &mut out[group.clone()]);
            if 2 * group.len() >= sites.min(CHUNK * LANES) {
                let rows = rows.as_deref_mut().map(|rows| (rows, group.start / LANES));
                self.sums_across(points, coefficients.column(0), out, rows)?;
            } else if let Some(rows) = &mut rows {
                let mut values = Matrix::zeros(sites, 1)?;
                for ((i, x), out) in group.zip(points.rows()).zip(out) {
                    *out = self.sum_and_values(x, coefficients.vectors(0), values.vectors_mut(0));
                    let each = rows.columns_mut().zip(values.column(0));
                    each.for_each(|(to, &from)| to[i / LANES][i % LANES] = from);
                }
            } else {
                let each = out.iter_mut().zip(points.rows());
                each.for_each(|(out, x)| *out = self.sum(x, coefficients.vectors(0)));
            }
        }
        if let Some(rows) = rows.filter(|_| !count.is_multiple_of(LANES)) {
            rows.columns_mut().for_each(|column| column[count / LANES][count % LANES..].fill(0.0));
        }
        Ok(())
    }

    /// [`Self::sums`] for one chunk of points, whose rows start at the given vector.
    fn sums_across(
        &self,
        points: ArrayView2<f64>,
        coefficients: &[f64],
        out: &mut [f64],
        mut rows: Option<(&mut Matrix, usize)>,
    ) -> Result<()> {
        let ([mut whole, mut buffer], mut sums) = ([Chunk::ZEROS; 2], [Chunk::ZEROS; LANES]);
        let values = &mut buffer.0[..points.nrows().div_ceil(LANES)];
        for part in &self.parts {
            let placed = part.placer.place_all(points)?;
            vectorized!(simd => for sites in blocks(coefficients.len(), CHUNK * LANES) {
                for j in sites {
                    part.evaluate(part.sites.point(j), (&placed, 0), Quantity::Value, values);
                    let coefficient = splat(simd, coefficients[j]);
                    for (sum, value) in sums[j % LANES].0.iter_mut().zip(&*values) {
                        *sum = load(simd, value).mul_add(coefficient, load(simd, sum)).to_array();
                    }
                    if let Some((rows, first)) = &mut rows {
                        self.put(part, values, &mut rows.vectors_mut(j)[*first..][..values.len()]);
                    }
                }
                for (v, whole) in whole.0[..values.len()].iter_mut().enumerate() {
                    let sum = total(#[inline(always)] |lane| load(simd, &sums[lane].0[v]));
                    *whole = (load(simd, whole) + sum).to_array();
                    sums.iter_mut().for_each(|sums| sums.0[v] = [0.0; LANES]);
                }
            });
        }
        out.copy_from_slice(&whole.0.as_flattened()[..out.len()]);
        Ok(())
    }
}

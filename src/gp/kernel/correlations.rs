//! A whole kernel between one point and many sites.

use super::correlator::{Correlator, Quantity};
use super::pairs::Rule;
use super::placing::{Placed, Point};
use super::{Batch, Form, Kernel};
use crate::error::Result;
use crate::numeric::exec::blocks;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;
use ndarray::{ArrayView1, ArrayView2};
use std::ops::{Add, Range};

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
    /// Whether they all measure the inputs alike.
    are_alike: bool,
}

impl Correlations {
    /// Places the sites, which have a row each and all the columns of x.
    pub fn new(kernel: &Kernel, sites: ArrayView2<f64>) -> Result<Self> {
        Self::rounded(kernel, sites, 0.0)
    }

    /// [`Self::new`], with each coordinate, in ranges, rounded by adding and subtracting `rounder`.
    pub fn rounded(kernel: &Kernel, sites: ArrayView2<f64>, rounder: f64) -> Result<Self> {
        let sites = &mut Batch::new(sites);
        let parts = kernel.parts.iter().map(|part| Correlator::new(part, sites, rounder));
        let parts: Vec<Correlator> = parts.collect::<Result<_>>()?;
        let are_alike = parts.iter().all(|part| part.placer.ranges == parts[0].placer.ranges);
        Ok(Self { parts, are_alike })
    }

    /// Shows `visit` each part in turn, with its index and a point in its coordinates.
    #[inline(always)]
    fn each_part(&self, x: ArrayView1<f64>, mut visit: impl FnMut(usize, &Correlator, &Point)) {
        let mut point = Point::default();
        for (index, part) in self.parts.iter().enumerate() {
            if index == 0 || !self.are_alike {
                part.placer.measure(x, &mut point);
            }
            part.placer.place(&mut point);
            visit(index, part, &point);
        }
    }

    /// Whether some sites are hundreds of length scales apart in a shared Matern factor.
    pub fn is_steep(&self) -> bool {
        self.parts.iter().flat_map(|part| &part.rules).any(|rule| matches!(rule, Rule::Steep(..)))
    }

    /// Writes the kernel between a point and each site.
    pub fn at_point(&self, x: ArrayView1<f64>, out: &mut [Lanes]) {
        self.each_part(x, |index, part, point| {
            Self::gather(part, point.placed(), 0, index > 0, out)
        });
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
        let (mut sum, mut buffer) = (0.0, Chunk::ZEROS);
        self.each_part(x, |_, part, point| {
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
                also(part, point, first, values);
            }
        });
        sum
    }

    /// Writes [`Self::sum`] at each point, to the bit, and the kernel to a row of `rows` for each,
    /// with zeros to the end of the last vector.
    ///
    /// Many points take the lanes and the sites take turns, which spares each point a fixed cost.
    pub fn sums(
        &self,
        batch: &mut Batch,
        coefficients: &Matrix,
        (out, mut rows): (&mut [f64], Option<&mut Matrix>),
    ) -> Result<()> {
        let (count, sites) = (batch.points.nrows(), coefficients.rows());
        for group in blocks(count, CHUNK * LANES) {
            let out = &mut out[group.clone()];
            if group.len() >= LANES.max(sites.min(CHUNK * LANES) / 4) {
                self.sums_across((batch, group), coefficients.column(0), out, rows.as_deref_mut())?;
            } else if let Some(rows) = &mut rows {
                let mut values = Matrix::zeros(sites, 1)?;
                for (i, out) in group.zip(out) {
                    *out = self.sum_and_values(
                        batch.points.row(i),
                        coefficients.vectors(0),
                        values.vectors_mut(0),
                    );
                    let each = rows.columns_mut().zip(values.column(0));
                    each.for_each(|(to, &from)| to[i / LANES][i % LANES] = from);
                }
            } else {
                let each = group.zip(out);
                each.for_each(|(i, out)| {
                    *out = self.sum(batch.points.row(i), coefficients.vectors(0))
                });
            }
        }
        if let Some(rows) = rows.filter(|_| !count.is_multiple_of(LANES)) {
            rows.columns_mut().for_each(|column| column[count / LANES][count % LANES..].fill(0.0));
        }
        Ok(())
    }

    /// [`Self::sums`] for one chunk of the points.
    fn sums_across(
        &self,
        (batch, group): (&mut Batch, Range<usize>),
        coefficients: &[f64],
        out: &mut [f64],
        mut rows: Option<&mut Matrix>,
    ) -> Result<()> {
        let ([mut whole, mut buffer], mut sums) = ([Chunk::ZEROS; 2], [Chunk::ZEROS; LANES]);
        for part in &self.parts {
            let placed =
                part.placer.place_all(batch.measure(&part.placer.ranges)?, group.clone())?;
            vectorized!(simd => for tile in placed.tiles() {
                let values = &mut buffer.0[..tile.len()];
                for sites in blocks(coefficients.len(), CHUNK * LANES) {
                    for j in sites {
                        part.evaluate(part.sites.point(j), (&placed, tile.start), Quantity::Value, values);
                        let coefficient = splat(simd, coefficients[j]);
                        for (sum, value) in sums[j % LANES].0.iter_mut().zip(&*values) {
                            *sum = load(simd, value).mul_add(coefficient, load(simd, sum)).to_array();
                        }
                        if let Some(rows) = &mut rows {
                            self.put(part, values, &mut rows.vectors_mut(j)[group.start / LANES..][tile.clone()]);
                        }
                    }
                    for (v, whole) in whole.0[tile.clone()].iter_mut().enumerate() {
                        let sum = total(#[inline(always)] |lane| load(simd, &sums[lane].0[v]));
                        *whole = (load(simd, whole) + sum).to_array();
                        sums.iter_mut().for_each(|sums| sums.0[v] = [0.0; LANES]);
                    }
                }
            });
        }
        out.copy_from_slice(&whole.0.as_flattened()[..out.len()]);
        Ok(())
    }
}

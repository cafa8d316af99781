//! The tuned loop over the derivatives of a kernel matrix in its hyperparameters.
//!
//! Each derivative is the part's slope base times a term from one factor. A tile of the bases stays
//! in the first-level cache while every factor passes over it, and no derivative is stored.

use super::correlator::{Correlator, Quantity};
use super::pairs::{Along, Rule};
use super::profile::{Profile, specialized};
use super::{Correlations, Parameter, warp};
use crate::error::Result;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;
use std::ops::Range;

/// For each parameter, with dK the derivative of the kernel matrix in it.
pub struct KernelSlopes {
    /// trace(P dK).
    pub traces: Vec<f64>,
    /// dK w, as a column. One more column follows, which means nothing.
    pub products: Matrix,
}

/// Something for each of a factor's parameters.
#[derive(Clone, Copy)]
struct ByParameter<T> {
    length: T,
    share: T,
    warp: T,
}

/// What is asked of one part, as the slot of each parameter among the results.
struct Request<'a> {
    part: &'a Correlator,
    /// The slot past the last, which takes what is worked out but was not asked for.
    spare: usize,
    balance: usize,
    /// d log(the part's weight) / d balance.
    balance_slope: f64,
    factors: Vec<ByParameter<usize>>,
    /// dz/d(warp) at each site, for each factor, if any warp is asked for.
    tangents: Matrix,
}

impl<'a> Request<'a> {
    fn new(index: usize, part: &'a Correlator, parameters: &[Parameter]) -> Result<Self> {
        let spare = parameters.len();
        let unasked = ByParameter { length: spare, share: spare, warp: spare };
        let (mut balance, mut factors) = (spare, vec![unasked; part.rules.len()]);
        for (slot, &parameter) in parameters.iter().enumerate() {
            match parameter {
                Parameter::Balance => balance = slot,
                Parameter::Length(p, k) if p == index => factors[k].length = slot,
                Parameter::Share(p, k) if p == index => factors[k].share = slot,
                Parameter::Warp(p, k) if p == index => factors[k].warp = slot,
                _ => {}
            }
        }
        let rates: Vec<f64> =
            part.part.factors.iter().map(|f| part.part.profile.rate() / f.length).collect();
        let warps = if factors.iter().any(|slots| slots.warp != spare) { rates.len() } else { 0 };
        let tangents = Matrix::from_fn(part.sites.matrix.rows(), warps, |i, k| {
            rates[k] * warp::tangent(part.sites.matrix[(i, k)] / rates[k])
        })?;
        Ok(Self { part, spare, balance, balance_slope: 0.0, factors, tangents })
    }
}

/// Vectors of rows in a tile, which has [`LANES`] columns.
const TILE: usize = 16;

/// The slope bases at one vector of rows of one column, times what each sum weighs them by.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Weighted {
    by_inverse: Lanes,
    by_column_weight: Lanes,
    by_row_weight: Lanes,
}

/// Part of the strict lower triangle, at a vector of columns and from a vector of rows on.
struct Tile<'a> {
    column: usize,
    row: usize,
    bases: &'a [[Weighted; LANES]],
}

/// The sums of one task.
struct Sums {
    traces: Vec<Lanes>,
    products: Matrix,
}

impl Sums {
    /// Takes in a tile of `N` derivatives, and its mirror image. Each is the base times its entry
    /// of `terms(column of the tile, item of rows)`.
    #[inline(always)]
    fn add<S: Simd, T: Copy, const N: usize>(
        &mut self,
        simd: S,
        (tile, slots): (&Tile, [usize; N]),
        rows: impl Iterator<Item = T>,
        terms: impl Fn(usize, T) -> [Vector<S>; N],
    ) {
        let zeros = [splat(simd, 0.0); N];
        let (mut traces, mut by_column) = (zeros, [zeros; LANES]);
        for (v, (bases, row)) in tile.bases.iter().zip(rows).enumerate() {
            let mut by_row = zeros;
            for (c, (base, by_column)) in bases.iter().zip(&mut by_column).enumerate() {
                for (p, term) in terms(c, row).into_iter().enumerate() {
                    traces[p] = term.mul_add(load(simd, &base.by_inverse), traces[p]);
                    by_row[p] = term.mul_add(load(simd, &base.by_column_weight), by_row[p]);
                    by_column[p] = term.mul_add(load(simd, &base.by_row_weight), by_column[p]);
                }
            }
            for (slot, sum) in slots.into_iter().zip(by_row) {
                let out = &mut self.products.vectors_mut(slot)[tile.row + v];
                *out = (load(simd, out) + sum).to_array();
            }
        }
        for (p, slot) in slots.into_iter().enumerate() {
            self.traces[slot] = (load(simd, &self.traces[slot]) + traces[p]).to_array();
            let out = &mut self.products.vectors_mut(slot)[tile.column];
            for (out, sums) in out.iter_mut().zip(&by_column) {
                *out += sums[p].reduce_sum();
            }
        }
    }

    /// Takes in a tile of the derivatives in the parameters of factor `k`. Each kind of factor
    /// gets a function of its own: inlined together, they overflow the stack of a debug build.
    fn add_factor(&mut self, request: &Request, tile: &Tile, k: usize) {
        let (part, slots) = (request.part, request.factors[k]);
        let warps = slots.warp != request.spare;
        // Where no warp is asked for, any column will do for the tangents.
        let tangents = if warps { &request.tangents } else { &part.sites.matrix }.vectors(k);
        let (sites, row_tangents) = (part.sites.along(k, tile.row), &tangents[tile.row..]);
        let (own, own_tangents) = (part.sites.along(k, tile.column), &tangents[tile.column]);
        let (z, rise, fall) = (&own.z[0], &own.rise[0], &own.fall[0]);
        // d log share / d logit.
        let rest = 1.0 - part.part.factors[k].share;
        macro_rules! add {
            ($rule:expr, $($name:ident)+) => {
                vectorized!(simd => {
                    let rows = sites.vectors(simd).zip(row_tangents);
                    self.add(simd, (tile, [$(slots.$name),+]), rows, #[inline(always)] |c, row| {
                        let own = Along { z: z[c], rise: rise[c], fall: fall[c] };
                        let pair = $rule.pair(own, row.0);
                        let apart = splat(simd, own_tangents[c]) - load(simd, row.1);
                        let terms = ByParameter {
                            length: pair.log_slope * -pair.gap,
                            share: pair.share_slope * rest,
                            warp: pair.log_slope * apart,
                        };
                        [$(terms.$name),+]
                    })
                })
            };
        }
        match (part.rules[k], warps) {
            (Rule::Levels(apart), _) => add!(Rule::Levels(apart), length share),
            (Rule::Steep(profile, share), _) => {
                add!(Rule::Steep(profile, share), length share warp)
            }
            (Rule::Whole(profile), false) => {
                specialized!(profile, PROFILE => add!(Rule::Whole(PROFILE), length))
            }
            (Rule::Whole(profile), true) => {
                specialized!(profile, PROFILE => add!(Rule::Whole(PROFILE), length warp))
            }
            (Rule::Shared(profile, share), false) => {
                specialized!(profile, PROFILE => add!(Rule::Shared(PROFILE, share), length share))
            }
            (Rule::Shared(profile, share), true) => specialized!(profile, PROFILE => {
                add!(Rule::Shared(PROFILE, share), length share warp)
            }),
        }
    }

    /// Takes in the given vectors of columns of every derivative of one part.
    fn add_columns(
        &mut self,
        request: &Request,
        columns: Range<usize>,
        (inverse, weights): (&Matrix, &Matrix),
    ) -> Result<()> {
        let (part, n) = (request.part, weights.rows());
        let (mut bases, weights) = (Matrix::zeros(n, LANES)?, weights.vectors(0));
        let mut weighted = vec![[Weighted::default(); LANES]; TILE.min(weights.len())];
        for column in columns {
            for (c, bases) in bases.columns_mut().enumerate() {
                let (j, bases) = (column * LANES + c, &mut bases[column..]);
                if j < n {
                    part.evaluate(
                        part.sites.point(j),
                        (&part.sites, column),
                        Quantity::SlopeBase,
                        bases,
                    );
                }
                // Zero bases mask the diagonal, what lies above it, and the padding.
                bases[0][..=c].fill(0.0);
                bases.as_flattened_mut()[n - column * LANES..].fill(0.0);
            }
            vectorized!(simd => for rows in blocks(weights.len() - column, TILE) {
                let rows = column + rows.start..column + rows.end;
                for c in 0..LANES {
                    let (bases, inverse) = (bases.vectors(c), inverse.vectors(column * LANES + c));
                    for (weighted, v) in weighted.iter_mut().zip(rows.clone()) {
                        let base = load(simd, &bases[v]);
                        weighted[c] = Weighted {
                            by_inverse: (base * load(simd, &inverse[v])).to_array(),
                            by_column_weight: (base * weights[column][c]).to_array(),
                            by_row_weight: (base * load(simd, &weights[v])).to_array(),
                        };
                    }
                }
                let tile = Tile { column, row: rows.start, bases: &weighted[..rows.len()] };
                if request.balance != request.spare {
                    let term = [splat(simd, request.balance_slope)];
                    self.add(simd, (&tile, [request.balance]), rows, #[inline(always)] |_, _| term);
                }
                for k in 0..request.factors.len() {
                    self.add_factor(request, &tile, k);
                }
            });
        }
        Ok(())
    }
}

/// Ranges of columns that cut the lower triangle of an `n` by `n` matrix into equal areas.
pub fn triangle_bands(n: usize) -> impl Iterator<Item = Range<usize>> {
    let count = if n < 128 { 1 } else { 2 * (n / 256).clamp(1, 8) };
    let edge =
        move |band: usize| n - (n as f64 * (1.0 - band as f64 / count as f64).sqrt()) as usize;
    (0..count).map(move |band| edge(band)..edge(band + 1))
}

impl Correlations {
    /// One pass over the lower triangle, given that of a symmetric P and a column of weights w.
    /// No parameter moves the diagonal. The balance can be one only between products, and a share
    /// only where it is under 1.
    pub fn slopes(
        &self,
        exec: &Exec,
        parameters: &[Parameter],
        inverse: &Matrix,
        weights: &Matrix,
    ) -> Result<KernelSlopes> {
        let (n, count) = (weights.rows(), parameters.len());
        let requests = self
            .parts
            .iter()
            .enumerate()
            .map(|(index, part)| Request::new(index, part, parameters));
        let mut requests: Vec<Request> = requests.collect::<Result<_>>()?;
        if let [first, second] = &mut requests[..] {
            (first.balance_slope, second.balance_slope) =
                (-second.part.part.weight, first.part.part.weight);
        }
        let work = (n * n) as f64 * (20.0 + 8.0 * count as f64);
        let bands = exec.map(work, triangle_bands(n), |columns| {
            let vectors = columns.start.div_ceil(LANES)..columns.end.div_ceil(LANES);
            let traces = vec![[0.0; LANES]; count + 1];
            let mut sums = Sums { traces, products: Matrix::zeros(n, count + 1)? };
            for request in &requests {
                sums.add_columns(request, vectors.clone(), (inverse, weights))?;
            }
            Ok(sums)
        })?;
        let trace = |slot: usize| bands.iter().flat_map(|sums| sums.traces[slot]).sum::<f64>();
        let traces: Vec<f64> = (0..count).map(|slot| 2.0 * trace(slot)).collect();
        let mut bands = bands.into_iter().map(|sums| sums.products);
        let mut products = bands.next().expect("there is at least one band");
        for band in bands {
            (0..count)
                .for_each(|slot| add_scaled(products.column_mut(slot), 1.0, band.column(slot)));
        }
        Ok(KernelSlopes { traces, products })
    }
}

//! From coordinates in ranges to the coordinates z of a part, in which a distance of 1 is h = 1.
//!
//! One point is placed with a lane for each input, and many with a lane for each point. Both take
//! the same steps, and so give the same bits.

use super::pairs::{Along, Rule};
use super::ranges::Ranges;
use super::{Part, warp};
use crate::error::Result;
use crate::numeric::exec::blocks;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;
use ndarray::ArrayView1;
use smallvec::SmallVec;
use std::ops::Range;

/// The most vectors of points that a loop holds in registers.
pub(super) const BLOCK: usize = 6;

/// The constants that place an input.
#[derive(Clone, Copy, Debug, Default)]
struct Constants<T> {
    bend: T,
    curved: [T; 2],
    rate: T,
    /// The largest |z|: far enough for the correlation to vanish, and near enough not to overflow.
    limit: T,
    root_share: T,
}

impl Constants<Lanes> {
    #[inline(always)]
    fn map<T>(&self, each: impl Fn(&Lanes) -> T) -> Constants<T> {
        Constants {
            bend: each(&self.bend),
            curved: [each(&self.curved[0]), each(&self.curved[1])],
            rate: each(&self.rate),
            limit: each(&self.limit),
            root_share: each(&self.root_share),
        }
    }
}

/// Room for one placed point, in whole vectors over the factors: u, du/dx, z, dz/du, and where they
/// are needed e^z and e^-z. It stays on the stack up to 96 inputs.
#[derive(Default)]
pub(super) struct Point {
    vectors: SmallVec<[Lanes; 72]>,
    /// The vectors in each of those.
    count: usize,
}

impl Point {
    fn channel(&self, index: usize) -> &[f64] {
        self.vectors[index * self.count..][..self.count].as_flattened()
    }

    /// dz/du for each factor, and du/dx for its input. A rotation comes between the two.
    pub fn slopes(&self) -> [&[f64]; 2] {
        [self.channel(3), self.channel(1)]
    }

    /// Its coordinates.
    pub fn placed(&self) -> Placed<'_> {
        let has_exponentials = self.vectors.len() > 4 * self.count;
        let [rise, fall] = if has_exponentials { [4, 5] } else { [2, 2] };
        let along =
            Along { z: self.channel(2), rise: self.channel(rise), fall: self.channel(fall) };
        Placed { along, step: 1 }
    }
}

/// The coordinates of one point, wherever they are kept.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    along: Along<&'a [f64]>,
    /// From one factor to the next.
    step: usize,
}

impl Placed<'_> {
    /// Those along factor `k`.
    #[inline(always)]
    pub fn along(self, k: usize) -> Along<f64> {
        let Along { z, rise, fall } = self.along;
        Along { z: z[k * self.step], rise: rise[k * self.step], fall: fall[k * self.step] }
    }

    /// z alone.
    #[inline(always)]
    pub fn z(self, k: usize) -> f64 {
        self.along.z[k * self.step]
    }
}

/// Many placed points.
#[derive(Debug)]
pub(super) struct Table {
    /// A row for each. The columns are z, then e^z and e^-z where they are needed.
    pub matrix: Matrix,
    /// The columns from z to e^z, or 0 if there are none.
    step: usize,
}

impl Table {
    /// Its vectors, in ranges that stay in the first-level cache while many other points pass over
    /// them. Factors that have exponentials lose more by shorter loops than the cache would save.
    pub fn tiles(&self) -> impl Iterator<Item = Range<usize>> {
        /// The vectors that the cache has room for.
        const ROOM: usize = 640;
        let count = self.matrix.rows().div_ceil(LANES);
        let size = (ROOM / BLOCK / self.matrix.cols().max(1)).max(2) * BLOCK;
        blocks(count, if self.step == 0 { size } else { count })
    }

    /// Point `j`.
    #[inline(always)]
    pub fn point(&self, j: usize) -> Placed<'_> {
        let ((z, step), from) = (self.matrix.onward(j, 0), |k| self.matrix.onward(j, k).0);
        Placed { along: Along { z, rise: from(self.step), fall: from(2 * self.step) }, step }
    }

    /// The points along factor `k`, from vector `first` on.
    #[inline(always)]
    pub fn along(&self, k: usize, first: usize) -> Along<&[Lanes]> {
        let z = self.matrix.vectors(k);
        let rise = self.matrix.vectors(self.step + k);
        let fall = self.matrix.vectors(2 * self.step + k);
        Along { z: &z[first..], rise: &rise[first..], fall: &fall[first..] }
    }
}

/// What places points for one part.
#[derive(Debug)]
pub(super) struct Placer {
    pub ranges: Ranges,
    /// The factors that are not idle. Many points are placed only along these.
    pub active: Vec<usize>,
    /// Those of [`LANES`] factors at a time.
    constants: Vec<Constants<Lanes>>,
    /// The columns of any rotation.
    axes: Option<Matrix>,
    has_warps: bool,
    has_exponentials: bool,
    /// Added to each coordinate in ranges and taken away again, which rounds it unless this is 0.
    rounder: f64,
}

impl Placer {
    /// That of a part whose factors are computed by these rules.
    pub fn new(part: &Part, rules: &[Rule], rounder: f64) -> Result<Self> {
        let needs_exponentials =
            |rule: &Rule| matches!(rule, Rule::Shared(own, _) if own.is_matern());
        let mut constants = vec![Constants::<Lanes>::default(); rules.len().div_ceil(LANES)];
        for (k, (factor, rule)) in part.factors.iter().zip(rules).enumerate() {
            let (own, lane, bend) = (&mut constants[k / LANES], k % LANES, warp::bend(factor.warp));

            own.bend[lane] = bend;
            [own.curved[0][lane], own.curved[1][lane]] = warp::curved_range(bend);
            own.rate[lane] =
                if factor.categorical { 1.0 / 4096.0 } else { part.profile.rate() / factor.length };
            own.limit[lane] = if needs_exponentials(rule) { EXP_LIMIT } else { 1e50 };
            own.root_share[lane] = factor.share.sqrt();
        }
        Ok(Self {
            ranges: Ranges::new(&part.factors),
            active: (0..rules.len()).filter(|&k| !part.factors[k].is_idle()).collect(),
            constants,
            axes: part.rotation.as_ref().map(|all| Matrix::from_view(all.view())).transpose()?,

            has_warps: part.factors.iter().any(|factor| factor.warp != 0.0),
            has_exponentials: rules.iter().any(needs_exponentials),
            rounder,
        })
    }

    /// z and dz/du.
    #[inline(always)]
    fn stretch<S: Simd>(&self, u: Vector<S>, own: &Constants<Vector<S>>) -> [Vector<S>; 2] {
        let u = (u + self.rounder) - self.rounder;
        let (w, slope) = if self.has_warps {
            warp::apply(u, own.bend, own.curved)
        } else {
            (u, splat(u.simd, 1.0))
        };
        [(w * own.rate).max(-own.limit).min(own.limit), slope * own.rate]
    }

    /// Gives a point its coordinates in ranges.
    pub fn measure(&self, x: ArrayView1<f64>, point: &mut Point) {
        point.count = self.constants.len();
        point.vectors.clear();
        point.vectors.resize(2 * point.count, [0.0; LANES]);
        let (u, slopes) = point.vectors.split_at_mut(point.count);
        self.ranges.of_point(x, u, slopes);
    }

    /// Places a measured point. It writes in place, since moving a [`Point`] costs as much as twenty
    /// sites do.
    pub fn place(&self, point: &mut Point) {
        let count = point.count;
        point.vectors.resize(count * if self.has_exponentials { 6 } else { 4 }, [0.0; LANES]);
        let (measured, out) = point.vectors.split_at_mut(2 * count);
        vectorized!(simd => for (v, own) in self.constants.iter().enumerate() {
            let mut u = load(simd, &measured[v]);
            if let Some(axes) = &self.axes {
                u = splat(simd, 0.0);
                for (axis, &other) in axes.columns().zip(measured.as_flattened()) {
                    u = load(simd, &axis[v]).mul_add(other, u);
                }
            }
            let own = own.map(#[inline(always)] |lanes| load(simd, lanes));
            let [z, slope] = self.stretch(u, &own);
            (out[v], out[count + v]) = (z.to_array(), slope.to_array());
            if self.has_exponentials {
                [out[2 * count + v], out[3 * count + v]] = exponentials(z, own.root_share);
            }
        });
    }

    /// Places some rows of measured points, from the start of a vector on.
    pub fn place_all(&self, measured: &Matrix, rows: Range<usize>) -> Result<Table> {
        let (first, d) = (rows.start / LANES, measured.cols());
        let step = if self.has_exponentials { d } else { 0 };
        let mut matrix = Matrix::zeros(rows.len(), d + 2 * step)?;
        let mut columns = Vec::from_iter(matrix.columns_mut());
        let (coordinates, more) = columns.split_at_mut(d);
        let (rises, falls) = more.split_at_mut(step);
        vectorized!(simd => for &k in &self.active {
            let column = &mut coordinates[k];
            if let Some(axes) = &self.axes {
                for j in 0..d {
                    let entry = splat(simd, axes[(k, j)]);
                    for (sum, u) in column.iter_mut().zip(&measured.vectors(j)[first..]) {
                        *sum = load(simd, u).mul_add(entry, load(simd, sum)).to_array();
                    }
                }
            } else {
                column.copy_from_slice(&measured.vectors(k)[first..][..column.len()]);
            }
            let own = self.constants[k / LANES].map(#[inline(always)] |all| splat(simd, all[k % LANES]));
            for u in column.iter_mut() {
                *u = self.stretch(load(simd, u), &own)[0].to_array();
            }
            if self.has_exponentials {
                for ((z, rise), fall) in column.iter().zip(&mut *rises[k]).zip(&mut *falls[k]) {
                    [*rise, *fall] = exponentials(load(simd, z), own.root_share);
                }
            }
        });
        Ok(Table { matrix, step })
    }
}

/// e^z and e^-z, both times `scale`.
#[inline(always)]
fn exponentials<S: Simd>(z: Vector<S>, scale: Vector<S>) -> [Lanes; 2] {
    let rise = exp(z.max(-EXP_LIMIT).min(EXP_LIMIT));
    [(scale * rise).to_array(), (scale / rise).to_array()]
}

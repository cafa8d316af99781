//! From inputs to the coordinates z of a part, in which a distance of 1 is h = 1.
//!
//! One point is placed with a lane for each input, and many with a lane for each point. Both take
//! the same steps, and so give the same bits.

use super::pairs::{Along, Rule};
use super::{Part, scale, warp};
use crate::error::Result;
use crate::numeric::matrix::{LANES, Matrix};
use crate::numeric::simd::*;
use ndarray::{ArrayView1, ArrayView2};
use smallvec::SmallVec;

/// The constants that place an input.
#[derive(Clone, Copy, Debug, Default)]
struct Constants<T> {
    knee: T,
    centre: T,
    per_unit: T,
    bend: T,
    curved: [T; 2],
    rate: T,
    /// The largest |z|: far enough for the correlation to vanish, and near enough not to overflow.
    limit: T,
}

impl Constants<Lanes> {
    #[inline(always)]
    fn map<T>(&self, each: impl Fn(&Lanes) -> T) -> Constants<T> {
        Constants {
            knee: each(&self.knee),
            centre: each(&self.centre),
            per_unit: each(&self.per_unit),
            bend: each(&self.bend),
            curved: [each(&self.curved[0]), each(&self.curved[1])],
            rate: each(&self.rate),
            limit: each(&self.limit),
        }
    }
}

/// Room for one placed point, in whole vectors over the factors: z, dz/du, du/dx, and where they
/// are needed e^z and e^-z. It stays on the stack up to 96 inputs.
#[derive(Default)]
pub(super) struct Point {
    vectors: SmallVec<[Lanes; 64]>,
    /// The vectors in each of those.
    count: usize,
}

impl Point {
    fn channel(&self, index: usize) -> &[f64] {
        self.vectors[index * self.count..][..self.count].as_flattened()
    }

    /// dz/du for each factor, and du/dx for its input. A rotation comes between the two.
    pub fn slopes(&self) -> [&[f64]; 2] {
        [self.channel(1), self.channel(2)]
    }

    /// Its coordinates.
    pub fn placed(&self) -> Placed<'_> {
        let has_exponentials = self.vectors.len() > 3 * self.count;
        let [rise, fall] = if has_exponentials { [3, 4] } else { [0, 0] };
        let along =
            Along { z: self.channel(0), rise: self.channel(rise), fall: self.channel(fall) };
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
    inputs: Vec<usize>,
    /// Those of [`LANES`] factors at a time.
    constants: Vec<Constants<Lanes>>,
    /// The columns of any rotation.
    axes: Option<Matrix>,
    has_logs: bool,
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
            own.knee[lane] = factor.scale.knee().unwrap_or(0.0);
            (own.centre[lane], own.per_unit[lane]) = (factor.centre, 1.0 / factor.unit);
            own.bend[lane] = bend;
            [own.curved[0][lane], own.curved[1][lane]] = warp::curved_range(bend);
            own.rate[lane] =
                if factor.categorical { 1.0 / 4096.0 } else { part.profile.rate() / factor.length };
            own.limit[lane] = if needs_exponentials(rule) { EXP_LIMIT } else { 1e50 };
        }
        Ok(Self {
            inputs: part.factors.iter().map(|factor| factor.input).collect(),
            constants,
            axes: part.rotation.as_ref().map(|all| Matrix::from_view(all.view())).transpose()?,
            has_logs: part.factors.iter().any(|factor| factor.scale.knee().is_some()),
            has_warps: part.factors.iter().any(|factor| factor.warp != 0.0),
            has_exponentials: rules.iter().any(needs_exponentials),
            rounder,
        })
    }

    /// The coordinate u in ranges, and du/dx.
    #[inline(always)]
    fn in_ranges<S: Simd>(&self, x: Vector<S>, own: &Constants<Vector<S>>) -> [Vector<S>; 2] {
        let [t, slope] =
            if self.has_logs { scale::apply(x, own.knee) } else { [x, splat(x.simd, 1.0)] };
        [((t - own.centre) * own.per_unit).max(-1e100).min(1e100), slope * own.per_unit]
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

    /// Writes in place, since moving a [`Point`] costs as much as twenty sites do.
    pub fn place(&self, x: ArrayView1<f64>, point: &mut Point) {
        let count = self.constants.len();
        point.count = count;
        point.vectors.clear();
        point.vectors.resize(count * if self.has_exponentials { 5 } else { 3 }, [0.0; LANES]);
        let point = point.vectors.as_mut_slice();
        for (value, &input) in point.as_flattened_mut().iter_mut().zip(&self.inputs) {
            *value = x[input];
        }
        vectorized!(simd => {
            for (v, own) in self.constants.iter().enumerate() {
                let own = own.map(#[inline(always)] |lanes| load(simd, lanes));
                let [u, slope] = self.in_ranges(load(simd, &point[v]), &own);
                (point[v], point[2 * count + v]) = (u.to_array(), slope.to_array());
            }
            if let Some(axes) = &self.axes {
                for v in 0..count {
                    let mut sum = splat(simd, 0.0);
                    for (axis, &u) in axes.columns().zip(point.as_flattened()) {
                        sum = load(simd, &axis[v]).mul_add(u, sum);
                    }
                    point[count + v] = sum.to_array();
                }
                point.copy_within(count..2 * count, 0);
            }
            for (v, own) in self.constants.iter().enumerate() {
                let own = own.map(#[inline(always)] |lanes| load(simd, lanes));
                let [z, slope] = self.stretch(load(simd, &point[v]), &own);
                (point[v], point[count + v]) = (z.to_array(), slope.to_array());
                if self.has_exponentials {
                    [point[3 * count + v], point[4 * count + v]] = exponentials(z);
                }
            }
        });
    }

    /// Places points that have a row each and all the columns of x.
    pub fn place_all(&self, points: ArrayView2<f64>) -> Result<Table> {
        let (count, d) = (points.nrows(), self.inputs.len());
        let step = if self.has_exponentials { d } else { 0 };
        let mut matrix = Matrix::zeros(count, d + 2 * step)?;
        for (k, &input) in self.inputs.iter().enumerate() {
            ndarray::aview_mut1(matrix.column_mut(k)).assign(&points.column(input));
        }
        let mut turned = vec![[0.0; LANES]; if self.axes.is_some() { d } else { 0 }];
        vectorized!(simd => {
            for (k, column) in matrix.columns_mut().take(d).enumerate() {
                let own = self.constants[k / LANES].map(#[inline(always)] |all| splat(simd, all[k % LANES]));
                for x in column {
                    *x = self.in_ranges(load(simd, x), &own)[0].to_array();
                }
            }
            if let Some(axes) = &self.axes {
                for v in 0..count.div_ceil(LANES) {
                    for (k, turned) in turned.iter_mut().enumerate() {
                        let mut sum = splat(simd, 0.0);
                        for (axis, u) in axes.columns().zip(matrix.columns()) {
                            sum = load(simd, &u[v]).mul_add(axis.as_flattened()[k], sum);
                        }
                        *turned = sum.to_array();
                    }
                    matrix.columns_mut().zip(&turned).for_each(|(to, from)| to[v] = *from);
                }
            }
            for k in 0..d {
                let own = self.constants[k / LANES].map(#[inline(always)] |all| splat(simd, all[k % LANES]));
                for v in 0..count.div_ceil(LANES) {
                    let z = self.stretch(load(simd, &matrix.vectors(k)[v]), &own)[0];
                    matrix.vectors_mut(k)[v] = z.to_array();
                    if self.has_exponentials {
                        let [rise, fall] = exponentials(z);
                        matrix.vectors_mut(d + k)[v] = rise;
                        matrix.vectors_mut(2 * d + k)[v] = fall;
                    }
                }
            }
        });
        Ok(Table { matrix, step })
    }
}

/// e^z and e^-z.
#[inline(always)]
fn exponentials<S: Simd>(z: Vector<S>) -> [Lanes; 2] {
    let rise = exp(z.max(-EXP_LIMIT).min(EXP_LIMIT));
    [rise.to_array(), (splat(z.simd, 1.0) / rise).to_array()]
}

//! Column-major storage, aligned and padded so that tuned loops never meet a partial vector.

use crate::error::{Error, Result, error};
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use std::ops::{Index, IndexMut};

/// Doubles in one vector of the tuned loops, and in one cache line.
pub const LANES: usize = 8;

/// `count` rounded up to whole vectors.
pub fn padded(count: usize) -> usize {
    count.next_multiple_of(LANES)
}

/// A number of bytes, as people write it.
pub fn describe_bytes(bytes: f64) -> String {
    if bytes < 1e9 {
        format!("{:.0} MB", (bytes / 1e6).ceil())
    } else {
        format!("{:.1} GB", bytes / 1e9)
    }
}

/// The error of failing to allocate so many doubles.
pub fn out_of_memory(doubles: f64) -> Error {
    let size = describe_bytes(8.0 * doubles);
    error!(TooLarge, "out of memory: could not allocate {size}")
}

/// Whether so many bytes could be allocated just now.
pub fn has_room(bytes: usize) -> bool {
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}

/// A large allocation, if it leaves room for the small ones, which abort if they fail.
fn with_headroom<T>(made: Option<Vec<T>>, count: f64) -> Result<Vec<T>> {
    const HEADROOM: usize = 40 << 20;
    made.filter(|made| made.capacity() * size_of::<T>() < 1 << 20 || has_room(HEADROOM))
        .ok_or_else(|| out_of_memory(count * size_of::<T>() as f64 / 8.0))
}

/// `rows * cols` zeros, or an error where `vec!` would abort the host.
pub fn try_zeros<T: bytemuck::Zeroable>(rows: usize, cols: usize) -> Result<Vec<T>> {
    let zeros = rows.checked_mul(cols).and_then(|count| bytemuck::try_zeroed_vec(count).ok());
    with_headroom(zeros, rows as f64 * cols as f64)
}

/// Faulting in a large matrix one small page at a time can take as long as factorising it.
#[allow(unsafe_code)]
fn ask_for_huge_pages(data: &Vec<f64>) {
    const HUGE_PAGE: usize = 1 << 21;
    let start = data.as_ptr().addr().next_multiple_of(HUGE_PAGE);
    let end = data.as_ptr().wrapping_add(data.capacity()).addr();
    if end >= start + HUGE_PAGE {
        // SAFETY: the range is within the allocation, and the advice changes none of its contents.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(
                data.as_ptr().with_addr(start).cast_mut().cast(),
                (end - start) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            );
        }
    }
}

/// A column-major matrix. Each column starts on a cache line and is followed by zeros up to
/// [`padded`] rows. The fixed alignment also keeps BLAS on one code path from call to call.
#[derive(Debug)]
pub struct Matrix {
    data: Vec<f64>,
    start: usize,
    rows: usize,
    cols: usize,
    stride: usize,
}

impl Matrix {
    /// A matrix in the storage that `allocate` makes for so many values.
    fn new(
        (rows, cols): (usize, usize),
        allocate: impl FnOnce(usize) -> Result<Vec<f64>>,
    ) -> Result<Self> {
        if rows.max(cols) > i32::MAX as usize - 2 * LANES {
            return Err(out_of_memory(rows as f64 * cols as f64));
        }
        // A stride that is a multiple of a high power of two maps a row to few cache sets.
        let stride = padded(rows) + LANES * usize::from(padded(rows).is_multiple_of(64));
        let data = allocate(stride * cols.max(1) + LANES)?;
        ask_for_huge_pages(&data);
        let start = data.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LANES;
        Ok(Self { data, start, rows, cols, stride })
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Result<Self> {
        Self::new((rows, cols), |count| try_zeros(count, 1))
    }

    /// A square matrix that is zero but for `lower`: its first columns, each from the diagonal
    /// down. No entry is written twice, which matters where copying is all the work.
    pub fn from_lower<'a>(order: usize, lower: impl Iterator<Item = &'a [f64]>) -> Result<Self> {
        let mut this = Self::new((order, order), |count| {
            let mut data = Vec::new();
            with_headroom(data.try_reserve_exact(count).ok().map(|()| data), count as f64)
        })?;
        for (j, column) in lower.enumerate() {
            this.data.resize(this.start + j * this.stride + j, 0.0);
            this.data.extend_from_slice(column);
        }
        this.data.resize(this.start + order.max(1) * this.stride, 0.0);
        Ok(this)
    }

    /// A matrix with entry (i, j) equal to `entry(i, j)`.
    pub fn from_fn(
        rows: usize,
        cols: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(rows, cols)?;
        for j in 0..cols {
            for (i, value) in matrix.column_mut(j).iter_mut().enumerate() {
                *value = entry(i, j);
            }
        }
        Ok(matrix)
    }

    /// A copy of any view.
    pub fn from_view(view: ArrayView2<f64>) -> Result<Self> {
        Self::from_fn(view.nrows(), view.ncols(), |i, j| view[(i, j)])
    }

    /// The number of rows, without padding.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Column `j` without its padding.
    #[inline(always)]
    pub fn column(&self, j: usize) -> &[f64] {
        &self.data[self.start + j * self.stride..][..self.rows]
    }

    /// Column `j` without its padding.
    #[inline(always)]
    pub fn column_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.data[self.start + j * self.stride..][..self.rows]
    }

    /// Column `j` with its padding, as whole vectors.
    #[inline(always)]
    pub fn vectors(&self, j: usize) -> &[[f64; LANES]] {
        self.data[self.start + j * self.stride..][..padded(self.rows)].as_chunks().0
    }

    /// Column `j` with its padding, as whole vectors.
    #[inline(always)]
    pub fn vectors_mut(&mut self, j: usize) -> &mut [[f64; LANES]] {
        self.data[self.start + j * self.stride..][..padded(self.rows)].as_chunks_mut().0
    }

    /// The storage from entry (i, j) on, and the step in it from one column to the next.
    #[inline(always)]
    pub fn onward(&self, i: usize, j: usize) -> (&[f64], usize) {
        (&self.data[self.start + j * self.stride + i..], self.stride)
    }

    /// Each column as whole vectors, which may run on past its padding.
    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = &[[f64; LANES]]> {
        let vectors = self.data[self.start..][..self.stride * self.cols].as_chunks().0;
        vectors.chunks_exact(self.stride / LANES)
    }

    /// Each column with its padding, as whole vectors.
    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut [[f64; LANES]]> {
        let length = self.rows.div_ceil(LANES);
        let vectors = self.data[self.start..][..self.stride * self.cols].as_chunks_mut().0;
        vectors.chunks_exact_mut(self.stride / LANES).map(move |column| &mut column[..length])
    }

    /// The matrix without its padding.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.view_of(self.rows)
    }

    /// The matrix with its padding rows.
    pub fn padded_view(&self) -> ArrayView2<'_, f64> {
        self.view_of(padded(self.rows))
    }

    /// The matrix without its padding.
    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f64> {
        self.view_mut_of(self.rows)
    }

    /// The matrix with its padding rows.
    pub fn padded_view_mut(&mut self) -> ArrayViewMut2<'_, f64> {
        self.view_mut_of(padded(self.rows))
    }

    fn view_of(&self, rows: usize) -> ArrayView2<'_, f64> {
        let shape = (rows, self.cols).strides((1, self.stride));
        ArrayView2::from_shape(shape, &self.data[self.start..]).expect("the shape fits the storage")
    }

    fn view_mut_of(&mut self, rows: usize) -> ArrayViewMut2<'_, f64> {
        let shape = (rows, self.cols).strides((1, self.stride));
        ArrayViewMut2::from_shape(shape, &mut self.data[self.start..])
            .expect("the shape fits the storage")
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline(always)]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        debug_assert!(i < self.rows && j < self.cols);
        &self.data[self.start + j * self.stride + i]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        debug_assert!(i < self.rows && j < self.cols);
        &mut self.data[self.start + j * self.stride + i]
    }
}

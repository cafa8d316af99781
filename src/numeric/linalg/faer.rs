//! The provider over faer, for where MKL cannot go.

use crate::error::Result;
use crate::numeric::exec::blocks;
use crate::numeric::matrix::{has_room, out_of_memory};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Accum, Mat, MatMut, MatRef, Par, diag::Diag, linalg::matmul::matmul};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, ShapeBuilder, s};
use std::cell::Cell;

pub const NAME: &str = "faer";

/// Whether the leaves' product is faster on this processor. faer is tuned for every maker's.
pub fn is_beaten() -> bool {
    false
}

fn borrow<'a>(view: ArrayView2<'a, f64>) -> MatRef<'a, f64> {
    let ((rows, cols), strides) = (view.dim(), view.strides());
    // SAFETY: the same elements, for the same lifetime.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), rows, cols, strides[0], strides[1]) }
}

fn borrow_mut<'a>(mut view: ArrayViewMut2<'a, f64>) -> MatMut<'a, f64> {
    let ((rows, cols), down, across) = (view.dim(), view.strides()[0], view.strides()[1]);
    // SAFETY: the same elements, for the same lifetime.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), rows, cols, down, across) }
}

/// The side of a product that faer works out without a buffer.
const UNBUFFERED: usize = 16;
/// More bytes than faer's buffer takes: twice one core's share of the last-level cache.
const BUFFER: usize = 128 << 20;

/// Whether faer can be left to pack its operands. It makes a buffer for that once on each thread,
/// and would abort the host if there were no room.
fn has_buffer() -> bool {
    thread_local!(static MADE: Cell<bool> = const { Cell::new(false) });
    if !MADE.get() && has_room(BUFFER) {
        let operand = Mat::<f64>::zeros(2 * UNBUFFERED, 2 * UNBUFFERED);
        matmul(operand.clone(), Accum::Add, &operand, &operand, 1.0, Par::Seq);
        MADE.set(true);
    }
    MADE.get()
}

/// `c += scale * a * b` for shapes that agree and are not empty.
pub fn add_product(mut c: ArrayViewMut2<f64>, scale: f64, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    let ((height, width), depth) = (c.dim(), a.ncols());
    if height * width * depth <= UNBUFFERED.pow(3) || has_buffer() {
        return matmul(borrow_mut(c), Accum::Add, borrow(a), borrow(b), scale, Par::Seq);
    }
    for j in blocks(width, UNBUFFERED) {
        for k in blocks(depth, UNBUFFERED) {
            for i in blocks(height, UNBUFFERED) {
                let (a, b) = (a.slice(s![i.clone(), k.clone()]), b.slice(s![k.clone(), j.clone()]));
                add_product(c.slice_mut(s![i, j.clone()]), scale, a, b);
            }
        }
    }
}

pub fn symmetric_eigen(a: ArrayView2<f64>) -> Result<Option<(Array1<f64>, Array2<f64>)>> {
    let n = a.nrows();
    if n > UNBUFFERED && !has_buffer() {
        return Err(out_of_memory(BUFFER as f64 / 8.0));
    }
    let (mut values, mut vectors) = (Diag::zeros(n), Array2::zeros((n, n).f()));
    let needs =
        self_adjoint_evd_scratch::<f64>(n, ComputeEigenvectors::Yes, Par::Seq, Default::default());
    let outcome = self_adjoint_evd(
        borrow(a),
        values.as_mut(),
        Some(borrow_mut(vectors.view_mut())),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(needs)),
        Default::default(),
    );
    Ok(outcome.ok().map(|()| (values.column_vector().iter().copied().collect(), vectors)))
}

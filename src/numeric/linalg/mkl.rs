//! The provider over Intel's MKL.

use crate::error::Result;
use crate::numeric::matrix::Matrix;
use cblas_sys::{CBLAS_LAYOUT, CBLAS_TRANSPOSE, cblas_dgemm};
use intel_mkl_src as _;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2};
use std::sync::LazyLock;

pub const NAME: &str = "mkl";

/// Whether the leaves' product is faster on this processor. MKL uses AVX-512 only on Intel's.
pub fn is_beaten() -> bool {
    static BEATEN: LazyLock<bool> = LazyLock::new(|| {
        // SAFETY: every x86-64 processor has this leaf.
        #[allow(unused_unsafe)]
        let maker = unsafe { std::arch::x86_64::__cpuid(0) }.ebx.to_le_bytes();
        &maker != b"Genu" && fearless_simd::Level::new().as_avx512().is_some()
    });
    *BEATEN
}

fn int(value: usize) -> i32 {
    value.try_into().expect("Matrix keeps sizes within LAPACK's integers")
}

/// How column-major BLAS reads a view: whether to transpose it, and its leading dimension.
fn layout(view: &ArrayView2<f64>) -> (CBLAS_TRANSPOSE, i32) {
    let leading = |view: ArrayView2<f64>| {
        let (rows, cols) = view.dim();
        let stride = if cols == 1 { rows as isize } else { view.strides()[1] };
        ((rows == 1 || view.strides()[0] == 1) && stride >= rows as isize)
            .then_some(stride as usize)
    };
    match (leading(view.view()), leading(view.t())) {
        (Some(stride), _) => (CBLAS_TRANSPOSE::CblasNoTrans, int(stride)),
        (_, Some(stride)) => (CBLAS_TRANSPOSE::CblasTrans, int(stride)),
        _ => panic!("BLAS needs contiguous rows or columns"),
    }
}

/// `c += scale * a * b` for shapes that agree and are not empty.
pub fn add_product(mut c: ArrayViewMut2<f64>, scale: f64, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    let (CBLAS_TRANSPOSE::CblasNoTrans, c_stride) = layout(&c.view()) else {
        return add_product(c.reversed_axes(), scale, b.t(), a.t());
    };
    let ((a_form, a_stride), (b_form, b_stride)) = (layout(&a), layout(&b));
    // SAFETY: each pointer and leading dimension describes exactly the elements of its view.
    unsafe {
        cblas_dgemm(
            CBLAS_LAYOUT::CblasColMajor,
            a_form,
            b_form,
            int(c.nrows()),
            int(c.ncols()),
            int(a.ncols()),
            scale,
            a.as_ptr(),
            a_stride,
            b.as_ptr(),
            b_stride,
            1.0,
            c.as_mut_ptr(),
            c_stride,
        );
    }
}

pub fn symmetric_eigen(a: ArrayView2<f64>) -> Result<Option<(Array1<f64>, Array2<f64>)>> {
    // The bits of MKL's results depend on the alignment of its arrays, which a `Matrix` fixes.
    let (order, mut vectors) = (a.nrows(), Matrix::from_view(a)?);
    let (mut values, mut work) = (Matrix::zeros(order, 1)?, Matrix::zeros(66 * order + 1, 1)?);
    let (stride, mut info) = (layout(&vectors.view()).1.max(1), 0);
    // SAFETY: each array has the size that is passed with it.
    unsafe {
        lapack_sys::dsyev_(
            c"V".as_ptr(),
            c"L".as_ptr(),
            &int(order),
            vectors.view_mut().as_mut_ptr(),
            &stride,
            values.view_mut().as_mut_ptr(),
            work.view_mut().as_mut_ptr(),
            &int(work.rows()),
            &mut info,
        );
    }
    Ok((info == 0).then(|| (values.view().column(0).to_owned(), vectors.view().to_owned())))
}

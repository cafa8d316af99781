//! The kernels as the manual writes them, one pair of points at a time.

use gpemu::kernel::{Factor, Form, Kernel, Part, Profile};
use gpemu::ndarray::ArrayView1;

fn profile_at(profile: Profile, h: f64) -> f64 {
    let [h3, h5, h7] = [3.0_f64, 5.0, 7.0].map(|twice_nu| twice_nu.sqrt() * h);
    match profile {
        Profile::Gaussian => (-h * h / 2.0).exp(),
        Profile::Matern72 => (1.0 + h7 + 0.4 * h7 * h7 + h7.powi(3) / 15.0) * (-h7).exp(),
        Profile::Matern52 => (1.0 + h5 + h5 * h5 / 3.0) * (-h5).exp(),
        Profile::Matern32 => (1.0 + h3) * (-h3).exp(),
        Profile::Exponential => (-h).exp(),
        Profile::RationalQuadratic => (1.0 + h * h / 32.0).powi(-16),
    }
}

pub fn kernel_at(kernel: &Kernel, a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let distance = |factor: &Factor| {
        let warped = |x: ArrayView1<f64>| {
            let u = (x[factor.input] - factor.centre) / factor.unit + 0.5;
            u / (u + (-factor.warp / 2.0).exp() * (1.0 - u))
        };
        let gap = if factor.categorical {
            f64::from(a[factor.input] != b[factor.input])
        } else {
            warped(a) - warped(b)
        };
        gap.abs() / factor.length
    };
    let part_at = |part: &Part| match part.form {
        Form::Radial => profile_at(
            part.profile,
            part.factors.iter().map(|f| distance(f).powi(2)).sum::<f64>().sqrt(),
        ),
        Form::Product => part
            .factors
            .iter()
            .map(|f| 1.0 - f.share + f.share * profile_at(part.profile, distance(f)))
            .product(),
    };
    kernel.parts.iter().map(|part| part.weight * part_at(part)).sum()
}

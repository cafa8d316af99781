//! The kernels as the manual writes them, one pair of points at a time.

use gpemu::kernel::{Factor, Form, Kernel, Part, Profile};
use gpemu::ndarray::{Array1, ArrayView1};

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
    let gap = |factor: &Factor| {
        let warped = |x: ArrayView1<f64>| {
            let t =
                if factor.scale.knee().is_some() { x[factor.input].ln() } else { x[factor.input] };
            let u = (t - factor.centre) / factor.unit + 0.5;
            u / (u + (-factor.warp / 2.0).exp() * (1.0 - u))
        };
        if factor.categorical {
            f64::from(a[factor.input] != b[factor.input])
        } else {
            warped(a) - warped(b)
        }
    };
    let part_at = |part: &Part| {
        let gaps = Array1::from_iter(part.factors.iter().map(gap));
        let turned = part.rotation.as_ref().map_or(gaps.clone(), |rotation| rotation.dot(&gaps));
        let each = part.factors.iter().zip(turned).map(|(f, gap)| (f.share, gap.abs() / f.length));
        match part.form {
            Form::Radial => profile_at(part.profile, each.map(|(_, h)| h).fold(0.0, f64::hypot)),
            Form::Product => {
                each.map(|(share, h)| 1.0 - share + share * profile_at(part.profile, h)).product()
            }
        }
    };
    kernel.parts.iter().map(|part| part.weight * part_at(part)).sum()
}

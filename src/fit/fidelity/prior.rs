//! The prior over links. Each coordinate is a standard logistic variate, which is mapped to a choice
//! or to a size, so that one sampler moves between a plain scale and a relation that bends.

use crate::gp::Observed;
use crate::gp::kernel::{Factor, Form, Kernel, Profile, Scale};
use crate::gp::noise::Noise;
use crate::numeric::statistics::logistic as uniform;
use crate::surrogate::{Coarse, Kind, Link, Process, Surrogate};

// The coordinates, which are followed by one for the length along each input.
/// Whether the coarse output is no regressor, has a slope of 1, or has an unknown one.
const RELATION: usize = 0;
/// The size, common length, smoothness and additive share of the discrepancy in x.
const OWN: [usize; 4] = [1, 2, 3, 4];
/// The size and stretch of a discrepancy that is shaped like the coarsest level.
const BORROWED: [usize; 2] = [5, 6];
/// The size of a discrepancy that bends with z, its length in z, and its stretch in x.
const BENT: [usize; 3] = [7, 8, 9];
const NOISE: usize = 10;
/// The factor on the covariance of z.
const CARRIED: usize = 11;
/// The degree and the size of a discrepancy that is a polynomial.
const POLYNOMIAL: [usize; 2] = [12, 13];
/// The number of coordinates before the lengths.
pub const SCALARS: usize = 14;

/// The sd of a term that is absent with some probability. It is the cube of a uniform variate, which
/// gives every order of magnitude a chance, and the large ones most.
fn size(logistic: f64, absent: f64, most: f64) -> Option<f64> {
    let share = (uniform(logistic) - absent) / (1.0 - absent);
    (share > 0.0).then(|| most * share.powi(3))
}

/// A product kernel whose values vary over the region with about this sd. The longer its lengths,
/// the more of its variance is a constant, and the nearer the rest is to a plane.
fn varying_by(sd: f64, profile: Profile, factors: Vec<Factor>) -> Kernel {
    let kept = |one: &Factor| 1.0 + one.share * (-1.0 / (12.0 * one.length.powi(2))).exp_m1();
    let varying = 1.0 - factors.iter().map(kept).product::<f64>();
    let mut kernel = Kernel::single(profile, Form::Product, factors);
    kernel.parts[0].weight = sd * sd / varying.max(1e-4);
    kernel
}

/// The process of the coarsest level under a surrogate.
fn coarsest(surrogate: &dyn Surrogate) -> Process<'_> {
    match surrogate.kind() {
        Kind::Linked(linked) => coarsest(&*linked.coarse.surrogate),
        _ => surrogate.heaviest(),
    }
}

/// What is believed of a link before its level's runs are seen.
pub struct Prior {
    /// The inputs that vary.
    pub factors: Vec<Factor>,
    /// Whether the coarsest level is all but a polynomial.
    is_polynomial: bool,
    /// z, as an input.
    regressor: Factor,
    /// The covariance of the coarsest level.
    borrowed: Kernel,
    /// The latent slope at which the two levels differ by a discrepancy alone, if that is credible.
    unit_slope: Option<f64>,
    /// The chance that the runs have no noise, unless their noise is known.
    noiseless: Option<f64>,
}

impl Prior {
    pub fn new(observed: &Observed, coarse: &Coarse, unit_slope: Option<f64>) -> Self {
        let (mut inputs, process) = (observed.layout.inputs.clone(), coarsest(&*coarse.surrogate));
        inputs
            .iter_mut()
            .zip(&coarse.surrogate.observed().layout.inputs)
            .for_each(|(own, below)| own.cover(below));
        let mut borrowed = process.hyper.kernel.clone();
        let variance = process.estimates.fitted_variance.clamp(1e-30, 1e12);
        borrowed.parts.iter_mut().for_each(|part| part.weight *= variance);
        let factor = |k: usize| {
            let mut logs =
                borrowed.parts[0].factors.iter().filter(|one| one.scale.knee().is_some());
            let is_log = inputs[k].low > 0.0 && logs.any(|one| one.input == k);
            if is_log { Factor::logarithmic(k, &inputs[k]) } else { Factor::new(k, &inputs[k]) }
        };
        let regressor = Factor {
            input: inputs.len(),
            categorical: false,
            scale: Scale::default(),
            centre: 0.0,
            unit: 2.0,
            length: 1.0,
            share: 1.0,
            warp: 0.0,
        };
        Self {
            factors: (0..inputs.len()).filter(|&k| !inputs[k].is_constant()).map(factor).collect(),
            is_polynomial: process.trend.terms.len() > 1 && variance < 1e-8,
            regressor,
            borrowed,
            unit_slope: unit_slope.filter(|slope| (0.05..20.0).contains(slope)),
            noiseless: match observed.assumed.noise {
                Noise::Known(_) => None,
                Noise::None => Some(1.0),
                Noise::Possible => Some(0.8),
                _ => Some(0.0),
            },
        }
    }

    /// The number of coordinates.
    pub fn size(&self) -> usize {
        SCALARS + self.factors.len()
    }

    /// The link at some coordinates, and the terms of its kernel, each with its factor. The manual
    /// has a table of these odds and sizes.
    pub fn link(&self, at: &[f64]) -> (Link, [Option<(f64, Kernel)>; 3]) {
        let relation = uniform(at[RELATION]);
        let is_related = relation > 0.1;
        let (slope, slope_variance) = match self.unit_slope {
            _ if !is_related => (0.0, 0.0),
            Some(slope) if relation < 0.5 => (slope, 0.0),
            _ => (0.5, 1.0),
        };

        let [sd, common, smoothness, share] = OWN.map(|k| at[k]);
        let common = 0.4 * (self.factors.len() as f64).sqrt() * (0.5 * common).exp();
        let with_length = |(factor, &own): (&Factor, &f64)| {
            // An input is far likelier to be idle than to be much rougher than the others.
            let ratio = uniform(own).powf(0.4) / uniform(-own).powf(1.3);
            Factor { length: (common * ratio).clamp(0.02, 1e3), ..factor.clone() }
        };
        let factors = Vec::from_iter(self.factors.iter().zip(&at[SCALARS..]).map(with_length));
        let share = (0.1 + 2.0 * uniform(share)).min(1.0);
        let shared = factors.iter().map(|factor| Factor { share, ..factor.clone() }).collect();
        let profile = if uniform(smoothness) < 0.5 { Profile::Gaussian } else { Profile::Matern52 };
        let borrowed = size(at[BORROWED[0]], 0.5, 1.5).map(|sd| {
            let (mut kernel, stretch) =
                (self.borrowed.clone(), (0.1 + 0.25 * at[BORROWED[1]]).exp());
            let all = kernel.parts.iter_mut().flat_map(|part| &mut part.factors);
            all.for_each(|factor| factor.length *= stretch);
            (sd, kernel)
        });
        let bent = size(at[BENT[0]], if self.is_polynomial { 0.9 } else { 0.7 }, 2.0)
            .filter(|_| is_related)
            .map(|sd| {
                let (length, stretch) = (
                    (0.6 * at[BENT[1]]).exp().clamp(0.02, 1e3),
                    (1.0 + at[BENT[2]].max(-1.0)).exp(),
                );
                let in_x = factors.iter().filter(|_| at[BENT[2]] < 0.5);
                let in_x =
                    in_x.map(|factor| Factor { length: stretch * factor.length, ..factor.clone() });
                let all = in_x.chain([Factor { length, ..self.regressor.clone() }]).collect();
                (sd, varying_by(1.0, Profile::Gaussian, all))
            });

        let (plain, linear) = if self.is_polynomial { (0.05, 0.05) } else { (0.4, 0.25) };
        let degree = [plain, plain + linear]
            .iter()
            .filter(|&&least| uniform(at[POLYNOMIAL[0]]) > least)
            .count();
        let each = (1.5 * uniform(at[POLYNOMIAL[1]])).powi(2) / factors.len().max(1) as f64;
        let polynomial = [1, 2].map(|least| if degree >= least { each } else { 0.0 });
        let is_needed = degree == 0 && borrowed.is_none() && bent.is_none();
        let absent = if is_needed {
            0.1
        } else if self.is_polynomial {
            0.9
        } else {
            0.5
        };
        let own =
            (size(sd, absent, 2.0).unwrap_or(0.0).max(1e-8), varying_by(1.0, profile, shared));

        let terms = [Some(own), borrowed, bent].map(|term| term.map(|(sd, one)| (sd * sd, one)));
        let parts =
            terms.iter().flatten().flat_map(|(factor, kernel)| kernel.scaled_parts(*factor));
        let noise = |absent| size(at[NOISE], absent, 1.0).map_or(0.0, |sd| sd * sd);
        let link = Link {
            weight: 1.0,
            kernel: Kernel { parts: parts.collect() },
            slope,
            slope_variance,
            polynomial,
            carried: if is_related { (0.8 * at[CARRIED] - 1.0).exp() } else { 0.0 },
            noise: self.noiseless.map_or(1.0, noise),
        };
        (link, terms)
    }
}

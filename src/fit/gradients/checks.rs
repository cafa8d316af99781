//! Finds gradients that contradict the values: those in one input, or those of one run.

use super::search::{Candidate, Scaled};
use crate::error::Result;
use crate::gp::derivatives::{Enhancement, Observations};
use crate::gp::kernel::Factor;
use crate::numeric::exec::Exec;
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::optimize::Patience;
use crate::numeric::simd::dot;
use crate::surrogate::{Enhanced, Surrogate};
use ndarray::{Array2, Axis};

/// A factor this far from 1, either way, is an error and not the roughness of an adjoint.
const WRONG: f64 = 1.5;
/// What putting the factors right must take from -2 log L.
const EVIDENCE: f64 = 20.0;

/// Derivatives under this share of the largest may be mostly rounding, and their noise absorbs any fault.
const NEGLIGIBLE: f64 = 0.02;

/// Some inputs, each with the factor by which its derivatives are out.
type Factors = Vec<(usize, f64)>;

fn is_wrong(factor: f64) -> bool {
    !(1.0 / WRONG..WRONG).contains(&factor)
}

/// The observations, with the derivatives in each factor multiplied by its number.
fn rescaled(observations: &Observations, by: &[f64]) -> Observations {
    let mut all = observations.clone();
    all.pooled
        .iter_mut()
        .zip(&observations.along)
        .for_each(|(one, along)| one.mean *= along.map_or(1.0, |m| by[m]));
    all
}

/// -2 log L as a function of such numbers, at fixed hyperparameters.
struct Rescaling {
    /// y_j' R^-1 y_k, where y_k has the derivatives in factor k alone, and the last the values.
    gram: Matrix,
    /// The number of observations in each.
    counts: Vec<f64>,
}

impl Rescaling {
    fn new(
        exec: &Exec,
        observations: &Observations,
        process: &Enhancement,
    ) -> Result<Option<Self>> {
        let Some(cholesky) = observations.factorize(exec, process)? else { return Ok(None) };
        let last = process.noises.len();
        let (mut columns, mut counts) =
            (Matrix::zeros(observations.size(), last + 1)?, vec![0.0; last + 1]);
        for (row, (one, along)) in observations.pooled.iter().zip(&observations.along).enumerate() {
            columns[(row, along.unwrap_or(last))] = one.mean;
            counts[along.unwrap_or(last)] += 1.0;
        }
        (0..=last).for_each(|k| cholesky.whiten(columns.column_mut(k)));
        let mut gram = Matrix::zeros(last + 1, last + 1)?;
        add_product(gram.view_mut(), 1.0, columns.view().t(), columns.view());
        Ok(Some(Self { gram, counts }))
    }

    /// a' G b, where each has a number for every factor and then one for the values.
    fn product(&self, a: &[f64], b: &[f64]) -> f64 {
        self.gram.view().indexed_iter().map(|((j, k), entry)| a[j] * entry * b[k]).sum()
    }

    /// Up to a constant, with sigma^2 at its best.
    fn deviance(&self, by: &[f64]) -> f64 {
        let jacobian: f64 =
            by.iter().zip(&self.counts).map(|(own, count)| count * own.abs().ln()).sum();
        self.counts.iter().sum::<f64>() * self.product(by, by).ln() - 2.0 * jacobian
    }

    /// Multiplies some of the numbers by what suits them best, which is a root of a quadratic.
    fn improve(&self, by: &mut [f64], is_moved: impl Fn(usize) -> bool) {
        let part = |moved: bool| {
            Vec::from_iter((0..by.len()).map(|k| if is_moved(k) == moved { by[k] } else { 0.0 }))
        };
        let (own, rest, whole) = (part(true), part(false), self.counts.iter().sum::<f64>());
        let count: f64 = (0..by.len()).filter(|&k| is_moved(k)).map(|k| self.counts[k]).sum();
        let (a, b) = (
            (whole - count) * self.product(&own, &own),
            (whole - 2.0 * count) * self.product(&own, &rest),
        );
        let root = (b * b + 4.0 * a * count * self.product(&rest, &rest)).sqrt();
        for scale in [-b + root, -b - root].map(|top| top / (2.0 * a)) {
            let trial = Vec::from_iter(own.iter().zip(&rest).map(|(own, rest)| scale * own + rest));
            if self.deviance(&trial) < self.deviance(by) {
                by.copy_from_slice(&trial);
            }
        }
    }
}

/// Each input whose derivatives are out by a factor, with that factor, and whether those are most of
/// the inputs that matter; given the best fit to some observations as they stand. A second fit has a
/// free factor for each input.
pub fn wrong_inputs(
    exec: &Exec,
    scaled: &Scaled,
    observations: &Observations,
    plain: &Candidate,
) -> Result<Option<(Factors, bool)>> {
    /// Derivatives with less than this share of their mean square put down to noise are trusted.
    const TRUSTED: f64 = 0.01;
    /// The rounds of searching the hyperparameters and then the factors.
    const ROUNDS: usize = 3;
    let (factors, part) = (&scaled.plan.factors, plain.process.part());
    let (mut by, mut is_doubted) = (vec![1.0; factors.len() + 1], false);
    // Derivatives that are only rounding would fit better at any larger size.
    let sizes = scaled.sizes();
    let rounding = 1e-6 * sizes.iter().map(|own| own[0].min(own[1])).fold(0.0, f64::max);
    let is_free = |m: usize| m < factors.len() && sizes[m][0] > rounding;
    for (m, factor) in factors.iter().enumerate().filter(|one| is_free(one.0)) {
        let all = scaled.derivatives(factor);
        let sum =
            |of: fn(f64, f64) -> f64| all.iter().map(|&(given, own)| of(given, own)).sum::<f64>();
        let (given, both, own) = (sum(|a, _| a * a), sum(|a, b| a * b), sum(|_, b| b * b));
        // Where the values alone see the same shape at another size, that is the first guess.
        if both * both > 0.25 * given * own && is_wrong(both / given) {
            by[m] = (own / given).sqrt().copysign(both);
        }
        let noise = all.len() as f64 * plain.profiled.variance * plain.process.noises[m];
        is_doubted |= by[m] != 1.0 || noise > TRUSTED * given;
    }
    if !is_doubted {
        return Ok(None);
    }
    let mut guessed = scaled.clone();
    factors.iter().zip(&by).for_each(|(factor, &by)| {
        guessed.gradients.column_mut(factor.input).mapv_inplace(|own| by * own)
    });
    let (mut process, mut last) = (guessed.start(part.profile, part.form), None);
    for _ in 0..ROUNDS {
        let found = scaled.search(
            exec,
            &rescaled(observations, &by),
            process,
            Patience { gain: 1.0, steps: 7 },
        )?;
        let Some(rescaling) = Rescaling::new(exec, observations, &found.process)? else { break };
        let jacobian: f64 =
            by.iter().zip(&rescaling.counts).map(|(own, count)| count * own.abs().ln()).sum();
        let before = found.score - 2.0 * jacobian - rescaling.deviance(&by);
        for _ in 0..10 {
            rescaling.improve(&mut by, is_free);
            (0..factors.len())
                .filter(|&m| is_free(m))
                .for_each(|m| rescaling.improve(&mut by, |k| k == m));
        }
        (process, last) = (found.process, Some((before + rescaling.deviance(&by), rescaling)));
        if !by.iter().any(|&own| is_wrong(own)) {
            break;
        }
    }
    let Some((_, rescaling)) =
        last.filter(|last| plain.score - last.0 > EVIDENCE + 2.0 * factors.len() as f64)
    else {
        return Ok(None);
    };
    let is_shown = |&m: &usize| {
        let mut restored = by.clone();
        restored[m] = 1.0;
        is_wrong(by[m]) && rescaling.deviance(&restored) - rescaling.deviance(&by) > EVIDENCE
    };
    let sizes =
        Vec::from_iter(sizes.iter().zip(&by).map(|([given, _], by)| [*given, given * by.abs()]));
    let least = NEGLIGIBLE * sizes.iter().map(|own| own[1]).fold(0.0, f64::max);
    let notable =
        Vec::from_iter((0..factors.len()).filter(|&m| sizes[m].iter().any(|&own| own > least)));
    let wrong = Vec::from_iter(
        notable.iter().copied().filter(is_shown).map(|m| (factors[m].input, 1.0 / by[m])),
    );
    let are_most = 2 * wrong.len() > notable.len();
    Ok((!wrong.is_empty()).then_some((wrong, are_most)))
}

/// The inputs that matter to the values alone, but whose derivatives are given as next to nothing, as
/// those that a solver does not work out may be. No factor can put those right.
pub fn idle_inputs(scaled: &Scaled) -> Factors {
    let sizes = scaled.sizes();
    let largest = sizes.iter().map(|own| own[1]).fold(0.0, f64::max);
    let each = scaled
        .plan
        .factors
        .iter()
        .zip(sizes)
        .filter(|(one, _)| !scaled.derivatives(one).is_empty());
    let idle = each.filter(|(_, [given, own])| *own > 0.1 * largest && *given < NEGLIGIBLE * own);
    idle.map(|(factor, [given, own])| (factor.input, given / own)).collect()
}

/// Whether a model has put a notable noise on the derivatives in an input.
pub fn is_noise(enhanced: &Enhanced, scaled: &Scaled, input: usize) -> bool {
    let (process, estimates) = enhanced.members().swap_remove(0);
    let largest = scaled.sizes().iter().map(|own| own[0]).fold(0.0, f64::max);
    let mut each = scaled.plan.factors.iter().zip(process.noises);
    each.any(|(factor, noise)| {
        factor.input == input
            && (estimates.fitted_variance * noise).sqrt() > 2.5 * NEGLIGIBLE * largest
    })
}

/// For each site that has derivatives, their mean square in ranges, and that of their errors when
/// the site is left out of the heaviest process.
pub fn errors_at_sites(exec: &Exec, enhanced: &Enhanced) -> Result<Vec<(usize, f64, f64)>> {
    let (errors, means) = (&enhanced.left_out(exec, 0)?.0, enhanced.observations.means());
    let blocks = enhanced.observations.blocks().enumerate().filter(|(_, block)| block.len() > 1);
    let square =
        |all: &[f64]| all[1..].iter().map(|own| own * own).sum::<f64>() / (all.len() - 1) as f64;
    Ok(blocks
        .map(|(site, block)| (site, square(&means[block.clone()]), square(&errors[block])))
        .collect())
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The sites whose gradient the others miss by much of a gradient's size, and by far more than usual.
pub fn suspect_sites(exec: &Exec, enhanced: &Enhanced) -> Result<Vec<usize>> {
    let mut all = errors_at_sites(exec, enhanced)?;
    let (size, usual) = (median(all.iter().map(|one| one.1)), median(all.iter().map(|one| one.2)));
    all.sort_by(|a, b| b.2.total_cmp(&a.2));
    let far =
        all.iter().take(all.len() / 5).filter(|one| one.2 > 0.25 * size && one.2 > 4.0 * usual);
    Ok(far.map(|one| one.0).collect())
}

/// Those of some sites whose gradient a model without them misses by far more than any other's.
pub fn contradicted(
    exec: &Exec,
    without: &Enhanced,
    given: &Array2<f64>,
    sites: &[usize],
) -> Result<Vec<usize>> {
    let (all, factors) =
        (errors_at_sites(exec, without)?, &without.processes()[0].hyper.kernel.parts[0].factors);
    let worst = all.iter().map(|one| one.2).fold(0.0, f64::max);
    let least = (4.0 * worst).max(0.25 * median(all.iter().map(|one| one.1)));
    let points = without.observed().layout.sites.select(Axis(0), sites);
    let predicted = (without as &dyn Surrogate).gradients(exec, points.view())?;
    let is_far = |&i: &usize| {
        let both = |one: &Factor| {
            [given[(sites[i], one.input)], predicted[(i, one.input)]]
                .map(|own| own / one.slope(points[(i, one.input)]))
        };
        let (own, theirs): (Vec<f64>, Vec<f64>) = factors
            .iter()
            .map(both)
            .filter(|[own, _]| own.is_finite())
            .map(|[a, b]| (a, b))
            .unzip();
        let [aa, ab, bb] = [dot(&own, &own), dot(&own, &theirs), dot(&theirs, &theirs)];
        // Where the output is only steeper than elsewhere, the two still point much the same way.
        let is_unlike = ab < 0.3 * (aa * bb).sqrt() || aa.max(bb) > 25.0 * aa.min(bb);
        is_unlike && aa - 2.0 * ab + bb > least * own.len() as f64
    };
    Ok((0..sites.len()).filter(is_far).map(|i| sites[i]).collect())
}

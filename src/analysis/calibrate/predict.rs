//! The real system, given the measurements.
//!
//! Given a draw of the inputs and of the errors' sizes it is normal: the emulator's error and the
//! discrepancy are conditioned on that draw's residuals. The intervals are those of the mixture.

use super::channels::Channel;
use super::likelihood::{Likelihood, Particle, Reading, Solved};
use crate::data::zeros;
use crate::error::Result;
use crate::inputs::Sequence;
use crate::inputs::normal::normal_quantile;
use crate::numeric::exec::{Exec, blocks};
use crate::numeric::linalg::add_product;
use crate::numeric::matrix::Matrix;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::statistics::central_interval;
use ndarray::{Array2, ArrayView2, s};

/// The most values, of all the draws together, that are held at a time.
const HELD: usize = 1 << 21;
/// The most points that are predicted together.
const POINTS: usize = 256;

/// Predictions, with a row for each setting and a column for each channel.
#[derive(Clone, Debug)]
pub struct Band {
    /// The posterior mean.
    pub mean: Array2<f64>,
    /// The lower end of the interval.
    pub lower: Array2<f64>,
    /// Its upper end.
    pub upper: Array2<f64>,
    /// The posterior mean of the emulator alone.
    pub simulator: Array2<f64>,
}

/// The emulator's value, and the mean and the sd of the real system, for each channel at a place.
fn condition(
    likelihood: &Likelihood,
    (particle, solved): (&Particle, &Solved),
    (reading, place): (&Reading, usize),
) -> Result<Vec<[f64; 3]>> {
    let (width, own) = (likelihood.width(), likelihood.linearise(particle, reading, place)?);
    // L^-1 times the covariance of the measurements with the coefficients at this place.
    let mut cross = Matrix::zeros(solved.site_of_row.len(), width)?;
    let mut means = own.values.clone();
    for k in 0..width {
        let correlations = particle.correlations(k, likelihood.simulator.width());
        for (i, &site) in solved.site_of_row.iter().enumerate() {
            cross[(i, k)] =
                solved.columns[(i, k)] * correlations.map_or(1.0, |all| all[(place, site)]);
        }
        solved.factor.whiten(cross.column_mut(k));
        add_scaled(&mut means, dot(cross.column(k), &solved.whitened), own.columns.column(k));
    }
    let mut covariance = Matrix::from_fn(width, width, |k, l| f64::from(k == l))?;
    add_product(covariance.view_mut(), -1.0, cross.view().t(), cross.view());
    let (mut mixed, mut variances) = (Matrix::zeros(means.len(), width)?, own.variances);
    add_product(
        mixed.view_mut(),
        1.0,
        own.columns.view().slice(s![.., ..width]),
        covariance.view(),
    );
    for k in 0..width {
        let products = mixed.column(k).iter().zip(own.columns.column(k));
        variances.iter_mut().zip(products).for_each(|(variance, (a, b))| *variance += a * b);
    }
    Ok((0..means.len()).map(|j| [own.values[j], means[j], variances[j].max(0.0).sqrt()]).collect())
}

/// The real system in some channels at some settings, which have the model's columns.
pub fn predict(
    exec: &Exec,
    (likelihood, draws): (&Likelihood, &[Vec<f64>]),
    (points, channels): (ArrayView2<f64>, &[Channel]),
    level: f64,
) -> Result<Band> {
    let room = || zeros(points.nrows(), channels.len());
    let mut band = Band { mean: room()?, lower: room()?, upper: room()?, simulator: room()? };
    // The same deviates serve every value, so that the ends of the intervals are smooth.
    let sequence = Sequence::new(0);
    let deviates = Vec::from_iter((0..draws.len()).map(|i| normal_quantile(sequence.unit(i, 0))));
    for columns in blocks(channels.len(), HELD / draws.len()) {
        let reading = likelihood.reading(&Vec::from_iter(&channels[columns.clone()]))?;
        for rows in blocks(points.nrows(), (HELD / draws.len() / columns.len()).min(POINTS)) {
            let (all, places) = likelihood.places(points.slice(s![rows.clone(), ..]))?;
            let found = likelihood.map(exec, (draws, &all), |exec, particle| {
                let at = |solved: Solved| {
                    let each =
                        |&place| condition(likelihood, (particle, &solved), (&reading, place));
                    Ok(places.iter().map(each).collect::<Result<Vec<_>>>()?.concat())
                };
                likelihood.solve(exec, particle)?.map(at).transpose()
            })?;
            let found = Vec::from_iter(found.into_iter().flatten());
            let cells = rows.flat_map(|i| columns.clone().map(move |j| (i, j)));
            for (index, cell) in cells.enumerate() {
                let own = || found.iter().map(|draw| draw[index]);
                let mean = |part: usize| own().map(|one| one[part] / found.len() as f64).sum();
                let both = |([_, mean, sd], z): ([f64; 3], &f64)| [mean - z * sd, mean + z * sd];
                let mut values = Vec::from_iter(own().zip(&deviates).flat_map(both));
                values.resize(values.len().max(1), f64::NAN);
                [band.lower[cell], band.upper[cell]] = central_interval(&mut values, level);
                (band.simulator[cell], band.mean[cell]) = (mean(0), mean(1));
            }
        }
    }
    Ok(band)
}

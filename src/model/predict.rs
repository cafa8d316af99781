//! What a model says at new points.

use super::{Model, Options};
use crate::curves::Spread;
use crate::emulator::{Emulator, Together};
use crate::error::{Result, ensure};
use crate::inputs::normal::normal_cdf;
use crate::surrogate::{Block, Gradients};
use ndarray::{ArrayView1, ArrayView2, ArrayViewMut2, ShapeBuilder};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

/// Up to so many means may take no allocation, lock or thread.
const FEW: usize = 8;

/// Where [`Model::predict`] writes. It works out only the results that have a place. In each, the
/// point varies fastest and the output slowest.
#[derive(Default)]
pub struct Predictions<'a> {
    /// Points by outputs.
    pub mean: Option<&'a mut [f64]>,
    /// Points by outputs.
    pub sd: Option<&'a mut [f64]>,
    /// Points by inputs by outputs; 0 for a categorical input.
    pub mean_gradient: Option<&'a mut [f64]>,
    /// Points by inputs by outputs; 0 for a categorical input.
    pub sd_gradient: Option<&'a mut [f64]>,
}

/// Splits the next output's `rows` by `cols` results off the front.
fn next_matrix<'a>(rest: &mut &'a mut [f64], rows: usize, cols: usize) -> ArrayViewMut2<'a, f64> {
    let head = rest.split_off_mut(..rows * cols).expect("the size has been checked");
    ArrayViewMut2::from_shape((rows, cols).f(), head).expect("the sizes agree")
}

impl Model {
    fn check_room(&self, out: Option<&[f64]>, rows: usize, cols: usize) -> Result<()> {
        let needed = rows.saturating_mul(cols).saturating_mul(self.emulators.len());
        let given = out.map_or(needed, <[f64]>::len);
        ensure!(
            given == needed,
            Input,
            "there is room for {given} results, but there are {needed}"
        );
        Ok(())
    }

    /// Writes the means if they take no allocation or lock.
    fn write_quick_means(&self, points: ArrayView2<f64>, means: &mut [f64]) -> Option<()> {
        if let Some(curves) = &self.curves {
            return curves.write_quick_means(points, means);
        }
        for (emulator, means) in self.emulators.iter().zip(means.chunks_mut(points.nrows())) {
            for (i, mean) in means.iter_mut().enumerate() {
                *mean = emulator.quick_mean(points.row(i))?;
            }
        }
        Some(())
    }

    /// Writes the sds at one point, and any means, if they take no allocation or lock.
    fn write_quick_sds(
        &self,
        (x, include_noise): (ArrayView1<f64>, bool),
        mut means: Option<&mut [f64]>,
        sds: &mut [f64],
    ) -> Option<()> {
        for (output, emulator) in self.emulators.iter().enumerate() {
            let mean;
            [mean, sds[output]] = emulator.quick_mean_and_sd(x, include_noise)?;
            means.iter_mut().for_each(|means| means[output] = mean);
        }
        Some(())
    }

    /// Predicts at the rows of `x`. The means of a few points, or the sd of one, take no
    /// allocation, lock or thread.
    pub fn predict(&self, x: ArrayView2<f64>, options: &Options, out: Predictions) -> Result<()> {
        options.check()?;
        self.predict_in_range(x, options, out)
    }

    /// [`Self::predict`] for options that were checked as they were set, which spares one mean a
    /// walk through their table.
    pub(crate) fn predict_in_range(
        &self,
        x: ArrayView2<f64>,
        options: &Options,
        mut out: Predictions,
    ) -> Result<()> {
        let (rows, inputs) = (x.nrows(), self.runs.inputs.len());
        for (out, cols) in
            [(&out.mean, 1), (&out.sd, 1), (&out.mean_gradient, inputs), (&out.sd_gradient, inputs)]
        {
            self.check_room(out.as_deref(), rows, cols)?;
        }
        if rows == 0 {
            return Ok(());
        }
        let points = self.runs.conform(x, &options.columns)?;
        if options.failure_chance {
            return self.predict_failure(points.view(), options, out);
        }
        if let Predictions { mean: Some(means), sd: None, mean_gradient: None, sd_gradient: None } =
            &mut out
            && rows <= FEW
            && self.write_quick_means(points.view(), means).is_some()
        {
            return Ok(());
        }
        if let Predictions { mean, sd: Some(sds), mean_gradient: None, sd_gradient: None } =
            &mut out
            && rows == 1
            && self.curves.is_none()
            && !options.noise_only
            && self
                .write_quick_sds((points.row(0), options.include_noise), mean.as_deref_mut(), sds)
                .is_some()
        {
            return Ok(());
        }
        let exec = options.exec();
        if let Some(curves) = &self.curves {
            let places = [out.mean, out.sd, out.mean_gradient, out.sd_gradient];
            let sd_of = Spread::new(options.include_noise, options.noise_only);
            return curves.predict(&exec, points.view(), sd_of, places);
        }
        for emulator in &self.emulators {
            let [mean, sd] =
                [&mut out.mean, &mut out.sd].map(|rest| rest.as_mut()?.split_off_mut(..rows));
            let gradients = Gradients {
                mean: out.mean_gradient.as_mut().map(|rest| next_matrix(rest, rows, inputs)),
                sd: out.sd_gradient.as_mut().map(|rest| next_matrix(rest, rows, inputs)),
            };
            let block = Block { points: points.view(), mean, sd, gradients };
            if options.noise_only {
                emulator.predict_noise(&exec, block)?;
            } else {
                emulator.predict(&exec, options.include_noise, block)?;
            }
        }
        Ok(())
    }

    /// Writes the ends of the central interval at `options.level`, as points by outputs.
    pub fn predict_interval(
        &self,
        x: ArrayView2<f64>,
        options: &Options,
        [mean, sd, lower, upper]: [&mut [f64]; 4],
    ) -> Result<()> {
        [&lower, &upper]
            .into_iter()
            .try_for_each(|out| self.check_room(Some(out), x.nrows(), 1))?;
        self.predict(
            x,
            options,
            Predictions { mean: Some(mean), sd: Some(sd), ..Predictions::default() },
        )?;
        let width = options.interval_width();
        for i in 0..mean.len() {
            let response = &self.emulators[i / x.nrows()].response;
            [lower[i], upper[i]] = [-width, width].map(|sds| match options.failure_chance {
                true => f64::from(normal_cdf(sds) > 1.0 - mean[i]),
                false => response.quantile((mean[i], sd[i]), sds),
            });
        }
        Ok(())
    }

    /// Writes the covariance among the rows of `x`, as points by points by outputs.
    pub fn covariance(
        &self,
        x: ArrayView2<f64>,
        options: &Options,
        mut out: &mut [f64],
    ) -> Result<()> {
        options.check()?;
        let rows = x.nrows();
        ensure!(
            !options.noise_only,
            Option,
            "noise_only is for an sd: the noise has no covariance between points"
        );
        ensure!(!options.failure_chance, Option, "failure_chance has no covariance between points");
        self.check_room(Some(out), rows, rows)?;
        if rows > 0 {
            let (points, exec) = (self.runs.conform(x, &options.columns)?, options.exec());
            for emulator in &self.emulators {
                emulator.covariance(
                    &exec,
                    points.view(),
                    options.include_noise,
                    next_matrix(&mut out, rows, rows),
                )?;
            }
        }
        Ok(())
    }

    /// Draws `count` seeded paths through the rows of `x`, as points by paths by outputs.
    pub fn simulate(
        &self,
        x: ArrayView2<f64>,
        count: usize,
        options: &Options,
        mut out: &mut [f64],
    ) -> Result<()> {
        options.check()?;
        let rows = x.nrows();
        self.check_room(Some(out), rows, count)?;
        if rows > 0 {
            let (points, exec) = (self.runs.conform(x, &options.columns)?, options.exec());
            let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed);
            if let Some(curves) = &self.curves {
                return curves.simulate(
                    &exec,
                    points.view(),
                    (count, options.include_noise),
                    &mut random,
                    out,
                );
            }
            if let Some(root) = self.error_root(&exec)? {
                let wanted = (count, options.include_noise);
                let paths = Together::draw(
                    &exec,
                    (&self.emulators, &root),
                    points.view(),
                    wanted,
                    &mut random,
                )?;
                let each = |(k, one): (usize, &Emulator)| {
                    let response = one.response;
                    paths.latents(k).map(move |latent| response.output(latent))
                };
                let values = self.emulators.iter().enumerate().flat_map(each);
                out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
                return Ok(());
            }
            for emulator in &self.emulators {
                let paths = next_matrix(&mut out, rows, count);
                emulator.simulate(
                    &exec,
                    points.view(),
                    options.include_noise,
                    &mut random,
                    paths,
                )?;
            }
        }
        Ok(())
    }

    /// Whether each row of `x` lies outside the range of the runs in some input.
    pub fn outside(&self, x: ArrayView2<f64>, options: &Options) -> Result<Vec<bool>> {
        options.check()?;
        if x.nrows() == 0 {
            return Ok(Vec::new());
        }
        Ok(self
            .runs
            .conform(x, &options.columns)?
            .rows()
            .into_iter()
            .map(|point| self.runs.excludes(point))
            .collect())
    }
}

//! Points to predict at, with the places where the results go.

use crate::data::zeros;
use crate::error::Result;
use crate::numeric::matrix::try_zeros;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use std::iter::from_fn;

/// Where to write gradients: a row for each point and a column for each input.
#[derive(Default)]
pub struct Gradients<'a> {
    /// Of the mean.
    pub mean: Option<ArrayViewMut2<'a, f64>>,
    /// Of the standard deviation; 0 where that is itself 0.
    pub sd: Option<ArrayViewMut2<'a, f64>>,
}

/// Points, and the places of their results.
pub struct Block<'a> {
    /// A row for each point.
    pub points: ArrayView2<'a, f64>,
    /// The mean at each.
    pub mean: Option<&'a mut [f64]>,
    /// The standard deviation at each.
    pub sd: Option<&'a mut [f64]>,
    /// Their gradients.
    pub gradients: Gradients<'a>,
}

impl<'a> Block<'a> {
    /// Points with no places yet.
    pub fn at(points: ArrayView2<'a, f64>) -> Self {
        Self { points, mean: None, sd: None, gradients: Gradients::default() }
    }

    /// The mean and the sd that `write` gives at each point.
    pub fn means_and_sds(
        points: ArrayView2<f64>,
        write: impl FnOnce(Block) -> Result<()>,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (mut means, mut sds) = (try_zeros(points.nrows(), 1)?, try_zeros(points.nrows(), 1)?);
        write(Block { mean: Some(&mut means), sd: Some(&mut sds), ..Block::at(points.view()) })?;
        Ok((means, sds))
    }

    /// A row for each point, with the gradient of the mean that `write` gives.
    pub fn gradients(
        points: ArrayView2<f64>,
        write: impl FnOnce(Block) -> Result<()>,
    ) -> Result<Array2<f64>> {
        let mut all = zeros(points.nrows(), points.ncols())?;
        let gradients = Gradients { mean: Some(all.view_mut()), sd: None };
        write(Block { gradients, ..Block::at(points.view()) })?;
        Ok(all)
    }

    /// The same points and places, for a while.
    pub fn reborrow(&mut self) -> Block<'_> {
        let Gradients { mean, sd } = &mut self.gradients;
        let [mean, sd] = [mean, sd].map(|out| out.as_mut().map(|out| out.view_mut()));
        let gradients = Gradients { mean, sd };
        let [mean, sd] = [&mut self.mean, &mut self.sd].map(|out| out.as_deref_mut());
        Block { points: self.points.view(), mean, sd, gradients }
    }

    /// Whether any result needs the variance.
    pub fn is_uncertain(&self) -> bool {
        self.sd.is_some() || self.gradients.sd.is_some()
    }

    /// Splits off up to `size` points at a time.
    pub fn pieces(mut self, size: usize) -> impl Iterator<Item = Self> {
        fn cut_rows<'a>(
            rest: &mut Option<ArrayViewMut2<'a, f64>>,
            count: usize,
        ) -> Option<ArrayViewMut2<'a, f64>> {
            let (head, tail) = rest.take()?.split_at(Axis(0), count);
            *rest = Some(tail);
            Some(head)
        }
        from_fn(move || {
            let count = size.min(self.points.nrows());
            let (points, rest) = self.points.split_at(Axis(0), count);
            self.points = rest;
            let [mean, sd] =
                [&mut self.mean, &mut self.sd].map(|rest| rest.as_mut()?.split_off_mut(..count));
            let gradients = Gradients {
                mean: cut_rows(&mut self.gradients.mean, count),
                sd: cut_rows(&mut self.gradients.sd, count),
            };
            (count > 0).then_some(Self { points, mean, sd, gradients })
        })
    }
}

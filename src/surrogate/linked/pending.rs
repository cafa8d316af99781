//! What a run at a coarser level would do to a surrogate.

use crate::error::Result;
use crate::numeric::exec::Exec;
use crate::surrogate::{Kind, Surrogate};
use ndarray::ArrayView2;
use std::sync::Arc;

impl dyn Surrogate {
    /// [`Self::with_pending`] of runs so many levels below its own. One that draws on no such level
    /// stays as it is.
    pub fn with_pending_below(
        self: &Arc<Self>,
        exec: &Exec,
        depth: usize,
        points: ArrayView2<f64>,
    ) -> Result<Arc<Self>> {
        Ok(match (depth, self.kind()) {
            (0, _) => self.with_pending(exec, points)?.into(),
            (_, Kind::Linked(linked)) => {
                let below = linked.coarse.surrogate.with_pending_below(exec, depth - 1, points)?;
                Arc::new(linked.over(exec, below)?)
            }
            _ => self.clone(),
        })
    }

    /// The sum over some points of the variance that coarser runs can lower. They cannot show which
    /// link is right, so it lacks the spread between the links.
    pub fn variance_within_links(&self, exec: &Exec, points: ArrayView2<f64>) -> Result<f64> {
        let Kind::Linked(linked) = self.kind() else { return Ok(0.0) };
        let each = linked.links().zip(linked.each(exec, points)?);
        Ok(each.map(|(link, own)| link.weight * own.iter().map(|one| one.1).sum::<f64>()).sum())
    }
}

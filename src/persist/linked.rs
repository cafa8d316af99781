//! The record of a level of fidelity's links to the level below.

use super::process::{MAX_TERMS_OF_A_SUM, PartRecord, within};
use crate::data::Input;
use crate::emulator::Emulator;
use crate::error::{Result, ensure};
use crate::gp::Observed;
use crate::gp::kernel::{Kernel, Part};
use crate::numeric::exec::Exec;
use crate::surrogate::{Coarse, Link, Linked};
use serde::{Deserialize, Serialize};

/// The most links that a file may hold for one output.
const MAX_LINKS: usize = 32;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkedRecord {
    /// The output, or the component, of the level below.
    below: usize,
    rate: f64,
    widening: f64,
    links: Vec<LinkRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LinkRecord {
    weight: f64,
    slope: f64,
    slope_variance: f64,
    polynomial: [f64; 2],
    carried: f64,
    noise: f64,
    /// The input after the last is the regressor.
    kernel: Vec<PartRecord>,
}

impl LinkRecord {
    fn restore(self, inputs: &[Input]) -> Result<Link> {
        let count = self.kernel.len();
        ensure!((1..=MAX_TERMS_OF_A_SUM).contains(&count), Format, "a kernel has {count} parts");
        let parts: Vec<Part> =
            self.kernel.into_iter().map(|part| part.restore(inputs)).collect::<Result<_>>()?;
        let is_plain = parts[0].factors.iter().all(|factor| factor.input + 1 < inputs.len());
        ensure!(is_plain, Format, "a link's first part depends on the level below");
        self.polynomial
            .iter()
            .try_for_each(|&own| within("a coefficient's variance", own, 0.0, 1e10).map(drop))?;
        Ok(Link {
            weight: within("a link's weight", self.weight, 0.0, 1.0)?,
            kernel: Kernel { parts },
            slope: within("a link's slope", self.slope, -1e10, 1e10)?,
            slope_variance: within("a slope's variance", self.slope_variance, 0.0, 1e10)?,
            polynomial: self.polynomial,
            carried: within("what a link carries", self.carried, 0.0, 1e100)?,
            noise: within("the noise", self.noise, 0.0, 1e100)?,
        })
    }
}

impl LinkedRecord {
    pub fn new(linked: &Linked) -> Self {
        let record = |link: &Link| LinkRecord {
            weight: link.weight,
            slope: link.slope,
            slope_variance: link.slope_variance,
            polynomial: link.polynomial,
            carried: link.carried,
            noise: link.noise,
            kernel: link.kernel.parts.iter().map(PartRecord::new).collect(),
        };
        let Coarse { output: below, rate, .. } = linked.coarse;
        Self { below, rate, widening: linked.widening, links: linked.links().map(record).collect() }
    }

    /// The surrogate, given the fitted emulators of the level below.
    pub fn restore(self, observed: Observed, below: &[Emulator]) -> Result<Linked> {
        ensure!(self.below < below.len(), Format, "a link has no level below it");
        ensure!(self.links.len() <= MAX_LINKS, Format, "an output has {} links", self.links.len());
        let coarse = Coarse {
            surrogate: below[self.below].surrogate.clone(),
            output: self.below,
            rate: within("a link's rate", self.rate, 0.0, 1e10)?,
        };
        let inputs = [&observed.layout.inputs[..], &[Input::unseen("", &[])]].concat();
        let links =
            self.links.into_iter().map(|link| link.restore(&inputs)).collect::<Result<_>>()?;
        let widening = within("the widening", self.widening, 0.0, 1e100)?;
        Linked::new(&Exec::new(Some(1), None), observed, coarse, (links, widening))
    }
}

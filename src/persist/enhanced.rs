//! The record of processes that are conditioned on gradients.

use super::curves::Packed;
use super::process::{MAX_TERMS_OF_A_SUM, ProcessRecord, is_rising, within};
use crate::error::{Result, ensure, error};
use crate::gp::Observed;
use crate::gp::derivatives::{Enhancement, SMOOTH};
use crate::gp::kernel::Factor;
use crate::numeric::exec::Exec;
use crate::surrogate::{Derivatives, Enhanced, Estimates, Surrogate};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnhancedRecord<'a> {
    /// One site after another.
    gradients: Packed<'a>,
    ignored: Vec<usize>,
    members: Vec<MemberRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MemberRecord {
    process: ProcessRecord,
    noises: Vec<f64>,
}

impl MemberRecord {
    fn restore(self, observed: &Observed) -> Result<(Enhancement, Estimates)> {
        let (hyper, _, estimates) = self.process.restore(&observed.layout)?;
        let is_sound = matches!(&hyper.kernel.parts[..], [part] if part.weight == 1.0
            && SMOOTH.contains(&part.profile)
            && part.rotation.is_none()
            && part.factors.len() == self.noises.len()
            && part.factors.iter().all(|factor| factor.warp == 0.0));
        ensure!(is_sound, Format, "a kernel does not suit gradients");
        self.noises
            .iter()
            .try_for_each(|&own| within("a gradient's noise", own, 0.0, 1e101).map(drop))?;
        Ok((Enhancement { hyper, noises: self.noises }, estimates))
    }
}

impl EnhancedRecord<'_> {
    pub fn new(enhanced: &Enhanced) -> Self {
        let each = enhanced.processes().into_iter().zip(enhanced.members());
        let member = |(process, (own, _)): (_, (Enhancement, _))| MemberRecord {
            process: ProcessRecord::new(process),
            noises: own.noises,
        };
        let Derivatives { at_sites, ignored } = &enhanced.derivatives;
        Self {
            gradients: at_sites.iter().copied().collect(),
            ignored: ignored.clone(),
            members: each.map(member).collect(),
        }
    }

    pub fn restore(self, observed: Observed) -> Result<Enhanced> {
        let (count, shape) = (self.members.len(), observed.layout.sites.dim());
        ensure!((1..=MAX_TERMS_OF_A_SUM).contains(&count), Format, "an output has {count} members");
        let at_sites = Array2::from_shape_vec(shape, self.gradients.0.into_owned()).ok();
        let at_sites = at_sites
            .filter(|_| is_rising(self.ignored.iter().copied(), shape.1))
            .ok_or_else(|| error!(Format, "the gradients do not match the runs"))?;
        let members: Vec<_> =
            self.members.into_iter().map(|one| one.restore(&observed)).collect::<Result<_>>()?;
        let scales = |(own, _): &(Enhancement, _)| {
            Vec::from_iter(own.part().factors.iter().map(|one| Factor {
                length: 1.0,
                share: 1.0,
                ..one.clone()
            }))
        };
        ensure!(
            members.iter().all(|one| scales(one) == scales(&members[0])),
            Format,
            "the members have different inputs"
        );
        let derivatives = Derivatives { at_sites, ignored: self.ignored };
        Enhanced::new(&Exec::new(Some(1), None), observed, derivatives, members)
    }
}

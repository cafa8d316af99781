//! The large parts of the cells' models, which are kept while there is room: the sites placed in
//! the kernel's coordinates, which serve a mean, and the factor, which serves an sd.

use super::Locality;
use super::solution::Patch;
use crate::error::Result;
use crate::gp::Factored;
use crate::gp::exact::SPARED;
use crate::gp::kernel::Kernel;
use crate::numeric::matrix::{has_room, padded};
use crate::surrogate::Member;
use crate::surrogate::mixture::KEPT_FACTORS;
use lru::LruCache;
use ndarray::ArrayView1;
use std::sync::{Arc, Mutex, MutexGuard, RwLock};

/// The bytes that a model keeps, over all its outputs.
const KEPT_BYTES: usize = 300_000_000;
/// A call that needs no more cells than this is at one point or a few, and is likely to be made
/// again close by. Its cells are kept even if they overfill an output's share of the room.
const FEW: usize = 8;

/// What is kept, in the order of its use.
#[derive(Debug)]
struct Recent {
    members: LruCache<usize, ()>,
    factors: LruCache<usize, Arc<Factored>>,
    /// The last single point, whether the noise was included, and its mean and sd.
    last: Option<(Vec<f64>, bool, [f64; 2])>,
}

/// What one surrogate keeps.
#[derive(Debug)]
pub struct Store {
    /// A place for each node of the tree. Only the holder of `recent` writes to one.
    members: Vec<RwLock<Option<Arc<Member>>>>,
    recent: Mutex<Recent>,
    /// The bytes of a member, of a factor, and of this surrogate's share of the room.
    member_bytes: usize,
    factor_bytes: usize,
    room: usize,
    /// The most factors that it keeps for a few points, whatever its share.
    spare: usize,
}

impl Store {
    /// An empty store for so many nodes, whose models have a kernel and so many sites.
    pub fn new(nodes: usize, (kernel, sites): (&Kernel, usize), locality: Locality) -> Self {
        // A part holds up to 3 values for each input of a site.
        let placed = kernel.parts.iter().map(|part| {
            let is_shared = part.factors.iter().any(|factor| factor.share != 1.0);
            part.factors.len() * if is_shared && part.profile.is_matern() { 3 } else { 1 }
        });
        Self {
            members: (0..nodes).map(|_| RwLock::new(None)).collect(),
            recent: Mutex::new(Recent {
                members: LruCache::unbounded(),
                factors: LruCache::unbounded(),
                last: None,
            }),
            member_bytes: size_of::<f64>() * padded(sites) * (1 + placed.sum::<usize>()) + 2048,
            factor_bytes: size_of::<f64>() * padded(sites).pow(2),
            room: KEPT_BYTES / locality.sharers,
            spare: FEW,
        }
    }

    /// Keeps no factors beyond its share, if so many surrogates would then keep more than the
    /// exact solver's do. A point takes about two.
    pub fn share_memory(&mut self, count: usize) {
        if (count - 1).saturating_mul(2 * self.factor_bytes) > KEPT_FACTORS {
            self.spare = 0;
        }
    }

    fn recent(&self) -> MutexGuard<'_, Recent> {
        self.recent.lock().expect("no panic under this lock")
    }

    /// The mean of a cell's model, if that is here. It never waits: a model that is just being
    /// put in or taken out counts as absent.
    pub fn mean(&self, cell: usize, x: ArrayView1<f64>) -> Option<f64> {
        Some(self.members[cell].try_read().ok()?.as_ref()?.posterior.mean(x))
    }

    /// The mean and the sd at a single point: those of the last time if it is the same point, which
    /// serves even where there are too many outputs for any factor to be kept.
    pub fn recall(
        &self,
        (x, include_noise): (ArrayView1<f64>, bool),
        predict: impl FnOnce() -> Result<[f64; 2]>,
    ) -> Result<[f64; 2]> {
        if let Some((point, noise, results)) = &self.recent().last
            && *noise == include_noise
            && x.iter().eq(point)
        {
            return Ok(*results);
        }
        let results = predict()?;
        self.recent().last = Some((x.to_vec(), include_noise, results));
        Ok(results)
    }

    /// What is kept of a cell.
    pub fn get(&self, cell: usize) -> (Option<Arc<Member>>, Option<Arc<Factored>>) {
        let factored = self.recent().factors.peek(&cell).cloned();
        (self.members[cell].read().expect("no panic under this lock").clone(), factored)
    }

    fn set_member(&self, cell: usize, member: Option<Arc<Member>>) {
        *self.members[cell].write().expect("no panic under this lock") = member;
    }

    /// Notes the use of a cell by a call that needs so many, with their factors if `uncertain`,
    /// and drops what was used longest ago.
    pub fn put(&self, cell: usize, patch: &Patch, (uncertain, needed): (bool, usize)) {
        let Recent { members, factors, .. } = &mut *self.recent();
        let least = |most| if needed <= most { needed } else { 0 };
        if members.put(cell, ()).is_none() {
            self.set_member(cell, Some(patch.member.clone()));
            // Members are small, and take up to two thirds of the room before any factor does.
            while members.len() > (2 * self.room / 3 / self.member_bytes).max(least(FEW)) {
                let (oldest, ()) = members.pop_lru().expect("it is not empty");
                self.set_member(oldest, None);
            }
        }
        let room = self.room.saturating_sub(members.len() * self.member_bytes) / self.factor_bytes;
        let offered = patch.factored.clone().filter(|_| uncertain || factors.len() < room);
        let most = match offered.map(|factored| factors.put(cell, factored)) {
            Some(None) if room < least(self.spare) && uncertain && has_room(SPARED) => needed,
            Some(None) => room,
            // With no new factor, those that were kept for a few points stay.
            _ => room.max(self.spare),
        };
        while factors.len() > most {
            factors.pop_lru();
        }
    }

    /// Shares what another store has of a cell.
    pub fn inherit(&self, other: &Self, cell: usize) {
        let ((member, factored), mut recent) = (other.get(cell), self.recent());
        if member.is_some() {
            recent.members.put(cell, ());
            self.set_member(cell, member);
        }
        if let Some(factored) = factored {
            recent.factors.put(cell, factored);
        }
    }
}

//! Filling a batch: each run goes where it is worth most, or explores if that is next to nothing.

use super::explore::Explorer;
use super::peak::{Memory, Peak, SCREENED};
use super::standing::Standing;
use super::worth::Worth;
use super::{Outlook, Search};
use crate::analysis::suggest::chooser::{CAUTION, Choices};
use crate::analysis::suggest::rounds::{Meter, tell};
use crate::error::Result;
use crate::inputs::{Sequence, sequence::MAX_POINTS};
use crate::surrogate::Surrogate;
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};

/// The runs of a batch that are each chosen under models that are told of those before. After so
/// many results that are only imagined the models have little more to say, and the rest explore.
const CONSIDERED: usize = 64;
/// The most failed runs that the models are told of, as places where there is nothing to learn.
const MOST_FAILED: usize = 200;
/// A gain, as a share of a whole one, under which only every other run pursues it. For each further
/// factor of 10, half as many do.
const SMALL: f64 = 1e-5;

impl Search<'_> {
    /// How many times over the runs near a point would show a slope. Many more there, as under noise
    /// or at a kink, gain little however much they promise.
    fn crowding(&self, peak: &Peak, to_started: &[f64]) -> usize {
        /// The root mean square distance in the cube that is near.
        const NEAR: f64 = 0.03;
        /// The most runs that are counted.
        const COUNTED: usize = 500;
        let inputs = self.region.inputs();
        let runs = self.runs.x.slice(s![..;self.runs.x.nrows().div_ceil(COUNTED), ..]);
        let to_runs = self.region.distances(peak.point.view(), runs);
        let is_near = |&&distance: &&f64| distance < NEAR * (inputs as f64).sqrt();
        let near = to_runs.iter().chain(to_started).filter(is_near).count();
        // Runs that are only dense everywhere make no crowd.
        let share = runs.nrows() as f64 * (4.0 * NEAR).powi(inputs as i32);
        near.saturating_sub(share as usize) / (inputs + 2)
    }

    /// The power of the chance of success. It rises with each failure near the best runs, which
    /// shows that the search is at an edge. Until then, more would keep it out of basins beside one.
    fn caution(&self, centres: &Array2<f64>) -> f64 {
        /// The root mean square distance in the cube that is near.
        const NEAR: f64 = 0.15;
        let (region, reach) = (self.region, NEAR * (self.region.inputs() as f64).sqrt());
        let latest = &self.failed[self.failed.len().saturating_sub(MOST_FAILED)..];
        let failed = region.coordinates(self.runs.x.select(Axis(0), latest).view());
        let centres = region.coordinates(centres.view());
        let is_near = |x: &ndarray::ArrayView1<f64>| {
            centres.outer_iter().any(|centre| region.distance(centre, x.view()) < reach)
        };
        CAUTION.min(2.0 * (1 + failed.outer_iter().filter(is_near).count()) as f64)
    }

    /// Once in how many runs a peak is pursued, given the log of a `whole` gain.
    fn period(&self, peak: &Peak, whole: f64, started: ArrayView2<f64>) -> usize {
        /// The distance in the cube within which a run adds little to one that has been started.
        /// It is still allowed, unlike a repeat, so it is made where nothing else is found.
        const SAME: f64 = 1e-3;
        /// The log to base 2 of a period that no search lasts for.
        const NEVER: usize = 20;
        let to_started = self.region.distances(peak.point.view(), started);
        if to_started.iter().any(|&distance| distance < SAME) {
            return 1 << NEVER;
        }
        // The runs of a front are meant to lie close together.
        let crowding =
            if self.objectives().len() == 1 { self.crowding(peak, &to_started) } else { 0 };
        let decades = (SMALL.ln() + whole - peak.score) / std::f64::consts::LN_10;
        1 << (decades.ceil() as usize).clamp((crowding / 2).min(2), NEVER)
    }

    fn explorer(
        &self,
        standing: &Standing,
        (sequence, size): (Sequence, usize),
        others: ArrayView2<f64>,
    ) -> Result<Explorer<'_>> {
        let pool = match self.candidates {
            Some(candidates) => candidates.clone(),
            None => self.screen(&standing.centres(self), sequence, size)?,
        };
        Explorer::new(self, standing, pool, others)
    }

    /// A run that explores, by each way in turn: in another basin, where the models' doubt could
    /// hide a clear gain, and where the models could be wrong.
    fn elsewhere(
        &self,
        worth: &Worth,
        standing: &Standing,
        (turn, sequence): (usize, Sequence),
        others: ArrayView2<f64>,
        choices: &Choices,
    ) -> Result<Option<Peak>> {
        /// The factor on the sds, and the clear gain in spreads.
        const BOLD: (f64, f64) = (4.0, 0.02);
        let has_basins = self.objectives().len() == 1 && self.candidates.is_none();
        if has_basins
            && !turn.is_multiple_of(3)
            && let Some(peak) = self.rival(standing, (&worth.surrogates, sequence), choices)?
        {
            return Ok(Some(peak));
        }
        if turn % 2 == 1 {
            let (improvement, whole) = standing.improvement(self, BOLD.1);
            let bold = Worth {
                improvement,
                boldness: BOLD.0,
                caution: 1.0,
                search: self,
                surrogates: worth.surrogates.clone(),
            };
            let peak =
                bold.peak((&standing.centres(self), sequence), &mut Memory::default(), choices)?;
            if let Some(peak) = peak.filter(|peak| peak.score - whole > SMALL.ln())
                && self.is_safe(peak.point.view())?
            {
                return Ok(Some(peak));
            }
        }
        let mut explorer = self.explorer(standing, (sequence, SCREENED), others)?;
        let found = explorer.choose(turn / 2, choices);
        Ok(found.map(|(point, row)| Peak { point: point.to_owned(), row, score: 0.0 }))
    }

    /// Adds runs to the choices until there are `count`.
    pub fn fill(
        &self,
        (count, pending): (usize, ArrayView2<f64>),
        (seed, meter): (u64, &Meter),
        choices: &mut Choices,
    ) -> Result<Outlook> {
        let record = self.record()?;
        self.check_set_aside(&record, count, choices);
        let mut standing = Standing::new(self, &record)?;
        let (mut exploring, mut gain) = (vec![false; choices.rows.len()], None);
        let started =
            |choices: &Choices| concatenate![Axis(0), pending.view(), choices.points.view()];
        standing.expect(self, started(choices).view())?;
        let failed =
            self.runs.x.select(Axis(0), &self.failed[..self.failed.len().min(MOST_FAILED)]);
        let mut unheard: Array2<f64> = concatenate![Axis(0), failed, started(choices)];

        let emulators = Vec::from_iter(self.targets.iter().map(|one| one.emulator()));
        let models = Vec::from_iter(emulators.iter().map(|one| &*one.surrogate));
        let (mut told, mut memory) = (Vec::<Box<dyn Surrogate>>::new(), Memory::default());
        let (mut sequences, mut rest) = (Sequence::replicates(seed), None);
        let pool = (8 * count).clamp(SCREENED, MAX_POINTS);
        // An exploring run takes a pass over the pool, and a considered one about so much more.
        let cost = (2000 * SCREENED * models.len() / (pool * (self.region.inputs() + 4))) as f64;
        let share = |done: usize| done as f64 + cost * done.min(CONSIDERED) as f64;
        while choices.rows.len() < count || gain.is_none() {
            let (done, sequence) = (choices.rows.len(), sequences.next().expect("they never end"));
            meter.reach(share(done) / share(count).max(1.0))?;
            let turn = self.runs.x.nrows() + pending.nrows() + done;
            if done >= CONSIDERED && gain.is_some() {
                if rest.is_none() {
                    rest = Some(self.explorer(
                        &standing,
                        (sequence, pool),
                        started(choices).view(),
                    )?);
                }
                if let Some((point, row)) =
                    rest.as_mut().and_then(|rest| rest.choose(turn, choices))
                {
                    choices.add(point, row);
                    exploring.push(true);
                    continue;
                }
            }
            let surrogates = tell(self.exec, (&models, &mut told), unheard.view())?;
            unheard = unheard.slice_move(s![..0, ..]);
            let (improvement, whole) = standing.improvement(self, 0.0);
            let (centres, is_alone) = (standing.centres(self), done + pending.nrows() == 0);
            let caution = if is_alone { self.caution(&centres) } else { CAUTION };
            let worth = Worth { search: self, surrogates, improvement, boldness: 1.0, caution };
            let peak = worth.peak((&centres, sequence), &mut memory, choices)?;
            if gain.is_none() {
                gain = Some(
                    peak.as_ref().map_or(Ok(0.0), |peak| worth.expected_gain(peak.point.view()))?,
                );
            }
            let Some(peak) = peak.filter(|_| done < count) else {
                if done < count {
                    choices.reopen(self.region, &emulators, count)?;
                }
                continue;
            };
            let others = started(choices);
            let period = self.period(&peak, whole, others.view());
            let elsewhere = match done < CONSIDERED && !turn.is_multiple_of(period) {
                true => self.elsewhere(
                    &worth,
                    &standing,
                    (turn - turn / period, sequence),
                    others.view(),
                    choices,
                )?,
                false => None,
            };
            exploring.push(elsewhere.is_some());
            let Peak { point, row, .. } = elsewhere.unwrap_or(peak);
            let point = point.view();
            choices.add(point, row);
            unheard.push_row(point).expect("the columns agree");
            standing.expect(self, unheard.view())?;
        }
        Ok(Outlook {
            aims: self.targets.iter().map(|target| target.aim).collect(),
            record,
            gain: gain.unwrap_or(0.0),
            exploring,
            feasibility: self.feasibility(choices.points.view())?,
            penalised: Vec::new(),
        })
    }
}

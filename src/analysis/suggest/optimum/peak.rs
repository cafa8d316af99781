//! The point of the region, or the candidate, where a run is worth most.

use super::Search;
use super::climb::climb;
use super::worth::Worth;
use crate::analysis::suggest::chooser::Choices;
use crate::error::Result;
use crate::inputs::Sequence;
use crate::numeric::statistics::ranking;
use ndarray::{Array1, Array2, Axis};

/// The quasi-random points that are scored before any is polished.
pub const SCREENED: usize = 1024;
/// The points that are polished.
const STARTS: usize = 6;
/// Past so many sites, a screen of the whole region costs far more than the polish. A batch then
/// makes one, and its later choices screen only the best of that and a few new points.
const MANY_SITES: usize = 8 * SCREENED;
/// How many there are of each.
const CARRIED: usize = SCREENED / 16;

/// What the choices of a batch leave to the later ones. A pending run only lowers scores, so
/// what scored badly need not be scored again.
#[derive(Default)]
pub struct Memory {
    /// The last score of each candidate.
    ceilings: Vec<f64>,
    /// The best points in the last screen, if the sites are many.
    promising: Option<Array2<f64>>,
}

/// A point at which a run may be made.
pub struct Peak {
    pub point: Array1<f64>,
    /// Its row among any candidates.
    pub row: usize,
    pub score: f64,
}

impl Search<'_> {
    /// Points of the region: three quarters all over it, and the rest at every scale around `centres`.
    pub fn screen(
        &self,
        centres: &Array2<f64>,
        sequence: Sequence,
        count: usize,
    ) -> Result<Array2<f64>> {
        let (region, first) = (self.region, if centres.is_empty() { count } else { 3 * count / 4 });
        let mut points = region.scatter(self.exec, sequence, count, 0.05)?;
        let near = points.outer_iter_mut().skip(first).enumerate();
        for ((i, mut point), centre) in near.zip(centres.outer_iter().cycle()) {
            let radius = 0.4 * 1e-3_f64.powf(4.0 * i as f64 / count as f64);
            for (k, x) in point.iter_mut().enumerate() {
                let middle = region.coordinate(k, centre[k]);
                *x = region.value(k, middle + radius * (2.0 * sequence.unit(first + i, k) - 1.0));
            }
        }
        region.settle_all(self.exec, &mut points)?;
        Ok(points)
    }
}

impl Worth<'_> {
    /// The best allowed point that differs from one in a single discrete input, if any beats it.
    fn step_aside(&self, point: &Array1<f64>, choices: &Choices) -> Result<Option<Array1<f64>>> {
        let (region, mut points) = (self.search.region, point.clone().insert_axis(Axis(0)));
        for k in 0..point.len() {
            for value in region.neighbours(k, point[k]) {
                let mut other = point.clone();
                other[k] = value;
                points.push_row(other.view()).expect("the columns agree");
            }
        }
        region.settle_all(self.search.exec, &mut points)?;
        let best = choices.best(region, &points, &self.scores(points.view())?);
        Ok(best.map(|best| points.row(best).to_owned()).filter(|best| best != point))
    }

    /// A peak uphill of a point. Ordered discrete inputs first move as if they were continuous.
    pub fn polish(&self, start: Array1<f64>, choices: &Choices) -> Result<Array1<f64>> {
        /// The most steps to other values of the discrete inputs.
        const STEPS: usize = 8;
        let Search { region, relaxed, .. } = self.search;
        let mut point = climb(self, relaxed, &start)?;
        let is_mixed = (0..point.len()).any(|k| region.is_discrete(k) && region.width(k) > 0.0);
        for _ in (0..STEPS).filter(|_| is_mixed) {
            region.settle(point.view_mut());
            point = climb(self, region, &point)?;
            region.settle(point.view_mut());
            let Some(better) = self.step_aside(&point, choices)? else { break };
            point = better;
        }
        Ok(if region.settle(point.view_mut()) { point } else { start })
    }

    /// The best candidate that is allowed. The `ceilings` that earlier choices left show which are
    /// worth scoring again.
    fn best_candidate(
        &self,
        (candidates, ceilings): (&Array2<f64>, &mut Vec<f64>),
        choices: &Choices,
    ) -> Result<Option<Peak>> {
        /// The candidates that are scored together, before the ceilings are looked at again.
        const BLOCK: usize = 2048;
        ceilings.resize(candidates.nrows(), f64::INFINITY);
        let mut best: Option<(usize, f64)> = None;
        for rows in ranking(ceilings).chunks(BLOCK) {
            if best.is_some_and(|(_, score)| score >= ceilings[rows[0]]) {
                break;
            }
            for (&row, score) in
                rows.iter().zip(self.scores(candidates.select(Axis(0), rows).view())?)
            {
                ceilings[row] = score;
                let is_better = best.is_none_or(|best| score > best.1);
                if is_better && choices.allows(self.search.region, candidates.row(row)) {
                    best = Some((row, score));
                }
            }
        }
        Ok(best.map(|(row, score)| Peak { point: candidates.row(row).to_owned(), row, score }))
    }

    /// The best point that is allowed, if any is left. The worth may peak sharply near `centres`.
    pub fn peak(
        &self,
        (centres, sequence): (&Array2<f64>, Sequence),
        Memory { ceilings, promising }: &mut Memory,
        choices: &Choices,
    ) -> Result<Option<Peak>> {
        let search @ Search { exec, region, .. } = self.search;
        if let Some(candidates) = search.candidates {
            return self.best_candidate((candidates, ceilings), choices);
        }
        let count = if promising.is_some() { CARRIED } else { SCREENED };
        let mut points = search.screen(centres, sequence, count)?;
        if let Some(promising) = promising {
            points.append(Axis(0), promising.view()).expect("the columns agree");
        }
        let mut scores = self.scores(points.view())?;
        if self.surrogates[0].observed().size() > MANY_SITES {
            *promising = Some(points.select(Axis(0), &ranking(&scores)[..CARRIED]));
        }
        let (places, mut starts) = (region.coordinates(points.view()), Vec::<usize>::new());
        for row in ranking(&scores) {
            let is_far = |&start: &usize| {
                places.row(start).iter().zip(places.row(row)).any(|(a, b)| (a - b).abs() > 0.1)
            };
            if starts.len() < STARTS && starts.iter().all(is_far) {
                starts.push(row);
            }
        }
        let (work, screened) = ((STARTS * 200) as f64 * self.work(), points.nrows());
        for peak in
            exec.map(work, starts, |row| self.polish(points.row(row).to_owned(), choices))?
        {
            points.push_row(peak.view()).expect("the columns agree");
        }
        scores.extend(self.scores(points.slice(ndarray::s![screened.., ..]))?);
        let peak = |row: usize| Peak { point: points.row(row).to_owned(), row, score: scores[row] };
        Ok(choices.best(region, &points, &scores).map(peak))
    }
}

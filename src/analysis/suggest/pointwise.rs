//! Choosing runs one at a time by a criterion of the mean and the sd at each point alone.

use super::chooser::{Choices, Chooser};
use super::climb::climb;
use super::criterion::{Criterion, Gain, ranking};
use crate::data::zeros;
use crate::error::Result;
use crate::inputs::Sequence;
use crate::surrogate::Surrogate;
use ndarray::{Array2, Axis};

/// The quasi-random points that are scored before any is polished.
const SCREENED: usize = 1024;
/// The best sites, around each of which a share of those points lie.
const CENTRES: usize = 4;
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
pub(super) struct Memory {
    /// The last score of each candidate.
    ceilings: Vec<f64>,
    /// The best rows of the cube in the last screen, if the sites are many.
    promising: Option<Array2<f64>>,
}

impl Chooser<'_> {
    /// The sites where the output counts, from the one at which `sign` times the mean is
    /// greatest, and that value in latent units. Those outside the region count only if all are.
    fn leaders(&self, surrogate: &dyn Surrogate, sign: f64) -> Result<(Array2<f64>, f64)> {
        /// The sites with the best runs, whose means are compared.
        const COMPARED: usize = 2000;
        let (sites, observed) = (&surrogate.observed().layout.sites, surrogate.observed());
        let runs: Vec<f64> = observed.pooled.iter().map(|site| sign * site.mean).collect();
        let mut order = ranking(&runs);
        if sites.outer_iter().any(|site| self.region.contains(site)) {
            order.retain(|&site| self.region.contains(sites.row(site)));
        }
        let sites = sites.select(Axis(0), &order[..order.len().min(COMPARED)]);
        let mut means = surrogate.means(self.exec, sites.view())?;
        means.iter_mut().for_each(|mean| *mean *= sign);
        let order = ranking(&means);
        Ok((sites.select(Axis(0), &order[..order.len().min(CENTRES)]), means[order[0]]))
    }

    /// The goal's criterion under a surrogate, and the sites near which it may peak sharply.
    fn criterion(&self, surrogate: &dyn Surrogate) -> Result<(Criterion, Array2<f64>)> {
        let noise = surrogate.typical_noise().sqrt();
        let Gain::Improvement { sign, trust, .. } = self.gain else {
            return Ok((Criterion { gain: self.gain, noise }, zeros(0, 0)?));
        };
        // A gain that rounding could explain is none, so a search that has converged moves on.
        let (leaders, best) = self.leaders(surrogate, sign)?;
        let gain =
            Gain::Improvement { sign, trust, best: best + trust * surrogate.resolution().sqrt() };
        Ok((Criterion { gain, noise }, leaders))
    }

    /// Rows of the cube: three quarters all over it, and the rest at every scale around `centres`.
    fn screen(
        &self,
        centres: &Array2<f64>,
        sequence: Sequence,
        count: usize,
    ) -> Result<Array2<f64>> {
        let mut cube = self.region.scatter(sequence, count, 0.05)?;
        let near = cube.outer_iter_mut().skip(3 * count / 4).enumerate();
        for ((i, mut row), centre) in near.zip(centres.outer_iter().cycle()) {
            let radius = 0.4 * 1e-3_f64.powf(4.0 * i as f64 / count as f64);
            for (k, u) in row.iter_mut().enumerate() {
                let middle = self.region.coordinate(k, centre[k]);
                *u = (middle + radius * (2.0 * *u - 1.0)).clamp(0.0, 1.0);
            }
        }
        Ok(cube)
    }

    /// The local peaks of the score that lie uphill from the best rows of the cube that are apart.
    fn polish(
        &self,
        judge: (&dyn Surrogate, Criterion),
        cube: &Array2<f64>,
        scores: &[f64],
    ) -> Result<Array2<f64>> {
        let (inputs, mut starts) = (cube.ncols(), Vec::<Vec<f64>>::new());
        for row in ranking(scores).into_iter().map(|i| cube.row(i)) {
            let is_far = |start: &Vec<f64>| start.iter().zip(row).any(|(a, b)| (a - b).abs() > 0.1);
            if starts.len() < STARTS && starts.iter().all(is_far) {
                starts.push(row.to_vec());
            }
        }
        let work = (STARTS * 200 * judge.0.observed().size().pow(2)) as f64;
        let peaks =
            self.exec.map(work, starts, |start| climb(self.exec, judge, &self.region, start))?;
        let peaks = Array2::from_shape_fn((peaks.len(), inputs), |(i, k)| peaks[i][k]);
        Ok(self.region.points(peaks.view()))
    }

    /// The best candidate that is allowed. A pending run lowers scores, so the `ceilings` that
    /// earlier choices left show which candidates are worth scoring again.
    fn best_candidate(
        &self,
        judge: (&dyn Surrogate, Criterion),
        (candidates, ceilings): (&Array2<f64>, &mut Vec<f64>),
        choices: &Choices,
    ) -> Result<Option<usize>> {
        const BLOCK: usize = 2048;
        ceilings.resize(candidates.nrows(), f64::INFINITY);
        let mut best: Option<(usize, f64)> = None;
        for rows in ranking(ceilings).chunks(BLOCK) {
            if best.is_some_and(|(_, score)| score >= ceilings[rows[0]]) {
                break;
            }
            for (&row, score) in
                rows.iter().zip(self.scores(judge, &candidates.select(Axis(0), rows))?)
            {
                ceilings[row] = score;
                if best.is_none_or(|best| score > best.1) && choices.allows(candidates.row(row)) {
                    best = Some((row, score));
                }
            }
        }
        Ok(best.map(|(row, _)| row))
    }

    /// Adds the best point to the choices, if any is left.
    pub(super) fn choose_one(
        &self,
        surrogate: &dyn Surrogate,
        sequence: Sequence,
        Memory { ceilings, promising }: &mut Memory,
        choices: &mut Choices,
    ) -> Result<()> {
        let (criterion, centres) = self.criterion(surrogate)?;
        let judge = (surrogate, criterion);
        if let Some(candidates) = &self.candidates {
            if let Some(row) = self.best_candidate(judge, (candidates, ceilings), choices)? {
                choices.add(candidates.row(row), row);
            }
            return Ok(());
        }
        let count = if promising.is_some() { CARRIED } else { SCREENED };
        let mut cube = self.screen(&centres, sequence, count)?;
        if let Some(promising) = promising {
            cube.append(Axis(0), promising.view()).expect("the columns agree");
        }
        let mut points = self.region.points(cube.view());
        let mut scores = self.scores(judge, &points)?;
        if surrogate.observed().size() > MANY_SITES {
            *promising = Some(cube.select(Axis(0), &ranking(&scores)[..CARRIED]));
        }
        let peaks = self.polish(judge, &cube, &scores)?;
        scores.extend(self.scores(judge, &peaks)?);
        points.append(Axis(0), peaks.view()).expect("the columns agree");
        let mut best = choices.best(&points, &scores);
        // Once the batch holds all that the model can still resolve, the rest of it explores.
        let negligible = 0.5 * surrogate.resolution().ln();
        if !choices.is_empty() && best.is_some_and(|best| scores[best] < negligible) {
            let spread = Criterion { gain: Gain::Spread, ..criterion };
            best = choices.best(&points, &self.scores((surrogate, spread), &points)?);
        }
        if let Some(best) = best {
            choices.add(points.row(best), best);
        }
        Ok(())
    }
}

//! Designs in a region that constraints cut, where no Latin hypercube fits.

use super::{Law, Region, Sequence, sequence::MAX_POINTS};
use crate::error::{Result, ensure};
use crate::numeric::exec::Exec;
use ndarray::{Array2, Axis};

/// The draws that a design is chosen from.
const POOL: usize = 4096;

/// `count` points that meet the region's constraints and follow the law.
///
/// Each is the draw that most lowers the energy distance between the design and all the draws
/// (kernel herding, for the support points of Mak and Joseph 2018). A design of more than a quarter
/// of the pool is just draws.
pub fn herd(
    exec: &Exec,
    (region, law): (&Region, &Law),
    count: usize,
    seed: u64,
) -> Result<Array2<f64>> {
    ensure!(
        count <= MAX_POINTS,
        TooLarge,
        "a design with input_constraints is limited to {MAX_POINTS} runs, not {count}"
    );
    let is_chosen = 4 * count <= POOL;
    let pool = region.draw(exec, law, Sequence::new(seed), if is_chosen { POOL } else { count })?;
    if !is_chosen {
        return Ok(pool);
    }
    let places = region.coordinates(pool.view());
    let distance = |i: usize, j: usize| region.distance(places.row(i), places.row(j));
    let work = (3 * POOL * POOL * region.inputs()) as f64;
    let to_all = exec
        .map(work, 0..POOL, |i| Ok((0..POOL).map(|j| distance(i, j)).sum::<f64>() / POOL as f64))?;
    let (mut to_chosen, mut repeats, mut rows) = (vec![0.0; POOL], vec![0; POOL], Vec::new());
    while rows.len() < count {
        exec.poll()?;
        let energy = |i: usize| to_all[i] - to_chosen[i] / (rows.len() + 1) as f64;
        let order = |&a: &usize, &b: &usize| {
            repeats[a].cmp(&repeats[b]).then(energy(a).total_cmp(&energy(b)))
        };
        let best = (0..POOL).min_by(order).expect("the pool is not empty");
        for i in 0..POOL {
            let apart = distance(i, best);
            (to_chosen[i], repeats[i]) =
                (to_chosen[i] + apart, repeats[i] + usize::from(apart == 0.0));
        }
        rows.push(best);
    }
    Ok(pool.select(Axis(0), &rows))
}

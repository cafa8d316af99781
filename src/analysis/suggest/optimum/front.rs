//! Pareto fronts, and the boxes that make up what a front does not dominate. Greater is better.

/// The places of the points that no other beats, from the greatest in the first coordinate. Of
/// equal points, only the first is kept.
pub fn undominated(points: &[Vec<f64>]) -> Vec<usize> {
    let (mut order, mut front) = (Vec::from_iter(0..points.len()), Vec::<usize>::new());
    let key = |place: usize| points[place].iter();
    order.sort_by(|&a, &b| {
        key(b)
            .zip(key(a))
            .map(|(b, a)| b.total_cmp(a))
            .fold(std::cmp::Ordering::Equal, |all, one| all.then(one))
    });
    for place in order {
        // With two coordinates, the latest of the front has the greatest second one.
        let rivals = if points[place].len() <= 2 { 1 } else { front.len() };
        let beats = |&other: &usize| key(other).zip(key(place)).all(|(other, own)| other >= own);
        if !front.iter().rev().take(rivals).any(beats) {
            front.push(place);
        }
    }
    front
}

/// Disjoint boxes whose union is all that lies above a reference point and under no point of a front.
#[derive(Debug)]
pub struct Boxes {
    /// For each coordinate, the reference and then the front's values, rising.
    pub edges: Vec<Vec<f64>>,
    /// For each box and coordinate, the places of its two ends among the edges. One past the last
    /// edge is infinity.
    pub boxes: Vec<Vec<[usize; 2]>>,
}

impl Boxes {
    /// A box for each local bound of the front (Lacour, Klamroth and Fonseca 2017). Ranks stand in
    /// for values, so that there are no ties. Every point must lie above the reference.
    pub fn new(front: &[&[f64]], reference: &[f64]) -> Self {
        let (size, top) = (reference.len(), front.len() + 1);
        let (mut ranks, mut edges) = (vec![vec![0; size]; front.len()], Vec::new());
        for (j, &least) in reference.iter().enumerate() {
            let mut order = Vec::from_iter(0..front.len());
            order.sort_by(|&a, &b| front[a][j].total_cmp(&front[b][j]));
            order.iter().zip(1..).for_each(|(&point, rank)| ranks[point][j] = rank);
            edges.push([least].into_iter().chain(order.iter().map(|&p| front[p][j])).collect());
        }
        // A bound is a point for each coordinate, which gives it that coordinate.
        let face = |j: usize| Vec::from_iter((0..size).map(|k| if k == j { 0 } else { top }));
        let faces = Vec::from_iter((0..size).map(face));
        let mut bounds = vec![Vec::from_iter(&faces)];
        for point in &ranks {
            let (cut, kept): (Vec<_>, Vec<_>) =
                bounds.into_iter().partition(|bound| (0..size).all(|j| point[j] > bound[j][j]));
            bounds = kept;
            for (bound, j) in cut.iter().flat_map(|bound| (0..size).map(move |j| (bound, j))) {
                if (0..size).all(|k| k == j || point[j] < bound[k][j]) {
                    bounds.push((0..size).map(|k| if k == j { point } else { bound[k] }).collect());
                }
            }
        }
        let sides = |bound: Vec<&Vec<usize>>| {
            let side = |j: usize| [bound[j][j], (0..j).map(|k| bound[k][j]).min().unwrap_or(top)];
            (0..size).map(side).collect()
        };
        Self { edges, boxes: bounds.into_iter().map(sides).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    #[test]
    fn a_point_is_in_one_box_unless_the_front_dominates_it() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for (size, count) in (1..=4).flat_map(|size| [0, 1, 5, 60].map(|count| (size, count))) {
            let mut draw = |count: usize, offset: f64| -> Vec<Vec<f64>> {
                let mut value = |_| f64::from(random.random_range(1..9)) - offset;
                (0..count).map(|_| (0..size).map(&mut value).collect()).collect()
            };
            let (all, probes) = (draw(count, 0.0), draw(500, 0.5));
            let front = Vec::from_iter(undominated(&all).into_iter().map(|i| &all[i][..]));
            let Boxes { edges, boxes } = Boxes::new(&front, &vec![0.0; size]);
            for probe in probes {
                let holds = |sides: &&Vec<[usize; 2]>| {
                    (0..size).all(|j| {
                        let [low, high] = sides[j].map(|end| *edges[j].get(end).unwrap_or(&99.0));
                        (low..high).contains(&probe[j])
                    })
                };
                let is_free = !all.iter().any(|one| one.iter().zip(&probe).all(|(a, b)| a > b));
                assert_eq!(boxes.iter().filter(holds).count(), usize::from(is_free));
            }
        }
    }
}

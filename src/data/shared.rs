//! Sites that share the value of an input, as on a grid or along a sweep.

use super::Input;
use ndarray::{ArrayView2, s};

/// How the sites are spaced along the inputs.
#[derive(Clone, Debug)]
pub struct Spacing {
    /// The number of distinct values of each input, among the leading sites.
    pub values: Vec<usize>,
    /// Whether the sites have any [`partitions`].
    pub is_shared: bool,
}

impl Spacing {
    /// Looks at enough sites to tell a few values from many.
    pub fn new(sites: ArrayView2<f64>, inputs: &[Input]) -> Self {
        let sites = sites.slice_move(s![..sites.nrows().min(256), ..]);
        let values =
            inputs.iter().enumerate().map(|(k, input)| by_value(sites, k, input).len()).collect();
        Self { values, is_shared: !partitions(sites, inputs).is_empty() }
    }
}

/// The sites at each distinct value of input `k`, from the least value.
fn by_value(sites: ArrayView2<f64>, k: usize, input: &Input) -> Vec<Vec<usize>> {
    /// Values that are closer than this share of the range differ only by rounding.
    const SAME: f64 = 1e-9;
    let (values, mut order) = (sites.column(k), Vec::from_iter(0..sites.nrows()));
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let groups = order.chunk_by(|&a, &b| values[b] - values[a] <= SAME * input.unit());
    groups
        .map(|group| {
            let mut group = group.to_vec();
            group.sort_unstable();
            group
        })
        .collect()
}

/// The distinct ways in which numeric inputs cut the sites into groups with one value.
///
/// A new point has a value of its own in each input, so only leaving out a whole group tests a
/// model as new points will. An input counts if it has a value between two others, and most sites
/// share theirs. A group of most of the sites cannot be left out, and is dropped.
pub fn partitions(sites: ArrayView2<f64>, inputs: &[Input]) -> Vec<Vec<Vec<usize>>> {
    let (count, mut partitions) = (sites.nrows(), Vec::new());
    for (k, input) in inputs.iter().enumerate().filter(|(_, input)| !input.is_categorical()) {
        let mut groups = by_value(sites, k, input);
        let values = groups.len();
        groups.retain(|group| 2 * group.len() <= count);
        groups.sort_unstable();
        if values >= 3
            && 2 * groups.len() <= groups.iter().map(Vec::len).sum()
            && !partitions.contains(&groups)
        {
            partitions.push(groups);
        }
    }
    partitions
}

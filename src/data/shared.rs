//! Sites that share the value of an input, as on a grid or along a sweep.

use super::Input;
use ndarray::{ArrayView1, ArrayView2, s};

/// Groups of sites, each in rising order.
pub type Partition = Vec<Vec<usize>>;

/// Values that are closer than this share of the range differ only by rounding.
const SAME: f64 = 1e-9;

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
            inputs.iter().enumerate().map(|(k, input)| count_values(sites, k, input)).collect();
        Self { values, is_shared: !partitions(sites, inputs).is_empty() }
    }
}

/// The number of distinct values of input `k`.
fn count_values(sites: ArrayView2<f64>, k: usize, input: &Input) -> usize {
    let mut values = sites.column(k).to_vec();
    values.sort_unstable_by(f64::total_cmp);
    values.chunk_by(|a, b| b - a <= SAME * input.unit()).count()
}

/// The sites at each distinct value of input `k`, from the least value.
fn by_value(sites: ArrayView2<f64>, k: usize, input: &Input) -> Partition {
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
pub fn partitions(sites: ArrayView2<f64>, inputs: &[Input]) -> Vec<Partition> {
    let numeric = inputs.iter().enumerate().filter(|(_, input)| !input.is_categorical());
    let may_count = |&(k, input): &(usize, &Input)| {
        (3..=sites.nrows() / 2 + 1).contains(&count_values(sites, k, input))
    };
    let each = numeric.filter(may_count).map(|(k, input)| by_value(sites, k, input));
    let mut partitions = distinct(each, sites.nrows());
    partitions.retain(is_shared);
    partitions
}

/// Whether a group has two sites on average.
fn is_shared(groups: &Partition) -> bool {
    2 * groups.len() <= groups.iter().map(Vec::len).sum()
}

/// Each of some partitions of `count` sites once, without any group of most of the sites.
fn distinct(all: impl Iterator<Item = Partition>, count: usize) -> Vec<Partition> {
    let mut partitions = Vec::new();
    for mut groups in all {
        groups.retain(|group| 2 * group.len() <= count);
        groups.sort_unstable();
        if !partitions.contains(&groups) {
            partitions.push(groups);
        }
    }
    partitions
}

/// For each input, the groups of sites that differ in it alone, if any two sites do.
pub fn lines(sites: ArrayView2<f64>, inputs: &[Input]) -> Vec<Partition> {
    let count = sites.nrows();
    let mut codes = vec![vec![0; inputs.len()]; count];
    for (k, input) in inputs.iter().enumerate() {
        for (code, group) in by_value(sites, k, input).into_iter().enumerate() {
            group.into_iter().for_each(|site| codes[site][k] = code);
        }
    }
    let along = |k: usize| {
        let others = |&site: &usize| (&codes[site][..k], &codes[site][k + 1..]);
        let mut order = Vec::from_iter(0..count);
        order.sort_by_key(others);
        Vec::from_iter(order.chunk_by(|a, b| others(a) == others(b)).map(Vec::from))
    };
    distinct((0..inputs.len()).map(along).filter(|groups| groups.len() < count), count)
}

/// The values of an input that most sites share.
#[derive(Debug)]
struct Column {
    input: usize,
    tolerance: f64,
    /// Each value in rising order, and the sites that have it.
    values: Vec<f64>,
    groups: Partition,
}

/// The values that some sites share, in each input that has any.
#[derive(Debug)]
pub struct Values(Vec<Column>);

impl Values {
    /// Those of some sites.
    pub fn new(sites: ArrayView2<f64>, inputs: &[Input]) -> Self {
        let column = |(k, input): (usize, &Input)| {
            let groups = Some(by_value(sites, k, input)).filter(is_shared)?;
            let values = groups.iter().map(|group| sites[(group[0], k)]).collect();
            Some(Column { input: k, tolerance: SAME * input.unit(), values, groups })
        };
        Self(inputs.iter().enumerate().filter_map(column).collect())
    }

    /// Whether the sites, but for any one that is `left_out`, have each of a point's values in those
    /// inputs, and each pair of them together.
    pub fn cover(
        &self,
        sites: ArrayView2<f64>,
        x: ArrayView1<f64>,
        left_out: Option<usize>,
    ) -> bool {
        let is_met = |(place, own): (usize, &Column)| {
            let level = own.values.partition_point(|&value| value < x[own.input] - own.tolerance);
            let is_near = |value: &f64| *value <= x[own.input] + own.tolerance;
            own.values.get(level).is_some_and(is_near)
                && self.0[place..].iter().all(|&Column { input, tolerance, .. }| {
                    let mut others =
                        own.groups[level].iter().filter(|&&site| Some(site) != left_out);
                    others.any(|&site| (sites[(site, input)] - x[input]).abs() <= tolerance)
                })
        };
        self.0.iter().enumerate().all(is_met)
    }
}

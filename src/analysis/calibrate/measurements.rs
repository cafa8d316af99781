//! The experiments: checked, matched to a model's columns, and with their repeats pooled.

use super::channels::{self, Channel};
use crate::data::{Columns, Runs, as_rows, copy, sites, zeros};
use crate::error::{Result, counted, did_you_mean, ensure, error};
use crate::numeric::statistics::norm;
use ndarray::{Array2, ArrayView2, s};

/// The most values that may be measured, not counting repeats.
pub const MAX_CELLS: usize = 200_000;

/// All the measurements of one channel at one setting.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The column of y.
    pub channel: usize,
    /// How many they are.
    pub count: f64,
    /// Their mean, weighted if their errors are given.
    pub mean: f64,
    /// The root of the sum of their squared distances from that mean.
    pub scatter: f64,
    /// The sd of the mean, if the errors are given.
    pub sd: Option<f64>,
}

impl Cell {
    /// Pools values, each with its sd if that is given.
    fn new(channel: usize, values: &[(f64, Option<f64>)]) -> Option<Self> {
        let (first, given) = *values.first()?;
        let least = given.map(|_| values.iter().flat_map(|one| one.1).fold(f64::MAX, f64::min));
        let weight = |sd: Option<f64>| match sd.zip(least) {
            Some((sd, least)) if sd > least => (least / sd).powi(2),
            _ => 1.0,
        };
        let total: f64 = values.iter().map(|one| weight(one.1)).sum();
        let mean =
            first + values.iter().map(|&(y, sd)| weight(sd) / total * (y - first)).sum::<f64>();
        let scatter = norm(values.iter().map(|one| one.0 - mean));
        let sd = least.map(|least| least / total.sqrt());
        Some(Self { channel, count: values.len() as f64, mean, scatter, sd })
    }
}

/// What was measured, and where.
pub struct Measurements {
    /// The inputs that the experimenter set, in the model's order.
    pub set: Vec<usize>,
    /// The other inputs.
    pub inferred: Vec<usize>,
    /// The distinct settings, with the model's columns. Those of the other inputs mean nothing.
    pub sites: Array2<f64>,
    /// What each column of `y` measures.
    pub channels: Vec<Channel>,
    /// The cells of each site.
    pub cells: Vec<Vec<Cell>>,
    /// The experiments that measured anything, a row each.
    pub y: Array2<f64>,
    /// The site of each of those.
    pub site_of_row: Vec<usize>,
}

/// The model's input for each column of x.
fn named_inputs(runs: &Runs, width: usize, columns: &Columns) -> Result<Vec<usize>> {
    let names = columns.input_names.as_deref().unwrap_or_default();
    ensure!(
        names.len() == width,
        Input,
        "x has {} but input_names has {}: it names the inputs that the experimenter set",
        counted(width, "column"),
        counted(names.len(), "name")
    );
    let known = || runs.inputs.iter().map(|input| input.name.as_str());
    let find = |name: &String| {
        known().position(|own| own == name).ok_or_else(|| {
            error!(Input, "the model has no input named '{name}'{}", did_you_mean(name, known()))
        })
    };
    names.iter().map(find).collect()
}

/// Checked settings with the model's columns. The `inferred` inputs take the first run's values.
fn widen(
    runs: &Runs,
    x: ArrayView2<f64>,
    inferred: &[usize],
    columns: &Columns,
) -> Result<Array2<f64>> {
    columns.levels_by_column(x.ncols())?;
    let (mut wide, mut columns) = (zeros(x.nrows(), x.ncols() + inferred.len())?, columns.clone());
    wide.slice_mut(s![.., ..x.ncols()]).assign(&x);
    for (column, &k) in (x.ncols()..).zip(inferred) {
        wide.column_mut(column).fill(runs.x[(0, k)]);
        columns.input_names.get_or_insert_default().push(runs.inputs[k].name.clone());
    }
    copy(runs.conform(wide.view(), &columns)?.view())
}

/// The sd of each entry of a table of the given shape, from one value, a row, or a table.
fn sd_table(given: &Array2<f64>, (rows, cols): (usize, usize)) -> Result<Array2<f64>> {
    let is_vector = given.nrows() == 1 || given.ncols() == 1;
    let shape = match given.len() {
        1 => (1, 1),
        count if is_vector && count == cols => (1, cols),
        count if is_vector && count == rows && cols == 1 => (rows, 1),
        _ => given.dim(),
    };
    ensure!(
        [(1, 1), (1, cols), (rows, cols)].contains(&shape),
        Option,
        "measurement_sd is {} x {}, but needs one value, one for each of the {} of y, or the shape \
         of y",
        shape.0,
        shape.1,
        counted(cols, "column")
    );
    let table = given.to_shape(shape).expect("the sizes agree");
    copy(table.broadcast((rows, cols)).expect("the shape was checked"))
}

impl Measurements {
    /// Checks a row of `x` and of `y` for each experiment. `grids` are the times of the model's
    /// outputs and of the columns of `y`, where those have any.
    pub fn new(
        (runs, columns): (&Runs, &Columns),
        (x, y): (ArrayView2<f64>, ArrayView2<f64>),
        grids: [Option<&[f64]>; 2],
        sds: Option<&Array2<f64>>,
    ) -> Result<Self> {
        let mut set = named_inputs(runs, x.ncols(), columns)?;
        set.sort_unstable();
        let inferred = Vec::from_iter((0..runs.inputs.len()).filter(|k| !set.contains(k)));
        ensure!(
            !inferred.is_empty(),
            Input,
            "x sets every input of the model, so none is left to infer: leave out the columns of \
             the unknown inputs"
        );
        // A host's vector is one experiment of many values, or many experiments of one.
        let named = columns.output_names.as_ref().map(Vec::len);
        let width = grids[1].map(<[f64]>::len).or(named).unwrap_or(runs.outputs.len());
        let is_turned = y.ncols() != width && y.nrows() == width && (width == 1 || y.ncols() == 1);
        let y = if is_turned { y.reversed_axes() } else { y };
        ensure!(!y.is_empty(), Input, "y is empty: there are no measurements");
        ensure!(
            x.ncols() == 0 || x.nrows() == y.nrows(),
            Input,
            "x has {} but y has {}: each needs one row for each experiment",
            counted(x.nrows(), "row"),
            y.nrows()
        );
        let channels = channels::measured(&runs.outputs, y.ncols(), columns, grids)?;
        if let Some(((row, column), _)) = y.indexed_iter().find(|one| one.1.is_infinite()) {
            let [row, column] = [row, column].map(|place| place + columns.index_base);
            return Err(error!(Input, "row {row}, column {column} of y is infinite"));
        }
        let sds = sds.map(|given| sd_table(given, y.dim())).transpose()?;
        let unset = Array2::zeros((y.nrows(), 0));
        let x =
            widen(runs, if x.ncols() == 0 { unset.view() } else { x.view() }, &inferred, columns)?;
        let rows = Vec::from_iter((0..y.nrows()).filter(|&i| y.row(i).iter().any(|y| !y.is_nan())));
        ensure!(!rows.is_empty(), Input, "every value of y is missing: there are no measurements");
        let x = copy(x.select(ndarray::Axis(0), &rows).view())?;
        let site_of_row = sites::group(x.view());
        let sites = sites::gather(x.view(), &site_of_row)?;
        let mut rows_of_site = vec![Vec::new(); sites.nrows()];
        rows.iter().zip(&site_of_row).for_each(|(&row, &site)| rows_of_site[site].push(row));
        let (mut cells, mut count) = (Vec::<Vec<Cell>>::new(), 0);
        for rows in &rows_of_site {
            let pool = |j: usize| {
                let all = rows.iter().map(|&i| (y[(i, j)], sds.as_ref().map(|sds| sds[(i, j)])));
                let mut values = Vec::from_iter(all.filter(|one| !one.0.is_nan()));
                // The order of the rows must not change the rounding.
                values.sort_by(|a, b| a.partial_cmp(b).expect("none is NaN"));
                Cell::new(j, &values)
            };
            cells.push((0..y.ncols()).filter_map(pool).collect());
            count += cells[cells.len() - 1].len();
            ensure!(
                count <= MAX_CELLS,
                TooLarge,
                "the limit is {MAX_CELLS} measured values, not counting repeats"
            );
        }
        let y = copy(y.select(ndarray::Axis(0), &rows).view())?;
        Ok(Self { set, inferred, sites, channels, cells, y, site_of_row })
    }

    /// Checked settings with the model's columns, from a table or a vector with those of x.
    pub fn points(
        &self,
        runs: &Runs,
        given: &Array2<f64>,
        columns: &Columns,
    ) -> Result<Array2<f64>> {
        let (width, table) = (self.set.len(), as_rows(given, self.set.len()));
        ensure!(
            table.ncols() == width,
            Input,
            "points has {} but needs the {width} of x: the inputs that the experimenter sets",
            counted(table.ncols(), "column")
        );
        widen(runs, table.view(), &self.inferred, columns).map_err(|cause| cause.under("in points"))
    }

    /// Every cell of every site.
    pub fn all_cells(&self) -> impl Iterator<Item = &Cell> + Clone {
        self.cells.iter().flatten()
    }

    /// Whether the errors are given.
    pub fn has_sds(&self) -> bool {
        self.cells[0][0].sd.is_some()
    }
}

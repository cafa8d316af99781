//! What a user can say about a fit. `docs/options.md` describes each field.

use crate::data::{as_rows, zeros};
use crate::error::{Result, ensure, error};
use crate::gp::kernel::{Form, Profile};
use crate::inputs::Spelled;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// Defines an enum whose variants are the lower-case choices of an option, the default first.
macro_rules! choices {
    ($(#[$about:meta])* $name:ident {
        $(#[$first_about:meta])* $first:ident $(, $(#[$other_about:meta])* $other:ident)* $(,)?
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[derive(strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name {
            $(#[$first_about])*
            #[default]
            $first,
            $($(#[$other_about])* $other,)*
        }
    };
}

choices! {
    /// How the model is chosen.
    Method {
        /// The most accurate model, with calibrated intervals.
        Auto,
        /// The textbook model, by maximum likelihood.
        Ml,
        /// The textbook model, by restricted maximum likelihood.
        Reml,
    }
}

choices! {
    /// The degree of the polynomial trend.
    Degree {
        /// One unknown mean.
        Constant,
        /// A mean of zero.
        None,
        /// A plane.
        Linear,
        /// All squares and products of two inputs as well.
        Quadratic,
    }
}

choices! {
    /// Whether the runs are noisy, when their noise is not known.
    NoiseChoice {
        /// The likelihood decides.
        Auto,
        /// They are not: interpolate them.
        None,
        /// They are: estimate by how much.
        Estimate,
        /// They are, and by more at some inputs than at others.
        Varying,
    }
}

choices! {
    /// How the linear algebra is done.
    Solver {
        /// By the number of distinct runs.
        Auto,
        /// With all the runs at once.
        Exact,
        /// With a few neighbours of each run.
        Vecchia,
    }
}

choices! {
    /// The scale on which an output is modelled.
    Transform {
        /// That of its logarithm where that clearly predicts better, unless the model is textbook.
        Auto,
        /// Its own.
        None,
        /// That of its logarithm.
        Log,
    }
}

choices! {
    /// What is done about a run that the others contradict.
    Outliers {
        /// It is set aside, unless the model is textbook.
        Auto,
        /// It is fitted like any other.
        Keep,
    }
}

/// The settings of a fit. All values are in the user's units. A vector may be a row or a column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FitSettings {
    /// How the model is chosen.
    pub method: Method,
    /// The smoothness, if it is not to be chosen.
    pub kernel: Option<Profile>,
    /// How the inputs combine, if that is not to be chosen.
    pub kernel_form: Option<Form>,
    /// The scale of the outputs.
    pub transform: Transform,
    /// What is done about a run that the others contradict.
    pub outliers: Outliers,
    /// The degree of the trend, if it is not left to `method`.
    pub trend: Option<Degree>,
    /// A row for each term of the trend, with the power of each input.
    pub trend_powers: Option<Array2<f64>>,
    /// The coefficient of each term, if the mean is known.
    pub trend_coefficients: Option<Array2<f64>>,
    /// Whether the runs are noisy.
    pub noise: NoiseChoice,
    /// The noise variance as a share of the process variance, if that is known.
    pub nugget: Option<f64>,
    /// The noise variance, or that of each run, if it is known.
    pub noise_variance: Option<Array2<f64>>,
    /// The length scale of each input, if they are known.
    pub length_scales: Option<Array2<f64>>,
    /// The lowest and highest length scale, or a row of the two for each input.
    pub length_scale_bounds: Option<Array2<f64>>,
    /// The process variance, if it is known.
    pub variance: Option<Array2<f64>>,
    /// How the linear algebra is done.
    pub solver: Solver,
    /// The neighbours of each run in Vecchia's likelihood.
    pub neighbours: Option<usize>,
    /// The neighbours of each point in Vecchia's predictions.
    pub prediction_neighbours: Option<usize>,
    /// Searches to make on all the runs, the library's own being the first.
    pub starts: Option<usize>,
    /// The seed of the random starts.
    pub seed: u64,
    /// The size of the basis that the outputs share, if it is not to be chosen; 0 for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub components: Option<usize>,
    /// The gradient of each run, where it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gradients: Option<super::Gradients>,
    /// Whether NaN in y marks a run that failed. An update that does not say keeps the fit's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_runs: Option<bool>,
    /// The time or place of each output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_grid: Option<Array2<f64>>,
    /// The distributions that later calls assume. They change nothing in the fit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub distributions: Vec<Spelled>,
    /// The correlations that go with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correlation: Option<Array2<f64>>,
}

impl FitSettings {
    /// These settings, with any gradients checked and in the one shape that the fit reads, given the
    /// numbers of runs, inputs and outputs.
    pub fn for_table(&self, size: (usize, usize, usize), index_base: usize) -> Result<Self> {
        let gradients = self.gradients.as_ref().map(|all| all.checked(size, index_base));
        Ok(Self { gradients: gradients.transpose()?, ..self.clone() })
    }

    /// The settings of some rows of a table of so many runs and outputs.
    pub fn of_rows(&self, (count, outputs): (usize, usize), rows: &[usize]) -> Result<Self> {
        let select = |given| {
            let mut all = zeros(rows.len(), outputs)?;
            for (output, column) in all.columns_mut().into_iter().enumerate() {
                let own = super::noise_variances(given, count, output, outputs)?;
                column.into_iter().zip(rows).for_each(|(to, &row)| *to = own[row]);
            }
            Ok(all)
        };
        let noise_variance = self.noise_variance.as_ref().map(select).transpose()?;
        let gradients = self.gradients.as_ref().and_then(|all| all.of_rows(rows));
        Ok(Self { noise_variance, gradients, ..self.clone() })
    }

    /// These settings for other runs, with what is `told` of each of those.
    pub fn for_new_runs(&self, told: Self) -> Self {
        Self { noise_variance: told.noise_variance, gradients: told.gradients, ..self.clone() }
    }

    /// Whether y may hold NaN.
    pub fn allows_failures(&self) -> bool {
        self.failed_runs == Some(true)
    }

    /// Whether the user has said what the trend is.
    pub fn has_trend(&self) -> bool {
        self.trend.is_some() || self.trend_powers.is_some() || self.trend_coefficients.is_some()
    }

    /// Whether the model is the textbook one. `auto` also is when so much is given that it has
    /// nothing to add.
    pub fn is_textbook(&self) -> bool {
        self.method != Method::Auto
            || self.kernel_form == Some(Form::Radial)
            || self.length_scales.is_some()
            || self.variance.is_some()
    }
}

/// One output's `count` values of an option: the same for all, or a column for each output. A
/// single value also stands for all `count`.
pub fn for_output(
    name: &str,
    given: &Array2<f64>,
    count: usize,
    output: usize,
    outputs: usize,
) -> Result<Vec<f64>> {
    let (is_vector, values) = (given.nrows() == 1 || given.ncols() == 1, given.iter().copied());
    if given.len() == 1 || (is_vector && given.len() == outputs && outputs != count) {
        Ok(vec![values.clone().nth(output.min(given.len() - 1)).expect("it is there"); count])
    } else if is_vector && given.len() == count {
        Ok(values.collect())
    } else if is_vector && given.len() == count * outputs {
        Ok(values.skip(output * count).take(count).collect())
    } else if given.dim() == (count, outputs) {
        Ok(given.column(output).to_vec())
    } else {
        let more = if outputs > 1 {
            format!(", or {count} for each of the {outputs} outputs")
        } else {
            String::new()
        };
        Err(error!(Option, "{name} has {} values but needs {count}{more}", given.len()))
    }
}

/// An option as rows of `width` values: a matrix, or one row after another.
pub fn rows_of(name: &str, given: &Array2<f64>, width: usize) -> Result<Vec<Vec<f64>>> {
    let table = as_rows(given, width);
    ensure!(
        table.ncols() == width,
        Option,
        "{name} is {} by {}, but needs rows of {width} values",
        given.nrows(),
        given.ncols()
    );
    Ok(table.outer_iter().map(|row| row.to_vec()).collect())
}

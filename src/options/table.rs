//! Every option: its name, type, default, help, and the calls that take it.

use super::{Call, Call::*, Range, Setter, Setter::*};
use crate::analysis::calibrate::Discrepancy;
use crate::analysis::sensitivity::Route;
use crate::analysis::suggest::Goal;
use crate::curves::MAX_COMPONENTS;
use crate::fit::{Degree, Method, NoiseChoice, Outliers, Solver, Transform};
use strum::VariantNames;

/// One option.
pub struct Spec {
    /// Its name.
    pub name: &'static str,
    /// The calls that take it.
    pub calls: &'static [Call],
    /// Its type, and where its value goes.
    pub setter: Setter,
    /// Its default, in words. That of a choice is the first one.
    pub default: &'static str,
    /// What it does.
    pub help: &'static str,
}

const fn spec(
    name: &'static str,
    calls: &'static [Call],
    setter: Setter,
    default: &'static str,
    help: &'static str,
) -> Spec {
    Spec { name, calls, setter, default, help }
}

const ANY: &[Call] = <Call as strum::VariantArray>::VARIANTS;
const WITH_POINTS: &[Call] =
    &[Fit, Predict, Simulate, Validate, Propagate, Calibrate, Design, Suggest, Update];
const WITH_OUTPUTS: &[Call] = &[Fit, Validate, Calibrate, Update];
const WITH_INTEGRALS: &[Call] = &[Sensitivity, Effects];
const KERNELS: &[&str] = &["auto", "gaussian", "matern72", "matern52", "matern32", "exponential"];

/// A choice that has already been checked against the enum's names.
fn chosen<T: std::str::FromStr + Default>(name: &str) -> T {
    name.parse().unwrap_or_default()
}

#[rustfmt::skip]
/// The options, in the order of the manual.
pub static TABLE: &[Spec] = &[
    spec("method", &[Fit], Choice(Method::VARIANTS, |o, v| o.fit.method = chosen(v)), "",
        "`auto` is the most accurate model, with calibrated intervals. `ml` and `reml` are the textbook model by that criterion. With `length_scales`, `variance` or a radial form, `auto` is `ml`."),
    spec("kernel", &[Fit], Choice(KERNELS, |o, v| o.fit.kernel = v.parse().ok()), "",
        "The smoothness of the correlation function."),
    spec("kernel_form", &[Fit], Choice(&["auto", "product", "radial"], |o, v| o.fit.kernel_form = v.parse().ok()), "",
        "A product over the inputs, which keeps the indices exact, or a function of the scaled Euclidean distance. `auto` is `product` under `ml` and `reml`."),
    spec("transform", &[Fit], Choice(Transform::VARIANTS, |o, v| o.fit.transform = chosen(v)), "",
        "The scale on which each output is modelled. `auto` takes the log where that clearly predicts better, and is `none` under `ml` and `reml`. Results are in the output's units."),
    spec("outliers", &[Fit], Choice(Outliers::VARIANTS, |o, v| o.fit.outliers = chosen(v)), "",
        "`auto` sets aside a run that the others contradict, and names it. `ml` and `reml` keep every run."),
    spec("failed_runs", &[Fit, Update], Flag(|o, v| o.fit.failed_runs = Some(v)), "0; in an update, the model's",
        "1 lets NaN in y mark a run that failed, in some outputs or in all. The model then learns where runs fail, and suggestions keep away from there."),
    spec("trend", &[Fit], Choice(Degree::VARIANTS, |o, v| o.fit.trend = Some(chosen(v))), "",
        "The polynomial mean, in the numeric inputs. If it is not given, `method=auto` may use a linear or a quadratic one."),
    spec("trend_powers", &[Fit], Reals(Range::NotNegative, |o, v| o.fit.trend_powers = Some(v), |o| o.fit.trend_powers.as_ref()), "from `trend`",
        "Any polynomial trend: a row for each term, with the power of each input."),
    spec("trend_coefficients", &[Fit], Reals(Range::Finite, |o, v| o.fit.trend_coefficients = Some(v), |o| o.fit.trend_coefficients.as_ref()), "estimated",
        "A known mean: the coefficient of each term, or a column of them for each output."),
    spec("noise", &[Fit], Choice(NoiseChoice::VARIANTS, |o, v| o.fit.noise = chosen(v)), "",
        "Whether the runs are noisy. `none` interpolates them. `varying` lets the size of the noise change with the inputs, as `auto` does where the runs show it, except under `ml` and `reml`."),
    spec("nugget", &[Fit], Real(Range::Share, |o, v| o.fit.nugget = Some(v), &[|o| o.fit.nugget]), "from `noise`",
        "Known noise, as a share of the process variance."),
    spec("noise_variance", &[Fit, Update], Reals(Range::NotNegative, |o, v| o.fit.noise_variance = Some(v), |o| o.fit.noise_variance.as_ref()), "from `noise`",
        "Known noise, as a variance in the output's units squared: one value, one for each run, or a column for each output. In an update it is that of the new runs."),
    spec("length_scales", &[Fit], Reals(Range::PositiveOrInfinite, |o, v| o.fit.length_scales = Some(v), |o| o.fit.length_scales.as_ref()), "estimated",
        "Holds the length scales: one for each input, or a column for each output. Infinity drops an input."),
    spec("length_scale_bounds", &[Fit], Reals(Range::NotNegativeOrInfinite, |o, v| o.fit.length_scale_bounds = Some(v), |o| o.fit.length_scale_bounds.as_ref()), "1e-4 to 1e5 ranges",
        "The lowest and highest length scale, or a row of the two for each input."),
    spec("variance", &[Fit], Reals(Range::Positive, |o, v| o.fit.variance = Some(v), |o| o.fit.variance.as_ref()), "estimated",
        "Holds the process variance: one value, or one for each output."),
    spec("components", &[Fit], Integer(0..=MAX_COMPONENTS as i64, |o, v| o.fit.components = Some(v as usize), &[|o| o.fit.components]), "chosen from the runs",
        "The size of the basis that the outputs of a curve or a field share. 0 models each output by itself, as the default does with fewer than 16 outputs, and under `ml` and `reml`."),
    spec("output_grid", &[Fit, Calibrate], Reals(Range::Finite, |o, v| o.fit.output_grid = Some(v), |o| o.fit.output_grid.as_ref()), "the outputs' numbers",
        "The time or place of each output, for plots. In a calibration, that of each column of the measurements."),
    spec("fidelity", &[Fit, Update, Predict, Simulate, LeaveOneOut, CrossValidate, Validate, Likelihood, Sensitivity, Effects, Propagate, Calibrate, Suggest, PlotSlice], Reals(Range::NotNegative, |o, v| o.fidelity = Some(v), |o| o.fidelity.as_ref()), "one level; after the fit, the finest",
        "In a fit or an update, the level of each run, 0 being the coarsest. In any other call, the one level that the results are for."),
    spec("gradients", &[Fit, Update], Points(|o, v| o.fit.gradients = Some(v.into())), "none",
        "The derivatives of y: a row for each run and a column for each of the model's inputs, one output after another, with NaN where unknown. In an update they are those of the new runs."),
    spec("solver", &[Fit], Choice(Solver::VARIANTS, |o, v| o.fit.solver = chosen(v)), "",
        "`exact` uses all the runs at once, and `vecchia` a few neighbours of each."),
    spec("neighbours", &[Fit], Integer(1..=1000, |o, v| o.fit.neighbours = Some(v as usize), &[|o| o.fit.neighbours]), "256 to 640",
        "With `solver=vecchia`, the neighbours of each block of runs in the likelihood."),
    spec("prediction_neighbours", &[Fit], Integer(1..=2000, |o, v| o.fit.prediction_neighbours = Some(v as usize), &[|o| o.fit.prediction_neighbours]), "1,000 to 2,000",
        "With `solver=vecchia`, the runs that each cell predicts from. More are slower and more accurate."),
    spec("starts", &[Fit], Integer(1..=1000, |o, v| o.fit.starts = Some(v as usize), &[|o| o.fit.starts]), "by the size of the problem",
        "Searches of the likelihood. The first is the library's own; the rest start at random, on all the runs."),
    spec("seed", &[Fit, Simulate, Sensitivity, Effects, Propagate, Calibrate, Design, Suggest], Integer(0..=i64::MAX, |o, v| (o.seed, o.fit.seed, o.sensitivity.seed) = (v, v, v), &[|o| Some(o.seed as usize), |o| Some(o.fit.seed as usize), |o| Some(o.sensitivity.seed as usize)]), "0",
        "The seed of whatever is drawn at random."),
    spec("include_noise", &[Predict, Simulate, LeaveOneOut, CrossValidate, Validate, Propagate, Calibrate, Suggest, PlotSlice], Flag(|o, v| o.include_noise = v), "1",
        "1 for the uncertainty of a new run, 0 for that of the underlying function."),
    spec("noise_only", &[Predict, PlotSlice], Flag(|o, v| o.noise_only = v), "0",
        "1 makes the sd that of the noise alone. A slice then draws that sd in place of the mean."),
    spec("failure_chance", &[Predict, PlotSlice], Flag(|o, v| o.failure_chance = v), "0",
        "1 predicts a variable that is 1 if a run fails in an output and 0 if not, so that the mean is the chance of failure."),
    spec("by_site", &[LeaveOneOut], Flag(|o, v| o.by_site = v), "1",
        "1 leaves out all the runs at a point together. 0 leaves out one noisy run at a time, which flatters the model."),
    spec("folds", &[CrossValidate], Integer(2..=i64::MAX, |o, v| o.folds = Some(v as usize), &[|o| o.folds]), "10 up to 300 distinct points, then 5",
        "The parts that the runs are cut into, each predicted by a fresh fit to the rest. There are never more than there are groups of runs to keep together."),
    spec("level", &[Predict, LeaveOneOut, CrossValidate, Validate, Sensitivity, Effects, Propagate, Calibrate, PlotSlice], Real(Range::Probability, |o, v| (o.level, o.sensitivity.level) = (v, v), &[|o| Some(o.level), |o| Some(o.sensitivity.level)]), "0.95; 0.9 for indices, effects, propagation and calibration",
        "The probability inside an interval."),
    spec("distribution", &[Fit, Sensitivity, Effects, Propagate, Calibrate, Design, Suggest], Special("gp_options_set_distribution"), "uniform over the runs' range or levels; 0 to 1 in a design",
        "The distribution of one input. One that is given to the fit is kept in the model, as the default of later calls."),
    spec("correlation", &[Fit, Sensitivity, Effects, Propagate, Calibrate, Design, Suggest], Reals(Range::Finite, |o, v| (o.fit.correlation, o.sensitivity.correlation) = (Some(v.clone()), Some(v)), |o| o.sensitivity.correlation.as_ref()), "independent inputs",
        "A row and a column for each input: the correlations of their normal scores, which is a Gaussian copula. A model keeps that of its fit, too."),
    spec("input_sample", &[Propagate, Suggest], Points(|o, v| o.propagate.input_sample = Some(v)), "none",
        "Rows drawn from the joint law of the inputs, in place of distributions."),
    spec("probabilities", &[Propagate], Reals(Range::Probability, |o, v| o.propagate.probabilities = Some(v), |o| o.propagate.probabilities.as_ref()), "0.05, 0.5, 0.95",
        "The probabilities whose quantiles are wanted."),
    spec("tolerance", &[Propagate, Suggest], Real(Range::Positive, |o, v| o.propagate.tolerance = v, &[|o| Some(o.propagate.tolerance)]), "0.05",
        "The emulator's doubt, as a share of the probability beyond `threshold`, within which the report calls it `settled`."),
    spec("measurement_sd", &[Calibrate], Reals(Range::NotNegative, |o, v| o.calibrate.measurement_sd = Some(v), |o| o.calibrate.measurement_sd.as_ref()), "estimated",
        "The sd of a measurement's error, in the output's units: one value, one for each column of y, or one for each entry."),
    spec("discrepancy", &[Calibrate], Choice(Discrepancy::VARIANTS, |o, v| o.calibrate.discrepancy = chosen(v)), "",
        "A smooth difference between the simulator and reality. `auto` adds one if the misfit needs it, and says so."),
    spec("points", &[Calibrate], Points(|o, v| o.calibrate.points = Some(v)), "none",
        "Settings at which to predict the real system, a row for each, with the columns of x."),
    spec("group", &[Sensitivity], Special("gp_options_add_group"), "none",
        "A named set of inputs that gets main and total indices of its own."),
    spec("second_order", &[Sensitivity], Flag(|o, v| o.sensitivity.second_order = v), "0",
        "Adds the index of each pair of inputs."),
    spec("shapley", &[Sensitivity], Flag(|o, v| o.sensitivity.shapley = v), "0",
        "Adds the Shapley effects."),
    spec("intervals", &[Sensitivity], Flag(|o, v| o.sensitivity.intervals = v), "0",
        "Adds intervals for the main and total indices, from the emulator's own uncertainty."),
    spec("route", WITH_INTEGRALS, Choice(Route::VARIANTS, |o, v| o.sensitivity.route = chosen(v)), "",
        "How the integrals are done. `auto` is exact wherever the model allows."),
    spec("samples", &[Sensitivity, Effects, Propagate, Calibrate], Integer(64..=1 << 20, |o, v| o.sensitivity.samples = Some(v as usize), &[|o| o.sensitivity.samples]), "by the size of the problem",
        "The base points of the sampling route. In a propagation, the points for the bulk and for each tail. In a calibration, the draws, which are 2,000 by default."),
    spec("pair", &[Effects], Strings(|o, v| o.pair = Some(v)), "none",
        "The names of two inputs whose joint effect is wanted as a surface."),
    spec("grid", &[Effects, PlotSlice], Integer(2..=1000, |o, v| (o.sensitivity.grid, o.plot.grid) = (Some(v as usize), Some(v as usize)), &[|o| o.sensitivity.grid, |o| o.plot.grid]), "automatic",
        "The points along each effect curve, or each input of a slice."),
    spec("goal", &[Suggest], Choice(Goal::VARIANTS, |o, v| o.suggest.goal = Some(chosen(v))), "",
        "What the next runs are for: the least variance over the region, the least or greatest output, the contour at `threshold`, the probability beyond it, or the best trade-offs among the outputs that have `directions`."),
    spec("directions", &[Suggest], Reals(Range::Finite, |o, v| o.suggest.directions = Some(v), |o| o.suggest.directions.as_ref()), "none",
        "For each output, -1 if it is to be low, 1 if high, and 0 if it is no objective. With no goal, it implies `goal=pareto`."),
    spec("output_bounds", &[Suggest], Reals(Range::Number, |o, v| o.suggest.output_bounds = Some(v), |o| o.suggest.output_bounds.as_ref()), "none",
        "A row of low and high for each output, infinite where there is no bound. An optimum or a front is sought among the runs that meet them all."),
    spec("input_constraints", &[Design, Suggest], Reals(Range::Number, |o, v| o.suggest.input_constraints = Some(v), |o| o.suggest.input_constraints.as_ref()), "none",
        "Rows of a coefficient for each input, then low and high. At every point, the sum of the inputs times their coefficients lies between those two, which may be equal or infinite."),
    spec("keep_relations", &[Suggest], Flag(|o, v| o.suggest.keep_relations = Some(v)), "1",
        "1 keeps any exact linear relation among the inputs of the runs, such as parts that sum to 1."),
    spec("threshold", &[Propagate, Suggest], Real(Range::Finite, |o, v| o.suggest.threshold = Some(v), &[|o| o.suggest.threshold]), "none",
        "The value of the output whose contour or tail is sought. In a suggestion with no goal, it implies `goal=threshold`."),
    spec("candidates", &[Suggest], Points(|o, v| o.suggest.candidates = Some(v)), "the whole region",
        "The only points that may be chosen, a row for each."),
    spec("pending", &[Suggest], Points(|o, v| o.suggest.pending = Some(v)), "none",
        "Runs that have been started and are not yet in the model, a row for each."),
    spec("output", &[Propagate, Suggest, Plot, PlotSlice], Strings(|o, v| (o.suggest.outputs, o.plot.output) = (Some(v.clone()), Some(v))), "all; the first in a plot",
        "The name of the output that the goal or the plot is about. `goal=accuracy` and a propagation take several."),
    spec("costs", &[Suggest], Reals(Range::Positive, |o, v| o.costs = Some(v), |o| o.costs.as_ref()), "every run is at the finest level",
        "The cost of a run at each fidelity, from the coarsest. The level of each run is then chosen too."),
    spec("refit", &[Update], Flag(|o, v| o.refit = v), "1",
        "1 estimates the hyperparameters again, starting from the old ones. 0 keeps them, which is much faster."),
    spec("plot", &[Plot, PlotSlice], Strings(|o, v| o.plot.name = Some(v.join(", "))), "the first that the report has",
        "The name of the plot, such as `indices`, `groups`, `interactions`, `tail`, `progress` or `front`. That of a model is `slice`, or `curve` for all its outputs at one point."),
    spec("along", &[Plot, PlotSlice], Strings(|o, v| o.plot.along = Some(v)), "the first input; for effects, the pair or the `top` inputs",
        "The names of the one or two inputs of a slice, or of the inputs whose effect curves are drawn."),
    spec("at", &[PlotSlice], Points(|o, v| o.plot.at = Some(v.into_iter().collect())), "the middle of the range, or the commonest level",
        "Where a slice holds the other inputs: a value or a level's code for each input, and NaN for its default."),
    spec("limits", &[PlotSlice], Points(|o, v| o.plot.limits = v.into_iter().collect()), "the range of the runs",
        "A row of low and high for each input of a slice, with NaN for the default."),
    spec("top", &[Plot], Integer(1..=i64::MAX, |o, v| o.plot.top = Some(v as usize), &[|o| o.plot.top]), "20 indices; 12 effect curves",
        "The most inputs or groups to draw. Those that matter most are kept."),
    spec("log_axes", &[Plot, PlotSlice], Choice(&["none", "x", "y", "xy"], |o, v| o.plot.log_axes = ['x', 'y'].map(|axis| v.contains(axis))), "",
        "The axes that are made logarithmic."),
    spec("input_names", WITH_POINTS, Strings(|o, v| o.columns.input_names = Some(v)), "x1, x2, ...",
        "A name for each column of x. After the fit, columns are matched by name and others are ignored."),
    spec("output_names", WITH_OUTPUTS, Strings(|o, v| o.columns.output_names = Some(v)), "y, or y1, y2, ...",
        "A name for each column of y."),
    spec("levels", WITH_POINTS, Special("gp_options_set_levels"), "numeric at the fit; then the model's",
        "Makes a column of x categorical, and names its codes 0, 1, ... After the fit, levels are matched by name."),
    spec("threads", ANY, Integer(1..=i64::MAX, |o, v| o.threads = Some(v as usize), &[|o| o.threads]), "`GPEMU_THREADS`, else `OMP_NUM_THREADS`, else all that are available",
        "The most threads to use. It changes no bit of any result."),
    spec("progress", ANY, Special("gp_options_set_progress"), "none",
        "A function that is told of progress, and can cancel the call."),
    spec("index_base", ANY, Integer(0..=1, |o, v| o.columns.index_base = v as usize, &[|o| Some(o.columns.index_base)]), "0",
        "The number of the first row and column in messages and reports."),
];

"""Fitting, the analyses of a model, the simulator loop and files."""

from __future__ import annotations

import ctypes
import numbers
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._distributions import keyed, level_code, levels_of
from ._library import Array, Handle, InputError, Matrix, call, library, warn
from ._named import in_order, laid_out
from ._options import Options
from ._predictor import Predictor
from ._report import Report
from ._tables import (
    Levels,
    Table,
    check_paired,
    decode,
    has_default_names,
    listed,
    named_columns,
    place,
    split,
    table,
    whole,
    without_fidelity,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Options that hold points, and those that name inputs.
_POINTS = ("candidates", "pending", "input_sample")
_INPUTS = ("pair", "along")


class Model(Predictor):
    """A fitted emulator, from `fit` or `load`. It never changes, so threads may share it.

    It can be pickled, and so sent to other processes. `model(x)` is the predicted mean.

    Attributes:
        inputs, outputs: Their names.
    """

    __module__ = "gpemu"
    # The column that held the fidelities at the fit, which an update looks for.
    _fidelity: str | None = None

    def __init__(self, handle: Handle, named: bool | None = None, values: Any = ()) -> None:
        # The file holds neither whether the user named the inputs, nor the types of their levels.
        about = Report("gp_describe", handle)
        levels = about._levels()
        for own, given in zip(levels, values):
            own.update({name: given[name] for name in own.keys() & given.keys()})
        super().__init__(handle, about.input_names, about.output_names, levels)
        self._named = bool(named) or any(levels) or not has_default_names(self.inputs)
        self._summary, self._warnings = "\n".join(about.summary), about.warnings

    def __repr__(self) -> str:
        return self._summary

    def __reduce__(self) -> tuple[Any, ...]:
        contents = self.to_bytes(), self._named, self._levels
        return _unpickle, contents, {"_fidelity": self._fidelity}

    def __deepcopy__(self, memo: object) -> Model:
        return self

    def _options(
        self, given: dict[str, Any], x: Table | None = None, y: Table | None = None
    ) -> Options:
        """Options in which names, tables and levels have become what the library takes."""
        ready = {}
        for name, value in given.items():
            if value is None or name in ("inputs", "groups"):
                pass
            elif name in _POINTS:
                points = self._points(value)
                self._outside(points)  # The library names any level that no run has.
                value = points.values
            elif name == "output" or name in _INPUTS:
                names, what = (
                    (self.outputs, "output") if name == "output" else (self.inputs, "input")
                )
                value = [names[place(names, key, what)] for key in listed(value)]
            else:
                value = laid_out(name, value, self.inputs, self.outputs)
            ready[name] = value
        return Options(ready, x, y, Table(np.empty(0), self.inputs, self._levels))

    def _report(self, function: str, options: dict[str, Any], *arguments: int | Table) -> Report:
        tables = [one for one in arguments if isinstance(one, Table)]
        passed = [Matrix.of(one.values) if isinstance(one, Table) else one for one in arguments]
        with self._options(options, *tables) as chosen:
            report = Report(function, self._handle, *passed, chosen)
        warn(report.get("warnings", ()))
        return report

    def _runs(self, x: Any, y: Any) -> tuple[Table, Table]:
        x, y = split(x, self.outputs) if y is None else (x, y)
        return self._points(x), table(y, "y", self.outputs)

    def _decoded(self, values: Array) -> NDArray[Any]:
        return decode(values, self.inputs, self._levels) if self._named else values

    def describe(self) -> Report:
        """What was fitted: `expected_error`, `length_scales`, `variance`, `noise_sd` and more."""
        return Report("gp_describe", self._handle)

    def runs(self) -> tuple[NDArray[Any], Array]:
        """The x and y that the model was fitted to. x has the form of the points of `design`."""
        report = Report("gp_runs", self._handle)
        return self._decoded(report.x), report.y

    def likelihood(self, **options: Any) -> Report:
        """`minus_two_log_likelihood`, and its `likelihood_gradient` in the log length scales."""
        return self._report("gp_likelihood", options)

    def leave_one_out(self, **options: Any) -> Report:
        """Predict each run from the runs at the other points.

        The report has `observed`, `mean`, `sd` and `standardized_error` for each run, and `rmse`,
        `q2`, `coverage` and `worst_runs`.
        """
        return self._report("gp_leave_one_out", options)

    def cross_validate(self, folds: int | None = None, **options: Any) -> Report:
        """Predict each fold from a fresh fit to the others, keeping repeats and sweeps together.

        The report is that of `leave_one_out`, with the `fold` of each run.
        """
        return self._report("gp_cross_validate", {"folds": folds, **options})

    def validate(self, x: Any, y: Any = None, **options: Any) -> Report:
        """Predict runs that were held out, as `leave_one_out` does. Without `y`, `x` holds both."""
        check_paired(x, {"y": y})
        return self._report("gp_validate", options, *self._runs(x, y))

    def sensitivity(self, inputs: Any = None, *, groups: Any = None, **options: Any) -> Report:
        """Share each output's variance among the inputs: the Sobol indices `main` and `total`.

        `inputs` gives distributions by name or number, and the rest keep the model's own.
        Each is `(low, high)`, `(kind, parameters...)`, a frozen distribution of scipy.stats, a
        `range`, one fixed value, or a list of equally likely levels. `groups` names sets of inputs
        that get indices of their own. `second_order`, `shapley` and `intervals` add more if True.

        >>> model.sensitivity({"load": ("normal", 50, 5)}, groups={"shape": ["width", "depth"]})
        """
        return self._report("gp_sensitivity", {"inputs": inputs, "groups": groups, **options})

    def effects(self, inputs: Any = None, *, pair: Any = None, **options: Any) -> Report:
        """Average each output over all inputs but one, with `inputs` as in `sensitivity`.

        The report has a row for each point of each curve in `input`, `x`, `effect`, `effect_lower`
        and `effect_upper`. A `pair` of inputs adds `surface[i, j]`, the average over the others
        at `surface_x[i]` and `surface_y[j]`.
        """
        report = self._report("gp_effects", {"inputs": inputs, "pair": pair, **options})
        report._entries["input"] = report._arrays["input"][:, 0].astype(int)
        if pair is not None:
            shape = report._arrays["surface_x"].size, -1, len(self.outputs)
            report._entries["surface"] = self._trimmed(
                report._arrays["surface"].reshape(shape, order="F")
            )
        return report

    def propagate(self, inputs: Any = None, **options: Any) -> Report:
        """The distribution of each output, with `inputs` as in `sensitivity` or an `input_sample`.

        The report has `output_mean`, `output_sd`, the `quantiles` at `probabilities`, and the
        probabilities `below` and `above` a `threshold`, each with ends such as `above_upper`.
        """
        return self._report("gp_propagate", {"inputs": inputs, **options})

    def calibrate(
        self, x: Any, y: Any = None, *, inputs: Any = None, points: Any = None, **options: Any
    ) -> Report:
        """Infer the inputs that explain the measurements `y`, in which NaN was not measured.

        `x` has a named column for each input that was set. Without `y`, it holds the measurements
        too, named as the outputs. `inputs` gives the others' priors, as in `sensitivity`.

        The report has `draws`, `posterior_mean` with `posterior_lower` and `posterior_upper`,
        `not_ruled_out`, and the real system's `prediction` at the settings `points`. Its
        `input_sample` suits `propagate` and `suggest`.
        """
        check_paired(x, {"y": y, **options})
        named = named_columns(x, len(self.outputs) if y is None else 0)
        if y is None and not named:
            named = named_columns(x, 2)
        if named is None and "input_names" in options:
            labels, held = listed(options.pop("input_names")), np.column_stack([x]).T
            if len(labels) != len(held):
                raise InputError(f"there are {len(labels)} names for the {len(held)} columns of x")
            named = list(zip(labels, held))
        if y is None:
            y = {name: own for name, own in named if name not in self.inputs} if named else x
            if named and "output_grid" not in options and not y.keys().isdisjoint(self.outputs):
                y = {name: own for name, own in y.items() if name in self.outputs}
            named = [(name, own) for name, own in named or () if name in self.inputs]
        elif named is None and x is not None:
            raise InputError("name the columns of x, which are the inputs that were set")
        names = [name for name, _ in named or ()]
        known = [self._levels[place(self.inputs, name, "input")] for name in names]
        is_column = getattr(y, "ndim", 0) == 1 and getattr(y, "name", None) in self.outputs
        columns = named_columns(y, 1 if is_column else len(self.outputs))
        measured = table(dict(columns), "y") if columns else table(y, "y", self.outputs)
        settings = table(dict(named or ()), "x", names, known)
        if points is not None:
            wanted = table(points, "x", names, known)
            for name, own, levels in zip(names, wanted.levels, known):
                for level in own:
                    level_code(level, name, levels)
            points = wanted.values
        given = {"inputs": inputs, "points": points, **options}
        if "measurement_sd" in given:
            sds = in_order(
                "measurement_sd", given["measurement_sd"], [measured.names or self.outputs]
            )
            given["measurement_sd"] = None if sds is None else np.asarray(sds)
        report = self._report("gp_calibrate", given, settings, measured)
        report._entries["input_sample"] = self._decoded(report.input_sample)
        return report

    def suggest(self, count: int = 1, inputs: Any = None, **options: Any) -> Report:
        """Choose the next runs for a `goal`, such as "accuracy", "minimum" or "threshold".

        They come from the region `inputs`, as in `sensitivity`, or from among `candidates`, and
        allow for `pending` runs. The report has the `points`, in the form that `design` gives, the
        `mean` and `sd` there, and any `candidate_rows`.

        A search for an optimum takes `output_bounds={"stress": (None, 200)}`, and "pareto" takes
        `directions={"mass": -1, "life": 1}`. Its report has the `best_rows` so far, the
        `expected_gain` and a `plot`. `input_constraints` has rows such as
        `{"tip": 1, "root": -1, "high": 0}`, or of a coefficient for each input, then low and high.
        """
        report = self._report("gp_suggest", {"inputs": inputs, **options}, whole(count))
        report._entries["points"] = self._decoded(report.points)
        return report

    def update(self, x: Any, y: Any = None, **options: Any) -> Model:
        """A new model with more runs; this one stays valid. Without `y`, `x` holds both.

        `refit=False` keeps the hyperparameters, which is much quicker. If `fidelity` named a
        column at the fit, that column gives the levels here too.
        """
        check_paired(x, {"y": y, **options})
        if self._fidelity and self._fidelity in dict(named_columns(x, 2) or ()):
            options.setdefault("fidelity", self._fidelity)
        points, results = self._runs(without_fidelity(x, options), y)
        with self._options(options, points, results) as chosen:
            views = Matrix.of(points.values), Matrix.of(results.values)
            handle = Handle("gp_free").made_by("gp_update", self._handle, *views, chosen)
        model = Model(handle, self._named, points.levels)
        model._fidelity = self._fidelity
        warn(model._warnings)
        return model

    def plot(self, *along: Any, at: Any = None, ax: Any = None, **options: Any) -> Figure:
        """Draw the prediction along one input with its band, or its contours over two.

        Other inputs are held `at` the values of a dict, or else at the middle of their range or
        their commonest level. `output` picks the output, and `plot="curve"` draws them all at one
        point. `ax` is a matplotlib Axes to draw in.
        """
        held = np.full(len(self.inputs), np.nan)
        for key, value in ({} if at is None else dict(at)).items():
            k = place(self.inputs, key, "input")
            if not (self._levels[k] or isinstance(value, numbers.Real)):
                raise InputError(f"input '{self.inputs[k]}' cannot be held at {value!r}")
            held[k] = (
                level_code(value, self.inputs[k], self._levels[k]) if self._levels[k] else value
            )
        given = {
            "along": [key for one in along for key in listed(one)] or None,
            "at": held,
            **options,
        }
        return self._report("gp_plot_slice", given)._draw(ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that gpemu loads in any language. A failure leaves an old file whole."""
        call("gp_save", self._handle, str(Path(path).expanduser()))

    def to_bytes(self) -> bytes:
        """The contents of the model's file, which hold all its runs."""
        start, size = ctypes.POINTER(ctypes.c_char)(), ctypes.c_size_t()
        call("gp_to_bytes", self._handle, ctypes.byref(start), ctypes.byref(size))
        try:
            return bytes(start[: size.value])
        finally:
            library.gp_bytes_free(start, size)


def fit(x: Any, y: Any, *, categorical: Any = (), inputs: Any = None, **options: Any) -> Model:
    """Fit an emulator to the runs of a simulator.

    Args:
        x: A row for each run: an array, a data frame, a dict of columns, a structured array or a
            list of rows. A column of strings, booleans, enums or pandas categories is categorical.
        y: A vector, or the same forms with a column for each output. Or the name of a column of
            `x`, or a list of names; the other columns are then the inputs.
        categorical: The names or numbers of any more columns that hold levels.
        inputs: Distributions as in `design`, which the model keeps as the default of later calls.
        **options: Those of `options()`. With none, the model is chosen and calibrated for you.
            `fidelity` may name a column of `x`, and `gradients` be runs × inputs × outputs,
            columns that are named by input, or a dict of those for each output.

    >>> model = gpemu.fit(runs, "keff", kernel="matern52")
    """
    check_paired(x, {"y": y, **options})
    fidelity = options.get("fidelity")
    x = without_fidelity(x, options)
    if getattr(y, "inferred_type", None) == "string":  # Part of a frame's `columns`.
        y = [*y]
    if isinstance(y, (str, list, tuple)) and y and all(isinstance(name, str) for name in listed(y)):
        x, y = split(x, listed(y))
    points, results = table(x, "x", categorical=categorical), table(y, "y")
    names, outputs = (
        [*own.names] if options.get(key) is None else listed(options[key])
        for key, own in (("input_names", points), ("output_names", results))
    )
    names = names or [f"x{k + 1}" for k in range(points.values.shape[1])]
    ordered = {name: laid_out(name, value, names, outputs) for name, value in options.items()}
    columns = Table(points.values, names, points.levels or [{}] * len(names))
    with Options({"inputs": inputs, **ordered}, points, results, columns) as chosen:
        views = Matrix.of(points.values), Matrix.of(results.values)
        handle = Handle("gp_free").made_by("gp_fit", *views, chosen)
    model = Model(handle, bool(points.names), points.levels)
    model._fidelity = fidelity if isinstance(fidelity, str) else None
    warn(model._warnings)
    return model


def design(count: int, inputs: Any, **options: Any) -> NDArray[Any]:
    """Lay out `count` runs as an optimised Latin hypercube. Another `seed` gives other runs.

    `inputs` has a distribution for each input, as in `Model.sensitivity`, or is a number of inputs
    that go from 0 to 1. A dict gives a structured array, so `points["load"]` is a column and
    `points[0]` a run, and `pandas.DataFrame(points)` is a frame. Otherwise the result is a matrix.

    >>> points = gpemu.design(30, {"load": ("log_uniform", 1, 100), "alloy": ["steel", "brass"]})
    """
    is_count = isinstance(inputs, numbers.Integral)
    laws = {} if is_count else dict(keyed(inputs))
    named = any(isinstance(key, str) for key in laws)
    if not named and list(laws) != list(range(len(laws))):
        raise InputError("give every input of a design by name, or all of them in order", "option")
    names = [str(key) if named else f"x{key + 1}" for key in laws]
    columns = Table(np.empty(0), names, levels_of(list(laws.values()), names))
    ordered = {name: laid_out(name, value, names, ()) for name, value in options.items()}
    with Options(
        {"inputs": dict(enumerate(laws.values())), **ordered}, columns, model=columns
    ) as chosen:
        report = Report("gp_design", whole(count), whole(inputs) if is_count else len(laws), chosen)
    warn(report.warnings)
    points: Array = report.points
    return decode(points, names, columns.levels) if named or any(columns.levels) else points


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that any language saved."""
    return Model(Handle("gp_free").made_by("gp_load", str(Path(path).expanduser())))


def from_bytes(contents: bytes) -> Model:
    """Make a model from the contents of its file."""
    return _unpickle(memoryview(contents).tobytes(), False, [])


def _unpickle(contents: bytes, named: bool, levels: list[Levels]) -> Model:
    return Model(Handle("gp_free").made_by("gp_from_bytes", contents, len(contents)), named, levels)

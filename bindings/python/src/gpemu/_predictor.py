"""What a model says at points."""

from __future__ import annotations

from ctypes import addressof, c_double
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._library import Array, Handle, Matrix, call, library
from ._options import Options
from ._tables import Levels, Table, table, whole

_FLOAT = np.dtype(float)
_SCALARS = frozenset((float, int, np.float64))
_gp_predict = library.gp_predict


class Prediction(NamedTuple):
    mean: Any
    sd: Any


class Interval(NamedTuple):
    mean: Any
    sd: Any
    lower: Any
    upper: Any


class Gradient(NamedTuple):
    mean: Any
    gradient: Any
    sd: Any = None
    sd_gradient: Any = None


def _shared(doubles: Any) -> Array:
    return np.frombuffer(doubles)


class _Stage:
    """Room for one point and its prediction, whose addresses are worked out only once."""

    def __init__(self, inputs: int, outputs: int) -> None:
        self.cells = (c_double * inputs)()
        self.view = Matrix(addressof(self.cells), 1, inputs, inputs, 1)
        self.mean, self.sd = (c_double * outputs)(), (c_double * outputs)()
        self.point, self.means, self.sds = map(_shared, (self.cells, self.mean, self.sd))


class Predictor:
    """The predictions of a `Model`.

    Attributes:
        inputs, outputs: Their names.
    """

    def __init__(
        self, handle: Handle, inputs: list[str], outputs: list[str], levels: list[Levels]
    ) -> None:
        self._handle, self._levels = handle, levels
        self.inputs, self.outputs = tuple(inputs), tuple(outputs)
        self._codes = [
            (k, {name: code for code, name in enumerate(own)})
            for k, own in enumerate(levels)
            if own
        ]
        # A call takes a stage from here and puts it back, so threads never share one.
        self._stages: list[_Stage] = []

    def _at_one_point(self, x: Any, with_sd: bool) -> Any:
        """The quick way. None leaves the answer, or the message, to the general way."""
        kind, width = type(x), len(self.inputs)
        if kind is np.ndarray:
            is_point = x.ndim == 1 and width > 1
            if x.size != width or x.dtype is not _FLOAT or self._codes:
                return None
            if not is_point and x.shape != (1, width) and x.shape != (1,):
                return None
        elif kind is dict or kind is float or ((kind is list or kind is tuple) and width > 1):
            is_point = True
        else:
            return None
        try:
            stage = self._stages.pop()
        except IndexError:
            stage = _Stage(width, len(self.outputs))
        try:
            if kind is np.ndarray:
                stage.point[:] = x
            else:
                cells = (
                    [x[name] for name in self.inputs]
                    if kind is dict
                    else [x]
                    if kind is float
                    else [*x]
                )
                for k, codes in self._codes:
                    cells[k] = codes[cells[k]]
                if not _SCALARS.issuperset(map(type, cells)):
                    return None
                stage.cells[:] = cells
            sds = stage.sd if with_sd else None
            if _gp_predict(self._handle._as_parameter_, stage.view, None, stage.mean, sds):
                return None
            mean: Any
            sd: Any
            if is_point and len(self.outputs) == 1:
                mean, sd = stage.mean[0], stage.sd[0]
            else:
                mean = stage.means.copy()
                sd = stage.sds.copy() if with_sd else mean
                if not is_point and len(self.outputs) > 1:
                    mean, sd = mean[None], sd[None]
            return Prediction(mean, sd) if with_sd else mean
        except (LookupError, TypeError, ValueError, OverflowError):
            return None
        finally:
            self._stages.append(stage)

    def _points(self, x: Any) -> Table:
        return table(x, "x", self.inputs, self._levels)

    def _room(self, x: Table, *middle: int) -> Array:
        return np.empty((len(x.values), *middle, len(self.outputs)), order="F")

    def _fill(
        self, function: str, x: Table, options: dict[str, Any], *out: Array | None
    ) -> list[Any]:
        """Call an export that writes to `out`, and drop the axis of a lone point or output."""
        with Options(options, x) as chosen:
            call(function, self._handle, Matrix.of(x.values), chosen, *out)
        trimmed = (None if one is None else self._trimmed(one) for one in out)
        return [one[0] if x.is_point and one is not None else one for one in trimmed]

    def _trimmed(self, result: Array) -> Array:
        return result[..., 0] if len(self.outputs) == 1 else result

    def __call__(self, x: Any, **options: Any) -> Any:
        """The mean alone, shaped as by `predict`, and without the cost of the sd."""
        mean = None if options else self._at_one_point(x, False)
        if mean is None:
            points = self._points(x)
            mean, _ = self._fill("gp_predict", points, options, self._room(points), None)
        return mean

    def predict(self, x: Any, **options: Any) -> Prediction:
        """The `mean` and `sd` at the rows of `x`, which takes the same forms as in `fit`.

        Named columns are matched by name, and others are ignored. A vector is one point, unless
        the model has one input. Results are points × outputs, without the axis of a lone point or
        of a single output. The sd is that of a new run, or with `include_noise=False` that of the
        underlying function.
        """
        result: Prediction | None = None if options else self._at_one_point(x, True)
        if result is None:
            points = self._points(x)
            out = self._room(points), self._room(points)
            result = Prediction(*self._fill("gp_predict", points, options, *out))
        return result

    def predict_interval(self, x: Any, level: float | None = None, **options: Any) -> Interval:
        """`predict`, with the `lower` and `upper` ends of a central interval: by default, 95%."""
        points = self._points(x)
        out = [self._room(points) for _ in Interval._fields]
        return Interval(
            *self._fill("gp_predict_interval", points, {"level": level, **options}, *out)
        )

    def predict_gradient(self, x: Any, *, sd: bool = False, **options: Any) -> Gradient:
        """The `mean` and its `gradient`; with `sd=True`, also the `sd` and its `sd_gradient`.

        Gradients are points × inputs × outputs, without the axis of a lone point or of a single
        output. They are 0 for a categorical input.
        """
        points, width = self._points(x), len(self.inputs)
        spread = (self._room(points), self._room(points, width)) if sd else (None, None)
        out = self._room(points), spread[0], self._room(points, width), spread[1]
        mean, sds, gradient, sd_gradient = self._fill("gp_predict_gradient", points, options, *out)
        return Gradient(mean, gradient, sds, sd_gradient)

    def covariance(self, x: Any, **options: Any) -> Array:
        """The covariance among the rows of `x`: points × points, × outputs if several."""
        points = self._points(x)._replace(is_point=False)
        result = self._room(points, len(points.values))
        self._fill("gp_covariance", points, options, result)
        return self._trimmed(result)

    def simulate(self, x: Any, count: int = 1, *, seed: Any = None, **options: Any) -> Array:
        """Sample paths through the rows of `x`: points × paths, and × outputs if there are several.

        An integer `seed` gives the same paths in every language. It may also be a NumPy Generator;
        without one, each call draws new paths.
        """
        if seed is None or isinstance(seed, np.random.Generator):
            seed = np.random.default_rng(seed).integers(2**63)
        points = self._points(x)
        paths = self._room(points, whole(count))
        with Options({"seed": seed, **options}, points) as chosen:
            call("gp_simulate", self._handle, Matrix.of(points.values), whole(count), chosen, paths)
        return self._trimmed(paths)

    def outside(self, x: Any) -> Any:
        """Whether each row of `x` lies outside the range of the runs in some input."""
        points = self._points(x)
        flags = self._outside(points)
        return bool(flags[0]) if points.is_point else flags

    def _outside(self, x: Table) -> NDArray[np.bool_]:
        flags = np.empty(len(x.values), np.int32)
        with Options({}, x) as chosen:
            call("gp_outside", self._handle, Matrix.of(x.values), chosen, flags)
        return flags.astype(bool)

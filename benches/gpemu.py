"""gpemu's C interface from Python, for the benchmarks. GPEMU_LIBRARY overrides the library."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_double, c_int64, c_size_t, c_ssize_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from harness import ROOT
from numpy.typing import ArrayLike
from simulators import Array

LIBRARY = Path(os.environ.get("GPEMU_LIBRARY", ROOT / "target/release/libgpemu.so")).resolve()
C_FLAGS = f"-I{ROOT}/include", str(LIBRARY), f"-Wl,-rpath,{LIBRARY.parent}"


class Error(Exception):
    """The message of a call that failed."""


class View(ctypes.Structure):
    """A gp_matrix."""

    _fields_ = (
        ("data", c_void_p),
        ("rows", c_size_t),
        ("cols", c_size_t),
        ("row_stride", c_ssize_t),
        ("col_stride", c_ssize_t),
    )

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """Borrow an array; a vector is one column."""
        array = np.asarray(values, dtype=float)
        if array.ndim == 1:
            array = array[:, np.newaxis]
        view = cls(array.ctypes.data, *array.shape, *(s // array.itemsize for s in array.strides))
        view.keep_alive = array
        return view

    def copy(self) -> Array:
        if self.rows * self.cols == 0:
            return np.empty((self.rows, self.cols))
        first = np.ctypeslib.as_array(ctypes.cast(self.data, ctypes.POINTER(c_double)), (1,))
        strides = (first.itemsize * self.row_stride, first.itemsize * self.col_stride)
        return np.lib.stride_tricks.as_strided(first, (self.rows, self.cols), strides).copy()


@cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(LIBRARY))
    loaded.gp_options_new.restype = c_void_p
    loaded.gp_last_error.restype = c_char_p
    return loaded


def call(function: str, *arguments: object) -> None:
    """Call an export that returns a status. Strings and arrays are passed as pointers."""

    def convert(value: object) -> object:
        if isinstance(value, np.ndarray):
            return c_void_p(value.ctypes.data)
        return value.encode() if isinstance(value, str) else value

    if getattr(library(), function)(*map(convert, arguments)):
        raise Error(library().gp_last_error().decode())


def _counted(values: ArrayLike) -> tuple[Array, c_size_t]:
    flat = np.array(values, dtype=float).ravel()
    return flat, c_size_t(flat.size)


def _texts(texts: Sequence[str]) -> tuple[object, c_size_t]:
    return (c_char_p * len(texts))(*(text.encode() for text in texts)), c_size_t(len(texts))


def _set(handle: c_void_p, name: str, value: Any) -> None:
    if name == "distributions":
        for k, (kind, parameters) in enumerate(value):
            call("gp_options_set_distribution", handle, c_size_t(k), kind, *_counted(parameters))
    elif name == "levels":
        for column, levels in value.items():
            call("gp_options_set_levels", handle, c_size_t(column), *_texts(levels))
    elif isinstance(value, str):
        call("gp_options_set_string", handle, name, value)
    elif isinstance(value, int):
        call("gp_options_set_int", handle, name, c_int64(value))
    elif isinstance(value, Sequence) and isinstance(value[0], str):
        call("gp_options_set_strings", handle, name, *_texts(value))
    elif name == "gradients":
        call("gp_options_set_matrix", handle, name, View.of(value))
    else:
        call("gp_options_set_reals", handle, name, *_counted(value))


@contextmanager
def options(settings: dict[str, Any]) -> Iterator[c_void_p]:
    """Yield a gp_options.

    `distributions` holds a (kind, parameters) pair for each input, and `levels` maps columns to
    the names of their levels.
    """
    handle = c_void_p(library().gp_options_new() if settings else None)
    try:
        for name, value in settings.items():
            _set(handle, name, value)
        yield handle
    finally:
        library().gp_options_free(handle)


class Report:
    """The report of any export that ends in (options, gp_report **), such as gp_suggest."""

    def __init__(self, function: str, *arguments: object, settings: dict[str, Any] | None):
        self.handle, self._free = c_void_p(), library().gp_report_free
        if settings is None:
            call(function, *arguments, byref(self.handle))
        else:
            with options(settings) as chosen:
                call(function, *arguments, chosen, byref(self.handle))

    def __del__(self) -> None:
        self._free(self.handle)

    def __getitem__(self, name: str) -> Array:
        """Return a copy of an array, always with two axes."""
        view = View()
        call("gp_report_array", self.handle, name, byref(view))
        return view.copy()

    def strings(self, name: str) -> list[str]:
        first, count = ctypes.POINTER(c_char_p)(), c_size_t()
        call("gp_report_strings", self.handle, name, byref(first), byref(count))
        return [first[i].decode() for i in range(count.value)]


class Model:
    """A fitted emulator. Keywords are the library's options."""

    def __init__(self, function: str, *arguments: object, outputs: tuple[int, ...]):
        self.handle, self._free = c_void_p(), library().gp_free
        self.outputs = outputs
        call(function, *arguments, byref(self.handle))

    def __del__(self) -> None:
        self._free(self.handle)

    def _room(self, *shape: int) -> Array:
        return np.empty((*shape, *self.outputs), order="F")

    def _at(self, function: str, points: Array, settings: dict[str, Any], *out: object) -> None:
        with options(settings) as chosen:
            call(function, self.handle, View.of(points), chosen, *out)

    def mean(self, points: Array, **settings: Any) -> Array:
        mean = self._room(len(points))
        self._at("gp_predict", points, settings, mean, None)
        return mean

    def predict(self, points: Array, **settings: Any) -> tuple[Array, Array]:
        """Return means and sds: vectors if y was one, or else points x outputs."""
        mean, sd = self._room(len(points)), self._room(len(points))
        self._at("gp_predict", points, settings, mean, sd)
        return mean, sd

    def interval(self, points: Array, **settings: Any) -> tuple[Array, Array, Array]:
        """Return the mean, and the two ends of its interval."""
        mean, sd, lower, upper = (self._room(len(points)) for _ in range(4))
        self._at("gp_predict_interval", points, settings, mean, sd, lower, upper)
        return mean, lower, upper

    def gradient(self, points: Array, **settings: Any) -> tuple[Array, Array]:
        """Return the means, and their gradients with an axis for the inputs in second place."""
        mean, slopes = self._room(len(points)), self._room(*points.shape)
        self._at("gp_predict_gradient", points, settings, mean, None, slopes, None)
        return mean, slopes

    def simulate(self, points: Array, count: int, **settings: Any) -> Array:
        """Return sample paths, with an axis for the paths in second place."""
        paths = self._room(len(points), count)
        with options(settings) as chosen:
            call("gp_simulate", self.handle, View.of(points), c_size_t(count), chosen, paths)
        return paths

    def describe(self) -> Report:
        return Report("gp_describe", self.handle, settings=None)

    def likelihood(self, **settings: Any) -> Report:
        return Report("gp_likelihood", self.handle, settings=settings)

    def leave_one_out(self, **settings: Any) -> Report:
        return Report("gp_leave_one_out", self.handle, settings=settings)

    def sensitivity(self, **settings: Any) -> Report:
        return Report("gp_sensitivity", self.handle, settings=settings)

    def propagate(self, **settings: Any) -> Report:
        return Report("gp_propagate", self.handle, settings=settings)

    def calibrate(self, x: ArrayLike, y: ArrayLike, **settings: Any) -> Report:
        return Report("gp_calibrate", self.handle, View.of(x), View.of(y), settings=settings)

    def suggestion(self, count: int, **settings: Any) -> Report:
        return Report("gp_suggest", self.handle, c_size_t(count), settings=settings)

    def suggest(self, count: int, **settings: Any) -> Array:
        return self.suggestion(count, **settings)["points"]

    def update(self, x: ArrayLike, y: ArrayLike, **settings: Any) -> "Model":
        with options(settings) as chosen:
            arguments = self.handle, View.of(x), View.of(y), chosen
            return Model("gp_update", *arguments, outputs=self.outputs)

    def save(self, path: Path) -> None:
        call("gp_save", self.handle, str(path))


def fit(x: ArrayLike, y: ArrayLike, **settings: Any) -> Model:
    with options(settings) as chosen:
        return Model("gp_fit", View.of(x), View.of(y), chosen, outputs=np.shape(y)[1:])


def design(count: int, inputs: int, **settings: Any) -> Array:
    return Report("gp_design", c_size_t(count), c_size_t(inputs), settings=settings)["points"]

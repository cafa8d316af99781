"""Keywords, forwarded to the library by their type; progress; and Ctrl-C."""

from __future__ import annotations

import ctypes
import numbers
import sys
import time
from collections.abc import Callable, Generator, Mapping
from ctypes import c_double, c_int, c_int64
from typing import Any

import numpy as np

from ._distributions import keyed, parameters
from ._library import Handle, InputError, Matrix, c_strings, call, library
from ._tables import Table, listed, place

_CALLBACK = ctypes.CFUNCTYPE(c_int, c_double)
_QUIET_SECONDS = 2


def _relay(
    report: Callable[[float], object], thrown: list[BaseException]
) -> Generator[int, float, None]:
    """The progress callback, which keeps any exception and cancels the call.

    Python runs a pending signal's handler as the callback starts. In a function that would be
    before its `try`, and ctypes would drop the KeyboardInterrupt. A generator resumes inside it.
    """
    try:
        while True:
            report((yield 0))
    except GeneratorExit:
        return
    except BaseException as exception:
        thrown.append(exception)
    while True:
        yield 1


class Options(Handle):
    """The gp_options of one call, for a `with` block that throws again what its callback caught.

    `x` and `y` have the names and levels of the call's tables, and `model` those of its model.
    """

    def __init__(
        self,
        given: Mapping[str, Any],
        x: Table | None = None,
        y: Table | None = None,
        model: Table | None = None,
    ) -> None:
        super().__init__("gp_options_free", library.gp_options_new())
        self._thrown: list[BaseException] = []
        for name, table in (("input_names", x), ("output_names", y)):
            if table and table.names:
                self._set(name, table.names)
        for column, levels in enumerate(x.levels if x else ()):
            if levels:
                call("gp_options_set_levels", self, column, *c_strings(levels))
        for name, value in given.items():
            if value is None or name == "progress":
                continue
            if name == "inputs" and model:
                self._set_distributions(value, model)
            elif name == "groups" and model:
                self._set_groups(value, model)
            else:
                self._set(name, value)
        self._watch(given.get("progress"))

    def _set(self, name: str, value: Any) -> None:
        if isinstance(value, (numbers.Integral, np.bool_)) and abs(int(value)) < 2**63:
            return call("gp_options_set_int", self, name, c_int64(int(value)))
        items = [] if getattr(value, "dtype", object) == np.float64 else listed(value)
        if items and np.ndim(value) < 2 and all(isinstance(item, str) for item in items):
            return call("gp_options_set_strings", self, name, *c_strings(items))
        try:
            array = np.asarray(value, float)
            array = array if array.ndim == 2 else array.reshape(*array.shape or (1,), 1)
            view = Matrix.of(array)
        except (TypeError, ValueError, OverflowError):
            message = f"{name} cannot be this {type(value).__name__}: options are numbers, names"
            raise InputError(f"{message}, or vectors or matrices of them", "option") from None
        call("gp_options_set_matrix", self, name, view)

    def _set_distributions(self, inputs: Any, model: Table) -> None:
        for key, law in keyed(inputs):
            k = place(model.names, key, "input")
            kind, values = parameters(law, model.names[k], model.levels[k])
            call("gp_options_set_distribution", self, k, kind, values, values.size)

    def _set_groups(self, groups: Any, model: Table) -> None:
        if not isinstance(groups, Mapping):
            raise InputError('groups must be a dict, as in {"shape": ["a", "b"]}', "option")
        for name, members in groups.items():
            places = np.array(
                [place(model.names, key, "input") for key in listed(members)], np.uintp
            )
            call("gp_options_add_group", self, str(name), places, places.size)

    def _watch(self, progress: Any) -> None:
        if progress is None:
            progress = hasattr(sys, "ps1")
        if not callable(progress):
            progress = _Counter() if progress else float
        self._progress = progress
        relay = _relay(progress, self._thrown)
        next(relay)
        self._callback = _CALLBACK(relay.send)
        call("gp_options_set_progress", self, self._callback, None)

    def __enter__(self) -> Options:
        return self

    def __exit__(self, *_: object) -> None:
        if isinstance(self._progress, _Counter) and self._progress.shown:
            print("\r" + " " * len("gpemu: 100%"), end="\r", file=sys.stderr, flush=True)
        if self._thrown:
            raise self._thrown.pop() from None


class _Counter:
    """Shows the progress of a long call."""

    def __init__(self) -> None:
        self.start, self.shown = time.monotonic(), ""

    def __call__(self, fraction: float) -> None:
        text = f"\rgpemu: {fraction:4.0%}"
        if text != self.shown and time.monotonic() - self.start > _QUIET_SECONDS:
            self.shown = text
            print(text, end="", file=sys.stderr, flush=True)

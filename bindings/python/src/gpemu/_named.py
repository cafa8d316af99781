"""Options whose values are labelled by inputs or outputs, laid out as the library takes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._library import InputError
from ._tables import listed, named_columns, place, table

Names = Sequence[str]


def laid_out(name: str, value: Any, inputs: Names, outputs: Names) -> Any:
    """The value of the option `name`. One that has no labels is left as it is."""
    if value is None:
        return None
    if name == "gradients":
        return _gradients(value, inputs, outputs)
    if name == "input_constraints":
        return _constraints(value, inputs)
    if name == "correlation" and _is_labelled(value, inputs):
        matrix = np.eye(len(inputs))
        columns = [place(inputs, key, "input") for key in value.columns]
        is_labelled = any(isinstance(key, str) for key in value.index)
        rows = [place(inputs, key, "input") for key in value.index] if is_labelled else columns
        if sorted(rows) != sorted(set(columns)) or value.shape != (len(rows), len(rows)):
            raise InputError("correlation must have a row for each of its columns", "option")
        matrix[np.ix_(rows, columns)] = value
        return matrix
    if name == "directions" and isinstance(value, Mapping):
        return _filled_out(value, outputs, [0] * len(outputs), "output")
    if name == "output_bounds" and isinstance(value, Mapping):
        rows = _filled_out(value, outputs, [(None, None)] * len(outputs), "output")
        return [_ends(row) for row in rows]
    return in_order(name, value, (inputs, outputs))


def in_order(name: str, value: Any, axes: Sequence[Names]) -> Any:
    """A dict, Series or data frame that names all the inputs or all the outputs, in their order."""
    if hasattr(value, "loc"):
        for axis, labels in enumerate(value.axes):
            given = [str(label) for label in labels]
            for names in axes:
                if sorted(names) == sorted(given):
                    value = value.take([given.index(name) for name in names], axis=axis)
                    given = list(names)
    elif isinstance(value, Mapping):
        for names in axes:
            if set(names) == set(value):
                return [value[name] for name in names]
        raise InputError(f"{name} must name every input or every output, not {[*value]}", "option")
    return value


def _is_labelled(value: Any, inputs: Names) -> bool:
    return any(key in inputs for key in getattr(value, "columns", ()))


def _filled_out(given: Any, names: Names, defaults: list[Any], what: str) -> list[Any]:
    own = {place(names, key, what): value for key, value in given.items()}
    return [own.get(k, default) for k, default in enumerate(defaults)]


def _ends(bounds: Any) -> list[Any]:
    """None is no bound, as in scipy.optimize."""
    ends = listed(bounds)
    if len(ends) != 2:
        raise InputError(f"each of output_bounds is (low, high), not {bounds!r}", "option")
    return [far if end is None else end for end, far in zip(ends, (-np.inf, np.inf))]


def _constraints(value: Any, inputs: Names) -> Any:
    """Rows such as {"a": 1, "b": -1, "high": 0}, in which the other inputs have no part."""
    if _is_labelled(value, inputs):
        value = value.to_dict("records")
    rows = [value] if isinstance(value, Mapping) else value
    if not isinstance(rows, (list, tuple)):
        return value
    names, defaults = [*inputs, "low", "high"], [0.0] * len(inputs) + [-np.inf, np.inf]
    return [
        _filled_out(row, names, defaults, "input") if hasattr(row, "items") else row for row in rows
    ]


def _gradients(value: Any, inputs: Names, outputs: Names) -> Any:
    """Runs × inputs, with the outputs side by side. An input with no column is unknown."""
    if isinstance(value, Mapping) and value and set(value) == set(outputs):
        parts = (_gradients(value[name], inputs, ()) for name in outputs)
        return np.hstack([table(part, "gradients", inputs).values for part in parts])
    columns = dict(named_columns(value, len(inputs)) or ())
    if not columns.keys().isdisjoint(inputs):
        if not columns.keys() >= set(inputs):
            columns = dict(
                zip(inputs, _filled_out(columns, inputs, [np.nan] * len(inputs), "input"))
            )
        return table(columns, "gradients", inputs).values
    is_paged = getattr(value, "ndim", 0) == 3
    return value.reshape(len(value), -1, order="F") if is_paged else value

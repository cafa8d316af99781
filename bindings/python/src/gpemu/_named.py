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
    if name == "correlation":
        return _correlation(value, inputs)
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


def _by_input(value: Any, inputs: Names, width: int) -> dict[str, Any]:
    """The columns of a table that names some of the inputs, and nothing for any other value."""
    columns = dict(named_columns(value, width) or ())
    return {} if columns.keys().isdisjoint(inputs) else columns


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
    rows = value
    if not isinstance(value, (list, tuple)):
        if not (isinstance(value, Mapping) or _by_input(value, inputs, 2)):
            return value
        parts = table(dict(named_columns(value, 2) or ()), "input_constraints")
        rows = [dict(zip(parts.names, row)) for row in parts.values]
    names, defaults = [*inputs, "low", "high"], [0.0] * len(inputs) + [-np.inf, np.inf]
    return [
        _filled_out(row, names, defaults, "input") if hasattr(row, "items") else row for row in rows
    ]


def _correlation(value: Any, inputs: Names) -> Any:
    """Columns for some of the inputs. Rows without names are in the order of the columns."""
    named = _by_input(value, inputs, 0)
    if not named:
        return value
    given = table(named, "correlation").values
    columns = [place(inputs, key, "input") for key in named]
    labels = [key for key in (value.index if hasattr(value, "loc") else ()) if isinstance(key, str)]
    rows = [place(inputs, key, "input") for key in labels] or columns
    if sorted(rows) != sorted(columns) or len(given) != len(rows):
        raise InputError("correlation must have a row for each of its columns", "option")
    matrix = np.eye(len(inputs))
    matrix[np.ix_(rows, columns)] = given
    return matrix


def _gradients(value: Any, inputs: Names, outputs: Names) -> Any:
    """Runs × inputs, with the outputs side by side. An input with no column is unknown."""
    if isinstance(value, Mapping) and value and set(value) == set(outputs):
        parts = (_gradients(value[name], inputs, ()) for name in outputs)
        return np.hstack([table(part, "gradients", inputs).values for part in parts])
    if columns := _by_input(value, inputs, len(inputs)):
        if not columns.keys() >= set(inputs):
            columns = dict(
                zip(inputs, _filled_out(columns, inputs, [np.nan] * len(inputs), "input"))
            )
        return table(columns, "gradients", inputs).values
    if isinstance(value, Mapping):
        raise InputError(f"gradients must name inputs or all the outputs, not {[*value]}", "option")
    is_paged = getattr(value, "ndim", 0) == 3
    return value.reshape(len(value), -1, order="F") if is_paged else value

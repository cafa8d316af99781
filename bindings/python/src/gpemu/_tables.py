"""Data as users hold it, as a matrix with names and levels; and points on their way back."""

from __future__ import annotations

import enum
import numbers
import operator
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._library import Array, InputError

NUMBER = (numbers.Real, Decimal)
LEVEL = (str, bool, np.bool_, enum.Enum)
# The levels of a categorical column in the order of their codes: each name, and the user's value.
Levels = dict[str, Any]


class Table(NamedTuple):
    """Runs or points as the library takes them."""

    values: Array
    names: Sequence[str] = ()
    levels: Sequence[Levels] = ()
    is_point: bool = False


def listed(items: Any) -> list[Any]:
    is_one = isinstance(items, str) or not np.iterable(items)
    return [items] if is_one else list(items)


def place(names: Sequence[str], key: Any, what: str) -> int:
    """The place among `names` of a name, or of a number from 0."""
    if isinstance(key, numbers.Integral) and 0 <= int(key) < len(names):
        return int(key)
    if key not in names:
        raise InputError(f"there is no {what} {key!r}; there are: {', '.join(names)}")
    return names.index(key)


def whole(count: Any) -> int:
    if not 0 <= operator.index(count) < 2**63:
        raise InputError(f"the count is {count}, which is out of range")
    return int(count)


def has_default_names(names: Sequence[str]) -> bool:
    return list(names) == ["y"] or all(
        name in (f"x{k}", f"y{k}") for k, name in enumerate(names, 1)
    )


def level_name(cell: Any, known: Levels) -> str:
    """The level that a value stands for. 2 is "2" or "2.0", never a code; True is also "TRUE"."""
    if isinstance(cell, (str, enum.Enum)):
        return cell.name if isinstance(cell, enum.Enum) else str(cell)
    spellings = [str(cell)]
    if isinstance(cell, NUMBER) and float(cell).is_integer():
        spellings += [str(round(cell)), f"{round(cell)}.0"]
    if isinstance(cell, (*NUMBER, np.bool_)) and cell in (0, 1):
        word = str(bool(cell))
        spellings += [word, word.lower(), word.upper()]
    return next((name for name in spellings if name in known), spellings[0])


def _is_absent(cell: Any) -> bool:
    if isinstance(cell, (float, np.floating)):
        return bool(np.isnan(cell))
    return cell is None or type(cell).__name__ == "NAType"


def _array(values: Any) -> NDArray[Any]:
    """An array in which numbers have not been made into text, and masked values are absent."""
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload,no-any-return]
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"the rows must be alike: {error}") from None
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def _encode(
    column: Any, known: Levels, categorical: bool | None, label: str
) -> tuple[Array, Levels]:
    """A column's numbers, or its codes and levels. With `categorical` None, its type decides."""
    cells = np.atleast_1d(_array(column))
    if cells.ndim > 1 or cells.dtype.kind not in "biufO":
        raise InputError(f"{label} must hold one real number or level a row, not {cells.dtype}")
    if categorical is None and str(getattr(column, "dtype", "")) == "category":
        categorical = True
    if not categorical and cells.dtype.kind in ("iuf" if categorical is None else "biuf"):
        return cells.astype(float, copy=False), {}
    values = cells.tolist()
    try:
        distinct = dict.fromkeys(values, np.nan)
    except TypeError:
        raise InputError(f"{label} must hold one real number or level a row") from None
    present = [cell for cell in distinct if not _is_absent(cell)]
    allowed: Any = (*NUMBER, *LEVEL) if categorical else (*NUMBER, np.bool_)
    if categorical is None and present and isinstance(present[0], LEVEL):
        categorical, allowed = True, LEVEL
    for cell in present:
        if not isinstance(cell, allowed):
            row = next(row for row, other in enumerate(values) if other is cell)
            wanted = "the name of a level" if categorical else "a real number"
            raise InputError(f"row {row}, {label} is {cell!r}, which is not {wanted}")
    levels: Levels = {}
    if categorical:
        names = {cell: level_name(cell, known) for cell in present}
        new = {name: cell for cell, name in names.items() if name not in known}
        levels = {**known, **dict(sorted(new.items()))}
        codes = {name: float(code) for code, name in enumerate(levels)}
        distinct.update({cell: codes[name] for cell, name in names.items()})
    else:
        distinct.update({cell: float(cell) for cell in present})
    return np.fromiter(map(distinct.__getitem__, values), float, len(values)), levels


def named_columns(data: Any, width: int = 0) -> list[tuple[str, Any]] | None:
    """Each name with its column, if `data` has names. `width` is the number that are wanted."""
    if isinstance(data, Mapping) or (hasattr(data, "columns") and hasattr(data, "items")):
        return [(str(name), column) for name, column in data.items()]
    if hasattr(data, "columns"):
        return [(str(name), data[name]) for name in data.columns]
    if hasattr(data, "iloc"):
        # A pandas Series is a row if names index it, and otherwise a column.
        if width > 1 and all(isinstance(name, str) for name in data.index):
            return list(data.items())
        return [(data.name, data)] if width < 2 and isinstance(data.name, str) else None
    names = getattr(data, "_fields", None) or getattr(getattr(data, "dtype", None), "names", None)
    if names:
        return [
            (name, data[k if isinstance(data, tuple) else name]) for k, name in enumerate(names)
        ]
    if not (isinstance(data, (list, tuple)) and data and named_columns(data[0], 2)):
        return None
    rows = [dict(named_columns(row, 2) or ()) for row in data]
    for number, row in enumerate(rows):
        if row.keys() != rows[0].keys():
            raise InputError(f"row {number} has {list(row)}, but row 0 has {list(rows[0])}")
    return [(name, [row[name] for row in rows]) for name in rows[0]]


def _frame_of_numbers(data: Any, wanted: Sequence[str]) -> Array | None:
    """The quick way to the `wanted` columns of a pandas frame. None leaves it to `table`."""
    if not (hasattr(data, "iloc") and data.ndim == 2):
        return None
    places = {name: k for k, name in enumerate(data.columns.tolist())}
    if len(places) < data.shape[1] or not all(name in places for name in wanted):
        return None
    if len(places) > len(wanted):
        columns = [data[name].to_numpy() for name in wanted]
        return np.array(columns, float).T if all(c.dtype.kind in "iuf" for c in columns) else None
    # Such a frame is often one matrix already, with each column in one piece.
    held: Array = data.to_numpy()
    if held.dtype != float:
        return None
    return held if [*places] == [*wanted] else held.T[[places[name] for name in wanted]].T


def table(
    data: Any,
    what: str,
    wanted: Sequence[str] = (),
    known: Sequence[Levels] = (),
    categorical: Any = (),
) -> Table:
    """The table "x" or "y". After the fit, it has the `wanted` columns and their `known` levels.

    Levels that the model lacks get the next codes, for the library to add or to refuse.
    """
    data = list(data) if isinstance(data, Iterator) else data
    if wanted and not any(known) and (held := _frame_of_numbers(data, wanted)) is not None:
        return Table(held)
    named = (
        None
        if type(data) is np.ndarray and not data.dtype.names
        else named_columns(data, len(wanted))
    )
    if named is None:
        array = _array(data)
        if array.ndim > 2 or (
            array.ndim == 0 and not isinstance(data, (*NUMBER, *LEVEL, np.ndarray))
        ):
            raise InputError(
                f"{what} must be a matrix, a vector or a table, not this {type(data).__name__}"
            )
        is_point = array.ndim == 0 or (array.ndim == 1 and len(wanted) > 1 and array.size > 0)
        if array.ndim < 2:
            array = array.reshape((1, -1) if is_point else (array.size, max(len(wanted), 1)))
        if array.dtype.kind in "biuf" and not any(known) and not listed(categorical):
            return Table(array.astype(float, copy=False), is_point=is_point)
        names, columns = [], list(array.T)
    else:
        missing = sorted(set(wanted) - dict(named).keys())
        if missing and (len(missing) < len(wanted) or not has_default_names(wanted)):
            raise InputError(f"{what} has no column named '{missing[0]}'")
        if wanted and not missing:
            order = {name: k for k, name in enumerate(wanted)}
            named = sorted((one for one in named if one[0] in order), key=lambda one: order[one[0]])
        names, columns = [name for name, _ in named], [column for _, column in named]
        is_point = bool(columns) and not any(map(np.ndim, columns))

    labels = names or [f"{what}{k + 1}" for k in range(len(columns))]
    kinds: list[bool | None] = [None if what == "x" else False] * len(columns)
    if len(known) == len(columns):
        kinds = [bool(levels) for levels in known]
    else:
        known = [{}] * len(columns)
    for key in listed(categorical):
        kinds[place(labels, key, "input")] = True
    encoded = [
        _encode(column, known[k], kinds[k], f"column '{labels[k]}' of {what}")
        for k, column in enumerate(columns)
    ]
    # A single value fills its column.
    rows = {len(one[0]): labels[k] for k, one in enumerate(encoded) if np.ndim(columns[k])}
    if len(rows) > 1:
        lengths = ", ".join(f"'{name}' has {count}" for count, name in rows.items())
        raise InputError(f"the columns of {what} differ in their rows: {lengths}")
    values = np.empty((next(iter(rows), int(is_point)), len(columns)), order="F")
    for k, (column, _) in enumerate(encoded):
        values[:, k] = column
    return Table(values, names, [levels for _, levels in encoded], is_point)


def check_paired(x: Any, others: Mapping[str, Any]) -> None:
    """Refuse pandas data whose indexes show that the same runs are in different orders."""
    for name, other in others.items():
        if hasattr(x, "iloc") and hasattr(other, "iloc") and len(x) == len(other):
            own = x.index
            is_shuffled = not own.equals(other.index) and own.isin(other.index).all()
            # A Series that is one run has the names of columns for its index, in any order.
            if is_shuffled and own.is_unique and (x.ndim == 2 or name == "y"):
                raise InputError(
                    f"the indexes of x and {name} are in different orders: give "
                    f"{name}.loc[x.index] to pair the rows by index, or {name}.to_numpy() to pair "
                    "them by position"
                )


def split(data: Any, outputs: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and the named `outputs` of one table."""
    named = named_columns(data, 2)
    if named is None:
        raise InputError("the columns have no names, so give x and y apart")
    columns = dict(named)
    if len(columns) < len(named):
        raise InputError("two columns of the table have the same name")
    for name in outputs:
        place(list(columns), name, "column")
    y = {name: columns[name] for name in outputs}
    return {name: column for name, column in named if name not in y}, y


def without_fidelity(x: Any, options: dict[str, Any]) -> Any:
    """`x` without the column that the option `fidelity` names, which becomes the option's value."""
    name = options.get("fidelity")
    if isinstance(name, str):
        x, taken = split(x, [name])
        options["fidelity"] = taken[name]
    return x


def decode(values: Array, names: Sequence[str], levels: Sequence[Levels]) -> NDArray[Any]:
    """Points as a structured array, with levels in place of their codes."""
    fields = [(name, object if own else float) for name, own in zip(names, levels)]
    points = np.empty(len(values), fields)
    for name, own, column in zip(names, levels, values.T):
        points[name] = np.array([*own.values()], object)[column.astype(int)] if own else column
    return points

"""Results by name."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import Array, Entry, Handle, InputError, Matrix, c_strings, call, library
from ._options import Options
from ._tables import Levels, listed, place

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Entries that have a row for each of several things, even if there is only one.
_LISTS = (
    "mean", "sd", "observed", "standardized_error", "y", "fold", "member_weights", "probabilities",
    "quantiles", "quantiles_lower", "quantiles_upper", "worst_runs", "exploring", "feasibility",
    "failure_chance", "fidelities", "fidelity_runs",
)  # fmt: skip
_BANDS = ("prediction", "fitted", "measured")
# Counts and row numbers, which serve as indices only if they are integers.
_WHOLE = ("rows", "_count", "_counts", "_runs", "fidelities", "components", "fold", "index_base")


class Report(Mapping[str, Any]):
    """Results, read as attributes or as from a dict. `list(report)` names them.

    An entry is a list of strings or an array. An array has a column for each output, or is a
    vector if there is one output. A single row, such as `rmse`, loses that axis too.
    """

    __module__ = "gpemu"

    def __init__(self, function: str, *arguments: object) -> None:
        handle = Handle("gp_report_free").made_by(function, *arguments)
        self._strings: dict[str, list[str]] = {}
        self._arrays: dict[str, Array] = {}
        self._labels: dict[str, list[str]] = {}
        self._entries: dict[str, Any] = {}
        entry = Entry()
        for index in range(library.gp_report_count(handle)):
            call("gp_report_entry", handle, index, ctypes.byref(entry))
            name = entry.name.decode()
            if entry.is_array:
                self._arrays[name] = entry.array.copy()
                self._labels[name] = [
                    (own or b"").decode() for own in (entry.row_labels, entry.col_labels)
                ]
                self._entries[name] = self._shaped(name)
            else:
                texts = [text.decode() for text in entry.strings[: entry.string_count]]
                self._strings[name] = self._entries[name] = texts

    def _shaped(self, name: str) -> Any:
        values, (rows, cols) = self._arrays[name], self._labels[name]
        by_column = cols not in ("", "output_names", "component_names", "measured_names")
        is_list = (
            rows
            or by_column
            or name in _LISTS
            or name.endswith("_rows")
            or (name.startswith(_BANDS) and name != "prediction_neighbours")
        )
        if values.shape[1] == 1 and not by_column:
            values = values[:, 0]
        if name.endswith(_WHOLE) and np.isfinite(values).all():
            values = values.astype(int)
        if is_list or len(values) != 1:
            return values
        return values[0] if values.ndim == 2 else values.item()

    def _levels(self) -> list[Levels]:
        names = iter(self.levels)
        return [{name: name for _, name in zip(range(n), names)} for n in self.level_counts]

    # Mapping would compare the arrays, which has no single answer.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> Any:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._entries:
            raise AttributeError(f"the report has no '{name}'; it has: {', '.join(self)}")
        return self._entries[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        if "table" in self:
            return "".join(self.table).rstrip()
        if "help" in self:
            rows = zip(self.name, self.calls, self.type, self.default, self.help)
            return "\n".join("{} ({}): {}; default {}\n    {}".format(*row) for row in rows)
        lines = [*self.get("summary", ())]
        with np.printoptions(precision=5, threshold=60, edgeitems=2):
            for name, value in self.items():
                if name not in ("summary", "level_counts") and np.size(value):
                    shown = np.array2string(np.asarray(value), prefix=f"{name}: ")
                    lines.append(f"{name}: {shown}")
        return "\n".join(lines)

    def frame(self, first: str, /, *more: str) -> Any:
        """Arrays with the same rows, side by side in a pandas DataFrame that labels them.

        >>> model.sensitivity().frame("main", "total").loc["load"]
        """
        import pandas as pd

        parts = {}
        for name in (first, *more):
            place(list(self._arrays), name, "array")
            index, columns = (self._strings.get(axis) for axis in self._labels[name])
            parts[name] = pd.DataFrame(self._arrays[name], index, columns)
        joined = pd.concat(parts, axis=1)
        by_input = self._labels[first][1] in ("input_names", "inferred_names")
        if not by_input and all(part.shape[1] == 1 for part in parts.values()):
            return joined.droplevel(1, axis=1)
        return joined.droplevel(0, axis=1) if len(parts) == 1 else joined

    def plot(self, plot: str | None = None, *, ax: Any = None, **options: Any) -> Figure:
        """Draw the report with matplotlib, in a new figure or in `ax`, an Axes for each panel.

        `plot` picks another of its plots, such as "interactions" or "tail". `output` is a name or
        a number.
        """
        if options.get("output") is not None:
            keys = listed(options["output"])
            options["output"] = [
                self.output_names[place(self.output_names, k, "output")] for k in keys
            ]
        if "output_names" not in self:
            raise InputError("this report has no plot")
        kept = [Entry(name.encode(), 1, Matrix.of(values)) for name, values in self._arrays.items()]
        for name, texts in self._strings.items():
            kept.append(Entry(name.encode(), 0, Matrix(), None, None, *c_strings(texts)))
        with Options({"plot": plot, **options}) as chosen:
            figure = Report("gp_plot_entries", (Entry * len(kept))(*kept), len(kept), chosen)
        return figure._draw(ax)

    def _draw(self, ax: Any) -> Figure:
        from ._draw import draw

        return draw({**self._strings, **{k: v[:, 0] for k, v in self._arrays.items()}}, ax)


def options() -> Report:
    """The options: each `name`, the `calls` that take it, its `type`, `default` and `help`.

    Give them as keywords, where None leaves the default. Any call also takes `progress`: True or
    False to show the share that is done, which is shown at a prompt by default; or a function of
    that share, which cancels the call by raising.
    """
    return Report("gp_options_list")

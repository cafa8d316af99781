"""Draws the library's figures with matplotlib. The manual's page on plots lays them out."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ._library import InputError

_PANEL_INCHES = (4.2, 3.2)
_MOST_LEVEL_CHARACTERS = 45


def _plain(text: str) -> str:
    return text.replace("$", r"\$")


def _draw_layer(ax: Axes, figure: dict[str, Any], layer: int, key: int) -> Any:
    """Draw one layer, and return what stands for it in a legend. `key` is the axis of colours."""
    marks = figure["mark_layer"] == layer
    x, y, x2, y2, value = (figure[part][marks] for part in ("x", "y", "x2", "y2", "value"))
    kind, colour = figure["layer_kind"][layer], figure["layer_colour"][layer]
    style: dict[str, Any] = {"color": colour, "zorder": 1 + layer / len(figure["layer_kind"])}
    formats = {"line": "-", "dashes": "--", "points": ".", "crosses": "x"}
    if kind in formats:
        return ax.plot(x, y, formats[kind], **style)[0]
    if kind == "band":
        return ax.fill_between(x, y, y2, linewidth=0, **style)
    if kind == "segments":
        gaps = np.full_like(x, np.nan)
        return ax.plot(
            np.ravel([x, x2, gaps], "F"), np.ravel([y, y2, gaps], "F"), linewidth=1, **style
        )[0]
    if kind == "boxes":
        return ax.bar(x, y2 - y, x2 - x, y, align="edge", **style)
    if kind in ("text", "labels"):
        gap, side = ("", "center") if kind == "text" else (" ", "left")
        for across, up, number in zip(x, y, value):
            if np.isfinite(across + up):
                text = gap + _plain(figure["text"][int(number)])
                ax.text(across, up, text, ha=side, va="center", size="small", **style)
        return None
    grid = [part.reshape(-1, len(set(x))) for part in (x, y, value)]
    shades = LinearSegmentedColormap.from_list("", ["white", colour])
    low, high = figure["axis_low"][key], figure["axis_high"][key]
    mesh = ax.pcolormesh(*grid, cmap=shades, vmin=low, vmax=high, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=_plain(figure["axis_label"][key]))
    if kind == "contours" and np.nanmin(value) < np.nanmax(value):
        ax.clabel(ax.contour(*grid, colors="black", linewidths=0.6, zorder=1), fontsize="small")
    return None


def _draw_panel(ax: Axes, figure: dict[str, Any], panel: int) -> None:
    legend = []
    for layer in np.flatnonzero(figure["layer_panel"] == panel).tolist():
        drawn, label = _draw_layer(ax, figure, layer, 3 * panel + 2), figure["layer_label"][layer]
        if label:
            legend.append((drawn, _plain(label)))
    for k, (side, axis) in enumerate((("x", ax.xaxis), ("y", ax.yaxis)), 3 * panel):
        if figure["axis_log"][k]:
            ax.set(**{f"{side}scale": "log"})
        names = [
            _plain(name) for name, own in zip(figure["tick_name"], figure["tick_axis"]) if own == k
        ]
        if names:
            upright = side == "x" and len(names) * max(map(len, names)) > _MOST_LEVEL_CHARACTERS
            axis.set_ticks(range(1, len(names) + 1), names, rotation=90 * upright)
        ax.set(**{f"{side}lim": (figure["axis_low"][k], figure["axis_high"][k])})
        axis.set_label_text(_plain(figure["axis_label"][k]))
    ax.set_title(_plain(figure["panel_title"][panel]))
    if legend:
        ax.legend(*zip(*legend), fontsize="small")


def draw(figure: dict[str, Any], ax: Any) -> Figure:
    count, notes = len(figure["panel_title"]), _plain("\n".join(figure["notes"]))
    small: dict[str, Any] = {"size": "small", "color": "0.3"}
    if ax is None:
        columns = int(figure["columns"][0])
        rows = -(-count // columns)
        size = np.maximum(
            np.multiply(_PANEL_INCHES, (columns, rows)), plt.rcParams["figure.figsize"]
        )
        page = plt.figure(figsize=tuple(size), layout="constrained")
        panels = [page.add_subplot(rows, columns, k + 1) for k in range(count)]
        page.supxlabel(notes, **small)
    else:
        panels = list(np.ravel(ax))
        if len(panels) < count:
            raise InputError(f"the plot has {count} panels, so ax must hold as many Axes")
        under = panels[0].xaxis.label
        panels[0].annotate(notes, (0.5, -0.3), xycoords=under, ha="center", va="top", **small)
    for panel in range(count):
        _draw_panel(panels[panel], figure, panel)
    return panels[0].figure  # type: ignore[return-value]

"""Multiply each size of each call by ten, and set the growth of its time beside its algorithm's.

A cell has the ratio of the times, the ratio of the algorithm's leading term in brackets, and the
megabytes that the larger call takes, from 10. A star marks a time that grows over 1.5 times as
much as that term. Kernels are products and curves have 8 components, so that the fit's choices
change little with the size. It needs Linux with glibc.
"""

import argparse
import ctypes
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import gpemu
import numpy as np
from harness import figure, peak_memory, print_table, timed
from simulators import Array, chain, pulse

AXES = "runs", "inputs", "outputs", "points", "samples"
LIBC = ctypes.CDLL(None)
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def uniform(rows: int, inputs: int, seed: int) -> Array:
    return np.random.default_rng(seed).random((rows, inputs))


@dataclass(frozen=True)
class Runs:
    """Unrelated outputs, or a curve if there are many."""

    x: Array
    outputs: int

    @cached_property
    def y(self) -> Array:
        if self.outputs > 10:
            return pulse(self.x, self.outputs)
        return np.column_stack([chain(self.x) + k * self.x[:, 0] ** 2 for k in range(self.outputs)])

    def fit(self) -> gpemu.Model:
        size = 8 if self.outputs > 10 else 0
        return gpemu.fit(self.x, self.y, transform="none", kernel_form="product", components=size)

    @cached_property
    def model(self) -> gpemu.Model:
        return self.fit()


@cache
def runs_of(runs: int, inputs: int, outputs: int) -> Runs:
    return Runs(uniform(runs, inputs, seed=1), outputs)


@dataclass(frozen=True)
class Case:
    runs: int
    inputs: int
    outputs: int
    points: int
    samples: int

    @property
    def data(self) -> Runs:
        return runs_of(self.runs, self.inputs, self.outputs)

    @property
    def model(self) -> gpemu.Model:
        return self.data.model

    @cached_property
    def x(self) -> Array:
        return uniform(self.points, self.inputs, seed=0)

    @property
    def correlation(self) -> Array:
        places = np.arange(self.inputs)
        return np.asarray(0.5 ** np.abs(places - places[:, None]))

    @property
    def tail(self) -> dict[str, Any]:
        return {"threshold": np.quantile(self.data.y[:, 0], 0.98), "output": 0}


def slice_figure(case: Case, **options: Any) -> object:
    """The figure's report, without matplotlib's time to draw it."""
    return case.model._report("gp_plot_slice", options)


# Each call has the power of each of AXES in its leading term, or "-" if it has no such size.
Calls = dict[str, tuple[str, Callable[[Case], object]]]
SHARED: Calls = {
    "Fit": ("321--", lambda c: c.data.fit()),
    "Means": ("1111-", lambda c: c.model(c.x)),
    "Intervals": ("2111-", lambda c: c.model.predict_interval(c.x)),
    "Paths": ("21131", lambda c: c.model.simulate(c.x[: c.points // 20], c.samples // 20)),
    "Leave-one-out": ("311--", lambda c: c.model.leave_one_out()),
    "Indices": ("211--", lambda c: c.model.sensitivity()),
    "Intervals of indices": ("311--", lambda c: c.model.sensitivity(intervals=True)),
    "Effects": ("211--", lambda c: c.model.effects()),
    "Suggest": ("2212-", lambda c: c.model.suggest(c.points // 100)),
    "Print": ("111--", lambda c: repr(c.model.describe())),
    "Save and load": ("311--", lambda c: gpemu.from_bytes(c.model.to_bytes())),
}
APART: Calls = {
    "Design": ("21---", lambda c: gpemu.design(c.runs, c.inputs)),
    "Plot contours": ("110--", lambda c: slice_figure(c, along=[0, 1])),
    "Cross-validate": ("321--", lambda c: c.model.cross_validate(2)),
    "Propagate": ("211-1", lambda c: c.model.propagate(samples=c.samples)),
    "Propagate a tail": ("210-1", lambda c: c.model.propagate(samples=c.samples, **c.tail)),
    "Suggest for a tail": (
        "2202-",
        lambda c: c.model.suggest(c.points // 2000, goal="probability", **c.tail),
    ),
    "Dependent indices": (
        "121-1",
        lambda c: c.model.sensitivity(correlation=c.correlation, samples=c.samples),
    ),
    "Dependent effects": (
        "121-1",
        lambda c: c.model.effects(correlation=c.correlation, samples=c.samples // 8),
    ),
}
CURVES: Calls = {
    "Plot a curve": ("211--", lambda c: slice_figure(c, plot="curve")),
    "Propagate one output": ("210-1", lambda c: c.model.propagate(samples=c.samples, output=0)),
}
# Samples are rounded up to a power of two, so ten times these is 8 times the work.
GROUPS = {
    "apart": (Case(runs=200, inputs=5, outputs=1, points=2000, samples=3200), SHARED | APART),
    "curves": (Case(runs=80, inputs=4, outputs=4000, points=200, samples=1600), SHARED | CURVES),
}


def measure(call: Callable[[Case], object], case: Case) -> tuple[float, float]:
    """Return the seconds and the megabytes of a call."""
    case.model.predict(case.x[:1])  # A model makes its factors when they are first needed.
    LIBC.malloc_trim(0)
    memory = peak_memory(lambda: call(case))
    return timed(lambda: call(case), 0.05)[0], memory / 1e6


def growth(base: Case, powers: str, call: Callable[[Case], object]) -> list[object]:
    """Return the milliseconds at the base, and a cell for each axis."""
    usual, _ = measure(call, base)

    def cell(axis: str, expected: int) -> str:
        seconds, memory = measure(call, replace(base, **{axis: 10 * getattr(base, axis)}))
        star = " *" if seconds > 1.5 * expected * usual else ""
        size = f", {memory:.0f} MB" if memory >= 10 else ""
        return f"{figure(seconds / usual)} ({expected:,}){size}{star}"

    pairs = zip(AXES, powers, strict=True)
    return [1e3 * usual, *(None if p == "-" else cell(axis, 10 ** int(p)) for axis, p in pairs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--calls", nargs="+", help="rows of the tables; all by default")
    args = parser.parse_args()
    # Otherwise only the larger sizes would wait for fresh pages, and so seem to grow faster.
    LIBC.mallopt(M_MMAP_MAX, 0)
    LIBC.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    for base, calls in map(GROUPS.__getitem__, args.groups):
        rows = [
            [name, *growth(base, *calls[name])] for name in calls if name in (args.calls or calls)
        ]
        title = ", ".join(f"{axis} {getattr(base, axis):,}" for axis in AXES)
        print_table(f"From {title}", ["Call", "ms", *(f"10 × {axis}" for axis in AXES)], rows)


if __name__ == "__main__":
    main()

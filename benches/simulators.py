"""Standard test simulators, and the Latin hypercubes on which the benchmarks run them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Simulator:
    """A function of a runs x inputs array, and the (low, high) range of each input."""

    run: Callable[[Array], Array]
    ranges: list[tuple[float, float]]

    @property
    def inputs(self) -> int:
        return len(self.ranges)

    @property
    def low(self) -> Array:
        return np.array([low for low, _ in self.ranges], dtype=float)

    @property
    def high(self) -> Array:
        return np.array([high for _, high in self.ranges], dtype=float)

    def to_unit(self, x: Array) -> Array:
        """Map natural units to the unit cube."""
        return (x - self.low) / (self.high - self.low)

    def sample(self, runs: int, seed: int) -> tuple[Array, Array]:
        """Return a Latin hypercube in natural units and its outputs. Seed 0 is for test points."""
        # Unlike Generator, RandomState gives the same stream in every NumPy version.
        stream = np.random.RandomState(seed)
        x = np.empty((runs, self.inputs))
        for k, (low, high) in enumerate(self.ranges):
            cells = stream.permutation(runs)
            x[:, k] = low + (cells + stream.rand(runs)) / runs * (high - low)
        return x, self.run(x)


def relative_error(predicted: Array, truth: Array) -> float:
    """Return the root mean square error over the sd of the truth."""
    return float(np.sqrt(np.mean((predicted - truth) ** 2) / np.var(truth)))


def ishigami(x: Array) -> Array:
    """Ishigami and Homma's function, with a = 7 and b = 0.1."""
    return np.asarray((1 + 0.1 * x[:, 2] ** 4) * np.sin(x[:, 0]) + 7 * np.sin(x[:, 1]) ** 2)


def borehole(x: Array) -> Array:
    """The flow of water through a borehole between two aquifers."""
    radius, reach, upper, upper_head, lower, lower_head, length, conductivity = x.T
    resistance = np.log(reach / radius) * (1 / upper + 1 / lower)
    resistance += 2 * length / (radius**2 * conductivity)
    return np.asarray(2 * np.pi * (upper_head - lower_head) / resistance)


def piston(x: Array) -> Array:
    """The time of one cycle of a piston."""
    mass, area, volume, spring, pressure, ambient, filling = x.T
    gas = pressure * volume * ambient / filling
    force = pressure * area + 19.62 * mass - spring * volume / area
    swept = area * (np.sqrt(force**2 + 4 * spring * gas) - force) / (2 * spring)
    return np.asarray(2 * np.pi * np.sqrt(mass / (spring + gas * (area / swept) ** 2)))


def wing_weight(x: Array) -> Array:
    """The weight of a light aircraft's wing."""
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x.T
    cosine = np.cos(np.deg2rad(sweep))
    planform = area**0.758 * (aspect / cosine**2) ** 0.6 * taper**0.04
    loading = fuel**0.0035 * pressure**0.006 * (load * gross) ** 0.49
    return np.asarray(0.036 * planform * loading / (100 * thickness / cosine) ** 0.3 + area * paint)


def robot_arm(x: Array) -> Array:
    """The reach of an arm of four segments, from their angles and lengths."""
    return np.asarray(np.abs(np.sum(x[:, 4:] * np.exp(1j * x[:, :4].cumsum(axis=1)), axis=1)))


def sobol_g(x: Array) -> Array:
    """Sobol's g function: kinked, and with all but four inputs nearly inert."""
    damping = np.full(x.shape[1], 99.0)
    damping[:4] = 0, 1, 4.5, 9
    return np.asarray(np.prod(1 + (np.abs(4 * x - 2) - 1) / (1 + damping), axis=1))


def chain(x: Array) -> Array:
    """A damped wave and links between neighbouring inputs, for any number of inputs from two."""
    weights = 1 / np.arange(1, x.shape[1] + 1)
    wave = np.exp(-(x @ weights**2)) * np.cos(2 * np.pi * (x[:, 0] + x[:, 1] / 2))
    return np.asarray(wave + (x * np.roll(x, -1, axis=1) / (1 + x)) @ weights)


def pulse(x: Array, outputs: int) -> Array:
    """A curve for each run: a pulse on a decay, for any number of inputs from three."""
    time = np.linspace(0, 1, outputs)
    peak = np.exp(-(((time - 0.4 - 0.2 * x[:, :1]) / (0.2 + 0.1 * x[:, 1:2])) ** 2))
    return np.asarray(peak + chain(x)[:, None] * np.exp(-(1 + x[:, 2:3]) * time) / 4)


# fmt: off
SIMULATORS = {
    "ishigami": Simulator(ishigami, 3 * [(-np.pi, np.pi)]),
    "borehole": Simulator(borehole, [
        (0.05, 0.15), (100, 50_000), (63_070, 115_600), (990, 1110),
        (63.1, 116), (700, 820), (1120, 1680), (9855, 12_045),
    ]),
    "piston": Simulator(piston, [
        (30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000),
        (90_000, 110_000), (290, 296), (340, 360),
    ]),
    "wing_weight": Simulator(wing_weight, [
        (150, 200), (220, 300), (6, 10), (-10, 10), (16, 45),
        (0.5, 1), (0.08, 0.18), (2.5, 6), (1700, 2500), (0.025, 0.08),
    ]),
    "robot_arm": Simulator(robot_arm, 4 * [(0.0, 2 * np.pi)] + 4 * [(0.0, 1.0)]),
    "sobol_g": Simulator(sobol_g, 20 * [(0.0, 1.0)]),
}
# fmt: on

"""Simulators with coarse versions, and the designs on which the benchmarks run them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from simulators import SIMULATORS, Array, Simulator


@dataclass(frozen=True)
class Pair:
    """A fine simulator, its coarse version, and the runs to make of each."""

    fine: Simulator
    coarse: Callable[[Array], Array]
    counts: tuple[int, int]
    nested: bool = True
    noise: float = 0.0
    """The sd of the noise on the coarse runs, over that of their values."""

    def runs(self, seed: int) -> tuple[Array, Array, Array, Array]:
        """Return x and y of the coarse runs, and then of the fine ones."""
        low = self.fine.sample(self.counts[0], seed)[0]
        high = self.fine.sample(self.counts[1], 1000 + seed)[0]
        if self.nested:
            free, units = list(range(len(low))), self.fine.to_unit(low)
            for i, point in enumerate(self.fine.to_unit(high)):
                high[i] = low[free.pop(int(((units[free] - point) ** 2).sum(axis=1).argmin()))]
        y = self.coarse(low)
        y = y + self.noise * y.std() * np.random.RandomState(seed).randn(len(y))
        return low, y, high, self.fine.run(high)


def published() -> dict[str, Pair]:
    """Return the pairs of mf2, with 15 d coarse and max(3 d, 5) nested fine runs."""
    import mf2

    pairs = {}
    for one in mf2.bi_fidelity_functions:
        fine = Simulator(one.high, list(zip(one.l_bound, one.u_bound, strict=True)))
        pairs[one.name] = Pair(fine, one.low, (15 * fine.inputs, max(3 * fine.inputs, 5)))
    return pairs


def pendulum(steps: int) -> Callable[[Array], Array]:
    """Return the angle of a damped pendulum after 3 s, by so many semi-implicit Euler steps."""

    def run(x: Array) -> Array:
        angle, speed = x[:, 0].copy(), np.zeros(len(x))
        for _ in range(steps):
            speed -= 3 / steps * (x[:, 1] * np.sin(angle) + x[:, 2] * speed)
            angle += 3 / steps * speed
        return angle

    return run


def fin(cells: int) -> Callable[[Array], Array]:
    """Return the heat that a tapered fin loses, by so many finite volumes."""

    def run(x: Array) -> Array:
        loss, taper, tip, length = x.T
        conductance = tip * (1 - taper)
        for cell in reversed(range(cells)):
            conductance = conductance + loss * length / cells
            conductance /= 1 + conductance * length / cells / (1 - taper * (cell + 0.5) / cells)
        return np.asarray(conductance)

    return run


def own() -> dict[str, Pair]:
    """Return pairs that are not nested, are noisy, are not linear or have three fine runs."""
    swing = Simulator(pendulum(1000), [(0.2, 2.5), (2, 10), (0.1, 1)])
    cooler = Simulator(fin(500), [(1, 20), (0, 0.8), (0, 2), (0.5, 2)])
    piston, wing = SIMULATORS["piston"], SIMULATORS["wing_weight"]

    def wave(x: Array) -> Array:
        return np.asarray(np.sin(8 * np.pi * x[:, 0]))

    def ripple(x: Array) -> Array:
        return np.asarray(np.sin(5 * x[:, 0]) * np.cos(4 * x[:, 1]) + x[:, 0])

    squared = Simulator(lambda x: (x[:, 0] - np.sqrt(2)) * wave(x) ** 2, [(0, 1)])
    saturated = Simulator(lambda x: np.tanh(2 * ripple(x)), 2 * [(0.0, 1.0)])
    return {
        "pendulum": Pair(swing, pendulum(20), (60, 9)),
        "pendulum, not nested": Pair(swing, pendulum(20), (45, 12), nested=False),
        "pendulum, 3 fine runs": Pair(swing, pendulum(40), (60, 3)),
        "fin": Pair(cooler, fin(4), (60, 8)),
        "fin, noisy": Pair(cooler, fin(8), (80, 10), nested=False, noise=0.05),
        "squared wave": Pair(squared, wave, (50, 14)),
        "saturation": Pair(saturated, ripple, (40, 12), nested=False),
        "piston": Pair(piston, lambda x: piston.run(x * [1, 1.1, 1, 0.8, 1, 1, 1]), (105, 14)),
        "wing": Pair(wing, lambda x: wing.run(x) - x[:, 0] * x[:, 9], (100, 6), nested=False),
    }


def useless() -> dict[str, Pair]:
    """Return pairs whose coarse version is unrelated, is noise, or is right in half the region."""
    pairs = {}
    for name, count in ("borehole", 24), ("piston", 14), ("ishigami", 40), ("wing_weight", 50):
        fine = SIMULATORS[name]

        def unrelated(x: Array, fine: Simulator = fine) -> Array:
            return np.asarray(np.sin(5 * fine.to_unit(x)[:, 1:3]).prod(axis=1))

        def misleading(x: Array, fine: Simulator = fine) -> Array:
            y = fine.run(x)
            return np.asarray((y - y.mean()) * np.tanh(8 * fine.to_unit(x)[:, 1] - 4))

        counts = 15 * fine.inputs + count, count
        pairs[f"{name}, unrelated"] = Pair(fine, unrelated, counts)
        pairs[f"{name}, noise"] = Pair(fine, unrelated, counts, noise=10)
        pairs[f"{name}, misleading"] = Pair(fine, misleading, counts, nested=False)
    return pairs

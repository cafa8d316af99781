"""Design problems with known answers. Objectives come first; a constraint holds at 0 or less."""

from dataclasses import dataclass

import numpy as np
from simulators import Array, Simulator


@dataclass(frozen=True)
class Problem:
    """A simulator, its first runs, the most that may be added, and the best that can be had.

    With a `reference` point, it has an objective for each coordinate and `best` is a hypervolume.
    """

    simulator: Simulator
    first: int
    most: int
    best: float
    reference: tuple[float, ...] = ()

    def run(self, x: Array) -> Array:
        return self.simulator.run(x).reshape(len(x), -1)

    def start(self, seed: int) -> tuple[Array, Array]:
        x = self.simulator.sample(self.first, seed)[0]
        return x, self.run(x)


def g24(x: Array) -> Array:
    a, b = x.T
    first = -2 * a**4 + 8 * a**3 - 8 * a**2 + b - 2
    return np.column_stack([-a - b, first, -4 * a**4 + 32 * a**3 - 88 * a**2 + 96 * a + b - 36])


def gramacy(x: Array) -> Array:
    a, b = x.T
    wave = 1.5 - a - 2 * b - 0.5 * np.sin(2 * np.pi * (a**2 - 2 * b))
    return np.column_stack([a + b, wave, a**2 + b**2 - 1.5])


def speed_reducer(x: Array) -> Array:
    """Golinski's gearbox: its weight, and eleven limits on stress, deflection and shape."""
    b, m, z, l1, l2, d1, d2 = x.T
    weight = 0.7854 * b * m**2 * (3.3333 * z**2 + 14.9334 * z - 43.0934)
    weight += -1.508 * b * (d1**2 + d2**2) + 7.4777 * (d1**3 + d2**3)
    weight += 0.7854 * (l1 * d1**2 + l2 * d2**2)
    ratios = [
        27 / (b * m**2 * z),
        397.5 / (b * m**2 * z**2),
        1.93 * l1**3 / (m * z * d1**4),
        1.93 * l2**3 / (m * z * d2**4),
        np.sqrt((745 * l1 / (m * z)) ** 2 + 16.9e6) / (110 * d1**3),
        np.sqrt((745 * l2 / (m * z)) ** 2 + 157.5e6) / (85 * d2**3),
        m * z / 40,
        5 * m / b,
        b / (12 * m),
        (1.5 * d1 + 1.9) / l1,
        (1.1 * d2 + 1.9) / l2,
    ]
    return np.column_stack([weight, *(ratio - 1 for ratio in ratios)])


def branin(x: Array) -> Array:
    a, b = x.T
    valley = b - 5.1 / (4 * np.pi**2) * a**2 + 5 / np.pi * a - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10)


def camel(x: Array) -> Array:
    """The six-hump camel."""
    a, b = x.T
    return np.asarray((4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2)


def goldstein_price(x: Array) -> Array:
    a, b = x.T
    first = 19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2
    second = 18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2
    return np.asarray((1 + (a + b + 1) ** 2 * first) * (30 + (2 * a - 3 * b) ** 2 * second))


def wells(x: Array, rates: list[list[float]], centres: list[list[float]]) -> Array:
    distances = np.sum(np.array(rates) * (x[:, np.newaxis] - np.array(centres) / 1e4) ** 2, axis=2)
    return np.asarray(-np.exp(-distances) @ [1, 1.2, 3, 3.2])


def hartmann3(x: Array) -> Array:
    centres: list[list[float]] = [
        [3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828],
    ]  # fmt: skip
    return wells(x, [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]], centres)


def hartmann6(x: Array) -> Array:
    rates = [
        [10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14],
    ]  # fmt: skip
    centres: list[list[float]] = [
        [1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381],
    ]  # fmt: skip
    return wells(x, rates, centres)


def michalewicz(x: Array) -> Array:
    ranks = np.arange(1, x.shape[1] + 1)
    return np.asarray(-np.sum(np.sin(x) * np.sin(ranks * x**2 / np.pi) ** 20, axis=1))


def styblinski_tang(x: Array) -> Array:
    return np.asarray(np.sum(x**4 - 16 * x**2 + 5 * x, axis=1) / 2)


def trid(x: Array) -> Array:
    return np.asarray(np.sum((x - 1) ** 2, axis=1) - np.sum(x[:, 1:] * x[:, :-1], axis=1))


def branin_currin(x: Array) -> Array:
    a, b = x.T
    ratio = (2300 * a**3 + 1900 * a**2 + 2092 * a + 60) / (100 * a**3 + 500 * a**2 + 4 * a + 20)
    currin = (1 - np.exp(-0.5 / np.maximum(b, 1e-300))) * ratio
    return np.column_stack([branin(15 * x - [5, 0]), currin])


def branin_currin_in_a_disc(x: Array) -> Array:
    return np.column_stack([branin_currin(x), np.sum((15 * x - 7.5) ** 2, axis=1) - 50])


def dtlz2(x: Array) -> Array:
    """Three objectives, whose front is an eighth of the unit sphere."""
    radius, (a, b) = 1 + np.sum((x[:, 2:] - 0.5) ** 2, axis=1), np.pi / 2 * x[:, :2].T
    sphere = np.column_stack([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)])
    return np.asarray(radius[:, np.newaxis] * sphere)


def crashing_branin(x: Array) -> Array:
    """Branin's function, tilted so that its left minimum is best. A fifth of the region, from 0.03
    of its width beside that minimum, gives NaN."""
    u = (x - [-5, 0]) / 15
    crashes = (u[:, 0] > 0.15) & (u[:, 1] > 0.6) & (u[:, 0] < 0.65)
    return np.where(crashes, np.nan, branin(x) + 5 * u[:, 0])


def cube(inputs: int, low: float = 0, high: float = 1) -> list[tuple[float, float]]:
    return inputs * [(low, high)]


GEARBOX = [(2.6, 3.6), (0.7, 0.8), (17, 28), (7.3, 8.3), (7.8, 8.3), (2.9, 3.9), (5, 5.5)]
MINIMA = {
    "g24": Problem(Simulator(g24, [(0, 3), (0, 4)]), 10, 40, -5.5080),
    "gramacy": Problem(Simulator(gramacy, cube(2)), 10, 40, 0.5998),
    "speed_reducer": Problem(Simulator(speed_reducer, GEARBOX), 21, 30, 2996.3482),
    "branin": Problem(Simulator(branin, [(-5, 10), (0, 15)]), 10, 40, 0.397887),
    "camel": Problem(Simulator(camel, [(-3, 3), (-2, 2)]), 10, 50, -1.0316285),
    "goldstein_price": Problem(Simulator(goldstein_price, cube(2, -2, 2)), 10, 50, 3),
    "hartmann3": Problem(Simulator(hartmann3, cube(3)), 15, 40, -3.8627798),
    # The search was developed without these.
    "michalewicz2": Problem(Simulator(michalewicz, cube(2, 0, np.pi)), 10, 40, -1.8013034),
    "styblinski_tang3": Problem(Simulator(styblinski_tang, cube(3, -5, 5)), 15, 50, -117.498497),
    "hartmann6": Problem(Simulator(hartmann6, cube(6)), 30, 50, -3.322368),
    "trid10": Problem(Simulator(trid, cube(10, -100, 100)), 50, 40, -210),
}
FRONTS = {
    "branin_currin": Problem(Simulator(branin_currin, cube(2)), 10, 30, 59.3601, (18, 6)),
    "branin_currin_disc": Problem(
        Simulator(branin_currin_in_a_disc, cube(2)), 10, 30, 608.4004, (80, 12)
    ),
    "dtlz2": Problem(Simulator(dtlz2, cube(4)), 10, 30, 1.1**3 - np.pi / 6, (1.1, 1.1, 1.1)),
}
CRASHING = Problem(Simulator(crashing_branin, [(-5, 10), (0, 15)]), 10, 30, 1.011570)

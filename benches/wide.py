"""Simulators with uniform, normal and log-normal inputs, on which the default fit was tuned."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri
from simulators import Array

Quantile = Callable[[Array], Array]


def uniform(low: float = 0, high: float = 1) -> Quantile:
    return lambda u: low + (high - low) * u


def normal(mean: float = 0, sd: float = 1) -> Quantile:
    return lambda u: mean + sd * ndtri(u)


def log_normal(median: float, log_sd: float) -> Quantile:
    return lambda u: median * np.exp(log_sd * ndtri(u))


def log_uniform(low: float, high: float) -> Quantile:
    return lambda u: low * (high / low) ** u


@dataclass(frozen=True)
class Problem:
    run: Callable[..., Any]
    laws: list[Quantile]
    noise: float = 0  # as a share of the output's sd

    def at(self, unit: Array, seed: int = 0) -> tuple[Array, Array]:
        """Return the inputs at some quantiles, and the output of each row."""
        x = np.column_stack([law(u) for law, u in zip(self.laws, unit.T, strict=True)])
        y = self.run(*x.T)
        return x, y + self.noise * y.std() * np.random.default_rng(seed).normal(size=len(y))

    def sample(self, runs: int, seed: int) -> tuple[Array, Array]:
        """Return a Latin hypercube, and its outputs."""
        rng = np.random.default_rng([seed, runs])
        unit = np.column_stack([rng.permutation(runs) + rng.random(runs) for _ in self.laws])
        return self.at(unit / runs, seed)


def ridge(shape: Callable[[Array], Array], *weights: float) -> Callable[..., Any]:
    return lambda *x: shape(np.array(weights) @ np.array(x))


U, N, L = uniform(), normal(), log_normal
sin, cos, exp, sqrt, log = np.sin, np.cos, np.exp, np.sqrt, np.log

PROBLEMS = {
    "ring": Problem(lambda t: exp(-3 * t) * cos(9 * t), [U]),
    "knee": Problem(lambda x: np.logaddexp(0, 15 * (x - 0.6)), [U]),
    "cubic": Problem(lambda x: x**3 - 2 * x, [N]),
    "saturate": Problem(lambda s: s / (0.02 + s), [log_uniform(1e-4, 1)]),
    "chirp": Problem(lambda x: (1 + x) * sin(14 * x**2), [U]),
    "wave": Problem(lambda a, b: sin(4 * a) + b**2, [U] * 2),
    "hill": Problem(lambda a, b: 1 / (1 + 9 * (a - 0.4) ** 2 + 5 * (b - 0.7) ** 2), [U] * 2),
    "bumps": Problem(
        lambda a, b: (
            exp(-12 * ((a - 0.3) ** 2 + (b - 0.3) ** 2))
            + 0.6 * exp(-30 * ((a - 0.8) ** 2 + (b - 0.6) ** 2))
            + 0.1 * a
        ),
        [U] * 2,
    ),
    "cone": Problem(lambda a, b: np.hypot(a - 0.45, b - 0.6), [U] * 2),
    "front": Problem(lambda a, b: np.tanh(7 * (b - a**2 - 0.2)), [U] * 2),
    "valley": Problem(lambda a, b: 20 * (b - a**2) ** 2 + (1 - a) ** 2, [uniform(-2, 2)] * 2),
    "parabola": Problem(lambda a, b: 3 - (a + b) / 1.4 + 0.2 * (a - b) ** 2, [N] * 2),
    "quartic": Problem(lambda a, b: a**4 + 2 * b**4 - a * b - 20, [normal(2, 1)] * 2),
    "branches": Problem(
        lambda a, b: np.minimum.reduce([3 + 0.2 * a**2 - b, 4 - a + b, 3.5 + a]), [N] * 2
    ),
    "saddle": Problem(lambda a, b: 3 - a * b, [N] * 2),
    "wall": Problem(lambda a, b: 300 + (900 + 300 * a) * exp(-((b / 0.3) ** 2)) + 40 * a, [U] * 2),
    "edge": Problem(lambda a, b: 1 + a + exp(9 * (b - 1)) * (6 + 3 * sin(3 * a)), [U] * 2),
    "pole": Problem(lambda a, b: (1 + 0.5 * b) / (1.08 - a), [U] * 2),
    "stress": Problem(lambda r, f: r - f / 314, [L(300, 0.1), normal(75000, 5000)]),
    "friction": Problem(
        lambda re, e: 0.25 / np.log10(e / 3.7 + 5.74 / re**0.9) ** 2,
        [log_uniform(4e3, 1e8), log_uniform(1e-6, 0.05)],
    ),
    "logged": Problem(lambda a, b: sin(log(a) / 2.3) + b**2, [log_uniform(1e-4, 1), U]),
    "rational": Problem(
        lambda a, b: (1 - exp(-0.5 / (b + 0.02))) * (1 + 20 * a**2) / (1 + 9 * a**3 + a), [U] * 2
    ),
    "crests": Problem(
        lambda a, b: sin(2.5 * a) + 2 - (a**2 + 4) * (b - 1) / 20, [normal(1.5, 1), normal(2.5, 1)]
    ),
    "growth": Problem(lambda a, b, c: exp(8 * a + 4 * b * c - 6), [U] * 3),
    "corner": Problem(ridge(lambda t: (1 + t) ** -4.0, 0.9, 0.6, 0.3), [U] * 3),
    "arrhenius": Problem(
        lambda k, e, t: 1 - exp(-k * exp(e * (1 / 500 - 1 / t))),
        [L(1, 0.7), normal(6000, 500), uniform(450, 550)],
    ),
    "ripples": Problem(lambda a, b, c: sin(3 * a) + sin(4 * b + 1) * (1 + c**2) + a * b, [U] * 3),
    "creases": Problem(
        lambda a, b, c: (abs(3 * a - 1) + 0.5) * (abs(2 * b - 1.2) + 1) * (c + 2), [U] * 3
    ),
    "tent": Problem(
        lambda a, b, c: exp(-2 * abs(a - 0.4) - 1.5 * abs(b - 0.6) - abs(c - 0.5)), [U] * 3
    ),
    "step": Problem(lambda a, b, c: (a > 0.6) + b + 0.5 * sin(3 * c), [U] * 3),
    "trough": Problem(
        lambda a, b, c: 4 * (a - 2 + 6 * b - 6 * b**2) ** 2 + 9 * sqrt(c + 1) * (2 * c - 1) ** 2,
        [U] * 3,
    ),
    "margin": Problem(lambda y, z, m: y * z - m, [L(40, 0.125), L(50, 0.05), normal(1000, 200)]),
    "norm": Problem(lambda a, b, c: sqrt(a**2 + 2 * b**2 + 0.5 * c**2), [normal(1, 1)] * 3),
    "noisy": Problem(lambda a, b, c: sin(5 * a) + b * c, [U] * 3, 0.15),
    "plane": Problem(ridge(lambda t: t, 1, 2, -0.5, 3), [N] * 4),
    "swell": Problem(ridge(lambda t: cos(1 + t), 3, 2.2, 1.5, 2.6), [U] * 4),
    "beam": Problem(
        lambda p, s, e, h: 5 * p * s**4 / (32 * e * h**3),
        [L(1, 0.2), L(5, 0.02), L(3e4, 0.15), L(0.3, 0.05)],
    ),
    "buckling": Problem(
        lambda e, d, s, f: e * d**4 / s**2 - f, [L(200, 0.05), L(2, 0.08), L(3, 0.03), L(200, 0.3)]
    ),
    "bell": Problem(lambda *x: exp(-((np.array(x).T - 0.45) ** 2) @ [6, 4, 3, 2]), [U] * 4),
    "ratio": Problem(lambda a, b, c, d: a * b / (c + d) + sqrt(a), [L(1, 0.5)] * 4),
    "ringing": Problem(
        lambda t, a, b, c: (1 + a) * exp(-2 * (0.2 + b) * t) * sin((5 + 4 * c) * t + a), [U] * 4
    ),
    "series": Problem(
        lambda a, b, c, d: np.maximum(a + b**2, 1.2 * c + 0.7 * d) + 0.2 * a, [U] * 4
    ),
    "flood": Problem(
        lambda q, k, z, w: z + (q / (k * w * sqrt((55 - z) / 5000))) ** 0.6 - 55.5,
        [L(1100, 0.5), L(30, 0.25), uniform(49, 51), uniform(295, 305)],
    ),
    "mixed": Problem(
        lambda a, b, c, d, e: 8 * sin(3 * a * b) + 15 * (c - 0.4) ** 2 + 6 * d + 3 * e, [U] * 5
    ),
    "shaft": Problem(
        lambda s, d, f, t, m: s - 10 / d**3 * np.hypot(f * m, t),
        [uniform(70, 80), normal(3.9, 0.05), L(15, 0.25), normal(25, 3.5), normal(4, 0.1)],
    ),
    "peaks": Problem(lambda *x: np.prod(1 / (0.5 + (np.array(x) - 0.4) ** 2), axis=0), [U] * 5),
    "sigmoid": Problem(ridge(lambda t: 1 / (1 + exp(-t)), 1, -0.8, 0.6, 0.5, 0.3), [N] * 5),
    "sums": Problem(
        lambda *x: sum((-1) ** k * np.prod(x[: k + 1], axis=0) for k in range(6)), [U] * 6
    ),
    "spring": Problem(
        lambda m, a, b, r, f, t: 3 * r - abs(2 * f / (a + b) * sin(sqrt((a + b) / m) * t / 2)),
        [
            normal(1, 0.05),
            normal(1, 0.1),
            normal(0.1, 0.01),
            normal(0.5, 0.05),
            normal(1, 0.2),
            normal(1, 0.2),
        ],
    ),
    "divider": Problem(
        lambda a, b, c, d, e, g: (12 * b / (a + b) + 0.7) * g * (e + 9) / (g * (e + 9) + c) + c / d,
        [
            uniform(50, 150),
            uniform(25, 70),
            uniform(0.5, 3),
            uniform(1.2, 2.5),
            uniform(0.25, 1.2),
            uniform(50, 300),
        ],
    ),
    "frame": Problem(
        ridge(lambda t: t, 1, 2, 2, 1, -5, -5), [L(120, 0.1)] * 4 + [L(50, 0.2), L(40, 0.2)]
    ),
    "noisy_power": Problem(
        lambda a, b, c, d, e, f: 3 + a**2 * sqrt(b) / c + 0.3 * d, [uniform(0.5, 2)] * 6, 0.05
    ),
    "two_ridges": Problem(
        lambda *x: (
            sin(np.array([1, 1, 0.5, 0, 1, 0.3]) @ np.array(x))
            + (np.array([0, 1, -1, 0.6, 0, -0.5]) @ np.array(x)) ** 2
        ),
        [U] * 6,
    ),
    "mode": Problem(
        lambda a, b, c, d, e, f, g: sqrt(a / b) * e / np.hypot(1 - c * b / (a * d), 0.3 * f) + g,
        [L(1, 0.1)] * 2 + [L(0.6, 0.15), L(1, 0.1), L(1, 0.1), L(1, 0.4), L(1, 0.1)],
    ),
    "forcing": Problem(
        lambda *x: -np.prod(np.array(x) ** np.array([1, 1, 2, 2, 1, 1, 1, 1])[:, None], axis=0),
        [L(1, s) for s in (0.14, 0.1, 0.15, 0.1, 0.25, 0.3, 0.4, 0.4)],
    ),
    "roots": Problem(lambda *x: np.prod(np.array(x) ** (1 / 8), axis=0), [U] * 8),
    "fading": Problem(
        lambda *x: sum(sin(3 * v + k) / 2**k for k, v in enumerate(x)) + x[0] * x[2], [U] * 10
    ),
    "sparse": Problem(lambda *x: exp(x[0] * x[1]) + sin(4 * x[2]) + 0.2 * x[3], [U] * 10),
    "trig": Problem(
        lambda *x: sum(
            sin(v) * (k % 3) + 0.3 * v * x[k - 1] + cos(v) * k / 9 for k, v in enumerate(x)
        ),
        [N] * 12,
    ),
    "screen": Problem(
        lambda *x: (
            5 * x[11] / (1 + x[0])
            + 5 * (x[3] - x[15]) ** 2
            + 30 * x[14] ** 3
            - 4 * x[14]
            + x[4]
            + 0.05 * sum(x[5:11])
        ),
        [uniform(-0.5, 0.5)] * 16,
    ),
}


def cases(seeds: range) -> Iterator[tuple[str, Array, Array, Array, Array]]:
    """Yield a name, runs and test runs, at 6 and at 20 runs for each input."""
    for name, problem in PROBLEMS.items():
        test = problem.sample(500, 0)
        for each in (6, 20):
            for seed in seeds:
                yield f"{name}_{each}", *problem.sample(each * len(problem.laws), seed), *test

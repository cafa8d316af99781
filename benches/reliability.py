"""Failure probabilities: the runs they take, their intervals' coverage, and their speed.

Usage: reliability.py runs|akmcs|coverage [PROBLEM...], or reliability.py speed
It needs otbenchmark with openturns==1.24, and scikit-learn.
"""

import re
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gpemu
import numpy as np
import openturns as ot
import otbenchmark
from simulators import Array
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

NUMBERS = (8, 14, 22, 25, 28, 31, 35, 38, 53, 54, 75, 107, 111)
# The package's own values of these are off.
CORRECTED = {"RP54": 9.906e-4, "RP107": 2.8665e-7, "RP111": 8.035e-7}
MOST_RUNS = 150
# An estimate has arrived once it is within 5% for so many runs in a row.
STEADY = 5


@dataclass
class Problem:
    """A margin that fails at or below 0."""

    name: str
    function: Any
    law: Any
    truth: float
    threshold: float = 0.0
    sign: float = 1.0

    def margin(self, x: Array) -> Array:
        values: Array = np.array(self.function(x)).ravel()
        return self.sign * (values - self.threshold)

    @property
    def distributions(self) -> list[tuple[str, list[float]]]:
        found = []
        for k in range(self.law.getDimension()):
            marginal = self.law.getMarginal(k)
            kind = re.findall("LogNormal|Normal|Uniform|Gumbel|Exponential", repr(marginal))[0]
            mean, sd = marginal.getMean()[0], marginal.getStandardDeviation()[0]
            if kind == "LogNormal":
                square = np.log1p((sd / mean) ** 2)
                found.append(("log_normal", [np.log(mean) - square / 2, np.sqrt(square)]))
            elif kind == "Gumbel":
                scale = sd * np.sqrt(6) / np.pi
                found.append(("gumbel", [mean - np.euler_gamma * scale, scale]))
            elif kind == "Exponential":
                found.append(("exponential", [1 / mean]))
            else:
                found.append((kind.lower(), list(marginal.getParameter())))
        return found

    def start(self, seed: int, count: int = 0) -> Array:
        inputs = self.law.getDimension()
        count = count or max(12, 2 * inputs)
        return gpemu.design(count, self.distributions, seed=seed)


def problems() -> Iterator[Problem]:
    for k, truth in ((7, 2.222795e-3), (6, 4.457331e-3)):
        bowl = "3 + 0.1 * (a - b)^2 - abs(a + b) / sqrt(2)"
        formula = f"min({bowl}, {k} / sqrt(2) - abs(a - b))"
        yield Problem(f"four{k}", ot.SymbolicFunction(["a", "b"], [formula]), ot.Normal(2), truth)
    for number in NUMBERS:
        name, own = f"RP{number}", getattr(otbenchmark, f"ReliabilityProblem{number}")()
        event = own.getEvent()
        law, sign = event.getAntecedent().getDistribution(), 1 if event.getOperator()(0, 1) else -1
        truth = CORRECTED.get(name, own.getProbability())
        yield Problem(name, event.getFunction(), law, truth, event.getThreshold(), sign)


def with_gpemu(problem: Problem, x: Array) -> Iterator[tuple[float, bool]]:
    """Yield the estimate over the truth, and whether the method would stop, after each run."""
    model = gpemu.fit(x, problem.margin(x))
    settings = {"goal": "probability", "threshold": 0.0, "inputs": problem.distributions}
    while True:
        report = model.suggest(1, **settings)
        yield report.below / problem.truth, bool(report.settled)
        model = model.update(report["points"], problem.margin(report["points"]))


def with_akmcs(problem: Problem, x: Array) -> Iterator[tuple[float, bool]]:
    """AK-MCS is judged against its own population's failures, so sampling costs it nothing."""
    population = np.array(problem.law.getSample(max(10_000, int(100 / problem.truth))))
    truth = np.mean(problem.margin(population) <= 0)
    centre, scale = population.mean(axis=0), population.std(axis=0)
    kernel = ConstantKernel(1.0, (1e-3, 1e6)) * RBF(np.ones(x.shape[1]), (1e-2, 1e3))
    while True:
        peer = GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True)
        peer.fit((x - centre) / scale, problem.margin(x))
        mean, sd = peer.predict((population - centre) / scale, return_std=True)
        u = np.abs(mean) / np.maximum(sd, 1e-300)
        yield float(np.mean(mean <= 0) / truth), bool(u.min() >= 2)
        x = np.vstack([x, population[u.argmin()]])


def runs(method: Any, names: list[str]) -> None:
    for problem in problems():
        out_of_reach = method is with_akmcs and problem.truth < 5e-4
        if out_of_reach or (names and problem.name not in names):
            continue
        x, streak, arrived, stop = problem.start(1), 0, 0, ""
        for count, (ratio, stops) in enumerate(method(problem, x), len(x)):
            streak = streak + 1 if abs(ratio - 1) <= 0.05 else 0
            arrived = arrived or (count - STEADY + 1 if streak == STEADY else 0)
            stop = stop or (f"stops at {count} with {ratio:.3f} of the truth" if stops else "")
            if (arrived and stop) or count == MOST_RUNS:
                break
        print(problem.name, f"within 5% at {arrived or None};", stop, f"; last {ratio:.3f}")


def coverage(names: list[str]) -> None:
    """Over designs, the share of 90% intervals that hold a probability, and two quantiles."""
    shares = []
    for problem in problems():
        if problem.truth < 5e-4 or (names and problem.name not in names):
            continue
        points = ot.LowDiscrepancyExperiment(ot.SobolSequence(), problem.law, 1 << 20).generate()
        values = problem.margin(np.array(points))
        quantiles, held = np.quantile(values, [0.05, 0.5]), []
        for seed in range(10):
            x = problem.start(seed, min(60, (8 + 2 * seed) * problem.law.getDimension()))
            report = gpemu.fit(x, problem.margin(x)).propagate(
                inputs=problem.distributions,
                threshold=0.0,
                probabilities=[0.05, 0.5],
                seed=seed,
            )
            lower, upper = (
                np.append(report["below" + end], report["quantiles" + end])
                for end in ("_lower", "_upper")
            )
            truths = np.append(problem.truth, quantiles)
            held.append((lower <= truths) & (truths <= upper))
        shares.append(np.mean(held, axis=0))
        print(problem.name, shares[-1])
    print("probability, 5% quantile, median:", np.mean(shares, axis=0))


def speed() -> None:
    """A probability of 1e-5 with a coefficient of variation of 2%, from a model of 100 runs."""
    inputs, laws = 4, [("normal", [0.0, 1.0])] * 4
    x = gpemu.design(100, [("uniform", [-5.0, 5.0])] * inputs)
    y = np.sinh((4.264891 - x.sum(axis=1) / 2) / 4)
    model, estimates, start = gpemu.fit(x, y), [], time.perf_counter()
    for seed in range(20):
        estimates.append(model.propagate(inputs=laws, threshold=0.0, seed=seed)["below"])
    ours, mean = (time.perf_counter() - start) / 20, np.mean(estimates)
    print(f"gpemu: {ours:.3f} s for {mean:.3e}, varying by {np.std(estimates) / mean:.1%}")

    basis = ot.ConstantBasisFactory(inputs).build()
    kriging = ot.KrigingAlgorithm(x, y[:, None], ot.SquaredExponential([5.0] * inputs), basis)
    kriging.run()
    source = ot.RandomVector(ot.Normal(inputs))
    output = ot.CompositeRandomVector(kriging.getResult().getMetaModel(), source)
    peer = ot.SubsetSampling(ot.ThresholdEvent(output, ot.Less(), 0.0))
    peer.setBlockSize(1000)
    peer.setMaximumOuterSampling(300)
    start = time.perf_counter()
    peer.run()
    theirs, result = time.perf_counter() - start, peer.getResult()
    found, variation = result.getProbabilityEstimate(), result.getCoefficientOfVariation()
    print(f"OpenTURNS: {theirs:.1f} s for {found:.3e}, varying by {variation:.1%}")
    print(f"ratio {theirs / ours:.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] in {"runs", "akmcs"}:
        runs(with_gpemu if sys.argv[1] == "runs" else with_akmcs, sys.argv[2:])
    elif sys.argv[1] == "coverage":
        coverage(sys.argv[2:])
    else:
        speed()

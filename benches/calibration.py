"""Calibration: the coverage of its intervals, real data, and its speed beside two peers.

Usage: calibration.py [--trials N] [--data FOLDER] [--peers] [coverage | bias | speed | data] ...

FOLDER holds spotweld, flyer_plate, flyer_plate_field and cu_flyer. The peers need emcee,
scikit-learn and surmise.
"""

import argparse
import contextlib
import io
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import gpemu
import numpy as np
from harness import print_table
from simulators import Array

from curves import epidemic, oscillator

NOTHING = np.empty((0, 0))
Row = list[object]


@dataclass
class Case:
    """A simulator on the unit cube. If it has `settings`, its first input is set."""

    name: str
    simulate: Callable[[Array], Array]
    unknown: int
    runs: int
    sd: float
    settings: Array | None = None
    repeats: int = 1
    is_curve: bool = False

    @cached_property
    def table(self) -> tuple[Array, Array]:
        x = gpemu.design(self.runs, self.unknown + (self.settings is not None), seed=1)
        return x, self.simulate(x)

    @cached_property
    def model(self) -> gpemu.Model:
        x, y = self.table
        grid: dict[str, Any] = {"output_grid": np.arange(y.shape[1])} if self.is_curve else {}
        return gpemu.fit(x, y, **grid)

    def at(self, truth: Array, settings: Array | None) -> Array:
        if settings is None:
            return self.simulate(truth[None])
        return self.simulate(np.column_stack([settings, np.tile(truth, (len(settings), 1))]))

    def measure(self, real: Array, random: np.random.Generator) -> Array:
        rows = np.repeat(real, self.repeats, axis=0)
        return rows + self.sd * random.normal(size=rows.shape)

    def calibrate(self, y: Array, **options: Any) -> gpemu.Report:
        options["distributions"] = [("uniform", (0, 1))] * self.table[0].shape[1]
        options.setdefault("samples", 1000)
        if self.settings is None:
            return self.model.calibrate(NOTHING, y, **options)
        x = np.repeat(self.settings, self.repeats)
        return self.model.calibrate(x, y, input_names=["x1"], **options)


def cooling(x: Array) -> Array:
    """Return the temperature of a body at a time, given its start, its rate and the room's."""
    when, start, rate, room = x.T
    return np.array((room + (2 + start - room) * np.exp(-(1 + 3 * rate) * when))[:, None])


def sensors(x: Array, count: int = 6) -> Array:
    """Return some gently bent mixtures of all the inputs."""
    inputs = x.shape[1]
    first, second = np.random.default_rng(inputs).normal(size=(2, inputs, count))
    a, b = ((x - 0.5) @ weights * 2 / np.sqrt(inputs) for weights in (first, second))
    return np.array(a + 0.3 * np.sin(2 * b) + 0.2 * a * b)


CASES = [
    Case("Cooling at 12 times, twice", cooling, 3, 40, 0.03, np.linspace(0.02, 0.98, 12), 2),
    Case("Six sensors, four times", sensors, 4, 50, 0.03, repeats=4),
    Case("Epidemic", epidemic, 3, 60, 0.005, is_curve=True),
    Case("Epidemic, measured closely", epidemic, 3, 60, 0.0002, is_curve=True),
]
TIMED = [
    Case("Oscillator: 4 inputs, 200 times", oscillator, 4, 100, 0.05, is_curve=True),
    Case("8 inputs, 8 sensors", lambda x: sensors(x, 8), 8, 100, 0.1),
    Case("12 inputs, 12 sensors", lambda x: sensors(x, 12), 12, 100, 0.1),
]


def inside(report: gpemu.Report, name: str, truth: Array) -> Array:
    lower, upper = (report[f"{name}_{end}"].reshape(truth.shape) for end in ("lower", "upper"))
    return np.array((lower <= truth) & (truth <= upper))


def percent(shares: list[Any]) -> str:
    return f"{100 * np.mean(shares):.0f}%"


def coverage(case: Case, trials: int) -> Row:
    """Draw true inputs from the prior. Odd trials are given the error, and even ones are not."""
    random, held, added, warned = np.random.default_rng(0), [], [], []
    for trial in range(trials):
        truth = random.random(case.unknown)
        y = case.measure(case.at(truth, case.settings), random)
        found = case.calibrate(y, seed=trial, **({"measurement_sd": case.sd} if trial % 2 else {}))
        held.append(inside(found, "posterior", truth))
        added.append(found["discrepancy"])
        warned.append(any("converged" in w or "nothing" in w for w in found.strings("warnings")))
    each = ", ".join(percent(list(column)) for column in np.transpose(held))
    halves = percent(held[1::2]), percent(held[::2])
    return [case.name, percent(held), each, *halves, percent(added), percent(warned)]


def bias(case: Case, trials: int) -> Row:
    """Add a random wave of a tenth to a third of the outputs' sd to the real system."""
    random, added = np.random.default_rng(1), []
    held: dict[str, list[float]] = {"auto": [], "none": []}
    points = None if case.settings is None else np.linspace(0, 1, 9)
    size, outputs = np.sqrt(case.table[1].var(axis=0).mean()), case.table[1].shape[1]
    along = np.linspace(0, 1, outputs) if case.is_curve else 100 * random.random(outputs)
    for trial in range(trials):
        truth, height = random.random(case.unknown), size * random.uniform(0.1, 0.33) * np.sqrt(2)
        speed, phase = random.uniform(3, 9), random.uniform(0, 7)
        real = [
            case.at(truth, at)
            + height * np.sin(speed * (along + (0 if at is None else at[:, None])) + phase)
            for at in (case.settings, points)
        ]
        options: dict[str, Any] = {} if points is None else {"points": points}
        options |= {"measurement_sd": case.sd} if trial % 2 else {}
        y = case.measure(real[0], random)
        for choice in ("none", "auto") if trial < trials // 5 else ("auto",):
            found = case.calibrate(y, seed=trial, discrepancy=choice, **options)
            held[choice].append(inside(found, "prediction", real[1]).mean())
        added.append(found["discrepancy"])
    return [case.name, percent(held["auto"]), percent(added), percent(held["none"])]


def own_speed(case: Case, y: Array, samples: int, seeds: int) -> tuple[float, float]:
    """Return the seconds for so many draws, and their worth from the scatter of their means."""
    times, means, variances = [], [], []
    for seed in range(seeds):
        start = time.perf_counter()
        draws = case.calibrate(y, measurement_sd=case.sd, samples=samples, seed=seed)["draws"]
        times.append(time.perf_counter() - start)
        means.append(draws.mean(axis=0))
        variances.append(draws.var(axis=0))
    worth = 1 / np.mean(np.var(means, axis=0, ddof=1) / np.mean(variances, axis=0))
    return float(np.median(times)), float(min(samples, worth))


def worth_of_chains(chains: Array) -> float:
    """Return the independent draws in the second half of steps x walkers x inputs."""
    from emcee.autocorr import integrated_time

    kept = chains[len(chains) // 2 :]
    return float(kept.shape[0] * kept.shape[1] / np.mean(integrated_time(kept, tol=0)))


def emcee_speed(case: Case, y: Array, steps: int = 4000) -> float:
    """Sample with all the walkers predicted at once, by a process for each principal component."""
    import emcee
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel

    x, runs = case.table
    _, values, shapes = np.linalg.svd(runs - runs.mean(axis=0), full_matrices=False)
    shapes = shapes[: 1 + np.searchsorted(np.cumsum(values**2), 0.9999 * np.sum(values**2))]
    kernel = ConstantKernel() * RBF(np.ones(case.unknown))
    scores = (runs - runs.mean(axis=0)) @ shapes.T
    fits = [GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True) for _ in shapes]
    fits = [fit.fit(x, score) for fit, score in zip(fits, scores.T, strict=True)]
    measured = shapes @ (y[0] - runs.mean(axis=0))

    def log_posterior(points: Array) -> Array:
        mean, sd = np.transpose([fit.predict(points, return_std=True) for fit in fits], (1, 2, 0))
        variance = sd**2 + case.sd**2
        value = -0.5 * ((mean - measured) ** 2 / variance + np.log(variance)).sum(axis=1)
        return np.where(((points >= 0) & (points <= 1)).all(axis=1), value, -np.inf)

    start, pool = time.perf_counter(), np.random.default_rng(0).random((2000, case.unknown))
    sampler = emcee.EnsembleSampler(64, case.unknown, log_posterior, vectorize=True)
    sampler.run_mcmc(pool[np.argsort(-log_posterior(pool))[:64]], steps)
    return worth_of_chains(sampler.get_chain()) / (time.perf_counter() - start)


def surmise_speed(case: Case, y: Array, method: str, draws: int = 3000) -> float:
    """Sample with PCGP and Metropolis-Hastings, the one sampler that is not marked as research."""
    import surmise
    from surmise.calibration import calibrator
    from surmise.emulation import emulator

    class Prior:
        @staticmethod
        def lpdf(theta: Array) -> Array:
            return np.where(((theta >= 0) & (theta <= 1)).all(axis=1), 0.0, -np.inf)[:, None]

        @staticmethod
        def rnd(count: int) -> Array:
            return random.random((count, case.unknown))

    random, (x, runs) = np.random.default_rng(0), case.table
    surmise.set_RNG(random)
    places = np.arange(runs.shape[1], dtype=float)[:, None]
    fitted = emulator(x=places, theta=x, f=runs.T, method="PCGP")
    # The steps are given the posterior's own scale, which a user would have to find by trial.
    near = case.calibrate(y, measurement_sd=case.sd)["draws"]
    step = 2.4 / np.sqrt(case.unknown * np.diag(np.linalg.inv(np.cov(near.T))))
    args = {"sampler": "metropolis_hastings", "nSamples": draws, "theta0": near[:1]}
    args |= {"stepType": "normal", "stepParam": step, "nBurnSamples": 100, "verbose": False}
    start = time.perf_counter()
    variances = np.full(y.size, case.sd**2)
    found = calibrator(
        emu=fitted, y=y[0], x=places, thetaprior=Prior, yvar=variances, method=method, args=args
    )
    seconds = time.perf_counter() - start
    return 2 * worth_of_chains(found.info["thetarnd"][:, None]) / seconds


def speed(case: Case, peers: bool) -> Row:
    random = np.random.default_rng(2)
    y = case.measure(case.at(random.uniform(0.2, 0.8, case.unknown), None), random)
    case.calibrate(y)
    found = [own_speed(case, y, *size) for size in ((1000, 3), (2000, 8))]
    row: Row = [case.name, found[0][0], *(worth / seconds for seconds, worth in found[1:])]
    if not peers:
        return [*row, None, None]
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        rates = [surmise_speed(case, y, name) for name in ("directbayes", "directbayeswoodbury")]
        return [*row, emcee_speed(case, y), max(rates)]


def read(path: Path) -> tuple[list[str], Array]:
    return path.read_text().split("\n")[0].split(","), np.loadtxt(
        path, delimiter=",", skiprows=1, ndmin=2
    )


def spotweld(folder: Path) -> Iterator[Row]:
    """Leave out each setting in turn, and predict the mean of its repeats."""
    (names, runs), (_, field) = (read(folder / f"spotweld/{n}.csv") for n in ("sim", "field"))
    model = gpemu.fit(runs[:, :4], runs[:, 4], input_names=names[:4])
    print(model.calibrate(field[:, :3], field[:, 3], input_names=names[:3]).strings("table")[0])
    for choice in ("auto", "none"):
        errors, held = [], []
        for setting in np.unique(field[:, :3], axis=0):
            out = (field[:, :3] == setting).all(axis=1)
            options = {"input_names": names[:3], "discrepancy": choice, "points": setting}
            found = model.calibrate(field[~out, :3], field[~out, 3], **options)
            errors.append(found["prediction"].item() - field[out, 3].mean())
            held.append(inside(found, "prediction", field[out, 3].mean()))
        yield [choice, float(np.sqrt(np.mean(np.square(errors)))), percent(held)]


def flyers(folder: Path, count: int = 200) -> Iterator[Row]:
    """Calibrate models of the first runs, with nothing but the times as an option."""
    curve = read(folder / "cu_flyer/field.csv")[1]
    cases: list[tuple[str, int, Array, dict[str, Any]]] = [
        ("flyer_plate", 11, read(folder / "flyer_plate_field/field.csv")[1], {}),
        ("cu_flyer", 12, curve[:, 1], {"output_grid": curve[:, 0]}),
    ]
    for name, inputs, y, options in cases:
        names, runs = read(folder / name / "train.csv")
        grid = {"output_grid": [float(n[1:]) for n in names[inputs:]]} if options else {}
        x = runs[:count, :inputs]
        model = gpemu.fit(x, runs[:count, inputs:], input_names=names[:inputs], **grid)
        start = time.perf_counter()
        found = model.calibrate(NOTHING, y, **options)
        seconds = time.perf_counter() - start
        print(*found.strings("table"), *found.strings("warnings"), sep="\n")
        yield [name, seconds, found["effective_draws"].item(), bool(found["discrepancy"].item())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "bias", "speed", "data"])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--peers", action="store_true")
    given = parser.parse_args()
    if "coverage" in given.parts:
        header = ["Case", "Held", "Each input", "Error given", "Estimated", "Discrepancy", "Warned"]
        print_table("True inputs", header, [coverage(case, given.trials) for case in CASES])
    if "bias" in given.parts:
        header = ["Case", "Held", "Discrepancy added", "Held with `discrepancy=none`"]
        print_table("The real system", header, [bias(case, given.trials) for case in CASES[:3]])
    if "speed" in given.parts:
        header = ["Case", "Seconds for 1,000", "gpemu", "emcee", "surmise"]
        print_table("Draws each second", header, [speed(case, given.peers) for case in TIMED])
    if "data" in given.parts and given.data:
        print_table("Spot welds", ["discrepancy", "RMS error", "Held"], spotweld(given.data))
        print_table("Flyers", ["Case", "Seconds", "Worth", "Discrepancy"], flyers(given.data))


if __name__ == "__main__":
    main()

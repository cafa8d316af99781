"""Curves and fields: error, coverage and time, beside a model of each output and two peers.

Usage: curves.py [--data FOLDER] [--peers] [--apart] [--field] [CASE ...]

FOLDER holds greenland_ice, cu_flyer, diamond and flyer_plate, each with train.csv and test.csv.
The peers need scikit-learn and surmise.
"""

import argparse
import contextlib
import io
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import gpemu
import numpy as np
from harness import peak_memory, print_table, timed
from simulators import Array

Case = tuple[str, Array, Array, Array, Array]
# The inputs of each data set, and the runs that are fitted. Those are drawn at random, since the
# first rows of flyer_plate hold only the middle of its region.
DATA = {
    "greenland_ice": (5, 80),
    "cu_flyer": (12, 200),
    "diamond": (13, 120),
    "flyer_plate": (11, 200),
}


def epidemic(x: Array) -> Array:
    """Return the share infected in an SIR model on each of 200 days."""
    contact, recovery, first = 0.2 + 0.2 * x[:, 0], 0.05 + 0.07 * x[:, 1], 0.001 + 0.009 * x[:, 2]

    def rate(state: Array) -> Array:
        caught = contact * state[0] * state[1]
        return np.array([-caught, caught - recovery * state[1]])

    state, days = np.array([1 - first, first]), []
    for _ in range(200):
        a = rate(state)
        b = rate(state + a / 2)
        c = rate(state + b / 2)
        state = state + (a + 2 * b + 2 * c + rate(state + c)) / 6
        days.append(state[1])
    return np.array(days).T


def oscillator(x: Array) -> Array:
    """Return a damped swing about an offset."""
    t, (height, damping, speed, offset) = np.linspace(0, 6, 200), x.T[:, :, None]
    swing = np.exp(-(0.1 + 0.5 * damping) * t) * np.cos((2 + 1.5 * speed) * t)
    return np.array((1 + height) * swing + 0.3 * offset**2)


def noisy_oscillator(x: Array) -> Array:
    return oscillator(x) + 0.02 * np.random.default_rng(len(x)).normal(size=(len(x), 200))


def plume(x: Array, shape: tuple[int, int] = (15, 15)) -> Array:
    """Return two warm spots on a mesh, which move and spread."""
    u, v = (grid.ravel() for grid in np.meshgrid(*(np.linspace(0, 1, side) for side in shape)))

    def field(a: float, b: float, c: float, d: float) -> Array:
        first = np.exp(-((u - 0.3 - 0.3 * a) ** 2 + (v - 0.4 - 0.2 * b) ** 2) / (0.05 + 0.1 * c))
        return np.array(first - (0.5 + d) * np.exp(-((u - 0.8) ** 2 + (v - 0.7 * c) ** 2) / 0.2))

    y = np.empty((len(x), len(u)))
    for run, point in enumerate(x):
        y[run] = field(*point)
    return y


def unrelated(x: Array) -> Array:
    """Return 40 waves in different directions and units."""
    random = np.random.default_rng(0)
    waves = np.sin(x @ random.normal(0, 2.5, (x.shape[1], 40)) + random.uniform(0, 6, 40))
    return np.array(waves * 10 ** random.uniform(-6, 6, 40))


SIMULATORS: dict[str, tuple[Callable[[Array], Array], int, int]] = {
    "epidemic": (epidemic, 3, 60),
    "oscillator": (oscillator, 4, 60),
    "noisy_oscillator": (noisy_oscillator, 4, 60),
    "plume": (plume, 4, 80),
    "unrelated": (unrelated, 4, 60),
}


def cases(folder: Path | None) -> Iterator[Case]:
    for name, (simulator, inputs, runs) in SIMULATORS.items():
        x, points = gpemu.design(runs, inputs), np.random.default_rng(1).random((200, inputs))
        yield name, x, simulator(x), points, simulator(points)
    for name, (inputs, runs) in DATA.items():
        if folder:
            train, test = (
                np.loadtxt(folder / name / file, delimiter=",", skiprows=1)
                for file in ("train.csv", "test.csv")
            )
            train = np.random.default_rng(0).permutation(train)[:runs]
            yield name, train[:, :inputs], train[:, inputs:], test[:, :inputs], test[:, inputs:]


def pcgp(x: Array, y: Array, points: Array) -> tuple[float, Array]:
    import surmise
    from surmise.emulation import emulator

    surmise.set_RNG(np.random.default_rng(0))
    varies = np.ptp(y, axis=0) > 0
    grid, start = np.arange(varies.sum(), dtype=float)[:, None], time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        model = emulator(x=grid, theta=x, f=y[:, varies].T, method="PCGP")
    seconds, mean = time.perf_counter() - start, np.tile(y[0], (len(points), 1))
    mean[:, varies] = model.predict(x=grid, theta=points).mean().T
    return seconds, mean


def svd_and_sklearn(x: Array, y: Array, points: Array) -> tuple[float, Array]:
    """Fit a Matern 5/2 kernel to each of the scores that hold 99.9% of the variance."""
    from sklearn.decomposition import PCA
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    start, basis = time.perf_counter(), PCA(0.999)
    kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), nu=2.5) + WhiteKernel(1e-4, (1e-10, 1))
    scores = basis.fit_transform(y).T
    with warnings.catch_warnings(action="ignore"):
        models = [GaussianProcessRegressor(kernel, normalize_y=True).fit(x, one) for one in scores]
    seconds = time.perf_counter() - start
    return seconds, basis.inverse_transform(np.array([one.predict(points) for one in models]).T)


def score(case: Case, apart: bool, peers: bool) -> list[object]:
    name, x, y, points, truth = case

    def error(mean: Array) -> float:
        return float(np.sqrt(np.mean((mean - truth) ** 2) / truth.var(axis=0).mean()))

    seconds, model = timed(lambda: gpemu.fit(x, y))
    about, (mean, sd) = model.describe(), model.predict(points)
    logs = np.array(about.strings("transform")) == "log"
    with np.errstate(all="ignore"):
        misses = np.where(logs, mean * np.log(truth / mean), truth - mean)
    paths, covered = model.simulate(points, 400), [np.mean(np.abs(misses) <= 1.96 * sd)]
    for feature in (np.max, np.sum):
        low, high = np.quantile(feature(paths, axis=2), [0.025, 0.975], axis=1)
        covered.append(np.mean((low <= feature(truth, axis=1)) & (feature(truth, axis=1) <= high)))
    row: list[object] = [name, int(about["components"].item()), error(mean), seconds]
    row += [f"{share:.0%}" for share in covered]
    if apart:
        seconds, model = timed(lambda: gpemu.fit(x, y, components=0))
        row += [error(model.mean(points)), seconds]
    low, span = x.min(axis=0), np.ptp(x, axis=0)
    for peer in (pcgp, svd_and_sklearn) if peers else ():
        seconds, mean = peer((x - low) / span, y, (points - low) / span)
        row += [error(mean), seconds]
    return row


def field() -> None:
    """Print the cost of 200 runs of 100,000 outputs."""
    x, points = gpemu.design(200, 4), np.random.default_rng(1).random((20, 4))
    y, models = plume(x, (400, 250)), []
    start = time.perf_counter()
    memory = peak_memory(lambda: models.append(gpemu.fit(x, y)))
    seconds, model, truth = time.perf_counter() - start, models[0], plume(points, (400, 250))
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.json"))
        size = Path(folder, "model.json").stat().st_size
    error = np.sqrt(np.mean((model.mean(points) - truth) ** 2) / truth.var(axis=0).mean())
    header = ["Outputs", "Components", "Error", "Fit, s", "Memory / y", "File / y", "One field, ms"]
    count, one = (
        int(model.describe()["components"].item()),
        timed(lambda: model.mean(points[:1]))[0],
    )
    row = ["100,000", count, float(error), seconds, memory / y.nbytes, size / y.nbytes, 1e3 * one]
    print_table("A field", header, [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--data", type=Path)
    for flag in ("--peers", "--apart", "--field"):
        parser.add_argument(flag, action="store_true")
    given = parser.parse_args()
    if given.field:
        return field()
    header = ["Case", "Components", "Error", "Fit, s", "Pointwise", "Peak", "Area"]
    header += ["Apart", "s"] * given.apart + ["PCGP", "s", "SVD", "s"] * given.peers
    chosen = (case for case in cases(given.data) if case[0] in given.names or not given.names)
    return print_table("Curves", header, [score(case, given.apart, given.peers) for case in chosen])


if __name__ == "__main__":
    main()

"""Errors and times of fits with gradients, beside SMT's GEKPLS and plain direct conditioning."""

import argparse
import time
from pathlib import Path

import gpemu
import numpy as np
from harness import cached, print_table
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from simulators import SIMULATORS, Array, Simulator, relative_error

RUNS = {"borehole": 16, "piston": 21, "wing_weight": 20, "robot_arm": 32, "ishigami": 20}


def gradients_of(simulator: Simulator, x: Array) -> Array:
    """Return central differences, a row for each run."""
    steps = np.diag(1e-5 * (simulator.high - simulator.low))
    rises = [simulator.run(x + step) - simulator.run(x - step) for step in steps]
    return np.asarray(np.column_stack(rises) / (2 * steps.diagonal()))


def direct(x: Array, y: Array, slopes: Array, points: Array) -> Array:
    """Condition a Gaussian kernel on values and exact gradients, by maximum likelihood."""
    runs, inputs = x.shape
    seen = np.column_stack([y - y.mean(), slopes]).ravel() / y.std()

    def covariance(rates: Array, left: Array) -> Array:
        gaps = left[:, None] - x
        terms = np.concatenate([np.ones((len(left), runs, 1)), rates * gaps], axis=2)
        signs = np.r_[1, -np.ones(inputs)]
        blocks = (terms * signs)[..., None] * terms[..., None, :] + np.diag(np.r_[0, rates])
        blocks *= np.exp(-0.5 * gaps**2 @ rates)[..., None, None]
        return np.asarray(blocks.transpose(0, 2, 1, 3).reshape(-1, len(seen)))

    def solve(logs: Array) -> tuple[Array, float]:
        factor = cho_factor(covariance(np.exp(logs), x) + 1e-10 * np.eye(len(seen)))
        weights = cho_solve(factor, seen)
        return weights, len(seen) * np.log(seen @ weights) + 2 * np.log(factor[0].diagonal()).sum()

    bounds = inputs * [(-12, 5)]
    logs = minimize(
        lambda at: solve(at)[1], np.zeros(inputs), bounds=bounds, options={"eps": 1e-4}
    ).x
    cross = covariance(np.exp(logs), points)[:: inputs + 1]
    return np.asarray(y.mean() + y.std() * cross @ solve(logs)[0])


def gekpls(x: Array, y: Array, slopes: Array, points: Array) -> Array:
    from smt.surrogate_models import GEKPLS

    limits = np.array(x.shape[1] * [[0.0, 1.0]])
    model = GEKPLS(xlimits=limits, n_comp=2, theta0=[1e-2] * 2, extra_points=1, print_global=False)
    model.set_training_values(x, y)
    for k in range(x.shape[1]):
        model.set_training_derivatives(x, slopes[:, [k]], k)
    model.train()
    return np.asarray(model.predict_values(points)[:, 0])


def scores(name: str, seed: int) -> list[float]:
    """Return the errors of the values alone, the peers and gpemu, and gpemu's coverage."""
    simulator = SIMULATORS[name]
    (x, y), (points, truth) = simulator.sample(RUNS[name], seed), simulator.sample(1000, 0)
    slopes = gradients_of(simulator, x)
    unit = simulator.to_unit(x), y, slopes * (simulator.high - simulator.low)

    def peers() -> list[float]:
        at = simulator.to_unit(points)
        return [relative_error(peer(*unit, at), truth) for peer in (gekpls, direct)]

    mean, _, lower, upper = gpemu.fit(x, y, gradients=slopes).predict_interval(points)
    return [
        relative_error(gpemu.fit(x, y)(points), truth),
        *cached(f"gradients/{name}/{seed}", peers),
        relative_error(mean, truth),
        float(np.mean((lower <= truth) & (truth <= upper))),
    ]


def airfoil(folder: Path) -> None:
    """Print the errors and times on real adjoints, and the time of a default fit to 1,700 runs."""
    train, test = (
        np.loadtxt(folder / f"{n}.csv", delimiter=",", skiprows=1) for n in ("train", "test")
    )
    # The runs have Mach numbers from 0.3 to 0.4, and the test set goes far beyond.
    is_inside = test[:, 14] <= train[:, 14].max()
    rows = []
    for count, with_gradients in (100, False), (100, True), (1700, False):
        given = {"gradients": train[:count, 17:]} if with_gradients else {}
        start = time.perf_counter()
        model = gpemu.fit(train[:count, :16], train[:count, 16], **given)
        row: list[object] = [f"{count} runs{' with gradients' if with_gradients else ''}"]
        row.append(time.perf_counter() - start)
        for part in test[is_inside], test:
            (mean, _, lower, upper), truth = model.predict_interval(part[:, :16]), part[:, 16]
            row += [relative_error(mean, truth), np.mean((lower <= truth) & (truth <= upper))]
        rows.append(row)
    header = ["Fit", "Seconds", "Error in range", "Coverage", "Error on all", "Coverage"]
    print_table(f"Airfoil drag, with {is_inside.sum()} test runs in range", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--airfoil", type=Path, help="a folder with train.csv and test.csv")
    arguments = parser.parse_args()
    if arguments.airfoil:
        return airfoil(arguments.airfoil)
    rows = []
    for name, runs in RUNS.items():
        each = np.array([scores(name, seed) for seed in range(1, arguments.seeds + 1)])
        rows.append([f"{name}, {runs}", *np.exp(np.log(each[:, :4]).mean(0)), each[:, 4].mean()])
    table = np.array([row[1:] for row in rows])
    rows.append(["All", *np.exp(np.log(table[:, :4]).mean(0)), table[:, 4].mean()])
    header = ["Simulator, runs", "Values alone", "GEKPLS", "Direct", "gpemu", "Coverage"]
    return print_table("Errors with gradients", header, rows)


if __name__ == "__main__":
    main()

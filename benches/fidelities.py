"""Errors, coverage and times of fits to two levels of fidelity, beside SMT's MFK."""

import argparse
import time
from pathlib import Path

import fidelity_pairs as pairs
import gpemu
import numpy as np
from fidelity_pairs import Pair
from harness import cached, print_table
from simulators import Array, relative_error


def geometric(values: Array) -> Array:
    return np.asarray(np.exp(np.log(values).mean(axis=0)))


def fit(low: Array, coarse: Array, high: Array, fine: Array) -> gpemu.Model:
    levels = np.r_[np.zeros(len(low)), np.ones(len(high))]
    x, y = np.vstack([low, high]), np.concatenate([coarse, fine])
    return gpemu.fit(x, y, fidelity=levels, threads=1)


def mfk(pair: Pair, seed: int) -> list[float]:
    """Return MFK's error, coverage and processor seconds."""
    from smt.applications import MFK

    (low, coarse, high, fine), (points, truth) = pair.runs(seed), pair.fine.sample(1000, 0)
    start = time.process_time()
    model = MFK(theta0=[1.0] * pair.fine.inputs, print_global=False, eval_noise=pair.noise > 0)
    model.set_training_values(low, coarse, name=0)
    model.set_training_values(high, fine)
    model.train()
    seconds = time.process_time() - start
    mean, variance = model.predict_values(points)[:, 0], model.predict_variances(points)[:, 0]
    inside = np.mean(abs(mean - truth) <= 1.96 * np.sqrt(abs(variance)))
    return [relative_error(mean, truth), float(inside), seconds]


def ours(pair: Pair, seed: int) -> list[float]:
    """Return the same of gpemu, and then the error of the fine runs alone."""
    runs, (points, truth) = pair.runs(seed), pair.fine.sample(1000, 0)
    start = time.process_time()
    model = fit(*runs)
    seconds = time.process_time() - start
    mean, _, lower, upper = model.predict_interval(points)
    inside = float(np.mean((lower <= truth) & (truth <= upper)))
    alone = relative_error(gpemu.fit(*runs[2:])(points), truth)
    return [relative_error(mean, truth), inside, seconds, alone]


def compare(title: str, group: dict[str, Pair], seeds: range) -> None:
    def summary(each: Array) -> list[float]:
        errors, inside = geometric(each[:, [3, 4, 0]]), each[:, [5, 1]].mean(axis=0)
        return [*errors, errors[2] / errors[1], *inside, float(geometric(each[:, 2] / each[:, 6]))]

    def both(name: str, seed: int) -> list[float]:
        pair = group[name]
        return ours(pair, seed) + cached(f"fidelities/{name}/{seed}", lambda: mfk(pair, seed))

    found = {name: np.array([both(name, seed) for seed in seeds]) for name in group}
    found["All"] = np.vstack(list(found.values()))
    header = ["Pair", "Alone", "MFK", "gpemu", "Ratio", "MFK covers", "gpemu covers", "Time ratio"]
    print_table(title, header, [[name, *summary(each)] for name, each in found.items()])


def useless(seeds: range) -> None:
    rows = []
    for name, pair in pairs.useless().items():
        each = np.array([ours(pair, seed) for seed in seeds])
        ratios = each[:, 0] / each[:, 3]
        rows.append([name, float(geometric(ratios)), ratios.max(), each[:, 1].mean()])
    print_table(
        "Error over that of the fine runs alone", ["Pair", "Mean", "Worst", "Coverage"], rows
    )


def loop(pair: Pair, budget: int, seed: int) -> list[float]:
    """Return the error of fine runs alone at a budget, and of both levels at half of it.

    A coarse run costs 1 and a fine one 20.
    """
    simulator, (points, truth) = pair.fine, pair.fine.sample(1000, 0)
    region = {"inputs": [("uniform", ends) for ends in simulator.ranges]}
    model = gpemu.fit(*simulator.sample(budget // 40, seed))
    for _ in range(budget // 40, budget // 20, 2):
        x = model.suggest(2, **region).points
        model = model.update(x, simulator.run(x))
    alone = relative_error(model(points), truth)
    start = Pair(simulator, pair.coarse, (10 * simulator.inputs, 3))
    model, spent = fit(*start.runs(seed)), start.counts[0] + 60
    while spent < budget // 2:
        report = model.suggest(8, costs=[1, 20], **region)
        x, levels = report["points"], report.fidelities
        # A batch ends with its first fine run, which may change what is known of the link.
        count = min([*np.flatnonzero(levels) + 1, len(x), budget // 2 - spent])
        x, levels = x[:count], levels[:count]
        if spent + count + 19 * levels[-1] > budget // 2:
            levels[-1] = 0
        y = np.where(levels == 1, simulator.run(x), pair.coarse(x))
        model, spent = model.update(x, y, fidelity=levels), spent + count + 19 * int(levels[-1])
    return [
        alone,
        relative_error(model(points), truth),
        *model.describe().fidelity_runs,
    ]


def loops(seeds: range) -> None:
    known = pairs.published() | pairs.own()
    names = [
        "Currin",
        "Park91A",
        "Park91B",
        "Hartmann6",
        "Borehole",
        "pendulum",
        "saturation",
        "piston",
    ]
    rows = []
    for name in names:
        budget = max(500, 100 * known[name].fine.inputs)
        each = geometric(np.array([loop(known[name], budget, seed) for seed in seeds]))
        rows.append([f"{name}, {budget}", *each[:2], each[1] / each[0], *each[2:]])
    rows.append(
        ["All", None, None, float(geometric(np.array([row[3] for row in rows]))), None, None]
    )
    header = ["Pair, budget", "Fine alone", "Half the cost", "Ratio", "Coarse runs", "Fine runs"]
    print_table("Errors after a loop", header, rows)


def goku(folder: Path) -> None:
    names = "train_low", "train_high", "test"
    low, high, test = (np.loadtxt(folder / f"{n}.csv", delimiter=",", skiprows=1) for n in names)
    both = fit(low[:, :10], low[:, 10:], high[:, :10], high[:, 10:])
    rows, truth = [], test[:, 10:]
    for name, model in ("Fine alone", gpemu.fit(high[:, :10], high[:, 10:])), ("Both", both):
        mean, _, lower, upper = model.predict_interval(test[:, :10])
        inside = np.mean((lower <= truth) & (truth <= upper))
        rows.append([name, float(np.sqrt(np.mean((mean - truth) ** 2))), float(inside)])
    print_table("Matter power spectra", ["Runs", "RMSE", "Coverage"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["pairs", "useless", "loop", "goku"])
    parser.add_argument("folder", nargs="?", type=Path, help="that of goku's tables")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    seeds = range(1, arguments.seeds + 1)
    if arguments.part == "pairs":
        compare("The pairs of mf2", pairs.published(), seeds)
        compare("Other pairs", pairs.own(), seeds)
    elif arguments.part == "goku":
        goku(arguments.folder)
    else:
        {"useless": useless, "loop": loops}[arguments.part](seeds)


if __name__ == "__main__":
    main()

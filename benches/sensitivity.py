"""Measure the sensitivity analysis: accuracy, coverage of the intervals, and speed.

Run `python benches/sensitivity.py [part ...]` after building the library. Each part prints one
Markdown table; with no part named, all are run.
"""

import argparse
import csv
import json
import warnings
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import gpemu
import numpy as np
from harness import ROOT, print_table, timed
from simulators import SIMULATORS, Array, Simulator, sobol_g

SMOOTH = ("ishigami", "borehole", "wing_weight", "piston")
KNOWN = {name: SIMULATORS[name] for name in SMOOTH}
KNOWN["sobol_g_8_inputs"] = Simulator(sobol_g, 8 * [(0.0, 1.0)])
TOLERANCE = 0.005


def true_indices(name: str) -> Array:
    """Return a simulator's own indices: a row per input, and columns for main and total."""
    with (ROOT / "tests/data/true_indices.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["function"] == name]
    return np.array([[float(row["first"]), float(row["total"])] for row in rows])


def box(name: str) -> list[tuple[str, tuple[float, float]]]:
    return [("uniform", ends) for ends in KNOWN[name].ranges]


def indices(report: gpemu.Report, suffix: str = "") -> Array:
    return np.column_stack([report[kind + suffix] for kind in ("main", "total")])


def reference_row(case: dict[str, Any]) -> list[object]:
    fixed = {key: case[key] for key in ("kernel", "trend", "length_scales", "nugget")}
    laws = [(law.pop("kind"), list(law.values())) for law in case["distributions"]]
    model = gpemu.fit(case["X"], case["y"], method="ml", **fixed)
    report = model.sensitivity(inputs=laws, second_order=1, shapley=1)
    expected = {
        "main": case["sobol_main"],
        "total": case["sobol_total"],
        "second_order": np.array(case["sobol_second_order"])[np.triu_indices(len(laws), 1)],
        "shapley": case["shapley"],
    }
    errors = (np.abs(report[key].ravel() - value).max(initial=0) for key, value in expected.items())
    return [case["name"], *(f"{error:.0e}" for error in errors)]


def reference(_: argparse.Namespace) -> None:
    cases = json.loads((ROOT / "tests/data/cases.json").read_text())
    header = ["Case", "Main", "Total", "Second order", "Shapley"]
    print_table("Largest error against 50-digit values", header, map(reference_row, cases))


def accuracy(arguments: argparse.Namespace) -> None:
    def row(name: str) -> list[object]:
        models = (gpemu.fit(*KNOWN[name].sample(200, seed)) for seed in range(1, 11))
        found = (indices(model.sensitivity(inputs=box(name))) for model in models)
        errors = [np.abs(ours - true_indices(name)).max() for ours in found]
        return [name, f"{np.median(errors):.5f}", f"{max(errors):.5f}"]

    title = "Largest error in a main or total index, default fits to 200 runs, 10 designs"
    header = ["Simulator", "Median design", "Worst design"]
    print_table(title, header, map(row, arguments.simulators))


def coverage(arguments: argparse.Namespace) -> None:
    def measure(name: str, runs_per_input: int) -> tuple[Array, Array, float]:
        simulator, truth = KNOWN[name], true_indices(name)
        covered, widths, unresolved = [], [], []
        for seed in range(1, arguments.designs + 1):
            model = gpemu.fit(*simulator.sample(runs_per_input * simulator.inputs, seed))
            report = model.sensitivity(inputs=box(name), intervals=1)
            lower, upper = indices(report, "_lower"), indices(report, "_upper")
            covered.append(((lower <= truth) & (truth <= upper))[truth > 0.01])
            widths.append((upper - lower)[truth > 0.01])
            unresolved.append(report["unresolved"])
        return np.ravel(covered), np.ravel(widths), float(np.median(unresolved))

    rows: list[list[object]] = []
    for size in arguments.runs_per_input:
        results = {name: measure(name, size) for name in arguments.simulators}
        for name, (covered, widths, unresolved) in results.items():
            rows.append([name, size, f"{covered.mean():.0%}", widths.mean(), unresolved])
        every = np.concatenate([result[0] for result in results.values()])
        rows.append(["all", size, f"{every.mean():.0%}", None, None])
    header = ["Simulator", "Runs per input", "Coverage", "Mean width", "Median unresolved"]
    print_table(f"90% intervals of indices above 0.01, {arguments.designs} designs", header, rows)


def time_against_fit(jobs: dict[str, tuple[dict[str, int], int]], **fit: str) -> None:
    x, y = SIMULATORS["sobol_g"].sample(1000, 1)
    fit_time, model = timed(partial(gpemu.fit, x, y, **fit))
    rows = []
    for name, (settings, target) in jobs.items():
        seconds, _ = timed(partial(model.sensitivity, **settings))
        rows.append([name, seconds, fit_time, seconds / fit_time, f"under {target}"])
    header = ["Analysis", "Seconds", "Fit, seconds", "Ratio", "Target"]
    chosen = ", ".join(f"{name}={value}" for name, value in fit.items())
    print_table(f"1,000 runs and 20 inputs, {chosen}", header, rows)


def speed_ml(_: argparse.Namespace) -> None:
    for kernel in ("gaussian", "matern52"):
        time_against_fit({"main and total": ({}, 1)}, method="ml", kernel=kernel)


def speed_default(_: argparse.Namespace) -> None:
    jobs: dict[str, tuple[dict[str, int], int]] = {
        "main and total": ({}, 1),
        "with pairs and Shapley effects": ({"second_order": 1, "shapley": 1}, 1),
        "with intervals": ({"intervals": 1}, 5),
    }
    time_against_fit(jobs, method="auto")


def salib(_: argparse.Namespace) -> None:
    """Time both on a surrogate of the same 200 runs; no time includes a fit."""
    from SALib.analyze.sobol import analyze
    from SALib.sample.sobol import sample
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel

    warnings.simplefilter("ignore")
    simulator, truth = SIMULATORS["borehole"], true_indices("borehole")
    (x, y), d = simulator.sample(200, 1), simulator.inputs
    kernel = ConstantKernel() * RBF(np.ones(d))
    surrogate = GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True)
    surrogate.fit(simulator.to_unit(x), y)
    problem = {"num_vars": d, "names": list(map(str, range(d))), "bounds": d * [[0, 1]]}

    def error(base: int, seed: int) -> float:
        values = surrogate.predict(sample(problem, base, calc_second_order=False, seed=seed))
        found = analyze(problem, values, calc_second_order=False, seed=seed)
        return float(np.abs(np.column_stack([found["S1"], found["ST"]]) - truth).max())

    def usual_error(base: int) -> float:
        """Return the error that nine scramblings in ten stay within."""
        return sorted(error(base, seed) for seed in range(1, 11))[8]

    base = next(2**power for power in count(6) if usual_error(2**power) <= TOLERANCE)
    theirs = timed(partial(error, base, 1), 0.5)[0]
    rows = [[f"SALib, {base * (d + 2):,} predictions", usual_error(base), 1e3 * theirs, None]]
    fits: dict[str, dict[str, str]] = {
        "the same model (ml, Gaussian kernel)": {"method": "ml", "kernel": "gaussian"},
        "default fit": {},
    }
    for name, settings in fits.items():
        model = gpemu.fit(x, y, **settings)
        ours, report = timed(partial(model.sensitivity, inputs=box("borehole")), 0.5)
        missed = np.abs(indices(report) - truth).max()
        rows.append([f"gpemu, {name}", missed, 1e3 * ours, theirs / ours])
    header = ["Method", "Largest error", "Milliseconds", "Speed-up"]
    print_table("Main and total indices of the borehole", header, rows)


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    part.__name__: part for part in (reference, accuracy, coverage, speed_ml, speed_default, salib)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument("--simulators", nargs="+", choices=KNOWN, default=SMOOTH)
    parser.add_argument("--runs-per-input", nargs="+", type=int, default=(5, 10, 20))
    parser.add_argument("--designs", type=int, default=50, help="for coverage")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}; the parts are {', '.join(PARTS)}")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments)


if __name__ == "__main__":
    main()

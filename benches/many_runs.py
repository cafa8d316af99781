"""Measures the solver for many runs: beside GPBoost and libKriging, and as the runs grow.

The peers are slow, so their results are stored and used again. Remove the store to run them afresh.
"""

import argparse
import json
import os
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple, TypeVar

import gpemu
import numpy as np
from harness import ROOT, fresh_process, peak_memory, print_table
from peers import LibKriging
from simulators import SIMULATORS, Array, relative_error

T = TypeVar("T")
Figures = dict[str, float]
CASES = {"borehole": 5_000, "robot_arm": 20_000, "airfoil_cd": 10_000}
# Tried in turn, until gpemu's error is no more than the peer's.
NEIGHBOURS = (30, 60, 120, 250, 500, 1000)
THREADS = os.cpu_count() or 1


class Problem(NamedTuple):
    x: Array
    y: Array
    points: Array
    truth: Array


def simulated(name: str, runs: int, points: int = 2000) -> Problem:
    return Problem(*SIMULATORS[name].sample(runs, 1), *SIMULATORS[name].sample(points, 0))


def load(name: str, data: Path | None) -> Problem:
    if name in SIMULATORS or data is None:
        return simulated(name, CASES[name])
    train, test = (
        np.loadtxt(data / name / f"{part}.csv", delimiter=",", skiprows=1)
        for part in ("train", "test")
    )
    return Problem(train[:, :-1], train[:, -1], test[:, :-1], test[:, -1])


def once(call: Callable[[], T]) -> tuple[float, T]:
    """Time a single call: a second prediction would find its cells already conditioned."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def scores(truth: Array, mean: Array, sd: Array) -> Figures:
    covered = float(np.mean(np.abs(mean - truth) <= 1.96 * sd))
    return {"error": relative_error(mean, truth), "coverage": 100 * covered}


def run_gpemu(problem: Problem, **settings: Any) -> Figures:
    fit, model = once(lambda: gpemu.fit(problem.x, problem.y, **settings))
    predict, (mean, sd) = once(lambda: model.predict(problem.points))
    return {"fit": fit, "predict": predict, **scores(problem.truth, mean, sd)}


def run_gpboost(problem: Problem) -> Figures:
    import gpboost

    low, width = problem.x.min(axis=0), np.ptp(problem.x, axis=0)
    centre, scale = problem.y.mean(), problem.y.std()

    def fit() -> Any:
        model = gpboost.GPModel(
            gp_coords=(problem.x - low) / width,
            cov_function="matern_ard",
            cov_fct_shape=2.5,
            gp_approx="vecchia",
        )
        model.fit(y=(problem.y - centre) / scale)
        return model

    fitting, model = once(fit)
    points = (problem.points - low) / width
    predict, found = once(lambda: model.predict(gp_coords_pred=points, predict_var=True))
    mean, sd = centre + scale * found["mu"], scale * np.sqrt(found["var"])
    return {"fit": fitting, "predict": predict, **scores(problem.truth, mean, sd)}


def run_libkriging(problem: Problem) -> Figures:
    x = SIMULATORS["piston"].to_unit(problem.x)
    return {"fit": once(lambda: LibKriging(x, problem.y, "gaussian"))[0]}


def stored(store: Path, key: str, run: Callable[[], Figures]) -> Figures:
    """Return a peer's figures from the store, running it in a fresh process if they are missing."""
    known: dict[str, Figures] = json.loads(store.read_text()) if store.exists() else {}
    if key not in known:
        with fresh_process(THREADS) as process:
            known[key] = process.submit(run).result()
        store.parent.mkdir(exist_ok=True)
        store.write_text(json.dumps(known, indent=1))
    return known[key]


def matched(problem: Problem, error: float) -> tuple[int, Figures]:
    """Return the fewest neighbours that reach an error, and the figures with so many."""
    for neighbours in NEIGHBOURS:
        own = run_gpemu(problem, prediction_neighbours=neighbours)
        if own["error"] <= error:
            break
    return neighbours, own


def with_peer(args: argparse.Namespace) -> list[tuple[str, Problem, Figures]]:
    problems = {name: load(name, args.data) for name in args.cases}
    return [
        (name, problem, stored(args.store, f"gpboost {name}", partial(run_gpboost, problem)))
        for name, problem in problems.items()
    ]


def fits(args: argparse.Namespace) -> None:
    rows, ratios = [], []
    for name, problem, peer in with_peer(args):
        own = run_gpemu(problem)
        ratios.append(own["error"] / peer["error"])
        pairs = [
            side[key] for key in ("fit", "predict", "error", "coverage") for side in (own, peer)
        ]
        rows.append([name, peer["fit"] / own["fit"], *pairs])
    titles = ("fit s", "predict s", "error", "coverage %")
    header = ["Case", "fit speed-up", *(cell for title in titles for cell in (title, "GPBoost"))]
    print_table("Beside GPBoost, with the defaults", header, rows)
    print(f"Error over GPBoost's, geometric mean: {geometric_mean(ratios):.3g}")


def prediction(args: argparse.Namespace) -> None:
    rows = []
    for name, problem, peer in with_peer(args):
        neighbours, own = matched(problem, peer["error"])
        pairs = [side[key] for key in ("error", "predict") for side in (own, peer)]
        rows.append([name, neighbours, *pairs, peer["predict"] / own["predict"]])
    header = ["Case", "neighbours", "error", "GPBoost", "predict s", "GPBoost", "speed-up"]
    print_table("The first 2,000 means and sds, at no more than GPBoost's error", header, rows)


def print_figures(title: str, first: str, rows: dict[str, Figures]) -> None:
    keys = list(dict.fromkeys(key for figures in rows.values() for key in figures))
    header = [first, *(f"{key} s" if key in ("fit", "predict", "save") else key for key in keys)]
    print_table(title, header, ([name, *map(own.get, keys)] for name, own in rows.items()))


def piston(args: argparse.Namespace) -> None:
    few, many = (simulated("piston", runs, 5000) for runs in (2000, 100_000))
    rows = {
        "gpemu, 100,000 runs": run_gpemu(many),
        "gpemu, exact, 2,000 runs": run_gpemu(few, solver="exact"),
        "libKriging, 2,000 runs": stored(args.store, "libkriging", partial(run_libkriging, few)),
    }
    print_figures("Piston, with 5,000 predictions", "Model", rows)


def run_whole(runs: int) -> Figures:
    """Fit, predict and save, and give the most memory that it takes beyond the caller's arrays."""
    problem, figures = simulated("borehole", runs, 5000), {}

    def job() -> None:
        figures["fit"], model = once(lambda: gpemu.fit(problem.x, problem.y))
        figures["predict"], (mean, sd) = once(lambda: model.predict(problem.points))
        with tempfile.TemporaryDirectory() as folder:
            figures["save"] = once(lambda: model.save(Path(folder) / "model.json"))[0]
        figures.update(scores(problem.truth, mean, sd))

    figures["MB"] = peak_memory(job) / 1e6
    return figures


def growth(args: argparse.Namespace) -> None:
    rows = {}
    for runs in args.runs or (100_000, 1_000_000):
        with fresh_process(THREADS) as process:
            rows[f"{runs:,}"] = process.submit(run_whole, runs).result()
    print_figures("Borehole as the runs grow, with 5,000 predictions", "Runs", rows)


def changeover(args: argparse.Namespace) -> None:
    rows = {
        f"{name}, {runs:,}, {solver}": run_gpemu(simulated(name, runs), solver=solver)
        for name in ("borehole", "robot_arm")
        for runs in args.runs or (1000, 2000, 4000)
        for solver in ("exact", "vecchia")
    }
    print_figures("The two solvers near the changeover", "Case", rows)


def run_exact(runs: int) -> Figures:
    problem, figures = simulated("borehole", runs), {}
    settings = {"solver": "exact", "method": "ml", "kernel": "matern52"}
    figures["MB"] = peak_memory(lambda: figures.update(run_gpemu(problem, **settings))) / 1e6
    return figures


def exact(args: argparse.Namespace) -> None:
    rows = {f"{runs:,}": run_exact(runs) for runs in args.runs or (10_000,)}
    print_figures("The exact solver on the borehole: method=ml, Matern 5/2", "Runs", rows)


def run_capped(runs: int, solver: str) -> list[object]:
    """Fit with an address space that has only 300 MB to spare."""
    x, y = SIMULATORS["borehole"].sample(runs, 1)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 300_000_000, resource.RLIM_INFINITY))
    start, outcome = time.perf_counter(), "fitted"
    try:
        gpemu.fit(x, y, solver=solver, method="ml", kernel="matern52")
    except gpemu.Error as refusal:
        outcome = str(refusal)
    return [f"{solver}, {runs:,} runs", time.perf_counter() - start, outcome]


def refusals(_: argparse.Namespace) -> None:
    rows = []
    for runs, solver in ((200_000, "exact"), (20_000, "exact"), (4_000_000, "vecchia")):
        with fresh_process(THREADS) as process:
            rows.append(process.submit(run_capped, runs, solver).result())
    print_table("With 300 MB of memory to spare", ["Fit", "s", "Outcome"], rows)


def main() -> None:
    parts = (fits, prediction, piston, growth, changeover, exact, refusals)
    tables = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tables", nargs="+", choices=tables, default=list(tables))
    add("--cases", nargs="+", choices=CASES, default=list(CASES), help="of fits and prediction")
    add("--runs", nargs="+", type=int, help="the sizes of growth, changeover and exact")
    add("--data", type=Path, help="a folder with airfoil_cd/train.csv and test.csv")
    add("--store", type=Path, default=ROOT / ".tools/many_runs.json", help="the peers' results")
    args = parser.parse_args()
    args.cases = [name for name in args.cases if name in SIMULATORS or args.data]
    if not args.cases:
        parser.error("airfoil_cd needs --data")
    for name in args.tables:
        tables[name](args)


if __name__ == "__main__":
    main()

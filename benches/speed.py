"""Time gpemu beside libKriging, egobox, scikit-learn and process-improve, in Markdown tables.

Each peer gets the better of one thread and two. A time is the least of the repeats that fit in
0.1 s. The peers' times are stored, so that --stored can time gpemu alone against them.
"""

import argparse
import json
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import gpemu
import numpy as np
from harness import ROOT, figure, fresh_process, peak_memory, print_table, run_c, timed
from peers import PEERS
from simulators import relative_error
from speed_cases import (
    GRID,
    KERNELS,
    PATH_POINTS,
    PATHS,
    POINTS,
    Case,
    Timings,
    time_gpemu,
    time_peer,
)

COMPARISONS = {
    "fit": "Fit by maximum likelihood, with the test error over the output's sd in brackets",
    "means": f"Means at {POINTS:,} points",
    "sds": f"Means and sds at {POINTS:,} points",
    "indices": "Main and total indices",
    "leave-one-out": "Leave-one-out",
    "gradients": f"Means and their gradients at {POINTS:,} points",
    "paths": f"{PATHS} sample paths at {PATH_POINTS} points",
}
# A task, and another of gpemu's own whose time is the yardstick for it.
YARDSTICKS = {"leave-one-out": "likelihood", "gradients": "means"}
TABLES = (*COMPARISONS, "default", "solve", "optimum", "one-point", "likelihood", "memory")
LARGE = 2000
# Twenty starts on this many runs take minutes.
SLOW_OPTIMUM = 1000

# Timings by peer, then by case.
Store = dict[str, dict[str, Timings]]


def run_peers(store: Store, peers: Sequence[str], cases: list[Case], tasks: set[str]) -> None:
    for name in peers:
        fresh: dict[Case, Timings] = {case: {} for case in cases}
        for threads in (1, 2):
            with fresh_process(threads) as process:
                for case, best in fresh.items():
                    for task, value in (
                        process.submit(time_peer, name, case, tasks).result().items()
                    ):
                        best[task] = min(value, best.get(task, value))
        for case, best in fresh.items():
            store.setdefault(name, {}).setdefault(str(case), {}).update(best)


def compare(task: str, ours: dict[Case, Timings], store: Store) -> None:
    """Print a task's times, and how many times quicker gpemu is than the quickest peer."""

    def cell(timings: Timings) -> str | None:
        if task not in timings:
            return None
        return figure(1e3 * timings[task]) + (f" ({timings['error']:.1e})" if task == "fit" else "")

    peers = [name for name in store if any(task in store[name].get(str(c), {}) for c in ours)]
    yardsticks = [YARDSTICKS[task]] if task in YARDSTICKS else []
    rows, ratios = [], []
    for case, own in ours.items():
        theirs = [store[name].get(str(case), {}) for name in peers]
        ratio = min((each[task] / own[task] for each in theirs if task in each), default=None)
        ratios += [ratio] if ratio else []
        costs = [own[task] / own[other] for other in yardsticks]
        rows.append([case, cell(own), *map(cell, theirs), ratio, *costs])
    header = ["Case", "gpemu", *peers, "Speed-up", *(f"Over own {other}" for other in yardsticks)]
    print_table(f"{COMPARISONS[task]} (ms)", header, rows)
    if ratios:
        print(f"Speed-up: geometric mean {geometric_mean(ratios):.1f}, least {min(ratios):.1f}.")


def optimum(ours: dict[Case, Timings], settings: dict[str, Any]) -> None:
    rows = []
    for case, own in ours.items():
        bounds = np.outer(np.ptp(case.training()[0], axis=0), (1e-3, 1e3))
        model = case.fitter(**settings | {"starts": 20, "length_scale_bounds": bounds})()
        best = model.describe()["minus_two_log_likelihood"].item()
        rows.append(
            [case, *(f"{v:.2f}" for v in (own["criterion"], best, own["criterion"] - best))]
        )
    title = "-2 log L beside that of 20 starts with length scales up to 1,000 ranges"
    print_table(title, ["Case", "Default search", "20 starts", "Excess"], rows)


def one_point() -> None:
    lines = run_c("one_point.c", gpemu.C_FLAGS).splitlines()
    rows = [
        [f"{inputs} inputs, {kernel}", float(ours), float(plain), float(plain) / float(ours)]
        for kernel, inputs, ours, plain in map(str.split, lines)
    ]
    header = ["Case", "gpemu", "Plain C loop", "Speed-up"]
    print_table("One mean from C, 100 runs (ns)", header, rows)


def default_model(cases: list[Case], store: Store) -> None:
    """Print the default model's predictions beside the fastest peer's, with either kernel."""
    rows: list[list[Any]] = []
    for case in {(case.simulator, case.runs): case for case in cases}.values():
        model, (points, truth) = gpemu.fit(*case.training()), case.testing()
        same = [str(Case(case.simulator, case.runs, kernel)) for kernel in KERNELS]
        theirs = [times[name] for times in store.values() for name in same if name in times]
        row = [str(case).partition(",")[0], relative_error(model.mean(points), truth)]
        row.append(min((times["error"] for times in theirs if "error" in times), default=None))
        for task, call in (("means", model.mean), ("sds", model.predict)):
            seconds = timed(partial(call, points))[0]
            row += [1e3 * seconds, min(times[task] for times in theirs if task in times) / seconds]
        rows.append(row)
    header = ["Case", "Error", "Best peer's", "Means", "Speed-up", "With sds", "Speed-up"]
    means = [geometric_mean(row[column] for row in rows) for column in (4, 6)]
    rows.append(["Geometric mean", None, None, None, means[0], None, means[1]])
    print_table(f"The default model at {POINTS:,} points (ms)", header, rows)


def dgemm_rate() -> float:
    """Return the GFLOP/s of NumPy's matrix product, which is OpenBLAS's."""
    a = np.random.default_rng(0).random((LARGE, LARGE))
    return 2 * LARGE**3 / timed(lambda: a @ a, budget=1)[0] / 1e9


def solve() -> None:
    """Print the rate of what an sd adds to a mean, which is n² flops, on one thread."""
    with fresh_process(threads=1) as process:
        peak = process.submit(dgemm_rate).result()
    rows = []
    for case in (Case("robot_arm", runs, "matern52") for runs in (500, 1500)):
        model, points = case.fitter()(), case.testing()[0]
        means, both = (
            timed(partial(call, points, threads=1), budget=1)[0]
            for call in (model.mean, model.predict)
        )
        rate = POINTS * case.runs**2 / (both - means) / 1e9
        rows.append([case, rate, rate / peak])
    title = f"The sd's solve; OpenBLAS's dgemm does {peak:.0f} GFLOP/s"
    print_table(title, ["Case", "GFLOP/s", "Over dgemm"], rows)


def likelihood(kernels: Collection[str]) -> None:
    with fresh_process(threads=2) as process:
        peak = process.submit(dgemm_rate).result()
    rows = []
    for case in (Case(name, LARGE, k) for name in ("borehole", "sobol_g") for k in kernels):
        model = case.fitter(length_scales=np.ptp(case.training()[0], axis=0))()
        seconds, _ = timed(model.likelihood, budget=0.7)
        rate = LARGE**3 / seconds / 1e9
        rows.append([case, 1e3 * seconds, rate, f"{rate / peak:.0%}"])
    title = f"One likelihood with its gradient, as n³ flops; dgemm does {peak:.0f} GFLOP/s"
    print_table(title, ["Case", "ms", "GFLOP/s", "Of dgemm on two cores"], rows)


def matrices_used(case: Case, task: str) -> float:
    """Return a task's peak memory in n x n matrices. It needs a process that has freed none."""
    Case(case.simulator, 100, case.kernel).fitter()().sensitivity()  # loads the library's code
    call = case.fitter(starts=1)
    return peak_memory(call if task == "fit" else call().sensitivity) / (8 * case.runs**2)


def memory() -> None:
    rows = []
    for case in (Case(name, 1000, "matern52") for name in ("ishigami", "borehole", "sobol_g")):
        row: list[object] = [case]
        for task in ("fit", "indices"):
            with fresh_process(threads=1) as process:
                row.append(process.submit(matrices_used, case, task).result())
        rows.append(row)
    print_table("Peak memory, in n x n matrices", ["Case", "One search", "Indices"], rows)


def setting(text: str) -> tuple[str, object]:
    name, value = text.split("=")
    return name, value if value[0].isalpha() else json.loads(value)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, sizes = parser.add_argument, [runs for _, runs in GRID]
    add("--tables", nargs="+", choices=TABLES, default=TABLES)
    add(
        "--runs",
        nargs="+",
        type=int,
        choices=sizes,
        help=f"optimum skips {SLOW_OPTIMUM} and up unless named",
    )
    add("--kernels", nargs="+", choices=KERNELS, default=KERNELS)
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    add("--set", nargs="+", type=setting, default=[], metavar="NAME=VALUE", help="fit options")
    add("--store", type=Path, default=ROOT / ".tools/peer_times.json", help="the peers' times")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--stored", action="store_true", help="time gpemu only")
    only.add_argument("--collect", action="store_true", help="time the peers only")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    grid = [(name, runs) for name, runs in GRID if not args.runs or runs in args.runs]
    cases = [Case(name, runs, kernel) for name, runs in grid for kernel in args.kernels]
    compared = [task for task in COMPARISONS if task in args.tables]
    store: Store = json.loads(args.store.read_text()) if args.store.exists() else {}
    wanted = {*compared, *(("means", "sds") if "default" in args.tables else ())}
    if wanted and not args.stored:
        run_peers(store, args.peers, cases, wanted)
        args.store.write_text(json.dumps(store, indent=1))
    if args.collect:
        return

    settings = dict(args.set)
    if compared or "optimum" in args.tables:
        tasks = {*compared, *(YARDSTICKS.get(task, task) for task in compared)}
        ours = {case: time_gpemu(case, tasks, settings) for case in cases}
        for task in compared:
            compare(task, ours, {name: store[name] for name in args.peers if name in store})
        if "optimum" in args.tables:
            optimum(
                {c: own for c, own in ours.items() if args.runs or c.runs < SLOW_OPTIMUM}, settings
            )
    if "default" in args.tables:
        default_model(cases, store)
    if "solve" in args.tables:
        solve()
    if "one-point" in args.tables:
        one_point()
    if "likelihood" in args.tables:
        likelihood(args.kernels)
    if "memory" in args.tables:
        memory()


if __name__ == "__main__":
    main()

"""The error, intervals and time of the default fit, in Markdown tables.

suite     against recorded scores of eight peers; needs --shared, the folder that holds
          accuracy/peer_scores.csv and the real simulators' runs in data/
time      the default fit against libKriging's, and its predictions against a plain model's
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean, median
from typing import NamedTuple

import gpemu
import numpy as np
from harness import fresh_process, print_table, timed
from peers import PEERS
from simulators import SIMULATORS, Array, Simulator, relative_error

SEEDS = (1, 2, 3)
TEST_POINTS = 2000
SUITE_RUNS = {
    "ishigami": (60, 200),
    "borehole": (80, 200),
    "piston": (70, 200),
    "wing_weight": (100,),
    "robot_arm": (200,),
    "sobol_g": (200,),
}
# A data set, its number of inputs, an output, and the rows that are fitted.
SUITE_DATA = (
    ("irsn5d", 5, "keff", slice(None)),
    ("diamond", 13, "day2", slice(None)),
    ("diamond", 13, "day5", slice(None)),
    ("flyer_plate", 11, "s104_V6", slice(150)),
    ("flyer_plate", 11, "s105_V4", slice(150)),
    ("energy", 8, "heating_load", slice(None, None, 4)),
    ("airfoil_cd", 16, "cd", slice(200)),
)
TIMED = (
    ("piston", 70),
    ("borehole", 80),
    ("wing_weight", 100),
    ("ishigami", 200),
    ("sobol_g", 200),
    ("piston", 300),
    ("robot_arm", 500),
    ("borehole", 1000),
)


class Design(NamedTuple):
    """Runs to fit, and runs to predict."""

    x: Array
    y: Array
    test_x: Array
    test_y: Array


class Score(NamedTuple):
    """The RMSE and the 95% interval score, both over the output's sd, and the coverage."""

    rmse: float
    interval: float
    coverage: float


def designs(simulator: Simulator, runs: int) -> list[Design]:
    test = simulator.sample(TEST_POINTS, 0)
    return [Design(*simulator.sample(runs, seed), *test) for seed in SEEDS]


def score(cases: Sequence[Design]) -> Score:
    """Score the default fit: geometric means over the designs, and the mean coverage."""

    def one(design: Design) -> Score:
        mean, _, lower, upper = gpemu.fit(design.x, design.y).predict_interval(design.test_x)
        beyond = np.maximum(lower - design.test_y, design.test_y - upper)
        interval = np.mean(upper - lower + 40 * beyond.clip(0)) / design.test_y.std()
        return Score(relative_error(mean, design.test_y), interval, float(np.mean(beyond <= 0)))

    rmse, interval, coverage = zip(*map(one, cases), strict=True)
    return Score(geometric_mean(rmse), geometric_mean(interval), fmean(coverage))


def suite_cases(data: Path) -> Iterator[tuple[str, list[Design]]]:
    for name, sizes in SUITE_RUNS.items():
        for runs in sizes:
            yield f"{name}_{runs}", designs(SIMULATORS[name], runs)
    for name, inputs, output, rows in SUITE_DATA:
        arrays = []
        for file, kept in (("train.csv", rows), ("test.csv", slice(None))):
            header, *lines = (data / name / file).read_text().splitlines()
            table = np.loadtxt(lines, delimiter=",")[kept]
            arrays += [table[:, :inputs], table[:, header.split(",").index(output)]]
        yield f"{name}_{output}", [Design(*arrays)]


def summarize(ratios: Sequence[float], coverages: Sequence[float]) -> None:
    good = sum(0.90 <= coverage <= 0.99 for coverage in coverages)
    print(f"RMSE ratio: geometric mean {geometric_mean(ratios):.3f}, ", end="")
    print(f"median {median(ratios):.2f}, worst {max(ratios):.2f}.")
    print(f"Coverage: 90 to 99% on {good} of {len(coverages)}, lowest {min(coverages):.1%}.")


def suite(shared: Path) -> None:
    recorded: dict[str, dict[str, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader((shared / "accuracy/peer_scores.csv").read_text().splitlines()):
        recorded[row["case"]][row["peer"]].append(row)

    def best(case: str, column: str) -> float:
        peers = recorded[case].values()
        return min(geometric_mean(float(row[column]) for row in rows) for rows in peers)

    rows = []
    for case, its_designs in suite_cases(shared / "data"):
        ours = score(its_designs)
        ratios = ours.rmse / best(case, "rmse"), ours.interval / best(case, "interval_score")
        rows.append((case, ours.rmse, *ratios, ours.coverage))
    header = ["Case", "RMSE / sd", "Over the best peer's", "Interval score, likewise", "Coverage"]
    print_table("The suite", header, rows)
    summarize([row[2] for row in rows], [row[4] for row in rows])
    print(f"Interval score ratio: geometric mean {geometric_mean(row[3] for row in rows):.3f}.")


def libkriging_time(name: str, runs: int) -> float:
    x, y = SIMULATORS[name].sample(runs, 1)
    fit = partial(PEERS["libKriging"], SIMULATORS[name].to_unit(x), y, "matern52")
    return timed(fit, budget=0.3)[0]


def time() -> None:
    theirs = dict.fromkeys(TIMED, float("inf"))
    for threads in (1, 2):
        with fresh_process(threads) as process:
            for case, least in theirs.items():
                theirs[case] = min(least, process.submit(libkriging_time, *case).result())
    rows = []
    for (name, runs), peer in theirs.items():
        simulator = SIMULATORS[name]
        (x, y), points = simulator.sample(runs, 1), simulator.sample(10_000, 0)[0]
        seconds, model = timed(partial(gpemu.fit, x, y), budget=0.3)
        plain = gpemu.fit(x, y, method="ml", kernel="matern52")
        means, sds = (
            timed(partial(call, model, points))[0] / timed(partial(call, plain, points))[0]
            for call in (gpemu.Model.__call__, gpemu.Model.predict)
        )
        case_name = f"{name} {runs} x {simulator.inputs}"
        rows.append((case_name, 1e3 * seconds, seconds / peer, means, sds))
    header = ["Case", "Fit (ms)", "Over libKriging's", "Means over plain", "Sds over plain"]
    overall = [geometric_mean(float(row[column]) for row in rows) for column in (2, 3, 4)]
    print_table("Time", header, [*rows, ("Geometric mean", None, *overall)])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    tables = ("suite", "time")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--shared", type=Path)
    arguments = parser.parse_args()
    if "suite" in arguments.tables and arguments.shared:
        suite(arguments.shared)
    if "time" in arguments.tables:
        time()


if __name__ == "__main__":
    main()

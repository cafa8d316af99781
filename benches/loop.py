"""The simulator loop: adaptive designs, and the cost of an update.

Every figure is a median over the seeds. --store keeps each seed's result, so that a long table
can be measured in parts.
"""

import argparse
import json
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gpemu
import numpy as np
from harness import print_table, timed
from simulators import SIMULATORS, Array, Simulator, relative_error

BATCHES = 10
TEST_POINTS = 100_000
BUDGETS = [
    ("ishigami", 60), ("ishigami", 200), ("borehole", 80), ("borehole", 200), ("piston", 70),
    ("piston", 200), ("wing_weight", 100), ("robot_arm", 200), ("sobol_g", 200),
]  # fmt: skip
REFITS = [("ishigami", 60), ("borehole", 80), ("piston", 200), ("wing_weight", 300)]


def region(simulator: Simulator) -> list[tuple[str, tuple[float, float]]]:
    return [("uniform", bounds) for bounds in simulator.ranges]


def adapted(simulator: Simulator, budget: int, seed: int, **goal: Any) -> gpemu.Model:
    """Spend half the budget on a design, and the rest on batches of suggestions."""
    laws = region(simulator)
    x = gpemu.design(budget // 2, simulator.inputs, distributions=laws, seed=seed)
    model = gpemu.fit(x, simulator.run(x))
    for batch in np.array_split(np.arange(budget - len(x)), BATCHES):
        x = model.suggest(len(batch), distributions=laws, seed=seed, **goal)
        model = model.update(x, simulator.run(x))
    return model


def errors(design: str, name: str, budget: int, seed: int) -> list[float]:
    """Return the relative RMSE, the share that is misclassified, and the coverage."""
    simulator = SIMULATORS[name]
    points, truth = simulator.sample(TEST_POINTS, 0)
    level = float(np.quantile(truth, 0.8))
    if design == "plain":
        model = gpemu.fit(*simulator.sample(budget, seed))
    elif design == "accuracy":
        model = adapted(simulator, budget, seed)
    else:
        model = adapted(simulator, budget, seed, goal="threshold", threshold=level)
    mean = model.mean(points)
    # Half a point keeps the ratio of two perfect classifications at 1.
    wrong = max(float(np.sum((mean > level) != (truth > level))), 0.5)
    _, lower, upper = model.interval(points[:2000])
    inside = (lower <= truth[:2000]) & (truth[:2000] <= upper)
    return [relative_error(mean, truth), wrong / TEST_POINTS, float(inside.mean())]


def kept_update(seed: int) -> list[float]:
    """Add one run to 1,000 with refit=0: its seconds, a fresh fit's, and the gap between them."""
    simulator = SIMULATORS["borehole"]
    x, y = simulator.sample(1001, seed)
    fixed: dict[str, Any] = {"method": "ml", "kernel": "matern52", "noise": "none"}
    fixed |= {"length_scales": 2 * (simulator.high - simulator.low), "variance": y.var()}
    old = gpemu.fit(x[:-1], y[:-1], **fixed)
    ours, updated = timed(lambda: old.update(x[-1:], y[-1:], refit=0))
    theirs, fresh = timed(lambda: gpemu.fit(x, y, **fixed))
    points = simulator.sample(200, 0)[0]
    gap = np.abs(np.subtract(updated.predict(points), fresh.predict(points))).max() / y.std()
    return [ours, theirs, float(gap)]


def refitted_update(name: str, runs: int, seed: int) -> list[float]:
    """Add the last run with refit=1: its seconds and error, then those of a fresh fit."""
    simulator = SIMULATORS[name]
    (x, y), (points, truth) = simulator.sample(runs, seed), simulator.sample(2000, 0)
    old = gpemu.fit(x[:-1], y[:-1])
    ours, updated = timed(lambda: old.update(x[-1:], y[-1:]), budget=0)
    theirs, fresh = timed(lambda: gpemu.fit(x, y), budget=0)
    return [ours, theirs, *(relative_error(m.mean(points), truth) for m in (updated, fresh))]


class Bench:
    """The tables, over results that are measured once and may be kept in a file."""

    def __init__(self, seeds: int, cases: list[str], store: Path | None):
        self.seeds, self.cases, self.store = seeds, cases, store
        self.results = json.loads(store.read_text()) if store and store.exists() else {}

    def wants(self, name: str) -> bool:
        return not self.cases or name in self.cases

    def by_seed(self, measure: Callable[..., list[float]], *case: object) -> Array:
        rows = []
        for seed in range(1, self.seeds + 1):
            key = " ".join(map(str, (measure.__name__, *case, seed)))
            if key not in self.results:
                self.results[key] = measure(*case, seed)
                if self.store:
                    self.store.write_text(json.dumps(self.results, indent=0))
            rows.append(self.results[key])
        return np.array(rows)

    def medians(self, measure: Callable[..., list[float]], *case: object) -> list[float]:
        return [float(value) for value in np.median(self.by_seed(measure, *case), axis=0)]

    def adaptive(self, goal: str) -> None:
        column, title = (0, "RMSE / sd") if goal == "accuracy" else (1, "Share misclassified")
        rows: list[list[Any]] = []
        for name, budget in (case for case in BUDGETS if self.wants(case[0])):
            ours, plain = (self.medians(errors, d, name, budget)[column] for d in (goal, "plain"))
            covered = self.by_seed(errors, goal, name, budget)[:, 2]
            coverage = f"{covered.mean():.0%} ({covered.min():.0%})"
            rows.append([name, budget, coverage, ours, plain, ours / plain])
        mean = statistics.geometric_mean(row[-1] for row in rows)
        header = [
            "Simulator",
            "Runs",
            "Coverage (least)",
            f"goal={goal}",
            "Latin hypercube",
            "Ratio",
        ]
        print_table(title, header, [*rows, ["Geometric mean", None, None, None, None, mean]])

    def keep(self) -> None:
        ours, fresh, gap = self.medians(kept_update)
        header = ["Simulator", "refit=0, ms", "Fresh, ms", "Times faster", "Largest gap / sd"]
        row = ["borehole", 1e3 * ours, 1e3 * fresh, fresh / ours, gap]
        print_table("One run added to 1,000, at the same hyperparameters", header, [row])

    def refit(self) -> None:
        rows = []
        for name, runs in (case for case in REFITS if self.wants(case[0])):
            ours, fresh, error, fresh_error = self.medians(refitted_update, name, runs)
            rows.append([name, runs, 1e3 * ours, 1e3 * fresh, fresh / ours, error / fresh_error])
        header = ["Simulator", "Runs", "refit=1, ms", "Fresh, ms", "Times faster", "Ratio of RMSE"]
        print_table("One run added, with a refit", header, rows)


def main() -> None:
    names = ["accuracy", "threshold", "keep", "refit"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=names, default=names)
    parser.add_argument("--cases", nargs="+", choices=list(SIMULATORS), default=[])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--store", type=Path, help="a JSON file of results to reuse and add to")
    arguments = parser.parse_args()
    bench = Bench(arguments.seeds, arguments.cases, arguments.store)
    for name in arguments.tables:
        adaptive = name in ("accuracy", "threshold")
        (partial(bench.adaptive, name) if adaptive else getattr(bench, name))()


if __name__ == "__main__":
    main()

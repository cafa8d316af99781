"""Searches beside egobox and BoTorch: constraints, several objectives, crashes and batches.

Each tool starts from the same Latin hypercube and adds one run at a time. --store keeps each
seed's result, so that the peers are run only once. BoTorch is not in requirements.txt: run
`--tools botorch` under a Python that has it, with the same --store.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gpemu
import numpy as np
from design_problems import CRASHING, FRONTS, MINIMA, Problem
from harness import print_table
from simulators import Array

TOLERANCE = 1e-3
# By how much egobox's runs may break a constraint, which is its default. Ours may not.
SLACK = 1e-4
# From first runs, the outputs of all the runs so far, after each step.
Search = Callable[[Problem, Array, Array, int], Iterator[Array]]


def goal_of(problem: Problem, outputs: int) -> dict[str, Any]:
    objectives = max(len(problem.reference), 1)
    goal: dict[str, Any] = {"distributions": [("uniform", r) for r in problem.simulator.ranges]}
    highs = [*(problem.reference or [np.inf]), *(outputs - objectives) * [0]]
    if outputs > 1:
        goal["output_bounds"] = [[-np.inf, high] for high in highs]
    if problem.reference:
        return goal | {"goal": "pareto", "directions": [-(k < objectives) for k in range(outputs)]}
    return goal | {"goal": "minimum", "output": "y1" if outputs > 1 else "y"}


def ours(problem: Problem, x: Array, y: Array, seed: int) -> Iterator[Array]:
    model, goal = gpemu.fit(x, y, failed_runs=1), goal_of(problem, y.shape[1])
    while True:
        point = model.suggest(1, seed=seed, **goal)
        y = np.vstack([y, problem.run(point)])
        model = model.update(point, y[-1:])
        yield y


def egobox(problem: Problem, x: Array, y: Array, seed: int) -> Iterator[Array]:
    """egobox's optimiser at its defaults. It makes all its steps at once, or until it is there."""
    from egobox import Egor

    limits = [[float(low), float(high)] for low, high in problem.simulator.ranges]
    target = problem.best + TOLERANCE * abs(problem.best)
    optimiser = Egor(limits, n_cstr=y.shape[1] - 1, x_doe=x, y_doe=y, target=target)
    found = optimiser.minimize(problem.run, max_iters=problem.most, seed=seed).result.y_doe
    for runs in range(len(y), len(found)):
        yield found[: runs + 1]


def botorch(problem: Problem, x: Array, y: Array, seed: int) -> Iterator[Array]:
    """qLogNEHVI on default models, with the settings of BoTorch's tutorials."""
    import torch
    from botorch import fit_gpytorch_mll
    from botorch.acquisition.multi_objective import logei, objective
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    count, unit = len(problem.reference), torch.tensor([[0.0], [1.0]]).double()
    while True:
        model = SingleTaskGP(torch.tensor(x), torch.tensor(-y))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        gain = logei.qLogNoisyExpectedHypervolumeImprovement(
            model,
            [-value for value in problem.reference],
            torch.tensor(x),
            objective=objective.IdentityMCMultiOutputObjective(list(range(count))),
            constraints=[lambda draws: -draws[..., -1]] if y.shape[1] > count else None,
            prune_baseline=True,
        )
        found = optimize_acqf(gain, unit.repeat(1, x.shape[1]), 1, 10, 512, {"maxiter": 200})
        x = np.vstack([x, found[0].numpy()])
        y = np.vstack([y, problem.run(x[-1:])])
        yield y


TOOLS: dict[str, Search] = {"gpemu": ours, "egobox": egobox, "botorch": botorch}
PROBLEMS = MINIMA | FRONTS | {"crashing": CRASHING}


def hypervolume(points: Array, reference: Array) -> float:
    """The volume that points dominate, as a sum of slabs along the last objective."""
    points = points[np.all(points < reference, axis=1)]
    if len(points) == 0 or len(reference) == 1:
        return float(reference[0] - points.min(initial=reference[0]))
    points = points[np.argsort(points[:, -1])]
    depths = np.diff(points[:, -1], append=reference[-1])
    return float(
        sum(d * hypervolume(points[: i + 1, :-1], reference[:-1]) for i, d in enumerate(depths))
    )


def gap(problem: Problem, y: Array, slack: float) -> float:
    """How far the feasible runs are from the best, as a share of it."""
    count = max(len(problem.reference), 1)
    feasible = y[np.all(y[:, count:] <= slack, axis=1) & ~np.isnan(y[:, 0]), :count]
    if problem.reference:
        return 1 - hypervolume(feasible, np.array(problem.reference)) / problem.best
    return float((feasible.min(initial=np.inf) - problem.best) / abs(problem.best))


def outcome(tool: str, name: str, seed: int) -> list[float]:
    """Return the runs added, the gap that is left, and the share of those runs that crashed."""
    problem, slack = PROBLEMS[name], SLACK if tool == "egobox" else 0
    x, y = problem.start(seed)
    steps = TOOLS[tool](problem, x, y, seed)
    for y in steps:
        is_there = name in MINIMA and gap(problem, y, slack) <= TOLERANCE
        if is_there or len(y) == problem.first + problem.most:
            break
    left = gap(problem, y, slack)
    added = len(y) - problem.first if left <= TOLERANCE else problem.most
    return [added, left, float(np.isnan(y[problem.first :, 0]).mean())]


def step_time(tool: str, name: str, seed: int) -> list[float]:
    """Return the seconds of a step, over three that start from twice the first runs."""
    old = PROBLEMS[name]
    problem = Problem(old.simulator, 2 * old.first, 3, -1e300, old.reference)
    start = time.perf_counter()
    steps = TOOLS[tool](problem, *problem.start(seed), seed)
    if tool == "botorch":  # its first step includes imports
        next(steps)
        start = time.perf_counter()
    made = sum(1 for _ in zip(range(problem.most), steps, strict=False))
    return [(time.perf_counter() - start) / made]


class Bench:
    """The tables, over results that are measured once and may be kept in a file."""

    def __init__(self, arguments: argparse.Namespace):
        self.arguments, store = arguments, arguments.store
        self.results = json.loads(store.read_text()) if store and store.exists() else {}

    def cases(self, problems: dict[str, Problem]) -> list[str]:
        return [name for name in problems if name in (self.arguments.cases or problems)]

    def by_seed(self, measure: Callable[..., list[float]], tool: str, name: str) -> Array:
        """A row for each seed that is stored, or that a chosen tool gives now."""
        rows = []
        for seed in range(1, self.arguments.seeds + 1):
            key = f"{measure.__name__} {tool} {name} {seed}"
            if key not in self.results and tool in self.arguments.tools:
                self.results[key] = measure(tool, name, seed)
                if self.arguments.store:
                    self.arguments.store.write_text(json.dumps(self.results, indent=0))
            rows += [self.results[key]] if key in self.results else []
        return np.array(rows or [3 * [np.nan]])

    def minimum(self) -> None:
        rows: list[list[Any]] = []
        for name in self.cases(MINIMA):
            both = [self.by_seed(outcome, tool, name) for tool in ("gpemu", "egobox")]
            runs = [float(np.median(own[:, 0])) for own in both]
            short = [f"{np.sum(own[:, 1] > TOLERANCE)} of {len(own)}" for own in both]
            stuck = [f"{np.sum(own[:, 1] > 10 * TOLERANCE)}" for own in both]
            rows.append([name, *runs, runs[0] / runs[1], *short, *stuck])
        mean = statistics.geometric_mean(row[3] for row in rows)
        header = ["Problem", "Runs", "egobox", "Ratio", "Short", "egobox", "By 1%", "egobox"]
        rows.append(["Geometric mean", None, None, mean, None, None, None, None])
        print_table("Runs added to come within 0.1%, and seeds that end short of it", header, rows)

    def pareto(self) -> None:
        rows = []
        for name in self.cases(FRONTS):
            both = [100 * self.by_seed(outcome, tool, name)[:, 1] for tool in ("gpemu", "botorch")]
            rows.append([name, *(v for own in both for v in (float(np.median(own)), len(own)))])
        header = ["Problem", "gpemu", "Seeds", "qLogNEHVI", "Seeds"]
        print_table("Per cent of the hypervolume that is missing after 40 runs", header, rows)

    def crashes(self) -> None:
        _, left, crashed = self.by_seed(outcome, "gpemu", "crashing").T
        found = f"{np.sum(left <= TOLERANCE)} of {len(left)}"
        row = ["crashing", float(np.median(crashed)), float(crashed.max()), found]
        header = ["Problem", "Share that crash", "At worst", "Within 0.1%"]
        print_table("A fifth of the region crashes", header, [row])

    def times(self) -> None:
        rows = []
        for name in self.cases(MINIMA | FRONTS):
            tools = "gpemu", "botorch" if name in FRONTS else "egobox"
            own, peer = (float(np.median(self.by_seed(step_time, t, name)[:, 0])) for t in tools)
            rows.append([name, 1e3 * own, 1e3 * peer, own / peer])
        print_table("A step: fit and suggestion", ["Problem", "ms", "Peer", "Ratio"], rows)

    def batches(self) -> None:
        rows = []
        for name in self.cases({name: PROBLEMS[name] for name in ("hartmann3", "branin_currin")}):
            x, y = PROBLEMS[name].start(1)
            model, goal, seconds = gpemu.fit(x, y), goal_of(PROBLEMS[name], y.shape[1]), []
            for count in (250, 500, 1000):
                start = time.perf_counter()
                model.suggest(count, **goal)
                seconds.append(time.perf_counter() - start)
            rows.append([name, *seconds])
        print_table("Seconds for a batch", ["Problem", "250", "500", "1,000"], rows)


def main() -> None:
    names = ["minimum", "pareto", "crashes", "times", "batches"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=names, default=names)
    parser.add_argument("--cases", nargs="+", choices=list(PROBLEMS), default=[])
    parser.add_argument("--tools", nargs="+", choices=list(TOOLS), default=["gpemu", "egobox"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--store", type=Path, help="a JSON file of results to reuse and add to")
    bench = Bench(parser.parse_args())
    for name in bench.arguments.tables:
        getattr(bench, name)()


if __name__ == "__main__":
    main()

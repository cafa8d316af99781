"""The cases of the speed benchmark, and how one tool is timed on one of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import gpemu
from harness import timed
from peers import PEERS, LibKriging, ProcessImprove
from simulators import SIMULATORS, Array, relative_error

GRID = (
    ("ishigami", 50),
    ("borehole", 80),
    ("piston", 150),
    ("sobol_g", 200),
    ("wing_weight", 300),
    ("robot_arm", 500),
    ("borehole", 1000),
    ("piston", 2000),
)
KERNELS = ("gaussian", "matern52")
POINTS = 10_000
TEST_POINTS = 1000
PATHS, PATH_POINTS = 100, 500

# Past these runs a peer's search would take most of the benchmark's time, so it is left out of
# the fit table and predicts with every length scale at FIXED_LENGTH ranges.
MOST_RUNS_SEARCHED = {"egobox": 200, "scikit-learn": 200, "process-improve": 80}
FIXED_LENGTH = 0.5

# Seconds by task, and under "error" the test error of the fit.
Timings = dict[str, float]


@dataclass(frozen=True)
class Case:
    simulator: str
    runs: int
    kernel: str

    def __str__(self) -> str:
        inputs = SIMULATORS[self.simulator].inputs
        return f"{self.simulator} {self.runs} x {inputs}, {self.kernel}"

    def training(self) -> tuple[Array, Array]:
        return SIMULATORS[self.simulator].sample(self.runs, seed=1)

    def testing(self) -> tuple[Array, Array]:
        return SIMULATORS[self.simulator].sample(POINTS, seed=0)

    def fitter(self, **settings: Any) -> Callable[[], gpemu.Model]:
        """Return a call that fits the model that the peers fit: no noise, by likelihood."""
        x, y = self.training()
        chosen = {"method": "ml", "kernel": self.kernel, "noise": "none"} | settings
        return lambda: gpemu.fit(x, y, **chosen)


def time_gpemu(case: Case, tasks: Collection[str], settings: dict[str, Any]) -> Timings:
    """Time gpemu, which takes natural units and predicts all the points in one call."""
    points, truth = case.testing()
    seconds, model = timed(case.fitter(**settings))
    calls: dict[str, Callable[[], object]] = {
        "means": lambda: model(points),
        "sds": lambda: model.predict(points),
        "indices": model.sensitivity,
        "likelihood": model.likelihood,
        "leave-one-out": model.leave_one_out,
        "gradients": lambda: model.predict_gradient(points),
        "paths": lambda: model.simulate(points[:PATH_POINTS], PATHS),
    }
    return {task: timed(call)[0] for task, call in calls.items() if task in tasks} | {
        "fit": seconds,
        "error": relative_error(model(points[:TEST_POINTS]), truth[:TEST_POINTS]),
        "criterion": model.describe().minus_two_log_likelihood,
    }


@cache
def warm_up(name: str) -> None:
    """Keep a peer's imports out of its first time."""
    x, y = SIMULATORS["robot_arm"].sample(20, seed=1)
    PEERS[name](x, y, "gaussian", FIXED_LENGTH)


def time_peer(name: str, case: Case, tasks: Collection[str]) -> Timings:
    """Time a peer. Its time at POINTS points is that of its quickest block, scaled up."""
    if PEERS[name] is ProcessImprove and case.kernel != "gaussian":
        return {}
    warm_up(name)
    to_unit = SIMULATORS[case.simulator].to_unit
    (x, y), (points, truth) = case.training(), case.testing()
    x, points = to_unit(x), to_unit(points)
    timings: Timings = {}
    if "fit" in tasks and case.runs <= MOST_RUNS_SEARCHED.get(name, case.runs):
        timings["fit"], peer = timed(lambda: PEERS[name](x, y, case.kernel))
        timings["error"] = relative_error(peer.means(points[:TEST_POINTS]), truth[:TEST_POINTS])
    else:
        peer = PEERS[name](x, y, case.kernel, FIXED_LENGTH)

    # libKriging's memory is quadratic in the points; the others gain from blocks that fit a cache.
    size = 250 if isinstance(peer, LibKriging) else max(500, 200_000 // case.runs)
    block, blocks = points[:size], POINTS / size
    calls: dict[str, tuple[float, Callable[[], object]]] = {
        "means": (blocks, lambda: peer.means(block)),
        "sds": (blocks, lambda: peer.sds(block)),
    }
    if isinstance(peer, LibKriging):
        calls["gradients"] = POINTS / 50, lambda: peer.gradients(points[:50])
        calls["leave-one-out"] = 1, peer.leave_one_out
        calls["paths"] = 1, lambda: peer.paths(points[:PATH_POINTS], PATHS)
    if isinstance(peer, ProcessImprove):
        calls["indices"] = 1, peer.indices
    for task, (scale, call) in calls.items():
        if task in tasks:
            timings[task] = scale * timed(call)[0]
    return timings

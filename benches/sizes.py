"""Time each call beside the fastest peer that has it, at 20 to 2,000 runs and 2 to 50 inputs.

All fit Matérn 5/2 by maximum likelihood, but for process-improve, which has only the Gaussian
kernel. gpemu is called from C, and a peer from Python with the better of one thread and two. A peer
is stopped after five times gpemu's time and a second more, which leaves a lower bound on the ratio.
"""

import argparse
import itertools
import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from unittest.mock import patch

import gpemu
import numpy as np
from harness import THREAD_VARIABLES, figure, print_table, timed
from hosts import FEW, PATHS, POINTS, Size, parse_sizes, time_host
from peers import PEERS
from simulators import relative_error

BUDGET = 0.05
Calls = dict[str, Callable[[], Any]]


def peer_calls(name: str, size: Size, file: Path) -> Calls:
    """Return the calls that a peer has. Only its fit searches for length scales."""
    (x, y), (points, truth) = size.training(), size.testing()
    peer: Any = PEERS[name](x, y, "matern52", 0.05 * size.inputs)
    # libKriging's memory is quadratic in the points, so it is faster in blocks.
    blocks, fresh = np.split(points, 4 if name == "libKriging" else 1), itertools.count()

    def add() -> object:
        row = [next(fresh) % POINTS]
        return peer.add(points[row], truth[row])

    calls: dict[str, tuple[str, Callable[[], object]]] = {
        "Fit": ("means", lambda: PEERS[name](x, y, "matern52").means),
        "One mean": ("means", lambda: peer.means(points[:1])),
        "One mean and sd": ("sds", lambda: peer.sds(points[:1])),
        "Means": ("means", lambda: list(map(peer.means, blocks))),
        "With sds": ("sds", lambda: list(map(peer.sds, blocks))),
        "Gradients": ("gradients", lambda: list(map(peer.gradients, blocks))),
        "Covariance": ("covariance", lambda: peer.covariance(points[:FEW])),
        "Paths": ("paths", lambda: peer.paths(points[:FEW], PATHS)),
        "Leave-one-out": ("leave_one_out", lambda: peer.leave_one_out()),
        "Indices": ("indices", lambda: peer.indices()),
        "Save and load": ("save_and_load", lambda: peer.save_and_load(file)),
        "Design": ("design", lambda: peer.design(size.runs, size.inputs)),
        "Add a run": ("add", add),
    }
    return {task: call for task, (method, call) in calls.items() if hasattr(peer, method)}


def measure(size: Size, task: str, call: Callable[[], Any]) -> tuple[float, float]:
    """Return the seconds of a call and, if it is the fit, its test error."""
    seconds, result = timed(call, BUDGET)
    points, truth = size.testing()
    return seconds, relative_error(result(points), truth) if task == "Fit" else np.nan


def serve(name: str, size: Size, tasks: list[str], file: Path, pipe: Connection) -> None:
    """Time a peer's tasks in turn. Each is announced, so that the parent can stop a slow one."""
    calls = peer_calls(name, size, file)
    for task in (task for task in tasks if task in calls):
        pipe.send(task)
        try:
            pipe.send(measure(size, task, calls[task]))
        except Exception as refusal:
            print(f"{name}, {size}, {task}: {refusal!r:.100}")
            pipe.send(None)
    pipe.send(None)


def time_peer(
    name: str, size: Size, limits: dict[str, float], file: Path
) -> Iterator[tuple[str, float, float, bool]]:
    """Yield each task with its seconds, its test error, and whether it was stopped."""
    context, tasks = multiprocessing.get_context("spawn"), list(limits)
    while tasks:
        ours, theirs = context.Pipe()
        child = context.Process(target=serve, args=(name, size, tasks, file, theirs))
        child.start()
        theirs.close()
        while (task := ours.recv()) and ours.poll(limits[task]):
            if result := ours.recv():
                yield task, result[0], result[1], False
        child.kill()
        child.join()
        if task:
            yield task, limits[task], np.nan, True
        tasks = tasks[tasks.index(task) + 1 :] if task else []


def compare(size: Size, chosen: list[str] | None, file: Path) -> dict[str, tuple[str, str]]:
    """Return gpemu's time and its speed-up for each task."""
    ours = time_host("C", [size], fit="ml")[0]
    model = gpemu.fit(*size.training(), method="ml", kernel="matern52", noise="none")
    points, truth = size.testing()
    errors = {"Fit": relative_error(model(points), truth)}
    limits = {task: 1 + 5 * ours[task] for task in chosen or ours}
    # The peers add their runs in place, so that comes last.
    limits = dict(sorted(limits.items(), key=lambda item: item[0] == "Add a run"))
    best: dict[str, tuple[float, float, bool, str]] = {}
    for threads, name in itertools.product(("2", "1"), PEERS):
        with patch.dict(os.environ, dict.fromkeys(THREAD_VARIABLES, threads)):
            for task, seconds, error, stopped in time_peer(name, size, limits, file):
                if task not in best or seconds < best[task][0]:
                    best[task] = seconds, error, stopped, name
                    limits[task] = min(limits[task], seconds + 2 * BUDGET)

    def cells(task: str) -> tuple[str, str]:
        (theirs, their_error, stopped, name), seconds = best[task], ours[task]
        notes = [f" ({e:.1e})" if e >= 0 else "" for e in (errors.get(task, np.nan), their_error)]
        versus = f"over {theirs / seconds:.0f}" if stopped else f"{figure(theirs / seconds)} {name}"
        return figure(1e3 * seconds) + notes[0], versus + notes[1]

    return {task: cells(task) for task in ours if task in best}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", nargs="+", help="rows of the tables; all by default")
    args, sizes = parse_sizes(parser)
    with tempfile.TemporaryDirectory() as folder:
        results = [compare(size, args.calls, Path(folder, "model.json")) for size in sizes]
    titles = "gpemu's time (ms), and the test error", "Speed-up over the fastest peer"
    for side, title in enumerate(titles):
        tasks = dict.fromkeys(task for cells in results for task in cells)
        rows = [[t, *(cells[t][side] if t in cells else None for cells in results)] for t in tasks]
        print_table(title, ["Runs × inputs", *map(str, sizes)], rows)


if __name__ == "__main__":
    main()

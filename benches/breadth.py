"""The default fit on many functions, at 6 and at 20 runs for each input, on three designs each.

published  the scalar functions of UQTestFuns, on which no constant is set
wide       the functions that the constants were set on

The peers take minutes, so their errors are kept in target/ for the next time.
"""

import argparse
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import geometric_mean, median

import gpemu
import numpy as np
import wide
from accuracy import Design
from harness import ROOT, fresh_process, print_table
from peers import PEERS
from scipy.stats.qmc import LatinHypercube
from simulators import Array, relative_error

RIVALS = (
    ("libKriging", "gaussian"),
    ("libKriging", "matern52"),
    ("egobox", "gaussian"),
    ("scikit-learn", "matern52"),
)
SEEDS = range(1, 4)
FLOOR = 1e-4  # smaller errors count as equal
INPUTS = 5  # of a function that takes any number


def published() -> Iterator[tuple[str, Array, Array, Array, Array]]:
    import uqtestfuns

    for name in uqtestfuns.list_functions(tabulate=False):
        try:
            function = uqtestfuns.create(name)
        except (TypeError, ValueError):
            function = uqtestfuns.create(name, input_dimension=INPUTS)
        laws = function.prob_input.marginals
        samples = {}
        for runs, seed in [(1000, 0), *((k * len(laws), seed) for k in (6, 20) for seed in SEEDS)]:
            cube = LatinHypercube(len(laws), seed=seed).random(runs)
            x = np.column_stack([law.icdf(u) for law, u in zip(laws, cube.T, strict=True)])
            samples[runs, seed] = x, function(x)
        test = samples.pop((1000, 0))
        if test[1].ndim == 1 and np.isfinite(test[1]).all():
            for (runs, _), sample in samples.items():
                yield f"{name}_{runs}", *sample, *test


def peer_error(peer: str, kernel: str, designs: list[Design]) -> float:
    """Return a peer's error over the designs, which is infinite if it fails on one."""

    def error(design: Design) -> float:
        low, span = design.x.min(axis=0), np.ptp(design.x, axis=0)
        model = PEERS[peer]((design.x - low) / span, design.y, kernel)
        blocks = np.array_split((design.test_x - low) / span, 4)
        means = np.concatenate([model.means(block) for block in blocks])
        return max(FLOOR, np.nan_to_num(relative_error(means, design.test_y), nan=np.inf))

    warnings.simplefilter("ignore")
    with suppress(RuntimeError, ValueError):
        return geometric_mean(map(error, designs))
    return np.inf


def own_score(design: Design) -> tuple[float, float, float]:
    """Return the error, the 95% interval score over the output's sd, and the coverage."""
    mean, _, lower, upper = gpemu.fit(design.x, design.y).predict_interval(design.test_x)
    beyond = np.maximum(lower - design.test_y, design.test_y - upper).clip(0)
    interval = np.mean(upper - lower + 40 * beyond) / design.test_y.std()
    error = relative_error(mean, design.test_y)
    return max(FLOOR, error), max(5 * FLOOR, interval), float(np.mean(beyond == 0))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("functions", choices=("published", "wide"), nargs="?", default="published")
    parser.add_argument("--no-peers", action="store_true", help="only errors and intervals")
    arguments = parser.parse_args()
    cases = defaultdict(list)
    for name, *arrays in published() if arguments.functions == "published" else wide.cases(SEEDS):
        cases[name].append(Design(*arrays))
    scores = {name: np.array([own_score(one) for one in cases[name]]) for name in cases}
    errors, intervals, coverages = np.concatenate(list(scores.values())).T
    print(f"{len(errors)} fits: error {geometric_mean(errors):.4g}, ", end="")
    print(f"interval score {geometric_mean(intervals):.4g}, as geometric means.")
    print(f"Coverage is under 80% in {np.mean(coverages < 0.8):.1%}, ", end="")
    print(f"over 99% in {np.mean(coverages > 0.99):.0%}, and at least {coverages.min():.0%}.")
    if arguments.no_peers:
        return
    record = ROOT / f"target/peer_errors_{arguments.functions}.json"
    if not record.exists():
        with fresh_process(threads=1) as process:
            best = {
                name: min(process.submit(peer_error, *rival, designs).result() for rival in RIVALS)
                for name, designs in cases.items()
            }
        record.write_text(json.dumps(best))
    ratios = {
        name: geometric_mean(scores[name][:, 0]) / error
        for name, error in json.loads(record.read_text()).items()
        if np.isfinite(error)
    }
    worst = sorted(ratios.items(), key=lambda case: -case[1])[:10]
    print_table("The worst cases", ["Case", "Error over the best peer's"], worst)
    print(f"{len(ratios)} cases, over the best peer's: ", end="")
    print(f"geometric mean {geometric_mean(ratios.values()):.3f}, ", end="")
    print(f"median {median(ratios.values()):.2f}.")


if __name__ == "__main__":
    main()

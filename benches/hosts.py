"""Time each call on a default model through C, R, Julia and Octave, on the same problems.

A program in hosts/ takes files of doubles: the rows and columns of a table, and then its columns.
The last column is the output, and the last 1,000 rows are new points. For each call it prints the
file, the call's name and its least time in seconds, with tabs between them.
"""

import argparse
import itertools
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import C_FLAGS, ROOT, print_table, run_c
from simulators import Array, Simulator, chain

RUNS, INPUTS = (20, 200, 2000), (2, 10, 50)
POINTS, FEW, PATHS = 1000, 100, 10
COMMANDS = {
    "R": ["scripts/hosts/r", "run", "benches/hosts/calls.R"],
    "Julia": ["scripts/hosts/julia", "bench"],
    "Octave": ["scripts/hosts/matlab", "bench"],
}


@dataclass(frozen=True)
class Size:
    runs: int
    inputs: int

    def __str__(self) -> str:
        return f"{self.runs:,} × {self.inputs}"

    def sample(self, runs: int, seed: int) -> tuple[Array, Array]:
        return Simulator(chain, self.inputs * [(0.0, 1.0)]).sample(runs, seed)

    def training(self) -> tuple[Array, Array]:
        return self.sample(self.runs, seed=1)

    def testing(self) -> tuple[Array, Array]:
        return self.sample(POINTS, seed=0)

    def write(self, folder: str) -> str:
        table = np.vstack([np.column_stack(part) for part in (self.training(), self.testing())])
        file = Path(folder, f"{self.runs}x{self.inputs}")
        np.concatenate([table.shape, table.ravel("F")]).tofile(file)
        return str(file)


def time_host(host: str, sizes: Sequence[Size], fit: str = "default") -> list[dict[str, float]]:
    """Return the seconds of each call at each size. Only C takes the fit `ml`."""
    with tempfile.TemporaryDirectory() as folder:
        files = [size.write(folder) for size in sizes]
        if host == "C":
            output = run_c("hosts/calls.c", C_FLAGS, fit, *files)
        else:
            output = subprocess.check_output([*COMMANDS[host], *files], cwd=ROOT, text=True)
    rows = [line.split("\t") for line in output.splitlines()]
    return [{call: float(seconds) for own, call, seconds in rows if own == file} for file in files]


def parse_sizes(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[Size]]:
    parser.add_argument("--runs", nargs="+", type=int, default=RUNS)
    parser.add_argument("--inputs", nargs="+", type=int, default=INPUTS)
    args = parser.parse_args()
    return args, [Size(*size) for size in itertools.product(args.runs, args.inputs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", choices=["C", *COMMANDS], default=["C", *COMMANDS])
    args, sizes = parse_sizes(parser)
    for host in args.hosts:
        times = time_host(host, sizes)
        rows = [[call, *(1e3 * own[call] for own in times)] for call in times[0]]
        print_table(f"From {host} (ms)", ["Runs × inputs", *map(str, sizes)], rows)


if __name__ == "__main__":
    main()

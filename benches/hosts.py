"""Time each call on a default model through C, R, Julia and Octave, on the same problems.

A program in hosts/ takes files of doubles: the rows and columns of a table, and then its columns.
The last column is the output, and the last 1,000 rows are new points. If the file's name ends in
"curves", all but the first 4 columns are outputs, and 100 rows are new. For each call it prints the
file, the call's name and its least time in seconds, with tabs between them.

A plot is a figure's report in C, a PDF file in R, text in Julia and an SVG file in Octave.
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
from simulators import Array, Simulator, chain, pulse

RUNS, INPUTS = (20, 200, 2000), (2, 10, 50)
CURVES = "60x200", "150x20000"
POINTS, FEW, PATHS, CURVE_INPUTS = 1000, 100, 10, 4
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
        return write_table(Path(folder, f"{self.runs}x{self.inputs}"), table)


@dataclass(frozen=True)
class Curves:
    runs: int
    outputs: int

    def __str__(self) -> str:
        return f"{self.runs:,} × {self.outputs:,}"

    def write(self, folder: str) -> str:
        size = Size(self.runs, CURVE_INPUTS)
        x = np.vstack([size.training()[0], size.testing()[0][:FEW]])
        file = Path(folder, f"{self.runs}x{self.outputs}curves")
        return write_table(file, np.hstack([x, pulse(x, self.outputs)]))


def write_table(file: Path, table: Array) -> str:
    np.concatenate([table.shape, table.ravel("F")]).tofile(file)
    return str(file)


def time_host(
    host: str, sizes: Sequence[Size | Curves], fit: str = "default"
) -> list[dict[str, float]]:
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
    parser.add_argument("--runs", nargs="*", type=int, default=RUNS)
    parser.add_argument("--inputs", nargs="+", type=int, default=INPUTS)
    args = parser.parse_args()
    return args, [Size(*size) for size in itertools.product(args.runs, args.inputs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", choices=["C", *COMMANDS], default=["C", *COMMANDS])
    parser.add_argument("--curves", nargs="*", default=CURVES, metavar="RUNSxOUTPUTS")
    args, sizes = parse_sizes(parser)
    curves = [Curves(*map(int, size.split("x"))) for size in args.curves]
    for host in args.hosts:
        times = iter(time_host(host, [*sizes, *curves]))
        for heading, group in ("Runs × inputs", sizes), ("Runs × outputs", curves):
            if columns := [next(times) for _ in group]:
                rows = [[call, *(1e3 * own[call] for own in columns)] for call in columns[0]]
                print_table(f"From {host} (ms)", [heading, *map(str, group)], rows)


if __name__ == "__main__":
    main()

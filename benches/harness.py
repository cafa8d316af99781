"""What the benchmarks share: timing, memory, fresh processes and Markdown tables."""

import json
import multiprocessing
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[1]
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
# The library that the Python package loads too. scripts/bench sets the variable unless it is given.
LIBRARY = Path(os.environ.get("GPEMU_LIBRARY_DIR", ROOT / "target/release")).resolve()
C_FLAGS = f"-I{ROOT}/include", f"-L{LIBRARY}", "-lgpemu", f"-Wl,-rpath,{LIBRARY}"
T = TypeVar("T")


def timed(call: Callable[[], T], budget: float = 0.1) -> tuple[float, T]:
    """Repeat a call until `budget` seconds are spent; return its least time and last result."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        result = call()
        end = time.perf_counter()
        best = min(best, end - start)
        if end >= deadline:
            return best, result


def cached(key: str, call: Callable[[], list[float]]) -> list[float]:
    """Return a slow peer's results, which stay in build/peers.json until that is deleted."""
    path = ROOT / "build/peers.json"
    known: dict[str, list[float]] = json.loads(path.read_text()) if path.exists() else {}
    if key not in known:
        known[key] = call()
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(known))
    return known[key]


def peak_memory(call: Callable[[], object]) -> int:
    """Return the bytes by which a call raises resident memory at its peak. Linux only."""

    def high_water() -> int:
        status = Path("/proc/self/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    Path("/proc/self/clear_refs").write_text("5")  # resets the mark to the present size
    before = high_water()
    call()
    return high_water() - before


@contextmanager
def fresh_process(threads: int) -> Iterator[ProcessPoolExecutor]:
    """Yield a new process in which BLAS, OpenMP and rayon have so many threads."""
    with (
        patch.dict(os.environ, dict.fromkeys(THREAD_VARIABLES, str(threads))),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        yield process


def run_c(source: str, flags: Sequence[str], *arguments: str) -> str:
    """Compile and run a C file of this folder, and return its output."""
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "program"))
        compiler = ["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", program]
        subprocess.run([*compiler, ROOT / "benches" / source, *flags, "-lm"], check=True)
        return subprocess.check_output([program, *arguments], text=True)


def figure(value: float) -> str:
    """Write a number to three significant digits."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table whose first column is text. None is an empty cell."""

    def cell(value: object) -> str:
        return "" if value is None else figure(value) if isinstance(value, float) else str(value)

    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    first, *others = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    print(f"\n### {title}\n")
    for name, *values in lines:
        print("|", " | ".join([name.ljust(first), *map(str.rjust, values, others)]), "|")
    print(flush=True)

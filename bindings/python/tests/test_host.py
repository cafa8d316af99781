"""The package as a guest: files, pickles, threads, signals and warnings."""

import copy
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import gpemu


def slow_fit(progress: object = None) -> None:
    """A fit of many minutes."""
    x = np.random.default_rng(0).random((1500, 8))
    gpemu.fit(x, np.sin(9 * x).sum(axis=1), method="ml", starts=1000, threads=1, progress=progress)


def test_files_and_pickles(model: gpemu.Model, runs: pd.DataFrame, tmp_path: Path) -> None:
    path = tmp_path / "modèle.json"
    model.save(path)
    assert path.read_bytes() == model.to_bytes()
    for other in (gpemu.load(path), pickle.loads(pickle.dumps(model)), copy.copy(model)):
        assert_array_equal(other(runs), model(runs))
    report = model.leave_one_out()
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)
    with pytest.raises(OSError, match="absent"):
        gpemu.load(tmp_path / "absent")
    with pytest.raises(gpemu.InputError) as caught:
        gpemu.from_bytes(model.to_bytes()[:-99])
    assert pickle.loads(pickle.dumps(caught.value)).kind == "format"


def test_threads_share_a_model(plain: gpemu.Model) -> None:
    points = np.random.default_rng(0).random((2000, 3))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(plain.predict, points)) == list(map(plain.predict, points))


@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_ctrl_c_from_a_thread_that_needs_the_gil() -> None:
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for delay in (0.1, 0.2, 0.3):
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
                slow_fit()
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_the_gil_is_released() -> None:
    x = np.random.default_rng(0).random((600, 3))
    model = gpemu.fit(x, x.sum(axis=1), length_scales=[0.2] * 3, kernel="matern32")
    points, ticks = np.tile(x, (100, 1)), 0
    calls: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(model.predict, points, threads=1, progress=calls.append)
        while not work.done():
            time.sleep(1e-4)
            ticks += 1
    # With the GIL held, this thread would run only during the callbacks.
    assert ticks > 3 * len(calls) > 0


def test_progress_cancels_by_raising() -> None:
    seen = []

    def watch(fraction: float) -> None:
        seen.append(fraction)
        if len(seen) == 3:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        slow_fit(watch)
    assert len(seen) == 3
    assert all(0 <= fraction <= 1 for fraction in seen)


def test_warnings_point_at_the_caller(runs: pd.DataFrame) -> None:
    with pytest.warns(gpemu.EmulatorWarning) as caught:
        gpemu.fit(runs[["load", "sag"]], runs.sag, method="ml")
    assert caught[0].filename == __file__


def test_options_are_listed() -> None:
    assert "kernel" in gpemu.options().name
    assert "\nkernel (fit): one of" in repr(gpemu.options())

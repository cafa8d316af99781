"""The Python package's overhead over bare calls of gp_predict, whose arguments are made once.

Run it as `scripts/hosts/python run benches/hosts/python.py`.
"""

import timeit
from collections.abc import Callable

import gpemu
import numpy as np
import pandas as pd
from gpemu._library import Matrix, library


def least_times(*calls: Callable[[], object], number: int) -> list[float]:
    """The least time of each call, in microseconds, over rounds in which they take turns."""
    rounds = [[timeit.timeit(call, number=number) for call in calls] for _ in range(50)]
    return list(1e6 * np.min(rounds, axis=0) / number)


def compare(model: gpemu.Model, form: str, given: object, x: np.ndarray, number: int) -> None:
    mean, sd = (np.ctypeslib.as_ctypes(np.empty(len(x))) for _ in range(2))
    bare = model._handle._as_parameter_, Matrix.of(x), None, mean
    times = least_times(
        lambda: model(given),
        lambda: library.gp_predict(*bare, None),
        lambda: model.predict(given),
        lambda: library.gp_predict(*bare, sd),
        number=number,
    )
    pairs = (
        f"{ours:10.2f} {own:10.2f} {ours / own - 1:+7.1%}" for ours, own in (times[:2], times[2:])
    )
    print(f"{form:24}", *pairs)


def main() -> None:
    names = list("abcdefgh")
    x = np.random.default_rng(0).random((10_000, len(names)))
    frame = pd.DataFrame(x, columns=names)
    print(f"{'µs':24} {'mean':>10} {'bare':>10} {'':7} {'with sd':>10} {'bare':>10}")
    for runs in (30, 300):
        model = gpemu.fit(frame[:runs], np.sin(3 * x[:runs].sum(axis=1) * x[:runs, 0] / 4))
        print(f"The default model of {runs} runs")
        point = x[-1].tolist()
        forms = {"array": x[-1], "list": point, "dict": dict(zip(names, point, strict=True))}
        for form, given in forms.items():
            compare(model, f"  one point, {form}", given, x[-1:], 1000)
        compare(model, "  10,000, array", x, x, 3)
        compare(model, "  10,000, frame", frame, frame.to_numpy(), 3)
        compare(model, "  10,000, reordered", frame[list("cabdfehg")], frame.to_numpy(), 3)
        compare(model, "  10,000, extra columns", frame.assign(run="a"), frame.to_numpy(), 3)
    print(f"ctypes itself: {least_times(library.gp_version, number=10_000)[0]:.2f} µs a call")


if __name__ == "__main__":
    main()

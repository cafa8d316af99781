"""A search with bounds, constraints and failed runs."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpemu


def test_a_search_takes_bounds_and_directions_by_name() -> None:
    region, order = {"a": (0, 1), "b": (0, 1)}, [[1, -1, -np.inf, 0]]
    points = gpemu.design(20, region, input_constraints=order)
    a, b = points["a"], points["b"]
    assert np.all(a <= b)
    cost, miss = a + b, np.where(b > 0.9, np.nan, (1 - a) ** 2 + (1 - b) ** 2)
    model = gpemu.fit(points, {"cost": cost, "miss": miss}, failed_runs=True)
    assert_array_equal(model.describe().failed_rows, np.flatnonzero(b > 0.9))
    bounds = {"miss": (None, 0.5)}
    found = model.suggest(1, region, goal="minimum", output_bounds=bounds, input_constraints=order)
    assert_allclose(list(found.points[0]), [0.5, 0.5], atol=0.02)
    assert cost[found.best_rows] == cost[miss <= 0.5].min()
    header, run, advice = repr(found).splitlines()
    assert header.split() == ["a", "b", "cost", "miss"] and [advice] == found.advice
    assert float(run.split()[0]) == pytest.approx(found.points["a"][0], rel=1e-4)
    front = model.suggest(0, region, directions={"miss": -1, "cost": -1})
    assert np.all(np.diff(cost[front.best_rows]) > 0) and np.all(np.diff(miss[front.best_rows]) < 0)
    assert [report.plot().axes[0].get_xlabel() for report in (found, front)] == ["Run", "cost"]
    plt.close("all")


def test_constraints_and_correlations_by_name() -> None:
    region = {"a": (0, 1), "ribs": range(1, 4), "b": (0, 1)}
    expected = gpemu.design(9, region, input_constraints=[[1, 0, -1, -np.inf, 0]])
    assert set(expected["ribs"]) == {1, 2, 3}
    row = {"high": 0, "b": -1, "a": 1}
    for form in (row, [row], pd.Series(row), pd.DataFrame([{**row, "ribs": 0, "low": -np.inf}])):
        assert_array_equal(gpemu.design(9, region, input_constraints=form), expected)
    with pytest.raises(gpemu.InputError, match="no input 'c'"):
        gpemu.design(9, region, input_constraints={"c": 1})

    tied = pd.DataFrame({"b": [1, 0.8], "a": [0.8, 1]})
    expected = gpemu.design(9, region, correlation=[[1, 0, 0.8], [0, 1, 0], [0.8, 0, 1]])
    for frame in (tied, tied.to_dict("list"), tied.set_axis(["b", "a"])[::-1]):
        assert_array_equal(gpemu.design(9, region, correlation=frame), expected)

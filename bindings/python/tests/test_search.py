"""A search with bounds, constraints and failed runs."""

import matplotlib.pyplot as plt
import numpy as np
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
    bounds = {"miss": (-np.inf, 0.5)}
    found = model.suggest(1, region, goal="minimum", output_bounds=bounds, input_constraints=order)
    assert_allclose(list(found.points[0]), [0.5, 0.5], atol=0.02)
    assert cost[found.best_rows] == cost[miss <= 0.5].min()
    front = model.suggest(0, region, directions={"miss": -1, "cost": -1})
    assert np.all(np.diff(cost[front.best_rows]) > 0) and np.all(np.diff(miss[front.best_rows]) < 0)
    assert [report.plot().axes[0].get_xlabel() for report in (found, front)] == ["Run", "cost"]
    plt.close("all")

"""Coarser runs and gradients."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import gpemu


def test_a_fine_level_follows_the_coarse_one() -> None:
    x, level = np.r_[np.linspace(0, 1, 12), 0.05:1:0.3], np.repeat([0, 1], [12, 4])
    model = gpemu.fit(x[:, None], (1 + level) * np.sin(7 * x) + 3 * level, fidelity=level)
    assert_allclose(model.predict([[0.3]])[0], 2 * np.sin(2.1) + 3, rtol=0.01)
    assert_allclose(model.predict([[0.3]], fidelity=0)[0], np.sin(2.1), rtol=0.01)
    assert_array_equal(model.suggest(2, costs=[1e9, 1]).fidelities, [1, 1])


def test_gradients_are_a_row_for_each_run() -> None:
    a, b = np.linspace(0, 1, 10), 0.618 * np.arange(1, 11) % 1
    slopes = np.c_[5 * np.cos(5 * a), 2 * b]
    slopes[2, 1] = np.nan
    model = gpemu.fit(np.c_[a, b], np.sin(5 * a) + b**2, gradients=slopes)
    assert_allclose(model.predict([[0.3, 0.6]])[0], np.sin(1.5) + 0.36, rtol=1e-3)


def test_a_column_of_levels_and_the_gradients_of_two_outputs() -> None:
    t, mesh = np.r_[np.linspace(0, 1, 12), 0.05:1:0.3], np.repeat([0, 1], [12, 4])
    runs = {"t": t, "mesh": mesh, "y": (1 + mesh) * np.sin(7 * t)}
    model = gpemu.fit(runs, "y", fidelity="mesh")
    model = model.update({"t": 0.5, "mesh": 1, "y": 2 * np.sin(3.5)}, fidelity="mesh")
    assert model.inputs == ("t",)
    assert model.describe().fidelity_runs.tolist() == [12, 5]
    assert model.suggest(costs=[1e9, 1]).fidelities.tolist() == [1]

    x = gpemu.design(10, 2)
    (a, b), one = x.T, np.ones(10)
    slopes = np.array([[5 * np.cos(5 * a), b], [2 * b, a + one]]).transpose(2, 0, 1)
    both = gpemu.fit(x, np.c_[np.sin(5 * a) + b**2, a * b + b], gradients=slopes)
    assert_allclose(both.predict_gradient(x).gradient, slopes, atol=1e-2)

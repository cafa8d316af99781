"""Coarser runs and gradients."""

import pickle

import numpy as np
import pandas as pd
import pytest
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
    assert repr(model.suggest(costs=[1e9, 1])).split()[:3] == ["t", "fidelity", "y"]
    coarse = pd.Series({"y": np.sin(2.8), "mesh": 0, "t": 0.4})
    model = pickle.loads(pickle.dumps(model)).update(coarse)
    assert model.describe().fidelity_runs.tolist() == [13, 5]

    x = gpemu.design(10, 2)
    (a, b), one = x.T, np.ones(10)
    slopes = np.array([[5 * np.cos(5 * a), b], [2 * b, a + one]]).transpose(2, 0, 1)
    both = gpemu.fit(x, np.c_[np.sin(5 * a) + b**2, a * b + b], gradients=slopes)
    assert_allclose(both.predict_gradient(x).gradient, slopes, atol=1e-2)


def test_gradients_are_matched_to_the_inputs_by_name() -> None:
    x = pd.DataFrame(gpemu.design(8, {"a": (0, 1), "b": (0, 1)}))
    y, slopes = np.sin(5 * x.a) + x.b**2, pd.DataFrame({"b": 2 * x.b, "a": 5 * np.cos(5 * x.a)})

    def fitted(gradients: object, outputs: object = y) -> bytes:
        return gpemu.fit(x, outputs, gradients=gradients, method="ml").to_bytes()

    matrix = np.c_[slopes.a, slopes.b]
    expected = fitted(matrix)
    for form in (slopes, dict(slopes), slopes.to_records(), slopes.to_dict("records")):
        assert fitted(form) == expected
    assert fitted(slopes[["b"]]) == fitted(matrix * [np.nan, 1])
    both = {"u": y, "v": -y}
    assert fitted({"v": -slopes, "u": matrix}, both) == fitted(np.c_[matrix, -matrix], both)
    with pytest.raises(gpemu.InputError, match="no input 'B'"):
        fitted(slopes.rename(columns={"b": "B"}))
    with pytest.raises(gpemu.InputError, match="x and gradients are in different orders"):
        fitted(slopes[::-1])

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

"""Analyses and the loop, against answers that are known."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from conftest import INPUTS, beam
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import gpemu

POINTS = pd.DataFrame({"load": [12.0, 30, 80], "depth": [1.1, 1.5, 1.9], "alloy": "brass"})


def test_predictions_agree_with_each_other(model: gpemu.Model) -> None:
    mean, sd, lower, upper = model.predict_interval(POINTS, 0.9)
    assert_allclose([mean - lower, upper - mean], [stats.norm.ppf(0.95) * sd] * 2, rtol=1e-6)
    assert_allclose(np.einsum("iio->io", model.covariance(POINTS)), sd**2, rtol=1e-2, atol=1e-8)
    up, down = (model(POINTS.assign(depth=POINTS.depth + step)) for step in (1e-3, -1e-3))
    assert_allclose(model.predict_gradient(POINTS).gradient[:, 1], (up - down) / 2e-3, rtol=1e-2)
    paths = model.simulate(POINTS, 2000, seed=1)
    assert_allclose(paths.std(axis=1), sd, rtol=0.1, atol=1e-4)
    assert_array_equal(paths, model.simulate(POINTS, 2000, seed=1))
    assert np.all(model.simulate(POINTS) != model.simulate(POINTS))
    assert model.outside(POINTS).tolist() == [False, False, True]
    with pytest.raises(gpemu.InputError, match="count"):
        model.simulate(POINTS, -1)


def test_validations(model: gpemu.Model, plain: gpemu.Model) -> None:
    check = model.validate(POINTS.join(beam(POINTS)))
    assert_allclose(check.rmse, np.sqrt(np.mean((model(POINTS) - beam(POINTS)) ** 2, axis=0)))
    folds = plain.cross_validate(3)
    assert set(folds.fold) == {0, 1, 2}
    assert folds.worst_runs[0] == np.argmax(np.abs(folds.standardized_error))
    assert isinstance(folds.q2, float)
    assert "q2" in dir(folds)
    with pytest.raises(AttributeError, match=r"it has: .*rmse"):
        _ = folds.rsme


def test_indices_and_effects(plain: gpemu.Model, model: gpemu.Model) -> None:
    inputs = {"x1": (0, 1), 1: [0, 1], "x3": 0.5}
    indices = plain.sensitivity(inputs, groups={"both": ["x1", 1]})
    assert_allclose(indices.main, [0.2, 0.8, 0], atol=1e-3)
    assert_allclose(indices.group_main, [1], atol=1e-3)
    assert indices.frame("main", "total").loc["x2", "total"] == indices.total[1]
    effects = plain.effects(inputs, pair=("x1", "x2"))
    expected = effects.surface_x[:, None] + 2 * effects.surface_y + np.sin(2)
    assert_allclose(effects.surface, expected, atol=1e-2)
    totals = model.sensitivity({"alloy": "steel"}).frame("total")
    assert totals.loc["alloy", "sag"] == pytest.approx(0, abs=1e-9)
    for bad in (
        (0, 1),
        {"x1": [0, 0.5, 1]},
        {"x9": (0, 1)},
        {"x1": stats.cauchy()},
        {"x1": stats.expon(1)},
    ):
        with pytest.raises(gpemu.InputError):
            plain.sensitivity(bad)


@pytest.mark.parametrize(
    "law",
    [
        stats.uniform(1, 2),
        stats.norm(scale=3),
        stats.truncnorm(-1, 2, 5, 2),
        stats.lognorm(0.5, scale=2),
        stats.loguniform(1, 100),
        stats.triang(0.3, 1, 2),
        stats.beta(2, b=3, loc=1, scale=4),
        stats.gumbel_r(1, 2),
        stats.weibull_min(2, scale=3),
        stats.gamma(2, scale=3),
        stats.expon(scale=3),
        stats.randint(3, 23),
    ],
    ids=lambda law: law.dist.name,
)
def test_a_design_has_a_run_in_each_stratum_of_scipys_law(law: Any) -> None:
    shares = np.sort(law.cdf(gpemu.design(20, [law])[:, 0]))
    assert_allclose(shares, (np.arange(20) + 0.5) / 20, atol=0.5 / 20 + 1e-9)


def test_propagation(plain: gpemu.Model) -> None:
    inputs = {"x1": stats.norm(0.5, 0.05), "x2": ("normal", 0.5, 0.05), "x3": 0.0}
    names = ["x3", "x2", "x1"]
    correlation = pd.DataFrame([[1, 0, 0], [0, 1, 0.5], [0, 0.5, 1]], names, names)
    law = stats.norm(1.5, 0.05 * np.sqrt(7))
    found = plain.propagate(
        inputs, correlation=correlation, threshold=law.ppf(0.99), probabilities=0.9
    )
    assert_allclose(found.quantiles, [law.ppf(0.9)], atol=0.01)
    assert found.above == pytest.approx(0.01, rel=0.2)
    sample = pd.DataFrame(gpemu.design(200, 3), columns=names)
    assert plain.propagate(input_sample=sample).output_mean == pytest.approx(plain(sample).mean())


def test_the_loop(model: gpemu.Model, plain: gpemu.Model) -> None:
    best = model.suggest(goal="maximum", output=0, inputs=INPUTS)
    assert best.points["alloy"][0] == "brass"
    assert best.points["depth"][0] < 1.1
    assert_allclose(best.mean, model(best.points))
    chosen = model.suggest(2, candidates=POINTS.iloc[:, ::-1], pending=POINTS.iloc[2])
    assert sorted(chosen.candidate_rows) == [0, 1]
    with pytest.raises(gpemu.InputError, match="'zinc'"):
        model.suggest(candidates=POINTS.assign(alloy="zinc"))
    assert plain.suggest().points.shape == (1, 3)

    more = POINTS.assign(alloy=["zinc", "brass", "alum"])
    updated = model.update(more.join(beam(more)))
    assert_allclose(updated(more), beam(more), atol=0.1)
    assert updated.runs()[0]["alloy"][-3:].tolist() == more.alloy.tolist()
    assert len(model.runs()[1]) == 30


def test_plots(model: gpemu.Model) -> None:
    (ax,) = model.plot("depth", at={"load": 20, "alloy": "brass"}, output="mass").axes
    depth, mean = np.array(ax.lines[0].get_data())
    assert_allclose(mean, model({"depth": depth, "load": 20, "alloy": "brass"})[:, 1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("depth", "mass")

    indices = model.sensitivity(second_order=True, intervals=True, groups={"$a^$": ["load"]})
    _, own = plt.subplots()
    assert indices.plot(ax=own, output=1) is own.figure
    widths = [bar.get_width() for bar in own.patches]  # type: ignore[attr-defined]
    assert max(widths) == pytest.approx(indices.total[:, 1].max())
    with pytest.raises(gpemu.InputError, match="panels"):
        model.effects().plot(ax=own)

    spread = model.propagate(threshold=60, output="sag")
    for figure, axes in [
        (model.plot("load", "depth"), 2),
        (model.plot("alloy"), 1),
        (indices.plot("interactions"), 2),
        (indices.plot("groups"), 1),
        (model.leave_one_out().plot(), 2),
        (model.effects().plot(), 3),
        (spread.plot(), 2),
        (spread.plot("tail"), 1),
    ]:
        figure.canvas.draw()
        assert len(figure.axes) == axes


def test_curves() -> None:
    x, time = gpemu.design(20, 2), np.linspace(0, 1, 30)
    model = gpemu.fit(x, x[:, :1] * np.sin(3 * time) + x[:, 1:] * time**2, output_grid=time)
    assert_allclose(model([0.5, 0.25]), 0.5 * np.sin(3 * time) + 0.25 * time**2, atol=1e-3)
    assert_allclose(np.array(model.plot(plot="curve").axes[0].lines[0].get_xdata()), time)
    assert len(repr(model).splitlines()) < 15


def test_a_model_keeps_the_distributions_of_its_design(runs: pd.DataFrame) -> None:
    model = gpemu.fit(runs[[*INPUTS]], runs.sag, inputs={**INPUTS, "alloy": "steel"}, method="ml")
    assert model.sensitivity().distributions == ["uniform(10, 50)", "uniform(1, 2)", "fixed(steel)"]

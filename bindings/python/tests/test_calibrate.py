"""Calibration, against the closed form for a simulator that is linear in its parameter."""

import numpy as np
import pandas as pd
import pytest
from conftest import beam
from numpy.testing import assert_allclose

import gpemu


def test_a_slope_and_what_it_predicts() -> None:
    runs = pd.DataFrame(gpemu.design(25, {"t": (0, 4), "slope": (0, 2)}))
    model = gpemu.fit(runs, runs.t * runs.slope, method="ml", trend="quadratic")
    seen = pd.DataFrame({"t": [1.0, 2, 3, 3.5], "y": [1.25, 2.35, 3.6, np.nan]})
    slope, sd = (seen.t * seen.y).sum() / 14, 0.1 / np.sqrt(14)
    for given in ((seen,), (seen[["t"]], seen.y), (seen.t, seen.y.to_numpy())):
        found = model.calibrate(*given, measurement_sd=0.1, discrepancy="none", points=[2.5])
        assert_allclose(found.posterior_mean, [slope], atol=0.2 * sd)
        assert_allclose(found.posterior_sd, [sd], rtol=0.15)
        assert_allclose(found.prediction, [2.5 * slope], atol=sd)
    assert found.frame("posterior_mean").index.tolist() == ["slope"]
    assert found.frame("draws").columns.tolist() == ["slope"]
    assert_allclose(found.input_sample["slope"], found.draws[:, 0])
    assert len(found.plot().axes) == 1
    bare = model.calibrate(
        *seen.to_numpy().T, input_names="t", measurement_sd=0.1, discrepancy="none"
    )
    assert_allclose(bare.draws, found.draws)
    with pytest.raises(gpemu.InputError, match="name the columns"):
        model.calibrate([1.0, 2.0], [1.0, 2.0])


def test_levels_and_several_outputs(model: gpemu.Model, plain: gpemu.Model) -> None:
    truth = pd.DataFrame({"load": [20.0, 40], "depth": 1.4, "alloy": ["steel", "brass"]})
    seen = truth.join(beam(truth)).drop(columns="depth").iloc[:, ::-1]
    sds = {"sag": 0.2, "mass": 0.05}
    found = model.calibrate(seen, measurement_sd=sds, points={"alloy": "brass", "load": 40})
    assert_allclose(found.posterior_mean, [1.4], atol=0.01)
    assert_allclose(found.prediction, beam(truth)[1:], rtol=0.02)
    assert_allclose(
        found.frame("measurement_sd").loc[["sag", "mass"], "measurement_sd"], [0.2, 0.05]
    )
    after = model.propagate(input_sample=found.input_sample)
    assert_allclose(after.output_mean, beam(truth).mean(), rtol=0.02)
    one = model.calibrate(seen[["load", "alloy"]], seen.sag, measurement_sd=0.2, samples=64)
    logged = seen.drop(columns="mass").assign(day="Monday")
    assert_allclose(model.calibrate(logged, measurement_sd=0.2, samples=64).draws, one.draws)
    with pytest.raises(gpemu.InputError, match="zinc"):
        model.calibrate(seen, points={"alloy": "zinc", "load": 40})

    alone = plain.calibrate([1.5, 1.5], inputs={"x2": 0.5, "x3": 0.0}, measurement_sd=0.05)
    assert alone.frame("posterior_mean").loc["x1"].item() == pytest.approx(0.5, abs=0.02)

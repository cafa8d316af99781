"""The fixtures that every language checks: tests/data/README.md gives their sources."""

import json
import re
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import DATA, ROOT
from numpy.testing import assert_allclose

import gpemu

CASES = json.loads((DATA / "cases.json").read_text())
PAGES = [
    p for p in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if "```python" in p.read_text("utf-8")
]


def discrepancy(ours: Any, expected: Any, least: float = 1e-300) -> float:
    """The largest error, relative to the largest expected value. An expected NaN matches all."""
    expected = np.array(expected, float).ravel()
    errors = np.abs(np.ravel(ours) - expected)[~np.isnan(expected)]
    return float(errors.max(initial=0) / np.nanmax(np.abs(expected), initial=least))


def test_the_published_jet_engine_model() -> None:
    about = runpy.run_path(str(ROOT / "examples/jet_engine.py"))["model"].describe()
    ours = [*about.theta, *about.trend_coefficients, about.variance, about.minus_two_log_likelihood]
    assert_allclose(ours, [65.40254, 3603.2483, 734.54584, 212205.18, 132.98004], rtol=2e-4)


def test_a_known_mean_variance_and_noise() -> None:
    x, *expected = pd.read_csv(DATA / "known_mean.csv").to_numpy().T
    known: dict[str, Any] = {
        "trend_powers": 2,
        "trend_coefficients": 0.25,
        "length_scales": 1,
        "variance": 2,
    }
    model = gpemu.fit(
        range(1, 5), [0.25, 0.95, 2.3, 3.9], kernel="gaussian", noise_variance=0.005, **known
    )
    assert_allclose(model.predict(x), expected, atol=1e-9)


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_model_worked_to_fifty_digits(case: dict[str, Any]) -> None:
    given = {name: case[name] for name in ("kernel", "trend", "length_scales", "nugget")}
    model = gpemu.fit(case["X"], case["y"], method="ml", **given)
    tolerance = 1e-12 + 1e-15 * case["condition_number"]
    about, left_out = model.describe(), model.leave_one_out(include_noise=False, by_site=False)
    result = model.predict_gradient(case["points"], sd=True, include_noise=False)
    for field, ours in {
        "beta": about.trend_coefficients,
        "sigma2": about.variance,
        "likelihood_gradient": model.likelihood().likelihood_gradient,
        "mean": result.mean,
        "mean_gradient": result.gradient,
        "loo_mean": left_out.mean,
    }.items():
        assert discrepancy(ours, case[field]) <= tolerance, field
    for field, ours in {"sd": result.sd, "loo_sd": left_out.sd}.items():
        assert discrepancy(ours**2, np.array(case[field], float) ** 2, case["sigma2"]) <= tolerance
    indices = model.sensitivity(
        [tuple(law.values()) for law in case["distributions"]], shapley=True
    )
    for field, name in {"sobol_main": "main", "sobol_total": "total", "shapley": "shapley"}.items():
        assert discrepancy(indices[name], case[field], 1) <= 1e-7


@pytest.mark.parametrize("path", sorted(DATA.glob("models/*.json")), ids=lambda path: path.stem)
def test_a_saved_model(path: Path) -> None:
    model, rows = gpemu.load(path), pd.read_csv(path.with_suffix(".csv")).to_numpy()
    x = dict(zip(model.inputs, rows.T))
    if "alloy" in x:
        x["alloy"] = np.array(["brass", "steel", "zinc"])[x["alloy"].astype(int)]
    assert discrepancy(np.column_stack(model.predict(x)), rows[:, len(x) :]) <= 1e-7


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual(page: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)
    exec("\n".join(blocks), {"__name__": "manual"})


def test_every_export_is_used() -> None:
    source = "".join(file.read_text("utf-8") for file in Path(gpemu.__file__).parent.glob("*.py"))
    exports = (ROOT / "tests/c/exports.txt").read_text().split()
    unused = {name for name in exports if not re.search(rf"\b{name}\b", source)}
    # Each of these is a convenience for C, over a call that the package makes.
    conveniences = (
        "input_count output_count level_code plot report_array report_strings options_copy"
    )
    setters = "options_set_real options_set_reals options_set_string"
    assert unused == {f"gp_{name}" for name in f"{conveniences} {setters}".split()}


def test_the_version_is_that_of_the_library() -> None:
    assert (
        f'version = "{gpemu.__version__}"' in (ROOT / "bindings/python/pyproject.toml").read_text()
    )

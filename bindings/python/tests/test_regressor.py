"""gpemu.Regressor inside scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import gpemu


@parametrize_with_checks([gpemu.Regressor()])  # type: ignore[untyped-decorator]
def test_scikit_learns_checks(estimator: gpemu.Regressor, check: Any) -> None:
    check(estimator)


def test_it_takes_the_place_of_scikit_learns_own() -> None:
    x, new = gpemu.design(12, [(0, 50), (1, 2)]), gpemu.design(5, [(0, 50), (1, 2)], seed=1)
    held = {"length_scales": [0.8, 0.8], "variance": 1}
    for y in (np.sin(x[:, 0] / 20) * x[:, 1], np.sin(x / 20)):
        ours, theirs = (
            make_pipeline(StandardScaler(), last).fit(x, y)
            for last in (
                gpemu.Regressor(kernel="gaussian", trend="none", noise="none", options=held),
                GaussianProcessRegressor(RBF(0.8), optimizer=None),
            )
        )
        for wanted in ({"return_std": True}, {"return_cov": True}):
            for own, other in zip(ours.predict(new, **wanted), theirs.predict(new, **wanted)):
                assert_allclose(own, other, atol=1e-6)
        assert ours[-1].sample_y(new, 3).shape == theirs[-1].sample_y(new, 3).shape


def test_a_search_over_a_frame_with_levels(runs: pd.DataFrame) -> None:
    search = GridSearchCV(
        gpemu.Regressor(method="ml"), {"kernel": ["exponential", "gaussian"]}, cv=3
    )
    search.fit(runs[["load", "depth", "alloy"]], runs.mass)
    assert search.best_params_ == {"kernel": "gaussian"}
    assert search.best_estimator_.model_.inputs == ("load", "depth", "alloy")

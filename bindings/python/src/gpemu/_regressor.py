"""The emulator as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._library import Array
from ._model import fit


def _has_levels(x: Any) -> bool:
    """Whether `x` is a pandas frame with columns that are not numbers."""
    return hasattr(x, "select_dtypes") and x.select_dtypes("number").shape != x.shape


class Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """An emulator that takes the place of scikit-learn's `GaussianProcessRegressor`.

    It needs no scaling of X or y and no kernel object, and X may have categorical columns if it is
    a pandas frame.

    Args:
        method, kernel, noise, transform_y, trend: The options of `gpemu.fit`, which calls
            `transform_y` `transform`. None leaves the default.
        random_state: The option `seed`, or a RandomState to draw it from.
        n_jobs: The most threads to use; None or -1 is all of them.
        options: A dict of any other options of `gpemu.fit`.

    Attributes:
        model_: The fitted `gpemu.Model`, for sensitivity analysis, plots and the rest.
    """

    __module__ = "gpemu"

    def __init__(
        self,
        *,
        method: str | None = None,
        kernel: str | None = None,
        noise: str | None = None,
        transform_y: str | None = None,
        trend: str | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.kernel = kernel
        self.noise = noise
        self.transform_y = transform_y
        self.trend = trend
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.options = options

    @property
    def _threads(self) -> dict[str, int]:
        return {} if self.n_jobs is None or self.n_jobs < 0 else {"threads": self.n_jobs}

    def fit(self, X: Any, y: Any) -> Regressor:
        """Fit to the rows of `X`, with a column of `y` for each output."""
        checks = {"multi_output": True, "y_numeric": True, "ensure_min_samples": 2}
        x, y = validate_data(self, X, y, skip_check_array=_has_levels(X), **checks)
        given = {name: getattr(self, name) for name in ("method", "kernel", "noise", "trend")}
        given.update(self._threads, transform=self.transform_y, seed=_seed(self.random_state))
        names = list(getattr(self, "feature_names_in_", ())) or None
        self.model_ = fit(x, y, **{"input_names": names, **given, **(self.options or {})})
        return self

    def _points(self, x: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, x, reset=False, skip_check_array=_has_levels(x))

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """The mean; and the sd of a new run, or the covariance among the rows of `X`, if asked."""
        if return_std and return_cov:
            raise RuntimeError("At most one of return_std or return_cov can be requested.")
        x = self._points(X)
        if return_std:
            return tuple(self.model_.predict(x, **self._threads))
        mean = self.model_(x, **self._threads)
        return (mean, self.model_.covariance(x, **self._threads)) if return_cov else mean

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0) -> Array:
        """Sample paths through the rows of `X`: points × outputs, if there are several, × paths."""
        x = self._points(X)
        paths = self.model_.simulate(x, n_samples, seed=_seed(random_state), **self._threads)
        return np.moveaxis(paths, 1, -1)


def _seed(state: Any) -> Any:
    return state.randint(2**31) if isinstance(state, np.random.RandomState) else state

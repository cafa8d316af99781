"""Gaussian-process (kriging) emulators of expensive simulators.

>>> points = gpemu.design(30, {"load": (1, 5), "depth": (0.1, 0.3)})
>>> model = gpemu.fit(points, points["load"] / points["depth"] ** 3)
>>> mean, sd = model.predict({"load": 2.5, "depth": 0.2})
>>> print(model.sensitivity())

Every call takes the library's options as keywords, and `print(gpemu.options())` lists them.
`gpemu.Regressor` is the same emulator as a scikit-learn estimator.
"""

from typing import TYPE_CHECKING

from ._library import PROVIDER as provider
from ._library import VERSION as __version__
from ._library import EmulatorWarning, Error, FileError, InputError
from ._model import Model, design, fit, from_bytes, load
from ._predictor import Gradient, Interval, Prediction
from ._report import Report, options

if TYPE_CHECKING:
    from ._regressor import Regressor as Regressor
else:

    def __getattr__(name: str) -> type:
        # scikit-learn is optional, and slow to import.
        if name != "Regressor":
            raise AttributeError(f"module 'gpemu' has no attribute '{name}'")
        from ._regressor import Regressor

        return Regressor


__all__ = [
    "EmulatorWarning",
    "Error",
    "FileError",
    "Gradient",
    "InputError",
    "Interval",
    "Model",
    "Prediction",
    "Report",
    "__version__",
    "design",
    "fit",
    "from_bytes",
    "load",
    "options",
    "provider",
]

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import gpemu

ROOT = Path(__file__).resolve().parents[3]
DATA = ROOT / "tests" / "data"
INPUTS = {"load": (10, 50), "depth": (1, 2), "alloy": ["steel", "brass"]}


def beam(points: pd.DataFrame) -> pd.DataFrame:
    softness = np.where(points["alloy"] == "steel", 1.0, 1.9)
    sag = points["load"] / points["depth"] ** 3 * softness
    return pd.DataFrame({"sag": sag, "mass": 8 * points["depth"] + np.sin(points["load"] / 9)})


@pytest.fixture(scope="session")
def runs() -> pd.DataFrame:
    points = pd.DataFrame(gpemu.design(30, INPUTS))
    return points.join(beam(points))


@pytest.fixture(scope="session")
def model(runs: pd.DataFrame) -> gpemu.Model:
    """Named inputs, one of them categorical, and two outputs."""
    return gpemu.fit(runs, ["sag", "mass"], method="ml")


@pytest.fixture(scope="session")
def plain() -> gpemu.Model:
    """x1 + 2 x2 + sin(4 x3) on the unit cube, from bare arrays."""
    x = gpemu.design(30, 3)
    return gpemu.fit(x, x[:, 0] + 2 * x[:, 1] + np.sin(4 * x[:, 2]), method="ml")


def pytest_runtest_teardown() -> None:
    plt.close("all")

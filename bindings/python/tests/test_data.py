"""Data as users hold it gives the same model, or a message that names the cause."""

import enum
import pickle
from collections import namedtuple
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpemu

NAMES = ["load", "depth", "alloy"]
Run = namedtuple("Run", ["load", "depth", "alloy"])
Alloy = enum.Enum("Alloy", ["steel", "brass"])
FRAMES: dict[str, Callable[[pd.DataFrame], Any]] = {
    "dict": lambda x: x.to_dict("list"),
    "records": lambda x: x.to_dict("records"),
    "structured": lambda x: x.to_records(index=False),
    "namedtuples": lambda x: (Run(*row) for row in x.to_numpy()),
    "objects": lambda x: x.to_numpy(),
    "lists": lambda x: x.to_numpy().tolist(),
    "category": lambda x: x.astype({"alloy": pd.CategoricalDtype(["zinc", "steel", "brass"])}),
    "nullable": lambda x: x.convert_dtypes(),
    "enum": lambda x: {**x, "alloy": [Alloy[name] for name in x.alloy]},
    "decimal": lambda x: {**x, "load": [Decimal(value) for value in x.load]},
}
ARRAYS: dict[str, Callable[[Any], Any]] = {
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda x: x.astype(">f8"),
    "unaligned": lambda x: np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape),
    "float32": lambda x: x.astype(np.float32),
    "masked": np.ma.array,
    "frame": pd.DataFrame,
}


@pytest.mark.parametrize("form", FRAMES)
def test_named_forms(form: str, runs: pd.DataFrame, model: gpemu.Model) -> None:
    other = gpemu.fit(FRAMES[form](runs[NAMES]), runs[["sag", "mass"]], method="ml")
    new = runs[NAMES].assign(load=runs.load * 0.9)
    assert_array_equal(other.predict(FRAMES[form](new)), model.predict(new))
    assert_array_equal(model(FRAMES[form](new)), model(new))


@pytest.mark.parametrize("form", ARRAYS)
def test_arrays(form: str, plain: gpemu.Model) -> None:
    x = np.arange(30.0).reshape(10, 3) / 32
    assert_array_equal(plain.predict(ARRAYS[form](x)), plain.predict(x))


def test_columns_are_matched_by_name(runs: pd.DataFrame, model: gpemu.Model) -> None:
    shuffled = runs.assign(when=pd.Timestamp("2020-01-01")).iloc[:, ::-1]
    assert_array_equal(model(shuffled), model(runs[NAMES]))
    assert_allclose(
        model({"alloy": "brass", "load": 20, "depth": [1.2, 1.4]})[1], model([20, 1.4, "brass"])
    )


def test_every_form_of_one_point(
    runs: pd.DataFrame, model: gpemu.Model, plain: gpemu.Model
) -> None:
    row = runs.iloc[3]
    expected = np.array(model.predict(runs))[:, 3]
    for point in (row, dict(row), [*row[NAMES]], Run(*row[NAMES]), runs.to_records()[3]):
        assert_allclose(model(point), expected[0], rtol=1e-6)
        assert_allclose(model.predict(point), expected, rtol=1e-6, atol=1e-2)
    x = np.array([0.25, 0.5, 1.0])
    for point in (x, [*x], (0.25, 0.5, 1), x.astype(np.float32), {"x3": 1, "x2": 0.5, "x1": 0.25}):
        assert isinstance(plain(point), float)
        assert plain(point) == plain(x[None], threads=1)[0]
        assert plain.predict(point) == plain.predict(x, threads=1)
    assert plain(x[None]).shape == plain.predict(x[None]).sd.shape == (1,)
    assert plain(np.empty((0, 3))).shape == plain([]).shape == (0,)


def test_shapes_do_not_depend_on_the_quick_way() -> None:
    x = np.linspace(0, 1, 6)
    for y in (x**2, np.column_stack([x, x**2])):
        model = gpemu.fit(x, y, method="ml")
        for point in (
            0.5,
            [0.5],
            [0.5, 0.6],
            np.array(0.5),
            np.array([0.5]),
            np.array([[0.5]]),
            {"x1": [0.5]},
        ):
            assert np.shape(model(point)) == np.shape(model(point, threads=1))
        assert np.shape(model([0.5])) == (1, *y.shape[1:])


def test_numbers_as_levels_are_never_codes() -> None:
    x = {"t": np.linspace(0, 1, 12), "mesh": [2, 1, 0.5] * 4, "hot": [True, False] * 6}
    y = np.array(x["t"]) + 10 * np.array(x["mesh"]) + x["hot"]
    model = gpemu.fit(x, y, categorical="mesh", method="ml")
    for one in (model, pickle.loads(pickle.dumps(model)), gpemu.from_bytes(model.to_bytes())):
        assert_allclose(one([0.0, 2.0, True]), 21, atol=1e-2)
        assert_allclose(one(np.array([[0.0, 2, 1]])), 21, atol=1e-2)
        with pytest.raises(gpemu.InputError, match="level '3', which no run has"):
            one({"t": 0.0, "mesh": 3, "hot": True})
    assert pickle.loads(pickle.dumps(model)).runs()[0][0].tolist() == (0, 2, True)


def test_options_by_name(runs: pd.DataFrame) -> None:
    for scales in ({"depth": 2.0, "load": 50.0}, pd.Series({"depth": 2.0, "load": 50.0})):
        model = gpemu.fit(
            runs[["load", "depth"]], runs.mass, length_scales=scales, kernel="matern32"
        )
        assert_allclose(model.describe().length_scales, [50, 2])
        assert model.outputs == ("mass",)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.assign(load=x.load.where(x.index != 4)), r"row 4, .*'load'.* missing"),
        (lambda x: x.assign(alloy=x.alloy.where(x.index != 5)), r"row 5, .*'alloy'.* missing"),
        (
            lambda x: x.assign(load=x.load.astype("Float64").where(x.index != 6)),
            "row 6, .* missing",
        ),
        (lambda x: {**x, "load": [*x.load[:-1], "n/a"]}, "row 29, column 'load' of x is 'n/a'"),
        (lambda x: x.assign(load=x.load + 1j), "'load' of x must hold one real number"),
        (lambda x: x.assign(load=pd.Timestamp("2020-01-01")), "'load' of x .* not datetime"),
        (lambda x: {**x, "load": x.load[:7]}, "'load' has 7"),
        (lambda x: x[["load", "load"]], "two columns of x are named 'load'"),
        (lambda x: [[1, 2], [3]], "rows must be alike"),
        (lambda x: [{"a": 1}, {"b": 2}], r"row 1 has \['b'\]"),
        (lambda x: np.ones((30, 2, 2)), "must be a matrix"),
        (lambda x: np.ma.masked_greater(np.arange(30.0), 28), "row 29, .* missing"),
        (lambda x: None, "must be a matrix"),
        (lambda x: x[:7], "7"),
        (lambda x: x[::-1], "different orders"),
    ],
)
def test_bad_runs(change: Callable[[Any], Any], message: str, runs: pd.DataFrame) -> None:
    with pytest.raises(gpemu.InputError, match=message):
        gpemu.fit(change(runs[NAMES]), runs.sag)


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"load": 1, "alloy": "steel"}, "no column named 'depth'"),
        ([1.0, 2.0], "column"),
        ([1.0, 2.0, "zinc"], "'zinc', which no run has"),
        (["1.0", 2.0, "steel"], "not a real number"),
        ([np.inf, 2.0, "steel"], "infinite"),
    ],
)
def test_bad_points(point: Any, message: str, model: gpemu.Model) -> None:
    with pytest.raises(ValueError, match=message):
        model(point)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernal": "gaussian"}, "'kernel'"),
        ({"kernel": 3}, "kernel must be one of"),
        ({"kernel": "a\0b"}, "NUL"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 10**400}, "seed"),
        ({"nugget": object()}, "nugget cannot be"),
        ({"nugget": np.ones((2, 2, 2))}, "nugget cannot be"),
        ({"length_scales": {"load": 1}}, "must name every input"),
        ({"categorical": "lod"}, "no input 'lod'"),
    ],
)
def test_bad_options(options: dict[str, Any], message: str, runs: pd.DataFrame) -> None:
    with pytest.raises(gpemu.InputError, match=message):
        gpemu.fit(runs[NAMES], runs.sag, **options)


def test_a_frame_of_numbers_in_any_order_and_with_other_columns() -> None:
    x = pd.DataFrame(gpemu.design(12, {"a": (0, 1), "b": (0, 1), "n": range(5)}))
    model = gpemu.fit(x, x.a + x.b**2 * x.n, method="ml")
    expected, turned = model(x.to_numpy()), x[["b", "n", "a"]]
    whole = turned.astype({"n": int})
    for frame in (x, turned, whole, whole.assign(day="Monday"), turned.convert_dtypes()):
        np.testing.assert_array_equal(model(frame), expected)
    with pytest.raises(gpemu.InputError, match=r"row 0.*'b'.*NaN"):
        model(turned.assign(b=np.nan))


def test_names_may_come_from_the_columns_of_a_frame(runs: pd.DataFrame) -> None:
    assert gpemu.fit(runs, runs.columns[-2:], method="ml").outputs == ("sag", "mass")
    bare = runs.iloc[:, :2].to_numpy()
    model = gpemu.fit(bare, runs.mass, input_names=runs.columns[:2], method="ml")
    assert model.inputs == ("load", "depth")

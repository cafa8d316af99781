"""The keyword `inputs`: distributions as tuples, or as scipy.stats holds them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._library import Array, InputError
from ._tables import LEVEL, NUMBER, Levels, level_name, listed, place

# Each takes SciPy's shapes, then its loc and scale.
_SCIPY: dict[str, Callable[..., tuple[Any, ...]]] = {
    "uniform": lambda at, s: ("uniform", at, at + s),
    "norm": lambda at, s: ("normal", at, s),
    "truncnorm": lambda a, b, at, s: ("truncated_normal", at, s, at + a * s, at + b * s),
    "lognorm": lambda sd, _, s: ("log_normal", math.log(s), sd),
    "loguniform": lambda a, b, _, s: ("log_uniform", a * s, b * s),
    "triang": lambda c, at, s: ("triangular", at, at + c * s, at + s),
    "beta": lambda a, b, at, s: ("beta", a, b, at, at + s),
    "gumbel_r": lambda at, s: ("gumbel", at, s),
    "weibull_min": lambda c, _, s: ("weibull", c, s),
    "gamma": lambda a, _, s: ("gamma", a, s),
    "expon": lambda _, s: ("exponential", 1 / s),
    "randint": lambda low, high, at, _: ("integer", low + at, high - 1 + at),
}
_UNSHIFTED = ("lognorm", "loguniform", "weibull_min", "gamma", "expon")


def _from_scipy(law: Any, name: str) -> tuple[Any, ...]:
    family = law.dist.name
    keys = [*(law.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1, **dict(zip(keys, law.args)), **law.kwds}
    if family not in _SCIPY or (family in _UNSHIFTED and given["loc"] != 0):
        hint = 'give ("sample", law.rvs(10_000))'
        raise InputError(f"gpemu has no kind for the {family} of '{name}': {hint}", "option")
    return _SCIPY[family](*(given[key] for key in keys))


def keyed(inputs: Any) -> list[tuple[Any, Any]]:
    """Each input's name or number, with its distribution."""
    if isinstance(inputs, Mapping):
        return list(inputs.items())
    laws = [] if inputs is None else listed(inputs)
    # (0, 1) is more likely the range of one input than the fixed values of two.
    if laws and all(isinstance(law, (*NUMBER, *LEVEL)) for law in laws):
        raise InputError(f"inputs is {inputs!r}: give a dict, or a list of distributions", "option")
    return list(enumerate(laws))


def spelled_out(law: Any, name: str, categorical: bool = False) -> tuple[str, list[list[Any]]]:
    """A distribution's kind and its arguments, each of which is a list."""
    if isinstance(law, range) and law and not categorical:
        return ("integer", [[law[0], law[-1]]]) if law.step == 1 else ("sample", [[*law]])
    items = list(_from_scipy(law, name)) if hasattr(law, "dist") else listed(law)
    if isinstance(law, (*NUMBER, *LEVEL)):
        return "fixed", [items]
    all_levels = all(isinstance(item, LEVEL) for item in items)
    if len(items) > 1 and isinstance(items[0], str) and (items[0] == "fixed" or not all_levels):
        return items[0], [listed(item) for item in items[1:]]
    if items and (all_levels or (categorical and not isinstance(law, tuple))):
        return "sample", [items]
    if len(items) == 2 and all(isinstance(item, NUMBER) for item in items):
        return "uniform", [items]
    raise InputError(
        f"the distribution of '{name}' is {law!r}; write (low, high), (kind, parameters...), "
        '("sample", values), one value, a list of levels or a distribution of scipy.stats',
        "option",
    )


def level_code(cell: Any, name: str, levels: Levels) -> int:
    return place(list(levels), level_name(cell, levels), f"level of '{name}' named")


def parameters(law: Any, name: str, levels: Levels) -> tuple[str, Array]:
    """A distribution as the library takes it."""
    kind, arguments = spelled_out(law, name, bool(levels))
    if levels:
        arguments[0] = [level_code(cell, name, levels) for cell in arguments[0]]
    values = [value for argument in arguments for value in argument]
    if not all(isinstance(value, NUMBER) for value in values):
        raise InputError(f"the {kind} distribution of '{name}' needs numbers", "option")
    return kind, np.array(values, float)


def levels_of(laws: Sequence[Any], names: Sequence[str]) -> list[Levels]:
    """The levels that the distributions of a design name."""
    cells = (spelled_out(law, name)[1][0] for law, name in zip(laws, names))
    return [{level_name(c, {}): c for c in own if isinstance(c, LEVEL)} for own in cells]

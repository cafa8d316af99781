"""The types of gpemu.h, its errors, and one way to call it. ctypes releases the GIL."""

from __future__ import annotations

import ctypes
import inspect
import os
import sys
import warnings
from collections.abc import Iterable
from ctypes import c_char_p, c_double, c_int32, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Error(Exception):
    """A call that failed. `kind` is the library's word for why, such as "input" or "too_large"."""

    __module__ = "gpemu"

    def __init__(self, message: str, kind: str = "input") -> None:
        super().__init__(message)
        self.kind = kind


class InputError(Error, ValueError):
    """Data, an option or a saved model that cannot be used."""

    __module__ = "gpemu"


class FileError(Error, OSError):
    """A file that cannot be read or written."""

    __module__ = "gpemu"


class EmulatorWarning(UserWarning):
    """A doubt about the runs or about a result."""

    __module__ = "gpemu"


def warn(messages: Iterable[str]) -> None:
    """Issue warnings from the first line on the stack that is outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, EmulatorWarning, stacklevel=level)


def _load() -> ctypes.CDLL:
    name = {"win32": "gpemu.dll", "darwin": "libgpemu.dylib"}.get(sys.platform, "libgpemu.so")
    for folder in (Path(__file__).parent, os.environ.get("GPEMU_LIBRARY_DIR")):
        if folder and Path(folder, name).is_file():
            return ctypes.CDLL(str(Path(folder, name).resolve()))
    raise ImportError(f"gpemu has no {name}: install its wheel, or set GPEMU_LIBRARY_DIR")


library = _load()
for _name in ("gp_last_error", "gp_status_name", "gp_version", "gp_provider"):
    getattr(library, _name).restype = c_char_p
library.gp_options_new.restype = c_void_p
library.gp_report_count.restype = c_size_t

VERSION: str = library.gp_version().decode()
PROVIDER: str = library.gp_provider().decode()


class Matrix(ctypes.Structure):
    """gp_matrix: a borrowed view."""

    _fields_ = (
        ("data", c_void_p),
        ("rows", c_size_t),
        ("cols", c_size_t),
        ("row_stride", c_ssize_t),
        ("col_stride", c_ssize_t),
    )

    @classmethod
    def of(cls, values: Array) -> Matrix:
        """View an array of two axes, and keep it alive."""
        owner = values if values.flags.aligned else values.copy()
        down, across = owner.strides
        view = cls(owner.ctypes.data, *owner.shape, down // 8, across // 8)
        view.owner = owner
        return view

    def copy(self) -> Array:
        if self.rows * self.cols == 0:
            return np.empty((self.rows, self.cols))
        first = np.frombuffer(c_double.from_address(self.data))  # type: ignore[call-overload]
        strides = (8 * self.row_stride, 8 * self.col_stride)
        return np.array(np.lib.stride_tricks.as_strided(first, (self.rows, self.cols), strides))


class Entry(ctypes.Structure):
    """gp_entry: an array or a list of strings in a report."""

    _fields_ = (
        ("name", c_char_p),
        ("is_array", c_int32),
        ("array", Matrix),
        ("row_labels", c_char_p),
        ("col_labels", c_char_p),
        ("strings", ctypes.POINTER(c_char_p)),
        ("string_count", c_size_t),
    )


def c_string(text: str) -> bytes:
    if "\0" in text:
        raise InputError(f"{text!r} holds a NUL character")
    return text.encode(errors="surrogateescape")


def c_strings(texts: Iterable[str]) -> tuple[Any, int]:
    encoded = [c_string(text) for text in texts]
    return (c_char_p * len(encoded))(*encoded), len(encoded)


def _argument(value: object) -> object:
    if isinstance(value, np.ndarray):
        return c_void_p(value.ctypes.data)
    if isinstance(value, int):
        return c_size_t(value)
    return c_string(value) if isinstance(value, str) else value


def call(function: str, *arguments: object) -> None:
    """Call an export that returns a status. An int goes as a size_t, an array as its address."""
    status = getattr(library, function)(*map(_argument, arguments))
    if status:
        kind = library.gp_status_name(status).decode()
        family = {"input": InputError, "option": InputError, "format": InputError, "io": FileError}
        raise family.get(kind, Error)(library.gp_last_error().decode(), kind)


class Handle:
    """An object of the library's, which is freed with the last reference to this."""

    def __init__(self, free: str, address: int | None = None) -> None:
        self._as_parameter_ = c_void_p(address)
        self._free = getattr(library, free)

    def __del__(self) -> None:
        self._free(self._as_parameter_)

    def made_by(self, function: str, *arguments: object) -> Handle:
        """Take the object that an export leaves in its last argument."""
        call(function, *arguments, ctypes.byref(self._as_parameter_))
        return self

"""Puts the library in the wheel: the one in GPEMU_LIBRARY_DIR, or one built from the source."""

import os
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CRATE = Path(__file__).resolve().parents[2]
LIBRARIES = ("libgpemu.so", "libgpemu.dylib", "gpemu.dll")
NOTICES = "THIRD-PARTY-NOTICES.txt"


def build_library(notices: Path) -> Path:
    """Return the folder of the library that cargo builds."""
    if not (CRATE / "Cargo.toml").is_file():
        raise RuntimeError("install from the whole gpemu repository, or set GPEMU_LIBRARY_DIR")
    if os.name == "nt":
        subprocess.run(["cargo", "build", "--release", "--lib"], cwd=CRATE, check=True)
        return CRATE / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
    script = ["sh", str(CRATE / "scripts/build-library"), "--notices", str(notices)]
    return Path(subprocess.check_output(script, text=True).strip())


class Library(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        given = os.environ.get("GPEMU_LIBRARY_DIR")
        notices = Path(given or self.scratch.name) / NOTICES
        folder = Path(given) if given else build_library(notices)
        libraries = [folder / name for name in LIBRARIES if (folder / name).is_file()]
        if not libraries:
            raise RuntimeError(f"{folder} holds no gpemu library. Give an absolute path.")
        for file in filter(Path.is_file, [*libraries, notices]):
            build_data["force_include"][str(file)] = f"gpemu/{file.name}"
        # The library is loaded by ctypes, so one wheel serves every version of Python.
        platform = os.environ.get("GPEMU_WHEEL_PLATFORM", sysconfig.get_platform())
        build_data["tag"] = "py3-none-" + platform.replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

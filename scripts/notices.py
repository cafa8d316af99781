"""Print the licences of everything linked into the library. Arguments are cargo's features."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

LICENCE_NAMES = ("licen", "copying", "copyright", "notice", "unlicense")


def run(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def notices(features: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each linked component with each of its licence texts."""
    tree = run("cargo", "tree", "--edges=normal,no-proc-macro", "--prefix=none", *features)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    host = os.environ.get("CARGO_BUILD_TARGET") or run("rustc", "--print=host-tuple").strip()
    metadata = run("cargo", "metadata", "--format-version=1", "--filter-platform", host, *features)
    for package in json.loads(metadata)["packages"]:
        if (package["name"], f"v{package['version']}") not in linked:
            continue
        name = f"{package['name']} {package['version']} ({package['license']})"
        folder = Path(package["manifest_path"]).parent
        files = [f for f in folder.glob("*") if f.name.lower().startswith(LICENCE_NAMES)]
        texts = [f.read_text("utf-8", "replace") for f in sorted(files) if f.is_file()]
        for text in texts or [f"The crate has no licence file: see {package['repository']}"]:
            yield name, text

    yield "The Rust standard library (MIT OR Apache-2.0)", "Copyright The Rust Project Contributors"
    if any(name == "intel-mkl-src" for name, _ in linked):
        mkl = Path(os.environ["MKLROOT"])
        terms = [*mkl.rglob("mkl_static-*/LICENSE.txt"), *mkl.rglob("licensing/license.txt")]
        if not terms:
            sys.exit(f"gpemu: Intel's licence is not in MKLROOT={mkl}")
        for file in (terms[0], *mkl.rglob("licensing/third-party-programs.txt")):
            yield (
                "Intel oneAPI Math Kernel Library, copyright Intel Corporation",
                file.read_text("utf-8", "replace"),
            )


def main() -> None:
    holders: dict[str, list[str]] = defaultdict(list)
    for name, text in notices(sys.argv[1:]):
        holders[text.strip()].append(name)
    rule = "=" * 100
    sections = ("\n".join([rule, *names, rule, "", text, ""]) for text, names in holders.items())
    document = "\n".join(["libgpemu contains the following software.\n", *sections])
    sys.stdout.buffer.write(document.encode())


if __name__ == "__main__":
    main()

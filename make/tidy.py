#!/usr/bin/env python3
"""Usage: tidy.py BUILD JOBS [FILE ...]

Runs clang-tidy on every translation unit except generated code and the AVX-512 copy of the SIMD code.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path


def is_checked(entry: dict[str, str], build: Path) -> bool:
    source = Path(entry["file"])
    is_handwritten = source.suffix == ".cc" and not source.is_relative_to(build)
    return (is_handwritten or source.parent.name == "Unity") and "-DVARIATE_TARGET=avx512" not in entry["command"]


def main(build: Path, jobs: str, files: list[str]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    # Clang would otherwise use the standard library of Debian's older GCC.
    gcc = Path(subprocess.check_output(["g++", "-print-libgcc-file-name"], text=True).strip()).parent
    options = [f"-extra-arg=--gcc-install-dir={gcc}", f"-extra-arg=-idirafter{gcc}/include", "-quiet", "-j", jobs]
    for entry in entries:
        entry["command"] = entry["command"].replace(" -fno-gnu-unique", "")
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "compile_commands.json").write_text(json.dumps([e for e in entries if is_checked(e, build)]))
        return subprocess.call(["run-clang-tidy-22", *options, "-p", directory, *files])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:]))

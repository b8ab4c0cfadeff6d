"""Copies programs, the shared libraries that they load and those libraries' licences into one movable directory."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from notices import list_installed_packages, write_notices

# The host provides only these: the parts of glibc.
HOST_LIBRARY = re.compile(r"(libc|libm|libdl|libpthread|librt|libresolv)\.so\.\d+")
# Compiled into the programs, so that no shared library stands for them.
COMPILED_IN = ("cli11", "libhwy", "nlohmann_json")


def find_libraries(programs: list[Path], tools: Path) -> dict[str, Path]:
    """The file behind each name that the programs load."""
    listing = subprocess.check_output(["ldd", *programs], text=True)
    loaded = dict(re.findall(r"^\s+(\S+) => (\S+)", listing, re.MULTILINE))
    libraries = {name: Path(path).resolve() for name, path in loaded.items() if not HOST_LIBRARY.fullmatch(name)}
    if unpinned_libraries := [name for name, path in libraries.items() if not path.is_relative_to(tools)]:
        sys.exit(f"These libraries do not come from the pinned packages: {', '.join(unpinned_libraries)}")
    return libraries


def write_bundle(programs: list[Path], modules: list[Path], tools: Path, pins: Path, out: Path) -> None:
    libraries = find_libraries(programs + modules, tools)
    shipped = [
        package
        for package in list_installed_packages(tools)
        if package.name in COMPILED_IN or not package.files.isdisjoint(libraries.values())
    ]
    pinned = pins.read_text().splitlines()
    if unpinned := [pin for package in shipped if (pin := f"{package.name}={package.version}") not in pinned]:
        sys.exit(f"These would ship, so add them to {pins}: {' '.join(unpinned)}")

    if out.exists():
        shutil.rmtree(out)
    (out / "lib").mkdir(parents=True)
    for name, path in libraries.items():
        shutil.copy(path, out / "lib" / name)
    for program in programs + modules:
        directory = out / ("python" if program in modules else "bin")
        directory.mkdir(exist_ok=True)
        # Unlike RUNPATH, RPATH wins over LD_LIBRARY_PATH, which could name an older gRPC.
        relocate = ["--force-rpath", "--set-rpath", "$ORIGIN/../lib", shutil.copy(program, directory)]
        subprocess.check_call([tools / "bin/patchelf", *relocate])
    write_notices(shipped, [], tools, out / "share")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help="the environment that the programs were built in")
    parser.add_argument("--pins", type=Path, required=True, help="its packages, as NAME=VERSION lines")
    parser.add_argument("--out", type=Path, required=True, help="the directory to make or replace")
    parser.add_argument("--module", type=Path, action="append", default=[], help="a Python extension module")
    parser.add_argument("programs", type=Path, nargs="+")
    arguments = parser.parse_args()
    write_bundle(arguments.programs, arguments.module, arguments.tools.resolve(), arguments.pins, arguments.out)


if __name__ == "__main__":
    main()

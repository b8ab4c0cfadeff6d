"""Collects the licences of the third-party code that ships. As a program, it does so for the engine's wheel."""

import argparse
import json
import shutil
from dataclasses import dataclass
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

# The runtime, CUB and libdevice are compiled into every build with CUDA.
CUDA_DISTRIBUTIONS = ("nvidia-cuda-cccl", "nvidia-cuda-runtime", "nvidia-nvvm")
WHEEL_PACKAGES = ("libabseil-static", "libgcc", "libhwy", "libopenssl-static", "libstdcxx")
# The core embeds Joe and Kuo's direction numbers.
SOBOL_LICENSE = Path(__file__).parents[2] / "core/generators/sobol_data/LICENSE"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    license_directory: Path
    files: frozenset[Path]


def list_installed_packages(tools: Path) -> list[Package]:
    records = (json.loads(path.read_text()) for path in sorted(tools.glob("conda-meta/*.json")))
    return [
        Package(
            record["name"],
            record["version"],
            record["license"],
            Path(record["link"]["source"]) / "info/licenses",
            frozenset(tools / file for file in record["files"]),
        )
        for record in records
    ]


def write_notices(packages: list[Package], python_packages: list[Distribution], tools: Path, directory: Path) -> None:
    """Writes `licenses/` and `packages.tsv` in `directory`, for the given packages, the Sobol data and CUDA."""
    licenses = directory / "licenses"
    shutil.copytree(tools / "share/licenses", licenses)  # GCC's libraries keep theirs here.
    for package in packages:
        if package.license_directory.is_dir():
            shutil.copytree(package.license_directory, licenses / package.name)
    rows = [(package.name, package.version, package.license) for package in packages]
    shutil.copy(SOBOL_LICENSE, licenses / "sobol-direction-numbers.txt")
    rows.append(("sobol-direction-numbers", "6.21201", "BSD-3-Clause"))

    cuda_packages = [
        each for each in distributions(path=[str(tools.parent / "cuda")]) if each.name in CUDA_DISTRIBUTIONS
    ]
    for python_package in sorted(cuda_packages + python_packages, key=lambda each: each.name):
        (file,) = (file for file in python_package.files or [] if file.parent.name == "licenses")
        (licenses / f"{python_package.name}.txt").write_bytes(file.read_binary())
        expression = python_package.metadata.get("License-Expression", f"see licenses/{python_package.name}.txt")
        rows.append((python_package.name, python_package.version, expression))
    (directory / "packages.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))


def write_wheel_notices(tools: Path, directory: Path) -> None:
    installed = {package.name: package for package in list_installed_packages(tools)}
    nanobind = distribution("nanobind")
    write_notices([installed[name] for name in WHEEL_PACKAGES], [nanobind], tools, directory)
    # nanobind includes robin-map, whose only licence text is the first comment of its header.
    header = nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h").read_text()
    (directory / "licenses/robin-map.txt").write_text(header[: header.index("#ifndef")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help="the environment that the wheel is built in")
    parser.add_argument("--out", type=Path, required=True, help="the directory to make")
    arguments = parser.parse_args()
    write_wheel_notices(arguments.tools, arguments.out)


if __name__ == "__main__":
    main()

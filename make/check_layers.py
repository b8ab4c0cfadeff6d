#!/usr/bin/env python3
"""Fails if a source file of core/ or server/ includes a header of a layer that is not below its own."""

import re
import sys
from pathlib import Path

# From the bottom up. The layers of one tuple must not include each other.
CORE_LEVELS = [
    ("core/base",),
    ("core/simd",),
    ("core/math",),
    ("core/generators",),
    ("core/distributions",),
    ("core/request",),
    ("core/graph",),
    ("core/algorithms",),
    ("core/backends/cpu", "core/backends/cuda"),
    ("core/api",),
]
SERVER_LEVELS = [(f"server/{name}",) for name in ("observability", "admission", "scheduling", "transport", "methods")]
LEVELS = {layer: level for level, layers in enumerate([*CORE_LEVELS, *SERVER_LEVELS, ("server",)]) for layer in layers}

# The installed headers that are not part of core/api.
INSTALLED_HEADER_LAYERS = {
    "dtype.h": "core/base",
    "float16.h": "core/base",
    "limits.h": "core/base",
    "spec.h": "core/base",
    "catalogue.h": "core/distributions",
}
# The back ends instantiate the samplers of this list, and include nothing else that names an algorithm.
BACKEND_ALGORITHM_HEADERS = {"core/algorithms/samplers.h", "core/algorithms/positional_sampler.h"}


def find_layer(path: str) -> str | None:
    if path.removeprefix("core/include/").startswith("variate/"):
        return INSTALLED_HEADER_LAYERS.get(Path(path).name, "core/api")
    return max((layer for layer in LEVELS if path.startswith(f"{layer}/")), key=len, default=None)


def is_allowed(source: str, header: str) -> bool:
    source_layer, header_layer = find_layer(source), find_layer(header)
    if source_layer is None or header.startswith(("tests/", "client/")):
        return False
    if header_layer is None:
        return source.startswith("server/") or not header.startswith(("core/", "proto/"))
    if source_layer.startswith("core/backends") and header_layer == "core/algorithms":
        return header in BACKEND_ALGORITHM_HEADERS
    return header_layer == source_layer or LEVELS[header_layer] < LEVELS[source_layer]


def main() -> None:
    violations = [
        f"{source}: must not include {header}"
        for directory in ("core", "server")
        for source in sorted(Path(directory).rglob("*"))
        if source.suffix in {".h", ".cc", ".cu"}
        for header in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
        if not is_allowed(str(source), header)
    ]
    sys.exit("\n".join(violations) or None)


if __name__ == "__main__":
    main()

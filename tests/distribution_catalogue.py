"""The engine's catalogue, for the tests and benchmarks that cover every distribution."""

import dataclasses
import functools
from typing import Any

import numpy as np


@dataclasses.dataclass(frozen=True)
class CatalogueEntry:
    """The fields of `variate_engine.DistributionInfo`."""

    name: str
    summary: str
    default_dtype: str
    by_rows: bool
    parameters: list[dict[str, Any]]
    example: dict[str, Any]
    """Typical keyword arguments of the distribution's method, as Python numbers and NumPy arrays."""

    def get_example_shape(self, row_count: int, row_size: int) -> tuple[int, int]:
        """Returns a valid shape for `example`. An array that belongs to a row may determine the row's size."""
        array_sizes = [value.shape[-1] for value in self.example.values() if np.ndim(value)]
        if array_sizes and self.name != "multinomial":
            return row_count, array_sizes[0]
        return row_count, row_size if self.example.get("replacement") else min([row_size, *array_sizes])


def parse_example_value(text: str, parameter: dict[str, Any]) -> Any:
    """Parses a number, a vector such as "1,2" or a matrix such as "1,0;0,1"."""
    parse = {"real": float, "integer": int, "flag": lambda flag: flag in ("1", "true")}[parameter["kind"]]
    rows = np.array([[parse(number) for number in row.split(",")] for row in text.split(";")])
    return rows if ";" in text else rows[0] if "," in text else rows.item()


@functools.cache
def load_catalogue() -> dict[str, CatalogueEntry]:
    import variate_engine  # Deferred, since the suites that use only a server do not require the engine.

    catalogue = {}
    for info in variate_engine.get_catalogue():
        parameters = {parameter["name"]: parameter for parameter in info["parameters"]}
        assignments = (assignment.split("=") for assignment in info["example"].split())
        example = {name: parse_example_value(text, parameters[name]) for name, text in assignments}
        catalogue[info["name"]] = CatalogueEntry(**info | {"example": example})
    return catalogue

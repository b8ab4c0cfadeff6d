"""Generates the per-distribution tables in docs/ from the catalogue and the records. Run by `make generate-docs`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from distribution_catalogue import load_catalogue

from .grid import GRID_CASES, LONG_RUN_CASES
from .record_types import Record
from .records import RECORDS

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in [header, ["---"] * len(header), *rows])
    return "\n".join(f"| {line} |" for line in lines)


def format_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def format_parameter(parameter: dict[str, Any]) -> str:
    name, default = parameter["name"], parameter["default"]
    if parameter["required"] or default is None:
        return name
    return f"{name}={bool(default)}" if parameter["kind"] == "flag" else f"{name}={default:g}"


def format_record(record: Record) -> list[str]:
    parameters = ", ".join(map(format_parameter, load_catalogue()[record.name].parameters))
    return [f"`{record.name}`", f"`{parameters}`", record.conditions, record.method]


def generate_sections() -> dict[str, str]:
    records = RECORDS.values()
    groups: dict[str, list[list[str]]] = {}
    for record in records:
        entry = load_catalogue()[record.name]
        group = "rows" if entry.by_rows else "floats" if entry.default_dtype == "float32" else "integers"
        groups.setdefault(group, []).append(format_record(record))
    positive = (r.name for r in records if r.is_positive and load_catalogue()[r.name].default_dtype == "float32")
    return {
        **{group: format_table(["Name", "Parameters", "Conditions", "Method"], rows) for group, rows in groups.items()},
        "positive": f"The positive distributions are {format_names(positive)}.",
        "tails": format_table(["Name", "float32", "float64"], ([f"`{r.name}`", *r.tails] for r in records if r.tails)),
        "smooth": format_table(
            ["Name", "Every draw is continuous in"],
            ([f"`{r.name}`", format_names(r.smooth)] for r in records if r.smooth),
        ),
        "case counts": f"The grids have {len(GRID_CASES)} combinations of parameters and dtype, "
        f"and the long runs {len(LONG_RUN_CASES)}.",
    }


def generate_files() -> dict[Path, str]:
    """Returns each page with current text between its `generated` comments."""
    sections = generate_sections()
    pattern = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
    return {
        page: pattern.sub(lambda match: f"{match[1]}\n{sections[match[2]]}\n\n{match[3]}", page.read_text())
        for page in (DOCS_DIRECTORY / "distributions.md", DOCS_DIRECTORY / "quality.md")
    }


if __name__ == "__main__":
    for file, contents in generate_files().items():
        file.write_text(contents)

"""Writes a table of runs as text, Markdown, CSV or LaTeX. In each, a name stays plain text."""

import csv
import io
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import tabulate

from mt3_events.base import terminal
from mt3_events.base.errors import printable

if TYPE_CHECKING:
    from mt3_events.metrics.run_table import Cell, RunTable

_LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_LATEX = str.maketrans(
    _LATEX_WORDS
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # After a row's end, they would be its options.
)


def as_text(table: "RunTable") -> str:
    """Returns aligned columns for a terminal."""
    return terminal.table(*_grid(table, printable, "±"))


def as_markdown(table: "RunTable") -> str:
    """Returns a table with pipes."""

    def escaped(name: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$:@#]", r"\\\g<0>", printable(name))

    return _drawn(*_grid(table, escaped, "±"), "pipe")


def as_latex(table: "RunTable") -> str:
    """Returns a `tabular`, which needs no package."""
    grid = _grid(table, lambda name: printable(name).translate(_LATEX), r"$\pm$")
    return _drawn(*grid, "latex_raw")


def as_csv(table: "RunTable") -> str:
    """Returns a line for each cell."""

    def as_text(name: str) -> str:
        """A spreadsheet would take any other start for that of a formula, a number or a date."""
        name = printable(name)
        return name if name[:1].isalpha() and name.upper() not in ("TRUE", "FALSE") else f"'{name}"

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["run", "test set", "score", "mean", "plus or minus", "pieces", "seeds"])
    for row, cells in table.items():
        for column, (mean, reach, *counts) in cells.items():
            rounded = [round(mean, 4), None if reach is None else round(reach, 4)]
            writer.writerow([*map(as_text, (row, *column)), *rounded, *counts])
    return text.getvalue().rstrip("\n")


FORMATS = {"text": as_text, "markdown": as_markdown, "csv": as_csv, "latex": as_latex}


def _grid(
    table: "RunTable", escaped: Callable[[str], str], plus_minus: str
) -> tuple[list[list[str]], list[str]]:
    """Returns the rows and the titles."""

    def spelled(cell: "Cell | None") -> str:
        if cell is None:
            return "-"
        return f"{cell.mean:.3f}" + (
            "" if cell.reach is None else f" {plus_minus} {cell.reach:.3f}"
        )

    columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
    rows = []
    for name, cells in table.items():
        seeds = "/".join(map(str, sorted({cell.num_seeds for cell in cells.values()})))
        rows.append([escaped(name), seeds, *(spelled(cells.get(column)) for column in columns)])
    sizes = {column: cell.num_pieces for cells in table.values() for column, cell in cells.items()}
    return rows, [
        "Run",
        "Seeds",
        *(f"{escaped(data)} (n={sizes[data, score]}), {escaped(score)}" for data, score in columns),
    ]


def _drawn(rows: list[list[str]], titles: list[str], style: str) -> str:
    aligned = ["left"] + ["right"] * (len(titles) - 1)
    return tabulate.tabulate(rows, titles, style, disable_numparse=True, colalign=aligned)

"""Reads tables as spreadsheets and scripts save them."""

import csv
import dataclasses
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mt3_events.base import text_files
from mt3_events.base.errors import InputError

_Path = str | os.PathLike[str]
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[-+]?[.,]?\d")


@dataclasses.dataclass(frozen=True)
class Row:
    """The cells of a row, by the names that were asked for. A missing cell is empty."""

    path: _Path
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        return self.cells.get(name, "")

    def error(self, cause: str) -> InputError:
        """Returns an error that names the file and this row's line."""
        return InputError(f"{os.fspath(self.path)}: line {self.line}: {cause}")

    def number(self, name: str, default: float | None = None) -> float:
        """Returns a cell's number, which may have a decimal comma, or `default` if it is empty."""
        if not self[name] and default is not None:
            return default
        try:
            return float(self[name].replace(",", "."))
        except ValueError:
            raise self.error(f"{name} is {self[name]!r}; expected a number") from None


def read_table(
    path: _Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    bare: Sequence[str] = (),
) -> Iterator[Row]:
    """Reads a table row by row.

    Args:
        path: Cells between commas, semicolons, tabs or spaces. Lines above may start with `#`.
        required: Names of columns, each with its other names behind `|`.
        optional: Likewise.
        bare: The columns of a file that starts with a number instead of a header.

    Yields:
        The rows that are not empty.

    Raises:
        InputError: A required column is missing, or a row has too many cells.
    """
    lines = _split_lines(path)
    first_line, first_cells = next(lines, (0, []))
    if not first_cells:
        if bare:
            return
        raise InputError(f"{os.fspath(path)}: it is empty")

    has_header = not (bare and _NUMBER.match(first_cells[0]))
    if has_header:
        names = _find_columns(Row(path, first_line, {}), first_cells, required, optional)
    else:
        names = dict(enumerate(bare))
        lines = itertools.chain([(first_line, first_cells)], lines)

    width = len(first_cells)
    for line, cells in lines:
        named = {name: cells[column] for column, name in names.items() if column < len(cells)}
        row = Row(path, line, named)
        if any(cells[width:]):
            raise row.error(f"it has {len(cells)} cells, and the first row has {width}")
        # Files that were joined repeat their header.
        if not (has_header and cells == first_cells):
            yield row


def _find_columns(
    row: Row, header: list[str], required: Sequence[str], optional: Sequence[str]
) -> dict[int, str]:
    """Returns the name of each wanted column, by its position in the header."""
    titles = [re.sub(r"[\s-]+", "_", cell.casefold()) for cell in header]
    names = {}
    for column in (*required, *optional):
        spellings = column.split("|")
        title = next((spelling for spelling in spellings if spelling in titles), None)
        if title is not None:
            if titles.count(title) > 1:
                raise row.error(f"two columns are named {title}")
            names[titles.index(title)] = spellings[0]
        elif column in required:
            raise row.error(f"no column is named {spellings[0]}; found {', '.join(header)[:200]}")
    return names


def _split_lines(path: _Path) -> Iterator[tuple[int, list[str]]]:
    """Yields the number and the cells of each line that has any."""
    text_files.check_size(path)
    lines: Iterator[str] = (line.lstrip("\ufeff") for line in text_files.lines(path, legacy=True))
    lines_above = 0
    for first in lines:
        if first.strip(' \t\n,;"') and not first.lower().startswith(("#", "sep=")):
            break
        lines_above += 1
    else:
        return
    lines = itertools.chain([first], lines)

    # Beside tabs or semicolons, commas can be decimal marks.
    unquoted = _QUOTED.sub("", first).strip()
    delimiter = next((mark for mark in "\t;," if mark in unquoted), " ")
    numbered: Iterable[tuple[int, list[str]]]
    if delimiter == " " or (delimiter == "\t" and _NUMBER.match(first.strip())):
        numbered = enumerate((line.partition("#")[0].split() for line in lines), 1)
    else:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        numbered = ((reader.line_num, cells) for cells in reader)
    try:
        for number, cells in numbered:
            stripped = [cell.strip() for cell in cells]
            if any(stripped):
                yield lines_above + number, stripped
    except csv.Error as error:
        raise InputError(f"{os.fspath(path)}: cannot be read as a table: {error}") from None

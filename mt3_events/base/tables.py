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
    """The cells of a row, by the names that were asked for."""

    path: _Path
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        return self.cells.get(name, "")

    def error(self, cause: str) -> InputError:
        return InputError(f"{os.fspath(self.path)}: line {self.line}: {cause}")

    def number(self, name: str, default: float | None = None) -> float:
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
    """Yields the rows that are not empty.

    Args:
        path: Cells between commas, semicolons, tabs or spaces. Lines above may start with `#`.
        required: Names of columns, each with its other names behind `|`.
        optional: Likewise.
        bare: The columns of a file that starts with a number instead of a header.
    """
    rows = _rows(path)
    if (first := next(rows, None)) is None:
        if bare:
            return
        raise InputError(f"{os.fspath(path)}: it is empty")
    if bare and _NUMBER.match(first[1][0]):
        places, rows = dict(enumerate(bare)), itertools.chain([first], rows)
        width = len(first[1])
    else:
        places, width = (
            _places(Row(path, first[0], {}), first[1], required, optional),
            len(first[1]),
        )
    for line, cells in rows:
        row = Row(path, line, {name: cells[at] for at, name in places.items() if at < len(cells)})
        if any(cells[width:]):
            raise row.error(f"it has {len(cells)} cells, and the first row has {width}")
        if cells != first[1] or line == first[0] or _NUMBER.match(cells[0]):  # Or a second header.
            yield row


def _places(
    row: Row, header: list[str], required: Sequence[str], optional: Sequence[str]
) -> dict[int, str]:
    names = [re.sub(r"[\s-]+", "_", cell.casefold()) for cell in header]
    places = {}
    for column in (*required, *optional):
        spellings = column.split("|")
        if found := next((name for name in spellings if name in names), None):
            if names.count(found) > 1:
                raise row.error(f"two columns are named {found}")
            places[names.index(found)] = spellings[0]
        elif column in required:
            raise row.error(f"no column is named {spellings[0]}; found {', '.join(header)[:200]}")
    return places


def _rows(path: _Path) -> Iterator[tuple[int, list[str]]]:
    text_files.check_size(path)
    lines: Iterator[str] = (line.lstrip("\ufeff") for line in text_files.lines(path, legacy=True))
    skipped = 0
    for first in lines:
        if first.strip(' \t\n,;"') and not first.lower().startswith(("#", "sep=")):
            break
        skipped += 1
    else:
        return
    plain, lines = _QUOTED.sub("", first), itertools.chain([first], lines)
    # Beside tabs or semicolons, commas can be decimal marks.
    delimiter = next((mark for mark in "\t;," if mark in plain.strip()), " ")
    if delimiter == " " or (delimiter == "\t" and _NUMBER.match(first.strip())):
        rows: Iterable[tuple[int, list[str]]] = enumerate(map(_split_numbers, lines), 1)
    else:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = ((reader.line_num, cells) for cells in reader)
    try:
        for line, cells in rows:
            if any(cells := [cell.strip() for cell in cells]):
                yield line + skipped, cells
    except csv.Error as error:
        raise InputError(f"{os.fspath(path)}: cannot be read as a table: {error}") from None


def _split_numbers(line: str) -> list[str]:
    return line.partition("#")[0].split()

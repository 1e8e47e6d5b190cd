"""Reads tables as spreadsheets and scripts save them."""

import csv
import dataclasses
import difflib
import io
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from mt3_events.base.errors import InputError
from mt3_events.files import table_lines, text_files
from mt3_events.files.table_lines import COMMENT, cells_of, delimiter_of

_MISSPELT = 0.85  # How like a title must be to a name, as difflib rates it.
_Path = str | os.PathLike[str]
_Cells = Sequence[str]
_MOST_TITLE_LINES = 30
_SEPARATOR_HINT = re.compile(r'\s*"?sep=', re.IGNORECASE)  # A first line for Excel.
_SAMPLE_ROWS = 1000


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
        number = table_lines.number_in(self[name])
        if number is None:
            raise self.error(f"{name} is {self[name]!r}; expected a number")
        return number


class Table:
    """A file of cells between commas, semicolons, tabs or spaces, whose header has been looked for.

    The header may stand below a title, or in a comment that has as many cells as the first row.

    Args:
        path: The file.
        rate_header: Says how much some cells look like the header: 0 if they cannot be it.
        is_row: Says whether some cells are data, so that no header is looked for below them.

    Attributes:
        header: The titles of the columns. It is empty if there is no header.
        comments: The text of the lines at the top that start with `#`, without that.
        sample: The cells of the first rows, by which a caller can tell what a column holds.
        width: The most cells that a row may have, or None for any number. A caller may change it.
    """

    def __init__(
        self, path: _Path, rate_header: Callable[[_Cells], int], is_row: Callable[[_Cells], bool]
    ) -> None:
        self.path = path
        text_files.check_size(path)
        # A spreadsheet may save accents in a local encoding, which matters only in a used cell.
        text = text_files.read(path, legacy=True)
        self.comments, top = _top_lines(text)
        header_line = _find_header(top, rate_header, is_row)
        self._line = header_line or min(top, default=1)
        first_row = next((line for number, line in top.items() if number > (header_line or 0)), "")
        self._delimiter = delimiter_of(first_row)
        if header_line:
            self.header = cells_of(top[header_line])
            # Rows of text may hold any mark. Rows of numbers may be under a header typed by hand.
            header_delimiter = delimiter_of(top[header_line])
            shares_mark = header_delimiter != " " and header_delimiter in first_row
            if shares_mark or not is_row(cells_of(first_row)):
                self._delimiter = header_delimiter
        else:
            self.header = self._header_in_comments(len(cells_of(first_row)), rate_header)

        rows = self._split(text, num_skipped=header_line or self._line - 1)
        self._first_rows = list(itertools.islice(rows, _SAMPLE_ROWS))
        self._other_rows = rows
        self.sample = [cells for _, cells in self._first_rows]
        self.width: int | None = len(self.header or next(iter(self.sample), []))

    def error(self, cause: str) -> InputError:
        """Returns an error that names the file and the line at which the table starts."""
        return Row(self.path, self._line, {}).error(cause)

    def rows(self, positions: Mapping[str, int]) -> Iterator[Row]:
        """Yields the rows that are not empty, once. `positions` has the wanted columns by name.

        Raises:
            InputError: A row has too many cells, or lacks one and does not show which.
        """
        needed = min(max(positions.values(), default=-1) + 1, self.width or 0)
        for line, cells in itertools.chain(self._first_rows, self._other_rows):
            named = {name: cells[place] for name, place in positions.items() if place < len(cells)}
            row = Row(self.path, line, named)
            if "\ufffd" in "".join(named.values()):
                raise row.error(f"it {text_files.NOT_UTF8}")
            is_long = self.width is not None and any(cells[self.width :])
            may_have_shifted = self._delimiter == " " and len(cells) < needed
            if is_long or may_have_shifted:
                raise row.error(f"it has {len(cells)} cells, and the first row has {self.width}")
            yield row

    def _split(self, text: str, num_skipped: int) -> Iterator[tuple[int, list[str]]]:
        lines = itertools.islice(io.StringIO(text), num_skipped, None)
        try:
            for number, cells in table_lines.split(lines, self._delimiter):
                if cells != self.header:  # Files that were joined repeat their header.
                    yield num_skipped + number, cells
        except csv.Error as error:
            raise self.error(f"it cannot be read as a table: {error}") from None

    def _header_in_comments(self, width: int, rate_header: Callable[[_Cells], int]) -> list[str]:
        """Returns the last comment that is a header, as NumPy's `savetxt` writes one."""
        for comment in reversed(self.comments):
            # It may have a label, as in `# Columns: onset offset pitch`.
            for text in comment, comment.partition(":")[2].strip():
                cells = cells_of(text)
                if len(cells) == width and rate_header(cells):
                    return cells
        return []


def plain_title(title: str) -> str:
    """Returns `starttime` for `Start time`, `start_time` and `StartTime`."""
    return re.sub(r"[\W_]+", "", title.casefold())


def read_table(
    path: _Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    bare: Sequence[str] = (),
    titles: Mapping[str, str] | None = None,
    spelt_exactly: Sequence[str] = (),
    takes_others: bool = True,
) -> Iterator[Row]:
    """Reads a table row by row.

    Args:
        path: A file as `Table` takes it.
        required: Names of columns, each with its other names behind `|`.
        optional: Likewise.
        bare: The columns of a file that starts with a number instead of a header.
        titles: More required columns, by their names. Each is found only by the title given here.
        spelt_exactly: Optional columns for which a title that is nearly theirs is refused.
        takes_others: Whether a column that is not asked for is passed over, or else refused.

    Yields:
        The rows that are not empty.

    Raises:
        InputError: A required column is missing, or a row has too many cells.
    """
    wanted = {column.partition("|")[0]: column for column in (*required, *optional)}
    wanted |= titles or {}
    needed = [*required, *(titles or {}).values()]

    def rate_header(cells: _Cells) -> int:
        if not all(_positions(column, cells) for column in needed):
            return 0
        return sum(bool(_positions(column, cells)) for column in wanted.values())

    def is_row(cells: _Cells) -> bool:
        return bool(bare) and table_lines.number_in(cells[0]) is not None

    table = Table(path, rate_header, is_row)
    if not table.header and bare and all(map(is_row, table.sample[:1])):
        yield from table.rows({name: position for position, name in enumerate(bare)})
        return
    if not table.header and not table.sample:
        raise InputError(f"{os.fspath(path)}: it is empty")

    header = table.header or table.sample[0]
    found = {}
    for name, column in wanted.items():
        positions = _positions(column, header)
        if len(positions) > 1:
            raise table.error(f"two columns are named {header[positions[0]]}")
        if positions:
            found[name] = positions[0]
        elif column in needed:
            title, *_ = column.split("|")
            raise table.error(f"no column is named {title}; found {', '.join(header)[:200]}")
    missing = [name for name in spelt_exactly if name in wanted and name not in found]
    for position in sorted(set(range(len(header))) - set(found.values())):
        for name in difflib.get_close_matches(plain_title(header[position]), missing, 1, _MISSPELT):
            raise table.error(f"the column {header[position]} is unknown; the nearest is {name}")
        if header[position] and not takes_others:
            raise table.error(f"the column {header[position]} is none of {', '.join(wanted)}")
    yield from table.rows(found)


def _positions(column: str, header: _Cells) -> list[int]:
    """Returns where the header has the first of a column's names that it has at all."""
    titles = [plain_title(cell) for cell in header]
    for spelling in map(plain_title, column.split("|")):
        if spelling in titles:
            return [position for position, title in enumerate(titles) if title == spelling]
    return []


def _top_lines(text: str) -> tuple[list[str], dict[int, str]]:
    """Returns the last comments at the top, and the first lines with cells by their numbers."""
    comments = []
    lines: dict[int, str] = {}
    for number, line in enumerate(io.StringIO(text), 1):
        start = line[: csv.field_size_limit()]
        if COMMENT.match(start.lstrip(' \t"')):
            if not lines:
                comments.append(start.partition("#")[2].strip("# \n"))
        elif start.strip(' \t\n,;"') and not _SEPARATOR_HINT.match(start):
            lines[number] = start
        if len(lines) == _MOST_TITLE_LINES:
            break
    return comments[-_MOST_TITLE_LINES:], lines


def _find_header(
    lines: Mapping[int, str], rate_header: Callable[[_Cells], int], is_row: Callable[[_Cells], bool]
) -> int | None:
    """Returns the number of the line above the rows that is most like a header.

    A title can hold the names of columns too, but it is seldom delimited as the next line is.
    """
    ratings = {}
    next_lines = iter(list(lines.values())[1:])
    for number, line in lines.items():
        cells = cells_of(line)
        if is_row(cells):
            break
        fits_next_line = delimiter_of(line) == delimiter_of(next(next_lines, line))
        if rating := rate_header(cells):
            ratings[number] = (fits_next_line, rating)
    return max(ratings, key=ratings.__getitem__, default=None)

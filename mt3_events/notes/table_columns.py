"""Settles which column of a table of notes holds what, or says why that cannot be told."""

import dataclasses
import functools
import itertools
import os
import pathlib
import re
from collections.abc import Sequence

from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.files.table_lines import number_in
from mt3_events.files.tables import Table, plain_title
from mt3_events.notes.columns import NUM_PITCHES
from mt3_events.notes.drum_names import DrumNames
from mt3_events.notes.pitch_names import pitch_at, pitch_in
from mt3_events.notes.table_titles import (
    IGNORED,
    TIME_COLUMNS,
    UNITS_HINT,
    Column,
    checked_columns,
    column_titled,
    find_columns,
    missing_column,
    names_of,
)

REMEDY = (
    "Name the columns in a header, such as onset,frequency,duration, or with the option columns "
    "(--columns, or a manifest's column of that name)"
)
_USUAL_ORDER = ["onset", "offset", "pitch", "velocity"]
_DRUM_ORDER = ["onset", "pitch"]
_MADMOM_ORDER = ["onset", "pitch", "duration", "velocity"]
_UNLIKELY_SECONDS = 10  # Most notes of a piece do not last this long.
_FEWEST_ROWS_TO_DOUBT_SECONDS = 3


@dataclasses.dataclass(frozen=True)
class NoteTable:
    """A table whose columns are settled.

    Attributes:
        table: Gives the rows.
        columns: Those that are read, by their positions.
        unused: The titles of the others, except for those that the user said to ignore.
        is_assumed: Whether nothing names the columns, so that their order is inferred.
    """

    table: Table
    columns: dict[int, Column]
    unused: list[str]
    is_assumed: bool

    def sample(self, name: str) -> list[str]:
        """Returns a column's first cells. There are none if the table lacks it."""
        return _sample(self.table, _position(self.columns, name))


def open_note_table(
    path: str | os.PathLike[str], columns: str | None, bare: str | None, drums: DrumNames
) -> NoteTable:
    """Finds a table's header and its columns.

    Args:
        path: The file.
        columns: Titles between commas, which replace any header.
        bare: The same, but only for a file with no header that names the columns.
        drums: The names by which a table of drum hits is told.

    Raises:
        InputError: The columns cannot be told.
    """
    given = columns or bare
    titles = checked_columns(given).split(",") if given else []
    table = _open(path, titles)
    in_header = find_columns(table.header)
    has_header = not missing_column(in_header)
    is_named = has_header or bool(titles)
    lacks_units = has_header and _units_are_needed(table, in_header, titles)
    ignored: set[int] = set()
    if has_header and not columns and not lacks_units:
        used = _header_columns(table, in_header)
    else:
        margin = 0 if titles[:1] == [IGNORED] else _margin(table)
        order = titles or _order_shown(table, margin, drums) or _USUAL_ORDER
        placed = [IGNORED] * margin + order
        used = find_columns(placed)
        ignored = {position for position, title in enumerate(placed) if title == IGNORED}
        if titles:
            table.width = max(map(len, [table.header, *table.sample[:1]]))
        elif table.sample and order == _USUAL_ORDER:
            _check_usual_order(table, margin)
        if has_header and _contradicts(in_header, used):
            remarks.warn(path, f"its header says otherwise, but its columns are read as {columns}")
    if not columns and _seem_no_seconds(table, used):
        raise table.error(
            f"its times are whole numbers, and too far apart for seconds. {UNITS_HINT}"
        )

    unused = _unused_titles(table, used.keys() | ignored)
    # Basic Pitch writes all of a note's bends under its last title.
    if table.header and plain_title(table.header[-1]) == "pitchbend":
        table.width = None
    return NoteTable(table, used, unused, is_assumed=not is_named)


def looks_like_notes(path: str | os.PathLike[str]) -> bool:
    """Returns whether a text file is meant as a table of notes, and not as prose or metadata."""
    try:
        table = _open(path, [])
    except InputError:
        return False
    if not missing_column(find_columns(table.header)):
        return True
    are_notes = [_is_row([], cells) or _is_named_hit(cells) for cells in table.sample]
    return 2 * sum(are_notes) > len(are_notes)


def _open(path: str | os.PathLike[str], titles: Sequence[str]) -> Table:
    return Table(path, functools.partial(_rate_header, titles), functools.partial(_is_row, titles))


def _is_named_hit(cells: Sequence[str]) -> bool:
    """Returns whether cells are a time and a word that is no note's name."""
    filled = [cell for cell in cells if cell]
    return len(filled) == 2 and number_in(filled[0]) is not None and pitch_in(filled[1]) is None


def _order_shown(table: Table, margin: int, drums: DrumNames) -> list[str] | None:
    """Returns the columns of a table without titles, if its cells can mean only one thing."""
    if not table.sample or number_in(table.sample[0][margin]) is None:
        return None
    second_column = _sample(table, margin + 1)
    third_column = _sample(table, margin + 2)
    has_words = any(map(_is_named_hit, table.sample))
    has_drums = has_words or all(cell in drums for cell in second_column)
    if has_drums and not any(third_column):
        return _DRUM_ORDER

    # In the usual order, the third column would be pitches, which are whole.
    is_madmoms = pathlib.PurePath(table.path).suffix.lower() == ".notes"
    has_pitches_second = all(number_in(cell) in range(NUM_PITCHES) for cell in second_column)
    has_pitches_third = all(pitch_in(cell) in range(NUM_PITCHES) for cell in third_column)
    return _MADMOM_ORDER if is_madmoms and has_pitches_second and not has_pitches_third else None


def _contradicts(in_header: dict[int, Column], used: dict[int, Column]) -> bool:
    """Returns whether a header has other columns or units. One with no unit leaves that open."""
    return any(
        in_header.get(place, column) not in (column, Column(column.name, 1))
        for place, column in used.items()
    )


def _units_are_needed(table: Table, in_header: dict[int, Column], titles: Sequence[str]) -> bool:
    """Returns whether `titles` only add the units that a header plainly lacks."""
    if not titles or _contradicts(in_header, find_columns(titles)):
        return False
    return _seem_no_seconds(table, in_header)


def _seem_no_seconds(table: Table, columns: dict[int, Column]) -> bool:
    """Returns whether times without a unit are all whole, and most notes would be far too long."""
    times = {
        column.name: [number_in(cell) for cell in _sample(table, position)]
        for position, column in columns.items()
        if column.name in TIME_COLUMNS and column.divisor == 1
    }
    ends = times.get("offset") or times.get("duration")
    if not ends or "onset" not in times:
        return False
    lengths = []
    for onset, end in zip(times["onset"], ends, strict=True):
        if onset is None or end is None or not (onset.is_integer() and end.is_integer()):
            return False
        lengths.append(end - onset if "offset" in times else end)
    num_too_long = sum(length > _UNLIKELY_SECONDS for length in lengths)
    return len(lengths) >= _FEWEST_ROWS_TO_DOUBT_SECONDS and 2 * num_too_long > len(lengths)


def _is_numbering(cells: Sequence[str]) -> bool:
    """Returns whether cells are the header that pandas writes for columns without names."""
    numbers = cells[1:] if cells[0] == "" else cells
    return len(numbers) > 1 and list(numbers) == [str(number) for number in range(len(numbers))]


def _is_row(titles: Sequence[str], cells: Sequence[str]) -> bool:
    """Returns whether cells are a note: mostly values, or with a number where `titles` say."""
    if _is_numbering(cells):
        return False
    onset = _position(find_columns(titles), "onset") if titles else None
    if onset is not None and onset < len(cells) and number_in(cells[onset]) is not None:
        return True
    are_values = [pitch_in(cell) is not None for cell in cells if cell]
    return 2 * sum(are_values) > len(are_values)


def _rate_header(titles: Sequence[str], cells: Sequence[str]) -> int:
    """Rates a header by the columns that it names. With `titles`, it need not name any."""
    columns = find_columns(cells)
    if not missing_column(columns):
        return 1 + len(columns)
    return int(bool(titles) or _is_numbering(cells))


def _margin(table: Table) -> int:
    """Returns how many columns at the left are empty, or hold the row numbers that pandas adds."""
    rows = [table.header] if table.header else table.sample
    widths = (len(list(itertools.takewhile(lambda cell: not cell, cells))) for cells in rows)
    return min(widths, default=0)


def _header_columns(table: Table, columns: dict[int, Column]) -> dict[int, Column]:
    """Returns the columns that a header names, without a `note` that turns out to be no pitch."""
    titles = [plain_title(title) for title in table.header]
    for used in columns:
        if titles.count(titles[used]) > 1:
            raise table.error(f"two columns are named {table.header[used]}. {REMEDY}")
    position = _position(columns, "pitch")
    if position is None:
        return columns

    title = table.header[position]
    pitches = _sample(table, position)
    if "frequency" not in names_of(columns):
        numbers = list(map(number_in, pitches))
        if len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1)):
            raise table.error(f"{title} counts 1, 2 and so on, so it is no pitch. {REMEDY}")
    elif not _agree(pitches, _sample(table, _position(columns, "frequency"))):
        if titles[position] not in ("note", "notenumber"):
            raise table.error(f"{title} and the frequency give different notes. {REMEDY}")
        return {place: column for place, column in columns.items() if place != position}
    return columns


def _agree(pitches: Sequence[str], frequencies: Sequence[str]) -> bool:
    """Returns whether, in most rows that have both, they are under a semitone apart."""
    agreements = []
    for cell, hertz in zip(pitches, map(number_in, frequencies), strict=True):
        if cell and hertz is not None and hertz > 0:
            pitch = pitch_in(cell)
            agreements.append(pitch is not None and abs(pitch - pitch_at(hertz)) < 1)
    return not agreements or 2 * sum(agreements) > len(agreements)


def _check_usual_order(table: Table, margin: int) -> None:
    """Raises InputError if a table that does not name its columns seems to have others."""
    first = table.sample[0][margin:]
    if number_in(first[0]) is None and not _is_row([], first):
        missing = missing_column(find_columns(first))
        raise table.error(f"no column is named {missing}; found {', '.join(first)[:200]}. {REMEDY}")
    if len(first) < len(["onset", "offset", "pitch"]):
        raise table.error(f"it has no header, and too few cells for onset,offset,pitch. {REMEDY}")

    for comment in table.comments:
        words = re.findall(r"\w+", comment)
        names = list(dict.fromkeys(column.name for column in map(column_titled, words) if column))
        # Prose may mention two columns in passing.
        lists_columns = len(names) > 2 or (len(names) == 2 and len(words) == len(first))
        if lists_columns and names[: len(_USUAL_ORDER)] != _USUAL_ORDER[: len(names)]:
            raise table.error(
                f"a comment names {', '.join(names)}, but is no header for {len(first)} columns. "
                f"{REMEDY}"
            )

    onsets = map(number_in, _sample(table, margin))
    offsets = map(number_in, _sample(table, margin + 1))
    ends_like_pitches = [
        onset is not None and offset in range(NUM_PITCHES) and offset - onset > _UNLIKELY_SECONDS
        for onset, offset in zip(onsets, offsets, strict=True)
        if offset is not None
    ]
    if len(ends_like_pitches) > 1 and 2 * sum(ends_like_pitches) > len(ends_like_pitches):
        raise table.error(f"it has no header, and its offsets look like pitches. {REMEDY}")


def _unused_titles(table: Table, accounted_for: set[int]) -> list[str]:
    """Returns the title, or else the number, of each other column that has a title or a value."""
    header = [] if table.header and _is_numbering(table.header) else table.header
    titles = dict(enumerate(header))
    return [
        titles.get(position) or f"number {position + 1}"
        for position in range(table.width or 0)
        if position not in accounted_for and (titles.get(position) or any(_sample(table, position)))
    ]


def _position(columns: dict[int, Column], name: str) -> int | None:
    return next((position for position, column in columns.items() if column.name == name), None)


def _sample(table: Table, position: int | None) -> list[str]:
    if position is None:
        return []
    return [cells[position] if position < len(cells) else "" for cells in table.sample]

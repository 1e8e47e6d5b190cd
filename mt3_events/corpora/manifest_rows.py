"""Reads the rows of a user's manifest, under the column names of docs/own-labels.md."""

import dataclasses
import math
import pathlib
from collections.abc import Callable

from mt3_events.base.errors import InputError
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.manifest_map import EXAMPLE, MANIFEST_COLUMNS, ManifestMap
from mt3_events.corpora.sources import Source
from mt3_events.files import tables
from mt3_events.notes.drum_names import checked_drum_names
from mt3_events.notes.instrument_names import DRUMS
from mt3_events.notes.instruments import checked_instruments
from mt3_events.notes.table_titles import checked_columns

LABELS_COLUMN = "labels|midi|midi_filename|label"
AUDIO_COLUMN = "audio|audio_filename"
# Where there is no `split` column. These names have other uses too, so any value is allowed.
SET_COLUMN = "set|subset|partition|fold|dataset"
# Tables often say by these where a clip was cut from, so they cut nothing unless they are mapped.
_LOOKALIKE_COLUMNS = ("start|start_time", "end|end_time")
_TRUTHS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def read_mapped(listing: Listing, table: pathlib.Path, mapping: ManifestMap) -> list[tables.Row]:
    """Returns the rows, with the cells that `mapping` gives them."""
    spellings = {"labels": LABELS_COLUMN, "audio": AUDIO_COLUMN}
    own = [spellings.get(name, name) for name in MANIFEST_COLUMNS if name not in mapping]
    required = [column for column in own if column == LABELS_COLUMN]
    optional = [*own, *_LOOKALIKE_COLUMNS]
    if "split" not in mapping:
        optional.append(SET_COLUMN)
    try:
        rows = list(
            tables.read_table(
                table, required, optional, titles=mapping.titles, spelt_exactly=MANIFEST_COLUMNS
            )
        )
    except InputError as error:
        if "no column is named" not in error.message:
            raise
        raise InputError(
            f"{error}. The option manifest_map (--manifest-map) names a manifest's columns, "
            f"as in {EXAMPLE}"
        ) from None

    is_settled = any(name in mapping for name in ("audio_start", "audio_end"))
    if not is_settled and any(map(_has_unused_times, rows)):
        listing.report.warn(
            f"The start and end in {table.name} are not used. If its audio is still to be cut "
            "there, set manifest_map to audio_start=start,audio_end=end."
        )
    return [_with_constants(row, mapping) for row in rows]


def with_label_cells(source: Source, row: tables.Row) -> Source:
    """Gives a piece or a stem what its row says on reading its labels."""
    return dataclasses.replace(
        source,
        program=_program(row),
        columns=_checked(row, "columns", checked_columns),
        drum_names=_checked(row, "drum_names", checked_drum_names),
        labelled=_checked(row, "labelled", lambda names: checked_instruments(names) or "all"),
        align=_yes_or_no(row, "align"),
    )


def seconds_in(row: tables.Row, column: str) -> float | None:
    """Returns a cell's time, or None if it is empty."""
    if not row[column]:
        return None
    seconds = row.number(column)
    if not 0 <= seconds < math.inf:
        raise row.error(f"{column} is {row[column]}; expected seconds from 0, or an empty cell")
    return seconds


def _has_unused_times(row: tables.Row) -> bool:
    has_own_times = "audio_start" in row.cells or "audio_end" in row.cells
    return bool(row["audio"] and (row["start"] or row["end"])) and not has_own_times


def _with_constants(row: tables.Row, mapping: ManifestMap) -> tables.Row:
    """Returns a row with the constants, and without the columns that are only looked at."""
    cells = {name: cell for name, cell in row.cells.items() if name not in ("start", "end")}
    return dataclasses.replace(row, cells=cells | mapping.constants)


def _program(row: tables.Row) -> int | None:
    if not row["program"]:
        return None
    if row.number("program") not in range(DRUMS + 1):
        raise row.error(f"the program is {row['program']}; use 0 to 127, or 128 for drums")
    return int(row.number("program"))


def _yes_or_no(row: tables.Row, column: str) -> bool | None:
    if row[column] and row[column].casefold() not in _TRUTHS:
        raise row.error(f"{column} is {row[column]!r}; use yes or no, or leave it empty")
    return _TRUTHS.get(row[column].casefold())


def _checked(row: tables.Row, column: str, check: Callable[[str], str]) -> str | None:
    try:
        return check(row[column]) if row[column] else None
    except InputError as error:
        raise row.error(f"{error}. Put spaces between the names, or quotes around them") from None

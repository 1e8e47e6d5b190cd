"""The layout `manifest`: a table that lists each piece's files. MAESTRO and Groove have one too."""

import dataclasses
import os
import pathlib
import unicodedata
from collections.abc import Iterator, Sequence

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base import tables
from mt3_events.base.errors import InputError
from mt3_events.base.splits import split_named, split_of
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.note_tables import DRUMS
from mt3_events.notes.table_titles import checked_columns

TABLE = r"manifest\.[ct]sv"
_LABELS_COLUMN = "labels|midi|midi_filename|label"
_AUDIO_COLUMN = "audio|audio_filename"
# Where there is no `split` column. These names have other uses too, so any value is allowed.
_SET_COLUMN = "set|subset|partition|fold|dataset"


def read(listing: Listing) -> Iterator[Source]:
    """Yields the pieces of a user's manifest."""
    table = _find_table(listing)
    for source, row in read_rows(listing, table, ["id", "family", "program", "columns"]):
        if row["audio"] and not source.audio:
            _skip_missing(listing, table, _listed_file(table, row["audio"]))
            continue
        yield dataclasses.replace(
            source,
            id=row["id"] or source.id,
            family=row["family"] or None,
            program=_program(row),
            columns=_columns(row),
        )


def read_rows(
    listing: Listing, table: pathlib.Path, more_columns: Sequence[str] = ()
) -> Iterator[tuple[Source, tables.Row]]:
    """Yields the piece of each row whose labels exist, with the row."""
    earlier_rows = set()
    optional = [_AUDIO_COLUMN, "split", _SET_COLUMN, *more_columns]
    for row in tables.read_table(table, [_LABELS_COLUMN], optional):
        split = _split(row)
        cells = tuple(row.cells.items())
        if not row["labels"]:
            listing.skip(table, f"line {row.line} names no labels")
            continue
        if cells in earlier_rows:
            listing.skip(table, f"line {row.line} is a repeat")
            continue
        earlier_rows.add(cells)

        labels = _listed_file(table, row["labels"])
        if not os.path.isfile(labels):
            _skip_missing(listing, table, labels)
            continue
        named_after = _listed_file(table, row["audio"] or row["labels"])
        audio = _in_any_format(named_after) if row["audio"] else None
        name, _ = os.path.splitext(os.path.relpath(named_after, table.parent))
        split = split or split_of(name) or split_of(os.path.relpath(labels, table.parent))
        yield Source(unicodedata.normalize("NFC", name), audio, labels, split), row


def _find_table(listing: Listing) -> pathlib.Path:
    """Returns `manifest.csv`, or else the one table at the top of the folder."""
    paths = [path for path, _ in listing.matching(TABLE)]
    if not paths:
        any_tables = listing.matching(r"[^/]+\.[ct]sv")
        paths = [path for path, _ in any_tables if path.parent == listing.root]
    if len(paths) != 1:
        raise InputError(f"{listing.root} holds {len(paths)} manifests; give the path of one")
    return paths[0]


def _split(row: tables.Row) -> str | None:
    """Returns the split that a row states, if any."""
    split = split_named(row["split"] or row["set"])
    if row["split"] and not split:
        raise row.error(f"the split is {row['split']!r}; use train, validation or test")
    return split


def _program(row: tables.Row) -> int | None:
    if not row["program"]:
        return None
    if row.number("program") not in range(DRUMS + 1):
        raise row.error(f"the program is {row['program']}; use 0 to 127, or 128 for drums")
    return int(row.number("program"))


def _columns(row: tables.Row) -> str | None:
    try:
        return checked_columns(row["columns"]) if row["columns"] else None
    except InputError as error:
        raise row.error(f"{error}. Put spaces between the names, or quotes around them") from None


def _listed_file(table: pathlib.Path, cell: str) -> pathlib.Path:
    """Returns the file that a cell names, with either kind of slash and of accent."""
    composed = unicodedata.normalize("NFC", cell.replace("\\", "/"))
    decomposed = unicodedata.normalize("NFD", composed)
    paths = (table.parent / spelling for spelling in (cell, composed, decomposed))
    return next(filter(os.path.isfile, paths), table.parent / composed)


def _in_any_format(audio: pathlib.Path) -> pathlib.Path | None:
    """Returns the file or one in another format: users convert a corpus and keep its table."""
    converted = (audio.parent / f"{audio.stem}{suffix}" for suffix in AUDIO_SUFFIXES)
    return next(filter(os.path.isfile, (audio, *converted)), None)


def _skip_missing(listing: Listing, table: pathlib.Path, file: pathlib.Path) -> None:
    listing.skip(file, f"{table.name} lists it, but it does not exist")

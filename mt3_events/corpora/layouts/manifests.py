"""Corpora that a table describes: a user's manifest, MAESTRO and Groove."""

import dataclasses
import os
import pathlib
import unicodedata
from collections.abc import Iterator

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base import tables
from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLIT_NAMES
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.sources import Source
from mt3_events.notes.note_tables import DRUMS

MANIFEST = r"manifest\.[ct]sv"
MAESTRO = r"maestro-v\d[.\d]*\.csv"
GROOVE = r"drummer\d+/(?:eval_session|session\d+)/\d+_[^/]+\.mid"
_LABELS, _AUDIO = "labels|midi|midi_filename|label", "audio|audio_filename"


def read(listing: Listing) -> Iterator[Source]:
    found = [path for path, _ in listing.matching(MANIFEST)]
    found = found or [
        path for path, _ in listing.matching(r"[^/]+\.[ct]sv") if path.parent == listing.root
    ]
    if len(found) != 1:
        raise InputError(f"{listing.root} holds {len(found)} manifests; give the path of one")
    for source, row in _rows(listing, found[0], ["id", "family", "program"]):
        if row["audio"] and not source.audio:
            listing.skip(
                _file(found[0], row["audio"]), f"{found[0].name} lists it, but it does not exist"
            )
            continue
        if row["program"] and row.number("program") not in range(DRUMS + 1):
            raise row.error(f"the program is {row['program']}; use 0 to 127, or 128 for drums")
        program = int(row.number("program")) if row["program"] else None
        yield dataclasses.replace(
            source, id=row["id"] or source.id, family=row["family"] or None, program=program
        )


def read_maestro(listing: Listing) -> Iterator[Source]:
    for path, _ in listing.matching(MAESTRO):
        yield from (source for source, _ in _rows(listing, path, []))


def read_groove(listing: Listing) -> Iterator[Source]:
    found = [path for path, _ in listing.matching(r"info\.csv")]
    if not found:
        raise InputError(f"{listing.root} lacks Groove's info.csv; build the folder that holds it")
    for path in found:
        yield from (dataclasses.replace(s, program=DRUMS) for s, _ in _rows(listing, path, []))


def _rows(
    listing: Listing, table: pathlib.Path, more: list[str]
) -> Iterator[tuple[Source, tables.Row]]:
    seen = set()
    for row in tables.read_table(table, [_LABELS], [_AUDIO, "split", *more]):
        split = SPLIT_NAMES.get(row["split"].casefold())
        if row["split"] and not split:
            raise row.error(f"the split is {row['split']!r}; use train, validation or test")
        cells = tuple(row.cells.items())
        if cells in seen or not row["labels"]:
            listing.skip(
                table, f"line {row.line} {'is a repeat' if cells in seen else 'names no labels'}"
            )
            continue
        seen.add(cells)
        labels = _file(table, row["labels"])
        if not os.path.isfile(labels):
            listing.skip(labels, f"{table.name} lists it, but it does not exist")
            continue
        audio: pathlib.Path | None = None
        named = _file(table, row["audio"] or row["labels"])
        if row["audio"]:
            # Users convert a corpus to FLAC and keep its table.
            others = (named.parent / f"{named.stem}{suffix}" for suffix in AUDIO_SUFFIXES)
            audio = next(filter(os.path.isfile, (named, *others)), None)
        name = os.path.splitext(os.path.relpath(named, table.parent))[0]
        yield Source(unicodedata.normalize("NFC", name), audio, labels, split), row


def _file(table: pathlib.Path, cell: str) -> pathlib.Path:
    spellings = [
        cell,
        *(unicodedata.normalize(form, cell.replace("\\", "/")) for form in ("NFC", "NFD")),
    ]
    paths = [table.parent / spelling for spelling in spellings]
    return next(filter(os.path.isfile, paths), paths[1])

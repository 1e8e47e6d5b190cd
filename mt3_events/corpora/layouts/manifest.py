"""The layout `manifest`: a table that lists each piece's files. MAESTRO and Groove have one too."""

import collections
import dataclasses
import os
import pathlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base.errors import InputError
from mt3_events.base.splits import split_named, split_of
from mt3_events.corpora import manifest_rows
from mt3_events.corpora.excerpts import excerpt_of
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.manifest_map import PLACEHOLDER, ManifestMap, read_manifest_map
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.files import tables

TABLE = r"manifest\.[ct]sv"
# What holds for a piece with all its stems. Any of their rows may say it.
_PIECE_COLUMNS = ("split", "set", "family", "audio_start", "audio_end", "labels_start")


def read(listing: Listing) -> Iterator[Source]:
    """Yields the pieces of a user's manifest."""
    mapping = read_manifest_map(listing.manifest_map)
    manifest = _Manifest(listing, _find_table(listing), mapping)
    rows = list(
        manifest.without_repeats(manifest_rows.read_mapped(listing, manifest.table, mapping))
    )
    stems_by_piece = collections.defaultdict(list)
    for row in rows:
        if row["stem_of"]:
            stems_by_piece[unicodedata.normalize("NFC", row["stem_of"])].append(row)

    without_mix = dict(stems_by_piece)
    for row in rows:
        if row["stem_of"]:
            continue
        name = row["id"] or manifest.name(row)
        spellings = (unicodedata.normalize("NFC", text) for text in (name, row["audio"]))
        if key := next((text for text in spellings if text in stems_by_piece), None):
            without_mix.pop(key, None)
            yield from _with_stems(manifest, name, row, stems_by_piece[key])
        elif source := manifest.whole_source(row):
            yield _finished(source, row)
    if 0 < len(without_mix) < len(stems_by_piece):  # A typing error would look like this.
        listing.report.warn(
            f"stem_of names {min(without_mix)}, which has no row, so it is the sum of its stems."
        )
    for name, stems in without_mix.items():
        yield from _with_stems(manifest, name, None, stems)


def read_rows(
    listing: Listing, table: pathlib.Path, more_columns: Sequence[str] = ()
) -> Iterator[tuple[Source, tables.Row]]:
    """Yields the piece of each row whose labels exist, with the row."""
    manifest = _Manifest(listing, table, ManifestMap())
    optional = [manifest_rows.AUDIO_COLUMN, "split", manifest_rows.SET_COLUMN, *more_columns]
    rows = tables.read_table(table, [manifest_rows.LABELS_COLUMN], optional)
    for row in manifest.without_repeats(rows):
        if source := manifest.source(row):
            yield source, row


@dataclasses.dataclass(frozen=True)
class _Manifest:
    """Finds the files that the rows of a table name, and lists those that are missing."""

    listing: Listing
    table: pathlib.Path
    mapping: ManifestMap

    def without_repeats(self, rows: Iterable[tables.Row]) -> Iterator[tables.Row]:
        earlier_rows = set()
        for row in rows:
            cells = tuple(row.cells.items())
            if row["labels"] and cells in earlier_rows:
                self.listing.skip(self.table, f"line {row.line} is a repeat")
            else:
                earlier_rows.add(cells)
                yield row

    def name(self, row: tables.Row) -> str:
        """Returns the path of a row's audio, or else of its labels, without the extension."""
        cells = [cell for cell in (row["audio"], row["labels"]) if cell] or [""]
        # A placeholder's folder differs from one machine to the next, and an id should not.
        in_place = [cell for cell in cells if self.mapping.filled(cell) == cell]
        name, _ = os.path.splitext(self._relative((in_place or cells)[0]))
        return unicodedata.normalize("NFC", name)

    def source(self, row: tables.Row) -> Source | None:
        """Returns a row's piece if its labels exist. It has no audio if that is missing."""
        split = _split(row)
        if not row["labels"]:
            self.listing.skip(self.table, f"line {row.line} names no labels")
            return None
        labels = self._file(row["labels"])
        if not os.path.isfile(labels):
            self.skip_missing(row["labels"])
            return None
        name = self.name(row)
        split = split or split_of(name) or split_of(self._relative(row["labels"]))
        return Source(name, self.audio(row), labels, split)

    def whole_source(self, row: tables.Row) -> Source | None:
        """Returns a row's piece or stem, if every file that the row names exists."""
        source = self.source(row)
        if source and row["audio"] and not source.audio:
            self.skip_missing(row["audio"])
            return None
        return manifest_rows.with_label_cells(source, row) if source else None

    def audio(self, row: tables.Row) -> pathlib.Path | None:
        return _in_any_format(self._file(row["audio"])) if row["audio"] else None

    def skip_missing(self, cell: str) -> None:
        reason = f"{self.table.name} lists it, but it does not exist"
        if placeholder := PLACEHOLDER.search(self.mapping.filled(cell)):
            reason += f". Add {placeholder[0]}=FOLDER to the option manifest_map"
        self.listing.skip(self._file(cell), reason)

    def _file(self, cell: str) -> pathlib.Path:
        return _listed_file(self.table, self.mapping.filled(cell))

    def _relative(self, cell: str) -> str:
        return os.path.relpath(_listed_file(self.table, cell), self.table.parent)


def _with_stems(
    manifest: _Manifest, name: str, mix_row: tables.Row | None, stem_rows: list[tables.Row]
) -> Iterator[Source]:
    """Yields the piece of some stems, unless none of them can be used."""
    listing = manifest.listing
    row = _shared_cells([mix_row, *stem_rows] if mix_row else stem_rows)
    parts = []
    for number, stem_row in enumerate(stem_rows, 1):
        stem_id = f"{name}/{stem_row['id'] or number}"
        if not listing.excludes(stem_id) and (part := manifest.whole_source(stem_row)):
            parts.append(dataclasses.replace(part, id=stem_id))
    if not parts:
        return

    mix = manifest.audio(mix_row) if mix_row else None
    if mix_row and mix_row["audio"] and not mix:
        manifest.skip_missing(mix_row["audio"])
    if mix_row and mix_row["labels"]:
        listing.report.warn(f"The labels of {name} are not used, since its stems have their own.")
    # A mix with a part that has no labels would teach the model to miss that part.
    if len(parts) < len(stem_rows):
        mix = None
    split = _split(row) or split_of(name) or parts[0].split
    piece: Source = Ensemble(name, mix, parts[0].labels, split, parts=tuple(parts))
    if mix_row:
        piece = manifest_rows.with_label_cells(piece, mix_row)
        row = dataclasses.replace(row, cells={**row.cells, "id": mix_row["id"]})
    if piece.align is None:
        said = [part.align for part in parts if part.align is not None]
        piece = dataclasses.replace(piece, align=any(said) if said else None)
    yield _finished(piece, row)


def _shared_cells(rows: list[tables.Row]) -> tables.Row:
    """Returns what the rows of one piece say of the whole, in which they must agree."""
    cells: dict[str, str] = {}
    for row in rows:
        for column in _PIECE_COLUMNS:
            if row[column] and cells.setdefault(column, row[column]) != row[column]:
                raise row.error(
                    f"{column} is {row[column]!r}, but {cells[column]!r} in the piece's other row"
                )
    return dataclasses.replace(rows[0], cells=cells)


def _finished(source: Source, row: tables.Row) -> Source:
    """Gives a piece its row's id and family, and cuts it to the row's times."""
    source = dataclasses.replace(source, id=row["id"] or source.id, family=row["family"] or None)
    start = manifest_rows.seconds_in(row, "audio_start")
    end = manifest_rows.seconds_in(row, "audio_end")
    if start is None and end is None:
        return source
    labels_start = None if start is None else manifest_rows.seconds_in(row, "labels_start")
    start = start or 0
    if end is not None and end <= start:
        raise row.error(f"audio_end is {end}, which is not after the start at {start} s")
    # Times in the audio say nothing about the labels of a row that has none.
    if not source.has_audio:
        return source
    if not row["id"]:
        span = f"{start:g}-" if end is None else f"{start:g}-{end:g}"
        source = dataclasses.replace(source, id=f"{source.id}@{span}")
    return excerpt_of(source, start, end, labels_start)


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

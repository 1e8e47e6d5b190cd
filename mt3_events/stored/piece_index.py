"""The index of a dataset's pieces, and their notes, which can be read without the audio."""

import contextlib
import dataclasses
import json
import os
import pathlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from etils import epath

from mt3_events.base.errors import InputError
from mt3_events.corpora.sources import Source
from mt3_events.curation.pieces import Piece
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.stored.built import BuiltDataset

_NOTES_FILE, _INDEX_FILE = "notes.bin", "pieces.json"


class Record(NamedTuple):
    """Where a record's bytes and its samples lie."""

    first_frame: int
    num_frames: int
    shard: int
    offset: int
    size: int
    audio_offset: int


@dataclasses.dataclass(frozen=True, kw_only=True)
class StoredPiece(Source):
    """`masked` holds spans of frames, and `place` the first byte and the size of the notes."""

    frames: int
    scale: float
    masked: list[list[int]]
    records: list[Record]
    place: list[int]
    file: str

    def unmasked(self, count: int, length: int) -> np.ndarray:
        """Returns the numbers of those of `count` consecutive segments that touch no mask."""
        firsts, masks = np.arange(count) * length, np.reshape(self.masked, (-1, 2, 1))
        return np.flatnonzero(
            ~((firsts < masks[:, 1]) & (firsts + length > masks[:, 0])).any(axis=0)
        )

    def read_labels(self, sustain: bool) -> Notes:
        data = read_bytes(self.file, *self.place)
        return Notes.from_array(np.frombuffer(data, "<f8").reshape(-1, len(COLUMNS)))


def read_bytes(path: str, offset: int, size: int) -> bytes:
    with epath.Path(path).open("rb") as file:
        file.seek(offset)
        data: bytes = file.read(size)
    if len(data) != size:
        raise InputError(f"{path} is cut short; build the dataset again")
    return data


def stamp(path: str) -> object:
    return epath.Path(path).stat().mtime if "://" in path else os.stat(path).st_mtime_ns


@contextlib.contextmanager
def indexing(folder: epath.Path) -> Iterator[Callable[[Piece, list[Record]], None]]:
    """Yields a function that adds a piece."""
    index = []

    def add(piece: Piece, records: list[Record]) -> None:
        data = piece.notes.to_array().astype("<f8").tobytes()
        entry = {"id": piece.id, "split": piece.split, "frames": piece.num_frames}
        entry |= {"scale": piece.audio_scale, "masked": piece.masked.tolist(), "records": records}
        index.append(entry | {"place": [file.tell(), len(data)]})
        file.write(data)

    with (folder / _NOTES_FILE).open("wb") as file:
        yield add
    (folder / _INDEX_FILE).write_text(json.dumps(index))


def stored_pieces(dataset: BuiltDataset) -> list[StoredPiece]:
    """Returns the pieces, those of each split in the order of their `piece_index`."""
    index, file = dataset.folder / _INDEX_FILE, str(dataset.folder / _NOTES_FILE)
    try:
        entries = json.loads(index.read_text())
    except (OSError, ValueError) as error:
        raise InputError(f"{index} cannot be read ({error}); build the dataset again") from None
    for entry in entries:
        entry["records"] = [Record(*record) for record in entry["records"]]
    return [StoredPiece(audio=None, labels=pathlib.Path(file), file=file, **e) for e in entries]

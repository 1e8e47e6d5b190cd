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

_NOTES_FILE = "notes.bin"
_INDEX_FILE = "pieces.json"


class Record(NamedTuple):
    """Where a record lies in its piece and in its shard. Offsets and sizes are in bytes."""

    first_frame: int
    num_frames: int
    shard: int
    offset: int
    size: int
    audio_offset: int


@dataclasses.dataclass(frozen=True, kw_only=True)
class StoredPiece(Source):
    """A piece of a built dataset.

    Attributes:
        frames: Its length.
        scale: Multiplies its samples.
        masked: The spans of frames that are not stored.
        records: Where the rest lies.
        place: The first byte and the size of its notes in `file`.
        file: The file of notes, which may be on a bucket.
    """

    frames: int
    scale: float
    masked: list[list[int]]
    records: list[Record]
    place: list[int]
    file: str

    def unmasked(self, count: int, length: int) -> np.ndarray:
        """Returns the numbers of those of `count` consecutive segments that touch no mask."""
        first_frames = np.arange(count) * length
        touches_mask = np.zeros(count, bool)
        for first, stop in self.masked:
            touches_mask |= (first_frames < stop) & (first_frames + length > first)
        return np.flatnonzero(~touches_mask)

    def read_labels(self, sustain: bool) -> Notes:
        """Reads the stored notes, to which the build has applied any pedal."""
        data = read_bytes(self.file, *self.place)
        return Notes.from_array(np.frombuffer(data, "<f8").reshape(-1, len(COLUMNS)))


def read_bytes(path: str, offset: int, size: int) -> bytes:
    """Reads a part of a stored file. Raises InputError if the file ends before it."""
    with epath.Path(path).open("rb") as file:
        file.seek(offset)
        data: bytes = file.read(size)
    if len(data) != size:
        raise InputError(f"{path} is cut short; build the dataset again")
    return data


def stamp(path: str) -> object:
    """Returns a value that changes when the file is written again."""
    return epath.Path(path).stat().mtime if "://" in path else os.stat(path).st_mtime_ns


@contextlib.contextmanager
def indexing(folder: epath.Path) -> Iterator[Callable[[Piece, list[Record]], None]]:
    """Yields a function that adds a piece with its records. The index is written at the end."""
    entries = []

    def add(piece: Piece, records: list[Record]) -> None:
        data = piece.notes.to_array().astype("<f8").tobytes()
        entries.append(
            {
                "id": piece.id,
                "split": piece.split,
                "frames": piece.num_frames,
                "scale": piece.audio_scale,
                "masked": piece.masked.tolist(),
                "records": records,
                "place": [notes_file.tell(), len(data)],
            }
        )
        notes_file.write(data)

    with (folder / _NOTES_FILE).open("wb") as notes_file:
        yield add
    (folder / _INDEX_FILE).write_text(json.dumps(entries))


def stored_pieces(dataset: BuiltDataset) -> list[StoredPiece]:
    """Returns the pieces, those of each split in the order of their `piece_index`."""
    index = dataset.folder / _INDEX_FILE
    try:
        entries = json.loads(index.read_text())
    except (OSError, ValueError) as error:
        raise InputError(f"{index} cannot be read ({error}); build the dataset again") from None
    file = str(dataset.folder / _NOTES_FILE)
    pieces = []
    for entry in entries:
        entry["records"] = [Record(*record) for record in entry["records"]]
        pieces.append(StoredPiece(audio=None, labels=pathlib.Path(file), file=file, **entry))
    return pieces

"""The notes of whole pieces, stored beside the shards so that they can be read without audio."""

import contextlib
import dataclasses
import json
import pathlib
from collections.abc import Iterable, Iterator

import numpy as np
from etils import epath

from mt3_events.corpora.pieces import Piece, Source
from mt3_events.datasets.built import BuiltDataset
from mt3_events.errors import InputError
from mt3_events.notes.columns import COLUMNS, Notes

_NOTES_FILE, _INDEX_FILE = "notes.bin", "pieces.json"


@dataclasses.dataclass(frozen=True, kw_only=True)
class StoredPiece(Source):
    """`masked` holds spans of frames, and `place` the first byte and the size of the notes."""

    frames: int
    masked: list[list[int]]
    place: list[int]
    file: str

    def read_labels(self, sustain: bool) -> Notes:
        with epath.Path(self.file).open("rb") as file:
            file.seek(self.place[0])
            data = file.read(self.place[1])
        if len(data) != self.place[1]:
            raise InputError(f"{self.file} is cut short; build the dataset again")
        return Notes.from_array(np.frombuffer(data, "<f8").reshape(-1, len(COLUMNS)))


def recording(pieces: Iterable[Piece], folder: epath.Path) -> Iterator[Piece]:
    """Writes the notes of pieces as they pass."""
    index, offset = [], 0
    with contextlib.closing((folder / _NOTES_FILE).open("wb")) as file:
        for piece in pieces:
            data = piece.notes.to_array().astype("<f8").tobytes()
            file.write(data)
            entry = {"id": piece.id, "split": piece.split, "frames": piece.num_frames}
            index.append(entry | {"masked": piece.masked.tolist(), "place": [offset, len(data)]})
            offset += len(data)
            yield piece
    (folder / _INDEX_FILE).write_text(json.dumps(index))


def stored_pieces(dataset: BuiltDataset) -> list[StoredPiece]:
    """Returns the pieces, those of each split in the order of their `piece_index`."""
    index, file = dataset.folder / _INDEX_FILE, str(dataset.folder / _NOTES_FILE)
    try:
        entries = json.loads(index.read_text())
    except (OSError, ValueError) as error:
        raise InputError(f"{index} cannot be read ({error}); build the dataset again") from None
    return [StoredPiece(audio=None, labels=pathlib.Path(file), file=file, **e) for e in entries]

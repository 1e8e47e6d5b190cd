"""The index of a dataset's pieces, and their notes, which can be read without the audio."""

import contextlib
import dataclasses
import json
import pathlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from etils import epath

from mt3_events.base.errors import InputError
from mt3_events.corpora.sources import Source
from mt3_events.files import tfrecords
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.timing import FRAME_SAMPLES
from mt3_events.stored import event_file, file_access, record_maps
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.pieces import Piece
from mt3_events.stored.records import FRAME_BYTES

_NOTES_FILE = "notes.bin"
INDEX_FILE = "pieces.json"


class Record(NamedTuple):
    """Where a record lies in its piece and in its shard. Offsets and sizes are in bytes."""

    first_frame: int
    num_frames: int
    shard: int
    offset: int
    size: int
    audio_offset: int


AddToIndex = Callable[[Piece, list[Record], list[record_maps.RecordMap]], None]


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
        shards: The files of its split.
        timed: Where its events lie, if it has any.
    """

    frames: int
    scale: float
    masked: list[list[int]]
    records: list[Record]
    place: list[int]
    file: str
    shards: list[str]
    timed: dict[str, Any] | None = None

    @property
    def has_audio(self) -> bool:
        """Whether its records hold audio. An empty feature is placed at its record's start."""
        first = self.records[0]
        return first.audio_offset > first.offset

    def unmasked(self, count: int, length: int) -> np.ndarray:
        """Returns the numbers of those of `count` consecutive segments that touch no mask."""
        first_frames = np.arange(count) * length
        touches_mask = np.zeros(count, bool)
        for first, stop in self.masked:
            touches_mask |= (first_frames < stop) & (first_frames + length > first)
        return np.flatnonzero(~touches_mask)

    def read_labels(self, sustain: bool) -> Notes:
        """Reads the stored notes, to which the build has applied any pedal."""
        data = _read_bytes(self.file, *self.place)
        notes = Notes.from_array(np.frombuffer(data, "<f8").reshape(-1, len(COLUMNS)))
        events = event_file.read(self.file.removesuffix(_NOTES_FILE) + event_file.FILE, self.timed)
        return notes.replace(events=events) if events else notes

    def read_audio(self) -> np.ndarray:
        """Returns float32 samples, with silence in the masks. They are not checked for damage."""
        frames = np.zeros((self.frames, FRAME_SAMPLES), np.float32)
        for record in self.records:
            part = frames[record.first_frame : record.first_frame + record.num_frames]
            data = _read_bytes(
                self.shards[record.shard], record.audio_offset, len(part) * FRAME_BYTES
            )
            part[:] = np.frombuffer(data, "<i2").reshape(part.shape) * self.scale
        return frames.ravel()


def read_record(dataset: BuiltDataset, shard: str, record: Record) -> bytes:
    """Reads a record's serialized example. Raises InputError if it does not have its checksum."""
    try:
        with file_access.open_file(shard) as file:
            return tfrecords.read_record(file, record.offset - tfrecords.HEADER_BYTES)
    except ValueError as error:
        raise dataset.damaged(shard, f"is damaged at byte {record.offset}: {error}") from None


def _read_bytes(path: str, offset: int, size: int) -> bytes:
    with file_access.open_file(path) as file:
        try:
            return file_access.read_part(file, offset, size)
        except ValueError:
            raise InputError(f"{path} is cut short; build the dataset again") from None


@contextlib.contextmanager
def indexing(folder: epath.Path) -> Iterator[AddToIndex]:
    """Yields a function that adds a piece with its records. The index is written at the end."""
    entries: list[dict[str, Any]] = []

    def add(piece: Piece, records: list[Record], maps: list[record_maps.RecordMap]) -> None:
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
        if piece.labelled is not None:
            entries[-1]["labelled"] = ",".join(map(str, piece.labelled))
        if piece.notes.events:
            rows, entries[-1]["timed"] = event_file.to_bytes(piece.notes.events, events_file.tell())
            events_file.write(rows)
        maps_file.write(b"".join(record_map.to_bytes() for record_map in maps))

    with (
        (folder / _NOTES_FILE).open("wb") as notes_file,
        (folder / record_maps.FILE).open("wb") as maps_file,
        (folder / event_file.FILE).open("wb") as events_file,
    ):
        yield add
    (folder / INDEX_FILE).write_text(json.dumps(entries))


def read_index(dataset: BuiltDataset) -> list[dict[str, Any]]:
    """Returns the index as it is stored: for each piece, the fields of a `StoredPiece`."""
    dataset.check_file(INDEX_FILE)
    index = dataset.folder / INDEX_FILE
    try:
        return json.loads(index.read_text())
    except (OSError, ValueError) as error:
        raise dataset.damaged(index, f"cannot be read ({error})") from None


def stored_pieces(dataset: BuiltDataset) -> list[StoredPiece]:
    """Returns the pieces, those of each split in the order of their `piece_index`."""
    entries = read_index(dataset)
    dataset.check_file(_NOTES_FILE)
    file = str(dataset.folder / _NOTES_FILE)
    shards_by_split = {
        name: [str(dataset.folder / shard) for shard in split["shards"]]
        for name, split in dataset.splits.items()
    }
    pieces = []
    for entry in entries:
        entry["records"] = [Record(*record) for record in entry["records"]]
        shards = shards_by_split[entry["split"]]
        pieces.append(
            StoredPiece(audio=None, labels=pathlib.Path(file), file=file, shards=shards, **entry)
        )
    return pieces

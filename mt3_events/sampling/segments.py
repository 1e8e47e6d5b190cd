"""A built dataset as sequences that can be indexed at random."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mt3_events.audio import log_mel
from mt3_events.base.errors import InputError
from mt3_events.notes import groupings
from mt3_events.notes.timing import FRAME_SAMPLES
from mt3_events.sampling.views import checked_index
from mt3_events.stored import piece_index
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.records import FRAME_BYTES
from mt3_events.tokens import note_codec
from mt3_events.tokens.merges import MergesLike
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat, settle_format

_DataDir = str | os.PathLike[str] | None


class _StoredSplit(Sequence[Any]):
    """One split of a built dataset: its pieces, and the bytes of its shards."""

    def __init__(self, name: str, data_dir: _DataDir, split: str) -> None:
        self.name = name
        self.data_dir = data_dir
        self.split = split
        self.description = f"{type(self).__name__} of {name}, {split}"

        dataset = BuiltDataset.find(name, data_dir)
        if split not in dataset.splits:
            raise InputError(f"{name} has no split {split!r}; it has {', '.join(dataset.splits)}")
        dataset.require_audio()
        self._dataset = dataset
        self._shards = dataset.shards(split)
        all_pieces = piece_index.stored_pieces(dataset)
        self._pieces = [piece for piece in all_pieces if piece.split == split]
        self._shard_stamps = [piece_index.stamp(shard) for shard in self._shards]

    def _read(self, record: piece_index.Record) -> bytes:
        """Reads a record and checks it, unless its shard has been rebuilt, which would move it."""
        path = self._shards[record.shard]
        if piece_index.stamp(path) != self._shard_stamps[record.shard]:
            raise InputError(f"{path} has changed since it was opened")
        return piece_index.read_record(self._dataset, path, record)


class Records(_StoredSplit):
    """The stored records of a dataset's training split, of up to 16 s each.

    A view of these is a `recipe` for `tasks.register`. An item is a dictionary of the `dataset`'s
    name and the serialized `record`.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.

    Raises:
        InputError: The dataset is not built, or has no audio or no training pieces.
    """

    def __init__(self, name: str, data_dir: _DataDir = None) -> None:
        super().__init__(name, data_dir, "train")
        self._records = [record for piece in self._pieces for record in piece.records]

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: Any) -> Any:
        record = self._records[checked_index(index, len(self))]
        return {
            "dataset": self.name,
            "record": self._read(record),
        }

    def places(self) -> list[tuple[str, str, int, int, int]]:
        """Says where each record lies on the disk.

        Returns:
            For each record: the dataset's name, the shard's path, and how many bytes of the shard
            lie before, in and after the record's data.
        """
        shard_sizes = list(self._dataset.splits[self.split]["shards"].values())
        places = []
        for record in self._records:
            path = self._shards[record.shard]
            bytes_after = shard_sizes[record.shard] - record.offset - record.size
            places.append((self.name, path, record.offset, record.size, bytes_after))
        return places


class _PieceSegments(NamedTuple):
    """The segments of one piece: the first frame of each, and its event ids."""

    first_frames: list[int]
    events: list[np.ndarray]


class Segments(_StoredSplit):
    """The consecutive segments of a split's pieces, except those that touch a masked span.

    All the tokens are made at once, and a segment's audio is read when it is asked for. An item is
    a dictionary like a task's example:

    - `inputs`: float32 [frames, 512] log-mel bins. A piece's last segment may have fewer frames.
    - `targets`: int32 [tokens] ids of the seqio vocabulary, which end with EOS.
    - `piece_id` and `first_frame`: where the segment comes from.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        split: `train`, `validation` or `test`.
        segment_frames: The length of a segment, in frames of 8 ms.
        encoding: `onsets`, `notes` or `notes_ties`.
        vocab_config: The time grid and the number of velocity bins.
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a table or its file.
        raw_frames: Leaves the log-mel to the model. `inputs` is then [frames, 129]: each frame's
            samples and a 1.
        merges: Learnt merges of events, or their file.
        token_format: `encoding`, `vocab_config`, `grouping` and `merges` as one value.

    Attributes:
        lengths: [segments] the number of tokens in each item's targets, with EOS.

    Raises:
        InputError: The dataset is not built or lacks audio or the split, the merges do not fit the
            vocabulary or the segments' length, or a keyword contradicts `token_format`.

    Example:
        >>> from mt3_events import sampling
        >>> segments = sampling.Segments("mine")
        >>> first = segments[0]
        >>> first["inputs"].shape
        (256, 512)
        >>> len(first["targets"]) == int(segments.lengths[0])
        True
    """

    def __init__(
        self,
        name: str,
        data_dir: _DataDir = None,
        split: str = "train",
        *,
        segment_frames: int = 256,
        encoding: str = TokenFormat.encoding,
        vocab_config: VocabularyConfig = TokenFormat.vocab_config,
        grouping: groupings.GroupingLike = TokenFormat.grouping,
        raw_frames: bool = False,
        merges: MergesLike | None = TokenFormat.merges,
        token_format: TokenFormat | None = None,
    ) -> None:
        super().__init__(name, data_dir, split)
        token_format = settle_format(
            token_format,
            encoding=encoding,
            vocab_config=vocab_config,
            grouping=grouping,
            merges=merges,
        )
        self._segment_frames = segment_frames
        self._raw_frames = raw_frames

        piece_numbers: list[int] = []
        first_frames: list[int] = []
        event_counts: list[int] = []
        events_by_piece = []
        for number, piece in enumerate(self._pieces):
            segments = _encode_piece(piece, token_format, segment_frames)
            piece_numbers += [number] * len(segments.events)
            first_frames += segments.first_frames
            event_counts += map(len, segments.events)
            # The empty array serves a piece that has no segment left.
            events_by_piece.append(np.concatenate([np.zeros(0, np.int32), *segments.events]))

        # A few flat arrays, which a loader's workers can share.
        self._piece_numbers = np.array(piece_numbers, np.int64)
        self._first_frames = np.array(first_frames, np.int64)
        self._events = np.concatenate(events_by_piece)
        self._event_edges = np.cumsum([0, *event_counts])
        self.lengths = np.diff(self._event_edges) + 1  # With EOS.

    def __len__(self) -> int:
        return len(self._first_frames)

    def __getitem__(self, index: Any) -> Any:
        index = checked_index(index, len(self))
        piece = self._pieces[self._piece_numbers[index]]
        first_frame = int(self._first_frames[index])
        samples = self._read_samples(piece, first_frame)
        frames = log_mel.mark_frames(samples, len(samples) // FRAME_SAMPLES)
        events = self._events[self._event_edges[index] : self._event_edges[index + 1]]
        return {
            "inputs": frames if self._raw_frames else log_mel.log_mel(frames),
            "targets": np.append(events + note_codec.FIRST_EVENT, np.int32(note_codec.EOS)),
            "piece_id": piece.id,
            "first_frame": first_frame,
        }

    def _read_samples(self, piece: piece_index.StoredPiece, first_frame: int) -> np.ndarray:
        """Reads a segment's float32 samples from the records that it overlaps."""
        stop_frame = first_frame + self._segment_frames
        parts = []
        for record in piece.records:
            # The overlap, in frames from the record's start.
            start = max(first_frame - record.first_frame, 0)
            stop = min(stop_frame - record.first_frame, record.num_frames)
            if start < stop:
                audio = self._read(record)[record.audio_offset - record.offset :]
                parts.append(audio[start * FRAME_BYTES : stop * FRAME_BYTES])
        return np.frombuffer(b"".join(parts), "<i2") * np.float32(piece.scale)


def _encode_piece(
    piece: piece_index.StoredPiece, token_format: TokenFormat, segment_frames: int
) -> _PieceSegments:
    """Encodes a piece, and keeps the segments that touch no masked span."""
    notes = piece.read_notes(sustain=True)
    events = token_format.encode(notes, segment_frames, num_frames=piece.frames)
    unmasked = piece.unmasked(len(events), segment_frames).tolist()
    return _PieceSegments(
        first_frames=[number * segment_frames for number in unmasked],
        events=[events[number] for number in unmasked],
    )

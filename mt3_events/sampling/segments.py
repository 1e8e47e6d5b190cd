"""A built dataset as sequences that can be indexed at random."""

import logging
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mt3_events.audio import framing
from mt3_events.audio.log_mel import log_mel
from mt3_events.base.errors import InputError
from mt3_events.notes import groupings
from mt3_events.notes.timing import FRAME_SAMPLES
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.views import checked_index
from mt3_events.stored import piece_index
from mt3_events.stored.split_reader import SplitReader
from mt3_events.tokens import note_codec
from mt3_events.tokens.merges import MergesLike
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat, settle_format

_logger = logging.getLogger(__name__)
_DataDir = str | os.PathLike[str] | None


class _StoredSplit(Sequence[Any]):
    """One split of a built dataset: its name, and its reader."""

    def __init__(self, name: str, data_dir: _DataDir, split: str) -> None:
        self.name = name
        self.data_dir = data_dir
        self.split = split
        self.description = f"{type(self).__name__} of {name}, {split}"

        dataset = find_dataset(name, data_dir)
        if split not in dataset.splits:
            raise InputError(f"{name} has no split {split!r}; it has {', '.join(dataset.splits)}")
        self._reader = SplitReader(dataset, split)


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

    def __len__(self) -> int:
        return len(self._reader.record_pieces)

    def __getitem__(self, index: Any) -> Any:
        return {
            "dataset": self.name,
            "record": self._reader.read_record(checked_index(index, len(self))),
        }

    def places(self) -> list[tuple[str, str, int, int, int]]:
        """Says where each record lies on the disk.

        Returns:
            For each record: the dataset's name, the shard's path, and how many bytes of the shard
            lie before, in and after the record's data.
        """
        shard_sizes = list(self._reader.dataset.splits[self.split]["shards"].values())
        places = []
        for record in map(self._reader.record, range(len(self))):
            path = self._reader.shards[record.shard]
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
        token_format: The tokens of the targets. Its `decode_ids` turns them back into notes.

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
        self.token_format = token_format
        tokens = f"{token_format.encoding}, {token_format.vocab_config}"
        _logger.info("%s: %s, grouping %s", self.description, tokens, token_format.grouping)
        self._segment_frames = segment_frames
        self._raw_frames = raw_frames

        piece_numbers: list[int] = []
        first_frames: list[int] = []
        event_counts: list[int] = []
        events_by_piece = []
        all_pieces = piece_index.stored_pieces(self._reader.dataset)
        for number, piece in enumerate(piece for piece in all_pieces if piece.split == split):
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
        piece = int(self._piece_numbers[index])
        first_frame = int(self._first_frames[index])
        stop_frame = min(first_frame + self._segment_frames, int(self._reader.piece_frames[piece]))
        audio = self._reader.read(
            piece, first_frame * FRAME_SAMPLES, stop_frame * FRAME_SAMPLES
        ).audio
        frames = audio.reshape(-1, FRAME_SAMPLES)
        events = self._events[self._event_edges[index] : self._event_edges[index + 1]]
        return {
            "inputs": framing.mark_frames(frames) if self._raw_frames else log_mel(audio),
            "targets": note_codec.as_targets(events),
            "piece_id": self._reader.piece_ids[piece],
            "first_frame": first_frame,
        }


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

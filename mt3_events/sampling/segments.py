"""`Segments`: a split of a built dataset, cut into segments that can be indexed at random."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from mt3_events.notes.instruments import are_among, read_instruments
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.stream import Lengths
from mt3_events.sampling.stream.task_options import DataDir, TaskOptions
from mt3_events.sampling.stream.too_long import TooLongCount
from mt3_events.sampling.views import checked_index
from mt3_events.stored import piece_index
from mt3_events.tokens.token_format import TokenFormat


class Segments(Sequence[Any]):
    """The consecutive segments of a split's pieces, except those that touch a masked span.

    An item is a dictionary like a task's example:

    - `inputs`: float32 [frames, 512] log-mel bins. A piece's last segment may have fewer frames.
    - `targets`: int32 [tokens] ids of the seqio vocabulary, which end with EOS.
    - `piece_id` and `first_frame`: where the segment comes from.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        split: `train`, `validation` or `test`.
        segment_frames: The length of a segment, in frames of 8 ms.
        raw_frames: Leaves the log-mel to the model. `inputs` is then [frames, 129]: each frame's
            samples and a 1.
        token_format: The tokens of the targets; by default `TokenFormat()`.

    Attributes:
        token_format: Its `decode_ids` turns the targets back into notes.

    Raises:
        InputError: The dataset is not built or lacks audio or the split, or the format's merges
            were learnt for shorter segments.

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
        data_dir: DataDir = None,
        split: str = "train",
        *,
        segment_frames: int = 256,
        raw_frames: bool = False,
        token_format: TokenFormat | None = None,
    ) -> None:
        self.token_format = token_format or TokenFormat()
        self.description = f"Segments of {name}, {split}"
        self._dataset = find_dataset(name, data_dir)
        options = TaskOptions(
            name, (name,), data_dir, token_format=self.token_format, raw_frames=raw_frames
        )
        self._stream = SegmentStream(options, split, Lengths(segment_frames), TooLongCount(name))

    def __len__(self) -> int:
        return self._stream.epoch_size

    def __getitem__(self, index: Any) -> Any:
        ((example, targets),) = self._stream.items([checked_index(index, len(self))])
        return {
            "inputs": self._stream.inputs(example),
            "targets": targets,
            "piece_id": example.piece,
            "first_frame": example.first_frame,
        }

    @functools.cached_property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each item's targets, with EOS. Finding them reads no audio."""
        stream = self._stream
        stored = piece_index.stored_pieces(self._dataset)
        pieces = [piece for piece in stored if piece.split == stream.split]
        edges = stream.pieces.searchsorted(np.arange(len(pieces) + 1))
        segment_numbers = stream.first_frames // stream.lengths.frames

        lengths = []
        for piece, first, stop in zip(pieces, edges, edges[1:], strict=False):
            notes = piece.read_notes(sustain=True)
            labelled = read_instruments(piece.labelled)
            notes = notes[are_among(notes, self.token_format.alike(labelled))]
            others = len(self.token_format.request(labelled)) + 1
            events = self.token_format.encode(notes, stream.lengths.frames, num_frames=piece.frames)
            lengths += [len(events[number]) + others for number in segment_numbers[first:stop]]
        return np.array(lengths, np.int64)

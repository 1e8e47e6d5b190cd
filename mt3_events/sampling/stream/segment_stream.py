"""The consecutive segments of every piece, in order: what evaluation and `Segments` read."""

from collections.abc import Sequence

import numpy as np

from mt3_events.audio.levels import levelled
from mt3_events.augmentation.example import Example
from mt3_events.base import array_runs
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import LABELLED
from mt3_events.sampling.stream.fixed_sounds import heard_notes, with_fixed_sound
from mt3_events.sampling.stream.start_frames import StartFrames
from mt3_events.sampling.stream.stream import Item, Lengths, Stream
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.too_long import TooLongCount
from mt3_events.sampling.stream.window_start import WindowStart

_NO_NOTES = Notes([], [], [])


class SegmentStream(Stream):
    """Cuts each piece from its start, and leaves out only the segments that touch a masked span.

    Args:
        options: The task.
        split: The datasets' split.
        lengths: Those of the segments.
        too_long: Counts those whose targets do not fit.
        piece: If set, the name of the only piece to cut.

    Attributes:
        pieces: [segments], the piece of each, numbered on through all the datasets.
        first_frames: [segments], where each starts in its piece.
    """

    def __init__(
        self,
        options: TaskOptions,
        split: str,
        lengths: Lengths,
        too_long: TooLongCount,
        piece: str | None = None,
    ) -> None:
        super().__init__(options, split, lengths, too_long)
        self._datasets = []
        tables = []
        pieces_before = 0
        for number, (reader, is_kept, _) in enumerate(self._opened):
            if piece is not None:
                is_kept = reader.record_pieces == reader.piece_ids.index(piece)
            starts = StartFrames(reader, is_kept, lengths.frames, options)
            pieces, stretches, frames = starts.segments()
            owners = np.full_like(pieces, number)
            table = np.stack([owners, pieces_before + pieces, stretches, frames])
            if options.eval_examples is not None and piece is None:
                table = table[:, _opening_segments(pieces, options.eval_examples)]
            tables.append(table)
            self._datasets.append(starts)
            pieces_before += len(reader.piece_ids)
        self._owners, self.pieces, self._stretches, self.first_frames = np.hstack(tables)
        self.epoch_size = len(self.pieces)

    def examples(self, indices: Sequence[int], seed: int = 0) -> list[Example]:
        """Reads some segments. Nothing about them is random."""
        examples = (start.read(self._window_samples(start)) for start in map(self._start, indices))
        return [with_fixed_sound(example, self._soundfonts) for example in examples]

    def items(self, indices: Sequence[int], seed: int = 0) -> list[Item]:
        """Makes some segments, and counts those whose targets are too long."""
        items = self._with_targets(self.examples(indices))
        for item in items:
            if not self._fits(item):
                self._too_long.add_cut(self.lengths.tokens)
        return items

    def frames(self, example: Example) -> np.ndarray:
        """Returns a segment's frames, at the level of the task's training examples."""
        return levelled(super().frames(example), self.options.level)

    def reference(self, example: Example) -> Notes:
        """Returns all a piece's notes and events for its first segment, and else none."""
        start = example.state.origin
        assert isinstance(start, WindowStart)
        if start.first_frame > 0:
            return _NO_NOTES
        notes = heard_notes(start.reader, start.piece_number, self._soundfonts)
        return notes.replace(events=notes.events.of_type(LABELLED, *start.event_types))

    def _start(self, index: int) -> WindowStart:
        starts = self._datasets[self._owners[index]]
        return starts.in_stretch(self._stretches[index], int(self.first_frames[index]))


def _opening_segments(pieces: np.ndarray, num_segments: int) -> np.ndarray:
    """Picks so many segments from the starts of all pieces, given the piece of each segment."""
    _, firsts, counts = np.unique(pieces, return_index=True, return_counts=True)
    _, indices = array_runs.ranges(firsts, firsts + share_out(counts, num_segments))
    return indices


def share_out(piece_segments: np.ndarray, num_segments: int) -> np.ndarray:
    """Returns how many segments to take from the start of each piece, given how many each has.

    The pieces give one each in a round, as long as they have any. A last round that cannot be
    completed is spread evenly over them.
    """
    shares = np.zeros_like(piece_segments)
    num_left = min(num_segments, int(piece_segments.sum()))
    while num_left:
        givers = np.flatnonzero(shares < piece_segments)
        if num_left < len(givers):
            givers = givers[np.arange(num_left) * len(givers) // num_left]
        shares[givers] += 1
        num_left -= len(givers)
    return shares

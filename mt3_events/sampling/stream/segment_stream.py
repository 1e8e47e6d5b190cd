"""The evaluation stream: the consecutive segments of every piece, in order."""

from collections.abc import Sequence

import numpy as np

from mt3_events.notes import timing
from mt3_events.sampling.stream.members import open_members
from mt3_events.sampling.stream.places import Place
from mt3_events.sampling.stream.streams import Item, Shape, Stream, TooLongCount
from mt3_events.sampling.stream.task_options import Datasets, TaskOptions


class SegmentStream(Stream):
    """The segments of a validation or test split. None is skipped, however long its targets.

    Attributes:
        piece_edges: [pieces + 1], the index of each piece's first segment, and then their number.
    """

    def __init__(
        self,
        datasets: Datasets,
        split: str,
        options: TaskOptions,
        shape: Shape,
        too_long: TooLongCount,
    ) -> None:
        super().__init__(options, shape, too_long)
        self._pieces = []
        counts = []
        for member in open_members(datasets, split):
            reader = member.reader
            self.is_remote = reader.is_remote
            self._pieces += [(reader, number) for number in range(len(reader.piece_ids))]
            num_samples = reader.piece_frames * timing.FRAME_SAMPLES
            num_frames = timing.frames_in(num_samples, options.spectrogram_config)
            num_segments = -(-num_frames // shape.frames)
            if options.eval_examples is not None:
                num_segments = share_out(num_segments, options.eval_examples)
            counts += num_segments.tolist()
        self.piece_edges = np.cumsum([0, *counts])
        self.epoch_size = int(self.piece_edges[-1])

    def items(self, indices: Sequence[int]) -> list[Item]:
        """Makes some segments, and counts those whose targets are too long."""
        places = [self._place(index) for index in indices]
        items = self._with_targets([self._read(place) for place in places])
        for number, (place, item) in enumerate(zip(places, items, strict=True)):
            if not self._fits(item):
                self._too_long.add(self.shape.tokens, "Kept, with the targets cut to fit,")
            if place.first_frame == 0:
                reference = place.reader.read_all_notes(place.piece_number)
                items[number] = item._replace(reference=reference)
        return items

    def indices_of(self, piece: int) -> np.ndarray:
        """Returns the segments of a piece, in a stream of one dataset."""
        return np.arange(*self.piece_edges[piece : piece + 2])

    def _place(self, index: int) -> Place:
        """Returns where a segment starts."""
        piece = int(self.piece_edges.searchsorted(index, "right")) - 1
        reader, number = self._pieces[piece]
        frame = int(index - self.piece_edges[piece]) * self.shape.frames
        return Place(
            reader,
            number,
            frame,
            timing.first_sample(frame, self.options.spectrogram_config),
            int(reader.piece_frames[number]) * timing.FRAME_SAMPLES,
            self.options.vocab_config.steps_per_second,
        )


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

"""Opens the streams of one task."""

from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.stream import Lengths, Stream
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.too_long import TooLongCount
from mt3_events.sampling.stream.training_stream import TrainingStream


class TaskStreams:
    """What a task's source and its steps share: the open streams, and the count of long targets.

    Attributes:
        options: The task.
        too_long: Counts the targets that did not fit, in all its streams.
        left_out: The pieces that its scores leave out.
        is_remote: Whether the stream that was opened last reads from a bucket.
        renders: Whether it renders any audio.
    """

    def __init__(self, options: TaskOptions) -> None:
        self.options = options
        self.too_long = TooLongCount(options.name)
        self.left_out: set[str] = set()
        self.is_remote = False
        self.renders = False
        self._latest: dict[tuple[str | None, Lengths], Stream] = {}

    def open(self, split: str | None, lengths: Lengths) -> Stream:
        """Opens one of the task's splits, by default its first, as the datasets are built now.

        Raises:
            InputError: There is no such split, or a dataset cannot be read.
        """
        kind = TrainingStream if self.options.is_training else SegmentStream
        stream = kind(self.options, self.options.stored_split(split), lengths, self.too_long)
        self._latest[split, lengths] = stream
        self.is_remote = stream.is_remote
        self.renders = stream.renders
        return stream

    def latest(self, split: str, lengths: Lengths) -> Stream:
        """Returns the stream that was opened last, which is the one that the source counted."""
        return self._latest.get((split, lengths)) or self.open(split, lengths)

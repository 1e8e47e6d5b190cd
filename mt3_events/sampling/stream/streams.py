"""What the streams of training and evaluation share: an example's way to frames and tokens."""

import abc
import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.audio import framing
from mt3_events.augmentation.example import Example
from mt3_events.base.errors import check_count
from mt3_events.notes import timing
from mt3_events.sampling.stream.places import Place
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.tokens import note_codec
from mt3_events.tokens.encoder import encode_windows

_logger = logging.getLogger(__name__)
_STEP_AFTER_ALL = 2**62


class Item(NamedTuple):
    """An example with its tokens.

    Attributes:
        example: The audio, the notes and where they come from.
        targets: int32 ids of the vocabulary, which end with EOS.
        reference: In the first segment of an evaluation piece, the table of all the piece's notes.
    """

    example: Example
    targets: np.ndarray
    reference: np.ndarray | None = None


class Shape(NamedTuple):
    """The frames of an example's inputs, and the most tokens of its targets if there is a limit."""

    frames: int
    tokens: int | None


class TooLongCount:
    """Counts a task's targets that do not fit, and warns on the 1st, 2nd, 4th time and so on."""

    def __init__(self, task: str) -> None:
        self.task = task
        self.total = 0

    def add(self, limit: int | None, fate: str) -> None:
        """Counts one more, of which `fate` says what became of it."""
        self.total += 1
        if self.total.bit_count() == 1:
            problem = f"{self.task}: targets are longer than {limit} tokens."
            _logger.warning("%s %s so far: %s", problem, fate, self.total)


class Stream(abc.ABC):
    """Examples by their index.

    Attributes:
        options: What they are made with.
        shape: Their lengths.
        epoch_size: How many an epoch has.
        is_remote: Whether the data is on a bucket.
    """

    epoch_size: int
    is_remote: bool = False

    def __init__(self, options: TaskOptions, shape: Shape, too_long: TooLongCount) -> None:
        check_count("The length of inputs", shape.frames)
        if shape.tokens is not None:
            check_count("The length of targets", shape.tokens)
        options.token_format.check_segment_frames(shape.frames, options.spectrogram_config)
        self.options = options
        self.shape = shape
        self._too_long = too_long
        self._codec = options.token_format.codec

    @abc.abstractmethod
    def items(self, indices: Sequence[int]) -> list[Item]:
        """Makes some examples. Each is the same whatever the others are.

        Raises:
            InputError: A file is damaged, or targets are too long and may not be.
        """

    def num_frames(self, example: Example) -> int:
        """Returns the length of an example's inputs."""
        num_frames = timing.frames_in(len(example.audio), self.options.spectrogram_config)
        return min(num_frames, self.shape.frames)

    def frames(self, example: Example) -> np.ndarray:
        """Returns an example's audio as float32 [frames, hop_width], at the model's rate."""
        config = self.options.spectrogram_config
        return framing.as_frames(example.audio, self.num_frames(example), config)

    def _read(self, place: Place) -> Example:
        """Reads the window that starts at a place."""
        return place.read(self._window_samples(place.first_frame))

    def _window_samples(self, first_frame: int) -> int:
        """Returns the length of a full window from this frame, in 16 kHz samples."""
        config = self.options.spectrogram_config
        stop_sample = timing.first_sample(first_frame + self.shape.frames, config)
        return stop_sample - timing.first_sample(first_frame, config)

    def _with_targets(self, examples: Sequence[Example]) -> list[Item]:
        """Encodes examples, all at once."""
        if not examples:
            return []
        states = [example.state for example in examples]
        bounds = np.array([(s.first_sample, s.first_sample + len(s.audio)) for s in states])
        first_steps, stop_steps = timing.sample_to_step(bounds, self._codec).T
        stop_steps[[state.ends_piece for state in states]] = _STEP_AFTER_ALL
        token_format = self.options.token_format
        windows = encode_windows(
            [state.note_table for state in states],
            first_steps,
            stop_steps,
            self._codec,
            token_format.encoding,
            token_format.grouping,
        )
        if token_format.merges is not None:
            windows = [token_format.merges.encode(events) for events in windows]
        return list(map(Item, examples, map(note_codec.as_targets, windows)))

    def _fits(self, item: Item) -> bool:
        return self.shape.tokens is None or len(item.targets) <= self.shape.tokens

"""What the streams of training and evaluation share: an example's way to frames and tokens."""

import abc
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.audio import framing
from mt3_events.audio.log_mel import log_mel
from mt3_events.audio.rendering.soundfonts import find_soundfonts
from mt3_events.augmentation.example import Example
from mt3_events.augmentation.request import Request
from mt3_events.base.errors import InputError, check_count
from mt3_events.notes import timing
from mt3_events.sampling.stream.labels import Labels, labels_of
from mt3_events.sampling.stream.opened_splits import open_splits
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.too_long import TooLongCount
from mt3_events.sampling.stream.window_start import WindowStart
from mt3_events.tokens import note_codec, timed_tokens
from mt3_events.tokens.encoder import encode_windows


class Item(NamedTuple):
    """An example with its targets, which are int32 ids of the vocabulary and end with EOS."""

    example: Example
    targets: np.ndarray


class Lengths(NamedTuple):
    """The frames of an example's inputs, and the most tokens of its targets if there is a limit."""

    frames: int
    tokens: int | None = None

    @classmethod
    def of(cls, sequence_length: Mapping[str, int] | None) -> "Lengths":
        """Reads seqio's `sequence_length`."""
        if not sequence_length or "inputs" not in sequence_length:
            raise InputError('The task needs lengths, such as {"inputs": 256, "targets": 1024}')
        return cls(sequence_length["inputs"], sequence_length.get("targets"))


class Stream(abc.ABC):
    """The examples of a split, by their index. Each is the same whichever others are made.

    Attributes:
        options: The task.
        split: The datasets' split: `train`, `validation` or `test`.
        lengths: Those of the examples.
        epoch_size: How many an epoch has.
        is_remote: Whether the data is on a bucket.
        renders: Whether any of its audio is rendered.
        has_requests: Whether any targets may open with one.

    Raises:
        InputError: A length is not valid, or a dataset or a soundfont cannot be read.
    """

    epoch_size: int

    def __init__(
        self, options: TaskOptions, split: str, lengths: Lengths, too_long: TooLongCount
    ) -> None:
        check_count("The length of inputs", lengths.frames)
        if lengths.tokens is not None:
            check_count("The length of targets", lengths.tokens)
        options.token_format.check_segment_frames(lengths.frames, options.spectrogram_config)
        self.options = options
        self.split = split
        self.lengths = lengths
        self._too_long = too_long
        self._codec = options.token_format.codec
        self._opened = open_splits(options, split)
        self.renders = not all(opened.reader.has_audio for opened in self._opened)
        self._soundfonts = find_soundfonts(options.soundfonts) if self.renders else ()
        self.is_remote = any(opened.reader.is_remote for opened in self._opened)
        is_partial = any(any(opened.reader.piece_instruments) for opened in self._opened)
        self.has_requests = is_partial or any(isinstance(step, Request) for step in options.steps)

    @abc.abstractmethod
    def examples(self, indices: Sequence[int], seed: int) -> list[Example]:
        """Makes some examples' audio and notes, from which a task's preprocessors go on.

        Raises:
            InputError: A file is damaged.
        """

    @abc.abstractmethod
    def items(self, indices: Sequence[int], seed: int) -> list[Item]:
        """Makes some examples with their targets. This is the preprocessors' twin in NumPy.

        Raises:
            InputError: A file is damaged, or targets are too long and may not be.
        """

    def num_frames(self, example: Example) -> int:
        """Returns the length of an example's inputs."""
        num_frames = timing.frames_in(len(example.audio), self.options.spectrogram_config)
        return min(num_frames, self.lengths.frames)

    def frames(self, example: Example) -> np.ndarray:
        """Returns an example's audio as float32 [frames, hop_width], at the model's rate."""
        config = self.options.spectrogram_config
        return framing.as_frames(example.audio, self.num_frames(example), config)

    def inputs(self, example: Example) -> np.ndarray:
        """Returns what a model gets of an example: its log-mel or, if the task says so, frames."""
        frames = self.frames(example)
        if self.options.raw_frames:
            return framing.mark_frames(frames)
        return log_mel(frames.ravel(), self.options.spectrogram_config)

    def steps_of(self, example: Example) -> tuple[int, int]:
        """Returns the first step of an example's events, and the step before which they stop."""
        state = example.state
        first_step = timing.sample_to_step(state.first_sample, self._codec)
        if state.ends_piece:
            return first_step, timing.STEP_AFTER_ALL
        return first_step, timing.sample_to_step(state.first_sample + len(state.audio), self._codec)

    def _window_samples(self, start: WindowStart) -> int:
        """Returns the length of a full window from this start, in 16 kHz samples."""
        stop_frame = start.first_frame + self.lengths.frames
        return timing.first_sample(stop_frame, self.options.spectrogram_config) - start.first_sample

    def _with_targets(self, examples: Sequence[Example]) -> list[Item]:
        """Encodes examples, all at once."""
        if not examples:
            return []
        steps = [self.steps_of(example) for example in examples]
        token_format = self.options.token_format
        labels = list(map(labels_of, examples, itertools.repeat(token_format), steps))
        first_steps, stop_steps = np.array(steps).T
        windows = encode_windows(
            [each.note_table for each in labels],
            first_steps,
            stop_steps,
            self._codec,
            token_format.encoding,
            token_format.grouping,
        )
        return list(map(Item, examples, map(self._as_targets, windows, labels)))

    def _as_targets(self, ids: np.ndarray, labels: Labels) -> np.ndarray:
        token_format = self.options.token_format
        if encoding := token_format.event_encoding:
            ids = timed_tokens.among_notes(ids, labels.changes, encoding, self._codec)
        if token_format.merges is not None:
            ids = token_format.merges.encode(ids)
        targets = note_codec.as_targets(ids)
        return np.append(labels.request, targets) if len(labels.request) else targets

    def _fits(self, item: Item) -> bool:
        return self.lengths.tokens is None or len(item.targets) <= self.lengths.tokens

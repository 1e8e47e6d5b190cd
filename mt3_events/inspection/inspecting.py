"""Picks an example of a stream, describes it and draws it, and measures the stream's targets."""

import dataclasses
import pathlib
from collections.abc import Callable

import numpy as np
import soundfile

from mt3_events.audio.log_mel import log_mel
from mt3_events.augmentation.example import Example
from mt3_events.base.errors import InputError, printable
from mt3_events.inspection import picture, token_text
from mt3_events.notes import timing
from mt3_events.notes.columns import Notes
from mt3_events.notes.instruments import described
from mt3_events.notes.midi.writer import write_midi
from mt3_events.notes.timing import SAMPLE_RATE
from mt3_events.sampling.stream.stream import Item, Stream
from mt3_events.sampling.stream.training_stream import TrainingStream
from mt3_events.tokens.decoder import join_middle

_BLOCK = 16


@dataclasses.dataclass(frozen=True)
class Request:
    """What to show.

    Attributes:
        task: The task's name.
        picture: The picture's file.
        limit: The number of tokens that the targets may have.
        index: The example. By default it is the first of full length that has at least the median
            number of tokens.
        sample: How many examples to measure.
        seed: Fixes the training examples.
        with_sound: Whether the audio and the MIDI are written beside the picture.
    """

    task: str
    picture: pathlib.Path
    limit: int = 1024
    index: int | None = None
    sample: int = 200
    seed: int = 0
    with_sound: bool = False

    @property
    def files(self) -> list[pathlib.Path]:
        """What is written: the picture and, with sound, the audio and the MIDI."""
        beside = [self.picture.with_suffix(suffix) for suffix in (".wav", ".mid")]
        return [self.picture, *beside] if self.with_sound else [self.picture]


def inspect_stream(open_stream: Callable[[int | None], Stream], request: Request) -> str:
    """Writes the files of one example, and returns the text for a terminal.

    Args:
        open_stream: Takes the most tokens that targets may have, or None for no limit.
        request: What to show.

    Raises:
        InputError: The stream has no example of that index.
    """
    stream = open_stream(None)  # So that targets that are too long can be seen.
    is_endless = isinstance(stream, TrainingStream)
    count = request.sample if is_endless else min(request.sample, stream.epoch_size)
    input_lengths, target_lengths = _measure(stream, count, request.seed)
    index = request.index
    if index is None:
        index = _typical_index(input_lengths == stream.lengths.frames, target_lengths)
    if not is_endless and index >= stream.epoch_size:
        raise InputError(
            f"There are {stream.epoch_size} examples to show; choose a lower --index or --example"
        )

    if is_endless and stream.options.skip_too_long:
        stream = open_stream(request.limit)  # Training gets another in the place of a long one.
    (item,) = stream.items([index], request.seed)
    events = stream.options.token_format.events_of(item.targets)
    notes = _decoded(stream, item.example, events)
    title = _draw(stream, item, notes, request)
    lines = [
        printable(title),
        f"Example {index}: {len(item.targets) - 1} tokens and EOS, {len(notes)} notes",
        *map(printable, _history(item.example)),
        "",
        *_request_lines(item.example),
        token_text.spell(events, stream.options.token_format.codec),
        "",
        f"Target lengths of {count} examples of {stream.lengths.frames} frames, with EOS",
        token_text.length_table(target_lengths, request.limit),
        "",
        f"Picture: {request.picture}",
    ]
    if request.with_sound:
        _, audio_file, midi_file = request.files
        # As floats, so that audio past full scale is not clipped.
        soundfile.write(audio_file, item.example.audio, SAMPLE_RATE, "FLOAT")
        write_midi(notes, midi_file)
        lines += [f"Audio: {audio_file}", f"MIDI, decoded from the targets: {midi_file}"]
    return "\n".join(lines)


def _request_lines(example: Example) -> list[str]:
    if example.instruments is None:
        return []
    return [f"Request: {described(example.instruments)}"]


def _measure(stream: Stream, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the lengths of the first examples' inputs, and those of their targets."""
    lengths = [
        (stream.num_frames(item.example), len(item.targets))
        for first in range(0, count, _BLOCK)
        for item in stream.items(range(count)[first : first + _BLOCK], seed)
    ]
    input_lengths, target_lengths = np.array(lengths).T
    return input_lengths, target_lengths


def _typical_index(is_full_length: np.ndarray, target_lengths: np.ndarray) -> int:
    """Returns the first example that is full and busy; failing that, full; failing that, busy."""
    is_busy = target_lengths >= np.median(target_lengths)
    return max(range(len(is_busy)), key=lambda index: (is_full_length[index], is_busy[index]))


def _decoded(stream: Stream, example: Example, events: np.ndarray) -> Notes:
    """Returns the notes that the tokens spell, in seconds from the audio's first sample."""
    token_format = stream.options.token_format
    codec = token_format.codec
    first_step = timing.sample_to_step(example.state.first_sample, codec)
    segment = {"est_tokens": events, "start_time": first_step / codec.steps_per_second}
    stop = example.start + len(example.audio) / timing.SAMPLE_RATE
    notes = join_middle([segment], codec, token_format.encoding, stop)
    return notes.replace(
        start=np.maximum(notes.start - example.start, 0),
        end=np.maximum(notes.end - example.start, 0),
        events=notes.events.replace(time=np.maximum(notes.events.time - example.start, 0)),
    )


def _draw(stream: Stream, item: Item, notes: Notes, request: Request) -> str:
    """Draws an example, and returns its title. A mix has no place in a piece, so it starts at 0."""
    example = item.example
    config = stream.options.spectrogram_config
    is_mix = len(example.parts) > 1
    start = 0 if is_mix else example.start
    stop = start + stream.num_frames(example) / config.frames_per_second
    subject = f"a mix of {len(example.parts)}" if is_mix else example.piece
    title = f"{request.task}: {subject}, {start:.2f} to {stop:.2f} s"
    events = notes.events.replace(time=notes.events.time + start)
    picture.draw_example(
        request.picture,
        log_mel(stream.frames(example).ravel(), config),
        notes.replace(start=notes.start + start, end=notes.end + start, events=events),
        "\n".join([title, *_request_lines(example)]),
        start,
        config,
    )
    return title


def _history(example: Example, indent: str = "  ") -> list[str]:
    """Lists an example's sources, and under each what was done to it."""
    if example.parts:
        lines = [line for part in example.parts for line in _history(part, indent)]
        return [*lines, *(f"{indent}Then: {change}" for change in example.changes)]
    place = f"from frame {example.first_frame} ({example.start:.3f} s)"
    source = f"{indent}Source: {example.piece} of {example.dataset}, {place}"
    return [source, *(f"{indent}  {change}" for change in example.changes)]

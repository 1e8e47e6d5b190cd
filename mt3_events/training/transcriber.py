"""Transcribes audio with a trained model. It needs neither T5X nor TensorFlow."""

import collections
import dataclasses
import itertools
import json
import math
import operator
import os
from collections.abc import Iterable, Iterator

import jax
import numpy as np
import soxr

from mt3_events.audio import audio_files, framing
from mt3_events.audio.levels import levelled
from mt3_events.audio.samples import as_stored, scale_for
from mt3_events.base import remarks
from mt3_events.base.errors import InputError, check_count, printable
from mt3_events.base.progress import bar
from mt3_events.files.digests import digest
from mt3_events.notes import timing
from mt3_events.notes.columns import LENGTH_LIMIT, MAX_SECONDS
from mt3_events.notes.events import NO_INSTRUMENT
from mt3_events.notes.instruments import Instruments, InstrumentsLike, are_among, read_instruments
from mt3_events.tokens.decoder import DecodedNotes, as_transcription, selected, within_audio
from mt3_events.tokens.note_codec import EOS
from mt3_events.training import model_dir
from mt3_events.training.decoding.segment_decoder import Decoded, Segment, SegmentDecoder
from mt3_events.training.decoding.weights import read_weights
from mt3_events.training.settings import DEFAULT_DECODING

__all__ = ["Transcriber"]

Audio = str | os.PathLike[str] | np.ndarray


class Transcriber:
    """A trained model, read from its checkpoint. Call it with audio to get the notes.

    Args:
        path: A model directory, whose latest checkpoint is used, or one checkpoint.
        preset: `mt3` or `ismir2021`, for a checkpoint of magenta/mt3, which states no settings.
            By default the settings are read from the model directory.
        batch_size: The number of segments that are decoded at once.
        decoding: `greedy` takes the likeliest token at each step. `grammar` takes the likeliest
            that is valid, so that no event is invalid or dropped.

    Attributes:
        settings: Those of the model.
        num_unfinished: How many segments so far have reached the target length with no EOS. Their
            last notes may be missing.

    Raises:
        InputError: There is no checkpoint, it is damaged, its settings are missing or do not fit
            it, or an option is not valid.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        preset: str | None = None,
        batch_size: int = 8,
        decoding: str = DEFAULT_DECODING,
    ) -> None:
        checkpoint = model_dir.find_checkpoint(path)
        self.settings = model_dir.read_settings(path, preset)
        self._decoder = SegmentDecoder(self.settings, batch_size, decoding)
        self._params = read_weights(checkpoint, self.settings)
        self._decoding = decoding
        self._codec = self.settings.tokens.codec
        self.num_unfinished = 0

    def __call__(
        self,
        path: Audio,
        progress: bool = False,
        *,
        sample_rate: int = timing.SAMPLE_RATE,
        instruments: InstrumentsLike = None,
    ) -> DecodedNotes:
        """Transcribes one recording. Of a file, only a part is in memory at a time.

        Args:
            path: An audio file, or floats from -1 to 1 as [samples] or [samples, channels].
            progress: Whether to show a progress bar, if standard error is a terminal.
            sample_rate: That of an array, in Hz.
            instruments: Only these are written, such as `"drums,bass"` or `[0, 40]`. None is all.

        Returns:
            The notes, with times in seconds. Their `confidence` is, for each, the probability that
            the model gave to the token that starts it. Their `invalid_events` and `dropped_events`
            count the predicted events that gave no note, and `seconds` is the audio's length. A
            model with one velocity bin gives the velocity 100.

        Raises:
            InputError: The file cannot be read as audio, or the array is no audio.
        """
        (notes,) = self.transcribe_all(
            [path], progress, sample_rate=sample_rate, instruments=instruments
        )
        if isinstance(notes, InputError):
            raise notes
        return notes

    def transcribe_all(
        self,
        recordings: Iterable[Audio],
        progress: bool = False,
        *,
        sample_rate: int = timing.SAMPLE_RATE,
        instruments: InstrumentsLike = None,
    ) -> Iterator[DecodedNotes | InputError]:
        """Transcribes many recordings. That is quicker, since their segments share batches.

        Args:
            recordings: Audio files or arrays. They are read one at a time, a little ahead.
            progress: Whether to show a progress bar, if standard error is a terminal.
            sample_rate: That of the arrays, in Hz.
            instruments: Only these are written, such as `"drums,bass"` or `[0, 40]`. None is all.

        Returns:
            An iterator of each recording's notes, or of the InputError of one that cannot be read.
        """
        wanted = read_instruments(instruments)
        jobs = ((recording, wanted) for recording in recordings)
        return self.transcribe_each(jobs, progress, sample_rate)

    def transcribe_each(
        self,
        jobs: Iterable[tuple[Audio, Instruments | None]],
        progress: bool = False,
        sample_rate: int = timing.SAMPLE_RATE,
    ) -> Iterator[DecodedNotes | InputError]:
        """Does `transcribe_all` for recordings of which each has its own instruments.

        Args:
            jobs: Each recording with a set of programs, in which 128 is drums, or None for all.
            progress: Whether to show a progress bar, if standard error is a terminal.
            sample_rate: That of the arrays, in Hz.

        Yields:
            The notes of each recording in order, or the InputError of one that cannot be read.
        """
        check_count("sample_rate", sample_rate)
        wanted: dict[int, Instruments | None] = {}
        errors: dict[int, InputError] = {}
        num_frames: collections.Counter[int] = collections.Counter()
        num_samples: collections.Counter[int] = collections.Counter()
        titles: dict[int, tuple[str, int | None]] = {}

        def counted(number: int, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            for block in blocks:
                num_samples[number] += len(block)
                yield block

        def all_segments() -> Iterator[Segment]:
            for number, (recording, wanted[number]) in enumerate(jobs):
                request = self.settings.request_for(wanted[number])
                try:
                    if progress:
                        titles[number] = self._title_and_total(recording, sample_rate)
                    blocks = counted(number, self._blocks(recording, sample_rate))
                    for segment in self._segments(number, blocks):
                        num_frames[number] += len(segment.frames)
                        yield segment._replace(request=request)
                except InputError as error:
                    errors[number] = error
                    # One frame of silence keeps its place among the results.
                    yield from self._segments(number, [np.zeros(1, np.float32)])

        decoded = self._decoder.decode(self._params, all_segments())
        for number, segments in itertools.groupby(decoded, operator.attrgetter("piece")):
            if number in titles:
                title, total = titles.pop(number)
                segments = bar(title, "segment", segments, total)
            results = list(segments)
            seconds = num_frames.pop(number, 0) / self.settings.spectrogram_config.frames_per_second
            notes = self._only(within_audio(self._notes_of(results), seconds), wanted.pop(number))
            length = num_samples.pop(number, 0) / timing.SAMPLE_RATE
            notes = as_transcription(notes, self.settings.vocab_config, length)
            yield errors.pop(number) if number in errors else notes

    def digest(self) -> str:
        """Identifies all that decides a transcription, beside the audio.

        Returns:
            A digest of the weights, the settings and the decoding.
        """
        settings = json.dumps([dataclasses.asdict(self.settings), self._decoding])
        return digest(settings.encode(), *map(np.asarray, jax.tree.leaves(self._params)))

    def _blocks(self, recording: Audio, sample_rate: int) -> Iterable[np.ndarray]:
        """Returns a recording as blocks of 16 kHz mono, rounded as a dataset would store it.

        A model can tell audio without that faint noise from all that it has learnt from.
        """
        size = self._first_sample(1)
        if not isinstance(recording, (str, os.PathLike)):
            samples = _mono(np.asarray(recording), sample_rate)
            blocks = [samples[first : first + size] for first in range(0, len(samples), size)]
        elif os.path.isfile(recording):
            with remarks.collecting():  # The second reading warns.
                scale = scale_for(audio_files.stream_audio(recording, size))
            return (as_stored(block, scale) for block in audio_files.stream_audio(recording, size))
        else:  # A pipe can be read only once.
            blocks = list(audio_files.stream_audio(recording, size))
        scale = scale_for(blocks)
        return (as_stored(block, scale) for block in blocks)

    def _segments(self, piece: int, blocks: Iterable[np.ndarray]) -> Iterator[Segment]:
        config = self.settings.spectrogram_config
        length = self.settings.lengths["inputs"]
        cut = itertools.chain(framing.cut_segments(blocks, length, config), [None])
        for number, (frames, following) in enumerate(itertools.pairwise(cut)):
            assert frames is not None
            num_steps = timing.steps_of_segment(
                number * length, len(frames), following is None, self._codec, config
            )
            yield Segment(
                piece, levelled(frames, self.settings.level), is_audio=True, num_steps=num_steps
            )

    def _notes_of(self, segments: list[Decoded]) -> DecodedNotes:
        self.num_unfinished += sum(segment.ids[-1] != EOS for segment in segments)
        return self.settings.tokens.decode_ids(
            [segment.ids for segment in segments],
            self.settings.lengths["inputs"],
            spectrogram_config=self.settings.spectrogram_config,
            probabilities=[segment.probabilities for segment in segments],
        )

    def _only(self, notes: DecodedNotes, instruments: Instruments | None) -> DecodedNotes:
        """Lets no other instrument through, whether or not the model has obeyed."""
        allowed = self.settings.tokens.heard_as(instruments)
        if allowed is None:
            return notes
        is_event_kept = np.isin(notes.events.program, [NO_INSTRUMENT, *allowed])
        return selected(notes, are_among(notes, allowed), is_event_kept)

    def _title_and_total(self, recording: Audio, sample_rate: int) -> tuple[str, int | None]:
        """Returns what a progress bar needs: a name, and about how many segments there are."""
        if isinstance(recording, (str, os.PathLike)):
            title = printable(os.path.basename(recording))
            if not os.path.isfile(recording):  # A pipe can be read only once.
                return title, None
            num_samples = float(audio_files.audio_length(recording))
        else:
            title = "Transcribing"
            num_samples = np.size(recording, 0) * timing.SAMPLE_RATE / sample_rate
        return title, math.ceil(num_samples / self._first_sample(1))

    def _first_sample(self, segment: int) -> int:
        frame = segment * self.settings.lengths["inputs"]
        return timing.first_sample(frame, self.settings.spectrogram_config)


def _mono(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Returns an array as float32 mono at 16 kHz, or raises InputError if it is no audio."""
    if samples.dtype.kind != "f":
        raise InputError(f"The samples are {samples.dtype}; give floats from -1 to 1")
    has_channels_last = samples.ndim == 2 and samples.shape[1] < samples.shape[0]
    if not samples.size or not (samples.ndim == 1 or has_channels_last):
        raise InputError(
            f"The samples have the shape {samples.shape}; give [samples] or [samples, channels]"
        )
    if len(samples) > MAX_SECONDS * sample_rate:
        raise InputError(f"The samples last longer than {LENGTH_LIMIT}")
    if not np.isfinite(samples).all():
        raise InputError("The samples hold NaN or infinity")
    mono = samples.reshape(len(samples), -1).mean(axis=1, dtype=np.float32)
    if sample_rate == timing.SAMPLE_RATE:
        return mono
    resampled = soxr.resample(mono, sample_rate, timing.SAMPLE_RATE)
    return resampled if len(resampled) else mono[:1]

"""`TokenFormat`: everything that decides which tokens a piece's notes become."""

import dataclasses
import functools
import importlib
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError, check_count
from mt3_events.event_codec import Codec, EventRange
from mt3_events.notes import groupings, timing
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import Events
from mt3_events.notes.instruments import Instruments, InstrumentsLike, read_instruments
from mt3_events.tokens import decoder, encoder, encodings, event_encodings, requests, timed_tokens
from mt3_events.tokens.event_encodings import EventEncoding
from mt3_events.tokens.event_streams import EventEncodingSpec
from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import (
    EOS,
    FIRST_EVENT,
    ONE_BIN,
    VocabularyConfig,
    build_codec,
    with_ranges,
)
from mt3_events.tokens.specs import SPECS


@dataclasses.dataclass(frozen=True, init=False)
class TokenFormat:
    """The tokens of a task, of `Segments` or of a model. The defaults are MT3's.

    Args:
        vocab_config: The time grid and the number of velocity bins.
        encoding: `onsets` (a bare pitch for each note), `notes` (note-ons and note-offs) or
            `notes_ties` (each segment also opens with the notes that still sound). Or one with
            further events: `notes_ties_pedal`, `notes_ties_bends`, or your own `EventEncoding`.
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a mapping from programs to those that replace them, or a table's file.
        merges: Learnt merges of events, or their file.

    Raises:
        InputError: A value is unknown, a file cannot be read, or the merges are for another
            vocabulary.

    Example:
        >>> import mt3_events as me
        >>> onsets = me.TokenFormat(encoding="onsets")
        >>> (segment,) = onsets.encode(me.Notes(start=[0.5], end=[1.0], pitch=[60]))
        >>> [onsets.codec.decode_event_index(event) for event in segment]
        [Event(type='shift', value=50), Event(type='pitch', value=60)]
    """

    vocab_config: VocabularyConfig = ONE_BIN
    encoding: str = "notes_ties"
    grouping: str | tuple[int, ...] = "full"
    merges: EventMerges | None = None

    def __init__(
        self,
        vocab_config: VocabularyConfig = vocab_config,
        encoding: str | EventEncoding | EventEncodingSpec = encoding,
        grouping: groupings.GroupingLike = grouping,
        merges: MergesLike | None = merges,
    ) -> None:
        if type(self) is not TokenFormat:
            raise InputError("Tasks cannot run a subclass of TokenFormat; define an EventEncoding")
        encoding = _name_of(encoding)
        encodings.get_encoding(encoding)
        if merges and encoding in event_encodings.REGISTERED:
            raise InputError(f"Merges are learnt for the standard encodings, not for {encoding}")
        loaded_merges = EventMerges.load(merges) if merges else None
        if loaded_merges is not None:
            loaded_merges.check(vocab_config)
        # Files are read here, so that the value can be compared, stored and sent to a worker.
        object.__setattr__(self, "vocab_config", vocab_config)
        object.__setattr__(self, "encoding", encoding)
        object.__setattr__(self, "grouping", groupings.frozen(grouping))
        object.__setattr__(self, "merges", loaded_merges)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = (self.vocab_config, self.encoding, self.grouping, self.merges)
        return _in_another_process, (event_encodings.MODULES.get(self.encoding), *fields)

    @property
    def event_encoding(self) -> EventEncoding | None:
        """The definition of the encoding, unless it is a standard one."""
        return event_encodings.REGISTERED.get(self.encoding)

    @functools.cached_property
    def codec(self) -> Codec:
        """The codec that numbers the events."""
        further = self.event_encoding.event_types if self.event_encoding else ()
        ranges = [EventRange(each.name, each.min_value, each.max_value) for each in further]
        return with_ranges(build_codec(self.vocab_config), ranges)

    @functools.cached_property
    def _grouping(self) -> groupings.Grouping:
        return groupings.get_grouping(self.grouping)

    def request(self, instruments: InstrumentsLike) -> np.ndarray:
        """Spells the request with which targets ask for some instruments.

        Args:
            instruments: Such as `"drums,bass"` or `[0, 40]`. None asks for all, with no request.

        Returns:
            A model's int32 ids, to put before those that it is to predict.
        """
        return requests.request_ids(
            read_instruments(instruments), self.codec, self._grouping.programs
        )

    def alike(self, instruments: Instruments | None) -> Instruments | None:
        """Widens a set of instruments to the groups of this format.

        Args:
            instruments: Programs, and 128 for drums. None is all.

        Returns:
            Those, and all that are written like one of them.
        """
        return instruments and requests.alike(instruments, self._grouping.programs)

    def heard_as(self, instruments: Instruments | None) -> Instruments | None:
        """Says which decoded notes may be of some instruments.

        Args:
            instruments: Programs, and 128 for drums. None is all.

        Returns:
            The instruments that they are decoded as. Bare onsets may be of any.
        """
        return None if self.onsets_only else self.alike(instruments)

    @property
    def writes_programs(self) -> bool:
        """Whether the tokens tell pitched instruments apart."""
        return self._grouping.written and not self.onsets_only

    def changes(self, events: Events) -> list[timed_tokens.Change]:
        """Puts events on the grid of steps.

        Args:
            events: As the `prepare` of the format's `EventEncoding` gives them.

        Returns:
            Those that need a token, in order.
        """
        assert self.event_encoding is not None
        programs = self._grouping.programs if self.writes_programs else None
        return timed_tokens.changes_of(events, self.event_encoding, self.codec, programs)

    @property
    def ties(self) -> bool:
        """Whether a segment opens with the notes that still sound."""
        return encodings.get_encoding(self.encoding).ties

    @property
    def onsets_only(self) -> bool:
        """Whether every note is a bare pitch."""
        return not encodings.get_encoding(self.encoding).offsets

    def encode(
        self, notes: Notes, segment_frames: int = 256, num_frames: int | None = None
    ) -> list[np.ndarray]:
        """Turns a piece's notes into the events of its consecutive segments.

        Args:
            notes: The piece.
            segment_frames: The length of a segment, in frames of 8 ms.
            num_frames: The length of the audio. By default the segments run to the last event.

        Returns:
            An int32 vector of event ids for each segment, with any merges applied.

        Raises:
            InputError: The segments are longer than those that the merges were learnt for.
        """
        self.check_segment_frames(segment_frames)
        further = self.event_encoding
        if further:
            notes = further.prepare(notes.replace(events=notes.events.of_type(*further.reads)))
            if num_frames is None and notes.events.time.max(initial=0) > notes.duration:
                num_frames = math.ceil(notes.events.time.max() * timing.FRAMES_PER_SECOND) + 1
        segments = encoder.encode(
            notes,
            self.codec,
            segment_frames,
            self.ties,
            onsets_only=self.onsets_only,
            grouping=self.grouping,
            num_frames=num_frames,
        )
        if further:
            firsts = timing.frame_to_step(np.arange(len(segments)) * segment_frames, self.codec)
            edges = [*firsts.tolist(), timing.STEP_AFTER_ALL]
            changes = timed_tokens.in_segments(self.changes(notes.events), further, edges)
            pairs = zip(segments, changes, strict=True)
            return [timed_tokens.among_notes(*pair, further, self.codec) for pair in pairs]
        if self.merges is None:
            return segments
        return [self.merges.encode(segment) for segment in segments]

    def decode(
        self, segments: Iterable[ArrayLike], segment_frames: int = 256
    ) -> decoder.DecodedNotes:
        """Turns the events of a piece's consecutive segments into notes.

        Args:
            segments: A vector of event ids for each segment, merged or not.
            segment_frames: The length of a segment, in frames of 8 ms.

        Returns:
            The notes, with the counts of the events that gave none.
        """
        if self.event_encoding:
            return self.decode_ids((np.add(ids, FIRST_EVENT) for ids in segments), segment_frames)
        if self.merges is not None:
            segments = map(self.merges.decode, segments)
        return decoder.decode(
            segments, self.codec, segment_frames, self.ties, onsets_only=self.onsets_only
        )

    def decode_ids(
        self,
        segments: Iterable[ArrayLike],
        segment_frames: int = 256,
        *,
        first_frame: int | None = None,
        spectrogram_config: timing.FrameGrid | None = None,
        probabilities: Sequence[ArrayLike] | None = None,
    ) -> decoder.DecodedNotes:
        """Turns a model's ids for consecutive segments into notes.

        Args:
            segments: A vector of the vocabulary's ids for each segment, such as an example's
                `targets` or a row of predictions. What follows EOS is ignored.
            segment_frames: The length of a segment, in frames.
            first_frame: Where the segments start, if they are not a whole piece. Notes that sound
                at their start or at their end then run up to it.
            spectrogram_config: The model's, if its frames do not last 8 ms.
            probabilities: For each segment, one for each id. The notes then have a `confidence`.

        Returns:
            The notes, in seconds from the piece's start. Their `invalid_events` and
            `dropped_events` count the ids that gave no note.

        Raises:
            InputError: A segment is no vector, or `segment_frames` is not a positive integer.

        Example:
            >>> import mt3_events as me
            >>> targets = [1134, 13, 1135, 1133, 1064, 23, 1132, 1064, 1]
            >>> notes = me.TokenFormat().decode_ids([targets])
            >>> notes.start.tolist(), notes.end.tolist(), notes.pitch.tolist()
            ([0.1], [0.2], [60])
        """
        check_count("segment_frames", segment_frames)
        codec = self.codec
        frame = int(first_frame or 0)
        predictions: list[dict[str, Any]] = []
        for number, ids in enumerate(segments):
            step = timing.sample_to_step(timing.first_sample(frame, spectrogram_config), codec)
            start_time = step / codec.steps_per_second
            predictions.append({"est_tokens": self.events_of(ids), "start_time": start_time})
            if probabilities is not None:
                predictions[-1]["probabilities"] = self._by_event(ids, probabilities[number])
            frame += segment_frames
        if first_frame is None or not predictions:
            return decoder.join_excerpt(predictions, codec, self.encoding, stop=None)
        stop = timing.first_sample(frame, spectrogram_config) / timing.SAMPLE_RATE
        return decoder.join_middle(predictions, codec, self.encoding, stop)

    def events_of(self, segment: ArrayLike) -> np.ndarray:
        """Turns a model's ids for one segment into the codec's.

        Args:
            segment: A vector of the vocabulary's ids.

        Returns:
            The events after any request and before EOS, with any merges undone. Padding and other
            ids that are no event fall outside the codec's range.

        Raises:
            InputError: The segment is no vector.
        """
        ids = np.asarray(segment, np.int64)
        if ids.ndim != 1:
            raise InputError(
                f"A segment's ids have the shape {ids.shape}. Give a list of vectors, also for one"
            )
        ids = ids[requests.request_length(ids, self.codec) :]
        events = ids[np.cumsum(ids == EOS) == 0] - FIRST_EVENT
        return events if self.merges is None else self.merges.decode(events)

    def _by_event(self, ids: ArrayLike, values: ArrayLike) -> np.ndarray:
        """Gives each of `events_of(ids)` the value of the id that it comes from."""
        first = requests.request_length(np.asarray(ids), self.codec)
        ids, values = np.asarray(ids)[first:], np.asarray(values)[first:]
        tokens = list(itertools.takewhile(lambda token: token != EOS, ids.tolist()))
        runs = {} if self.merges is None else self.merges.runs
        run_lengths = [len(runs.get(token - FIRST_EVENT, [token])) for token in tokens]
        return np.repeat(np.asarray(values, float)[: len(tokens)], run_lengths)

    def check_segment_frames(
        self, segment_frames: int, spectrogram_config: timing.FrameGrid | None = None
    ) -> None:
        """Checks that segments of a length can be written in this format.

        Args:
            segment_frames: The length, in frames.
            spectrogram_config: The model's, if its frames do not last 8 ms.

        Raises:
            InputError: The merges reuse the ids of shifts that such a segment can hold.
        """
        if self.merges is not None:
            num_samples = timing.first_sample(segment_frames, spectrogram_config)
            self.merges.check(self.vocab_config, math.ceil(num_samples / timing.FRAME_SAMPLES))


def _name_of(encoding: str | EventEncoding | EventEncodingSpec) -> str:
    if isinstance(encoding, EventEncoding):
        if event_encodings.REGISTERED.get(encoding.name) != encoding:
            raise InputError(f"Give the encoding {encoding.name} to register_encoding first")
        return encoding.name
    if isinstance(encoding, EventEncodingSpec):
        for name, spec in SPECS.items():
            if spec is encoding:
                return name
        raise InputError(
            "A spec's functions take one event at a time, which a task cannot. "
            "Describe its events as an EventEncoding"
        )
    return encoding


def _in_another_process(module: str | None, *fields: Any) -> TokenFormat:
    """Unpickles a format, such as in a loader's worker that has not imported its encoding."""
    if module:
        importlib.import_module(module)
    return TokenFormat(*fields)


def settle_format(token_format: TokenFormat | None, **fields: Any) -> TokenFormat:
    """Returns the format of a function that takes it either whole or field by field.

    Raises:
        InputError: It is given whole, and a field has been set to something else too.
    """
    if token_format is None:
        return TokenFormat(**fields)
    for name, value in fields.items():
        is_set = value is not None and value != getattr(TokenFormat, name)
        if is_set and dataclasses.replace(token_format, **{name: value}) != token_format:
            raise InputError(f"{name} differs from that of token_format; give only one of them")
    return token_format

"""Joins the tokens of a piece's segments into notes."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import check_count
from mt3_events.event_codec import Codec
from mt3_events.notes import timing
from mt3_events.notes.columns import COLUMNS, DEFAULT_VELOCITY, Notes
from mt3_events.tokens import event_encodings, timed_tokens
from mt3_events.tokens.encodings import encoding_name
from mt3_events.tokens.event_streams import EventEncodingSpec, decode_events
from mt3_events.tokens.note_codec import EOS, VocabularyConfig
from mt3_events.tokens.note_decoder import NoteDecoder
from mt3_events.tokens.specs import SPECS

_logger = logging.getLogger(__name__)

_ROUNDING_SECONDS = 0.01  # A time at the very end may round to the step after it.


class DecodedNotes(Notes):
    """Decoded `Notes`, sorted by onset, with the counts of the tokens that gave no note.

    Args:
        notes: The notes, whose columns this object takes over.
        invalid_events: How many ids lay outside the codec or made no sense where they stood, such
            as a note-off for a silent note. Kept as an attribute.
        dropped_events: How many tokens were skipped because a shift had reached past the start of
            the next segment. Kept as an attribute.
        confidence: [notes], the probability of the token that starts each note, if it is known.
            Kept as an attribute. Use it to select, as in `notes[notes.confidence > 0.5]`.

    Attributes:
        seconds: The length of the audio, for a transcription; otherwise None.
    """

    seconds: float | None = None

    def __init__(
        self,
        notes: Notes,
        invalid_events: int,
        dropped_events: int,
        confidence: np.ndarray | None = None,
    ) -> None:
        super().__init__(*(getattr(notes, name) for name in COLUMNS))
        self.events = notes.events
        self.invalid_events = invalid_events
        self.dropped_events = dropped_events
        self.confidence = confidence


def within_audio(notes: DecodedNotes, seconds: float) -> DecodedNotes:
    """Cuts notes to their audio, and counts those that start after it as dropped events."""
    limit = seconds + _ROUNDING_SECONDS
    heard = selected(notes, notes.start <= limit, notes.events.time <= limit)
    cut = heard.replace(end=np.minimum(heard.end, limit + _ROUNDING_SECONDS))
    num_dropped = notes.dropped_events + len(notes) - len(heard)
    return DecodedNotes(cut, notes.invalid_events, num_dropped, heard.confidence)


def as_transcription(notes: DecodedNotes, config: VocabularyConfig, seconds: float) -> DecodedNotes:
    """Returns a model's notes as a user gets them. A single velocity bin is not the loudest."""
    velocity = DEFAULT_VELOCITY if config.num_velocity_bins == 1 else notes.velocity
    played = notes.replace(velocity=velocity)
    result = DecodedNotes(played, notes.invalid_events, notes.dropped_events, notes.confidence)
    result.seconds = seconds
    return result


def selected(
    notes: DecodedNotes, is_note_kept: np.ndarray, is_event_kept: np.ndarray
) -> DecodedNotes:
    """Returns some of the notes and events, with their confidences and the counts of all."""
    kept = notes[is_note_kept].replace(events=notes.events[is_event_kept])
    confidence = None if notes.confidence is None else notes.confidence[is_note_kept]
    return DecodedNotes(kept, notes.invalid_events, notes.dropped_events, confidence)


def decode(
    segments: Iterable[ArrayLike],
    codec: Codec,
    segment_frames: int = 256,
    ties: bool | None = None,
    *,
    onsets_only: bool = False,
) -> DecodedNotes:
    """Turns the event ids of a piece's consecutive segments into notes.

    Any ids are accepted, since a model may predict anything. Those that give no note are counted.

    Args:
        segments: A vector of the codec's ids for each segment, from the start of the piece. For a
            model's ids, such as an example's `targets`, use `TokenFormat.decode_ids`.
        codec: Numbers the events. From `build_codec`.
        segment_frames: The length of a segment, in frames of 8 ms.
        ties: Whether a segment opens with the notes that still sound. On unless `onsets_only`.
        onsets_only: Whether every note is a bare pitch. Such notes come back 10 ms long.

    Returns:
        The notes by onset, in seconds, with a track for each program and one for the drums. Their
        `invalid_events` and `dropped_events` count the tokens that gave no note.

    Raises:
        InputError: `segment_frames` is not a positive integer.
        ValueError: Both `ties` and `onsets_only` are true.

    Example:
        >>> import mt3_events as me
        >>> codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
        >>> segments = me.encode(me.Notes(start=[0.5], end=[2.5], pitch=[60]), codec)
        >>> notes = me.decode(segments, codec)
        >>> notes.start.tolist(), notes.end.tolist(), notes.pitch.tolist()
        ([0.5], [2.5], [60])
        >>> notes.invalid_events
        0
    """
    check_count("segment_frames", segment_frames)
    predictions = [
        {"est_tokens": ids, "start_time": _start_time(index * segment_frames, codec)}
        for index, ids in enumerate(segments)
    ]
    if predictions and all(_ends_with_eos(segment["est_tokens"]) for segment in predictions):
        _logger.warning(
            "Every segment ends with EOS, so these seem to be a model's ids and not the codec's. "
            "They give wrong notes or none here; use TokenFormat.decode_ids."
        )
    return join_predictions(predictions, codec, SPECS[encoding_name(ties, onsets_only)])


def _ends_with_eos(ids: Any) -> bool:
    """Returns whether EOS is the last id before any padding. As an event it is an idle shift."""
    return np.trim_zeros(np.ravel(ids), "b")[-1:].tolist() == [EOS]


def join_predictions(
    predictions: Iterable[Mapping[str, Any]], codec: Codec, encoding_spec: EventEncodingSpec
) -> DecodedNotes:
    """Decodes the predicted segments of one piece, each of which says when it starts.

    Args:
        predictions: In any order, each with `est_tokens` (a vector of the codec's ids) and
            `start_time` (seconds).
        codec: Numbers the events. From `build_codec`.
        encoding_spec: `NoteOnsetEncodingSpec`, `NoteEncodingSpec`, `NoteEncodingWithTiesSpec`, or
            another spec whose result is `Notes`.

    Returns:
        The notes, whose `invalid_events` and `dropped_events` count the tokens that gave no note.
    """
    in_order = sorted(predictions, key=lambda prediction: prediction["start_time"])
    starts = [float(prediction["start_time"]) for prediction in in_order]
    stops = [*starts[1:], None]
    state = encoding_spec.init_decoding_state_fn()
    total_invalid = 0
    total_dropped = 0
    for prediction, start, stop in zip(in_order, starts, stops, strict=False):
        encoding_spec.begin_decoding_segment_fn(state)
        invalid, dropped = decode_events(
            state, prediction["est_tokens"], start, stop, codec, encoding_spec.decode_event_fn
        )
        total_invalid += invalid
        total_dropped += dropped
    notes = encoding_spec.flush_decoding_state_fn(state)
    return DecodedNotes(notes, total_invalid, total_dropped)


def join_excerpt(
    predictions: Iterable[Mapping[str, Any]], codec: Codec, encoding: str, stop: float | None
) -> DecodedNotes:
    """Joins the first segments of a piece. Notes that still sound run up to `stop`, if given."""
    return _join_with(NoteDecoder(stop=stop or 0), list(predictions), codec, encoding)


def join_middle(
    predictions: Sequence[Mapping[str, Any]], codec: Codec, encoding: str, stop: float
) -> DecodedNotes:
    """Joins consecutive segments from within a piece. Notes that cross an edge run up to it."""
    decoder = NoteDecoder(window=(predictions[0]["start_time"], stop))
    return _join_with(decoder, predictions, codec, encoding)


def _join_with(
    decoder: NoteDecoder, predictions: Sequence[Mapping[str, Any]], codec: Codec, encoding: str
) -> DecodedNotes:
    """Joins segments. If they are in order and have `probabilities`, the notes get confidences."""
    if encoding in event_encodings.REGISTERED:
        return _join_with_events(decoder, predictions, codec, event_encodings.REGISTERED[encoding])
    plain = dataclasses.replace(SPECS[encoding], init_decoding_state_fn=lambda: decoder)
    if not predictions or "probabilities" not in predictions[0]:
        return join_predictions(predictions, codec, plain)

    segments = iter(predictions)
    probabilities: Iterator[float] = iter(())

    def begin_segment(state: NoteDecoder) -> None:
        nonlocal probabilities
        segment = next(segments)
        events = segment["est_tokens"]
        # The decoder is told of every event of the codec's but the shifts.
        is_told = (events > codec.max_shift_steps) & (events < codec.num_classes)
        probabilities = iter(segment["probabilities"][is_told].tolist())
        plain.begin_decoding_segment_fn(state)

    def decode_event(state: NoteDecoder, *arguments: Any) -> None:
        state.confidence = next(probabilities)
        plain.decode_event_fn(state, *arguments)

    spec = dataclasses.replace(
        plain, begin_decoding_segment_fn=begin_segment, decode_event_fn=decode_event
    )
    notes = join_predictions(predictions, codec, spec)
    notes.confidence = decoder.confidences
    return notes


def _join_with_events(
    decoder: NoteDecoder,
    predictions: Sequence[Mapping[str, Any]],
    codec: Codec,
    encoding: event_encodings.EventEncoding,
) -> DecodedNotes:
    """Reads an encoding's own tokens, and has the decoder of its notes pass over them."""
    in_order = sorted(predictions, key=lambda prediction: prediction["start_time"])
    events = timed_tokens.read_events(in_order, encoding, codec)
    notes = _join_with(decoder, in_order, codec, encoding.base)
    # Each program has a track of its own.
    tracks = dict(zip(notes.program[~notes.is_drum], notes.track[~notes.is_drum], strict=True))
    events = events.replace(track=[tracks.get(program, -1) for program in events.program])
    finished = encoding.finish(notes.replace(events=events))
    return DecodedNotes(finished, notes.invalid_events, notes.dropped_events, notes.confidence)


def _start_time(first_frame: int, codec: Codec) -> float:
    """Returns the time in seconds from which the shifts of a segment count."""
    return timing.frame_to_step(first_frame, codec) / codec.steps_per_second

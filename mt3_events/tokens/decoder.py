"""Joins the tokens of a piece's segments into notes."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from mt3_events.base.errors import check_count
from mt3_events.event_codec import Codec
from mt3_events.notes import timing
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.tokens.encodings import encoding_name
from mt3_events.tokens.event_streams import EventEncodingSpec, decode_events
from mt3_events.tokens.specs import SPECS, NoteDecoder


class DecodedNotes(Notes):
    """Notes by onset, with the counts of the tokens that gave none.

    Attributes:
        invalid_events: Ids outside the codec, and events that made no sense where they stood.
        dropped_events: Tokens from a shift into the next segment onwards.
    """

    def __init__(self, notes: Notes, invalid_events: int, dropped_events: int) -> None:
        super().__init__(*(getattr(notes, name) for name in COLUMNS))
        self.invalid_events = invalid_events
        self.dropped_events = dropped_events


def decode(
    segments: Iterable[ArrayLike],
    codec: Codec,
    segment_frames: int = 256,
    ties: bool | None = None,
    *,
    onsets_only: bool = False,
) -> DecodedNotes:
    """The inverse of `encode`, with the same arguments. Any ids are accepted."""
    check_count("segment_frames", segment_frames)
    rate = codec.steps_per_second
    predictions = [
        {"est_tokens": ids, "start_time": timing.frame_to_step(i * segment_frames, codec) / rate}
        for i, ids in enumerate(segments)
    ]
    return join_predictions(predictions, codec, SPECS[encoding_name(ties, onsets_only)])


def join_predictions(
    predictions: Iterable[Mapping[str, Any]], codec: Codec, encoding_spec: EventEncodingSpec
) -> DecodedNotes:
    """Decodes the predicted segments of one piece.

    Args:
        predictions: In any order, each with `est_tokens` (event ids) and `start_time` (seconds).
        codec: From `build_codec`.
        encoding_spec: One of the three note specs, or another whose result is `Notes`.
    """
    ordered = sorted(predictions, key=lambda prediction: prediction["start_time"])
    starts = [float(prediction["start_time"]) for prediction in ordered]
    state = encoding_spec.init_decoding_state_fn()
    invalid = dropped = 0
    for prediction, start, stop in zip(ordered, starts, [*starts[1:], None], strict=False):
        encoding_spec.begin_decoding_segment_fn(state)
        counts = decode_events(
            state, prediction["est_tokens"], start, stop, codec, encoding_spec.decode_event_fn
        )
        invalid, dropped = invalid + counts[0], dropped + counts[1]
    return DecodedNotes(encoding_spec.flush_decoding_state_fn(state), invalid, dropped)


def join_excerpt(
    predictions: Iterable[Mapping[str, Any]], codec: Codec, encoding: str, stop: float | None
) -> DecodedNotes:
    """Joins the first segments of a piece. Notes that still sound run up to `stop`, if given."""
    spec = dataclasses.replace(
        SPECS[encoding], init_decoding_state_fn=lambda: NoteDecoder(stop=stop or 0)
    )
    return join_predictions(predictions, codec, spec)


def decode_window(
    ids: ArrayLike, codec: Codec, encoding: str, first_frame: int, stop: float
) -> DecodedNotes:
    """Decodes one window of a piece. Notes that cross its edges run up to them."""
    spec = SPECS[encoding]
    start = timing.frame_to_step(first_frame, codec) / codec.steps_per_second
    window_spec = dataclasses.replace(
        spec, init_decoding_state_fn=lambda: NoteDecoder(window=(start, stop))
    )
    return join_predictions([{"est_tokens": ids, "start_time": start}], codec, window_spec)

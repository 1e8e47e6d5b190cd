"""The three note encodings as `EventEncodingSpec`s, one event at a time."""

import dataclasses
from typing import Any

import numpy as np

from mt3_events.event_codec import Codec, Event
from mt3_events.notes.columns import (
    COLUMNS,
    DEFAULT_VELOCITY,
    MAX_SECONDS,
    Notes,
    with_track_per_program,
)
from mt3_events.tokens.event_streams import EventEncodingSpec
from mt3_events.tokens.note_codec import bin_to_velocity, velocity_to_bin

# The length of decoded onsets and drum hits, and the least of any decoded note.
_SHORTEST = 0.01
_Voice = tuple[int, int]  # Program and pitch.


@dataclasses.dataclass
class NoteEventData:
    """A note-on or, with velocity 0, a note-off. Fields that are None write no token."""

    pitch: int
    velocity: int | None = None
    program: int | None = None
    is_drum: bool | None = None


def _encode_event(sounding: set[_Voice] | None, note: Any, codec: Codec) -> list[Event]:
    if note.velocity is None:
        return [Event("pitch", note.pitch)]
    velocity = Event("velocity", velocity_to_bin(int(note.velocity), codec))
    if note.is_drum:
        return [velocity, Event("drum", note.pitch)]
    if sounding is not None:
        (sounding.add if note.velocity else sounding.discard)((note.program or 0, note.pitch))
    program = [] if note.program is None else [Event("program", note.program)]
    return [*program, velocity, Event("pitch", note.pitch)]


def _tie_section(sounding: set[_Voice]) -> list[Event]:
    held = [(Event("program", program), Event("pitch", p)) for program, p in sorted(sounding)]
    return [*(event for pair in held for event in pair), Event("tie", 0)]


class NoteDecoder:
    """The decoding state of all three encodings. An invalid event raises ValueError.

    Args:
        window: The start and stop, if the tokens are one window of a piece. A note that they never
            started may then be tied, or without ties released.
        stop: Where the tokens break off, if they are only the start of a piece.
    """

    def __init__(self, window: tuple[float, float] | None = None, stop: float = 0) -> None:
        self._window, self._stop = window, window[1] if window else stop
        self._may_be_held = window is not None
        self._seen: set[_Voice] = set()
        self._time = 0.0
        self._velocity = DEFAULT_VELOCITY
        self._program = 0
        self._sounding: dict[_Voice, tuple[float, int]] = {}
        self._tied: set[_Voice] | None = None  # A set while a tie section is open.
        self._rows: list[tuple[float, float, int, int, int, bool, int]] = []

    def open_tie_section(self) -> None:
        self._tied = set()

    def apply_onset(self, time: float, event: Event, codec: Codec) -> None:
        if event.type != "pitch" or not 0 <= time <= MAX_SECONDS:
            raise ValueError(f"{event} at {time} s is no onset")
        self._add(time, time, (0, event.value), DEFAULT_VELOCITY)

    def apply(self, time: float, event: Event, codec: Codec) -> None:
        if not self._time <= time <= MAX_SECONDS:
            raise ValueError(f"{event} at {time} s is not from {self._time} to {MAX_SECONDS} s")
        self._time = time
        if event.type == "pitch":
            self._apply_pitch((self._program, event.value))
        elif event.type == "velocity":
            self._velocity = bin_to_velocity(event.value, codec)
        elif event.type == "program":
            self._program = event.value
        elif event.type == "drum" and self._velocity:
            self._add(time, time, (0, event.value), self._velocity, is_drum=True)
        elif event.type == "tie" and self._tied is not None:
            for voice in self._sounding.keys() - self._tied:
                self._release(voice)
            self._tied, self._may_be_held = None, False
        else:
            raise ValueError(f"{event} has no meaning here")

    def finish(self) -> Notes:
        """Ends the notes that still sound. Each program, and the drums, get a track."""
        ends = [start + _SHORTEST for start, _ in self._sounding.values()]
        self._time = max([self._time, *ends, self._stop])
        for voice in list(self._sounding):
            self._release(voice)
        notes = Notes.from_array(np.reshape(self._rows, (-1, len(COLUMNS))))
        return with_track_per_program(notes).sorted()

    def _apply_pitch(self, voice: _Voice) -> None:
        if self._window and self._may_be_held and voice not in self._seen:
            self._seen.add(voice)
            if self._tied is not None or not self._velocity:
                self._sounding[voice] = (self._window[0], DEFAULT_VELOCITY)
        if self._tied is not None:
            if voice not in self._sounding or voice in self._tied:
                raise ValueError(f"{voice} is tied, but it is silent or tied already")
            self._tied.add(voice)
            return
        if voice in self._sounding:
            self._release(voice)
        elif not self._velocity:
            raise ValueError(f"{voice} is released, but it is silent")
        if self._velocity:
            self._sounding[voice] = (self._time, self._velocity)

    def _release(self, voice: _Voice) -> None:
        start, velocity = self._sounding.pop(voice)
        self._add(start, self._time, voice, velocity)

    def _add(
        self, start: float, end: float, voice: _Voice, velocity: int, is_drum: bool = False
    ) -> None:
        program, pitch = voice
        end = max(end, start + _SHORTEST)
        self._rows.append((start, end, pitch, velocity, program, is_drum, 0))


NoteEncodingSpec = EventEncodingSpec(
    init_encoding_state_fn=lambda: None,
    encode_event_fn=_encode_event,
    encoding_state_to_events_fn=None,
    init_decoding_state_fn=NoteDecoder,
    begin_decoding_segment_fn=lambda state: None,
    decode_event_fn=NoteDecoder.apply,
    flush_decoding_state_fn=NoteDecoder.finish,
)
NoteOnsetEncodingSpec = dataclasses.replace(
    NoteEncodingSpec, decode_event_fn=NoteDecoder.apply_onset
)
NoteEncodingWithTiesSpec = dataclasses.replace(
    NoteEncodingSpec,
    init_encoding_state_fn=set,
    encoding_state_to_events_fn=_tie_section,
    begin_decoding_segment_fn=NoteDecoder.open_tie_section,
)

SPECS = {
    "onsets": NoteOnsetEncodingSpec,
    "notes": NoteEncodingSpec,
    "notes_ties": NoteEncodingWithTiesSpec,
}

"""Turns events back into notes, one event at a time."""

from typing import NamedTuple

import numpy as np

from mt3_events.event_codec import Codec, Event
from mt3_events.notes.columns import (
    COLUMNS,
    DEFAULT_VELOCITY,
    MAX_SECONDS,
    Notes,
    with_track_per_program,
)
from mt3_events.tokens.event_encodings import STANDARD_TYPES
from mt3_events.tokens.note_codec import bin_to_velocity

# A program and a pitch: all that tokens have to tell one sounding note from another.
Voice = tuple[int, int]

# The length of decoded onsets and drum hits, and the least of any decoded note.
_SHORTEST_SECONDS = 0.01


class _Onset(NamedTuple):
    start: float
    velocity: int
    confidence: float


class NoteDecoder:
    """The decoding state of all three encodings. An invalid event raises ValueError.

    Args:
        window: The start and stop in seconds, if the tokens are one window of a piece. A note that
            they never started may then be tied, or without ties released.
        stop: Where the tokens break off in seconds, if they are only the start of a piece.

    Attributes:
        confidence: A caller may set this before each event. A note keeps that of its onset.
        confidences: Those of the notes that `finish` has returned, in their order.
    """

    def __init__(self, window: tuple[float, float] | None = None, stop: float = 0) -> None:
        self._window_start = 0.0
        self._stop = stop
        if window is not None:
            self._window_start, self._stop = window
        # Whether a voice that is named for the first time may be sounding since before the window.
        self._accepts_earlier_notes = window is not None
        self._named_voices: set[Voice] = set()

        self._time = 0.0
        self._velocity = DEFAULT_VELOCITY
        self._program = 0
        self._sounding: dict[Voice, _Onset] = {}
        self._tied: set[Voice] | None = None  # A set only while a tie section is open.
        self._finished_notes: list[tuple[float, ...]] = []  # Each in the order of COLUMNS.
        self._finished_confidences: list[float] = []
        self.confidence = 1.0
        self.confidences = np.zeros(0)

    def open_tie_section(self) -> None:
        """Takes the pitches up to the next tie as the notes that go on sounding."""
        self._tied = set()

    def apply_onset(self, time: float, event: Event, codec: Codec) -> None:
        """Applies an event of the `onsets` encoding, at a time in seconds."""
        if event.type not in STANDARD_TYPES:
            return
        if event.type != "pitch" or not 0 <= time <= MAX_SECONDS:
            raise ValueError(f"{event} at {time} s is no onset")
        self._add_note(_Onset(time, DEFAULT_VELOCITY, self.confidence), time, event.value)

    def apply(self, time: float, event: Event, codec: Codec) -> None:
        """Applies an event of the `notes` or `notes_ties` encoding, at a time in seconds."""
        if not self._time <= time <= MAX_SECONDS:
            raise ValueError(f"{event} at {time} s is not from {self._time} to {MAX_SECONDS} s")
        self._time = time
        if event.type == "pitch":
            self._apply_pitch((self._program, event.value))
        elif event.type == "velocity":
            self._velocity = bin_to_velocity(event.value, codec)
        elif event.type == "program":
            self._program = event.value
        elif event.type == "drum" and self._velocity != 0:
            hit = _Onset(time, self._velocity, self.confidence)
            self._add_note(hit, time, event.value, is_drum=True)
        elif event.type == "tie" and self._tied is not None:
            self._close_tie_section(self._tied)
        elif event.type in STANDARD_TYPES:  # `timed_tokens` reads the others.
            raise ValueError(f"{event} has no meaning here")

    def finish(self) -> Notes:
        """Ends the notes that still sound, and returns all. Programs and drums get a track each."""
        earliest_ends = [onset.start + _SHORTEST_SECONDS for onset in self._sounding.values()]
        self._time = max([self._time, *earliest_ends, self._stop])
        for voice in list(self._sounding):
            self._release(voice)
        notes = Notes.from_array(np.reshape(self._finished_notes, (-1, len(COLUMNS))))
        # The tracks carry each note's number through the sorting.
        notes = notes.replace(track=np.arange(len(notes))).sorted()
        self.confidences = np.array(self._finished_confidences)[notes.track]
        return with_track_per_program(notes)

    def _apply_pitch(self, voice: Voice) -> None:
        """Ties, starts or releases a voice, as the tie section and the current velocity say."""
        if self._accepts_earlier_notes and voice not in self._named_voices:
            self._named_voices.add(voice)
            # A voice that is tied or released before it was started sounds from before the window.
            if self._tied is not None or self._velocity == 0:
                self._sounding[voice] = _Onset(
                    self._window_start, DEFAULT_VELOCITY, self.confidence
                )

        if self._tied is not None:
            if voice not in self._sounding or voice in self._tied:
                raise ValueError(f"{voice} is tied, but it is silent or tied already")
            self._tied.add(voice)
            return

        is_note_off = self._velocity == 0
        if voice in self._sounding:
            self._release(voice)
        elif is_note_off:
            raise ValueError(f"{voice} is released, but it is silent")
        if not is_note_off:
            self._sounding[voice] = _Onset(self._time, self._velocity, self.confidence)

    def _close_tie_section(self, tied: set[Voice]) -> None:
        """Ends the sounding notes that the section did not name."""
        for voice in self._sounding.keys() - tied:
            self._release(voice)
        self._tied = None
        self._accepts_earlier_notes = False

    def _release(self, voice: Voice) -> None:
        program, pitch = voice
        self._add_note(self._sounding.pop(voice), self._time, pitch, program)

    def _add_note(
        self, onset: _Onset, end: float, pitch: int, program: int = 0, is_drum: bool = False
    ) -> None:
        end = max(end, onset.start + _SHORTEST_SECONDS)
        track = 0  # `finish` assigns the tracks.
        self._finished_notes.append(
            (onset.start, end, pitch, onset.velocity, program, is_drum, track)
        )
        self._finished_confidences.append(onset.confidence)

"""Where in a stored piece a window starts, and how it is read from there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.audio.rendering.draws import UNHEARD_EVENTS
from mt3_events.audio.rendering.renderer import TAIL_SECONDS
from mt3_events.augmentation.example import Example, State, Unplayed
from mt3_events.notes.columns import COLUMNS
from mt3_events.notes.events import NO_EVENTS, NO_INSTRUMENT, Events
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE
from mt3_events.stored.split_reader import SplitReader

_TRACK = COLUMNS.index("track")
# A note that ends this many steps before a window can still round into its first step.
_MARGIN_STEPS = 1.5
_HIGHEST_TEMPO = 1.5  # That of `TimeStretch`.


class WindowStart(NamedTuple):
    """Where a window starts. It is the `Origin` of the examples that are read there.

    Attributes:
        reader: The split.
        piece_number: The piece's number in it.
        first_frame: The start, in the model's frames.
        first_sample: The same in 16 kHz samples.
        stretch_sample: Where the stored audio begins, at the piece's start or after a gap.
        stop_sample: Where the stored audio breaks off, at the piece's end or at a gap.
        steps_per_second: The rate of the tokens' time grid.
        event_types: Those of the events that are read with the notes.
        num_stems: How many stems the piece has, once it has been read.
        stems: Those that were read, or None for the full mix.
    """

    reader: SplitReader
    piece_number: int
    first_frame: int
    first_sample: int
    stretch_sample: int
    stop_sample: int
    steps_per_second: float
    event_types: Sequence[str] = ()
    num_stems: int = 0
    stems: Sequence[int] | None = None

    @property
    def dataset(self) -> str:
        """The dataset's name."""
        return self.reader.name

    @property
    def piece(self) -> str:
        """The piece's name."""
        return self.reader.piece_ids[self.piece_number]

    def read(self, num_samples: int, stems: Sequence[int] | None = None) -> Example:
        """Reads an example of up to so many samples: the full mix, or the sum of some stems."""
        if not self.reader.has_audio:
            return self._read_unplayed(num_samples)
        stop_sample = min(self.first_sample + num_samples, self.stop_sample)
        window = self.reader.read(self.piece_number, self.first_sample, stop_sample, stems)
        table = self.bearing_on(window.note_table, stop_sample)
        if stems is not None:
            table = table[np.isin(table[:, _TRACK], stems)]
        ends_piece = self._ends_piece(stop_sample)
        origin = self._replace(num_stems=window.num_stems, stems=stems)
        return Example(
            State(
                window.audio,
                table,
                self.first_sample,
                ends_piece,
                origin,
                events=self._events(table, np.inf if ends_piece else stop_sample, stems),
                instruments=self.reader.piece_instruments[self.piece_number],
            )
        )

    def bearing_on(self, note_table: np.ndarray, stop_sample: int) -> np.ndarray:
        """Returns the notes from the first that still sounds to the last that starts in time.

        One between them that has ended stays, since it may have cut an earlier one short.
        """
        table = note_table[: note_table[:, 0].searchsorted(stop_sample / SAMPLE_RATE)]
        horizon = self.first_sample / SAMPLE_RATE - _MARGIN_STEPS / self.steps_per_second
        (sounding,) = (table[:, 1] >= horizon).nonzero()
        return table[sounding[0] :] if len(sounding) else table[:0]

    def _read_unplayed(self, num_samples: int) -> Example:
        """Reads the notes of a window to be rendered, with those whose tails reach into it."""
        stop_sample = min(self.first_sample + int(num_samples * _HIGHEST_TEMPO), self.stop_sample)
        earliest = max(self.first_sample - int(TAIL_SECONDS * SAMPLE_RATE), self.stretch_sample)
        table = self.reader.read_notes(self.piece_number, earliest, stop_sample)
        earlier = self._replace(first_sample=earliest)
        table = earlier.bearing_on(table, stop_sample)
        ends_piece = self._ends_piece(stop_sample)
        events = self._events(table, np.inf if ends_piece else stop_sample, None)
        return Example(
            State(
                np.zeros(stop_sample - self.first_sample, np.float32),
                table,
                self.first_sample,
                ends_piece,
                self,
                events=events and events[~np.isin(events.type, UNHEARD_EVENTS)],
                instruments=self.reader.piece_instruments[self.piece_number],
                unplayed=Unplayed(num_samples),
            )
        )

    def _ends_piece(self, stop_sample: int) -> bool:
        return stop_sample == int(self.reader.piece_frames[self.piece_number]) * FRAME_SAMPLES

    def _events(self, table: np.ndarray, stop_sample: float, stems: Sequence[int] | None) -> Events:
        """Returns the events from the onset of the earliest note on."""
        if not self.event_types:
            return NO_EVENTS
        horizon = self.first_sample / SAMPLE_RATE - _MARGIN_STEPS / self.steps_per_second
        start = table[:, 0].min(initial=horizon)
        stop = stop_sample / SAMPLE_RATE
        events = self.reader.read_events(self.piece_number, self.event_types, start, stop)
        return events if stems is None else events[np.isin(events.track, [NO_INSTRUMENT, *stems])]

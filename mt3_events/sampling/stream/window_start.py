"""Where in a stored piece a window starts, and how it is read from there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.augmentation.example import Example, State
from mt3_events.notes.columns import COLUMNS
from mt3_events.notes.events import NO_EVENTS, NO_INSTRUMENT, Events
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE
from mt3_events.stored.split_reader import SplitReader

_TRACK = COLUMNS.index("track")
# A note that ends this many steps before a window can still round into its first step.
_MARGIN_STEPS = 1.5


class WindowStart(NamedTuple):
    """Where a window starts. It is the `Origin` of the examples that are read there.

    Attributes:
        reader: The split.
        piece_number: The piece's number in it.
        first_frame: The start, in the model's frames.
        first_sample: The same in 16 kHz samples.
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
        stop_sample = min(self.first_sample + num_samples, self.stop_sample)
        window = self.reader.read(self.piece_number, self.first_sample, stop_sample, stems)
        table = self._bearing_on(window.note_table, stop_sample)
        if stems is not None:
            table = table[np.isin(table[:, _TRACK], stems)]
        ends_piece = stop_sample == int(self.reader.piece_frames[self.piece_number]) * FRAME_SAMPLES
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

    def _events(self, table: np.ndarray, stop_sample: float, stems: Sequence[int] | None) -> Events:
        """Returns the events from the onset of the earliest note on."""
        if not self.event_types:
            return NO_EVENTS
        horizon = self.first_sample / SAMPLE_RATE - _MARGIN_STEPS / self.steps_per_second
        start = table[:, 0].min(initial=horizon)
        stop = stop_sample / SAMPLE_RATE
        events = self.reader.read_events(self.piece_number, self.event_types, start, stop)
        return events if stems is None else events[np.isin(events.track, [NO_INSTRUMENT, *stems])]

    def _bearing_on(self, table: np.ndarray, stop_sample: int) -> np.ndarray:
        """Returns the notes from the first that still sounds to the last that starts in time.

        One between them that has ended stays, since it may have cut an earlier one short.
        """
        table = table[: table[:, 0].searchsorted(stop_sample / SAMPLE_RATE)]
        horizon = self.first_sample / SAMPLE_RATE - _MARGIN_STEPS / self.steps_per_second
        (sounding,) = (table[:, 1] >= horizon).nonzero()
        return table[sounding[0] :] if len(sounding) else table[:0]

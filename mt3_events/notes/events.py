"""`Events`: what happens at a time beside the notes, such as a pedal, a bend or a beat."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# The types that readers give. A pedal's value is its controller's, 0 to 127.
PEDALS = {"sustain": 64, "sostenuto": 66, "soft": 67}
BEND = "bend"  # In cents.
KEY_RELEASE = "key_release"  # Of a note that the pedal holds on. The value is its pitch.
LABELLED = "labelled"  # 1 where the labels begin to cover the audio, and 0 where they stop.

NO_INSTRUMENT = -1
_LEAST_GAP_SECONDS = 0.5
_COLUMNS = {
    "time": np.float64,
    "type": np.str_,
    "value": np.float64,
    "text": np.str_,
    "program": np.int32,
    "track": np.int32,
    "semitones": np.int32,
}


class Events:
    """Timed events, as arrays of shape [events] with the names of the arguments.

    A column may be given as one value for all. Indexing gives new `Events`, as it does for notes.

    Args:
        time: In seconds, on the clock of the notes.
        type: Such as `sustain`, `bend` or `beat`.
        value: A number, 0 by default.
        text: A value that is no number, such as a chord's name.
        program: That of the instrument that it belongs to, or -1 for none.
        track: Likewise.
        semitones: By how many the music has been transposed since the value was written.

    Raises:
        ValueError: A column has another length than `time`.
    """

    time: np.ndarray
    type: np.ndarray
    value: np.ndarray
    text: np.ndarray
    program: np.ndarray
    track: np.ndarray
    semitones: np.ndarray

    def __init__(
        self,
        time: ArrayLike,
        type: ArrayLike,
        value: ArrayLike = 0,
        text: ArrayLike = "",
        program: ArrayLike = NO_INSTRUMENT,
        track: ArrayLike = NO_INSTRUMENT,
        semitones: ArrayLike = 0,
    ) -> None:
        size = np.size(time)
        given = (time, type, value, text, program, track, semitones)
        for (name, dtype), values in zip(_COLUMNS.items(), given, strict=True):
            column: np.ndarray = np.asarray(values, dtype)
            if column.ndim and column.shape != (size,):
                raise ValueError(f"{name} has the shape {list(column.shape)}; expected [{size}]")
            setattr(self, name, column if column.ndim else column.repeat(size))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, selection: Any) -> "Events":
        return Events(*(column[selection] for column in vars(self).values()))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Events):
            return False
        return all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def __repr__(self) -> str:
        return f"<Events: {len(self)} of the types {', '.join(np.unique(self.type)) or 'none'}>"

    def of_type(self, *names: str) -> "Events":
        """Selects events.

        Args:
            *names: Their types.

        Returns:
            Those that have one of them.
        """
        return self[np.isin(self.type, names)]

    def replace(self, **columns: ArrayLike) -> "Events":
        """Copies the events, with other values in some of the columns.

        Args:
            **columns: The new values, by the column's name.

        Returns:
            The copy.
        """
        return Events(**(vars(self) | columns))

    @staticmethod
    def joined(parts: Sequence["Events"]) -> "Events":
        """Puts events together.

        Args:
            parts: Any number of `Events`.

        Returns:
            All of them by time. Those of one time keep their order.
        """
        if not any(parts):
            return NO_EVENTS
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        events = Events(*map(np.concatenate, columns))
        return events[np.argsort(events.time, kind="stable")]


NO_EVENTS = Events([], [])


def labelled_spans(events: Events) -> np.ndarray | None:
    """Returns the [spans, 2] seconds that a piece's labels cover, or None if they cover it all."""
    edges = events.of_type(LABELLED)
    if not edges:
        return None
    return np.stack([edges.time[edges.value == 1], edges.time[edges.value == 0]], axis=1)


def within(events: Events, seconds: float) -> Events:
    """Returns the events for audio from 0 to so many seconds, after they have been moved.

    The last earlier event of each type and track stays, at a time before 0, since it may still
    hold. The edges of labelled spans are clipped.
    """
    if not events:
        return events
    is_edge = events.type == LABELLED
    is_kept = is_edge | ((events.time >= 0) & (events.time < seconds))
    earlier = np.flatnonzero((events.time < 0) & (events.type != KEY_RELEASE))[::-1]
    _, lasts = np.unique(np.rec.fromarrays([events.type, events.track])[earlier], return_index=True)
    is_kept[earlier[lasts]] = True
    time = np.where(is_edge, events.time.clip(0, seconds), events.time)
    return Events.joined([events.replace(time=time)[is_kept]])


def uncovered(covered: np.ndarray, seconds: float) -> np.ndarray:
    """Returns the spans of a piece outside the labelled ones, but for rounding at their edges."""
    gaps = np.concatenate([[0], covered.ravel(), [seconds]]).reshape(-1, 2)
    return gaps[gaps[:, 1] - gaps[:, 0] > _LEAST_GAP_SECONDS]

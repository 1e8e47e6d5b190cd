"""Finds the notes that a channel's volume or expression keeps silent."""

import numpy as np

from mt3_events.notes.columns import Notes
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.midi.track_parts import Parts

_VOLUME = 7
_EXPRESSION = 11


def never_heard(
    notes: Notes, messages: midi.Messages, parts: Parts, seconds: np.ndarray
) -> np.ndarray:
    """Marks the notes for all of whose length one of the two controllers is 0."""
    is_silent = np.zeros(len(notes), bool)
    # Resetting the controllers restores the expression, but not the volume.
    resets = {_VOLUME: messages.type == midi.RESET, _EXPRESSION: messages.resets_controllers}
    for controller, is_reset in resets.items():
        is_change = messages.controller == controller
        is_zero = is_change & (messages.data2 == 0)
        for part, changes in parts.heard(is_zero, is_added=is_change | is_reset):
            own = np.flatnonzero(notes.track == part)
            # Before any change it is heard.
            times_heard = np.cumsum(np.append(True, ~is_zero[changes]))
            at_start = seconds[changes].searchsorted(notes.start[own], "right")
            at_end = np.maximum(seconds[changes].searchsorted(notes.end[own], "left"), at_start)
            starts_silent = np.append(False, is_zero[changes])[at_start]
            is_silent[own] |= starts_silent & (times_heard[at_end] == times_heard[at_start])
    return is_silent

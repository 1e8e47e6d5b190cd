"""`notes_ties_bends`: each instrument's pitch bend has tokens, in steps of 10 cents."""

import numpy as np

from mt3_events.notes.columns import Notes
from mt3_events.tokens.event_encodings import EventEncoding, EventType, register_encoding

_CENTS_A_STEP = 10
_MOST_STEPS = 240  # Two octaves, the widest range of General MIDI's players.


def _prepare(notes: Notes) -> Notes:
    bends = notes.events.of_type("bend")
    steps = np.clip(np.rint(bends.value / _CENTS_A_STEP), -_MOST_STEPS, _MOST_STEPS)
    return notes.replace(events=bends.replace(value=steps))


def _finish(notes: Notes) -> Notes:
    return notes.replace(events=notes.events.replace(value=notes.events.value * _CENTS_A_STEP))


NAME = register_encoding(
    EventEncoding(
        "notes_ties_bends",
        [EventType("bend", -_MOST_STEPS, _MOST_STEPS, rest=0, per_program=True)],
        prepare=_prepare,
        finish=_finish,
    )
)

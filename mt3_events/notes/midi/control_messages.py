"""Writes the events that MIDI has messages for: pedals and bends."""

from collections.abc import Iterator

import numpy as np

from mt3_events.notes.events import BEND, NO_INSTRUMENT, PEDALS, Events
from mt3_events.notes.midi import messages as midi

_CENTRE = 8192
_USUAL_RANGE = 2
_WIDE_RANGE = 24


def of_channel(
    events: Events, track: int, program: int, channel: int, ticks_per_second: int
) -> Iterator[tuple[int, bytes]]:
    """Yields the tick and the message of each event that belongs to a channel's instrument."""
    is_own = np.isin(events.track, (track, NO_INSTRUMENT))
    is_own &= np.isin(events.program, (program, NO_INSTRUMENT))
    own = events[is_own].of_type(BEND, *PEDALS)
    control = midi.CONTROL_CHANGE | channel

    widest = np.abs(own.value[own.type == BEND]).max(initial=0) / 100
    bend_range = _USUAL_RANGE if widest <= _USUAL_RANGE else _WIDE_RANGE
    if bend_range != _USUAL_RANGE:
        # Select RPN 0, set its semitones and cents, and deselect it.
        for setting in (101, 0), (100, 0), (6, bend_range), (38, 0), (101, 127), (100, 127):
            yield 0, bytes([control, *setting])

    for time, name, value in zip(own.time.tolist(), own.type, own.value.tolist(), strict=True):
        tick = round(time * ticks_per_second)
        if name == BEND:
            wheel = min(max(round(_CENTRE * (1 + value / 100 / bend_range)), 0), 2 * _CENTRE - 1)
            yield tick, bytes([midi.PITCH_BEND | channel, wheel % 128, wheel // 128])
        else:
            yield tick, bytes([control, PEDALS[name], min(max(round(value), 0), 127)])

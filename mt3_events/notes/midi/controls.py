"""Reads a file's pedals, bends and key releases as events."""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import LATEST_TIME, Notes
from mt3_events.notes.events import BEND, KEY_RELEASE, PEDALS, Events
from mt3_events.notes.midi import bends, note_ends
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.midi.track_parts import Parts
from mt3_events.notes.sustain import PEDAL_DOWN


def events_of(
    notes: Notes, key_ends: np.ndarray, messages: midi.Messages, parts: Parts, seconds: np.ndarray
) -> Events:
    """Returns the events of the pitched parts. The `track` of a note must be its part's number."""
    held = np.flatnonzero(key_ends < notes.end)
    found = [
        Events(
            key_ends[held],
            KEY_RELEASE,
            notes.pitch[held],
            "",
            notes.program[held],
            notes.track[held],
        )
    ]
    for name, controller in PEDALS.items():
        is_pedal = messages.controller == controller
        for part, moves in parts.heard(is_pedal, is_added=messages.resets_controllers):
            values = messages.data2 * is_pedal
            moves = note_ends.with_presses_last(messages, moves, values[moves] >= PEDAL_DOWN)
            found.append(_changes(name, notes, part, seconds[moves], values[moves]))
    for part, times, semitones in bends.curves(messages, parts, seconds):
        found.append(_changes(BEND, notes, part, times[1:], np.round(100 * semitones[1:], 1)))
    return Events.joined(found)


def _changes(name: str, notes: Notes, part: int, times: np.ndarray, values: np.ndarray) -> Events:
    """Returns the values that differ from the last, each with the program of the note then."""
    own = np.flatnonzero((notes.track == part) & ~notes.is_drum)
    own = own[np.argsort(notes.start[own], kind="stable")]
    is_change = array_runs.opens_run(np.append(0, values))[1:] & (times <= LATEST_TIME)
    is_change &= len(own) > 0
    latest = np.maximum(notes.start[own].searchsorted(times[is_change], "right") - 1, 0)
    return Events(times[is_change], name, values[is_change], "", notes.program[own[latest]], part)

"""Moves the ends of notes as the sustain pedal and the channel-mode messages ask.

In this file, the `track` of a note is the number of its part. Of the channel-mode messages, only
"local control" (122) has no effect, since it concerns an instrument's own keys.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import LATEST_TIME, Notes
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.midi.track_parts import Parts
from mt3_events.notes.sustain import PEDAL_CONTROL, PEDAL_DOWN, apply_sustain

_ALL_SOUND_OFF = 120
_ALL_NOTES_OFF = 123  # The controllers above it change the mode, and also release all notes.
_MONO_ON = 126
_POLY_ON = 127


def released(
    messages: midi.Messages, parts: Parts, seconds: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """Returns `end`, with notes released where a message releases all notes of their channel."""
    releases = (messages.controller >= _ALL_NOTES_OFF) | (messages.controller == _ALL_SOUND_OFF)
    end = end.copy()
    for part, stops in parts.heard(releases):
        _cut(start, end, np.flatnonzero(parts.of_note == part), seconds[stops])
    return end


def with_pedal(notes: Notes, messages: midi.Messages, parts: Parts, seconds: np.ndarray) -> Notes:
    """Lengthens each part's notes by the sustain pedal of its channel."""
    is_pedal = messages.controller == PEDAL_CONTROL
    if not is_pedal.any():
        return notes
    is_down = is_pedal & (messages.data2 >= PEDAL_DOWN)
    moves_by_part = {
        part: with_presses_last(messages, moves, is_down[moves])
        for part, moves in parts.heard(is_pedal, is_added=messages.resets_controllers)
    }
    if not moves_by_part:
        return notes
    moves = np.concatenate(list(moves_by_part.values()))
    move_counts = [len(part_moves) for part_moves in moves_by_part.values()]
    return apply_sustain(
        notes,
        # Capped at what `Notes` can hold, so that the reader refuses a late move for its length.
        times=np.minimum(seconds[moves], LATEST_TIME),
        down=is_down[moves],
        track=np.repeat(list(moves_by_part), move_counts),
    )


def silenced(notes: Notes, messages: midi.Messages, parts: Parts, seconds: np.ndarray) -> Notes:
    """Ends the notes that no pedal can hold: at "all sound off", and at the next in mono mode."""
    is_silence = messages.controller == _ALL_SOUND_OFF
    is_mono = messages.controller == _MONO_ON
    if not (is_silence.any() or is_mono.any()):
        return notes

    end = notes.end.copy()
    for part, stops in parts.heard(is_silence):
        _cut(notes.start, end, np.flatnonzero(notes.track == part), seconds[stops])

    ends_mono = (messages.controller == _POLY_ON) | (messages.type == midi.RESET)
    for part, changes in parts.heard(is_mono, is_added=ends_mono):
        on_channel = parts.destinations[notes.track] == parts.destinations[part]
        onsets = np.sort(notes.start[on_channel & ~notes.is_drum])
        changes_so_far = np.searchsorted(seconds[changes], onsets, "right")
        is_mono_after = np.append(False, is_mono[changes])  # Before any change it is not.
        mono_onsets = onsets[is_mono_after[changes_so_far]]
        _cut(notes.start, end, np.flatnonzero(notes.track == part), mono_onsets)
    return notes.replace(end=end)


def _cut(start: np.ndarray, end: np.ndarray, chosen: np.ndarray, stops: np.ndarray) -> None:
    """Changes `end` in place, so that each chosen note ends by the first stop after its onset."""
    next_stop = np.append(stops, np.inf)[stops.searchsorted(start[chosen], "right")]
    end[chosen] = np.minimum(end[chosen], next_stop)


def with_presses_last(messages: midi.Messages, moves: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Orders the moves on each tick so that the pedal stays down if any track leaves it down.

    Tracks play side by side, so the pedal-up that one sends to set itself up must not undo
    another's press only because it stands later in the file.
    """
    track = messages.track[moves]
    if track.min() == track.max():
        return moves
    tick = messages.tick[moves]
    # A turn is what one track sends on one tick.
    opens_turn = array_runs.opens_run(tick) | array_runs.opens_run(track)
    turn = np.cumsum(opens_turn) - 1
    turn_ends_down = down[array_runs.closes_run(turn)]
    return moves[np.lexsort((turn_ends_down[turn], tick))]

"""Counts the notes that a pitch bend takes nearer to another pitch than to their own."""

from collections.abc import Iterator

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi import channels
from mt3_events.notes.midi import messages as midi
from mt3_events.notes.midi.track_parts import Parts

_CENTRE = 8192  # Of a bend's 14 bits.
_HALF_A_SEMITONE = 0.5


def count_bent(notes: Notes, messages: midi.Messages, parts: Parts, seconds: np.ndarray) -> int:
    """Returns how many pitched notes are bent past half a semitone at some time while they sound.

    The `track` of a note must be the number of its part.
    """
    count = 0
    for part, times, semitones in curves(messages, parts, seconds):
        chosen = (notes.track == part) & ~notes.is_drum
        is_bent = np.abs(semitones) > _HALF_A_SEMITONE
        count += _count_meeting(notes.start[chosen], notes.end[chosen], times, is_bent)
    return count


def curves(
    messages: midi.Messages, parts: Parts, seconds: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yields each part that bends, times from minus infinity on, and the semitones from each."""
    is_bend = messages.type == midi.PITCH_BEND
    bends = np.flatnonzero(is_bend)
    values = messages.data2[bends] * 128 + messages.data1[bends] - _CENTRE
    if not values.any():
        return

    # What each message sets the wheel and its range to. NaN leaves them as they are.
    wheel = np.where(messages.resets_controllers, 0.0, np.nan)
    wheel[bends] = values / _CENTRE
    bend_range = channels.bend_ranges(messages)
    is_off_centre = is_bend & (wheel != 0)
    is_change = ~(np.isnan(wheel) & np.isnan(bend_range))

    for part, changes in parts.heard(is_off_centre, is_added=is_change):
        semitones = _held(0, wheel[changes]) * _held(channels.USUAL_BEND_RANGE, bend_range[changes])
        times = np.append(-np.inf, seconds[changes])
        lasts = array_runs.closes_run(times)
        yield part, times[lasts], semitones[lasts]


def _held(first: float, settings: np.ndarray) -> np.ndarray:
    """Returns `first`, and then the value after each setting, of which NaN changes nothing."""
    values = np.append(first, settings)
    positions = np.where(np.isnan(values), 0, np.arange(len(values)))
    return values[np.maximum.accumulate(positions)]


def _count_meeting(
    start: np.ndarray, end: np.ndarray, times: np.ndarray, is_bent: np.ndarray
) -> int:
    """Counts the notes that sound in a bent stretch. Stretch i runs from `times[i]` to the next."""
    first = times.searchsorted(start, "right") - 1
    last = times.searchsorted(end, "left") - 1
    bent_so_far = np.cumsum(is_bent)
    return int(np.count_nonzero(is_bent[first] | (bent_so_far[last] > bent_so_far[first])))

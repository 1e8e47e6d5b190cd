"""Resolves notes of one pitch that sound at the same time.

Tokens name a note by its program and pitch alone, so two such notes cannot sound at once.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes import groupings
from mt3_events.notes.columns import NUM_PITCHES, NUM_PROGRAMS, Notes

# Just under 1 ms, so that rounding cannot merge onsets that are exactly 1 ms apart.
_DOUBLE_SECONDS = 1e-3 - 1e-9


def voice_keys(notes: Notes, grouping: groupings.GroupingLike = "full") -> np.ndarray:
    """Returns int16 [notes]: a key that is equal for notes of one pitch and grouped program.

    Drum kits are not grouped, and their keys come after those of all pitched notes.
    """
    grouped_program = groupings.program_map(grouping)[notes.program]
    instrument = np.where(notes.is_drum, notes.program + NUM_PROGRAMS, grouped_program)
    return (instrument * NUM_PITCHES + notes.pitch).astype(np.int16)


def next_onsets(notes: Notes, keys: np.ndarray) -> np.ndarray:
    """Returns, for each note, the onset of the next note with its key, or infinity.

    Of notes that start together, the longer counts as the later.
    """
    order = np.lexsort((notes.end, notes.start, keys))
    onsets = np.empty(len(notes))
    onsets[order] = array_runs.next_in_run(notes.start[order], keys[order])
    return onsets


def trim_overlaps(notes: Notes, grouping: groupings.GroupingLike = "full") -> Notes:
    """Ends each note no later than the next note of its pitch and program starts.

    Of such notes that start together, only the longest is kept.

    Args:
        notes: The notes to trim, in any order.
        grouping: Which programs count as one: "full" (each is its own), "midi_class", "slakh" or
            "flat" (all are one). It may also be a mapping from program to group, a list of 128
            groups, or the path of a table with the columns `program` and `group`.

    Returns:
        The trimmed notes, in the same order and with the same programs.

    Raises:
        InputError: The grouping is unknown or not valid.

    Example:
        >>> import mt3_events as me
        >>> notes = me.Notes(start=[0.0, 0.5], end=[1.0, 1.5], pitch=60, program=[0, 1])
        >>> me.trim_overlaps(notes).end.tolist()
        [1.0, 1.5]
        >>> me.trim_overlaps(notes, "midi_class").end.tolist()  # Both programs are pianos.
        [0.5, 1.5]
    """
    next_start = next_onsets(notes, voice_keys(notes, grouping))
    trimmed = notes.replace(end=np.minimum(notes.end, next_start))
    return trimmed[next_start > notes.start]


def merge_doubles(notes: Notes) -> Notes:
    """Makes one note of notes of one pitch and program that start under 1 ms apart.

    That note has their first onset, their last offset and their highest velocity. The order of the
    notes may change.
    """
    keys = voice_keys(notes)
    order = np.lexsort((notes.start, keys))
    # In this order, a double comes right after the note that it repeats.
    is_original = array_runs.opens_run(keys[order])
    is_original[1:] |= np.diff(notes.start[order]) >= _DOUBLE_SECONDS
    if is_original.all():
        return notes
    originals = np.flatnonzero(is_original)
    return notes[order[originals]].replace(
        end=np.maximum.reduceat(notes.end[order], originals),
        velocity=np.maximum.reduceat(notes.velocity[order], originals),
    )

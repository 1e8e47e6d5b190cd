"""Notes of one pitch that collide.

Tokens name a note by its program and pitch alone, so two such notes cannot sound at once.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes import groupings
from mt3_events.notes.columns import Notes

# Just under 1 ms, so that rounding cannot merge onsets that are exactly 1 ms apart.
_DOUBLE_SECONDS = 1e-3 - 1e-9


def voice_keys(notes: Notes, grouping: groupings.GroupingLike = "full") -> np.ndarray:
    """Numbers the notes so that those that tokens cannot tell apart are equal."""
    program = np.where(
        notes.is_drum, notes.program + 128, groupings.program_map(grouping)[notes.program]
    )
    return (program * 128 + notes.pitch).astype(np.int16)


def next_onsets(notes: Notes, keys: np.ndarray) -> np.ndarray:
    """Returns when the next note of each one's key starts. On one onset, longer notes are later."""
    order = np.lexsort((notes.end, notes.start, keys))
    onsets = np.empty(len(notes))
    onsets[order] = array_runs.next_in_run(notes.start[order], keys[order])
    return onsets


def trim_overlaps(notes: Notes, grouping: groupings.GroupingLike = "full") -> Notes:
    """Ends each note where the next of its pitch and program starts.

    Of such notes that start together, the longest stays. The order and the programs are unchanged.

    Args:
        notes: The notes to trim.
        grouping: Programs of one group count as one program.
    """
    next_start = next_onsets(notes, voice_keys(notes, grouping))
    return notes.replace(end=np.minimum(notes.end, next_start))[next_start > notes.start]


def merge_doubles(notes: Notes) -> Notes:
    """Makes one note of those of a pitch and program that start under 1 ms apart.

    It has the first onset, the last offset and the highest velocity.
    """
    keys = voice_keys(notes)
    order = np.lexsort((notes.start, keys))
    distinct = array_runs.opens_run(keys[order])
    distinct[1:] |= np.diff(notes.start[order]) >= _DOUBLE_SECONDS
    if distinct.all():
        return notes
    first = np.flatnonzero(distinct)
    return notes[order[first]].replace(
        end=np.maximum.reduceat(notes.end[order], first),
        velocity=np.maximum.reduceat(notes.velocity[order], first),
    )

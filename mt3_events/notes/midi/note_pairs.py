"""Pairs each note-on with the message that ends its note.

A key is one pitch on one channel of one track. A note-off ends the oldest open note of its key.
Where a key has too few note-offs for that, each of them ends all its open notes. A note that no
note-off follows lasts to the end of its track, and such a drum hit has no length.
"""

import dataclasses

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import NUM_PITCHES
from mt3_events.notes.midi import messages as midi

_NO_EVENT = -1


@dataclasses.dataclass(frozen=True)
class _NoteEvents:
    """A file's note-ons and note-offs, sorted by key, and in file order within a key.

    Attributes:
        message: The index of each event among the file's messages.
        is_on: Whether it starts a note.
        opens_key: Whether it is the first event of its key.
        key: The number of its key: 0, 1, 2 and so on.
    """

    message: np.ndarray
    is_on: np.ndarray
    opens_key: np.ndarray
    key: np.ndarray


def pair_notes(messages: midi.Messages) -> tuple[np.ndarray, np.ndarray]:
    """Returns two arrays [notes]: the indices of the messages that start and end each note.

    The notes that are never released have no end yet. `end_unreleased` gives them one.
    """
    events = _note_events(messages)
    ends_a_note, has_enough_offs = _count_open_notes(events)

    # Where every note gets a note-off of its own, a key's nth note goes with the nth such note-off.
    end_message = np.empty(len(events.message), np.int64)
    end_message[events.is_on & has_enough_offs] = events.message[ends_a_note & has_enough_offs]

    unpaired = np.flatnonzero(events.is_on & ~has_enough_offs)
    if len(unpaired):
        end_message[unpaired] = _ends_of_unpaired(messages, events, unpaired)
    return events.message[events.is_on], end_message[events.is_on]


def end_unreleased(
    messages: midi.Messages, note_ons: np.ndarray, note_offs: np.ndarray, is_drum: np.ndarray
) -> None:
    """Changes `note_offs` in place, so that the notes that are never released also have an end."""
    unreleased = np.flatnonzero(note_offs == _NO_EVENT)
    starts = note_ons[unreleased]
    last_of_track = messages.track.searchsorted(messages.track[starts], "right") - 1
    note_offs[unreleased] = np.where(is_drum[unreleased], starts, last_of_track)


def _note_events(messages: midi.Messages) -> _NoteEvents:
    """Picks out the note-ons and note-offs, and sorts them by key."""
    indices = np.flatnonzero((messages.type == midi.NOTE_ON) | (messages.type == midi.NOTE_OFF))
    keys = messages.part[indices] * NUM_PITCHES + messages.data1[indices]
    # NumPy sorts integers of up to 16 bits in linear time.
    narrow_keys = keys.astype(np.min_scalar_type(keys.max(initial=0)))
    order = np.argsort(narrow_keys, kind="stable")
    indices = indices[order]
    opens_key = array_runs.opens_run(keys[order])
    return _NoteEvents(
        message=indices,
        is_on=messages.starts_note[indices],
        opens_key=opens_key,
        key=np.cumsum(opens_key) - 1,
    )


def _count_open_notes(events: _NoteEvents) -> tuple[np.ndarray, np.ndarray]:
    """Returns whether each event ends a note, and whether its key ends with no note open.

    The balance is the number of note-ons less note-offs so far, and the open notes are as many as
    the balance is above its lowest value so far. So a note-off that takes it to a new low has no
    note to end.
    """
    change = np.where(events.is_on, 1, -1)
    # Each key starts below all earlier balances, so that one running minimum serves all keys.
    drop = len(change) + 1
    balance = np.cumsum(np.where(events.opens_key, change - drop, change))
    lowest_before = np.minimum.accumulate(balance - change)

    ends_a_note = ~events.is_on & (balance >= lowest_before)
    leaves_none_open = balance <= lowest_before
    key_ends_with_none_open = leaves_none_open[array_runs.closes_run(events.key)]
    return ends_a_note, key_ends_with_none_open[events.key]


def _ends_of_unpaired(
    messages: midi.Messages, events: _NoteEvents, note_ons: np.ndarray
) -> np.ndarray:
    """Returns the message that ends each of `note_ons`, whose keys have too few note-offs.

    That is the first note-off of the key on a later tick, or else `_NO_EVENT`.
    """
    # One number that rises with the key and then the tick, so that one search serves all keys.
    _, tick_rank = np.unique(messages.tick[events.message], return_inverse=True)
    key_and_tick = events.key * len(events.message) + tick_rank
    note_offs = np.flatnonzero(~events.is_on)
    offs_so_far = np.searchsorted(key_and_tick[note_offs], key_and_tick[note_ons], "right")
    next_off = np.append(note_offs, _NO_EVENT)[offs_so_far]
    is_released = (next_off != _NO_EVENT) & (events.key[next_off] == events.key[note_ons])
    return np.where(is_released, events.message[next_off], _NO_EVENT)

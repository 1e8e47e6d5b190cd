"""Digests that say when two pieces are equal."""

import hashlib

import numpy as np

from mt3_events.notes.columns import Notes

# Times are cut to 10 ms at an offset on which no tick falls, so that a file saved with another
# resolution, whose seconds differ in the last bit, has the same digest.
_OFFSET = 0.4142


def digest(*parts: bytes | np.ndarray) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return hashed.hexdigest()[:32]


def music_digest(notes: Notes) -> str:
    """Equal for the same pitches at the same onsets, whatever plays them and how."""
    return digest(np.unique(_ticks(notes.start) * 256 + notes.is_drum * 128 + notes.pitch))


def label_digest(notes: Notes) -> str:
    """Equal for notes that differ only in their order and their tracks."""
    columns = [_ticks(notes.start), _ticks(notes.end), notes.pitch, notes.velocity, notes.program]
    table = np.stack([*columns, notes.is_drum])
    return digest(table[:, np.lexsort(table)])


def _ticks(seconds: np.ndarray) -> np.ndarray:
    return np.floor(seconds * 100 + _OFFSET).astype("<i8")

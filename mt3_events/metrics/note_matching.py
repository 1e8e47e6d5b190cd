"""mir_eval's note matching, in time that grows with the number of notes and not its square."""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import Notes
from mt3_events.tokens.encodings import MIN_SECONDS

TOLERANCE = 0.05
_OFFSET_RATIO = 0.2
_VELOCITY_TOLERANCE = 0.1
_ROUNDING = 1e-3  # mir_eval rounds distances before it compares them.
_CHUNK = 128


def match(
    reference: Notes, estimate: Notes, offsets: bool, tolerance: float = TOLERANCE
) -> np.ndarray:
    """Returns the rows of matched notes, as [matches, 2]. Programs and drums are not looked at.

    Sorted by pitch and onset, the notes of both fall into islands between which no match is
    possible. mir_eval gets a few islands at a time, with a pitch that stands for the island.
    """
    import mir_eval  # Takes a second.

    if not (len(reference) and len(estimate)):
        return np.empty((0, 2), np.int64)
    start, end, pitch = (
        np.append(getattr(reference, name), getattr(estimate, name))
        for name in ("start", "end", "pitch")
    )
    intervals = np.stack([start, np.maximum(end, start + MIN_SECONDS)], axis=1)
    order = np.lexsort((start, pitch))
    apart = np.diff(start[order], prepend=0) > tolerance + _ROUNDING
    opens = array_runs.opens_run(pitch[order]) | apart
    island = np.cumsum(opens) - 1
    hertz = np.empty(len(start))
    hertz[order] = 2.0 ** (island % _CHUNK)
    found = [np.empty((0, 2), np.int64)]
    for chunk in array_runs.groups(np.flatnonzero(opens)[island] // _CHUNK)[1]:
        # In their given order, on which the choice between equally large matchings depends.
        rows = np.sort(order[chunk])
        ref, est = rows[rows < len(reference)], rows[rows >= len(reference)]
        if not (len(ref) and len(est)):
            continue
        pairs = mir_eval.transcription.match_notes(
            *(intervals[ref], hertz[ref], intervals[est], hertz[est]),
            onset_tolerance=tolerance,
            offset_ratio=_OFFSET_RATIO if offsets else None,
            offset_min_tolerance=tolerance,
        )
        at = np.array(pairs, np.int64).reshape(-1, 2)
        found.append(np.stack([ref[at[:, 0]], est[at[:, 1]] - len(reference)], axis=1))
    matches = np.concatenate(found)
    return matches[np.argsort(matches[:, 0])]


def with_velocity(reference: Notes, estimate: Notes, matches: np.ndarray) -> np.ndarray:
    """Keeps the matches whose velocities agree after one linear fit, as mir_eval defines it."""
    if not len(matches):
        return matches
    low, high = reference.velocity.min(), reference.velocity.max()
    wanted = (reference.velocity[matches[:, 0]] - low) / max(high - low, 1)
    given = estimate.velocity[matches[:, 1]]
    slope, intercept = np.linalg.lstsq(np.stack([given, np.ones(len(given))], axis=1), wanted)[0]
    return matches[np.abs(slope * given + intercept - wanted) < _VELOCITY_TOLERANCE]

"""mir_eval's note matching, in time that grows with the number of notes and not its square.

Sorted by pitch and onset, the notes of the reference and the estimate together fall into islands:
notes of one pitch with no gap between onsets above the tolerance. No match can join two islands,
so mir_eval is given a batch of islands at a time.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import Notes
from mt3_events.tokens.encodings import MIN_SECONDS

TOLERANCE = 0.05  # Seconds.
_OFFSET_RATIO = 0.2  # An offset may also be wrong by this share of the reference note's length.
_VELOCITY_TOLERANCE = 0.1  # A share of the range of the reference's velocities.
_ROUNDING_SECONDS = 1e-3  # mir_eval rounds distances before it compares them.
_BATCH_NOTES = 128


def match(
    reference: Notes, estimate: Notes, offsets: bool, tolerance: float = TOLERANCE
) -> np.ndarray:
    """Pairs as many notes as possible, one to one. Programs and drums are not looked at.

    Args:
        reference: The true notes.
        estimate: The transcribed notes.
        offsets: Whether offsets must agree too, and not only pitches and onsets.
        tolerance: By how many seconds onsets, and the offsets of short notes, may differ.

    Returns:
        int64 [matches, 2]: the index of a reference note and of its estimate, sorted by the first.
    """
    import mir_eval  # Takes a second.

    no_matches = np.empty((0, 2), np.int64)
    if len(reference) == 0 or len(estimate) == 0:
        return no_matches

    # These hold the reference's notes and then the estimate's.
    start = np.append(reference.start, estimate.start)
    end = np.append(reference.end, estimate.end)
    pitch = np.append(reference.pitch, estimate.pitch)
    # mir_eval refuses notes of no length.
    intervals = np.stack([start, np.maximum(end, start + MIN_SECONDS)], axis=1)
    batches, hertz = _batches_of_islands(start, pitch, tolerance)

    batch_matches = [no_matches]
    for batch in batches:
        in_reference = batch[batch < len(reference)]
        in_estimate = batch[batch >= len(reference)]
        if len(in_reference) == 0 or len(in_estimate) == 0:
            continue
        pairs = mir_eval.transcription.match_notes(
            ref_intervals=intervals[in_reference],
            ref_pitches=hertz[in_reference],
            est_intervals=intervals[in_estimate],
            est_pitches=hertz[in_estimate],
            onset_tolerance=tolerance,
            offset_ratio=_OFFSET_RATIO if offsets else None,
            offset_min_tolerance=tolerance,
        )
        reference_places, estimate_places = np.array(pairs, np.int64).reshape(-1, 2).T
        reference_notes = in_reference[reference_places]
        estimate_notes = in_estimate[estimate_places] - len(reference)
        batch_matches.append(np.stack([reference_notes, estimate_notes], axis=1))
    matches = np.concatenate(batch_matches)
    return matches[np.argsort(matches[:, 0])]


def with_velocity(reference: Notes, estimate: Notes, matches: np.ndarray) -> np.ndarray:
    """Keeps those of `matches` whose velocities agree, as mir_eval defines it.

    The reference's velocities are scaled to run from 0 to 1, and one straight line is fitted from
    the estimate's velocities to them. A match stays if the line misses it by less than 0.1.
    """
    if len(matches) == 0:
        return matches
    reference_notes, estimate_notes = matches.T
    lowest = reference.velocity.min()
    velocity_range = max(reference.velocity.max() - lowest, 1)
    target = (reference.velocity[reference_notes] - lowest) / velocity_range
    estimated = estimate.velocity[estimate_notes]

    design_matrix = np.stack([estimated, np.ones(len(estimated))], axis=1)
    slope, intercept = np.linalg.lstsq(design_matrix, target)[0]
    error = np.abs(slope * estimated + intercept - target)
    return matches[error < _VELOCITY_TOLERANCE]


def _batches_of_islands(
    start: np.ndarray, pitch: np.ndarray, tolerance: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """Returns the indices of the notes in each batch, and a made-up frequency for every note.

    The islands of a batch get frequencies an octave apart, so mir_eval matches only within each.
    """
    order = np.lexsort((start, pitch))
    follows_gap = np.diff(start[order], prepend=0) > tolerance + _ROUNDING_SECONDS
    opens_island = array_runs.opens_run(pitch[order]) | follows_gap
    island = np.cumsum(opens_island) - 1

    # A batch takes the islands that open within one stretch of `_BATCH_NOTES` notes, so it has at
    # most that many islands.
    island_starts = np.flatnonzero(opens_island)
    _, batch_slices = array_runs.groups(island_starts[island] // _BATCH_NOTES)
    # Back in the caller's order, on which the choice between equally large matchings depends.
    batches = [np.sort(order[batch_slice]) for batch_slice in batch_slices]

    hertz = np.empty(len(start))
    hertz[order] = 2.0 ** (island % _BATCH_NOTES)
    return batches, hertz

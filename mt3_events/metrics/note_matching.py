"""mir_eval's note matching, in time and memory that grow with the notes and not their square.

mir_eval compares every note with every other. Here a note is compared only with those of its pitch
that start near it, by the same arithmetic.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.metrics.largest_matching import largest_matching
from mt3_events.notes.columns import LATEST_TIME, Notes
from mt3_events.tokens.encodings import MIN_SECONDS

TOLERANCE = 0.05  # Seconds.
_OFFSET_RATIO = 0.2  # An offset may also be wrong by this share of the reference note's length.
_VELOCITY_TOLERANCE = 0.1  # A share of the range of the reference's velocities.
_DECIMALS = 4  # mir_eval rounds distances before it compares them.
_ROUNDING_SECONDS = 1e-3  # More than that rounding can take away.
_BATCH_NOTES = 4096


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
        [matches, 2]: the index of a reference note and of its estimate, sorted by the first.
    """
    places = on_one_line(reference.pitch, reference.start)
    estimate_places = on_one_line(estimate.pitch, estimate.start)
    order = np.argsort(estimate_places)
    reach = tolerance + _ROUNDING_SECONDS
    first = np.searchsorted(estimate_places[order], places - reach)
    stop = np.searchsorted(estimate_places[order], places + reach)

    reference_ends = _ends(reference)
    estimate_ends = _ends(estimate)
    offset_tolerances = np.maximum(_OFFSET_RATIO * (reference_ends - reference.start), tolerance)
    candidates = [np.empty((0, 2), np.int32)]
    for batch_start in range(0, len(reference), _BATCH_NOTES):
        batch = slice(batch_start, batch_start + _BATCH_NOTES)
        in_batch, ranks = array_runs.ranges(first[batch], stop[batch])
        true = batch_start + in_batch
        estimated = order[ranks]
        agrees = _distance(reference.start[true], estimate.start[estimated]) <= tolerance
        if offsets:
            offset_distances = _distance(reference_ends[true], estimate_ends[estimated])
            agrees &= offset_distances <= offset_tolerances[true]
        candidates.append(np.stack([true[agrees], estimated[agrees]], axis=1, dtype=np.int32))
    return largest_matching(np.concatenate(candidates))


def ends_agree(reference: Notes, estimate: Notes) -> np.ndarray:
    """Marks the pairs, of notes in one order, whose offsets `match` would accept."""
    tolerances = np.maximum(_OFFSET_RATIO * (_ends(reference) - reference.start), TOLERANCE)
    return _distance(_ends(reference), _ends(estimate)) <= tolerances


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


def on_one_line(pitches: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Returns times on one line, on which the pitches lie one after another and far apart."""
    return pitches * (2.0 * LATEST_TIME) + times


def _ends(notes: Notes) -> np.ndarray:
    """Returns the offsets. Notes of no length, which mir_eval refuses, are given the least."""
    return np.maximum(notes.end, notes.start + MIN_SECONDS)


def _distance(times: np.ndarray, other_times: np.ndarray) -> np.ndarray:
    return np.round(np.abs(times - other_times), _DECIMALS)

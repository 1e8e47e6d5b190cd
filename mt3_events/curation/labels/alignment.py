"""Finds where a piece's labels fit its audio best: at which lag, speed and transposition.

Music repeats itself, so many alignments fit nearly as well as the true one. The simplest is
therefore taken unless another is clearly better.
"""

import dataclasses

import numpy as np

from mt3_events.curation.labels.alignment_scores import Alignment, AlignmentScorer
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE

# Labels this near to the onsets that are heard are on time.
ON_TIME_SECONDS = 0.038
_LEAST_DRIFT_SECONDS = 0.06  # From the first note to the last.

_FRAME_SECONDS = 1 / FRAME_RATE
_NEAR_SECONDS = 2.5  # Lags that are tried together with every shift.
_FAR_SECONDS = 30
_SCALES = (0.89, 1.125)
_SHIFTS = range(-12, 13)
_MOST_NOTES = 400
_MOST_NOTES_ON_PLANE = 100  # For every lag at every scale.

# How many times better an alignment must fit than a simpler one.
_MARGIN = 1.04
_WIDE_MARGIN = 1.15
# Drum labels stay where they have this much evidence, and this share of the best lag's.
CLEAR_HITS = 1.0
_SHARE_FOR_HITS = 0.4
_SHORTEST_BEAT_SECONDS = 0.2


def align(scorer: AlignmentScorer) -> Alignment:
    """Returns the alignment of the scorer's notes. Its shift may be out by octaves."""
    scorer = scorer.thinned(_MOST_NOTES)
    shifts = _only(0) if scorer.notes.is_drum.all() else _SHIFTS
    best = _centred(scorer, Alignment())
    near = _best_lag(scorer, _NEAR_SECONDS, shifts)
    if scorer.notes.is_drum.all() and _lie_on_hits(scorer, best, near):
        return best
    best = _better(scorer, best, near, _MARGIN)
    best = _better(scorer, best, _best_drift(scorer, shifts), _MARGIN)
    if is_on_time(best):
        return best

    # These searches are large, so they try only the labelled key and the best so far.
    for shift in sorted({0, best.shift}, key=abs):
        best = _better(scorer, best, _best_lag(scorer, _FAR_SECONDS, _only(shift)), _WIDE_MARGIN)
        best = _better(scorer, best, _best_lag_and_drift(scorer, _only(shift)), _WIDE_MARGIN)
    return best


def is_on_time(alignment: Alignment) -> bool:
    """Returns whether an alignment leaves the labels' times as they are."""
    return alignment.scale == 1 and abs(alignment.lag) <= ON_TIME_SECONDS


def _lie_on_hits(scorer: AlignmentScorer, given: Alignment, best: Alignment) -> bool:
    """Drums repeat, and a band's other attacks can make them fit better a whole beat away."""
    evidence = scorer.mean(given)
    is_heard = evidence >= max(CLEAR_HITS, _SHARE_FOR_HITS * scorer.mean(best))
    beat_away = abs(best.lag) > _SHORTEST_BEAT_SECONDS
    return is_on_time(given) and is_heard and beat_away


def _better(
    scorer: AlignmentScorer, simple: Alignment, other: Alignment | None, margin: float
) -> Alignment:
    if other is not None and scorer.mean(other) > margin * max(scorer.mean(simple), 0):
        return other
    return simple


def _best_lag(scorer: AlignmentScorer, most_seconds: float, shifts: range) -> Alignment:
    lags = _steps(most_seconds, _FRAME_SECONDS)
    return _centred(scorer, _best(scorer, lags, np.ones(1), shifts))


def _best_drift(scorer: AlignmentScorer, shifts: range) -> Alignment | None:
    """Searches the speeds of labels that start on time, as with a wrong sample rate or tempo."""
    coarse = _best(scorer, np.zeros(1), _scales(scorer, _FRAME_SECONDS), shifts)
    drift = _straightened(scorer, coarse, may_lag=False)
    return drift if _drifts(scorer, drift) else None


def _best_lag_and_drift(scorer: AlignmentScorer, shifts: range) -> Alignment | None:
    step = 2 * _FRAME_SECONDS
    lags, scales = np.meshgrid(_steps(_NEAR_SECONDS, step), _scales(scorer, 2 * step))
    coarse = _best(scorer.thinned(_MOST_NOTES_ON_PLANE), lags.ravel(), scales.ravel(), shifts)
    drift = _straightened(scorer, coarse, may_lag=True)
    return drift if _drifts(scorer, drift) else None


def _best(
    scorer: AlignmentScorer, lags: np.ndarray, scales: np.ndarray, shifts: range
) -> Alignment:
    lags, scales = np.broadcast_arrays(lags, scales)
    means = scorer.means(lags, scales, shifts)
    timing, shift = np.unravel_index(means.argmax(), means.shape)
    return Alignment(float(lags[timing]), float(scales[timing]), shifts[shift])


def _centred(scorer: AlignmentScorer, alignment: Alignment) -> Alignment:
    """Moves an alignment's lag to the middle of its peak, which lies between frames."""
    lags = alignment.lag + _steps(1.5 * _FRAME_SECONDS, _FRAME_SECONDS / 10)
    means = scorer.means(lags, np.array(alignment.scale), _only(alignment.shift))[:, 0]
    weights = np.maximum(means - np.quantile(means, 0.6), 1e-9)
    return dataclasses.replace(alignment, lag=float(np.average(lags, weights=weights)))


def _straightened(scorer: AlignmentScorer, alignment: Alignment, may_lag: bool) -> Alignment:
    """Moves the start and the end of an alignment a little, each on its own."""
    end = _last_onset(scorer)
    moves = _steps(4 * _FRAME_SECONDS, _FRAME_SECONDS / 4)
    start_moves = moves if may_lag else moves[np.abs(moves) < ON_TIME_SECONDS]
    at_start, at_end = (grid.ravel() for grid in np.meshgrid(start_moves, moves))
    scales = alignment.scale + (at_end - at_start) / end
    return _best(scorer, alignment.lag + at_start, scales, _only(alignment.shift))


def _only(shift: int) -> range:
    return range(shift, shift + 1)


def _drifts(scorer: AlignmentScorer, alignment: Alignment) -> bool:
    return bool(abs(alignment.scale - 1) * np.ptp(scorer.notes.start) > _LEAST_DRIFT_SECONDS)


def _scales(scorer: AlignmentScorer, step_seconds: float) -> np.ndarray:
    """Returns scales between which the last note moves by so many seconds."""
    return np.arange(*_SCALES, step_seconds / _last_onset(scorer))


def _last_onset(scorer: AlignmentScorer) -> float:
    return max(float(scorer.notes.start[-1]), 1.0)


def _steps(most: float, step: float) -> np.ndarray:
    """Returns 0 and the multiples of a step to either side of it, the nearest first."""
    count = round(most / step)
    multiples = np.arange(-count, count + 1)
    return multiples[np.argsort(np.abs(multiples), kind="stable")] * step

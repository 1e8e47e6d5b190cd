"""Finds labels over silence, and music without labels."""

import numpy as np

from mt3_events.base import spans
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE
from mt3_events.notes.columns import Notes

# Levels are in decibels from the piece's loud frames, which are this quantile of all.
_LOUD_QUANTILE = 0.95
_NOTHING = 3e-5  # A magnitude below the last bit of 16-bit audio.

_SILENT_DECIBELS = -50
# A noise floor is louder than that, but so is soft playing, which has onsets.
_FAINT_DECIBELS = -25
_LEAST_SILENT_SECONDS = 2
_LEAST_SILENT_NOTES = 3

_MUSIC_DECIBELS = -20
_RING_SECONDS = 2  # How long a note is heard after its end.
_LEAD_SECONDS = 0.2
_LEAST_UNLABELLED_SECONDS = 3
# Music has clear onsets, where noise, applause and a fading chord have none.
_ONSET_DECIBELS = 7  # The rise of some strong band within `_ONSET_FRAMES`.
_ONSET_FRAMES = 3
_LEAST_ONSETS_A_SECOND = 0.7
_LONGEST_REST_SECONDS = 2


def silent_spans(magnitudes: np.ndarray, notes: Notes) -> np.ndarray:
    """Returns the [spans, 2] seconds in which notes start and nothing is heard."""
    decibels = _decibels(magnitudes)
    is_silent = decibels < _SILENT_DECIBELS
    for first, stop in _long(spans.of_mask(decibels < _FAINT_DECIBELS), _LEAST_SILENT_SECONDS):
        if not _has_onsets(magnitudes[first:stop]):
            is_silent[first:stop] = True

    labelled = []
    for first, stop in _long(spans.of_mask(is_silent), _LEAST_SILENT_SECONDS) / FRAME_RATE:
        lost = notes[(notes.start >= first) & (notes.start < stop - _LEAD_SECONDS)]
        if len(lost) >= _LEAST_SILENT_NOTES:
            labelled.append([lost.start.min(), min(lost.duration, stop)])
    labelled_spans = np.reshape(labelled, (-1, 2))
    return labelled_spans[np.diff(labelled_spans)[:, 0] >= _LEAST_SILENT_SECONDS]


def unlabelled_spans(magnitudes: np.ndarray, notes: Notes) -> np.ndarray:
    """Returns the [spans, 2] seconds in which music is heard and no note is labelled."""
    first = ((notes.start - _LEAD_SECONDS) * FRAME_RATE).astype(np.int64).clip(0, len(magnitudes))
    stop = (notes.end * FRAME_RATE).astype(np.int64).clip(0, len(magnitudes))
    is_loud = _decibels(magnitudes) > _MUSIC_DECIBELS
    ring = _RING_SECONDS * FRAME_RATE

    found: list[list[int]] = []
    for gap_first, gap_stop in spans.complement(spans.union(first, stop), len(magnitudes)):
        sounds = spans.of_mask(is_loud[gap_first:gap_stop]) + gap_first
        passages = spans.union(sounds[:, 0], sounds[:, 1], gap=_LONGEST_REST_SECONDS * FRAME_RATE)
        for start, end in _long(passages, _LEAST_UNLABELLED_SECONDS):
            after_ring = max(start, gap_first + ring) if gap_first else start
            if end - after_ring >= ring / 2 and _has_onsets(magnitudes[after_ring:end]):
                found.append([start, end])
    return np.array(found).reshape(-1, 2) / FRAME_RATE


def _decibels(magnitudes: np.ndarray) -> np.ndarray:
    """Returns each frame's level. Where the whole piece is silent, all are far below 0."""
    levels = np.sqrt(np.einsum("fb,fb->f", magnitudes, magnitudes))
    loud = np.quantile(levels[levels > _NOTHING], _LOUD_QUANTILE) if levels.max() > _NOTHING else 1
    return 20 * np.log10(levels / loud + 1e-9)


def _long(frame_spans: np.ndarray, least_seconds: float) -> np.ndarray:
    return frame_spans[frame_spans[:, 1] - frame_spans[:, 0] >= least_seconds * FRAME_RATE]


def _has_onsets(magnitudes: np.ndarray) -> bool:
    """Returns whether bands often stand far above their usual level, as noise's never do."""
    usual = np.quantile(magnitudes, 0.5, axis=0)
    floor = 0.1 * magnitudes.max() + _NOTHING
    earlier = np.maximum(magnitudes[:-_ONSET_FRAMES], usual) + floor
    rises = (magnitudes[_ONSET_FRAMES:] + floor) / earlier
    is_onset = rises.max(axis=1) > 10 ** (_ONSET_DECIBELS / 20)
    return len(spans.of_mask(is_onset)) >= _LEAST_ONSETS_A_SECOND * len(magnitudes) / FRAME_RATE

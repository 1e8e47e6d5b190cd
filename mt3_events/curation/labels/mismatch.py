"""Decides whether labels, where they fit best, are those of this audio at all."""

import numpy as np

from mt3_events.curation.labels.alignment import CLEAR_HITS, is_on_time
from mt3_events.curation.labels.alignment_scores import Alignment, AlignmentScorer
from mt3_events.curation.labels.onset_evidence import Evidence, drum_registers
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE
from mt3_events.notes.columns import Notes

LEAST_ONSETS = 10  # With fewer, some alignment fits any music.
_ONSETS_A_SECOND = 20  # The notes of a chord are one onset.
_SURE = 3.0  # More evidence counts as this, so that a few lucky notes prove nothing.

# The mean evidence that the best alignment of other music reaches is about
# `_CHANCE + _CHANCE_OF_ONE / sqrt(onsets)`. Labels that fit best just where they lie had no such
# choice, so less will do for them.
_CHANCE = 0.3
_CHANCE_OF_ONE = 4.8
_SHARE_WITHOUT_CHOICE = 0.6

# The share of the audio's rises that drums explain. Another beat at that tempo explains much too,
# but then fits as well a beat earlier or later.
_SURELY_EXPLAINED = 0.38
_LEAST_EXPLAINED = 0.15
_LEAST_LEAD = 1.2  # Over any other lag.
_OTHER_LAGS = np.concatenate([np.arange(-125, -6), np.arange(7, 126)]) / FRAME_RATE

# A stretch does not fit if it has this share of the evidence of the piece's better stretches.
_STRETCH_SECONDS = 10
_LEAST_ONSETS_OF_STRETCH = 20
_LOST_SHARE = 0.2
_LEAST_LOST_STRETCHES = 2
_LEAST_LOST_PART = 0.2


def count_onsets(notes: Notes) -> int:
    """Returns at how many different times the notes start."""
    return len(np.unique(np.rint(notes.start * _ONSETS_A_SECOND)))


def is_pitched(notes: Notes) -> bool:
    """Returns whether there are enough pitched notes to judge a piece by."""
    return count_onsets(notes[~notes.is_drum]) >= LEAST_ONSETS


def fits(evidence: Evidence, notes: Notes, alignment: Alignment, is_partial: bool) -> bool:
    """Returns whether notes fit better than those of other music would."""
    if not is_pitched(notes) and notes.is_drum.any():
        hits = notes[notes.is_drum]
        # In a band that has no labels, the drums explain little of what is heard.
        is_heard = (
            is_on_time(alignment) and AlignmentScorer(evidence, hits).mean(alignment) >= CLEAR_HITS
        )
        return (is_partial and is_heard) or _drums_fit(evidence, hits, alignment)
    notes = notes[~notes.is_drum]
    needed = _CHANCE + _CHANCE_OF_ONE / np.sqrt(count_onsets(notes))
    if is_on_time(alignment):
        needed *= _SHARE_WITHOUT_CHOICE
    return bool(
        np.minimum(AlignmentScorer(evidence, notes).of_notes(alignment), _SURE).mean() >= needed
    )


def lost_stretches(evidence: Evidence, notes: Notes, alignment: Alignment) -> np.ndarray:
    """Returns the [spans, 2] seconds in which labels that fit elsewhere do not, as after a cut."""
    heard = np.minimum(AlignmentScorer(evidence, notes).of_notes(alignment), _SURE)
    stretch_of_note = alignment.times(notes.start) // _STRETCH_SECONDS
    means = {}
    for stretch in np.unique(stretch_of_note):
        own = stretch_of_note == stretch
        if count_onsets(notes[own]) >= _LEAST_ONSETS_OF_STRETCH:
            means[stretch] = heard[own].mean()
    usual = np.quantile(list(means.values()) or [0], 0.75)
    lost = np.array([stretch for stretch, mean in means.items() if mean < _LOST_SHARE * usual])
    if len(lost) < max(_LEAST_LOST_STRETCHES, _LEAST_LOST_PART * len(means)):
        return np.empty((0, 2))
    return np.stack([lost, lost + 1], axis=1) * _STRETCH_SECONDS


def _drums_fit(evidence: Evidence, hits: Notes, alignment: Alignment) -> bool:
    explained = _explained_share(evidence, hits, alignment)
    scorer = AlignmentScorer(evidence, hits)
    elsewhere = scorer.means(alignment.lag + _OTHER_LAGS, np.array(alignment.scale), range(1))
    leads = scorer.mean(alignment) >= _LEAST_LEAD * elsewhere.max()
    return explained >= (_LEAST_EXPLAINED if leads else _SURELY_EXPLAINED)


def _explained_share(evidence: Evidence, hits: Notes, alignment: Alignment) -> float:
    """Returns the share of the registers' variance that a linear fit of the hits explains."""
    from scipy import ndimage  # Slow to import, and few commands need it.

    frames = np.rint(alignment.times(hits.start) * FRAME_RATE).astype(int)
    frames = frames.clip(0, len(evidence.drums) - 1)
    roll = np.zeros_like(evidence.drums)
    roll[frames, drum_registers(hits.pitch)] = 1
    # Only frames near a hit count, so that music without labels is no mismatch.
    is_near = ndimage.maximum_filter1d(roll.any(axis=1), 2 * FRAME_RATE)
    roll = ndimage.gaussian_filter1d(roll, 1, axis=0)[is_near]
    rises = evidence.drums[is_near]

    predictors = np.column_stack([roll, np.ones(len(roll))])
    weights, *_ = np.linalg.lstsq(predictors, rises)
    unexplained = (rises - predictors @ weights).var(axis=0) / (rises.var(axis=0) + 1e-9)
    return float(1 - unexplained.mean()) if rises.std() > 1e-3 else 0.0

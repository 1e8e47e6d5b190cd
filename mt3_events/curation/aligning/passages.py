"""Cuts aligned notes into passages of a few seconds, and says how far each can be trusted."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.curation.aligning import chords, features
from mt3_events.curation.aligning.features import Heard
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE
from mt3_events.notes.columns import Notes

SURE = 0.9
LEAST_CONFIDENCE = 0.5

_SECONDS = 4.0
_LEAST_CHORDS = 6
_CLEAR_EVIDENCE = 3.0
# The `fit` of other music, where the path follows it at all, is mostly below this.
_EVEN_FIT = 1.85
_STEEPNESS = 5.5
_PLAINLY_WRONG = 0.15
_PLAINLY_RIGHT = 0.85
# Other music never fits for long without a jump. What a run of so many seconds adds to a fit:
_RUN_SECONDS = (4, 30)
_RUN_BONUS = (-0.25, 0.15)
_FAINT_EVIDENCE = 2.0
_NEAR_FRAMES = np.arange(-3, 4)
_ONE_ONSET = 20  # About the strength of one, so that noise in a quiet passage counts for little.
_USUALLY_EXPLAINED = 0.75
_UNEXPLAINED_COST = 1.5
# The most confidence that notes get which lie, on average, so far from their chords.
_SCATTER_SECONDS = (0.004, 0.012, 0.04)
_MOST_CONFIDENCE = (1, SURE, 0.7)


class Passage(NamedTuple):
    """A few seconds of a recording, and the part of the score that they play.

    Attributes:
        start: In the audio, in seconds.
        end: Likewise.
        score_start: In the score, in seconds.
        score_end: Likewise.
        confidence: From 0 to 1. From 0.9 on it is sure, and below 0.5 it is left out.
    """

    start: float
    end: float
    score_start: float
    score_end: float
    confidence: float


def kept(found: Sequence[Passage]) -> np.ndarray:
    """Returns the passages whose notes are kept, as [passages, fields]."""
    rows = [passage for passage in found if passage.confidence >= LEAST_CONFIDENCE]
    return np.reshape(rows, (-1, len(Passage._fields)))


def sure_seconds(found: Sequence[Passage]) -> float:
    """Returns the length of the sure passages."""
    return sum(passage.end - passage.start for passage in found if passage.confidence >= SURE)


def playing(found: Sequence[Passage], score_spans: np.ndarray) -> np.ndarray:
    """Returns the [spans, 2] seconds of the passages that play any of some spans of the score."""
    table = np.reshape(found, (-1, len(Passage._fields)))
    overlaps = (table[:, 2, None] <= score_spans[:, 1]) & (score_spans[:, 0] <= table[:, 3, None])
    return table[overlaps.any(axis=1), :2]


def edges_of(chord_times: np.ndarray) -> list[int]:
    """Returns the number of each passage's first chord, and then the number of chords."""
    edges = [0]
    while True:
        in_time = int(chord_times.searchsorted(chord_times[edges[-1]] + _SECONDS))
        edge = max(in_time, edges[-1] + _LEAST_CHORDS)
        is_last = edge + _LEAST_CHORDS > len(chord_times)
        if is_last or chord_times[-1] - chord_times[edge] < _SECONDS / 2:
            return [*edges, len(chord_times)]
        edges.append(edge)


def confidences(
    heard: Heard, played: Notes, chord_times: np.ndarray, note_edges: np.ndarray
) -> list[float]:
    """Returns one for each passage of a run.

    A passage is of this music if its onsets are heard, few others are, what sounds is its notes,
    and it lies in a long run. It is sure only if its chords' notes also lie close together.

    Args:
        heard: The recording.
        played: The run's notes, in the audio.
        chord_times: For each note, when its chord is played.
        note_edges: The number of each passage's first note, and then the number of notes.
    """
    bonus = np.interp(np.ptp(played.start), _RUN_SECONDS, _RUN_BONUS)
    from_chord = played.start - chord_times
    likelihoods, ceilings = [], []
    for own in itertools.starmap(slice, itertools.pairwise(note_edges)):
        lead = fit(heard, played, own) + bonus - _EVEN_FIT
        lead -= _UNEXPLAINED_COST * max(_USUALLY_EXPLAINED - _explained(heard, played, own), 0)
        scatter = np.abs(from_chord[own] - np.median(from_chord[own])).mean()
        likelihoods.append(1 / (1 + math.exp(-_STEEPNESS * lead)))
        ceilings.append(np.interp(scatter, _SCATTER_SECONDS, _MOST_CONFIDENCE))
    return np.minimum(doubted_beside_other_music(likelihoods), ceilings).round(3).tolist()


def doubted_beside_other_music(likelihoods: Sequence[float]) -> np.ndarray:
    """Halves those of a run that are not plainly right, and border on one that is plainly wrong.

    Other music seldom ends just where a passage does, so such a passage holds some of it.
    """
    is_other = np.pad(np.less(likelihoods, _PLAINLY_WRONG), 1)
    is_doubted = (is_other[:-2] | is_other[2:]) & np.less(likelihoods, _PLAINLY_RIGHT)
    return np.where(is_doubted, 0.5, 1) * likelihoods


def fit(heard: Heard, played: Notes, which: slice) -> float:
    """Returns some notes' share of clear onsets, plus twice the likeness of their sound."""
    own = played[which]
    first, last = features.frame_at(np.array([own.start.min(), own.start.max()]))
    frames = np.arange(first, last + 1).clip(0, len(heard.levels) - 1)
    times = frames / FRAME_RATE
    sounds = (played.end >= times[0]) & (played.start <= times[-1]) & ~played.is_drum
    expected = features.sounds_of(features.sounding_at(played[sounds], times))
    return float(clear_onsets(heard, own).mean()) + 2 * _cosine(heard.sounds[frames], expected)


def clear_onsets(heard: Heard, notes: Notes) -> np.ndarray:
    """Returns how clearly each note's onset is heard, up to 1."""
    near = (features.frame_at(notes.start)[:, None] + [0, 1]).clip(0, len(heard.levels) - 1)
    return np.minimum(chords.evidence_at(heard, notes, near).max(axis=1) / _CLEAR_EVIDENCE, 1)


def _explained(heard: Heard, played: Notes, which: slice) -> float:
    """Returns the share of the audio's onsets, from some notes up to the next, that have a note."""
    later = played.start[which.stop :]
    stop = later[0] if len(later) else played.end[which].max()
    onsets = features.frame_at(played.start[which])
    frames = np.arange(onsets.min(), round(stop * FRAME_RATE) + _NEAR_FRAMES[0])
    frames = frames[frames < len(heard.levels)]
    strengths = np.maximum(heard.evidence.pitched[frames].max(axis=1) - _FAINT_EVIDENCE, 0) ** 2
    unexplained = strengths[~np.isin(frames, onsets[:, None] + _NEAR_FRAMES)].sum()
    return float(1 - unexplained / (strengths.sum() + _ONE_ONSET))


def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))

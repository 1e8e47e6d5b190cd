"""The scores of one piece, under MT3's names. A share of nothing is 0."""

import collections
from collections.abc import Iterable, Mapping

import numpy as np

from mt3_events.metrics import frame_scores
from mt3_events.metrics.note_matching import match, with_velocity
from mt3_events.notes.columns import Notes
from mt3_events.notes.groupings import program_map

Scores = dict[str, float]
_TOLERANCES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_GROUPINGS = ("flat", "midi_class", "full")
# General MIDI's classes of eight programs, then drums.
_INSTRUMENTS = (
    *("piano", "chromatic_percussion", "organ", "guitar", "bass", "strings", "ensemble", "brass"),
    *("reed", "pipe", "synth_lead", "synth_pad", "synth_effects", "ethnic", "percussive"),
    *("sound_effects", "drums"),
)


def score_notes(reference: Notes, estimate: Notes, *, onsets_only: bool = False) -> Scores:
    """Returns scores such as `Onset F1` and `bass/Onset F1`. docs/scores.md lists them.

    Args:
        reference: The true notes.
        estimate: The transcribed notes.
        onsets_only: Leaves out the plain scores that look at offsets or velocities.
    """
    pitched = reference[~reference.is_drum], estimate[~estimate.is_drum]
    scores = _part_scores(*pitched, offsets=not onsets_only, velocities=not onsets_only)
    drums = _counts(reference[reference.is_drum], estimate[estimate.is_drum], offsets=False)
    for grouping in _GROUPINGS:
        others = _counts_by_program(*pitched, program_map(grouping))
        scores |= _named(f"Onset + offset + program {{}} ({grouping})", *(drums + others))
        scores |= _named(f"Drum onset {{}} ({grouping})", *drums)
        scores |= _named(f"Nondrum onset + offset + program {{}} ({grouping})", *others)
    # MT3 sweeps over the notes as its frame scores have left them.
    ref, est = map(frame_scores.lengthened, pitched)
    for tolerance in _TOLERANCES:
        found = len(match(ref, est, True, tolerance))
        scores |= _named(f"Onset + offset {{}} ({tolerance})", found, len(ref), len(est))
    ref_kind, est_kind = (np.where(n.is_drum, 16, n.program // 8) for n in (reference, estimate))
    for kind in np.unique(ref_kind):
        name, ref, est = _INSTRUMENTS[kind], reference[ref_kind == kind], estimate[est_kind == kind]
        part = _part_scores(ref, est, not onsets_only and name != "drums", not onsets_only)
        scores |= {f"{name}/{key}": value for key, value in part.items()}
    return scores


def mean_scores(pieces: Iterable[Mapping[str, float]]) -> Scores:
    """Averages each score over the pieces that have it."""
    return {name: float(np.mean(values)) for name, values in by_name(pieces).items()}


def by_name(pieces: Iterable[Mapping[str, float]]) -> dict[str, list[float]]:
    values = collections.defaultdict(list)
    for scores in pieces:
        for name, value in scores.items():
            values[name].append(value)
    return values


def _part_scores(reference: Notes, estimate: Notes, offsets: bool, velocities: bool) -> Scores:
    scores: Scores = {}
    sizes = len(reference), len(estimate)
    for name in ["Onset", "Onset + offset"][: 1 + offsets]:
        matches = match(reference, estimate, offsets=name != "Onset")
        scores |= _named(f"{name} {{}}", len(matches), *sizes)
        if velocities:
            agreeing = with_velocity(reference, estimate, matches)
            scores |= _named(f"{name} + velocity {{}}", len(agreeing), *sizes)
    by_frame = _named("Frame {}", *frame_scores.count_frames(reference, estimate))
    return scores | {name.title(): value for name, value in by_frame.items()}


def _counts(reference: Notes, estimate: Notes, offsets: bool) -> np.ndarray:
    return np.array([len(match(reference, estimate, offsets)), len(reference), len(estimate)])


def _counts_by_program(reference: Notes, estimate: Notes, programs: np.ndarray) -> np.ndarray:
    ref, est = programs[reference.program], programs[estimate.program]
    parts = (_counts(reference[ref == p], estimate[est == p], True) for p in np.union1d(ref, est))
    return sum(parts, np.zeros(3, np.int64))


def _named(name: str, found: int, in_reference: int, in_estimate: int) -> Scores:
    return {
        name.format("precision"): float(found / max(in_estimate, 1)),
        name.format("recall"): float(found / max(in_reference, 1)),
        name.format("F1"): float(2 * found / max(in_reference + in_estimate, 1)),
    }

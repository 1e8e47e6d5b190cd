"""Gives each note of a reference and of its estimate one kind: right, or how it is wrong."""

from typing import NamedTuple

import numpy as np

from mt3_events.metrics.note_matching import TOLERANCE, match, on_one_line
from mt3_events.notes.columns import NUM_PITCHES, Notes
from mt3_events.notes.drum_classes import pitches_of_classes
from mt3_events.notes.groupings import PROGRAMS_PER_CLASS

# The first two are the matches of the onset scores, which do not look at programs.
KINDS = (
    *("right", "wrong instrument", "early", "late", "octave", "semitone", "fifth", "other drum"),
    *("split", "merged", "missed", "extra"),
)
RIGHT, WRONG_INSTRUMENT, EARLY, LATE = range(4)
OCTAVE, SEMITONE, FIFTH, OTHER_DRUM, SPLIT, MERGED, MISSED, EXTRA = range(4, len(KINDS))
NEAR_SECONDS = 0.2  # How far a note may be early or late.

_INTERVALS = {OCTAVE: (12, -12, 24, -24), SEMITONE: (1, -1), FIFTH: (7, -7, 19, -19)}
# Tables of the pitch that each counts as. A drum is paired within its class first, then with any.
_OWN_PITCHES = np.arange(NUM_PITCHES)
_DRUMS_ALIKE = (pitches_of_classes(), np.zeros(NUM_PITCHES, int))


class Verdicts(NamedTuple):
    """A piece's notes, each with its kind.

    Attributes:
        reference: The true notes.
        estimate: The transcribed ones.
        reference_kinds: [notes], indices of `KINDS`.
        estimate_kinds: Likewise.
        pairs: [pairs, 2], the notes that stand for each other, rightly or not.
    """

    reference: Notes
    estimate: Notes
    reference_kinds: np.ndarray
    estimate_kinds: np.ndarray
    pairs: np.ndarray

    def pairs_of(self, *kinds: int) -> np.ndarray:
        """Returns the pairs of some kinds."""
        return self.pairs[np.isin(self.reference_kinds[self.pairs[:, 0]], kinds)]

    def error_times(self) -> np.ndarray:
        """Returns the onsets of the notes, on either side, that the onset scores do not match."""
        missed = self.reference.start[self.reference_kinds > WRONG_INSTRUMENT]
        return np.sort(
            np.append(missed, self.estimate.start[self.estimate_kinds > WRONG_INSTRUMENT])
        )


def judge(reference: Notes, estimate: Notes, has_programs: bool = True) -> Verdicts:
    """Pairs what the onset scores match, and then the rest, by one explanation after another.

    Args:
        reference: The true notes.
        estimate: The transcribed ones.
        has_programs: Whether the estimate names instruments. If not, none is wrong.
    """
    judging = _Judging(reference, estimate)
    judging.pair_right(has_programs)
    for are_drums in (False, True):
        pairs = judging.match_rest(are_drums, tolerance=NEAR_SECONDS)
        is_early = estimate.start[pairs[:, 1]] < reference.start[pairs[:, 0]]
        judging.take(pairs, np.where(is_early, EARLY, LATE))
    for kind, intervals in _INTERVALS.items():
        for interval in intervals:
            judging.take(judging.match_rest(are_drums=False, interval=interval), kind)
    for alike in _DRUMS_ALIKE:
        judging.take(judging.match_rest(are_drums=True, alike=alike), OTHER_DRUM)

    missed, extra = judging.reference_kinds, judging.estimate_kinds
    missed[(missed == MISSED) & _start_within(reference, estimate)] = MERGED
    extra[(extra == EXTRA) & _start_within(estimate, reference)] = SPLIT
    extra[(extra == EXTRA) & _double_at_the_octave(estimate, reference)] = OCTAVE
    return Verdicts(reference, estimate, missed, extra, np.concatenate(judging.pairs))


class _Judging:
    """The kinds so far. A note that has none yet is missed or extra."""

    def __init__(self, reference: Notes, estimate: Notes) -> None:
        self._reference = reference
        self._estimate = estimate
        self.reference_kinds = np.full(len(reference), MISSED)
        self.estimate_kinds = np.full(len(estimate), EXTRA)
        self.pairs: list[np.ndarray] = []

    def take(self, pairs: np.ndarray, kinds: int | np.ndarray) -> None:
        self.reference_kinds[pairs[:, 0]] = kinds
        self.estimate_kinds[pairs[:, 1]] = kinds
        self.pairs.append(pairs)

    def pair_right(self, has_programs: bool) -> None:
        self.take(self.match_rest(are_drums=True), RIGHT)
        pairs = self.match_rest(are_drums=False)
        if not has_programs:
            self.take(pairs, RIGHT)
            return
        true_classes = self._reference.program // PROGRAMS_PER_CLASS
        classes = self._estimate.program // PROGRAMS_PER_CLASS
        if (true_classes[pairs[:, 0]] != classes[pairs[:, 1]]).any():
            pairs = self._with_unisons_uncrossed(pairs, true_classes, classes)
        is_same = true_classes[pairs[:, 0]] == classes[pairs[:, 1]]
        self.take(pairs, np.where(is_same, RIGHT, WRONG_INSTRUMENT))

    def match_rest(
        self,
        are_drums: bool,
        interval: int = 0,
        tolerance: float = TOLERANCE,
        alike: np.ndarray = _OWN_PITCHES,
    ) -> np.ndarray:
        """Matches notes that have no kind yet, where the estimate is `interval` too high."""
        is_true = (self.reference_kinds == MISSED) & (self._reference.is_drum == are_drums)
        is_found = (self.estimate_kinds == EXTRA) & (self._estimate.is_drum == are_drums)
        return self._match(is_true, is_found, interval, tolerance, alike)

    def _with_unisons_uncrossed(
        self, pairs: np.ndarray, true_classes: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        """Matches within each instrument first, for each pitch at which that loses no match."""
        is_true, is_found = ~self._reference.is_drum, ~self._estimate.is_drum
        own = [
            self._match(is_true & (true_classes == each), is_found & (classes == each))
            for each in np.unique(true_classes)
        ]
        taken = np.concatenate(own)
        is_true[taken[:, 0]] = is_found[taken[:, 1]] = False
        uncrossed = np.concatenate([taken, self._match(is_true, is_found)])

        pitches, other_pitches = (self._reference.pitch[each[:, 0]] for each in (pairs, uncrossed))
        counts = [np.bincount(each, minlength=NUM_PITCHES) for each in (pitches, other_pitches)]
        loses = counts[1] < counts[0]
        return np.concatenate([pairs[loses[pitches]], uncrossed[~loses[other_pitches]]])

    def _match(
        self,
        is_true: np.ndarray,
        is_found: np.ndarray,
        interval: int = 0,
        tolerance: float = TOLERANCE,
        alike: np.ndarray = _OWN_PITCHES,
    ) -> np.ndarray:
        meant = self._estimate.pitch - interval
        true = np.flatnonzero(is_true)
        found = np.flatnonzero(is_found & (meant >= 0) & (meant < NUM_PITCHES))
        true_start, start = self._reference.start[true], self._estimate.start[found]
        reference = Notes(true_start, true_start, alike[self._reference.pitch[true]])
        estimate = Notes(start, start, alike[meant[found]])
        pairs = match(reference, estimate, offsets=False, tolerance=tolerance)
        return np.stack([true[pairs[:, 0]], found[pairs[:, 1]]], axis=1)


def _start_within(notes: Notes, others: Notes) -> np.ndarray:
    """Marks the pitched notes that start while one of the others holds their pitch."""
    others = others[~others.is_drum & (others.end - others.start > 2 * TOLERANCE)]
    onsets = on_one_line(notes.pitch, notes.start)
    num_begun = np.sort(on_one_line(others.pitch, others.start + TOLERANCE)).searchsorted(onsets)
    num_ended = np.sort(on_one_line(others.pitch, others.end - TOLERANCE)).searchsorted(onsets)
    return (num_begun > num_ended) & ~notes.is_drum


def _double_at_the_octave(notes: Notes, others: Notes) -> np.ndarray:
    """Marks the pitched notes that start with one of the others, an octave above or below it."""
    others = others[~others.is_drum]
    true_onsets = np.sort(on_one_line(others.pitch, others.start))
    onsets = on_one_line(notes.pitch + np.array([[12], [-12]]), notes.start)
    is_near = true_onsets.searchsorted(onsets + TOLERANCE) > true_onsets.searchsorted(
        onsets - TOLERANCE
    )
    return is_near.any(axis=0) & ~notes.is_drum

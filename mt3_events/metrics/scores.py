"""The transcription scores of a piece, under MT3's names, and their mean over pieces."""

import collections
import dataclasses
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from mt3_events.metrics import frame_scores
from mt3_events.metrics.note_matching import match, with_velocity
from mt3_events.notes.columns import Notes
from mt3_events.notes.drum_classes import by_drum_class
from mt3_events.notes.groupings import PROGRAMS_PER_CLASS, program_map
from mt3_events.notes.instruments import CLASSES

Scores = dict[str, float]

_SWEPT_TOLERANCES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)  # Seconds.
_GROUPINGS = ("flat", "midi_class", "full")
# General MIDI's classes of eight programs, and then drums.
_INSTRUMENTS = (*CLASSES, "drums")
_DRUMS = _INSTRUMENTS.index("drums")
# The instruments whose notes a score of a whole piece is over, by how its name begins.
_INSTRUMENTS_OF_SCORE = {
    "Onset + offset + program": _INSTRUMENTS,
    "Drum": ("drums",),
    "Nondrum": _INSTRUMENTS[:_DRUMS],
    "Onset": _INSTRUMENTS[:_DRUMS],
    "Frame": _INSTRUMENTS[:_DRUMS],
}


@dataclasses.dataclass(frozen=True)
class _Counts:
    """How many notes, or cells of a piano roll, were matched, and how many each side has."""

    matched: int = 0
    in_reference: int = 0
    in_estimate: int = 0

    def __add__(self, other: "_Counts") -> "_Counts":
        return _Counts(
            self.matched + other.matched,
            self.in_reference + other.in_reference,
            self.in_estimate + other.in_estimate,
        )

    def scores(self, name: str, suffix: str = "") -> Scores:
        """Returns precision, recall and F1, each named between `name` and `suffix`."""
        in_either = self.in_reference + self.in_estimate
        return {
            f"{name} precision{suffix}": self.matched / max(self.in_estimate, 1),
            f"{name} recall{suffix}": self.matched / max(self.in_reference, 1),
            f"{name} F1{suffix}": 2 * self.matched / max(in_either, 1),
        }


def score_notes(reference: Notes, estimate: Notes, *, onsets_only: bool = False) -> Scores:
    """Scores the transcription of one piece, as MT3 does with mir_eval.

    Two notes match if they have one pitch and their onsets are within 50 ms. Where offsets count,
    they must be within 50 ms or 20% of the reference note's length, whichever is more.

    Args:
        reference: The true notes.
        estimate: The transcribed notes.
        onsets_only: Whether to leave out `Onset + offset F1` and the scores with velocities, for
            the piece and for each instrument. Those with a program or a tolerance stay.

    Returns:
        Scores from 0 to 1 by name, where a share of no notes is 0. Each F1 comes with a precision
        and a recall. docs/scores.md has the full list.

        - `Onset F1`, `Onset + offset F1`, `Onset + velocity F1` and `Frame F1` are over the
          pitched notes, whatever their programs.
        - `Onset + offset F1 (0.1)` has another tolerance, in seconds.
        - `Onset + offset + program F1 (full)` is over all notes, and needs the right program under
          the grouping `flat`, `midi_class` or `full`.
        - `Drum class onset F1` needs only the right one of kick, snare, hi-hat, tom and cymbal.
        - `bass/Onset F1` is over one General MIDI class that the reference has, or `drums`.

    Example:
        >>> import mt3_events as me
        >>> from mt3_events import metrics
        >>> reference = me.Notes(start=[0.0, 1.0], end=[1.0, 2.0], pitch=[60, 64])
        >>> estimate = me.Notes(start=[0.02, 1.0], end=[1.0, 1.5], pitch=[60, 64])
        >>> scores = metrics.score_notes(reference, estimate)
        >>> scores["Onset F1"], scores["Onset + offset F1"], scores["piano/Onset F1"]
        (1.0, 0.5, 1.0)
    """
    pitched_reference = reference[~reference.is_drum]
    pitched_estimate = estimate[~estimate.is_drum]
    drum_counts = _count_matches(
        reference[reference.is_drum], estimate[estimate.is_drum], offsets=False
    )
    scores = _basic_scores(
        pitched_reference, pitched_estimate, offsets=not onsets_only, velocities=not onsets_only
    )
    scores |= _program_scores(pitched_reference, pitched_estimate, drum_counts)
    scores |= _drum_class_scores(reference[reference.is_drum], estimate[estimate.is_drum])
    scores |= _tolerance_scores(pitched_reference, pitched_estimate)
    scores |= _instrument_scores(reference, estimate, onsets_only)
    return scores


def mean_scores(pieces: Iterable[Mapping[str, float]]) -> Scores:
    """Averages the scores of several pieces. Every piece weighs the same, as in MT3.

    Args:
        pieces: The scores of each piece by name, such as `score_notes` returns.

    Returns:
        The mean of each score over the pieces that have it. So `bass/Onset F1` is the mean over
        the pieces with a bass. As in MT3, every piece has `Onset F1`, which is 0 for one of drums
        alone. So each such score has a second mean, named as `Onset F1 (where present)` is, over
        the pieces whose reference has such notes. It is left out if none has.

    Example:
        >>> import mt3_events as me
        >>> from mt3_events import metrics
        >>> piano = me.Notes(start=[0.0], end=[1.0], pitch=[60])
        >>> drums = piano.replace(is_drum=True)
        >>> means = metrics.mean_scores(metrics.score_notes(a, a) for a in (piano, drums))
        >>> means["Onset F1"], means["Onset F1 (where present)"]
        (0.5, 1.0)
    """
    pieces = list(pieces)
    values = by_name(pieces)
    for name, present_values in by_name(map(where_present, pieces)).items():
        if _instruments_scored(name):
            values[f"{name} (where present)"] = present_values
    return {name: float(np.mean(its_values)) for name, its_values in values.items()}


def where_present(scores: Mapping[str, float]) -> Scores:
    """Returns a piece's scores, without those over a kind of notes that its reference lacks.

    A piece has scores such as `bass/Onset F1` for just the instruments of its reference.
    """
    present = {name.partition("/")[0] for name in scores}
    return {
        name: value
        for name, value in scores.items()
        if not _instruments_scored(name) or present.intersection(_instruments_scored(name))
    }


def by_name(pieces: Iterable[Mapping[str, float]]) -> dict[str, list[float]]:
    """Returns, for the name of each score, its values in the pieces that have it."""
    values = collections.defaultdict(list)
    for scores in pieces:
        for name, value in scores.items():
            values[name].append(value)
    return values


def _instruments_scored(name: str) -> tuple[str, ...]:
    """Returns the instruments that a score of a whole piece is over, or none for other names."""
    starts = (start for start in _INSTRUMENTS_OF_SCORE if name.startswith(start))
    return _INSTRUMENTS_OF_SCORE.get(next(starts, ""), ())


def _basic_scores(reference: Notes, estimate: Notes, offsets: bool, velocities: bool) -> Scores:
    """Returns the note and frame scores that do not look at programs."""
    scores = _note_scores(reference, estimate, offsets=False, velocities=velocities)
    if offsets:
        scores |= _note_scores(reference, estimate, offsets=True, velocities=velocities)
    cell_counts = _Counts(*frame_scores.count_frames(reference, estimate))
    for name, value in cell_counts.scores("Frame").items():
        scores[name.title()] = value  # MT3 has capitals in these alone: "Frame Precision".
    return scores


def _note_scores(reference: Notes, estimate: Notes, offsets: bool, velocities: bool) -> Scores:
    """Returns the scores of one matching, and if asked also those that need its velocities."""
    name = "Onset + offset" if offsets else "Onset"
    matches = match(reference, estimate, offsets)
    scores = _Counts(len(matches), len(reference), len(estimate)).scores(name)
    if velocities:
        agreeing = with_velocity(reference, estimate, matches)
        scores |= _Counts(len(agreeing), len(reference), len(estimate)).scores(f"{name} + velocity")
    return scores


def _program_scores(reference: Notes, estimate: Notes, drum_counts: _Counts) -> Scores:
    """Returns the scores that need the right program, from the pitched notes and drums' counts."""
    scores: Scores = {}
    for grouping in _GROUPINGS:
        pitched_counts = _count_matches_by_program(reference, estimate, grouping)
        suffix = f" ({grouping})"
        scores |= (drum_counts + pitched_counts).scores("Onset + offset + program", suffix)
        scores |= drum_counts.scores("Drum onset", suffix)
        scores |= pitched_counts.scores("Nondrum onset + offset + program", suffix)
    return scores


def _drum_class_scores(reference: Notes, estimate: Notes) -> Scores:
    """Returns the onset scores of drums for which any kick matches any kick, and so on."""
    counts = _count_matches(by_drum_class(reference), by_drum_class(estimate), offsets=False)
    return counts.scores("Drum class onset")


def _tolerance_scores(reference: Notes, estimate: Notes) -> Scores:
    """Returns the scores with offsets at each of several tolerances."""
    # MT3 computes these after its frame scores, which lengthen the short notes in place.
    reference = frame_scores.lengthened(reference)
    estimate = frame_scores.lengthened(estimate)
    scores: Scores = {}
    for tolerance in _SWEPT_TOLERANCES:
        matches = match(reference, estimate, offsets=True, tolerance=tolerance)
        counts = _Counts(len(matches), len(reference), len(estimate))
        scores |= counts.scores("Onset + offset", suffix=f" ({tolerance})")
    return scores


def _instrument_scores(reference: Notes, estimate: Notes, onsets_only: bool) -> Scores:
    """Returns the basic scores of each instrument that the reference has."""
    reference_instruments = _instruments_of(reference)
    estimate_instruments = _instruments_of(estimate)
    scores: Scores = {}
    for instrument in np.unique(reference_instruments):
        basic_scores = _basic_scores(
            reference[reference_instruments == instrument],
            estimate[estimate_instruments == instrument],
            offsets=not onsets_only and instrument != _DRUMS,
            velocities=not onsets_only,
        )
        for name, value in basic_scores.items():
            scores[f"{_INSTRUMENTS[instrument]}/{name}"] = value
    return scores


def _instruments_of(notes: Notes) -> np.ndarray:
    """Returns each note's index in `_INSTRUMENTS`."""
    return np.where(notes.is_drum, _DRUMS, notes.program // PROGRAMS_PER_CLASS)


def _count_matches(reference: Notes, estimate: Notes, offsets: bool) -> _Counts:
    return _Counts(len(match(reference, estimate, offsets)), len(reference), len(estimate))


def _count_matches_by_program(reference: Notes, estimate: Notes, grouping: str) -> _Counts:
    """Matches notes with their offsets within each group of programs, and sums the counts."""
    group_of_program = program_map(grouping)
    reference_groups = group_of_program[reference.program]
    estimate_groups = group_of_program[estimate.program]
    counts = _Counts()
    for group in np.union1d(reference_groups, estimate_groups):
        counts += _count_matches(
            reference[reference_groups == group], estimate[estimate_groups == group], offsets=True
        )
    return counts


def without_flagged(by_piece: Mapping[str, Scores], flagged: Collection[str]) -> dict[str, float]:
    """Returns the means over the pieces whose labels are right, if only some are."""
    others = [scores for piece, scores in by_piece.items() if piece not in flagged]
    if not 0 < len(others) < len(by_piece):
        return {}
    means = {f"{name} (without flagged pieces)": mean for name, mean in mean_scores(others).items()}
    return means | {"Pieces flagged": len(by_piece) - len(others)}


def num_aligned(pieces: Iterable[str], aligned: Collection[str]) -> dict[str, int]:
    """Counts the scored pieces whose labels come from aligning, if there are any."""
    count = sum(piece in aligned for piece in pieces)
    return {"Pieces aligned": count} if count else {}

"""Counts a test set's errors: by kind, by the properties of their notes, and by their place."""

import collections
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from mt3_events.metrics.errors import kinds
from mt3_events.metrics.errors.kinds import KINDS, NEAR_SECONDS, WRONG_INSTRUMENT, Verdicts
from mt3_events.metrics.note_matching import ends_agree
from mt3_events.notes import drum_classes
from mt3_events.notes.columns import Notes
from mt3_events.notes.groupings import PROGRAMS_PER_CLASS
from mt3_events.notes.instruments import CLASSES

NOTHING = "nothing"  # In a confusion, the partner of a note that has none.

_OCTAVES = np.arange(0, 133, 12)
_VELOCITIES = np.arange(0, 129, 16)
_LENGTHS = np.array([0, 0.05, 0.1, 0.2, 0.5, 1, 2, np.inf])
_POLYPHONIES = np.array([0, 2, 3, 4, 5, 7, 10, np.inf])
_BIN_NAMES = {
    "instrument": (*CLASSES, "drums"),
    "pitch": [f"{low}-{high - 1}" for low, high in itertools.pairwise(_OCTAVES)],
    "velocity": [f"{low}-{high - 1}" for low, high in itertools.pairwise(_VELOCITIES)],
    "length": ["<0.05", "0.05-0.1", "0.1-0.2", "0.2-0.5", "0.5-1", "1-2", "2+"],
    "polyphony": ["1", "2", "3", "4", "5-6", "7-9", "10+"],
}
_ONSET_EDGES = np.linspace(-NEAR_SECONDS, NEAR_SECONDS, 41)
_OFFSET_EDGES = np.linspace(-1, 1, 41)
_PLACES = 8


class ErrorTally:
    """Takes pieces one at a time, and keeps only counts.

    Args:
        segment_seconds: The length of the model's segments.
        has_offsets: Whether the model writes the ends of notes.
        has_programs: Whether it tells pitched instruments apart.
    """

    def __init__(
        self, segment_seconds: float, has_offsets: bool = True, has_programs: bool = True
    ) -> None:
        self._segment_seconds = segment_seconds
        self._has_offsets = has_offsets
        self._has_programs = has_programs
        self._kinds_by_piece: dict[str, dict[str, Any]] = {}
        # For each bin: its reference notes, how many of those were found, and its extra notes.
        self._bins = {name: np.zeros((3, len(bins)), int) for name, bins in _BIN_NAMES.items()}
        self._velocities: set[int] = set()
        self._confusions = {name: collections.Counter[Any]() for name in ("instruments", "drums")}
        self._onsets = np.zeros(len(_ONSET_EDGES) - 1, int)
        self._offsets = np.zeros(len(_OFFSET_EDGES) - 1, int)
        self._places: dict[str, np.ndarray] = collections.defaultdict(
            lambda: np.zeros(_PLACES, int)
        )

    def add(self, piece: str, verdicts: Verdicts) -> None:
        """Counts a piece."""
        self._kinds_by_piece[piece] = _kind_counts(verdicts)
        self._velocities.update(np.unique(verdicts.estimate.velocity).tolist())
        self._count_bins(verdicts)
        self._count_confusions(verdicts)
        self._count_times(verdicts)

    def to_json(self) -> dict[str, Any]:
        """Returns all the counts. docs/scores.md describes the keys."""
        totals: dict[str, Any] = {}
        for group, side in itertools.product(("pitched", "drums"), ("reference", "estimate")):
            counts = [piece[group][side] for piece in self._kinds_by_piece.values()]
            summed = {kind: sum(each.get(kind, 0) for each in counts) for kind in KINDS}
            totals.setdefault(group, {})[side] = {kind: n for kind, n in summed.items() if n}
        # An extra note has no bin of a property that the model does not write.
        is_written = {
            "velocity": len(self._velocities) > 1,
            "length": self._has_offsets,
            "instrument": self._has_programs,
        }
        return {
            "kinds": totals,
            "kinds_by_piece": self._kinds_by_piece,
            "by": {name: self._rows(name, is_written.get(name, True)) for name in self._bins},
            "confusion": {name: _nested(counts) for name, counts in self._confusions.items()},
            "onset_errors": {
                "edges": _ONSET_EDGES.round(3).tolist(),
                "notes": self._onsets.tolist(),
            },
            "offset_errors": {
                "edges": _OFFSET_EDGES.round(3).tolist(),
                "notes": self._offsets.tolist(),
            },
            "segment_seconds": self._segment_seconds,
            "by_place_in_segment": {name: counts.tolist() for name, counts in self._places.items()},
        }

    def _rows(self, name: str, is_written: bool) -> dict[str, dict[str, Any]]:
        rows = {}
        for title, (true, found, extra) in zip(
            _BIN_NAMES[name], self._bins[name].T.tolist(), strict=True
        ):
            if true or (extra and is_written):
                rows[title] = {
                    "notes": true,
                    "recall": found / max(true, 1),
                    "F1": 2 * found / (true + found + extra) if is_written else None,
                }
        return rows

    def _count_bins(self, verdicts: Verdicts) -> None:
        """A match counts in the bin of its reference note. Only `instrument` counts drums."""
        reference, estimate, true_kinds, found_kinds, _ = verdicts
        true_bins, found_bins = _bins_of(reference, reference), _bins_of(estimate, reference)
        for name, counts in self._bins.items():
            worst_match = kinds.RIGHT if name == "instrument" else WRONG_INSTRUMENT
            is_true = ~reference.is_drum | (name == "instrument")
            is_extra = (~estimate.is_drum | (name == "instrument")) & (found_kinds > worst_match)
            is_found = is_true & (true_kinds <= worst_match)
            members = (
                true_bins[name][is_true],
                true_bins[name][is_found],
                found_bins[name][is_extra],
            )
            counts += [np.bincount(bins, minlength=counts.shape[1]) for bins in members]

    def _count_confusions(self, verdicts: Verdicts) -> None:
        reference, estimate, *_ = verdicts
        pairs = verdicts.pairs_of(kinds.RIGHT, WRONG_INSTRUMENT, kinds.OTHER_DRUM)
        true_names, names = _class_names(reference), _class_names(estimate)
        heard_as = np.full(len(reference), NOTHING, object)
        heard_as[pairs[:, 0]] = names[pairs[:, 1]]
        is_alone = ~np.isin(np.arange(len(estimate)), pairs[:, 1])
        for name, are_drums in ("instruments", False), ("drums", True):
            if not (are_drums or self._has_programs):
                continue
            own = reference.is_drum == are_drums
            self._confusions[name].update(zip(true_names[own], heard_as[own], strict=True))
            extra = names[is_alone & (estimate.is_drum == are_drums)]
            self._confusions[name].update(zip(itertools.repeat(NOTHING), extra))

    def _count_times(self, verdicts: Verdicts) -> None:
        reference, estimate, true_kinds, found_kinds, _ = verdicts
        true, found = verdicts.pairs_of(kinds.RIGHT, WRONG_INSTRUMENT, kinds.EARLY, kinds.LATE).T
        self._onsets += _histogram(estimate.start[found] - reference.start[true], _ONSET_EDGES)
        is_extra = (found_kinds > WRONG_INSTRUMENT) & (found_kinds != kinds.SPLIT)
        times = {
            "reference notes": reference.start,
            "missed": reference.start[true_kinds > WRONG_INSTRUMENT],
            "extra": estimate.start[is_extra],
            "split": estimate.start[found_kinds == kinds.SPLIT],
        }
        if self._has_offsets:
            pairs = verdicts.pairs_of(kinds.RIGHT, WRONG_INSTRUMENT)
            true, found = pairs[~reference.is_drum[pairs[:, 0]]].T
            self._offsets += _histogram(estimate.end[found] - reference.end[true], _OFFSET_EDGES)
            times["wrong ends"] = estimate.end[found][~ends_agree(reference[true], estimate[found])]
        for name, seconds in times.items():
            # A segment's start is rounded down to a step, so its first events lie just before it.
            shares = (seconds + 0.01) / self._segment_seconds % 1
            self._places[name] += np.histogram(shares, _PLACES, (0, 1))[0]


def _kind_counts(verdicts: Verdicts) -> dict[str, Any]:
    def counted(notes: Notes, their_kinds: np.ndarray, are_drums: bool) -> dict[str, int]:
        counts = np.bincount(their_kinds[notes.is_drum == are_drums]).tolist()
        return {kind: count for kind, count in zip(KINDS, counts, strict=False) if count}

    return {
        group: {
            "reference": counted(verdicts.reference, verdicts.reference_kinds, are_drums),
            "estimate": counted(verdicts.estimate, verdicts.estimate_kinds, are_drums),
        }
        for group, are_drums in [("pitched", False), ("drums", True)]
    }


def _bins_of(notes: Notes, reference: Notes) -> dict[str, np.ndarray]:
    """Returns each note's bins. Its polyphony is the reference's, just after its onset."""
    pitched = reference[~reference.is_drum]
    moments = notes.start + 0.03
    begun = np.sort(pitched.start).searchsorted(moments)
    ended = np.sort(np.maximum(pitched.end, pitched.start + 0.06)).searchsorted(moments)
    return {
        "instrument": np.where(notes.is_drum, len(CLASSES), notes.program // PROGRAMS_PER_CLASS),
        "pitch": np.digitize(notes.pitch, _OCTAVES) - 1,
        "velocity": np.digitize(notes.velocity, _VELOCITIES) - 1,
        "length": np.digitize(notes.end - notes.start, _LENGTHS) - 1,
        "polyphony": np.digitize(begun - ended, _POLYPHONIES) - 1,
    }


def _class_names(notes: Notes) -> np.ndarray:
    instruments = np.array(CLASSES, object)[notes.program // PROGRAMS_PER_CLASS]
    return np.where(notes.is_drum, drum_classes.names_of(notes.pitch), instruments)


def _histogram(values: np.ndarray, edges: Sequence[float] | np.ndarray) -> np.ndarray:
    """Counts values between edges. The outer bins also take all that lie beyond."""
    return np.histogram(values.round(4).clip(edges[0], edges[-1]), np.round(edges, 4))[0]


def _nested(counts: collections.Counter[Any]) -> dict[str, dict[str, int]]:
    rows: dict[str, dict[str, int]] = {}
    for (true, found), count in sorted(counts.items()):
        rows.setdefault(true, {})[found] = count
    return rows

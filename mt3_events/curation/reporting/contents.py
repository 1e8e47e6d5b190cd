"""What a dataset holds: its instruments, pitches, polyphony and target lengths, by split."""

import collections
import dataclasses
from typing import Any

import numpy as np

from mt3_events.base import spans
from mt3_events.base.splits import SPLITS
from mt3_events.notes.columns import Notes
from mt3_events.notes.instrument_names import name_of
from mt3_events.notes.instruments import instruments_of
from mt3_events.notes.timing import FRAMES_PER_SECOND
from mt3_events.stored.pieces import Piece
from mt3_events.tokens.token_format import TokenFormat

_SEGMENT_FRAMES = 256
_MOST_ENCODED = 200  # Pieces of a split. They come in the order of their digests, so at random.
_LONGEST_REST = 1.0  # An instrument counts as playing through a rest of so many seconds.
_PERCENTILES = {"median": 50, "90%": 90, "99%": 99, "max": 100}


@dataclasses.dataclass
class _Instrument:
    seconds: float = 0.0
    notes: int = 0
    lowest: int = 127
    highest: int = 0


@dataclasses.dataclass
class _Split:
    instruments: dict[int, _Instrument] = dataclasses.field(default_factory=dict)
    polyphony: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    target_lengths: collections.Counter[int] = dataclasses.field(
        default_factory=collections.Counter
    )
    num_encoded: int = 0


class Contents:
    """Takes the stored pieces one at a time."""

    def __init__(self) -> None:
        self._splits: dict[str, _Split] = collections.defaultdict(_Split)

    def add(self, piece: Piece) -> None:
        """Counts a piece's notes, but for those that are masked."""
        split = self._splits[piece.split]
        notes = piece.notes[~spans.contain(piece.masked, piece.notes.start * FRAMES_PER_SECOND)]
        instruments = instruments_of(notes.program, notes.is_drum)
        for number in np.unique(instruments).tolist():
            is_own = instruments == number
            playing = spans.union(notes.start[is_own], notes.end[is_own], _LONGEST_REST)
            total = split.instruments.setdefault(number, _Instrument())
            total.seconds += float(np.diff(playing).sum())
            total.notes += int(is_own.sum())
            total.lowest = min(total.lowest, int(notes.pitch[is_own].min()))
            total.highest = max(total.highest, int(notes.pitch[is_own].max()))
        split.polyphony.update(dict(enumerate(np.bincount(_polyphony(notes)).tolist())))
        if split.num_encoded < _MOST_ENCODED:
            split.num_encoded += 1
            segments = TokenFormat().encode(notes, _SEGMENT_FRAMES)
            split.target_lengths.update(len(ids) + 1 for ids in segments)

    def to_json(self) -> dict[str, Any]:
        """Returns a report's `contents`."""
        splits = {name: self._splits[name] for name in SPLITS if name in self._splits}
        in_train = self._splits.get("train", _Split()).instruments
        return {
            "splits": {name: _described(split) for name, split in splits.items()},
            "not_in_train": {
                name: [
                    name_of(number) for number in sorted(split.instruments.keys() - in_train.keys())
                ]
                for name, split in splits.items()
                if name != "train" and "train" in splits
            },
        }


def _described(split: _Split) -> dict[str, Any]:
    instruments = [
        {"program": number, "name": name_of(number)}
        | vars(total)
        | {"seconds": round(total.seconds, 1)}
        for number, total in sorted(split.instruments.items())
    ]
    return {
        "instruments": instruments,
        "polyphony": _percentiles(split.polyphony),
        "target_lengths": _percentiles(split.target_lengths),
    }


def _polyphony(notes: Notes) -> np.ndarray:
    """Returns how many pitched notes sound as each of them starts."""
    start, end = np.sort(notes.start[~notes.is_drum]), np.sort(notes.end[~notes.is_drum])
    return np.maximum(start.searchsorted(start, "right") - end.searchsorted(start, "right"), 1)


def _percentiles(counts: collections.Counter[int]) -> dict[str, int]:
    if not counts.total():
        return {}
    values, weights = np.transpose(list((+counts).items()))
    found = np.percentile(
        values, list(_PERCENTILES.values()), method="inverted_cdf", weights=weights
    )
    return dict(zip(_PERCENTILES, found.tolist(), strict=True))

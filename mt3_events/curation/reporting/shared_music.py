"""Pairs of pieces that share music, as the audit and the report describe them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from mt3_events.curation.copies.pairs import Pair
from mt3_events.curation.label_reading import LabelledPiece

# The kinds of pair, worst first.
HEADINGS = {
    "leak": "Leaks between train and evaluation",
    "evaluation": "Shared by validation and test",
    "copy": "Other copies",
}


@dataclasses.dataclass(frozen=True)
class SharedMusic:
    """Two pieces, and what the search found in both."""

    a: LabelledPiece
    b: LabelledPiece
    pair: Pair

    @property
    def kind(self) -> str:
        """A key of `HEADINGS`."""
        splits = {self.a.split, self.b.split}
        if len(splits) == 1 or None in splits:
            return "copy"
        return "leak" if "train" in splits else "evaluation"

    @property
    def likeness(self) -> str:
        """How alike the two are, in a few words."""
        if self.pair.equal:
            return "equal notes"
        if self.pair.same_recording:
            return f"one recording, {self.pair.share:.0%} shared"
        timing = "" if self.pair.same_timing else ", with other timing"
        return f"{self.pair.share:.0%} shared{timing}"

    def swapped(self) -> "SharedMusic":
        """Returns the same with the other piece first."""
        pair = dataclasses.replace(self.pair, a=self.pair.b, b=self.pair.a)
        return SharedMusic(self.b, self.a, pair)

    def to_json(self) -> dict[str, Any]:
        """Returns the entry that docs/dedup.md describes."""
        return {
            "a": self.a.id,
            "b": self.b.id,
            "share": round(self.pair.share, 4),
            "kind": self.kind,
            "share_a": round(self.pair.a.share, 4),
            "share_b": round(self.pair.b.share, 4),
            "split_a": self.a.split,
            "split_b": self.b.split,
            "equal": self.pair.equal,
            "same_timing": self.pair.same_timing,
            "same_recording": self.pair.same_recording,
        }


def describe(pairs: Sequence[Pair], pieces: Sequence[LabelledPiece]) -> list[SharedMusic]:
    """Joins each pair with its two pieces."""
    return [SharedMusic(pieces[pair.a.piece], pieces[pair.b.piece], pair) for pair in pairs]


def worst_first(shared: Sequence[SharedMusic]) -> list[SharedMusic]:
    """Sorts pairs by their kind, and then by their share."""
    kinds = list(HEADINGS)
    return sorted(
        shared, key=lambda item: (kinds.index(item.kind), -round(item.pair.share, 4), item.a.id)
    )


def json_lists(shared: Sequence[SharedMusic]) -> dict[str, list[dict[str, Any]]]:
    """Returns the `pairs` of copies, and the pieces that only have long `passages` in common."""
    return {
        "pairs": [item.to_json() for item in shared if item.pair.linked],
        "passages": [item.to_json() for item in shared if not item.pair.linked],
    }

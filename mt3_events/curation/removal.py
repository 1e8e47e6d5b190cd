"""Decides what train loses: whole pieces, or spans of their time."""

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np

from mt3_events.base import spans
from mt3_events.corpora.sources import Source
from mt3_events.curation import splitting
from mt3_events.curation.copies import Pair, Side
from mt3_events.curation.sketches import Chords
from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAMES_PER_SECOND

NEAR_IDENTICAL = 0.8
MOSTLY = 0.5
_RING_SECONDS = 0.5  # A passage's last chord is heard for a while.
_LEAST_FRAMES = 512  # Less than this is not kept beside a mask.


@dataclasses.dataclass(frozen=True)
class Verdict:
    """A piece is dropped if `kind` is set. Otherwise it loses the spans of frames in `masked`."""

    kind: str | None = None
    others: tuple[str, ...] = ()
    masked: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 2), np.int64))


class Removal:
    """Judges each training piece against the pieces that have been kept so far.

    So a piece is never given up for one that then turns out to be unreadable.
    """

    def __init__(self, sources: Sequence[Source], pairs: Sequence[Pair], mode: str) -> None:
        self._sources, self._mode = sources, mode
        self._kept: set[int] = set()
        self._pairs = collections.defaultdict[int, list[tuple[Side, int, Pair]]](list)
        for pair in pairs:
            self._pairs[pair.a.piece].append((pair.a, pair.b.piece, pair))
            self._pairs[pair.b.piece].append((pair.b, pair.a.piece, pair))
        alike = (p for p in pairs if p.same_timing and min(p.a.share, p.b.share) >= NEAR_IDENTICAL)
        self._group = splitting.groups(len(sources), ((p.a.piece, p.b.piece) for p in alike))
        self._first_of_group: dict[int, int] = {}
        self._contents: dict[str, str] = {}

    def keep(self, piece: int, content: str) -> None:
        self._kept.add(piece)
        if self._sources[piece].split == "train":
            self._first_of_group.setdefault(self._group[piece], piece)
            self._contents.setdefault(content, self._sources[piece].id)

    def leak(self, piece: int) -> Verdict:
        """Returns what a piece loses to evaluation pieces, without reading its audio."""
        if not (shared := self._shared(piece, with_train=False)):
            return Verdict()
        return self._mask(self._sources[piece].read_notes(sustain=False), shared, None, "leak")

    def judge(self, piece: int, notes: Notes, frames: int, content: str) -> Verdict:
        if content in self._contents:
            return Verdict("duplicate", (self._contents[content],))
        first = self._first_of_group.get(self._group[piece])
        if self._mode != "leaks" and first is not None and not self._are_variants(piece, first):
            return Verdict("near_duplicate", (self._sources[first].id,))
        shared = self._shared(piece, with_train=self._mode == "passages")
        only_leaks = all(self._sources[other].split != "train" for _, other, _ in shared)
        return self._mask(notes, shared, frames, "leak" if only_leaks else "passages")

    def _shared(self, piece: int, with_train: bool) -> list[tuple[Side, int, Pair]]:
        def counts(other: int, pair: Pair) -> bool:
            if self._sources[other].split != "train":
                return True
            # Another performance is new data within train.
            return with_train and pair.same_timing and not self._are_variants(piece, other)

        found = self._pairs.get(piece, [])
        found = [row for row in found if row[1] in self._kept and counts(*row[1:])]
        return sorted(found, key=lambda row: (not row[2].equal, -row[0].share))

    def _are_variants(self, one: int, other: int) -> bool:
        family = self._sources[one].family
        return family is not None and family == self._sources[other].family

    def _mask(
        self, notes: Notes, shared: list[tuple[Side, int, Pair]], frames: int | None, kind: str
    ) -> Verdict:
        if not shared:
            return Verdict()
        others = tuple(self._sources[other].id for _, other, _ in shared)
        if shared[0][2].equal:
            return Verdict(kind, others)
        seconds = Chords.of(notes).times(np.concatenate([side.covered for side, _, _ in shared]))
        first = np.floor(seconds[:, 0] * FRAMES_PER_SECOND).astype(np.int64)
        stop = np.ceil((seconds[:, 1] + _RING_SECONDS) * FRAMES_PER_SECOND).astype(np.int64)
        end = frames or int(notes.duration * FRAMES_PER_SECOND) + _LEAST_FRAMES
        left = spans.complement(spans.union(first, stop), end)
        left = left[left[:, 1] - left[:, 0] >= _LEAST_FRAMES]
        masked = spans.complement(left, end)
        if not len(left) or spans.contain(masked, notes.start * FRAMES_PER_SECOND).mean() > MOSTLY:
            return Verdict(kind, others)
        return Verdict(None, others, masked)

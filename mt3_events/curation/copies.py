"""Finds the pairs of pieces that share music."""

import collections
import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mt3_events.base import array_runs
from mt3_events.base.workers import Workers
from mt3_events.curation import identity, sketches
from mt3_events.curation.sketches import CONTEXT, WINDOW, Sketch
from mt3_events.dedup import matching
from mt3_events.dedup.anchors import PLACE_BITS, Block
from mt3_events.dedup.matching import Runs
from mt3_events.dedup.search import Search

LINKING_SHARE = 0.1
LONG_PASSAGE = 48  # Chords in a row, which count however small a share they are.
# Where more pieces share a window, each is paired only with the first of each split.
CROWD = 16
_SAME_TIMING = 0.015 * sketches.TIMING_STEPS
_NO_SPANS = np.empty((0, 2), np.int64)


@dataclasses.dataclass(frozen=True)
class Side:
    """One piece's part in a pair.

    Attributes:
        piece: Its number.
        share: The share of its distinctive notes that the other piece has too.
        covered: The spans of its chords that the other has too; none if the two are equal.
        passage: The span of the longest passage that both have.
    """

    piece: int
    share: float
    covered: np.ndarray
    passage: tuple[int, int] | None = None


@dataclasses.dataclass(frozen=True)
class Pair:
    """Two pieces, the earlier first. Two performances of one score differ in their timing."""

    a: Side
    b: Side
    same_timing: bool
    equal: bool = False

    @property
    def share(self) -> float:
        return max(self.a.share, self.b.share)

    @property
    def linked(self) -> bool:
        """Whether they are copies, and not just two pieces with one long passage in common."""
        return self.share >= LINKING_SHARE


class Matches:
    """The windows that occur in several pieces, and the pieces that are equal."""

    def __init__(self, pieces: Sequence[Sketch], pool: Workers) -> None:
        self._pieces = pieces
        search, origins = Search(WINDOW, pool), []
        for block, offsets in _blocks(pieces, search.block_size):
            origins += [len(search) << PLACE_BITS | offset for offset in offsets]
            search.add(block)
        self._origins = np.array(origins, np.int64)
        rows = np.concatenate([_NO_SPANS, *search.run(_Shared(self._origins))])
        self._places = rows[:, 0].copy()
        # A window's class is the row of its first occurrence.
        self._classes = np.searchsorted(self._places, rows[:, 1])
        self._edges = np.append(np.searchsorted(self._places, self._origins), len(rows))

    def pairs(self, splits: Sequence[int]) -> list[Pair]:
        """Returns the pairs in order, given a number for each piece's split."""
        members = _Members(self._classes, self._edges, np.asarray(splits, np.int64))
        active = np.flatnonzero(np.diff(self._edges)).tolist()
        # Either side can make a pair, so all are measured before any is described.
        wanted = collections.defaultdict[int, set[int]](set)
        for piece in active:
            for other in self._strong_partners(piece, members):
                wanted[piece].add(other)
                wanted[other].add(piece)
        sides: dict[tuple[int, int], Side] = {}
        for piece, others in wanted.items():
            found = self._cover(piece, members)
            for other in others:
                sides[piece, other] = found.side(piece, other)
        pairs = {(a, b): self._pair(side, sides[b, a]) for (a, b), side in sides.items() if a < b}
        for a, b in self._equal(splits):
            pairs[a, b] = Pair(Side(a, 1.0, _NO_SPANS), Side(b, 1.0, _NO_SPANS), True, True)
        return [pairs[key] for key in sorted(pairs)]

    def _windows(self, piece: int) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(self._edges[piece], self._edges[piece + 1])
        return self._places[rows] - self._origins[piece], self._classes[rows]

    def _cover(self, piece: int, members: "_Members") -> "_Cover":
        starts, classes = self._windows(piece)
        window, other = members.partners(piece, classes)
        # With the partner in the high bits, one union serves all partners.
        keys = other << PLACE_BITS | starts[window]
        covered = sketches.covered_by(keys, keys + 1)
        return _Cover(self._pieces[piece], covered[:, 0] >> PLACE_BITS, covered % 2**PLACE_BITS)

    def _strong_partners(self, piece: int, members: "_Members") -> list[int]:
        found = self._cover(piece, members)
        strong = (found.shares >= LINKING_SHARE) | (found.longest >= LONG_PASSAGE)
        return found.others[strong].tolist()

    def _pair(self, a: Side, b: Side) -> Pair:
        """Aligns the two where the most windows lie at one distance, and compares timing there."""
        (here, mine), (there, theirs) = self._windows(a.piece), self._windows(b.piece)
        order = np.argsort(theirs, kind="stable")
        low = np.searchsorted(theirs[order], mine)
        high = np.minimum(np.searchsorted(theirs[order], mine, "right"), low + CROWD)
        window, match = array_runs.ranges(low, high)
        distance = there[order[match]] - here[window]
        best = int(np.bincount(distance - distance.min()).argmax() + distance.min())
        starts = here[window[distance == best]]
        passages = sketches.covered_by(starts, starts + 1)
        first, stop = passages[np.diff(passages).argmax()].tolist()
        _, chords = array_runs.ranges(passages[:, 0] + CONTEXT, passages[:, 1])
        timing = self._pieces[a.piece].timing[chords] - self._pieces[b.piece].timing[chords + best]
        return Pair(
            dataclasses.replace(a, passage=(first, stop)),
            dataclasses.replace(b, passage=(first + best, stop + best)),
            bool(np.median(np.abs(timing.astype(int))) <= _SAME_TIMING),
        )

    def _equal(self, splits: Sequence[int]) -> Iterator[tuple[int, int]]:
        plain = identity.equal_pieces({i: s.plain for i, s in enumerate(self._pieces) if s.plain})
        groups = collections.defaultdict[object, list[int]](list)
        for piece, sketch in enumerate(self._pieces):
            for key in {sketch.digest or None, plain.get(piece)} - {None}:
                groups[key].append(piece)
        for group in groups.values():
            if len(group) <= CROWD:
                yield from itertools.combinations(group, 2)
                continue
            for hub in {splits[piece]: piece for piece in reversed(group)}.values():
                yield from ((min(hub, piece), max(hub, piece)) for piece in group if piece != hub)


class _Members:
    """The pieces that hold each class of window, and those of them that are paired with all."""

    def __init__(self, classes: np.ndarray, edges: np.ndarray, splits: np.ndarray) -> None:
        keys = classes * len(splits) + np.repeat(np.arange(len(splits)), np.diff(edges))
        keys.sort()
        self._keys = keys = keys[array_runs.opens_run(keys)]
        self._count = max(len(splits), 1)
        kind, self._pieces = np.divmod(keys, self._count)
        sizes = np.bincount(kind, minlength=len(classes))
        self._is_hub = sizes[kind] <= CROWD
        crowded = np.flatnonzero(~self._is_hub)
        of_split = kind[crowded] * (splits.max(initial=0) + 1) + splits[self._pieces[crowded]]
        self._is_hub[crowded[np.unique(of_split, return_index=True)[1]]] = True
        self._first = np.append(0, np.cumsum(sizes))
        self._hubs = self._pieces[self._is_hub]
        self._first_hub = np.append(0, np.cumsum(self._is_hub))[self._first]

    def partners(self, piece: int, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns rows of a window's index in `classes` and another piece that it links to."""
        is_hub = self._is_hub[np.searchsorted(self._keys, classes * self._count + piece)]
        windows, others = [], []
        for chosen, first, pieces in (
            (np.flatnonzero(is_hub), self._first, self._pieces),
            (np.flatnonzero(~is_hub), self._first_hub, self._hubs),
        ):
            owner, rows = array_runs.ranges(first[classes[chosen]], first[classes[chosen] + 1])
            windows.append(chosen[owner])
            others.append(pieces[rows])
        window, other = np.concatenate(windows), np.concatenate(others)
        return window[other != piece], other[other != piece]


class _Cover:
    """The spans of one piece's chords that each of its partners has too."""

    def __init__(self, sketch: Sketch, other: np.ndarray, covered: np.ndarray) -> None:
        self._covered = covered
        self.others, first, partner = np.unique(other, return_index=True, return_inverse=True)
        self._first = np.append(first, len(other))
        notes = sketches.notes_in(covered, sketch.weights)
        views = partner * 2 + (covered[:, 0] >= sketch.joint)
        notes = np.bincount(views, notes, 2 * len(first)).reshape(-1, 2)
        self.shares = (notes / sketch.totals).max(axis=1)
        self.longest = np.maximum.reduceat(covered[:, 1] - covered[:, 0], first)

    def side(self, piece: int, other: int) -> Side:
        at = np.searchsorted(self.others, other)
        covered = self._covered[self._first[at] : self._first[at + 1]].copy()
        return Side(piece, float(self.shares[at]), covered)


@dataclasses.dataclass(frozen=True)
class _Shared:
    """The rule that finds each window that is in several pieces, with its first place."""

    origins: np.ndarray

    def thin(self, found: Runs) -> tuple[np.ndarray, Runs]:
        return _NO_SPANS, found

    def match(self, found: Runs, memory: int) -> Iterator[np.ndarray]:
        ends = np.append(self.origins[1:], np.iinfo(np.int64).max)
        for later, earlier in matching.equal_windows(found, memory):
            elsewhere = later >= ends[np.searchsorted(self.origins, earlier, "right") - 1]
            shared = np.sort(earlier[elsewhere])
            shared = shared[array_runs.opens_run(shared)]
            if len(shared):
                kept = shared[np.searchsorted(shared, earlier) % len(shared)] == earlier
                yield np.stack([later[kept], earlier[kept]], axis=1)
                yield np.stack([shared, shared], axis=1)

    def finish(self, rows: np.ndarray, length: int) -> np.ndarray:
        return rows.take(np.argsort(rows[:, 0]), axis=0)


def _blocks(pieces: Sequence[Sketch], size: int) -> Iterator[tuple[Block, list[int]]]:
    """Yields blocks of whole pieces, with each piece's offset."""
    ends = np.cumsum([len(piece.tokens) for piece in pieces], dtype=np.int64)
    for rows in array_runs.groups(ends // size)[1]:
        some = pieces[rows]
        offsets = [0, *itertools.accumulate(len(piece.tokens) for piece in some[:-1])]
        starts = [piece.starts + offset for piece, offset in zip(some, offsets, strict=True)]
        tokens = np.concatenate([piece.tokens for piece in some])
        yield Block(tokens, np.concatenate(starts, dtype=np.int64)), offsets

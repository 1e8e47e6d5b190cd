"""Finds the pairs of pieces that share music, and measures how much they share.

A piece's *partners* are the pieces with which it has a window of chords in common (see
`shared_windows`). A partner *covers* the chords of those windows. Two pieces make a pair if:

- one covers at least `LINKING_SHARE` of the other's distinctive notes, or
- they have a passage of `LONG_PASSAGE` chords in common, or
- they are equal as wholes (see `equal_pieces`), which needs no distinctive window.

What they share must be more than a stock accompaniment (see `stock_figures`).
"""

import collections
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.curation.copies import chord_tokens, equal_pieces, stock_figures
from mt3_events.curation.copies.chord_tokens import CONTEXT, ChordTokens
from mt3_events.curation.copies.shared_windows import CROWD, MotifLinks, SharedWindows
from mt3_events.curation.recordings.matching import SharedSound
from mt3_events.parallel.workers import Workers

LINKING_SHARE = 0.1
LONG_PASSAGE = 48  # Chords in a row, which count however small a share they are.
# The most by which the rhythms of one performance's copies differ, at the median: about 1%.
_SAME_TIMING = 0.015 * chord_tokens.TIMING_STEPS
_CHORD_BITS = 32  # Enough for a chord's index.
_NO_SPANS = np.empty((0, 2), np.int64)


@dataclasses.dataclass(frozen=True)
class PairSide:
    """One piece's part in a pair.

    Attributes:
        piece: Its number.
        share: The share of its distinctive notes or, if that is more, of its sound that the other
            piece has too, from 0 to 1.
        covered: The spans of its chords that the other has too; none if the two are equal.
        passage: The span of its chords in the longest passage that both have, unless they are
            equal.
        heard: The spans of its seconds whose sound the other has too.
    """

    piece: int
    share: float
    covered: np.ndarray
    passage: tuple[int, int] | None = None
    heard: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 2)))


@dataclasses.dataclass(frozen=True)
class Pair:
    """Two pieces that share music.

    Attributes:
        a: The earlier piece.
        b: The later piece.
        same_timing: Whether their rhythms agree finely. Two performances of one score do not.
        equal: Whether they have the same pitches at the same onsets throughout.
    """

    a: PairSide
    b: PairSide
    same_timing: bool
    equal: bool = False

    @property
    def same_recording(self) -> bool:
        """Whether they share sound, whatever their notes are."""
        return len(self.a.heard) > 0

    @property
    def share(self) -> float:
        """The larger of the two sides' shares."""
        return max(self.a.share, self.b.share)

    @property
    def linked(self) -> bool:
        """Whether they are copies, and not just two pieces with one long passage in common."""
        return self.share >= LINKING_SHARE


def with_recordings(
    pairs: Iterable[Pair], shared: Iterable[SharedSound], seconds: Callable[[int], float]
) -> list[Pair]:
    """Adds the sound that pieces share to the pairs of music, given each recording's length."""

    def with_sound(side: PairSide, heard: np.ndarray) -> PairSide:
        heard = spans.union(*np.concatenate([side.heard, heard]).T)
        share = min(float(np.diff(heard).sum()) / seconds(side.piece), 1.0)
        return dataclasses.replace(side, share=max(side.share, share), heard=heard)

    by_pieces = {(pair.a.piece, pair.b.piece): pair for pair in pairs}
    for a, b, heard_in_a, heard_in_b in shared:
        unrelated = Pair(PairSide(a, 0.0, _NO_SPANS), PairSide(b, 0.0, _NO_SPANS), same_timing=True)
        pair = by_pieces.get((a, b), unrelated)
        sides = {"a": with_sound(pair.a, heard_in_a), "b": with_sound(pair.b, heard_in_b)}
        by_pieces[a, b] = Pair(**sides, same_timing=pair.same_timing, equal=pair.equal)
    return [by_pieces[key] for key in sorted(by_pieces)]


def _equal_pair(a: int, b: int) -> Pair:
    whole_a = PairSide(a, share=1.0, covered=_NO_SPANS)
    whole_b = PairSide(b, share=1.0, covered=_NO_SPANS)
    return Pair(whole_a, whole_b, same_timing=True, equal=True)


class CopySearch:
    """Searches pieces once, and then gives their pairs for any assignment of splits.

    Args:
        pieces: The tokens of each piece. A piece's number is its index here.
        pool: The workers that search.
    """

    def __init__(self, pieces: Sequence[ChordTokens], pool: Workers) -> None:
        self._pieces = pieces
        self._windows = SharedWindows(pieces, pool)

    def pairs(self, splits: Sequence[int]) -> list[Pair]:
        """Returns the pairs, sorted by their pieces.

        Args:
            splits: A number for each piece's split. Where more than `CROWD` pieces share the same
                music, each is paired only with the first of them in each split.
        """
        links = MotifLinks(self._windows, np.asarray(splits, np.int64))
        sides = {}
        for piece, partners in self._paired_partners(links).items():
            coverage = self._coverage(piece, links)
            for partner in partners:
                sides[piece, partner] = coverage.side(piece, partner)

        equal_pairs = list(self._equal_pairs(splits))
        covered = {key: side.covered for key, side in sides.items()}
        genuine = stock_figures.genuine_pairs(
            covered, equal_pairs, self._pieces, self._windows, LINKING_SHARE
        )
        pairs = {(a, b): self._align(sides[a, b], sides[b, a]) for a, b in genuine}
        for a, b in equal_pairs:
            pairs[a, b] = _equal_pair(a, b)
        return [pairs[key] for key in sorted(pairs)]

    def _paired_partners(self, links: MotifLinks) -> dict[int, set[int]]:
        """Returns the partners that make a pair with each piece.

        Either side can make a pair, so all pieces are measured before any side is described.
        """
        partners = collections.defaultdict(set)
        for piece in self._windows.pieces():
            for partner in self._coverage(piece, links).strong_partners():
                partners[piece].add(partner)
                partners[partner].add(piece)
        return partners

    def _coverage(self, piece: int, links: MotifLinks) -> "_Coverage":
        starts, motifs = self._windows.of_piece(piece)
        window, partner = links.partners(piece, motifs)
        # With the partner in the high bits, one union serves all partners.
        keys = (partner << _CHORD_BITS) | starts[window]
        covered = chord_tokens.covered_by(keys, keys + 1)
        partner_of_span = covered[:, 0] >> _CHORD_BITS
        return _Coverage(self._pieces[piece], partner_of_span, covered % 2**_CHORD_BITS)

    def _align(self, a: PairSide, b: PairSide) -> Pair:
        """Lays two pieces over each other, to find their longest passage and compare timing."""
        shift, starts = self._best_shift(a.piece, b.piece)
        passages = chord_tokens.covered_by(starts, starts + 1)
        first, stop = passages[np.diff(passages).argmax()].tolist()

        # The rhythm of a passage's first chords depends on chords outside it.
        _, chords = array_runs.ranges(passages[:, 0] + CONTEXT, passages[:, 1])
        timing_a = self._pieces[a.piece].timing[chords]
        timing_b = self._pieces[b.piece].timing[chords + shift]
        differences = (timing_a - timing_b).astype(int)  # Subtracted in int8, so modulo 256.
        return Pair(
            dataclasses.replace(a, passage=(first, stop)),
            dataclasses.replace(b, passage=(first + shift, stop + shift)),
            same_timing=bool(np.median(np.abs(differences)) <= _SAME_TIMING),
        )

    def _best_shift(self, a: int, b: int) -> tuple[int, np.ndarray]:
        """Returns the shift in chords that lays most windows of `a` on equal ones of `b`.

        With it come the chords of `a` at which those windows start.
        """
        starts_a, motifs_a = self._windows.of_piece(a)
        starts_b, motifs_b = self._windows.of_piece(b)
        order_b = np.argsort(motifs_b, kind="stable")
        sorted_motifs_b = motifs_b[order_b]
        first_match = np.searchsorted(sorted_motifs_b, motifs_a)
        stop_match = np.searchsorted(sorted_motifs_b, motifs_a, "right")
        # A window is tried against only so many equal ones, or a loop would cost its square.
        stop_match = np.minimum(stop_match, first_match + CROWD)
        window_a, match = array_runs.ranges(first_match, stop_match)

        shifts = starts_b[order_b[match]] - starts_a[window_a]
        least_shift = shifts.min()
        best_shift = int(np.bincount(shifts - least_shift).argmax() + least_shift)
        return best_shift, starts_a[window_a[shifts == best_shift]]

    def _equal_pairs(self, splits: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Yields the pairs of pieces that are equal as wholes, the earlier first."""
        for group in self._equal_groups():
            if len(group) <= CROWD:
                yield from itertools.combinations(group, 2)
                continue
            first_of_split: dict[int, int] = {}
            for piece in group:
                first_of_split.setdefault(splits[piece], piece)
            for hub, piece in itertools.product(first_of_split.values(), group):
                if piece != hub:
                    yield min(hub, piece), max(hub, piece)

    def _equal_groups(self) -> list[list[int]]:
        """Returns the groups of pieces with one digest, and those of plain ones of one outline."""
        by_digest = collections.defaultdict(list)
        outlines = {}
        for piece, music in enumerate(self._pieces):
            if music.digest:
                by_digest[music.digest].append(piece)
            if music.plain is not None:
                outlines[piece] = music.plain
        by_original = collections.defaultdict(list)
        for piece, original in equal_pieces.originals(outlines).items():
            by_original[original].append(piece)
        return [*by_digest.values(), *by_original.values()]


class _Coverage:
    """How much of one piece each of its partners covers.

    Args:
        music: The piece.
        partner_of_span: The partner that covers each span, ascending.
        covered: The spans of the piece's chords, as [spans, 2].
    """

    def __init__(
        self, music: ChordTokens, partner_of_span: np.ndarray, covered: np.ndarray
    ) -> None:
        self._covered = covered
        self._partners, first_span, partner_index = np.unique(
            partner_of_span, return_index=True, return_inverse=True
        )
        self._span_edges = np.append(first_span, len(covered))
        self._longest = np.maximum.reduceat(covered[:, 1] - covered[:, 0], first_span)

        # A partner's notes are summed twice, in the tracks and in the joint voice, and the larger
        # share counts.
        column = np.where(covered[:, 0] < music.joint, 0, 1)
        notes_per_span = chord_tokens.notes_in(covered, music.weights)
        notes = np.bincount(
            2 * partner_index + column, weights=notes_per_span, minlength=2 * len(self._partners)
        )
        self._shares = (notes.reshape(-1, 2) / music.totals).max(axis=1)

    def strong_partners(self) -> list[int]:
        """Returns the partners that cover enough to make a pair."""
        is_strong = (self._shares >= LINKING_SHARE) | (self._longest >= LONG_PASSAGE)
        return self._partners[is_strong].tolist()

    def side(self, piece: int, partner: int) -> PairSide:
        """Returns the piece's side of its pair with a partner, still without a passage."""
        index = np.searchsorted(self._partners, partner)
        covered = self._covered[self._span_edges[index] : self._span_edges[index + 1]].copy()
        return PairSide(piece, float(self._shares[index]), covered)

"""Finds the windows of chords that occur in several pieces, and which pieces each one links.

The pieces' tokens (see `chord_tokens`) go through the exact search of `dedup`. The terms:

- A *shared window* is an occurrence of a distinctive window that several pieces have.
- Its *motif* is a number that it has in common with all the windows that equal it.
- A motif *links* every two pieces that hold it, unless more than `CROWD` do. Then the number of
  pairs would explode, so only the first piece of each split is a *hub* that is linked to all.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mt3_events.base import array_runs
from mt3_events.curation.copies.chord_tokens import WINDOW, ChordTokens
from mt3_events.dedup import matching
from mt3_events.dedup.anchors import PLACE_BITS, Block
from mt3_events.dedup.matching import Runs
from mt3_events.dedup.search import NO_FINDINGS, Search
from mt3_events.parallel.workers import Workers

CROWD = 16


class SharedWindows:
    """The shared windows of some pieces, in the order of pieces and of chords.

    Args:
        pieces: The tokens of each piece.
        pool: The workers that search.

    Attributes:
        places: Each window's place in the search. Within a piece, places count its chords.
        motifs: Each window's motif, which is the index of the first window that equals it.
        piece_edges: The index of each piece's first window, and then the number of windows.
    """

    def __init__(self, pieces: Sequence[ChordTokens], pool: Workers) -> None:
        search = Search(WINDOW, pool)
        piece_places = []
        for number, (block, offsets) in enumerate(_blocks(pieces, search.block_size)):
            piece_places += [(number << PLACE_BITS) | offset for offset in offsets]
            search.add(block)
        self._piece_places = np.array(piece_places, np.int64)

        findings = np.concatenate([NO_FINDINGS, *search.run(_InSeveralPieces(self._piece_places))])
        self.places = findings[:, 0].copy()
        self.motifs = np.searchsorted(self.places, findings[:, 1])
        first_windows = np.searchsorted(self.places, self._piece_places)
        self.piece_edges = np.append(first_windows, len(findings))

    def of_piece(self, piece: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the chord at which each of a piece's shared windows starts, and its motif."""
        own = slice(self.piece_edges[piece], self.piece_edges[piece + 1])
        return self.places[own] - self._piece_places[piece], self.motifs[own]

    def pieces(self) -> list[int]:
        """Returns the pieces that have a shared window."""
        return np.flatnonzero(np.diff(self.piece_edges)).tolist()


@dataclasses.dataclass(frozen=True)
class _PiecesByMotif:
    """A list of pieces for each motif m, which is `pieces[edges[m] : edges[m + 1]]`."""

    pieces: np.ndarray
    edges: np.ndarray

    def look_up(self, motifs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns, for every piece of each of these motifs, the index in `motifs` and the piece."""
        index, entries = array_runs.ranges(self.edges[motifs], self.edges[motifs + 1])
        return index, self.pieces[entries]


class MotifLinks:
    """The pieces that each motif links.

    Args:
        windows: The shared windows.
        splits: A number for each piece's split.
    """

    def __init__(self, windows: SharedWindows, splits: np.ndarray) -> None:
        # A holding is a motif and a piece that has it, in one integer that sorts by motif first.
        self._num_pieces = max(len(splits), 1)
        windows_per_piece = np.diff(windows.piece_edges)
        holdings = windows.motifs * self._num_pieces
        holdings += np.repeat(np.arange(len(splits)), windows_per_piece)
        holdings.sort()
        holdings = holdings[array_runs.opens_run(holdings)]
        motif, piece = np.divmod(holdings, self._num_pieces)
        num_holders = np.bincount(motif, minlength=len(windows.motifs))

        is_hub = num_holders[motif] <= CROWD
        crowded = np.flatnonzero(~is_hub)
        num_splits = splits.max(initial=0) + 1
        motif_and_split = motif[crowded] * num_splits + splits[piece[crowded]]
        first_of_split = np.unique(motif_and_split, return_index=True)[1]
        is_hub[crowded[first_of_split]] = True

        holder_edges = np.append(0, np.cumsum(num_holders))
        hub_edges = np.append(0, np.cumsum(is_hub))[holder_edges]
        self._holdings = holdings
        self._is_hub = is_hub
        self._holders = _PiecesByMotif(piece, holder_edges)
        self._hubs = _PiecesByMotif(piece[is_hub], hub_edges)

    def partners(self, piece: int, motifs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns, for each link of a piece's motifs, the index in `motifs` and the other piece."""
        is_hub = self._is_hub[np.searchsorted(self._holdings, motifs * self._num_pieces + piece)]
        # A hub is linked to all the holders, and any other piece to the hubs.
        as_hub = np.flatnonzero(is_hub)
        in_crowd = np.flatnonzero(~is_hub)
        hub_index, holders = self._holders.look_up(motifs[as_hub])
        crowd_index, hubs = self._hubs.look_up(motifs[in_crowd])
        index = np.concatenate([as_hub[hub_index], in_crowd[crowd_index]])
        partner = np.concatenate([holders, hubs])
        is_other = partner != piece
        return index[is_other], partner[is_other]


@dataclasses.dataclass(frozen=True)
class _InSeveralPieces:
    """The `search.Rule` whose findings are each shared window's place, and its motif's first.

    Attributes:
        piece_places: The place at which each piece starts.
    """

    piece_places: np.ndarray

    def thin(self, runs: Runs) -> tuple[np.ndarray, Runs]:
        """Settles no run, since every single window needs its motif."""
        return NO_FINDINGS, runs

    def match(self, runs: Runs, memory: int) -> Iterator[np.ndarray]:
        """Yields all the occurrences of the windows that recur beyond their first piece."""
        piece_ends = np.append(self.piece_places[1:], np.iinfo(np.int64).max)
        for later, earliest in matching.equal_windows(runs, memory):
            first_piece = np.searchsorted(self.piece_places, earliest, "right") - 1
            shared = np.sort(earliest[later >= piece_ends[first_piece]])
            shared = shared[array_runs.opens_run(shared)]
            if not len(shared):
                continue
            # A place beyond the last wraps around to the first, which it does not equal either.
            is_shared = shared[np.searchsorted(shared, earliest) % len(shared)] == earliest
            yield np.stack([later[is_shared], earliest[is_shared]], axis=1)
            yield np.stack([shared, shared], axis=1)

    def finish(self, findings: np.ndarray, length: int) -> np.ndarray:
        """Sorts a block's findings by place."""
        return findings.take(np.argsort(findings[:, 0]), axis=0)


def _blocks(pieces: Sequence[ChordTokens], size: int) -> Iterator[tuple[Block, list[int]]]:
    """Yields blocks of whole pieces, of about `size` tokens, with each piece's offset."""
    piece_ends = np.cumsum([len(piece.tokens) for piece in pieces], dtype=np.int64)
    _, block_slices = array_runs.groups(piece_ends // size)
    for block_slice in block_slices:
        members = pieces[block_slice]
        offsets = [0, *itertools.accumulate(len(piece.tokens) for piece in members[:-1])]
        starts = [piece.starts + offset for piece, offset in zip(members, offsets, strict=True)]
        tokens = np.concatenate([piece.tokens for piece in members])
        yield Block(tokens, np.concatenate(starts, dtype=np.int64)), offsets

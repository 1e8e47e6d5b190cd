"""Tells which pieces a dataset has had before, and where that leaves linked pieces apart."""

import collections
import dataclasses
import logging
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from mt3_events.base.linked_groups import group_leaders
from mt3_events.curation.label_reading import Labelled

_logger = logging.getLogger(__name__)
_MOST_NAMED = 20


class EarlierPiece(NamedTuple):
    """A piece of the dataset that is replaced. `music` is its sketch's digest, or else empty."""

    id: str
    split: str
    music: str


@dataclasses.dataclass(frozen=True)
class EarlierSplits:
    """The splits of the dataset that a build replaces. By default there is none.

    Attributes:
        pieces: Those whose splits are kept.
        why_drawn_anew: The reason, if there is a dataset whose splits are not kept.
    """

    pieces: Sequence[EarlierPiece] = ()
    why_drawn_anew: str | None = None

    def of(self, pieces: Sequence[Labelled]) -> list[str | None]:
        """Returns the split that each piece had, by its id or else its notes, or None if new."""
        if self.why_drawn_anew:
            _logger.warning("The splits are drawn anew, since %s.", self.why_drawn_anew)
        split_by_id = {earlier.id: earlier.split for earlier in self.pieces}

        # Copies can lie in two splits. Those that were renamed are paired in the order of names.
        unchanged = {(piece.id, piece.sketch.digest) for piece in pieces}
        unclaimed: dict[str, collections.deque[str]] = collections.defaultdict(collections.deque)
        for earlier in sorted(self.pieces, key=_by_file_name):
            if earlier.music and (earlier.id, earlier.music) not in unchanged:
                unclaimed[earlier.music].append(earlier.split)
        for piece in sorted(pieces, key=_by_file_name):
            if piece.id not in split_by_id and unclaimed[piece.sketch.digest]:
                split_by_id[piece.id] = unclaimed[piece.sketch.digest].popleft()
        return [split_by_id.get(piece.id) for piece in pieces]


def link_warnings(
    pieces: Sequence[Labelled], links: Sequence[tuple[int, int]], kept: Sequence[str | None]
) -> list[str]:
    """Returns a sentence for each group of pieces that is linked across splits.

    Args:
        pieces: With their final splits.
        links: Pairs of the numbers of pieces that belong in one split.
        kept: The split that each piece had before, or None for a new one.
    """
    across = [(one, other) for one, other in links if pieces[one].split != pieces[other].split]
    if not across:
        return []
    # A new piece is named with all that it links, and not only with what lies in another split.
    of_new_pieces = [(one, other) for one, other in links if not (kept[one] and kept[other])]
    leaders = group_leaders(len(pieces), [*across, *of_new_pieces])

    groups: dict[int, list[int]] = {leaders[one]: [] for one, _ in across}
    for number, leader in enumerate(leaders):
        if leader in groups:
            groups[leader].append(number)
    return sorted(_warning(group, pieces, kept) for group in groups.values())


def _warning(group: list[int], pieces: Sequence[Labelled], kept: Sequence[str | None]) -> str:
    # The new pieces come first, and then those that are held out, so that a long list names them.
    group = sorted(group, key=lambda n: (bool(kept[n]), kept[n] == "train", pieces[n].id))
    names = []
    for number in group[:_MOST_NAMED]:
        piece = pieces[number]
        place = piece.split if kept[number] else f"new, put in {piece.split}"
        names.append(f"{piece.id} ({place})")
    if len(group) > _MOST_NAMED:
        names.append(f"and {len(group) - _MOST_NAMED} more")
    return f"These pieces are linked, but earlier pieces keep their splits: {', '.join(names)}."


def _by_file_name(piece: EarlierPiece | Labelled) -> tuple[str, str]:
    return posixpath.basename(piece.id), piece.id

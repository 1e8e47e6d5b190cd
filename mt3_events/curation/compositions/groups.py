"""Joins linked pieces into compositions."""

import collections
from collections.abc import Sequence

from mt3_events.curation.copies.pairs import Pair
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.linked_groups import group_leaders

# A copied passage that is this much of a piece links two compositions by itself.
_QUOTED_SHARE = 0.4
HEADING = "Compositions in several splits"


def groups_of(pieces: Sequence[LabelledPiece], links: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Returns the numbers of the pieces of each composition that has several, by their ids."""
    by_leader = collections.defaultdict(list)
    leaders = group_leaders(len(pieces), links)
    for number in sorted(range(len(pieces)), key=lambda number: pieces[number].id):
        by_leader[leaders[number]].append(number)
    return [group for group in by_leader.values() if len(group) > 1]


def ids_of(pieces: Sequence[LabelledPiece], groups: Sequence[Sequence[int]]) -> list[list[str]]:
    """Returns the groups as reports list them."""
    return [[pieces[number].id for number in group] for group in groups]


def across_splits(pieces: Sequence[LabelledPiece], groups: Sequence[Sequence[int]]) -> list[str]:
    """Returns a line for each composition that lies in several splits."""
    return [
        ", ".join(f"{pieces[number].id} ({pieces[number].split})" for number in group)
        for group in groups
        if len({pieces[number].split for number in group} - {None}) > 1
    ]


def without_quotations(
    links: Sequence[tuple[int, int]], pairs: Sequence[Pair]
) -> list[tuple[int, int]]:
    """Unlinks a long piece from one that it only quotes. As a leak, it loses just that passage."""
    quotations = {
        (pair.a.piece, pair.b.piece)
        for pair in pairs
        if min(pair.a.share, pair.b.share) < _QUOTED_SHARE <= pair.share
    }
    return [link for link in links if link not in quotations]

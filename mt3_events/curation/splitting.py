"""Draws splits where a corpus has none, keeping copies together."""

import collections
from collections.abc import Iterable, Sequence

from mt3_events.base.linked_groups import group_leaders
from mt3_events.base.splits import SPLITS
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.copies import Pair
from mt3_events.curation.label_reading import Labelled

# Medleys can chain many pieces together. A group of more pieces than this, that is also more than
# this share of the corpus, would swamp an evaluation split.
_LARGE_GROUP = 20
_LARGE_SHARE = 0.1
_ALWAYS_TRAIN = 1.0  # A draw that is above every share.


def draw_splits(
    pieces: Sequence[Labelled], pairs: Sequence[Pair], options: BuildOptions
) -> list[Labelled]:
    """Gives each group of copies and variants one split.

    A group's draw is a hash of its first piece, so that other files have no say in it.

    Args:
        pieces: In the order of their digests.
        pairs: The music that they share.
        options: Gives the shares of validation and test.

    Returns:
        The pieces, each with a split.
    """
    links = [(pair.a.piece, pair.b.piece) for pair in pairs if pair.linked]
    leaders = group_leaders(len(pieces), [*links, *_family_links(pieces)])

    draws = {}
    for leader, size in collections.Counter(leaders).items():
        is_large = size > max(_LARGE_GROUP, _LARGE_SHARE * len(pieces))
        draws[leader] = _ALWAYS_TRAIN if is_large else _draw(pieces[leader])
    # If even the highest draw were held out, nothing would be left to train on.
    draws[max(draws, key=draws.__getitem__)] = _ALWAYS_TRAIN
    return [
        piece.in_split(_split_for(draws[leader], options))
        for piece, leader in zip(pieces, leaders, strict=True)
    ]


def split_numbers(pieces: Iterable[Labelled]) -> list[int]:
    """Numbers each piece's split, and gives pieces without one a number of their own."""
    return [(*SPLITS, None).index(piece.split) for piece in pieces]


def _family_links(pieces: Sequence[Labelled]) -> list[tuple[int, int]]:
    """Links each declared variant to the first of its family."""
    first_of_family: dict[str, int] = {}
    return [
        (first_of_family.setdefault(piece.source.family, number), number)
        for number, piece in enumerate(pieces)
        if piece.source.family
    ]


def _draw(piece: Labelled) -> float:
    """Returns a number from 0 to 1. The leading digits of a group's first digest run low."""
    return int(piece.digest[-8:], 16) / 16**8


def _split_for(draw: float, options: BuildOptions) -> str:
    if draw < options.test_share:
        return "test"
    if draw < options.test_share + options.validation_share:
        return "validation"
    return "train"

"""Draws splits where a corpus has none, keeping copies together."""

import collections
from collections.abc import Iterable, Sequence

from mt3_events.base.splits import SPLITS
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.excerpts import Excerpt
from mt3_events.curation.label_reading import LabelledPiece
from mt3_events.curation.linked_groups import group_leaders

# Medleys can chain many pieces together. A group of more pieces than this, that is also more than
# this share of the corpus, would swamp an evaluation split.
_LARGE_GROUP = 20
_LARGE_SHARE = 0.1
_ALWAYS_TRAIN = 1.0  # A draw that is above every share.


def draw_splits(
    pieces: Sequence[LabelledPiece],
    links: Sequence[tuple[int, int]],
    options: BuildOptions,
    kept: Sequence[str | None],
) -> list[LabelledPiece]:
    """Gives each group of linked pieces one split, but moves no piece that had one before.

    A group's draw is a hash of its first piece, so that other files have no say in it. New pieces
    that are linked to earlier ones take their split; of several, the first of train, validation
    and test.

    Args:
        pieces: In the order of their digests.
        links: Pairs of the numbers of pieces that belong in one split.
        options: Gives the shares of validation and test.
        kept: The split that each piece had before, or None for a new one.

    Returns:
        The pieces, each with a split.
    """
    leaders = group_leaders(len(pieces), links)
    settled = _inherited_splits(links, kept)

    draws = {}
    for leader, size in collections.Counter(leaders).items():
        is_large = size > max(_LARGE_GROUP, _LARGE_SHARE * len(pieces))
        draws[leader] = _ALWAYS_TRAIN if is_large else _draw(pieces[leader])
    # If even the highest draw were held out, nothing would be left to train on.
    free_groups = [leader for leader in draws if not settled[leader]]
    if free_groups and "train" not in settled:
        draws[max(free_groups, key=draws.__getitem__)] = _ALWAYS_TRAIN
    return [
        piece.in_split(split or _split_for(draws[leader], options))
        for piece, leader, split in zip(pieces, leaders, settled, strict=True)
    ]


def split_numbers(pieces: Iterable[LabelledPiece]) -> list[int]:
    """Numbers each piece's split, and gives pieces without one a number of their own."""
    return [(*SPLITS, None).index(piece.split) for piece in pieces]


def family_links(pieces: Sequence[LabelledPiece]) -> list[tuple[int, int]]:
    """Links each declared variant to the first of its family, and excerpts of one file likewise."""
    first_of: dict[object, int] = {}
    links = []
    for number, piece in enumerate(pieces):
        source = piece.source
        file = source.whole.audio if isinstance(source, Excerpt) else None
        links += [
            (first_of.setdefault(key, number), number) for key in (source.family, file) if key
        ]
    return links


def _inherited_splits(
    links: Sequence[tuple[int, int]], kept: Sequence[str | None]
) -> list[str | None]:
    """Returns each piece's kept split, or else that which its links to earlier pieces give it."""
    among_new = [(one, other) for one, other in links if not kept[one] and not kept[other]]
    leaders = group_leaders(len(kept), among_new)
    linked_splits = collections.defaultdict(set)
    for link in links:
        for one, other in (link, link[::-1]):
            if split := kept[other]:
                linked_splits[leaders[one]].add(split)
    return [
        split or min(linked_splits[leader], key=SPLITS.index, default=None)
        for split, leader in zip(kept, leaders, strict=True)
    ]


def _draw(piece: LabelledPiece) -> float:
    """Returns a number from 0 to 1. The leading digits of a group's first digest run low."""
    return int(piece.digest[-8:], 16) / 16**8


def _split_for(draw: float, options: BuildOptions) -> str:
    if draw < options.test_share:
        return "test"
    if draw < options.test_share + options.validation_share:
        return "validation"
    return "train"

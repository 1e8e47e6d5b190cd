"""Assigns splits where a corpus has none."""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Sequence

from mt3_events.base import digests
from mt3_events.base.splits import SPLITS
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.sources import Source
from mt3_events.curation.copies import Matches
from mt3_events.curation.sketches import Sketch

# Medleys can chain many pieces together. So large a group would swamp an evaluation split.
_LARGE_GROUP, _LARGE_SHARE = 20, 0.1


def digest(source: Source, sketch: Sketch) -> str:
    """Returns what a piece's place and split are drawn from: its music, or else its name."""
    return sketch.digest or digests.digest(source.id.encode())


def settled(
    read: Sequence[tuple[Source, Sketch]], matches: Callable[[], Matches], options: BuildOptions
) -> list[Source]:
    """Returns the pieces, each with a split. `read` is in the order of `digest`.

    Where any piece has a split, the rest go to train. Otherwise copies and variants draw together.
    """
    sources = [source for source, _ in read]
    splits = [source.split or "train" for source in sources]
    if not any(source.split for source in sources):
        links = [(p.a.piece, p.b.piece) for p in matches().pairs(numbers(sources)) if p.linked]
        first: dict[str, int] = {}
        links += [(first.setdefault(s.family, n), n) for n, s in enumerate(sources) if s.family]
        splits = assign([digest(*row) for row in read], links, options)
    return [dataclasses.replace(s, split=split) for s, split in zip(sources, splits, strict=True)]


def numbers(sources: Iterable[Source]) -> list[int]:
    """Numbers each piece's split, and gives pieces without one a number of their own."""
    return [(*SPLITS, None).index(source.split) for source in sources]


def groups(count: int, links: Iterable[tuple[int, int]]) -> list[int]:
    """Returns, for each of `count` pieces, the first that a chain of links joins it to."""
    first = list(range(count))

    def find(piece: int) -> int:
        while first[piece] != piece:
            first[piece] = first[first[piece]]
            piece = first[piece]
        return piece

    for link in links:
        low, high = sorted(map(find, link))
        first[high] = low
    return [find(piece) for piece in range(count)]


def assign(
    digests: Sequence[str], links: Iterable[tuple[int, int]], options: BuildOptions
) -> list[str]:
    """Draws a split for each group of copies from its first digest, so other files have no say."""
    group = groups(len(digests), links)
    # Not from the leading digits, which are low for being the first in order.
    draws = {first: int(digests[first][-8:], 16) / 16**8 for first in group}
    for first, size in collections.Counter(group).items():
        if size > max(_LARGE_GROUP, _LARGE_SHARE * len(group)):
            draws[first] = 1
    # If even the highest draw were held out, nothing would be left to train on.
    if draws:
        draws[max(draws, key=draws.__getitem__)] = 1
    edges = (options.test_share, options.test_share + options.validation_share)
    return [SPLITS[sum(draws[first] < edge for edge in edges)] for first in group]

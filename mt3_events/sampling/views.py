"""Views over anything with a length and integer indices. They read an item only when asked."""

import bisect
import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.sampling import orders


class View(Sequence[Any]):
    """Items of several sources, in some order. Printing it shows how it was put together.

    Args:
        name: The function that made it, for printing.
        sources: Each has a length and integer indices, and may be a view itself.
        **settings: That function's arguments, for printing.

    Attributes:
        sources: The sources, as a list.
        indices: Each item's index among the sources put end to end. None stands for all, in order.
    """

    def __init__(self, name: str, sources: Iterable[Any], **settings: Any) -> None:
        self._name = name
        self._settings = settings
        self.sources = list(sources)
        self.indices: np.ndarray | None = None
        # Where each source starts, and then where the last one stops.
        self._edges = [0, *itertools.accumulate(map(len, self.sources))]

    def __len__(self) -> int:
        return self._edges[-1] if self.indices is None else len(self.indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[single] for single in range(len(self))[index]]
        index = checked_index(index, len(self))
        joined_index = index if self.indices is None else int(self.indices[index])
        source = bisect.bisect(self._edges, joined_index) - 1
        return self.sources[source][joined_index - self._edges[source]]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._settings.items())
        lines = [f"{self._name}({settings}): {len(self):,} items"]
        for source in self.sources:
            lines += [f"  {line}" for line in _describe(source).splitlines()]
        return "\n".join(lines)

    @property
    def lengths(self) -> np.ndarray:
        """The items' lengths in tokens, if every source has `lengths`."""
        joined = _join([source.lengths for source in self.sources])
        return joined if self.indices is None else joined[self.indices]


def concat(sources: Iterable[Any]) -> View:
    """Puts sources end to end.

    Args:
        sources: Each has a length and integer indices, as a list, `Segments` or a view does.

    Returns:
        A sequence that reads an item only when asked. It has `lengths` if every source has.
    """
    return View("concat", sources)


def interleave(
    sources: Iterable[Any],
    probabilities: Sequence[float] | None = None,
    seed: int = 42,
    stopping_strategy: str = "first_exhausted",
) -> View:
    """Takes items from the sources in turn or at random, as Hugging Face's `datasets` does.

    The items of each source keep their order.

    Args:
        sources: Each has a length and integer indices. Only one of probability 0 may be empty.
        probabilities: A weight for each source; they need not add up to 1. A source of weight 0 is
            left out. By default the sources take turns.
        seed: Fixes the draws.
        stopping_strategy: `first_exhausted` stops when one source is used up. `all_exhausted`
            starts each again until all are.

    Returns:
        A sequence that reads an item only when asked. It has `lengths` if every source has.

    Raises:
        InputError: A source is empty, the weights, the seed or the strategy are not valid, or the
            result would have over 500 million items.

    Example:
        >>> from mt3_events.sampling import interleave
        >>> list(interleave([["a", "b"], [1, 2, 3]]))
        ['a', 1, 'b', 2]
        >>> list(interleave([["a", "b"], [1, 2, 3]], stopping_strategy="all_exhausted"))
        ['a', 1, 'b', 2, 'a', 3]
    """
    weights = None if probabilities is None else np.asarray(probabilities, float).tolist()
    view = View(
        "interleave", sources, probabilities=weights, seed=seed, stopping_strategy=stopping_strategy
    )
    sizes = np.array([len(source) for source in view.sources], np.int64)
    view.indices = orders.interleaved(sizes, weights, seed, stopping_strategy)
    return view


def subset(source: Any, portion: float, shuffle: bool = True, seed: int = 42) -> View:
    """Takes a portion of a source's items.

    Args:
        source: Anything with a length and integer indices.
        portion: From 0 to 1. The number of items is rounded down.
        shuffle: Whether it takes random items in a random order, instead of the first ones.
        seed: Fixes the choice. With one seed, a larger portion holds every smaller one.

    Returns:
        A sequence that reads an item only when asked. It has `lengths` if the source has.

    Raises:
        InputError: The portion or the seed is out of range.
    """
    if not 0 <= portion <= 1:
        raise InputError(f"portion is {portion}; use 0 to 1, or shuffled_concat to oversample")
    view = View("subset", [source], portion=portion, shuffle=shuffle, seed=seed)
    size = len(view)
    order = orders.generator(seed).permutation(size) if shuffle else np.arange(size)
    # A copy, so that the rest of the order can be freed.
    view.indices = order[: _items_in_portion(size, portion)].copy()
    return view


def shuffled_concat(sources: Iterable[Any], portion: float = 1.0, seed: int = 42) -> View:
    """Shuffles the items of all the sources together, and takes a portion of them.

    Args:
        sources: Each has a length and integer indices.
        portion: How many times the number of all the items to take, rounded down. Above 1, all
            the items come again in a new order.
        seed: Fixes the order.

    Returns:
        A sequence that reads an item only when asked. It has `lengths` if every source has.

    Raises:
        InputError: The portion or the seed is negative, or the result would have over 500 million
            items.
    """
    view = View("shuffled_concat", sources, portion=portion, seed=seed)
    size = len(view)
    if not 0 <= portion * max(size, 1) <= orders.MAX_ITEMS:
        raise InputError(f"portion is {portion}; a view holds 0 to {orders.MAX_ITEMS:,} items")
    rng = orders.generator(seed)
    num_items = _items_in_portion(size, portion)
    num_passes = num_items // max(size, 1) + 1
    passes = [rng.permutation(size) for _ in range(num_passes)]
    view.indices = np.concatenate(passes)[:num_items]
    return view


def checked_index(index: Any, size: int) -> int:
    """Returns an index counted from the start, or raises IndexError, as a list would."""
    index = operator.index(index)
    if not -size <= index < size:
        raise IndexError(f"There is no item {index} among {size}")
    return int(index % size)


def leaves(source: Any) -> list[Any]:
    """Returns the sources at the bottom of nested views, in order and with any repeats."""
    if isinstance(source, View):
        return [leaf for inner in source.sources for leaf in leaves(inner)]
    return [source]


def origins(source: Any) -> np.ndarray:
    """Returns each item's index among the items of all `leaves`, put end to end."""
    if not isinstance(source, View):
        return np.arange(len(source))
    parts = []
    num_earlier_items = 0
    for inner in source.sources:
        parts.append(origins(inner) + num_earlier_items)
        num_earlier_items += sum(len(leaf) for leaf in leaves(inner))
    joined = _join(parts)
    return joined if source.indices is None else joined[source.indices]


def _join(vectors: list[np.ndarray]) -> np.ndarray:
    """Concatenates vectors of integers, of which there may be none."""
    return np.concatenate([np.zeros(0, np.int64), *vectors])


def _items_in_portion(size: int, portion: float) -> int:
    """Returns a portion of a number of items, rounded down."""
    return math.floor(round(size * portion, 6))  # 100 * 0.29 is just under 29.


def _describe(source: Any) -> str:
    """Returns a source's lines in the printout of a view."""
    if isinstance(source, View):
        return repr(source)
    description = getattr(source, "description", type(source).__name__)
    return f"{description}: {len(source):,} items"

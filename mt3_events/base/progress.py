"""Progress bars, which only a terminal gets."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def bar(
    title: str, unit: str, items: Iterable[Any] | None = None, total: int | None = None
) -> tqdm:
    """Returns a bar that yields `items`, or without them is advanced by `update`."""
    return tqdm(items, title, total, leave=False, disable=None, unit=unit)

"""The groups that links join items into."""

from collections.abc import Iterable


def group_leaders(count: int, links: Iterable[tuple[int, int]]) -> list[int]:
    """Returns, for each of `count` items, the first that a chain of links joins it to."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and few commands need it.

    groups = DisjointSet(range(count))
    for one, other in links:
        groups.merge(one, other)
    first_by_root: dict[int, int] = {}
    return [first_by_root.setdefault(groups[item], item) for item in range(count)]

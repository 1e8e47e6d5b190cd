"""Half-open spans, as arrays of [spans, 2]: each is a start, and a stop that it does not hold."""

import numpy as np

from mt3_events.base import array_runs


def union(first: np.ndarray, stop: np.ndarray, gap: float = 0) -> np.ndarray:
    """Joins the spans from `first` to `stop` that overlap or lie at most `gap` apart, in order.

    Starts and stops are sorted separately. A joined span ends wherever as many spans have stopped
    as have started, which is where a start lies beyond the stop before it.
    """
    first = np.sort(first)
    stop = np.sort(stop)
    opens_span = np.ones(len(first), bool)
    opens_span[1:] = first[1:] > stop[:-1] + gap
    return np.stack([first[opens_span], stop[np.roll(opens_span, -1)]], axis=1)


def of_mask(mask: np.ndarray) -> np.ndarray:
    """Returns the spans in which a mask is true."""
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return changes.reshape(-1, 2)


def complement(spans: np.ndarray, size: int) -> np.ndarray:
    """Returns what sorted, disjoint spans leave of 0 to `size`."""
    gaps = np.concatenate([[0], np.minimum(spans, size).ravel(), [size]]).reshape(-1, 2)
    return gaps[gaps[:, 0] < gaps[:, 1]].astype(np.int64)


def contain(spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Marks the values that lie in one of the sorted, disjoint spans.

    Such a value has passed one more start than stops, and so an odd number of edges.
    """
    return np.searchsorted(spans.ravel(), values, "right") % 2 == 1


def split(spans: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cuts spans into parts that each lie in one section.

    Args:
        spans: The spans, which end by the last edge.
        edges: Sorted positions from 0. Section i reaches from edge i to edge i + 1.

    Returns:
        The section of each part, and the parts, counted from their section's start. None is empty.
    """
    span, section = array_runs.ranges(
        first=np.searchsorted(edges, spans[:, 0], "right") - 1,
        stop=np.searchsorted(edges, spans[:, 1]),
    )
    section_length = edges[section + 1] - edges[section]
    parts = np.clip(spans[span] - edges[section, None], 0, section_length[:, None])
    is_filled = parts[:, 0] < parts[:, 1]
    return section[is_filled], parts[is_filled]

"""Half-open spans, as arrays of [spans, 2]."""

import numpy as np

from mt3_events.base import array_runs


def union(first: np.ndarray, stop: np.ndarray, gap: float = 0) -> np.ndarray:
    """Joins spans that overlap or lie at most `gap` apart.

    Starts and stops are sorted apart: a gap opens wherever as many spans have stopped as started.
    """
    first, stop = np.sort(first), np.sort(stop)
    opens = np.ones(len(first), bool)
    opens[1:] = first[1:] > stop[:-1] + gap
    return np.stack([first[opens], stop[np.roll(opens, -1)]], axis=1)


def of_mask(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def complement(spans: np.ndarray, size: int) -> np.ndarray:
    """Returns what sorted, disjoint spans leave of 0 to `size`."""
    rest = np.concatenate([[0], np.minimum(spans, size).ravel(), [size]]).reshape(-1, 2)
    return rest[rest[:, 0] < rest[:, 1]].astype(np.int64)


def contain(spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted(spans.ravel(), values, "right") % 2 == 1


def split(spans: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cuts spans at sorted edges from 0. Returns each part's edge, and the parts from that edge."""
    owner, edge = array_runs.ranges(
        np.searchsorted(edges, spans[:, 0], "right") - 1, np.searchsorted(edges, spans[:, 1])
    )
    parts = np.clip(spans[owner] - edges[edge, None], 0, (edges[edge + 1] - edges[edge])[:, None])
    filled = parts[:, 0] < parts[:, 1]
    return edge[filled], parts[filled]

"""A mask: the spans of a training piece's frames that are not stored."""

import numpy as np

from mt3_events.base import spans
from mt3_events.notes.timing import FRAMES_PER_SECOND

LEAST_FRAMES = 512  # Less than this is not kept beside a mask.
_MOST_NOTES_MASKED = 0.5


def covering(seconds: np.ndarray, num_frames: int, least: int = LEAST_FRAMES) -> np.ndarray:
    """Returns the mask for [spans, 2] seconds. Fewer than `least` frames beside them go too."""
    if not len(seconds):
        return np.empty((0, 2), np.int64)
    first, stop = np.clip(seconds * FRAMES_PER_SECOND, 0, num_frames).T
    wanted = spans.union(np.floor(first).astype(np.int64), np.ceil(stop).astype(np.int64))
    rest = spans.complement(wanted, num_frames)
    return spans.complement(rest[rest[:, 1] - rest[:, 0] >= least], num_frames)


def joined(one: np.ndarray, other: np.ndarray, num_frames: int) -> np.ndarray:
    """Returns the mask that covers two."""
    if not len(one) or not len(other):
        return one if len(one) else other
    return covering(np.concatenate([one, other]) / FRAMES_PER_SECOND, num_frames)


def takes_all(mask: np.ndarray, num_frames: int) -> bool:
    """Returns whether a mask leaves nothing."""
    return int(np.diff(mask).sum()) >= num_frames


def takes_most(mask: np.ndarray, onsets: np.ndarray, num_frames: int) -> bool:
    """Returns whether so little is left that the piece is dropped, given its onsets in seconds."""
    num_masked = spans.contain(mask, onsets * FRAMES_PER_SECOND).sum()
    return takes_all(mask, num_frames) or num_masked > _MOST_NOTES_MASKED * len(onsets)

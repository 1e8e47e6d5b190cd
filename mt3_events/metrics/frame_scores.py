"""Compares notes on MT3's grid of frames."""

import numpy as np

from mt3_events.notes.columns import Notes

FRAMES_PER_SECOND = 62.5
_SHORTEST = 0.05
_QUIET = 30  # Reference frames count above this sum of velocities.


def lengthened(notes: Notes) -> Notes:
    """Gives drums the shortest length, and all other notes at least that."""
    short = notes.is_drum | (notes.end - notes.start < _SHORTEST)
    return notes.replace(end=np.where(short, notes.start + _SHORTEST, notes.end))


def count_frames(reference: Notes, estimate: Notes) -> tuple[int, int, int]:
    """Returns how many cells of the piano roll are in both, in the reference and in the estimate.

    No roll is made: between two edges of notes of one pitch, all cells are alike.
    """
    (ref_edges, ref_steps), (est_edges, est_steps) = _edges(reference), _edges(estimate)
    edges, place = np.unique(np.append(ref_edges, est_edges), return_inverse=True)
    ref = np.cumsum(np.bincount(place[: len(ref_edges)], ref_steps, len(edges)))[:-1] > _QUIET
    est = np.cumsum(np.bincount(place[len(ref_edges) :], est_steps, len(edges)))[:-1] > 0
    widths = np.diff(edges)
    return int(widths[ref & est].sum()), int(widths[ref].sum()), int(widths[est].sum())


def picture(reference: Notes, estimate: Notes, frames: int) -> np.ndarray:
    """Returns [128, frames, 3]: missed cells are red, extra ones blue and right ones white."""
    image = np.zeros((128, frames, 3), np.float32)
    for channel, notes in (0, reference), (2, estimate):
        bounds = _bounds(notes)
        shown = bounds[0] < frames
        for pitch, first, stop in zip(notes.pitch[shown], *bounds[:, shown], strict=True):
            image[127 - pitch, first:stop, channel] = 1
    image[..., 1] = np.maximum(image[..., 0] * image[..., 2], 0.4 * image[..., 2])
    return image


def _bounds(notes: Notes) -> np.ndarray:
    return (np.stack([notes.start, lengthened(notes).end]) * FRAMES_PER_SECOND).astype(np.int64)


def _edges(notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    keys = notes.pitch.astype(np.int64) << 32 | _bounds(notes)
    return keys.ravel(), np.append(notes.velocity, -notes.velocity)

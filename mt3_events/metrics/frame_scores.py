"""Compares notes as piano rolls, on MT3's grid of frames. A cell is one pitch in one frame."""

import numpy as np

from mt3_events.notes.columns import NUM_PITCHES, Notes

FRAMES_PER_SECOND = 62.5
_SHORTEST_SECONDS = 0.05
_QUIET_VELOCITY = 30  # A reference cell counts if its notes' velocities sum to more than this.
_FRAME_BITS = 32

_RED = 0
_GREEN = 1
_BLUE = 2
_GREEN_IN_EXTRA_CELLS = 0.4  # Pure blue is hard to see on black.


def lengthened(notes: Notes) -> Notes:
    """Makes every drum hit 50 ms long, and every other note at least that long."""
    is_short = notes.is_drum | (notes.end - notes.start < _SHORTEST_SECONDS)
    return notes.replace(end=np.where(is_short, notes.start + _SHORTEST_SECONDS, notes.end))


def count_frames(reference: Notes, estimate: Notes) -> tuple[int, int, int]:
    """Returns how many cells of the piano roll are in both, in the reference and in the estimate.

    No roll is made. With the pitches laid end to end, all cells between two neighbouring edges of
    notes are alike, so each such stretch is judged once and counted by its width.
    """
    reference_edges = _edge_cells(reference)
    estimate_edges = _edge_cells(estimate)
    edges, ranks = np.unique(np.append(reference_edges, estimate_edges), return_inverse=True)
    reference_ranks = ranks[: len(reference_edges)]
    estimate_ranks = ranks[len(reference_edges) :]

    in_reference = _summed_velocities(reference, reference_ranks, len(edges)) > _QUIET_VELOCITY
    in_estimate = _summed_velocities(estimate, estimate_ranks, len(edges)) > 0
    widths = np.diff(edges)
    return (
        int(widths[in_reference & in_estimate].sum()),
        int(widths[in_reference].sum()),
        int(widths[in_estimate].sum()),
    )


def picture(reference: Notes, estimate: Notes, frames: int) -> np.ndarray:
    """Draws the first `frames` frames of both piano rolls, with the highest pitch at the top.

    Returns:
        float32 RGB [128, frames, 3], from 0 to 1. Missed cells are red, extra ones are blue and
        right ones are white.
    """
    image = np.zeros((NUM_PITCHES, frames, 3), np.float32)
    red = image[..., _RED]
    blue = image[..., _BLUE]
    _draw(reference, red)
    _draw(estimate, blue)
    image[..., _GREEN] = np.maximum(red * blue, _GREEN_IN_EXTRA_CELLS * blue)
    return image


def _draw(notes: Notes, roll: np.ndarray) -> None:
    """Sets the notes' cells to 1 in `roll`, which is [128, frames]."""
    first_frames, stop_frames = _frame_bounds(notes)
    is_shown = first_frames < roll.shape[1]
    for pitch, first, stop in zip(
        notes.pitch[is_shown], first_frames[is_shown], stop_frames[is_shown], strict=True
    ):
        roll[NUM_PITCHES - 1 - pitch, first:stop] = 1


def _frame_bounds(notes: Notes) -> np.ndarray:
    """Returns [2, notes]: each note's first frame, and the frame after its last."""
    seconds = np.stack([notes.start, lengthened(notes).end])
    return (seconds * FRAMES_PER_SECOND).astype(np.int64)


def _edge_cells(notes: Notes) -> np.ndarray:
    """Returns [2 * notes]: the cells where notes start, then where they stop, as sortable keys."""
    pitch_and_frame = (notes.pitch.astype(np.int64) << _FRAME_BITS) | _frame_bounds(notes)
    return pitch_and_frame.ravel()


def _summed_velocities(notes: Notes, edge_ranks: np.ndarray, num_edges: int) -> np.ndarray:
    """Returns [num_edges - 1]: the sum of the velocities that sound from each edge to the next.

    `edge_ranks` says where each of the notes' `_edge_cells` stands among all the edges.
    """
    changes = np.append(notes.velocity, -notes.velocity)
    change_at_edge = np.bincount(edge_ranks, weights=changes, minlength=num_edges)
    return np.cumsum(change_at_edge)[:-1]

"""Follows a recording through a score, coarsely: a time warp that may also jump, or leave it.

For each frame of the audio, the path stays on a frame of the score, goes on by up to three, jumps
to any other at a price, or is outside the score. Jumps are what repeats and cuts need.
"""

from typing import NamedTuple

import numpy as np

from mt3_events.base import spans

_MOVE_COSTS = np.array([0.06, 0, 0.06, 0.16], np.float32)  # By the frames that it goes on.
_JUMP = len(_MOVE_COSTS)
_JUMP_COST = 0.7  # In seconds of a perfect match.
_LEAST_LIKENESS = 0.22  # What a frame outside the score counts as.
_OUTSIDE = -1
_FRAMES_AT_ONCE = 256


class Run(NamedTuple):
    """A part of the path without a jump: a frame of the score for each from `first_frame` on."""

    first_frame: int
    score_frames: np.ndarray


def best_path(audio: np.ndarray, score: np.ndarray, frame_rate: float) -> tuple[list[Run], float]:
    """Returns the runs of the best path, and by how much a frame beats being outside, on average.

    Args:
        audio: [frames, features].
        score: Likewise.
        frame_rate: That of the audio.
    """
    half_jump = np.float32(_JUMP_COST * frame_rate / 2)
    moves = np.zeros((len(audio), len(score)), np.int8)
    # A jump leaves the score and enters it again. This is from where each frame left it, if it did.
    origins = np.full(len(audio), _OUTSIDE)
    totals = np.zeros(len(score), np.float32)
    outside = np.float32(0)
    for frame in range(len(audio)):
        if frame % _FRAMES_AT_ONCE == 0:
            gains = audio[frame : frame + _FRAMES_AT_ONCE] @ score.T - np.float32(_LEAST_LIKENESS)
        leader = int(totals.argmax())
        if totals[leader] - half_jump > outside:
            outside = totals[leader] - half_jump
            origins[frame] = leader
        best = np.full_like(totals, outside - half_jump)
        moves[frame] = _JUMP
        for move, cost in enumerate(_MOVE_COSTS[: len(score)]):
            arriving = totals[: len(totals) - move] - cost
            np.copyto(moves[frame, move:], move, where=arriving > best[move:])
            np.maximum(best[move:], arriving, out=best[move:])
        totals = best + gains[frame % _FRAMES_AT_ONCE]

    place = int(totals.argmax()) if totals.max() > outside else _OUTSIDE
    return _traced(moves, origins, place), float(max(totals.max(), outside)) / len(audio)


def _traced(moves: np.ndarray, origins: np.ndarray, place: int) -> list[Run]:
    """Goes back along the moves from the last frame's place."""
    places = np.empty(len(moves), np.int64)
    jumps = []
    for frame in reversed(range(len(moves))):
        places[frame] = place
        if place == _OUTSIDE:
            place = origins[frame]
        elif moves[frame, place] == _JUMP:
            place = origins[frame]
            jumps.append(frame)
        else:
            place -= int(moves[frame, place])
    edges = np.unique([0, *jumps, len(moves)])
    sections, parts = spans.split(spans.of_mask(places != _OUTSIDE), edges)
    return [Run(int(first), places[first:stop]) for first, stop in parts + edges[sections, None]]

"""Hashes the runs of a voice, and leaves out those that unrelated pieces have in common.

A *run* is `RUN` consecutive intervals between pitches. It is the same in every key, and a wrong note
spoils only the few runs that hold it.
"""

import numpy as np

from mt3_events.notes.columns import NUM_PITCHES

RUN = 7  # The intervals of a run fill seven bytes, which leaves one for the kind of voice.
HASH_BITS = 32

_LEAST_PITCH_CLASSES = 4  # Three are a trill, or one chord broken up.
_WIDEST_STEP = 3  # In semitones, as in the harmonic minor scale.
_HANDS = (1, 2)  # A scale in both hands has its steps between every second note.
# A voice is a loop if it has fewer runs than this, and plays them so often on average. A walking
# bass under a twelve-bar blues has about 45, and a folk tune plays each of its parts twice.
_LOOP_RUNS = 48
_LOOP_REPEATS = 2.5
# A figure has at most so many notes, and this share of a voice's intervals repeats with it.
_LONGEST_FIGURE = 24
_FIGURE_SHARE = 0.45
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Odd, so that multiplying by it loses nothing.


def distinctive_runs(pitches: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the different runs of a voice, without scales, broken chords and short loops.

    Args:
        pitches: The voice.
        kind: A number from 0 to 255. Runs of different kinds get different hashes.

    Returns:
        The sorted hashes as uint32, and the note at which each run first starts.
    """
    if len(pitches) <= RUN:
        return np.zeros(0, np.uint32), np.zeros(0, np.int64)
    is_varied = _count_pitch_classes(pitches) >= _LEAST_PITCH_CLASSES
    starts = np.flatnonzero(is_varied & ~_is_scale(pitches))
    hashes, first = np.unique(_hashes(pitches, kind)[starts], return_index=True)
    is_loop = len(hashes) < _LOOP_RUNS and len(starts) >= _LOOP_REPEATS * len(hashes)
    if is_loop:
        return hashes[:0], starts[:0]
    return hashes, starts[first]


def keeps_to_a_figure(pitches: np.ndarray) -> bool:
    """Returns whether much of a voice is one short figure, over whatever chords."""
    intervals = np.diff(pitches).astype(np.int8)
    count = len(intervals) - _LONGEST_FIGURE
    if count < RUN:
        return False
    shifted = np.lib.stride_tricks.sliding_window_view(intervals, count)
    repeats = (shifted[1:] == shifted[0]).sum(axis=1)
    return bool(repeats.max() >= _FIGURE_SHARE * count)


def _hashes(pitches: np.ndarray, kind: int) -> np.ndarray:
    """Packs each run into a number and mixes its bits, so that low hashes are a fair sample."""
    count = len(pitches) - RUN
    intervals = (np.diff(pitches) + NUM_PITCHES).astype(np.uint64)
    packed = np.full(count, kind, np.uint64)
    for offset in range(RUN):
        packed = packed << 8 | intervals[offset : offset + count]
    mixed = packed * _MIXER
    mixed = (mixed ^ mixed >> HASH_BITS) * _MIXER
    return (mixed >> HASH_BITS).astype(np.uint32)


def _count_pitch_classes(pitches: np.ndarray) -> np.ndarray:
    count = len(pitches) - RUN
    bit_of_class = 1 << pitches % 12
    seen = np.zeros(count, np.int64)
    for offset in range(RUN + 1):
        seen |= bit_of_class[offset : offset + count]
    return np.bitwise_count(seen)


def _is_scale(pitches: np.ndarray) -> np.ndarray:
    """Marks the runs that move by steps only, and turn at most once."""
    is_scale = np.zeros(len(pitches) - RUN, bool)
    for hands in _HANDS:
        moves = pitches[hands:] - pitches[:-hands]
        moves_in_run = RUN + 1 - hands
        leaps = _window_sums(np.abs(moves) > _WIDEST_STEP, moves_in_run)
        turns = _window_sums(moves[1:] * moves[:-1] <= 0, moves_in_run - 1)
        is_scale |= (leaps == 0) & (turns <= 1)
    return is_scale


def _window_sums(marks: np.ndarray, size: int) -> np.ndarray:
    return np.convolve(marks, np.ones(size), "valid")

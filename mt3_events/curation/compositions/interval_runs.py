"""Hashes the runs of a voice, and leaves out those that unrelated pieces have in common.

A *run* is `RUN` consecutive intervals between pitches. It is the same in every key, and a wrong
note spoils only the few runs that hold it.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.curation.compositions.voices import TEXTURE
from mt3_events.notes.columns import NUM_PITCHES

RUN = 7  # Longer runs are rarer by chance, but fewer of them survive a performance.
HASH_BITS = 32

_LEAST_PITCH_CLASSES = 4  # Three are a trill, or one chord broken up.
_WIDEST_STEP = 3  # In semitones, as in the harmonic minor scale.
_HANDS = (1, 2)  # A scale in both hands has its steps between every second note.
# A voice is a loop if it has fewer runs than this, and plays them so often on average. A walking
# bass under a twelve-bar blues has about 45, and a folk tune plays each of its parts twice.
LOOP_RUNS = 48
_LOOP_REPEATS = 2.5
# A figure has at most so many notes, and this share of a voice's intervals repeats with it.
_LONGEST_FIGURE = 24
_FIGURE_SHARE = 0.45
_FIGURE_PROBES = 128  # So many intervals are enough to tell.
_TEXTURE_MARK = 0x5A5A5A5A  # Any bits but none.
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Odd, so that multiplying by it loses nothing.


def distinctive_runs(voices: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Returns the different runs of each voice, without scales, broken chords and short loops.

    Returns:
        For each voice, the sorted hashes as uint32, and the note at which each run first starts.
    """
    # All voices are hashed at once. The padding lets a run start at every note, and those that
    # reach into it or into the next voice are never looked at.
    pitches = np.concatenate([*voices, np.zeros(RUN + 1, np.int64)]).astype(np.int16)
    hashes = _hashes(pitches)
    is_varied = _count_pitch_classes(pitches) >= _LEAST_PITCH_CLASSES
    is_distinctive = is_varied & ~_is_scale(pitches)
    # Other hashes keep a texture from matching a line, which the joint line does already.
    hashes[: len(voices[TEXTURE])] ^= _TEXTURE_MARK

    found = []
    first = 0
    for voice in voices:
        runs = slice(first, first + max(len(voice) - RUN, 0))
        starts = np.flatnonzero(is_distinctive[runs])
        found.append(_first_of_each(hashes[runs][starts], starts))
        first += len(voice)
    return found


def keeps_to_a_figure(voice: np.ndarray) -> bool:
    """Returns whether much of a voice is one short figure, over whatever chords."""
    intervals = (voice[1:] - voice[:-1]).astype(np.int8)
    if len(intervals) < RUN:
        return False
    longest = min(_LONGEST_FIGURE, len(intervals) // 2)
    count = len(intervals) - longest
    places = np.arange(0, count, 1 + count // _FIGURE_PROBES)
    periods = np.arange(1, longest + 1)
    repeats = intervals[places + periods[:, None]] == intervals[places]
    return bool(repeats.sum(axis=1).max() >= _FIGURE_SHARE * len(places))


def _first_of_each(hashes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the different hashes and the first start of each, or nothing for a loop."""
    keys = np.sort(hashes << HASH_BITS | starts.astype(np.uint64))
    keys = keys[array_runs.opens_run(keys >> HASH_BITS)]
    is_loop = len(keys) < LOOP_RUNS and len(starts) >= _LOOP_REPEATS * len(keys)
    if is_loop:
        keys = keys[:0]
    return (keys >> HASH_BITS).astype(np.uint32), keys.astype(np.uint32)


def _hashes(pitches: np.ndarray) -> np.ndarray:
    """Packs each run into a number and mixes its bits, so that low hashes are a fair sample."""
    count = len(pitches) - RUN
    intervals = (pitches[1:] - pitches[:-1] + NUM_PITCHES).astype(np.uint64)
    packed = np.zeros(count, np.uint64)
    for offset in range(RUN):
        packed = packed << 8 | intervals[offset : offset + count]
    mixed = packed * _MIXER
    mixed = (mixed ^ mixed >> HASH_BITS) * _MIXER
    return mixed >> HASH_BITS


def _count_pitch_classes(pitches: np.ndarray) -> np.ndarray:
    count = len(pitches) - RUN
    bit_of_class = 1 << pitches % 12
    seen = np.zeros(count, np.int16)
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
    marks_before = np.append(0, np.cumsum(marks))
    return marks_before[size:] - marks_before[:-size]

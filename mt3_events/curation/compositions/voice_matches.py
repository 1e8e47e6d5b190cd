"""Measures how far the voices of two pieces go along together.

Unrelated pieces share runs too, but here and there. In one composition, the shared runs come in the
same order and at the same distances, from the beginning to the end.
"""

import bisect
import dataclasses
from typing import NamedTuple

import numpy as np

from mt3_events.base import array_runs
from mt3_events.curation.compositions.interval_runs import HASH_BITS, RUN
from mt3_events.curation.compositions.run_samples import RunSample

LEAST_RUNS = 8  # Two voices that share fewer sampled runs are not compared.

_PARTS = 16  # A voice is cut into so many equal parts to see how far a match spreads.
# Two runs are in step if their distances in the two voices differ by at most a note and this share.
_SLACK = 0.1
_PARTNERS = 24  # A run is compared with so many of the next shared ones.


class SharedRuns(NamedTuple):
    """A voice of each of two pieces, and the places in each of the sampled runs that both have."""

    voices: tuple[int, int]
    here: np.ndarray
    there: np.ndarray


@dataclasses.dataclass(frozen=True)
class VoiceMatch:
    """What a voice of one piece shares with a voice of another.

    Attributes:
        voices: The voice in the one piece, and that in the other.
        runs: How many runs both have in step and in the same order, estimated from the sample.
        share: Their share of the voice that has fewer runs.
        spread: The share of that voice's parts in which one of them lies.
        order: Their share of the runs that both have anywhere.
        is_figure: Whether either voice keeps to one short figure.
    """

    voices: tuple[int, int]
    runs: float
    share: float
    spread: float
    order: float
    is_figure: bool


def shared_runs(one: RunSample, other: RunSample) -> list[SharedRuns]:
    """Returns the pairs of voices that have several runs in common, those with the most first."""
    first = other.hashes.searchsorted(one.hashes, "left")
    stop = other.hashes.searchsorted(one.hashes, "right")
    in_one, in_other = array_runs.ranges(first, stop)
    num_voices = len(other.ceilings)
    voice_pair = one.voice[in_one].astype(np.int64) * num_voices + other.voice[in_other]
    found = []
    for pair in np.flatnonzero(np.bincount(voice_pair) >= LEAST_RUNS).tolist():
        in_pair = voice_pair == pair
        here = one.place[in_one[in_pair]].astype(np.int64)
        there = other.place[in_other[in_pair]].astype(np.int64)
        found.append(SharedRuns(divmod(pair, num_voices), here, there))
    return sorted(found, key=lambda shared: len(shared.here), reverse=True)


def measure(one: RunSample, other: RunSample, shared: SharedRuns) -> VoiceMatch:
    """Returns how well the runs that two voices share line up."""
    voices, here, there = shared
    ceiling = int(min(one.ceilings[voices[0]], other.ceilings[voices[1]]))
    sample = _places(one, voices[0], ceiling)
    other_sample = _places(other, voices[1], ceiling)
    # The places settle a tie, so that it does not matter which piece is given first.
    if (len(other_sample), other_sample.tolist()) < (len(sample), sample.tolist()):
        sample, here, there = other_sample, there, here

    by_place = np.argsort(here)
    here = here[by_place]
    there = there[by_place]
    is_in_step = _is_in_step(here, there)
    aligned = here[is_in_step][_longest_rise(there[is_in_step].tolist())]
    parts = np.searchsorted(sample, aligned) * _PARTS // len(sample)
    return VoiceMatch(
        voices=voices,
        runs=len(aligned) * 2**HASH_BITS / (ceiling + 1),
        share=len(aligned) / len(sample),
        spread=len(set(parts.tolist())) / min(_PARTS, len(sample)),
        order=len(aligned) / len(here),
        is_figure=bool(one.is_figure[voices[0]] or other.is_figure[voices[1]]),
    )


def _places(piece: RunSample, voice: int, ceiling: int) -> np.ndarray:
    """Returns the sorted places of a voice's runs whose hashes are at most the ceiling."""
    return np.sort(piece.place[(piece.voice == voice) & (piece.hashes <= ceiling)])


def _is_in_step(here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """Marks the runs that lie as far from another in both voices. `here` is sorted.

    Runs that overlap do not count for each other, since one chance figure yields several of them.
    """
    partner = np.arange(len(here))[:, None] + np.arange(1, _PARTNERS + 1)
    partner = np.minimum(partner, len(here) - 1)
    distance = here[partner] - here[:, None]
    other_distance = there[partner] - there[:, None]
    agree = (distance > RUN) & (np.abs(distance - other_distance) <= 1 + _SLACK * distance)
    is_in_step = agree.any(axis=1)
    is_in_step[partner[agree]] = True
    return is_in_step


def _longest_rise(values: list[int]) -> list[int]:
    """Returns the indices of a longest increasing subsequence, from its end to its start."""
    lowest_ends: list[int] = []  # Of the subsequences of each length so far.
    num_before = []  # For each value, how many precede it in the longest that it ends.
    for value in values:
        length = bisect.bisect_left(lowest_ends, value)
        lowest_ends[length : length + 1] = [value]
        num_before.append(length)
    chosen: list[int] = []
    for index in reversed(range(len(values))):
        if num_before[index] == len(lowest_ends) - 1 - len(chosen):
            chosen.append(index)
    return chosen

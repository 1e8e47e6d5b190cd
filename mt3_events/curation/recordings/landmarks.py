"""Proposes which recordings share sound, and at which offset, without comparing all pairs.

A *landmark* is a hash of two or three peaks that lie close together. Two recordings that have one
give a *vote* for the offset between them. Landmarks are dealt out by hash and votes by recording,
so each stage runs in parts of a bounded size.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.audio.fingerprints import FRAMES_PER_SECOND, Fingerprint
from mt3_events.base import array_runs
from mt3_events.parallel import workers

# A peak makes a landmark with each one and each two of its first few near neighbours.
_NEIGHBOURS = 4
_MOST_FRAMES_APART = 63
_MOST_BINS_APART = 40
_PEAKS_AHEAD = 32
_MOST_REPEATS = 4  # In one recording. A loop would otherwise crowd out its own landmarks.
_CROWD = 24  # A landmark that the references have more often says little. This bounds the cost.
_LEAST_VOTES = 4
_OFFSETS_A_PAIR = 4
_PAIRS_A_RECORDING = 24
_BATCH_FRAMES = int(3 * 3600 * FRAMES_PER_SECOND)
_PLACE_BITS = 33  # A frame of all the recordings end to end, of which there may be 38,000 hours.
_PLACES = np.uint64(2**_PLACE_BITS - 1)


class Proposal(NamedTuple):
    """A reference, and the frames by which it may be later than a recording, likeliest first."""

    recording: int
    reference: int
    offsets: list[int]


class _Corpus(NamedTuple):
    """For each recording: its first place, its group, whether it is a reference, and its batch."""

    first_places: np.ndarray
    groups: np.ndarray
    is_reference: np.ndarray
    batches: np.ndarray

    def owners(self, places: np.ndarray) -> np.ndarray:
        return self.first_places.searchsorted(places, "right") - 1


def propose(
    prints: Sequence[Fingerprint],
    groups: Sequence[int],
    is_reference: Sequence[bool],
    pool: workers.Workers,
) -> Iterator[list[Proposal]]:
    """Yields, in batches, the pairs of different groups of which at least one is a reference."""
    first_places = np.cumsum([0, *(each.num_frames for each in prints)])[:-1]
    _, batches = np.unique(first_places // _BATCH_FRAMES, return_inverse=True)
    corpus = _Corpus(first_places, np.array(groups), np.array(is_reference), batches)
    count = int(batches[-1]) + 1
    inputs = [
        [(int(first_places[number]), prints[number]) for number in numbers]
        for _, numbers in itertools.groupby(range(len(prints)), lambda number: batches[number])
    ]
    landmarks = pool.map(functools.partial(_deal_landmarks, pool.folder, count), inputs, "threads")
    by_hash = list(zip(*landmarks, strict=True))
    votes = pool.map(functools.partial(_deal_votes, pool.folder, corpus), by_hash, "threads")
    by_recording = list(zip(*votes, strict=True))
    return pool.map(functools.partial(_count_votes, corpus), by_recording, "threads")


def landmarks_of(recording: Fingerprint) -> tuple[np.ndarray, np.ndarray]:
    """Returns the hashes, of 31 bits, and the frame of each."""
    strong = recording.strong()
    frames, bins = strong.frames, strong.bins
    later = np.arange(len(frames))[:, None] + np.arange(1, _PEAKS_AHEAD + 1)
    exists = later < len(frames)
    later = np.minimum(later, len(frames) - 1)
    frames_apart = frames[later] - frames[:, None]
    bins_apart = bins[later] - bins[:, None]
    # Peaks of one attack are left out, since a slight shift changes their order.
    is_near = exists & (frames_apart > 1) & (frames_apart <= _MOST_FRAMES_APART)
    is_near &= np.abs(bins_apart) <= _MOST_BINS_APART

    nearest = np.argsort(~is_near, axis=1, kind="stable")[:, :_NEIGHBOURS]
    is_near = np.take_along_axis(is_near, nearest, 1)
    steps = (bins_apart + _MOST_BINS_APART) * (_MOST_FRAMES_APART + 1) + frames_apart
    steps = np.take_along_axis(steps, nearest, 1)
    # A pair of peaks survives in a mix more often. Three stay rare in a large corpus.
    one, other = np.array(list(itertools.combinations_with_replacement(range(_NEIGHBOURS), 2))).T
    lower = np.minimum(steps[:, one], steps[:, other])
    higher = np.maximum(steps[:, one], steps[:, other])
    codes = (bins[:, None] << 26 | lower << 13 | higher)[is_near[:, other]]
    frames = frames.repeat(is_near[:, other].sum(axis=1))

    # A stem has the length of its mix, so that alone is worth a look.
    codes = np.append(codes, [-recording.num_frames] * _LEAST_VOTES).astype(np.uint64)
    frames = np.append(frames, [0] * _LEAST_VOTES)
    return codes * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(_PLACE_BITS), frames


def _deal_landmarks(
    folder: str, num_parts: int, recordings: Sequence[tuple[int, Fingerprint]]
) -> list[workers.Saved]:
    """Saves the landmarks in parts by hash. Each is its hash and its place, as one number."""
    found = []
    for first_place, recording in recordings:
        hashes, frames = landmarks_of(recording)
        entries = np.sort(hashes << _PLACE_BITS | (frames + first_place).astype(np.uint64))
        hashes = entries >> _PLACE_BITS
        is_kept = np.ones(len(entries), bool)
        is_kept[_MOST_REPEATS:] = hashes[_MOST_REPEATS:] != hashes[:-_MOST_REPEATS]
        found.append(entries[is_kept])
    entries = np.sort(np.concatenate(found))
    edges = np.arange(1, num_parts, dtype=np.uint64) * np.uint64(math.floor(2**31 / num_parts))
    return workers.save(folder, np.split(entries, entries.searchsorted(edges << _PLACE_BITS)))


def _deal_votes(
    folder: str, corpus: _Corpus, parts: Sequence[workers.Saved]
) -> list[workers.Saved]:
    """Saves the votes of some hashes in parts by batch, as rows of two places."""
    entries = np.sort(np.concatenate([part.load() for part in parts]))
    hashes = entries >> _PLACE_BITS
    is_repeat = hashes[1:] == hashes[:-1]
    is_shared = np.append(is_repeat, False) | np.append(False, is_repeat)
    is_shared = is_shared[: len(entries)]
    hashes = hashes[is_shared]
    places = (entries[is_shared] & _PLACES).astype(np.int64)
    owners = corpus.owners(places)

    references = np.flatnonzero(corpus.is_reference[owners])
    first = hashes[references].searchsorted(hashes, "left")
    stop = hashes[references].searchsorted(hashes, "right")
    own, other = array_runs.ranges(first, np.where(stop - first <= _CROWD, stop, first))
    other = references[other]
    # Two references would each vote for the other.
    counts = ~corpus.is_reference[owners[own]] | (own < other)
    counts &= corpus.groups[owners[own]] != corpus.groups[owners[other]]
    own, other = own[counts], other[counts]

    batches = corpus.batches[owners[own]]
    order = np.argsort(batches, kind="stable")
    votes = np.stack([places[own], places[other]], axis=1)[order]
    edges = batches[order].searchsorted(np.arange(1, corpus.batches[-1] + 1))
    return workers.save(folder, np.split(votes, edges))


def _count_votes(corpus: _Corpus, parts: Sequence[workers.Saved]) -> list[Proposal]:
    """Returns the offsets with the most votes, for the recordings of one batch."""
    own, other = np.concatenate([part.load() for part in parts]).T
    recordings, references = corpus.owners(own), corpus.owners(other)
    offsets = other - corpus.first_places[references] - own + corpus.first_places[recordings]
    pairs, pair_numbers = np.unique(recordings << 32 | references, return_inverse=True)
    keys, votes = np.unique((pair_numbers << 32) + 2**31 + offsets, return_counts=True)
    # A true offset lies between two whole frames, which share its votes.
    votes[:-1] += np.where(np.diff(keys) == 1, votes[1:], 0)
    keys, votes = keys[votes >= _LEAST_VOTES], votes[votes >= _LEAST_VOTES]

    found: dict[int, dict[int, list[int]]] = {}
    for key in keys[np.argsort(-votes, kind="stable")].tolist():
        recording, reference = divmod(int(pairs[key >> 32]), 2**32)
        offset = key % 2**32 - 2**31
        by_reference = found.setdefault(recording, {})
        if reference in by_reference or len(by_reference) < _PAIRS_A_RECORDING:
            known = by_reference.setdefault(reference, [])
            if len(known) < _OFFSETS_A_PAIR and all(abs(offset - each) > 2 for each in known):
                known.append(offset)
    return [Proposal(number, *item) for number in found for item in found[number].items()]

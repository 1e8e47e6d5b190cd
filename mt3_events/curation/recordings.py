"""Finds pieces that have one recording, whatever their labels and their files' formats.

Three sieves keep this cheap: the length with the sound of the opening, then the sound of the whole,
and last the waves themselves. Most pieces are read only for the first.
"""

import dataclasses
import functools
import itertools
import pathlib
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from mt3_events.audio import audio_files, fingerprints
from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.base.workers import Workers
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.notes.timing import SAMPLE_RATE

_OPENING_SAMPLES = 4 * SAMPLE_RATE
_SPANS_OF_WHOLE = 8
# No level of a copy differed by more than 1.6 dB, in real recordings as MP3 of 64 kbit/s.
_MOST_DECIBELS = 3.0


class Recording(Protocol):
    """A piece's sound, as float32 samples at 16 kHz."""

    def opening(self, num_samples: int) -> tuple[np.ndarray, int]:
        """Returns the first samples, and about how many there are in all."""

    def whole(self) -> np.ndarray:
        """Returns all the samples."""


@dataclasses.dataclass(frozen=True)
class _AudioFile:
    path: pathlib.Path

    def opening(self, num_samples: int) -> tuple[np.ndarray, int]:
        length = audio_files.audio_length(self.path)
        return next(audio_files.stream_audio(self.path, num_samples)), length

    def whole(self) -> np.ndarray:
        return audio_files.read_audio(self.path)


@dataclasses.dataclass(frozen=True)
class _OwnReader:
    """The sound of a source that reads it in its own way, such as a part of a longer file."""

    source: Source

    def opening(self, num_samples: int) -> tuple[np.ndarray, int]:
        samples = self.whole()
        return samples[:num_samples], len(samples)

    def whole(self) -> np.ndarray:
        samples = self.source.read_audio()
        return np.zeros(0, np.float32) if samples is None else samples


@functools.singledispatch
def recording_of(source: Source) -> Recording | None:
    """Returns a piece's recording. A sum of stems is none: its labels tell what it is."""
    if isinstance(source, Ensemble) or type(source).read_audio is Source.read_audio:
        return _AudioFile(source.audio) if source.audio else None
    return _OwnReader(source) if source.has_audio else None


def find_same(
    sources: Sequence[Source], groups: Sequence[object], pool: Workers
) -> list[tuple[int, int]]:
    """Finds the pieces of different groups that have one recording.

    Args:
        sources: The pieces. One whose audio is silent or cannot be read is in no pair.
        groups: A value for each piece, such as its split.
        pool: Reads the audio.

    Returns:
        Pairs of the pieces' numbers, the lower first.
    """
    recordings = {number: recording_of(source) for number, source in enumerate(sources)}
    heard = {number: recording for number, recording in recordings.items() if recording}
    if len({groups[number] for number in heard}) < 2:
        return []

    openings = _points(heard, pool, whole=False)
    suspects = {number: heard[number] for number in _with_neighbour(openings)}
    wholes = _points(suspects, pool, whole=True)
    return sorted(_confirmed(_neighbours(wholes), suspects, groups))


def _points(recordings: dict[int, Recording], pool: Workers, whole: bool) -> dict[int, np.ndarray]:
    """Returns a point for each recording that can be read. Copies lie within 1 on every axis."""
    points = pool.map(functools.partial(_point, whole), list(recordings.values()), "threads")
    points = bar("Comparing recordings", "piece", points, len(recordings))
    pairs = zip(recordings, points, strict=True)
    return {number: point for number, point in pairs if point is not None}


def _point(whole: bool, recording: Recording) -> np.ndarray | None:
    # A build reports a file's faults when it stores the piece.
    try:
        with remarks.collecting():
            if whole:
                samples = recording.whole()
                length = len(samples)
            else:
                samples, length = recording.opening(_OPENING_SAMPLES)
    except InputError:
        return None
    if whole and not samples.any():
        return None
    levels = fingerprints.fingerprint(samples, _SPANS_OF_WHOLE if whole else 1)
    return np.append(levels / _MOST_DECIBELS, length / fingerprints.PADDING_SAMPLES)


def _with_neighbour(points: dict[int, np.ndarray]) -> list[int]:
    if len(points) < 2:
        return []
    from scipy.spatial import KDTree  # Slow to import, and few commands need it.

    tree = KDTree(list(points.values()))
    distances, _ = tree.query(tree.data, k=[2], p=np.inf, distance_upper_bound=1)
    return list(itertools.compress(points, np.isfinite(distances[:, 0])))


def _neighbours(points: dict[int, np.ndarray]) -> list[tuple[int, int]]:
    if len(points) < 2:
        return []
    from scipy.spatial import KDTree

    numbers = list(points)
    pairs = KDTree(list(points.values())).query_pairs(1, p=np.inf)
    return sorted((numbers[one], numbers[other]) for one, other in pairs)


def _confirmed(
    candidates: list[tuple[int, int]], recordings: dict[int, Recording], groups: Sequence[object]
) -> Iterator[tuple[int, int]]:
    """Yields the candidates whose waves agree. Of many copies, each is compared with only one."""
    from scipy.cluster.hierarchy import DisjointSet

    @functools.lru_cache(4)
    def samples(number: int) -> np.ndarray:
        with remarks.collecting():
            return recordings[number].whole()

    same = DisjointSet(recordings)
    for one, other in candidates:
        if groups[one] == groups[other]:
            continue
        if same.connected(one, other) or fingerprints.waves_agree(samples(one), samples(other)):
            same.merge(one, other)
            yield one, other

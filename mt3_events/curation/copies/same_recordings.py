"""Finds pieces that have one recording, whatever their labels and their files' formats.

Three sieves keep this cheap: the length with the sound of the opening, then the sound of the whole,
and last the waves themselves. Most pieces are read only for the first.
"""

import dataclasses
import functools
import itertools
import math
import pathlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np

from mt3_events.audio import audio_files, fingerprints
from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.base.progress import bar
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE
from mt3_events.parallel.workers import Workers
from mt3_events.stored.piece_index import StoredPiece

_OPENING_SAMPLES = 4 * SAMPLE_RATE
_SPANS_OF_WHOLE = 8
# No level of a copy differed by more than 1.6 dB, in real recordings as MP3 of 64 kbit/s.
_MOST_DECIBELS = 3.0

ReadSamples = Callable[[], np.ndarray | None]


@dataclasses.dataclass(frozen=True)
class Comparisons:
    """What each sieve has found so far, by the pieces' ids.

    Attributes:
        openings: The point of each recording's opening and length.
        wholes: The point of each whole recording that was a suspect. That of silence is empty.
        waves: Whether the waves of two recordings agree.
    """

    openings: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    wholes: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    waves: dict[tuple[str, str], bool] = dataclasses.field(default_factory=dict)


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


@dataclasses.dataclass(frozen=True)
class _Decoded:
    """A recording that an earlier build has decoded. Its file is read only if that copy fails."""

    read_copy: ReadSamples
    original: Recording

    def opening(self, num_samples: int) -> tuple[np.ndarray, int]:
        samples = self.read_copy()
        if samples is None:
            return self.original.opening(num_samples)
        return samples[:num_samples], len(samples)

    def whole(self) -> np.ndarray:
        samples = self.read_copy()
        return self.original.whole() if samples is None else samples


@dataclasses.dataclass(frozen=True)
class _StoredRecording:
    """The sound of a piece of a built dataset."""

    piece: StoredPiece

    def opening(self, num_samples: int) -> tuple[np.ndarray, int]:
        samples = self.piece.read_first_frames(math.ceil(num_samples / FRAME_SAMPLES))
        return samples, self.piece.frames * FRAME_SAMPLES

    def whole(self) -> np.ndarray:
        return self.piece.read_first_frames(self.piece.frames)


def recording_of(source: Source) -> Recording | None:
    """Returns a piece's recording. A sum of stems is none: its labels tell what it is."""
    if isinstance(source, StoredPiece):
        return _StoredRecording(source) if source.has_samples else None
    if isinstance(source, Ensemble) or type(source).read_audio is Source.read_audio:
        return _AudioFile(source.audio) if source.audio else None
    return _OwnReader(source) if source.has_audio else None


def find_same(
    sources: Sequence[Source],
    groups: Sequence[object],
    pool: Workers,
    known: Comparisons | None = None,
    decoded: Mapping[str, ReadSamples] | None = None,
) -> list[tuple[int, int]]:
    """Finds the pieces of different groups that have one recording.

    Args:
        sources: The pieces. One whose audio is silent or cannot be read is in no pair.
        groups: A value for each piece, such as its split.
        pool: Reads the audio.
        known: What need not be worked out again. All that is worked out is added to it.
        decoded: By id, what gives a piece's samples without opening its file.

    Returns:
        Pairs of the pieces' numbers, the lower first.
    """
    recordings = {number: recording_of(source) for number, source in enumerate(sources)}
    heard = {number: recording for number, recording in recordings.items() if recording}
    if len({groups[number] for number in heard}) < 2:
        return []

    known = known or Comparisons()
    ids = [source.id for source in sources]
    for number, recording in heard.items():
        if decoded and ids[number] in decoded:
            heard[number] = _Decoded(decoded[ids[number]], recording)

    def points_of(numbers: list[int], whole: bool) -> dict[int, np.ndarray]:
        points = known.wholes if whole else known.openings
        unknown = {ids[number]: heard[number] for number in numbers if ids[number] not in points}
        points.update(_points(unknown, pool, whole))
        return {n: points[ids[n]] for n in numbers if len(points.get(ids[n], ()))}

    openings = points_of(list(heard), whole=False)
    wholes = points_of(_with_neighbour(openings), whole=True)
    return sorted(_confirmed(_neighbours(wholes), heard, groups, ids, known.waves))


def _points(recordings: dict[str, Recording], pool: Workers, whole: bool) -> dict[str, np.ndarray]:
    """Returns a point for each recording that can be read. Copies lie within 1 on every axis."""
    point_of = functools.partial(_point, whole)
    # Remote workers need not reach the old dataset, so its copies are read here.
    here = {name: item for name, item in recordings.items() if isinstance(item, _Decoded)}
    away = {name: item for name, item in recordings.items() if name not in here}
    points = itertools.chain(
        map(point_of, here.values()), pool.map(point_of, list(away.values()), "threads")
    )
    counted = bar("Comparing recordings", "piece", points, len(recordings))
    pairs = zip([*here, *away], counted, strict=True)
    return {name: point for name, point in pairs if point is not None}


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
        return np.zeros(0)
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
    candidates: list[tuple[int, int]],
    recordings: dict[int, Recording],
    groups: Sequence[object],
    ids: Sequence[str],
    known_waves: dict[tuple[str, str], bool],
) -> Iterator[tuple[int, int]]:
    """Yields the candidates whose waves agree. Of many copies, each is compared with only one."""
    from scipy.cluster.hierarchy import DisjointSet

    @functools.lru_cache(4)
    def samples(number: int) -> np.ndarray:
        with remarks.collecting():
            return recordings[number].whole()

    def waves_agree(one: int, other: int) -> bool:
        pair = (ids[one], ids[other])
        if pair not in known_waves:
            known_waves[pair] = fingerprints.waves_agree(samples(one), samples(other))
        return known_waves[pair]

    same = DisjointSet(recordings)
    for one, other in candidates:
        if groups[one] == groups[other]:
            continue
        if same.connected(one, other) or waves_agree(one, other):
            same.merge(one, other)
            yield one, other

"""Decides whether two recordings share sound, by laying the peaks of one over the other."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.audio.fingerprints import FRAMES_PER_SECOND, Fingerprint
from mt3_events.base import array_runs, spans
from mt3_events.curation.recordings import landmarks
from mt3_events.parallel.workers import Workers

# Of a recording's strong peaks, a copy has nearly all, a mix that holds it a third, and other music
# a twentieth. But music in its tempo and with its samples can have many. That fits as well a beat
# or a bar later, so a match must stand out from those rival offsets, or be all but exact.
_EXACT_SHARE = 0.88
_EXCERPT_SHARE = 0.72  # For nearly all of a recording, which may be noisy.
_EXACT_SECONDS = 7.5
_COPY_SHARE = 0.55
_COPY_SECONDS = 6.0
_PART_SHARE = 0.14
_PART_SECONDS = 20.0  # Or nearly all of a recording, of at least `_EXACT_SECONDS`.
_NEARLY_ALL = 0.8
_STEM_SHARE = 0.2
_MOST_OF_MIX = 0.65
_LEADING_SHARE = 0.42  # A part that has this share leads its mix, and has more of it.
_MOST_OF_MIX_FOR_LEADER = 0.84
_RIVAL_FRAMES = 500
_OWN_FRAMES = 6  # An offset this near is no rival.
_MOST_OF_RIVAL_FOR_COPY = 0.85
_MOST_OF_RIVAL_FOR_PART = 0.78
_LEAST_SURPLUS = 15  # The peaks that a passage has in common beyond its share.
_LEAST_PEAKS = 10
_MARGIN_SECONDS = 1.0
_SAME_LENGTH_SECONDS = 0.25


class SharedSound(NamedTuple):
    """Two recordings by their numbers, and the [spans, 2] seconds of each that the other has."""

    one: int
    other: int
    spans_of_one: np.ndarray
    spans_of_other: np.ndarray


def find_shared(
    prints: Sequence[Fingerprint],
    groups: Sequence[int],
    is_reference: Sequence[bool],
    pool: Workers,
) -> list[SharedSound]:
    """Finds the sound that recordings of different groups share.

    Args:
        prints: The recordings.
        groups: A number for each, such as that of its split.
        is_reference: Two recordings are compared only if at least one is a reference.
        pool: Does the work.

    Returns:
        The pairs in order, each with the lower number first.
    """
    if len(set(groups)) < 2:
        return []
    batches = [
        (proposals, {number: prints[number] for each in proposals for number in each[:2]})
        for proposals in landmarks.propose(prints, groups, is_reference, pool)
    ]
    found = [each for batch in pool.map(_confirm_batch, batches, "threads") for each in batch]
    return sorted(found, key=lambda each: each[:2])


def _confirm_batch(
    batch: tuple[list[landmarks.Proposal], dict[int, Fingerprint]],
) -> list[SharedSound]:
    proposals, prints = batch
    peaks_of = functools.lru_cache(64)(lambda number: _Peaks(prints[number]))
    by_pair: dict[tuple[int, int], list[int]] = {}
    for one, other, offsets in proposals:
        turned = offsets if one < other else [-offset for offset in offsets]
        by_pair.setdefault((min(one, other), max(one, other)), []).extend(turned)

    found = []
    for (one, other), offsets in by_pair.items():
        own, others = _shared_spans(peaks_of(one), peaks_of(other), offsets)
        if len(own):
            found.append(SharedSound(one, other, own, others))
    return found


class _Peaks:
    """A recording's peaks as numbers, which differ by 1 from one frame to the next."""

    def __init__(self, recording: Fingerprint) -> None:
        self.num_frames = recording.num_frames
        strong = recording.strong()
        self.strong_frames = strong.frames
        self.strong_cells = strong.bins << 32 | strong.frames
        # A copy's peak may lie in the frame before or after.
        cells = recording.bins << 32 | recording.frames
        self.cells = np.sort(np.concatenate([cells - 1, cells, cells + 1, [2**62]]))


class _Overlay:
    """The strong peaks of one recording, laid over another that is `offset` frames later."""

    def __init__(self, part: _Peaks, whole: _Peaks, offset: int) -> None:
        within = slice(*part.strong_frames.searchsorted([-offset, whole.num_frames - offset]))
        self.frames = part.strong_frames[within]
        self._cells = part.strong_cells[within] + offset
        self._part = part
        self._whole = whole
        self._offset = offset
        self._others = whole.cells
        self.is_found = whole.cells[whole.cells.searchsorted(self._cells)] == self._cells

    def runs(self, share: float) -> Iterator[slice]:
        """Yields the runs of peaks of which well over this share is found."""
        pending = [(0, len(self.frames))]
        while pending:
            low, high = pending.pop()
            surplus = np.append(0, np.cumsum(self.is_found[low:high] - share))
            gains = surplus - np.minimum.accumulate(surplus)
            stop = int(gains.argmax())
            if gains[stop] >= _LEAST_SURPLUS:
                first = int(surplus[:stop].argmin())
                pending += [(low, low + first), (low + stop, high)]
                yield slice(low + first, low + stop)

    def seconds(self, run: slice) -> float:
        """Returns the length of a run."""
        return float(np.ptp(self.frames[run])) / FRAMES_PER_SECOND

    def is_nearly_all(self, run: slice) -> bool:
        """Returns whether a run has nearly all the peaks of its recording."""
        return run.stop - run.start >= _NEARLY_ALL * len(self._part.strong_frames)

    def is_one_sided(self, run: slice) -> bool:
        """Returns whether the other recording has more of a run than the run has of it.

        So it is with a part and its mix. Two songs with one beat have as much of each other.
        """
        share = self.is_found[run].mean()
        most = _MOST_OF_MIX_FOR_LEADER if share >= _LEADING_SHARE else _MOST_OF_MIX
        return self.share_turned(run) < most * share

    def share_turned(self, run: slice) -> float:
        """Returns the share of the other recording's peaks during a run that this one has."""
        turned = _Overlay(self._whole, self._part, -self._offset)
        edges = turned.frames.searchsorted(self.frames[run][[0, -1]] + self._offset)
        is_found = turned.is_found[slice(*edges)]
        return float(is_found.mean()) if len(is_found) else 1.0

    def best_rival(self, run: slice) -> float:
        """Returns the most peaks of a run that any other offset finds, as a share of this one's."""
        cells = self._cells[run]
        edges = self._others.searchsorted([cells - _RIVAL_FRAMES, cells + _RIVAL_FRAMES])
        own, other = array_runs.ranges(*edges)
        shifts = self._others[other] - cells[own]
        found = np.bincount(shifts[np.abs(shifts) > _OWN_FRAMES] + _RIVAL_FRAMES)
        return found.max(initial=0) / max(self.is_found[run].sum(), 1)


def _shared_spans(one: _Peaks, other: _Peaks, offsets: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the seconds of each that the other has at any of the offsets."""
    passages = []
    for offset in offsets:
        passages += [(first, stop, offset) for first, stop in _passages(one, other, offset)]
        turned = _passages(other, one, -offset)
        passages += [(first - offset, stop - offset, offset) for first, stop in turned]
    firsts, stops, shifts = np.array(passages, np.int64).reshape(-1, 3).T
    return _seconds(firsts, stops, one), _seconds(firsts + shifts, stops + shifts, other)


def _seconds(first: np.ndarray, stop: np.ndarray, recording: _Peaks) -> np.ndarray:
    margin = round(_MARGIN_SECONDS * FRAMES_PER_SECOND)
    widened = spans.union(first - margin, stop + margin)
    return widened.clip(0, recording.num_frames) / FRAMES_PER_SECOND


def _passages(part: _Peaks, whole: _Peaks, offset: int) -> list[tuple[int, int]]:
    """Returns the spans of the frames of `part` that `whole` has at this offset."""
    overlay = _Overlay(part, whole, offset)
    if _is_whole_match(part, whole, offset, overlay):
        return [(0, part.num_frames)]
    runs = [run for run in overlay.runs(_COPY_SHARE) if _is_copy(overlay, run)]
    runs += [run for run in overlay.runs(_PART_SHARE) if _is_part(overlay, run)]
    return [(overlay.frames[run][0], overlay.frames[run][-1] + 1) for run in runs]


def _is_whole_match(part: _Peaks, whole: _Peaks, offset: int, overlay: _Overlay) -> bool:
    """Of two recordings of one length, one may be a copy however short, or a stem that loops."""
    slack = _SAME_LENGTH_SECONDS * FRAMES_PER_SECOND
    is_aligned = max(abs(offset), abs(part.num_frames - whole.num_frames)) <= slack
    if not is_aligned or len(overlay.frames) < _LEAST_PEAKS:
        return False
    share = overlay.is_found.mean()
    # A tone's peaks are all among those of the octave below, so a copy must match both ways.
    if share >= _EXACT_SHARE and overlay.share_turned(slice(None)) >= _COPY_SHARE:
        return True
    if share < _STEM_SHARE or overlay.seconds(slice(None)) < _PART_SECONDS:
        return False
    return overlay.is_one_sided(slice(None))


def _is_copy(overlay: _Overlay, run: slice) -> bool:
    seconds = overlay.seconds(run)
    enough = _EXCERPT_SHARE if overlay.is_nearly_all(run) else _EXACT_SHARE
    if seconds >= _EXACT_SECONDS and overlay.is_found[run].mean() >= enough:
        return True
    return seconds >= _COPY_SECONDS and overlay.best_rival(run) <= _MOST_OF_RIVAL_FOR_COPY


def _is_part(overlay: _Overlay, run: slice) -> bool:
    if overlay.seconds(run) < (_EXACT_SECONDS if overlay.is_nearly_all(run) else _PART_SECONDS):
        return False
    if not overlay.is_one_sided(run) or overlay.best_rival(run) > _MOST_OF_RIVAL_FOR_PART:
        return False
    # Two performances in one tempo meet now and then. A part is there throughout.
    thirds = itertools.pairwise(np.linspace(run.start, run.stop, 4).astype(int))
    return all(overlay.best_rival(slice(*third)) <= 1 for third in thirds)

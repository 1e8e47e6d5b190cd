"""A piece as tokens that stay the same under another key, tempo, instrument or start.

Each pitched track is a voice, and all of them together are one more, so that tracks may be merged.
Onsets that sound together form a chord. Its token hashes its pitches, counted from the previous
chord's lowest, and the ratio of the two times between the last three chords.
"""

import dataclasses

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.curation import identity
from mt3_events.notes.columns import Notes

WINDOW = 12
CONTEXT = 2  # The chords before a token that it depends on.
TIMING_STEPS = 64  # To a doubling of the ratio of times.
_TOGETHER_SECONDS = 0.03
_DIFFERENT_TOKENS, _DIFFERENT_SHAPES, _TURNS = 6, 4, 3
_INTERVAL_HASHES = np.random.RandomState(1).randint(2**32, size=256, dtype=np.uint32)


@dataclasses.dataclass(frozen=True)
class Chords:
    """The chords of all voices, voice by voice. The joint voice starts at `joint`."""

    voice: np.ndarray
    seconds: np.ndarray
    lowest: np.ndarray
    size: np.ndarray
    shape: np.ndarray
    joint: int

    @classmethod
    def of(cls, notes: Notes) -> "Chords":
        voice, start, pitch = (c[~notes.is_drum] for c in (notes.track, notes.start, notes.pitch))
        joint = np.int64(voice.max(initial=0)) + 1
        if (voice != joint - 1).any():
            voice = np.append(voice, np.full(len(voice), joint))
            start, pitch = np.tile(start, 2), np.tile(pitch, 2)
        order = np.lexsort((start, voice))
        voice, start, pitch = voice[order], start[order], pitch[order]
        opens = array_runs.opens_run(voice)
        opens[1:] |= np.diff(start) > _TOGETHER_SECONDS
        keys = np.sort(np.cumsum(opens) * 128 + pitch)
        chord, pitch = np.divmod(keys[array_runs.opens_run(keys)] - 128, 128)
        first = np.flatnonzero(array_runs.opens_run(chord))
        intervals = pitch - np.roll(pitch[first], 1)[chord]
        shape = np.add.reduceat(_INTERVAL_HASHES[intervals], first, dtype=np.uint32)
        size = np.diff(first, append=len(pitch))
        voice = voice[opens]
        return cls(voice, start[opens], pitch[first], size, shape, int(np.sum(voice < joint)))

    def times(self, covered: np.ndarray) -> np.ndarray:
        """Returns the first and last onset of each span of chords."""
        return self.seconds[covered - [0, 1]]


@dataclasses.dataclass(frozen=True)
class Sketch:
    """What the search keeps of a piece.

    Attributes:
        tokens: One for each chord.
        starts: The spans in which a distinctive window starts.
        weights: The notes in each chord.
        timing: Each chord's ratio of times, finely, modulo 256.
        joint: Where the joint voice starts.
        totals: The notes that a share is taken of, in the tracks and in the joint voice.
        seconds: The piece's length.
        digest: Equal for pieces with the same pitches at the same onsets. Empty without notes.
        plain: For a piece with little that is distinctive, what `identity.equal_pieces` compares.
    """

    tokens: np.ndarray
    starts: np.ndarray
    weights: np.ndarray
    timing: np.ndarray
    joint: int
    totals: tuple[float, float]
    seconds: float
    digest: str
    plain: identity.Outline | None


def sketch(notes: Notes) -> Sketch:
    chords = Chords.of(notes)
    gaps = np.maximum(np.diff(chords.seconds, prepend=0), _TOGETHER_SECONDS)
    doublings = np.log2(gaps / np.roll(gaps, 1))
    # Half doublings: no simple ratio, such as 4:3, 3:2 or 3:1, lies near an edge.
    tokens = chords.shape + np.rint(2 * doublings).astype(np.int32).view(np.uint32) * 0x9E3779B1
    starts = spans.of_mask(_distinctive(chords, tokens))
    covered = covered_by(starts[:, 0], starts[:, 1])
    distinctive = np.bincount(covered[:, 0] >= chords.joint, notes_in(covered, chords.size), 2)
    pitched = np.array([part.sum() for part in np.split(chords.size, [chords.joint])])
    # With a floor, one chance window in a plain piece is no large share of it.
    totals = np.maximum(distinctive, np.maximum(pitched / 4, 1))
    is_plain = len(notes) and (2 * distinctive <= pitched).all()
    return Sketch(
        tokens,
        starts.astype(np.int32),
        chords.size.astype(np.uint8),
        np.rint(TIMING_STEPS * doublings).astype(np.int32).astype(np.int8),
        chords.joint,
        (totals[0], totals[1]),
        notes.duration,
        identity.music_digest(notes) if notes else "",
        identity.outline(notes) if is_plain else None,
    )


def covered_by(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Returns the chords of the windows that start in these spans."""
    # Spans that only touch stay apart, since they may lie in two voices.
    return spans.union(first - CONTEXT, stop + WINDOW - 1, gap=-1)


def notes_in(covered: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns the notes in each span of chords."""
    return np.diff(np.append(0, np.cumsum(weights, dtype=np.int64))[covered])[:, 0]


def _distinctive(chords: Chords, tokens: np.ndarray) -> np.ndarray:
    """Marks the windows that lie in one voice and are no scale, repeated note or short loop."""
    count = len(tokens) - WINDOW + 1
    if count <= CONTEXT:
        return np.zeros(0, bool)
    inside = chords.voice[: count - CONTEXT] == chords.voice[WINDOW + CONTEXT - 1 :]
    step = np.sign(np.diff(chords.lowest, prepend=0))
    moves = np.flatnonzero(step)
    turn = np.zeros(len(step), bool)
    turn[moves[1:]] = step[moves[1:]] != step[moves[:-1]]
    turns = np.cumsum(turn)
    return (
        np.append(np.zeros(CONTEXT, bool), inside)
        & (_different(tokens) >= _DIFFERENT_TOKENS)
        & (_different(chords.shape) >= _DIFFERENT_SHAPES)
        & (turns[WINDOW - 1 :] - turns[:count] >= _TURNS)
    )


def _different(values: np.ndarray) -> np.ndarray:
    """Counts each window's different values: those that equal none before them in it."""
    count = len(values) - WINDOW + 1
    new, found = np.ones(len(values), bool), np.ones(count, np.uint8)
    for offset in range(1, WINDOW):
        new[offset:] &= values[offset:] != values[:-offset]
        found += new[offset : offset + count]
    return found

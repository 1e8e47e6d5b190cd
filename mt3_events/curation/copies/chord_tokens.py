"""Turns a piece into tokens that stay the same under another key, tempo, instrument or start.

Two pieces share music where they share a stretch of these tokens. The terms:

- A *voice* is a pitched track. If there are several, all of them together are one more, the *joint
  voice*, so that a copy whose tracks were merged still matches. Drums are left out.
- A *chord* is the notes of one voice that start together, or a single note.
- A chord's *shape* is a hash of its pitches, counted from the lowest of the chord before.
- A chord's *token* joins its shape with its rhythm: the time since the chord before, divided by the
  time between that one and the one before it.
- A *window* is `WINDOW` consecutive tokens. It is *distinctive* unless it is a scale, a repeated
  note or a short loop, which unrelated pieces have in common. Only those are searched.
"""

import dataclasses

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.curation.copies import equal_pieces
from mt3_events.notes.columns import Notes

WINDOW = 12
CONTEXT = 2  # The chords before a token that it depends on.
TIMING_STEPS = 64  # The steps of `ChordTokens.timing` in a doubling of the ratio of times.

_TOGETHER_SECONDS = 0.03  # An onset this soon after the last belongs to the same chord.
_NUM_PITCHES = 128
# A token's rhythm is rounded to half doublings: no simple ratio, such as 4:3, 3:2 or 3:1, lies near
# the edge between two of them.
_RHYTHM_STEPS = 2
_RHYTHM_FACTOR = 0x9E3779B1  # Spreads a rhythm over all 32 bits.
# One for each interval. Those that go down are negative indices.
_INTERVAL_HASHES = np.random.RandomState(1).randint(2**32, size=2 * _NUM_PITCHES, dtype=np.uint32)

# A distinctive window has at least so many different tokens, different shapes, and turns of its
# lowest line between up and down.
_LEAST_TOKENS = 6
_LEAST_SHAPES = 4
_LEAST_TURNS = 3
# A piece is plain if at most this share of its pitched notes lies in distinctive windows.
_PLAIN_SHARE = 0.5
# A total is at least this share of the pitched notes, so that one chance window in a plain piece is
# no large share of it.
_LEAST_TOTAL_SHARE = 0.25


@dataclasses.dataclass(frozen=True)
class Chords:
    """The chords of all voices: voice by voice, and in the order of time in each.

    Attributes:
        voice: Each chord's track. The joint voice has the number after the last track's.
        seconds: Each chord's first onset.
        lowest: Each chord's lowest pitch.
        size: The number of different pitches in each chord.
        shape: Each chord's shape, as uint32.
        joint: The index at which the joint voice starts, or the number of chords without one.
    """

    voice: np.ndarray
    seconds: np.ndarray
    lowest: np.ndarray
    size: np.ndarray
    shape: np.ndarray
    joint: int

    @classmethod
    def of(cls, notes: Notes) -> "Chords":
        """Groups a piece's pitched notes into chords."""
        joint_voice = np.int64(notes.track[~notes.is_drum].max(initial=0)) + 1
        voice, onset, pitch = _notes_by_voice(notes, joint_voice)
        opens_chord = array_runs.opens_run(voice)
        opens_chord[1:] |= np.diff(onset) > _TOGETHER_SECONDS

        chord, pitch = _distinct_pitches(opens_chord, pitch)
        first_note = np.flatnonzero(array_runs.opens_run(chord))
        lowest = pitch[first_note]
        intervals = pitch - np.roll(lowest, 1)[chord]
        chord_voice = voice[opens_chord]
        return cls(
            voice=chord_voice,
            seconds=onset[opens_chord],
            lowest=lowest,
            size=np.diff(first_note, append=len(pitch)),
            shape=np.add.reduceat(_INTERVAL_HASHES[intervals], first_note, dtype=np.uint32),
            joint=int(np.count_nonzero(chord_voice < joint_voice)),
        )

    def times(self, covered: np.ndarray) -> np.ndarray:
        """Returns the seconds of the first and the last chord in each span, as [spans, 2]."""
        first_and_last = covered - [0, 1]
        return self.seconds[first_and_last]

    def tracks(self) -> np.ndarray:
        """Returns the span of each track's chords, as [tracks, 2], the highest track first."""
        first = np.flatnonzero(array_runs.opens_run(self.voice[: self.joint]))
        stop = np.append(first, self.joint)[1:]
        pitch_before = np.append(0, np.cumsum(self.lowest, dtype=np.int64))
        mean_pitch = (pitch_before[stop] - pitch_before[first]) / (stop - first)
        return np.stack([first, stop], axis=1)[np.argsort(-mean_pitch, kind="stable")]


def _notes_by_voice(
    notes: Notes, joint_voice: np.int64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the voice, onset and pitch of the notes of all voices, by voice and by onset."""
    is_pitched = ~notes.is_drum
    voice = notes.track[is_pitched]
    onset = notes.start[is_pitched]
    pitch = notes.pitch[is_pitched]
    has_several_tracks = (voice != joint_voice - 1).any()
    if has_several_tracks:
        voice = np.append(voice, np.full(len(voice), joint_voice))
        onset = np.tile(onset, 2)
        pitch = np.tile(pitch, 2)
    order = np.lexsort((onset, voice))
    return voice[order], onset[order], pitch[order]


def _distinct_pitches(opens_chord: np.ndarray, pitch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the chord and the pitch of each note, by chord and by pitch, without doubles."""
    keys = np.sort((np.cumsum(opens_chord) - 1) * _NUM_PITCHES + pitch)
    return np.divmod(keys[array_runs.opens_run(keys)], _NUM_PITCHES)


@dataclasses.dataclass(frozen=True)
class ChordTokens:
    """What the search keeps of a piece.

    Attributes:
        tokens: One for each chord.
        starts: The spans of chords at which a distinctive window starts.
        weights: The number of notes in each chord.
        timing: Each chord's rhythm, in `TIMING_STEPS` to a doubling, modulo 256. It is fine enough
            to tell two performances of one score apart.
        tracks: The span of each track's chords, the highest track first.
        joint: The index at which the joint voice starts.
        totals: The number of notes that a share is taken of, in the tracks and in the joint voice.
        seconds: The piece's length.
        digest: Equal for pieces with the same pitches at the same onsets. Empty without notes.
        plain: The outline of a piece with too little that is distinctive to be matched by its
            windows. Other pieces have None.
    """

    tokens: np.ndarray
    starts: np.ndarray
    weights: np.ndarray
    timing: np.ndarray
    tracks: np.ndarray
    joint: int
    totals: tuple[float, float]
    seconds: float
    digest: str
    plain: equal_pieces.Outline | None


def tokenize_chords(notes: Notes) -> ChordTokens:
    """Returns what the search for copies needs of a piece."""
    chords = Chords.of(notes)
    gaps = np.maximum(np.diff(chords.seconds, prepend=0), _TOGETHER_SECONDS)
    doublings = np.log2(gaps / np.roll(gaps, 1))
    rhythm = np.rint(_RHYTHM_STEPS * doublings).astype(np.int32).view(np.uint32)
    tokens = chords.shape + rhythm * _RHYTHM_FACTOR
    starts = spans.of_mask(_is_distinctive(chords, tokens))

    # Each of these holds two numbers of notes: in the tracks, and in the joint voice.
    covered = covered_by(starts[:, 0], starts[:, 1])
    is_joint = covered[:, 0] >= chords.joint
    distinctive = np.bincount(is_joint, weights=notes_in(covered, chords.size), minlength=2)
    pitched = np.array([chords.size[: chords.joint].sum(), chords.size[chords.joint :].sum()])
    totals = np.maximum(distinctive, np.maximum(pitched * _LEAST_TOTAL_SHARE, 1))

    has_notes = len(notes) > 0
    is_plain = has_notes and (distinctive <= pitched * _PLAIN_SHARE).all()
    return ChordTokens(
        tokens=tokens,
        starts=starts.astype(np.int32),
        weights=chords.size.astype(np.uint8),
        timing=np.rint(TIMING_STEPS * doublings).astype(np.int32).astype(np.int8),
        tracks=chords.tracks().astype(np.int32),
        joint=chords.joint,
        totals=(totals[0], totals[1]),
        seconds=notes.duration,
        digest=equal_pieces.music_digest(notes) if has_notes else "",
        plain=equal_pieces.outline(notes) if is_plain else None,
    )


def covered_by(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Returns the spans of chords that make up the windows that start from `first` to `stop`."""
    # Spans that only touch stay apart, since they may lie in two voices.
    return spans.union(first - CONTEXT, stop + WINDOW - 1, gap=-1)


def notes_in(covered: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Returns the number of notes in each span of chords, given the number in each chord."""
    notes_before = np.append(0, np.cumsum(weights, dtype=np.int64))
    return notes_before[covered[:, 1]] - notes_before[covered[:, 0]]


def _is_distinctive(chords: Chords, tokens: np.ndarray) -> np.ndarray:
    """Marks the windows that lie in one voice and are no scale, repeated note or short loop."""
    num_windows = len(tokens) - WINDOW + 1
    if num_windows <= CONTEXT:
        return np.zeros(0, bool)
    # The voices are in order, so it is enough that the context starts where the window ends.
    first_voice = chords.voice[: num_windows - CONTEXT]
    last_voice = chords.voice[WINDOW + CONTEXT - 1 :]
    in_one_voice = np.append(np.zeros(CONTEXT, bool), first_voice == last_voice)
    return (
        in_one_voice
        & (_count_different(tokens) >= _LEAST_TOKENS)
        & (_count_different(chords.shape) >= _LEAST_SHAPES)
        & (_count_turns(chords.lowest) >= _LEAST_TURNS)
    )


def _count_turns(pitches: np.ndarray) -> np.ndarray:
    """Counts how often a line turns between up and down, after the first pitch of each window."""
    direction = np.sign(np.diff(pitches, prepend=0))
    moves = np.flatnonzero(direction)
    is_turn = np.zeros(len(pitches), bool)
    is_turn[moves[1:]] = direction[moves[1:]] != direction[moves[:-1]]
    turns_so_far = np.cumsum(is_turn)
    num_windows = len(pitches) - WINDOW + 1
    return turns_so_far[WINDOW - 1 :] - turns_so_far[:num_windows]


def _count_different(values: np.ndarray) -> np.ndarray:
    """Counts the different values in each window: those that equal none before them in it.

    After the step for an offset, `is_new` marks the values that differ from that many before them.
    That is just what counts for the window in which a value stands at that offset.
    """
    num_windows = len(values) - WINDOW + 1
    is_new = np.ones(len(values), bool)
    counts = np.ones(num_windows, np.uint8)
    for offset in range(1, WINDOW):
        is_new[offset:] &= values[offset:] != values[:-offset]
        counts += is_new[offset : offset + num_windows]
    return counts

"""Changes an example's tempo and keeps its pitch, by cutting or repeating sound between onsets.

A phase vocoder smears attacks, and overlap-add doubles or loses some. Here the labels say where the
attacks are, so each is copied whole, and the labels move by exactly the samples cut or repeated.
"""

import dataclasses

import numpy as np

from mt3_events.augmentation import tape
from mt3_events.augmentation.effect import Effect, check_range, log_uniform
from mt3_events.augmentation.example import Example, updated
from mt3_events.notes.columns import LATEST_TIME
from mt3_events.notes.timing import SAMPLE_RATE

# All in samples. The jumps' range spans a period of 50 Hz, so one of them keeps the phase.
_SHORTEST_JUMP = 192
_LONGEST_JUMP = 512
_USUAL_JUMP = (_SHORTEST_JUMP + _LONGEST_JUMP) / 2
_FADE = 128
_BEFORE_ONSET = 64
_ATTACK = 320
_SPAN = _LONGEST_JUMP + _FADE  # All that a splice may touch.
_RISE = np.linspace(0, 1, _FADE, dtype=np.float32)


@dataclasses.dataclass(frozen=True)
class TimeStretch(Effect):
    """Makes the music faster or slower at the same pitch. The notes' times follow.

    A splice needs 64 ms without an onset, so a denser passage keeps its tempo. After another
    change, a faster window is short, since no more audio can be read for it. A window that is
    rendered has only its notes moved, so neither holds for it.

    Attributes:
        max_ratio: The tempo is multiplied or divided by up to this, 1 to 1.5.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range.
    """

    max_ratio: float = 1.1

    def _check(self) -> None:
        check_range(self, "max_ratio", 1, 1.5)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        speed = log_uniform(rng, 1 / self.max_ratio, self.max_ratio)
        if example.state.unplayed:
            return tape.at_speed(example, speed, f"time stretch to {speed:.3f} times the tempo")
        # The last jump may go further than the speed asks.
        source = tape.enough_for(example, speed + (speed > 1) * _SPAN / len(example.audio))
        onsets = (source.note_table[:, 0] - example.start) * SAMPLE_RATE
        splices = _splices(source.audio, onsets, speed)
        audio = _spliced(source.audio, splices)

        def moved(times: np.ndarray) -> np.ndarray:
            moves = _moves((times - example.start) * SAMPLE_RATE, splices)
            return np.minimum(times + moves / SAMPLE_RATE, LATEST_TIME)

        return updated(
            example,
            f"time stretch to {len(source.audio) / len(audio):.3f} times the tempo",
            audio=audio,
            **tape.with_times(source, moved),
            ends_piece=source.ends_piece,
            is_as_stored=False,
        )


def _splices(audio: np.ndarray, onsets: np.ndarray, speed: float) -> list[tuple[int, int]]:
    """Returns, in order, the samples at which playing breaks off and those at which it goes on."""
    owed_per_sample = abs(1 - 1 / speed)
    if not owed_per_sample:
        return []
    onsets = np.sort(onsets[onsets > -_ATTACK]).astype(np.int64)
    gap_firsts = [0, *(onsets + _ATTACK).tolist()]
    gap_stops = [*np.minimum(onsets - _BEFORE_ONSET, len(audio)).tolist(), len(audio)]

    splices = []
    jumped = 0
    for first, stop in zip(gap_firsts, gap_stops, strict=True):
        while True:
            due = int((jumped + _USUAL_JUMP / 2) / owed_per_sample)
            first = max(first, due - _SPAN // 2)
            if first + _SPAN > stop:
                break
            jump = _smoothest_jump(audio[first : first + _SPAN])
            splices.append((first, first + jump) if speed > 1 else (first + jump, first))
            jumped += jump
            first += jump + _FADE
    return splices


def _smoothest_jump(span: np.ndarray) -> int:
    """Returns the distance at which a span's waveform is most like its start."""
    likeness = np.correlate(span[_SHORTEST_JUMP:], span[:_FADE])
    return _SHORTEST_JUMP + int(likeness.argmax())


def _spliced(audio: np.ndarray, splices: list[tuple[int, int]]) -> np.ndarray:
    parts = []
    position = 0
    for leave, enter in splices:
        leaving = audio[leave : leave + _FADE]
        entering = audio[enter : enter + _FADE]
        parts += [audio[position:leave], leaving + _RISE * (entering - leaving)]
        position = enter + _FADE
    return np.concatenate([*parts, audio[position:]])


def _moves(places: np.ndarray, splices: list[tuple[int, int]]) -> np.ndarray:
    """Returns the samples by which places in the audio move. Within a jump, they move in part."""
    if not splices:
        return np.zeros_like(places)
    leaves, enters = np.transpose(splices)
    moves_after = np.cumsum(leaves - enters)
    moves = np.stack([moves_after - (leaves - enters), moves_after], axis=1)
    return np.interp(places, np.sort(splices, axis=1).ravel(), moves.ravel())

"""Shifts an example's pitch as a tape does, by playing it faster or slower."""

import dataclasses
import math
import numbers

import numpy as np

from mt3_events.audio.block_resampling import simple_speed
from mt3_events.augmentation import tape
from mt3_events.augmentation.detune import MAX_CENTS
from mt3_events.augmentation.effect import check_range
from mt3_events.augmentation.example import Example, updated
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import COLUMNS, NUM_PITCHES

_SEMITONES_PER_OCTAVE = 12
_CENTS_STEP = 5  # Each speed has its own filter, which is remembered.
_PITCH = COLUMNS.index("pitch")
_IS_DRUM = COLUMNS.index("is_drum")


@dataclasses.dataclass(frozen=True)
class PitchShift:
    """Shifts the pitch, and with it the speed. The notes follow; a drum keeps its pitch.

    A faster window needs more audio, which is read from the piece. So only a `StemSubset` may
    come before it in a list. A note that would leave MIDI's range loses its label. A window that
    is rendered has its notes transposed instead, and keeps its tempo.

    Attributes:
        max_semitones: Each whole number from minus to plus this is as likely. From 0 to 12.
        max_cents: Also detunes by up to this much, 0 to 49. The speed is then rounded to a simple
            fraction, which can move the pitch by 9 cents more.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range.
    """

    max_semitones: int
    max_cents: float = 0.0
    probability: float = dataclasses.field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        """Refuses a shift that is out of range."""
        is_whole = isinstance(self.max_semitones, numbers.Integral)
        if not (is_whole and 0 <= self.max_semitones <= _SEMITONES_PER_OCTAVE):
            raise InputError(
                f"pitch_shift is {self.max_semitones}; use 0 to {_SEMITONES_PER_OCTAVE} semitones"
            )
        check_range(self, "max_cents", 0, MAX_CENTS)
        check_range(self, "probability", 0, 1)

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Draws a shift, and applies it.

        Args:
            example: The window so far.
            rng: Gives the random numbers.

        Returns:
            The example at a random pitch.
        """
        # A setting at its default draws no number, so the streams of earlier runs stay the same.
        if self.probability < 1 and rng.random() >= self.probability:
            return example
        semitones = int(rng.integers(-self.max_semitones, self.max_semitones + 1))
        change = f"pitch shift of {semitones:+d} semitones"
        if unplayed := example.state.unplayed:
            cents = unplayed.cents + rng.uniform(-self.max_cents, self.max_cents)
            unplayed = unplayed._replace(semitones=unplayed.semitones + semitones, cents=cents)
            played = updated(example, change, unplayed=unplayed, is_as_stored=False)
        elif self.max_cents:
            played = self._detuned(example, rng, semitones, change)
        elif semitones:
            played = tape.at_speed(example, 2 ** (semitones / _SEMITONES_PER_OCTAVE), change)
        else:
            return updated(example, change)
        events = played.state.events
        events = events and events.replace(semitones=events.semitones + semitones)
        return updated(
            played, note_table=_transposed(played.state.note_table, semitones), events=events
        )

    def _detuned(
        self, example: Example, rng: np.random.Generator, semitones: int, change: str
    ) -> Example:
        """Plays the example some cents away from the shift."""
        cents = math.trunc(rng.uniform(-self.max_cents, self.max_cents) / _CENTS_STEP) * _CENTS_STEP
        speed = simple_speed(2 ** ((semitones + cents / 100) / _SEMITONES_PER_OCTAVE))
        true_cents = 100 * (_SEMITONES_PER_OCTAVE * math.log2(speed) - semitones)
        return tape.at_speed(example, speed, f"{change} and {true_cents:+.0f} cents")


def _transposed(note_table: np.ndarray, semitones: int) -> np.ndarray:
    """Returns the notes at their new pitches, without any that leave MIDI's range."""
    table = note_table.copy()
    # A drum's pitch names the instrument, so it stays.
    table[:, _PITCH] += semitones * (1 - table[:, _IS_DRUM])
    return table[(table[:, _PITCH] >= 0) & (table[:, _PITCH] < NUM_PITCHES)]

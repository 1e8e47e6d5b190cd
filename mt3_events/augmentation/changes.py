"""`Augmentation`: which random changes training windows get."""

import dataclasses
import numbers

from mt3_events.base.errors import InputError

_MAX_SEMITONES = 12
_MAX_GAIN_DB = 60
# More stems than any piece has. It fits the int32 of a TensorFlow graph.
_ALL_STEMS = 2**30


@dataclasses.dataclass(frozen=True)
class Augmentation:
    """The random changes to each training window. seqio's seed fixes them; validation gets none.

    Attributes:
        min_stems: If this or `max_stems` is set, a window plays a random subset of its piece's
            stems, of at least this many. Pieces that were built without stems stay whole.
        max_stems: The most stems in a subset. By default it may have all.
        gain_db: The gain is uniform between minus and plus this many decibels, 0 to 60.
        pitch_shift: The most semitones up or down, 0 to 12. As on tape, the speed changes too.
        across_datasets: Whether the windows of a mix come from any of a mixture's datasets, and
            not all from one.

    Raises:
        InputError: A value is out of its range.
    """

    min_stems: int | None = None
    max_stems: int | None = None
    gain_db: float = 0.0
    pitch_shift: int = 0
    across_datasets: bool = False

    def __post_init__(self) -> None:
        """Refuses values that are out of range."""
        fewest, most = self.stems
        if not (_is_whole(fewest) and _is_whole(most) and 1 <= fewest <= most):
            raise InputError(f"min_stems is {self.min_stems} and max_stems is {self.max_stems}")
        if not (_is_whole(self.pitch_shift) and 0 <= self.pitch_shift <= _MAX_SEMITONES):
            raise InputError(
                f"pitch_shift is {self.pitch_shift}; use 0 to {_MAX_SEMITONES} semitones"
            )
        if not 0 <= self.gain_db <= _MAX_GAIN_DB:
            raise InputError(f"gain_db is {self.gain_db}; use 0 to {_MAX_GAIN_DB}")

    @property
    def uses_stems(self) -> bool:
        """Whether windows play subsets of stems."""
        return self.min_stems is not None or self.max_stems is not None

    @property
    def stems(self) -> tuple[int, int]:
        """The fewest and the most stems in a subset. Unset, they are 1 and a very large number."""
        fewest = 1 if self.min_stems is None else self.min_stems
        most = _ALL_STEMS if self.max_stems is None else self.max_stems
        return fewest, most


def _is_whole(value: object) -> bool:
    """Returns whether a value is an integer, Python's or NumPy's."""
    return isinstance(value, numbers.Integral)

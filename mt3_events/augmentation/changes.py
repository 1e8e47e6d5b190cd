"""Which random changes training windows get."""

import dataclasses
import numbers

from mt3_events.base.errors import InputError


@dataclasses.dataclass(frozen=True)
class Augmentation:
    """What is drawn for each training window, from seqio's seed. Validation is left alone.

    Attributes:
        min_stems: If set, a window has a random subset of its piece's stems, of at least this size.
        max_stems: The largest subset. Pieces that were built without stems stay whole.
        gain_db: The gain is uniform between minus and plus this.
        pitch_shift: The most semitones up or down. As on tape, the speed changes too.
        across_datasets: Whether the windows of a mix come from any of a mixture's datasets.
    """

    min_stems: int | None = None
    max_stems: int | None = None
    gain_db: float = 0.0
    pitch_shift: int = 0
    across_datasets: bool = False

    def __post_init__(self) -> None:
        least, most = self.stems
        if not all(isinstance(n, numbers.Integral) for n in self.stems) or not 1 <= least <= most:
            raise InputError(f"min_stems is {self.min_stems} and max_stems is {self.max_stems}")
        if not isinstance(self.pitch_shift, numbers.Integral) or self.pitch_shift not in range(13):
            raise InputError(f"pitch_shift is {self.pitch_shift}; use 0 to 12 semitones")
        if not 0 <= self.gain_db <= 60:
            raise InputError(f"gain_db is {self.gain_db}; use 0 to 60")

    @property
    def uses_stems(self) -> bool:
        return (self.min_stems, self.max_stems) != (None, None)

    @property
    def stems(self) -> tuple[int, int]:
        least, most = self.min_stems, self.max_stems
        return 1 if least is None else least, 2**30 if most is None else most

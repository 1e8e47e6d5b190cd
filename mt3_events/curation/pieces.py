"""A piece whose files have been read."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE


@dataclasses.dataclass(frozen=True)
class Piece:
    """A piece as it is stored: int16 samples at 16 kHz, if any, that `audio_scale` multiplies."""

    id: str
    split: str
    notes: Notes
    num_samples: int
    audio: np.ndarray
    audio_scale: float
    stems: Sequence[np.ndarray] = ()
    masked: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 2), np.int64))

    @property
    def seconds(self) -> float:
        return self.num_samples / SAMPLE_RATE

    @property
    def num_frames(self) -> int:
        return -(-self.num_samples // FRAME_SAMPLES)

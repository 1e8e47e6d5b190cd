"""`Piece`: notes and samples in the form in which they are stored."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE

_NO_NOTES = Notes([], [], [])


def no_spans() -> np.ndarray:
    """Returns an empty array of spans."""
    return np.empty((0, 2), np.int64)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Piece:
    """All of a piece that a dataset's records and index hold.

    Attributes:
        id: Its name.
        split: `train`, `validation` or `test`.
        num_samples: Its length at 16 kHz, also where it has no audio.
        audio_scale: Multiplies the samples of the audio and of the stems.
        notes: Cut to the audio.
        labelled: The programs that they cover, and 128 for drums; None for all.
        audio: int16 [num_samples], or empty.
        stems: int16 [num_samples] for each track, or none.
        masked: The [spans, 2] frames that are left out.
    """

    id: str
    split: str
    num_samples: int
    audio_scale: float
    notes: Notes = dataclasses.field(default_factory=lambda: _NO_NOTES)
    labelled: list[int] | None = None
    audio: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, np.int16))
    stems: Sequence[np.ndarray] = ()
    masked: np.ndarray = dataclasses.field(default_factory=no_spans)

    @property
    def seconds(self) -> float:
        """The piece's length."""
        return self.num_samples / SAMPLE_RATE

    @property
    def num_frames(self) -> int:
        """The piece's length in frames, of which the last may be partly filled."""
        return math.ceil(self.num_samples / FRAME_SAMPLES)

"""A piece, before and after its files are read."""

import dataclasses
import pathlib

import numpy as np

from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import SAMPLE_RATE

SPLITS = ("train", "validation", "test")


@dataclasses.dataclass(frozen=True)
class Source:
    """The files of a piece. `split` is None where the corpus does not say."""

    id: str
    audio: pathlib.Path
    labels: pathlib.Path
    split: str | None


@dataclasses.dataclass(frozen=True)
class Piece:
    """A piece as it is stored: int16 samples at 16 kHz that `audio_scale` multiplies."""

    id: str
    split: str
    notes: Notes
    audio: np.ndarray
    audio_scale: float

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE


def quantise(samples: np.ndarray) -> tuple[np.ndarray, float]:
    """Returns int16 samples and their scale, overwriting `samples`.

    The scale is the least power of two at which the peak fits. So loud audio is not clipped, quiet
    audio keeps 16 bits, and 16-bit audio is exact.
    """
    peak = max(float(samples.max()) / 32767, float(samples.min()) / -32768, 2.0**-60)
    scale = 2.0 ** float(np.ceil(np.log2(peak)))
    samples *= np.float32(1 / scale)
    return np.rint(samples, out=samples).astype(np.int16), scale

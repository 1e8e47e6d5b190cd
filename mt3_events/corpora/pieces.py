"""A piece, before and after its files are read."""

import dataclasses
import pathlib

import numpy as np

from mt3_events.notes.audio import read_audio
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi_reader import read_midi
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE

SPLITS = ("train", "validation", "test")


@dataclasses.dataclass(frozen=True)
class Source:
    """The files of a piece. A subclass can read other kinds of file.

    Attributes:
        id: The piece's name, unique in its corpus.
        audio: None for a piece that has only notes.
        labels: A MIDI file.
        split: `train`, `validation`, `test`, or None where the corpus does not say.
        family: Shared by the declared variants of one piece, such as two microphones.
    """

    id: str
    audio: pathlib.Path | None
    labels: pathlib.Path
    split: str | None = None
    family: str | None = None

    @property
    def has_audio(self) -> bool:
        return self.audio is not None

    def files(self) -> list[pathlib.Path]:
        """Every file that is read, so that a change to one is noticed."""
        return [file for file in (self.labels, self.audio) if file]

    def read_notes(self, sustain: bool) -> Notes:
        return read_midi(self.labels, sustain)

    def read_audio(self) -> np.ndarray | None:
        return read_audio(self.audio) if self.audio else None


@dataclasses.dataclass(frozen=True)
class Piece:
    """A piece as it is stored: int16 samples at 16 kHz, if any, that `audio_scale` multiplies."""

    id: str
    split: str
    notes: Notes
    num_samples: int
    audio: np.ndarray
    audio_scale: float
    masked: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((0, 2), np.int64))

    @property
    def seconds(self) -> float:
        return self.num_samples / SAMPLE_RATE

    @property
    def num_frames(self) -> int:
        return -(-self.num_samples // FRAME_SAMPLES)


def quantise(samples: np.ndarray) -> tuple[np.ndarray, float]:
    """Returns int16 samples and their scale, overwriting `samples`.

    The scale is the least power of two at which the peak fits. So loud audio is not clipped, quiet
    audio keeps 16 bits, and 16-bit audio is exact.
    """
    peak = max(float(samples.max()) / 32767, float(samples.min()) / -32768, 2.0**-60)
    scale = 2.0 ** float(np.ceil(np.log2(peak)))
    samples *= np.float32(1 / scale)
    return np.rint(samples, out=samples).astype(np.int16), scale

"""`Piece`: a piece whose files have been read, in the form in which it is stored."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mt3_events.curation.labels.findings import Finding
from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE

_NO_NOTES = Notes([], [], [])


def no_spans() -> np.ndarray:
    """Returns an empty array of spans."""
    return np.empty((0, 2), np.int64)


def no_content() -> dict[str, Any]:
    """Returns an empty value for each field of a piece that a dataset's records and index hold."""
    return {
        "notes": _NO_NOTES,
        "audio": np.zeros(0, np.int16),
        "stems": (),
        "masked": no_spans(),
    }


CONTENT = tuple(no_content())


@dataclasses.dataclass(frozen=True, kw_only=True)
class Piece:
    """A piece's notes and samples. Its other fields are kept in `reuse.json` for the next build.

    Attributes:
        id: Its name.
        split: `train`, `validation` or `test`.
        notes: Cut to the audio.
        num_samples: Its length at 16 kHz, also where it has no audio.
        audio: int16 [num_samples], or empty.
        audio_scale: Multiplies the samples of the audio and of the stems.
        stems: int16 [num_samples] for each track, or none.
        digest: Equal for pieces with equal notes and equal audio.
        num_notes_cut: How many notes of the labels start outside the audio.
        label_seconds: The length of the labels before they were cut.
        num_notes_bent: How many notes a pitch bend takes nearer to another pitch.
        warnings: What the readers said of its files, as (file, text).
        findings: What the label check found, or None if the piece was not checked.
        is_corrected: Whether its notes and audio are corrected for those.
        masked: The [spans, 2] frames that are left out.
    """

    id: str
    split: str
    notes: Notes
    num_samples: int
    audio: np.ndarray
    audio_scale: float
    stems: Sequence[np.ndarray]
    digest: str
    num_notes_cut: int
    label_seconds: float
    num_notes_bent: int
    warnings: list[tuple[str, str]]
    findings: tuple[Finding, ...] | None = None
    is_corrected: bool = False
    masked: np.ndarray = dataclasses.field(default_factory=no_spans)

    @property
    def seconds(self) -> float:
        """The piece's length."""
        return self.num_samples / SAMPLE_RATE

    @property
    def num_frames(self) -> int:
        """The piece's length in frames, of which the last may be partly filled."""
        return math.ceil(self.num_samples / FRAME_SAMPLES)

    def without_content(self) -> "Piece":
        """Returns the piece without its notes, sound and mask, which is small enough to keep."""
        return dataclasses.replace(self, **no_content())

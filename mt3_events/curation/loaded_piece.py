"""`LoadedPiece`: a piece whose files have been read, with what was learnt on the way."""

import dataclasses

from mt3_events.curation.aligning.passages import Passage
from mt3_events.curation.labels.findings import Finding
from mt3_events.curation.labels.repair import Repair
from mt3_events.stored.pieces import Piece

# The large fields, which a dataset holds. `reuse.json` keeps the others for the next build.
CONTENT = ("notes", "audio", "stems", "masked")


@dataclasses.dataclass(frozen=True, kw_only=True)
class LoadedPiece(Piece):
    """A piece, and what the build needs to judge it and to report on it.

    Attributes:
        digest: Equal for pieces with equal notes and equal audio.
        num_notes_cut: How many notes of the labels start outside the audio.
        label_seconds: The length of the labels before they were cut.
        num_notes_bent: How many notes a pitch bend takes nearer to another pitch.
        num_notes_silent: How many notes were left out because they make no sound.
        warnings: What the readers said of its files, as (file, text).
        unlabelled: The spans of seconds that its labels do not cover.
        findings: What the label check found, or None if the piece was not checked.
        repair: How it can be kept in spite of those, if it can.
        is_corrected: Whether its notes and audio are corrected for those.
        passages: If its labels were aligned with its audio, how.
        semitones: By how many that transposed them.
    """

    digest: str
    num_notes_cut: int
    label_seconds: float
    num_notes_bent: int
    warnings: list[tuple[str, str]]
    num_notes_silent: int = 0
    unlabelled: list[list[float]] = dataclasses.field(default_factory=list)
    findings: tuple[Finding, ...] | None = None
    repair: Repair | None = None
    is_corrected: bool = False
    passages: tuple[Passage, ...] | None = None
    semitones: int = 0

    def without_content(self) -> "LoadedPiece":
        """Returns the piece without its notes, sound and mask, which is small enough to keep."""
        return LoadedPiece(**{name: vars(self)[name] for name in vars(self).keys() - CONTENT})

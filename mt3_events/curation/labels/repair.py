"""Works out whether correcting and masking leaves a piece whose labels pass the check."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from mt3_events.base import spans
from mt3_events.base.errors import InputError
from mt3_events.curation import masks
from mt3_events.curation.aligning.aligned_score import align
from mt3_events.curation.labels.checking import check_labels
from mt3_events.curation.labels.findings import (
    CORRECTABLE,
    Finding,
    corrected_audio,
    corrected_notes,
    needs_aligning,
)
from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE


@dataclasses.dataclass(frozen=True)
class Repair:
    """A way to keep a piece: its findings are corrected, and these spans of frames are masked."""

    masked: np.ndarray


def find_repair(
    notes: Notes, samples: np.ndarray, findings: Sequence[Finding], is_partial: bool
) -> Repair | None:
    """Returns None if the corrected labels fail the check again, or too little would be left."""
    if needs_aligning(findings):
        return _repair_by_aligning(notes, samples)
    remaining = findings
    if _any_correctable(findings):
        notes = corrected_notes(notes, findings)
        samples = corrected_audio(samples, findings)
        remaining = check_labels(notes, samples, is_partial) or ()
    if _any_correctable(remaining):
        return None
    seconds = np.array([span for finding in remaining for span in finding.spans]).reshape(-1, 2)
    num_frames = math.ceil(len(samples) / FRAME_SAMPLES)
    masked = masks.covering(seconds, num_frames)
    # Notes over silence are no music, so losing them is no reason to drop the rest.
    silent = np.array([s for f in remaining if f.kind == "silent" for s in f.spans]).reshape(-1, 2)
    heard = notes.start[notes.start < len(samples) / SAMPLE_RATE]
    heard = heard[~spans.contain(silent, heard)]
    return None if masks.takes_most(masked, heard, num_frames) else Repair(masked)


def _repair_by_aligning(notes: Notes, samples: np.ndarray) -> Repair | None:
    try:
        aligned = align(samples, notes)
    except InputError:
        return None
    return Repair(
        masks.covering(aligned.unaligned, math.ceil(len(samples) / FRAME_SAMPLES), least=1)
    )


def _any_correctable(findings: Sequence[Finding]) -> bool:
    return any(finding.kind in CORRECTABLE for finding in findings)

"""`Finding`: one way in which labels differ from their audio, and how it is corrected."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import soxr

from mt3_events.notes.columns import LATEST_TIME, NUM_PITCHES, Notes
from mt3_events.notes.timing import SAMPLE_RATE

CORRECTABLE = ("offset", "drift", "transposed", "wander")
BASS_PROGRAMS = range(32, 40)
_EARLIEST_SECONDS = -0.05  # A note that is moved to before this was never recorded.


@dataclasses.dataclass(frozen=True)
class Picture:
    """Some seconds of a piece's spectrogram, with its labels.

    Attributes:
        first_second: Where it starts in the audio.
        jpeg: The spectrogram, in base 64.
        before: An SVG path of the labels as they are given.
        after: The same once they are corrected, or empty.
    """

    first_second: float
    jpeg: str
    before: str
    after: str


@dataclasses.dataclass(frozen=True)
class Finding:
    """A fault of a piece's labels.

    Attributes:
        kind: `offset`, `drift`, `transposed`, `wander`, `mismatch`, `silent` or `unlabelled`.
        amount: For `drift`, the labels' times over the audio's. For `transposed`, the semitones
            that they are high. For `wander`, the share of the notes that are out of time. Otherwise
            seconds: that they are late, or that are affected.
        subject: What is at fault: the `labels`, those of the `bass` alone, or the `audio`, whose
            speed and pitch are both out, as under a wrong sample rate.
        picture: For the report's page.
        spans: The seconds of the audio that are affected, if it cannot be corrected.
    """

    kind: str
    amount: float
    subject: str = "labels"
    picture: Picture | None = None
    spans: tuple[tuple[float, float], ...] = ()

    def __str__(self) -> str:
        size = abs(self.amount)
        match self.kind:
            case "offset":
                return f"the labels are {size:.3f} s {'late' if self.amount > 0 else 'early'}"
            case "drift" if self.subject == "audio":
                return f"the audio plays at {size:.4f} times its speed, as at a wrong sample rate"
            case "drift":
                return f"the labels are {abs(size - 1):.2%} {'slow' if size > 1 else 'fast'}"
            case "transposed":
                labels = "bass's labels" if self.subject == "bass" else "labels"
                semitones = "a semitone" if size == 1 else f"{size:.0f} semitones"
                return f"the {labels} are {semitones} {'high' if self.amount > 0 else 'low'}"
            case "wander":
                return f"the timing wanders: {size:.0%} of the notes are over 50 ms out"
            case "mismatch":
                return f"{size:.0f} s of the labels do not fit the audio"
            case "silent":
                return f"{size:.1f} s of the labels lie over silence"
        return f"{size:.1f} s of music have no labels"

    def to_json(self) -> dict[str, Any]:
        """Returns its part of an entry in a report."""
        return {
            "kind": self.kind,
            "amount": self.amount,
            "subject": self.subject,
            "reason": str(self),
        }


def needs_aligning(findings: Sequence[Finding]) -> bool:
    """Returns whether only aligning corrects them. The other functions here leave such a fault."""
    return any(finding.kind == "wander" for finding in findings)


def is_bass(notes: Notes) -> np.ndarray:
    """Marks the notes of General MIDI's basses."""
    return np.isin(notes.program, BASS_PROGRAMS) & ~notes.is_drum


def corrected_times(seconds: np.ndarray, findings: Sequence[Finding]) -> np.ndarray:
    """Returns times in the labels without their offset and drift."""
    amounts = {finding.kind: finding.amount for finding in findings if finding.subject == "labels"}
    return (seconds - amounts.get("offset", 0)) / amounts.get("drift", 1)


def corrected_audio_times(seconds: np.ndarray, findings: Sequence[Finding]) -> np.ndarray:
    """Returns where times of the audio lie in `corrected_audio`."""
    return seconds * math.prod(finding.amount for finding in findings if finding.subject == "audio")


def corrected_notes(notes: Notes, findings: Sequence[Finding]) -> Notes:
    """Returns the notes without their faults. Any that leave the audio or MIDI's range are lost."""
    times = corrected_times(np.stack([notes.start, notes.end]), findings)
    pitch = notes.pitch
    for finding in findings:
        if finding.kind == "transposed":
            moves = is_bass(notes) if finding.subject == "bass" else ~notes.is_drum
            pitch = pitch - round(finding.amount) * moves
    stays = (times[0] >= _EARLIEST_SECONDS) & (pitch >= 0) & (pitch < NUM_PITCHES)
    start, end = np.clip(times[:, stays], 0, LATEST_TIME)
    events = notes.events
    if events:
        shifts = [_semitones_high(finding, events.program) for finding in findings]
        semitones = events.semitones - sum(shifts)
        events = events.replace(time=corrected_times(events.time, findings), semitones=semitones)
    return notes[stays].replace(start=start, end=end, pitch=pitch[stays], events=events)


def _semitones_high(finding: Finding, program: np.ndarray) -> np.ndarray:
    applies = np.isin(program, BASS_PROGRAMS) | (finding.subject != "bass")
    return round(finding.amount) * applies * (finding.kind == "transposed")


def corrected_audio(samples: np.ndarray, findings: Sequence[Finding]) -> np.ndarray:
    """Returns the samples at the speed of their labels, if it is they that are at fault."""
    for finding in findings:
        if finding.subject == "audio":
            return soxr.resample(samples, SAMPLE_RATE / finding.amount, SAMPLE_RATE)
    return samples

"""Draws labels over some seconds of a spectrogram, for the report's page."""

import base64
import io

import numpy as np

from mt3_events.curation.labels.findings import Picture
from mt3_events.curation.labels.onset_evidence import drum_registers
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE, LOWEST_PITCH, NUM_BANDS
from mt3_events.notes.columns import Notes

SECONDS = 6
# A unit of the drawing is a frame wide and a band high.
WIDTH = SECONDS * FRAME_RATE
HEIGHT = NUM_BANDS
_MOST_NOTES = 300
_DARKEST_LEVEL = 4.0
_PITCH_OF_DRUMS = np.array([38, 66, 108])  # Where each register's hits are drawn.
_DRUM_HEIGHT = 8


def draw(levels: np.ndarray, middle: float, before: Notes, after: Notes | None) -> Picture:
    """Draws the seconds around `middle`.

    Args:
        levels: The result of `evidence.compressed`.
        middle: A time in the audio.
        before: The labels as they are given.
        after: The same where they are heard, if they can be corrected.
    """
    from PIL import Image

    first = max(min(round(middle * FRAME_RATE) - WIDTH // 2, len(levels) - WIDTH), 0)
    excerpt = levels[first : first + WIDTH]
    excerpt = np.pad(excerpt, ((0, WIDTH - len(excerpt)), (0, 0)))
    greys = 255 * (1 - np.minimum(excerpt.T[::-1] / _DARKEST_LEVEL, 1) ** 1.5)
    jpeg = io.BytesIO()
    Image.fromarray(greys.astype(np.uint8)).save(jpeg, "JPEG", quality=70)

    first_second = first / FRAME_RATE
    return Picture(
        first_second,
        base64.b64encode(jpeg.getvalue()).decode(),
        before=_path(before, first_second),
        after="" if after is None else _path(after, first_second),
    )


def _path(notes: Notes, first_second: float) -> str:
    """Returns a tick at each onset, with a line along a pitched note's fundamental."""
    notes = notes[(notes.end > first_second) & (notes.start < first_second + SECONDS)][:_MOST_NOTES]
    pitch = np.where(notes.is_drum, _PITCH_OF_DRUMS[drum_registers(notes.pitch)], notes.pitch)
    x = (notes.start - first_second) * FRAME_RATE + 0.5
    y = HEIGHT - 0.5 - (pitch - LOWEST_PITCH)
    widths = np.where(notes.is_drum, 0, (notes.end - notes.start) * FRAME_RATE)
    heights = np.where(notes.is_drum, _DRUM_HEIGHT, 2)
    return "".join(
        f"M{left:.1f} {middle - height / 2}v{height}m0 {-height // 2}h{width:.0f}"
        for left, middle, width, height in zip(x, y, widths, heights, strict=True)
    )

"""Draws an alignment: the way through the score, and its weakest notes over their sound."""

import pathlib

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mt3_events.curation.aligning.aligned_score import AlignedScore
from mt3_events.curation.aligning.features import Heard
from mt3_events.curation.aligning.passages import LEAST_CONFIDENCE, SURE
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE, LOWEST_PITCH, NUM_BANDS
from mt3_events.inspection import picture
from mt3_events.notes.timing import SAMPLE_RATE

_SECONDS_SHOWN = 10
_COLOURS = {"sure": "#1b6b50", "kept": "#7cc4a6", "left out": "#c8401e"}


def draw_alignment(
    path: pathlib.Path, samples: np.ndarray, aligned: AlignedScore, title: str
) -> None:
    """Writes the picture, in the format of the path's suffix."""
    figure = Figure(figsize=(11, 8), dpi=100, layout="constrained")
    above, below = figure.subplots(2)
    seconds = len(samples) / SAMPLE_RATE
    _draw_path(above, aligned)
    above.set(xlim=(0, seconds), xlabel="Seconds of the audio", ylabel="Seconds of the score")
    above.set_title(title, parse_math=False)

    kept = [passage for passage in aligned.passages if passage.confidence >= LEAST_CONFIDENCE]
    weakest = min(kept, key=lambda passage: passage.confidence)
    first = max(min(weakest.start - 1, seconds - _SECONDS_SHOWN), 0)
    _draw_notes(below, samples, aligned, first)
    below.set_title(
        f"The weakest passage that is kept, {weakest.start:.1f} to {weakest.end:.1f} s, "
        f"with a confidence of {weakest.confidence:.2f}"
    )
    picture.save(figure, path)


def _draw_path(axes: Axes, aligned: AlignedScore) -> None:
    lines: dict[str, Artist] = {}
    for start, end, score_start, score_end, confidence in aligned.passages:
        kind = (
            "sure"
            if confidence >= SURE
            else "kept"
            if confidence >= LEAST_CONFIDENCE
            else "left out"
        )
        (lines[kind],) = axes.plot([start, end], [score_start, score_end], _COLOURS[kind], lw=3)
    for first, stop in aligned.unaligned:
        lines["no labels"] = axes.axvspan(first, stop, color=_COLOURS["left out"], alpha=0.12, lw=0)
    axes.legend(lines.values(), lines.keys(), loc="upper left", frameon=False)


def _draw_notes(axes: Axes, samples: np.ndarray, aligned: AlignedScore, first: float) -> None:
    levels = Heard.of(samples[int(first * SAMPLE_RATE) :][: _SECONDS_SHOWN * SAMPLE_RATE]).levels
    times = first + (np.array([0, len(levels)]) - 0.5) / FRAME_RATE
    pitches = np.array([0, NUM_BANDS]) + LOWEST_PITCH - 0.5
    axes.imshow(levels.T**2, "Greys", origin="lower", aspect="auto", extent=(*times, *pitches))
    notes = aligned.notes[(aligned.notes.end > times[0]) & (aligned.notes.start < times[1])]
    notes = notes[~notes.is_drum]
    axes.hlines(notes.pitch, notes.start, notes.end, color="#00a0ff", linewidth=1)
    axes.vlines(notes.start, notes.pitch - 1, notes.pitch + 1, color="#00a0ff", linewidth=1.5)
    axes.set(xlim=times, ylim=pitches, xlabel="Seconds of the audio", ylabel="MIDI pitch")

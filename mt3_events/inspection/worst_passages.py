"""Finds the passages of a test set with most errors, and draws and plays them."""

import base64
import heapq
import io
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import soundfile
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mt3_events.corpora.synthetic import synthesise
from mt3_events.curation.labels.onset_evidence import compressed
from mt3_events.curation.labels.semitone_spectrogram import LOWEST_PITCH, NUM_BANDS, semitones
from mt3_events.metrics.errors.kinds import KINDS, RIGHT, Verdicts
from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import SAMPLE_RATE

SECONDS = 5
_MOST_OF_A_PIECE = 2
_SHORTEST_BAR = 0.08
_COLOURS = dict(
    zip(
        KINDS,
        [
            *("#1a9850", "#8c6d31", "#00b7c7", "#006d77", "#ff8c00", "#e7298a", "#b8a000"),
            *("#ff8c00", "#7b3294", "#7b3294", "#e41a1c", "#1f5fff"),
        ],
        strict=True,
    )
)


class Passage(NamedTuple):
    """Some seconds of a piece. Each side is its notes there, and their kinds."""

    num_errors: int
    piece: str
    start: float
    sides: dict[str, tuple[Notes, np.ndarray]]
    read_audio: Callable[[], np.ndarray | None]


class WorstPassages:
    """Keeps so many passages, at most two of them from one piece."""

    def __init__(self, count: int) -> None:
        self._count = count
        self.passages: list[Passage] = []

    def add(
        self, piece: str, verdicts: Verdicts, read_audio: Callable[[], np.ndarray | None]
    ) -> None:
        """Looks at a piece."""
        counts = np.bincount((verdicts.error_times() // SECONDS).astype(int))
        for number in np.argsort(-counts, kind="stable")[:_MOST_OF_A_PIECE]:
            start = float(number * SECONDS)
            sides = {
                "Reference": _within(verdicts.reference, verdicts.reference_kinds, start),
                "Estimate": _within(verdicts.estimate, verdicts.estimate_kinds, start),
            }
            if counts[number]:
                self.passages.append(Passage(int(counts[number]), piece, start, sides, read_audio))
        self.passages = heapq.nlargest(self._count, self.passages, key=lambda each: each.num_errors)


def figure_and_sounds(passage: Passage) -> tuple[Figure, dict[str, str]]:
    """Returns a passage's picture, and by their titles its sounds as MP3 in base 64."""
    whole = passage.read_audio()
    sounds = {}
    levels = None
    if whole is not None:
        sounds["Recording"] = _fitted(whole[int(passage.start * SAMPLE_RATE) :])
        levels = compressed(semitones(sounds["Recording"]).magnitudes)

    figure = Figure(figsize=(12, 4), dpi=100, layout="constrained")
    pitches = np.concatenate([notes.pitch for notes, _ in passage.sides.values()])
    all_axes = figure.subplots(1, 2, sharey=True)
    for axes, (title, (notes, kinds)) in zip(all_axes, passage.sides.items(), strict=True):
        times = (passage.start, passage.start + SECONDS)
        if levels is not None:
            extent = (*times, LOWEST_PITCH - 0.5, LOWEST_PITCH + NUM_BANDS - 0.5)
            axes.imshow(
                levels.T**2, "Greys", origin="lower", aspect="auto", extent=extent, alpha=0.7
            )
        _draw_notes(axes, notes, kinds)
        axes.set(
            title=title, xlim=times, ylim=(pitches.min() - 3, pitches.max() + 3), xlabel="Seconds"
        )
        start, end = (
            np.clip(each - passage.start, 0, SECONDS) for each in (notes.start, notes.end)
        )
        heard = notes.replace(start=start, end=np.maximum(end, start + 0.15))
        sounds[title] = _fitted(synthesise(heard, SAMPLE_RATE))
    all_axes[0].set_ylabel("MIDI pitch; a cross is a drum")
    return figure, {title: _as_mp3(samples) for title, samples in sounds.items()}


def _within(notes: Notes, kinds: np.ndarray, start: float) -> tuple[Notes, np.ndarray]:
    is_shown = (notes.end >= start) & (notes.start < start + SECONDS)
    return notes[is_shown], kinds[is_shown]


def _draw_notes(axes: Axes, notes: Notes, kinds: np.ndarray) -> None:
    keys = []
    for kind in np.unique(kinds):
        own = notes[kinds == kind]
        colour = _COLOURS[KINDS[kind]]
        width = 1.5 if kind == RIGHT else 3
        pitched, drums = own[~own.is_drum], own[own.is_drum]
        ends = np.maximum(pitched.end, pitched.start + _SHORTEST_BAR)
        axes.hlines(pitched.pitch, pitched.start, ends, colour, linewidth=width)
        axes.vlines(
            pitched.start, pitched.pitch - 0.8, pitched.pitch + 0.8, colour, linewidth=width
        )
        axes.plot(drums.start, drums.pitch, "x", color=colour, markersize=6)
        keys.append(Line2D([], [], color=colour, linewidth=3, label=KINDS[kind]))
    if keys:
        style = {"frameon": False, "fontsize": "small", "ncols": 5}
        axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, -0.16), **style)


def _fitted(samples: np.ndarray) -> np.ndarray:
    fitted = np.zeros(SECONDS * SAMPLE_RATE, np.float32)
    fitted[: len(samples)] = samples[: len(fitted)]
    return fitted


def _as_mp3(samples: np.ndarray) -> str:
    content = io.BytesIO()
    soundfile.write(
        content, 0.7 * samples / (np.abs(samples).max() + 1e-6), SAMPLE_RATE, format="MP3"
    )
    return base64.b64encode(content.getvalue()).decode()

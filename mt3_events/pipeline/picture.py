"""Draws a spectrogram above a piano roll, on one time axis."""

import os

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mt3_events.notes.columns import Notes
from mt3_events.notes.timing import FRAMES_PER_SECOND

_COLOURS = matplotlib.colormaps["tab10"]


def draw_example(
    path: str | os.PathLike[str],
    logmel: np.ndarray,
    notes: Notes,
    title: str,
    start: float,
    bin_hertz: np.ndarray,
    window_seconds: float,
) -> None:
    """Writes the picture.

    Args:
        path: Its suffix sets the format.
        logmel: [frames, bins].
        notes: On the same clock as `start`.
        title: Plain text.
        start: The time of the first frame.
        bin_hertz: The centre of each bin.
        window_seconds: A frame looks this far ahead, and is drawn at its window's centre.
    """
    figure = Figure(figsize=(11, 7), dpi=100, layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    stop = start + len(logmel) / FRAMES_PER_SECOND
    lead = window_seconds / 2 - 0.5 / FRAMES_PER_SECOND
    top = float(logmel.max())
    above.imshow(
        logmel.T,
        origin="lower",
        aspect="auto",
        cmap="magma",
        vmin=top - 7,
        vmax=top,
        extent=(start + lead, stop + lead, -0.5, logmel.shape[1] - 0.5),
    )
    hertz = [100, 250, 500, 1000, 2000, 4000]
    above.set_yticks(np.interp(hertz, bin_hertz, np.arange(len(bin_hertz))), map(str, hertz))
    above.set(ylabel="Inputs: log-mel (Hz)", facecolor="black")
    above.set_title(title, parse_math=False)
    _draw_roll(below, notes)
    below.set(xlim=(start, stop), xlabel="Seconds", ylabel="Targets: MIDI pitch")
    figure.savefig(path)


def _draw_roll(axes: Axes, notes: Notes) -> None:
    programs = np.unique(notes.program[~notes.is_drum])
    # Later bars are thinner, so that one instrument does not hide another that it doubles.
    heights = np.linspace(1, 0.4, len(programs))
    for index, program in enumerate(programs):
        part = notes[~notes.is_drum & (notes.program == program)]
        style = {"color": _COLOURS(index % 10), "alpha": 0.8, "label": f"program {program}"}
        axes.barh(part.pitch, part.end - part.start, heights[index], part.start, **style)  # type: ignore[arg-type]
        axes.vlines(part.start, part.pitch - 0.45, part.pitch + 0.45, color="black", linewidth=1)
    if drums := notes[notes.is_drum]:
        axes.plot(drums.start, drums.pitch, "kx", label="drums")
    if notes:
        axes.set_ylim(notes.pitch.min() - 3, notes.pitch.max() + 3)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="x", alpha=0.3)

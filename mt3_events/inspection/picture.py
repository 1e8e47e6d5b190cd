"""Draws a spectrogram above a piano roll, on one time axis."""

import io
import os
import pathlib

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mt3_events.audio import mel_filters
from mt3_events.base.errors import InputError
from mt3_events.files import atomic
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import Events

_PROGRAM_COLOURS = matplotlib.colormaps["tab10"]
# The colours span this much of the natural logarithm below the peak: about 60 dB.
_LOG_RANGE = 7
_TICK_HERTZ = (100, 250, 500, 1000, 2000, 4000)
# In semitones: how far an onset's mark reaches up and down, and the room above and below the notes.
_ONSET_REACH = 0.45
_PITCH_MARGIN = 3
_MOST_NAMED_EVENTS = 24

_SUFFIXES = (".png", ".jpg", ".pdf", ".svg")


def draw_example(
    path: str | os.PathLike[str],
    logmel: np.ndarray,
    notes: Notes,
    title: str,
    start: float,
    config: mel_filters.SpectrogramConfig,
) -> None:
    """Writes a picture of an example's inputs above its notes.

    Args:
        path: The file, whose suffix sets the format.
        logmel: The inputs, [frames, bins].
        notes: The notes, on the same clock as `start`.
        title: Plain text to stand above the picture.
        start: The time of the first frame, in seconds.
        config: The rate of the frames, and their bins.
    """
    figure = Figure(figsize=(11, 7), dpi=100, layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    stop = start + len(logmel) / config.frames_per_second
    # A frame looks a window ahead, and is drawn at that window's centre.
    delay = (mel_filters.FFT_SIZE - config.hop_width) / 2 / config.sample_rate
    _draw_spectrogram(above, logmel, start + delay, stop + delay, mel_filters.bin_hertz(config))
    above.set_title(title, parse_math=False)
    _draw_piano_roll(below, notes)
    _draw_events(below, notes.events)
    below.set(xlim=(start, stop), xlabel="Seconds", ylabel="Targets: MIDI pitch")
    save(figure, pathlib.Path(path))


def check_path(path: pathlib.Path, flag: str) -> None:
    """Raises InputError unless a picture of this format can go into an existing folder."""
    if path.suffix.lower() not in _SUFFIXES or not path.parent.is_dir():
        raise InputError(f"{flag} {path}: expected a {'/'.join(_SUFFIXES)} in an existing folder")


def save(figure: Figure, path: pathlib.Path) -> None:
    """Writes the figure, and keeps an earlier file if that fails."""
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix.lower().removeprefix("."))
    atomic.write_bytes(path, content.getvalue())


def _draw_spectrogram(
    axes: Axes, logmel: np.ndarray, start: float, stop: float, bin_hertz: np.ndarray
) -> None:
    """Draws the frames between two times, with the bins labelled in hertz."""
    peak = float(logmel.max())
    num_bins = logmel.shape[1]
    axes.imshow(
        logmel.T,
        origin="lower",
        aspect="auto",
        cmap="magma",
        vmin=peak - _LOG_RANGE,
        vmax=peak,
        extent=(start, stop, -0.5, num_bins - 0.5),
    )
    tick_bins = np.interp(_TICK_HERTZ, bin_hertz, np.arange(len(bin_hertz)))
    axes.set_yticks(tick_bins, [str(hertz) for hertz in _TICK_HERTZ])
    axes.set(ylabel="Inputs: log-mel (Hz)", facecolor="black")


def _draw_events(axes: Axes, events: Events) -> None:
    """Marks each event with a line, and names it unless there are many."""
    place = axes.get_xaxis_transform()
    axes.vlines(events.time, 0, 1, transform=place, color="grey", linestyle=":", linewidth=1)
    if len(events) <= _MOST_NAMED_EVENTS:
        for time, name, value in zip(events.time, events.type, events.value, strict=True):
            style = {"rotation": 90, "va": "top", "fontsize": "small", "parse_math": False}
            axes.text(time, 0.99, f"{name} {value:g}", style, transform=place)


def _draw_piano_roll(axes: Axes, notes: Notes) -> None:
    """Draws a bar for each pitched note, in its program's colour, and a cross for each drum hit."""
    pitched = notes[~notes.is_drum]
    drums = notes[notes.is_drum]
    programs = np.unique(pitched.program)
    # Later bars are thinner, so that one instrument does not hide another that it doubles.
    bar_heights = np.linspace(1, 0.4, len(programs))
    for index, program in enumerate(programs):
        part = pitched[pitched.program == program]
        axes.barh(
            part.pitch,
            width=part.end - part.start,
            height=bar_heights[index],
            left=part.start,
            color=_PROGRAM_COLOURS(index % _PROGRAM_COLOURS.N),
            alpha=0.8,
            label=f"program {program}",
        )
        bottoms = part.pitch - _ONSET_REACH
        tops = part.pitch + _ONSET_REACH
        axes.vlines(part.start, bottoms, tops, color="black", linewidth=1)
    if drums:
        axes.plot(drums.start, drums.pitch, "kx", label="drums")
    if notes:
        axes.set_ylim(notes.pitch.min() - _PITCH_MARGIN, notes.pitch.max() + _PITCH_MARGIN)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="x", alpha=0.3)

"""Draws a piece's reference above its estimate, with the notes that do not match in colour."""

import pathlib

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from mt3_events.inspection import picture
from mt3_events.metrics.note_matching import match
from mt3_events.notes.columns import Notes

_SECONDS_SHOWN = 15
_MATCHED = "0.6"
_MISSED = "tab:red"
_EXTRA = "tab:blue"
_SHORTEST_BAR_SECONDS = 0.03
_PITCH_MARGIN = 2


def draw_piece(
    path: pathlib.Path, piece: str, reference: Notes, estimate: Notes, start: float | None = None
) -> None:
    """Writes a picture of 15 seconds of a piece: from `start`, or else those with most errors."""
    is_found, is_right = _matched(reference, estimate)
    if start is None:
        errors = np.sort(np.append(reference.start[~is_found], estimate.start[~is_right]))
        start = _worst_start(errors, max(reference.duration, estimate.duration))
    stop = min(start + _SECONDS_SHOWN, max(reference.duration, estimate.duration, start + 1))

    figure = Figure(figsize=(12, 7), dpi=100, layout="constrained")
    above, below = figure.subplots(2, sharex=True, sharey=True)
    pitches = []
    sides = [
        (above, "Reference", reference, is_found, _MISSED, "missed"),
        (below, "Estimate", estimate, is_right, _EXTRA, "extra"),
    ]
    for axes, title, notes, is_matched, colour, fault in sides:
        is_shown = (notes.end >= start) & (notes.start <= stop)
        _draw_notes(axes, notes[is_shown & is_matched], _MATCHED)
        _draw_notes(axes, notes[is_shown & ~is_matched], colour)
        pitches += notes.pitch[is_shown].tolist()
        num_faults = np.count_nonzero(~is_matched)
        keys = [
            Patch(color=_MATCHED, label="onset matched"),
            Patch(color=colour, label=f"{fault}: {num_faults} of\n{len(notes)} in the piece"),
        ]
        axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.set_ylabel(f"{title}: MIDI pitch")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="x", alpha=0.3)
    above.set_title(piece, parse_math=False)
    below.set(xlim=(start, stop), xlabel="Seconds. A cross is a drum hit")
    if pitches:
        below.set_ylim(min(pitches) - _PITCH_MARGIN, max(pitches) + _PITCH_MARGIN)
    picture.save(figure, path)


def _matched(reference: Notes, estimate: Notes) -> tuple[np.ndarray, np.ndarray]:
    """Marks the notes of each side whose pitch and onset the other has too."""
    is_found = np.zeros(len(reference), bool)
    is_right = np.zeros(len(estimate), bool)
    for drums in (False, True):
        of_reference = np.flatnonzero(reference.is_drum == drums)
        of_estimate = np.flatnonzero(estimate.is_drum == drums)
        pairs = match(reference[of_reference], estimate[of_estimate], offsets=False)
        is_found[of_reference[pairs[:, 0]]] = True
        is_right[of_estimate[pairs[:, 1]]] = True
    return is_found, is_right


def _worst_start(errors: np.ndarray, duration: float) -> float:
    """Returns the whole second from which the shown span holds most of these sorted times."""
    starts = np.arange(int(max(duration - _SECONDS_SHOWN, 0)) + 1)
    counts = errors.searchsorted(starts + _SECONDS_SHOWN) - errors.searchsorted(starts)
    return float(counts.argmax())


def _draw_notes(axes: Axes, notes: Notes, colour: str) -> None:
    pitched = notes[~notes.is_drum]
    drums = notes[notes.is_drum]
    widths = np.maximum(pitched.end - pitched.start, _SHORTEST_BAR_SECONDS)
    axes.barh(pitched.pitch, widths, 0.8, pitched.start, color=colour, alpha=0.8)
    axes.vlines(pitched.start, pitched.pitch - 0.4, pitched.pitch + 0.4, "black", linewidth=0.8)
    axes.plot(drums.start, drums.pitch, "x", color=colour, markersize=5)

"""Draws the passage that a piece shares with another, as SVG paths for the report's page."""

import dataclasses

import numpy as np

from mt3_events.base import spans
from mt3_events.curation.copies.chord_tokens import Chords
from mt3_events.curation.copies.pairs import PairSide
from mt3_events.notes.columns import Notes

WIDTH = 600
HEIGHT = 180
BAR_HEIGHT = 8
_NARROWEST_BOX = 2.5
_FEWEST_ROWS = 24
_MOST_CHORDS = 48
_MOST_SECONDS = 10
_MOST_NOTES = 1500
_CHORD_SECONDS = 0.03  # The notes of a chord can start this long after its first.


@dataclasses.dataclass(frozen=True)
class Drawing:
    """A bar for the whole piece, and a piano roll from `first_second` to `last_second`."""

    first_second: float
    last_second: float
    shared_spans: str
    shared_notes: str
    other_notes: str


@dataclasses.dataclass(frozen=True)
class _Excerpt:
    """The times to show, which notes are shared, and all [spans, 2] seconds that are."""

    first: float
    stop: float
    is_shared: np.ndarray
    shared_seconds: np.ndarray


def draw(notes: Notes, side: PairSide) -> Drawing:
    """Draws one piece of a pair."""
    if not notes:  # It is paired by its recording.
        return Drawing(0, 0, "", "", "")
    excerpt = _passage(notes, side, *side.passage) if side.passage else _opening(notes, side)
    left, right = excerpt.shared_seconds.T / max(notes.duration, 1e-3) * WIDTH
    bar = _boxes(left, np.zeros(len(left)), right - left, BAR_HEIGHT)

    # Where there are too many notes, the shared ones are those that stay.
    shown = np.flatnonzero((notes.start >= excerpt.first) & (notes.start < excerpt.stop))
    shown = shown[np.argsort(excerpt.is_shared[shown], kind="stable")][-_MOST_NOTES:]
    notes = notes[shown]
    is_shared = excerpt.is_shared[shown]

    top_pitch = notes.pitch.max() + 2
    row_height = HEIGHT / max(top_pitch - notes.pitch.min() + 2, _FEWEST_ROWS)
    pixels_a_second = WIDTH / (excerpt.stop - excerpt.first)
    x = (notes.start - excerpt.first) * pixels_a_second
    y = (top_pitch - notes.pitch) * row_height
    width = np.where(notes.is_drum, 0, notes.end - notes.start) * pixels_a_second - 1
    return Drawing(
        excerpt.first,
        excerpt.stop,
        shared_spans=bar,
        shared_notes=_boxes(x[is_shared], y[is_shared], width[is_shared], row_height),
        other_notes=_boxes(x[~is_shared], y[~is_shared], width[~is_shared], row_height),
    )


def _passage(notes: Notes, side: PairSide, first_chord: int, stop_chord: int) -> _Excerpt:
    """Returns the start of the longest passage that both pieces have."""
    chords = Chords.of(notes)
    shown_chords = np.array([[first_chord, min(stop_chord, first_chord + _MOST_CHORDS)]])
    ((first, last),) = chords.times(shown_chords)
    in_all_tracks = first_chord >= chords.joint
    in_voice = (notes.track == chords.voice[first_chord]) | in_all_tracks
    is_shared = in_voice & ~notes.is_drum & (notes.start < last + _CHORD_SECONDS)
    margin = (last - first) / 20
    return _Excerpt(first, last + margin, is_shared, spans.union(*chords.times(side.covered).T))


def _opening(notes: Notes, side: PairSide) -> _Excerpt:
    """Returns the first seconds of the shared sound, or of a piece that is shared whole."""
    shared = side.heard if len(side.heard) else np.array([[0, notes.duration + 1]])
    first = notes.start[notes.start >= min(shared[0, 0], notes.start.max())].min()
    stop = max(min(first + _MOST_SECONDS, notes.duration), first + 1)
    return _Excerpt(first, stop, spans.contain(shared, notes.start), shared.clip(0, notes.duration))


def _boxes(x: np.ndarray, y: np.ndarray, widths: np.ndarray, height: float) -> str:
    """Returns one path of rectangles."""
    boxes = zip(x, y, np.maximum(widths, _NARROWEST_BOX), strict=True)
    return "".join(
        f"M{left:.1f} {top:.1f}h{width:.1f}v{height:.1f}h-{width:.1f}z"
        for left, top, width in boxes
    )

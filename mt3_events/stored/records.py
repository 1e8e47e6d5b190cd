"""The stored format: a piece as records of at most 16 seconds, each complete in itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mt3_events.base import spans
from mt3_events.curation.pieces import Piece
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.overlaps import next_onsets, voice_keys
from mt3_events.notes.timing import FRAME_SAMPLES, FRAMES_PER_SECOND

MAX_FRAMES = 2000
# Notes this far before a record can round into its first step, on a grid of one step a second.
_MARGIN_SECONDS = 1.5
FRAME_BYTES = FRAME_SAMPLES * 2
NOTE_BYTES = len(COLUMNS) * 8


def split_piece(piece: Piece, index: int) -> Iterator[dict[str, Any]]:
    """Yields records of nearly equal length, so that each is as good a source of windows."""
    bounds = np.concatenate(
        [_cut(*span) for span in spans.complement(piece.masked, piece.num_frames)]
    )
    notes = piece.notes[np.argsort(piece.notes.start, kind="stable")]
    table = notes.to_array()
    note_edges = np.searchsorted(notes.start, bounds / FRAMES_PER_SECOND)
    replaced_at = next_onsets(notes, notes.track.astype(np.int64) << 16 | voice_keys(notes))
    for (first, stop), (own, later) in zip(bounds, note_edges, strict=True):
        audio, *stems = (_frames(signal, first, stop) for signal in (piece.audio, *piece.stems))
        horizon = first / FRAMES_PER_SECOND - _MARGIN_SECONDS
        carried = _carried(notes, np.flatnonzero(replaced_at[:own] >= horizon), horizon)
        yield {
            "piece_id": piece.id,
            "piece_index": index,
            "piece_frames": piece.num_frames,
            "piece_records": len(bounds),
            "first_frame": first,
            "num_frames": stop - first,
            "audio": audio,
            "audio_scale": piece.audio_scale,
            "notes": np.concatenate([table[carried], table[own:later]]),
            "carried_notes": len(carried),
            "stems": np.concatenate([audio[:0], *stems]),
        }


def _frames(signal: np.ndarray, first: int, stop: int) -> np.ndarray:
    samples = signal[first * FRAME_SAMPLES : stop * FRAME_SAMPLES]
    return np.pad(samples, (0, -len(samples) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)


def _cut(first: int, stop: int) -> np.ndarray:
    count = -((first - stop) // MAX_FRAMES)
    edges = first + np.arange(count + 1) * (stop - first) // count
    return np.stack([edges[:-1], edges[1:]], axis=1)


def _carried(notes: Notes, latest: np.ndarray, horizon: float) -> np.ndarray:
    """Keeps those of the latest earlier notes whose pitch still sounds at the horizon.

    A note that has ended matters too, since under some grouping it ended a longer one of its pitch.
    """
    sounding = notes.pitch[latest[notes.end[latest] >= horizon]]
    return latest[np.isin(notes.pitch[latest], sounding)]

"""The stored format: a piece as records of at most 16 seconds, each complete in itself.

TFDS's features and the graph's parser are both made from `FIELDS`.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mt3_events.base import spans
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.overlaps import next_onsets, voice_keys
from mt3_events.notes.timing import FRAME_SAMPLES, FRAMES_PER_SECOND
from mt3_events.stored.pieces import Piece

MAX_FRAMES = 2000
FRAME_BYTES = FRAME_SAMPLES * np.dtype(np.int16).itemsize
NOTE_BYTES = len(COLUMNS) * np.dtype(np.float64).itemsize
# Notes this far before a record can round into its first step, on a grid of one step a second.
_MARGIN_SECONDS = 1.5


class Field(NamedTuple):
    """A feature of a record. One with a `row_size` is an array of rows, stored as its bytes."""

    dtype: type
    doc: str
    row_size: int | None = None


FIELDS = {
    "piece_id": Field(str, "The piece's name."),
    "piece_index": Field(np.int64, "The piece's number within its split."),
    "piece_frames": Field(np.int64, "The piece's length in frames."),
    "piece_records": Field(np.int64, "The number of the piece's records."),
    "first_frame": Field(np.int64, "The frame of the piece at which this record starts."),
    "num_frames": Field(np.int64, "Its length. Masked spans lie between records."),
    "audio": Field(np.int16, "Frames of 16 kHz mono samples.", FRAME_SAMPLES),
    "audio_scale": Field(np.float32, "Multiplies the samples."),
    "notes": Field(np.float64, f"Rows of {', '.join(COLUMNS)}.", len(COLUMNS)),
    "carried_notes": Field(np.int64, "How many of the first notes began in earlier records."),
    "stems": Field(np.int16, "The audio of track 0, 1 and so on.", FRAME_SAMPLES),
}


def split_piece(piece: Piece, index: int) -> Iterator[dict[str, Any]]:
    """Yields the records of the piece that is number `index` in its split."""
    unmasked = spans.complement(piece.masked, piece.num_frames)
    bounds = [bound for first, stop in unmasked for bound in _even_parts(first, stop)]
    notes = piece.notes[np.argsort(piece.notes.start, kind="stable")]
    note_rows = notes.to_array()
    # When each note's track strikes its pitch and program again. The voice key fits 16 bits.
    struck_again = next_onsets(notes, notes.track.astype(np.int64) << 16 | voice_keys(notes))

    for first, stop in bounds:
        first_own, first_later = np.searchsorted(
            notes.start, [first / FRAMES_PER_SECOND, stop / FRAMES_PER_SECOND]
        )
        carried = _carried_notes(notes, struck_again[:first_own], first)
        audio = _frames(piece.audio, first, stop)
        stems = [_frames(stem, first, stop) for stem in piece.stems]
        yield {
            "piece_id": piece.id,
            "piece_index": index,
            "piece_frames": piece.num_frames,
            "piece_records": len(bounds),
            "first_frame": first,
            "num_frames": stop - first,
            "audio": audio,
            "audio_scale": piece.audio_scale,
            "notes": np.concatenate([note_rows[carried], note_rows[first_own:first_later]]),
            "carried_notes": len(carried),
            "stems": np.concatenate(stems) if stems else audio[:0],
        }


def _even_parts(first: int, stop: int) -> Iterator[tuple[int, int]]:
    """Cuts frames into nearly equal parts, so that each is as good a source of windows."""
    count = math.ceil((stop - first) / MAX_FRAMES)
    edges = first + np.arange(count + 1) * (stop - first) // count
    return itertools.pairwise(edges.tolist())


def _frames(signal: np.ndarray, first: int, stop: int) -> np.ndarray:
    """Returns [frames, FRAME_SAMPLES], with the piece's last frame filled up with zeros."""
    samples = signal[first * FRAME_SAMPLES : stop * FRAME_SAMPLES]
    if missing := -len(samples) % FRAME_SAMPLES:
        samples = np.concatenate([samples, np.zeros(missing, samples.dtype)])
    return samples.reshape(-1, FRAME_SAMPLES)


def _carried_notes(notes: Notes, struck_again: np.ndarray, first_frame: int) -> np.ndarray:
    """Returns the earlier notes that a record needs to know what sounds at its start.

    A long note may be cut short by a later one of its pitch, which a grouping of programs can put
    in the same voice. So for each pitch that still sounds, every voice's latest note is carried,
    even one that has ended.

    Args:
        notes: The piece's notes, by onset.
        struck_again: For each note before the record, when its voice next starts a note.
        first_frame: The record's first frame.
    """
    horizon = first_frame / FRAMES_PER_SECOND - _MARGIN_SECONDS
    latest = np.flatnonzero(struck_again >= horizon)
    sounding_pitches = notes.pitch[latest[notes.end[latest] >= horizon]]
    return latest[np.isin(notes.pitch[latest], sounding_pitches)]

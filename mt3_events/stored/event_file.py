"""`events.bin`: each piece's timed events, as rows of numbers. Its index entry has their words."""

import functools
from collections.abc import Collection, Mapping
from typing import Any

import google_crc32c
import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.notes.events import NO_EVENTS, Events
from mt3_events.stored import file_access

FILE = "events.bin"
_ROW = np.dtype(
    [
        *[("time", "<f8"), ("value", "<f8"), ("text", "<u4"), ("track", "<i4")],
        *[("type", "<u2"), ("program", "i1"), ("semitones", "i1")],
    ]
)
_PIECES_IN_MEMORY = 64


def to_bytes(events: Events, offset: int) -> tuple[bytes, dict[str, Any]]:
    """Returns the rows, and the entry by which they are read from this offset of the file."""
    rows = np.zeros(len(events), _ROW)
    types, rows["type"] = np.unique(events.type, return_inverse=True)
    texts, rows["text"] = np.unique(events.text, return_inverse=True)
    for name in ("time", "value", "track", "program", "semitones"):
        rows[name] = getattr(events, name)
    data = rows.tobytes()
    place = [offset, len(data), google_crc32c.value(data)]
    return data, {"place": place, "types": types.tolist(), "texts": texts.tolist()}


def read(file: str, entry: Mapping[str, Any] | None) -> Events:
    """Returns all of a piece's events."""
    return _as_events(_rows(file, *entry["place"]), entry) if entry else NO_EVENTS


def read_window(
    file: str, entry: Mapping[str, Any] | None, types: Collection[str], start: float, stop: float
) -> Events:
    """Returns the events of some types in a span, after the last earlier one of each track."""
    wanted = (
        [number for number, name in enumerate(entry["types"]) if name in types] if entry else []
    )
    if not entry or not wanted:
        return NO_EVENTS
    rows, times, earlier = _of_types(file, *entry["place"], tuple(wanted))
    first, last = times.searchsorted([start, stop])
    lasts = [kind[kind.searchsorted(first) - 1] for kind in earlier if kind[0] < first]
    return _as_events(np.concatenate([rows[sorted(lasts)], rows[first:last]]), entry)


@functools.lru_cache(_PIECES_IN_MEMORY)
def _of_types(
    file: str, offset: int, size: int, checksum: int, types: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Returns some types' rows, their times, and the numbers of those of each type and track."""
    rows = _rows(file, offset, size, checksum)
    rows = rows[np.isin(rows["type"], types)]
    kinds = rows["track"].astype(np.int64) << 16 | rows["type"]
    return rows, rows["time"].copy(), [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]


def _rows(file: str, offset: int, size: int, checksum: int) -> np.ndarray:
    try:
        with file_access.open_file(file) as opened:
            data = file_access.read_part(opened, offset, size)
    except (OSError, ValueError):
        data = b""
    if google_crc32c.value(data) != checksum:
        raise InputError(f"{file} is missing or damaged; build the dataset again")
    return np.frombuffer(data, _ROW)


def _as_events(rows: np.ndarray, entry: Mapping[str, Any]) -> Events:
    columns = {name: rows[name] for name in ("time", "value", "track", "program", "semitones")}
    return Events(
        type=np.array(entry["types"])[rows["type"]],
        text=np.array(entry["texts"])[rows["text"]],
        **columns,
    )

"""The tables of note encodings and program groupings."""

import dataclasses
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from mt3_events.errors import InputError

_Row = TypeVar("_Row")

# A note of no length is given this one, so that its note-on sorts before its note-off.
MIN_SECONDS = 1e-9


@dataclasses.dataclass(frozen=True)
class Encoding:
    """What the tokens say. Without offsets they hold no velocities, programs or drums either."""

    offsets: bool
    ties: bool


@dataclasses.dataclass(frozen=True)
class Grouping:
    """The program that stands for each of the 128, and whether tokens name it."""

    programs: np.ndarray
    written: bool = True


ENCODINGS = {
    "onsets": Encoding(offsets=False, ties=False),
    "notes": Encoding(offsets=True, ties=False),
    "notes_ties": Encoding(offsets=True, ties=True),
}

GROUPINGS = {
    "flat": Grouping(np.zeros(128, np.int32), written=False),
    "midi_class": Grouping(np.arange(128, dtype=np.int32) // 8 * 8),
    "full": Grouping(np.arange(128, dtype=np.int32)),
}


def get_encoding(name: str) -> Encoding:
    return _row(ENCODINGS, name, "encoding")


def get_grouping(name: str) -> Grouping:
    return _row(GROUPINGS, name, "program grouping")


def program_map(grouping: str) -> np.ndarray:
    return get_grouping(grouping).programs


def encoding_name(ties: bool | None, onsets_only: bool) -> str:
    """Names the encoding that the flags of `encode` and `decode` select."""
    if not onsets_only:
        return "notes_ties" if ties or ties is None else "notes"
    if ties:
        raise ValueError("Ties need offsets: pass ties=True or onsets_only=True, not both")
    return "onsets"


def _row(table: Mapping[str, _Row], name: str, kind: str) -> _Row:
    if name not in table:
        raise InputError(f"Unknown {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]

"""The General MIDI pitches of the drums that a table of notes calls by name."""

import re

from mt3_events.base.assignments import read_assignments
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import NUM_PITCHES

EXAMPLE = "KD=35,SD=38,HH=42"
_LEFT_OUT = "_"

# Only names that mean one drum. Toms, cymbals and "other" are several.
_COMMON_NAMES = {
    35: "kd bd kick kickdrum bassdrum",
    38: "sd snare snaredrum",
    42: "hh chh hihat closedhihat",
    44: "phh pedalhihat",
    46: "ohh openhihat",
    49: "crash",
    51: "ride",
}
_COMMON_PITCHES = {name: pitch for pitch, names in _COMMON_NAMES.items() for name in names.split()}


class UnknownDrums(InputError):
    """A table's error for the first of its `names` that have no pitch."""

    names: set[str]


class DrumNames:
    """The common names, and over them those of the option `drum_names`.

    Args:
        option: Such as `KD=35,SD=38,OT=_`, where `_` leaves a drum out.

    Raises:
        InputError: The option cannot be read.
    """

    def __init__(self, option: str | None = None) -> None:
        self._given = _given_pitches(option or "")

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._given or _letters(name) in _COMMON_PITCHES

    def pitch(self, name: str) -> int | None:
        """Returns the pitch of a name that is known, or None if that drum is left out."""
        if name.casefold() in self._given:
            return self._given[name.casefold()]
        return _COMMON_PITCHES[_letters(name)]


def checked_drum_names(option: object) -> str:
    """Returns the option `drum_names` in one spelling. Raises InputError if it cannot be read."""
    pitches = sorted(_given_pitches(option).items())
    return ",".join(f"{name}={_LEFT_OUT if pitch is None else pitch}" for name, pitch in pitches)


def _given_pitches(option: object) -> dict[str, int | None]:
    pitches: dict[str, int | None] = {}
    for name, value in read_assignments("drum_names", option, EXAMPLE):
        is_pitch = value.isdecimal() and int(value) < NUM_PITCHES
        if not is_pitch and value != _LEFT_OUT:
            raise InputError(
                f"drum_names gives {name} the pitch {value!r}; use 0 to {NUM_PITCHES - 1}, "
                f"or {_LEFT_OUT} to leave it out"
            )
        pitch = int(value) if is_pitch else None
        if pitches.setdefault(name.casefold(), pitch) != pitch:
            raise InputError(f"drum_names gives {name} two pitches")
    return pitches


def _letters(name: str) -> str:
    """Returns `hihat` for `Hi-Hat`. A mark at the end stays, since `hh+` may be another drum."""
    return re.sub(r"[ _-](?=.)", "", name.casefold())

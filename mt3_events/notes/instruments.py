"""Sets of instruments: those that a piece's labels cover, or that a model is asked for."""

import re
from collections.abc import Iterable

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.notes.columns import NUM_PROGRAMS, Notes
from mt3_events.notes.groupings import PROGRAMS_PER_CLASS
from mt3_events.notes.instrument_names import DRUMS, program_named

# Programs, and `DRUMS` for any kit. None stands for all instruments.
Instruments = frozenset[int]
InstrumentsLike = str | Iterable[int | str] | None

CLASSES = (
    *("piano", "chromatic_percussion", "organ", "guitar", "bass", "strings", "ensemble", "brass"),
    *("reed", "pipe", "synth_lead", "synth_pad", "synth_effects", "ethnic", "percussive"),
    "sound_effects",
)
_RANGE = re.compile(r"(\d+)(?:-(\d+))?")


def read_instruments(names: InstrumentsLike) -> Instruments | None:
    """Reads such as `drums,bass,40-43`: General MIDI's classes, instruments, programs and ranges.

    Raises:
        InputError: A name is unknown.
    """
    items = re.split(r"[,;+]", names) if isinstance(names, str) else list(map(str, names or ()))
    instruments = frozenset(program for item in items for program in _programs(item.strip()))
    return instruments if 0 < len(instruments) <= DRUMS else None


def checked_instruments(names: str) -> str:
    """Returns an option's instruments in one spelling. Raises InputError if one is unknown."""
    return ",".join(map(str, sorted(read_instruments(names) or ())))


def described(instruments: Instruments) -> str:
    """Names instruments as `read_instruments` takes them, whole classes by their name."""
    names = []
    for instrument in sorted(instruments):
        if instrument == DRUMS:
            names.append("drums")
        elif instruments.issuperset(class_of(instrument)):
            names.append(CLASSES[instrument // PROGRAMS_PER_CLASS])
        else:
            names.append(str(instrument))
    return ", ".join(dict.fromkeys(names))


def class_of(instrument: int) -> range:
    """Returns the programs of an instrument's General MIDI class. The drums are their own."""
    first = instrument - instrument % PROGRAMS_PER_CLASS
    return range(first, min(first + PROGRAMS_PER_CLASS, DRUMS + 1))


def instruments_of(program: np.ndarray, is_drum: np.ndarray) -> np.ndarray:
    """Returns each note's program, or `DRUMS`."""
    return np.where(is_drum, DRUMS, program).astype(np.int64)


def are_among(notes: Notes, instruments: Instruments | None) -> np.ndarray:
    """Marks the notes of some instruments."""
    if instruments is None:
        return np.ones(len(notes), bool)
    return np.isin(instruments_of(notes.program, notes.is_drum), list(instruments))


def in_common(one: Instruments | None, other: Instruments | None) -> Instruments | None:
    """Returns the instruments that are in both sets."""
    if one is None or other is None:
        return other if one is None else one
    return one & other


def _programs(name: str) -> Iterable[int]:
    as_class = re.sub(r"[ -]", "_", name.casefold())
    if as_class in CLASSES:
        return class_of(CLASSES.index(as_class) * PROGRAMS_PER_CLASS)
    if as_class == "all":
        return range(DRUMS + 1)
    if (program := program_named(name)) is not None:
        return [program]
    match = _RANGE.fullmatch(name)
    if match and int(match[1]) <= int(match[2] or match[1]) <= NUM_PROGRAMS:
        return range(int(match[1]), int(match[2] or match[1]) + 1)
    if len(name.split()) != 1:  # A manifest's cell may have spaces between its items.
        return [program for word in name.split() for program in _programs(word)]
    raise InputError(
        f"{name!r} is no instrument. Use drums, programs such as 40 or 40-43, General MIDI's "
        f"names or its classes: {', '.join(CLASSES)}"
    )

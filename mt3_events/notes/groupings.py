"""Program groupings, which let one MIDI program stand for several in tokens.

A grouping is one of the built-in `GROUPINGS`, or a user's own.
"""

import dataclasses
import os
from collections.abc import Mapping, Sequence

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.files import tables
from mt3_events.notes.columns import NUM_PROGRAMS

# A built-in name, the path of a table with the columns `program` and `group`, a mapping of the
# programs that change, or a list with the group of each of the 128 programs.
GroupingLike = str | os.PathLike[str] | Mapping[int, int] | Sequence[int]

PROGRAMS_PER_CLASS = 8  # General MIDI has 16 classes, such as piano, organ and guitar.
_PROGRAMS = range(NUM_PROGRAMS)

# Those of Slakh's 34 classes that hold several programs: the program that MT3 gives the class,
# and its other programs.
_SLAKH_CLASSES = {
    0: (1, 3, 6),
    4: (2, 5, 7),
    8: range(9, 16),
    16: range(17, 24),
    24: (25,),
    26: (27, 28, 31),
    29: (30,),
    33: range(34, 38),
    48: (44, 45, 49),
    50: (51,),
    52: (53, 54),
    56: (59,),
    64: (65,),
    73: range(72, 80),
    80: range(81, 88),
    88: range(89, 96),
}


@dataclasses.dataclass(frozen=True)
class Grouping:
    """A program grouping, ready for use.

    Attributes:
        programs: int32 [128]. The program that stands for each program.
        written: Whether `program` tokens are written at all.
    """

    programs: np.ndarray
    written: bool = True


def _from_mapping(changes: Mapping[int, int]) -> Grouping:
    """Returns the grouping that makes these changes, and leaves the other programs as they are."""
    for program in (*changes, *changes.values()):
        if program not in _PROGRAMS:
            raise InputError(
                f"A grouping holds the program {program!r}; programs run from 0 to 127"
            )
    return Grouping(np.array([changes.get(program, program) for program in _PROGRAMS], np.int32))


def _from_table(path: str | os.PathLike[str]) -> Grouping:
    """Reads a grouping from a table with the columns `program` and `group`."""
    columns = ["program", "group"]
    changes: dict[int, int] = {}
    for row in tables.read_table(path, columns, bare=columns):
        program = row.number("program")
        group = row.number("group")
        if program not in _PROGRAMS or group not in _PROGRAMS:
            raise row.error("programs and groups are whole numbers from 0 to 127")
        first_group = changes.setdefault(int(program), int(group))
        if first_group != group:
            raise row.error(f"program {int(program)} is in two groups")
    return _from_mapping(changes)


GROUPINGS = {
    "flat": Grouping(np.zeros(NUM_PROGRAMS, np.int32), written=False),
    "midi_class": _from_mapping(
        {program: program - program % PROGRAMS_PER_CLASS for program in _PROGRAMS}
    ),
    "full": _from_mapping({}),
    "slakh": _from_mapping(
        {program: group for group, programs in _SLAKH_CLASSES.items() for program in programs}
    ),
}


def get_grouping(grouping: GroupingLike) -> Grouping:
    """Turns any form of `GroupingLike` into a `Grouping`. Raises InputError if it is not valid."""
    if isinstance(grouping, Mapping):
        return _from_mapping(grouping)
    if not isinstance(grouping, str | os.PathLike):
        if len(grouping) != NUM_PROGRAMS:
            raise InputError(f"A grouping lists all 128 programs, not {len(grouping)}")
        return _from_mapping(dict(enumerate(grouping)))
    if grouping in GROUPINGS:
        return GROUPINGS[str(grouping)]
    if not os.path.isfile(grouping):
        raise InputError(
            f"Unknown program grouping {os.fspath(grouping)!r}; choose from "
            f"{', '.join(GROUPINGS)}, or give a table's file"
        )
    return _from_table(grouping)


def frozen(grouping: GroupingLike) -> str | tuple[int, ...]:
    """Returns a built-in name, or else all 128 groups: a form that is stored without its file."""
    if isinstance(grouping, str) and grouping in GROUPINGS:
        return grouping
    return tuple(program_map(grouping).tolist())


def program_map(grouping: GroupingLike) -> np.ndarray:
    """Returns int32 [128]: the program that stands for each program."""
    return get_grouping(grouping).programs

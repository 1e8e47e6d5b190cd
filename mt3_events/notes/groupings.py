"""Program groupings: those that are built in, and users' tables."""

import dataclasses
import os
from collections.abc import Mapping, Sequence

import numpy as np

from mt3_events.base import tables
from mt3_events.base.errors import InputError

# A name, the path of a table, a mapping of the programs that change, or all 128.
GroupingLike = str | os.PathLike[str] | Mapping[int, int] | Sequence[int]

# The program that MT3 gives each of Slakh's 34 classes, where a class holds more than that one.
_SLAKH = {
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
    """The program that stands for each of the 128, and whether tokens name it."""

    programs: np.ndarray
    written: bool = True


def _from_mapping(changes: Mapping[int, int]) -> Grouping:
    if odd := [p for p in (*changes, *changes.values()) if p not in range(128)]:
        raise InputError(f"A grouping holds the program {odd[0]!r}; programs run from 0 to 127")
    return Grouping(np.array([changes.get(program, program) for program in range(128)], np.int32))


GROUPINGS = {
    "flat": Grouping(np.zeros(128, np.int32), written=False),
    "midi_class": Grouping(np.arange(128, dtype=np.int32) // 8 * 8),
    "full": _from_mapping({}),
    "slakh": _from_mapping({p: group for group, programs in _SLAKH.items() for p in programs}),
}


def get_grouping(grouping: GroupingLike) -> Grouping:
    if isinstance(grouping, Mapping):
        return _from_mapping(grouping)
    if not isinstance(grouping, str | os.PathLike):
        if len(grouping) != 128:
            raise InputError(f"A grouping lists all 128 programs, not {len(grouping)}")
        return _from_mapping(dict(enumerate(grouping)))
    if grouping in GROUPINGS:
        return GROUPINGS[str(grouping)]
    if not os.path.isfile(grouping):
        raise InputError(
            f"Unknown program grouping {os.fspath(grouping)!r}; choose from "
            f"{', '.join(GROUPINGS)}, or give a table's file"
        )
    changes: dict[int, int] = {}
    for row in tables.read_table(grouping, ["program", "group"], bare=["program", "group"]):
        program, group = row.number("program"), row.number("group")
        if program not in range(128) or group not in range(128):
            raise row.error("programs and groups are whole numbers from 0 to 127")
        if changes.setdefault(int(program), int(group)) != group:
            raise row.error(f"program {int(program)} is in two groups")
    return _from_mapping(changes)


def frozen(grouping: GroupingLike) -> str | tuple[int, ...]:
    """Returns the grouping in a form that can be stored, and needs no file."""
    if isinstance(grouping, str) and grouping in GROUPINGS:
        return grouping
    return tuple(get_grouping(grouping).programs.tolist())


def program_map(grouping: GroupingLike) -> np.ndarray:
    return get_grouping(grouping).programs

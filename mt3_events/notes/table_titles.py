"""What the titles of a table of notes mean, in a header or in the option `columns`."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mt3_events.base.errors import InputError
from mt3_events.files.tables import plain_title

IGNORED = "_"
TIME_COLUMNS = ("onset", "offset", "duration")
UNITS_HINT = (
    "Times are read as seconds, unless the option columns gives a unit, as in onset_ms or "
    "onset_samples_44100"
)

# The titles of each column. Of several in one header, the first here is used.
_TITLES = {
    "onset": "onset start onset_time start_time note_on note_onset note_start begin time",
    "offset": "offset end offset_time end_time note_off note_offset note_end stop",
    "duration": "duration dur note_duration",
    "pitch": "pitch note midi_pitch midi_note midi_note_number note_number midi note_name",
    "frequency": "frequency hz freq f0 pitch_hz",
    "velocity": "velocity vel midi_velocity",
    "program": "program midi_program instrument",
    "is_drum": "is_drum drum drums",
}
# The units that may follow a title, and how many of each make one of the column's own.
_TIME_UNITS = {
    **dict.fromkeys(["", "s", "sec", "secs", "seconds", "in_seconds"], 1),
    **dict.fromkeys(["ms", "msec", "milliseconds"], 1000),
}
_UNITS = {
    "onset": _TIME_UNITS,
    "offset": _TIME_UNITS,
    "duration": _TIME_UNITS,
    "pitch": {"": 1, "midi": 1},
    "frequency": {"": 1, "hz": 1},
    "velocity": {"": 1, "midi": 1, "0-127": 1, "0-1": 1},
}


class Column(NamedTuple):
    """What a column holds, what its numbers are divided by, and the number that they count from."""

    name: str
    divisor: int
    first: int = 0

    @property
    def in_samples(self) -> bool:
        """Whether it holds times in samples, whose rate is then the divisor."""
        return self.divisor not in _TIME_UNITS.values()

    @property
    def title(self) -> str:
        """Its one spelling in the option `columns`."""
        if self.first:
            return f"{self.name}_from_{self.first}"
        if self.in_samples:
            return f"{self.name}_samples_{self.divisor}"
        return self.name if self.divisor == 1 else f"{self.name}_ms"


_COLUMNS = {
    plain_title(title + unit): Column(name, divisor)
    for name, titles in _TITLES.items()
    for title in titles.split()
    for unit, divisor in _UNITS.get(name, {"": 1}).items()
}
_COLUMNS |= {
    plain_title(f"{title}_from_1"): Column("program", 1, first=1)
    for title in _TITLES["program"].split()
}
_RANKS = {title: rank for rank, title in enumerate(_COLUMNS)}
_IN_SAMPLES = re.compile(r"(?P<title>[a-z]+?)samples?(?P<rate>[1-9]\d{0,6})(?:hz)?")


def column_titled(title: str) -> Column | None:
    """Returns what a title such as `Onset (ms)` means, if anything."""
    in_samples = _IN_SAMPLES.fullmatch(plain_title(title))
    if not in_samples:
        return _COLUMNS.get(plain_title(title))
    column = _COLUMNS.get(in_samples["title"])
    if column and column.name in TIME_COLUMNS:
        return Column(column.name, int(in_samples["rate"]))
    return None


def find_columns(titles: Sequence[str]) -> dict[int, Column]:
    """Returns the columns that titles name, by their positions. No column is there twice."""
    plain = [plain_title(title) for title in titles]
    columns: dict[int, Column] = {}
    for title in sorted(plain, key=lambda title: _RANKS.get(title, len(_RANKS))):
        column = column_titled(title)
        if column and column.name not in names_of(columns):
            columns[plain.index(title)] = column
    return columns


def names_of(columns: Mapping[int, Column]) -> set[str]:
    """Returns what the columns hold."""
    return {column.name for column in columns.values()}


def missing_column(columns: Mapping[int, Column]) -> str | None:
    """Returns the name of a column that a note needs and these lack, if there is one."""
    names = names_of(columns)
    if "onset" not in names:
        return "onset"
    return None if names & {"pitch", "frequency"} else "pitch or frequency"


def checked_columns(columns: str | Sequence[str]) -> str:
    """Returns the option `columns` in one spelling, with commas between its titles.

    Args:
        columns: Titles between commas or spaces, or a list of them. `_` or `-` ignores a column.

    Raises:
        InputError: A title is unknown or repeated, or a note needs another.
    """
    text = ",".join(map(str, columns)) if isinstance(columns, list | tuple) else str(columns)
    words = re.split("[,;]", text) if re.search("[,;]", text) else text.split()
    titles = []
    for word in words:
        column = column_titled(word)
        if column:
            titles.append(column.title)
        elif plain_title(word):
            raise InputError(
                f"columns holds {word.strip()!r}; choose from {', '.join(_TITLES)}, "
                f"and {IGNORED} for a column to ignore. {UNITS_HINT}"
            )
        else:
            titles.append(IGNORED)
    named = find_columns(titles)
    if len(named) + titles.count(IGNORED) < len(titles):
        raise InputError(f"columns is {text!r}, which names a column twice")
    if missing := missing_column(named):
        raise InputError(f"columns is {text!r}, which names no {missing}")
    return ",".join(titles)

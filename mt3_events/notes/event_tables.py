"""Reads a user's table of timed events, such as beats or chords."""

import math
import pathlib

from mt3_events.files import tables
from mt3_events.files.table_lines import number_in
from mt3_events.notes.columns import LATEST_TIME
from mt3_events.notes.events import LABELLED, Events

SUFFIX = ".events.csv"


def read_event_table(path: pathlib.Path) -> Events:
    """Reads the columns `time` in seconds, `type` and any `value`, which is a number or text.

    Raises:
        InputError: The file cannot be read, has another column, or a row is no event.
    """
    rows = []
    required = ["time|onset|start|time (s)|seconds", "type|event"]
    for row in tables.read_table(path, required, ["value|label"], takes_others=False):
        time = number_in(row["time"])
        if time is None or not 0 <= time <= LATEST_TIME:
            raise row.error(f"time is {row['time']!r}; expected seconds from 0 to {LATEST_TIME}")
        if row["type"] in ("", LABELLED):
            raise row.error(f"type is {row['type']!r}; name the event otherwise")
        number = number_in(row["value"])
        is_number = number is not None and math.isfinite(number)
        rows.append(
            (time, row["type"], number if is_number else 0, "" if is_number else row["value"])
        )
    return Events.joined([Events(*zip(*rows, strict=True))] if rows else [])

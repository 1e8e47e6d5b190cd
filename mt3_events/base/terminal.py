"""Text for a terminal: lists, tables, and the log that results go to.

Modules log their notices and warnings under their own names. The command prints those to standard
error, and what is logged to `results` to standard output.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tabulate

results = logging.getLogger("mt3_events.results")
_logger = logging.getLogger(__name__)
_MOST_LINES = 10


def reasons(entries: Iterable[Mapping[str, Any]]) -> list[str]:
    """Returns `name: reason` for each of a report's entries on pieces or files."""
    return [f"{entry.get('piece') or entry['file']}: {entry['reason']}" for entry in entries]


def listing(title: str, lines: Sequence[str], in_report: bool = True) -> str:
    """Returns a title with its count, and the lines indented below it.

    Args:
        title: What the lines are.
        lines: One for each item.
        in_report: Whether a report holds them all. Only the first few are then shown.

    Returns:
        The text, without a last line break.
    """
    shown = list(lines)
    if in_report and len(lines) > _MOST_LINES:
        shown[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more, in the report"]
    return "\n  ".join([f"{title}: {len(lines)}", *shown])


def warn(lists: Mapping[str, Sequence[str]], in_report: bool = True) -> None:
    """Logs a `listing` as a warning for each title whose list is not empty."""
    for title, lines in lists.items():
        if lines:
            _logger.warning(listing(title, lines, in_report))


def table(rows: Iterable[Sequence[str]], headers: Sequence[str] = (), align: str = "") -> str:
    """Lays out cells of text in columns.

    Args:
        rows: The cells, whose numbers are formatted already.
        headers: The titles of the columns, if any.
        align: `l` or `r` for each column. By default the first is left and the rest are right.

    Returns:
        The text, without a last line break.
    """
    rows = list(rows)
    num_columns = len(rows[0] if rows else headers)
    align = align or "l" + "r" * (num_columns - 1)
    sides = [{"l": "left", "r": "right"}[letter] for letter in align]
    return tabulate.tabulate(rows, headers, "plain", disable_numparse=True, colalign=sides)


def counted(number: int, noun: str) -> str:
    """Returns such as `1 piece` or `1,200 pieces`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

"""Lists of what was left out, as text for the terminal."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

_LISTED = 10


def reasons(entries: Sequence[Mapping[str, Any]]) -> list[str]:
    return [f"{entry.get('piece') or entry['file']}: {entry['reason']}" for entry in entries]


def listing(title: str, lines: Sequence[str], in_report: bool = True) -> str:
    """Shows only the first few lines where a report holds them all."""
    shown = lines[:_LISTED] if in_report else lines
    rest = [f"and {len(lines) - len(shown)} more, in the report"] * (len(shown) < len(lines))
    return "\n  ".join([f"{title}: {len(lines)}", *shown, *rest])


def warn(lists: Mapping[str, Sequence[str]], in_report: bool = True) -> None:
    """Prints the lists that are not empty to standard error."""
    for title, lines in lists.items():
        if lines:
            print(listing(title, lines, in_report), file=sys.stderr)

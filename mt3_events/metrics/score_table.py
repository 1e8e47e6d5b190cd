"""Lays scores out as a table, with precision, recall and F1 side by side."""

import collections
import re
from collections.abc import Mapping

from mt3_events.base import terminal

_MEASURE = re.compile(r" (precision|recall|F1)\b", re.IGNORECASE)
_FOOTNOTE = "A piece without pitched notes, or without drums, scores 0 in the rows that need them."


def score_table(scores: Mapping[str, float]) -> str:
    """Returns a row for each kind of score."""
    cells = collections.defaultdict(list)
    for name, value in scores.items():
        cells[_MEASURE.sub("", name)].append(f"{value:.4f}")
    rows = [[name, *values] for name, values in cells.items()]
    return terminal.table(rows, ["", "precision", "recall", "F1"]) + f"\n{_FOOTNOTE}"

"""Lays scores out as a table, with precision, recall and F1 side by side."""

import collections
import re
from collections.abc import Sequence

from mt3_events.base import terminal
from mt3_events.metrics.scores import Scores, by_name, mean_scores, where_present

_MEASURE = re.compile(r" (precision|recall|F1)\b", re.IGNORECASE)


def score_table(pieces: Sequence[Scores], first_row: str = "") -> str:
    """Returns a row for each kind of score, with its mean over the pieces that have such notes."""
    means = mean_scores(map(where_present, pieces))
    cells = collections.defaultdict(list)
    for name in by_name(pieces):
        cells[_MEASURE.sub("", name)].append(f"{means[name]:.4f}" if name in means else "-")
    rows = [[name, *values] for name, values in cells.items()]
    rows.sort(key=lambda row: row[0] != first_row)
    footnote = (
        f"Pieces scored: {len(pieces)}. "
        "Each row is the mean over those whose reference has such notes."
    )
    return terminal.table(rows, ["", "precision", "recall", "F1"]) + f"\n{footnote}"

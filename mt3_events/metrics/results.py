"""The scores of each piece: their order from the worst, their table, and their file."""

import json
import os
from collections.abc import Mapping

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, check_version, printable
from mt3_events.files import atomic, text_files
from mt3_events.metrics.scores import Scores, where_present

FORMAT_VERSION = 1
# Saved beside a piece's scores. It tells an excerpt from the whole piece, and other labels.
NUM_NOTES = "Reference notes"
# By a piece's id.
Results = Mapping[str, Scores]

# By the short title of its column.
MAIN_SCORES = {
    "Onset F1": "Onset F1",
    "+ offset": "Onset + offset F1",
    "+ program": "Onset + offset + program F1 (full)",
    "Frame F1": "Frame F1",
    "Drum F1": "Drum onset F1 (full)",
}
_RANKED_BY = ("Onset F1", "Drum onset F1 (full)")


def worst_first(results: Results) -> dict[str, Scores]:
    """Orders pieces by their onset F1: that of pitched notes, that of drums, or the two's mean."""

    def rank(piece: str) -> tuple[float, str]:
        present = where_present(results[piece])
        values = [present[name] for name in _RANKED_BY if name in present]
        return sum(values) / len(values) if values else 1, piece

    return {piece: results[piece] for piece in sorted(results, key=rank)}


def piece_table(results: Results) -> str:
    """Returns a row for each piece, the worst first, with `-` where it has no such notes."""
    rows = []
    for piece, scores in worst_first(results).items():
        present = where_present(scores)
        cells = [
            f"{present[name]:.3f}" if name in present else "-" for name in MAIN_SCORES.values()
        ]
        rows.append([printable(piece), *cells])
    return terminal.table(rows, ["Piece, worst first", *MAIN_SCORES])


def save(results: Results, path: str | os.PathLike[str]) -> None:
    """Writes all the scores of each piece as JSON, the worst piece first."""
    fields = {"format_version": FORMAT_VERSION, "scores_by_piece": worst_first(results)}
    atomic.write_text(path, json.dumps(fields, indent=1) + "\n")


def load(path: str | os.PathLike[str]) -> dict[str, Scores]:
    """Reads what `save` wrote, or raises an InputError that names the file."""
    text = text_files.read(path)
    try:
        fields = json.loads(text)
        check_version(fields["format_version"], FORMAT_VERSION, path)
        return {
            piece: {name: float(value) for name, value in scores.items()}
            for piece, scores in fields["scores_by_piece"].items()
        }
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{os.fspath(path)} holds no scores by piece; `score` and `evaluate` --save them"
        ) from None

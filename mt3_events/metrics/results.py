"""The scores of each piece: their order from the worst, their table, and their file."""

import json
import os
import pathlib
from collections.abc import Iterable, Mapping, Sized
from typing import NamedTuple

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


class SavedRun(NamedTuple):
    """A model's scores on some test sets.

    Attributes:
        file: Where they were read.
        name: The model's.
        test_sets: The scores by the name of each.
        recipe: Equal for models that differ only in their seed. It is empty if that is not known.
        seed: Tells those apart.
    """

    file: str
    name: str
    test_sets: Mapping[str, Results]
    recipe: str = ""
    seed: str = ""


def rank(scores: Scores) -> float:
    """Returns a piece's onset F1: that of pitched notes, that of drums, or the two's mean."""
    present = where_present(scores)
    values = [present[name] for name in _RANKED_BY if name in present]
    return sum(values) / len(values) if values else 1


def leading_score(pieces: Iterable[Scores]) -> str:
    """Names the onset F1 of pitched notes or, if no piece has any, that of drums."""
    pitched, drums = _RANKED_BY
    return pitched if any(pitched in where_present(scores) for scores in pieces) else drums


def worst_first(results: Results) -> dict[str, Scores]:
    """Orders pieces by their `rank`."""
    return dict(sorted(results.items(), key=lambda item: (rank(item[1]), item[0])))


def joined(test_sets: Mapping[str, Results]) -> dict[str, Scores]:
    """Returns the pieces of all test sets. With several, an id begins with its set's name."""
    return {
        _key(test_sets, name, piece): scores
        for name, results in test_sets.items()
        for piece, scores in results.items()
    }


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


def save(results: Results, path: str | os.PathLike[str], **more: object) -> None:
    """Writes all the scores of each piece as JSON, the worst piece first."""
    fields = {"format_version": FORMAT_VERSION, **more, "scores_by_piece": worst_first(results)}
    atomic.write_text(path, json.dumps(fields, indent=1) + "\n")


def save_run(
    test_sets: Mapping[str, Results], run: Mapping[str, str], path: str | os.PathLike[str]
) -> None:
    """Does `save` for several test sets, with the `name` and any `recipe` and `seed` of the run."""
    pieces = {name: list(worst_first(results)) for name, results in test_sets.items()}
    save(joined(test_sets), path, run=run, test_sets=pieces)


def load(path: str | os.PathLike[str]) -> dict[str, Scores]:
    """Reads the scores of a file's pieces, or raises an InputError that names the file."""
    return joined(load_run(path).test_sets)


def load_run(path: str | os.PathLike[str]) -> SavedRun:
    """Reads a file. One that names no run and no test set stands for itself, on `pieces`."""
    text = text_files.read(path)
    try:
        fields = json.loads(text)
        check_version(fields["format_version"], FORMAT_VERSION, path)
        by_key = {
            piece: {name: float(value) for name, value in scores.items()}
            for piece, scores in fields["scores_by_piece"].items()
        }
        listed = fields.get("test_sets", {"pieces": by_key})
        test_sets = {
            name: {piece: by_key[_key(listed, name, piece)] for piece in pieces}
            for name, pieces in listed.items()
        }
        run = fields.get("run", {"name": pathlib.PurePath(path).stem})
        return SavedRun(os.fspath(path), test_sets=test_sets, **run)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{os.fspath(path)} holds no scores by piece; `score` and `evaluate` --save them"
        ) from None


def _key(test_sets: Sized, name: str, piece: str) -> str:
    return f"{name}/{piece}" if len(test_sets) > 1 else piece

"""Compare the scores of two runs, with a paired confidence interval over their pieces."""

import argparse
import difflib
import json
import logging
import pathlib

from mt3_events.base.errors import InputError
from mt3_events.metrics import results
from mt3_events.metrics.scores import by_name
from mt3_events.training import evaluation_files

_logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    meaning = "a file from --save, or a model directory with its last validation"
    parser.add_argument("first", metavar="A", type=pathlib.Path, help=meaning)
    parser.add_argument("second", metavar="B", type=pathlib.Path, help="the same, of another run")
    parser.add_argument(
        "--score", action="append", metavar="NAME", help="such as 'bass/Onset F1' (default: five)"
    )
    parser.add_argument("--json", action="store_true", help="print an object")


def run(args: argparse.Namespace) -> None:
    """Prints both means of each score, and the interval for their difference."""
    from mt3_events.metrics import comparison

    first = _read(args.first)
    second = _read(args.second)
    first = _comparable(first, second)
    if not first:
        raise InputError(
            f"{args.first} and {args.second} have no piece, with its labels, in common"
        )

    differences = comparison.compare(first, second, args.score or results.MAIN_SCORES.values())
    for name in args.score or ():
        if name not in differences:
            nearest = ", ".join(difflib.get_close_matches(name, by_name(first.values()), cutoff=0))
            raise InputError(f"No piece has {name!r} in both runs. The nearest are {nearest}")
    if not differences:
        raise InputError("The pieces in common have no reference notes, so there is no score")
    if args.json:
        print(json.dumps({name: row._asdict() for name, row in differences.items()}, indent=1))
    else:
        print(comparison.comparison_table(differences))


def _comparable(first: results.Results, second: results.Results) -> results.Results:
    """Returns the first run's pieces that the second was scored on too, and warns of the others."""
    both = sorted(first.keys() & second.keys())
    unlike = [
        p for p in both if first[p].get(results.NUM_NOTES) != second[p].get(results.NUM_NOTES)
    ]
    reasons = {
        "in one run only": sorted(first.keys() ^ second.keys()),
        "scored on other notes, such as an excerpt's": unlike,
    }
    for reason, pieces in reasons.items():
        if pieces:
            _logger.warning("Left out, as %s: %s, such as %r.", reason, len(pieces), pieces[0])
    return {piece: first[piece] for piece in sorted(set(both) - set(unlike))}


def _read(path: pathlib.Path) -> results.Results:
    return evaluation_files.read_latest(path) if path.is_dir() else results.load(path)

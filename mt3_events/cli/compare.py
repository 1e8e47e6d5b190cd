"""Compare runs: a table against test sets, or for two a paired interval of their difference."""

import argparse
import difflib
import json
import logging
import pathlib
from collections.abc import Collection, Iterable

from mt3_events.base.errors import InputError
from mt3_events.metrics import results
from mt3_events.metrics.scores import by_name
from mt3_events.metrics.table_formats import FORMATS
from mt3_events.training import evaluation_files

_logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    meaning = "a file from --save, or a model directory with its last validation"
    parser.add_argument("runs", nargs="+", metavar="RUN", type=pathlib.Path, help=meaning)
    parser.add_argument("--score", action="append", metavar="NAME", help="such as 'bass/Onset F1'")
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--format", choices=FORMATS, help="of the table; two runs alone are otherwise paired"
    )
    output.add_argument("--json", action="store_true", help="print an object")


def run(args: argparse.Namespace) -> None:
    """Prints runs against test sets, or for two runs the interval of their difference."""
    runs = [
        evaluation_files.read_latest(path) if path.is_dir() else results.load_run(path)
        for path in args.runs
    ]
    if len(runs) == 2 and not args.format:
        _print_difference(args, *(results.joined(each.test_sets) for each in runs))
    else:
        _print_table(args, runs)


def _print_table(args: argparse.Namespace, runs: list[results.SavedRun]) -> None:
    from mt3_events.metrics.run_table import tabulate_runs

    table = tabulate_runs(runs, args.score or ())
    shown = {name for cells in table.values() for _, name in cells}
    _check_names(args.score or (), shown, results.joined(runs[0].test_sets))
    if args.json:
        rows = [
            {"run": row, "test_set": test_set, "score": name, **cell._asdict()}
            for row, cells in table.items()
            for (test_set, name), cell in cells.items()
        ]
        print(json.dumps({"cells": rows}, indent=1))
    else:
        print(FORMATS[args.format or "text"](table))


def _check_names(asked_for: Iterable[str], shown: Collection[str], known: results.Results) -> None:
    for name in asked_for:
        if name not in shown:
            nearest = ", ".join(difflib.get_close_matches(name, by_name(known.values()), cutoff=0))
            raise InputError(
                f"No piece that the runs share has {name!r}. The nearest are {nearest}"
            )
    if not shown:
        raise InputError("The pieces in common have no reference notes, so there is no score")


def _print_difference(
    args: argparse.Namespace, first: results.Results, second: results.Results
) -> None:
    from mt3_events.metrics import comparison

    first = _comparable(first, second)
    if not first:
        raise InputError(
            f"{args.runs[0]} and {args.runs[1]} have no piece, with its labels, in common"
        )

    differences = comparison.compare(first, second, args.score or results.MAIN_SCORES.values())
    _check_names(args.score or (), differences, first)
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

"""Find the copies, leaks and wrong labels in a corpus, with no build."""

import argparse
import json
import pathlib
import sys

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments
from mt3_events.curation.auditing import Audit, audit
from mt3_events.curation.compositions import groups
from mt3_events.curation.labels import actions
from mt3_events.curation.reporting.page import render_page
from mt3_events.curation.reporting.shared_music import HEADINGS
from mt3_events.files import atomic, outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "folder", metavar="DIR", type=pathlib.Path, help="the folder to search, or a manifest"
    )
    parser.add_argument("--json", action="store_true", help="print all that is found as JSON")
    parser.add_argument(
        "--html",
        type=pathlib.Path,
        default="audit.html",
        metavar="FILE",
        help="where to write the report (default: %(default)s)",
    )
    parser.add_argument("--layout", help="as for build; by default it is recognised")
    parser.add_argument(
        "--labels",
        choices=("warn", "off"),
        default="warn",
        help="off does not compare labels with their audio (default: %(default)s)",
    )
    arguments.add_label_options(parser)
    arguments.add_overwrite(parser)
    arguments.add_imports(parser)
    arguments.add_beam(parser)


def run(args: argparse.Namespace) -> None:
    """Prints what is found, and writes the page."""
    if args.html.suffix.lower() not in (".html", ".htm") or not args.html.parent.is_dir():
        raise InputError(f"--html {args.html}: expected a .html file in an existing folder")
    arguments.import_modules(args.imports)
    outputs.check_output(args.html, [args.folder], args.overwrite)
    root = args.folder.expanduser()
    checks_labels = args.labels != "off"
    result = audit(root, args.beam, args.layout, checks_labels, **arguments.label_options(args))
    terminal.warn({"Warnings": result.report.warnings}, in_report=False)
    size = terminal.counted(result.num_pieces, "piece")
    if args.json:
        print(json.dumps(result.to_json(), indent=1))
    else:
        print(size)
        _print_pairs(result)
        for heading, lines in _lists(result).items():
            print(terminal.listing(heading, lines))

    title = f"Audit of {printable(args.folder.resolve().name)}"
    page = render_page(title, [size], result.shared, result.flagged, _lists(result))
    atomic.write_text(args.html, page)
    print(f"Report: {args.html}", file=sys.stderr if args.json else sys.stdout)


def _print_pairs(result: Audit) -> None:
    for kind, heading in HEADINGS.items():
        pairs = [pair for pair in result.shared if pair.kind == kind]
        lines = [f"{pair.a.id} and {pair.b.id}: {pair.likeness}" for pair in pairs]
        print(terminal.listing(heading, lines))


def _lists(result: Audit) -> dict[str, list[str]]:
    """Returns the lines that follow the pairs, by heading. Empty lists are mostly left out."""
    lists = {
        groups.HEADING: result.across_splits,
        "Compositions with several pieces": [", ".join(ids) for ids in result.compositions],
        actions.HEADING: actions.lines(result.to_json()["labels"]),
        actions.UNCHECKED_HEADING: result.unchecked,
    }
    found = {heading: lines for heading, lines in lists.items() if lines}
    return found | {"Skipped": result.report.skipped.lines()}

"""Find the copies and leaks in a folder of MIDI files, with no build and no audio."""

import argparse
import json
import pathlib
import sys

from mt3_events.base.errors import InputError, printable
from mt3_events.base.terminal import listing, reasons
from mt3_events.cli import arguments
from mt3_events.curation import report_page
from mt3_events.curation.auditing import audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=pathlib.Path, help="the folder to search")
    parser.add_argument("--json", action="store_true", help="print every pair as JSON")
    parser.add_argument(
        "--html",
        type=pathlib.Path,
        default="audit.html",
        metavar="FILE",
        help="where to write the report (default: %(default)s)",
    )
    parser.add_argument(
        "--layout", help="compare the pieces of this layout, or of auto, as a build does"
    )
    arguments.add_beam(parser)


def run(args: argparse.Namespace) -> None:
    if args.html.suffix.lower() not in (".html", ".htm") or not args.html.parent.is_dir():
        raise InputError(f"--html {args.html}: expected a .html file in an existing folder")
    result = audit(args.folder.expanduser(), args.beam, args.layout)
    size, skipped = f"{result.pieces:,} pieces", reasons(result.skipped)
    if args.json:
        print(json.dumps(result.to_dict(), indent=1))
    else:
        print(size)
        for kind, heading in report_page.KINDS.items():
            pairs = [overlap.facts for overlap in result.found if overlap.facts["kind"] == kind]
            lines = [f"{pair['a']} and {pair['b']}: {report_page.likeness(pair)}" for pair in pairs]
            print(listing(heading, lines))
        print(listing("Skipped", skipped))
    title = f"Audit of {printable(args.folder.resolve().name)}"
    args.html.write_text(
        report_page.page(title, [size], result.found, {"Skipped": skipped}), "utf-8"
    )
    print(f"Report: {args.html}", file=sys.stderr if args.json else sys.stdout)

"""Score a transcription against its reference: two files of notes, or two folders of MIDI."""

import argparse
import json
import pathlib
import sys

from mt3_events.base.errors import printable
from mt3_events.cli import arguments
from mt3_events.metrics import score_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REFERENCE", type=pathlib.Path)
    parser.add_argument("estimate", metavar="ESTIMATE", type=pathlib.Path)
    parser.add_argument("--json", action="store_true", help="print an object of MT3's names")
    arguments.add_sustain(parser)


def run(args: argparse.Namespace) -> None:
    scores, warnings = score_files.score_files(args.reference, args.estimate, args.sustain)
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
    print(json.dumps(scores, indent=1) if args.json else score_files.table(scores))

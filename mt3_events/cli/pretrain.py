"""Pre-train a model on the notes of a dataset, which needs no audio."""

import argparse

from mt3_events.base import terminal
from mt3_events.base.errors import printable
from mt3_events.cli import run_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("dataset", metavar="DATASET", help="a built dataset, such as MIDI alone")
    run_flags.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Trains the transcription model's network to fill in hidden spans of event tokens."""
    run_flags.train(args, run_flags.gin_options(args, [args.dataset]), is_pretraining=True)
    terminal.results.info(
        "Next: mt3-events train DATASET --model-dir NEW --checkpoint %s, with the same --config",
        printable(args.model_dir),
    )

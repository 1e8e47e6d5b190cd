"""Train a model on a built dataset. The short form of `python -m t5x.train`."""

import argparse
import os

from mt3_events.audio.rendering.soundfonts import find_soundfonts
from mt3_events.cli import arguments, run_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "datasets", nargs="+", metavar="DATASET", help="a built dataset; several make a mixture"
    )
    run_flags.add_arguments(parser)
    arguments.add_soundfonts(parser)
    parser.add_argument(
        "--augmentation",
        choices=("recording", "none"),
        help="recording adds rooms, noise and filters, for a model that is to hear real recordings",
    )


def run(args: argparse.Namespace) -> None:
    """Trains."""
    options = run_flags.gin_options(args, args.datasets)
    if args.augmentation:
        options["Augmentation.preset"] = None if args.augmentation == "none" else args.augmentation
    if args.soundfonts:
        find_soundfonts(args.soundfonts)  # Refuses a bad one before the slow imports.
        paths = map(os.path.expanduser, args.soundfonts)
        options["SOUNDFONTS"] = list(map(os.path.abspath, paths))
    run_flags.train(args, options)

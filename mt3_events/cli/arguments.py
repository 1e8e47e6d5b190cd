"""Arguments that several commands take."""

import argparse
from collections.abc import Callable


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        metavar="D",
        help="TFDS's data directory (default: $TFDS_DATA_DIR or ~/tensorflow_datasets)",
    )


def add_sustain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-sustain", dest="sustain", action="store_false", help="ignore the sustain pedal"
    )


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least}, not {text!r}")
        return int(text)

    return whole_number


def add_beam(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--beam-pipeline-options",
        dest="beam",
        type=lambda text: [f"--{option}" for option in text.split(",")],
        metavar="A=B,...",
        help="run on Apache Beam with these options, as `tfds build` takes them",
    )

"""Arguments that several commands take."""

import argparse
import dataclasses
import importlib
import sys
from collections.abc import Callable, Collection
from typing import Any

from mt3_events.base.errors import InputError
from mt3_events.base.option_fields import flag_of
from mt3_events.corpora.build_options import LABEL_OPTIONS, BuildOptions
from mt3_events.notes.groupings import GROUPINGS
from mt3_events.tokens.token_format import TokenFormat


def add_options(
    parser: argparse.ArgumentParser, kind: Any, only: Collection[str] | None = None
) -> None:
    """Adds a flag for each field that the dataclass `kind` declares with `option`, or for some."""
    for field in dataclasses.fields(kind):
        if only is not None and field.name not in only:
            continue
        options: dict[str, Any] = {"dest": field.name, "default": field.default}
        if isinstance(field.default, bool):
            options["action"] = "store_false" if field.default else "store_true"
        elif isinstance(field.default, int):
            options["type"] = at_least(1)
        elif isinstance(field.default, float):
            options["type"] = float
        elif isinstance(field.default, tuple):
            options |= {"nargs": "+", "action": "extend", "default": list(field.default)}
        parser.add_argument(flag_of(field), **options, **field.metadata["argparse"])


def add_label_options(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of `build` that say how a user's own labels are read."""
    add_options(parser, BuildOptions, only=LABEL_OPTIONS)


def label_options(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the values of those flags, as arguments of `BuildOptions`."""
    return {name: getattr(args, name) for name in LABEL_OPTIONS}


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    """Adds `--data-dir`."""
    parser.add_argument(
        "--data-dir",
        metavar="D",
        help="TFDS's data directory (default: $TFDS_DATA_DIR or ~/tensorflow_datasets)",
    )


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    """Adds `--overwrite`, whose value is for `outputs.check_output`."""
    parser.add_argument(
        "--overwrite", action="store_true", help="replace outputs that exist, but never an input"
    )


def add_soundfonts(parser: argparse.ArgumentParser) -> None:
    """Adds `--soundfont`, which may be given several times."""
    parser.add_argument(
        "--soundfont",
        dest="soundfonts",
        action="append",
        metavar="F",
        help="a file or a folder of them, to render a dataset that has no audio",
    )


def add_grouping(parser: argparse.ArgumentParser) -> None:
    """Adds `--grouping`."""
    parser.add_argument(
        "--grouping",
        default=TokenFormat.grouping,
        help=f"of programs: {', '.join(GROUPINGS)} or a file (default: %(default)s)",
    )


def add_sustain(parser: argparse.ArgumentParser) -> None:
    """Adds `--no-sustain`, as `sustain`."""
    parser.add_argument(
        "--no-sustain", dest="sustain", action="store_false", help="ignore the sustain pedal"
    )


def add_imports(
    parser: argparse.ArgumentParser, meaning: str = "a module that registers a layout"
) -> None:
    """Adds `--imports`, whose value is for `import_modules`."""
    parser.add_argument(
        "--imports",
        action="append",
        default=[],
        metavar="MODULE",
        help=meaning,
    )


def import_modules(names: list[str]) -> None:
    """Imports the user's modules, which may lie in the working directory."""
    sys.path.append("")
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise InputError(f"--imports {name}: {error}") from None


def add_beam(parser: argparse.ArgumentParser) -> None:
    """Adds `--beam-pipeline-options`, as `beam`: a list of Beam's flags."""
    parser.add_argument(
        "--beam-pipeline-options",
        dest="beam",
        type=lambda text: [f"--{option}" for option in text.split(",")],
        metavar="A=B,...",
        help="run on Apache Beam with these options, as `tfds build` takes them",
    )


def at_least(least: int) -> Callable[[str], int]:
    """Returns the argparse type of whole numbers from `least`."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least}, not {text!r}")
        return int(text)

    return whole_number

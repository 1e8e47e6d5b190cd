"""Build a dataset from a folder of audio and MIDI files."""

import argparse
import dataclasses
import importlib
import pathlib
import shlex
import sys

from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLITS
from mt3_events.cli import arguments, startup
from mt3_events.corpora import Listing, build_options
from mt3_events.curation.report import Report
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.note_codec import ONE_BIN
from mt3_events.tokens.task_names import task_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = build_options.BuildOptions()
    parser.add_argument(
        "folder", metavar="DIR", type=pathlib.Path, help="the folder to read, or a manifest"
    )
    parser.add_argument("--name", required=True, help="letters, digits and underscores")
    arguments.add_data_dir(parser)
    parser.add_argument(
        "--layout",
        default=defaults.layout,
        help="such as folder, manifest or cerberus4 (default: auto)",
    )
    parser.add_argument(
        "--imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="one that registers a layout",
    )
    parser.add_argument(
        "--soundfont", metavar="F", help="render MIDI that has no audio, with FluidSynth"
    )
    parser.add_argument("--stems", action="store_true", help="store stems too, for augmentation")
    parser.add_argument("--as-published", action="store_true", help="correct and map no labels")
    parser.add_argument(
        "--exclude", nargs="+", action="extend", default=[], metavar="ID", help="pieces or stems"
    )
    parser.add_argument(
        "--dedup",
        choices=build_options.DEDUP_MODES,
        default=defaults.dedup,
        help="what to remove from train (default: %(default)s)",
    )
    parser.add_argument("--strict", action="store_true", help="fail instead of skipping a file")
    arguments.add_sustain(parser)
    for split in ("validation", "test"):
        parser.add_argument(
            f"--{split}-share",
            type=float,
            metavar="P",
            default=getattr(defaults, f"{split}_share"),
            help=f"the share for {split} where DIR has no split folders (default: %(default)s)",
        )
    arguments.add_beam(parser)


def run(args: argparse.Namespace) -> None:
    # Checked before TensorFlow loads, so that a mistake is answered at once.
    chosen = {f.name: getattr(args, f.name) for f in dataclasses.fields(build_options.BuildOptions)}
    check_name(args.name)
    Listing(args.folder.expanduser(), build_options.BuildOptions(**chosen), Report())

    startup.load_tensorflow()
    from mt3_events.datasets import corpus

    sys.path.append("")  # As `python -m` has it.
    for module in args.imports:
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise InputError(f"--imports {module}: {error}") from None
    config = corpus.CorpusConfig(name=args.name, **chosen)
    corpus.Mt3Corpus.build(args.folder, config, args.data_dir, args.beam)
    built = BuiltDataset.find(args.name, args.data_dir)
    if built.metadata["has_audio"]:
        task = task_name(
            args.name, vocab_config=ONE_BIN, suffix=min(built.splits, key=SPLITS.index)
        )
        where = ["--data-dir", args.data_dir] if args.data_dir else []
        print("Next:", shlex.join(["mt3-events", "inspect", task, *where]))

"""Build a dataset from a folder of audio and MIDI files."""

import argparse
import dataclasses
import pathlib
import shlex

from mt3_events.base import option_fields
from mt3_events.base.splits import SPLITS
from mt3_events.cli import arguments, startup
from mt3_events.corpora import Listing
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.task_names import task_name
from mt3_events.tokens.token_format import TokenFormat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments. Most are the fields of `BuildOptions`."""
    parser.add_argument(
        "folder", metavar="DIR", type=pathlib.Path, help="the folder to read, or a manifest"
    )
    parser.add_argument("--name", required=True, help="letters, digits and underscores")
    arguments.add_data_dir(parser)
    arguments.add_options(parser, BuildOptions)
    arguments.add_imports(parser)
    arguments.add_beam(parser)


def run(args: argparse.Namespace) -> None:
    """Builds the dataset, and says what to run next."""
    # These are checked before TensorFlow loads, so that a mistake is answered at once.
    check_name(args.name)
    options = option_fields.collect(BuildOptions, args)
    Listing(args.folder.expanduser(), options, ListingReport())

    startup.load_tensorflow()
    from mt3_events.datasets import CorpusConfig, Mt3Corpus

    arguments.import_modules(args.imports)
    config = CorpusConfig(name=args.name, **dataclasses.asdict(options))
    Mt3Corpus.build(args.folder, config, args.data_dir, args.beam)

    dataset = BuiltDataset.find(args.name, args.data_dir)
    data_dir = ["--data-dir", args.data_dir] if args.data_dir else []
    if dataset.metadata["has_audio"]:
        first_split = min(dataset.splits, key=SPLITS.index)
        task = task_name(args.name, TokenFormat.encoding, TokenFormat.vocab_config, first_split)
        print("Next:", shlex.join(["mt3-events", "inspect", task, *data_dir]))
    elif "train" in dataset.splits:
        train = ["mt3-events", "train", args.name, "--model-dir", "model", *data_dir]
        print("Next:", shlex.join([*train, "--soundfont", "FILE"]))

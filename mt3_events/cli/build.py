"""Build a dataset from a folder of audio and MIDI files."""

import argparse
import dataclasses
import pathlib
import shlex

from mt3_events.cli import arguments, startup
from mt3_events.corpora import folder, options
from mt3_events.corpora.report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = options.BuildOptions()
    parser.add_argument("folder", metavar="DIR", type=pathlib.Path, help="the folder to read")
    parser.add_argument("--name", required=True, help="letters, digits and underscores")
    arguments.add_data_dir(parser)
    parser.add_argument("--layout", choices=options.LAYOUTS, default=defaults.layout)
    parser.add_argument(
        "--dedup",
        choices=options.DEDUP_MODES,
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
    chosen = {f.name: getattr(args, f.name) for f in dataclasses.fields(options.BuildOptions)}
    options.check_name(args.name)
    options.BuildOptions(**chosen)
    folder.find_pieces(args.folder.expanduser(), Report())

    startup.load_tensorflow()
    from mt3_events.datasets import corpus

    config = corpus.CorpusConfig(name=args.name, **chosen)
    corpus.Mt3Corpus.build(args.folder, config, args.data_dir, args.beam)
    where = ["--data-dir", args.data_dir] if args.data_dir else []
    print(
        "Next:", shlex.join(["mt3-events", "inspect", f"{args.name}_notes_ties_vb1_train", *where])
    )

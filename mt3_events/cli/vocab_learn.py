"""Shorten targets with merges of events."""

import argparse
import pathlib

from etils import epath

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.bpe import learn_merges
from mt3_events.cli import arguments
from mt3_events.curation.learnt_music import SUFFIX
from mt3_events.files import outputs
from mt3_events.parallel.workers import Workers
from mt3_events.sampling.token_segments import find_pieces, segments_of
from mt3_events.tokens.encodings import ENCODINGS
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    count = arguments.at_least(1)
    parser.add_argument(
        "source", metavar="SOURCE", help="a corpus's folder, a manifest, or a built dataset's name"
    )
    parser.add_argument("--out", required=True, type=pathlib.Path, metavar="FILE")
    arguments.add_overwrite(parser)
    arguments.add_data_dir(parser)
    parser.add_argument("--merges", type=count, metavar="N", help="default: as many as possible")
    parser.add_argument(
        "--frames", type=count, default=256, metavar="N", help="the longest segment (default: 256)"
    )
    parser.add_argument(
        "--velocity-bins",
        type=count,
        default=TokenFormat.vocab_config.num_velocity_bins,
        metavar="N",
        help="default: %(default)s",
    )
    parser.add_argument("--encoding", choices=ENCODINGS, default=TokenFormat.encoding)
    arguments.add_grouping(parser)
    parser.add_argument("--layout", default="auto", help="of a folder, as for build")
    arguments.add_imports(parser)


def run(args: argparse.Namespace) -> None:
    """Learns merges from the training pieces, and measures them on the others."""
    record = epath.Path(f"{args.out}{SUFFIX}")
    outputs.check_outputs([args.out, record], [args.source], args.overwrite)
    vocab_config = VocabularyConfig(num_velocity_bins=args.velocity_bins)
    token_format = TokenFormat(vocab_config, args.encoding, args.grouping)
    arguments.import_modules(args.imports)
    with Workers() as pool:
        pieces = find_pieces(args.source, args.data_dir, args.layout, pool)
        if not pieces.training:
            raise InputError(f"{args.source} has no training pieces to learn from")
        segments = segments_of(pieces.training, token_format, args.frames)
        merges = learn_merges(segments, vocab_config, args.frames, args.merges)
        merges.save(args.out)
        pieces.learnt(args.source).write(record)
        learnt = f"{len(merges.merges)} merges from {len(pieces.training)} pieces"
        print(f"{learnt}: {printable(args.out)}")

        plain_tokens = 0
        merged_tokens = 0
        for segment in segments_of(pieces.held_out, token_format, args.frames):
            plain_tokens += len(segment)
            merged_tokens += len(merges.encode(segment))
    if plain_tokens:
        print(
            f"Targets of {len(pieces.held_out)} held-out pieces: "
            f"{1 - merged_tokens / plain_tokens:.1%} shorter, "
            f"{plain_tokens:,} to {merged_tokens:,} tokens"
        )
    else:
        print("No piece with notes is held out, so the saving is not measured.")
    terminal.warn({"Skipped": pieces.skipped.lines()}, in_report=False)

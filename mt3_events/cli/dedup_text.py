"""Remove repeated passages from JSON Lines files, text files or a TFDS dataset."""

import argparse
import dataclasses
import pathlib

from mt3_events.base.errors import InputError
from mt3_events.base.skipped import SkippedFiles
from mt3_events.base.terminal import warn
from mt3_events.base.workers import Workers
from mt3_events.cli import arguments, startup
from mt3_events.dedup.repeats import KEEP
from mt3_events.texts import cleaning, text_parts, writing
from mt3_events.texts.text_options import TextOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, defaults = parser.add_argument, TextOptions()
    add(
        "inputs",
        nargs="+",
        type=pathlib.Path,
        metavar="INPUT",
        help="files, folders of files, or the folder of one prepared TFDS dataset",
    )
    add(
        "--out",
        required=True,
        type=pathlib.Path,
        help="a .jsonl file or a folder; for a TFDS dataset, the data directory",
    )
    add(
        "--min-length",
        type=arguments.at_least(1),
        default=defaults.min_length,
        metavar="N",
        help="the shortest repeat to remove (default: %(default)s)",
    )
    add("--keep", choices=KEEP, default=defaults.keep, help="which occurrence stays")
    add("--text-key", default=defaults.text_key, metavar="KEY", help="default: %(default)s")
    add("--tokenizer", metavar="FILE", help="count tokens of this tokenizer.json or .model")
    add("--size-file", metavar="FILE", help="the .size file of deduplicate-text-datasets")
    add("--byterange-file", metavar="FILE", help="its .byterange file, to apply without a search")
    add("--drop-empty", action="store_true", help="leave out emptied documents")
    add(
        "--memory-budget",
        type=arguments.at_least(1),
        default=defaults.memory_budget,
        metavar="BYTES",
        help="what the search may use before it works through files (default: 3 GiB)",
    )
    add("--name", default="default", help="the name of the new TFDS dataset")
    arguments.add_beam(parser)


def run(args: argparse.Namespace) -> None:
    chosen = {field.name: getattr(args, field.name) for field in dataclasses.fields(TextOptions)}
    options, skipped = TextOptions(**chosen), SkippedFiles()
    if any((given / "dataset_info.json").exists() for given in args.inputs):
        if len(args.inputs) > 1:
            raise InputError("A TFDS dataset must be the only input")
        startup.load_tensorflow()
        from mt3_events.datasets import DedupText, DedupTextConfig

        config = DedupTextConfig(name=args.name, source=str(args.inputs[0]), **chosen)
        DedupText.build(None, config, args.out, args.beam)
        print(f"Wrote dedup_text/{args.name} in {args.out}")
        return
    parts = text_parts.find_parts(args.inputs, options.text_key, skipped)
    writing.check_out(args.out, args.inputs, parts)
    with Workers(args.beam) as pool:
        jobs, warnings = cleaning.plan(parts, options, pool)
        print(cleaning.table(writing.write(jobs, args.out, pool)))
    warn({"Skipped": skipped.lines(), "Warnings": warnings}, in_report=False)

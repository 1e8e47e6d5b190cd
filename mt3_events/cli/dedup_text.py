"""Remove repeated passages from JSON Lines files, text files or a TFDS dataset."""

import argparse
import dataclasses
import pathlib
import urllib.parse

from mt3_events.base import option_fields, terminal
from mt3_events.base.errors import InputError
from mt3_events.cli import arguments, startup
from mt3_events.files.skipped import SkippedFiles
from mt3_events.parallel.workers import Workers
from mt3_events.texts import cut_plan, output_files, text_counts, text_parts
from mt3_events.texts.text_options import TextOptions, option_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument(
        "inputs",
        nargs="+",
        type=pathlib.Path,
        metavar="INPUT",
        help="files, folders of files, or the folder of one prepared TFDS dataset",
    )
    parser.add_argument(
        "--out",
        required=True,
        help="a .jsonl file or a folder; for a TFDS dataset, the data directory",
    )
    arguments.add_overwrite(parser)
    arguments.add_options(parser, TextOptions)
    parser.add_argument("--name", default="default", help="the name of the new TFDS dataset")
    arguments.add_beam(parser)


def run(args: argparse.Namespace) -> None:
    """Writes the inputs without their repeats, and prints what each split lost."""
    options = option_fields.collect(TextOptions, args)
    if any((path / "dataset_info.json").exists() for path in args.inputs):
        _clean_dataset(args, options)
    else:
        _clean_files(args, options)


def _clean_dataset(args: argparse.Namespace, options: TextOptions) -> None:
    if len(args.inputs) > 1:
        raise InputError("A TFDS dataset must be the only input")
    startup.load_tensorflow()
    from mt3_events.datasets import DedupText, DedupTextConfig

    source = str(args.inputs[0])
    config = DedupTextConfig(name=args.name, source=source, **dataclasses.asdict(options))
    target = DedupText(config=config, data_dir=args.out).data_path
    if target.exists() and not args.overwrite:
        raise InputError(f"{target} exists; give another --name, or pass --overwrite")
    DedupText.build(None, config, args.out, args.beam)
    print(f"Wrote dedup_text/{args.name} in {args.out}")


def _clean_files(args: argparse.Namespace, options: TextOptions) -> None:
    if urllib.parse.urlsplit(args.out).netloc:
        raise InputError(f"--out {args.out}: files are written to a mounted disk, not to a bucket")
    out = pathlib.Path(args.out)
    skipped = SkippedFiles()
    parts = text_parts.find_parts(args.inputs, options.text_key, skipped)
    output_files.check_out(out, [*args.inputs, *option_files(options)], parts, args.overwrite)
    with Workers(args.beam) as pool:
        jobs, warnings = cut_plan.plan(parts, options, pool)
        counts = output_files.write(jobs, parts, out, pool)
        print(text_counts.table(counts))
    terminal.warn({"Skipped": skipped.lines(), "Warnings": warnings}, in_report=False)

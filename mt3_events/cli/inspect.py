"""Print an example's tokens and the lengths of a task's targets, and draw the example."""

import argparse
import pathlib

from mt3_events.base.errors import InputError
from mt3_events.cli import arguments, startup
from mt3_events.notes.groupings import GROUPINGS
from mt3_events.tokens import task_names

_FORMATS = (".png", ".jpg", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="such as mine_notes_ties_vb1_train")
    arguments.add_data_dir(parser)
    parser.add_argument("--out", type=pathlib.Path, help="the picture's file (default: TASK.png)")
    parser.add_argument("--split", choices=("train", "eval"), help="default: the task's first")
    parser.add_argument("--grouping", default="full", help=f"{', '.join(GROUPINGS)} or a file")
    parser.add_argument("--merges", metavar="FILE", help="from `mt3-events vocab learn`")
    for flag, least, default, meaning in (
        ("--index", 0, None, "the example to show (default: a typical one)"),
        ("--examples", 1, 200, "how many examples to measure"),
        ("--frames", 1, 256, "the length of the inputs"),
        ("--target-length", 1, 1024, "the length to compare the targets with"),
        ("--mix", 1, None, "mix up to this many training examples"),
        ("--seed", 0, 0, "fixes the windows"),
    ):
        described = meaning if default is None else f"{meaning} (default: {default})"
        kind = arguments.at_least(least)
        parser.add_argument(flag, type=kind, default=default, metavar="N", help=described)


def run(args: argparse.Namespace) -> None:
    if args.out and (args.out.suffix.lower() not in _FORMATS or not args.out.parent.is_dir()):
        raise InputError(f"--out {args.out}: expected a {'/'.join(_FORMATS)} in an existing folder")

    startup.load_tensorflow()
    from mt3_events import tasks
    from mt3_events.pipeline import inspection
    from mt3_events.stored.built import built_names

    for name in {*built_names(args.data_dir), task_names.dataset_of(args.task) or "default"}:
        tasks.register(
            name,
            args.data_dir,
            grouping=args.grouping,
            max_examples_per_mix=args.mix,
            merges=args.merges,
        )
    text = inspection.inspect_task(
        inspection.find_task(args.task),
        args.split or ("train" if args.task.endswith("_train") else "eval"),
        args.out or f"{args.task}.png",
        frames=args.frames,
        limit=args.target_length,
        index=args.index,
        sample=args.examples,
        seed=args.seed,
    )
    print(text)

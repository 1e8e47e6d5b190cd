"""Print an example's tokens and the lengths of a task's targets, and draw the example."""

import argparse
import pathlib

from mt3_events.base import outputs
from mt3_events.base.errors import InputError
from mt3_events.cli import arguments, startup
from mt3_events.tokens import task_names
from mt3_events.tokens.merges import EventMerges
from mt3_events.tokens.token_format import TokenFormat

_PICTURE_SUFFIXES = (".png", ".jpg", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""

    def add_number(flag: str, meaning: str, least: int, default: int | None = None) -> None:
        if default is not None:
            meaning += f" (default: {default})"
        whole_number = arguments.at_least(least)
        parser.add_argument(flag, type=whole_number, default=default, metavar="N", help=meaning)

    parser.add_argument("task", metavar="TASK", help="such as mine_notes_ties_vb1_train")
    arguments.add_data_dir(parser)
    parser.add_argument("--out", type=pathlib.Path, help="the picture's file (default: TASK.png)")
    parser.add_argument("--split", choices=("train", "eval"), help="default: the task's first")
    arguments.add_grouping(parser)
    parser.add_argument("--merges", metavar="FILE", help="from `mt3-events vocab learn`")
    add_number("--index", "the example to show (default: a typical one)", least=0)
    add_number("--examples", "how many examples to measure", least=1, default=200)
    add_number("--frames", "the length of the inputs", least=1, default=256)
    add_number("--target-length", "the length to compare the targets with", least=1, default=1024)
    add_number("--mix", "mix up to this many training examples", least=1)
    add_number("--seed", "fixes the windows", least=0, default=0)


def run(args: argparse.Namespace) -> None:
    """Registers the tasks of every built dataset, and inspects the one that is named."""
    if args.out:
        _check_picture_path(args.out)
    token_format = _token_format(args)

    startup.load_tensorflow()
    from mt3_events import tasks
    from mt3_events.pipeline import inspection, picture
    from mt3_events.stored.built import built_names

    out = args.out or pathlib.Path(f"{args.task}.png")
    outputs.check_replaceable(out, picture.is_own_picture, "inspect")

    # The task's own dataset is registered even if it is not built, so that the error says so.
    wanted_dataset = task_names.dataset_of(args.task) or "default"
    for name in {*built_names(args.data_dir), wanted_dataset}:
        tasks.register(
            name, args.data_dir, max_examples_per_mix=args.mix, token_format=token_format
        )
    first_split = "train" if args.task.endswith("_train") else "eval"
    text = inspection.inspect_task(
        inspection.find_task(args.task),
        split=args.split or first_split,
        out=out,
        frames=args.frames,
        limit=args.target_length,
        index=args.index,
        sample=args.examples,
        seed=args.seed,
    )
    print(text)


def _check_picture_path(path: pathlib.Path) -> None:
    """Raises InputError unless a picture of this format can go into an existing folder."""
    if path.suffix.lower() not in _PICTURE_SUFFIXES or not path.parent.is_dir():
        suffixes = "/".join(_PICTURE_SUFFIXES)
        raise InputError(f"--out {path}: expected a {suffixes} in an existing folder")


def _token_format(args: argparse.Namespace) -> TokenFormat:
    """Returns the format of the flags. Merges bring the vocabulary that they were learnt for."""
    if not args.merges:
        return TokenFormat(grouping=args.grouping)
    merges = EventMerges.load(args.merges)
    return TokenFormat(merges.vocab_config, grouping=args.grouping, merges=merges)

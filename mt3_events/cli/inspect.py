"""Show one example of a task, with its sources and tokens, and the lengths of the targets."""

import argparse
import functools
import pathlib
from typing import TYPE_CHECKING, Any

from mt3_events.base.errors import InputError
from mt3_events.cli import arguments, startup
from mt3_events.files import outputs

if TYPE_CHECKING:
    from mt3_events.sampling.stream.stream import Stream

_AUGMENTATION_FLAGS = ("min_stems", "max_stems", "gain_db", "pitch_shift", "across_datasets")


class _Default(int):
    """A flag's default, which can be told from the same number typed by the user."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""

    def add_number(flag: str, meaning: str, least: int, default: int | None = None) -> None:
        if default is not None:
            meaning += f" (default: {default})"
            default = _Default(default)
        whole_number = arguments.at_least(least)
        parser.add_argument(flag, type=whole_number, default=default, metavar="N", help=meaning)

    parser.add_argument("task", metavar="TASK", help="such as mine_notes_ties_vb1_train")
    arguments.add_overwrite(parser)
    arguments.add_data_dir(parser)
    parser.add_argument("--out", type=pathlib.Path, help="the picture's file (default: TASK.png)")
    parser.add_argument("--split", choices=("train", "eval"), help="default: the task's first")
    add_number("--seed", "fixes the stream", least=0, default=0)
    add_number("--example", "the example to show, with its audio and MIDI", least=0)
    add_number("--index", "the same, but write only the picture (default: a typical one)", least=0)
    parser.add_argument(
        "--piece", metavar="ID", help="show a segment of this piece; --example says which"
    )
    add_number("--examples", "how many examples to measure", least=1, default=200)
    add_number("--frames", "the length of the inputs", least=1, default=256)
    add_number("--target-length", "the length to compare the targets with", least=1, default=1024)

    parser.add_argument("--model-dir", metavar="DIR", help="take the options and seed of this run")
    arguments.add_imports(parser, "a module that registers an encoding, or calls tasks.register")
    arguments.add_grouping(parser)
    arguments.add_soundfonts(parser)
    parser.add_argument("--merges", metavar="FILE", help="from `mt3-events vocab learn`")
    parser.add_argument("--datasets", nargs="+", metavar="NAME", help="those of a mixture")
    add_number("--mix", "mix up to this many training examples", least=1)
    add_number("--min-stems", "play a subset of at least this many stems", least=1)
    add_number("--max-stems", "play a subset of at most this many stems", least=1)
    add_number("--pitch-shift", "shift by up to this many semitones", least=0)
    parser.add_argument("--gain-db", type=float, metavar="DB", help="a gain of up to this much")
    parser.add_argument("--across-datasets", action="store_true", help="mix windows of any dataset")
    parser.add_argument("--augmentation", metavar="PRESET", help="such as recording")
    parser.add_argument("--skip-too-long", action="store_true", help="as the task's option")


def run(args: argparse.Namespace) -> None:
    """Prints the example and the lengths, and writes the example's files."""
    from mt3_events.inspection import inspecting, picture
    from mt3_events.sampling.stream import named_tasks

    out = args.out or pathlib.Path(f"{args.task}.png")
    if args.out:
        picture.check_path(args.out, "--out")
    if None not in (args.example, args.index):
        raise InputError("Give --example or --index, not both")

    keywords = _keywords(args)
    arguments.import_modules(args.imports)
    is_registered = any(args.task.startswith(f"{name}_") for name in named_tasks.REGISTERED)
    if keywords and (args.model_dir or (args.imports and is_registered)):
        raise InputError("--model-dir and --imports bring the task's options; give no others")
    if args.model_dir:
        _follow_run(args)
    request = inspecting.Request(
        args.task,
        out,
        limit=args.target_length,
        index=args.index if args.example is None else args.example,
        sample=args.examples,
        seed=args.seed,
        with_sound=args.example is not None or args.piece is not None,
    )
    outputs.check_outputs(request.files, [], args.overwrite)
    print(inspecting.inspect_stream(functools.partial(_open_stream, args, keywords), request))


def _open_stream(args: argparse.Namespace, keywords: dict[str, Any], limit: int | None) -> "Stream":
    from mt3_events.inspection.named_piece import segments_of_piece
    from mt3_events.sampling.stream.named_tasks import named_task
    from mt3_events.sampling.stream.stream import Lengths
    from mt3_events.sampling.stream.task_streams import TaskStreams

    task = named_task(args.task, args.data_dir, keywords)
    lengths = Lengths(int(args.frames), limit)
    if args.piece is not None:
        return segments_of_piece(task, args.piece, lengths)
    return TaskStreams(task).open(args.split, lengths)


def _keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the flags that are given, as keywords of `tasks.register`."""
    from mt3_events.augmentation import Augmentation

    changes = {name: getattr(args, name) for name in _AUGMENTATION_FLAGS if getattr(args, name)}
    if args.augmentation:
        changes["preset"] = args.augmentation
    keywords = {
        "grouping": None if args.grouping == "full" else args.grouping,
        "merges": args.merges,
        "datasets": args.datasets,
        "soundfonts": args.soundfonts,
        "max_examples_per_mix": args.mix,
        "skip_too_long": args.skip_too_long,
        "augmentation": Augmentation(**changes) if changes else None,
    }
    return {name: value for name, value in keywords.items() if value}


def _follow_run(args: argparse.Namespace) -> None:
    """Registers a run's tasks, and puts its seed and lengths in the place of the defaults."""
    startup.load_t5x()
    from mt3_events.training import launch

    seed, lengths = launch.register_tasks_of(args.model_dir)
    of_run = {"seed": seed, "frames": lengths["inputs"], "target_length": lengths["targets"]}
    for name, value in of_run.items():
        if isinstance(getattr(args, name), _Default):
            setattr(args, name, value)

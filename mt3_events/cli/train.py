"""Train a model on a built dataset. The short form of `python -m t5x.train`."""

import argparse
import difflib
import pathlib
import re
import runpy
import sys

from mt3_events.base import text_files
from mt3_events.base.errors import InputError
from mt3_events.cli import arguments, startup

_CONFIGS = ("tiny", "mt3", "ismir2021", "finetune")
_SHIPPED = pathlib.Path(__file__).parents[1] / "gin"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("datasets", nargs="+", metavar="DATASET", help="a built dataset; several make a mixture")
    add("--model-dir", required=True, metavar="DIR", help="a run that is there is resumed")
    add(
        "--config",
        default="tiny",
        help=f"{', '.join(_CONFIGS)} or a gin file (default: %(default)s)",
    )
    arguments.add_data_dir(parser)
    add("--steps", type=arguments.at_least(1), metavar="N", help="the step to stop at")
    add("--batch-size", type=arguments.at_least(1), metavar="N")
    add("--checkpoint", metavar="PATH", help="weights to start from")
    add("--gin", action="append", default=[], metavar="NAME=VALUE", help="one more gin binding")
    add("--verbose", action="store_true", help="show T5X's log")


def run(args: argparse.Namespace) -> None:
    config = pathlib.Path(args.config)
    if args.config in _CONFIGS:
        config = _SHIPPED / f"{args.config}.gin"
    if not config.is_file():
        raise InputError(f"--config {config}: expected {', '.join(_CONFIGS)} or a gin file")
    if args.config == "finetune" and not args.checkpoint:
        raise InputError("--config finetune needs --checkpoint")
    more = [_binding(text, config) for text in args.gin]
    startup.load_t5x()
    import gin

    mixed = len(args.datasets) > 1
    macros = {
        "DATASET": "_and_".join(args.datasets)[:100],
        "DATASETS": args.datasets if mixed else None,
        "DATA_DIR": args.data_dir,
        "MODEL_DIR": args.model_dir,
        "TRAIN_STEPS": args.steps,
        "BATCH_SIZE": args.batch_size,
        "CHECKPOINT_PATH": args.checkpoint,
    }
    bindings = [f"{name}={value!r}" for name, value in macros.items() if value is not None]
    sys.argv[1:] = [
        f"--gin_file={config.resolve()}",
        *(f"--gin_bindings={binding}" for binding in bindings + more),
        "--alsologtostderr" if args.verbose else "--verbosity=-2",
    ]
    try:
        runpy.run_module("t5x.train", run_name="__main__", alter_sys=True)
    except (ValueError, SyntaxError) as error:
        # gin locks its configuration once all of it has been read.
        if isinstance(error, InputError) or gin.config_is_locked() or args.verbose:
            raise
        raise InputError(f"The gin settings are wrong: {' '.join(str(error).split())}") from None


def _binding(text: str, config: pathlib.Path) -> str:
    """Refuses a macro that nothing reads, as gin does not, and quotes a bare word or path."""
    name, _, value = (part.strip() for part in text.partition("="))
    files = [*_SHIPPED.glob("*.gin"), *config.parent.glob("*.gin"), config]
    known = {macro for file in files for macro in re.findall(r"%(\w+)", text_files.read(file))}
    if "." not in name and name not in known:
        nearest = ", ".join(difflib.get_close_matches(name.upper(), known, cutoff=0))
        raise InputError(f"--gin {name}: no gin file reads this; the nearest names are {nearest}")
    is_bare = re.match(r"[^\W\d]|[~/]|\.+/", value) and value not in ("True", "False", "None")
    return f"{name}={value!r}" if is_bare else text

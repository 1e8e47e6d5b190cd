"""What `train` and `pretrain` share: the flags that describe a run, and starting it."""

import argparse
from collections.abc import Sequence
from typing import Any

from mt3_events.cli import arguments, startup
from mt3_events.training import run_plan

_MAX_MIXTURE_NAME_LENGTH = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `gin_options` and `train` take."""
    parser.add_argument(
        "--model-dir", required=True, metavar="DIR", help="a run there goes on with its settings"
    )
    parser.add_argument(
        "--config",
        help=f"{', '.join(run_plan.SHIPPED_CONFIGS)} or a gin file "
        f"(default: {run_plan.DEFAULT_CONFIG}, or the settings of the run that is resumed)",
    )
    arguments.add_data_dir(parser)
    arguments.add_imports(parser, "a module that registers an encoding")
    parser.add_argument(
        "--steps", type=arguments.at_least(1), metavar="N", help="the step to stop at"
    )
    parser.add_argument("--batch-size", type=arguments.at_least(1), metavar="N")
    parser.add_argument("--checkpoint", metavar="PATH", help="weights to start a new run from")
    parser.add_argument(
        "--gin", action="append", default=[], metavar="NAME=VALUE", help="one more gin binding"
    )
    parser.add_argument("--verbose", action="store_true", help="show T5X's log")


def gin_options(args: argparse.Namespace, datasets: Sequence[str]) -> dict[str, Any]:
    """Returns the datasets and the flags that are given, by their names in gin."""
    macros = {
        "DATASET": "_and_".join(datasets)[:_MAX_MIXTURE_NAME_LENGTH],
        "DATASETS": list(datasets) if len(datasets) > 1 else None,
        "DATA_DIR": args.data_dir,
        "MODEL_DIR": args.model_dir,
        "TRAIN_STEPS": args.steps,
        "BATCH_SIZE": args.batch_size,
        "CHECKPOINT_PATH": args.checkpoint,
    }
    return {name: value for name, value in macros.items() if value is not None}


def train(args: argparse.Namespace, options: dict[str, Any], is_pretraining: bool = False) -> None:
    """Runs T5X. The options are checked first, since it is slow to import."""
    arguments.import_modules(args.imports)
    plan = run_plan.plan_run(args.config, options, args.gin, is_pretraining)
    startup.load_t5x()
    from mt3_events.training import launch

    launch.run_training(plan, args.verbose)

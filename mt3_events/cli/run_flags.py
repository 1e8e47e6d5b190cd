"""What `train` and `pretrain` share: the flags that describe a run, and starting it."""

import argparse
from collections.abc import Sequence

from mt3_events.cli import arguments, startup
from mt3_events.training import gin_inputs


class _NotGiven(str):
    """A flag's default, which can be told from the same text typed by the user."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `bindings` and `train` take."""
    parser.add_argument(
        "--model-dir", required=True, metavar="DIR", help="a run there goes on with its settings"
    )
    parser.add_argument(
        "--config",
        default=_NotGiven(gin_inputs.DEFAULT_CONFIG),
        help=f"{', '.join(gin_inputs.SHIPPED_CONFIGS)} or a gin file "
        "(default: %(default)s, or the settings of the run that is resumed)",
    )
    arguments.add_data_dir(parser)
    parser.add_argument(
        "--steps", type=arguments.at_least(1), metavar="N", help="the step to stop at"
    )
    parser.add_argument("--batch-size", type=arguments.at_least(1), metavar="N")
    parser.add_argument("--checkpoint", metavar="PATH", help="weights to start a new run from")
    parser.add_argument(
        "--gin", action="append", default=[], metavar="NAME=VALUE", help="one more gin binding"
    )
    parser.add_argument("--verbose", action="store_true", help="show T5X's log")


def bindings(args: argparse.Namespace, datasets: Sequence[str]) -> list[str]:
    """Returns the datasets and the flags, other than `--config` and `--gin`, as gin bindings."""
    return gin_inputs.option_bindings(
        datasets,
        data_dir=args.data_dir,
        model_dir=args.model_dir,
        steps=args.steps,
        batch_size=args.batch_size,
        checkpoint=args.checkpoint,
    )


def train(args: argparse.Namespace, options: Sequence[str], is_pretraining: bool = False) -> None:
    """Runs T5X. The options are checked first, since it is slow to import."""
    from mt3_events.training import run_plan

    config = None if isinstance(args.config, _NotGiven) else args.config
    plan = run_plan.plan_run(config, options, args.gin, is_pretraining)

    startup.load_t5x()
    from mt3_events.training import launch

    launch.run_training(plan, args.verbose)

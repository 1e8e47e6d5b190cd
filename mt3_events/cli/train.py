"""Train a model on a built dataset. The short form of `python -m t5x.train`."""

import argparse

from mt3_events.cli import arguments, startup
from mt3_events.training import gin_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "datasets", nargs="+", metavar="DATASET", help="a built dataset; several make a mixture"
    )
    parser.add_argument(
        "--model-dir", required=True, metavar="DIR", help="a run that is there is resumed"
    )
    parser.add_argument(
        "--config",
        default="tiny",
        help=f"{', '.join(gin_inputs.SHIPPED_CONFIGS)} or a gin file (default: %(default)s)",
    )
    arguments.add_data_dir(parser)
    parser.add_argument(
        "--steps", type=arguments.at_least(1), metavar="N", help="the step to stop at"
    )
    parser.add_argument("--batch-size", type=arguments.at_least(1), metavar="N")
    parser.add_argument("--checkpoint", metavar="PATH", help="weights to start from")
    parser.add_argument(
        "--gin", action="append", default=[], metavar="NAME=VALUE", help="one more gin binding"
    )
    parser.add_argument("--verbose", action="store_true", help="show T5X's log")


def run(args: argparse.Namespace) -> None:
    """Trains. The options are checked first, since T5X is slow to import."""
    config_file = gin_inputs.find_config(args.config, args.checkpoint)
    bindings = gin_inputs.option_bindings(
        args.datasets,
        data_dir=args.data_dir,
        model_dir=args.model_dir,
        steps=args.steps,
        batch_size=args.batch_size,
        checkpoint=args.checkpoint,
    )
    bindings += [gin_inputs.user_binding(text, config_file) for text in args.gin]

    startup.load_t5x()
    from mt3_events.training import launch

    launch.run_training(config_file, bindings, args.verbose)

"""Learn merges of events, or add words to a BPE tokenizer."""

import argparse

from mt3_events.cli import vocab_add, vocab_learn

_JOBS = {"learn": vocab_learn, "add": vocab_add}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the two jobs."""
    jobs = parser.add_subparsers(dest="job", required=True)
    for name, module in _JOBS.items():
        module.add_arguments(jobs.add_parser(name, help=module.__doc__, description=module.__doc__))


def run(args: argparse.Namespace) -> None:
    """Runs the job that was named."""
    _JOBS[args.job].run(args)

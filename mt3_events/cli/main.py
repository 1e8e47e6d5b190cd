"""Parses the command line, and turns a user's mistake into one line."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from mt3_events.base.errors import InputError, printable
from mt3_events.cli import audit, build, dedup_text, demo, inspect, score, train, transcribe, vocab

_COMMANDS = {
    "demo": demo,
    "build": build,
    "inspect": inspect,
    "audit": audit,
    "dedup-text": dedup_text,
    "vocab": vocab,
    "train": train,
    "transcribe": transcribe,
    "score": score,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="mt3-events", description="Data for MT3-style music transcription.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        summary = module.__doc__
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For names that the locale lacks.
    try:
        _COMMANDS[args.command].run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        message = str(error).partition("\n  In call to configurable")[0]  # Added by gin.
        print(f"mt3-events {args.command}: {printable(message)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0

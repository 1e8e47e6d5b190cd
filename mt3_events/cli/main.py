"""Parses the command line, and turns a user's mistake into one line."""

import argparse
import contextlib
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from typing import NoReturn

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import (
    align,
    audit,
    build,
    compare,
    corpora,
    dedup_text,
    demo,
    evaluate,
    inspect,
    pretrain,
    score,
    train,
    transcribe,
    vocab,
)

_COMMANDS = {
    "demo": demo,
    "corpora": corpora,
    "align": align,
    "build": build,
    "inspect": inspect,
    "audit": audit,
    "dedup-text": dedup_text,
    "vocab": vocab,
    "pretrain": pretrain,
    "train": train,
    "transcribe": transcribe,
    "score": score,
    "evaluate": evaluate,
    "compare": compare,
}
# The exit statuses that a shell gives for these signals.
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    """Answers a mistake with one line, instead of the whole usage."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see {self.prog} --help)\n")


class _Printer(logging.Handler):
    """Prints results to standard output, and all else to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        stream = sys.stdout if record.name == terminal.results.name else sys.stderr
        print(record.getMessage(), file=stream, flush=True)


@contextlib.contextmanager
def _printing_logs() -> Iterator[None]:
    """Prints the package's log as plain lines, whatever level the libraries' logs have."""
    logger = logging.getLogger("mt3_events")
    printer = _Printer()
    earlier_level = logger.level
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(earlier_level)
        logger.propagate = True


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns the exit status."""
    parser = _Parser(prog="mt3-events", description="Data for MT3-style music transcription.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        summary = module.__doc__
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For names that the locale lacks.
    try:
        with _printing_logs():
            _COMMANDS[args.command].run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (InputError, OSError) as error:
        message = error.message if isinstance(error, InputError) else error
        print(f"mt3-events {args.command}: {printable(message)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0

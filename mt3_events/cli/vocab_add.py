"""Make each word one token of a BPE tokenizer."""

import argparse
import pathlib
from collections.abc import Iterator

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.bpe.words import add_words, output_files
from mt3_events.cli import arguments
from mt3_events.files import outputs, text_files
from mt3_events.files.skipped import SkippedFiles
from mt3_events.texts import text_parts

_SHOWN_LETTERS = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    add = parser.add_argument
    add("tokenizer", metavar="TOKENIZER_JSON", type=pathlib.Path)
    add("--words", required=True, metavar="FILE", help="one word on each line")
    add("--out", required=True, type=pathlib.Path, help="the new tokenizer's file")
    arguments.add_overwrite(parser)
    add("--with-space", action="store_true", help="also add each word behind a space")
    add("--strict", action="store_true", help="fail if a word cannot be one token")
    reuse = parser.add_mutually_exclusive_group()
    reuse.add_argument(
        "--spare", metavar="FILE", help="reuse the ids of these tokens, one on each line"
    )
    reuse.add_argument(
        "--corpus", nargs="+", type=pathlib.Path, metavar="PATH", help="reuse its rarest ids"
    )


def run(args: argparse.Namespace) -> None:
    """Writes the new tokenizer, and lists what could not be done."""
    words = [line.strip() for line in _lines(args.words)]
    if not words:
        raise InputError(f"{args.words} holds no words")
    if args.with_space:
        words += [f" {word}" for word in words]
    skipped = SkippedFiles()
    spare = _lines(args.spare) if args.spare else None
    corpus = text_parts.find_parts(args.corpus, "text", skipped) if args.corpus else []

    files = output_files(args.out)
    inputs = [args.tokenizer, args.words, args.spare, *text_parts.paths(corpus)]
    outputs.check_outputs(files, filter(None, inputs), args.overwrite)
    report = add_words(
        args.tokenizer,
        words,
        args.out,
        spare=spare,
        corpus=_texts(corpus) if corpus else None,
        strict=args.strict,
        overwrite=args.overwrite,
    )

    how = "reused" if args.spare or args.corpus else "appended"
    print(f"{len(report['words'])} words are one token each; {len(report['ids'])} ids {how}")
    print(f"Report: {printable(files.report)}")
    refused = [
        f"{entry['word'][:_SHOWN_LETTERS]!r}: {entry['reason']}" for entry in report["refused"]
    ]
    kept = [repr(token) for token in report["kept_spares"]]
    terminal.warn({"Cannot be one token": refused, "Spare tokens that are needed or unknown": kept})
    terminal.warn({"Skipped": skipped.lines()}, in_report=False)


def _lines(path: str) -> list[str]:
    """Returns the lines that are not empty. A leading space can be part of a token."""
    text_files.check_size(path)
    lines = (line.rstrip() for line in text_files.read(path).split("\n"))
    return [line for line in lines if line]


def _texts(parts: list[text_parts.FilePart]) -> Iterator[str]:
    for part in parts:
        for text, _ in part.documents():
            yield text.decode()

"""Learn merges of events, or add words to a BPE tokenizer."""

import argparse
import pathlib

from mt3_events import bpe
from mt3_events.base import text_files
from mt3_events.base.errors import InputError, printable
from mt3_events.base.skipped import SkippedFiles
from mt3_events.base.terminal import warn
from mt3_events.bpe import material, words
from mt3_events.cli import arguments
from mt3_events.curation.report import Report
from mt3_events.texts import text_parts
from mt3_events.tokens.encodings import ENCODINGS
from mt3_events.tokens.note_codec import VocabularyConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    jobs = parser.add_subparsers(dest="job", required=True)
    learn = jobs.add_parser("learn", help="shorten targets with merges of events")
    add, count = learn.add_argument, arguments.at_least(1)
    add("source", metavar="SOURCE", help="a folder of MIDI files, or a built dataset's name")
    add("--out", required=True, type=pathlib.Path, metavar="FILE")
    arguments.add_data_dir(learn)
    add("--merges", type=count, metavar="N", help="default: as many as possible")
    add("--frames", type=count, default=256, metavar="N", help="the longest segment (default: 256)")
    add("--velocity-bins", type=count, default=1, metavar="N", help="default: 1")
    add("--encoding", choices=ENCODINGS, default="notes_ties")
    add("--grouping", default="full")

    grow = jobs.add_parser("add", help="make each word one token")
    add = grow.add_argument
    add("tokenizer", metavar="TOKENIZER_JSON", type=pathlib.Path)
    add("--words", required=True, metavar="FILE", help="one word on each line")
    add("--out", required=True, type=pathlib.Path, help="the new tokenizer's file")
    add("--with-space", action="store_true", help="also add each word behind a space")
    add("--strict", action="store_true", help="fail if a word cannot be one token")
    add = grow.add_mutually_exclusive_group().add_argument
    add("--spare", metavar="FILE", help="reuse the ids of these tokens, one on each line")
    add("--corpus", nargs="+", type=pathlib.Path, metavar="PATH", help="reuse its rarest ids")


def run(args: argparse.Namespace) -> None:
    (_learn if args.job == "learn" else _add)(args)


def _learn(args: argparse.Namespace) -> None:
    if args.out.is_dir():
        raise InputError(f"--out {args.out} is a folder; name a file")
    config, report = VocabularyConfig(num_velocity_bins=args.velocity_bins), Report()
    training, held_out = material.split_pieces(args.source, args.data_dir, report)
    if not training:
        raise InputError(f"{args.source} has no training pieces to learn from")
    tokens = (config, args.frames, args.encoding, args.grouping)
    merges = bpe.learn_merges(
        material.segments_of(training, *tokens), config, args.frames, args.merges
    )
    merges.save(args.out)
    print(f"{len(merges.merges)} merges from {len(training)} pieces: {printable(args.out)}")
    sizes = [(len(ids), len(merges.encode(ids))) for ids in material.segments_of(held_out, *tokens)]
    before, after = (sum(row[side] for row in sizes) for side in (0, 1))
    if before:
        saving = f"{1 - after / before:.1%} shorter, {before:,} to {after:,} tokens"
        print(f"Targets of {len(held_out)} held-out pieces: {saving}")
    else:
        print("No piece with notes is held out, so the saving is not measured.")
    warn({"Skipped": report.skipped.lines()}, in_report=False)


def _add(args: argparse.Namespace) -> None:
    given = [line.strip() for line in _lines(args.words)]
    if not given:
        raise InputError(f"{args.words} holds no words")
    given += [f" {word}" for word in given if args.with_space]
    spare, corpus, skips = args.spare and _lines(args.spare), None, SkippedFiles()
    if args.corpus:
        parts = text_parts.find_parts(args.corpus, "text", skips)
        corpus = (text.decode() for part in parts for text, _ in part.documents())
    report = bpe.add_words(
        args.tokenizer, given, args.out, spare=spare, corpus=corpus, strict=args.strict
    )
    how = "appended" if spare is None and corpus is None else "reused"
    print(f"{len(report['words'])} words are one token each; {len(report['ids'])} ids {how}")
    print(f"Report: {printable(words.report_path(args.out))}")
    refused = [f"{row['word'][:50]!r}: {row['reason']}" for row in report["refused"]]
    kept = list(map(repr, report["kept_spares"]))
    warn({"Cannot be one token": refused, "Spare tokens that are needed or unknown": kept})
    warn({"Skipped": skips.lines()}, in_report=False)


def _lines(path: str) -> list[str]:
    text_files.check_size(path)
    lines = (line.lstrip("\ufeff").rstrip() for line in text_files.lines(path))
    return [line for line in lines if line]

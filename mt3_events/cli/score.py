"""Score a transcription against its reference: two files of notes, or two folders."""

import argparse
import functools
import json
import pathlib
import sys

from mt3_events.base.errors import InputError, printable
from mt3_events.base.workers import Workers
from mt3_events.cli import arguments
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.sources import Source
from mt3_events.curation.survey import Survey, survey_folder
from mt3_events.metrics import mean_scores
from mt3_events.metrics.piece_scores import NotesFile, Pairing, pair_pieces
from mt3_events.metrics.score_table import score_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("reference", metavar="REFERENCE", type=pathlib.Path)
    parser.add_argument("estimate", metavar="ESTIMATE", type=pathlib.Path)
    parser.add_argument("--json", action="store_true", help="print an object of MT3's names")
    arguments.add_sustain(parser)


def run(args: argparse.Namespace) -> None:
    """Prints the mean scores of the pieces."""
    if args.reference.is_dir() or args.estimate.is_dir():
        pairing = _pair_folders(args.reference, args.estimate, args.sustain)
    else:
        reference = _notes_file(Source("", None, args.reference), args.sustain)
        estimate = _notes_file(Source("", None, args.estimate), args.sustain)
        pairing = Pairing([(reference, estimate)], unused=[])
    scores = mean_scores(pairing.scores())
    print(json.dumps(scores, indent=1) if args.json else score_table(scores))


def _pair_folders(reference: pathlib.Path, estimate: pathlib.Path, sustain: bool) -> Pairing:
    """Pairs the estimates with a corpus's pieces, or failing that with its single files."""
    estimates = _survey(estimate, "label_files")
    for layout in ("auto", "label_files"):
        references = _survey(reference, layout)
        pairing = pair_pieces(
            [_notes_file(source, sustain) for source in references.sources],
            [_notes_file(source, sustain) for source in estimates.sources],
        )
        if pairing.has_match:
            skipped = [*references.report.skipped, *estimates.report.skipped]
            for warning in [*pairing.warnings(), *skipped]:
                print(f"Warning: {printable(warning)}", file=sys.stderr)
            return pairing
    raise InputError(f"No MIDI file in {estimate} is named like one in {reference}")


def _survey(root: pathlib.Path, layout: str) -> Survey:
    options = BuildOptions(layout=layout)
    return survey_folder(root, options, Workers(), labels_only=True, by_path=True)


def _notes_file(source: Source, sustain: bool) -> NotesFile:
    return NotesFile(source.id, source.labels, functools.partial(source.read_notes, sustain))

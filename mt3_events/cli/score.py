"""Score a transcription against its reference: two files of notes, or two folders."""

import argparse
import collections
import dataclasses
import functools
import math
import os
import pathlib
import sys
from collections.abc import Iterable, Iterator

import numpy as np

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base import remarks
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments, score_report
from mt3_events.corpora import layouts
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.finding import find_sources, wanted_layout
from mt3_events.corpora.listing import Listing
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.corpora.note_files import note_files
from mt3_events.corpora.sources import Source, with_table_options
from mt3_events.metrics.piece_pairs import NotesFile, Transcribed, pair_pieces
from mt3_events.notes.columns import Notes
from mt3_events.notes.instruments import read_instruments
from mt3_events.notes.label_files import is_table
from mt3_events.notes.note_tables import read_note_table

# Pieces, and a line for each file that is none.
_Found = tuple[list[Source], list[str]]


@dataclasses.dataclass(frozen=True)
class _Estimate(Source):
    """A file whose own header stands, since it seldom comes from the reference's program."""

    def read_labels(self, sustain: bool) -> Notes:
        if not is_table(self.labels):
            return super().read_labels(sustain)
        return read_note_table(self.labels, bare=self.columns, drum_names=self.drum_names)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("reference", metavar="REFERENCE", type=pathlib.Path)
    parser.add_argument("estimate", metavar="ESTIMATE", type=pathlib.Path)
    score_report.add_arguments(parser)
    parser.add_argument(
        "--segment-seconds",
        type=float,
        default=score_report.MT3_SEGMENT_SECONDS,
        metavar="S",
        help="the model's segments, for the errors by their place in one (default: %(default)s)",
    )
    parser.add_argument("--layout", default="auto", help="that of the reference, as for build")
    parser.add_argument(
        "--exclude", nargs="+", default=(), metavar="ID", help="pieces of a corpus to leave out"
    )
    arguments.add_label_options(parser)
    arguments.add_sustain(parser)


def run(args: argparse.Namespace) -> None:
    """Prints the mean scores, and those of each piece."""
    report = score_report.Report(args)
    if not 0 < args.segment_seconds < math.inf:
        raise InputError(f"--segment-seconds is {args.segment_seconds}; give a positive number")
    report.segment_seconds = args.segment_seconds
    report.check_outputs([args.reference, args.estimate])
    options = BuildOptions(
        layout=args.layout,
        exclude=args.exclude,
        sustain=args.sustain,
        **arguments.label_options(args),
    )
    has_folder = args.reference.is_dir() or args.estimate.is_dir()

    def pieces() -> Iterator[Transcribed]:
        with remarks.collecting() as said:
            if has_folder:
                yield from _read_folders(args.reference, args.estimate, options, report)
            else:
                yield from _read_files(args.reference, args.estimate, options)
        _warn(_once_each(said))

    test_set = score_report.SetReport(score_report.name_of(args.reference))
    report.add(test_set, pieces(), if_none=f"No reference in {args.reference} can be read")
    report.write({"name": score_report.name_of(args.estimate)})


def _read_files(
    reference: pathlib.Path, estimate: pathlib.Path, options: BuildOptions
) -> Iterator[Transcribed]:
    files = _readable([Source("", None, reference), _Estimate("", None, estimate)], options)
    true_notes, notes = (file.read() for file in files)
    yield files[0].against(reference.stem, true_notes, notes)


def _read_folders(
    reference: pathlib.Path,
    estimate: pathlib.Path,
    options: BuildOptions,
    report: score_report.Report,
) -> Iterator[Transcribed]:
    """Yields the pieces that can be scored, and warns of every other file."""
    estimates, skipped_estimates = _estimates(estimate, options)
    warnings: list[str] = []
    for references, skipped in _references(reference, options):
        files = [file for piece in references + estimates for file in piece.files()]
        report.check_outputs([*files, *score_report.tables_in(reference)])
        pairing = pair_pieces(_readable(references, options), _readable(estimates, options))
        if pairing.has_match:
            yield from pairing.read(warnings)
            _warn([*warnings, *skipped, *skipped_estimates])
            return
        if references:
            warnings.append(
                f"No estimate is named like a piece of the corpus, such as {references[0].id}, so "
                f"the single files of {reference} are scored instead"
            )
    raise InputError(f"No MIDI file or table in {estimate} is named like one in {reference}")


def _references(root: pathlib.Path, options: BuildOptions) -> Iterator[_Found]:
    """Yields the pieces of the corpus, if `root` is one, and then its single files."""
    listing = Listing(root, options, ListingReport())
    if layouts.choose(listing, wanted_layout(root, options), several_are_plain=True) != "folder":
        yield _corpus(root, options)
    elif options.exclude:
        raise InputError(f"--exclude is for a corpus or a manifest, and {root} is a plain folder")
    if root.is_dir():
        yield note_files(listing), _skipped(root, listing.report)


def _estimates(root: pathlib.Path, options: BuildOptions) -> _Found:
    if root.is_file():
        own = dataclasses.replace(options, manifest_map=None, layout="auto", exclude=())
        return _corpus(root, own)
    listing = Listing(root, options, ListingReport())
    estimates: list[Source] = [
        _Estimate(file.id, None, file.labels) for file in note_files(listing)
    ]
    return estimates, _skipped(root, listing.report)


def _corpus(root: pathlib.Path, options: BuildOptions) -> _Found:
    report = ListingReport()
    sources = find_sources(root, options, report, labels_only=True)
    if score := next((source for source in sources if source.align), None):
        raise InputError(f"{score.labels} is still to be aligned; do that with `mt3-events align`")
    return sources, _skipped(root.parent if root.is_file() else root, report)


def _skipped(folder: pathlib.Path, report: ListingReport) -> list[str]:
    return [f"{folder / skipped.file}: {skipped.reason}" for skipped in report.skipped]


def _readable(sources: Iterable[Source], options: BuildOptions) -> list[NotesFile]:
    sources = [with_table_options(piece, options.columns, options.drum_names) for piece in sources]
    return [
        NotesFile(
            source.id,
            source.labels,
            functools.partial(source.read_notes, options.sustain),
            read_instruments(source.labelled or options.labelled),
            functools.partial(_audio_of, source),
        )
        for source in sources
    ]


def _audio_of(source: Source) -> np.ndarray | None:
    """Returns a piece's recording, or one of its name beside its notes. No score needs it."""
    beside = (source.labels.with_suffix(suffix) for suffix in AUDIO_SUFFIXES)
    if not source.has_audio:
        source = Source(source.id, next(filter(os.path.isfile, beside), None), source.labels)
    try:
        return source.read_audio()
    except InputError as error:
        _warn([error.message])
        return None


def _once_each(said: remarks.Remarks) -> Iterator[str]:
    """Yields each of the readers' warnings once, with the first file that it is about."""
    files_by_text = collections.defaultdict(list)
    for file, text in dict.fromkeys(said.warnings):
        files_by_text[text].append(file)
    for text, (first, *others) in files_by_text.items():
        yield f"{first} and {len(others)} more: {text}" if others else f"{first}: {text}"


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)

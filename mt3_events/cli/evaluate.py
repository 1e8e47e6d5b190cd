"""Transcribe and score a built split, a manifest or a folder with a trained model."""

import argparse
import collections
import logging
import pathlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mt3_events.base.errors import InputError, printable
from mt3_events.base.progress import bar
from mt3_events.base.splits import SPLITS
from mt3_events.cli import arguments, model_flags, score_report
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.labels.checking import check_labels
from mt3_events.metrics.coverage import within_labels
from mt3_events.metrics.piece_pairs import Transcribed
from mt3_events.notes.columns import Notes
from mt3_events.notes.instruments import Instruments
from mt3_events.training import learnt, model_dir, stream_position
from mt3_events.training.recordings_to_score import ALL_SPLITS, Recording, TestSet, find_recordings

if TYPE_CHECKING:
    from mt3_events.training.transcriber import Transcriber

_logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("data", metavar="DATA", help="a built dataset, a manifest or a folder")
    model_flags.add_model(parser)
    arguments.add_data_dir(parser)
    parser.add_argument(
        "--split",
        choices=(*SPLITS, ALL_SPLITS),
        help="default: test, or all of a folder that has no test pieces",
    )
    parser.add_argument("--layout", default="auto", help="of a folder, as for `build`")
    parser.add_argument(
        "--score-leaks", action="store_true", help="also score music that the model has learnt from"
    )
    arguments.add_label_options(parser)
    arguments.add_imports(parser)
    arguments.add_sustain(parser)
    arguments.add_soundfonts(parser)
    score_report.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Prints the mean scores, and those of each piece."""
    report = score_report.Report(args)
    arguments.import_modules(args.imports)
    options = BuildOptions(
        layout=args.layout, sustain=args.sustain, **arguments.label_options(args)
    )
    soundfonts = args.soundfonts or _soundfonts_of(args.model_dir)
    test_set = find_recordings(args.data, args.data_dir, args.split, options, soundfonts)
    report.check_outputs(_inputs(args, test_set))
    transcriber = model_flags.load_model(args)
    report.encoding = transcriber.settings.tokens.event_encoding
    recordings = test_set.recordings if args.score_leaks else _unseen(args, test_set)
    report.check_pieces(recording.id for recording in recordings)
    report.num_left_out = len(test_set.recordings) - len(recordings)
    report.aligned = {recording.id for recording in recordings if recording.is_aligned}
    if test_set.flagged is None:
        recordings = [_with_label_check(recording, report.flagged) for recording in recordings]
    else:
        report.flagged.update(test_set.flagged)
    report.write(_transcribed(transcriber, recordings), f"No piece of {args.data} can be read")
    model_flags.warn_of_unfinished(transcriber)


def _soundfonts_of(model: str) -> list[str]:
    """Returns those that a model's run last rendered with."""
    phases = stream_position.read(str(model_dir.settings_file(model).parent))
    return list(phases[-1].soundfonts) if phases else []


def _inputs(args: argparse.Namespace, test_set: TestSet) -> list[pathlib.Path]:
    data = pathlib.Path(args.data)
    settings = pathlib.Path(model_dir.settings_file(args.model_dir))
    return [data, *score_report.tables_in(data), settings, *test_set.files]


def _unseen(args: argparse.Namespace, test_set: TestSet) -> list[Recording]:
    """Returns the pieces that do not leak from what the model has learnt, and lists the others."""
    known = test_set.known(learnt.read(args.model_dir))
    learnt.say_what_is_left_out(known, remedy="--score-leaks")
    unseen = [recording for recording in test_set.recordings if recording.id not in known]
    if not unseen:
        raise InputError(f"The model has learnt from every piece of {args.data}; give it others")
    return unseen


def _with_label_check(recording: Recording, flagged: set[str]) -> Recording:
    """Returns the recording, which adds itself to `flagged` when it is read with wrong labels."""

    def read() -> tuple[np.ndarray, Notes]:
        samples, notes = recording.read()
        is_partial = recording.labelled is not None
        if not recording.is_aligned and check_labels(notes, samples, is_partial):
            flagged.add(recording.id)
        return samples, notes

    return recording._replace(read=read)


def _transcribed(transcriber: "Transcriber", recordings: list[Recording]) -> Iterator[Transcribed]:
    """Yields each piece that can be read with its estimate, and warns of the others."""
    waiting: collections.deque[tuple[Recording, Notes]] = collections.deque()

    def readable_audio() -> Iterator[tuple[np.ndarray, Instruments | None]]:
        for recording in bar("Transcribing", "piece", recordings):
            try:
                samples, reference = recording.read()
            except InputError as error:
                _logger.warning("Not scored: %s", printable(error.message))
                continue
            waiting.append((recording, reference))
            yield samples, recording.labelled

    for estimate in transcriber.transcribe_each(readable_audio()):
        piece, reference = waiting.popleft()
        if isinstance(estimate, InputError):
            raise estimate
        yield Transcribed(piece.id, *within_labels(reference, estimate, piece.labelled, None))

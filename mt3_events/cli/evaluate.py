"""Transcribe and score built splits, manifests or folders with a trained model."""

import argparse
import collections
import logging
import pathlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mt3_events.base.errors import InputError, printable
from mt3_events.base.progress import bar
from mt3_events.base.splits import SPLITS
from mt3_events.cli import arguments, model_flags, score_report
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.labels.checking import check_labels
from mt3_events.files import outputs
from mt3_events.metrics.coverage import within_labels
from mt3_events.metrics.piece_pairs import Transcribed
from mt3_events.notes.columns import Notes
from mt3_events.notes.instruments import Instruments
from mt3_events.training import learnt, model_dir, run_identity, stream_position
from mt3_events.training.kept_transcriptions import KeptTranscriptions
from mt3_events.training.recordings_to_score import ALL_SPLITS, Recording, TestSet, find_recordings

if TYPE_CHECKING:
    from mt3_events.training.transcriber import Transcriber

_logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "data", nargs="+", metavar="DATA", help="a built dataset, a manifest or a folder"
    )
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
    parser.add_argument(
        "--out", type=pathlib.Path, metavar="DIR", help="keep the transcriptions, or use those kept"
    )
    score_report.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Prints the mean scores of each test set, and those of each piece."""
    arguments.import_modules(args.imports)
    options = BuildOptions(
        layout=args.layout, sustain=args.sustain, **arguments.label_options(args)
    )
    soundfonts = args.soundfonts or _soundfonts_of(args.model_dir)
    test_sets = {
        name: find_recordings(data, args.data_dir, args.split, options, soundfonts)
        for name, data in _by_name(args.data).items()
    }
    inputs = _inputs(args, test_sets.values())
    report = score_report.Report(args, len(test_sets))
    report.check_outputs(inputs)
    transcriber = model_flags.load_model(args)
    settings = transcriber.settings
    report.tokens = settings.tokens
    report.segment_seconds = (
        settings.lengths["inputs"] / settings.spectrogram_config.frames_per_second
    )

    scored = {name: _unseen(args, name, test_set) for name, test_set in test_sets.items()}
    report.check_pieces(recording.id for each in scored.values() for recording in each)
    kept = _kept_transcriptions(args, transcriber, scored, inputs) if args.out else {}
    for name, recordings in scored.items():
        test_set = test_sets[name]
        result = score_report.SetReport(
            name,
            flagged=set(test_set.flagged or ()),
            aligned={recording.id for recording in recordings if recording.is_aligned},
            num_left_out=len(test_set.recordings) - len(recordings),
        )
        if test_set.flagged is None:
            recordings = [_with_label_check(recording, result.flagged) for recording in recordings]
        pieces = _transcribed(transcriber, recordings, kept.get(name))
        report.add(result, pieces, if_none=f"No piece of {name} can be read")
    step = model_dir.step_of(model_dir.find_checkpoint(args.model_dir))
    report.write(run_identity.describe(args.model_dir, step, args.decoding))
    model_flags.warn_of_unfinished(transcriber)


def _by_name(data: Sequence[str]) -> dict[str, str]:
    """Names the test sets briefly or, if two would be alike, as they were typed."""
    by_name = {score_report.name_of(pathlib.Path(each)): each for each in data}
    return by_name if len(by_name) == len(set(data)) else {each: each for each in data}


def _kept_transcriptions(
    args: argparse.Namespace,
    transcriber: "Transcriber",
    scored: Mapping[str, list[Recording]],
    inputs: list[pathlib.Path],
) -> dict[str, KeptTranscriptions]:
    """Opens each test set's folder in `--out`, having checked that it may be written."""
    model = transcriber.digest()
    kept = {}
    for name, recordings in scored.items():
        folder = args.out / outputs.safe_path(name) if len(scored) > 1 else args.out
        kept[name] = KeptTranscriptions(folder, model)
        kept[name].check([recording.id for recording in recordings], inputs, args.overwrite)
    return kept


def _soundfonts_of(model: str) -> list[str]:
    """Returns those that a model's run last rendered with."""
    phases = stream_position.read(str(model_dir.settings_file(model).parent))
    return list(phases[-1].soundfonts) if phases else []


def _inputs(args: argparse.Namespace, test_sets: Iterable[TestSet]) -> list[pathlib.Path]:
    files = [pathlib.Path(model_dir.settings_file(args.model_dir))]
    for data in map(pathlib.Path, args.data):
        files += [data, *score_report.tables_in(data)]
    return files + [file for test_set in test_sets for file in test_set.files]


def _unseen(args: argparse.Namespace, name: str, test_set: TestSet) -> list[Recording]:
    """Returns the pieces that do not leak from what the model has learnt, and lists the others."""
    if args.score_leaks:
        return test_set.recordings
    known = test_set.known(learnt.read(args.model_dir))
    learnt.say_what_is_left_out(known, remedy="--score-leaks")
    unseen = [recording for recording in test_set.recordings if recording.id not in known]
    if not unseen:
        raise InputError(f"The model has learnt from every piece of {name}; give it others")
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


def _transcribed(
    transcriber: "Transcriber", recordings: list[Recording], kept: KeptTranscriptions | None
) -> Iterator[Transcribed]:
    """Yields each piece that can be read with its estimate, and warns of the others."""
    waiting: collections.deque[tuple[Recording, np.ndarray, Notes]] = collections.deque()
    recalled: list[Transcribed] = []

    def audio_to_decode() -> Iterator[tuple[np.ndarray, Instruments | None]]:
        for recording in bar("Transcribing", "piece", recordings):
            try:
                samples, reference = recording.read()
            except InputError as error:
                _logger.warning("Not scored: %s", printable(error.message))
                continue
            estimate = kept.read(recording.id, samples, recording.labelled) if kept else None
            if estimate is not None:
                recalled.append(_paired(recording, reference, estimate))
                continue
            waiting.append((recording, samples, reference))
            yield samples, recording.labelled

    for estimate in transcriber.transcribe_each(audio_to_decode()):
        recording, samples, reference = waiting.popleft()
        if isinstance(estimate, InputError):
            raise estimate
        if kept:
            kept.write(recording.id, samples, recording.labelled, estimate)
        yield _paired(recording, reference, estimate)
    if recalled:
        _logger.info("Transcriptions that were kept, and not decoded again: %s", len(recalled))
    yield from recalled


def _paired(recording: Recording, reference: Notes, estimate: Notes) -> Transcribed:
    both = within_labels(reference, estimate, recording.labelled, None)
    return Transcribed(recording.id, *both, lambda: recording.read()[0])

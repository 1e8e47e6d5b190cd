"""The labelled recordings that a model is scored on: a built split, a manifest or a folder."""

import contextlib
import functools
import logging
import pathlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from etils import epath

from mt3_events.audio.rendering.soundfonts import SoundfontsLike, find_soundfonts
from mt3_events.base import remarks, terminal
from mt3_events.base.errors import InputError
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.finding import find_sources
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.corpora.sources import Source
from mt3_events.curation.aligning.aligned_score import align_files
from mt3_events.curation.learnt_music import LearntMusic, known_in_dataset, known_pieces
from mt3_events.curation.recordings.listening import fingerprints_of
from mt3_events.notes.columns import Notes
from mt3_events.notes.instruments import Instruments, read_instruments
from mt3_events.notes.timing import SAMPLE_RATE
from mt3_events.parallel.workers import Workers
from mt3_events.sampling.stream.fixed_sounds import heard_notes, whole_audio
from mt3_events.stored.built import BuiltDataset, built_names
from mt3_events.stored.split_reader import SplitReader

_logger = logging.getLogger(__name__)
ALL_SPLITS = "all"


class Recording(NamedTuple):
    """A piece to score.

    Attributes:
        id: Its name.
        read: Gives its 16 kHz samples and its notes.
        labelled: The instruments that those cover.
        is_aligned: Whether they come from aligning.
    """

    id: str
    read: Callable[[], tuple[np.ndarray, Notes]]
    labelled: Instruments | None
    is_aligned: bool


class TestSet(NamedTuple):
    """Pieces to score.

    Attributes:
        recordings: The pieces.
        files: All that they are read from.
        known: Takes what a model has learnt, and names a learnt piece for each that leaks.
        flagged: The pieces whose labels a build found wrong. None if they are still to be checked.
    """

    recordings: list[Recording]
    files: list[pathlib.Path]
    known: Callable[[Sequence[LearntMusic]], dict[str, str]]
    flagged: set[str] | None


def find_recordings(
    data: str,
    data_dir: str | None,
    split: str | None,
    options: BuildOptions,
    soundfonts: SoundfontsLike | None = None,
) -> TestSet:
    """Lists the pieces of the built dataset of this name, or else of a folder or a manifest.

    Args:
        data: A path, or a dataset's name.
        data_dir: TFDS's data directory.
        split: By default `test`; for a folder or a manifest with no test pieces, all of it.
        options: How files are read.
        soundfonts: Render a built dataset that has no audio.

    Raises:
        InputError: There are no such pieces with audio.
    """
    root = pathlib.Path(data).expanduser()
    looks_like_path = root.exists() or "/" in data or root.suffix.lower() in (".csv", ".tsv")
    # A dataset comes first: a folder of its name may lack its splits, and so hold its train too.
    if looks_like_path and data not in built_names(data_dir):
        return _of_files(root, split, options)
    if root.exists():
        _logger.warning("Scoring the built dataset %s. For the folder, write ./%s", data, data)
    if vars(options) != vars(BuildOptions(labelled=options.labelled)):
        raise InputError(f"{data} is a built dataset, whose labels have been read already")
    return _of_dataset(
        BuiltDataset.find(data, data_dir),
        split or "test",
        read_instruments(options.labelled),
        soundfonts,
    )


def _of_dataset(
    dataset: BuiltDataset,
    split: str,
    labelled: Instruments | None,
    soundfonts: SoundfontsLike | None,
) -> TestSet:
    # Training pieces may have masked spans, whose audio is not stored.
    held_out = [name for name in dataset.splits if name != "train"]
    if split not in held_out:
        choices = f"give --split {' or '.join(held_out)}, or " if held_out else ""
        raise InputError(
            f"The dataset has no held-out split {split!r}; {choices}give the folder of its files"
        )
    reader = SplitReader(dataset, split, needs_audio=not soundfonts)
    found = () if reader.has_audio else find_soundfonts(soundfonts)

    def read(piece: int) -> tuple[np.ndarray, Notes]:
        return whole_audio(reader, piece, found), heard_notes(reader, piece, found)

    files = [pathlib.Path(file) for file in epath.Path(dataset.folder).iterdir()]
    aligned = dataset.aligned_pieces()
    pieces = enumerate(reader.piece_ids)
    recordings = [
        Recording(
            piece,
            functools.partial(read, number),
            reader.piece_instruments[number] or labelled,
            piece in aligned,
        )
        for number, piece in pieces
    ]
    known = functools.partial(known_in_dataset, dataset=dataset, split=split)
    return TestSet(recordings, files, known, dataset.flagged_pieces())


def _of_files(root: pathlib.Path, split: str | None, options: BuildOptions) -> TestSet:
    report = ListingReport()
    sources = [source for source in find_sources(root, options, report) if source.has_audio]
    skipped = [f"{skipped.file}: {skipped.reason}" for skipped in report.skipped]
    terminal.warn({"Skipped": skipped}, in_report=False)
    if split is None:
        split = "test" if any(source.split == "test" for source in sources) else ALL_SPLITS
    chosen = [source for source in sources if split in (ALL_SPLITS, source.split)]
    if not chosen:
        which = "" if split == ALL_SPLITS else f"{split} "
        raise InputError(f"{root} has no {which}piece with both audio and labels")
    _logger.info("Scoring %s of the %s pieces in %s (%s).", len(chosen), len(sources), root, split)
    read = functools.partial(_read_source, sustain=options.sustain)
    recordings = [
        Recording(
            source.id,
            functools.partial(read, source),
            read_instruments(source.labelled),
            bool(source.align),
        )
        for source in chosen
    ]
    files = [file for source in chosen for file in source.files()]
    return TestSet(recordings, files, functools.partial(_known_sources, chosen), flagged=None)


def _known_sources(sources: Sequence[Source], learnt: Sequence[LearntMusic]) -> dict[str, str]:
    if not learnt:
        return {}
    notes = {}
    for source in sources:
        # A piece's faults are reported when it is scored.
        with contextlib.suppress(InputError), remarks.collecting():
            notes[source.id] = source.read_notes(sustain=True)
    with Workers() as pool:
        return known_pieces(learnt, notes, fingerprints_of(sources, pool))


def _read_source(source: Source, sustain: bool) -> tuple[np.ndarray, Notes]:
    """Returns a piece's audio, and its notes cut to that, as a build would store them."""
    notes = source.read_notes(sustain)
    samples = source.read_audio()
    assert samples is not None
    if source.align:
        notes = align_files(samples, notes, source.labels).as_labels()
    seconds = len(samples) / SAMPLE_RATE
    heard = notes[notes.start < seconds]
    if len(heard) < len(notes):
        num_late = len(notes) - len(heard)
        _logger.warning(
            "%s: %s notes after the audio's end are not scored.", source.labels, num_late
        )
    return samples, heard.replace(end=np.minimum(heard.end, seconds))

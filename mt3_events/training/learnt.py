"""A run's folder `learnt/`, which records all the music that its model has learnt from."""

import logging
import os
from collections.abc import Iterator, Mapping

import numpy as np
from etils import epath

from mt3_events.base import terminal
from mt3_events.base.errors import InputError
from mt3_events.curation.learnt_music import SUFFIX, LearntMusic
from mt3_events.files.digests import digest
from mt3_events.stored.built import BuiltDataset
from mt3_events.training import model_dir, saved_config

_logger = logging.getLogger(__name__)
FOLDER = "learnt"
_Path = str | os.PathLike[str]


def read(model: _Path) -> list[LearntMusic]:
    """Returns what a model directory, or a checkpoint in one, has learnt from.

    A run that has no record is taken to have learnt from the datasets that its settings name.
    """
    run_dir = model_dir.settings_file(model).parent
    files = sorted((run_dir / FOLDER).glob(f"*{SUFFIX}"))
    if files:
        return list(map(LearntMusic.read, files))
    found = list(_named_in_settings(run_dir))
    if not found:
        _logger.warning("%s does not say what it learnt from, so leaks cannot be found.", model)
    return found


def start(run_dir: _Path, is_resumed: bool, checkpoint: _Path | None, merges: object) -> None:
    """Records what a run brings along: from its earlier steps, or a checkpoint and its merges."""
    folder = model_dir.absolute(run_dir) / FOLDER
    if is_resumed:
        brought = [] if folder.exists() else read(run_dir)
    else:
        folder.rmtree(missing_ok=True)
        brought = [*(read(checkpoint) if checkpoint else []), *_of_merges(merges)]
    for number, music in enumerate(brought):
        folder.mkdir(parents=True, exist_ok=True)
        music.write(folder / f"earlier-{number}{SUFFIX}")


def add_dataset(run_dir: _Path, dataset: BuiltDataset, is_used: np.ndarray | None) -> None:
    """Records the training records that `is_used` marks, or else the notes of all."""
    marks = b"" if is_used is None else is_used.tobytes()
    version = digest(dataset.metadata["fingerprint"].encode(), marks)[:12]
    file = model_dir.absolute(run_dir) / FOLDER / f"{dataset.folder.parent.name}-{version}{SUFFIX}"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        LearntMusic.of_dataset(dataset, is_used, heard=is_used is not None).write(file)


def say_what_is_left_out(known: Mapping[str, str], remedy: str) -> None:
    """Lists the pieces that are not scored, each with a learnt piece that it leaks from."""
    lines = [f"{piece}, for {other}" for piece, other in sorted(known.items())]
    title = f"Not scored without {remedy}, since the model has learnt from their music"
    terminal.warn({title: lines}, in_report=False)


def _of_merges(merges: object) -> list[LearntMusic]:
    if not isinstance(merges, str | os.PathLike):
        return []
    file = epath.Path(os.fspath(merges) + SUFFIX)
    if file.exists():
        return [LearntMusic.read(file)]
    _logger.warning("%s is missing, so leaks through the merges cannot be found.", file)
    return []


def _named_in_settings(run_dir: epath.Path) -> Iterator[LearntMusic]:
    saved = saved_config.read(os.fspath(run_dir))
    if saved is None:
        return
    for name in saved.macro("DATASETS") or filter(None, [saved.macro("DATASET")]):
        try:
            yield LearntMusic.of_dataset(BuiltDataset.find(name, saved.macro("DATA_DIR")))
        except InputError:
            _logger.warning("%s learnt from %s, which is gone; its leaks stay.", run_dir, name)
    checkpoint = saved.macro("CHECKPOINT_PATH")
    if checkpoint and model_dir.settings_file(checkpoint).parent != run_dir:
        yield from read(checkpoint)

"""Holds a user's folder of noises or impulse responses in memory, once in each process."""

import functools
import os
import pathlib
from typing import NamedTuple

import numpy as np

from mt3_events.audio.audio_files import AUDIO_SUFFIXES, audio_length, read_audio
from mt3_events.base.errors import InputError, printable
from mt3_events.files.folders import list_files
from mt3_events.files.skipped import SkippedFiles
from mt3_events.notes.timing import SAMPLE_RATE

Folder = str | os.PathLike[str]
MAX_HOURS = 2  # They take 460 MB.


class Sound(NamedTuple):
    """A file's name within its folder, and its samples at 16 kHz."""

    name: str
    samples: np.ndarray


def sounds_in(folder: Folder) -> tuple[Sound, ...]:
    """Returns the audio files below a folder, in the order of their names.

    Raises:
        InputError: It has none or too much, or one is silent or cannot be read.
    """
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"{folder!r} is no folder; give the other settings by name")
    return _read_folder(pathlib.Path(folder).expanduser().absolute())


@functools.cache
def _read_folder(root: pathlib.Path) -> tuple[Sound, ...]:
    skipped = SkippedFiles()
    names = [name for name in list_files(root, skipped) if name.suffix.lower() in AUDIO_SUFFIXES]
    if skipped:
        raise InputError(f"In {root}, {skipped[0]}")
    if not names:
        raise InputError(f"{root} holds no audio files ({', '.join(AUDIO_SUFFIXES)})")

    num_samples = 0
    for name in names:
        num_samples += audio_length(root / name)
        if num_samples > MAX_HOURS * 3600 * SAMPLE_RATE:
            raise InputError(f"{root} holds over {MAX_HOURS} hours of audio; give a part of it")
    return tuple(Sound(printable(name), _read_audible(root / name)) for name in names)


def _read_audible(file: pathlib.Path) -> np.ndarray:
    samples = read_audio(file)
    if not samples.any():
        raise InputError(f"{file} is silent")
    return samples

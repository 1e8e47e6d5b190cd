"""Finds and checks the soundfonts that a user names."""

import functools
import hashlib
import os
import pathlib
from collections.abc import Sequence

from mt3_events.audio.rendering import fluidsynth
from mt3_events.audio.rendering.fluidsynth import Soundfont
from mt3_events.base.errors import InputError

SoundfontsLike = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_SUFFIXES = (".sf2", ".sf3")
_VERSION_CHUNK = b"ifil"
_COMPRESSED_VERSION = 3


def as_paths(soundfonts: SoundfontsLike | None) -> tuple[str, ...]:
    """Returns one path or several as a tuple. It reads nothing."""
    paths = [soundfonts] if isinstance(soundfonts, str | os.PathLike) else soundfonts or ()
    return tuple(os.fspath(path) for path in paths)


def files_of(soundfonts: SoundfontsLike | None) -> list[pathlib.Path]:
    """Returns the files, with those of each folder by name in its place. Links count once.

    Raises:
        InputError: A folder holds no soundfont.
    """
    files: dict[pathlib.Path, pathlib.Path] = {}
    for name in as_paths(soundfonts):
        path = pathlib.Path(name).expanduser()
        for file in _files_in(path) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def find_soundfonts(soundfonts: SoundfontsLike | None) -> tuple[Soundfont, ...]:
    """Returns the soundfonts of some files and folders, having opened each.

    Raises:
        InputError: FluidSynth is not installed, or a file is missing or no whole soundfont.
    """
    return tuple(map(_checked, files_of(soundfonts)))


def is_general_midi(soundfont: Soundfont) -> bool:
    """Returns whether a soundfont has a drum kit, which one of a single instrument lacks."""
    return fluidsynth.has_preset(soundfont, fluidsynth.DRUM_BANK, 0)


@functools.cache
def digest_of(soundfont: Soundfont) -> str:
    """Returns the SHA-256 of a soundfont's file."""
    with open(soundfont.path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_in(folder: pathlib.Path) -> list[pathlib.Path]:
    files = [
        file
        for file in folder.rglob("[!.]*")
        if file.suffix.lower() in _SUFFIXES and not file.is_dir()
    ]
    if not files:
        raise InputError(f"{folder} holds no soundfont; give a folder of .sf2 or .sf3 files")
    return sorted(files)


def _checked(file: pathlib.Path) -> Soundfont:
    try:
        status = file.stat()
        with open(file, "rb") as opened:
            header = opened.read(1024)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; give a soundfont's file or folder") from None
    declared_size = int.from_bytes(header[4:8], "little")
    if header[8:12] != b"sfbk" or declared_size > status.st_size:
        raise InputError(f"{file} is no whole SF2 or SF3 soundfont; replace it or leave it out")
    _, _, version_chunk = header.partition(_VERSION_CHUNK)
    is_compressed = int.from_bytes(version_chunk[4:6], "little") == _COMPRESSED_VERSION
    soundfont = Soundfont(os.fspath(file.resolve()), status.st_mtime_ns, is_compressed)
    is_general_midi(soundfont)  # Has FluidSynth read it now, and not in the midst of training.
    return soundfont

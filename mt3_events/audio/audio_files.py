"""Reads audio files as 16 kHz mono."""

import contextlib
import io
import os
import re
from collections.abc import Iterator

import numpy as np
import soundfile
import soxr

from mt3_events.base.errors import InputError
from mt3_events.notes.columns import LENGTH_LIMIT, MAX_SECONDS
from mt3_events.notes.timing import SAMPLE_RATE

# Lossless first: where one name has several, the first is used.
AUDIO_SUFFIXES = (".wav", ".flac", ".aiff", ".aif", ".ogg", ".opus", ".mp3")
_BLOCK_FRAMES = 1 << 16
# libsndfile reads a cut WAV, AIFF or Ogg file up to the cut, and only its log tells.
_CUT_CHUNK = re.compile(r"^\s*(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
# Programs that write to a pipe cannot know the size, and declare about 2 or 4 GiB.
_UNKNOWN_SIZE = 0x7FFF0000


def read_audio(path: str | os.PathLike[str]) -> np.ndarray:
    """Reads an audio file as 16 kHz mono, which is what MT3's spectrogram takes.

    Args:
        path: A WAV, FLAC, AIFF, Ogg, Opus or MP3 file of up to six hours. It may have any sample
            rate and any number of channels.

    Returns:
        float32 [samples] at 16 kHz, with the channels averaged. Full scale is -1 to 1; the level
        is not normalised or clipped.

    Raises:
        InputError: The file is missing, unreadable, cut short, empty or too long, or it holds NaN
            or infinite samples.

    Example:
        >>> import mt3_events as me
        >>> samples = me.read_audio("music/train/piece_00.wav")
        >>> samples.dtype, samples.ndim
        (dtype('float32'), 1)
    """
    with _opened(path) as file:
        return _samples(file)


def read_audio_bytes(data: io.BytesIO, name: str) -> np.ndarray:
    """Reads an audio file that is in memory as float32 16 kHz mono. Errors call it `name`."""
    with _opened(name, data) as file:
        return _samples(file)


def audio_length(path: str | os.PathLike[str]) -> int:
    """Returns the number of samples at 16 kHz from the header alone, up to two too many."""
    with _opened(path) as file:
        return _checked_length(file)


def stream_audio(path: str | os.PathLike[str], size: int) -> Iterator[np.ndarray]:
    """Yields a file as float32 16 kHz mono, `size` samples at a time and then what is left."""
    with _opened(path) as file:
        _checked_length(file)
        held = np.zeros(0, np.float32)
        for block in _blocks(file):
            held = np.append(held, block)
            while len(held) > size:
                yield held[:size]
                held = held[size:]
        yield held


@contextlib.contextmanager
def _opened(
    path: str | os.PathLike[str], data: io.BytesIO | None = None
) -> Iterator[soundfile.SoundFile]:
    try:
        if data is None:
            os.stat(path)
        with soundfile.SoundFile(data or os.fsencode(path)) as file:
            yield file
    except (OSError, ValueError, soundfile.SoundFileError) as error:
        cause = getattr(error, "error_string", None) or getattr(error, "strerror", None) or error
        raise InputError(f"{os.fspath(path)}: cannot be read as audio: {cause}") from None


def _samples(file: soundfile.SoundFile) -> np.ndarray:
    # Block by block, so that only the result has to fit in memory.
    samples, size = np.empty(_checked_length(file), np.float32), 0
    for block in _blocks(file):
        samples[size : size + len(block)] = block
        size += len(block)
    return samples[:size]


def _checked_length(file: soundfile.SoundFile) -> int:
    seconds = file.frames / file.samplerate
    cut = _CUT_CHUNK.search(file.extra_info)
    if cut and int(cut[2]) + 8 < int(cut[1]) < _UNKNOWN_SIZE:
        raise ValueError(f"it is cut short: {cut[2]} of {cut[1]} bytes of samples are there")
    if "lacks an end-of-stream bit" in file.extra_info:
        raise ValueError("it is cut short: its last Ogg page is missing")
    if file.frames >= 2**62:
        raise ValueError("it does not state its length; encode it again")
    if seconds > MAX_SECONDS:
        raise ValueError(f"it lasts {seconds / 3600:.1f} h, past {LENGTH_LIMIT}")
    return int(seconds * SAMPLE_RATE) + 2


def _blocks(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(file.samplerate, SAMPLE_RATE, 1, dtype="float32")
    block = np.empty((_BLOCK_FRAMES, file.channels), np.float32)
    weights = np.full(file.channels, 1 / file.channels, np.float32)
    size = read = 0
    last = False
    while not last:
        frames = file.read(out=block)
        read += len(frames)
        last = len(frames) < _BLOCK_FRAMES
        mono = frames[:, 0] * weights[0]
        for channel in range(1, file.channels):
            mono += frames[:, channel] * weights[channel]
        if file.samplerate != SAMPLE_RATE:
            mono = resampler.resample_chunk(mono, last=last)
        if not np.isfinite(mono).all():
            raise ValueError("it holds NaN or infinite samples")
        yield mono
        size += len(mono)
    # The length of an MP3 file may be an estimate.
    if read < file.frames * (0.95 if file.format == "MP3" else 1):
        found, stated = read / file.samplerate, file.frames / file.samplerate
        raise ValueError(f"it is cut short: {found:.1f} of {stated:.1f} s")
    if not size:
        raise ValueError("it holds no samples")

"""Reads audio files as 16 kHz mono."""

import contextlib
import functools
import io
import os
from collections.abc import Iterator
from typing import BinaryIO

import av
import numpy as np
import soxr

from mt3_events.audio.audio_decoder import Block, Decoder, open_decoder
from mt3_events.audio.downmix import to_mono
from mt3_events.base import remarks
from mt3_events.base.errors import InputError, check_count
from mt3_events.notes.columns import LENGTH_LIMIT, MAX_SECONDS
from mt3_events.notes.timing import SAMPLE_RATE

# Lossless first, and videos last: where one name has several, the first is used. A new
# container also needs its name in the list of formats in `audio_decoder.py`.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".aifc", ".rf64", ".w64", ".caf", ".wv", ".au"),
    *(".ogg", ".opus", ".mp3", ".oga", ".m4a", ".m4b", ".aac", ".wma", ".mka"),
    *(".mp4", ".webm", ".mov", ".mkv"),
)


def read_audio(path: str | os.PathLike[str], sample_rate: int = SAMPLE_RATE) -> np.ndarray:
    """Reads an audio file as 16 kHz mono, which is what MT3's spectrogram takes.

    Args:
        path: A WAV, RF64, W64, FLAC, AIFF, CAF, Ogg, Opus, MP3, M4A, AAC, WMA, MP4 or WebM file of
            up to six hours. It may have any sample rate and any number of channels.
        sample_rate: That of a model with another `SpectrogramConfig`. The audio passes through
            16 kHz even so, as a dataset's does.

    Returns:
        float32 [samples], with the channels averaged. If they cancel each other, one is
        taken, with a warning. Full scale is -1 to 1; the level is not normalised or clipped.

    Raises:
        InputError: The file is missing, unreadable, cut short, damaged, empty or too long, is two
            files joined, or holds NaN or infinite samples.

    Example:
        >>> import mt3_events as me
        >>> samples = me.read_audio("music/train/piece_00.wav")
        >>> samples.dtype, samples.ndim
        (dtype('float32'), 1)
    """
    check_count("sample_rate", sample_rate)
    with _opened(path) as file:
        samples = _samples(file, path)
    if sample_rate == SAMPLE_RATE:
        return samples
    return soxr.resample(samples, SAMPLE_RATE, sample_rate)


def read_audio_bytes(data: io.BytesIO, name: str) -> np.ndarray:
    """Reads an audio file that is in memory as float32 16 kHz mono. Errors call it `name`."""
    with _opened(name, data) as file:
        return _samples(file, name)


def read_audio_span(path: str | os.PathLike[str], start: float, end: float | None) -> np.ndarray:
    """Reads a part of a file as float32 16 kHz mono, and decodes nothing after that part.

    Args:
        path: The file.
        start: In seconds.
        end: In seconds, or None for the file's end.

    Returns:
        The samples. There are fewer, or none, if the file ends sooner.
    """
    wanted = None if end is None else round((end - start) * SAMPLE_RATE)
    blocks = [np.zeros(0, np.float32)]
    size = 0
    with _opened(path) as file, open_decoder(file) as decoder:
        for block in _mono_blocks(file, decoder, path, start):
            blocks.append(block)
            size += len(block)
            if wanted is not None and size >= wanted:
                break
    return np.concatenate(blocks)[:wanted]


def audio_length(path: str | os.PathLike[str]) -> int:
    """Returns about how many samples a file has at 16 kHz, without decoding it."""
    with _opened(path) as file, open_decoder(file) as decoder:
        return _checked_length(decoder.seconds())


def stream_audio(path: str | os.PathLike[str], size: int) -> Iterator[np.ndarray]:
    """Yields a file as float32 16 kHz mono, `size` samples at a time and then what is left."""
    with _opened(path) as file, open_decoder(file) as decoder:
        held = np.zeros(0, np.float32)
        for block in _mono_blocks(file, decoder, path):
            held = np.append(held, block)
            while len(held) > size:
                yield held[:size]
                held = held[size:]
        yield held


@contextlib.contextmanager
def _opened(path: str | os.PathLike[str], data: BinaryIO | None = None) -> Iterator[BinaryIO]:
    """Yields a file, and turns what goes wrong in reading it into an InputError.

    FFmpeg never gets the path, since it would take a name with a colon for an address.
    """
    try:
        with open(path, "rb") if data is None else contextlib.nullcontext(data) as file:
            yield file if file.seekable() else io.BytesIO(file.read())
    except (OSError, ValueError, av.FFmpegError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{os.fspath(path)}: cannot be read as audio: {cause}") from None


def _checked_length(seconds: float) -> int:
    if seconds > MAX_SECONDS:
        raise ValueError(f"it lasts {seconds / 3600:.1f} h or more, past {LENGTH_LIMIT}")
    return round(seconds * SAMPLE_RATE)


def _samples(file: BinaryIO, name: str | os.PathLike[str]) -> np.ndarray:
    # Block by block, so that only the result has to fit in memory.
    with open_decoder(file) as decoder:
        samples = np.empty(_checked_length(decoder.stated_seconds() or 0), np.float32)
        size = 0
        for block in _mono_blocks(file, decoder, name):
            if size + len(block) > len(samples):
                samples.resize(size + len(block), refcheck=False)
            samples[size : size + len(block)] = block
            size += len(block)
    return samples[:size]


def _mono_blocks(
    file: BinaryIO, decoder: Decoder, name: str | os.PathLike[str], start: float = 0
) -> Iterator[np.ndarray]:
    """Yields a file's sound from `start` seconds on as 16 kHz mono, in blocks of any size."""
    _checked_length(decoder.stated_seconds() or 0)
    warn = functools.partial(remarks.warn, name)
    mono = to_mono(decoder.blocks(warn, start), functools.partial(_read_again, file), warn)
    size = 0
    for block in _resampled(mono):
        if not np.isfinite(block).all():
            raise ValueError("it holds NaN or infinite samples")
        size += len(block)
        yield block
    if not size and not start:
        raise ValueError("it holds no samples")


def _read_again(file: BinaryIO) -> Iterator[Block]:
    """Yields all of a file that is being decoded, and then returns to that decoder's place."""
    position = file.tell()
    with open_decoder(file) as decoder:
        yield from decoder.blocks(warn=lambda text: None)
    file.seek(position)


def _resampled(blocks: Iterator[tuple[np.ndarray, int]]) -> Iterator[np.ndarray]:
    """Yields blocks, which come with their common rate, at 16 kHz and up to the length limit."""
    resampler = None
    seconds = 0.0
    for samples, rate in blocks:
        seconds += len(samples) / rate
        _checked_length(seconds)
        if resampler is None and rate != SAMPLE_RATE:
            resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1, dtype="float32")
        yield samples if resampler is None else resampler.resample_chunk(samples)
    if resampler is not None:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

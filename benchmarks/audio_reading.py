"""Times `read_audio` beside soundfile with soxr, on a minute of generated sound."""

import functools
import pathlib
import tempfile

import numpy as np
import soundfile
import soxr

import mt3_events as me
from benchmarks import timing

_RATE = 44100


def compare():
    time = np.arange(60 * _RATE) / _RATE
    noise = np.random.default_rng(0).normal(0, 0.01, (len(time), 2))
    sound = 0.2 * np.sin(2 * np.pi * 440 * time)[:, None] + noise
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("WAV", "FLAC"):
            path = pathlib.Path(folder, f"a.{kind.lower()}")
            soundfile.write(path, sound, _RATE, "PCM_16")
            timing.require(np.array_equal(_with_soundfile(path), me.read_audio(path)), "samples")
            timing.compare(
                f"Reading a minute of stereo {kind}, against soundfile and soxr",
                functools.partial(_read_often, _with_soundfile, path),
                functools.partial(_read_often, me.read_audio, path),
            )


def _with_soundfile(path):
    samples, rate = soundfile.read(path, dtype="float32")
    return soxr.resample(samples[:, 0] / 2 + samples[:, 1] / 2, rate, 16000)


def _read_often(read, path):
    return len([read(path) for _ in range(10)])

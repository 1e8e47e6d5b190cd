"""Times a build beside bare decoding, and measures the memory that two hours of audio take."""

import argparse
import contextlib
import io
import itertools
import os
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
import soundfile
import soxr

import mt3_events as me
from benchmarks import timing
from tests.support.disguises import joined


def compare(corpus):
    from mt3_events.datasets import CorpusConfig, Mt3Corpus

    files, names = sorted(corpus.rglob("*.wav")), (f"b{n}" for n in itertools.count())
    kinds = {(info.samplerate, info.channels) for info in map(soundfile.info, files)}
    timing.require(kinds == {(44100, 2)}, "the corpus is not 44.1 kHz stereo")

    def decode():
        for file in files:
            samples, rate = soundfile.read(file, dtype="float32")
            soxr.resample(samples @ np.float32([0.5, 0.5]), rate, 16000)
        return len(files)

    def build():
        with tempfile.TemporaryDirectory() as data_dir, contextlib.redirect_stdout(io.StringIO()):
            Mt3Corpus.build(corpus, CorpusConfig(name=next(names)), data_dir)
        return len(files)

    timing.compare("Building a piece, against only decoding and resampling it", decode, build)


def peak_bytes(*arguments):
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    timing.require(status == 0, f"{arguments} failed")
    return usage.ru_maxrss * 1024


def two_hours(corpus, train):
    """Repeats the corpus's first piece."""
    audio = min(corpus.rglob("*.wav"))
    samples, notes = (
        soundfile.read(audio, dtype="int16")[0],
        me.read_midi(audio.with_suffix(".mid")),
    )
    times = int(7200 / notes.duration) + 1
    with tempfile.TemporaryDirectory() as name:
        (root := pathlib.Path(name, "in")).mkdir()
        me.write_midi(joined(*[notes] * times), root / "a.mid")
        with soundfile.SoundFile(root / "a.wav", "w", 44100, 2) as file:
            for _ in range(times):
                file.write(samples[: round(notes.duration * 44100)])
        steps = {
            "build": [root, "--name", "long"],
            "inspect": ["long_notes_ties_vb1_train", "--out", f"{name}/a.png"],
            "train": ["long", "--model-dir", f"{name}/model", "--steps", 100],
        }
        print("\n| Two hours of audio | Peak memory (GB) |\n|---|--:|")
        for command, more in list(steps.items())[: 2 + train]:
            peak = peak_bytes("-m", "mt3_events", command, *more, "--data-dir", name)
            print(f"| `mt3-events {command}` | {peak / 1e9:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", required=True, type=pathlib.Path, help="44.1 kHz stereo WAV")
    parser.add_argument("--train", action="store_true", help="also train, which needs T5X")
    args = parser.parse_args()
    two_hours(args.corpus, args.train)
    timing.heading()
    compare(args.corpus)

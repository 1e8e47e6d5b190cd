"""Times a build beside bare decoding."""

import contextlib
import io
import itertools
import tempfile

import soundfile
import soxr

from benchmarks import timing


def compare(corpus):
    from mt3_events.datasets import CorpusConfig, Mt3Corpus

    files, names = sorted(corpus.rglob("*.wav")), (f"b{n}" for n in itertools.count())
    kinds = {(info.samplerate, info.channels) for info in map(soundfile.info, files)}
    timing.require(kinds == {(44100, 2)}, "the corpus is not 44.1 kHz stereo")

    def decode():
        for file in files:
            samples, rate = soundfile.read(file, dtype="float32")
            soxr.resample(samples[:, 0] / 2 + samples[:, 1] / 2, rate, 16000)
        return len(files)

    def build():
        with tempfile.TemporaryDirectory() as data_dir, contextlib.redirect_stdout(io.StringIO()):
            Mt3Corpus.build(corpus, CorpusConfig(name=next(names), labels="off"), data_dir)
        return len(files)

    timing.compare("Building a piece with no label check, against only decoding it", decode, build)

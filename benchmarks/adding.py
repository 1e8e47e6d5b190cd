"""Times adding ten pieces to a dataset, beside the dataset's first build."""

import argparse
import functools
import pathlib
import tempfile
import time

import joblib
import numpy as np
import soundfile

import mt3_events as me
from benchmarks import timing
from mt3_events.corpora import synthetic

NUM_ADDED = 10
RATE = 44100
_BARS = 28  # About a minute.
_LONGEST_NOTE_SECONDS = 3


def compare(num_pieces=1000, suffix=".flac"):
    """Prints both times and their ratio. A thousand pieces take 7 GB as FLAC, and 14 GB as WAV."""
    from mt3_events.datasets import CorpusConfig, Mt3Corpus
    from mt3_events.stored.built import BuiltDataset

    with tempfile.TemporaryDirectory() as folder:
        corpus = pathlib.Path(folder) / "corpus"
        data_dir = pathlib.Path(folder) / "data"
        build = functools.partial(Mt3Corpus.build, corpus, CorpusConfig(name="adding"), data_dir)

        def splits():
            kept = BuiltDataset.find("adding", data_dir).report().kept
            return {entry["piece"]: entry["split"] for entry in kept}

        write_pieces(corpus, range(num_pieces), suffix)
        first_cpu, first_wall = _seconds(build)
        before = splits()
        write_pieces(corpus, range(num_pieces, num_pieces + NUM_ADDED), suffix)
        again_cpu, again_wall = _seconds(build)
        after = splits()
    timing.require(len(after) > len(before), "no piece was added")
    timing.require(before.items() <= after.items(), "a piece has left its split")

    print(f"\n| {num_pieces:,} pieces as {suffix} | CPU (s) | Wall (s) |")
    print("|---|--:|--:|")
    print(f"| The first build | {first_cpu:.1f} | {first_wall:.1f} |")
    print(f"| Adding {NUM_ADDED} | {again_cpu:.1f} | {again_wall:.1f} |")
    print(f"| Ratio | {again_cpu / first_cpu:.3f} | {again_wall / first_wall:.3f} |", flush=True)


def write_pieces(corpus, seeds, suffix):
    """Writes a generated piece for each seed, with 44.1 kHz stereo audio."""
    corpus.mkdir(exist_ok=True)
    write = joblib.delayed(_write_piece)
    joblib.Parallel(n_jobs=-1, prefer="threads")(write(corpus, seed, suffix) for seed in seeds)


def _write_piece(corpus, seed, suffix):
    notes = synthetic.compose(seed, _BARS)
    me.write_midi(notes, corpus / f"{seed}.mid")
    # The demo's synthesiser would take several times as long as the builds.
    left = np.zeros(round((notes.duration + 0.5) * RATE), np.int16)
    for start, end, pitch, _, _, is_drum, _ in notes.to_array():
        tone = _tone(pitch, is_drum)[: round((end - start) * RATE)]
        first = round(start * RATE)
        left[first : first + len(tone)] += tone
    soundfile.write(corpus / f"{seed}{suffix}", np.stack([left, left // 2], axis=1), RATE)


@functools.cache
def _tone(pitch, is_drum):
    """Returns the int16 samples of a long note, of which shorter ones take the start."""
    note = me.Notes([0], [_LONGEST_NOTE_SECONDS], [pitch], is_drum=is_drum)
    return (synthetic.synthesise(note, RATE) * 2**15).astype(np.int16)


def _seconds(work):
    """Returns the CPU time and the wall time of some work."""
    cpu = _cpu_seconds()
    wall = time.perf_counter()
    work()
    return _cpu_seconds() - cpu, time.perf_counter() - wall


def _cpu_seconds():
    """Returns the CPU time so far, with that of the processes that read the labels."""
    import psutil  # TFDS requires it.

    process = psutil.Process()
    times = [each.cpu_times() for each in [process, *process.children(recursive=True)]]
    return sum(spent.user + spent.system for spent in times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pieces", type=int, default=1000)
    parser.add_argument("--suffix", choices=[".flac", ".wav"], default=".flac")
    args = parser.parse_args()
    compare(args.pieces, args.suffix)

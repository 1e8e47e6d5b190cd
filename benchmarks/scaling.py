"""Measures time and peak memory as a corpus, or one piece, grows tenfold."""

import importlib.util
import os
import pathlib
import subprocess
import sys
import tempfile

import soundfile

import mt3_events as me
from benchmarks import timing
from tests.support.disguises import joined

READ = """
import sys, time, seqio
from benchmarks import timing
from mt3_events import tasks
tasks.register("a", sys.argv[1])
task = seqio.get_mixture_or_task("a_notes_ties_vb1_train")
work = timing.drain(task.get_dataset({"inputs": 256, "targets": 1024}, num_epochs=None).take(3000))
began = time.process_time()
print(f"{1e3 / work() * (time.process_time() - began):.1f}")
"""


def measured(*arguments):
    """Returns a new interpreter's output, and its peak in gigabytes."""
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as child:
        output = child.stdout.read().decode().strip()
        _, status, usage = os.wait4(child.pid, 0)
    timing.require(status == 0, f"{arguments} failed")
    return output, f"{usage.ru_maxrss * 1024 / 1e9:.1f}"


def write(root, audio, pieces, minutes):
    """Repeats a piece. Further pieces are links to the first."""
    samples, notes = (
        soundfile.read(audio, dtype="int16")[0],
        me.read_midi(audio.with_suffix(".mid")),
    )
    times = round(minutes * 60 / notes.duration + 0.5)
    root.mkdir()
    me.write_midi(joined(*[notes] * times), root / "0.mid")
    with soundfile.SoundFile(root / "0.wav", "w", 44100, 2) as file:
        for _ in range(times):
            file.write(samples[: round(notes.duration * 44100)])
    for number in range(1, pieces):
        for suffix in ".mid", ".wav":
            (root / f"{number}{suffix}").symlink_to(f"0{suffix}")


def figures(corpus):
    print("\n| Corpus | Build (GB) | An example (CPU ms) | Reading (GB) |\n|---|--:|--:|--:|")
    for pieces, minutes in (1, 12), (10, 12), (1, 120):
        with tempfile.TemporaryDirectory() as name:
            write(root := pathlib.Path(name, "in"), min(corpus.rglob("*.wav")), pieces, minutes)
            command = ["-m", "mt3_events", "build", root, "--name", "a", "--dedup", "off"]
            cells = [measured(*command, "--data-dir", name)[1], *measured("-c", READ, name)]
            print(f"| {pieces} of {minutes} min | {' | '.join(cells)} |", flush=True)
            if minutes == 120 and importlib.util.find_spec("t5x"):
                command = ["-m", "mt3_events", "train", "a", "--steps", 100, "--data-dir", name]
                peak = measured(*command, "--model-dir", f"{name}/model")[1]
                print(f"\nTraining the tiny model on the two-hour piece: {peak} GB")

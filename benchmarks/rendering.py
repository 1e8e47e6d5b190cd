"""Times examples that are rendered from MIDI, beside MT3's reading of cached ones."""

import argparse
import contextlib
import itertools
import pathlib
import resource
import shutil
import sys
import tempfile

import numpy as np

import mt3_events as me
from benchmarks import timing
from mt3_events import sampling
from mt3_events.audio.rendering import draws, renderer
from mt3_events.audio.rendering.soundfonts import files_of, find_soundfonts

TASK = "midi_notes_ties_vb1_train"
WARM_UP = 3000
COUNT = 600


def ours(data_dir, soundfonts, warm_up=WARM_UP):
    """`Examples` in batches of 20. Every round goes on to new examples."""
    examples = sampling.Examples(TASK, data_dir, targets_length=None, soundfonts=soundfonts)
    firsts = itertools.count(0, 20)

    def work(count=COUNT):
        for first in itertools.islice(firsts, count // 20):
            examples.__getitems__(range(first, first + 20))
        return count

    work(warm_up)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{len(files_of(soundfonts))} soundfonts: a peak of {peak:.1f} GB", file=sys.stderr)
    return work


def in_seqio(data_dir, soundfonts):
    import seqio

    from mt3_events import tasks

    tasks.register("midi", data_dir, soundfonts=soundfonts, skip_too_long=True)
    task = seqio.get_mixture_or_task(TASK)
    lengths = {"inputs": 256, "targets": 1024}
    seeds = itertools.count()
    return lambda: timing.drain(task.get_dataset(lengths, seed=next(seeds)).take(COUNT))()


def write_peer_cache(checkout, midi, soundfont, scratch):
    from benchmarks import peer

    pieces = []
    for file in sorted(midi.rglob("*.mid"))[::16]:
        notes = me.read_midi(file)
        notes = me.trim_overlaps(notes.replace(end=np.maximum(notes.end, notes.start + 1e-9)))
        sounds = draws.fixed_sounds(notes.to_array(), find_soundfonts(soundfont))
        pieces.append((notes, renderer.render_piece(notes, sounds)))
    peer.write_cache(peer.load(checkout), pieces, scratch)


def run(checkout, midi, folder):
    from benchmarks import streams
    from mt3_events.datasets import CorpusConfig, Mt3Corpus

    files = files_of(folder)
    with tempfile.TemporaryDirectory() as scratch:
        with contextlib.redirect_stdout(sys.stderr):
            Mt3Corpus.build(midi, CorpusConfig(name="midi"), scratch)
        write_peer_cache(checkout, midi, files[0], scratch)
        uncompressed = itertools.cycle(file for file in files if file.suffix == ".sf2")
        copies = [shutil.copy(next(uncompressed), f"{scratch}/{n}.sf2") for n in range(100)]
        timing.heading()
        timing.compare(
            f"A rendered example, with {files[0].name}",
            timing.Apart(streams.cached_peer, checkout, scratch),
            timing.Apart(ours, scratch, files[0]),
            **{
                f"With {len(files)} soundfonts": timing.Apart(ours, scratch, files),
                "With 100": timing.Apart(ours, scratch, copies, warm_up=600),
                "With 100, from seqio": timing.Apart(in_seqio, scratch, copies),
            },
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--peer", "--multitrack", "--soundfonts"):
        parser.add_argument(flag, type=pathlib.Path, required=True, metavar="DIR")
    parser.add_argument("--rounds", type=int, default=timing.ROUNDS)
    args = parser.parse_args()
    timing.ROUNDS = args.rounds
    run(args.peer, args.multitrack, args.soundfonts)

"""Scores greedy decoding and the grammar on 100 new generated pieces, for some checkpoints."""

import argparse
import time

import numpy as np

from mt3_events import metrics
from mt3_events.corpora import synthetic
from mt3_events.metrics.comparison import compare
from mt3_events.training.settings import DECODINGS
from mt3_events.training.transcriber import Transcriber

SCORES = ["Onset F1", "Onset + offset + program F1 (full)"]


def jumps(notes):
    """Counts the notes that start on another program within 20 ms of where their pitch ends."""
    notes = notes[~notes.is_drum]
    meet = np.abs(notes.start[:, None] - notes.end) <= 0.02
    is_other = (notes.pitch[:, None] == notes.pitch) & (notes.program[:, None] != notes.program)
    return int((meet & is_other).any(axis=1).sum())


def measure(checkpoint, pieces, recordings):
    results = {}
    for decoding in DECODINGS:
        transcriber = Transcriber(checkpoint, decoding=decoding)
        transcriber(recordings[0])  # Compiles.
        began = time.process_time()
        estimates = list(transcriber.transcribe_all(recordings))
        seconds = time.process_time() - began
        results[decoding] = dict(enumerate(map(metrics.score_notes, pieces, estimates)))
        means = metrics.mean_scores(results[decoding].values())
        cells = [f"{means[name]:.4f}" for name in SCORES]
        cells += [sum(map(jumps, estimates)), sum(notes.invalid_events for notes in estimates)]
        print(f"| {checkpoint} | {decoding} | {' | '.join(map(str, cells))} | {seconds:.1f} |")
    for name, difference in compare(results["greedy"], results["grammar"], SCORES).items():
        print("  {}: grammar minus greedy is {:+.4f} to {:+.4f}".format(name, *difference.interval))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", nargs="+")
    pieces = [synthetic.compose(seed) for seed in range(1000, 1100)]
    # At 16 bits, as the files that the model was trained on. It has never met a lower noise floor.
    recordings = [np.floor(synthetic.synthesise(notes, 16000) * 2**15) / 2**15 for notes in pieces]
    print(f"The references have {sum(map(len, pieces))} notes and {sum(map(jumps, pieces))} jumps.")
    print(f"| Checkpoint | Decoding | {' | '.join(SCORES)} | Jumps | Invalid | CPU s |")
    for checkpoint in parser.parse_args().checkpoints:
        measure(checkpoint, pieces, recordings)

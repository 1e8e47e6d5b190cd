"""Writes generated bands, half of them labelled for drums only, for the study of requests.

    python -m benchmarks.requests FOLDER

`FOLDER/asked.csv` says which pieces those are. `FOLDER/unsaid.csv` lists the same files without.
"""

import pathlib
import sys

import mt3_events as me
from mt3_events.corpora import synthetic

NUM_TRAINING = 300
NUM_TEST = 20

if __name__ == "__main__":
    root = pathlib.Path(sys.argv[1])
    rows = []
    for seed in range(NUM_TRAINING + NUM_TEST):
        name = f"{'train' if seed < NUM_TRAINING else 'test'}/{seed}"
        notes = synthetic.compose(seed)
        synthetic.write_piece(root / name, notes, 16000)
        is_partial = seed < NUM_TRAINING and seed % 2
        if is_partial:
            me.write_midi(notes[notes.is_drum], root / f"{name}.mid")
        rows.append((f"{name}.wav,{name}.mid", "drums" if is_partial else ""))
    asked = [f"{files},{labelled}" for files, labelled in rows]
    (root / "asked.csv").write_text("\n".join(["audio,labels,labelled", *asked]))
    (root / "unsaid.csv").write_text("\n".join(["audio,labels", *(files for files, _ in rows)]))

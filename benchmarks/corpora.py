"""Writes the corpora of the training runs in the manual."""

import argparse
import pathlib

import mt3_events as me
from mt3_events.corpora import synthetic

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=pathlib.Path)
    parser.add_argument("--excerpt", metavar="MIDI", help="write this file's first 8 s instead")
    args = parser.parse_args()
    if args.excerpt:
        notes = me.read_midi(args.excerpt)
        notes = notes[notes.start < 8]
        args.out.mkdir(parents=True, exist_ok=True)
        me.write_midi(notes.replace(end=notes.end.clip(0, 8.2)), args.out / "a.mid")
    else:
        for seed, split in enumerate(["test"] * 10 + ["validation"] * 10 + ["train"] * 500):
            synthetic.write_piece(args.out / split / f"{seed}", synthetic.compose(seed), 16000)

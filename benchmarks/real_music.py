"""Scores a model on Bach10's ensembles and MAPS's piano. Every other piece is kept for tuning."""

import argparse
import pathlib
import tempfile
from typing import NamedTuple

import numpy as np
import scipy.io

import mt3_events as me
from mt3_events.cli.main import main

HALVES = ("tuning", "reported")
BACH10_PROGRAMS = (40, 71, 65, 70)  # Violin, clarinet, saxophone and bassoon.


class Piece(NamedTuple):
    name: str
    audio: pathlib.Path
    notes: me.Notes


def bach10(folder):
    """The true notes are frames of 10 ms with a pitch each, the first at 23 ms."""
    for labels in sorted(folder.rglob("*-GTNotes.mat")):
        parts = scipy.io.loadmat(labels)["GTNotes"].ravel()
        rows = [
            (*(0.013 + 0.01 * frames[[0, -1]]), round(np.median(pitches)), 80, program, 0, track)
            for track, (part, program) in enumerate(zip(parts, BACH10_PROGRAMS, strict=True))
            for frames, pitches in part.ravel()
        ]
        name = labels.name.removesuffix("-GTNotes.mat")
        yield Piece(name, labels.with_name(f"{name}.wav"), me.Notes.from_array(rows))


def maps(folder):
    for audio in sorted(folder.rglob("*ENSTDkAm.flac")):
        labels = audio.parents[1] / f"tsv/matched/{audio.stem}.tsv"
        yield Piece(audio.stem, audio, me.Notes(*np.loadtxt(labels, skiprows=1).T))


def add_arguments(parser):
    parser.add_argument("--bach10", type=pathlib.Path, required=True, metavar="DIR")
    parser.add_argument("--maps", type=pathlib.Path, required=True, metavar="DIR")
    parser.add_argument("--half", choices=HALVES, default="reported")


def half_of(pieces, half):
    return list(pieces)[HALVES.index(half) :: 2]


def evaluate(model_dir, pieces):
    with tempfile.TemporaryDirectory() as folder:
        for name, audio, notes in pieces:
            me.write_midi(notes, f"{folder}/{name}.mid")
            pathlib.Path(folder, name + audio.suffix).symlink_to(audio.resolve())
        main(["evaluate", folder, "--model-dir", model_dir])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model_dirs", nargs="+", metavar="MODEL_DIR")
    add_arguments(parser)
    args = parser.parse_args()
    for model_dir in args.model_dirs:
        for title, pieces in {"Bach10": bach10(args.bach10), "MAPS": maps(args.maps)}.items():
            print(f"\n{model_dir} on {title}", flush=True)
            evaluate(model_dir, half_of(pieces, args.half))

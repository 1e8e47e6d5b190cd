"""Runs every benchmark whose inputs are given, and prints the tables of docs/performance.md."""

import argparse
import importlib.util
import pathlib

from benchmarks import timing

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
for flag, meaning in {
    "--peer": "a checkout of magenta/mt3",
    "--corpus": "MIDI files with their 44.1 kHz stereo WAV files",
    "--piano": "MIDI files of piano performances",
    "--multitrack": "multitrack MIDI files",
    "--labelled": "WAV files with MIDI that is right, in a folder for each kind of music",
    "--compositions": "MIDI files, in a folder for each composition",
    "--text": "100 MB of text files, or 1 GB for the figures",
}.items():
    parser.add_argument(flag, type=pathlib.Path, metavar="DIR", help=meaning)
parser.add_argument("--only", choices=("ratios", "figures"), help="default: both")
parser.add_argument("--rounds", type=int, default=timing.ROUNDS, help="the median one counts")
args = parser.parse_args()
timing.ROUNDS = args.rounds
folders = [folder for folder in (args.multitrack, args.piano) if folder]

# Figures of memory come first, since a child's peak starts from its parent's.
if args.only != "ratios":
    from benchmarks import adding, audit, compositions, labels, repeats, sampling, scaling

    if args.corpus:
        scaling.figures(args.corpus)
    if args.text:
        repeats.scale(args.text)
    if args.multitrack:
        audit.disguised(args.multitrack)
        audit.scale([10_000, 100_000])
        compositions.disguised(args.multitrack)
    if args.compositions:
        compositions.scale()
        compositions.folders(args.compositions)
    if args.labelled:
        labels.figures(args.labelled)
    if args.corpus:
        adding.compare(suffix=".wav")
    if folders:
        sampling.figures(folders)

if args.only != "figures":
    from benchmarks import audio_reading, augmenting, building, pipeline, repeats, sampling, scoring

    timing.heading()
    audio_reading.compare()
    if args.peer and args.corpus:
        pipeline.run(args.peer, args.corpus)
    if args.corpus:
        building.compare(args.corpus)
        augmenting.compare(args.corpus)
    if args.text:
        repeats.compare(args.text)
    if args.piano:
        scoring.compare(args.piano)
    if folders:
        sampling.run(folders)
    if args.multitrack and importlib.util.find_spec("t5x"):
        from benchmarks import models

        models.run(args.multitrack)

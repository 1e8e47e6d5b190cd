"""Transcribe audio files to MIDI with a trained model."""

import argparse
import pathlib
import sys

from mt3_events.audio.audio_files import audio_length
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments, startup
from mt3_events.notes.midi.writer import write_midi
from mt3_events.training import model_dir
from mt3_events.training.settings import PRESETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("audio", nargs="+", type=pathlib.Path, metavar="AUDIO")
    add("--model-dir", required=True, metavar="DIR", help="a model directory or one checkpoint")
    add(
        "--out",
        type=pathlib.Path,
        default="transcriptions",
        help="a folder, or a .mid file (default: %(default)s)",
    )
    add("--overwrite", action="store_true", help="replace MIDI files that exist")
    add("--preset", choices=PRESETS, help="the settings of a checkpoint of magenta/mt3")
    add("--batch-size", type=arguments.at_least(1), default=8, metavar="N", help="default: 8")


def run(args: argparse.Namespace) -> None:
    targets = _targets(args.audio, args.out, args.overwrite)
    model_dir.find_checkpoint(args.model_dir)
    model_dir.read_settings(args.model_dir, args.preset)
    startup.load_t5x()
    from absl import logging

    from mt3_events.training.transcriber import Transcriber

    logging.set_verbosity(logging.ERROR)
    transcriber = Transcriber(args.model_dir, args.preset, args.batch_size)
    for target, audio in targets.items():
        notes = transcriber(audio, progress=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_midi(notes, target)
        print(
            f"{printable(target)}: {len(notes)} notes; {notes.invalid_events} invalid and "
            f"{notes.dropped_events} dropped events"
        )
    if count := transcriber.num_unfinished:
        print(f"Warning: {count} segments were cut at the model's target length.", file=sys.stderr)


def _targets(
    files: list[pathlib.Path], out: pathlib.Path, overwrite: bool
) -> dict[pathlib.Path, pathlib.Path]:
    targets: dict[pathlib.Path, pathlib.Path] = {}
    for audio in files:
        audio_length(audio)
        target = out if out.suffix.lower() in (".mid", ".midi") else out / f"{audio.stem}.mid"
        if targets.setdefault(target, audio) != audio:
            raise InputError(f"{targets[target]} and {audio} would both be written to {target}")
        if target.exists() and not overwrite:
            raise InputError(f"{target} exists; choose another --out, or pass --overwrite")
    return targets

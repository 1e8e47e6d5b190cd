"""Transcribe audio files to MIDI with a trained model."""

import argparse
import pathlib
import sys

from mt3_events.audio.audio_files import audio_length
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments, startup
from mt3_events.training import midi_outputs, model_dir
from mt3_events.training.settings import PRESETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("audio", nargs="+", type=pathlib.Path, metavar="AUDIO")
    parser.add_argument(
        "--model-dir", required=True, metavar="DIR", help="a model directory or one checkpoint"
    )
    parser.add_argument(
        "--out",
        type=pathlib.Path,
        default="transcriptions",
        help="a folder, or a .mid file (default: %(default)s)",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace MIDI files, but no recording's labels"
    )
    parser.add_argument(
        "--preset", choices=PRESETS, help="the settings of a checkpoint of magenta/mt3"
    )
    parser.add_argument(
        "--batch-size", type=arguments.at_least(1), default=8, metavar="N", help="default: 8"
    )


def run(args: argparse.Namespace) -> None:
    """Writes a MIDI file for each audio file, and prints a line about each."""
    # These raise for the usual mistakes, before the slow import of T5X.
    audio_by_midi_file = _plan_outputs(args.audio, args.out, args.overwrite)
    model_dir.find_checkpoint(args.model_dir)
    model_dir.read_settings(args.model_dir, args.preset)

    startup.load_t5x()
    from absl import logging as absl_logging

    from mt3_events.training.transcriber import Transcriber

    absl_logging.set_verbosity(absl_logging.ERROR)
    transcriber = Transcriber(args.model_dir, args.preset, args.batch_size)
    for midi_file, audio_file in audio_by_midi_file.items():
        notes = transcriber(audio_file, progress=True)
        midi_outputs.write_transcription(notes, midi_file, replace_any=args.overwrite)
        print(
            f"{printable(midi_file)}: {len(notes)} notes; {notes.invalid_events} invalid and "
            f"{notes.dropped_events} dropped events"
        )
    num_cut = transcriber.num_unfinished
    if num_cut:
        print(
            f"Warning: {num_cut} segments were cut at the model's target length.", file=sys.stderr
        )


def _plan_outputs(
    audio_files: list[pathlib.Path], out: pathlib.Path, overwrite: bool
) -> dict[pathlib.Path, pathlib.Path]:
    """Maps each MIDI file that is to be written to its audio file.

    Raises:
        InputError: A file is not audio, two would share a MIDI file, or a MIDI file exists that
            may not be replaced.
    """
    out_is_file = out.suffix.lower() in (".mid", ".midi")
    audio_by_midi_file = {}
    audio_by_name: dict[str, pathlib.Path] = {}
    for audio_file in audio_files:
        audio_length(audio_file)  # Raises unless the header is that of audio.
        midi_file = out if out_is_file else out / f"{audio_file.stem}.mid"
        # Many file systems take names that differ only in case for one.
        first_audio_file = audio_by_name.setdefault(midi_file.name.casefold(), audio_file)
        if first_audio_file != audio_file:
            raise InputError(
                f"{first_audio_file} and {audio_file} would both be written to {midi_file}"
            )
        if midi_file.resolve().with_suffix("") == audio_file.resolve().with_suffix(""):
            midi_outputs.check_replaceable(midi_file)  # It may be the recording's labels.
        if midi_file.exists() and not overwrite:
            raise InputError(f"{midi_file} exists; choose another --out, or pass --overwrite")
        audio_by_midi_file[midi_file] = audio_file
    return audio_by_midi_file

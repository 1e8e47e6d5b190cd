"""Transcribe audio files, or folders of them, to MIDI with a trained model."""

import argparse
import pathlib
import sys
from collections.abc import Iterator

from mt3_events.audio.audio_files import AUDIO_SUFFIXES, audio_length
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments, model_flags
from mt3_events.files import outputs
from mt3_events.files.folders import list_files
from mt3_events.files.skipped import SkippedFiles
from mt3_events.notes.instruments import read_instruments
from mt3_events.notes.midi.writer import write_transcription
from mt3_events.training import label_guard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument(
        "audio", nargs="+", type=pathlib.Path, metavar="AUDIO", help="a file or a folder"
    )
    model_flags.add_model(parser)
    parser.add_argument(
        "--instruments", metavar="A,B,...", help="write only these, such as drums,bass or 40-43"
    )
    arguments.add_imports(parser, "a module that registers the model's encoding")
    parser.add_argument(
        "--out",
        type=pathlib.Path,
        default="transcriptions",
        help="a folder, or a .mid file (default: %(default)s)",
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace MIDI files, but never a recording's labels",
    )


def run(args: argparse.Namespace) -> None:
    """Writes a MIDI file for each audio file, and prints a line about each."""
    audio_by_midi_file = _plan_outputs(args.audio, args.out, args.overwrite)
    instruments = read_instruments(args.instruments)
    arguments.import_modules(args.imports)
    transcriber = model_flags.load_model(args)
    transcriptions = transcriber.transcribe_all(
        audio_by_midi_file.values(), progress=True, instruments=instruments
    )
    num_failed = 0
    for midi_file, notes in zip(audio_by_midi_file, transcriptions, strict=True):
        if isinstance(notes, InputError):
            print(f"Warning: {printable(notes.message)}", file=sys.stderr)
            num_failed += 1
            continue
        write_transcription(notes, midi_file, notes.seconds)
        print(
            f"{printable(midi_file)}: {len(notes)} notes; {notes.invalid_events} invalid and "
            f"{notes.dropped_events} dropped events"
        )
    model_flags.warn_of_unfinished(transcriber)
    if num_failed:
        raise InputError(f"{num_failed} of {len(audio_by_midi_file)} files could not be read")


def _plan_outputs(
    paths: list[pathlib.Path], out: pathlib.Path, overwrite: bool
) -> dict[pathlib.Path, pathlib.Path]:
    """Maps each MIDI file that is to be written to its audio file.

    Raises:
        InputError: A named file is not audio, a folder holds none, two would share a MIDI file, or
            a MIDI file exists that may not be replaced.
    """
    out_is_file = out.suffix.lower() in (".mid", ".midi")
    audio_by_midi_file = {}
    audio_by_name: dict[str, pathlib.Path] = {}
    for audio_file, name in (found for path in paths for found in _audio_files(path)):
        midi_file = out if out_is_file else out / name.with_suffix(".mid")
        # Many file systems take names that differ only in case for one.
        first_audio_file = audio_by_name.setdefault(str(midi_file).casefold(), audio_file)
        if first_audio_file != audio_file:
            raise InputError(
                f"{first_audio_file} and {audio_file} would both be written to {midi_file}"
            )
        audio_by_midi_file[midi_file] = audio_file
    label_guard.check_not_labels(audio_by_midi_file)
    for midi_file, audio_file in audio_by_midi_file.items():
        outputs.check_output(midi_file, [audio_file], overwrite)
    return audio_by_midi_file


def _audio_files(path: pathlib.Path) -> Iterator[tuple[pathlib.Path, pathlib.PurePath]]:
    """Yields a file with its name, or each audio file below a folder with its path from there."""
    if not path.is_dir():
        if not path.is_fifo():  # A pipe can be read only once.
            audio_length(path)  # Raises unless the header is that of audio.
        yield path, pathlib.PurePath(path.name)
        return
    skipped = SkippedFiles()
    names = [name for name in list_files(path, skipped) if name.suffix.lower() in AUDIO_SUFFIXES]
    for folder in skipped:
        print(f"Warning: {printable(path / folder.file)} {folder.reason}", file=sys.stderr)
    if not names:
        raise InputError(f"{path} holds no audio file, such as a .wav, a .flac or an .mp3")
    yield from ((path / name, name) for name in names)

"""Gives audio to pieces that have only notes, with FluidSynth.

It plays the very notes that are stored, so that nothing else in a MIDI file can shift the sound.
"""

import os
import pathlib
import shutil
import subprocess
import tempfile

import numpy as np

from mt3_events.audio.audio_files import read_audio
from mt3_events.audio.samples import summed
from mt3_events.base import remarks
from mt3_events.base.errors import InputError
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import NO_EVENTS
from mt3_events.notes.midi.writer import file_bytes
from mt3_events.notes.overlaps import trim_overlaps
from mt3_events.notes.timing import SAMPLE_RATE

_PROGRAMS_AT_ONCE = 14  # With the drums, they fit MIDI's channels.
_RATE = 32000  # FluidSynth starts notes on blocks of 64 samples, which are then 2 ms.
_SHORTEST_DRUM_SECONDS = 0.1
_SHORTEST_NOTE_SECONDS = 1e-3
_SILENCE = 1e-5


def check_soundfont(soundfont: pathlib.Path) -> None:
    """Raises InputError unless FluidSynth is installed and the file is a whole soundfont."""
    if not shutil.which("fluidsynth"):
        raise InputError("A soundfont needs the program fluidsynth; install it")
    try:
        with open(soundfont, "rb") as file:
            header = file.read(12)
    except OSError as error:
        raise InputError(f"{soundfont}: {error.strerror}") from None
    declared_size = int.from_bytes(header[4:8], "little")
    if header[8:] != b"sfbk" or declared_size > soundfont.stat().st_size:
        raise InputError(f"{soundfont} is no whole SF2 or SF3 soundfont")


def render(notes: Notes, soundfont: pathlib.Path, drum_kit: int = 0) -> np.ndarray:
    """Returns the sound of the notes, as float32 samples at 16 kHz.

    A soundfont that lacks the program `drum_kit` plays its standard kit.
    """
    silence = np.zeros(int(notes.duration * SAMPLE_RATE) + 1, np.float32)
    shortest = np.where(notes.is_drum, _SHORTEST_DRUM_SECONDS, _SHORTEST_NOTE_SECONDS)
    playable = notes.replace(
        end=np.maximum(notes.end, notes.start + shortest),
        program=np.where(notes.is_drum, 0, notes.program),
        track=0,
        events=NO_EVENTS,
    )
    playable = trim_overlaps(playable)
    _, program_rank = np.unique(playable.program, return_inverse=True)
    take = program_rank // _PROGRAMS_AT_ONCE
    playable = playable.replace(program=np.where(playable.is_drum, drum_kit, playable.program))
    takes = [_play(playable[take == number], soundfont) for number in np.unique(take)]
    return summed([silence, *takes])


def _play(notes: Notes, soundfont: pathlib.Path) -> np.ndarray:
    samples, log = play_midi(file_bytes(notes)[0], soundfont)
    _check_instruments(soundfont, log, notes, samples)
    return samples


def play_midi(content: bytes, soundfont: pathlib.Path, *flags: str) -> tuple[np.ndarray, str]:
    """Returns the samples of a MIDI file, and FluidSynth's log."""
    with tempfile.TemporaryDirectory(prefix="mt3_events_") as folder:
        midi = pathlib.Path(folder, "a.mid")
        audio = pathlib.Path(folder, "a.w64")
        midi.write_bytes(content)
        command = [
            *("fluidsynth", "--no-midi-in", "--no-shell", "--quiet", *flags),
            *("--load-config", os.devnull, "-o", "synth.default-soundfont="),
            # Otherwise all of a compressed soundfont is unpacked for every piece.
            *("-o", "synth.dynamic-sample-loading=1"),
            *("--gain", "0.5", "--sample-rate", str(_RATE)),
            *("--audio-file-format", "float", "--audio-file-type", "w64"),
            *("--fast-render", str(audio), str(soundfont.resolve()), str(midi)),
        ]
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if process.returncode or "error" in process.stderr.lower():
            raise InputError(f"fluidsynth failed: {process.stderr.strip()[:300]}")
        return read_audio(audio), process.stderr


def _check_instruments(
    soundfont: pathlib.Path, log: str, notes: Notes, samples: np.ndarray
) -> None:
    """Says what FluidSynth's log shows the soundfont to lack, since it plays on regardless."""
    lacks_drums = "No preset found on channel 9 " in log
    if lacks_drums and notes.is_drum.any():
        raise InputError(f"{soundfont.name} has no General MIDI drum kit")
    if "No preset found" in log and np.abs(samples).max() < _SILENCE:
        raise InputError(f"{soundfont.name} lacks these instruments, and plays nothing")
    if lacks_drums:
        remarks.warn(soundfont, "it is not General MIDI, so listen to what it plays for the notes")

"""Gives audio to pieces that have only notes, with FluidSynth."""

import dataclasses
import os
import pathlib
import shutil
import subprocess
import tempfile

import numpy as np

from mt3_events.audio.audio_files import read_audio
from mt3_events.audio.samples import summed
from mt3_events.base.errors import InputError
from mt3_events.corpora.sources import Source
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi.writer import write_midi
from mt3_events.notes.overlaps import trim_overlaps
from mt3_events.notes.timing import SAMPLE_RATE

_PROGRAMS_AT_ONCE = 14  # With the drums, they fit MIDI's channels.
_RATE = 32000  # FluidSynth starts notes on blocks of 64 samples, which are then 2 ms.
_DRUM_SECONDS = 0.1


def check(soundfont: pathlib.Path) -> None:
    if not shutil.which("fluidsynth"):
        raise InputError("A soundfont needs the program fluidsynth; install it")
    try:
        with open(soundfont, "rb") as file:
            head = file.read(12)
    except OSError as error:
        raise InputError(f"{soundfont}: {error.strerror}") from None
    if head[8:] != b"sfbk" or int.from_bytes(head[4:8], "little") > soundfont.stat().st_size:
        raise InputError(f"{soundfont} is no whole SF2 or SF3 soundfont")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rendered(Source):
    """Plays the very notes that are stored, so that nothing else in a file can shift the sound."""

    source: Source
    soundfont: pathlib.Path
    sustain: bool

    @classmethod
    def of(cls, source: Source, soundfont: pathlib.Path, sustain: bool) -> "Rendered":
        plain = {field.name: getattr(source, field.name) for field in dataclasses.fields(Source)}
        return cls(**plain, source=source, soundfont=soundfont, sustain=sustain)

    @property
    def has_audio(self) -> bool:
        return True

    def files(self) -> list[pathlib.Path]:
        return [*self.source.files(), self.soundfont]

    def read_notes(self, sustain: bool) -> Notes:
        return self.source.read_notes(sustain)

    def read_audio(self) -> np.ndarray:
        return self._render(self.read_notes(self.sustain))

    def read_stems(self) -> list[np.ndarray]:
        notes = self.read_notes(self.sustain)
        return [
            self._render(notes[notes.track == t]) for t in range(notes.track.max(initial=-1) + 1)
        ]

    def _render(self, notes: Notes) -> np.ndarray:
        silence = np.zeros(int(notes.duration * SAMPLE_RATE) + 1, np.float32)
        end = np.maximum(notes.end, notes.start + np.where(notes.is_drum, _DRUM_SECONDS, 1e-3))
        notes = trim_overlaps(
            notes.replace(end=end, track=0, program=notes.program * ~notes.is_drum)
        )
        turn = np.unique(notes.program, return_inverse=True)[1] // _PROGRAMS_AT_ONCE
        return summed([silence, *(self._play(notes[turn == t]) for t in np.unique(turn))])

    def _play(self, notes: Notes) -> np.ndarray:
        with tempfile.TemporaryDirectory(prefix="mt3_events_") as folder:
            midi, audio = pathlib.Path(folder, "a.mid"), pathlib.Path(folder, "a.w64")
            write_midi(notes, midi)
            command = ["fluidsynth", "-n", "-i", "-q", "-f", os.devnull, "-g", "0.5"]
            command += ["-o", "synth.default-soundfont=", "-r", str(_RATE), "-O", "float"]
            command += ["-T", "w64", "-F", str(audio), str(self.soundfont.resolve()), str(midi)]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if done.returncode or "error" in done.stderr.lower():
                raise InputError(f"{self.labels}: fluidsynth failed: {done.stderr.strip()[:300]}")
            return read_audio(audio)

"""Writes an example's audio and notes beside its picture, and knows those files again."""

import io
import pathlib

import numpy as np
import soundfile

from mt3_events.base import atomic, outputs
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi import marks
from mt3_events.notes.timing import SAMPLE_RATE

_MAKER = "mt3_events inspect"


def paths_beside(picture: pathlib.Path) -> tuple[pathlib.Path, pathlib.Path]:
    """Returns the audio file and the MIDI file. Raises InputError if either is a user's."""
    audio_file = picture.with_suffix(".wav")
    midi_file = picture.with_suffix(".mid")
    outputs.check_replaceable(audio_file, _is_own_audio, "inspect")
    outputs.check_replaceable(midi_file, _is_own_midi, "inspect")
    return audio_file, midi_file


def write_audio(path: pathlib.Path, samples: np.ndarray) -> None:
    """Writes a WAV file of floats, so that audio past full scale is not clipped."""
    content = io.BytesIO()
    with soundfile.SoundFile(content, "w", SAMPLE_RATE, 1, "FLOAT", format="WAV") as file:
        file.software = _MAKER
        file.write(samples)
    atomic.write_bytes(path, content.getvalue())


def write_notes(path: pathlib.Path, notes: Notes) -> None:
    """Writes a MIDI file."""
    atomic.write_bytes(path, marks.marked_midi(notes, _MAKER))


def _is_own_audio(path: pathlib.Path) -> bool:
    try:
        with soundfile.SoundFile(path) as file:
            return bool(file.software.startswith(_MAKER))
    except soundfile.SoundFileError:
        return False


def _is_own_midi(path: pathlib.Path) -> bool:
    return marks.is_marked(path.read_bytes(), _MAKER)

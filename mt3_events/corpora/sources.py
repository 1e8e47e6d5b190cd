"""A piece, before and after its files are read."""

import dataclasses
import pathlib

import numpy as np

from mt3_events.audio.audio_files import read_audio
from mt3_events.audio.samples import summed
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi.reader import MIDI_SUFFIXES, read_midi
from mt3_events.notes.note_tables import DRUMS, read_note_table


@dataclasses.dataclass(frozen=True)
class Source:
    """The files of a piece. For other kinds of file, override the methods in a frozen dataclass.

    Attributes:
        id: The piece's name, unique in its corpus.
        audio: None for a piece that has only notes.
        labels: A MIDI file, or a table of notes.
        split: `train`, `validation`, `test`, or None where the corpus does not say.
        family: Shared by the declared variants of one piece, such as two microphones.
        program: Replaces that of every note. 128 is drums.
        semitones: Added to every pitch.
        corrections: What the report says was changed in the labels.
    """

    id: str
    audio: pathlib.Path | None
    labels: pathlib.Path
    split: str | None = None
    family: str | None = None
    _: dataclasses.KW_ONLY
    program: int | None = None
    semitones: int = 0
    corrections: tuple[str, ...] = ()

    @property
    def has_audio(self) -> bool:
        return self.audio is not None

    def files(self) -> list[pathlib.Path]:
        """Every file that is read, so that a change to one is noticed."""
        return [file for file in (self.labels, self.audio) if file]

    def read_labels(self, sustain: bool) -> Notes:
        """Returns the notes as the file has them. Raises `InputError` to skip the piece."""
        if self.labels.suffix.lower() in MIDI_SUFFIXES:
            return read_midi(self.labels, sustain)
        return read_note_table(self.labels)

    def read_notes(self, sustain: bool) -> Notes:
        """Returns the labels, with `program` and `semitones` applied."""
        notes = self.read_labels(sustain)
        if self.program is not None:
            notes = notes.replace(program=self.program % DRUMS, is_drum=self.program == DRUMS)
        if self.semitones:
            notes = notes.replace(pitch=np.clip(notes.pitch + self.semitones, 0, 127))
        return notes

    def read_audio(self) -> np.ndarray | None:
        """Returns float32 samples at 16 kHz."""
        return read_audio(self.audio) if self.audio else None

    def read_stems(self) -> list[np.ndarray]:
        """Returns the samples of the notes' track 0, 1 and so on, where a corpus has them."""
        return []


@dataclasses.dataclass(frozen=True, kw_only=True)
class Ensemble(Source):
    """A piece whose parts have their own files. With no mix as `audio`, theirs is summed."""

    parts: tuple[Source, ...]

    def __post_init__(self) -> None:
        corrections = tuple(text for part in self.parts for text in part.corrections)
        object.__setattr__(self, "corrections", corrections)

    @property
    def has_audio(self) -> bool:
        return self.audio is not None or all(part.has_audio for part in self.parts)

    def files(self) -> list[pathlib.Path]:
        return [*super().files(), *(file for part in self.parts for file in part.files())]

    def read_labels(self, sustain: bool) -> Notes:
        parts = (part.read_notes(sustain).replace(track=n) for n, part in enumerate(self.parts))
        return Notes.from_array(np.concatenate([notes.to_array() for notes in parts])).sorted()

    def read_audio(self) -> np.ndarray | None:
        return (
            summed(self.read_stems()) if self.has_audio and not self.audio else super().read_audio()
        )

    def read_stems(self) -> list[np.ndarray]:
        files = [part.audio for part in self.parts if part.audio]
        return list(map(read_audio, files)) if len(files) == len(self.parts) else []

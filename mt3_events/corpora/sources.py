"""`Source`: the files of one piece, and how they are read."""

import dataclasses
import pathlib

import numpy as np

from mt3_events.audio.audio_files import read_audio
from mt3_events.audio.samples import summed
from mt3_events.notes.columns import Notes
from mt3_events.notes.event_tables import read_event_table
from mt3_events.notes.events import LABELLED, NO_INSTRUMENT, Events
from mt3_events.notes.instrument_names import DRUMS
from mt3_events.notes.label_files import read_label_file


@dataclasses.dataclass(frozen=True)
class Source:
    """The files of a piece. For other kinds of file, override the methods in a frozen dataclass.

    Attributes:
        id: The piece's name, unique in its corpus.
        audio: Its audio file, or None for a piece that has only notes.
        labels: A MIDI file, a JAMS file or a table of notes.
        split: `train`, `validation`, `test`, or None where the corpus does not say.
        family: A name that the declared variants of one piece share, such as two microphones.
        program: Replaces that of every note. 128 is drums.
        semitones: Added to every pitch.
        corrections: What the report says was changed in the labels.
        columns: Those of a table of notes in order, such as `onset,frequency,duration`.
        drum_names: The pitches of the drums that a table names, such as `KD=35,SD=38`.
        labelled: The instruments that the labels cover, such as `drums,bass`; by default all.
        events: A table of further events, such as beats.
        align: Whether the labels are a score, which a build aligns with the audio. None leaves
            that to the build's option.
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
    columns: str | None = None
    drum_names: str | None = None
    labelled: str | None = None
    events: pathlib.Path | None = None
    align: bool | None = None

    @property
    def has_audio(self) -> bool:
        """Whether `read_audio` gives samples."""
        return self.audio is not None

    @property
    def has_labels(self) -> bool:
        """False only for a recording that an audit compares by its sound alone."""
        return True

    def files(self) -> list[pathlib.Path]:
        """Lists every file that is read, so that a change to one is noticed.

        Returns:
            The whole paths.
        """
        return [file for file in (self.labels, self.audio, self.events) if file]

    def read_labels(self, sustain: bool) -> Notes:
        """Reads the notes as the file has them.

        Args:
            sustain: Whether the sustain pedal lengthens notes.

        Returns:
            The notes, in seconds from the start of the audio.

        Raises:
            InputError: The file cannot be read. A build then skips the piece.
        """
        all_drums = self.program == DRUMS
        return read_label_file(self.labels, sustain, self.columns, self.drum_names, all_drums)

    def read_notes(self, sustain: bool) -> Notes:
        """Reads the labels, applies `program` and `semitones`, and adds any `events`.

        Args:
            sustain: Whether the sustain pedal lengthens notes.

        Returns:
            The notes that a build stores.
        """
        notes = self.read_labels(sustain)
        events = notes.events
        has_instrument = events.program != NO_INSTRUMENT
        if self.program == DRUMS:
            notes = notes.replace(program=0, is_drum=True)
            events = events[~has_instrument]
        elif self.program is not None:
            notes = notes.replace(program=self.program, is_drum=False)
            events = events.replace(program=np.where(has_instrument, self.program, NO_INSTRUMENT))
        if self.semitones:
            notes = notes.replace(pitch=np.clip(notes.pitch + self.semitones, 0, 127))
            events = events.replace(semitones=events.semitones + self.semitones)
        if self.events:
            events = Events.joined([events, read_event_table(self.events)])
        return notes if events is notes.events else notes.replace(events=events)

    def read_audio(self) -> np.ndarray | None:
        """Reads the piece's sound.

        Returns:
            float32 [samples] at 16 kHz, or None if it has no audio.

        Raises:
            InputError: The file cannot be read. A build then skips the piece.
        """
        return read_audio(self.audio) if self.audio else None

    def read_stems(self) -> list[np.ndarray]:
        """Reads the sound of each track alone, where a corpus has that.

        Returns:
            float32 [samples] at 16 kHz for the notes' track 0, 1 and so on, or an empty list.
        """
        return []


def with_table_options(source: Source, columns: str | None, drum_names: str | None) -> Source:
    """Gives a piece these `columns` and `drum_names`, where it has none of its own."""
    return dataclasses.replace(
        source, columns=source.columns or columns, drum_names=source.drum_names or drum_names
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Ensemble(Source):
    """A piece whose parts have their own files. With no mix as `audio`, theirs is summed."""

    parts: tuple[Source, ...]

    def __post_init__(self) -> None:
        corrections = tuple(text for part in self.parts for text in part.corrections)
        object.__setattr__(self, "corrections", corrections)

    @property
    def has_audio(self) -> bool:
        """Whether there is a mix, or audio for every part."""
        return self.audio is not None or all(part.has_audio for part in self.parts)

    def files(self) -> list[pathlib.Path]:
        """Lists the files of the parts too."""
        return [*super().files(), *(file for part in self.parts for file in part.files())]

    def read_labels(self, sustain: bool) -> Notes:
        """Reads each part's notes as a track."""
        parts = [with_table_options(part, self.columns, self.drum_names) for part in self.parts]
        tracks = [part.read_notes(sustain).replace(track=track) for track, part in enumerate(parts)]
        notes = Notes.from_array(np.concatenate([track.to_array() for track in tracks])).sorted()
        events = [
            part.events[part.events.type != LABELLED].replace(track=track)
            for track, part in enumerate(tracks)
        ]
        return notes.replace(events=Events.joined(events))

    def read_audio(self) -> np.ndarray | None:
        """Reads the mix, or else sums the parts."""
        if self.has_audio and not self.audio:
            return summed(self.read_stems())
        return super().read_audio()

    def read_stems(self) -> list[np.ndarray]:
        """Reads the audio of the parts, if all have some."""
        files = [part.audio for part in self.parts if part.audio]
        if len(files) < len(self.parts):
            return []
        return [read_audio(file) for file in files]

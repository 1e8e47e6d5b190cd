"""The folder of `evaluate --out`: each transcription as MIDI, and exactly, as JSON."""

import json
import pathlib

import numpy as np

from mt3_events.base.errors import InputError, check_version
from mt3_events.files import atomic, outputs
from mt3_events.files.digests import digest
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.events import Events
from mt3_events.notes.instruments import Instruments
from mt3_events.notes.midi.writer import write_transcription
from mt3_events.notes.timing import SAMPLE_RATE

FORMAT_VERSION = 1


class KeptTranscriptions:
    """Those of one model.

    Args:
        folder: Where they lie.
        model: A digest of the weights, and of how they are decoded.
    """

    def __init__(self, folder: pathlib.Path, model: str) -> None:
        self._folder = folder
        self._model = model

    def check(self, pieces: list[str], inputs: list[pathlib.Path], overwrite: bool) -> None:
        """Raises InputError if keeping these pieces would replace files that are not its own."""
        others = [piece for piece in pieces if not self._stored(piece)]
        outputs.check_outputs(
            [file for piece in others for file in self._files(piece)], inputs, overwrite
        )

    def read(self, piece: str, samples: np.ndarray, asked_for: Instruments | None) -> Notes | None:
        """Returns the transcription of just this audio, if it is there."""
        stored = self._stored(piece)
        if stored.get("heard") != _heard(samples, asked_for):
            return None
        notes = Notes.from_array(np.reshape(stored["notes"], (-1, len(COLUMNS))))
        return notes.replace(events=Events(**stored["events"]))

    def write(
        self, piece: str, samples: np.ndarray, asked_for: Instruments | None, notes: Notes
    ) -> None:
        """Keeps a transcription."""
        midi_file, json_file = self._files(piece)
        fields = {
            "format_version": FORMAT_VERSION,
            "model": self._model,
            "heard": _heard(samples, asked_for),
            "notes": notes.to_array().tolist(),
            "events": {name: column.tolist() for name, column in vars(notes.events).items()},
        }
        write_transcription(notes, midi_file, seconds=len(samples) / SAMPLE_RATE)
        atomic.write_text(json_file, json.dumps(fields))

    def _files(self, piece: str) -> tuple[pathlib.Path, pathlib.Path]:
        stem = self._folder / outputs.safe_path(piece)
        return pathlib.Path(f"{stem}.mid"), pathlib.Path(f"{stem}.json")

    def _stored(self, piece: str) -> dict:
        """Returns the fields of a piece's file, or none unless this model wrote it."""
        _, file = self._files(piece)
        try:
            fields = json.loads(file.read_text())
            check_version(fields["format_version"], FORMAT_VERSION, file)
            return fields if fields["model"] == self._model else {}
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError):
            return {}


def _heard(samples: np.ndarray, asked_for: Instruments | None) -> str:
    return digest(samples, np.array(sorted(asked_for or ()), np.int64))

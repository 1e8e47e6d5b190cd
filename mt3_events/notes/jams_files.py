"""Reads the notes of a JAMS file, which is JSON with a list of annotations."""

import json
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from mt3_events.base import remarks, spans
from mt3_events.base.errors import InputError
from mt3_events.files import text_files
from mt3_events.notes.columns import DEFAULT_VELOCITY, LATEST_TIME, Notes
from mt3_events.notes.events import LABELLED, NO_EVENTS, Events
from mt3_events.notes.note_tables import from_rows
from mt3_events.notes.pitch_names import pitch_at

JAMS_SUFFIX = ".jams"
_MALFORMED = (LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def read_jams(path: str | os.PathLike[str], program: int = 0) -> Notes:
    """Reads all `note_midi` annotations, or else all `note_hz` ones, such as one for each string.

    Args:
        path: The file.
        program: That of every note, since JAMS has none.

    Returns:
        The notes, sorted by onset and with their pitches rounded.

    Raises:
        InputError: The file is no JAMS, has no such annotation, or holds a value that is no note.
    """
    text_files.check_size(path)
    text = text_files.read(path)
    try:
        annotations = _note_annotations(json.loads(text)["annotations"])
        rows = [
            (start, end, pitch, DEFAULT_VELOCITY, program)
            for annotation in annotations
            for start, end, pitch in _notes_in(annotation)
        ]
        edges = _labelled_edges(annotations)
        annotators = {_annotator(annotation) for annotation in annotations}
    except ValueError as error:
        raise InputError(f"{os.fspath(path)}: cannot be read as JAMS: {error}") from None
    except _MALFORMED as error:
        raise InputError(f"{os.fspath(path)}: cannot be read as JAMS: {error!r}") from None
    if not annotations:
        raise InputError(f"{os.fspath(path)}: it has no note_midi or note_hz annotation")
    if len(annotators) > 1:
        remarks.warn(path, "several annotators wrote its notes, and those of all are read")
    return from_rows(path, rows).replace(events=edges)


def _labelled_edges(annotations: list[Any]) -> Events:
    """Returns the edges of the spans that the annotations say they cover, if all say so."""
    if not annotations or not all(annotation.get("duration") for annotation in annotations):
        return NO_EVENTS
    firsts, stops = [], []
    for annotation in annotations:
        first = float(annotation.get("time") or 0)
        # A note outside the stated span shows that to be too short.
        onsets = [onset for onset, _, _ in _notes_in(annotation)]
        firsts.append(min([first, *onsets]))
        stops.append(max([first + float(annotation["duration"]), *np.add(onsets, 1e-3)]))
    edges = spans.union(np.array(firsts), np.array(stops)).clip(0, LATEST_TIME).ravel()
    return Events(edges, LABELLED, np.resize([1, 0], len(edges)))


def _note_annotations(annotations: list[Any]) -> list[Any]:
    """Returns those of one namespace: a file that has both gives its notes twice."""
    in_pitches = [entry for entry in annotations if entry["namespace"] == "note_midi"]
    return in_pitches or [entry for entry in annotations if entry["namespace"] == "note_hz"]


def _notes_in(annotation: Any) -> Iterator[tuple[float, float, float]]:
    """Yields each note's onset, offset and unrounded pitch."""
    data = annotation["data"]
    if isinstance(data, dict):  # The dense form has a list for each field.
        observations = list(zip(data["time"], data["duration"], data["value"], strict=True))
    else:
        observations = [(note["time"], note["duration"], note["value"]) for note in data]
    for time, duration, value in observations:
        if isinstance(value, dict | list) or value is None:
            raise ValueError(f"the note at {time} s has the value {value!r:.60}, not a number")
        pitch = float(value)
        if annotation["namespace"] == "note_hz":
            if not pitch > 0:
                raise ValueError(f"the note at {time} s has the frequency {value}")
            pitch = pitch_at(pitch)
        yield float(time), float(time) + float(duration), pitch


def _annotator(annotation: Any) -> str:
    metadata = annotation.get("annotation_metadata") or {}
    return json.dumps(metadata.get("annotator") or {}, sort_keys=True)

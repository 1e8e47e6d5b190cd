"""Keeps scores to what a reference labels."""

import json

from mt3_events.base import spans
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import Events, labelled_spans
from mt3_events.notes.instruments import Instruments, are_among, read_instruments


def within_labels(
    reference: Notes, estimate: Notes, labelled: Instruments | None, heard_as: Instruments | None
) -> tuple[Notes, Notes]:
    """Returns the notes of the labelled instruments that start in the labelled spans.

    Args:
        reference: Its events give the spans.
        estimate: The transcription.
        labelled: The instruments that the reference covers.
        heard_as: Those that they may be in the estimate, whose model may group programs.
    """
    covered = labelled_spans(reference.events)
    both = reference[are_among(reference, labelled)], estimate[are_among(estimate, heard_as)]
    if covered is None:
        return both
    true, found = (
        notes[spans.contain(covered, notes.start)].replace(
            events=notes.events[spans.contain(covered, notes.events.time)]
        )
        for notes in both
    )
    return true, found


def to_bytes(labelled: Instruments | None, events: Events) -> bytes:
    """Writes what a score needs of a reference beside its notes, as one feature of an example."""
    if labelled is None and not events:
        return b""
    columns = {name: column.tolist() for name, column in vars(events).items()}
    return json.dumps({"labelled": sorted(labelled or ()), "events": columns}).encode()


def from_bytes(data: bytes) -> tuple[Instruments | None, Events]:
    """Undoes `to_bytes`."""
    content = json.loads(data or '{"labelled": [], "events": {"time": [], "type": []}}')
    return read_instruments(content["labelled"]), Events(**content["events"])

"""What an example's targets are made from, by the preprocessors and by their NumPy twin alike."""

from typing import NamedTuple

import numpy as np

from mt3_events.augmentation.example import Example
from mt3_events.notes.instruments import are_among
from mt3_events.tokens import timed_tokens
from mt3_events.tokens.token_format import TokenFormat

_NO_REQUEST = np.zeros(0, np.int32)


class Labels(NamedTuple):
    """The labels of one example.

    Attributes:
        note_table: [notes, 7], those that are asked for.
        note_windows: [notes], in a mix the window of each, or None if they count as one.
        changes: The encoding's further events, in steps from the example's first.
        request: The model's ids that open the targets, if any.
    """

    note_table: np.ndarray
    note_windows: np.ndarray | None
    changes: list[timed_tokens.Change]
    request: np.ndarray


def labels_of(example: Example, token_format: TokenFormat, steps: tuple[int, int]) -> Labels:
    """Returns the labels of an example whose events lie between two steps."""
    state = example.state
    encoding = token_format.event_encoding
    if encoding is None and state.instruments is None:
        return Labels(state.note_table, state.note_windows, [], _NO_REQUEST)

    asked_for = token_format.alike(state.instruments)
    notes = example.notes
    is_asked_for = are_among(notes, asked_for)
    windows = None if state.note_windows is None else state.note_windows[is_asked_for]
    if asked_for is not None:
        is_own = np.isin(notes.events.program, [-1, *asked_for])
        notes = notes[is_asked_for].replace(events=notes.events[is_own])

    changes = []
    if encoding is not None:
        notes = encoding.prepare(notes)
        (changes,) = timed_tokens.in_segments(token_format.changes(notes.events), encoding, steps)
        if windows is not None and len(windows) != len(notes):
            windows = None
    return Labels(notes.to_array(), windows, changes, token_format.request(state.instruments))

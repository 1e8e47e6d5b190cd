"""Scores the further events of an encoding, such as the pedal."""

import numpy as np

from mt3_events.metrics import note_matching
from mt3_events.metrics.scores import Scores, score_notes
from mt3_events.notes.columns import LATEST_TIME, Notes
from mt3_events.notes.events import Events
from mt3_events.tokens.event_encodings import EventEncoding, EventType


def score_encoded(
    reference: Notes, estimate: Notes, encoding: EventEncoding | None, onsets_only: bool = False
) -> Scores:
    """Scores notes and events, both as the encoding writes them."""
    if encoding is None:
        return score_notes(reference, estimate, onsets_only=onsets_only)
    reference, estimate = (
        encoding.prepare(notes.replace(events=notes.events.of_type(*encoding.reads)))
        for notes in (reference, estimate)
    )
    scores = score_notes(reference, estimate, onsets_only=onsets_only)
    end = max(reference.duration, estimate.duration)
    for spec in encoding.event_types:
        true, found = (_stretches(notes.events, spec, end) for notes in (reference, estimate))
        if not len(true) and not len(found):
            continue
        title = spec.name.capitalize()
        scores |= _scores(f"{title} onset", true, found, offsets=False)
        if spec.rest is not None:
            scores |= _scores(f"{title} onset + offset", true, found, offsets=True)
    return scores


def _stretches(events: Events, spec: EventType, end: float) -> np.ndarray:
    """Returns [stretches, 3]: the start, stop and value of each time away from the rest."""
    own = events.of_type(spec.name)
    rows = []
    for program in np.unique(own.program):
        times, values = own.time[own.program == program], own.value[own.program == program]
        stops = times
        if spec.rest is not None:
            is_change = np.diff(values, prepend=spec.rest) != 0
            times, values = times[is_change], values[is_change]
            stops = np.maximum(np.append(times[1:], end)[: len(times)], times)
        rows.append(np.stack([times, stops, values], axis=1)[values != spec.rest])
    return np.concatenate([np.zeros((0, 3)), *rows])


def _scores(name: str, true: np.ndarray, found: np.ndarray, offsets: bool) -> Scores:
    """Matches the stretches of each value as notes of one pitch are matched."""
    num_matches = 0
    for value in np.intersect1d(true[:, 2], found[:, 2]):
        one, other = (_as_notes(rows[rows[:, 2] == value]) for rows in (true, found))
        num_matches += len(note_matching.match(one, other, offsets))
    return {
        f"{name} precision": num_matches / max(len(found), 1),
        f"{name} recall": num_matches / max(len(true), 1),
        f"{name} F1": 2 * num_matches / (len(true) + len(found)),
    }


def _as_notes(stretches: np.ndarray) -> Notes:
    start, end = stretches[:, :2].clip(0, LATEST_TIME).T
    return Notes(start, end, pitch=0)

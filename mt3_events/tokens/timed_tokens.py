"""Writes an `EventEncoding`'s events among the tokens of the notes, and reads them back."""

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.event_codec import Codec
from mt3_events.notes.events import NO_INSTRUMENT, Events
from mt3_events.tokens.event_encodings import EventEncoding
from mt3_events.tokens.note_codec import first_id

_Key = tuple[int, int]  # The number of one of the encoding's types, and a program.


class Change(NamedTuple):
    """One token to write: its step, its type's number in the encoding, its value and program."""

    step: int
    kind: int
    value: int
    program: int


def changes_of(
    events: Events, encoding: EventEncoding, codec: Codec, programs: np.ndarray | None
) -> list[Change]:
    """Returns prepared events by step, without those that change nothing.

    Where several tracks hold a value for one program, that farthest from the rest counts.

    Args:
        events: As from the encoding's `prepare`.
        encoding: Gives their types.
        codec: Gives the steps.
        programs: [128], what is written for each program; None if no program is written.

    Raises:
        InputError: An event has a type or a value that the encoding lacks.
    """
    if encoding.writes_as_stored and (texts := events[events.text != ""]):
        raise InputError(
            f"A {texts.type[0]} has the value {str(texts.text[0])!r}; give {encoding.name} a "
            "`prepare` that turns such text into numbers"
        )
    kinds = {each.name: number for number, each in enumerate(encoding.event_types)}
    steps = np.rint(events.time * codec.steps_per_second).astype(np.int64)
    columns = (steps, events.type, events.value, events.program, events.track)
    rows = sorted(
        zip(*(column.tolist() for column in columns), strict=True), key=lambda row: row[0]
    )

    changes = []
    by_track: dict[_Key, dict[int, int]] = collections.defaultdict(dict)
    held: dict[_Key, int] = {}
    for step, of_step in itertools.groupby(rows, lambda row: row[0]):
        touched = {}
        for _, name, value, program, track in of_step:
            kind = _checked_kind(encoding, kinds, name, value)
            spec = encoding.event_types[kind]
            has_program = spec.per_program and programs is not None
            program = int(programs[max(program, 0)]) if has_program else NO_INSTRUMENT  # type: ignore[index]
            if spec.rest is None:
                changes.append(Change(step, kind, int(value), program))
            else:
                by_track[kind, program][track] = int(value)
                touched[kind, program] = spec.rest
        for key, rest in touched.items():
            _, value = max((abs(each - rest), each) for each in by_track[key].values())
            if value != held.get(key, rest):
                held[key] = value
                changes.append(Change(step, key[0], value, key[1]))
    return changes


def _checked_kind(
    encoding: EventEncoding, kinds: Mapping[str, int], name: str, value: float
) -> int:
    if name not in kinds:
        raise InputError(f"{encoding.name} has no event type {name!r}; drop it in `prepare`")
    spec = encoding.event_types[kinds[name]]
    if not (spec.min_value <= value <= spec.max_value and value.is_integer()):
        raise InputError(
            f"{encoding.name}: a {name} has the value {value:g}, but it takes whole numbers from "
            f"{spec.min_value} to {spec.max_value}"
        )
    return kinds[name]


def in_segments(
    changes: Sequence[Change], encoding: EventEncoding, edges: Sequence[int]
) -> Iterator[list[Change]]:
    """Yields the changes between each two steps, counted from the first, after all that holds."""
    held: dict[_Key, int] = {}
    pending = collections.deque(changes)
    for first, stop in itertools.pairwise(edges):
        segment = []
        is_open = False
        while not is_open or (pending and pending[0].step < stop):
            if not is_open and not (pending and pending[0].step <= first):
                is_open = True
                segment += [
                    Change(0, kind, value, program)
                    for (kind, program), value in sorted(held.items())
                    if value != encoding.event_types[kind].rest
                ]
                continue
            step, kind, value, program = pending.popleft()
            holds = encoding.event_types[kind].rest is not None
            if holds:
                held[kind, program] = value
            if step > first or (step == first and not holds):
                segment.append(Change(step - first, kind, value, program))
        yield segment


def spelled(changes: Sequence[Change], encoding: EventEncoding, codec: Codec) -> np.ndarray:
    """Returns int32 [tokens, 3]: each token's type by its place in the codec, value and step."""
    positions = [each.type for each in codec.event_ranges]
    rows = []
    for step, kind, value, program in changes:
        if program != NO_INSTRUMENT:
            rows.append((positions.index("program"), program, step))
        rows.append((positions.index(encoding.event_types[kind].name), value, step))
    return np.array(rows, np.int32).reshape(-1, 3)


def among_notes(
    ids: np.ndarray, changes: Sequence[Change], encoding: EventEncoding, codec: Codec
) -> np.ndarray:
    """Puts changes into a segment's finished ids, each before the notes of its step."""
    if not changes:
        return ids
    zeros = [first_id(codec, each.name) - each.min_value for each in encoding.event_types]
    first_program = first_id(codec, "program")
    tie = first_id(codec, "tie")
    tokens = ids.tolist()
    written = tokens[: tokens.index(tie) + 1] if tie in tokens else []

    groups = [
        (step, first_program + program if program != NO_INSTRUMENT else 0, [zeros[kind] + value])
        for step, kind, value, program in changes
    ]
    programs = [token for token in written if token > tie]
    program = programs[-1] if programs else 0
    groups += _note_groups(tokens[len(written) :], program, codec)
    now = 0
    for step, own_program, own_tokens in sorted(groups, key=lambda group: group[0]):
        if step > now:
            whole, rest = divmod(step, codec.max_shift_steps)
            written += [codec.max_shift_steps] * whole + [rest] * (rest > 0)
            now = step
        if own_program and own_program != program:
            written.append(program := own_program)
        written += own_tokens
    return np.array(written, np.int32)


def _note_groups(
    tokens: list[int], program: int, codec: Codec
) -> Iterator[tuple[int, int, list[int]]]:
    """Yields each note's step, the id of its program or 0, and its other ids."""
    first_velocity, last_velocity = codec.event_type_range("velocity")
    first_program, last_program = codec.event_type_range("program")
    step = shifts = 0
    velocity: list[int] = []
    for token in tokens:
        if token <= codec.max_shift_steps:
            step = shifts = shifts + token
            continue
        shifts = 0
        if first_velocity <= token <= last_velocity:
            velocity = [token]
        elif first_program <= token <= last_program:
            program = token
        else:
            yield step, program if token < first_velocity else 0, [*velocity, token]
            velocity = []


def read_events(
    segments: Sequence[Mapping[str, Any]], encoding: EventEncoding, codec: Codec
) -> Events:
    """Returns the encoding's events in predicted segments, which must be in order."""
    specs = {each.name: each for each in encoding.event_types}
    held: dict[tuple[str, int], int] = {}
    rows = []
    starts = [segment["start_time"] for segment in segments]
    for segment, start, stop in zip(segments, starts, [*starts[1:], np.inf], strict=False):
        found = list(_timed_events(segment["est_tokens"], encoding, codec))
        restated = {(name, program) for step, name, _, program in found if step == 0}
        ended = [
            (0, key[0], specs[key[0]].rest or 0, key[1]) for key in held if key not in restated
        ]
        for step, name, value, program in ended + found:
            time = start + step / codec.steps_per_second
            rest = specs[name].rest
            if time < stop and (rest is None or held.get((name, program), rest) != value):
                rows.append((time, name, value, "", program))
                if rest is not None:
                    held[name, program] = value
    return Events.joined([Events(*zip(*rows, strict=True))] if rows else [])


def _timed_events(
    ids: Any, encoding: EventEncoding, codec: Codec
) -> Iterator[tuple[int, str, int, int]]:
    """Yields the step, the type, the value and any program of each of the encoding's tokens."""
    per_program = {each.name for each in encoding.event_types if each.per_program}
    first_program, last_program = codec.event_type_range("program")
    first_own = first_id(codec, encoding.event_types[0].name)
    step = shifts = program = 0
    for token in np.asarray(ids).tolist():
        if 0 <= token <= codec.max_shift_steps:
            step = shifts = shifts + token
            continue
        shifts = 0
        if first_program <= token <= last_program:
            program = token - first_program
        elif first_own <= token < codec.num_classes:
            event = codec.decode_event_index(token)
            yield (
                step,
                event.type,
                event.value,
                program if event.type in per_program else NO_INSTRUMENT,
            )

"""The token format as plain loops."""

import collections
import math

from mt3_events import Event

Note = collections.namedtuple("Note", "start end pitch velocity program is_drum")
GROUP = {"full": lambda p: p, "midi_class": lambda p: p // 8 * 8, "flat": lambda p: 0}


def rows(notes):
    return [Note(s, e, *map(int, rest)) for s, e, *rest, _ in notes.to_array().tolist()]


def trim(notes, grouping="full"):
    def voice(n):
        return n.pitch, n.is_drum, n.program if n.is_drum else GROUP[grouping](n.program)

    kept = []
    for i, note in enumerate(notes):
        later = [
            other.start
            for j, other in enumerate(notes)
            if voice(other) == voice(note)
            and (other.start, other.end, j) > (note.start, note.end, i)
        ]
        if note.start not in later:
            kept.append(note._replace(end=min([note.end, *later])))
    return kept


def encodable(notes, grouping="full"):
    return trim([n._replace(end=max(n.end, n.start + 1e-9)) for n in rows(notes)], grouping)


def window(notes, codec, first_step, stop_step, encoding, grouping="full", redundant=False):
    """The tokens of the steps from `first_step` up to `stop_step`."""
    first, last = codec.event_type_range("velocity")

    def step(seconds):
        return round(seconds * codec.steps_per_second)

    def program(note):
        return [] if grouping == "flat" else [("program", GROUP[grouping](note.program))]

    events, words = [], []
    if encoding == "onsets":
        events = [((n.start, n.pitch), [("pitch", n.pitch)]) for n in rows(notes)]
    else:
        for n in sorted(encodable(notes, grouping), key=lambda n: (n.program, n.pitch)):
            level = ("velocity", math.ceil((last - first) * n.velocity / 127))
            if n.is_drum:
                events.append(((n.start, 2), [level, ("drum", n.pitch)]))
                continue
            events.append(((n.start, 1), [*program(n), level, ("pitch", n.pitch)]))
            events.append(((n.end, 0), [*program(n), ("velocity", 0), ("pitch", n.pitch)]))
            if encoding == "notes_ties" and step(n.start) < first_step <= step(n.end):
                words += [*program(n), ("pitch", n.pitch)]
    if encoding == "notes_ties":
        words.append(("tie", 0))
    now = first_step
    for (seconds, _), event in sorted(events, key=lambda pair: pair[0]):
        if first_step <= step(seconds) < stop_step:
            if step(seconds) > now:
                now = step(seconds)
                words += [("shift", n) for n in shift_ids(now - first_step, codec)]
            words += event
    tokens = [codec.encode_event(Event(*word)) for word in words]
    return tokens if redundant else remove_redundant(tokens, codec)


def shift_ids(steps, codec):
    whole, rest = divmod(int(steps), codec.max_shift_steps)
    return [codec.max_shift_steps] * whole + [rest] * (rest > 0)


def remove_redundant(tokens, codec):
    state, kept = {}, []
    for token in tokens:
        kind = codec.decode_event_index(token).type
        if kind not in ("program", "velocity") or state.get(kind) != token:
            kept.append(token)
        state[kind] = token
    return kept


def run_length_encode(tokens, codec):
    now, written, result = 0, 0, []
    for token in tokens:
        if token <= codec.max_shift_steps:
            now += 1
        else:
            result += [*shift_ids(now * (now > written), codec), token]
            written = now
    return result


def faults(tokens, codec, ties):
    """The events of one window that contradict its earlier ones."""
    sounding, seen, found = set(), set(), []
    program, velocity, in_section, now, shift = 0, None, ties, 0, 0
    for event in map(codec.decode_event_index, tokens):
        if event.type == "shift":
            shift += event.value
            continue
        if shift:
            if shift <= now or in_section:
                found.append(("shift", shift))
            now, shift = shift, 0
        voice = (program, event.value)
        if event.type == "program":
            program = event.value
        elif event.type == "velocity":
            velocity = event.value
        elif event.type == "tie":
            found += [] if in_section else ["second tie"]
            in_section = False
        elif event.type == "drum":
            found += [] if velocity else ["silent drum"]
        else:
            starts = in_section or velocity > 0
            held_before = not ties and not starts and voice not in seen
            if starts == (voice in sounding) and not held_before:
                found.append((now, voice))
            (sounding.add if starts else sounding.discard)(voice)
            seen.add(voice)
    return found + ["no tie"] * in_section + ["trailing shift"] * (shift > 0)

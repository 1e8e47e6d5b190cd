"""Tokens spelled as events, and notes as rows."""

import numpy as np

import mt3_events as me

CODEC = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
# Its largest shift, 100, is shorter than a segment.
SHORT_CODEC = me.build_codec(me.VocabularyConfig(max_shift_seconds=1))


def ids(text, codec=CODEC):
    words = (word.partition(":") for word in text.split())
    return [codec.encode_event(me.Event(kind, int(value or 0))) for kind, _, value in words]


def spell(tokens, codec=CODEC):
    events = map(codec.decode_event_index, np.asarray(tokens))
    return " ".join("tie" if e.type == "tie" else f"{e.type}:{e.value}" for e in events)


def notes(*rows):
    """Notes from rows of start, end, pitch and optionally velocity, program, is_drum and track."""
    filled = [(*row, *(100, 0, False, 0)[len(row) - 3 :]) for row in rows]
    return me.Notes.from_array(np.reshape(filled, (-1, 7)))


def spans(piece):
    """Sorted (start, end, pitch), to the microsecond."""
    return sorted(
        (round(s, 6), round(e, 6), int(p)) for s, e, p in piece.to_array()[:, :3].tolist()
    )

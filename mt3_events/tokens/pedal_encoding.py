"""`notes_ties_pedal`: notes end when their keys are released, and the sustain pedal has tokens."""

from mt3_events.notes.columns import Notes
from mt3_events.notes.key_releases import as_played
from mt3_events.tokens.event_encodings import EventEncoding, EventType, register_encoding

_DOWN_FROM = 64
_FULLY_DOWN = 127


def _prepare(notes: Notes) -> Notes:
    moves = notes.events.of_type("sustain")
    pedal = moves.replace(type="pedal", value=moves.value >= _DOWN_FROM)
    return as_played(notes).replace(events=pedal)


def _finish(notes: Notes) -> Notes:
    pedal = notes.events
    return notes.replace(events=pedal.replace(type="sustain", value=pedal.value * _FULLY_DOWN))


NAME = register_encoding(
    EventEncoding(
        "notes_ties_pedal",
        [EventType("pedal", min_value=0, max_value=1, rest=0, per_program=True)],
        reads=["sustain", "key_release"],
        prepare=_prepare,
        finish=_finish,
    )
)

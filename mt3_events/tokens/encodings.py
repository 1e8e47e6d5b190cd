"""The table of note encodings: which tokens spell a note, and in which order.

`tokens/encoder.py` (NumPy), `preprocessors/note_events.py` (TensorFlow) and `tokens/specs.py`
(one event at a time) all write what this table says. Further types of token are added by an
`EventEncoding`, in `tokens/event_encodings.py`.
"""

import dataclasses
from typing import Any, NamedTuple

from mt3_events.base.errors import InputError
from mt3_events.tokens import event_encodings

# A note of no length is given this one, so that its note-on sorts before its note-off.
MIN_SECONDS = 1e-9


class NoteFields(NamedTuple):
    """What tokens can say about a note: integers for one note, arrays or tensors for many.

    The velocity bin is 0 for a note-off. The program has been grouped already.
    """

    pitch: Any
    velocity_bin: Any
    program: Any


@dataclasses.dataclass(frozen=True)
class NoteToken:
    """One type of token in the spelling of a note.

    Attributes:
        event_type: Its name in the codec.
        field: The attribute of `NoteFields` that holds its value.
        is_state: Whether it holds until the next of its type, so that a repeat can be left out.
    """

    event_type: str
    field: str
    is_state: bool = False

    def value(self, note: NoteFields) -> Any:
        """Returns this token's value for one note or many."""
        return getattr(note, self.field)


PROGRAM = NoteToken("program", field="program", is_state=True)
VELOCITY = NoteToken("velocity", field="velocity_bin", is_state=True)
PITCH = NoteToken("pitch", field="pitch")
DRUM = NoteToken("drum", field="pitch")

Spelling = tuple[NoteToken, ...]


@dataclasses.dataclass(frozen=True)
class Encoding:
    """One way to write notes as tokens.

    Attributes:
        offsets: Whether a pitched note has a note-off, which is its note-on with velocity 0.
        pitched_note: The tokens of a note-on, in order.
        drum_hit: The tokens of a drum hit, which never has a note-off.
        held_note: The tokens that name a sounding note in the tie section that opens a segment.
            Empty if segments have no tie section.
    """

    offsets: bool
    pitched_note: Spelling
    drum_hit: Spelling
    held_note: Spelling = ()

    @property
    def ties(self) -> bool:
        """Whether a segment opens with a tie section."""
        return bool(self.held_note)

    @property
    def state_types(self) -> list[str]:
        """The event types whose tokens are left out where they repeat the current value."""
        tokens = dict.fromkeys(self.pitched_note + self.drum_hit + self.held_note)
        return [token.event_type for token in tokens if token.is_state]

    def without_programs(self) -> "Encoding":
        """Returns this encoding as the flat grouping writes it."""

        def shortened(spelling: Spelling) -> Spelling:
            return tuple(token for token in spelling if token != PROGRAM)

        return dataclasses.replace(
            self,
            pitched_note=shortened(self.pitched_note),
            drum_hit=shortened(self.drum_hit),
            held_note=shortened(self.held_note),
        )


_NOTES = Encoding(offsets=True, pitched_note=(PROGRAM, VELOCITY, PITCH), drum_hit=(VELOCITY, DRUM))

ENCODINGS = {
    "onsets": Encoding(offsets=False, pitched_note=(PITCH,), drum_hit=(PITCH,)),
    "notes": _NOTES,
    "notes_ties": dataclasses.replace(_NOTES, held_note=(PROGRAM, PITCH)),
}


def get_encoding(name: str) -> Encoding:
    """Returns how an encoding writes notes, or raises an InputError that lists the names."""
    if name not in event_encodings.names():
        raise InputError(
            f"Unknown encoding {name!r}; choose from {', '.join(event_encodings.names())}, or "
            "import the module that registers it"
        )
    return ENCODINGS[event_encodings.base_of(name)]


def encoding_name(ties: bool | None, onsets_only: bool) -> str:
    """Names the encoding that the flags of `encode` and `decode` select."""
    if onsets_only and ties:
        raise ValueError("Ties need offsets: pass ties=True or onsets_only=True, not both")
    if onsets_only:
        return "onsets"
    if ties is None or ties:
        return "notes_ties"
    return "notes"

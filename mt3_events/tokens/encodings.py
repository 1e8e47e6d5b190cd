"""The table of note encodings."""

import dataclasses

from mt3_events.base.errors import InputError

# A note of no length is given this one, so that its note-on sorts before its note-off.
MIN_SECONDS = 1e-9


@dataclasses.dataclass(frozen=True)
class Encoding:
    """What the tokens say. Without offsets they hold no velocities, programs or drums either."""

    offsets: bool
    ties: bool


ENCODINGS = {
    "onsets": Encoding(offsets=False, ties=False),
    "notes": Encoding(offsets=True, ties=False),
    "notes_ties": Encoding(offsets=True, ties=True),
}


def get_encoding(name: str) -> Encoding:
    if name not in ENCODINGS:
        raise InputError(f"Unknown encoding {name!r}; choose from {', '.join(ENCODINGS)}")
    return ENCODINGS[name]


def encoding_name(ties: bool | None, onsets_only: bool) -> str:
    """Names the encoding that the flags of `encode` and `decode` select."""
    if not onsets_only:
        return "notes_ties" if ties or ties is None else "notes"
    if ties:
        raise ValueError("Ties need offsets: pass ties=True or onsets_only=True, not both")
    return "onsets"

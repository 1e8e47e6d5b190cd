"""The three note encodings as `EventEncodingSpec`s, which work on one event at a time.

The encoding callbacks look their tokens up in the table of `encodings.py`.
"""

import dataclasses

from mt3_events.event_codec import Codec, Event
from mt3_events.tokens.encodings import ENCODINGS, NoteFields, Spelling
from mt3_events.tokens.event_streams import EventEncodingSpec
from mt3_events.tokens.note_codec import velocity_to_bin
from mt3_events.tokens.note_decoder import NoteDecoder, Voice


@dataclasses.dataclass
class NoteEventData:
    """A note-on, a note-off or a drum hit, as the specs' `encode_event_fn` takes it.

    Attributes:
        pitch: The MIDI note number, 0 to 127.
        velocity: 1 to 127, or 0 for a note-off. With None, only the pitch is written.
        program: The General MIDI program, 0 to 127. With None, no program is written.
        is_drum: Whether it is a drum hit.
    """

    pitch: int
    velocity: int | None = None
    program: int | None = None
    is_drum: bool | None = None


def _spell(spelling: Spelling, fields: NoteFields) -> list[Event]:
    """Returns an event for each token of a spelling whose value is not None."""
    events = []
    for token in spelling:
        value = token.value(fields)
        if value is not None:
            events.append(Event(token.event_type, value))
    return events


def _encode_event(sounding: set[Voice] | None, note: NoteEventData, codec: Codec) -> list[Event]:
    """Returns the events of a note, and keeps the set of sounding notes up to date if given."""
    if note.velocity is None:
        bare_pitch = NoteFields(note.pitch, velocity_bin=None, program=None)
        return _spell(ENCODINGS["onsets"].pitched_note, bare_pitch)
    fields = NoteFields(note.pitch, velocity_to_bin(int(note.velocity), codec), note.program)
    if note.is_drum:
        return _spell(ENCODINGS["notes"].drum_hit, fields)
    if sounding is not None:
        voice = (note.program or 0, note.pitch)
        if note.velocity:
            sounding.add(voice)
        else:
            sounding.discard(voice)
    return _spell(ENCODINGS["notes"].pitched_note, fields)


def _tie_section(sounding: set[Voice]) -> list[Event]:
    """Returns the events that name the sounding notes, by program and pitch, and then the tie."""
    spelling = ENCODINGS["notes_ties"].held_note
    held = [NoteFields(pitch, None, program) for program, pitch in sorted(sounding)]
    events = [Event(token.event_type, token.value(note)) for note in held for token in spelling]
    return [*events, Event("tie", 0)]


NoteEncodingSpec = EventEncodingSpec(
    init_encoding_state_fn=lambda: None,
    encode_event_fn=_encode_event,
    encoding_state_to_events_fn=None,
    init_decoding_state_fn=NoteDecoder,
    begin_decoding_segment_fn=lambda state: None,
    decode_event_fn=NoteDecoder.apply,
    flush_decoding_state_fn=NoteDecoder.finish,
)
NoteOnsetEncodingSpec = dataclasses.replace(
    NoteEncodingSpec, decode_event_fn=NoteDecoder.apply_onset
)
NoteEncodingWithTiesSpec = dataclasses.replace(
    NoteEncodingSpec,
    init_encoding_state_fn=set,
    encoding_state_to_events_fn=_tie_section,
    begin_decoding_segment_fn=NoteDecoder.open_tie_section,
)

SPECS = {
    "onsets": NoteOnsetEncodingSpec,
    "notes": NoteEncodingSpec,
    "notes_ties": NoteEncodingWithTiesSpec,
}

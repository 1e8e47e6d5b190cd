"""The data layer for MT3-style music transcription. Importing this loads no TensorFlow."""

from mt3_events.audio.audio_files import read_audio
from mt3_events.audio.log_mel import log_mel
from mt3_events.audio.mel_filters import SpectrogramConfig
from mt3_events.base.errors import InputError
from mt3_events.curation.aligning.aligned_score import AlignedScore, align
from mt3_events.event_codec import Codec, Event, EventRange
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import Events
from mt3_events.notes.key_releases import as_played
from mt3_events.notes.midi.reader import read_midi
from mt3_events.notes.midi.writer import write_midi
from mt3_events.notes.note_sequences import from_note_sequence, to_note_sequence
from mt3_events.notes.overlaps import trim_overlaps
from mt3_events.notes.sustain import apply_sustain
from mt3_events.tokens import bend_encoding, pedal_encoding  # noqa: F401 (they register)
from mt3_events.tokens.decoder import DecodedNotes, decode, join_predictions
from mt3_events.tokens.encoder import encode
from mt3_events.tokens.event_encodings import EventEncoding, EventType, register_encoding
from mt3_events.tokens.note_codec import VocabularyConfig, build_codec
from mt3_events.tokens.specs import (
    NoteEncodingSpec,
    NoteEncodingWithTiesSpec,
    NoteEventData,
    NoteOnsetEncodingSpec,
)
from mt3_events.tokens.token_format import TokenFormat

__all__ = [
    "AlignedScore",
    "Codec",
    "DecodedNotes",
    "Event",
    "EventEncoding",
    "EventRange",
    "EventType",
    "Events",
    "InputError",
    "NoteEncodingSpec",
    "NoteEncodingWithTiesSpec",
    "NoteEventData",
    "NoteOnsetEncodingSpec",
    "Notes",
    "SpectrogramConfig",
    "TokenFormat",
    "VocabularyConfig",
    "align",
    "apply_sustain",
    "as_played",
    "build_codec",
    "decode",
    "encode",
    "from_note_sequence",
    "join_predictions",
    "log_mel",
    "read_audio",
    "read_midi",
    "register_encoding",
    "to_note_sequence",
    "trim_overlaps",
    "write_midi",
]

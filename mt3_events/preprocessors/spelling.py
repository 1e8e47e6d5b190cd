"""Spells notes as the types and values of tokens, in a graph.

A note's *key* is `instrument * 128 + pitch`, where the instrument is the program, plus 128 for
drums. Keys sort as events at equal times must: drums last, then by program and pitch.
"""

import numpy as np
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.notes import groupings
from mt3_events.notes.columns import NUM_PITCHES, NUM_PROGRAMS
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import first_id, velocity_to_bin

FIRST_DRUM_KEY = NUM_PROGRAMS * NUM_PITCHES
# Type 0 is the shift, which is no part of a note, so it can mark a token that is not written.
UNWRITTEN = 0


class Speller:
    """Spells notes, given by their keys and velocities, as an encoding says."""

    def __init__(
        self, encoding: encodings.Encoding, grouping: groupings.Grouping, codec: Codec
    ) -> None:
        self.codec = codec
        self._encoding = encoding
        self._program_of_instrument = np.tile(grouping.programs, 2)

        # Every event has a column for each token of a pitched note, and then for each of a drum
        # hit. Its instrument decides which of the two sets of columns is written.
        type_numbers = {
            event_range.type: number for number, event_range in enumerate(codec.event_ranges)
        }
        pitched = [type_numbers[token.event_type] for token in encoding.pitched_note]
        drum = [type_numbers[token.event_type] for token in encoding.drum_hit]
        pitched_row = pitched + [UNWRITTEN] * len(drum)
        drum_row = [UNWRITTEN] * len(pitched) + drum
        self._types_of_instrument = np.repeat(
            np.array([pitched_row, drum_row], np.int32), NUM_PROGRAMS, axis=0
        )

    def events(self, key: tf.Tensor, velocity: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the types and the values of the events' tokens, each as [events, columns]."""
        instrument = key // NUM_PITCHES
        fields = encodings.NoteFields(
            pitch=key % NUM_PITCHES,
            # A codec for onsets need not have velocities.
            velocity_bin=velocity_to_bin(velocity, self.codec) if self._encoding.offsets else None,
            program=tf.gather(self._program_of_instrument, instrument),
        )
        columns = self._encoding.pitched_note + self._encoding.drum_hit
        values = tf.stack([token.value(fields) for token in columns], 1)
        return tf.gather(self._types_of_instrument, instrument), values

    def held_ids(self, key: tf.Tensor) -> tf.Tensor:
        """Returns the ids with which a tie section names each note, as [notes, tokens]."""
        instrument, pitch = np.divmod(np.arange(2 * FIRST_DRUM_KEY, dtype=np.int32), NUM_PITCHES)
        fields = encodings.NoteFields(pitch, None, self._program_of_instrument[instrument])
        columns = [
            first_id(self.codec, token.event_type) + token.value(fields)
            for token in self._encoding.held_note
        ]
        return tf.gather(np.stack(columns, 1).astype(np.int32), key)

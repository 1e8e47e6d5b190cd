"""The seqio vocabulary: pad, EOS and unknown, then a codec's ids, then 100 extra ids."""

from collections.abc import Sequence

import seqio
import tensorflow as tf

from mt3_events.preprocessors import graph
from mt3_events.tokens.note_codec import EOS, EXTRA_IDS, FIRST_EVENT, UNKNOWN

DECODED_EOS_ID = -1
DECODED_INVALID_ID = -2


class EventVocabulary(seqio.Vocabulary):
    """Turns event ids into model ids and back.

    Decoding gives DECODED_EOS_ID for EOS, and DECODED_INVALID_ID for any other id that is no event.
    `decode` stops at EOS; `decode_tf` keeps the length and repeats DECODED_EOS_ID.
    """

    def __init__(self, num_events: int, extra_ids: int = EXTRA_IDS) -> None:
        super().__init__(extra_ids=extra_ids)
        self._num_events = num_events

    @property
    def eos_id(self) -> int:
        """The id that ends a sequence: 1."""
        return EOS

    @property
    def unk_id(self) -> int:
        """The id for an unknown token: 2. Encoding never gives it."""
        return UNKNOWN

    @property
    def _base_vocab_size(self) -> int:
        return FIRST_EVENT + self._num_events

    def _encode(self, ids: Sequence[int]) -> list[int]:
        for event in ids:
            if not 0 <= event < self._num_events:
                raise ValueError(f"Event ids run from 0 to {self._num_events - 1}, not {event}")
        return [int(event) + FIRST_EVENT for event in ids]

    def _decode(self, ids: Sequence[int]) -> list[int]:
        event_ids = range(FIRST_EVENT, self._base_vocab_size)
        events = []
        for model_id in map(int, ids):
            if model_id in event_ids:
                events.append(model_id - FIRST_EVENT)
            elif model_id == EOS:
                events.append(DECODED_EOS_ID)
            else:
                events.append(DECODED_INVALID_ID)
        return events

    def _encode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        ids = tf.convert_to_tensor(ids)
        all_are_events = tf.reduce_all((ids >= 0) & (ids < self._num_events))
        message = tf.constant(f"Event ids run from 0 to {self._num_events - 1}; got")
        with tf.control_dependencies([graph.assertion(all_are_events, [message, ids])]):
            return ids + FIRST_EVENT

    def _decode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        has_ended = tf.cumsum(graph.int32(ids == EOS), axis=-1) > 0
        is_event = (ids >= FIRST_EVENT) & (ids < self._base_vocab_size)
        events = tf.where(is_event, ids - FIRST_EVENT, tf.constant(DECODED_INVALID_ID, ids.dtype))
        return tf.where(has_ended, tf.constant(DECODED_EOS_ID, ids.dtype), events)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EventVocabulary) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self._num_events, self.extra_ids))

    def __repr__(self) -> str:
        return f"EventVocabulary({self._num_events}, extra_ids={self.extra_ids})"

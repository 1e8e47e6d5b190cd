"""The seqio vocabulary: pad, EOS and unknown, then a codec's ids, then 100 extra ids."""

from collections.abc import Sequence

import seqio
import tensorflow as tf

from mt3_events.tokens.note_codec import EOS, FIRST_EVENT, UNKNOWN

DECODED_EOS_ID = -1
DECODED_INVALID_ID = -2
_EXTRA_IDS = 100  # As many sentinels as t5's vocabularies have.


class EventVocabulary(seqio.Vocabulary):
    """Turns event ids into model ids and back.

    Decoding gives DECODED_EOS_ID for EOS, and DECODED_INVALID_ID for any other id that is no event.
    `decode` stops at EOS; `decode_tf` keeps the length and repeats DECODED_EOS_ID.
    """

    def __init__(self, num_events: int, extra_ids: int = _EXTRA_IDS) -> None:
        super().__init__(extra_ids=extra_ids)
        self._num_events = num_events

    @property
    def eos_id(self) -> int:
        return EOS

    @property
    def unk_id(self) -> int:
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
        events = range(FIRST_EVENT, self._base_vocab_size)
        special = {EOS: DECODED_EOS_ID}
        return [
            i - FIRST_EVENT if i in events else special.get(i, DECODED_INVALID_ID)
            for i in map(int, ids)
        ]

    def _encode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        ids = tf.convert_to_tensor(ids)
        valid = tf.reduce_all((ids >= 0) & (ids < self._num_events))
        message = f"Event ids run from 0 to {self._num_events - 1}; got"
        # tf.debugging.Assert adds a branch, which slows every example's graph.
        check = tf.raw_ops.Assert(condition=valid, data=[tf.constant(message), ids], summarize=20)
        with tf.control_dependencies([check]):
            return ids + FIRST_EVENT

    def _decode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        ended = tf.cumsum(tf.cast(ids == EOS, tf.int32), axis=-1) > 0
        is_event = (ids >= FIRST_EVENT) & (ids < self._base_vocab_size)
        events = tf.where(is_event, ids - FIRST_EVENT, tf.constant(DECODED_INVALID_ID, ids.dtype))
        return tf.where(ended, tf.constant(DECODED_EOS_ID, ids.dtype), events)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EventVocabulary) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self._num_events, self.extra_ids))

    def __repr__(self) -> str:
        return f"EventVocabulary({self._num_events}, extra_ids={self.extra_ids})"

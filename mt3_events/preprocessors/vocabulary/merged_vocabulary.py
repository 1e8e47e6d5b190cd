"""The seqio vocabulary with learnt merges."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from mt3_events.preprocessors import graph
from mt3_events.preprocessors.vocabulary.event_vocabulary import (
    DECODED_EOS_ID,
    DECODED_INVALID_ID,
    EventVocabulary,
)
from mt3_events.tokens.merges import MAX_RUN, PLACE_VALUES, EventMerges, MergesLike
from mt3_events.tokens.note_codec import FIRST_EVENT, VocabularyConfig, build_codec

_ABSENT = -3
_DOUBLINGS = 5


class MergedVocabulary(EventVocabulary):
    """Encodes events as merged tokens, and decodes those to events. Its size is the plain one's.

    Args:
        merges: They, or their file.
    """

    def __init__(self, merges: MergesLike) -> None:
        self.merges = EventMerges.load(merges)
        super().__init__(build_codec(self.merges.vocab_config).num_classes)

    def _encode(self, ids: Sequence[int]) -> list[int]:
        return super()._encode(self.merges.encode(ids).tolist())

    def _decode(self, ids: Sequence[int]) -> list[int]:
        return list(self.merges.decode(super()._decode(ids)).tolist())

    def _encode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        """The twin of `EventMerges.encode`.

        Each position points at the one after its longest match. Following the pointers of the known
        starts finds twice as many starts in each round, if the pointers are doubled too.
        """
        ids = tf.ensure_shape(tf.convert_to_tensor(ids, dtype_hint=tf.int32), [None])
        (keys, tokens), size = self.merges.table, tf.size(ids)
        places = tf.range(size)
        padded = tf.concat([tf.cast(ids, tf.int64) + 1, [self._num_events + 1] * MAX_RUN], 0)
        windows = tf.gather(padded, places[:, None] + np.arange(MAX_RUN, dtype=np.int32))
        wanted = tf.cumsum(
            tf.clip_by_value(windows, 0, self._num_events + 1) * PLACE_VALUES, axis=1
        )
        found = tf.reshape(graph.count_below(keys, tf.reshape(wanted, [-1])), [-1, MAX_RUN])
        matches = graph.int32(tf.gather(keys, found) == wanted) * graph.int32(windows > 0)
        sizes = graph.checked(
            tf.reduce_max(matches * np.arange(1, MAX_RUN + 1, dtype=np.int32), axis=1),
            tf.reduce_all(matches[:, 0] > 0),
            "These ids hold one that is no event, or a shift whose id has been reused:",
            ids,
        )

        def double(starts: tf.Tensor, jumps: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            for _ in range(_DOUBLINGS):
                starts = tf.concat([starts, tf.gather(jumps, starts)], 0)
                jumps = tf.gather(jumps, jumps)
            return starts, jumps

        first = tf.constant([0]), tf.concat([places + sizes, [size]], 0)
        starts, _ = tf.while_loop(
            lambda starts, _: starts[-1] < size,
            double,
            double(*first),
            (tf.TensorShape([None]),) * 2,
        )
        starts = graph.select(starts, starts < size)
        rows = tf.gather(tf.reshape(found, [-1]), starts * MAX_RUN + tf.gather(sizes, starts) - 1)
        return tf.cast(tf.gather(tokens + FIRST_EVENT, rows), ids.dtype)

    def _decode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        """A batch is filled up with DECODED_EOS_ID."""
        table = np.full((self._num_events - DECODED_INVALID_ID, MAX_RUN), _ABSENT, np.int32)
        for row, event in enumerate(range(DECODED_INVALID_ID, self._num_events)):
            run = self.merges.runs.get(event, (event,))
            table[row, : len(run)] = run
        runs = tf.gather(table, super()._decode_tf(ids) - DECODED_INVALID_ID)
        runs = tf.reshape(runs, tf.concat([tf.shape(ids)[:-1], [tf.shape(ids)[-1] * MAX_RUN]], 0))
        events = tf.ragged.boolean_mask(runs, runs != _ABSENT)
        return events if ids.shape.rank == 1 else events.to_tensor(DECODED_EOS_ID)

    def __hash__(self) -> int:
        return hash(self.merges)

    def __repr__(self) -> str:
        return f"MergedVocabulary({len(self.merges.merges)} merges)"


def vocabulary_for(config: VocabularyConfig, merges: EventMerges | None) -> EventVocabulary:
    return MergedVocabulary(merges) if merges else EventVocabulary(build_codec(config).num_classes)

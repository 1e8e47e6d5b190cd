"""The seqio vocabulary with learnt byte-pair merges of events."""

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
from mt3_events.tokens.note_codec import FIRST_EVENT, build_codec
from mt3_events.tokens.token_format import TokenFormat

_NO_EVENT = -3  # Fills up a short run. It differs from every id that decoding gives.
_DOUBLINGS_PER_PASS = 5  # A pass of a graph's loop is costly, so each does several rounds.


class MergedVocabulary(EventVocabulary):
    """A seqio vocabulary in which one token can stand for a run of events.

    Encoding takes plain event ids and gives a model's ids, with the merges applied. Decoding gives
    plain event ids again, so its result may be longer than its input; `decode_tf` fills the rows
    of a batch up with `DECODED_EOS_ID`. The size equals that of the vocabulary without merges.

    Args:
        merges: Learnt merges, or their file. Kept, loaded, as an attribute.

    Raises:
        InputError: The file cannot be read as merges.
    """

    def __init__(self, merges: MergesLike) -> None:
        self.merges = EventMerges.load(merges)
        super().__init__(build_codec(self.merges.vocab_config).num_classes)

    def _encode(self, ids: Sequence[int]) -> list[int]:
        return super()._encode(self.merges.encode(ids).tolist())

    def _decode(self, ids: Sequence[int]) -> list[int]:
        return list(self.merges.decode(super()._decode(ids)).tolist())

    def _encode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        """Takes the longest run from left to right. This is the twin of `EventMerges.encode`."""
        ids = tf.ensure_shape(tf.convert_to_tensor(ids, dtype_hint=tf.int32), [None])
        keys, tokens = self.merges.table
        num_ids = tf.size(ids)
        places = tf.range(num_ids)

        # Row i holds the keys of the 1 to MAX_RUN events from position i on.
        unused_digit = self._num_events + 1
        digits = tf.concat([tf.cast(ids, tf.int64) + 1, [unused_digit] * MAX_RUN], 0)
        windows = tf.gather(digits, places[:, None] + np.arange(MAX_RUN, dtype=np.int32))
        key_parts = tf.clip_by_value(windows, 0, unused_digit) * PLACE_VALUES
        candidate_keys = tf.cumsum(key_parts, axis=1)

        flat_table_rows = graph.count_below(keys, tf.reshape(candidate_keys, [-1]))
        table_rows = tf.reshape(flat_table_rows, [-1, MAX_RUN])
        # A negative id has the digit 0, which would leave the key of the run before it unchanged.
        is_run = (tf.gather(keys, table_rows) == candidate_keys) & (windows > 0)
        run_lengths = tf.where(is_run, np.arange(1, MAX_RUN + 1, dtype=np.int32), 0)
        longest_run = graph.checked(
            tf.reduce_max(run_lengths, axis=1),
            tf.reduce_all(is_run[:, 0]),
            "These ids hold one that is no event, or a shift whose id has been reused:",
            ids,
        )

        starts = _run_starts(places + longest_run, num_ids)
        chosen = starts * MAX_RUN + tf.gather(longest_run, starts) - 1
        model_ids = tf.gather(tokens + FIRST_EVENT, tf.gather(flat_table_rows, chosen))
        return tf.cast(model_ids, ids.dtype)

    def _decode_tf(self, ids: tf.Tensor) -> tf.Tensor:
        """Looks up each token's run, and joins the runs along the last axis."""
        tokens = super()._decode_tf(ids)
        runs = tf.gather(self._run_table(), tokens - DECODED_INVALID_ID)
        joined_shape = tf.concat([tf.shape(ids)[:-1], [tf.shape(ids)[-1] * MAX_RUN]], 0)
        runs = tf.reshape(runs, joined_shape)
        events = tf.ragged.boolean_mask(runs, runs != _NO_EVENT)
        return events if ids.shape.rank == 1 else events.to_tensor(DECODED_EOS_ID)

    def _run_table(self) -> np.ndarray:
        """Returns [tokens, MAX_RUN]: the events of each token from DECODED_INVALID_ID upwards."""
        tokens = range(DECODED_INVALID_ID, self._num_events)
        table = np.full((len(tokens), MAX_RUN), _NO_EVENT, np.int32)
        for row, token in enumerate(tokens):
            run = self.merges.runs.get(token, (token,))
            table[row, : len(run)] = run
        return table

    def __hash__(self) -> int:
        return hash(self.merges)

    def __repr__(self) -> str:
        return f"MergedVocabulary({len(self.merges.merges)} merges)"


def _run_starts(run_ends: tf.Tensor, num_ids: tf.Tensor) -> tf.Tensor:
    """Returns the positions that are reached from 0 by always jumping to the end of the run there.

    If the first n starts are known, jumping n runs on from each gives the next n. Making each jump
    twice then gives jumps over 2n runs. So the number of rounds is only the logarithm of the
    length.
    """

    def double(starts: tf.Tensor, jumps: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        for _ in range(_DOUBLINGS_PER_PASS):
            starts = tf.concat([starts, tf.gather(jumps, starts)], 0)
            jumps = tf.gather(jumps, jumps)
        return starts, jumps

    single_jumps = tf.concat([run_ends, [num_ids]], 0)  # The end jumps to itself.
    any_vector = tf.TensorShape([None])
    starts, _ = tf.while_loop(
        cond=lambda starts, _: starts[-1] < num_ids,
        body=double,
        loop_vars=double(tf.constant([0]), single_jumps),
        shape_invariants=(any_vector, any_vector),
    )
    return graph.select(starts, starts < num_ids)


def vocabulary_for(token_format: TokenFormat) -> EventVocabulary:
    """Returns the vocabulary of a format, with any merges."""
    if token_format.merges:
        return MergedVocabulary(token_format.merges)
    return EventVocabulary(token_format.codec.num_classes)

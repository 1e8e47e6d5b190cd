import collections

import numpy as np
import seqio
import tensorflow as tf

from mt3_events import preprocessors
from tests.support.tokens import CODEC, ids

COUNT = 1500


def mixes(max_size, seed):
    """Example i is a drum hit at step i + 1, over 1 or 2 frames of the value i + 1."""

    def example(i):
        i = tf.cast(i % 1000, tf.int32)
        return {
            "inputs": tf.fill([1 + i % 2, 4], tf.cast(i + 1, tf.float32)),
            "targets": tf.concat([[i + 1], ids("velocity:1 drum:36")], 0),
        }

    with seqio.map_seed_manager(seed):
        dataset = preprocessors.mix_examples_fn(CODEC, max_size)(
            tf.data.Dataset.range(COUNT).map(example)
        )
    return [(ex["inputs"], ex["targets"].tolist()) for ex in dataset.as_numpy_iterator()]


def test_sizes_are_equally_likely_and_nothing_is_lost():
    sizes = collections.Counter(targets.count(*ids("drum:36")) for _, targets in mixes(4, 0))
    assert sum(size * count for size, count in sizes.items()) == COUNT
    assert sorted(sizes) == [1, 2, 3, 4]
    assert all(120 < count < 180 for count in sizes.values())


def test_audio_is_summed_and_divided_by_its_peak():
    examples = mixes(3, 1)
    assert {len(frames) for frames, _ in examples} == {1, 2}
    for frames, targets in examples:
        values = [token for token in targets if token <= 1000]
        second = sum(value for value in values if value % 2 == 0) / sum(values)
        np.testing.assert_allclose(frames[:, 0], [1, second] if second else [1], rtol=1e-6)


def test_the_seed_fixes_the_mixes():
    first, again, other = ([targets for _, targets in mixes(4, seed)] for seed in (5, 5, 6))
    assert first == again != other

import numpy as np
import tensorflow as tf
from hypothesis import given

import mt3_events as me
from mt3_events.notes.overlaps import voice_keys
from mt3_events.preprocessors import trimming
from tests.support import strategies


@given(strategies.pieces())
def test_equals_the_numpy_twin(piece):
    voice = voice_keys(piece).astype(np.int32)
    trimmed = trimming.trim_overlaps(*map(tf.constant, (voice, piece.start, piece.end)))
    kept, start, end, dropped = (column.numpy() for column in trimmed)
    assert piece[kept].replace(start=start, end=end)[np.argsort(kept)] == me.trim_overlaps(piece)
    assert sorted([*kept, *dropped]) == list(range(len(piece)))


def test_of_the_notes_that_start_in_one_step_those_of_the_longests_track_stay():
    trimmed = trimming.trim_overlaps(
        voice=tf.constant([7, 7, 7, 7]),
        start=tf.constant([0, 1, 3, 8]),
        end=tf.constant([5, 2, 9, 12]),
        start_step=tf.constant([0, 0, 0, 4]),
        track=tf.constant([0, 1, 1, 0]),
    )
    assert trimmed.kept.numpy().tolist() == [1, 2, 3]
    assert trimmed.end.numpy().tolist() == [2, 8, 12]

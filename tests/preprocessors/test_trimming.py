import tensorflow as tf

from mt3_events.preprocessors import trimming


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

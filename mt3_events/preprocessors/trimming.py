"""Trims the notes that overlap between merged tracks, in a graph.

Tokens name a note only by its voice, which is its program and pitch, so two notes of one voice
cannot sound at once.
"""

from typing import NamedTuple

import tensorflow as tf

from mt3_events.preprocessors import graph

_NO_VOICE = -1


class Trimmed(NamedTuple):
    """The result of trimming.

    Attributes:
        kept: The indices of the notes that stay, by voice and start.
        start: The start of each of those.
        end: The end of each of those, after trimming.
        dropped: The indices of the other notes.
    """

    kept: tf.Tensor
    start: tf.Tensor
    end: tf.Tensor
    dropped: tf.Tensor


def trim_overlaps(
    voice: tf.Tensor,
    start: tf.Tensor,
    end: tf.Tensor,
    start_step: tf.Tensor,
    track: tf.Tensor,
) -> Trimmed:
    """Ends each note where the next of its voice starts. Of those that start together, one stays.

    The notes are sorted by voice, start and end. The last of those that start together is then the
    longest, which is the one that stays, and the only note that can cut it is the next that stays.

    Args:
        voice: [notes], a number from 0 that is equal for notes that cannot sound at once.
        start: [notes], in any unit.
        end: [notes], in the same unit.
        start_step: [notes]. Notes start together if they start in the same step.
        track: [notes]. A track has no overlaps of its own, so a note also stays if it starts
            together with a longer one of its own track.

    Returns:
        Which notes stay, and when they start and end.
    """
    order = graph.order(voice, start_step, end)
    voice = tf.gather(voice, order)
    onset = tf.gather(start_step, order)
    is_last_of_voice = voice != graph.following(voice, _NO_VOICE)
    is_longest = is_last_of_voice | (onset != graph.following(onset, 0))

    track = tf.gather(track, order)
    group = tf.cumsum(graph.int32(is_longest), exclusive=True)
    stays = track == tf.gather(graph.select(track, is_longest), group)

    places = tf.where(stays)
    kept = tf.gather_nd(order, places)
    start = tf.gather(start, kept)
    end = tf.gather(end, kept)
    next_start = graph.following(start, 0)
    end = tf.where(tf.gather_nd(is_last_of_voice, places), end, tf.minimum(end, next_start))
    return Trimmed(kept, start, end, dropped=graph.select(order, ~stays))

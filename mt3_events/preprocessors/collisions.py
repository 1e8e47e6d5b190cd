"""Trims notes of one pitch and program that overlap once tracks are merged."""

from typing import NamedTuple

import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph
from mt3_events.tokens.note_codec import first_id


class Timed(NamedTuple):
    """Tokens without shifts. Those of a tie section have step -1."""

    ids: tf.Tensor
    steps: tf.Tensor
    track: tf.Tensor

    def take(self, rows: tf.Tensor) -> "Timed":
        return Timed(*(tf.gather(column, rows) for column in self))


class _Notes(NamedTuple):
    """`on` and `off` are the places of a note's pitch tokens: -1 or the length if it has none."""

    voice: tf.Tensor
    step: tf.Tensor
    track: tf.Tensor
    on: tf.Tensor
    off: tf.Tensor

    def take(self, rows: tf.Tensor) -> "_Notes":
        return _Notes(*(tf.gather(column, rows) for column in self))


def trim_collisions(events: Timed, codec: Codec) -> Timed:
    """Ends each note where the next of its voice starts, in merged tokens with all their state.

    Where tracks start a voice in one step, or hold it from before, the longest note stays. A track
    has no overlaps of its own, so its tokens alone pair each note-on with its note-off.
    """
    ids, size = events.ids, tf.size(events.ids)
    notes = _pair(events, codec)
    notes = notes.take(graph.order(notes.voice, notes.step, notes.off))
    last = (notes.voice != graph.following(notes.voice, -1)) | (
        notes.step != graph.following(notes.step, -2)
    )
    winner = tf.gather(
        graph.select(notes.track, last), tf.cumsum(graph.int32(last), exclusive=True)
    )
    lost = notes.take(graph.where(notes.track != winner))
    notes = notes.take(graph.where(notes.track == winner))

    next_on = graph.following(notes.on, -1)
    is_cut = (notes.voice == graph.following(notes.voice, -1)) & (notes.off > next_on)
    removed = tf.concat([lost.on, lost.off, graph.select(notes.off, is_cut)], 0)

    # An event is the tokens up to a pitch, drum or tie. The event that cuts a note is written
    # twice, first with velocity 0.
    is_velocity = graph.within(ids, codec.event_type_range("velocity"))
    closes = ~(is_velocity | graph.within(ids, codec.event_type_range("program")))
    event = tf.cumsum(graph.int32(closes), exclusive=True)

    def in_events_at(places: tf.Tensor) -> tf.Tensor:
        hit = tf.gather(event, graph.select(places, (places >= 0) & (places < size)))
        return tf.gather(tf.math.unsorted_segment_sum(tf.ones_like(hit), hit, size), event) > 0

    copies = graph.where(in_events_at(graph.select(next_on, is_cut)))
    kept = graph.where(~in_events_at(removed))
    as_offs = tf.where(is_velocity, first_id(codec, "velocity"), ids)
    rows = tf.concat([copies, kept], 0)
    written = events.take(rows)._replace(
        ids=tf.concat([tf.gather(as_offs, copies), tf.gather(ids, kept)], 0)
    )
    return written.take(graph.order(tf.gather(event, rows)))


def _pair(events: Timed, codec: Codec) -> _Notes:
    ids = events.ids
    program = graph.latest(ids, graph.within(ids, codec.event_type_range("program")), 0)
    is_pitch = graph.within(ids, codec.event_type_range("pitch"))
    released = graph.previous(ids, 0) == first_id(codec, "velocity")
    voice = program * codec.num_classes + ids

    places = graph.where(is_pitch)
    places = tf.gather(
        places, graph.order(tf.gather(voice, places), tf.gather(events.track, places))
    )
    voice, step, track, is_off = (
        tf.gather(column, places) for column in (voice, events.steps, events.track, released)
    )
    same_line = (voice == graph.previous(voice, -1)) & (track == graph.previous(track, -1))
    ends_previous = is_off & same_line & ~graph.previous(is_off, True)
    own_off = tf.where(
        graph.following(ends_previous, False), graph.following(places, 0), tf.size(ids)
    )
    # Without ties, a note-off may end a note that began before the segment.
    return _Notes(
        voice=voice,
        step=tf.where(is_off, -1, step),
        track=track,
        on=tf.where(is_off, -1, places),
        off=tf.where(is_off, places, own_off),
    ).take(graph.where(~ends_previous))

"""Turns the merged tokens of several tracks into notes, so that they can be trimmed, and back.

A note's start and end are here the places of its pitch tokens among the merged tokens. These are in
time order, and unlike steps they also tell which of two events in one step comes first.
"""

import functools
from typing import NamedTuple

import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph, trimming
from mt3_events.tokens.encodings import ENCODINGS
from mt3_events.tokens.note_codec import first_id

# The step of a tie section's tokens, and the start of a note that has no note-on in the segment.
BEFORE_SEGMENT = -1


class TimedTokens(NamedTuple):
    """Tokens without their shifts: the id, the step and the track of each."""

    ids: tf.Tensor
    steps: tf.Tensor
    track: tf.Tensor

    def take(self, indices: tf.Tensor) -> "TimedTokens":
        """Returns the tokens at these indices."""
        return TimedTokens(*(tf.gather(column, indices) for column in self))


class _TokenNotes(NamedTuple):
    """The notes that tokens spell.

    Attributes:
        voice: A number for the program and pitch.
        start_step: The step of the note-on, or BEFORE_SEGMENT.
        track: The track that plays the note.
        on: The place of the pitch token that starts or ties it, or BEFORE_SEGMENT.
        off: The place of the pitch token that ends it, or the number of tokens if none does.
    """

    voice: tf.Tensor
    start_step: tf.Tensor
    track: tf.Tensor
    on: tf.Tensor
    off: tf.Tensor

    def take(self, indices: tf.Tensor) -> "_TokenNotes":
        """Returns the notes at these indices."""
        return _TokenNotes(*(tf.gather(column, indices) for column in self))


def trim_collisions(tokens: TimedTokens, codec: Codec) -> TimedTokens:
    """Trims the notes that overlap in merged tokens, which must have all their state changes."""
    notes = _read_notes(tokens, codec)
    trimmed = trimming.trim_overlaps(
        notes.voice, notes.on, notes.off, start_step=notes.start_step, track=notes.track
    )
    own_off = tf.gather(notes.off, trimmed.kept)
    is_cut = trimmed.end < own_off
    removed = [
        tf.gather(notes.on, trimmed.dropped),
        tf.gather(notes.off, trimmed.dropped),
        graph.select(own_off, is_cut),
    ]
    cutting_ons = graph.select(trimmed.end, is_cut)
    return _rewrite_events(tokens, tf.concat(removed, 0), cutting_ons, codec)


def _read_notes(tokens: TimedTokens, codec: Codec) -> _TokenNotes:
    """Pairs each note-on with its note-off.

    A track has no overlaps of its own. So among the pitch tokens of one voice and track, the
    note-off of a note-on is the very next token.
    """
    ids = tokens.ids
    program = graph.latest(ids, graph.within(ids, codec.event_type_range("program")), default=0)
    voice = program * codec.num_classes + ids
    follows_velocity_0 = graph.previous(ids, 0) == first_id(codec, "velocity")

    # From here on, each vector has one value for each pitch token, by voice, track and time.
    places = graph.where(graph.within(ids, codec.event_type_range("pitch")))
    order = graph.order(tf.gather(voice, places), tf.gather(tokens.track, places))
    places = tf.gather(places, order)
    voice = tf.gather(voice, places)
    step = tf.gather(tokens.steps, places)
    track = tf.gather(tokens.track, places)
    is_off = tf.gather(follows_velocity_0, places)

    same_voice_and_track = (voice == graph.previous(voice, -1)) & (
        track == graph.previous(track, -1)
    )
    ends_previous = is_off & same_voice_and_track & ~graph.previous(is_off, True)
    has_note_off = graph.following(ends_previous, False)
    note_off = tf.where(has_note_off, graph.following(places, 0), tf.size(ids))

    # Without ties, a note-off that has no note-on ends a note from before the segment.
    notes = _TokenNotes(
        voice=voice,
        start_step=tf.where(is_off, BEFORE_SEGMENT, step),
        track=track,
        on=tf.where(is_off, BEFORE_SEGMENT, places),
        off=tf.where(is_off, places, note_off),
    )
    return notes.take(graph.where(~ends_previous))


def _rewrite_events(
    tokens: TimedTokens, removed: tf.Tensor, cutting_ons: tf.Tensor, codec: Codec
) -> TimedTokens:
    """Removes the events at some places, and puts a note-off before the note-ons at others.

    An event is a pitch, drum or tie token with the state changes in front of it. The note-off for
    a note that a note-on cuts is a copy of that note-on, with velocity 0.
    """
    ids = tokens.ids
    num_tokens = tf.size(ids)
    has_type = {
        event_type: graph.within(ids, codec.event_type_range(event_type))
        for event_type in ENCODINGS["notes"].state_types
    }
    closes_event = ~functools.reduce(tf.logical_or, has_type.values())
    event_of_token = tf.cumsum(graph.int32(closes_event), exclusive=True)

    def in_events_at(places: tf.Tensor) -> tf.Tensor:
        """Marks every token of the events at these places. Places outside the tokens mark none."""
        places = graph.select(places, (places >= 0) & (places < num_tokens))
        events = tf.gather(event_of_token, places)
        marks = tf.math.unsorted_segment_sum(tf.ones_like(events), events, num_tokens)
        return tf.gather(marks, event_of_token) > 0

    copied = graph.where(in_events_at(cutting_ons))
    kept = graph.where(~in_events_at(removed))
    ids_as_note_offs = tf.where(has_type["velocity"], first_id(codec, "velocity"), ids)
    sources = tf.concat([copied, kept], 0)
    rewritten = TimedTokens(
        ids=tf.concat([tf.gather(ids_as_note_offs, copied), tf.gather(ids, kept)], 0),
        steps=tf.gather(tokens.steps, sources),
        track=tf.gather(tokens.track, sources),
    )
    # The copies lead, so a stable sort puts each just before its original.
    return rewritten.take(graph.order(tf.gather(event_of_token, sources)))

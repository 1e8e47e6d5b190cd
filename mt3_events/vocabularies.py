"""The seqio vocabulary: pad, EOS and unknown, then a codec's ids, then 100 extra ids."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.notes import groupings
from mt3_events.preprocessors.vocabulary.event_vocabulary import (
    DECODED_EOS_ID,
    DECODED_INVALID_ID,
    EventVocabulary,
)
from mt3_events.tokens import note_codec
from mt3_events.tokens.note_codec import VocabularyConfig, build_codec

__all__ = [
    "DECODED_EOS_ID",
    "DECODED_INVALID_ID",
    "PROGRAM_GRANULARITIES",
    "GenericTokenVocabulary",
    "VocabularyConfig",
    "bin_to_velocity",
    "build_codec",
    "num_embeddings",
    "num_velocity_bins_from_codec",
    "velocity_to_bin",
    "vocabulary_from_codec",
]


class GenericTokenVocabulary(EventVocabulary):
    """A vocabulary of pad (0), EOS (1) and unknown (2), then a codec's ids plus 3.

    Args:
        regular_ids: The number of the codec's ids.
        extra_ids: How many more ids follow them, such as t5's sentinels.
    """

    def __init__(self, regular_ids: int, extra_ids: int = 0) -> None:
        super().__init__(regular_ids, extra_ids)


def vocabulary_from_codec(codec: Codec) -> seqio.Vocabulary:
    """Makes the seqio vocabulary that turns a codec's ids into a model's, and back.

    Args:
        codec: Numbers the events.

    Returns:
        A vocabulary of pad (0), EOS (1) and unknown (2), then the codec's ids plus 3, then 100
        extra ids. Decoding gives `DECODED_EOS_ID` for EOS, and `DECODED_INVALID_ID` for any other
        id that is no event.

    Example:
        >>> from mt3_events import vocabularies
        >>> codec = vocabularies.build_codec(vocabularies.VocabularyConfig(num_velocity_bins=1))
        >>> vocabulary = vocabularies.vocabulary_from_codec(codec)
        >>> vocabulary.encode([50, 1061])
        [53, 1064]
        >>> vocabulary.decode([53, 1064, vocabulary.eos_id])
        [50, 1061, -1]
    """
    return GenericTokenVocabulary(codec.num_classes, note_codec.EXTRA_IDS)


def num_embeddings(vocabulary: seqio.Vocabulary) -> int:
    """Tells how many rows a model's embedding table needs.

    Args:
        vocabulary: The vocabulary of the model's targets.

    Returns:
        The vocabulary's size, rounded up to a multiple of 128.
    """
    return note_codec.embedding_rows(vocabulary.vocab_size)


def num_velocity_bins_from_codec(codec: Codec) -> int:
    """Tells how many levels of loudness a note-on can have.

    Args:
        codec: Numbers the events.

    Returns:
        The number of its velocities, without the one for a note-off.
    """
    return note_codec.num_velocity_bins(codec)


def velocity_to_bin(velocity: int, num_velocity_bins: int) -> int:
    """Finds a velocity's bin.

    Args:
        velocity: From 1 to 127, or 0 for a note-off.
        num_velocity_bins: How many bins there are.

    Returns:
        The bin, from 1. Only a note-off has 0.
    """
    return int(note_codec.bin_of(velocity, num_velocity_bins))


def bin_to_velocity(velocity_bin: int, num_velocity_bins: int) -> int:
    """Finds the velocity that a bin stands for.

    Args:
        velocity_bin: From 1, or 0 for a note-off.
        num_velocity_bins: How many bins there are.

    Returns:
        The bin's highest MIDI velocity.
    """
    return int(note_codec.velocity_of(velocity_bin, num_velocity_bins))


@dataclasses.dataclass(frozen=True)
class _Granularity:
    """A grouping of programs, as a function of a vector of event ids and as one of a program."""

    tokens_map_fn: Callable[[Any, Codec], Any]
    program_map_fn: Callable[[int], int]


def _regrouped_tokens(name: str, tokens: Any, codec: Codec) -> Any:
    """Puts each program's group in its place, or leaves the programs out if none is written."""
    if name == "full":
        return tokens
    grouping = groupings.get_grouping(name)
    first, last = codec.event_type_range("program")
    is_program = (tokens >= first) & (tokens <= last)
    if not grouping.written:
        return tokens[~is_program]
    programs = tf.where(is_program, tokens - first, 0)
    groups = tf.cast(tf.gather(grouping.programs, programs), programs.dtype)
    return tf.where(is_program, groups + first, tokens)


def _group_of(name: str, program: int) -> int:
    return int(groupings.program_map(name)[program])


# MT3's three groupings. A task takes them by name, as its `grouping`.
PROGRAM_GRANULARITIES = {
    name: _Granularity(
        functools.partial(_regrouped_tokens, name), functools.partial(_group_of, name)
    )
    for name in ("flat", "midi_class", "full")
}

"""The seqio vocabulary: pad, EOS and unknown, then a codec's ids, then 100 extra ids."""

import math

import seqio

from mt3_events.event_codec import Codec
from mt3_events.preprocessors.vocabulary.event_vocabulary import (
    DECODED_EOS_ID,
    DECODED_INVALID_ID,
    EventVocabulary,
)
from mt3_events.tokens.note_codec import VocabularyConfig, build_codec

__all__ = [
    "DECODED_EOS_ID",
    "DECODED_INVALID_ID",
    "VocabularyConfig",
    "build_codec",
    "num_embeddings",
    "vocabulary_from_codec",
]

# Accelerators work best on tables whose size is a multiple of this.
_EMBEDDING_MULTIPLE = 128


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
    return EventVocabulary(codec.num_classes)


def num_embeddings(vocabulary: seqio.Vocabulary) -> int:
    """Tells how many rows a model's embedding table needs.

    Args:
        vocabulary: The vocabulary of the model's targets.

    Returns:
        The vocabulary's size, rounded up to a multiple of 128.
    """
    return math.ceil(vocabulary.vocab_size / _EMBEDDING_MULTIPLE) * _EMBEDDING_MULTIPLE

"""The seqio vocabulary: pad, EOS and unknown, then a codec's ids, then 100 extra ids."""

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


def vocabulary_from_codec(codec: Codec) -> seqio.Vocabulary:
    return EventVocabulary(codec.num_classes)


def num_embeddings(vocabulary: seqio.Vocabulary) -> int:
    """The rows of the embedding table: the vocabulary's size, rounded up to a multiple of 128."""
    return -(-vocabulary.vocab_size // 128) * 128

import pytest
import tensorflow as tf

from mt3_events import vocabularies
from tests.support.tokens import CODEC, SHORT_CODEC

VOCABULARY = vocabularies.vocabulary_from_codec(CODEC)


def test_sizes_are_mt3s():
    full = vocabularies.vocabulary_from_codec(
        vocabularies.build_codec(vocabularies.VocabularyConfig())
    )
    assert (VOCABULARY.vocab_size, vocabularies.num_embeddings(VOCABULARY)) == (1491, 1536)
    assert (full.vocab_size, vocabularies.num_embeddings(full)) == (1617, 1664)


def test_encoding_adds_three():
    assert VOCABULARY.encode([0, 1387]) == [3, 1390]
    assert VOCABULARY.encode_tf(tf.constant([0, 1387])).numpy().tolist() == [3, 1390]


@pytest.mark.parametrize("bad", [-1, 1388])
def test_encoding_refuses_other_ids(bad):
    with pytest.raises(ValueError, match="0 to 1387"):
        VOCABULARY.encode([bad])
    with pytest.raises(tf.errors.InvalidArgumentError, match="0 to 1387"):
        VOCABULARY.encode_tf(tf.constant([bad]))


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64])
def test_decoding_marks_eos_and_invalid_ids(dtype):
    model_ids = [5, 0, 2, 1391, 1, 7]
    assert VOCABULARY.decode(model_ids) == [2, -2, -2, -2, -1]
    batch = VOCABULARY.decode_tf(tf.constant([model_ids], dtype))
    assert batch.numpy().tolist() == [[2, -2, -2, -2, -1, -1]]


def test_equality():
    assert vocabularies.vocabulary_from_codec(CODEC) == VOCABULARY
    assert vocabularies.vocabulary_from_codec(SHORT_CODEC) != VOCABULARY

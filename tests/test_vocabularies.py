import pytest
import tensorflow as tf

import mt3_events as me
from mt3_events import preprocessors, spectrograms, vocabularies
from tests.support.tokens import CODEC, SHORT_CODEC, ids, spell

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


def test_the_names_of_mt3s_colab():
    codec = vocabularies.build_codec(vocabularies.VocabularyConfig(num_velocity_bins=8))
    assert vocabularies.num_velocity_bins_from_codec(codec) == 8
    assert [vocabularies.velocity_to_bin(v, 8) for v in (0, 1, 15, 16, 127)] == [0, 1, 1, 2, 8]
    assert [vocabularies.bin_to_velocity(b, 8) for b in (0, 1, 8)] == [0, 15, 127]
    vocabulary = vocabularies.GenericTokenVocabulary(32, extra_ids=4)
    assert (vocabulary.vocab_size, vocabulary.decode([5, 36, 1])) == (39, [2, -2, -1])

    tokens = tf.constant(ids("program:43 pitch:60", codec))
    results = {
        name: (spell(group.tokens_map_fn(tokens, codec).numpy(), codec), group.program_map_fn(43))
        for name, group in vocabularies.PROGRAM_GRANULARITIES.items()
    }
    assert results == {
        "flat": ("pitch:60", 0),
        "midi_class": ("program:40 pitch:60", 40),
        "full": ("program:43 pitch:60", 43),
    }

    frames = spectrograms.split_audio(
        tf.zeros(spectrograms.DEFAULT_SAMPLE_RATE), me.SpectrogramConfig()
    )
    dataset = preprocessors.add_dummy_targets(tf.data.Dataset.from_tensors({"inputs": frames}))
    (example,) = preprocessors.compute_spectrograms(dataset)
    assert (example["inputs"].shape, example["targets"].shape) == ((125, 512), (0,))

"""Drives magenta/mt3 from a checkout."""

import functools
import importlib
import json
import pathlib
import sys
import types

import note_seq
import seqio
import t5.data
import tensorflow as tf

INDEX_KEYS = ["input_event_start_indices", "input_event_end_indices", "input_state_event_indices"]
_MODULES = "mixing note_sequences preprocessors run_length_encoding spectrograms vocabularies"


def load(checkout):
    """Imports MT3's data modules without its `__init__`, whose tasks name cloud buckets."""
    folder = pathlib.Path(checkout) / "mt3"
    if not (folder / "run_length_encoding.py").exists():
        sys.exit(f"--peer {checkout} is not a checkout of magenta/mt3")
    package = sys.modules["mt3"] = types.ModuleType("mt3")
    package.__path__ = [str(folder)]
    for name in _MODULES.split():
        importlib.import_module(f"mt3.{name}")
    package.codec = package.vocabularies.build_codec(
        package.vocabularies.VocabularyConfig(num_velocity_bins=1)
    )
    return package


def read_midi(path):
    return note_seq.apply_sustain_control_changes(note_seq.midi_file_to_note_sequence(str(path)))


def index_notes(mt3, sequence):
    helpers = mt3.note_sequences
    spec = helpers.NoteEncodingWithTiesSpec
    return mt3.run_length_encoding.encode_and_index_events(
        spec.init_encoding_state_fn(),
        *helpers.note_sequence_to_onsets_and_offsets_and_programs(sequence),
        spec.encode_event_fn,
        mt3.codec,
        [frame / 125 for frame in range(int(sequence.total_time * 125) + 2)],
        spec.encoding_state_to_events_fn,
    )


def _record(mt3, notes, samples):
    columns = [notes.start, notes.pitch, notes.end, notes.velocity, notes.program, notes.is_drum]
    sequence = mt3.note_sequences.note_arrays_to_note_sequence(*(c.tolist() for c in columns))
    return {"sequence": sequence.SerializeToString(), "audio": samples, "sample_rate": 16000}


def tokenize(mt3, dataset):
    config = mt3.spectrograms.SpectrogramConfig()
    return mt3.preprocessors.tokenize_transcription_example(
        dataset, config, mt3.codec, True, False, True, audio_is_samples=True
    )


def source(mt3, pieces):
    """A dataset of (notes, samples) pairs, in the form that MT3's tasks read."""
    parts = [tf.data.Dataset.from_tensors(_record(mt3, *piece)) for piece in pieces]
    return functools.reduce(tf.data.Dataset.concatenate, parts)


def window_steps(mt3, most_per_mix=None):
    """MT3's steps from a window of indexed frames to its log-mel and its event ids."""
    rle, codec = mt3.run_length_encoding, mt3.codec
    tie = codec.event_type_range("tie")[0]
    config = mt3.spectrograms.SpectrogramConfig()
    bind = functools.partial
    mix = mt3.mixing.mix_transcription_examples
    return [
        bind(rle.extract_target_sequence_with_indices, state_events_end_token=tie),
        bind(mt3.preprocessors.map_midi_programs, codec=codec),
        rle.run_length_encode_shifts_fn(codec),
        *[bind(mix, codec=codec, max_examples_per_mix=most_per_mix)] * bool(most_per_mix),
        rle.remove_redundant_state_changes_fn(codec, "targets", ["velocity", "program"]),
        bind(mt3.preprocessors.compute_spectrograms, spectrogram_config=config),
    ]


def task(mt3, pieces, most_per_mix=None):
    """Returns a task with MT3's chain of training steps."""
    cut = {
        "feature_key": "inputs",
        "additional_feature_keys": INDEX_KEYS,
        "passthrough_feature_keys": ["targets", "state_events"],
    }
    t5_steps, bind = t5.data.preprocessors, functools.partial
    return seqio.Task(
        "peer",
        seqio.FunctionDataSource(
            lambda split, shuffle_files, seed=None: source(mt3, pieces), ["train"]
        ),
        {
            "inputs": seqio.ContinuousFeature(dtype=tf.float32, rank=2),
            "targets": seqio.Feature(mt3.vocabularies.vocabulary_from_codec(mt3.codec)),
        },
        [
            bind(tokenize, mt3),
            bind(t5_steps.split_tokens, max_tokens_per_segment=2000, **cut),
            seqio.CacheDatasetPlaceholder(),
            bind(t5_steps.select_random_chunk, uniform_random_start=True, **cut),
            *window_steps(mt3, most_per_mix),
            bind(mt3.preprocessors.handle_too_long, skip=bool(most_per_mix)),
            bind(seqio.preprocessors.tokenize_and_append_eos, copy_pretokenized=False),
        ],
    )


def write_cache(mt3, pieces, cache_dir):
    """Writes what seqio's caching command would, without Beam."""
    dataset, folder = (
        task(mt3, pieces).preprocess_precache(source(mt3, pieces)),
        pathlib.Path(cache_dir, "peer"),
    )
    seqio.add_global_cache_dirs([str(cache_dir)])
    folder.mkdir()
    count = 0
    with tf.io.TFRecordWriter(str(folder / "train.tfrecord-00000-of-00001")) as writer:
        for example in dataset.as_numpy_iterator():
            writer.write(seqio.dict_to_tfexample(example).SerializeToString())
            count += 1
    features = {
        key: {"shape": [None, *value.shape[1:]], "dtype": value.dtype.name}
        for key, value in example.items()
    }
    info = {"num_shards": 1, "features": features, "seqio_version": seqio.__version__}
    (folder / "info.train.json").write_text(json.dumps(info))
    (folder / "stats.train.json").write_text(json.dumps({"examples": count}))
    (folder / "COMPLETED").touch()

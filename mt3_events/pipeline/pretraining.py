"""Tasks with t5's span corruption, over text and over event tokens."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seqio
import tensorflow as tf
import tensorflow_datasets as tfds

from mt3_events import preprocessors
from mt3_events.pipeline.record_source import RecordSource
from mt3_events.pipeline.task import put
from mt3_events.preprocessors import graph, silent_segments
from mt3_events.preprocessors.vocabulary.merged_vocabulary import vocabulary_for
from mt3_events.stored.built import VERSION, BuiltDataset, data_root
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.note_codec import first_id
from mt3_events.tokens.task_names import task_name
from mt3_events.tokens.token_format import TokenFormat


class _TextSource(seqio.TfdsDataSource):
    """Lets seqio shuffle a dataset that keeps its documents' order, which TFDS would refuse."""

    def get_dataset(
        self,
        split: str | None = None,
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        host = shard_info and tf.distribute.InputContext(shard_info.num_shards, shard_info.index)
        config = tfds.ReadConfig(
            shuffle_seed=seed, input_context=host, enable_ordering_guard=False, skip_prefetch=True
        )
        return self.tfds_dataset.builder.as_dataset(
            split, shuffle_files=shuffle, read_config=config
        )


def register_text(
    name: str, vocabulary: seqio.Vocabulary, data_dir: str | os.PathLike[str] | None = None
) -> str:
    """Registers span corruption over the texts of a `dedup_text` dataset.

    Args:
        name: The name that the dataset is built with. It must be built already.
        vocabulary: Tokenizes the texts. Its highest ids serve as sentinels.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.

    Returns:
        The task's name, `{name}_span_corruption`.

    Raises:
        InputError: The dataset is not built.
    """
    dataset = BuiltDataset.find(name, data_dir, "dedup_text")
    text_key = dataset.metadata["options"]["text_key"]
    source = _TextSource(
        f"dedup_text/{name}:{VERSION}", os.fspath(data_root(data_dir)), splits=list(dataset.splits)
    )
    steps: list[graph.Preprocessor] = [
        _text_as_targets_fn(text_key),
        _drop_empty_texts,
        functools.partial(seqio.preprocessors.tokenize, copy_pretokenized=False),
    ]
    full_name = f"{name}_span_corruption"
    _register_span_corruption(full_name, source, steps, vocabulary)
    return full_name


def register_events(
    name: str,
    data_dir: str | os.PathLike[str] | None = None,
    *,
    segment_frames: int = 256,
    token_format: TokenFormat | None = None,
) -> str:
    """Registers span corruption over a dataset's event tokens. The dataset needs no audio.

    Each record is cut into consecutive segments, whose targets are put end to end.

    Args:
        name: The name that the dataset is built with. It may be built later.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        segment_frames: The length of a segment, in frames of 8 ms.
        token_format: The tokens, with any learnt merges; by default `TokenFormat()`.

    Returns:
        The task's name, such as `mine_notes_ties_vb1_span_corruption`.

    Raises:
        InputError: The name or an option is not valid, or the segments are longer than those
            that the merges were learnt for.
    """
    check_name(name)
    token_format = token_format or TokenFormat()
    token_format.check_segment_frames(segment_frames)
    source = RecordSource(name, data_dir)
    steps = _event_steps(token_format, segment_frames)
    vocabulary = vocabulary_for(token_format)
    full_name = task_name(name, suffix="span_corruption", token_format=token_format)
    _register_span_corruption(full_name, source, steps, vocabulary)
    return full_name


def register_events_as_frames(
    name: str,
    data_dir: str | os.PathLike[str] | None,
    token_format: TokenFormat,
    segment_frames: int,
    depth: int,
) -> str:
    """Registers the task of `register_events`, with a frame of `depth` values for each input token.

    A transcription model has no embedding for input tokens. With a fixed random frame for each, its
    input projection serves as one, so pre-training leaves a checkpoint of the very same network.
    """
    of_tokens = seqio.get_mixture_or_task(
        register_events(name, data_dir, segment_frames=segment_frames, token_format=token_format)
    )
    token_features = of_tokens.output_features
    vocabulary = token_features["targets"].vocabulary
    codes = np.random.RandomState(0).standard_normal((vocabulary.vocab_size, depth))
    *token_steps, corrupt, append_eos = of_tokens.preprocessors

    def corrupt_to_frames(
        dataset: tf.data.Dataset, sequence_length: Mapping[str, int]
    ) -> tf.data.Dataset:
        frames = tf.constant(codes, tf.float32)
        for step in (corrupt, append_eos):
            dataset = step(dataset, sequence_length=sequence_length, output_features=token_features)
        return dataset.map(lambda row: row | {"inputs": tf.gather(frames, row["inputs"])})

    features = {
        "inputs": seqio.ContinuousFeature(dtype=tf.float32, rank=2),
        "targets": token_features["targets"],
    }
    full_name = f"{of_tokens.name}_as_frames"
    put(seqio.Task(full_name, of_tokens.source, features, [*token_steps, corrupt_to_frames]))
    return full_name


def _event_steps(token_format: TokenFormat, segment_frames: int) -> list[graph.Preprocessor]:
    """Returns the steps from stored records to the tokens of their segments, without any audio."""
    codec = token_format.codec
    tie_id = first_id(codec, "tie") if token_format.ties else None
    return [
        functools.partial(silent_segments.cut_records, segment_frames=segment_frames),
        preprocessors.notes_to_events_fn(
            codec, token_format.encoding, token_format.grouping, index_frames=False
        ),
        preprocessors.events_to_ids_fn(codec),
        preprocessors.encode_and_index_events_fn(codec),
        functools.partial(
            preprocessors.extract_target_sequence_with_indices, state_events_end_token=tie_id
        ),
        _keep_only_targets,
        preprocessors.run_length_encode_shifts_fn(codec),
        preprocessors.remove_redundant_state_changes_fn(
            codec, state_change_event_types=("velocity", "program")
        ),
        functools.partial(seqio.preprocessors.tokenize, copy_pretokenized=False),
    ]


@graph.preprocessor
def _keep_only_targets(example: graph.Example) -> graph.Example:
    """Drops every feature but the targets."""
    return {"targets": example["targets"]}


def _text_as_targets_fn(text_key: str) -> graph.Preprocessor:
    """Returns the step that picks out the text. A key such as `a/b` may name a nested feature."""

    def text_as_targets(example: graph.Example) -> graph.Example:
        if text_key in example:
            return {"targets": example[text_key]}
        feature = example
        for key in text_key.split("/"):
            feature = feature[key]
        return {"targets": feature}

    return graph.preprocessor(text_as_targets)


def _drop_empty_texts(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Drops the documents that have no text, such as those that deduplication emptied."""
    return dataset.filter(lambda example: example["targets"] != "")


def _register_span_corruption(
    name: str,
    source: seqio.DataSource,
    token_steps: Sequence[graph.Preprocessor],
    vocabulary: seqio.Vocabulary,
) -> None:
    """Registers a task that corrupts the `targets` that `token_steps` make."""
    # Importing t5 takes seconds, and no other task needs it.
    from t5.data.preprocessors import span_corruption

    features = {
        "inputs": seqio.Feature(vocabulary, required=False, dtype=tf.int32),
        "targets": seqio.Feature(vocabulary, dtype=tf.int32),
    }
    steps = [*token_steps, span_corruption, seqio.preprocessors.append_eos_after_trim]
    put(seqio.Task(name, source, features, steps))

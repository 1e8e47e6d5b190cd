"""Tasks with t5's span corruption, over text and over event tokens."""

import functools
import os
from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events import vocabularies
from mt3_events.notes import groupings
from mt3_events.pipeline import chain, registry, task
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.preprocessors import graph, windows
from mt3_events.stored import built
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig, build_codec
from mt3_events.tokens.task_names import task_name


def register_text(
    name: str, vocabulary: seqio.Vocabulary, data_dir: str | os.PathLike[str] | None = None
) -> str:
    """Registers the task `{name}_span_corruption` for a `dedup_text` dataset, and returns its name.

    Args:
        name: The name that the dataset is built with. It must be built already.
        vocabulary: Its highest ids serve as sentinels.
        data_dir: TFDS's data directory.
    """
    dataset = built.BuiltDataset.find(name, data_dir, "dedup_text")
    path = dataset.metadata["options"]["text_key"]

    def text(example: graph.Example) -> graph.Example:
        keys = [path] if path in example else path.split("/")
        return {"targets": functools.reduce(lambda value, key: value[key], keys, example)}

    source = seqio.TfdsDataSource(
        f"dedup_text/{name}:{built.VERSION}",
        os.fspath(built.data_root(data_dir)),
        splits=list(dataset.splits),
    )
    steps = [
        graph.preprocessor(text),
        lambda examples: examples.filter(lambda example: example["targets"] != ""),
        functools.partial(seqio.preprocessors.tokenize, copy_pretokenized=False),
    ]
    return _register(f"{name}_span_corruption", source, steps, vocabulary, seqio.Task)


def register_events(
    name: str,
    data_dir: str | os.PathLike[str] | None = None,
    *,
    encoding: str = "notes_ties",
    vocab_config: VocabularyConfig = ONE_BIN,
    grouping: groupings.GroupingLike = "full",
    segment_frames: int = 256,
) -> str:
    """Registers span corruption over a dataset's event tokens, and returns the task's name.

    The name is such as `mine_notes_ties_vb1_span_corruption`. The dataset needs no audio. Its
    records become the targets of consecutive segments of `segment_frames`, end to end.
    """
    check_name(name)
    options = task.TaskOptions(encoding, vocab_config, grouping, None, False)
    splits = {"train": "train", "eval": "validation"}
    steps = [
        functools.partial(windows.silent_segments, length=segment_frames),
        *chain.target_steps(options),
        chain.state_step(options),
        lambda examples: examples.map(lambda example: {"targets": example["targets"]}),
        functools.partial(seqio.preprocessors.tokenize, copy_pretokenized=False),
    ]
    return _register(
        task_name(name, encoding, vocab_config, "span_corruption"),
        CorpusSource(name, data_dir, splits, whole_pieces=False, needs_audio=False),
        steps,
        vocabularies.vocabulary_from_codec(build_codec(vocab_config)),
        task.CorpusTask,
    )


def _register(
    name: str, source: seqio.DataSource, steps: Sequence[Any], vocabulary: Any, kind: type
) -> str:
    from t5.data import preprocessors  # Takes seconds, and no other task needs it.

    features = {
        "inputs": seqio.Feature(vocabulary, required=False, dtype=tf.int32),
        "targets": seqio.Feature(vocabulary, dtype=tf.int32),
    }
    ending = [preprocessors.span_corruption, seqio.preprocessors.append_eos_after_trim]
    registry.put(kind(name, source, features, [*steps, *ending]))
    return name

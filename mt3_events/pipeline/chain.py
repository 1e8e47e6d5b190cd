"""The steps of a transcription task, and the task that runs them."""

import functools

import numpy as np
import seqio
import tensorflow as tf

from mt3_events.audio.log_mel import log_mel
from mt3_events.audio.mel_filters import SpectrogramConfig
from mt3_events.augmentation.mix import Mix
from mt3_events.pipeline import evaluation, python_steps
from mt3_events.pipeline.corpus_source import CorpusSource, PooledSource
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.pipeline.windowing import Windows
from mt3_events.preprocessors import graph
from mt3_events.preprocessors.vocabulary.merged_vocabulary import vocabulary_for
from mt3_events.sampling.stream.opening import Task
from mt3_events.sampling.stream.task_options import SPLITS_BY_SUFFIX, Datasets, TaskOptions

# Only for a task that reads record by record. Its examples hold 0.6 MB each.
_SHUFFLE_BUFFER = 512


def make_task(
    name: str, datasets: Datasets, suffix: str, options: TaskOptions, is_pool: bool = False
) -> TranscriptionTask:
    """Makes a transcription task.

    Args:
        name: The task's name.
        datasets: What it reads.
        suffix: `train` takes random windows. `validation` and `test` take every segment, and have
            scores.
        options: The tokens, the frames, the mixing and the augmentation.
        is_pool: Whether it draws on all of a mixture's datasets.

    Returns:
        The task, which is not yet registered.
    """
    is_training = suffix == "train"
    sources = [
        CorpusSource(dataset, datasets.data_dir, SPLITS_BY_SUFFIX[suffix], not is_training)
        for dataset in datasets.names
        if datasets.only in (None, dataset)
    ]
    # A step that this task does not have stands as None.
    steps = [
        None if is_pool else seqio.CacheDatasetPlaceholder(),
        None if is_pool else sources[0].refuse_stale_cache,
        # Reads windows, augments and mixes them, and encodes their notes: `sampling/stream/`.
        Windows(Task(name, suffix, datasets, options)),
        None if options.raw_frames else _log_mel_fn(options.spectrogram_config),
    ]

    token_format = options.token_format
    vocabulary = vocabulary_for(token_format.vocab_config, token_format.merges)
    metrics = functools.partial(
        evaluation.transcription_metrics, codec=token_format.codec, encoding=token_format.encoding
    )
    return TranscriptionTask(
        name,
        source=PooledSource(sources) if is_pool else sources[0],
        output_features={
            "inputs": seqio.ContinuousFeature(dtype=tf.float32, rank=2),
            "targets": seqio.Feature(vocabulary),
        },
        preprocessors=[step for step in steps if step is not None],
        postprocess_fn=None if is_training else evaluation.postprocess,
        metric_fns=[] if is_training else [metrics],
        shuffle_buffer_size=_SHUFFLE_BUFFER,
        options=options,
        is_endless=is_pool and datasets.recipe is None and mixes_across_datasets(options),
    )


def mixes_across_datasets(options: TaskOptions) -> bool:
    """Returns whether the windows of one example can come from several datasets."""
    return any(isinstance(step, Mix) and step.across_datasets for step in options.steps)


def _log_mel_fn(config: SpectrogramConfig) -> graph.Preprocessor:
    """Returns `preprocessors.compute_spectrograms`, but with the compiled log-mel."""
    spec = {"inputs": tf.TensorSpec([None, config.num_mel_bins], tf.float32)}

    def compute(samples: np.ndarray) -> dict[str, np.ndarray]:
        return {"inputs": log_mel(samples, config)}

    def compute_log_mel(example: graph.Example) -> graph.Example:
        samples = tf.reshape(example["inputs"], [-1])
        return example | python_steps.call(compute, [samples], spec) | {"raw_inputs": samples}

    return graph.preprocessor(compute_log_mel)

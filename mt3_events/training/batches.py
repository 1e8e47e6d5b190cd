"""Gives T5X the training batches from the place in the stream that its run has reached."""

import dataclasses
import importlib
import itertools
import logging
import secrets
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import seqio
import tensorflow as tf
from clu.data.dataset_iterator import TfDatasetIterator
from jax.experimental import multihost_utils
from t5x import utils

from mt3_events.audio.rendering.soundfonts import digest_of, find_soundfonts
from mt3_events.base.errors import InputError
from mt3_events.files.digests import digest
from mt3_events.pipeline.mixtures import TranscriptionMixture
from mt3_events.pipeline.record_source import RecordSource
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.sampling import orders
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.opened_splits import open_splits, used_records
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.training import gin_values, learnt, stream_position
from mt3_events.training.model_dir import whole_checkpoints

_logger = logging.getLogger(__name__)
_SEED_BITS = 31
_BLOCK_STEPS = 5000


def get_dataset(
    cfg: utils.DatasetConfig,
    shard_id: int,
    num_shards: int,
    feature_converter_cls: Callable[..., seqio.FeatureConverter],
    model_dir: str,
) -> Any:
    """Returns one host's batches. This is the `get_dataset_fn` of T5X's `train`.

    T5X does not tell it the step, so it looks up the checkpoint that T5X will resume from. No state
    of an iterator is saved or restored.

    Args:
        cfg: The task or mixture, its lengths, the batch size and the seed. A seed of None is drawn
            once for the whole run.
        shard_id: The host's number.
        num_shards: The number of hosts. It may change when a run is resumed.
        feature_converter_cls: Pads the examples, and names their features for the model.
        model_dir: The run's directory.

    Returns:
        An iterator of batches.

    Raises:
        InputError: The hosts cannot share the batch evenly.
    """
    if cfg.module:
        importlib.import_module(cfg.module)
    provider = cfg.mixture_or_task_name
    if isinstance(provider, str):
        provider = seqio.get_mixture_or_task(provider)
    step = max(whole_checkpoints(model_dir), default=None)
    if jax.process_index() == 0:
        _record_learnt(provider, model_dir, is_resumed=step is not None)
    if not isinstance(provider, (TranscriptionTask, TranscriptionMixture)):
        return _replayed(cfg, step or 0, shard_id, num_shards, feature_converter_cls)
    if cfg.batch_size % num_shards:
        raise InputError(f"{num_shards} hosts cannot share a batch of {cfg.batch_size} evenly")

    phases = [] if step is None else stream_position.read(model_dir, up_to_step=step)
    seed = cfg.seed
    if seed is None:
        seed = phases[-1].seed if phases else _draw_seed()
    phase = stream_position.next_phase(phases, step or 0, provider.name, int(seed), cfg.batch_size)
    phase = dataclasses.replace(
        phase, data=data_version(provider), soundfonts=_soundfont_digests(provider.options)
    )
    if jax.process_index() == 0:
        if phases and phases[-1].data not in ("", phase.data):
            _logger.warning("The data has changed: from step %s on, the stream is another.", step)
        stream_position.write(model_dir, phases, phase)

    examples = provider.get_dataset(
        cfg.task_feature_lengths,
        cfg.split,
        use_cached=cfg.use_cached,
        seed=phase.seed,
        shard_info=seqio.ShardInfo(shard_id, num_shards),
        num_epochs=None,
        trim_output_features=cfg.trim_output_features,
        first_example=phase.first_example,
    )
    convert = feature_converter_cls(
        pack=cfg.pack, use_custom_packing_ops=cfg.use_custom_packing_ops
    )
    rows = convert(examples, task_feature_lengths=cfg.task_feature_lengths)
    batches = rows.batch(cfg.batch_size // num_shards, drop_remainder=True)
    return TfDatasetIterator(batches.prefetch(1), checkpoint=False)


def data_version(provider: TranscriptionTask | TranscriptionMixture) -> str:
    """Returns a digest that changes if one of the datasets or soundfonts has other content."""
    options = provider.options
    built = [find_dataset(name, options.data_dir) for name in options.datasets]
    versions = [dataset.metadata["fingerprint"] for dataset in built]
    versions += _soundfont_digests(options).values()
    return digest(*map(str.encode, versions))


def _soundfont_digests(options: TaskOptions) -> dict[str, str]:
    """Returns the digest of each soundfont, by its path.

    Raises:
        InputError: One cannot be read, or every dataset has audio.
    """
    built = [find_dataset(name, options.data_dir) for name in options.datasets]
    if options.soundfonts and all(dataset.metadata["has_audio"] for dataset in built):
        raise InputError(
            f"{options.prefix} has audio, so the soundfonts would not be used. To render while "
            "training, build its MIDI files without audio and without --soundfont"
        )
    return {each.path: digest_of(each) for each in find_soundfonts(options.soundfonts)}


def _record_learnt(provider: Any, model_dir: str, is_resumed: bool) -> None:
    checkpoint, merges = map(gin_values.bound_value, ("%CHECKPOINT_PATH", "%MERGES"))
    learnt.start(model_dir, is_resumed, checkpoint, merges)
    for task in seqio.get_subtasks(provider):
        if isinstance(task.source, RecordSource):
            learnt.add_dataset(model_dir, task.source.dataset, is_used=None)
        elif isinstance(task, TranscriptionTask):
            splits = open_splits(task.options, "train")
            for opened, is_used in zip(
                splits, used_records(splits, task.options.recipe), strict=True
            ):
                learnt.add_dataset(model_dir, opened.reader.dataset, is_used)


def _replayed(cfg: utils.DatasetConfig, step: int, *arguments: Any) -> Any:
    """Returns the batches from a step on, for a task that has no index.

    Its stream starts afresh with another seed for each block of steps, so that a resumed run
    need only read through the block that it stopped in.
    """
    first_seed = _draw_seed() if cfg.seed is None else cfg.seed

    def block(number: int) -> tf.data.Dataset:
        seed = int(orders.generator(first_seed, number).randint(2**_SEED_BITS))
        return utils.get_dataset(dataclasses.replace(cfg, seed=seed), *arguments)

    first_number, num_seen = divmod(step, _BLOCK_STEPS)
    first = block(first_number)

    def batches() -> Iterator[Any]:
        yield from first.take(_BLOCK_STEPS).skip(num_seen)
        for number in itertools.count(first_number + 1):
            yield from block(number).take(_BLOCK_STEPS)

    dataset = tf.data.Dataset.from_generator(batches, output_signature=first.element_spec)
    return TfDatasetIterator(dataset, checkpoint=False)


def _draw_seed() -> int:
    """Returns a new seed, the same on every host."""
    return int(multihost_utils.broadcast_one_to_all(np.int32(secrets.randbits(_SEED_BITS))))

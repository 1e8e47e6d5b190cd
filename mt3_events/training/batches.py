"""Gives T5X the training batches from the place in the stream that its run has reached."""

import dataclasses
import importlib
import logging
import secrets
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import seqio
from clu.data.dataset_iterator import TfDatasetIterator
from jax.experimental import multihost_utils
from t5x import utils

from mt3_events.base.errors import InputError
from mt3_events.pipeline.mixtures import TranscriptionMixture
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.training import stream_position
from mt3_events.training.model_dir import whole_checkpoints

_logger = logging.getLogger(__name__)
_SEED_BITS = 31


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
        An iterator of batches. For a task that this package did not make, what T5X would return.

    Raises:
        InputError: The hosts cannot share the batch evenly.
    """
    if cfg.module:
        importlib.import_module(cfg.module)
    provider = cfg.mixture_or_task_name
    if isinstance(provider, str):
        provider = seqio.get_mixture_or_task(provider)
    step = max(whole_checkpoints(model_dir), default=None)
    if not isinstance(provider, (TranscriptionTask, TranscriptionMixture)):
        _logger.warning("%s has no index, so a resumed run sees other batches.", provider.name)
        if cfg.seed is not None:
            cfg = dataclasses.replace(cfg, seed=cfg.seed + (step or 0))  # Or it would start over.
        return utils.get_dataset(cfg, shard_id, num_shards, feature_converter_cls)
    if cfg.batch_size % num_shards:
        raise InputError(f"{num_shards} hosts cannot share a batch of {cfg.batch_size} evenly")

    phases = [] if step is None else stream_position.read(model_dir, up_to_step=step)
    seed = cfg.seed
    if seed is None:
        seed = phases[-1].seed if phases else _draw_seed()
    phase = stream_position.next_phase(phases, step or 0, provider.name, int(seed), cfg.batch_size)
    if jax.process_index() == 0:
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


def _draw_seed() -> int:
    """Returns a new seed, the same on every host."""
    return int(multihost_utils.broadcast_one_to_all(np.int32(secrets.randbits(_SEED_BITS))))

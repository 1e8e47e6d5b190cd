"""What the gin files plug into T5X's scripts."""

import concurrent.futures
import functools
import os
import sys
from collections.abc import Mapping
from typing import Any

import flax
import jax
import seqio
from t5x import gin_utils, partitioning, state_utils, trainer, utils

from mt3_events import tasks
from mt3_events.base.errors import InputError
from mt3_events.bpe import prepare_merged_rows
from mt3_events.training import model_dir as directory
from mt3_events.training.settings import ModelSettings

_HEADLINES = ("Onset F1", "Onset + offset F1", "Frame F1", "Drum onset F1 (full)")


def summarize(
    model_dir: str, summary_writer: Any, step: int, settings: ModelSettings, total_steps: int = 0
) -> None:
    """Writes T5X's config.gin and our settings, unless the run has nothing left to do."""
    if 0 < total_steps <= step:
        print(f"{model_dir} is at step {step} already; ask for more steps.", file=sys.stderr)
        return
    if step:
        print(f"Resuming {model_dir} at step {step}.", file=sys.stderr)
    gin_utils.summarize_gin_config(model_dir, summary_writer, step)
    if jax.process_index() == 0:
        directory.write_settings(model_dir, settings)


def validation_config(config: utils.DatasetConfig) -> utils.DatasetConfig | None:
    """Returns None, and says so, where there is nothing to validate on."""
    provider = seqio.get_mixture_or_task(config.mixture_or_task_name)
    if any(config.split in task.splits for task in seqio.get_subtasks(provider)):
        return config
    print(f"{provider.name} has no validation pieces; training runs without them.", file=sys.stderr)
    return None


def dataset_config(
    settings: ModelSettings, dataset: str, data_dir: str | None, split: str, batch_size: int
) -> utils.DatasetConfig:
    """Registers the evaluation task that fits a trained model, and describes it to T5X."""
    if split not in ("validation", "test"):
        raise InputError(f"SPLIT is {split!r}; choose validation or test")
    tasks.register(
        dataset,
        data_dir,
        grouping=settings.grouping,
        vocab_config=settings.vocab_config,
        merges=settings.merges,
        raw_frames=settings.log_mel_in_model,
    )
    name = tasks.task_name(dataset, settings.encoding, settings.vocab_config, split)
    seqio.get_mixture_or_task(name).source.stored_split("eval")
    return utils.DatasetConfig(
        name, settings.lengths, "eval", batch_size, shuffle=False, seed=0, use_memory_cache=False
    )


def restore_config(path: str | os.PathLike[str]) -> utils.RestoreCheckpointConfig:
    found = directory.find_checkpoint(path)
    found = directory.numbered(found) if directory.uses_orbax(found) else found
    return utils.RestoreCheckpointConfig(found, "specific")


def start_config(path: str | os.PathLike[str] | None) -> utils.RestoreCheckpointConfig | None:
    """Starts a run at step 0, with a new optimizer and the weights of a checkpoint."""
    if path is None:
        return None
    return utils.RestoreCheckpointConfig(
        directory.numbered(directory.find_checkpoint(path)),
        "specific",
        fallback_to_scratch=True,
        state_transformation_fns=[_weights_only],
    )


def _weights_only(saved: Any, wanted: Any, *, is_resuming: bool = False) -> Any:
    if is_resuming:
        return saved
    # T5X would draw missing weights at random, as it does the optimizer's state.
    has, needs = (state_utils.flatten_state_dict(state["target"]) for state in (saved, wanted))
    if odd := has.keys() ^ needs.keys():
        raise InputError(f"The checkpoint is of another network: only one has {min(odd)}")
    return {"target": saved["target"]}


class Partitioner(partitioning.PjitPartitioner):
    """Deals out the batch over CPU devices too, over which T5X would split the model."""

    @functools.cached_property
    def mesh(self) -> jax.sharding.Mesh:
        mesh = super().mesh
        if mesh.devices.flat[0].platform == "cpu" and self._num_partitions == 1:
            return jax.sharding.Mesh(mesh.devices.reshape(-1, 1), mesh.axis_names)
        return mesh


class Trainer(trainer.Trainer):
    """Prints the loss whenever T5X writes its statistics.

    Args:
        started_from: The checkpoint of a fine-tuning. If it lacks the model's merges, their rows
            are prepared.
        **options: Those of T5X's trainer.
    """

    def __init__(self, started_from: str | None = None, **options: Any) -> None:
        merges, state = options["model"].settings.merges, options["train_state"]
        options["model"].check_weights(state.params)
        if merges and started_from and utils.get_local_data(state.step) == 0:
            known = directory.settings_file(started_from).exists()
            if not known or directory.read_settings(started_from).merges != merges:
                new = jax.tree.leaves(prepare_merged_rows(flax.core.unfreeze(state.params), merges))
                old, tree = jax.tree.flatten(state.params)
                placed = [jax.device_put(a, b.sharding) for a, b in zip(new, old, strict=True)]
                options["train_state"] = state.replace_params(jax.tree.unflatten(tree, placed))
        super().__init__(**options)

    def train(self, batch_iter: Any, num_steps: int, start_step: int | None = None) -> Any:
        def report(done: concurrent.futures.Future[Mapping[str, Any]]) -> None:
            names = ("loss_per_nonpadding_target_token", "timing/steps_per_second")
            loss, speed = (float(done.result()[name].value) for name in names)
            step = (start_step or 0) + num_steps
            print(f"Step {step}: loss {loss:.3f} a token, {speed:.1f} steps a second", flush=True)

        summary = super().train(batch_iter, num_steps, start_step)
        if jax.process_index() == 0:
            summary.add_done_callback(report)
        return summary


class ScoreLogger(seqio.Logger):
    """Prints the main scores."""

    def __call__(self, task_name: str, step: int, metrics: Mapping[str, Any], **_: Any) -> None:
        shown = [f"{name} {metrics[name].value:.3f}" for name in _HEADLINES if name in metrics]
        print(f"Step {step}: {task_name}: {', '.join(shown)}", flush=True)

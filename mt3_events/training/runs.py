"""The functions and classes that the gin files plug into T5X's train, eval and infer scripts.

Users' gin files, and the `config.gin` of every run, name them and their parameters.
"""

import concurrent.futures
import datetime
import functools
import logging
import os
from collections.abc import Mapping
from typing import Any

import gin
import jax
import seqio
from t5x import partitioning, trainer, utils

from mt3_events import tasks
from mt3_events.audio.rendering.soundfonts import SoundfontsLike
from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.metrics import results
from mt3_events.notes import timing
from mt3_events.pipeline import pretraining
from mt3_events.pipeline.evaluation import PieceScores
from mt3_events.training import (
    evaluation_files,
    fine_tuning,
    gin_values,
    run_checks,
    saved_config,
    stream_position,
)
from mt3_events.training.as_trained import as_trained
from mt3_events.training.model_dir import (
    find_checkpoint,
    numbered,
    unused_start_warning,
    uses_orbax,
    whole_checkpoints,
    write_settings,
)
from mt3_events.training.settings import ModelSettings

_logger = logging.getLogger(__name__)
_NUM_WORST = 3
_MAIN_SCORES = (
    "Onset F1",
    "Onset + offset F1",
    "Frame F1",
    "Drum onset F1 (full)",
    "Pedal onset F1",
    "Onset F1 (without flagged pieces)",
)


def summarize(
    model_dir: str, summary_writer: Any, step: int, settings: ModelSettings, total_steps: int = 0
) -> None:
    """Records gin's configuration and the model's settings as a run starts or resumes.

    A run with no steps left writes nothing, so its files still describe how it was trained.

    Args:
        model_dir: The run's directory.
        summary_writer: T5X's writer for TensorBoard, which gets the gin configuration too.
        step: The step that the run starts at.
        settings: Those of the model.
        total_steps: The step that the run stops at, or 0 if that is not known.
    """
    if jax.process_index() != 0:
        return
    if 0 < total_steps <= step:
        _logger.warning("%s is at step %s already; ask for more steps.", model_dir, step)
        return
    if step > 0:
        _logger.info("Resuming %s at step %s.", model_dir, step)
    configuration = gin.config_str()
    saved_config.write(model_dir, configuration, step)
    write_settings(model_dir, as_trained(settings))
    if summary_writer is not None:
        summary_writer.write_texts(step, {"config": gin.markdown(configuration)})
        summary_writer.flush()


def validation_config(config: utils.DatasetConfig) -> utils.DatasetConfig | None:
    """Turns validation off, with a warning, for a dataset that has no validation pieces.

    Args:
        config: The task or mixture to validate on, and its split.

    Returns:
        `config` if any of its tasks has the split. Otherwise None, for which T5X skips validation.
    """
    provider = seqio.get_mixture_or_task(config.mixture_or_task_name)
    if any(config.split in task.splits for task in seqio.get_subtasks(provider)):
        return config
    run_checks.warn_once(f"{provider.name} has no validation pieces; training runs without them.")
    return None


def dataset_config(
    settings: ModelSettings,
    dataset: str,
    data_dir: str | None,
    split: str,
    batch_size: int,
    soundfonts: SoundfontsLike | None = None,
) -> utils.DatasetConfig:
    """Registers the evaluation task that fits a trained model, and describes it to T5X.

    Args:
        settings: Those of the model.
        dataset: The name of a built dataset.
        data_dir: TFDS's data directory, or None for its default.
        split: `validation` or `test`.
        batch_size: The number of segments in a batch.
        soundfonts: Render a dataset that has no audio.

    Returns:
        The description of all the split's segments, in order.

    Raises:
        InputError: The split is neither of the two, or the dataset does not have it.
    """
    if split not in ("validation", "test"):
        raise InputError(f"SPLIT is {split!r}; choose validation or test")
    tokens = settings.tokens
    tasks.register(
        dataset,
        data_dir,
        token_format=tokens,
        raw_frames=settings.log_mel_in_model,
        spectrogram_config=settings.spectrogram_config,
        level=settings.level,
        soundfonts=soundfonts,
    )
    task_name = tasks.task_name(dataset, suffix=split, token_format=tokens)
    # Raises if the dataset lacks the split, with a clearer message than T5X would give.
    seqio.get_mixture_or_task(task_name).source.require_split("eval")
    return utils.DatasetConfig(
        mixture_or_task_name=task_name,
        task_feature_lengths=settings.lengths,
        split="eval",
        batch_size=batch_size,
        shuffle=False,
        seed=0,
        use_memory_cache=False,
    )


def pretraining_task(settings: ModelSettings, dataset: str, data_dir: str | None) -> str:
    """Registers span corruption over a dataset's events, in a form that a model's network takes.

    Args:
        settings: Those of the model.
        dataset: The name of a built dataset. It needs no audio.
        data_dir: TFDS's data directory, or None for its default.

    Returns:
        The task's name.
    """
    frames = settings.spectrogram_config
    segment_samples = timing.first_sample(settings.lengths["inputs"], frames)
    segment_frames = max(segment_samples // timing.FRAME_SAMPLES, 1)
    with gin.unlock_config():  # t5 adds its functions to gin as it is imported.
        return pretraining.register_events_as_frames(
            dataset, data_dir, settings.tokens, segment_frames, frames.num_mel_bins
        )


def restore_config(path: str | os.PathLike[str]) -> utils.RestoreCheckpointConfig:
    """Tells T5X to restore a trained model, for evaluation or inference.

    Args:
        path: A model directory, whose latest checkpoint is used, or one checkpoint.

    Returns:
        The description of that checkpoint.

    Raises:
        InputError: There is no checkpoint.
    """
    checkpoint = find_checkpoint(path)
    if uses_orbax(checkpoint):
        checkpoint = numbered(checkpoint)
    return utils.RestoreCheckpointConfig(checkpoint, mode="specific")


def start_config(path: str | os.PathLike[str] | None) -> utils.RestoreCheckpointConfig | None:
    """Tells T5X to start a run from a checkpoint's weights, at step 0 and with a new optimizer.

    Args:
        path: A model directory, whose latest checkpoint is used, or one checkpoint. None starts
            from random weights.

    Returns:
        The description of that checkpoint. None if there is none, or if the run is resumed.

    Raises:
        InputError: There is no checkpoint at `path`.
    """
    if path is None:
        return None
    run_dir = gin_values.bound_value("%MODEL_DIR")
    if run_dir is not None and whole_checkpoints(run_dir):
        run_checks.warn_once(unused_start_warning(path, run_dir))
        return None
    return utils.RestoreCheckpointConfig(
        numbered(find_checkpoint(path)),
        mode="specific",
        fallback_to_scratch=True,
        state_transformation_fns=[fine_tuning.keep_only_weights],
    )


class Partitioner(partitioning.PjitPartitioner):
    """T5X's partitioner, made to divide the batch among CPU devices as it does among GPUs.

    T5X's own would divide the model among them, even when asked for one partition.

    Args:
        num_partitions: The number of devices that one copy of the model is divided among.
        *args: Further arguments of T5X's `PjitPartitioner`.
        **options: The same, by name.
    """

    # gin checks the names of bindings against the signature that is wrapped.
    @functools.wraps(partitioning.PjitPartitioner.__init__, assigned=())  # type: ignore[misc]
    def __init__(self, num_partitions: int | None = None, *args: Any, **options: Any) -> None:
        self._keeps_model_whole = num_partitions == 1
        super().__init__(num_partitions, *args, **options)

    @functools.cached_property
    def mesh(self) -> jax.sharding.Mesh:
        """The devices, as a grid of [parts of the batch, parts of the model]."""
        mesh = super().mesh
        is_on_cpu = mesh.devices.flat[0].platform == "cpu"
        if is_on_cpu and self._keeps_model_whole:
            return jax.sharding.Mesh(mesh.devices.reshape(-1, 1), mesh.axis_names)
        return mesh


class Trainer(trainer.Trainer):
    """T5X's trainer, made to check the restored weights and to report the loss.

    Args:
        started_from: The checkpoint that is fine-tuned, if any. If the model has merges that the
            checkpoint lacks, the weights of the merged tokens are prepared before the first step.
        **options: The arguments of T5X's `Trainer`, such as `num_microbatches`.

    Raises:
        InputError: The restored weights do not fit the model's settings.
    """

    def __init__(self, started_from: str | None = None, **options: Any) -> None:
        model = options["model"]
        state = options["train_state"]
        model.check_weights(state.params)
        merges = model.settings.tokens.merges
        is_new_run = not whole_checkpoints(options["summary_dir"])
        if started_from and merges is not None and is_new_run:
            options["train_state"] = fine_tuning.adapt_to_merges(state, merges, started_from)
        if is_new_run and jax.process_index() == 0:
            stream_position.set_first_step(
                options["summary_dir"], int(utils.get_local_data(state.step))
            )
        self._total_steps = gin_values.script_argument("total_steps")
        super().__init__(**options)

    def train(self, batch_iter: Any, num_steps: int, start_step: int | None = None) -> Any:
        """Takes steps of training, and logs their loss once it is known.

        Args:
            batch_iter: The training batches.
            num_steps: How many steps to take.
            start_step: The number of steps before these.

        Returns:
            A future of the steps' metrics, by name.
        """
        metrics = super().train(batch_iter, num_steps, start_step)
        if jax.process_index() == 0:
            # Waiting here would stall the devices, so T5X's thread for metrics does the logging.
            # T5X joins that thread before its `train` function returns.
            last_step = (start_step or 0) + num_steps
            metrics.add_done_callback(functools.partial(_log_loss, last_step, self._total_steps))
        return metrics


def _log_loss(
    step: int, total_steps: int | None, finished: concurrent.futures.Future[Mapping[str, Any]]
) -> None:
    """Logs the loss and the speed of the steps up to `step`, and the time for the rest."""
    metrics = finished.result()
    loss = float(metrics["loss_per_nonpadding_target_token"].value)
    steps_per_second = float(metrics["timing/steps_per_second"].value)
    examples_per_second = float(metrics["timing/seqs_per_second"].value)
    line = (
        f"Step {step}: loss {loss:.3f} a token, {steps_per_second:.1f} steps a second, "
        f"{examples_per_second:.1f} examples a second"
    )
    if total_steps is not None and total_steps > step:
        seconds_left = round((total_steps - step) / steps_per_second)
        line += f", {datetime.timedelta(seconds=seconds_left)} left"
    terminal.results.info("%s", line)


class ScoreLogger(seqio.Logger):
    """Logs each evaluation's main scores and worst pieces, and stores every piece's scores."""

    def __call__(self, task_name: str, step: int, metrics: Mapping[str, Any], **_: Any) -> None:
        """Logs those of the main scores that the task has."""
        scores = [f"{name} {metrics[name].value:.3f}" for name in _MAIN_SCORES if name in metrics]
        line = f"Step {step}: {task_name}: {', '.join(scores)}"
        if "Pieces scored" in metrics:
            segments, pieces = (
                int(metrics[f"{unit} scored"].value) for unit in ("Segments", "Pieces")
            )
            line += f" (segments: {segments}, pieces: {pieces})"
        if "Pieces left out" in metrics:
            line += f"; left out as leaks: {int(metrics['Pieces left out'].value)}"
        if "Pieces aligned" in metrics:
            line += f"; with aligned labels: {int(metrics['Pieces aligned'].value)}"
        terminal.results.info("%s", line)
        pieces_metric = metrics.get("Pieces")
        if isinstance(pieces_metric, PieceScores):
            evaluation_files.write(self.output_dir, task_name, step, pieces_metric.by_piece)
            worst = list(results.worst_first(pieces_metric.by_piece))[:_NUM_WORST]
            terminal.results.info("  Worst pieces: %s", printable(", ".join(worst)))

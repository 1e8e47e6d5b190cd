"""Prepares the folders of `t5x.eval` and `t5x.infer`, which may hold earlier results."""

import json
import logging
import os
from typing import Any

import gin
import jax
import seqio
from etils import epath

from mt3_events.base import atomic
from mt3_events.base.digests import digest
from mt3_events.base.errors import InputError
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.training import gin_text, model_dir, run_checks

_logger = logging.getLogger(__name__)


def summarize_eval(model_dir: str, summary_writer: Any, step: int) -> None:
    """Writes gin's configuration beside the scores, but never over that of a training run.

    Args:
        model_dir: The folder of the scores. T5X calls it so.
        summary_writer: Unused.
        step: Unused.
    """
    if jax.process_index() != 0:
        return
    folder = epath.Path(model_dir)
    name = "eval_config.gin" if _holds_a_run(folder) else "config.gin"
    atomic.write_text(folder / name, gin.config_str())
    # T5X lists the checkpoints that it has scored, and fails to read a path with a space back.
    for listing in folder.glob("eval.*.ckpt"):
        if " " in listing.read_text():
            listing.unlink()


def claim_for_inference(path: str) -> str:
    """Makes `t5x.infer` run again where the results in its folder are not those it is asked for.

    Args:
        path: The output folder, which need not exist.

    Returns:
        `path`.

    Raises:
        InputError: It is a model directory.
    """
    folder = epath.Path(path)
    if _holds_a_run(folder):
        raise InputError(
            f"{path} holds a training run, whose config.gin t5x.infer would overwrite. "
            "Choose another INFER_OUTPUT_DIR, such as a folder inside it"
        )
    checkpoint = run_checks.script_argument("restore_checkpoint_cfg").path
    bindings = gin_text.read_bindings(gin.config_str())
    for task in run_checks.tasks_of(run_checks.script_argument("dataset_cfg")):
        renew_results(folder, task.name, _origin(checkpoint, task, bindings))
    return path


def renew_results(folder: epath.Path, task_name: str, origin: dict[str, str]) -> None:
    """Removes the marks by which T5X would skip a task's work, unless it has the same origin.

    Args:
        folder: The output folder of `t5x.infer`.
        task_name: The task whose results are meant.
        origin: What the new results depend on. It is stored for the next run.
    """
    origin_file = folder / f"origin-{task_name}.json"
    origin_text = json.dumps(origin, indent=1)
    finished_marks = list(folder.glob(f"{task_name}-*.COMPLETED"))
    if origin_file.exists() and origin_file.read_text() == origin_text:
        if finished_marks:
            run_checks.warn_once(
                f"{folder} already holds the results of this checkpoint, data and settings for "
                f"{task_name}; they are not made again."
            )
        return
    if finished_marks:
        _logger.warning("Replacing the earlier results for %s in %s.", task_name, folder)
    # Other hosts may be doing the same.
    for mark in finished_marks:
        mark.unlink(missing_ok=True)
    for chunks_dir in folder.glob(f"tmp-{task_name}-*"):
        chunks_dir.rmtree(missing_ok=True)
    atomic.write_text(origin_file, origin_text)


def _origin(checkpoint: str, task: seqio.Task, bindings: gin_text.Bindings) -> dict[str, str]:
    """Describes all that a task's results depend on."""
    if os.path.islink(checkpoint):
        checkpoint = os.readlink(checkpoint)  # The link of `model_dir.numbered` is new each time.
    # The times tell a model that was trained anew from the one whose place it took.
    times = sorted((file.name, file.stat().mtime) for file in epath.Path(checkpoint).iterdir())
    data = task.source.dataset.metadata if isinstance(task.source, CorpusSource) else None
    settings = {name: value for name, value in bindings.items() if not name.endswith("shard_id")}
    return {
        "checkpoint": checkpoint,
        "written": digest(repr(times).encode()),
        "data": digest(repr(data).encode()),
        "settings": digest(repr(settings).encode()),
    }


def _holds_a_run(folder: epath.Path) -> bool:
    return (folder / model_dir.SETTINGS_FILE).exists() or bool(model_dir.whole_checkpoints(folder))

"""The scores of each piece that T5X's evaluations leave: a file for each task and step."""

import logging
import os
import pathlib
import re

from etils import epath

from mt3_events.base.errors import InputError
from mt3_events.metrics import results
from mt3_events.tokens.task_names import read_name
from mt3_events.training import run_identity
from mt3_events.training.settings import DEFAULT_DECODING

_logger = logging.getLogger(__name__)
_FILE_NAME = re.compile(r"(?P<task>.+)-pieces-(?P<step>\d+)\.json")


def write(folder: str | os.PathLike[str], task: str, step: int, scores: results.Results) -> None:
    """Stores one evaluation of a task in the folder of T5X's logs."""
    results.save(scores, epath.Path(folder) / f"{task}-pieces-{step}.json")


def read_latest(folder: pathlib.Path) -> results.SavedRun:
    """Returns a folder's last validation, or else test.

    Raises:
        InputError: There is none.
    """
    files = [*folder.glob("*.json"), *folder.glob("inference_eval/*.json")]
    named = [(match, file) for file in files if (match := _FILE_NAME.fullmatch(file.name))]
    if not named:
        raise InputError(f"{folder} holds no scores by piece; make them with `evaluate --save`")
    # Test scores may have been written beside those of training.
    named = [pair for pair in named if pair[0]["task"].endswith("_validation")] or named
    step = max(int(match["step"]) for match, _ in named)
    latest = {match["task"]: file for match, file in named if int(match["step"]) == step}
    _logger.info("%s: step %s of %s", folder, step, ", ".join(sorted(latest)))

    test_sets = {}
    for task, file in sorted(latest.items()):
        name = read_name(task)
        test_sets[name.dataset if name else task] = results.load(file)
    run = run_identity.describe(folder, step, DEFAULT_DECODING)
    return results.SavedRun(os.fspath(folder), test_sets=test_sets, **run)

"""Keeps T5X from restoring an unfinished checkpoint, and from deleting anything as it starts.

T5X resumes from the highest `checkpoint_<step>`, finished or not. It also has Orbax delete what
looks unfinished: a checkpoint that another process is writing, and on a bucket every folder without
a `commit_success.txt`, such as those of TensorBoard. No argument or gin binding changes either.
"""

from typing import Any

from t5x import checkpoints

from mt3_events.training import model_dir

_Interface = checkpoints.OrbaxCheckpointManagerInterface


class _KeepingManager(_Interface._CheckpointManagerImpl):  # type: ignore[name-defined]
    """Orbax's manager, without its cleaning up. Saving a step still replaces what is left of it."""

    def __init__(self, *, options: Any, **arguments: Any) -> None:
        options.cleanup_tmp_directories = False
        super().__init__(options=options, **arguments)


def _whole_steps(checkpoints_dir: str) -> list[int]:
    return sorted(model_dir.whole_checkpoints(checkpoints_dir))


def install() -> None:
    """Changes both for the rest of the process."""
    _Interface._CheckpointManagerImpl = _KeepingManager
    checkpoints.all_steps = _whole_steps
